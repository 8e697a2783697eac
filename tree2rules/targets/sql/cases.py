"""Routers as CASE expressions."""

import math
from collections.abc import Callable, Sequence
from copy import copy
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tree2rules.core.condition import Categories, Numbers
from tree2rules.core.errors import (
    ExportError,
    OptionError,
    suggestion,
)
from tree2rules.core.predictor import Predictor
from tree2rules.core.router import Router
from tree2rules.core.rule import RuleSet, restrict
from tree2rules.core.schema import Outcome, Schema
from tree2rules.rendering import render
from tree2rules.targets.expressions import Expression
from tree2rules.targets.lowering import FeatureTest, lower_values, tests_of
from tree2rules.targets.spelling import Language
from tree2rules.targets.splitting import Line, shortened
from tree2rules.targets.sql import literals
from tree2rules.targets.sql.columns import NumberColumn, literal
from tree2rules.targets.sql.computed import ColumnMaker
from tree2rules.targets.sql.dialects import DIALECTS
from tree2rules.targets.sql.query import Query

_MOST_CHECKED = 100  # columns in one number check, well within the limits on a compound SELECT
_METHOD_SIZE = 4000  # characters of tests


class Arm(NamedTuple):
    """A line of a CASE. Without a test it is the ELSE; without a value it opens another CASE."""

    depth: int
    test: str
    value: str | None
    note: str = ""


class Sql(Language):
    AND, OR, TRUE, EQUAL = "AND", "OR", "1 = 1", "="

    def __init__(
        self,
        schema: Schema,
        used: Sequence[int],
        query: Query,
        maybe_boolean: Sequence[int] = (),
        qualifies: bool = False,
    ) -> None:
        super().__init__(schema.features)
        self.dialect = DIALECTS[query.dialect]
        for name in query.columns:
            if name not in schema.positions:
                raise OptionError(f"unknown feature {name!r}. {suggestion(name, schema.positions)}")
        sources = schema.columns_of(used)
        self.column_names = [query.columns.get(column.name, column.name) for column in sources]
        # BigQuery would take a column that is named like the table's alias for the whole row.
        taken = {name.lower() for name in self.column_names}
        self.row_name = next(name for n in count() if (name := "t" + "_" * n) not in taken)
        self.alias = self.dialect.table_alias.format(self.row_name)

        def quoted(name: str) -> str:
            column = self.dialect.name(query.columns.get(name) or query.cased(name))
            return f"{self.row_name}." * qualifies + column

        maker = ColumnMaker(self.dialect, quoted)
        self._columns = {position: maker(self.features[position]) for position in used}
        self._checked = {schema.positions[column.name]: maker.source(column) for column in sources}
        for position in maybe_boolean:
            self._columns[position] = self._number_column(position).also_taking_booleans()
            self._checked[position] = self._columns[position]

    def literal(self, value: Outcome) -> str:
        return literal(self.dialect, value)

    def _number_column(self, feature: int) -> NumberColumn:
        column = self._columns[feature]
        assert isinstance(column, NumberColumn)
        return column

    def number(self, feature: int) -> str:
        return self._number_column(feature).number

    def compare(self, feature: int, operator: str, number: float) -> str:
        return self._number_column(feature).compare(operator, number)

    def _numbers(self, feature: int, condition: Numbers) -> Expression:
        return self._columns[feature].numbers(condition) or super()._numbers(feature, condition)

    def member(self, feature: int, condition: Categories) -> Expression:
        return self._columns[feature].member(condition)

    def is_missing(self, feature: int, missing: bool) -> Expression:
        return self._columns[feature].is_missing(missing)

    def guarded(self, ask: FeatureTest, values: Expression) -> Expression:
        return self._columns[ask.feature].guarded(ask.condition, values)

    def checked(self, arms: list[Arm], always: bool = False) -> list[Arm]:
        """The arms, under one that stops the query if a number is text that the engine misreads."""
        check, first = self.dialect.number_check, []
        columns = [column for column in self._checked.values() if column.checked_number]
        for start in range(0, len(columns) if check else 0, _MOST_CHECKED):
            assert check is not None
            some = columns[start : start + _MOST_CHECKED]
            holds_text = self.any_of(
                [Expression(check.holds_text.format(c.maybe_text)) for c in some]
            )
            items = check.between.join(check.item.format(c.checked_number) for c in some)
            stops = Expression(check.stops.format(items, some[0].maybe_text))
            note = "Stop at text that is not a number."
            first.append(Arm(0, self.all_of([holds_text, stops]).text, "NULL", note))
        return first + arms if len(arms) > 1 or always else arms

    def prepared(self, name: Callable[[dict[str, str]], list[str]]) -> "Sql":
        """With each input cleaned once.

        `name` takes the expressions, and says how to refer to them.
        """
        expressions = {n: text for n, column in self._columns.items() if (text := column.cleaned())}
        names = [self.features[position].name for position in expressions]
        references = name(dict(zip(names, expressions.values(), strict=True))) if names else []
        other = copy(self)
        other._known, other._columns = {}, dict(self._columns)
        for position, reference in zip(expressions, references, strict=True):
            other._columns[position] = self._columns[position].as_cleaned(reference)
        return other

    def case(self, arms: list[Arm]) -> str:
        if len(arms) > self.dialect.max_arms:
            raise ExportError(f"this dialect takes {self.dialect.max_arms:,} WHENs at most")
        return _case_text(self._in_parts(arms) if self.dialect.own_method else arms)

    def _in_parts(self, arms: list[Arm]) -> list[Arm]:
        """Parts that follow each other stand side by side in a COALESCE, since the engine's
        planning time doubles with each one that is nested."""
        notes, sequences = {arm.test: arm.note for arm in arms}, dict[object, list[str]]()

        def as_arms(lines: list[Line]) -> list[Arm]:
            return [
                Arm(depth, test, None if value is None else str(value), notes.get(test, ""))
                for depth, test, value in lines
            ]

        def moved(lines: list[Line]) -> str:
            if following := sequences.get(lines[-1].result, []):
                lines = [*lines[:-1], lines[-1]._replace(result="NULL")]
            parts = [self.apart(_case_text(as_arms(lines))), *following]
            sequences[text := f"COALESCE({', '.join(parts)})" if following else parts[0]] = parts
            return text

        return as_arms(shortened([Line(*arm[:3]) for arm in arms], _METHOD_SIZE, moved))

    def apart(self, expression: str) -> str:
        """Compiled by itself, on an engine that would put a whole expression in one Java method."""
        return (self.dialect.own_method or "{0}").format(expression)

    def lookup(self, number: str, values: Sequence[str]) -> str:
        """The value at a position. Nested CASEs of eight arms keep the search short."""
        if self.dialect.lookup and len(values) > 8:
            return self.dialect.lookup.format(", ".join(values), number)
        parts = [
            (start + 7, _one_of(number, start, values[start : start + 8]))
            for start in range(0, len(values), 8)
        ]
        while len(parts) > 1:
            runs = [parts[start : start + 8] for start in range(0, len(parts), 8)]
            parts = [(run[-1][0], _up_to(number, run)) for run in runs]
            if len(parts) == math.ceil(len(values) / 64) > 1:
                parts = [(last, self.apart(text)) for last, text in parts]
        return parts[0][1]

    def nested_arms(self, router: Router, values: NDArray[Any], used_depth: int = 0) -> list[Arm]:
        """A CASE that gives each slot's value. It will stand `used_depth` levels deep."""
        depth = max(self.dialect.max_nesting - 1 - used_depth, 0)
        steps, distinct = lower_values(router, values, depth)
        results = [self.literal(value) for value in distinct]
        return [
            Arm(depth, self.test(tests) if tests else "", None if n is None else results[n])
            for depth, tests, n in steps
        ]

    def flat_arms(self, rule_set: RuleSet, values: Any) -> list[Arm]:
        """The rules cover every row, so the last one needs no test."""
        arms = []
        for rule, value in zip(rule_set.rules, values.tolist(), strict=True):
            if (test := restrict(rule.conditions, {})) is not None:
                text = self.test(tests_of(test, rule_set.schema.positions)) if test else ""
                note = literals.comment(" ".join([f"rule {rule.name}", *rule.comments]))
                arms.append(Arm(0, text, self.literal(value), note))
                if not test:
                    break
        return [*arms[:-1], arms[-1]._replace(test="")]


def _case_text(arms: list[Arm]) -> str:
    return render("case.sql.j2", arms=arms).rstrip("\n")


def _one_of(number: str, start: int, values: Sequence[str]) -> str:
    """It counts from `start`, since SQLite's planning time is quadratic in distinct constants."""
    if len(set(values)) == 1:
        return values[0]
    arms = "".join(f"WHEN {place} THEN {value} " for place, value in enumerate(values[:-1]))
    return f"CASE {number}{f' - {start}' if start else ''} {arms}ELSE {values[-1]} END"


def _up_to(number: str, run: list[tuple[int, str]]) -> str:
    arms = "".join(f"WHEN {number} <= {last} THEN {value} " for last, value in run[:-1])
    return f"CASE {arms}ELSE {run[-1][1]} END" if arms else run[0][1]


def cut_at_one_half(predictor: Predictor) -> list[int]:
    """Imported features that may have been booleans, since scikit-learn keeps no column types."""
    found = []
    for position in predictor.used_features:
        feature = predictor.schema.features[position]
        if feature.is_plain and (rounding := feature.rounding):
            cuts = np.array(predictor.cuts(position))
            found += [position] * bool((rounding(cuts) == rounding(0.5)).all())
    return found
