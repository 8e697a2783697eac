"""The table that small models are fitted to: real rows and blends, labelled by the teacher.

A small model that is searched hard fits the noise of a small table. Fitted to the teacher's
opinion of many more rows, it can be searched as hard as time allows.
"""

from dataclasses import dataclass

import numpy as np

from tree2rules.core.tree import Floats, Ints
from tree2rules.learn.compact.bins import BinnedTable
from tree2rules.learn.compact.sample import Sample
from tree2rules.learn.compact.teacher import Teacher
from tree2rules.learn.folds import scrambled
from tree2rules.learn.kernels.histograms import Bins

_ROWS_WITH_BLENDS = 24_000
_MOST_REAL_ROWS = 32_000  # soft labels have no noise for more rows to average out
_MOST_BLENDS_OF_A_ROW = 30
_MOST_BLENDED_CELLS = 4_000_000
_SHARE_TAKEN = 0.3  # of a blend's cells, from the other row
_REACH = 0.25  # for a quantity: how far off in rank that row may be, as a share of all rows
_MOST_COLUMNS = 60


@dataclass(frozen=True, eq=False)
class SoftLabels:
    """Each array has a place for every row. The real rows come first."""

    table: BinnedTable
    values: Floats  # a line of probabilities for each class, or one of quantities
    weights: Floats  # of mean 1
    counts: Floats  # how many rows of the whole table each stands for; a blend, none
    labels: Floats  # the real ones, laid out as `values`
    label_weights: Floats  # nothing for a blend


def of_real_rows(
    sample: Sample, values: Floats, teacher: Teacher | None = None, needed_column: int | None = None
) -> SoftLabels:
    table = _narrowed(sample.table, teacher, needed_column) if teacher else sample.table
    return _weighted(sample, table, values, np.arange(sample.n_rows), sample.n_rows)


def for_searching(sample: Sample, teacher: Teacher, needed_column: int | None) -> SoftLabels:
    """A small table is made larger with blends, and a large one is thinned."""
    table, size = _narrowed(sample.table, teacher, needed_column), sample.n_rows
    by_row, values = table.columns.by_row, teacher.of_sample()
    if size > _MOST_REAL_ROWS:
        rows = np.sort(
            np.argpartition(scrambled(np.arange(size), 3), _MOST_REAL_ROWS)[:_MOST_REAL_ROWS]
        )
        return _weighted(sample, table.with_rows(by_row[rows]), values[:, rows], rows, len(rows))
    n_blends = min(_ROWS_WITH_BLENDS - size, _MOST_BLENDS_OF_A_ROW * size)
    n_blends = min(n_blends, _MOST_BLENDED_CELLS // len(table.binnings)) // size * size
    sources = np.arange(size + max(n_blends, 0)) % size
    if n_blends > 0:
        blends = _blended(by_row, values, sources[size:])
        values = np.hstack([values, teacher.of_table(table.with_rows(blends))])
        table = table.with_rows(np.vstack([by_row, blends]))
    return _weighted(sample, table, values, sources, size)


def _narrowed(table: BinnedTable, teacher: Teacher, needed: int | None) -> BinnedTable:
    """Of a wide table, only the columns that the teacher had most use for are searched."""
    useful = np.argsort(-teacher.column_gains, kind="stable")[:_MOST_COLUMNS].tolist()
    return table.with_candidates(np.unique(useful + [needed] * (needed is not None)))


def _blended(by_row: Bins, values: Floats, sources: Ints) -> Bins:
    """Each source row, with some of its cells taken from a row that the teacher rates alike.

    The real labels play no part in this, so the blends cannot carry their noise.
    """
    generator, size = np.random.default_rng(0), values.shape[1]
    rating = values[0] if len(values) == 1 else values.argmax(axis=0)
    order = np.argsort(rating, kind="stable")
    if len(values) == 1:
        places, reach = np.argsort(order), int(size * _REACH) + 1
        first, last = np.maximum(places - reach, 0), np.minimum(places + reach, size)
    else:
        first, last = (
            rating[order].searchsorted(rating),
            rating[order].searchsorted(rating, "right"),
        )
    partners = order[generator.integers(first[sources], last[sources])]
    is_taken = generator.random((len(sources), by_row.shape[1]), np.float32) < _SHARE_TAKEN
    return np.where(is_taken, by_row[partners], by_row[sources])


def _weighted(
    sample: Sample, table: BinnedTable, values: Floats, sources: Ints, n_real: int
) -> SoftLabels:
    """`sources` are the sample's rows that these are, or were blended from."""
    weights, is_real = sample.row_weights[sources], np.arange(len(sources)) < n_real
    if sample.n_classes:
        values = values * sample.class_weights[:, None].astype(np.float32)
        totals = values.sum(axis=0)
        values, weights = values / totals, weights * totals
    counts = sample.counts[sources] * is_real
    counts *= sample.counts.sum() / counts.sum()
    labels, label_weights = sample.labels[:, sources], sample.weights[sources] * is_real
    return SoftLabels(table, values, weights / weights.mean(), counts, labels, label_weights)
