"""The first half of the default learner, which trees and rule lists share."""

import math
from dataclasses import dataclass

import numpy as np

from tree2rules.core.tree import Floats
from tree2rules.data.examples import Examples
from tree2rules.learn.compact.constraints import Constraints
from tree2rules.learn.compact.held_out import HeldOut, held_out_evidence
from tree2rules.learn.compact.sample import Sample
from tree2rules.learn.compact.soft_labels import SoftLabels, for_searching, of_real_rows
from tree2rules.learn.compact.teacher import folds_of, train_teacher
from tree2rules.learn.kernels.histograms import Limits
from tree2rules.learn.settings import Progress

_MOST_UNCHECKED_ROWS = 30  # so few cannot show even a true pattern to be more than chance
# In standard errors. Folds share their training rows, so noise spreads 1.5 times as wide as these
# suggest: it passes about once in a hundred tables.
_SIGNIFICANCE = 3.8
_TINY_SIGNIFICANCE = 2.6
_LEAST_ROWS = 5, 30  # in a leaf, on a small table and on a large one
_USUAL_MOST_LEAVES = 128  # in the trees that are tried on held-out rows
_CATEGORY_PRICE = 0.5  # about what each category explains by chance, times the rows


@dataclass(frozen=True, eq=False)
class Teaching:
    sample: Sample
    predictions: Floats  # the teacher's, for the sample's rows
    soft: SoftLabels
    held_out: HeldOut | None
    has_signal: bool  # whether anything that was found holds on held-out rows
    limits: Limits

    @property
    def min_leaf(self) -> int:
        return math.ceil(self.limits.min_rows)

    @property
    def most_leaves(self) -> int:
        if not self.has_signal:
            return 1
        if self.held_out is None or self.sample.is_tiny:
            return self.limits.max_leaves
        return self.held_out.most_leaves


def teach(
    examples: Examples, constraints: Constraints, n_threads: int, progress: Progress | None
) -> Teaching:
    sample = Sample.of(examples)
    limits = _limits(examples.n_rows, sample, constraints)
    if sample.n_rows <= _MOST_UNCHECKED_ROWS:
        return Teaching(
            sample, sample.labels, of_real_rows(sample, sample.labels), None, True, limits
        )
    teacher = None if sample.is_tiny else train_teacher(sample, n_threads, progress)
    folds = list(teacher.folds) if teacher else folds_of(sample)
    held_out = held_out_evidence(sample, teacher, folds, limits._replace(max_depth=64))
    has_signal = held_out.significance >= (_SIGNIFICANCE if teacher else _TINY_SIGNIFICANCE)
    predictions = teacher.of_sample() if teacher else sample.labels
    if teacher and has_signal:
        soft = for_searching(sample, teacher, constraints.first_split)
    else:
        soft = of_real_rows(sample, predictions if has_signal else sample.labels)
    return Teaching(sample, predictions, soft, held_out, has_signal, limits)


def _limits(n_rows: int, sample: Sample, constraints: Constraints) -> Limits:
    # A mean is steadier than a rate, so it needs fewer rows.
    least = np.clip(math.sqrt(n_rows) / (4 if sample.n_classes else 6), *_LEAST_ROWS)
    usual_least = 1 if sample.is_tiny else int(least)
    return Limits(
        max_leaves=int(min(max(constraints.max_leaves or 0, _USUAL_MOST_LEAVES), n_rows + 1)),
        max_depth=int(min(64 if constraints.max_depth is None else constraints.max_depth, 64)),
        min_rows=min(constraints.min_leaf or usual_least, n_rows + 1) - 1e-6,
        min_gain=1e-6,
        category_price=0.0 if sample.is_tiny else _CATEGORY_PRICE / sample.n_rows,
        smoothing=0.0,
    )
