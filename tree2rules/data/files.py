"""Opening a data file by its ending."""

import gzip
import io
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import polars as pl

from tree2rules.core.errors import DataError
from tree2rules.core.files import file_errors
from tree2rules.data.delimited import read_delimited
from tree2rules.data.frames import PolarsTable
from tree2rules.data.source import File

_PIECE_CHARACTERS = 1 << 24
_PIECE_ROWS = 1 << 18


def read_pieces(file: File, whole: bool = False) -> Iterator[PolarsTable]:
    """The file as consecutive tables, or as one. Even a file without rows gives a table."""
    with file_errors("read", str(file)), _format_errors(file):
        if file.ending == ".parquet":
            yield from _parquet_pieces(file, whole)
            return
        with _open_text(file) as stream:
            yield from read_delimited(stream, file, -1 if whole else _PIECE_CHARACTERS)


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
    except (pl.exceptions.PolarsError, EOFError, zlib.error) as error:
        raise DataError(f"cannot read {file}: {str(error).splitlines()[0]}") from None
