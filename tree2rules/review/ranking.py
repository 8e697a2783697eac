"""How well a model's rates put the rows of one class first."""

from dataclasses import dataclass

import numpy as np

from tree2rules.core.tree import Floats


@dataclass(frozen=True, eq=False)
class Ranking:
    """Running shares, from zero, as rules are taken from the highest rate down.

    Rows of equal rate have no order, so every measure draws a straight line through them.
    """

    flagged: Floats  # of all rows
    caught: Floats  # of the rows that have the class
    false_alarms: Floats  # of the rows that do not

    @staticmethod
    def of(rates: Floats, hits: Floats, others: Floats) -> "Ranking":
        """For each rule: the rate that the model gives, and its rows with and without the class."""
        places = np.unique(-rates, return_inverse=True)[1]
        running = (
            np.append(0, np.bincount(places, rows).cumsum())
            for rows in (hits + others, hits, others)
        )
        return Ranking(*(sums / (sums[-1] or np.nan) for sums in running))

    @property
    def auc(self) -> float:
        """The chance that a row with the class is ranked above one without."""
        return float(np.trapezoid(self.caught, self.false_alarms))

    @property
    def ks(self) -> float:
        """The widest gap between the share caught and the share of false alarms."""
        return float(np.max(self.caught - self.false_alarms))

    def caught_in_top(self, share: float) -> float:
        return float(np.interp(share, self.flagged, self.caught))
