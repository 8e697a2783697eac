"""CSV files and their kin, read in pieces so that any size fits in memory."""

import io
import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple, TextIO

import numpy as np
import polars as pl

from tree2rules.core.errors import DataError, notify, option
from tree2rules.core.tree import Flags, Ints
from tree2rules.data.file import File
from tree2rules.data.headers import find_header, looks_like_number
from tree2rules.data.number_styles import DecimalMarks
from tree2rules.data.splitting import Rows, regular_rows
from tree2rules.data.text_table import TextTable, Verbatim

_SAMPLE_LINES = 200
_SEPARATORS = "\t;|,"  # where several fit, the one that text is least likely to hold
_LONGEST_CELL = 1 << 26


class _Piece(NamedTuple):
    cells: pl.DataFrame
    lines: Ints  # on which each row starts
    verbatim: Callable[[], pl.Series]


def read_delimited(stream: TextIO, file: File, piece_size: int) -> Iterator[TextTable]:
    """Tables of about `piece_size` characters; -1 gives one table. There is always a first."""
    sample = "".join(islice(stream, _SAMPLE_LINES))
    if "\0" in sample[:20_000]:
        raise DataError(
            f"{file} is not UTF-8 text. If it is UTF-16, add {option('encoding', 'utf-16')}."
        )
    separator = file.separator or _likeliest_separator(sample, file)
    is_aligned = not file.separator and _is_aligned_by_spaces(sample, separator)
    tidied = _single_spaced if is_aligned else str
    reader = _Reader(sample := tidied(sample), file, " " if is_aligned else separator)
    text, marks = sample[reader.header_end :], None
    while True:
        more = stream.read(piece_size) + stream.readline()
        is_last = piece_size < 0 or len(more) < piece_size
        piece, text = reader.piece(_with_line_end(text + tidied(more)), is_last)
        marks = marks or DecimalMarks(piece.cells, reader.separator, file.decimal)
        verbatim = Verbatim(reader.separator, reader.header_text, piece.verbatim)
        yield TextTable(piece.cells, str(file), reader.header, piece.lines, marks, verbatim)
        if is_last:
            return


def rows_of(text: str, file: File) -> list[list[str | None]]:
    """Every row as it stands, for a file that is no table of data."""
    rows = Rows(_with_line_end(text), _likeliest_separator(_with_line_end(text), file))
    return [rows.cells(row) for row in range(len(rows))]


def _with_line_end(text: str) -> str:
    return text if text[-1:] in ("", "\r", "\n") else text + "\n"


def _single_spaced(text: str) -> str:
    """Without spaces at the ends of lines, or several in a row. Quoted cells stay as they are."""
    return re.sub(r'(?m)("[^"]*")|^ +| +(?=[ \r\n]|\Z)', r"\1", text)


def _is_aligned_by_spaces(sample: str, separator: str) -> bool:
    """With no other separator, if all rows have as many words: over two, or one a number."""
    if separator in sample or " " not in sample:
        return False
    rows = Rows(_with_line_end(_single_spaced(sample)), " ")
    filled = np.flatnonzero(rows.filled_widths).tolist()
    if len(filled) < 2 or len(widths := set(rows.widths[filled].tolist())) > 1:
        return False
    return min(widths) > 2 or (
        min(widths) == 2 and any(map(looks_like_number, rows.cells(filled[-1])))
    )


def _likeliest_separator(sample: str, file: File) -> str:
    """The one under which most rows have the same number of cells, and more than one."""
    candidates = [separator for separator in _SEPARATORS if separator in sample]
    if file.ending == ".tsv" and "\t" in candidates:
        return "\t"

    def n_alike(separator: str) -> int:
        rows = Rows(sample, separator)
        widths = Counter(rows.widths[rows.widths > 1].tolist())
        return max(widths.values(), default=0)

    return max(candidates, key=n_alike) if len(candidates) > 1 else [*candidates, ","][0]


class _Reader:
    """The separator and the header are found once, from the first lines."""

    def __init__(self, sample: str, file: File, separator: str) -> None:
        self._file, sample = file, _with_line_end(sample)
        self.separator = separator
        rows = Rows(sample, self.separator)
        filled = np.flatnonzero(rows.filled_widths).tolist()
        if not filled:
            raise self._open_quote(1) if rows.unfinished else DataError(f"{file} is empty")
        is_one_column = rows.widths[filled[0]] == 1 and np.mean(rows.widths[filled] == 1) >= 0.5
        if is_one_column and not file.separator and self.separator != ",":
            self.separator, rows = ",", Rows(sample, ",")  # the other mark was part of some cells
        lines = (np.cumsum(rows.n_lines) - rows.n_lines + 1)[filled].tolist()
        self.header, position = find_header(file, [rows.cells(row) for row in filled], lines)
        self.header_text, self._line = self.separator.join(self.header), 1
        if position >= 0:
            is_header = np.arange(len(rows)) == filled[position]
            self.header_text = rows.verbatim(is_header, len(self.header)).item()
            self._line = lines[position] + rows.n_lines.item(filled[position])
        self.header_end = sum(map(len, islice(io.StringIO(sample, newline=""), self._line - 1)))

    def _open_quote(self, line: int) -> DataError:
        return DataError(f"{self._file}, line {line}: a quote is never closed")

    def piece(self, text: str, is_last: bool) -> tuple[_Piece, str]:
        """The whole rows of the text, and what is left of it."""
        first, width = self._line, len(self.header)
        if (cells := regular_rows(text, self.separator, width)) is not None:
            self._line += cells.height
            return _Piece(cells, np.arange(first, self._line), lambda: _lines_of(text)), ""
        rows = Rows(text, self.separator, may_continue=not is_last)
        lines = first + np.cumsum(rows.n_lines) - rows.n_lines
        self._line += int(rows.n_lines.sum())
        # With one or two columns, a row of empty cells is more likely a row of missing values.
        kept = (rows.filled_widths > 0) | ((width <= 2) & (rows.widths >= width))
        self._refuse_misshapen(
            rows, lines, kept & ((rows.widths < width) | (rows.filled_widths > width))
        )
        self._refuse_swallowed(rows, lines)
        if rows.unfinished and (is_last or len(rows.unfinished) > _LONGEST_CELL):
            raise self._open_quote(self._line)
        if kept.any() and len(skipped := lines[~kept & (lines < lines[kept][-1])]):
            notify(f"{self._file}: skipped empty rows, the first on line {skipped[0]}")
        piece = _Piece(rows.frame(kept, width), lines[kept], lambda: rows.verbatim(kept, width))
        return piece, rows.unfinished

    def _refuse_misshapen(self, rows: Rows, lines: Ints, is_misshapen: Flags) -> None:
        for row in np.flatnonzero(is_misshapen)[:1].tolist():
            advice = " Is a quote left open?" if rows.n_lines[row] > 1 else ""
            raise DataError(
                f"{self._file}, line {lines[row]}: {rows.widths[row]} cells, "
                f"but the header has {len(self.header)}.{advice}"
            )

    def _refuse_swallowed(self, rows: Rows, lines: Ints) -> None:
        """Two stray quotes would make one cell of all the rows between them."""
        could_be_rows = rows.n_separators == rows.n_lines * (len(self.header) - 1)
        for row in np.flatnonzero(could_be_rows & (rows.n_lines > 1)).tolist():
            shapes = {
                tuple(map(looks_like_number, line.split(self.separator)))
                for line in rows.text(row).splitlines()
            }
            if len(shapes) == 1 and any(shapes.pop()):
                raise DataError(
                    f"{self._file}, line {lines[row]}: a quote opens a cell of {rows.n_lines[row]} "
                    "lines, but each of them looks like a row. Remove the quote, or close it."
                )


def _lines_of(text: str) -> pl.Series:
    return pl.Series([text[:-1]]).str.split("\n")[0].str.strip_suffix("\r")  # type: ignore[no-any-return]
