"""The files of statistics programs: Weka's ARFF, SAS, SPSS and Stata."""

import os
from importlib import import_module
from typing import Any, TextIO

from tree2rules.core.errors import DataError
from tree2rules.data.file import File
from tree2rules.data.frames import PolarsTable, frame_of

READERS = {
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".dta": "read_dta",
}


def read_arff(stream: TextIO, file: File) -> PolarsTable:
    import arff

    try:
        content = arff.loads("\n".join(stream.read().splitlines()))
    except (arff.ArffException, IndexError, OverflowError) as error:
        raise DataError(f"cannot read {file} as ARFF: {error}") from None
    names, rows = [name for name, _ in content["attributes"]], content["data"]
    columns = {name: [row[n] for row in rows] for n, name in enumerate(names)}
    return PolarsTable(frame_of(columns), str(file))


def read_statistical(file: File) -> PolarsTable:
    try:
        library = import_module("pyreadstat")
    except ImportError:
        raise DataError(f"reading {file} needs pyreadstat: pip install pyreadstat") from None
    try:
        columns, about = getattr(library, READERS[file.ending])(
            os.fspath(file.path), encoding=file.encoding, output_format="dict"
        )
    except (library.ReadstatError, library.PyreadstatError) as error:
        raise DataError(f"cannot read {file}: {error}") from None
    labels = about.variable_value_labels
    cells = {
        name: _labelled(list(values), labels.get(name, {})) for name, values in columns.items()
    }
    return PolarsTable(frame_of(cells), str(file))


def _labelled(values: list[Any], labels: dict[Any, str]) -> list[Any]:
    """Labels stand in for codes if every value has one.

    Empty text is how these files say missing.
    """
    values = [None if value != value or value == "" else value for value in values]
    return list(map(labels.get, values)) if labels.keys() >= set(values) - {None} else values
