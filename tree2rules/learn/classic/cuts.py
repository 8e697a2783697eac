"""Where to put a threshold in the gap between two neighbouring values."""

import numpy as np

from tree2rules.core.thresholds import shortest_between
from tree2rules.core.tree import Flags, Floats, Ints


def short_thresholds(low: Floats, high: Floats, is_whole: Flags, leeway: float) -> Floats:
    """The shortest decimal within `leeway` gaps of the middle. NaN above means: every value."""
    with np.errstate(all="ignore"):
        middle, reach = low / 2 + high / 2, (high / 2 - low / 2) * 2 * leeway
        unbounded = ~np.isfinite(reach)
        start = np.where(unbounded, low, middle - reach)
        end = np.where(unbounded, np.nextafter(np.fmax(high, low), -np.inf), middle + reach)
        short = shortest_between(start, end)
        short = np.where(is_whole & (short != np.floor(short)), np.floor(middle), short)
    return np.where(np.isnan(high), np.inf, np.where((low <= short) & (short < high), short, low))


def data_thresholds(low: Floats, high: Floats, columns: Ints, matrix: Floats, rows: Ints) -> Floats:
    """C4.5's rule: the largest value in the whole column that is not above the middle."""
    with np.errstate(all="ignore"):
        middle = np.fmax(low, low / 2 + high / 2 + (high - low) * 1e-9)
        middle = np.minimum(middle, np.nextafter(high, -np.inf))
    thresholds = np.empty(len(low))
    for column in np.unique(columns).tolist():
        values, is_this_column = np.sort(matrix[rows, column]), columns == column
        thresholds[is_this_column] = values[
            np.searchsorted(values, middle[is_this_column], "right") - 1
        ]
    return thresholds + 0.0
