"""A table cut into periods or segments by one of its columns."""

import datetime
from functools import cache
from typing import Any

import numpy as np

from tree2rules.core.errors import DataError
from tree2rules.core.tree import Floats, Ints
from tree2rules.data.table import Distinct, Table
from tree2rules.kinds.cells import number_in, word_of
from tree2rules.kinds.dates import date_in

_MOST_SEGMENTS = 500


class _ReadOnce:
    """A table's columns, each read for the first segment that asks and kept for the others."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.floats = cache(table.floats)
        self.distinct = cache(table.distinct)
        self.distinct_numbers = cache(table.distinct_numbers)


class _Segment(Table):
    def __init__(self, whole: _ReadOnce, rows: Ints) -> None:
        self._whole, self._rows, self.n_rows = whole, rows, len(rows)
        self.origin, self.is_text = whole.table.origin, whole.table.is_text
        self._set_names(whole.table.names)

    def _part(self, cells: Distinct) -> Distinct:
        present, codes = np.unique(cells.codes[self._rows], return_inverse=True)
        return Distinct([cells.values[code] for code in present.tolist()], codes)

    def floats(self, column: int) -> Floats | None:
        numbers = self._whole.floats(column)
        return None if numbers is None else numbers[self._rows]

    def distinct(self, column: int) -> Distinct:
        return self._part(self._whole.distinct(column))

    def distinct_numbers(self, column: int, unit: str = "") -> Distinct:
        return self._part(self._whole.distinct_numbers(column, unit))

    def row_label(self, row: int) -> str:
        return self._whole.table.row_label(self._rows.item(row))


def segments_of(table: Table, by: str) -> dict[str, Table]:
    """In order of value, with dates by month, and rows without a value last."""
    values, codes = table.distinct(table.position(by))
    dates = [date_in(word_of(value)) if isinstance(value, str) else value for value in values]
    is_blank = [value is None or not word_of(str(value)) for value in values]
    are_dates = all(
        isinstance(d, datetime.date) or blank for d, blank in zip(dates, is_blank, strict=True)
    )
    labels = [
        "(missing)" if blank else f"{date:%Y-%m}" if are_dates else str(value).strip()
        for value, date, blank in zip(values, dates, is_blank, strict=True)
    ]

    def order(label: str) -> tuple[Any, ...]:
        number = number_in(label)
        return (
            label == "(missing)",
            number if number is not None and number == number else np.inf,
            label,
        )

    names = sorted({labels[code] for code in np.unique(codes).tolist()}, key=order)
    if len(names) > _MOST_SEGMENTS:
        raise DataError(f"{by!r} has {len(names):,} values, too many to compare. Group them first.")
    positions = {name: n for n, name in enumerate(names)}
    of_row = np.array([positions.get(label, -1) for label in labels])[codes]
    whole = _ReadOnce(table)
    return {name: _Segment(whole, np.flatnonzero(of_row == n)) for n, name in enumerate(names)}
