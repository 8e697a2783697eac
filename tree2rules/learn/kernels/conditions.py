"""The condition that passes the rows of most value, and the best place for a new rule."""

import numpy as np
from numpy.typing import NDArray

from tree2rules.core.tree import Flags, Floats, Ints
from tree2rules.learn.kernels.histograms import FREE_CATEGORIES, Columns
from tree2rules.runtime.jit import kernel, unsigned

Values = NDArray[np.float32]


@kernel
def best_condition(
    columns: Columns,
    chosen: Flags,
    if_passed: Values,
    if_failed: Values,
    category_price: float,
    sums: Floats,
    passing: Flags,
) -> tuple[int, float, float]:
    """Returns its column, what it gains over failing every chosen row, and what passing all does.

    `passing` is set for that column's bins, of which the last is for missing values.
    """
    bins, starts, is_number = columns.by_row, columns.starts, columns.is_number
    for place in range(len(sums)):
        sums[place] = 0.0
    total = 0.0
    for row in range(len(chosen)):
        if chosen[row] and if_passed[row] != if_failed[row]:
            value = np.float64(if_passed[row] - if_failed[row])
            total += value
            for column in columns.candidates:
                sums[unsigned(starts[unsigned(column)] + bins[row, unsigned(column)])] += value
    best, best_column = -np.inf, 0
    for column in columns.candidates:
        start, missing = starts[column], starts[column + 1] - 1
        gain = 0.0
        if is_number[column]:
            known = total - sums[missing]
            below, lowest, highest = 0.0, min(known, 0.0), max(known, 0.0)
            # The first and last cut of the best stretch: the threshold goes in its middle.
            low_from = low_to = missing if known < 0 else start
            high_from = high_to = missing if known > 0 else start
            for place in range(start + 1, missing):
                below += sums[place - 1]
                if below > highest + 1e-9:
                    highest, high_from, high_to = below, place, place
                elif below >= highest - 1e-9 and high_to == place - 1:
                    high_to = place
                if below < lowest - 1e-9:
                    lowest, low_from, low_to = below, place, place
                elif below <= lowest + 1e-9 and low_to == place - 1:
                    low_to = place
            is_low = highest >= known - lowest
            cut = (high_from + high_to) // 2 if is_low else (low_from + low_to) // 2
            gain = highest if is_low else known - lowest
            passing[missing] = sums[missing] > 1e-12
            gain += sums[missing] if passing[missing] else 0.0
            for place in range(start, missing if gain > best + 1e-9 else start):
                passing[place] = (place < cut) == is_low
        else:
            n_present = 0
            for place in range(start, missing + 1):
                passing[place] = sums[place] > 1e-12
                gain += sums[place] if passing[place] else 0.0
                n_present += sums[place] != 0
            gain -= category_price * max(0, n_present - FREE_CATEGORIES)
        if gain > best + 1e-9:
            best, best_column = gain, column
    return best_column, best, total


@kernel
def insertion_gains(
    rows: NDArray[np.int32],
    ends: Ints,
    labels: Ints,
    worth: Values,
    current: Values,
    owner: NDArray[np.int32],
    by_owner: Floats,
    gains: Floats,
    places: Ints,
) -> None:
    """For each candidate rule, given its rows: the best place in the list, and the gain there."""
    for candidate in range(len(labels)):
        for place in range(len(by_owner)):
            by_owner[place] = 0.0
        candidate_worth = worth[labels[candidate]]
        for position in range(ends[candidate], ends[candidate + 1]):
            row = unsigned(rows[unsigned(position)])
            by_owner[unsigned(owner[row])] += candidate_worth[row] - current[row]
        gain, gains[candidate] = 0.0, -np.inf
        for place in range(len(by_owner) - 1, -1, -1):
            gain += by_owner[place]
            if gain > gains[candidate]:
                gains[candidate], places[candidate] = gain, place


@kernel
def value_of(chosen: Flags, if_passed: Values, if_failed: Values) -> float:
    total = 0.0
    for row in range(len(chosen)):
        if chosen[row]:
            total += if_passed[row] - if_failed[row]
    return total


@kernel
def blend(passed: Flags, if_passed: Values, if_failed: Values, result: Values) -> None:
    """np.where, which is several times slower on rows that pass at random."""
    for row in range(len(passed)):
        one, other = if_passed[row], if_failed[row]
        result[row] = one if passed[row] else other


@kernel
def find_bins(cells: Floats, cuts: Floats, bins: NDArray[np.uint16]) -> None:
    """np.searchsorted, with a last bin for NaN. Counting few cuts is faster than bisecting them."""
    for row in range(len(cells)):
        cell, below = cells[row], 0
        for cut in range(len(cuts)):
            below += cuts[cut] < cell
        bins[row] = below if cell == cell else len(cuts) + 1
