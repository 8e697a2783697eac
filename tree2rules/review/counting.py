"""Labelled rows, counted by the rule that decides them."""

import math
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from tree2rules.core.decider import Decider
from tree2rules.core.rule import ELSE, Rule, RuleSet
from tree2rules.core.schema import Outcome
from tree2rules.data.examples import known_examples, with_class_weights
from tree2rules.data.source import Data
from tree2rules.data.table import Table
from tree2rules.kinds.reading import loosely
from tree2rules.learn.fitted import counted_answers
from tree2rules.rules.extract import by_label


def has_target(table: Table, decider: Decider, target: Any) -> bool:
    return target is not None or loosely(decider.schema.target.name) in map(loosely, table.names)


def hand_written(rule_set: RuleSet, decider: Decider, present: Collection[Outcome]) -> list[Rule]:
    """Rules with a word for a name, or or an outcome that is not `present` in the data;
    those without counts among others that have them; and those put in above others."""
    is_counted = any(rule.counts for rule in rule_set.rules)
    has_tree = decider.tree.size > 1 and bool(rule_set.rules[-1].conditions)
    overrides = {rule_set.rules[n].name for n, _ in decider.overrides if has_tree}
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
        decider: Decider,
        data: Data,
        target: Any = None,
        weights: Any = None,
        class_weight: Any = None,
        needed: Sequence[int] | None = None,
    ) -> None:
        from tree2rules.core.evaluator import evaluator_of

        needed = decider.used_features if needed is None else needed
        examples = known_examples(decider.schema, needed, data, target, weights)
        self.examples, _ = with_class_weights(class_weight, examples)
        self.reached = evaluator_of(decider)(self.examples.matrix)
        self.answers = counted_answers(self.reached, decider.answers.outcome, self.examples)
        self.target = self.examples.schema.target
        self.weights = (
            np.ones(examples.n_rows) if self.examples.weights is None else self.examples.weights
        )

    def by_label(self) -> list[tuple[Any, Any]]:
        """Each rule's counts and weights."""
        size, tables = len(self.answers.outcome), (self.answers.counts, self.answers.weights)
        counts, weights = (by_label(self.target, table, size) for table in tables)
        return list(zip(counts, weights, strict=True))
