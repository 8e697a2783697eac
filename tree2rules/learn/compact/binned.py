"""A lesson's columns in bins, so that the best condition for any rows is one pass over them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from tree2rules.core.condition import Categories, Condition, Numbers
from tree2rules.core.schema import Unseen
from tree2rules.core.tree import Flags, Floats
from tree2rules.learn.compact.teacher import Lesson
from tree2rules.learn.cuts import short_thresholds
from tree2rules.learn.kernels.conditions import Values, best_condition, blend

_MOST_CUTS = 200


@dataclass(frozen=True, eq=False)
class Check:
    """A condition on one column, as the bins and the rows that pass it."""

    column: int
    bins: Flags
    rows: Flags

    def __invert__(self) -> "Check":
        return Check(self.column, ~self.bins, ~self.rows)


def either(passed: Flags, if_passed: Values, if_failed: Values) -> Values:
    blend(passed, if_passed, if_failed, result := np.empty_like(if_passed))
    return result


class Binned:
    def __init__(self, lesson: Lesson, known_cuts: Iterable[tuple[int, float]]) -> None:
        """`known_cuts` are columns and thresholds that must fall between two bins."""
        self.features, matrix = lesson.features, lesson.examples.matrix
        wanted: dict[int, list[float]] = {}
        for column, cut in known_cuts:
            wanted.setdefault(column, []).append(cut)
        self.cuts: list[Floats] = []
        self._by_column = np.empty(matrix.shape[::-1], np.uint16)
        sizes = []
        for column, feature in enumerate(self.features):
            cells = matrix[:, column].copy()
            cuts = np.empty(0)
            if feature.is_number:
                cuts = _cuts(cells[: lesson.n_real], wanted.get(column, []))
                if feature.rounding:
                    cuts = np.unique(
                        [above for _, above in feature.rounding.cuts_around(cuts.tolist())]
                    )
                    cuts = cuts[[feature.rounding.can_name([cut]) for cut in cuts]]
            self.cuts.append(cuts)
            sizes.append(len(cuts) + len(feature.values) + 2)
            known = np.searchsorted(cuts, cells) if feature.is_number else cells
            self._by_column[column] = np.where(cells == cells, known, sizes[-1] - 1)
        self._by_row = np.ascontiguousarray(self._by_column.T)
        self._starts = np.concatenate([[0], np.cumsum(sizes)])
        self._is_number = np.array([feature.is_number for feature in self.features])
        self._sums, self._passing = np.empty(self._starts[-1]), np.empty(self._starts[-1], np.bool_)
        self._has_gaps: Any = np.isnan(matrix[: lesson.n_real]).any(axis=0)
        self._known: dict[tuple[int, bytes], Check] = {}

    def best(self, rows: Flags, if_passed: Values, if_failed: Values) -> tuple[int, float, float]:
        """The best column, its gain over failing all the rows, and the gain of passing all."""
        return best_condition(
            self._by_row, self._starts, self._is_number, rows, if_passed, if_failed,
            self._sums, self._passing,
        )  # fmt: skip

    def found(self, column: int) -> Check:
        """The check that `best` has just found."""
        return self.check(column, self._passing[self._starts[column] : self._starts[column + 1]])

    def check(self, column: int, bins: Flags) -> Check:
        key = column, bins.tobytes()
        if key not in self._known:
            if len(self._known) * self._by_row.shape[0] > 200_000_000:
                self._known.clear()
            self._known[key] = Check(column, bins.copy(), bins.take(self._by_column[column]))
        return self._known[key]

    def check_of(self, column: int, condition: Any) -> Check:
        """For numbers, the condition has one cut at most."""
        feature = self.features[column]
        if feature.is_number:
            tops = np.append(self.cuts[column], math.inf)
            known = (tops <= (condition.cuts or (math.inf,))[0]) == condition.lowest
        else:
            known = np.array([*map(condition.passes, feature.values), condition.others])
        return self.check(column, np.append(known, condition.missing))

    def condition_of(self, check: Check) -> Condition:
        """Values that the rows do not show follow their stand-ins."""
        feature, (*known, missing) = self.features[check.column], check.bins.tolist()
        condition: Any
        if feature.is_number:
            flips = np.flatnonzero(np.diff(check.bins[:-1]))
            condition = Numbers(tuple(self.cuts[check.column][flips].tolist()), known[0], missing)
        else:
            passes = dict(zip(feature.values, known, strict=False))
            stand_in: Any = feature.unseen_stand_in
            others = missing if stand_in is Unseen.AS_MISSING else passes.get(stand_in, known[-1])
            condition = Categories(
                frozenset(v for v in passes if passes[v] != others), others, missing
            )
        if feature.missing_as is not None and not self._has_gaps[check.column]:
            condition = condition.with_missing(condition.passes(feature.missing_as))
        return condition  # type: ignore[no-any-return]


def _cuts(cells: Floats, wanted: list[float]) -> Floats:
    """Short thresholds that part the rows evenly, in the gaps that `wanted` leaves free."""
    values = np.sort(cells[cells == cells])
    gaps = np.flatnonzero(values[1:] > values[:-1]) + 1
    if len(gaps) > _MOST_CUTS:
        even = np.searchsorted(gaps, np.linspace(0, gaps[-1], _MOST_CUTS))
        gaps = gaps[np.unique(even)]
    given = np.array([cut for cut in wanted if cut < math.inf])
    gaps = np.setdiff1d(gaps, np.searchsorted(values, given, "right"))
    is_whole = np.array(np.array_equal(values, np.floor(values)))
    return np.union1d(short_thresholds(values[gaps - 1], values[gaps], is_whole, 0.25), given)
