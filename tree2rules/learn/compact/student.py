"""The student: a small tree, searched for the least squared error on the soft labels' targets."""

from collections import deque

import numpy as np

from tree2rules.core.tree import LEAF, Flags, Floats
from tree2rules.learn.compact.binned_tree import (
    BinnedTree,
    GreedyGrower,
    explained,
    single_leaf,
    statistics_of,
)
from tree2rules.learn.compact.bins import Split
from tree2rules.learn.compact.sketches import sketched
from tree2rules.learn.compact.soft_labels import SoftLabels
from tree2rules.learn.compact.subtrees import Subtrees
from tree2rules.learn.kernels.conditions import Values
from tree2rules.learn.kernels.histograms import COUNT, FIRST_TARGET, WEIGHT, Limits, Rows

_SWEEPS = 2
_RIVALS = 7  # splits that are tried at each node


class Student:
    """A single leaf has the error 1, so gains and prices are shares of that."""

    def __init__(self, soft: SoftLabels, targets: Floats, limits: Limits) -> None:
        weights = soft.weights
        targets = targets - np.average(targets, axis=1, weights=weights)[:, None]
        scale = float((targets**2 * weights).sum()) ** 0.5
        weighted = targets * weights / scale if scale > 1e-9 else np.zeros_like(targets)
        self.table, self.limits = soft.table, limits
        self.statistics = statistics_of(weights, soft.counts, weighted)
        self.rows = np.arange(self.table.n_rows, dtype=np.int32)
        sketch = sketched(weighted)
        self._sketch = (
            self.statistics if sketch is weighted else statistics_of(weights, soft.counts, sketch)
        )
        self._grower = GreedyGrower(self.table, self._sketch.shape[1], limits.max_leaves)

    def greedy(self, rows: Rows, limits: Limits) -> tuple[BinnedTree, Floats]:
        """A tree in order of growth, and the sums at its nodes."""
        tree = self._grower.grow(self.table, self._sketch, rows, limits)
        return tree, self._grower.nodes.sums[: tree.size].copy()

    def greedy_curve(self) -> Floats:
        """What the best prunings of a greedy tree explain, with 1, 2, ... leaves."""
        tree, sums = self.greedy(self.rows, self.limits)
        return Subtrees(tree, explained(sums), np.zeros(tree.size, np.bool_)).explained

    def best_splits(self, rows: Rows, limits: Limits) -> list[tuple[float, Split]]:
        return self._grower.best_splits(self.table, self._sketch, rows, limits)

    def sums(self, tree: BinnedTree) -> Floats:
        return tree.sums(tree.leaves(self.table), self.statistics)

    def sides(self, rows: Rows, split: Split) -> tuple[Rows, Rows]:
        is_left = split.goes_left.take(self.table.columns.by_column[split.column].take(rows))
        return rows[is_left], rows[~is_left]

    def looking_ahead(self, price: float, max_leaves: int, root: Split | None) -> BinnedTree:
        """At each node, try the best few splits, and keep the one under which greed does best."""
        tree, queue = single_leaf(self.table), deque([(0, self.rows, 0)])
        while queue and tree.n_leaves < 2 * max_leaves:
            node, rows, depth = queue.popleft()
            if depth >= self.limits.max_depth:
                continue
            limits = self.limits._replace(
                max_leaves=max_leaves, max_depth=self.limits.max_depth - depth - 1
            )
            if split := root if root and node == 0 else self._best_ahead(rows, limits, price):
                sides = enumerate(self.sides(rows, split), tree.size)
                queue += [(child, side, depth + 1) for child, side in sides]
                tree = tree.grafted(node, split)
        return tree

    def _best_ahead(self, rows: Rows, limits: Limits, price: float) -> Split | None:
        total = self._sketch.take(rows, axis=0).sum(axis=0, keepdims=True)
        best, chosen = explained(total)[0] - price, None
        below = limits._replace(min_gain=0.4 * price)
        for _, split in self.best_splits(rows, limits._replace(min_gain=0.02 * price))[:_RIVALS]:
            trees = (self.greedy(side, below) for side in self.sides(rows, split))
            value = sum(_pruned_value(tree, sums, price) for tree, sums in trees)
            if value > best + price * 1e-6:
                best, chosen = value, split
        return chosen

    def refined(self, tree: BinnedTree, keeps_root: bool) -> BinnedTree:
        """Choose each split afresh, with the rest of the tree held fixed.

        This is tree alternating optimisation (Carreira-Perpiñán and Tavallali, 2018).
        """
        for _ in range(_SWEEPS):
            sums, before = self.sums(tree), tree
            means = sums[:, FIRST_TARGET:] / np.maximum(sums[:, [WEIGHT]], 1e-300)
            # With these, a row's statistics add up to the error that each leaf would save on it.
            factors = np.c_[-(means**2).sum(axis=1), np.zeros(tree.size), 2 * means]
            stack = [(0, np.ones(self.table.n_rows, np.bool_))]
            while stack:
                node, rows = stack.pop()
                if tree.column[node] == LEAF:
                    continue
                if node or not keeps_root:
                    tree = self._with_better_split(tree, node, rows, factors)
                left, is_left = tree.left.item(node), self.table.left_rows(tree.split(node))
                stack += [(left, rows & is_left), (left + 1, rows & ~is_left)]
            if tree is before:
                break
        return tree

    def _with_better_split(
        self, tree: BinnedTree, node: int, rows: Flags, factors: Floats
    ) -> BinnedTree:
        table = self.table.subset(rows)
        statistics = self.statistics[rows]

        def saved_under(child: int) -> Values:
            by_row = factors.take(tree.leaves(table, child), axis=0)
            return np.einsum("ij,ij->i", by_row, statistics).astype(np.float32)  # type: ignore[no-any-return]

        if_left, if_right = saved_under(tree.left.item(node)), saved_under(tree.left.item(node) + 1)
        split, gain, _ = table.best_split(rows[rows], if_left, if_right, self.limits.category_price)
        present = (if_left - if_right)[table.left_rows(tree.split(node))].sum(dtype=np.float64)
        if gain <= present + 1e-6:
            return tree
        trial = tree.with_split(node, split)
        counts = np.bincount(trial.leaves(table, node), statistics[:, COUNT], tree.size)
        is_below = trial.is_below(node) & (tree.column == LEAF)
        return trial if counts[is_below].min() >= self.limits.min_rows else tree


def _pruned_value(tree: BinnedTree, sums: Floats, price: float) -> float:
    """What the best pruning of a tree explains, less the price of its leaves."""
    best, left = (explained(sums) - price).tolist(), tree.left.tolist()
    for node in reversed(tree.splits):
        best[node] = max(best[node], best[left[node]] + best[left[node] + 1])
    return float(best[0])
