"""Adding up many small trees, by sweeping each split over a block of rows.

Following one row down a tree waits on memory at each step. A sweep asks every split about every
row of the block, which is more work, but the processor does it for 16 rows at once.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tree2rules.core.sums import Group
from tree2rules.core.tree import Floats, Ints, Tree
from tree2rules.runtime.evaluator import flattened
from tree2rules.runtime.jit import float_kernels, helper, unsigned

MOST_SPLITS = 320  # in a tree; beyond this, following each row is faster
_BLOCK = 256
_MISSING = 65_535  # its bin. Adding 1 makes it the lowest bin in place of the highest.
_EVERY_NODE = 65_535
Bins = NDArray[np.uint16]


class Binning(NamedTuple):
    """A binned column is a feature's rank among its cuts, or its side of a split of categories."""

    feature: Ints
    starts: Ints  # of each column's cuts, or of its side for each code
    is_number: Ints
    table: Floats


class Sweep(NamedTuple):
    splits: Bins  # node, column, bin, what to add for a missing value, left child
    first_split: Ints  # of each tree
    first_node: Ints
    first_score: Ints
    points: Floats  # a line for each column of points, with a place for each node


def can_sweep(group: Group) -> bool:
    tree = group.router.tree
    return group.is_tree and tree.size <= 2 * MOST_SPLITS and tree.n_branches.max() == 2


class Sweeper:
    """For groups that all have the same number of columns of points."""

    def __init__(self, groups: Sequence[Group]) -> None:
        trees = [group.router.tree for group in groups]
        self._columns: dict[tuple[int, bytes], int] = {}
        self._tables: list[Floats] = []
        for position in sorted({p for group in groups for p in group.router.used_features}):
            if trees[0].features[position].is_number:
                cuts = np.unique(
                    np.concatenate([t.threshold[t.feature == position] for t in trees])
                )
                self._add_column(position, b"", cuts)
        self.fits = all(len(cuts) < _MISSING - 2 for cuts in self._tables)
        splits = [self._splits(tree) for tree in trees]
        self.fits &= len(self._tables) < _MISSING
        # Cuts are padded to a power of two, so that every search takes the same steps.
        tables = [
            np.append(table, np.full((1 << len(table).bit_length()) - len(table), np.inf))
            for table in self._tables
        ]
        self._binning = Binning(
            np.array([position for position, _ in self._columns]),
            np.cumsum([0, *map(len, tables)]),
            np.array([int(not sides) for _, sides in self._columns]),
            np.concatenate(tables),
        )
        points = [g.points[g.router.slot_at * g.router.tree.is_leaf] for g in groups]
        self._sweep = Sweep(
            np.concatenate(splits),
            np.cumsum([0, *map(len, splits)]),
            np.cumsum([0, *(tree.size for tree in trees)]),
            np.array([group.score or 0 for group in groups]),
            np.ascontiguousarray(np.concatenate(points).T),
        )

    def _add_column(self, position: int, sides: bytes, table: Floats) -> int:
        if (position, sides) not in self._columns:
            self._columns[position, sides] = len(self._tables)
            self._tables.append(table)
        return self._columns[position, sides]

    def _splits(self, tree: Tree) -> Bins:
        nodes = np.flatnonzero(~tree.is_leaf)
        splits = np.zeros((len(nodes), 5), np.int64)
        splits[:, 0], splits[:, 4] = nodes, tree.first_child[nodes]
        splits[:, 3] = tree.missing_branch[nodes] == 0
        for position in np.unique(tree.feature[nodes]).tolist():
            places = np.flatnonzero(tree.feature[nodes] == position)
            if tree.features[position].is_number:
                splits[places, 1] = column = self._columns[position, b""]
                splits[places, 2] = self._tables[column].searchsorted(tree.threshold[nodes[places]])
                continue
            for place, node in zip(places, nodes[places], strict=True):
                sides = tree.routes[tree.route_start[node] :][: tree.route_length[node]]
                splits[place, 1] = self._add_column(
                    position, sides.tobytes(), sides.astype(np.float64)
                )
        splits[:, 2] += splits[:, 3]
        # In a symmetric tree, as CatBoost grows, all nodes of a level ask the same.
        levels = tree.levels[:-1]
        if tree.size == 2 ** len(tree.levels) - 1 and all(
            (splits[level, 1:4] == splits[level.start, 1:4]).all() for level in levels
        ):
            splits = splits[[level.start for level in levels]]
            splits[:, 0] = _EVERY_NODE
        return splits.astype(np.uint16)

    def add_to(self, totals: NDArray[Any], matrix: Floats) -> None:
        """`totals` has a line for each score. If it is float32, each addition is rounded so."""
        bins = np.zeros((len(self._tables), _BLOCK), np.uint16)
        scratch = np.zeros(_BLOCK, np.uint16), np.zeros(_BLOCK), np.zeros(_BLOCK, np.int64)
        sweep = _sweep[totals.dtype]
        sweep(*flattened(matrix), self._binning, self._sweep, totals, bins, *scratch)


@helper
def _bin(values: Floats, table: Floats, is_number: int, ranks: Ints, bins: Bins) -> None:
    for row in range(len(values)):
        ranks[row] = 0
    step = len(table) >> 1 if is_number else 0
    while step:
        for row in range(len(values)):
            ranks[row] += step if table[unsigned(ranks[row] + step - 1)] < values[row] else 0
        step >>= 1
    for row in range(len(values)):
        if values[row] != values[row]:
            bins[row] = _MISSING
        else:
            bins[row] = ranks[row] if is_number else int(table[unsigned(int(values[row]))])


@float_kernels
def _sweep(
    cells: Floats,
    row_stride: int,
    column_stride: int,
    binning: Binning,
    sweep: Sweep,
    totals: NDArray[Any],
    bins: Bins,
    nodes: Bins,
    values: Floats,
    ranks: Ints,
) -> None:
    splits, first_split, first_node, first_score, points = sweep
    for first in range(0, totals.shape[1], _BLOCK):
        size = min(_BLOCK, totals.shape[1] - first)
        for column in range(len(bins)):
            start = first * row_stride + binning.feature[column] * column_stride
            for row in range(size):
                values[row] = cells[unsigned(start + row * row_stride)]
            table = binning.table[binning.starts[column] : binning.starts[column + 1]]
            _bin(values[:size], table, binning.is_number[column], ranks, bins[column])
        for tree in range(len(first_score)):
            for row in range(_BLOCK):
                nodes[row] = 0
            for place in range(first_split[tree], first_split[tree + 1]):
                split = splits[unsigned(place)]
                node, ranked, limit, shift, left = (
                    split[0],
                    bins[split[1]],
                    split[2],
                    split[3],
                    split[4],
                )
                if node == _EVERY_NODE:
                    for row in range(_BLOCK):
                        is_right = np.uint16(ranked[row] + shift) > limit
                        nodes[row] = np.uint16(2 * nodes[row] + 1 + is_right)
                else:
                    for row in range(_BLOCK):
                        is_right = np.uint16(np.uint16(ranked[row] + shift) > limit)
                        nodes[row] = (
                            np.uint16(left + is_right) if nodes[row] == node else nodes[row]
                        )
            for line in range(len(points)):
                added, total = (
                    points[line][first_node[tree] :],
                    totals[first_score[tree] + line][first:],
                )
                for row in range(size):
                    total[row] += added[nodes[row]]
