"""Why a row got its outcome, and which of a table's values the model had to stand in for."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from tree2rules.core.decider import Decider
from tree2rules.core.rule import ELSE, RuleSet, clauses
from tree2rules.core.schema import Outcome
from tree2rules.core.sheet import Report, Sheet
from tree2rules.core.tree import Floats, Ints
from tree2rules.data.table import Table
from tree2rules.rules.notation import Notation
from tree2rules.rules.words import spell, spell_rule_name


@dataclass(frozen=True, repr=False)
class Explanation(Report):
    rule: str
    outcome: Outcome
    conditions: Sheet
    probabilities: dict[Any, float] | None
    comments: tuple[str, ...]

    def parts(self) -> list[Sheet | str]:
        heading = f"{spell(self.outcome)}, by {_title(self.rule)}"
        if self.probabilities:
            shares = (
                f"{spell(label)} {own:.1%}" for label, own in self.probabilities.items() if own
            )
            heading += f"  [{', '.join(shares)}]"
        return ["\n".join([*(f"#{line}" for line in self.comments), heading]), self.conditions]


def _title(name: str) -> str:
    return "ELSE: no rule matches" if name == ELSE else f"RULE {spell_rule_name(name)}"


class Reasons:
    """Each condition of the rule that decides a row, beside the row's values."""

    def __init__(self, rule_set: RuleSet, table: Table, matrix: Floats) -> None:
        self._rule_set, self._table, self._matrix = rule_set, table, matrix
        self._notation = Notation(rule_set.schema)
        self._parts, self._values = cache(self._parts_of), cache(self._values_of)

    def _parts_of(self, rule: int) -> list[tuple[str, list[str]]]:
        return [
            (self._notation.line((part,)), list(dict.fromkeys(c.feature for c in clauses((part,)))))
            for part in self._rule_set.rules[rule].conditions
        ]

    def _values_of(self, name: str) -> Sequence[str]:
        schema = self._rule_set.schema
        feature, cells = schema[name], self._matrix[:, schema.positions[name]].tolist()
        if feature.is_number:
            return [spell(cell) if cell == cell else "missing" for cell in cells]
        typed = self._table.distinct(self._table.position(name))
        known = [spell(value) for value in feature.values]
        return [
            "missing"
            if code != code
            else known[int(code)]
            if code < len(known)
            else f"{spell(typed.values[own])} (unseen)"
            for code, own in zip(cells, typed.codes.tolist(), strict=True)
        ]

    def conditions(self, rule: int, row: int) -> list[tuple[str, str]]:
        return [
            (
                text,
                ", ".join(
                    f"{spell(n)} is " * (len(names) > 1) + self._values(n)[row] for n in names
                ),
            )
            for text, names in self._parts(rule)
        ]

    def lines(self, reached: Ints) -> list[str]:
        """One line of text for each row."""
        lines = []
        for row, rule in enumerate(reached.tolist()):
            test = " AND ".join(f"{text} [{value}]" for text, value in self.conditions(rule, row))
            lines.append(_title(self._rule_set.rules[rule].name) + (test and f": {test}"))
        return lines


def explain_row(rule_set: RuleSet, decider: Decider, reasons: Reasons, index: int) -> Explanation:
    rule, classes, shares = rule_set.rules[index], decider.schema.target.classes, None
    if classes and not rule_set.stale:
        shares = dict(zip(classes, decider.answers.probabilities[index].tolist(), strict=True))
    conditions = Sheet(("condition", "value"), reasons.conditions(index, 0))
    return Explanation(rule.name, rule.outcome, conditions, shares, rule.comments)


def count_unusual(decider: Decider, matrix: Floats) -> Ints:
    """For each feature that the model reads: how many values are missing, and how many unseen."""
    counts = np.zeros((len(decider.used_features), 2), np.int64)
    for row, position in enumerate(decider.used_features):
        feature, cells = decider.schema.features[position], matrix[:, position]
        counts[row, 0] = np.count_nonzero(cells != cells)
        counts[row, 1] = 0 if feature.is_number else np.count_nonzero(cells == len(feature.values))
    return counts


def unusual_sheet(decider: Decider, counts: Ints) -> Sheet:
    names = [decider.schema.features[position].name for position in decider.used_features]
    rows = [(name, *own) for name, own in zip(names, counts.tolist(), strict=True) if any(own)]
    return Sheet(("column", "missing", "unseen"), rows)
