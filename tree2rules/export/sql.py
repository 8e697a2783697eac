"""A model as SQL: CASE expressions, and the statements around them."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from tree2rules.core.condition import Categories
from tree2rules.core.decider import Decider
from tree2rules.core.errors import ExportError, OptionError, check_choice, suggestion
from tree2rules.core.outputs import Output
from tree2rules.core.rule import RuleSet, restrict
from tree2rules.core.schema import Outcome, Schema
from tree2rules.export import literals
from tree2rules.export.dialects import DIALECTS
from tree2rules.export.expressions import Expression
from tree2rules.export.language import Language
from tree2rules.export.lower import Ask, asks_of, lower_values
from tree2rules.export.render import render
from tree2rules.export.sql_columns import NumberColumn, column_of, literal

FORMS = ("expression", "select", "view", "dbt")
LAYOUTS = ("nested", "flat")
NAME_CASES = ("keep", "upper", "lower")
_MOST_CHECKED = 100  # columns in one number check, well within the limits on a compound SELECT


@dataclass(frozen=True)
class Query:
    dialect: str = "sqlite"
    table: str | None = None
    form: str | None = None
    view: str | None = None
    layout: str = "nested"
    columns: Mapping[str, str] = field(default_factory=dict)
    name_case: str = "keep"

    def __post_init__(self) -> None:
        check_choice("dialect", self.dialect, DIALECTS)
        check_choice("form", self.chosen_form, FORMS)
        check_choice("layout", self.layout, LAYOUTS)
        check_choice("name case", self.name_case, NAME_CASES)
        if self.chosen_form != "expression" and not self.table:
            raise OptionError(f"the {self.chosen_form} form needs the name of a table")

    @property
    def chosen_form(self) -> str:
        return self.form or ("view" if self.view else "select" if self.table else "expression")

    def cased(self, name: str) -> str:
        return name if self.name_case == "keep" else str(getattr(name, self.name_case)())

    def quoted(self, name: str) -> str:
        return DIALECTS[self.dialect].name(self.cased(name))

    def qualified(self, name: str) -> str:
        dialect = DIALECTS[self.dialect]
        return ".".join(map(dialect.table_name or dialect.name, self.cased(name).split(".")))

    @property
    def quoted_view(self) -> str:
        name, most = self.view or f"{self.table}_scored", DIALECTS[self.dialect].max_view_name_parts
        if len(name.split(".")) > most:
            raise ExportError(
                f"{self.dialect} creates a view in the current database, so its name has {most} "
                f"parts at most, unlike {name!r}. Give one with --view."
            )
        return self.qualified(name)


class Arm(NamedTuple):
    """A line of a CASE. Without a test it is the ELSE; without a value it opens another CASE."""

    depth: int
    test: str
    value: str | None
    note: str = ""


class Sql(Language):
    AND, OR, TRUE, EQUAL = "AND", "OR", "1 = 1", "="

    def __init__(
        self, schema: Schema, used: Sequence[int], query: Query, maybe_boolean: Sequence[int] = ()
    ) -> None:
        super().__init__(schema.features)
        self.dialect = DIALECTS[query.dialect]
        for name in query.columns:
            if name not in schema.positions:
                raise OptionError(f"unknown feature {name!r}. {suggestion(name, schema.positions)}")
        names = {position: self.features[position].name for position in used}
        self.column_names = [query.columns.get(name, name) for name in names.values()]
        # BigQuery would take a column that is named like the table's alias for the whole row.
        taken = {name.lower() for name in self.column_names}
        self.row_name = next(name for n in count() if (name := "t" + "_" * n) not in taken)
        self.alias = self.dialect.table_alias.format(self.row_name)
        self._columns = {
            position: column_of(
                self.features[position],
                self.dialect.name(query.columns.get(name) or query.cased(name)),
                self.dialect,
            )
            for position, name in names.items()
        }
        for position in maybe_boolean:
            self._columns[position] = self._number_column(position).also_taking_booleans()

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

    def member(self, feature: int, condition: Categories) -> Expression:
        return self._columns[feature].member(condition)

    def is_missing(self, feature: int, missing: bool) -> Expression:
        return self._columns[feature].is_missing(missing)

    def guarded(self, ask: Ask, values: Expression) -> Expression:
        return self._columns[ask.feature].guarded(ask.condition, values)

    def checked(self, arms: list[Arm]) -> list[Arm]:
        """The arms, under one that stops the query if a number is text that the engine misreads."""
        check, first = self.dialect.number_check, []
        columns = [column for column in self._columns.values() if column.checked_number]
        for start in range(0, len(columns) if check and len(arms) > 1 else 0, _MOST_CHECKED):
            assert check is not None
            some = columns[start : start + _MOST_CHECKED]
            holds_text = self.any_of([Expression(check.holds_text.format(c.quoted)) for c in some])
            items = check.between.join(check.item.format(c.checked_number) for c in some)
            stops = Expression(check.stops.format(items, some[0].quoted))
            note = "Stop at text that is not a number."
            first.append(Arm(0, self.all_of([holds_text, stops]).text, "NULL", note))
        return first + arms

    def nested_arms(self, decider: Decider, values: Any) -> list[Arm]:
        """A CASE that gives each rule's value."""
        steps, distinct = lower_values(decider, values, self.dialect.max_nesting - 1)
        results = [self.literal(value) for value in distinct]
        return [
            Arm(depth, self.test(asks) if asks else "", None if n is None else results[n])
            for depth, asks, n in steps
        ]

    def flat_arms(self, rule_set: RuleSet, values: Any) -> list[Arm]:
        """The rules cover every row, so the last one needs no test."""
        arms = []
        for rule, value in zip(rule_set.rules, values.tolist(), strict=True):
            if (test := restrict(rule.conditions, {})) is not None:
                text = self.test(asks_of(test, rule_set.schema.positions)) if test else ""
                note = literals.comment(" ".join([f"rule {rule.name}", *rule.comments]))
                arms.append(Arm(0, text, self.literal(value), note))
                if not test:
                    break
        return [*arms[:-1], arms[-1]._replace(test="")]


def to_sql(
    decider: Decider, outputs: Sequence[Output], query: Query, rule_set: RuleSet | None = None
) -> str:
    """`rule_set` is for the flat layout."""
    used = decider.used_features if rule_set is None else rule_set.tested_features
    sql, form = Sql(decider.schema, used, query, _cut_at_one_half(decider)), query.chosen_form
    is_named = form != "expression" or len(outputs) > 1
    check_names([*set(sql.column_names), *(output.name for output in outputs if is_named)])
    cases = []
    for output in outputs:
        values = np.asarray(output.values)
        arms = sql.flat_arms(rule_set, values) if rule_set else sql.nested_arms(decider, values)
        if len(arms) > sql.dialect.max_arms:
            raise ExportError(f"{query.dialect} takes {sql.dialect.max_arms:,} WHENs at most")
        case = render("case.sql.j2", arms=sql.checked(arms)).rstrip("\n")
        cases.append(sql.dialect.text_result.format(case) if values.dtype == object else case)
    text = render(
        "query.sql.j2",
        form=form,
        columns=[(case, query.quoted(o.name)) for case, o in zip(cases, outputs, strict=True)],
        table=query.qualified(query.table) if query.table and form != "dbt" else "",
        view=query.quoted_view if form == "view" else "",
        row=sql.row_name,
        alias=sql.alias,
    )
    if form == "dbt":
        text = _dbt_model(text, query.table or "", sql.row_name)
    most = sql.dialect.max_view_characters if form == "view" else sql.dialect.max_characters
    if len(text) > most:
        raise ExportError(
            f"{query.dialect} takes {most:,} characters at most in a {form}, and this one has "
            f"{len(text):,}. Prune the model, or ask for fewer outputs."
        )
    if (advice := sql.dialect.advice) and len(text.encode()) > advice[0]:
        text = f"-- {advice[1]}\n{text}"
    return text


def _cut_at_one_half(decider: Decider) -> list[int]:
    """Imported features that may have been booleans, since scikit-learn keeps no column types."""
    found = []
    for position in decider.used_features:
        if rounding := decider.schema.features[position].rounding:
            cuts = np.array(decider.cuts(position))
            found += [position] * bool((rounding(cuts) == rounding(0.5)).all())
    return found


def check_names(names: Sequence[str]) -> None:
    """Most engines ignore letter case, and in ClickHouse an output would hide an input."""
    for name, times in Counter(name.lower() for name in names).items():
        if times > 1:
            raise ExportError(
                f"the query would have two columns named {name!r}, letter case aside. "
                "Rename an input with --column, or the outputs with --prefix."
            )


def _dbt_model(select: str, table: str, row: str) -> str:
    """dbt renders the file with Jinja, so braces in names and values must not start a tag."""
    parts = table.split(".")
    if len(parts) > 2 or not all(re.fullmatch(r"[\w-]+", part) for part in parts):
        raise OptionError(f"a dbt table is a model's name or source.table, not {table!r}")
    source = f"{'ref' if len(parts) == 1 else 'source'}({', '.join(map(repr, parts))})"
    select = re.sub(r"\{(?=[{%#])", "{{ '{' }}", select)
    # Under --empty, dbt puts a subquery with its own alias in place of the source.
    return f"WITH {row} AS (SELECT * FROM {{{{ {source} }}}})\n{select}FROM {row}\n"
