"""Round points for the chosen conditions."""

import math

import numpy as np

from tree2rules.core.tree import Flags, Floats


class PointFitter:
    """Logistic regression on probabilities, or least squares. Column 0 of `passing` is all ones."""

    def __init__(self, passing: Flags, targets: Floats, weights: Floats, is_logistic: bool) -> None:
        self._matrix, self._targets = passing.astype(np.float64), targets
        self._weights, self._is_logistic = weights / weights.sum(), is_logistic

    def fitted(self, points: Floats, is_free: Flags) -> Floats:
        """Newton's method on the points that are free."""
        points, free = points.copy(), self._matrix[:, is_free]
        for _ in range(25 if self._is_logistic else 1):
            expected, curvature = self._matrix @ points, self._weights
            if self._is_logistic:
                expected = 1 / (1 + np.exp(-expected.clip(-30, 30)))
                curvature = curvature * expected * (1 - expected)
            # einsum adds in one order whatever the thread count, as a library's product may not.
            hessian = np.einsum("ij,ik->jk", free * curvature[:, None], free) + 1e-9 * np.eye(
                free.shape[1]
            )
            gradient = np.einsum("ij,i->j", free, self._weights * (self._targets - expected))
            step = np.linalg.solve(hessian, gradient)
            points[is_free] += step / max(1, np.abs(step).max() / 2 * self._is_logistic)
            if np.abs(step).max() < 1e-4:
                break
        return points

    def rounded(self, signs: Floats, unit: float) -> Floats:
        """Multiples of `unit`, apart from the first.

        A point with a sign of 1 or -1 must have it.
        """
        is_free, points = np.ones(len(signs), np.bool_), np.zeros(len(signs))
        while (wrong := (points := self.fitted(points, is_free)) * signs < 0).any():
            is_free[np.argmin(points * signs)] = False
            points[~is_free] = 0
        points[1:] = np.where(wrong, 0, np.rint(points / unit) * unit)[1:]
        return self.fitted(points, np.arange(len(signs)) == 0)


def round_unit(spread: float) -> float:
    """The power of ten that is fine enough for a quantity with that standard deviation."""
    return float(f"1e{math.floor(math.log10(spread / 20))}") if spread > 0 else 1.0
