"""Why a row got its outcome, and which of a table's values the model had to stand in for."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np

from tree2rules.core.predictor import Predictor
from tree2rules.core.rule import ELSE, RuleSet, clauses
from tree2rules.core.schema import Outcome, Unseen
from tree2rules.core.slot_values import SlotValues
from tree2rules.core.sums import SUM
from tree2rules.core.tree import Floats, Ints
from tree2rules.data.table import Table
from tree2rules.kinds.table import spell_value
from tree2rules.kinds.words import spell, spell_rule_name
from tree2rules.language.notation import Notation
from tree2rules.logic.parts import ModelParts
from tree2rules.reports import Report, ReportTable

_MOST_GROUPS_IN_A_LINE, _MOST_GROUPS = 5, 40


@dataclass(frozen=True, repr=False)
class Explanation(Report):
    rule: str
    outcome: Outcome
    conditions: ReportTable
    probabilities: dict[Any, float] | None
    comments: tuple[str, ...]

    def parts(self) -> list[ReportTable | str]:
        heading = f"{spell(self.outcome)}, by {_title(self.rule)}"
        if self.probabilities:
            shares = (
                f"{spell(label)} {share:.1%}"
                for label, share in self.probabilities.items()
                if share
            )
            heading += f"  [{', '.join(shares)}]"
        return ["\n".join([*(f"#{line}" for line in self.comments), heading]), self.conditions]


def _title(name: str) -> str:
    special = {ELSE: "ELSE: no rule matches", SUM: "the sum"}
    return special.get(name) or f"RULE {spell_rule_name(name)}"


class Reasons:
    """Each condition of the rule that decides a row, beside the row's values."""

    def __init__(self, rule_set: RuleSet, table: Table, matrix: Floats) -> None:
        self._rule_set, self._table, self._matrix = rule_set, table, matrix
        self._notation = Notation(rule_set.schema)
        self._parts, self._values = cache(self._parts_of), cache(self._values_of)
        groups = rule_set.sum.groups if rule_set.sum else ()
        self._tests = cache(lambda number: groups[number].tests())

    def _parts_of(self, rule: int) -> list[tuple[str, list[str]]]:
        return [
            (self._notation.line((part,)), list(dict.fromkeys(c.feature for c in clauses((part,)))))
            for part in self._rule_set.rules[rule].conditions
        ]

    def _values_of(self, name: str) -> Sequence[str]:
        schema = self._rule_set.schema
        feature, cells = schema[name], self._matrix[:, schema.positions[name]].tolist()
        missing = "missing"
        if feature.missing_as is not None:
            missing += f", taken as {spell_value(feature, feature.missing_as)}"
        if feature.is_number:
            if feature.kind == "comparison":
                words = ["same", "greater" if feature.columns[0].is_number else "different", "less"]
                return [words[int(cell)] if cell == cell else "missing" for cell in cells]
            return [spell_value(feature, cell) if cell == cell else missing for cell in cells]
        stand_in = feature.unseen_stand_in
        unseen = (
            "unseen"
            if stand_in is None
            else (
                f"unseen, taken as {'missing' if isinstance(stand_in, Unseen) else spell(stand_in)}"
            )
        )
        typed = self._table.distinct(self._table.position(name))
        known = [spell(value) for value in feature.values]
        return [
            missing
            if code != code
            else known[int(code)]
            if code < len(known)
            else f"{spell(typed.values[position])} ({unseen})"
            for code, position in zip(cells, typed.codes.tolist(), strict=True)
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

    @cached_property
    def _additions(self) -> tuple[Ints, Floats]:
        """For each row and group: the slot, and its points toward the row's own outcome."""
        from tree2rules.logic.compile import compile_rules
        from tree2rules.runtime.predicting import Runner

        return Runner(compile_rules(self._rule_set)).additions(self._matrix)

    def points(self, row: int, most: int) -> list[tuple[str, str, float]]:
        """The groups that add most to a row, up or down: the test, the row's values, the points."""
        total, (slots, points) = self._rule_set.sum, self._additions
        assert total is not None
        lines = []
        for number in np.argsort(-np.abs(points[row]), kind="stable")[:most].tolist():
            if added := points.item(row, number):
                test = self._tests(number)[slots.item(row, number)]
                names = dict.fromkeys(clause.feature for clause in clauses(test))
                values = ", ".join(
                    f"{spell(n)} is " * (len(names) > 1) + self._values(n)[row] for n in names
                )
                text = self._notation.line(test) or f"GROUP {total.groups[number].name}, otherwise"
                lines.append((text, values, added))
        return lines

    def lines(self, reached: Ints) -> list[str]:
        """One line of text for each row."""
        lines = []
        for row, rule in enumerate(reached.tolist()):
            if self._rule_set.sum and rule == len(self._rule_set.rules) - 1:
                added = self.points(row, _MOST_GROUPS_IN_A_LINE)
                lines.append(
                    "; ".join(
                        f"{text} [{value}] adds {points:.4g}" for text, value, points in added
                    )
                    or "no group adds points"
                )
                continue
            test = " AND ".join(f"{text} [{value}]" for text, value in self.conditions(rule, row))
            lines.append(_title(self._rule_set.rules[rule].name) + (test and f": {test}"))
        return lines


def explain_row(
    model: ModelParts, reasons: Reasons, index: int, said: SlotValues, slot: int
) -> Explanation:
    """The row reached the rule at `index`, and that slot of what the model said."""
    rule, classes, shares = model.rule_set.rules[index], model.predictor.schema.target.classes, None
    if model.has_probabilities:
        shares = dict(zip(classes, said.probabilities[slot].tolist(), strict=True))
    conditions = ReportTable(("condition", "value"), reasons.conditions(index, 0))
    if said.scores is not None and index == len(model.rule_set.rules) - 1:
        title = f"Score {', '.join(f'{score:.6g}' for score in said.scores[slot])}"
        conditions = ReportTable(
            ("condition", "value", "points"), reasons.points(0, _MOST_GROUPS), title
        )
    outcome = classes[said.outcome.item(slot)] if classes else said.outcome.item(slot)
    return Explanation(rule.name, outcome, conditions, shares, rule.comments)


def count_unusual(predictor: Predictor, matrix: Floats) -> Ints:
    """For each feature that the model reads: how many values are missing, and how many unseen."""
    counts = np.zeros((len(predictor.used_features), 2), np.int64)
    for row, position in enumerate(predictor.used_features):
        feature, cells = predictor.schema.features[position], matrix[:, position]
        counts[row, 0] = np.count_nonzero(cells != cells)
        counts[row, 1] = 0 if feature.is_number else np.count_nonzero(cells == len(feature.values))
    return counts


def unusual_table(predictor: Predictor, counts: Ints) -> ReportTable:
    names = [predictor.schema.features[position].name for position in predictor.used_features]
    rows = [(name, *pair) for name, pair in zip(names, counts.tolist(), strict=True) if any(pair)]
    return ReportTable(("column", "missing", "unseen"), rows)
