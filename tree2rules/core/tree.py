"""The shape of a decision tree, as frozen arrays."""

from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tree2rules.core.condition import Categories, Condition, Numbers, two_valued
from tree2rules.core.errors import ModelError
from tree2rules.core.limits import MOST_CELLS
from tree2rules.core.schema import Feature

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

LEAF = -1


def spans(starts: Ints, lengths: Ints) -> Ints:
    """`range(start, start + length)` for each pair, end to end."""
    offsets: Ints = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
    return offsets + np.arange(len(offsets))


@dataclass(frozen=True, eq=False)
class Tree:
    """Nodes in breadth-first order, so that a node's children stand side by side.

    A number goes down branch 0 if it is at most the threshold, otherwise down branch 1. A category
    looks up its branch in `routes`, where each such node has an entry per code and one for unseen
    values, in node order. Arrays keep a tree of a million nodes cheap to build and to prune.
    """

    features: Sequence[Feature]
    feature: Ints  # position in `features`, or LEAF
    n_branches: Ints
    threshold: Floats
    missing_branch: Ints
    routes: NDArray[np.int32]

    @property
    def size(self) -> int:
        return len(self.feature)

    @cached_property
    def is_leaf(self) -> Flags:
        return np.less(self.feature, 0)

    @cached_property
    def first_child(self) -> Ints:
        return np.cumsum(self.n_branches) - self.n_branches + 1

    @cached_property
    def parent(self) -> Ints:
        """Each node's parent. The root is its own."""
        return np.concatenate([[0], np.repeat(np.arange(self.size), self.n_branches)])

    @cached_property
    def route_length(self) -> Ints:
        lengths = [0 if f.is_number else len(f.values) + 1 for f in self.features]
        return np.array([*lengths, 0])[self.feature]

    @cached_property
    def route_start(self) -> Ints:
        """Where each node's routes begin; -1 unless it tests a category."""
        length = self.route_length
        return np.where(length > 0, np.cumsum(length) - length, -1)

    @cached_property
    def levels(self) -> list[slice]:
        """The nodes at each depth."""
        ends = [0, 1]
        while ends[-1] < self.size:
            last = ends[-1] - 1
            ends.append(int(self.first_child[last] + self.n_branches[last]))
        return [slice(start, end) for start, end in pairwise(ends)]

    @property
    def depth(self) -> int:
        return len(self.levels) - 1

    def children(self, node: int) -> range:
        first = self.first_child.item(node)
        return range(first, first + self.n_branches.item(node))

    def summed_up(self, values: NDArray[Any]) -> NDArray[Any]:
        """For each node, the sum of `values` over the leaves below it."""
        sums = values.copy()
        sums[~self.is_leaf] = 0
        for level in self.levels[:0:-1]:
            np.add.at(sums, self.parent[level], sums[level].copy())
        return sums

    def passed_down(self, values: NDArray[Any], combine: np.ufunc) -> NDArray[Any]:
        """For each node, `values` combined along the path from the root to it."""
        result = values.copy()
        for level in self.levels[1:]:
            result[level] = combine(result[level], result[self.parent[level]])
        return result

    @cached_property
    def leaf_order(self) -> Ints:
        """For each node, how many leaves lie to the left of it."""
        leaves = self.summed_up(self.is_leaf.astype(np.int64))
        before = np.cumsum(leaves) - leaves
        among_siblings = before - before[np.minimum(self.first_child[self.parent], self.size - 1)]
        among_siblings[0] = 0
        return self.passed_down(among_siblings, np.add)

    def branch_conditions(self, node: int) -> list[Condition]:
        """The values that go down each branch. Every value passes exactly one."""
        feature = self.features[self.feature.item(node)]
        missing = self.missing_branch.item(node)
        if feature.is_number:
            low = Numbers.at_most(self.threshold.item(node), missing == 0)
            return [low, ~low]
        start = self.route_start.item(node)
        *routes, unseen = self.routes[start : start + len(feature.values) + 1].tolist()
        groups: list[list[Any]] = [[] for _ in self.children(node)]
        for value, branch in zip(feature.values, routes, strict=True):
            groups[branch].append(value)
        groups[unseen] = list(feature.codes.keys() - groups[unseen])
        conditions: list[Condition] = [
            Categories(frozenset(group), branch == unseen, branch == missing)
            for branch, group in enumerate(groups)
        ]
        return list(map(two_valued, conditions)) if feature.kind == "flag" else conditions

    def walk(self) -> Iterator[tuple[int, dict[str, Condition]]]:
        """Each node with the region of rows that reach it, depth first from the left."""
        stack: list[tuple[int, dict[str, Condition]]] = [(0, {})]
        while stack:
            node, region = stack.pop()
            yield node, region
            if self.is_leaf[node]:
                continue
            name = self.features[self.feature.item(node)].name
            known = region.get(name)
            branches = zip(self.children(node), self.branch_conditions(node), strict=True)
            for child, condition in reversed(list(branches)):
                narrower = condition if known is None else known & condition
                stack.append((child, {**region, name: narrower}))

    def rebuilt(self, is_leaf: Flags, replacement: Ints | None = None) -> tuple["Tree", Ints]:
        """The tree with `is_leaf` nodes collapsed, and each node's place taken by its replacement.

        Also returns the old number of each new node.
        """
        n_branches = np.where(is_leaf, 0, self.n_branches)
        level = np.zeros(1, np.int64)
        levels = []
        while level.size:
            levels.append(level := level if replacement is None else replacement[level])
            level = spans(self.first_child[level], n_branches[level])
        kept = np.concatenate(levels)
        splits = kept[n_branches[kept] > 0]
        tree = Tree(
            self.features,
            np.where(n_branches[kept] > 0, self.feature[kept], LEAF),
            n_branches[kept],
            self.threshold[kept],
            self.missing_branch[kept],
            self.routes[spans(self.route_start[splits], self.route_length[splits])],
        )
        return tree, kept


def route_table(feature: Feature, branches: Sequence[Condition]) -> list[int]:
    """The routes that send each category down the branch whose condition it passes."""
    sets = [branch for branch in branches if isinstance(branch, Categories)]
    unseen = next(index for index, branch in enumerate(sets) if branch.others)
    routes = [unseen] * (len(feature.values) + 1)
    for index, branch in enumerate(sets):
        for value in () if branch.others else branch.listed:
            routes[feature.codes[value]] = index
    return routes


class TreeBuilder:
    """Takes nodes in breadth-first order, then freezes them."""

    def __init__(self, features: Sequence[Feature]) -> None:
        self._features = features
        self._nodes: list[tuple[int, int, int]] = []
        self._thresholds: list[float] = []
        self._routes = array("i")

    def add_leaf(self) -> None:
        self._nodes.append((LEAF, 0, 0))
        self._thresholds.append(0.0)

    def add_split(self, feature: int, branches: Sequence[Condition]) -> None:
        """`branches` share out every value. Numbers have two, the lower one first."""
        missing = next(index for index, branch in enumerate(branches) if branch.missing)
        self._nodes.append((feature, len(branches), missing))
        if isinstance(branches[0], Numbers):
            self._thresholds.append(branches[0].cuts[0] if branches[0].cuts else np.inf)
        else:
            self._thresholds.append(0.0)
            self._routes.extend(route_table(self._features[feature], branches))
            if len(self._routes) > MOST_CELLS:
                raise ModelError(
                    f"tests times their categories are over the limit of {MOST_CELLS:,}"
                )

    def freeze(self) -> Tree:
        feature, n_branches, missing = np.array(self._nodes, np.int64).T.copy()
        thresholds, routes = np.array(self._thresholds), np.array(self._routes, np.int32)
        return Tree(self._features, feature, n_branches, thresholds, missing, routes)
