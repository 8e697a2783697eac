"""The rows that the default learner searches, with the weights taken apart."""

from dataclasses import dataclass, replace

import numpy as np

from tree2rules.core.tree import Floats, Ints
from tree2rules.data.examples import Examples
from tree2rules.learn.compact.bins import BinnedTable
from tree2rules.learn.folds import scrambled

MOST_TINY_ROWS = 50  # the textbooks' tables, which are fitted as they stand
_LEAST_THINNED, _MOST_ROWS_PER_RARE_ROW = 30_000, 15
_RARE = 1 / 8
_MOST_ROWS = 150_000
_MOST_ROWS_TIMES_CLASSES = 2_000_000


@dataclass(frozen=True, eq=False)
class Sample:
    """A row's weight is that of its class times its own.

    Only the row's own weight is used to learn what is likely. Class weights say what an answer is
    worth, so they come in afterwards, and cannot make a few rare rows look like a pattern.
    """

    examples: Examples  # without weights. A quantity has mean 0 and variance 1.
    table: BinnedTable
    row_weights: Floats  # of mean 1 in each class
    class_weights: Floats  # a quantity has one
    counts: Floats  # how many rows of the whole table each stands for

    @staticmethod
    def of(whole: Examples) -> "Sample":
        n_classes = len(whole.schema.target.classes)
        groups = whole.targets if n_classes else np.zeros(whole.n_rows, np.int64)
        sizes = np.bincount(groups, minlength=max(n_classes, 1))
        weights = np.ones(whole.n_rows) if whole.weights is None else whole.weights
        totals = np.bincount(groups, weights / weights.max(), len(sizes))
        most = min(_MOST_ROWS, _MOST_ROWS_TIMES_CLASSES // len(sizes))
        if n_classes > 1:  # beside a very rare class, more rows of the common one tell little
            most = min(
                most, max(_LEAST_THINNED, _MOST_ROWS_PER_RARE_ROW * (whole.n_rows - sizes.max()))
            )
        if whole.n_rows > most:
            rows = _thinned(groups, sizes, most)
            whole, groups, weights = whole.subset(rows), groups[rows], weights[rows]
        kept = np.maximum(np.bincount(groups, minlength=len(sizes)), 1)
        weights = weights / weights.max()
        row_weights = weights / (np.bincount(groups, weights, len(sizes)) / kept)[groups]
        class_weights = totals / kept * whole.n_rows / totals.sum()
        targets = whole.targets if n_classes else _standardised(whole.targets, row_weights)
        examples = replace(whole, targets=targets, weights=None)
        counts = (sizes / kept)[groups]
        return Sample(examples, BinnedTable.of(examples), row_weights, class_weights, counts)

    @property
    def n_rows(self) -> int:
        return self.examples.n_rows

    @property
    def n_classes(self) -> int:
        """None, for a quantity."""
        return len(self.examples.schema.target.classes)

    @property
    def is_tiny(self) -> bool:
        return self.n_rows <= MOST_TINY_ROWS

    @property
    def has_rare_class(self) -> bool:
        """Whether there are two classes, one so rare that users will rank by its rate."""
        if self.n_classes != 2:
            return False
        share = np.average(self.examples.targets, weights=self.counts)
        return bool(0 < min(share, 1 - share) < _RARE)

    @property
    def weights(self) -> Floats:
        return self.row_weights * self.class_weights[self.examples.targets if self.n_classes else 0]  # type: ignore[no-any-return]

    @property
    def labels(self) -> Floats:
        """A line for each class, with 1 for the rows that have it; or the quantity's one line."""
        targets = self.examples.targets
        if not self.n_classes:
            return targets[None]  # type: ignore[no-any-return]
        return (np.arange(self.n_classes)[:, None] == targets).astype(np.float32)  # type: ignore[no-any-return]


def _thinned(groups: Ints, sizes: Ints, most: int) -> Ints:
    """At most so many rows. The common classes give theirs up first, so a rare one stays whole."""
    ordered = np.sort(sizes)
    fair_shares = (most - (np.cumsum(ordered) - ordered)) // np.arange(len(sizes), 0, -1)
    order = np.lexsort((scrambled(np.arange(len(groups)), 2), groups))
    place_in_class = np.arange(len(groups)) - (np.cumsum(sizes) - sizes)[groups[order]]
    return np.sort(order[place_in_class < fair_shares.max()])


def _standardised(values: Floats, weights: Floats) -> Floats:
    values = values / (np.abs(values).max() or 1)  # so that squares cannot overflow
    values = values - np.average(values, weights=weights)
    spread = np.sqrt(np.average(values**2, weights=weights))
    return values / spread if spread > 1e-14 else np.zeros_like(values)
