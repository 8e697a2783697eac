"""The last step for two classes: regrowing the ends of a tree for the ranking that users get.

Rules are ranked by their real rates, which are noisy. Of trees that fit the teacher equally well,
the best is the one whose real rates put the rows in the order that the teacher expects.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tree2rules.core.tree import LEAF, Floats
from tree2rules.learn.compact.binned_tree import BinnedTree, single_leaf
from tree2rules.learn.compact.bins import Split
from tree2rules.learn.compact.soft_labels import SoftLabels
from tree2rules.learn.compact.student import Student
from tree2rules.learn.kernels.histograms import Rows

_MOST_REGROWN = 6  # leaves, in one move
_MOST_MOVES = 14
_SPLITS_TRIED = 12
_MOST_LEAVES = 32  # in a larger tree, each leaf has too small a part in the ranking


@dataclass(eq=False)
class _Node:
    """Some rows. `sums` are of the two classes as the teacher expects them, then as they are."""

    search: "_Search"
    depth: int
    sums: Floats
    parent: "_Node | None" = None
    way: tuple[Split, int] | None = None  # the parent's split, and which side this is

    @cached_property
    def rows(self) -> Rows:
        if self.parent is None or self.way is None:
            return self.search.student.rows
        return self.search.student.sides(self.parent.rows, self.way[0])[self.way[1]]

    def branched(self, splits: list[Split]) -> list["_Branching"]:
        by_column = self.search.student.table.columns.by_column
        labels, found = self.search.labels.take(self.rows, axis=0), []
        for split in splits:
            left = split.goes_left.take(by_column[split.column].take(self.rows)) @ labels
            sums = enumerate((left, self.sums - left))
            sides = (
                _Node(self.search, self.depth + 1, branch_sums, self, (split, n))
                for n, branch_sums in sums
            )
            found.append(_Branching(split, *sides))
        return found

    @cached_property
    def options(self) -> list["_Branching"]:
        student = self.search.student
        if self.depth >= student.limits.max_depth:
            return []
        best = student.best_splits(self.rows, student.limits)[:_SPLITS_TRIED]
        return self.branched([split for _, split in best])

    @cached_property
    def left_sums(self) -> Floats:
        return np.reshape([option.left.sums for option in self.options], (-1, 4))


@dataclass(frozen=True, eq=False)
class _Branching:
    split: Split
    left: _Node
    right: _Node


_Shape = dict[_Node, _Branching | None]  # every node of a tree, each after its parent


def _real_rates(sums: Floats) -> Floats:
    return (sums[..., 3] / np.maximum(sums[..., 2] + sums[..., 3], 1e-12)).round(9)


class _Search:
    def __init__(self, student: Student, soft: SoftLabels, price: float) -> None:
        self.student, self._price = student, price
        self.labels = np.vstack(
            [soft.values * soft.weights, soft.labels * soft.label_weights]
        ).T.copy()
        others, hits = self.labels[:, :2].sum(axis=0)
        self._pairs, self._weight = others * hits, others + hits

    def shape_of(self, tree: BinnedTree) -> _Shape:
        nodes, shape = {0: _Node(self, 0, self.labels.sum(axis=0))}, _Shape()
        for number in range(tree.size):
            node = nodes[number]
            shape[node] = None
            if tree.column[number] != LEAF:
                shape[node] = branching = node.branched([tree.split(number)])[0]
                left = tree.left.item(number)
                nodes[left], nodes[left + 1] = branching.left, branching.right
        return shape

    def _leads(self, some: Floats, others: Floats) -> Floats:
        """What pairs of leaves add to the AUC, by being ranked as their real rates have them."""
        order = np.sign(_real_rates(some) - _real_rates(others))
        lead = some[..., 1] * others[..., 0] - some[..., 0] * others[..., 1]
        return order * lead / (2 * self._pairs)  # type: ignore[no-any-return]

    def _accuracy(self, leaves: Floats) -> Floats:
        return np.where(_real_rates(leaves) > 0.5, leaves[..., 1], leaves[..., 0]) / self._weight  # type: ignore[no-any-return]

    def value(self, shape: _Shape) -> float:
        """The AUC and accuracy that the teacher expects, less the price of the leaves."""
        leaves = np.array([node.sums for node in shape if not shape[node]])
        auc = self._leads(leaves[:, None], leaves).sum() / 2
        return float(auc + self._accuracy(leaves).sum() - self._price * len(leaves))

    def with_best_split(self, shape: _Shape) -> _Shape:
        leaves = [node for node in shape if not shape[node]]
        options = [(leaf, each) for leaf in leaves for each in leaf.options]
        if not options:
            return shape
        sums = np.array([leaf.sums for leaf in leaves])
        whole = sums.repeat([len(leaf.options) for leaf in leaves], axis=0)
        left = np.concatenate([leaf.left_sums for leaf in leaves])
        gains = self._leads(left, whole - left)
        for part, sign in ((left, 1), (whole - left, 1), (whole, -1)):
            with_others = self._leads(part[:, None], sums).sum(axis=1) - self._leads(part, whole)
            gains += sign * (with_others + self._accuracy(part))
        leaf, best = options[int(gains.argmax())]
        return {**shape, leaf: best, best.left: None, best.right: None}

    def moves(self, shape: _Shape, max_leaves: int, keeps_root: bool) -> list[_Shape]:
        """Each small subtree is cut off, and about as many leaves are grown where they do most."""
        below: dict[_Node, list[_Node]] = {}
        found = []
        for node, branching in reversed(shape.items()):
            sides = (branching.left, branching.right) if branching else ()
            below[node] = [each for side in sides for each in (side, *below[side])]
            n_cut = len(below[node]) // 2
            if 0 < n_cut < _MOST_REGROWN and (node.depth or not keeps_root):
                found.append(
                    {each: shape[each] for each in shape if each not in below[node]} | {node: None}
                )
                for _ in range(min(n_cut + 1, max_leaves - (len(found[-1]) + 1) // 2)):
                    found.append(self.with_best_split(found[-1]))
        return found


def reranked(
    tree: BinnedTree,
    student: Student,
    soft: SoftLabels,
    price: float,
    max_leaves: int,
    keeps_root: bool,
) -> BinnedTree:
    """`price` is that of a leaf, in AUC."""
    if not 2 < tree.n_leaves <= _MOST_LEAVES:
        return tree
    search = _Search(student, soft, price)
    shape = search.shape_of(tree)
    for _ in range(_MOST_MOVES):
        best = max(search.moves(shape, max_leaves, keeps_root), key=search.value, default=shape)
        if search.value(best) <= search.value(shape) + 1e-5:
            break
        shape = best
    result, numbers = single_leaf(student.table), {next(iter(shape)): 0}
    for node, branching in shape.items():
        if branching:
            numbers[branching.left], numbers[branching.right] = result.size, result.size + 1
            result = result.grafted(numbers[node], branching.split)
    return result
