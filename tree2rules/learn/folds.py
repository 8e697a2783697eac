"""Holding rows out, the same way on every run."""

from collections.abc import Iterator

import numpy as np

from tree2rules.core.tree import Ints
from tree2rules.data.examples import Examples


def scrambled(numbers: Ints, seed: int = 0) -> Ints:
    """A hash of each number (splitmix64). Unlike NumPy's generators, it can never change."""
    mixed = (numbers.astype(np.uint64) + np.uint64(seed << 32 | 1)) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ mixed >> np.uint64(shift)) * np.uint64(factor)
    return (mixed >> np.uint64(1)).astype(np.int64)


def folds(
    examples: Examples, rows: Ints, n_folds: int, enough: float = np.inf, seed: int = 0
) -> Iterator[tuple[Ints, Ints]]:
    """Rows to train on and rows to test on, stratified, until `enough` have been tested."""
    order = np.argsort(scrambled(rows, seed))
    order = order[np.argsort(examples.targets[rows[order]], kind="stable")]
    fold = np.empty(len(rows), np.int64)
    fold[order] = np.arange(len(rows)) % n_folds
    for number in range(min(n_folds, len(rows)) if len(rows) > 1 else 0):
        yield rows[fold != number], (tested := rows[fold == number])
        if (enough := enough - len(tested)) <= 0:
            return
