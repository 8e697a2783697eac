"""What the answers of a rule list earn, for each kind of task."""

import numpy as np

from tree2rules.core.tree import Floats
from tree2rules.learn.compact.objective import stretched
from tree2rules.learn.compact.rule_list import Payoffs
from tree2rules.learn.compact.soft_labels import SoftLabels

_LEVELS = 32
_REAL_SHARE = 0.04  # of the payoffs, which breaks the teacher's ties as the real rows would


def for_classes(soft: SoftLabels) -> Payoffs:
    """A right answer earns the row's weight."""
    expected, real = (lines / lines.sum() for lines in _by_class(soft))
    return _payoffs(expected + _REAL_SHARE * (real - expected), real, soft)


def for_cutoff(soft: SoftLabels, positive: int, threshold: float) -> Payoffs:
    """Label 1 flags the row, which pays wherever the class is likelier than the threshold."""

    def two_lines(lines: Floats) -> Floats:
        others = lines.sum(axis=0) - lines[positive]
        both: Floats = np.array([others * threshold, lines[positive] * (1 - threshold)])
        return both / (both.sum() or 1)

    expected, real = map(two_lines, _by_class(soft))
    return _payoffs(expected, real, soft)


def for_levels(soft: SoftLabels) -> Payoffs:
    """Each label is a level of the quantity, or of a class's rate. It earns the error it saves."""
    targets, real = soft.values[-1].astype(np.float64), soft.labels[-1]
    if len(soft.values) > 1:  # the labels' noise is carried over to the stretched scale
        rates, targets = targets, stretched(targets, soft)
        real = targets + (real - rates) * targets.std() / (rates.std() or 1)
    mean = np.average(targets, weights=soft.weights)
    targets, real = targets - mean, real - mean
    quantiles = np.quantile(targets, np.linspace(0.002, 0.998, _LEVELS // 2))
    levels = np.unique([*quantiles, *np.linspace(quantiles[0], quantiles[-1], _LEVELS // 2), 0])
    levels, scale = levels[:, None], float((targets**2 * soft.weights).sum()) or 1.0
    expected = (2 * targets - levels) * levels * soft.weights / scale
    return _payoffs(expected, (2 * real - levels) * levels * soft.label_weights / scale, soft)


def _by_class(soft: SoftLabels) -> tuple[Floats, Floats]:
    return soft.values * soft.weights, soft.labels * soft.label_weights


def _payoffs(expected: Floats, real: Floats, soft: SoftLabels) -> Payoffs:
    arrays = (expected, real, soft.counts)
    return Payoffs(*(np.ascontiguousarray(each, np.float32) for each in arrays))
