"""A sum of rules as SQL. Points are added in the groups' order, so the sum is the model's own."""

import sys
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from tree2rules.core.condition import upper_bound
from tree2rules.core.errors import ExportError, option
from tree2rules.core.predictor import Predictor
from tree2rules.core.sums import Group
from tree2rules.targets.sql.cases import Arm, Sql
from tree2rules.targets.sql.stages import Stages

_GROUPS_AT_ONCE = 100  # engines nest an expression 1,000 deep at most, and plan long ones slowly
_MOST_INLINE = 500
_LARGEST_EXPONENT = 700.0  # PostgreSQL stops where exp overflows or underflows
_FENCE = "LIMIT -1 OFFSET 0"  # keeps SQLite from merging a subquery into its user


def _as_float32(name: str) -> str:
    """Veltkamp's split, since SQLite has no float32. The factor is 2**29 + 1."""
    return f"({name} * 536870913.0 - ({name} * 536870913.0 - {name}))"


class SumSql:
    def __init__(self, predictor: Predictor, sql: Sql, stages: Stages) -> None:
        assert predictor.sum is not None
        self._sum, self._sql, self._stages = predictor.sum, sql, stages
        self._classes, self._dialect = predictor.schema.target.classes, sql.dialect

    def _parts(self, score: int) -> list[tuple[Group, int]]:
        """The groups that add to a score, each with its column of points."""
        n_scores = self._sum.n_scores
        return [
            (g, g.scores(n_scores).index(score))
            for g in self._sum.groups
            if g.score in (None, score)
        ]

    def _points(self, sql: Sql, part: tuple[Group, int], used_depth: int) -> str:
        group, column = part
        case = sql.case(sql.nested_arms(group.router, group.points[:, column], used_depth))
        return sql.apart(case) if group.is_tree else case

    def _start(self, score: int) -> str:
        start = [Arm(0, "", self._sql.literal(self._sum.start[score]))]
        return self._sql.case(self._sql.checked(start, always=score == 0))

    def _added(self, first: str, terms: Sequence[str]) -> str:
        pattern = self._dialect.as_float32
        if not self._sum.is_float32:
            return "\n+ ".join([first, *terms])
        if pattern is None:
            raise ExportError(
                "this dialect cannot add in float32, as the model does. To add in float64, which "
                "moves each score by about a millionth, delete float32 from the SCORE line."
            )
        if self._dialect.adds_in_float32:
            return "\n+ ".join(map(pattern.format, [first, *terms]))
        opening, closing = pattern.split("{0}")
        return opening * len(terms) + first + "".join(f"\n+ {term}{closing}" for term in terms)

    def _totals(self) -> list[str]:
        """Each score's start with all of its points."""
        stages, scores, sql = self._stages, range(self._sum.n_scores), self._sql
        parts, totals = list(map(self._parts, scores)), list(map(self._start, scores))
        longest = max(map(len, parts))
        if stages.is_inline:
            if longest > _MOST_INLINE:
                raise ExportError(f"so long a sum needs a statement. Give {option('table')}.")
            return [
                self._added(totals[n], [self._points(sql, p, 2) for p in parts[n]]) for n in scores
            ]
        sql = sql.prepared(lambda inputs: stages.inputs(inputs, is_copied=False))
        for first in range(0, longest, _GROUPS_AT_ONCE):
            if first:
                totals = stages.named(totals)
            terms = [
                [self._points(sql, p, 1) for p in each[first:][:_GROUPS_AT_ONCE]] for each in parts
            ]
            if not stages.joins:  # these engines plan a column for each tree much faster
                names = iter(stages.named([term for each in terms for term in each], lasts=False))
                terms = [[next(names) for _ in each] for each in terms]
            totals = [self._added(*pair) for pair in zip(totals, terms, strict=True)]
        return totals

    def _sqlite_total(self, score: int) -> str:
        """A subquery, since SQLite's lateral join can carry only one value."""
        sql, parts, start = self._sql, self._parts(score), self._start(score)
        if self._sum.is_float32 and parts:
            used_depth = 4 + (len(parts).bit_length() + 2) // 3
            points = sql.lookup("tree2rules_n", [self._points(sql, p, used_depth) for p in parts])
            total = _as_float32("tree2rules_sum")
            return (
                "(WITH RECURSIVE tree2rules_sums(tree2rules_n, tree2rules_sum) AS (SELECT "
                f"0, {start}\n"
                f"UNION ALL SELECT tree2rules_n + 1, {total} + {points}\n"
                f"FROM tree2rules_sums WHERE tree2rules_n < {len(parts)})\n"
                f"SELECT {total} FROM tree2rules_sums WHERE tree2rules_n = {len(parts)})"
            )
        if len(parts) < _GROUPS_AT_ONCE // 4:
            return "\n+ ".join([start, *(self._points(sql, part, 2) for part in parts)])
        columns = [f"{start} AS tree2rules_sum_0"]

        def name(inputs: dict[str, str]) -> list[str]:
            names = [f"tree2rules_x{n}" for n in range(len(inputs))]
            columns.extend(f"{text} AS {n}" for text, n in zip(inputs.values(), names, strict=True))
            return names

        sql = sql.prepared(name)
        tables = [f"tree2rules_0 AS (SELECT {', '.join(columns)} {_FENCE})"]
        for n, first in enumerate(range(0, len(parts), 4 * _GROUPS_AT_ONCE)):
            terms = [self._points(sql, part, 4) for part in parts[first:][: 4 * _GROUPS_AT_ONCE]]
            total = "\n+ ".join([f"tree2rules_sum_{n}", *terms])
            select = f"SELECT *, {total} AS tree2rules_sum_{n + 1} FROM tree2rules_{n} {_FENCE}"
            tables.append(f"tree2rules_{n + 1} AS ({select})")
        last, listed = len(tables) - 1, ",\n".join(tables)
        return f"(WITH {listed}\nSELECT tree2rules_sum_{last} FROM tree2rules_{last})"

    @cached_property
    def scores(self) -> list[str]:
        total, literal = self._sum, self._sql.literal
        if self._dialect.staging == "json_each":
            totals = list(map(self._sqlite_total, range(total.n_scores)))
        else:
            totals = self._totals()
        for score, text in enumerate(totals):
            text = self._dialect.widened.format(text) if total.is_float32 else text
            ending = f" / {literal(float(total.divisors[score]))}" * total.is_mean
            ending += f" * {literal(total.times)}" * (total.times != 1)
            ending += f" + {literal(total.plus[score])}" if total.plus else ""
            totals[score] = f"({text}){ending}" if ending else text
        return self._stages.named(totals)

    @cached_property
    def _highest(self) -> str:
        return self._stages.named([f"{self._dialect.greatest[0]}({', '.join(self.scores)})"])[0]

    def _exp(self, text: str) -> str:
        """Kept within range, if some row could take it out of range."""
        total, (slope, shift) = self._sum, self._sum.link.line
        reach = sum(float(np.abs(group.points).max()) for group in total.groups)
        reach = (reach + max(map(abs, total.start))) * abs(total.times) + max(
            map(abs, total.plus or [0])
        )
        if 2 * (reach * abs(slope) + abs(shift)) > _LARGEST_EXPONENT:
            (greatest, least), limit = self._dialect.greatest, self._sql.literal(_LARGEST_EXPONENT)
            text = f"{greatest}({least}({text}, {limit}), -{limit})"
        return self._dialect.exp.format(text)

    @cached_property
    def _linked(self) -> list[str]:
        link, literal = self._sum.link, self._sql.literal
        (slope, shift), one = link.line, literal(1.0)

        def scaled(text: str) -> str:
            ending = f" * {literal(slope)}" * (slope != 1) + f" + {literal(shift)}" * bool(shift)
            return f"({text}{ending})" if ending else text

        scores = list(map(scaled, self.scores))
        if link.name == "softmax":
            odds = self._stages.named([self._exp(f"{s} - {scaled(self._highest)}") for s in scores])
            return [f"{each} / ({' + '.join(odds)})" for each in odds]
        spellings = {
            "identity": lambda score: score,
            "logistic": lambda score: f"{one} / ({one} + {self._exp(f'-{score}')})",
            "exp": self._exp,
            "square": lambda score: f"{score} * ABS({score})",
            "softplus": lambda score: f"{self._dialect.logarithm}({one} + {self._exp(score)})",
            "step": lambda score: f"CASE WHEN {score} > 0 THEN {one} ELSE {literal(0.0)} END",
        }
        return list(map(spellings[link.name], scores))

    def prediction(self) -> str:
        total, labels = self._sum, list(map(self._sql.literal, self._classes))
        if not total.classes:
            return self._linked[0]
        if total.decision is None:
            arms = zip(self.scores[:-1], total.classes, strict=False)
            listed = "".join(f" WHEN {score} THEN {labels[n]}" for score, n in arms)
            return f"CASE {self._highest}{listed} ELSE {labels[total.classes[-1]]} END"
        cuts, lowest, _ = total.chosen_scores
        largest = sys.float_info.max
        sign, limit = upper_bound(max((*cuts, largest)[0], -largest))
        low, high = (total.decision.chosen, total.decision.otherwise)[:: 1 if lowest else -1]
        test = f"{self.scores[0]} {sign} {self._sql.literal(limit)}"
        return f"CASE WHEN {test} THEN {labels[low]} ELSE {labels[high]} END"

    def probabilities(self) -> list[str]:
        total = self._sum
        shares = dict(zip(total.classes, self._linked, strict=True))
        if total.n_scores == 1:
            shares[total.other_class] = f"{self._sql.literal(1.0)} - {self._linked[0]}"
        return [shares.get(n, self._sql.literal(0.0)) for n in range(len(self._classes))]
