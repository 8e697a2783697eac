"""A sum has no rule that decides a row, so reports group its rows by what it says of them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tree2rules.core.predictor import Predictor
from tree2rules.core.schema import Outcome
from tree2rules.core.slot_values import SlotValues
from tree2rules.core.tree import Floats, Ints
from tree2rules.review.counting import Tally


class Bands:
    """The overrides, then tenths of the first table's rows. With more classes, one for each."""

    def __init__(self, predictor: Predictor, said: SlotValues, sought: object) -> None:
        self._n_overrides, classes = len(predictor.outcomes) - 1, predictor.schema.target.classes
        self._position = classes.index(sought) if sought in classes else None
        self._is_by_class = bool(classes) and self._position is None
        outcomes: Any = np.arange(len(classes))
        names = [f"answers {label}" for label in classes]
        if not self._is_by_class:
            measure = self._measure(said)
            tenths = np.quantile(measure, np.linspace(0.1, 0.9, 9)).tolist()
            edges = np.unique([float(f"{edge:.3g}") for edge in tenths])
            # Many rows share a score, so several tenths may have no row between them.
            rows_up_to = np.sort(measure).searchsorted(edges, "right")
            has_rows = (np.diff(rows_up_to, prepend=0) > 0) & (rows_up_to < len(measure))
            self._edges = edges[has_rows] if has_rows.any() else edges[-1:]
            word = "probability" if classes else predictor.schema.target.name
            names = [f"{word} <= {edge:g}" for edge in self._edges] + [
                f"{word} > {self._edges[-1]:g}"
            ]
            bands, size = self._bands(said), len(names)
            outcomes = np.bincount(bands, said.outcome, size) / np.maximum(
                np.bincount(bands, None, size), 1
            )
            if classes:
                outcomes = [
                    np.bincount(said.outcome[bands == n], minlength=1).argmax() for n in range(size)
                ]
        self._outcomes: NDArray[Any] = np.append(predictor.values.outcome[:-1], outcomes)
        shown: list[Outcome] = [classes[n] if classes else n for n in self._outcomes.tolist()]
        self.labels = list(zip([*predictor.values.names[:-1], *names], shown, strict=True))

    def _measure(self, said: SlotValues) -> Floats:
        return said.outcome if self._position is None else said.probabilities[:, self._position]

    def _bands(self, said: SlotValues) -> Ints:
        return said.outcome if self._is_by_class else self._edges.searchsorted(self._measure(said))

    def of_rows(self, rules: Ints, said: SlotValues) -> Ints:
        return np.where(rules < self._n_overrides, rules, self._n_overrides + self._bands(said))

    def regrouped(self, tally: Tally) -> Tally:
        return tally.regrouped(self.of_rows(tally.rules_reached, tally.said), self._outcomes)
