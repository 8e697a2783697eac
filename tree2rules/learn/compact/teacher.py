"""The teacher: boosted trees, whose probabilities are a less noisy target than the labels.

One model is boosted for each fold, in step, until their held-out rows stop improving.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from tree2rules.core.tree import Floats, Ints
from tree2rules.learn.compact.binned_tree import BinnedTree, GreedyGrower, statistics_of
from tree2rules.learn.compact.bins import BinnedTable
from tree2rules.learn.compact.sample import Sample
from tree2rules.learn.folds import folds
from tree2rules.learn.kernels.histograms import FIRST_TARGET, WEIGHT, Limits, Rows
from tree2rules.learn.settings import Progress
from tree2rules.runtime.threads import in_parallel

_FOLDS = 5
_ENOUGH_HELD_OUT = 9000  # rows; a large table needs only one fold
_ENOUGH_OF_A_RARE_CLASS = 300
_MANY_CLASSES = 30
_MOST_ROUNDS = 200
_PATIENCE = 10  # rounds
# In those rounds, as a share of all so far. A large table keeps gaining detail that is too fine
# for a small tree to use.
_LEAST_PROGRESS = 0.002, 0.015  # for few rows and for many
_LEAST_COLUMNS = 4
_RATES = 0.13, 0.3  # for few rows and for many, which steady larger steps
_FEW_ROWS, _MANY_ROWS = 20_000, 80_000
_LEAVES = 16
_SIGNIFICANCE = 4.0  # the chi-square that a split needs
_CATEGORY_PRICE = 0.7  # the chi-square that each category adds by chance, a little over 2 / pi
_SMOOTHING = 0.5
_ROW_SHARE = 0.6
_COLUMN_SHARE = 0.5
_WIDE = 200  # columns
_WIDE_ROUNDS = 0, 6, 20, 60
_WIDE_LEAVES = 5
_MOST_PROMISING = 50  # columns, by their next split and again by their gains so far


class Fold(NamedTuple):
    training: Rows
    held_out: Rows


@dataclass(frozen=True, eq=False)
class Teacher:
    """Predictions have a line for each class, or one for a quantity, and a place for each row."""

    folds: Sequence[Fold]
    boosters: Sequence["Booster"]

    def by_fold(self, fold: int) -> Floats:
        """What a fold's model, which has not seen that fold's held-out labels, says of each row."""
        booster = self.boosters[fold]
        return booster.predictions(booster.best_scores)

    def of_sample(self) -> Floats:
        mean = sum(booster.best_scores for booster in self.boosters) / len(self.boosters)
        return self.boosters[0].predictions(mean)

    def of_table(self, table: BinnedTable) -> Floats:
        mean = sum(booster.scores_of(table) for booster in self.boosters) / len(self.boosters)
        return self.boosters[0].predictions(mean)

    @property
    def column_gains(self) -> Floats:
        return sum(booster.column_gains for booster in self.boosters)  # type: ignore[return-value]


def folds_of(sample: Sample) -> list[Fold]:
    enough = _ENOUGH_HELD_OUT
    if sample.has_rare_class:
        rarer = np.bincount(sample.examples.targets).min()
        enough = max(enough, _ENOUGH_OF_A_RARE_CLASS * sample.n_rows // rarer)
    if sample.n_classes > _MANY_CLASSES:  # each fold's model then costs as much as many others
        enough = min(enough, max(enough * _MANY_CLASSES // sample.n_classes, sample.n_rows // 3))
    pairs = folds(sample.examples, np.arange(sample.n_rows), _FOLDS, enough)
    return [Fold(*(rows.astype(np.int32) for rows in pair)) for pair in pairs]


def train_teacher(sample: Sample, n_threads: int, progress: Progress | None) -> Teacher:
    every_fold = folds_of(sample)
    labels = sample.labels[-1:] if sample.n_classes == 2 else sample.labels
    boosters = [Booster(sample, labels, fold, seed) for seed, fold in enumerate(every_fold)]
    n_threads = min(n_threads, len(boosters)) if sample.table.columns.by_row.size > 50_000 else 1

    def boost(thread: int) -> None:
        for booster in boosters[thread::n_threads]:
            booster.add_tree()

    losses = [sum(booster.held_out_loss for booster in boosters)]
    least_progress = np.interp(sample.n_rows, (2 * _FEW_ROWS, _MANY_ROWS), _LEAST_PROGRESS)
    for round in range(1, _MOST_ROUNDS + 1):
        if progress:
            progress(f"boosting: round {round}")
        in_parallel(boost, n_threads)
        losses.append(sum(booster.held_out_loss for booster in boosters))
        if losses[-1] < min(losses[:-1]):
            for booster in boosters:
                booster.keep()
        earlier, recent = min(losses[:-_PATIENCE], default=np.inf), min(losses[-_PATIENCE:])
        if earlier - recent <= least_progress * max(losses[0] - recent, 0):
            break
    return Teacher(every_fold, boosters)


class Booster:
    """Gradient boosting by Newton steps. Each tree serves all classes (Zhang and Jung, 2021)."""

    def __init__(self, sample: Sample, labels: Floats, fold: Fold, seed: int) -> None:
        self._sample, self._labels, self._fold = sample, labels, fold
        self._rate = np.interp(sample.n_rows, (_FEW_ROWS, _MANY_ROWS), _RATES)
        self._generator = np.random.default_rng(seed)
        self._weights = sample.row_weights.astype(np.float32)
        self._weights[fold.held_out] = 0
        self._statistics = statistics_of(sample.row_weights, np.ones(sample.n_rows), labels)
        self._grower = GreedyGrower(sample.table, self._statistics.shape[1], _LEAVES)
        self._trees: list[tuple[BinnedTree, Floats]] = []
        self._n_kept = 0
        self.column_gains = np.zeros(len(sample.table.binnings))
        self._promising = sample.table.columns.candidates
        self._start = self._first_scores()
        self._scores = self._start.repeat(sample.n_rows, axis=1)
        self.best_scores = self._scores.copy()
        self._predicted = self._expected(self._scores)

    def _first_scores(self) -> Any:
        sums = (self._labels * self._weights).sum(axis=1, keepdims=True, dtype=np.float64)
        total = self._weights.sum(dtype=np.float64)
        if not self._sample.n_classes:
            return (sums / total).astype(np.float32)
        return np.log((sums + 0.5) / (total - sums * (len(sums) == 1) + 0.5)).astype(np.float32)

    def _expected(self, scores: Any) -> Any:
        """The labels that the scores predict."""
        if not self._sample.n_classes:
            return scores
        if len(scores) == 1:
            return 1 / (1 + np.exp(-scores.clip(-15, 15)))
        odds = np.exp((scores - scores.max(axis=0)).clip(-30))
        return odds / odds.sum(axis=0)

    def predictions(self, scores: Any) -> Floats:
        expected = self._expected(scores)
        return np.vstack([1 - expected, expected]) if self._sample.n_classes == 2 else expected

    @property
    def held_out_loss(self) -> float:
        rows, sample = self._fold.held_out, self._sample
        predicted, truth = self._predicted[:, rows], sample.examples.targets[rows]
        if not sample.n_classes:
            losses = (predicted[0] - truth) ** 2
        elif len(predicted) == 1:
            losses = -np.log(np.abs(1 - truth - predicted[0]))
        else:
            losses = -np.log(predicted[truth, np.arange(len(rows))])
        return float((losses * sample.row_weights[rows]).sum())

    def add_tree(self) -> None:
        sample, predicted, statistics = self._sample, self._predicted, self._statistics
        gradients = (self._labels - predicted) * self._weights
        curvature = predicted * (1 - predicted) + 1e-6 if sample.n_classes else 1
        hessians = np.atleast_2d(curvature * self._weights)
        statistics[:, WEIGHT] = hessians.sum(axis=0)
        statistics[:, FIRST_TARGET : FIRST_TARGET + len(gradients)] = gradients.T
        # What a split on noise gains, for each degree of freedom.
        noise = float((gradients**2).sum() / hessians.sum())
        limits = Limits(_LEAVES, 8, 2.0, _SIGNIFICANCE * noise, _CATEGORY_PRICE * noise, _SMOOTHING)
        rows = self._fold.training
        rows = rows[self._generator.random(len(rows), np.float32) < _ROW_SHARE]
        tree = self._grown(rows, limits)
        np.add.at(self.column_gains, tree.column[tree.splits], self._grower.nodes.gain[tree.splits])
        leaves = tree.leaves(sample.table)
        steps, curvatures = (tree.leaf_sums(leaves, lines) for lines in (gradients, hessians))
        steps = (self._rate * (steps / (curvatures + _SMOOTHING)).clip(-4, 4)).astype(np.float32)
        self._trees.append((tree, steps))
        self._scores += steps.take(leaves, axis=1)
        self._predicted = self._expected(self._scores)

    def _grown(self, rows: Rows, limits: Limits) -> BinnedTree:
        """Only a few rounds search all of a wide table. They choose the columns for the others."""
        table, statistics = self._sample.table, self._statistics
        if len(table.binnings) > _WIDE and len(self._trees) in _WIDE_ROUNDS:
            tree = self._grower.grow(
                table, statistics, rows, limits._replace(max_leaves=_WIDE_LEAVES)
            )
            self._promising = self._grower.best_at_root(limits.min_gain)[:_MOST_PROMISING]
            return tree
        table = table.with_candidates(self._some_columns())
        return self._grower.grow(table, statistics, rows, limits)

    def _some_columns(self) -> Ints:
        useful = np.argsort(-self.column_gains, kind="stable")[:_MOST_PROMISING]
        columns = np.union1d(self._promising, useful)
        wanted = max(int(len(columns) * _COLUMN_SHARE), min(len(columns), _LEAST_COLUMNS))
        return np.sort(self._generator.permutation(columns)[:wanted])

    def keep(self) -> None:
        """Mark the trees so far as the best model."""
        self._n_kept = len(self._trees)
        self.best_scores[:] = self._scores

    def scores_of(self, table: BinnedTable) -> Any:
        scores = self._start.repeat(table.n_rows, axis=1)
        for tree, steps in self._trees[: self._n_kept]:
            scores += steps.take(tree.leaves(table), axis=1)
        return scores
