"""CART's pruning: the subtree with the least impurity plus alpha for each leaf.

Alpha is on scikit-learn's scale: impurities are weighted by each node's share of all rows.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from tree2rules.core.tree import Floats, Ints, Tree
from tree2rules.data.examples import Examples
from tree2rules.learn.fitted import Fitted
from tree2rules.learn.kernels.weakest_links import weakest_links
from tree2rules.reports import ReportTable


def collapse_alphas(fitted: Fitted, criterion: str, keep_root: bool = False) -> Floats:
    """For each node, the least alpha at which it is no split any more."""
    gains = np.maximum(fitted.saved_by_split(fitted.impurity(criterion)), 0)
    return alphas_for(fitted.tree, gains / (fitted.weight[0] or 1), keep_root)


def alphas_for(tree: Tree, gains: Floats, keep_root: bool = False) -> Floats:
    alphas, gains = np.zeros(tree.size), gains.copy()
    weakest_links(tree.first_child, tree.n_branches, gains, alphas, np.full((4, tree.size), -1))
    if keep_root:
        alphas[0] = np.inf
    # Rounding must not part nodes whose alphas are equal.
    mantissa, exponent = np.frexp(alphas)
    return tree.passed_down(np.ldexp(np.floor(mantissa * 2**36 + 0.5), exponent - 36), np.minimum)


def kept_at(alphas: Floats, amounts: Floats, candidates: Floats) -> Floats:
    """For each candidate alpha, the sum of `amounts` over the splits that survive it."""
    order = np.argsort(-alphas)
    sums = np.concatenate([[0], np.cumsum(amounts[order])])
    return sums[np.searchsorted(-alphas[order], -candidates)]


@dataclass(frozen=True)
class Curve:
    """The nested subtrees, from the largest. Errors are a share of rows, or a mean square."""

    alphas: Floats  # one within the range that gives each subtree
    leaves: Ints
    training_error: Floats | None
    error: Floats | None = None  # on held-out rows
    n_tested: int = 0

    @property
    def best(self) -> int:
        """The smallest subtree with the least error."""
        assert self.error is not None
        return int(np.flatnonzero(self.error <= self.error.min() * (1 + 1e-9))[-1])

    def table(self) -> ReportTable | None:
        """Size against error, if there were held-out rows."""
        if self.error is None:
            return None
        training = self.training_error
        rows = [
            (
                self.alphas.item(n),
                int(self.leaves[n]),
                None if training is None else max(training.item(n), 0.0),
                self.error.item(n),
                "*" if n == self.best else "",
            )
            for n in reversed(range(len(self.alphas)))
        ]
        columns = ("alpha", "leaves", "training_error", "held_out_error", "chosen")
        formats = {} if training is None else dict.fromkeys(columns[2:4], ".4f")
        return ReportTable(columns, rows, f"Errors on {self.n_tested:,} held-out rows", formats)


def size_curve(
    fitted: Fitted, alphas: Floats, trials: Iterable[tuple[Fitted, Floats, Examples]]
) -> Curve:
    """Each trial is a tree, its alphas, and rows that it has not seen."""
    steps = np.unique(np.append(alphas[np.isfinite(alphas)], 0))
    candidates = np.append(np.sqrt(steps[:-1]) * np.sqrt(steps[1:]), steps[-1] * 2)
    leaves = 1 + kept_at(alphas, np.maximum(fitted.tree.n_branches - 1.0, 0), candidates)
    training = None
    if not fitted.is_quantity:
        wrong = fitted.weight - fitted.sums[np.arange(fitted.tree.size), fitted.outcome]
        training = wrong[0] - kept_at(alphas, fitted.saved_by_split(wrong), candidates)
        training /= fitted.weight[0] or 1
    total, weight, n_tested = np.zeros(len(candidates)), 0.0, 0
    for tree, own_alphas, unseen in trials:
        errors = tree.errors_on(unseen)
        total += errors[0] - kept_at(own_alphas, tree.saved_by_split(errors), candidates)
        weight += unseen.n_rows if unseen.weights is None else unseen.weights.sum()
        n_tested += unseen.n_rows
    error = np.maximum(total, 0) / weight if weight else None
    return Curve(candidates, leaves.astype(np.int64), training, error, n_tested)
