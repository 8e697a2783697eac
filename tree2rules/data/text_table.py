"""A table whose cells are text as a person typed it, so that codes keep their spelling."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from tree2rules.core.errors import DataError
from tree2rules.core.tree import Floats, Ints
from tree2rules.data.frames import PolarsTable, distinct_in
from tree2rules.data.number_styles import DecimalMarks, UnclearNumber
from tree2rules.data.table import Distinct
from tree2rules.kinds.cells import MISSING_MARKS

_WITHOUT_WORDS = re.compile("[^a-z]*(e[^a-z]*)?")


class Verbatim(NamedTuple):
    """The header and rows exactly as the file has them, without line ends."""

    separator: str
    header: str
    rows: Callable[[], pl.Series]


class TextTable(PolarsTable):
    is_file = is_text = True

    def __init__(
        self,
        frame: pl.DataFrame,
        origin: str,
        header: Sequence[str],
        lines: Ints,
        marks: DecimalMarks,
        verbatim: Verbatim | None = None,
    ) -> None:
        super().__init__(frame, origin)
        self._set_names([name.strip() for name in header])
        self.header, self.marks, self.verbatim, self._lines = header, marks, verbatim, lines
        self._floats: dict[int, Floats | None] = {}

    def floats(self, column: int) -> Floats | None:
        if column not in self._floats:
            self._floats[column] = self._parsed(column)
        return self._floats[column]

    def _parsed(self, column: int) -> Floats | None:
        cells = self.frame.to_series(column)
        # The first cells spare a column of words the cast of all the others.
        start = (cell.strip().lower() for cell in cells.head(20).to_list() if cell)
        if not all(_WITHOUT_WORDS.fullmatch(cell) or cell in MISSING_MARKS for cell in start):
            return None
        numbers = _cast(cells)
        if numbers is not None and self.marks.takes_plain_numbers(column, cells):
            return numbers
        with suppress(UnclearNumber):
            cells = self.marks.rewritten(column, cells)
            return _cast(cells.set(cells.str.to_lowercase().is_in(MISSING_MARKS), None))
        return None

    def distinct_numbers(self, column: int, unit: str = "") -> Distinct:
        cells = self.frame.to_series(column)
        cells = cells.str.replace_all(unit, "", literal=True) if unit else cells
        try:
            return distinct_in(self.marks.rewritten(column, cells))
        except UnclearNumber as unclear:
            place = f"{self.row_label(unclear.row)}, column {self.names[column]!r}"
            raise DataError(f"{self.origin}, {place}: {unclear.complaint}") from None

    def has_codes(self, column: int, least_digits: int = 3) -> bool:
        pattern = rf"^\s*0[0-9]{{{least_digits - 1},}}\s*$"
        cells = self.frame.to_series(column)
        if (numbers := self._floats.get(column)) is not None:  # only whole ones need a look
            cells = cells.gather(np.flatnonzero(numbers == np.floor(numbers)))
        return bool(len(cells) and cells.str.contains(pattern).any())

    def subset(self, rows: Sequence[int]) -> Self:
        part = super().subset(rows)
        part._floats = {}
        if verbatim := self.verbatim:
            part.verbatim = verbatim._replace(rows=lambda: verbatim.rows().gather(list(rows)))
        return part

    def row_label(self, row: int) -> str:
        return f"line {self._lines[self._row_numbers[row]]}"


def _cast(cells: pl.Series) -> Floats | None:
    numbers = cells.cast(pl.Float64, strict=False)
    if numbers.null_count() != cells.null_count():
        return None
    floats = numbers.to_numpy()
    return floats if np.count_nonzero(floats != floats) == cells.null_count() else None
