"""The condition algebra: sets of one feature's values, closed under `&`, `|` and `~`.

Each set has one representation, so `==` tests whether two conditions pass the same values.
"""

import math
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import lru_cache, reduce
from typing import NamedTuple

Value = str | int | bool


def just_below(number: float) -> float:
    return math.nextafter(number, -math.inf)


def just_above(number: float) -> float:
    return math.nextafter(number, math.inf)


class Numbers(NamedTuple):
    """A union of float64 intervals, and whether a missing value passes.

    Each cut t parts `x <= t` from `x > t`, and membership flips at every cut. `x < 3` is the cut
    just below 3, so open and closed ends need no flags and emptiness is exact.
    """

    cuts: tuple[float, ...]
    lowest: bool  # whether values up to the first cut pass
    missing: bool

    @staticmethod
    def at_most(limit: float, missing: bool = False) -> "Numbers":
        return Numbers((limit + 0.0,) if limit < math.inf else (), True, missing)

    @staticmethod
    def exactly(number: float) -> "Numbers":
        return Numbers((just_below(number) + 0.0, number + 0.0), False, False)

    @staticmethod
    def one_of(numbers: Iterable[float]) -> "Numbers":
        return reduce(Numbers.__or__, map(Numbers.exactly, numbers), Numbers((), False, False))

    def passes(self, value: float | None) -> bool:
        if value is None:
            return self.missing
        return self.lowest != bool(bisect_left(self.cuts, value) & 1)

    @property
    def has_no_value(self) -> bool:
        return not self.cuts and not self.lowest

    @property
    def has_every_value(self) -> bool:
        return not self.cuts and self.lowest

    def with_missing(self, missing: bool) -> "Numbers":
        return Numbers(self.cuts, self.lowest, missing)

    def intervals(self) -> Iterator[tuple[float | None, float | None]]:
        """Each `low < x <= high` that passes; None is an open end."""
        ends = (None, *self.cuts, None)
        for index in range(0 if self.lowest else 1, len(ends) - 1, 2):
            yield ends[index], ends[index + 1]

    def __invert__(self) -> "Numbers":
        return Numbers(self.cuts, not self.lowest, not self.missing)

    def __and__(self, other: "Condition") -> "Numbers":
        assert isinstance(other, Numbers)
        return _intersection(self, other)

    def __or__(self, other: "Condition") -> "Numbers":
        return ~(~self & ~other)


@lru_cache(4096)  # neighbouring rules share most of their conditions
def _intersection(one: Numbers, other: Numbers) -> Numbers:
    in_one, in_other = one.lowest, other.lowest
    lowest = inside = in_one and in_other
    cuts = []
    for cut in sorted({*one.cuts, *other.cuts}):
        in_one ^= cut in one.cuts
        in_other ^= cut in other.cuts
        if inside != (in_one and in_other):
            inside = not inside
            cuts.append(cut)
    return Numbers(tuple(cuts), lowest, one.missing and other.missing)


class Categories(NamedTuple):
    """A set of categories or its complement, and whether a missing value passes."""

    listed: frozenset[Value]
    others: bool  # True: every value passes but the listed ones, categories never seen included
    missing: bool

    def passes(self, value: Value | None) -> bool:
        if value is None:
            return self.missing
        return (value in self.listed) != self.others

    @property
    def has_no_value(self) -> bool:
        return not self.listed and not self.others

    @property
    def has_every_value(self) -> bool:
        return not self.listed and self.others

    def with_missing(self, missing: bool) -> "Categories":
        return Categories(self.listed, self.others, missing)

    def __invert__(self) -> "Categories":
        return Categories(self.listed, not self.others, not self.missing)

    def __and__(self, other: "Condition") -> "Categories":
        assert isinstance(other, Categories)
        if self.others:
            listed = self.listed | other.listed if other.others else other.listed - self.listed
        else:
            listed = self.listed - other.listed if other.others else self.listed & other.listed
        return Categories(listed, self.others and other.others, self.missing and other.missing)

    def __or__(self, other: "Condition") -> "Categories":
        return ~(~self & ~other)


Condition = Numbers | Categories

ANY_NUMBER = Numbers((), True, True)
ANY_CATEGORY = Categories(frozenset(), True, True)


def is_empty(condition: Condition) -> bool:
    return not condition.missing and condition.has_no_value


def is_everything(condition: Condition) -> bool:
    return condition.missing and condition.has_every_value


def upper_bound(cut: float) -> tuple[str, float]:
    """The shorter spelling of a cut: `<= t`, or `<` the next float."""
    above = just_above(cut) + 0.0
    if cut == -math.inf or (above < math.inf and len(repr(above)) < len(repr(cut))):
        return "<", above
    return "<=", cut


def lower_bound(cut: float) -> tuple[str, float]:
    operator, number = upper_bound(cut)
    return (">=" if operator == "<" else ">"), number


def number_text(number: float) -> str:
    """The shortest decimal that reads back as the same float64."""
    return repr(float(number) + 0.0).removesuffix(".0").replace("e+", "e").replace("e-0", "e-")


def two_valued(condition: Condition) -> Condition:
    """A condition on a boolean, in the one form that leaves no room for a third value.

    Only true is ever listed, so "all others" means false.
    """
    assert isinstance(condition, Categories)
    if_true, if_false = condition.passes(True), condition.passes(False)
    return Categories(frozenset([True] * (if_true != if_false)), if_false, condition.missing)
