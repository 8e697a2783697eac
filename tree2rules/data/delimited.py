"""CSV files and their kin, read in pieces so that any size fits in memory."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from typing import TextIO

import numpy as np
import polars as pl

from tree2rules.core.errors import DataError, notify
from tree2rules.core.tree import Ints
from tree2rules.data.cells import NumberStyle
from tree2rules.data.frames import TextTable, styles_shown
from tree2rules.data.source import File

_SAMPLE_LINES = 200
_SNIFFED_CHARACTERS = 20_000


def read_delimited(stream: TextIO, file: File, piece_size: int) -> Iterator[TextTable]:
    """Tables of about `piece_size` characters; -1 gives one table. There is always a first."""
    text = _read_piece(stream, piece_size)
    if "\0" in text[:_SNIFFED_CHARACTERS]:
        raise DataError(f"{file} is not UTF-8 text. If it is UTF-16, add --encoding utf-16.")
    layout = _Layout(text, file)
    text, line = text[layout.header_end :], layout.header_lines + 1
    while True:
        frame, lines, line = layout.cells(text, line)
        style = layout.number_style(frame)
        yield TextTable(
            frame, str(file), layout.header, lines, style, layout.separator, bool(file.decimal)
        )
        if not (text := _read_piece(stream, piece_size)):
            return


def _read_piece(stream: TextIO, size: int) -> str:
    """Whole lines, not ending inside a quoted cell."""
    parts = [stream.read(size), stream.readline()]
    quotes = sum(part.count('"') for part in parts)
    while quotes % 2 and (line := stream.readline()):
        parts.append(line)
        quotes += line.count('"')
    return "".join(parts)


def _filled_width(row: list[str]) -> int:
    return max((index + 1 for index, cell in enumerate(row) if cell.strip()), default=0)


def _above_numbers(rows: list[list[str]], width: int) -> int | None:
    """The first full row, if it has only words and the next has a number."""
    index = next((n for n, row in enumerate(rows[:-1]) if _filled_width(row) >= width), 0)
    own, below = (
        [bool(re.fullmatch(r"\s*-?[\d.,]+\s*", c)) for c in row] for row in rows[index : index + 2]
    )
    return index if any(below) and not any(own) else None


class _Layout:
    """The separator and the header, found from the first lines."""

    def __init__(self, text: str, file: File) -> None:
        self._file = file
        self._style = NumberStyle(file.decimal) if file.decimal else None
        lines = io.StringIO(text[: 1 << 22], newline="").readlines()[:_SAMPLE_LINES]
        self.separator = file.separator or _sniff(lines)
        rows = [(row, end) for row, _, end in self._rows("".join(lines), 1) if _filled_width(row)]
        if not rows:
            raise DataError(f"{file} is empty")
        usual = Counter(_filled_width(row) for row, _ in rows[1:] or rows).most_common(1)[0][0]
        index = next(i for i, (row, _) in enumerate(rows) if _filled_width(row) > usual // 2)
        if _filled_width(rows[index][0]) < usual:  # a title with a comma, or a header that is short
            index = _above_numbers([row for row, _ in rows[:20]], usual) or index
        header, self.header_lines = rows[index]
        if index:
            notify(f"{file}: took line {self.header_lines} as the header, and skipped those above")
        self.header = header[: _filled_width(header)]
        self.header_end = sum(map(len, lines[: self.header_lines]))
        self._schema = {str(position): pl.String for position in range(len(self.header))}

    def _rows(
        self, text: str, line: int, strict: bool = False
    ) -> Iterator[tuple[list[str], int, int]]:
        """Each row with its first and last line."""
        lines = io.StringIO(text, newline="")
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=strict)
        start = line
        try:
            for row in reader:
                yield row, start, line + reader.line_num - 1
                start = line + reader.line_num
        except csv.Error:
            raise DataError(f"{self._file}, line {start}: a quote is never closed") from None

    def cells(self, text: str, line: int) -> tuple[pl.DataFrame, Ints, int]:
        """The rows, the line of each, and the line that follows."""
        frame = self._regular_cells(text)
        if frame is None:
            return self._irregular_cells(text, line)
        return frame, np.arange(line, line + frame.height), line + frame.height

    def _regular_cells(self, text: str) -> pl.DataFrame | None:
        """The rows, if each is one full line. polars is fast, but pads short rows in silence."""
        if ' "' in text:
            return None
        try:
            frame = pl.read_csv(
                text.encode(), has_header=False, separator=self.separator, schema=self._schema
            )
        except pl.exceptions.PolarsError:
            return None
        if not frame.height or frame.height != text.count("\n") + (not text.endswith("\n")):
            return None
        if frame.to_series(-1).has_nulls():
            inside = pl.all().str.count_matches(self.separator, literal=True).sum()
            quoted = sum(frame.select(inside).row(0)) if '"' in text else 0
            if text.count(self.separator) - quoted != frame.height * (frame.width - 1):
                return None
            if frame.select(pl.all_horizontal(pl.all().is_null()).any()).item():
                return None
        return frame

    def _irregular_cells(self, text: str, line: int) -> tuple[pl.DataFrame, Ints, int]:
        width, rows, lines, end = len(self.header), [], [], line - 1
        raw_lines, skipped = io.StringIO(text, newline="").readlines(), []
        for row, start, end in self._rows(text, line):
            if end > start:  # a stray quote would swallow the rows after it
                list(self._rows("".join(raw_lines[start - line : end - line + 1]), start, True))
            # With one or two columns, a row of empty cells is more likely a row of missing values.
            if not _filled_width(row) and (width > 2 or len(row) < width):
                skipped.append(start)
                continue
            if len(row) < width or _filled_width(row) > width:
                advice = " Is a quote left open?" if end > start else ""
                raise DataError(
                    f"{self._file}, line {start}: {len(row)} cells, "
                    f"but the header has {width}.{advice}"
                )
            rows.append([cell or None for cell in row[:width]])
            lines.append(start)
        if lines and skipped and skipped[0] < lines[-1]:
            notify(f"{self._file}: skipped empty rows, the first on line {skipped[0]}")
        return pl.DataFrame(rows, self._schema, orient="row"), np.array(lines, np.int64), end + 1

    def number_style(self, frame: pl.DataFrame) -> NumberStyle:
        """What the columns together show, for those that show nothing themselves."""
        if self._style is None:
            # Decimal commas and comma separators rarely meet.
            shown = {NumberStyle.POINT} if self.separator == "," else set(styles_shown(frame))
            shown.discard(NumberStyle.UNCLEAR)
            self._style = shown.pop() if len(shown) == 1 else NumberStyle.UNCLEAR
        return self._style


def _sniff(lines: list[str]) -> str:
    sample = "".join(line.rstrip("\r\n") + "\n" for line in lines[:50] if line.strip())
    try:
        return csv.Sniffer().sniff(sample[:_SNIFFED_CHARACTERS], ",;\t|").delimiter
    except csv.Error:  # a single column has no separator
        return ","
