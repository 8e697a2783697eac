"""The figures of the review page: on labelled rows, on rows alone, or as the model was counted."""

from dataclasses import replace
from typing import Any

import numpy as np

from tree2rules.data.encode import Encoder
from tree2rules.data.table import Table
from tree2rules.learn.cutoff import class_position, usual_positive
from tree2rules.logic.parts import ModelParts
from tree2rules.review import scores
from tree2rules.review.counting import Tally, has_target
from tree2rules.review.ranking import Ranking
from tree2rules.runtime.predicting import Runner
from tree2rules.targets.outline import shown

_MOST_POINTS = 200  # of the gains chart
_SHUFFLED_ROWS = 10_000


class Figures:
    def __init__(self, model: ModelParts, table: Table | None, target: Any, positive: Any) -> None:
        self._model, predictor, self._runner = model, model.predictor, Runner(model.predictor)
        self.target, size = predictor.schema.target, len(predictor.outcomes)
        self.tally = None
        self.counts = predictor.values.counts * (not model.stale)  # by rule and true class
        self.rows = self.counts.sum(axis=1)
        self.answered = (
            np.bincount(predictor.values.outcome, self.rows) if self.target.classes else None
        )
        if table is not None and has_target(table, predictor, target):
            self.tally = tally = Tally(predictor, table, target)
            self.target, matrix = tally.target, tally.examples.matrix
            self.counts = tally.regrouped(
                tally.rules_reached, predictor.values.outcome
            ).values.counts
        elif table is not None:
            matrix = Encoder(predictor.schema.features, predictor.used_features)(table)
            self.counts = self.counts * 0
        if table is not None:
            self.rows = np.bincount(self._runner.match(matrix), minlength=size)
            self.answered = (
                np.bincount(self._runner.outcomes(matrix)) if self.target.classes else None
            )
        elif predictor.sum:  # its counts do not say what it answered
            self.rows, self.counts, self.answered = self.rows * 0, self.counts * 0, None
        self.totals = self.counts.sum(axis=0)
        self.positive = None if positive is None else class_position(self.target, positive)
        if positive is None and self.target.classes and self.totals.any():
            self.positive = usual_positive(self.target, self.totals)

    @property
    def sought(self) -> Any:
        return None if self.positive is None else self.target.classes[self.positive]

    @property
    def ranking(self) -> Ranking | None:
        if self.positive is None or not 0 < self.totals[self.positive] < self.totals.sum():
            return None
        if self.tally:
            rates = self.tally.said if self._model.has_probabilities else None
            return scores.ranking_of(self.tally, rates, self.positive)
        hits = self.counts[:, self.positive].astype(np.float64)
        return Ranking.of(
            self._model.predictor.values.probabilities[:, self.positive], hits, self.rows - hits
        )

    def gains(self) -> dict[str, Any] | None:
        if (ranking := self.ranking) is None:
            return None
        kept = np.unique(np.linspace(0, len(ranking.flagged) - 1, _MOST_POINTS).round().astype(int))
        return {
            "flagged": ranking.flagged[kept].tolist(),
            "caught": ranking.caught[kept].tolist(),
            "rate": float(self.totals[self.positive] / self.totals.sum()),
            "label": shown(self.sought),
        }

    def counted_predictor(self) -> Any:
        """With these counts, for drawing the tree."""
        predictor = self._model.predictor
        values = replace(predictor.values, counts=self.counts, weights=None)
        return replace(
            predictor, schema=replace(predictor.schema, target=self.target), values=values
        )

    def confusion(self) -> tuple[list[str], list[tuple[str, list[int]]]] | None:
        """The answers that occur, and for each true class its rows by answer."""
        if not self.tally or not self.target.classes:
            return None
        matrix, names = (
            scores.confusion(self.tally).astype(int),
            list(map(shown, self.target.classes)),
        )
        said = np.flatnonzero(matrix.sum(axis=0) + matrix.sum(axis=1)).tolist()
        lines = [
            (name, line[said].tolist())
            for name, line in zip(names, matrix, strict=True)
            if line.any()
        ]
        return [names[n] for n in said], lines

    def importance(self) -> list[tuple[str, float]]:
        """How much the squared error grows when one feature is shuffled, with the largest as
        100."""
        if not self.tally:
            return []
        examples, predictor, generator = (
            self.tally.examples,
            self._model.predictor,
            np.random.default_rng(0),
        )
        rows = np.resize(
            generator.permutation(examples.n_rows), _SHUFFLED_ROWS
        )  # repeats steady it
        matrix, truth = examples.matrix[rows], examples.targets[rows]

        def error() -> float:
            if not self._model.has_probabilities:
                said = self._runner.outcomes(matrix)
                return float(np.mean(said != truth if self.target.classes else (said - truth) ** 2))
            shares = self._runner.probabilities(matrix)
            return float(((shares - (truth[:, None] == np.arange(shares.shape[1]))) ** 2).sum())

        base, rises = error(), {}
        for position in predictor.used_features:
            cells = matrix[:, position].copy()
            matrix[:, position] = generator.permutation(cells)
            rises[shown(predictor.schema.features[position].name)] = max(error() - base, 0.0)
            matrix[:, position] = cells
        largest = max(rises.values(), default=0) or 1
        return sorted(
            ((name, 100 * rise / largest) for name, rise in rises.items()),
            key=lambda each: -each[1],
        )
