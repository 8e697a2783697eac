"""What the user demands of a tree, checked on the whole table."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from tree2rules.core.predictor import Predictor
from tree2rules.core.tree import Tree
from tree2rules.data.examples import Examples
from tree2rules.learn.cutoff import Cutoff
from tree2rules.learn.fitted import fitted_to
from tree2rules.logic.monotone import violations


@dataclass(frozen=True)
class Constraints:
    max_depth: int | None = None
    max_leaves: int | None = None
    min_leaf: int | None = None
    first_split: int | None = None  # a feature's position
    monotone: Mapping[str, str] = field(default_factory=dict)
    positive: int | None = None  # the class whose probability is monotone
    cutoff: Cutoff | None = None

    def are_met_by(self, tree: Tree, examples: Examples) -> bool:
        """Whether the leaves are large enough, and their real rates or means are monotone."""
        fitted = fitted_to(tree, examples)
        if fitted.rows.min() < (self.min_leaf or 1) and tree.size > 1:
            return False
        return not self.monotone or self._is_monotone(fitted.predictor(examples.schema, examples))

    def _is_monotone(self, predictor: Predictor) -> bool:
        answers = predictor.values
        measures = [answers.outcome]
        if self.positive is not None:
            is_positive = (answers.outcome == self.positive).astype(np.float64)
            measures = [answers.probabilities[:, self.positive], is_positive]
        return not any(any(violations(predictor, values, self.monotone)) for values in measures)
