"""Pruners that collapse a node when it costs no more as a leaf than its subtree does."""

import numpy as np

from tree2rules.core.tree import Flags, Floats
from tree2rules.data.examples import Examples
from tree2rules.learn.fitted import Fitted


def cheaper_as_leaf(fitted: Fitted, cost: Floats, slack: float, stepwise: bool = False) -> Flags:
    """`stepwise` collapses a node only once all of its children are leaves."""
    tree = fitted.tree
    below, is_leaf = np.zeros(tree.size), tree.is_leaf.copy()
    blocked = np.zeros(tree.size, np.bool_)
    for level in reversed(tree.levels):
        is_leaf[level] |= (cost[level] <= below[level] + slack) & ~blocked[level]
        np.add.at(below, tree.parent[level], np.where(is_leaf[level], cost[level], below[level]))
        if stepwise:
            blocked[tree.parent[level][~is_leaf[level]]] = True
    return is_leaf


def by_entropy_loss(fitted: Fitted, alpha: float) -> Flags:
    """Li Hang, 5.4: leaves fold into their parent unless Σ N·H + alpha·leaves rises."""
    return cheaper_as_leaf(fitted, fitted.impurity("entropy") + alpha, 1e-9, stepwise=True)


def by_reduced_error(fitted: Fitted, validation: Examples) -> Flags:
    """Zhou Zhihua, 4.3.2: a subtree goes only if that strictly lowers the validation error."""
    errors = fitted.errors_on(validation)
    return cheaper_as_leaf(fitted, errors, -1e-12 * errors[0] - 1e-300)


def without_validation_gain(fitted: Fitted, validation: Examples) -> Flags:
    """Zhou Zhihua, 4.3.1: growth stops at a split that does not lower the validation error."""
    errors = fitted.errors_on(validation)
    return fitted.saved_by_split(errors) <= 1e-12 * errors[0]  # type: ignore[no-any-return]


def with_one_outcome(fitted: Fitted) -> Flags:
    """The nodes below which every leaf gives the node's own outcome."""
    tree = fitted.tree
    differs = fitted.outcome != fitted.outcome[tree.parent]
    is_mixed = np.zeros(tree.size, np.bool_)
    for level in tree.levels[:0:-1]:
        is_mixed[tree.parent[level][differs[level] | is_mixed[level]]] = True
    return ~is_mixed
