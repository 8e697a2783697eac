"""Writing a table that was read in pieces, with columns added to it."""

import gzip
import io
import json
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl
from polars.io.plugins import register_io_source

from tree2rules.core.errors import DataError, OptionError
from tree2rules.core.outputs import FORMULA
from tree2rules.data.file import File
from tree2rules.data.files import FileTable
from tree2rules.data.frames import without_offset_zone
from tree2rules.data.json_lines import JsonTable
from tree2rules.data.number_styles import COMMA
from tree2rules.data.text_table import TextTable

Pieces = Iterator[tuple[FileTable, pl.DataFrame]]  # as it was read, and the columns to add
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
        _write_parquet((_named(table).hstack(added) for table, added in pieces), sink)
        return
    for number, (table, added) in enumerate(pieces):
        if ending in (".jsonl", ".ndjson"):
            sink.write(_json_lines(table, added))
        else:
            sink.write(_delimited(table, added, ending, with_header=not number))


def _named(table: FileTable) -> pl.DataFrame:
    names = [name or f"column_{position + 1}" for position, name in enumerate(table.names)]
    return table.frame.rename(dict(zip(table.frame.columns, names, strict=True)))


def _json_lines(table: FileTable, added: pl.DataFrame) -> bytes:
    if not isinstance(table, JsonTable):
        frame = pl.DataFrame(map(without_offset_zone, _named(table)))
        return frame.hstack(added).write_ndjson().encode()
    additions = added.write_ndjson().split("\n")
    lines = (
        text[:-1] + "," * bool(text[1:-1].strip()) + addition[1:] + "\n"
        for text, addition in zip(table.verbatim, additions, strict=False)
    )
    return "".join(lines).encode()


def _delimited(table: FileTable, added: pl.DataFrame, ending: str, with_header: bool) -> bytes:
    """The rows of a text file are copied as they stand, unless the ending asks for a change."""
    verbatim = table.verbatim if isinstance(table, TextTable) else None
    separator = verbatim.separator if verbatim else ","
    if ending == ".tsv" or (ending == ".csv" and separator != ";"):  # Excel saves CSV with ;
        separator = "\t" if ending == ".tsv" else ","
    has_commas = isinstance(table, TextTable) and table.marks.of_file == COMMA
    names = pl.Series(added.columns)
    new_header = separator.join(_quoted(_as_text(names), separator))
    new = [_quoted(_as_text(column, has_commas), separator) for column in added]
    if verbatim and verbatim.separator == separator:
        header, old = verbatim.header, [verbatim.rows()]
    else:
        names = pl.Series(table.header if isinstance(table, TextTable) else table.names)
        columns = [names, *table.frame] if verbatim else map(_as_text, [names, *table.frame])
        names, *old = (_quoted(column, separator) for column in columns)
        header = separator.join(names)
    buffer = io.BytesIO()  # polars would turn the sink's own errors into its kind
    buffer.write(f"{header}{separator}{new_header}\n".encode() * with_header)
    pl.DataFrame({str(n): column for n, column in enumerate([*old, *new])}).write_csv(
        buffer, include_header=False, separator=separator, quote_style="never"
    )
    return buffer.getvalue()


def _as_text(cells: pl.Series, has_commas: bool = False) -> pl.Series:
    """What CSV can hold. An apostrophe keeps a spreadsheet from running text as a formula."""
    if cells.dtype.is_float() and has_commas:
        return cells.cast(pl.String).str.replace(".", ",", literal=True)
    if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
        return cells
    if cells.dtype == pl.Duration:
        return cells.dt.to_string("iso")
    if cells.dtype == pl.Binary:
        return cells.bin.encode("hex")
    if cells.dtype.is_nested():
        texts = (c if c is None else json.dumps(c, default=str) for c in cells.to_list())
        return pl.Series(texts, dtype=pl.String)
    return without_offset_zone(cells).cast(pl.String).str.replace(FORMULA, "'$0")


def _quoted(cells: pl.Series, separator: str) -> pl.Series:
    if cells.dtype != pl.String:
        return cells
    needs_quotes = cells.str.contains_any([separator, '"', "\r", "\n"]).fill_null(False)
    if not needs_quotes.any():
        return cells
    return ('"' + cells.str.replace_all('"', '""', literal=True) + '"').zip_with(
        needs_quotes, cells
    )


def _write_parquet(frames: Iterator[pl.DataFrame], sink: BinaryIO) -> None:
    first = next(frames)
    # A database's first rows may show no type for a column that is empty in them.
    types = pl.Schema({n: pl.String() if t == pl.Null else t for n, t in first.schema.items()})
    failures: list[Exception] = []

    def source(*_: Any) -> Iterator[pl.DataFrame]:
        try:
            yield from (frame.cast(types) for frame in chain([first], frames))
        except Exception as error:  # raised again below, as itself and not as polars' kind
            failures.append(error)

    register_io_source(source, schema=types).sink_parquet(sink)
    if failures:
        raise failures[0]
