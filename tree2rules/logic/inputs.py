"""Values of columns that give a derived feature the value that is sought."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from tree2rules.core.condition import Numbers
from tree2rules.core.formulas import computed
from tree2rules.core.rule import Region, Row
from tree2rules.core.schema import Feature

_ROUND = [
    float(f"{digit}e{power}")
    for power in (0, 1, 2, 3, 4, 5, 6, 9, 12, -1, -2, -3, -6)
    for digit in (1, 2, 5)
]
_GRID = np.array([*_ROUND, 0.0, *(-number for number in _ROUND)])
_DAYS = np.array([19_000.0, 20_000, 15_000, 25_000, 0, 50_000, -50_000])


def is_moderate(number: Any) -> bool:
    """Some databases stop where arithmetic overflows or underflows."""
    return not isinstance(number, float) or (not 0 < abs(number) < 1e-30 and not abs(number) > 1e30)


def value_in(feature: Feature, row: Row, changed: str = "", values: Any = None) -> Any:
    """The derived feature in that row, with an array of `values` for one column if given."""

    def read(column: Feature) -> Any:
        cells = values if column.name == changed else [row[column.name]]
        return np.array(cells, np.float64 if column.is_number else object)

    return computed(feature, read)


def values_to_try(feature: Feature, column: Feature, row: Row, condition: Numbers) -> list[Any]:
    """For one column: round values, those on each side of each cut, and a missing one."""
    if not column.is_number:
        return [*(row[other.name] for other in feature.columns), "one", "other", None]
    grid = _DAYS if column.is_date else _GRID
    near = [
        value
        for cut in condition.cuts
        for value in _crossings(feature, column, row, cut, np.sort(grid))
    ]
    rounded = np.rint(near).tolist()
    values = [*rounded, *grid.tolist(), *(n + step for n in rounded for step in (1, -1))]
    values += [] if column.is_date else near
    return [*(v for v in values if is_moderate(v) and v not in column.missing_codes), None]


def _crossings(
    feature: Feature, column: Feature, row: Row, cut: float, grid: Any
) -> Iterator[float]:
    def is_low(values: Any) -> Any:
        return value_in(feature, row, column.name, values) <= cut

    sides = is_low(grid)
    places = np.flatnonzero(sides[1:] != sides[:-1])
    low, high = grid[places], grid[places + 1]
    for _ in range(64 if len(places) else 0):
        middle = low / 2 + high / 2
        is_like_low = is_low(middle) == sides[places]
        low, high = np.where(is_like_low, middle, low), np.where(is_like_low, high, middle)
    yield from (*low.tolist(), *high.tolist())


def solved(derived: list[Feature], region: Region, row: Row) -> Row | None:
    """The row, changed one column at a time until the derived features lie in the region.

    None proves nothing, since only some values are tried.
    """

    def fits(trial: Row, features: list[Feature]) -> bool:
        values = (value_in(feature, trial).item() for feature in features)
        pairs = zip(features, values, strict=True)
        return all(region[f.name].passes(None if value != value else value) for f, value in pairs)

    for n, feature in enumerate(derived, 1):
        condition: Any = region[feature.name]
        changes = (
            {**row, column.name: value}
            for column in feature.columns
            for value in values_to_try(feature, column, row, condition)
            if column.name not in region or region[column.name].passes(value)
        )
        if not fits(row, derived[:n]):
            if (
                found := next((trial for trial in changes if fits(trial, derived[:n])), None)
            ) is None:
                return None
            row = found
    return row
