"""A table's columns in bins: what the default learner splits, in place of the values."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from tree2rules.core.condition import Categories, Condition, Numbers, two_valued
from tree2rules.core.schema import Feature, Unseen
from tree2rules.core.thresholds import shortest_between
from tree2rules.core.tree import Flags, Floats, Ints
from tree2rules.data.examples import Examples
from tree2rules.learn.kernels.conditions import Values, best_condition, find_bins
from tree2rules.learn.kernels.histograms import Bins, Columns

_MOST_CUTS = 48
_SHARES = (1 - np.cos(np.linspace(0, np.pi, _MOST_CUTS + 1)[:-1])) / 2
_MOST_SORTED = 20_000  # rows; more would hardly move the quantiles
_FEW_CATEGORIES = 20
_MOST_UNTIDIED = 10  # bins
_MOST_CATEGORIES = 1000
_LEAST_ROWS = 10  # of a category among many. A rarer one could only be learned by heart.


class Split(NamedTuple):
    column: int
    goes_left: Flags  # for each of its bins


@dataclass(frozen=True, eq=False)
class Binning:
    """How one column's values fall into bins. The last bin is for missing values."""

    feature: Feature
    has_gaps: bool
    cuts: Floats  # for numbers
    bin_of_code: Ints  # for categories, with one more for unseen ones

    @property
    def size(self) -> int:
        return 2 + (len(self.cuts) if self.feature.is_number else int(self.bin_of_code.max()))

    def bins(self, cells: Floats) -> Bins:
        bins = np.empty(len(cells), np.uint16)
        if self.feature.is_number:
            find_bins(np.ascontiguousarray(cells), self.cuts, bins)
        else:
            codes = np.nan_to_num(cells, nan=-1).astype(np.int64)
            bins[:] = np.append(self.bin_of_code, self.size - 1)[codes]
        return bins

    def passing_bins(self, condition: Any) -> Flags:
        """The bins that come nearest to a condition."""
        if self.feature.is_number:
            known = np.array([condition.passes(top) for top in (*self.cuts.tolist(), np.inf)])
        else:
            known = np.zeros(self.size - 1, np.bool_)
            passes = [*map(condition.passes, self.feature.values), condition.others]
            known[self.bin_of_code[::-1]] = passes[::-1]
        return np.append(known, condition.missing)

    def condition(self, passing: Flags) -> Condition:
        """The values in those bins. Values that no row has follow their stand-ins."""
        feature, missing = self.feature, passing.item(-1)
        condition: Any
        if feature.is_number:
            flips = np.flatnonzero(np.diff(passing[: self.size - 1]))
            condition = Numbers(tuple(self.cuts[flips].tolist()), passing.item(0), missing)
        else:
            *known, others = passing[self.bin_of_code].tolist()
            passes = dict(zip(feature.values, known, strict=True))
            stand_in: Any = feature.unseen_stand_in
            others = missing if stand_in is Unseen.AS_MISSING else passes.get(stand_in, others)
            listed = frozenset(value for value in passes if passes[value] != others)
            condition = Categories(listed, others, missing)
            condition = two_valued(condition) if feature.kind == "flag" else condition
        return self.with_stand_in(condition)

    def with_stand_in(self, condition: Any) -> Condition:
        if self.feature.missing_as is not None and not self.has_gaps:
            condition = condition.with_missing(condition.passes(self.feature.missing_as))
        return condition  # type: ignore[no-any-return]


@dataclass(frozen=True, eq=False)
class BinnedTable:
    binnings: tuple[Binning, ...]
    sizes: Ints  # of each binning
    columns: Columns

    @staticmethod
    def of(examples: Examples) -> "BinnedTable":
        binnings, by_column = [], np.empty(examples.matrix.shape[::-1], np.uint16)
        for position, feature in enumerate(examples.schema.features):
            cells = np.ascontiguousarray(examples.matrix[:, position])
            binnings.append(_binning(feature, cells))
            by_column[position] = binnings[-1].bins(cells)
        sizes = np.array([binning.size for binning in binnings], np.int64)
        is_number = np.array([feature.is_number for feature in examples.schema.features])
        by_row, every = np.ascontiguousarray(by_column.T), np.arange(len(binnings))
        columns = Columns(by_row, by_column, np.append(0, sizes.cumsum()), is_number, every)
        return BinnedTable(tuple(binnings), sizes, columns)

    @property
    def n_rows(self) -> int:
        return len(self.columns.by_row)

    @property
    def most_bins(self) -> int:
        return int(self.sizes.max())

    def with_rows(self, by_row: Bins) -> "BinnedTable":
        by_column = np.ascontiguousarray(by_row.T)
        return replace(self, columns=self.columns._replace(by_row=by_row, by_column=by_column))

    def subset(self, rows: Flags) -> "BinnedTable":
        """For searching: `by_column` holds only the candidates."""
        columns, chosen = self.columns, np.flatnonzero(rows)
        by_column = np.zeros((len(self.binnings), len(chosen)), np.uint16)
        by_column[columns.candidates] = columns.by_column[columns.candidates].take(chosen, axis=1)
        by_row = columns.by_row.take(chosen, axis=0)
        return replace(self, columns=columns._replace(by_row=by_row, by_column=by_column))

    def with_candidates(self, candidates: Ints) -> "BinnedTable":
        """The other columns take no room in a histogram."""
        starts = np.zeros_like(self.columns.starts)
        starts[candidates + 1] = self.sizes[candidates]
        columns = self.columns._replace(candidates=candidates, starts=starts.cumsum())
        return replace(self, columns=columns)

    def left_rows(self, split: Split) -> Flags:
        passing: Flags = split.goes_left.take(self.columns.by_column[split.column])
        return passing

    def best_split(
        self, rows: Flags, if_left: Values, if_right: Values, category_price: float
    ) -> tuple[Split, float, float]:
        """The split of most value, what it gains over sending the rows right, and what sending
        them left does."""
        starts = self.columns.starts
        sums, passing = np.empty(starts[-1]), np.empty(starts[-1], np.bool_)
        column, gain, total = best_condition(
            self.columns, rows, if_left, if_right, category_price, sums, passing
        )
        return Split(column, passing[starts[column] : starts[column + 1]]), gain, total

    def tidied(self, split: Split, rows: Flags) -> Split:
        """Of many categories, those that none of the rows has go where unseen ones do.

        A rule then lists only categories that have a part in it.
        """
        binning = self.binnings[split.column]
        if binning.feature.is_number or binning.size <= _MOST_UNTIDIED:
            return split
        goes_left = split.goes_left[: binning.size].copy()
        is_absent = np.bincount(self.columns.by_column[split.column][rows], None, binning.size) == 0
        unseen = binning.bin_of_code[-1]
        side = goes_left[~is_absent].mean() > 0.5 if is_absent[unseen] else goes_left[unseen]
        goes_left[is_absent] = side
        return Split(split.column, goes_left)

    def condition(self, split: Split) -> Condition:
        binning = self.binnings[split.column]
        return binning.condition(split.goes_left[: binning.size])


def _binning(feature: Feature, cells: Floats) -> Binning:
    known = cells[cells == cells]
    has_gaps = len(known) < len(cells)
    if not feature.is_number:
        return Binning(feature, has_gaps, np.empty(0), _category_bins(feature, known))
    cuts = _cuts(np.sort(known[:: 1 + len(known) // _MOST_SORTED]))
    if feature.whole_range:
        cuts = np.unique(np.floor(cuts))
    if rounding := feature.rounding:
        cuts = np.unique([above for _, above in rounding.cuts_around(cuts.tolist())])
        cuts = cuts[[rounding.can_name([cut]) for cut in cuts]]
    return Binning(feature, has_gaps, cuts, np.empty(0, np.int64))


def _category_bins(feature: Feature, codes: Floats) -> Ints:
    """Categories that are too rare to learn from share the commonest one's bin, as unseen do."""
    rows = np.bincount(codes.astype(np.int64), minlength=len(feature.values) + 1)
    least = _LEAST_ROWS if np.count_nonzero(rows) > _FEW_CATEGORIES else 1
    by_rows = np.argsort(-rows, kind="stable")[:_MOST_CATEGORIES]
    kept = np.sort(by_rows[rows[by_rows] >= least])
    bins = np.full(len(rows), np.searchsorted(kept, by_rows[0]))
    bins[kept] = np.arange(len(kept))
    return bins


def _cuts(values: Floats) -> Floats:
    """Round numbers near the quantiles of sorted values. Rare outcomes often lie in the tails, so
    the cuts are closer together there."""
    gaps = np.flatnonzero(values[1:] > values[:-1])
    first = last = gaps
    if len(gaps) > _MOST_CUTS:
        # Half of the spacing follows the distinct values, so no common value can use it up.
        places = (gaps / gaps[-1] + np.arange(len(gaps)) / (len(gaps) - 1)) / 2
        edges = np.unique(np.searchsorted(places, _SHARES))
        first, last = gaps[edges], gaps[np.append(edges[1:], len(gaps)) - 1]
    low, high = values[first], np.nextafter(values[last + 1], -np.inf)
    return np.unique(np.where(np.isfinite(low), shortest_between(low, high), low))
