"""Features that are rounded to float32 before they are compared, as scikit-learn does.

Conditions always hold exact float64 cuts. A rounding only lets rule text name each cut by a short
number that rounds the same way.
"""

import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from tree2rules.core.condition import just_above

OPERATIONS = {
    "minus": operator.sub,
    "plus": operator.add,
    "times": operator.mul,
    "over": operator.truediv,
}
Steps = tuple[tuple[str, float], ...]  # each keeps numbers in their order

_INFINITY = 0x7FF0_0000_0000_0000


# Steps of imported pipelines that rule text cannot name: each function, and its lowest input.
CURVES: dict[str, tuple[Any, float]] = {
    "log": (np.log, 0.0),
    "log2": (np.log2, 0.0),
    "log10": (np.log10, 0.0),
    "log1p": (np.log1p, -1.0),
    "sqrt": (np.sqrt, 0.0),
    "cbrt": (np.cbrt, -np.inf),
    "arcsinh": (np.arcsinh, -np.inf),
}


def is_step(operation: Any, number: float) -> bool:
    return operation in OPERATIONS and (number > 0 or operation in ("minus", "plus"))


def scaled(steps: Steps, values: Any) -> Any:
    for operation, number in steps:
        if operation in CURVES:  # its number is the lowest input
            with np.errstate(divide="ignore"):
                values = CURVES[operation][0](np.maximum(values, number))
        else:
            values = OPERATIONS[operation](values, number)
    return values


def last_passing(passes: Callable[[Any], Any], size: int) -> Any:
    """The largest floats that pass `size` tests, each true up to some point, by bisection."""

    def floats(ranks: Any) -> Any:
        return np.copysign(np.abs(ranks).view(np.float64), ranks)

    low, high = np.full(size, -_INFINITY), np.full(size, _INFINITY + 1)
    with np.errstate(over="ignore"):
        for _ in range(64):
            middle = (low >> 1) + (high >> 1) + (low & high & 1)
            is_passed = passes(floats(middle))
            low, high = np.where(is_passed, middle, low), np.where(is_passed, high, middle)
    return floats(low)


class Rounding(NamedTuple):
    steps: Steps = ()

    def __bool__(self) -> bool:
        return True

    def __call__(self, values: Any) -> Any:
        with np.errstate(over="ignore"):
            return np.float32(scaled(self.steps, values))

    def cuts_around(self, numbers: list[float]) -> list[tuple[float, float]]:
        """For each number, the cuts that `<` and `<=` mean."""
        rounded = self(np.array(numbers, np.float64))
        below = last_passing(lambda values: self(values) < rounded, len(numbers))
        above = last_passing(lambda values: self(values) <= rounded, len(numbers))
        return list(zip(below.tolist(), above.tolist(), strict=True))

    def can_name(self, cuts: Any) -> bool:
        cuts = np.array(list(cuts), np.float64)
        below, above = self(cuts), self(np.nextafter(cuts, np.inf))
        return bool((np.isfinite(below) & np.isfinite(above) & (below < above)).all())

    def upper_bound(self, cut: float) -> tuple[str, float]:
        """The shortest `<= t` or `< t` that means this cut."""
        sides = [("<=", cut, self(cut)), ("<", just_above(cut), self(just_above(cut)))]
        candidates = [0.0, *(float(f"{cut:.{digits}e}") for digits in range(16))]
        for short, rounded in zip(candidates, self(np.array(candidates)), strict=True):
            for sign, _, wanted in sides:
                if rounded == wanted:
                    return sign, short
        return "<=", cut
