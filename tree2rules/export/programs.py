"""What the Python and JavaScript modules have in common."""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from tree2rules.core.condition import Categories, Numbers, lower_bound, upper_bound
from tree2rules.core.decider import Decider
from tree2rules.core.schema import Feature, Outcome
from tree2rules.data.cells import MISSING_MARKS
from tree2rules.export.language import Expression, Language
from tree2rules.export.lower import Ask, lower

_KINDS = {float: "number", str: "text", int: "whole", bool: "flag"}


class Input(NamedTuple):
    variable: str
    key: str  # the column's name as a literal
    kind: str


def kind_of(feature: Feature) -> str:
    return _KINDS[feature.value_type] if feature.is_number or feature.values else "any"


def variables(features: Sequence[Feature], used: Sequence[int]) -> dict[int, str]:
    """ASCII names, which no normalisation can merge. The prefix keeps them off every keyword."""
    names: dict[str, int] = {}
    for position in used:
        name = "x_" + re.sub("[^a-z0-9]+", "_", features[position].name.lower()).strip("_")[:40]
        while name in names or name == "x_":
            name += str(position) if name.endswith("_") else f"_{position}"
        names[name] = position
    return {position: name for name, position in names.items()}


class Program(Language):
    """A missing number is NaN, and a missing category is the language's null."""

    NOT, NULL, IS, IS_NOT = "not ({})", "None", "is", "is not"
    IS_NAN, NUMBER = "isnan({})", "{}"

    def __init__(self, decider: Decider, literal: Callable[[Outcome], str]) -> None:
        super().__init__(decider.schema.features)
        self.decider, self.literal = decider, literal
        self.names = variables(self.features, decider.used_features)

    def compare(self, feature: int, operator: str, number: float) -> str:
        return f"{self.NUMBER.format(self.names[feature])} {operator} {self.literal(number)}"

    def is_missing(self, feature: int, missing: bool) -> Expression:
        name = self.names[feature]
        if not self.features[feature].is_number:
            return Expression(f"{name} {self.IS if missing else self.IS_NOT} {self.NULL}")
        test = self.IS_NAN.format(self.NUMBER.format(name))
        return Expression(test if missing else self.NOT.format(test))

    def guarded(self, ask: Ask, values: Expression) -> Expression:
        feature, condition, _ = ask
        if condition.missing == (isinstance(condition, Categories) and condition.others):
            return values
        if isinstance(condition, Numbers) and len(condition.cuts) == 1:
            opposite = lower_bound if condition.lowest else upper_bound
            return Expression(self.NOT.format(self.compare(feature, *opposite(condition.cuts[0]))))
        join = self.any_of if condition.missing else self.all_of
        return join([values, self.is_missing(feature, condition.missing)])

    def context(self, has_probabilities: bool) -> dict[str, Any]:
        decider, literal = self.decider, self.literal
        answers, target = decider.answers, decider.schema.target
        steps = lower(decider, np.arange(len(answers.outcome)))
        outcomes = [literal(outcome) for outcome in decider.outcomes]
        shares = None
        if has_probabilities and not target.is_quantity:
            shares = [", ".join(map(repr, row)) for row in answers.probabilities.tolist()]
        return {
            "target": literal(target.name),
            "outcome_type": type(decider.outcomes[0]).__name__,
            "classes": [literal(label) for label in target.classes],
            "inputs": [
                Input(name, literal(self.features[position].name), kind_of(self.features[position]))
                for position, name in self.names.items()
            ],
            "steps": [(d, self.test(asks) if asks else "", rule) for d, asks, rule in steps],
            "outcomes": outcomes,
            "rule_names": [literal(name) for name in answers.names],
            "shares": shares,
            "missing_marks": [literal(mark) for mark in sorted(MISSING_MARKS)],
            "categories": [
                (literal(feature.name), [literal(value) for value in feature.values])
                for feature in map(self.features.__getitem__, self.names)
                if kind_of(feature) == "text"
            ],
        }
