"""Writing a table that was read in pieces, with columns added to it."""

import csv
import gzip
import io
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl
from polars.io.plugins import register_io_source

from tree2rules.core.errors import DataError, OptionError
from tree2rules.data.cells import NumberStyle
from tree2rules.data.frames import PolarsTable, TextTable
from tree2rules.data.source import File

Pieces = Iterator[tuple[PolarsTable, pl.DataFrame]]  # as it was read, and the columns to add
_ENDINGS = ("", ".csv", ".tsv", ".txt", ".parquet", ".jsonl", ".ndjson")


def write_pieces(pieces: Pieces, sink: BinaryIO, path: Path | None) -> None:
    """The ending of `path` names the format. Without one it is CSV."""
    ending = File(path).ending if path else ""
    if ending not in _ENDINGS:
        raise OptionError(f"cannot write {path}: end it in {', '.join(_ENDINGS[1:])}")
    try:
        if path and path.suffix.lower() == ".gz":
            with gzip.GzipFile("", "wb", 1, sink, mtime=0) as packed:
                _write(pieces, packed, ending)
        else:
            _write(pieces, sink, ending)
    except pl.exceptions.PolarsError as error:
        raise DataError(f"cannot write the table: {str(error).splitlines()[0]}") from None


def _write(pieces: Pieces, sink: Any, ending: str) -> None:
    if ending == ".parquet":
        _write_parquet(map(_named, pieces), sink)
        return
    for number, (table, added) in enumerate(pieces):
        buffer = io.BytesIO()  # polars would turn the sink's own errors into its kind
        if ending in (".jsonl", ".ndjson"):
            _named((table, added)).write_ndjson(buffer)
        else:
            _write_delimited(table, added, buffer, ending, with_header=not number)
        sink.write(buffer.getbuffer())


def _named(piece: tuple[PolarsTable, pl.DataFrame]) -> pl.DataFrame:
    table, added = piece
    names = [name or f"column_{position + 1}" for position, name in enumerate(table.names)]
    return table.frame.rename(dict(zip(table.frame.columns, names, strict=True))).hstack(added)


def _write_delimited(
    table: PolarsTable, added: pl.DataFrame, sink: BinaryIO, ending: str, with_header: bool
) -> None:
    """A text file keeps its header, its separator and its decimal mark."""
    header, separator = table.names, ","
    if isinstance(table, TextTable):
        header, separator = list(table.header), table.separator
    separator = "\t" if ending == ".tsv" else separator
    if with_header:
        line = io.StringIO()
        csv.writer(line, delimiter=separator, lineterminator="\r\n").writerow(
            header + added.columns
        )
        sink.write(line.getvalue()[:-2].encode() + b"\n")
    _named((table, added)).write_csv(
        sink,
        include_header=False,
        separator=separator,
        decimal_comma=table.typed_as is NumberStyle.COMMA,
    )


def _write_parquet(frames: Iterator[pl.DataFrame], sink: BinaryIO) -> None:
    first = next(frames)
    failures: list[Exception] = []

    def source(*_: Any) -> Iterator[pl.DataFrame]:
        try:
            yield from chain([first], frames)
        except Exception as error:  # raised again below, as itself and not as polars' kind
            failures.append(error)

    register_io_source(source, schema=first.schema).sink_parquet(sink)
    if failures:
        raise failures[0]
