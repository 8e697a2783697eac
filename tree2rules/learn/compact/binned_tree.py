"""A binary tree over binned columns, and growing one greedily."""

from collections import deque
from dataclasses import dataclass, replace

import numpy as np

from tree2rules.core.tree import LEAF, Flags, Floats, Ints, Tree, TreeBuilder
from tree2rules.learn.compact.bins import BinnedTable, Split
from tree2rules.learn.kernels import histograms
from tree2rules.learn.kernels.histograms import FIRST_TARGET, WEIGHT, Limits, Nodes, Rows, Scratch

_MOST_HISTOGRAM_BYTES = 200_000_000


@dataclass(frozen=True, eq=False)
class BinnedTree:
    """Children come after their parent, the right one just after the left."""

    column: Ints  # or LEAF
    left: Ints
    goes_left: Flags  # by node and bin

    @property
    def size(self) -> int:
        return len(self.column)

    @property
    def splits(self) -> list[int]:
        return np.flatnonzero(self.column != LEAF).tolist()

    @property
    def n_leaves(self) -> int:
        return (self.size + 1) // 2

    def split(self, node: int) -> Split:
        return Split(self.column.item(node), self.goes_left[node])

    def with_split(self, node: int, split: Split) -> "BinnedTree":
        column, goes_left = self.column.copy(), self.goes_left.copy()
        column[node], goes_left[node, : len(split.goes_left)] = split
        return replace(self, column=column, goes_left=goes_left)

    def is_below(self, top: int) -> Flags:
        """For each node, whether it is `top` or stands under it."""
        is_below, left = [node == top for node in range(self.size)], self.left.tolist()
        for node in self.splits:
            is_below[left[node]] |= is_below[node]
            is_below[left[node] + 1] |= is_below[node]
        return np.array(is_below)

    def leaves(self, table: BinnedTable, top: int = 0) -> Rows:
        """The leaf that each row reaches from the node `top`."""
        reached, column = np.empty(table.n_rows, np.int32), self.column
        if top:
            column = np.where(self.is_below(top), column, LEAF)
        histograms.descend(table.columns.by_column, column, self.left, self.goes_left, top, reached)
        return reached

    def leaf_sums(self, leaves: Rows, lines: Floats) -> Floats:
        """Each line of values, summed by the leaf of their rows."""
        sums = np.zeros((len(lines), self.size))
        histograms.add_by_leaf[lines.dtype](leaves, np.ascontiguousarray(lines), sums)
        return sums

    def sums(self, leaves: Rows, statistics: Floats) -> Floats:
        """For each node, the statistics of the rows that reach it."""
        sums = np.ascontiguousarray(self.leaf_sums(leaves, statistics.T).T)
        for node in reversed(self.splits):
            sums[node] = sums[self.left[node]] + sums[self.left[node] + 1]
        return sums

    def pruned(self, is_leaf: Flags, replacement: Ints | None = None) -> "BinnedTree":
        """In breadth-first order, with each node's place taken by its replacement."""
        kept, queue = [], deque([0])
        while queue:
            node = queue.popleft()
            kept.append(node := node if replacement is None else replacement.item(node))
            if self.column[node] != LEAF and not is_leaf[node]:
                queue += (self.left.item(node), self.left.item(node) + 1)
        column = np.where(is_leaf, LEAF, self.column)[kept]
        return BinnedTree(column, 2 * np.cumsum(column != LEAF) - 1, self.goes_left[kept])

    def grafted(self, leaf: int, split: Split) -> "BinnedTree":
        """With that leaf split into two new ones, which come last."""
        larger = BinnedTree(
            np.append(self.column, [LEAF, LEAF]),
            np.append(self.left, [0, 0]),
            np.pad(self.goes_left, ((0, 2), (0, 0))),
        )
        larger.left[leaf] = self.size
        return larger.with_split(leaf, split)

    def tidied(self, table: BinnedTable) -> "BinnedTree":
        tree, leaves = self, self.leaves(table)
        for node in self.splits:
            if not table.columns.is_number[self.column[node]]:
                tree = tree.with_split(
                    node, table.tidied(self.split(node), self.is_below(node)[leaves])
                )
        return tree

    def normalised(self, table: BinnedTable) -> "BinnedTree":
        """Numbered as a `Tree` is: breadth first, with low numbers on the left."""
        is_turned = table.columns.is_number[self.column] & ~self.goes_left[:, 0]
        replacement = np.arange(self.size)
        for left in self.left[is_turned & (self.column != LEAF)].tolist():
            replacement[[left, left + 1]] = left + 1, left
        turned = replace(self, goes_left=self.goes_left ^ is_turned[:, None])
        return turned.pruned(self.column == LEAF, replacement)

    def as_tree(self, table: BinnedTable) -> Tree:
        """A normalised tree, with values in place of bins."""
        builder = TreeBuilder([binning.feature for binning in table.binnings])
        for node, column in enumerate(self.column.tolist()):
            if column == LEAF:
                builder.add_leaf()
            else:
                condition = table.condition(self.split(node))
                builder.add_split(column, [condition, ~condition])
        return builder.freeze()


def single_leaf(table: BinnedTable) -> BinnedTree:
    sides = np.zeros((1, table.most_bins), np.bool_)
    return BinnedTree(np.array([LEAF]), np.zeros(1, np.int64), sides)


def statistics_of(weights: Floats, counts: Floats, weighted_targets: Floats) -> Floats:
    """What the kernels sum for each row. `weighted_targets` has a line for each target."""
    used = FIRST_TARGET + len(weighted_targets)
    statistics = np.zeros((len(weights), used + -used % 4))
    statistics[:, :used] = np.vstack([weights, counts, weighted_targets]).T
    return statistics


def explained(sums: Floats) -> Floats:
    """The squared error that each node saves by answering its mean, in place of zero."""
    squares = (sums[:, FIRST_TARGET:] ** 2).sum(axis=1)
    return squares / np.maximum(sums[:, WEIGHT], 1e-300)  # type: ignore[no-any-return]


class GreedyGrower:
    """Owns the kernel's arrays, so that many trees can be grown without allocating."""

    def __init__(self, table: BinnedTable, width: int, max_leaves: int) -> None:
        n_bins, most_bins = table.columns.starts[-1], table.most_bins
        self._max_leaves = max(2, min(max_leaves, _MOST_HISTOGRAM_BYTES // (8 * width * n_bins)))
        size = 2 * self._max_leaves
        column, left, depth, begin, end, slot = np.zeros((6, size), np.int64)
        goes_left = np.zeros((size, most_bins), np.bool_)
        sums, gain = np.zeros((size, width)), np.zeros(size)
        self.nodes = Nodes(column, left, goes_left, sums, gain, depth, begin, end, slot)
        slots = np.empty((self._max_leaves, n_bins, width))
        self._scratch = Scratch(
            slots,
            slots.reshape(len(slots), -1),
            np.empty(table.n_rows + 1, np.int32),
            np.empty(most_bins + 1, np.int64),
            np.empty(most_bins),
            np.empty(width),
            np.empty(width),
            np.empty((len(table.binnings), most_bins), np.bool_),
            np.empty(len(table.binnings)),
        )

    def grow(
        self, table: BinnedTable, statistics: Floats, rows: Rows, limits: Limits
    ) -> BinnedTree:
        """Until the next call, `nodes` holds the sums and gains of the tree's nodes."""
        limits, nodes = (
            limits._replace(max_leaves=min(limits.max_leaves, self._max_leaves)),
            self.nodes,
        )
        self._scratch.root_gains[:] = -np.inf
        size = histograms.grow_tree(
            table.columns, statistics, rows.copy(), limits, nodes, self._scratch
        )
        return BinnedTree(
            nodes.column[:size].copy(), nodes.left[:size].copy(), nodes.goes_left[:size].copy()
        )

    def best_splits(
        self, table: BinnedTable, statistics: Floats, rows: Rows, limits: Limits
    ) -> list[tuple[float, Split]]:
        """Each column's best split and its gain, from the best down. This calls `grow`."""
        self.grow(table, statistics, rows, limits._replace(max_leaves=1, max_depth=1))
        gains, sides, sizes = self._scratch.root_gains, self._scratch.goes_left, table.sizes
        return [
            (gains.item(column), Split(column, sides[column, : sizes[column]].copy()))
            for column in self.best_at_root(limits.min_gain).tolist()
        ]

    def best_at_root(self, min_gain: float) -> Ints:
        """The columns that gained more than this at the last tree's root, from the best down."""
        gains = self._scratch.root_gains
        columns = np.flatnonzero(gains > min_gain)
        # Rounded, so that a tie goes to the earlier column.
        return columns[np.argsort(-gains[columns].astype(np.float32), kind="stable")]
