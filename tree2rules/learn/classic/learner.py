"""ID3, C4.5 and CART from end to end: grow, stop early and prune."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from tree2rules.core.errors import DataError
from tree2rules.core.predictor import Predictor
from tree2rules.core.schema import Feature, Schema
from tree2rules.core.tree import Ints
from tree2rules.data.examples import Examples
from tree2rules.learn.classic.grow import Grower, Level
from tree2rules.learn.fitted import Fitted, leaves_of
from tree2rules.learn.folds import folds
from tree2rules.learn.pruning import bottom_up, size
from tree2rules.learn.pruning.apply import Evidence, prune
from tree2rules.learn.pruning.cost_complexity import Curve
from tree2rules.learn.settings import Growth, Pruning
from tree2rules.learn.stand_ins import follow_stand_ins, with_stand_ins

N_FOLDS = 5
_ENOUGH_TO_CHOOSE = 30_000  # held-out rows; more would not change the choice of alpha
_SMALLEST_TO_VALIDATE = 10  # rows; on fewer, cross-validation is noise


@dataclass(frozen=True)
class Recipe:
    growth: Growth
    pruning: Pruning
    validation: Examples | None = None
    stop_early: bool = False


class Result(NamedTuple):
    fitted: Fitted
    grown: Fitted
    curve: Curve | None


class ClassicLearner:
    def __init__(self, examples: Examples, recipe: Recipe) -> None:
        self._examples, self._recipe = examples, recipe
        self._features: tuple[Feature, ...] = ()

    def fit(self, observer: Callable[[Grower, Level], None] | None = None) -> Result:
        examples, recipe = self._examples, self._recipe
        rows = np.arange(examples.n_rows)
        validation, pruning = recipe.validation, recipe.pruning
        if validation is None and (recipe.stop_early or pruning.method == "reduced-error"):
            if len(rows) < 3:
                raise DataError("there are too few rows to hold some out for validation")
            rows, held_out = next(folds(examples, rows, 3))
            validation = examples.subset(held_out)
        grown, preference = self._grow(rows, observer)
        fitted = self._stopped(grown, validation)

        def regrown() -> Iterator[tuple[Fitted, Examples]]:
            if len(rows) >= _SMALLEST_TO_VALIDATE:
                for kept, tested in folds(examples, rows, N_FOLDS, _ENOUGH_TO_CHOOSE):
                    yield self._stopped(self._grow(kept)[0], validation), examples.subset(tested)

        growth = recipe.growth
        evidence = Evidence(
            growth.criterion, preference, growth.is_multiway, (examples, rows), validation, regrown
        )
        fitted, curve = prune(fitted, pruning, evidence)
        if pruning.method == "error-based":
            fitted = replace(fitted, tree=follow_stand_ins(fitted.tree, self._features))
        if growth.algorithm == "id3" and growth.min_leaf > 1:  # it had counted fractions as rows
            reached = np.bincount(leaves_of(fitted.tree, examples.matrix), None, fitted.tree.size)
            fitted = replace(fitted, rows=fitted.tree.summed_up(reached))
            fitted = fitted.collapsed(size.with_small_leaves(fitted, growth.min_leaf))
        return Result(fitted, grown, curve)

    @property
    def schema(self) -> Schema:
        return Schema(self._features, self._examples.schema.target)

    def _grow(
        self, rows: Ints, observer: Callable[[Grower, Level], None] | None = None
    ) -> tuple[Fitted, Ints]:
        grower = Grower(self._examples, self._recipe.growth, rows, observer)
        self._features = self._features or with_stand_ins(self._examples, grower.columns.medians)
        fitted = grower.grow()
        tree = follow_stand_ins(fitted.tree, self._features)
        return replace(fitted, tree=tree), grower.preference

    def _stopped(self, fitted: Fitted, validation: Examples | None) -> Fitted:
        """Stopping early gives the tree that cutting the full one back does."""
        growth = self._recipe.growth
        if self._recipe.stop_early and validation is not None:
            is_leaf = bottom_up.without_validation_gain(fitted, validation)
            is_leaf[0] &= growth.first_split is None
            fitted = fitted.collapsed(is_leaf)
        if growth.max_leaves is not None and fitted.n_leaves > growth.max_leaves:
            gains = fitted.saved_by_split(fitted.impurity(growth.criterion))
            nothing = np.ones(fitted.tree.size, np.bool_)
            fitted = fitted.collapsed(size.best_first(fitted, gains, growth.max_leaves, nothing))
        return fitted

    def predictor(self, fitted: Fitted) -> Predictor:
        examples, recipe = self._examples, self._recipe
        # The grower's own sums are the counts, unless they are weighted or of other rows.
        has_counts = (
            examples.weights is None
            and not fitted.is_quantity
            and fitted.weight[0] == examples.n_rows
            and not recipe.growth.is_multiway
        )
        return fitted.predictor(self.schema, None if has_counts else examples)
