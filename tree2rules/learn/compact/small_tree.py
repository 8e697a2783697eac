"""The default learner: grow on a lesson, then re-optimise each split with the rest held fixed."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tree2rules.core.condition import Numbers
from tree2rules.core.tree import LEAF, Flags, Tree, TreeBuilder
from tree2rules.data.examples import Examples
from tree2rules.learn.compact.binned import Binned, Check, either
from tree2rules.learn.compact.screening import screened
from tree2rules.learn.compact.teacher import Lesson, prepare_lesson, price_of_size
from tree2rules.learn.fitted import Fitted, class_sums, leaves_of
from tree2rules.learn.grow import Grower
from tree2rules.learn.kernels.conditions import Values, value_of
from tree2rules.learn.pruning.bottom_up import with_one_outcome
from tree2rules.learn.pruning.cost_complexity import alphas_for, kept_at
from tree2rules.learn.settings import Growth
from tree2rules.learn.stand_ins import follow_stand_ins

_MOST_GROWN = 2000
_LEAF_PRICE = 0.225  # for the square root of the number of leaves
_RIVALS = 2  # trees grown on random columns, which may find what greed has missed
_SWEEPS = 3


def fit_small_tree(real: Examples, growth: Growth) -> tuple[Fitted, Fitted]:
    """The tree, counted on the real rows, and the large one that it began as."""
    narrow, positions = screened(real, growth)
    lesson = prepare_lesson(narrow, growth)
    grown, trees = rough_trees(lesson, growth)
    binned = Binned(lesson, [cut for own in trees for cut in thresholds_of(own.tree)])
    finished = []
    for fitted in trees:
        for leniency in (1.5, 1):
            refined = _Refiner(fitted, binned, lesson.worth).refined()
            cost, fitted = _pruned(_valued(refined, lesson), lesson, growth, leniency)
        finished.append((cost, fitted))
    best = min(finished, key=lambda own: own[0])[1]
    tree = replace(
        best.tree,
        features=real.schema.features,
        feature=np.append(positions, LEAF)[best.tree.feature],
    )
    best = replace(best, tree=follow_stand_ins(tree, real.schema.features))
    return _on_real_rows(best, real), grown


def rough_trees(lesson: Lesson, growth: Growth) -> tuple[Fitted, list[Fitted]]:
    """A full tree, and a few that are cut back to some times the size that is wanted."""
    least = max(1, lesson.examples.n_rows // lesson.n_real // 2)
    own = replace(
        growth, algorithm="cart", criterion="entropy", min_leaf=least, max_leaves=_MOST_GROWN
    )
    grown = _valued(Grower(lesson.examples, own).grow().tree, lesson)
    trees = [_pruned(grown, lesson, growth, leniency=2.5)[1]]
    own = replace(own, max_leaves=3 * trees[0].n_leaves + 8, column_share=0.5)
    for seed in range(_RIVALS):
        rival = _valued(Grower(lesson.examples, replace(own, seed=seed)).grow().tree, lesson)
        trees.append(_pruned(rival, lesson, growth, leniency=2.5)[1])
    return grown, trees


def thresholds_of(tree: Tree) -> Iterator[tuple[int, float]]:
    is_cut = ~tree.is_leaf & (tree.route_length == 0)
    return zip(tree.feature[is_cut].tolist(), tree.threshold[is_cut].tolist(), strict=True)


def _valued(tree: Tree, lesson: Lesson) -> Fitted:
    leaves = leaves_of(tree, lesson.examples.matrix)
    sums: Any = np.stack([np.bincount(leaves, own, tree.size) for own in lesson.worth], axis=1)
    sums, rows = tree.summed_up(sums), tree.summed_up(np.bincount(leaves, minlength=tree.size))
    return Fitted(tree, sums, rows, sums.argmax(axis=1))


def _on_real_rows(taught: Fitted, real: Examples) -> Fitted:
    """The real rows have the last word, so that no rule is empty or contradicts its own counts."""
    tree, leaves = taught.tree, leaves_of(taught.tree, real.matrix)
    sums = tree.summed_up(class_sums(leaves, tree.size, real, real.weights) * 1.0)
    rows = tree.summed_up(np.bincount(leaves, minlength=tree.size))
    is_largest = sums >= sums.max(axis=1, keepdims=True) * (1 - 1e-9)
    fitted = Fitted(tree, sums, rows, np.where(is_largest, taught.sums, -1).argmax(axis=1))
    replacement = np.arange(tree.size)
    for node in np.flatnonzero(~tree.is_leaf)[::-1].tolist():
        if len(filled := [child for child in tree.children(node) if rows[child]]) == 1:
            replacement[node] = replacement[filled[0]]
    fitted = fitted.collapsed(tree.is_leaf, replacement)
    return fitted.collapsed(with_one_outcome(fitted))


def _pruned(
    fitted: Fitted, lesson: Lesson, growth: Growth, leniency: float
) -> tuple[float, Fitted]:
    """The subtree with the least error plus price, and that sum."""
    errors = fitted.weight - fitted.sums.max(axis=1)
    saved = np.maximum(fitted.saved_by_split(errors), 0)
    alphas = alphas_for(fitted.tree, saved)
    candidates = np.unique(alphas)
    leaves = 1 + kept_at(alphas, np.where(fitted.tree.is_leaf, 0.0, 1.0), candidates)
    cost = errors[0] - kept_at(alphas, saved, candidates)
    cost += _LEAF_PRICE * price_of_size(lesson) / leniency * np.sqrt(leaves)
    cost[leaves > (growth.max_leaves or math.inf) * leniency] = math.inf
    return cost.min(), fitted.collapsed(alphas <= candidates[np.argmin(cost)])


@dataclass
class _Node:
    label: int
    check: Check | None = None
    sides: tuple["_Node", ...] = ()
    worth: Values | None = None  # of its subtree's answer, for every row


class _Refiner:
    """Tree alternating optimisation (Carreira-Perpiñán and Tavallali, 2018)."""

    def __init__(self, fitted: Fitted, binned: Binned, worth: Values) -> None:
        self._binned, self._worth, tree = binned, worth, fitted.tree
        self._nodes = [_Node(label) for label in fitted.outcome.tolist()]
        for number in np.flatnonzero(~tree.is_leaf).tolist():
            node = self._nodes[number]
            node.check = binned.check_of(
                tree.feature.item(number), tree.branch_conditions(number)[0]
            )
            node.sides = tuple(self._nodes[child] for child in tree.children(number))

    def refined(self) -> Tree:
        for _ in range(_SWEEPS):
            if not self._sweep():
                break
        builder, queue = TreeBuilder(self._binned.features), deque(self._nodes[:1])
        while queue:
            if (node := queue.popleft()).check is None:
                builder.add_leaf()
                continue
            first, sides = self._binned.condition_of(node.check), node.sides
            if isinstance(first, Numbers) and not first.lowest:
                first, sides = ~first, sides[::-1]
            builder.add_split(node.check.column, [first, ~first])
            queue += sides
        return builder.freeze()

    def _sweep(self) -> bool:
        def worth(node: _Node) -> Values:
            return self._worth[node.label] if node.worth is None else node.worth

        for node in reversed(self._nodes):
            if node.check:
                node.worth = either(node.check.rows, *map(worth, node.sides))
        has_changed = False
        stack: list[tuple[_Node, Flags]] = [
            (self._nodes[0], np.ones(self._worth.shape[1], np.bool_))
        ]
        while stack:
            node, rows = stack.pop()
            if node.check is None:
                continue
            left, right = map(worth, node.sides)
            column, gain, _ = self._binned.best(rows, left, right)
            if gain > value_of(rows & node.check.rows, left, right) + 1e-7:
                node.check, has_changed = self._binned.found(column), True
            stack += zip(node.sides, (rows & node.check.rows, rows & ~node.check.rows), strict=True)
        return has_changed
