"""The splits that the real rows do not bear out."""

import numpy as np

from tree2rules.core.tree import LEAF, Flags
from tree2rules.learn.compact.binned_tree import BinnedTree
from tree2rules.learn.compact.teaching import Teaching

_LEAST_DIFFERENCE = 1.0  # standard errors


def idle_splits(tree: BinnedTree, teaching: Teaching) -> Flags:
    """Those whose two sides' real rows hardly differ in the way that the teacher expects."""
    sample = teaching.sample
    leaves, weights = tree.leaves(sample.table), sample.row_weights
    totals = np.maximum(tree.sums(leaves, weights[:, None]), 1e-300)
    real, taught = (
        tree.sums(leaves, (lines * weights).T) / totals
        for lines in (sample.labels, teaching.predictions)
    )
    left = np.where(tree.column == LEAF, 0, tree.left)
    right = np.where(tree.column == LEAF, 0, tree.left + 1)
    expected = taught[left] - taught[right]
    agreement = ((real[left] - real[right]) * expected).sum(axis=1)
    squares = (
        real if sample.n_classes else tree.sums(leaves, (sample.labels**2 * weights).T) / totals
    )
    variance = (squares * expected**2).sum(axis=1) - (real * expected).sum(axis=1) ** 2
    error = np.sqrt(variance.clip(0) * (1 / totals[left, 0] + 1 / totals[right, 0]))
    return agreement <= (0 if sample.is_tiny else _LEAST_DIFFERENCE) * error + 1e-12  # type: ignore[no-any-return]
