"""Tables that polars holds: its own frames, Arrow tables, and every file."""

from collections.abc import Sequence
from copy import copy
from typing import Any, Self

import polars as pl

from tree2rules.core.tree import Floats, Ints
from tree2rules.data.cells import LEADING_ZERO, NumberStyle, plain
from tree2rules.data.table import Distinct, Table, distinct_objects


class PolarsTable(Table):
    def __init__(self, frame: pl.DataFrame, origin: str = Table.origin, first_row: int = 0) -> None:
        self.frame, self.origin, self.n_rows = frame, origin, frame.height
        self._first_row = first_row
        self._set_names(frame.columns)

    def floats(self, column: int) -> Floats | None:
        series = self.frame.to_series(column)
        if series.dtype.is_decimal():  # text gives the nearest float; a direct cast may not
            series = series.cast(pl.String)
        elif not series.dtype.is_numeric():
            return None
        return series.cast(pl.Float64).to_numpy()

    def distinct(self, column: int) -> Distinct:
        series = self.frame.to_series(column)
        if series.dtype.is_nested() or series.dtype in (pl.Object, pl.Binary):
            return distinct_objects(series.to_list())
        values = series.drop_nulls().unique(maintain_order=True)
        numbering = pl.Enum(values.cast(pl.String))
        codes = series.cast(pl.String).cast(numbering).to_physical().cast(pl.Int64)
        return Distinct([*map(plain, values), None], codes.fill_null(len(values)).to_numpy())

    def row(self, number: int) -> Sequence[Any]:
        return self.frame.row(number)

    def subset(self, rows: Sequence[int]) -> Self:
        """For writing out: its messages would name the wrong rows."""
        part = copy(self)
        part.frame, part.n_rows = self.frame[pl.Series(rows, dtype=pl.Int64)], len(rows)
        return part

    def row_label(self, row: int) -> str:
        return super().row_label(self._first_row + row)


def styles_shown(frame: pl.DataFrame) -> list[NumberStyle]:
    """For each column, the decimal mark that its first cells leave no doubt about."""
    marked = pl.all().filter(pl.all().str.contains(r"^[^A-Za-z]*[.,]")).head(200).implode()
    return [NumberStyle.shown_by(cells) for cells in frame.head(20_000).select(marked).row(0)]


class TextTable(PolarsTable):
    """Cells as they were typed, so that codes keep their spelling."""

    def __init__(
        self,
        frame: pl.DataFrame,
        origin: str,
        header: Sequence[str],
        lines: Ints,
        style: NumberStyle,
        separator: str = ",",
        is_style_given: bool = False,
    ) -> None:
        super().__init__(frame, origin)
        self._set_names([name.strip() for name in header])
        self.header, self.separator, self.typed_as, self._lines = header, separator, style, lines
        self._is_style_given = is_style_given

    def style_of(self, column: int) -> NumberStyle | None:
        if self._is_style_given:
            return self.typed_as
        cells = self.frame.to_series(column)
        if (own := styles_shown(cells.to_frame())[0]) is not NumberStyle.UNCLEAR:
            return own
        # Semicolons go with decimal commas, so a point elsewhere does not make 2,125 thousands.
        is_doubtful = self.separator == ";" and self.typed_as is NumberStyle.POINT
        return own if is_doubtful and cells.str.contains(",", literal=True).any() else self.typed_as

    def floats(self, column: int) -> Floats | None:
        cells = self.frame.to_series(column)
        # The first cells spare a column of words the cast of all the others.
        if cells.head(20).cast(pl.Float64, strict=False).null_count() > cells.head(20).null_count():
            return None
        may_group = self.typed_as is not NumberStyle.POINT and cells.str.contains(r"\.").any()
        if may_group and self.style_of(column) is not NumberStyle.POINT:
            return None
        numbers = cells.cast(pl.Float64, strict=False)
        return numbers.to_numpy() if numbers.null_count() == cells.null_count() else None

    def has_codes(self, column: int) -> bool:
        return bool(self.frame.to_series(column).str.contains(LEADING_ZERO).any())

    def row_label(self, row: int) -> str:
        return f"line {self._lines[row]}"
