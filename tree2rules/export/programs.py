"""What the Python and JavaScript modules have in common."""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from tree2rules.core.condition import Categories, Numbers, lower_bound, upper_bound
from tree2rules.core.decider import Decider
from tree2rules.core.outputs import FORMULA
from tree2rules.core.schema import Feature, Outcome
from tree2rules.export.expressions import Expression
from tree2rules.export.language import Language
from tree2rules.export.lower import Ask, lower
from tree2rules.kinds.cells import MISSING_MARKS, NUMBER, PADDING


class Input(NamedTuple):
    variable: str
    key: str  # the column's name as a literal
    kind: str
    categories: list[str]
    spellings: list[tuple[str, str]] | None  # if it is folded: each folded text, and its category
    compares_integers: bool  # whether an integer can be compared without becoming a float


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
    IS_NAN = "isnan({})"

    def __init__(self, decider: Decider, literal: Callable[[Outcome], str]) -> None:
        super().__init__(decider.schema.features)
        self.decider, self.literal = decider, literal
        self.names = variables(self.features, decider.used_features)

    def compare(self, feature: int, operator: str, number: float) -> str:
        return f"{self.names[feature]} {operator} {self.literal(number)}"

    def is_missing(self, feature: int, missing: bool) -> Expression:
        name = self.names[feature]
        if not self.features[feature].is_number:
            return Expression(f"{name} {self.IS if missing else self.IS_NOT} {self.NULL}")
        test = self.IS_NAN.format(name)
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
            "inputs": list(map(self._input, self.names)),
            "steps": [(d, self.test(asks) if asks else "", rule) for d, asks, rule in steps],
            "outcomes": outcomes,
            "rule_names": [literal(name) for name in answers.names],
            "shares": shares,
            "missing_marks": list(map(literal, MISSING_MARKS)),
            "number_pattern": literal(NUMBER),
            "padding": literal(PADDING),
            "formula_pattern": literal(FORMULA),
        }

    def _input(self, position: int) -> Input:
        feature, literal = self.features[position], self.literal
        categories = [literal(value) for value in feature.values] if feature.kind == "text" else []
        spellings = None
        if feature.is_folded:
            spellings = [(literal(text), categories[n]) for text, n in feature.spellings.items()]
        is_small = all(abs(cut) < 2**52 for cut in self.decider.cuts(position))
        name = self.names[position]
        return Input(name, literal(feature.name), feature.kind, categories, spellings, is_small)
