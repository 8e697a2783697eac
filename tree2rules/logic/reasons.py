"""The outputs `matches` and `reasons`, as labelled tests that every target can run."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tree2rules.core.errors import ModelError
from tree2rules.core.rule import ELSE, Test
from tree2rules.core.sums import Sum
from tree2rules.language.notation import Notation
from tree2rules.logic.parts import ModelParts

LISTED_OUTPUTS = ("matches", "reasons")
MOST_REASONS = 3


class Listing(NamedTuple):
    """A row's text is that of its slot or, where that is None, the labels of the tests it
    passes."""

    by_slot: list[str | None]
    tests: list[tuple[Test, str]]
    separator: str = ","
    most: int | None = None  # how many labels, from the first

    @property
    def slot_texts(self) -> NDArray[np.object_]:
        return np.array([text or "" for text in self.by_slot], object)


def listing_of(model: ModelParts, kind: str) -> Listing:
    rule_set, total = model.rule_set, model.predictor.sum
    rules = rule_set.rules[: -1 if total else None]
    if kind == "matches":
        if model.written is None:  # the leaves of a tree never overlap
            return Listing([rule.name for rule in rules], [])
        tests = [(rule.conditions, rule.name) for rule in rules if rule.name != ELSE]
        return Listing([None if tests else ""] * len(rule_set.rules), tests)
    notation = Notation(rule_set.schema)
    texts: list[str | None] = [
        notation.line(rule.conditions) or "no rule matches" for rule in rules
    ]
    if total is None:
        return Listing(texts, [])
    tests = _additions(total, notation)
    has_trees = any(group.is_tree for group in total.groups)
    return Listing([*texts, None if tests else ""], tests, "; " if has_trees else ",", MOST_REASONS)


def _additions(total: Sum, notation: Notation) -> list[tuple[Test, str]]:
    """Each line that adds toward the class that DECIDE names, the largest first.

    The trees of an imported model have only numbers for names, so their conditions stand instead.
    """
    if total.n_scores > 1:
        raise ModelError("reasons need a sum with one score. Use explain for one with several.")
    is_against = total.decision is not None and total.decision.chosen != total.classes[0]
    toward = (-1 if is_against else 1) * np.sign(total.times * total.link.line[0])
    found = []
    for group in total.groups:
        added = (toward * group.points[:, 0]).tolist()
        for test, points in zip(group.exclusive_tests(), added, strict=True):
            if points > 0:
                found.append((points, test, notation.line(test) if group.is_tree else group.name))
    return [(test, label) for _, test, label in sorted(found, key=lambda each: -each[0])]
