"""Which column wins at each node, given every column's best split."""

import numpy as np

from tree2rules.core.tree import Flags, Floats, Ints


def highest(scores: Floats, tolerance: Floats | float) -> Ints:
    """For each node, the first column that is as good as any."""
    return (scores >= scores.max(axis=0) - tolerance).argmax(axis=0)  # type: ignore[no-any-return]


def average_gain(gains: Floats, in_average: Flags) -> Floats:
    """Over the valid splits; infinite where there is nothing to average."""
    counted = np.isfinite(gains) & in_average[:, None]
    total, number = np.where(counted, gains, 0).sum(axis=0), counted.sum(axis=0)
    return np.where(number > 0, total / np.maximum(number, 1), np.inf)


def gain_ratios(gains: Floats, split_info: Floats, in_average: Flags) -> Floats:
    """C4.5's score: -inf for a split whose gain is below the average, or whose ratio is zero."""
    competes = (gains >= average_gain(gains, in_average) - 1e-3) & (split_info > 1e-6)
    ratios = np.divide(gains, split_info, out=np.zeros_like(gains), where=competes)
    return np.where(ratios > 1e-6, ratios, -np.inf)


def columns_in_average(n_codes: Ints, n_rows: int) -> Flags:
    """C4.5 keeps columns with very many categories out of the average, unless all are such."""
    usual = n_codes - 1 < 0.3 * n_rows
    return usual if usual.any() else ~usual
