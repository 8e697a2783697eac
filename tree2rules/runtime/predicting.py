"""A predictor's answers for a matrix of rows."""

from collections.abc import Callable
from functools import cached_property
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tree2rules.core.outputs import as_array, output_columns
from tree2rules.core.predictor import Predictor
from tree2rules.core.slot_values import SlotValues
from tree2rules.core.sums import Group, Sum
from tree2rules.core.tree import Floats, Ints
from tree2rules.runtime.evaluator import Evaluator
from tree2rules.runtime.sweep import Sweeper, can_sweep
from tree2rules.runtime.threads import USUAL_THREADS

_Adder = Callable[[NDArray[Any], Floats], None]


class Answers(NamedTuple):
    reached: Ints  # for each row, its slot in `values`
    values: SlotValues


class Runner:
    def __init__(self, predictor: Predictor) -> None:
        self._predictor = predictor
        self.match = Evaluator(predictor.router, USUAL_THREADS)

    @cached_property
    def _adders(self) -> list[_Adder]:
        """In the order of the groups, since the order of additions shows in the last digit."""
        assert self._predictor.sum is not None
        total, adders = self._predictor.sum, list[_Adder]()
        for (is_small, _), run in groupby(total.groups, lambda g: (can_sweep(g), g.score is None)):
            groups = list(run)
            if is_small and (sweeper := Sweeper(groups)).fits:
                adders.append(sweeper.add_to)
            else:
                adders += [_adder_of(group, total) for group in groups]
        return adders

    def scores(self, matrix: Floats) -> Floats:
        total = self._predictor.sum
        assert total is not None
        start = np.array(total.start, np.float32 if total.is_float32 else np.float64)
        totals = start[:, None].repeat(len(matrix), axis=1)
        for add in self._adders:
            add(totals, matrix)
        return total.finished(totals.T.astype(np.float64, copy=False))

    def outcomes(self, matrix: Floats) -> NDArray[Any]:
        """Each row's quantity, or the position of its class."""
        values, total = self._predictor.values, self._predictor.sum
        if total is None:
            return values.outcome.take(self.match(matrix))
        return self._overridden(total.outcomes(self.scores(matrix)), values.outcome, matrix)

    @cached_property
    def _label_of_slot(self) -> NDArray[Any]:
        return output_columns(self._predictor, ["prediction"])[0].values

    def labels(self, matrix: Floats) -> NDArray[Any]:
        """Each row's class or quantity."""
        predictor, by_slot = self._predictor, self._label_of_slot
        if predictor.sum:
            classes, outcomes = predictor.schema.target.classes, self.outcomes(matrix)
            return as_array(classes).take(outcomes) if classes else outcomes
        if by_slot.dtype.kind in "if" and len(matrix) > predictor.router.tree.size:
            return self.match.giving(by_slot)(matrix).view(by_slot.dtype)
        return by_slot.take(self.match(matrix))

    def probabilities(self, matrix: Floats) -> Floats:
        shares, total = self._predictor.values.probabilities, self._predictor.sum
        if total is None:
            return shares.take(self.match(matrix), axis=0)
        summed = total.probabilities(self.scores(matrix), shares.shape[1])
        return self._overridden(summed, shares, matrix)

    def _overridden(
        self, by_row: NDArray[Any], by_slot: NDArray[Any], matrix: Floats
    ) -> NDArray[Any]:
        if len(by_slot) > 1:
            slots = self.match(matrix)
            is_overridden = slots != len(by_slot) - 1
            by_row[is_overridden] = by_slot[slots[is_overridden]]
        return by_row

    def additions(self, matrix: Floats) -> tuple[Ints, Floats]:
        """For each row and group: its slot, and its points.

        Of several scores, the highest counts.
        """
        total = self._predictor.sum
        assert total is not None
        slots = np.zeros((len(matrix), len(total.groups)), np.int64)
        points, highest = np.zeros(slots.shape), self.scores(matrix).argmax(axis=1)
        for number, group in enumerate(total.groups):
            slots[:, number] = reached = Evaluator(group.router)(matrix)
            if group.score is None:
                points[:, number] = group.points[reached, highest]
            else:
                points[:, number] = group.points[reached, 0] * (highest == group.score)
        return slots, points

    def answers(self, matrix: Floats) -> Answers:
        """Everything about each row. Under a sum, each row has a slot of its own."""
        values, total, slots = self._predictor.values, self._predictor.sum, self.match(matrix)
        if total is None:
            return Answers(slots, values)
        scores, shares = self.scores(matrix), None
        if total.classes:
            shares = total.probabilities(scores, values.counts.shape[1])
            shares = self._overridden(shares, values.probabilities, matrix)
        outcome = self._overridden(total.outcomes(scores), values.outcome, matrix)
        names = np.array(values.names, object)[slots].tolist()
        counts = np.zeros((len(matrix), values.counts.shape[1]), np.int64)
        by_row = SlotValues(outcome, counts, None, names, scores, shares)
        return Answers(np.arange(len(matrix)), by_row)


def _adder_of(group: Group, total: Sum) -> _Adder:
    match, scores = Evaluator(group.router), group.scores(total.n_scores)

    def add(totals: NDArray[Any], matrix: Floats) -> None:
        slots = match(matrix)
        for score, points in zip(scores, group.points.T, strict=True):
            totals[score] += points.take(slots)

    return add
