"""Cutting text into rows and cells.

A cell is quoted only if a quote opens it and a quote closes it. Any other quote is a plain letter,
as in `12"` or `"Big" Joe`.
"""

from functools import cached_property

import numpy as np
import polars as pl

from tree2rules.core.tree import Flags, Ints

_LINE_END = r"\r\n|\r|\n"


def _code(separator: str) -> str:
    return f"\\x{ord(separator):02x}"


def _cell_pattern(separator: str, may_continue: bool) -> str:
    """One cell, and the separator or line end that follows it."""
    code, padding = _code(separator), "" if separator == " " else " *"
    # Tab-separated files seldom quote, so there a quote cannot swallow the rows below it.
    inside = r'(?:[^"\t]|"")*' if separator == "\t" else r'(?:[^"]|"")*'
    quoted = rf'{padding}"(?:{inside}|(?:[^"\r\n]|"")*)"{padding}(?:{code}|{_LINE_END})'
    still_open = rf'|{padding}"{inside}\z' if may_continue or separator != "\t" else ""
    return rf"{quoted}{still_open}|[^{code}\r\n]*(?:{code}|{_LINE_END})"


def regular_rows(text: str, separator: str, width: int) -> pl.DataFrame | None:
    """The cells, if each row is one full line. polars is fast, but forgives too much."""
    code, has_quotes = _code(separator), '"' in text
    well_quoted = rf'\A(?:(?:"(?:[^"\r\n]|"")*"|[^"{code}\r\n]*)(?:{code}|\r?\n))*\z'
    if has_quotes and not pl.Series([text]).str.contains(well_quoted).item():
        return None
    schema = {str(position): pl.String for position in range(width)}
    try:
        frame = pl.read_csv(text.encode(), has_header=False, separator=separator, schema=schema)
    except pl.exceptions.PolarsError:
        return None
    has_lone_return = "\r" in text and text.count("\r") != text.count("\r\n")
    if not frame.height or frame.height != text.count("\n") or has_lone_return:
        return None
    inside = pl.all().str.count_matches(separator, literal=True).sum()
    n_quoted = sum(frame.select(inside).row(0)) if has_quotes else 0
    if text.count(separator) - n_quoted != frame.height * (width - 1):
        return None
    if '""' in text:
        frame = frame.select(pl.all().replace("", None))
    return None if _has_blank_row(frame) else frame


def _has_blank_row(frame: pl.DataFrame) -> bool:
    rows = pl.int_range(frame.height, eager=True)
    for cells in frame:
        rows = rows.filter(cells.gather(rows).str.strip_chars().fill_null("") == "")
        if rows.is_empty():
            return False
    return True


class Rows:
    """Text that ends in a line end, cut into rows of any length."""

    def __init__(self, text: str, separator: str, may_continue: bool = False) -> None:
        self._separator = separator
        found = pl.Series([text]).str.extract_all(_cell_pattern(separator, may_continue))[0]
        is_last = found.str.contains(r"[\r\n]\z").to_numpy()
        ends = np.flatnonzero(is_last) + 1
        self.unfinished = ""  # the last row, if one of its quotes is still open
        is_open = r'\A *"(?:[^"]|"")*\z'
        if (
            len(ends)
            and found.tail(1).str.contains(is_open).item()
            and (may_continue or separator != "\t")
        ):
            ends = ends[:-1]
            first = int(ends[-1]) if len(ends) else 0
            self.unfinished, found = "".join(found[first:]), found[:first]
        self.widths: Ints = np.diff(ends, prepend=0)
        self.starts: Ints = ends - self.widths
        self._found: pl.Series = found
        self._verbatim = self._found.str.replace(rf"(?:{_LINE_END}|{_code(separator)})\z", "")

    def __len__(self) -> int:
        return len(self.widths)

    def _by_row(self, numbers: pl.Series) -> Ints:
        sums = np.append(0, numbers.to_numpy().cumsum(dtype=np.int64))
        return np.asarray(sums[self.starts + self.widths] - sums[self.starts])

    @cached_property
    def n_lines(self) -> Ints:
        return self._by_row(self._found.str.count_matches(_LINE_END))

    @cached_property
    def n_separators(self) -> Ints:
        """In each row, with those inside quotes."""
        return self._by_row(self._found.str.count_matches(self._separator, literal=True))

    @cached_property
    def _cells(self) -> pl.Series:
        inside = self._verbatim.str.extract(r'\A *"((?:[^"]|"")*)" *\z')
        cells = inside.str.replace_all('""', '"', literal=True).fill_null(self._verbatim)
        return pl.Series(cells.replace("", None))

    @cached_property
    def filled_widths(self) -> Ints:
        """Without the blank cells at each row's end."""
        is_filled = (self._cells.str.strip_chars().fill_null("") != "").to_numpy()
        places = np.arange(1, len(is_filled) + 1) - np.repeat(self.starts, self.widths)
        return np.maximum.reduceat(places * is_filled, self.starts) if len(self) else self.widths

    def cells(self, row: int) -> list[str | None]:
        return self._cells.slice(self.starts.item(row), self.widths.item(row)).to_list()

    def text(self, row: int) -> str:
        return "".join(self._found.slice(self.starts.item(row), self.widths.item(row)))

    def frame(self, kept: Flags, width: int) -> pl.DataFrame:
        starts = self.starts[kept]
        return pl.DataFrame({str(n): self._cells.gather(starts + n) for n in range(width)})

    def verbatim(self, kept: Flags, width: int) -> pl.Series:
        starts = self.starts[kept]
        cells = self._verbatim.gather((starts[:, None] + np.arange(width)).ravel())
        return pl.Series(cells.reshape((-1, width)).arr.join(self._separator))
