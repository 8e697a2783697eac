"""The one grower. It splits all the nodes of a level at once, column by column."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from tree2rules.core.tree import LEAF, Floats, Ints, Tree
from tree2rules.data.examples import Examples
from tree2rules.learn.classic import choice, cuts
from tree2rules.learn.classic.columns import SortedColumns
from tree2rules.learn.classic.fractions import Nodes, Rows, spread
from tree2rules.learn.fitted import Fitted, first_seen_first, majorities
from tree2rules.learn.kernels import partition as kernels
from tree2rules.learn.kernels.categories import RunScratch, search_categories
from tree2rules.learn.kernels.criteria import (
    AMOUNT,
    GAIN,
    NO_SPLIT,
    SPLIT_INFO,
    LevelSearch,
    Method,
)
from tree2rules.learn.kernels.numbers import search_numbers
from tree2rules.learn.kernels.partition import (
    COLUMN,
    FIRST_CHILD,
    HIGH,
    LOW,
    MISSING_BRANCH,
    N_BRANCHES,
    N_SPREAD,
)
from tree2rules.learn.settings import Growth
from tree2rules.runtime.threads import in_parallel

_ENTRIES_AT_ONCE = 400_000  # searched straight after they are moved, while still in the cache


class Level(NamedTuple):
    """The nodes of one depth that may be split, and the candidates for each."""

    nodes: Ints  # their numbers in the tree
    bounds: Ints  # where each one's entries lie, in every column
    weights: Floats
    found: Floats


@dataclass
class _Scratch:
    sums: Floats
    run_weights: Floats
    run_numbers: Ints


class Grower:
    def __init__(
        self,
        examples: Examples,
        growth: Growth,
        rows: Ints | None = None,
        observer: Callable[["Grower", Level], None] | None = None,
    ) -> None:
        """`rows` are those to learn from. `observer` is shown every column's best split."""
        self.examples, self.growth, self._observer = examples, growth, observer
        self._given = rows = np.arange(examples.n_rows) if rows is None else rows
        self.columns = columns = SortedColumns(examples, rows, growth.n_threads)
        self._is_quantity = examples.schema.target.is_quantity
        self._width = len(examples.schema.target.count_labels)
        amounts = np.ones((len(rows), 2))
        if examples.weights is not None:
            amounts[:] = examples.weights[rows, None]
        if growth.is_multiway:  # they read a weight as a number of rows
            amounts /= min(amounts[:, 0].mean(), 1.0)
        # The scan multiplies three weights. A power of two keeps that in range, and is exact.
        is_scaled = examples.weights is not None and not growth.is_multiway
        self._weight_unit = 2.0 ** np.frexp(amounts.max())[1] if is_scaled else 1.0
        amounts /= self._weight_unit
        self.rows = Rows(rows, amounts, np.zeros(len(rows), np.uint16), np.empty(0, int), len(rows))
        self.in_average = choice.columns_in_average(columns.n_codes, len(rows))
        self._method = Method(
            entropy=growth.criterion == "entropy",
            weighted=self._is_quantity or examples.weights is not None,
            multiway=growth.is_multiway,
            c45=growth.algorithm == "c45",
            min_leaf=int(min(growth.min_leaf, 1 << 40)),
            every_column=growth.algorithm == "c45" or observer is not None,
        )
        counts = np.arange(len(rows) + 1.0 if self._method.entropy else 1.0)
        self._n_log_n = counts * np.log2(np.maximum(counts, 1))
        self._widths = np.append(np.full(columns.n_columns, 2), 0)  # the last is a leaf's
        if growth.is_multiway:
            self._widths[:-1] = np.where(columns.n_codes, columns.n_codes - 1, 2)
        self._route_lengths = np.append(columns.n_codes, 0)
        self._by_kind = np.flatnonzero(columns.n_codes), np.flatnonzero(columns.n_codes == 0)
        most = int(columns.n_codes.max()) + 4
        self._scratch = [
            _Scratch(np.empty((most, self._width)), np.empty(most), np.empty((2, most), np.int64))
            for _ in range(columns.n_threads)
        ]
        # For binary splits of categories: each run's side, at the run's first entry.
        has_subsets = columns.n_codes.any() and not growth.is_multiway
        self.sides = np.zeros((columns.n_columns, len(rows) if has_subsets else 0), np.int8)
        self._nodes: list[Nodes] = []
        self._shifts: list[Floats] = []  # for a quantity: each node's mean less its parent's
        self._splits: list[tuple[Ints, Ints]] = []
        self._routes = [np.empty(0, np.int32)]
        self._queue = _BestFirstBound(None if growth.is_multiway else growth.max_leaves)

    def grow(self) -> Fitted:
        nodes, impurity = self._root()
        first_node, moves = 0, None
        is_open = self._may_split(nodes, impurity)
        while is_open.any():
            if self.growth.progress:
                self.growth.progress(f"depth {len(self._nodes)}, {first_node:,} nodes")
            level = self._search(nodes, impurity, is_open, first_node, moves)
            first_node += len(nodes.rows)
            splits = self._choose(level, impurity[is_open])
            nodes, impurity = self._children(level, splits)
            is_open = self._may_split(nodes, impurity)
            moves = level.bounds, splits
        return self._fitted()

    def _root(self) -> tuple[Nodes, Floats]:
        weights = self.rows.amounts[:, 0]
        sums = np.bincount(self.columns.classes, weights, self._width)[None]
        nodes = Nodes(sums, sums.sum(axis=1), np.array([len(weights)]))  # type: ignore[arg-type]
        self._nodes.append(nodes)
        if not self._is_quantity:
            return nodes, nodes.weights
        values = self.examples.targets[self._given]
        self._scale = 2.0 ** np.frexp(np.abs(values).max())[1]  # keeps squares within range
        values = values / self._scale
        self._shifts.append(np.average(values, weights=weights, keepdims=True))
        values -= self._shifts[0]
        self.rows.amounts[:, AMOUNT] *= values
        sums[0] = self.rows.amounts[:, AMOUNT].sum()
        return nodes, (weights * values**2).sum(keepdims=True)

    def _may_split(self, nodes: Nodes, impurity: Floats) -> Any:
        growth = self.growth
        if growth.max_depth is not None and len(self._nodes) > growth.max_depth:
            return np.zeros(len(nodes.rows), np.bool_)
        if self._is_quantity:
            is_mixed = impurity > nodes.weights * 1e-29
        else:
            is_mixed = np.einsum("ij,ij->i", nodes.sums, nodes.sums) < nodes.weights**2 * (
                1 - 1e-12
            )
        is_mixed &= nodes.rows >= 2 * self._method.min_leaf if not self._method.c45 else True
        if growth.is_multiway:  # fractions that add up to less than a row are not worth a split
            is_mixed &= nodes.weights > (2 * growth.min_leaf - 1e-6 if self._method.c45 else 1)
        return is_mixed & self._queue.may_be_split()

    def _tolerances(self, impurity: Floats) -> Floats:
        """Gains closer than this are equal. For classes, the weight stands in for the impurity."""
        return impurity * (1e-6 if self._method.c45 else 1e-11)

    def _search(
        self, nodes: Nodes, impurity: Floats, is_open: Any, first: int, moves: Any
    ) -> Level:
        """Move every column's entries to the open nodes, and find its best split at each."""
        columns, rows = self.columns, self.rows
        opened = is_open.nonzero()[0]
        bounds = np.zeros(len(opened) + 1, np.int64)
        nodes.rows[opened].cumsum(out=bounds[1:])
        if moves:
            # Rows that reached a leaf are put behind the others, and never looked at again.
            starts = (closed := nodes.rows * ~is_open).cumsum() - closed + bounds[-1]
            starts[opened] = bounds[:-1]
            starts[nodes.rows == 0] = -1
            goes_on = np.zeros(len(moves[0]) - 1, np.bool_)
            goes_on[self._parents[opened]] = True
            goes_right = np.packbits(rows.branch == 1, bitorder="little")
            moves = kernels.Moves(
                moves[0], moves[1], goes_on, starts, rows.branch, goes_right, rows.first_copy
            )
        self._queue.keep(opened)
        found = np.zeros((4, columns.n_columns, len(opened)))
        level = Level(opened + first, bounds, nodes.weights[opened], found)
        method = self._method
        if not moves and self.growth.first_split is not None:
            method = method._replace(every_column=True)
        shared = LevelSearch(
            columns.entries, columns.slots, bounds, nodes.sums[opened], level.weights,
            self._tolerances(impurity[opened]), rows.amounts, self._n_log_n,
            np.full(len(opened), NO_SPLIT), found,
        )  # fmt: skip
        n_threads = columns.threads_for(n_rows := int(bounds[-1]))
        step = 1 + _ENTRIES_AT_ONCE // n_rows

        def work(thread: int) -> None:
            scratch, spare = self._scratch[thread], columns.n_columns + thread
            for is_number, of_kind in enumerate(self._by_kind):
                for start in range(thread, len(of_kind), step * n_threads):
                    some = of_kind[start : start + step * n_threads : n_threads].copy()
                    if moves:
                        kernels.partition(some, *shared[:2], spare, scratch.run_numbers[0], moves)
                    if is_number:
                        search_numbers(some, shared, method, scratch.sums)
                    else:
                        runs = RunScratch(scratch.run_weights, scratch.run_numbers, self.sides)
                        search_categories(some, shared, method, scratch.sums, runs)

        in_parallel(work, n_threads)
        if self._observer:
            self._observer(self, level)
        return level

    def _choose(self, level: Level, impurity: Floats) -> Ints:
        growth, gains = self.growth, level.found[GAIN]
        if growth.first_split is not None and level.nodes[0] == 0:
            scores, least = gains, NO_SPLIT
            column = np.array([growth.first_split])
        elif self._method.c45:
            gain = gains / level.weights
            scores = choice.gain_ratios(gain, level.found[SPLIT_INFO], self.in_average)
            column, least = choice.highest(scores, 1e-6), growth.min_gain
        else:
            scores, least = gains, growth.min_gain
            column = choice.highest(gains, self._tolerances(impurity))
        chosen = column, np.arange(len(column))
        column[scores[chosen] == NO_SPLIT] = LEAF
        if least > 0:
            column[gains[chosen] * self.gain_unit < least * level.weights * (1 - 1e-12)] = LEAF
        splits = np.zeros((7, len(column)), np.int64)
        splits[COLUMN] = column
        splits[N_BRANCHES] = width = self._widths[column]
        splits[FIRST_CHILD] = width.cumsum() - width
        self._parents = chosen[1].repeat(width)
        self._queue.add(gains[chosen], self._parents)
        return splits

    @property
    def gain_unit(self) -> float:
        return float(self._scale) ** 2 if self._is_quantity else 1.0

    def _children(self, level: Level, splits: Ints) -> tuple[Nodes, Floats]:
        columns, rows, size = self.columns, self.rows, len(self._parents)
        nodes = Nodes(np.zeros((size, self._width)), np.zeros(size), np.zeros(size, np.int64))
        routes = np.full(self._route_lengths[splits[COLUMN]].sum(), -1, np.int32)
        searched = kernels.LevelSplits(
            columns.entries, columns.slots, level.bounds, columns.n_codes,
            level.weights, level.found, self.sides, rows.amounts,
        )  # fmt: skip
        children = kernels.Children(routes, rows.branch, nodes.sums, nodes.weights, nodes.rows)
        kernels.assign_branches(searched, self._method, splits, children, self._scratch[0].sums[0])
        if self._method.multiway and splits[N_SPREAD].any():
            spread(columns, rows, level.bounds, splits, nodes)
        self._nodes.append(nodes)
        self._splits.append((level.nodes, splits))
        self._routes.append(routes)
        if not self._is_quantity:
            return nodes, nodes.weights
        self._shifts.append(nodes.sums[:, 0] / nodes.weights)
        squares, entries = np.zeros(size), columns.entries[columns.slots[0]]
        kernels.centre(
            entries, level.bounds, splits, rows.branch, self._shifts[-1], rows.amounts, squares
        )
        nodes.sums[:] = 0
        return nodes, squares

    def thresholds(self, column: Ints, low_rows: Ints, high_rows: Ints) -> Floats:
        matrix, origin = self.examples.matrix, self.rows.origin
        low, high = matrix[origin[low_rows], column], matrix[origin[high_rows], column]
        if self._method.c45:
            return cuts.data_thresholds(low, high, column, matrix, self._given)
        leeway = 1e-3 if self._method.multiway else 0.25  # the books print ID3's midpoints
        return cuts.short_thresholds(low, high, self.columns.is_whole[column], leeway)

    def _fitted(self) -> Fitted:
        rows = np.concatenate([nodes.rows for nodes in self._nodes])
        splits = np.zeros((7, len(rows)), np.int64)
        splits[COLUMN] = LEAF
        for numbers, level_splits in self._splits:
            splits[:, numbers] = level_splits
        column, threshold = splits[COLUMN], np.zeros(len(rows))
        cut = np.flatnonzero((column >= 0) & (self._route_lengths[column] == 0))
        threshold[cut] = self.thresholds(column[cut], splits[LOW, cut], splits[HIGH, cut])
        features, routes = self.examples.schema.features, np.concatenate(self._routes)
        tree = Tree(features, column, splits[N_BRANCHES], threshold, splits[MISSING_BRANCH], routes)
        if self._is_quantity:
            weights = np.concatenate([nodes.weights for nodes in self._nodes])
            means = tree.passed_down(np.concatenate(self._shifts), np.add) * self._scale
            return Fitted(tree, weights[:, None] * self._weight_unit, rows, means)
        sums = np.concatenate([nodes.sums for nodes in self._nodes]) * self._weight_unit
        return Fitted(tree, sums, rows, majorities(tree, sums, self.preference))

    @property
    def preference(self) -> Ints:
        """The order in which classes win a tie."""
        return first_seen_first(self.examples) if self._method.multiway else np.arange(self._width)


class _BestFirstBound:
    """Stops the growth of nodes that a best-first tree of `max_leaves` could never split.

    Best-first growth reaches a split no sooner than the weakest one on the path to it.
    """

    def __init__(self, max_leaves: int | None) -> None:
        self._n_splits = None if max_leaves is None else max_leaves - 1
        self._weakest = np.array([np.inf])  # on the path to each node of the level
        self._best = np.empty(0)

    def keep(self, opened: Ints) -> None:
        if self._n_splits:
            self._weakest = self._weakest[opened]

    def add(self, gains: Floats, parents: Ints) -> None:
        if self._n_splits:
            weakest = np.minimum(self._weakest, gains)
            split = weakest[np.unique(parents)]
            self._best = np.sort(np.concatenate([self._best, split]))[-self._n_splits :]
            self._weakest = weakest[parents]

    def may_be_split(self) -> Any:
        if self._n_splits is None or len(self._best) < self._n_splits:
            return True
        return self._n_splits > 0 and self._weakest >= self._best[0] - abs(self._best[0]) * 1e-9
