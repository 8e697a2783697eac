"""Finding a row that passes one test and fails others, by logic alone."""

import math
from collections.abc import Iterable
from functools import cache
from typing import Any

from tree2rules.core.condition import Categories, Condition, Numbers, is_empty, just_above
from tree2rules.core.rule import (
    AnyOf,
    Clause,
    Region,
    Row,
    Test,
    clauses,
    lone_clause,
    narrowed,
    negate,
    restrict,
)
from tree2rules.core.schema import Feature, Schema
from tree2rules.core.thresholds import shortest_between
from tree2rules.kinds.table import cell_of
from tree2rules.logic.inputs import solved


class Undecided(Exception):
    """The search ran out of steps. The question is as hard as satisfiability."""


class Search:
    """Searches with a budget of steps each, and one for all together, so that none can hang."""

    def __init__(self, steps: int = 5_000_000) -> None:
        self._steps, self._most_for_one = steps, steps // 10

    @property
    def is_spent(self) -> bool:
        return self._steps <= 0

    def region(self, within: Region, passing: Test, failing: Iterable[Test]) -> Region | None:
        """A region inside `within` whose rows all pass one test and fail each of the others."""
        avoid = list(failing)
        for part in passing:
            if isinstance(part, AnyOf):
                avoid.append(negate((part,)))
            else:
                within = narrowed(within, *part)
        if any(map(is_empty, within.values())):
            return None
        stack, stop = [(within, avoid)], max(self._steps - self._most_for_one, 0)
        while stack:
            region, avoid = stack.pop()
            self._steps -= len(avoid)
            if avoid and self._steps < stop:
                raise Undecided
            left = [rest for test in avoid if (rest := restrict(test, region)) is not None]
            if not left:
                return region
            shortest = min(left, key=len)
            if shortest:
                stack += [(side, left) for side in _sides(region, shortest, left)]
        return None


def _sides(region: Region, shortest: Test, tests: list[Test]) -> list[Region]:
    """The parts of the region to look in next, the most promising last."""
    forced: list[Clause] = [clause for test in tests if (clause := lone_clause(test))]
    if forced:
        for feature, condition in forced:
            region = narrowed(region, feature, ~condition)
            if is_empty(region[feature]):
                return []
        return [region]
    feature, condition = next(clauses(shortest))
    return [narrowed(region, feature, condition), narrowed(region, feature, ~condition)]


class Witnesses:
    """Plain-looking rows in regions. Regions share most of their conditions, so it remembers."""

    def __init__(self, schema: Schema) -> None:
        self.schema, self.has_formulas = schema, any(f.formula for f in schema.features)
        self._value = cache(lambda name, condition: _example(schema[name], condition))

    def values(self, region: Region, names: Iterable[str] = ()) -> Row:
        """A value for each feature of the region and of `names`, as conditions test them."""
        wanted = sorted({*region, *names}, key=self.schema.positions.__getitem__)
        return {n: self._value(n, region.get(n) or self.schema[n].anything) for n in wanted}

    def real_values(self, region: Region, names: Iterable[str] = ()) -> Row | None:
        """With columns in place of derived features; None if no such row is found.

        Logic takes a derived feature for a free column, so a region may have no real row.
        """
        schema, wanted = self.schema, [*region, *names]
        if not any(schema[name].formula for name in wanted):
            return self.values(region, wanted)
        in_formulas = {c.name for n in wanted if schema[n].formula for c in schema[n].columns}
        of_columns = {name: region[name] for name in region if not schema[name].formula}
        row = dict(self.values(of_columns, [c.name for n in wanted for c in schema[n].columns]))
        for name in in_formulas:  # a zero would hide the other columns of a product or a ratio
            if row[name] == 0 and (name not in region or region[name].passes(1.0)):  # type: ignore[arg-type]
                row[name] = 1.0
        return solved([schema[name] for name in region if schema[name].formula], region, row)

    def has_real_row(self, region: Region) -> bool:
        return not self.has_formulas or self.real_values(region) is not None

    def cells(self, values: Row) -> Row:
        return {name: cell_of(self.schema[name], value) for name, value in values.items()}

    def row(self, region: Region, names: Iterable[str] = ()) -> Row:
        """As a table would hold it. Failing a real row, it names the derived features."""
        names = list(names)
        return self.cells(self.real_values(region, names) or self.values(region, names))


def _example(feature: Feature, condition: Condition) -> Any:
    if condition.has_no_value:
        return None
    if isinstance(condition, Categories):
        known = (value for value in feature.values if condition.passes(value))
        return next(known, unseen_value(feature))
    for code in feature.missing_codes:
        if not (others := condition & ~Numbers.exactly(code)).has_no_value and condition.passes(
            code
        ):
            condition = others
    return _example_number(feature, condition)


def _example_number(feature: Feature, condition: Numbers) -> float:
    if isinstance(feature.missing_as, float) and condition.passes(feature.missing_as):
        return feature.missing_as
    low, high = next(condition.intervals())
    if feature.whole_range:
        return high if high is not None else low + 1 if low is not None else 0.0
    if low is None and high is None:
        return 0.0
    if low is None:
        assert high is not None
        return float(math.floor(high)) if math.isfinite(high) else high
    if high is None:
        return max(float(math.floor(low) + 1), just_above(low)) if math.isfinite(low) else 0.0
    return float(shortest_between(just_above(low), high))


def unseen_value(feature: Feature) -> Any:
    """A category of the feature's type that it does not have."""
    if feature.value_type is str:
        candidates: Iterable[Any] = ("other" + "_" * n for n in range(len(feature.values) + 1))
    elif feature.value_type is bool:
        candidates = (False, True)
    else:
        candidates = range(len(feature.values) + 1)
    taken = {*feature.codes, *(feature.spellings if feature.is_folded else ())}
    return next((value for value in candidates if value not in taken), None)
