"""Opening a data file by its ending."""

import gzip
import io
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TextIO

import polars as pl
from python_calamine import CalamineError

from tree2rules.core.errors import DataError, option
from tree2rules.data import spreadsheets
from tree2rules.data.delimited import read_delimited
from tree2rules.data.file import File
from tree2rules.data.frames import PolarsTable
from tree2rules.data.json_lines import JsonTable, read_json_lines
from tree2rules.files import file_errors

FileTable = PolarsTable | JsonTable

_PIECE_CHARACTERS = 1 << 24
_PIECE_ROWS = 1 << 18


def read_pieces(file: File, whole: bool = False) -> Iterator[FileTable]:
    """The file as consecutive tables, or as one. Even a file without rows gives a table."""
    with file_errors("read", str(file)), _format_errors(file):
        if file.ending == ".parquet":
            yield from _parquet_pieces(file, whole)
        elif file.ending in spreadsheets.ENDINGS:
            yield spreadsheets.read_sheet(file)
        elif file.ending in (".jsonl", ".ndjson"):
            yield from read_json_lines(partial(_open_text, file), str(file), whole)
        elif file.ending == ".json":
            raise DataError(
                f"cannot read {file} as a table. Save it as JSON Lines, ending in .jsonl."
            )
        else:
            with _open_text(file) as stream:
                yield from read_delimited(stream, file, -1 if whole else _PIECE_CHARACTERS)


def _parquet_pieces(file: File, whole: bool) -> Iterator[PolarsTable]:
    # An open file, because polars would take a name for a pattern or a web address.
    with Path(file.path).open("rb") as stream:
        rows = pl.scan_parquet(stream)
        n_rows = rows.select(pl.len()).collect().item()
        step = max(n_rows, 1) if whole else _PIECE_ROWS
        for first in range(0, max(n_rows, 1), step):
            table = PolarsTable(rows.slice(first, step).collect(), str(file), first)
            table.is_file = True
            yield table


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
            f"{file} is not {file.encoding or 'UTF-8'} text. Name its encoding with "
            f"{option('encoding')}, "
            "such as gbk, windows-1252 or utf-16."
        ) from None
    except (pl.exceptions.PolarsError, CalamineError, EOFError, zlib.error) as error:
        raise DataError(f"cannot read {file}: {str(error).splitlines()[0]}") from None
