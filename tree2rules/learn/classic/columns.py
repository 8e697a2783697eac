"""The training rows, sorted by every column and kept sorted within each node as the tree grows."""

import numpy as np

from tree2rules.core.errors import DataError
from tree2rules.core.tree import Ints
from tree2rules.data.examples import Examples
from tree2rules.learn.kernels.entries import MISSING, MOST_ROWS, ROW_MASK, pack_keys, rank_keys
from tree2rules.runtime.evaluator import flattened
from tree2rules.runtime.threads import in_parallel

_WORTH_A_THREAD = 12_000  # entries; waking a thread takes as long as scanning these


class SortedColumns:
    """Column `c` is `entries[slots[c]]`. After the columns' slots comes a spare one per thread."""

    def __init__(self, examples: Examples, rows: Ints, n_threads: int) -> None:
        features = examples.schema.features
        if len(rows) > MOST_ROWS:
            raise DataError(f"{len(rows):,} rows are too many to train on: at most {MOST_ROWS:,}")
        self.n_columns, self.n_threads = len(features), min(n_threads, len(features))
        # Codes for the categories and one for unseen values; none for a number column.
        self.n_codes = np.array([0 if f.is_number else len(f.values) + 1 for f in features])
        self.slots = np.arange(self.n_columns + self.n_threads)
        self.entries = np.empty((len(self.slots), len(rows)), np.int64)
        self.is_whole = np.ones(self.n_columns, np.bool_)
        self.classes = np.zeros(len(rows), np.uint16)
        if not examples.schema.target.is_quantity:
            self.classes[:] = examples.targets[rows]
        self._sort(examples, rows)
        self.has_gaps = self.entries[: self.n_columns, -1] >= MISSING
        middle = rows[self.entries[: self.n_columns, (len(rows) - 1) // 2] & ROW_MASK]
        medians = examples.matrix[middle, np.arange(self.n_columns)]
        self.medians = np.where(self.has_gaps, np.nan, medians)

    def threads_for(self, n_rows: int) -> int:
        return max(1, min(self.n_threads, n_rows * self.n_columns // _WORTH_A_THREAD))

    def _sort(self, examples: Examples, rows: Ints) -> None:
        source = (*flattened(examples.matrix), rows, len(rows).bit_length())
        n_threads = self.threads_for(len(rows))

        def sort(thread: int) -> None:
            first, last = (self.n_columns * n // n_threads for n in (thread, thread + 1))
            pack_keys(*source, first, last, self.entries, self.is_whole)
            step = 1 + 200_000 // len(rows)
            for start in range(first, last, step):
                end = min(start + step, last)
                self.entries[start:end].sort(axis=1)
                rank_keys(*source, start, end, self.entries, self.n_codes, self.classes)

        in_parallel(sort, n_threads)

    def make_room(self, n_entries: int) -> None:
        if n_entries > (width := self.entries.shape[1]):
            wider = np.empty((len(self.slots), n_entries + n_entries // 4), np.int64)
            wider[:, :width] = self.entries
            self.entries = wider
