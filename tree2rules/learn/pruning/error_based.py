"""C4.5's pruning, by a pessimistic estimate of each leaf's errors."""

from dataclasses import replace
from statistics import NormalDist

import numpy as np

from tree2rules.core.tree import Flags, Ints
from tree2rules.data.examples import Examples
from tree2rules.learn.fitted import Fitted, majorities
from tree2rules.learn.kernels.raising import (
    Confidence,
    Nodes,
    Scratch,
    Training,
    estimate_errors,
    prune_with_raising,
)
from tree2rules.learn.pruning.bottom_up import cheaper_as_leaf
from tree2rules.runtime.evaluator import flattened
from tree2rules.runtime.steps import steps_of

DEFAULT_CONFIDENCE = 0.25
_LEAST_FRACTION = 1e-3  # of a row; spreading less than this changes nothing, at great cost
_SPARE_ROOM = 2_000_000  # rows. Too little means starting again, and what is unused costs nothing.


def _confidence(level: float | None) -> Confidence:
    level = level or DEFAULT_CONFIDENCE
    return Confidence(float(level), NormalDist().inv_cdf(1 - level))


def by_estimated_error(fitted: Fitted, level: float | None) -> Flags:
    """From counts alone. Without the rows, no subtree can be raised."""
    errors = np.empty(fitted.tree.size)
    estimate_errors(fitted.sums, _confidence(level), errors)
    return cheaper_as_leaf(fitted, errors, 0.1)


def with_raising(
    fitted: Fitted,
    examples: Examples,
    rows: Ints,
    level: float | None,
    *,
    fractional: bool,
    preference: Ints,
    keep_root: bool = False,
) -> Fitted:
    """`fractional` spreads a row without the tested value over the branches, as growing did."""
    useless = cheaper_as_leaf(fitted, fitted.weight - fitted.sums.max(axis=1), 1e-3)
    useless[0] &= not keep_root
    tree = (fitted := fitted.collapsed(useless)).tree
    given = np.ones(len(rows)) if examples.weights is None else examples.weights[rows]
    given = given / min(given.mean(), 1.0)
    room, width = 4 * len(rows) + _SPARE_ROOM, int(tree.n_branches.max()) + 1
    while True:
        stack_rows, weights = np.empty(room, np.int64), np.empty(room)
        stack_rows[: len(rows)], weights[: len(rows)] = rows, given
        is_leaf, replacement = tree.is_leaf.copy(), np.arange(tree.size)
        sums, heaviest = np.zeros((tree.size + 1, fitted.sums.shape[1])), tree.first_child.copy()
        least = _LEAST_FRACTION if fractional else np.inf
        cells = flattened(examples.matrix)
        training = Training(*cells, examples.targets, len(rows), stack_rows, weights, least)
        nodes = Nodes(
            steps_of(tree), tree.routes, tree.n_branches, is_leaf, replacement, sums, heaviest
        )
        scratch = Scratch(
            errors=np.zeros(3 * tree.size + 1),
            tasks=np.empty((3 * tree.size + 1, 6), np.int64),
            branches=np.empty(len(rows), np.int64),
            cursors=np.empty(width, np.int64),
            shares=np.empty(width),
        )
        if prune_with_raising(training, nodes, keep_root, _confidence(level), scratch):
            break
        room *= 8
    while not np.array_equal(replacement, further := replacement[replacement]):
        replacement = further
    if fractional:
        tree = replace(tree, missing_branch=heaviest - tree.first_child)
    tree, kept = tree.rebuilt(is_leaf, replacement)
    n_rows = np.rint(sums[kept].sum(axis=1)).astype(np.int64)
    return Fitted(tree, sums[kept], n_rows, majorities(tree, sums[kept], preference))
