"""A tree with what reached each of its nodes: what growers make and pruners work on."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tree2rules.core.predictor import Predictor
from tree2rules.core.router import Router
from tree2rules.core.schema import Schema
from tree2rules.core.slot_values import SlotValues
from tree2rules.core.tree import Flags, Floats, Ints, Tree
from tree2rules.data.examples import Examples
from tree2rules.learn.measures import entropy_of, gini_of


@dataclass(frozen=True, eq=False)
class Fitted:
    tree: Tree
    sums: Floats  # per node, the weight of each class; for a quantity, one column
    rows: Ints
    outcome: NDArray[Any]  # per node, a class's position or the mean

    @property
    def is_quantity(self) -> bool:
        return self.outcome.dtype.kind == "f"

    @cached_property
    def weight(self) -> Floats:
        return self.sums.sum(axis=1)  # type: ignore[no-any-return]

    @property
    def n_leaves(self) -> int:
        return int(np.count_nonzero(self.tree.is_leaf))

    def collapsed(self, is_leaf: Flags, replacement: Ints | None = None) -> "Fitted":
        tree, kept = self.tree.rebuilt(is_leaf | self.tree.is_leaf, replacement)
        return Fitted(tree, self.sums[kept], self.rows[kept], self.outcome[kept])

    def impurity(self, criterion: str) -> Floats:
        """Each node's impurity times its weight. Squared error omits what lies within leaves."""
        tree, weight = self.tree, self.weight
        if self.is_quantity:
            loss = weight * (self.outcome - self.outcome[tree.parent]) ** 2
            children_loss = np.bincount(tree.parent, loss, tree.size)
            for level in tree.levels[:0:-1]:
                np.add.at(children_loss, tree.parent[level], children_loss[level].copy())
            return children_loss  # type: ignore[return-value]
        return weight * (entropy_of if criterion == "entropy" else gini_of)(self.sums)  # type: ignore[no-any-return]

    def saved_by_split(self, cost: Floats) -> Floats:
        """How much less its children cost than each node does."""
        below = np.bincount(self.tree.parent[1:], cost[1:], self.tree.size)
        return np.where(self.tree.is_leaf, 0.0, cost - below)

    def errors_on(self, examples: Examples) -> Floats:
        """What each node would get wrong as a leaf: a weight of rows, or a squared error."""
        tree, leaves = self.tree, leaves_of(self.tree, examples.matrix)
        weights = np.ones(examples.n_rows) if examples.weights is None else examples.weights
        if self.is_quantity:
            centre = self.outcome[0]
            values, outcome = examples.targets - centre, self.outcome - centre
            total, linear, squares = (
                tree.summed_up(np.bincount(leaves, weights * values**power, tree.size))
                for power in range(3)
            )
            return squares - 2 * outcome * linear + outcome**2 * total  # type: ignore[no-any-return]
        sums = tree.summed_up(class_sums(leaves, tree.size, examples, weights))
        return sums.sum(axis=1) - sums[np.arange(tree.size), self.outcome]  # type: ignore[no-any-return]

    def predictor(self, schema: Schema, examples: Examples | None) -> Predictor:
        """The finished model. With examples, its counts are of those that reach each leaf."""
        tree = replace(self.tree, features=schema.features)
        leaves = np.flatnonzero(tree.is_leaf)
        slot_at = tree.leaf_order
        leaves[slot_at[leaves]] = leaves.copy()
        outcome = self.outcome[leaves]
        if examples is None:
            answers = SlotValues(outcome, np.rint(self.sums[leaves]).astype(np.int64))
        else:
            reached = slot_at[leaves_of(tree, examples.matrix)]
            if self.is_quantity:
                outcome = means_of(reached, outcome, examples)
            answers = counted_values(reached, outcome, examples)
        return Predictor(schema, Router.of_tree(tree), answers)


def fitted_to(tree: Tree, examples: Examples) -> Fitted:
    """The tree with the examples' own sums at each node, and their likeliest class or mean."""
    leaves = leaves_of(tree, examples.matrix)
    sums = tree.summed_up(class_sums(leaves, tree.size, examples, examples.weights) * 1.0)
    rows = tree.summed_up(np.bincount(leaves, minlength=tree.size))
    if examples.schema.target.classes:
        return Fitted(tree, sums, rows, majorities(tree, sums, np.argsort(-sums[0], kind="stable")))
    shares = (1 if examples.weights is None else examples.weights) / sums[0, 0]
    parts = tree.summed_up(np.bincount(leaves, examples.targets * shares, tree.size))
    return Fitted(tree, sums, rows, parts / np.maximum(sums[:, 0] / sums[0, 0], 1e-300))


def leaves_of(tree: Tree, matrix: Floats) -> Ints:
    from tree2rules.runtime.evaluator import Evaluator

    return Evaluator(Router((), tree, np.arange(tree.size)))(matrix)


def class_sums(groups: Ints, n_groups: int, examples: Examples, weights: Floats | None) -> Any:
    """For each group of rows, the weight or number of those of each class."""
    target = examples.schema.target
    width = len(target.count_labels)
    cells = groups if target.is_quantity else groups * width + examples.targets
    return np.bincount(cells, weights, n_groups * width).reshape(n_groups, width)


def counted_values(reached: Ints, outcome: NDArray[Any], examples: Examples) -> SlotValues:
    counts = class_sums(reached, len(outcome), examples, None)
    if examples.weights is None:
        return SlotValues(outcome, counts)
    sums = class_sums(reached, len(outcome), examples, examples.weights)
    return SlotValues(outcome, counts, without_noise(sums))


def without_noise(sums: Floats) -> Floats:
    """Twelve digits drop the noise of adding floats, which would clutter the rules."""
    rounded = np.zeros_like(sums)
    rounded[sums > 0] = [float(f"{weight:.12g}") for weight in sums[sums > 0].tolist()]
    return rounded


def means_of(groups: Ints, near: Floats, examples: Examples) -> Floats:
    """Each group's mean, found as a correction to a value near it, so that 0.1s average to 0.1."""
    weights = np.ones(examples.n_rows) if examples.weights is None else examples.weights
    total = np.bincount(groups, weights, len(near))
    for _ in range(2):
        excess = np.bincount(groups, weights * (examples.targets - near[groups]), len(near))
        near = near + excess / np.where(total > 0, total, 1)
    return near


def majorities(tree: Tree, sums: Floats, preference: Ints) -> Ints:
    """Each node's heaviest class, ties going by `preference`. An empty node takes its parent's."""
    ordered = sums[:, preference]
    largest = ordered.max(axis=1, keepdims=True)
    outcome: Ints = preference[np.argmax(ordered >= largest * (1 - 1e-9), axis=1)]
    for node in np.flatnonzero(largest[:, 0] == 0).tolist():
        outcome[node] = outcome[tree.parent[node]]
    return outcome


def first_seen_first(examples: Examples) -> Ints:
    """The classes in order of first appearance, by which the textbooks and Weka break ties."""
    first = np.full(len(examples.schema.target.classes), examples.n_rows)
    np.minimum.at(first, examples.targets, np.arange(examples.n_rows))
    return np.argsort(first, kind="stable")
