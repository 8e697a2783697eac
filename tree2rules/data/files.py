"""Opening a data file by its ending."""

import csv
import gzip
import io
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TextIO

import polars as pl
from python_calamine import CalamineError, CalamineWorkbook

from tree2rules.core.condition import number_text
from tree2rules.core.errors import DataError, notify
from tree2rules.core.files import file_errors
from tree2rules.data.delimited import read_delimited
from tree2rules.data.frames import PolarsTable
from tree2rules.data.json_lines import read_json_lines
from tree2rules.data.source import File

_PIECE_CHARACTERS = 1 << 24
_PIECE_ROWS = 1 << 18


def read_pieces(file: File, whole: bool = False) -> Iterator[PolarsTable]:
    """The file as consecutive tables, or as one. Even a file without rows gives a table."""
    with file_errors("read", str(file)), _format_errors(file):
        if file.ending == ".parquet":
            yield from _parquet_pieces(file, whole)
            return
        if file.ending == ".json":
            raise DataError(
                f"cannot read {file} as a table. Save it as JSON Lines, ending in .jsonl."
            )
        size = -1 if whole else _PIECE_CHARACTERS
        if file.ending in (".xlsx", ".xlsm", ".xls", ".ods"):
            yield from read_delimited(
                _sheet_as_csv(file), replace(file, separator=",", decimal=file.decimal or "."), size
            )
            return
        with _open_text(file) as stream:
            if file.ending in (".jsonl", ".ndjson"):
                yield read_json_lines(stream, str(file))
            else:
                yield from read_delimited(stream, file, size)


def _sheet_as_csv(file: File) -> TextIO:
    """People type into a sheet as they do into a CSV file, so it is read in the same way."""
    with Path(file.path).open("rb") as stream:
        book = CalamineWorkbook.from_filelike(stream)
    sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names]
    sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
    if sum(bool(own.height) for own in sheets) > 1:
        notify(f"{file}: read only its largest sheet, {sheet.name!r}")

    def written(number: float) -> str:
        return number_text(number).replace(".", file.decimal or ".")

    text = io.StringIO(newline="")
    csv.writer(text).writerows(
        [written(cell) if isinstance(cell, float) else cell for cell in row]
        for row in sheet.to_python(skip_empty_area=False)
    )
    text.seek(0)
    return text


def _parquet_pieces(file: File, whole: bool) -> Iterator[PolarsTable]:
    # An open file, because polars would take a name for a pattern or a web address.
    with Path(file.path).open("rb") as stream:
        rows = pl.scan_parquet(stream)
        n_rows = rows.select(pl.len()).collect().item()
        step = max(n_rows, 1) if whole else _PIECE_ROWS
        for first in range(0, max(n_rows, 1), step):
            yield PolarsTable(rows.slice(first, step).collect(), str(file), first)


def _open_text(file: File) -> TextIO:
    encoding = file.encoding or "utf-8-sig"
    if file.is_standard_input:
        return io.TextIOWrapper(sys.stdin.buffer, encoding, newline="")
    if Path(file.path).suffix.lower() == ".gz":
        return gzip.open(file.path, "rt", encoding=encoding, newline="")
    return Path(file.path).open(encoding=encoding, newline="")


@contextmanager
def _format_errors(file: File) -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        raise DataError(
            f"{file} is not {file.encoding or 'UTF-8'} text. Name its encoding with --encoding, "
            "such as gbk, windows-1252 or utf-16."
        ) from None
    except (pl.exceptions.PolarsError, CalamineError, EOFError, zlib.error) as error:
        raise DataError(f"cannot read {file}: {str(error).splitlines()[0]}") from None
