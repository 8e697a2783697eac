"""What a small model is searched for: the least squared error on targets made from soft labels."""

import numpy as np

from tree2rules.core.tree import Floats
from tree2rules.learn.compact.soft_labels import SoftLabels
from tree2rules.learn.cutoff import Cutoff

_STRETCH = 0.2  # a power, between the log-odds (0) and the probability (1)
_TELLING_ROWS = 50  # rates that give fewer rows than this are not worth telling apart
_DECISION_WEIGHT = 3.0
_CUTOFF_WEIGHT = 4.0


def targets_of(soft: SoftLabels, cutoff: Cutoff | None) -> Floats:
    """A line for each target. For classes, they reward both good ranking and right answers."""
    values = soft.values.astype(np.float64)
    if len(values) == 1:
        return values
    if cutoff is not None:
        rates = values[cutoff.positive]
        decision = _CUTOFF_WEIGHT * _decision(rates, threshold_of(soft, cutoff))
        others = values if len(values) > 2 else np.empty((0, len(rates)))
        return np.vstack([stretched(rates, soft), decision, others])
    if len(values) > 2:
        return values
    mean = np.average(values[1], weights=soft.weights)
    balance = 4 * mean * (1 - mean)  # the rarer a class, the less its users go by the answers
    decision = _DECISION_WEIGHT * balance * _decision(values[1], 0.5)
    return np.vstack([stretched(values[1], soft), decision])


def threshold_of(soft: SoftLabels, cutoff: Cutoff) -> float:
    """The probability above which the teacher would answer the positive class."""
    if cutoff.flag is None:
        return 1 / (1 + (cutoff.cost or 1))
    rates = soft.values[cutoff.positive]
    share = np.quantile(rates, 1 - cutoff.flag, weights=soft.counts, method="inverted_cdf")
    return float(np.clip(share, 1e-6, 1 - 1e-6))


def stretched(rates: Floats, soft: SoftLabels) -> Floats:
    """Rates on a scale where 1% and 5% lie far apart, as they do for whoever ranks by them."""
    mean = np.average(rates, weights=soft.weights)
    floor = min(_TELLING_ROWS / soft.counts.sum(), min(mean, 1 - mean) / 2)
    powers: Floats = (rates + floor) ** _STRETCH - (1 - rates + floor).clip(0) ** _STRETCH
    return powers / (float(powers.std()) + 1e-9)


def _decision(rates: Floats, threshold: float) -> Floats:
    """A soft step from 0 to 1 at the threshold."""
    above, below = (rates * (1 - threshold)) ** 2, ((1 - rates) * threshold) ** 2
    return above / (above + below)
