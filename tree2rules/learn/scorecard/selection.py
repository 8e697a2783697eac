"""Choosing the conditions of a scorecard, by least squares on the teacher's scores.

The weights are fixed, so what each condition shares with every bin is worked out once. Any
candidate's gain, with all points refitted, then follows from sums over bins.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from tree2rules.core.tree import Flags, Floats
from tree2rules.learn.compact.bins import BinnedTable, Split

_SWEEPS = 3
_LEAST_GAIN = 0.0002  # of the teacher's variance


class Term(NamedTuple):
    split: Split
    by_bin: Floats  # the weight of its rows in each bin of every column


class Selector:
    def __init__(
        self,
        table: BinnedTable,
        targets: Floats,
        weights: Floats,
        counts: Floats,
        min_rows: float,
        directions: Mapping[int, int],
    ) -> None:
        """`directions` give +1 or -1 for each column with which the score may only rise or fall."""
        self._table, self._min_rows, self._directions = table, min_rows, directions
        self._weights = weights / weights.sum()
        targets = targets - targets @ self._weights
        targets = targets / (np.sqrt(targets**2 @ self._weights) or 1)
        self._columns = table.columns.candidates.tolist()
        self._weight, self._target, self._rows = map(
            self._by_bin, (self._weights, self._weights * targets, counts)
        )

    def _bins(self, column: int) -> slice:
        return slice(*self._table.columns.starts[column : column + 2].tolist())

    def _by_bin(self, values: Floats) -> Floats:
        columns, rows = self._table.columns, np.flatnonzero(values)
        sums, values = np.zeros(columns.starts[-1]), values[rows]
        for column in self._columns:
            size = self._table.binnings[column].size
            sums[self._bins(column)] = np.bincount(
                columns.by_column[column].take(rows), values, size
            )
        return sums

    def _term(self, split: Split) -> Term:
        return Term(split, self._by_bin(self._weights * self._table.left_rows(split)))

    def _fit(self, terms: list[Term]) -> tuple[Floats, Floats, Floats]:
        """Each term's sums by bin, the inverse of their products, and their points.

        The first is 1.
        """
        by_bin = np.array([self._weight, *(term.by_bin for term in terms)])
        first = self._bins(self._columns[0])
        products, moments = [by_bin[:, first].sum(axis=1)], [self._target[first].sum()]
        for (column, passing), _ in terms:
            products.append(by_bin[:, self._bins(column)] @ passing)
            moments.append(self._target[self._bins(column)] @ passing)
        inverse = np.linalg.inv(np.array(products) + 1e-10 * np.eye(len(products)))
        return by_bin, inverse, inverse @ moments

    def _candidates(self, column: int, residuals: Floats) -> Flags:
        """A row of passing bins for each."""
        binning = self._table.binnings[column]
        size, weight = binning.size, self._weight[self._bins(column)]
        steps = np.tri(size, dtype=np.bool_)[:-1]
        if not binning.feature.is_number:
            means = residuals / (weight + 1e-4)
            return steps[:, np.argsort(np.argsort(means, kind="stable"))]
        with_missing = steps[:-1] | (np.arange(size) == size - 1)
        return np.vstack([steps, with_missing]) if binning.has_gaps else steps[:-1]

    def _offers(self, terms: list[Term]) -> Iterator[tuple[float, Split]]:
        """The best split of each column, and what adding it would explain."""
        by_bin, inverse, points = self._fit(terms)
        residuals = self._target - points @ by_bin
        for column in self._columns:
            bins = self._bins(column)
            passing = self._candidates(column, residuals[bins])
            if not len(passing):
                continue
            shared, lacking = passing @ by_bin[:, bins].T, passing @ residuals[bins]
            new = shared[:, 0] - ((shared @ inverse) * shared).sum(axis=1)
            rows = passing @ self._rows[bins]
            is_allowed = (np.minimum(rows, self._rows[bins].sum() - rows) >= self._min_rows) & (
                new > 1e-7
            )
            if column in self._directions:  # the passing bins are the low ones
                is_allowed &= lacking * self._directions[column] < 0
            gains = np.where(is_allowed, lacking**2 / np.maximum(new, 1e-7), 0)
            yield float(gains.max()), Split(column, passing[gains.argmax()])

    def _best(self, terms: list[Term]) -> tuple[float, Split] | None:
        best = max(self._offers(terms), key=lambda offer: offer[0], default=None)
        return best if best and best[0] > _LEAST_GAIN else None

    def chosen(self, most: int) -> list[Split]:
        """Add the best condition until there are enough, then try to swap each for a better one."""
        terms: list[Term] = []
        while len(terms) < most and (best := self._best(terms)):
            terms.append(self._term(best[1]))
        for _ in range(_SWEEPS):
            has_changed = False
            for place in range(len(terms)):
                _, inverse, points = self._fit(terms)
                present = points[place + 1] ** 2 / inverse[place + 1, place + 1]
                best = self._best(terms[:place] + terms[place + 1 :])
                if best and best[0] > present * (1 + 1e-6):
                    terms[place], has_changed = self._term(best[1]), True
            if not has_changed:
                break
        return [term.split for term in terms]
