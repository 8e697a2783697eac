"""Labelled rows, counted by the rule that decides them."""

import math
from collections.abc import Collection, Sequence
from copy import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tree2rules.core.predictor import Predictor
from tree2rules.core.rule import ELSE, Rule, RuleSet
from tree2rules.core.schema import Outcome
from tree2rules.core.tree import Ints
from tree2rules.data.examples import known_examples, with_class_weights
from tree2rules.data.inputs import Data
from tree2rules.data.table import Table
from tree2rules.kinds.reading import loosely
from tree2rules.learn.fitted import counted_values
from tree2rules.logic.extract import by_label


def has_target(table: Table, predictor: Predictor, target: Any) -> bool:
    return target is not None or loosely(predictor.schema.target.name) in map(loosely, table.names)


def hand_written(
    rule_set: RuleSet, predictor: Predictor, present: Collection[Outcome]
) -> list[Rule]:
    """Rules with a word for a name, or or an outcome that is not `present` in the data;
    those without counts among others that have them; and those put in above others."""
    is_counted = any(rule.counts for rule in rule_set.rules)
    has_tree = predictor.router.tree.size > 1 and bool(rule_set.rules[-1].conditions)
    overrides = {rule_set.rules[n].name for n, _ in predictor.router.overrides if has_tree}
    # A rule without a name gets the lowest free number, so it stands above lower numbers.
    lowest_below = math.inf
    for rule in reversed([rule for rule in rule_set.rules if rule.name.isdecimal()]):
        if int(rule.name) > lowest_below and rule_set.rules[-1].name == ELSE:
            overrides.add(rule.name)
        lowest_below = min(lowest_below, int(rule.name))
    return [
        rule
        for rule in rule_set.rules
        if rule.conditions
        and (
            not rule.name.isdigit()
            or rule.name in overrides
            or (is_counted and rule.counts is None)
            or (bool(rule_set.schema.target.classes) and rule.outcome not in present)
        )
    ]


class Tally:
    """Classes that the data has and the model lacks are counted too."""

    def __init__(
        self,
        predictor: Predictor,
        data: Data,
        target: Any = None,
        weights: Any = None,
        class_weight: Any = None,
        needed: Sequence[int] | None = None,
    ) -> None:
        from tree2rules.runtime.predicting import Runner

        needed = predictor.used_features if needed is None else needed
        examples = known_examples(predictor.schema, needed, data, target, weights)
        self.examples, _ = with_class_weights(class_weight, examples)
        self.predictor, self._runner = predictor, Runner(predictor)
        # What the model says of each slot, and then what the rows in it are.
        self.reached, self.said = self._runner.answers(self.examples.matrix)
        self.values = counted_values(self.reached, self.said.outcome, self.examples)
        self.target = self.examples.schema.target
        self.weights = (
            np.ones(examples.n_rows) if self.examples.weights is None else self.examples.weights
        )

    @property
    def rules_reached(self) -> Ints:
        """Under a sum, `reached` has a slot for each row."""
        return self._runner.match(self.examples.matrix) if self.predictor.sum else self.reached

    def by_label(self) -> list[tuple[Any, Any]]:
        """Each rule's counts and weights."""
        values = counted_values(self.rules_reached, self.predictor.values.outcome, self.examples)
        size, tables = len(values.outcome), (values.counts, values.weights)
        counts, weights = (by_label(self.target, table, size) for table in tables)
        return list(zip(counts, weights, strict=True))

    def regrouped(self, reached: Ints, outcome: NDArray[Any]) -> "Tally":
        other = copy(self)
        other.reached, other.values = reached, counted_values(reached, outcome, self.examples)
        return other
