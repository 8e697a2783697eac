"""Tables that polars holds: its own frames, Arrow tables, and every file."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from copy import copy
from decimal import Decimal
from typing import Any, Self

import polars as pl

from tree2rules.core.tree import Floats
from tree2rules.data.table import Distinct, Table, distinct_objects
from tree2rules.kinds.cells import MISSING_MARKS, plain, word_of

# Without this, polars stops at a time zone that is an offset, such as +05:30.
os.environ.setdefault("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "1")


def without_offset_zone(series: pl.Series) -> pl.Series:
    """The same moments in UTC, if their zone is an offset, which polars cannot work with."""
    zone = getattr(series.dtype, "time_zone", None) or ""
    if not zone.startswith(("+", "-")):
        return series
    return series.to_physical().cast(pl.Datetime(series.dtype.time_unit, "UTC"))  # type: ignore[attr-defined]


def distinct_in(series: pl.Series) -> Distinct:
    if series.dtype.is_nested() or series.dtype in (pl.Object, pl.Binary):
        return distinct_objects(series.to_list())
    values = series.drop_nulls().unique(maintain_order=True)
    numbering = pl.Enum(values.to_physical().cast(pl.String))
    codes = series.to_physical().cast(pl.String).cast(numbering).to_physical().cast(pl.Int64)
    cells = map(plain, without_offset_zone(values))
    return Distinct([*cells, None], codes.fill_null(len(values)).to_numpy())


class PolarsTable(Table):
    def __init__(self, frame: pl.DataFrame, origin: str = Table.origin, first_row: int = 0) -> None:
        self.frame, self.origin, self.n_rows = frame, origin, frame.height
        self._row_numbers: Sequence[int] = range(first_row, first_row + frame.height)
        self._set_names(frame.columns)

    def floats(self, column: int) -> Floats | None:
        series = self.frame.to_series(column)
        if series.dtype.is_decimal():  # text gives the nearest float; a direct cast may not
            series = series.cast(pl.String)
        elif not series.dtype.is_numeric():
            return None
        return series.cast(pl.Float64).to_numpy()

    def distinct(self, column: int) -> Distinct:
        return distinct_in(self.frame.to_series(column))

    def holds_times(self, column: int) -> bool:
        return self.frame.to_series(column).dtype.is_temporal()

    def order_of(self, column: int) -> list[Any]:
        dtype = self.frame.to_series(column).dtype
        return dtype.categories.to_list() if isinstance(dtype, pl.Enum) else []

    def row(self, number: int) -> Sequence[Any]:
        return self.frame.row(number)

    def subset(self, rows: Sequence[int]) -> Self:
        part = copy(self)
        part._row_numbers = rows
        part.frame, part.n_rows = self.frame[pl.Series(rows, dtype=pl.Int64)], len(rows)
        return part

    def row_label(self, row: int) -> str:
        return super().row_label(self._row_numbers[row])


def frame_of(columns: Mapping[str, Sequence[Any]]) -> pl.DataFrame:
    """From Python's own values, as a driver or a library gives them."""
    return pl.DataFrame([_series(name, cells) for name, cells in columns.items()])


def _series(name: str, cells: Sequence[Any]) -> pl.Series:
    with suppress(TypeError, OverflowError, pl.exceptions.PolarsError):
        if (series := pl.Series(name, cells)).dtype != pl.Object:
            return series
    # SQLite lets a column mix types, such as numbers with '' for a missing one.
    values = [None if isinstance(c, str) and word_of(c) in MISSING_MARKS else c for c in cells]
    if all(value is None or isinstance(value, int | float | Decimal) for value in values):
        return pl.Series(name, [value if value is None else float(value) for value in values])
    return pl.Series(name, [cell if cell is None else str(cell) for cell in cells], pl.String)
