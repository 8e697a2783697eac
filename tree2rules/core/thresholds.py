"""Choosing numbers that are short to write."""

from typing import Any

import numpy as np

from tree2rules.core.tree import Floats

_LARGEST = np.finfo(np.float64).max
# Parsed, because pow() may be a step off and differs between machines.
_POWERS = np.array([float(f"1e{exponent}") for exponent in range(309)])


def shortest_between(low: Any, high: Any) -> Floats:
    """The decimals with the fewest digits in [low, high]; of several, the nearest to the middle."""
    low, high = np.maximum(low, -_LARGEST), np.minimum(high, _LARGEST)
    with np.errstate(all="ignore"):
        shortest = middle = np.clip(low / 2 + high / 2, low, high)
        exponent = np.fmin(np.fmax(np.floor(np.log10(high - low)), -307), 307).astype(np.int64)
        # The interval holds a multiple of 10**exponent, and at most one of the next power.
        for place in (exponent, exponent + 1):
            power = _POWERS[np.abs(place)]
            whole, fraction = np.rint(middle / power) * power, np.rint(middle * power) / power
            rounded = np.where(place < 0, fraction, whole)
            shortest = np.where((low <= rounded) & (rounded <= high), rounded, shortest)
    return np.where((low <= 0) & (high >= 0), 0.0, shortest)
