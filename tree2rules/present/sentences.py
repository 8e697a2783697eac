"""Conditions in plain words."""

import re
from functools import cache
from typing import Any

from tree2rules.core.condition import Categories, Condition
from tree2rules.core.rule import AnyOf, Clause, Test
from tree2rules.core.schema import Schema
from tree2rules.language.cells import condition_cell
from tree2rules.language.notation import condition_terms
from tree2rules.targets.outline import shown


class Sentences:
    def __init__(self, schema: Schema, words: dict[str, str]) -> None:
        self._schema, self._words = schema, words
        self._known: dict[tuple[str, Condition], str] = {}
        self._of_part = cache(self._sentence)

    def phrase(self, name: str, condition: Condition) -> str:
        """Without the feature's name: "at most 6, or blank"."""
        if (name, condition) not in self._known:
            self._known[name, condition] = self._phrase(name, condition).strip()
        return self._known[name, condition]

    def _phrase(self, name: str, condition: Condition) -> str:
        feature, words = self._schema[name], self._words
        if not condition[0]:
            return f"{words['=' if condition.missing else 'not']} {words['blank']}"
        stand_in: Any = feature.missing_as
        is_implied = stand_in is not None and condition.passes(stand_in)
        ending = ""
        if condition.missing != is_implied:
            ending = words["or_blank" if condition.missing else "not_blank"]
        if isinstance(condition, Categories):
            values, negated = feature.in_order(condition.listed), condition.others
            rest = [value for value in feature.values if value not in condition.listed]
            if (
                negated
                and 0 < len(rest) <= len(values)
                and (feature.unseen_as is not None or feature.kind == "flag")
            ):
                values, negated = rest, False
            word = ("none_of" if negated else "one_of") if values[1:] else "not" if negated else "="
            return f"{words[word]} {words['comma'].join(map(shown, values))}{ending}"
        if (cell := condition_cell(feature, condition.with_missing(is_implied))) is None:
            return " AND ".join(condition_terms(feature, condition))
        text = re.sub(r"(?:^|(?<= and ))([<>]=?)", lambda sign: words[sign[0]], cell)
        return text.replace(" and ", words["and"]) + ending

    def of_test(self, test: Test) -> list[str]:
        """The parts that must all hold."""
        return list(map(self._of_part, test))

    def _sentence(self, part: Clause | AnyOf) -> str:
        if isinstance(part, AnyOf):
            return "(" + self._words["or"].join(map(self.joined, part.options)) + ")"
        if self._schema[part.feature].kind == "comparison":
            return self.phrase(*part)
        return self._words["is"].format(shown(part.feature), self.phrase(*part))

    def joined(self, test: Test) -> str:
        return self._words["and"].join(self.of_test(test)) or self._words["other_cases"]
