"""Entropy, gain and Gini, as the textbooks define them.

Each function takes plain sequences, with a value per row. Rows without a value are left out.
"""

import math
from typing import Any

import numpy as np

from tree2rules.core.errors import DataError, check_choice
from tree2rules.core.tree import Floats
from tree2rules.data.inputs import as_column

_UNITS = {"bits": 1.0, "nats": math.log(2)}


def unit_size(unit: str) -> float:
    check_choice("unit", unit, _UNITS)
    return _UNITS[unit]


def entropy_of(weights: Any) -> Any:
    """In bits, along the last axis."""
    shares = weights / np.maximum(weights.sum(axis=-1, keepdims=True), 1e-300)
    return 0.0 - (shares * np.log2(np.where(shares > 0, shares, 1))).sum(axis=-1)


def gini_of(weights: Any) -> Any:
    shares = weights / np.maximum(weights.sum(axis=-1, keepdims=True), 1e-300)
    return (shares * (1 - shares)).sum(axis=-1)


class Crosstab:
    """The weight of each class (columns) for each value (rows), and of the rows without one."""

    def __init__(self, values: Floats, classes: Any, weights: Floats | None) -> None:
        """`values` are codes, NaN for missing."""
        known, width = values == values, int(classes.max(initial=0)) + 1
        weights = np.ones(len(values)) if weights is None else weights
        cells = values[known].astype(np.int64) * width + classes[known]
        size = (int(values[known].max(initial=0)) + 1) * width
        self.table = np.bincount(cells, weights[known], size).reshape(-1, width) * 1.0
        self.missing = float(weights[~known].sum())

    def average(self, impurity: Any) -> float:
        sizes = self.table.sum(axis=1)
        return float(sizes @ impurity(self.table) / (sizes.sum() or 1))

    @property
    def gain(self) -> float:
        """Over the rows that have a value, scaled down by their share of all."""
        known = self.table.sum()
        drop = entropy_of(self.table.sum(axis=0)) - self.average(entropy_of)
        return max(float(drop * known / ((known + self.missing) or 1)), 0.0)

    @property
    def split_information(self) -> float:
        return float(entropy_of(np.append(self.table.sum(axis=1), self.missing)))

    @property
    def gain_ratio(self) -> float:
        return self.gain / self.split_information if self.split_information else 0.0


def _codes(values: Any) -> Floats:
    cells = as_column(list(values) if isinstance(values, str) else values, "values").distinct(0)
    seen: dict[Any, int] = {}
    codes = [math.nan if v is None else seen.setdefault(v, len(seen)) for v in cells.values]
    return np.array(codes, np.float64)[cells.codes]


def _crosstab(column: Any, labels: Any, weights: Any) -> Crosstab:
    classes = _codes(labels)
    values = np.zeros(len(classes)) if column is None else _codes(column)
    amounts = np.ones(len(classes)) if weights is None else np.asarray(weights, np.float64)
    if not len(values) == len(classes) == len(amounts):
        raise DataError("the column, the labels and the weights must have the same length")
    if not (np.isfinite(amounts) & (amounts >= 0)).all():
        raise DataError("a weight must be a number, zero or more")
    known = classes == classes
    return Crosstab(values[known], classes[known].astype(np.int64), amounts[known])


def entropy(labels: Any, *, weights: Any = None, unit: str = "bits") -> float:
    """H(labels). `unit` is "bits" or "nats"."""
    return conditional_entropy(None, labels, weights=weights, unit=unit)


def conditional_entropy(
    column: Any, labels: Any, *, weights: Any = None, unit: str = "bits"
) -> float:
    """H(labels | column), with a branch for each distinct value of the column."""
    return _crosstab(column, labels, weights).average(entropy_of) * unit_size(unit)


def information_gain(column: Any, labels: Any, *, weights: Any = None, unit: str = "bits") -> float:
    """H(labels) - H(labels | column), times the share of rows in which the column is known."""
    return _crosstab(column, labels, weights).gain * unit_size(unit)


def gain_ratio(column: Any, labels: Any, *, weights: Any = None) -> float:
    """The gain over the entropy of the column itself, in which missing is one more value."""
    return _crosstab(column, labels, weights).gain_ratio


def gini(labels: Any, *, weights: Any = None) -> float:
    """The chance that two rows drawn with replacement differ in their labels."""
    return gini_index(None, labels, weights=weights)


def gini_index(column: Any, labels: Any, *, weights: Any = None) -> float:
    """The Gini of the column's branches, averaged by their weights."""
    return _crosstab(column, labels, weights).average(gini_of)
