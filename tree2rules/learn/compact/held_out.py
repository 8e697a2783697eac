"""What real rows, held out of both teacher and student, say about how large a tree may be."""

from dataclasses import dataclass

import numpy as np

from tree2rules.core.tree import Floats
from tree2rules.learn.compact.binned_tree import BinnedTree
from tree2rules.learn.compact.objective import targets_of
from tree2rules.learn.compact.sample import Sample
from tree2rules.learn.compact.soft_labels import of_real_rows
from tree2rules.learn.compact.student import Student
from tree2rules.learn.compact.teacher import Fold, Teacher
from tree2rules.learn.kernels.histograms import Limits

_FAINT = 0.5  # standard errors; splits that together show less are taken for noise
_SLACK = 1.6  # the folds' trees had fewer rows to learn from than the real one has


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Each array has a place for the first split of a greedy tree, for the second, and so on."""

    n_rows: int
    scores: Floats  # how far the held-out rows differ in the direction that the split expects
    variances: Floats  # of those scores
    training_gains: Floats  # the share of the squared error that the split saves
    gains: Floats  # the same, on the held-out rows

    @property
    def significance(self) -> float:
        """In standard errors, of the size of tree that has most."""
        return float(np.max(self.scores.cumsum() / np.sqrt(self.variances.cumsum() + 1e-300)))

    @property
    def most_leaves(self) -> int:
        """The size beyond which the held-out rows bear out no more splits."""
        for n_splits in range(1, len(self.scores)):
            rest = slice(n_splits, 4 * n_splits + 4)
            if self.scores[rest].sum() <= _FAINT * np.sqrt(self.variances[rest].sum()):
                return 1 + int(n_splits * _SLACK)
        return 1 + len(self.scores)


def held_out_evidence(
    sample: Sample, teacher: Teacher | None, folds: list[Fold], limits: Limits
) -> HeldOut:
    """Without a teacher, the trees are fitted to the labels themselves."""
    totals, errors = np.zeros((4, limits.max_leaves - 1)), np.zeros(2)
    for number, fold in enumerate(folds):
        values = teacher.by_fold(number) if teacher else sample.labels
        soft = of_real_rows(sample, values, teacher)
        student = Student(soft, targets_of(soft, None), limits)
        tree, _ = student.greedy(fold.training, limits)
        by_split, at_root = _evidence(sample, tree, values, fold)
        totals[:, : by_split.shape[1]] += by_split
        errors += at_root
    totals[2:] /= np.maximum(errors, 1e-300)[:, None]
    return HeldOut(sum(len(fold.held_out) for fold in folds), *totals)


def _evidence(
    sample: Sample, tree: BinnedTree, values: Floats, fold: Fold
) -> tuple[Floats, Floats]:
    """The lines of `HeldOut` for one fold, and the errors of a single leaf."""
    leaves, weights = tree.leaves(sample.table), sample.row_weights
    lines = slice(1, None) if sample.n_classes == 2 else slice(None)

    def sums(rows: np.ndarray, power: int, columns: Floats) -> tuple[Floats, Floats]:
        statistics = (
            np.vstack([np.ones(len(rows)), columns[lines][:, rows]]) * weights[rows] ** power
        )
        by_node = tree.sums(leaves[rows], statistics.T)
        return by_node[:, :1], by_node[:, 1:]

    labels = sample.labels
    squares = labels if sample.n_classes else labels**2
    seen_weight, seen = sums(fold.training, 1, labels)
    weight, unseen = sums(fold.held_out, 1, labels)
    expected = sums(fold.training, 1, values)[1] / np.maximum(seen_weight, 1e-300)
    splits = np.array(sorted(tree.splits, key=tree.left.__getitem__), np.int64)
    left, right = tree.left[splits], tree.left[splits] + 1

    # A score test, as in Mantel and Haenszel's. Its variance is the larger of the pooled estimate
    # and White's, so that neither one lucky row nor a side without any can look like evidence.
    direction = expected[left] - expected[right]
    mean = (unseen[splits] * direction).sum(axis=1) / np.maximum(weight[splits, 0], 1e-300)
    left_share = weight[left, 0] / np.maximum(weight[splits, 0], 1e-300)
    scores = (unseen[left] * direction).sum(axis=1) - weight[left, 0] * mean
    mass, linear = sums(fold.held_out, 2, labels)
    quadratic = sums(fold.held_out, 2, squares)[1]
    spreads = [
        (quadratic[side] * direction**2 - 2 * mean[:, None] * linear[side] * direction).sum(axis=1)
        + mean**2 * mass[side, 0]
        for side in (left, right)
    ]
    factors = (1 - left_share) ** 2, left_share**2
    white = factors[0] * spreads[0] + factors[1] * spreads[1]
    pooled = (factors[0] * mass[left, 0] + factors[1] * mass[right, 0]) * sum(spreads)
    variances = np.maximum(white, pooled / np.maximum(mass[splits, 0], 1e-300)).clip(0)

    rates = seen / np.maximum(seen_weight, 1e-300)
    gains, errors = [], []
    for rows, total, by_label in (
        (fold.training, seen_weight, seen),
        (fold.held_out, weight, unseen),
    ):
        saved = (2 * rates * by_label - rates**2 * total).sum(axis=1)
        gains.append(saved[left] + saved[right] - saved[splits])
        errors.append((squares[lines][:, rows] * weights[rows]).sum() - saved[0])
    return np.array([scores, variances, *gains]), np.array(errors)
