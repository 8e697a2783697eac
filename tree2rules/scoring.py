"""Scoring a file of any size, a piece at a time."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

import polars as pl

from tree2rules.core.errors import DataError
from tree2rules.data.files import read_pieces
from tree2rules.data.frames import PolarsTable
from tree2rules.data.source import File
from tree2rules.data.writing import write_pieces
from tree2rules.model import Model


def score_file(
    model: Model,
    file: File,
    sink: BinaryIO,
    path: Path | None,
    outputs: str | Sequence[str],
    prefix: str,
) -> None:
    """Write the file's rows to `sink`, with the outputs added. `path` names the format."""
    columns = pl.DataFrame(
        pl.Series(name, values.tolist()) for name, values in model.outputs(outputs, prefix)
    )

    def scored() -> Iterator[tuple[PolarsTable, pl.DataFrame]]:
        for table in read_pieces(file):
            for name in set(columns.columns).intersection(table.names):
                raise DataError(f"{file} already has a column {name!r}. Add --prefix new_.")
            yield table, columns[model.match(table)]

    write_pieces(scored(), sink, path)
