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

import numpy as np
import polars as pl
from python_calamine import CalamineError

from tree2rules.core.errors import DataError, option
from tree2rules.data import spreadsheets, statistical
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
    if file.database:
        from tree2rules.data.databases import read_database

        yield from read_database(file, whole)
    elif file.query:
        raise DataError(f"{file} is not a database, so it takes no query")
    elif file.sample:
        from tree2rules.data.databases import SPREAD

        (table,) = _file_pieces(file, whole=True)
        order = np.argsort(np.arange(1, table.n_rows + 1) * SPREAD[0] % SPREAD[1])
        yield table.subset(sorted(order[: file.sample].tolist()))
    else:
        yield from _file_pieces(file, whole)


def _file_pieces(file: File, whole: bool) -> Iterator[FileTable]:
    with file_errors("read", str(file)), format_errors(file):
        if Path(file.path).is_dir():
            yield from _parquet_pieces(_parquet_folder(file), file, whole)
        elif file.ending == ".parquet":
            # An open file, because polars would take a name for a pattern or a web address.
            with Path(file.path).open("rb") as opened:
                yield from _parquet_pieces(pl.scan_parquet(opened), file, whole)
        elif file.ending in statistical.READERS:
            yield statistical.read_statistical(file)
        elif file.ending == ".arff":
            with _open_text(file) as stream:
                yield statistical.read_arff(stream, file)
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


def _parquet_folder(file: File) -> pl.LazyFrame:
    """Folders named like year=2024 give a column. Writers start their own files with . or _."""
    folder = Path(file.path).resolve()
    paths = [
        path
        for path in sorted(folder.rglob("*.parquet"))
        if path.is_file() and not any(part[0] in "._" for part in path.relative_to(folder).parts)
    ]
    if not paths:
        raise DataError(f"{file} is a folder, and holds no .parquet file")
    is_partitioned = "=" in str(paths[0].parent.relative_to(folder))
    return pl.scan_parquet(paths, glob=False, hive_partitioning=is_partitioned)


def _parquet_pieces(rows: pl.LazyFrame, file: File, whole: bool) -> Iterator[PolarsTable]:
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
def format_errors(file: File) -> Iterator[None]:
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
