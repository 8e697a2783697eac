"""A model as SQL: CASE expressions, and the statements around them."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from tree2rules.core.condition import Categories, Numbers
from tree2rules.core.decider import Decider
from tree2rules.core.errors import ExportError, OptionError, check_choice, suggestion
from tree2rules.core.outputs import Output
from tree2rules.core.rule import RuleSet, restrict
from tree2rules.core.schema import Outcome, Schema
from tree2rules.export import literals
from tree2rules.export.dialects import DIALECTS
from tree2rules.export.language import Expression, Language
from tree2rules.export.lower import Ask, asks_of, lower_values
from tree2rules.export.render import render

FORMS = ("expression", "select", "view", "dbt")
LAYOUTS = ("nested", "flat")
NAME_CASES = ("keep", "upper", "lower")
_IS_NULL = ("{0} IS NULL", "{0} IS NOT NULL")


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
        return ".".join(map(self.quoted, name.split(".")))


class Arm(NamedTuple):
    """A line of a CASE. Without a test it is the ELSE; without a value it opens another CASE."""

    depth: int
    test: str
    value: str | None
    note: str = ""


class Sql(Language):
    AND, OR, TRUE, EQUAL = "AND", "OR", "1 = 1", "="

    def __init__(self, schema: Schema, used: Sequence[int], query: Query) -> None:
        super().__init__(schema.features)
        self.dialect = DIALECTS[query.dialect]
        for name in query.columns:
            if name not in schema.positions:
                raise OptionError(f"unknown feature {name!r}. {suggestion(name, schema.positions)}")
        names = {position: self.features[position].name for position in used}
        self.column_names = [query.columns.get(name, name) for name in names.values()]
        self._columns = {
            position: self.dialect.name(query.columns.get(name) or query.cased(name))
            for position, name in names.items()
        }
        self._numbers_of = {p: self.dialect.as_number.format(c) for p, c in self._columns.items()}

    def literal(self, value: Outcome) -> str:
        if isinstance(value, bool):
            return self.dialect.booleans[value]
        if isinstance(value, float):
            return self.dialect.double(value)
        if isinstance(value, str):
            return self.dialect.text(value)
        return self.dialect.large_integer.format(value) if value >= 2**32 else str(value)

    def number(self, feature: int) -> str:
        return self._numbers_of[feature]

    def compare(self, feature: int, operator: str, number: float) -> str:
        column = self._numbers_of[feature]
        if abs(number) >= 2**53 - 1 and self.dialect.as_double:
            column = self.dialect.as_double.format(self._columns[feature])
        return f"{column} {operator} {self.dialect.threshold(number)}"

    def member(self, feature: int, condition: Categories) -> Expression:
        dialect, column = self.dialect, self._columns[feature]
        values = [self.literal(v) for v in self.features[feature].in_order(condition.listed)]
        if self.features[feature].value_type is str:
            column = dialect.as_text.format(column)
            values = [dialect.compared_text.format(value) for value in values]
        elif self.features[feature].value_type is bool and dialect.boolean_words:
            words = map(str, self.features[feature].in_order(condition.listed))
            values += [f"'{form}'" for word in words for form in (word.lower(), word, word.upper())]
        if len(values) == 1:
            return Expression(f"{column} {'<>' if condition.others else '='} {values[0]}")
        size, word = dialect.max_in_list, "NOT IN" if condition.others else "IN"
        lists = [", ".join(values[start : start + size]) for start in range(0, len(values), size)]
        join = self.all_of if condition.others else self.any_of
        return join([Expression(f"{column} {word} ({listed})") for listed in lists])

    def _pattern(self, pattern: str, feature: int) -> Expression:
        return Expression(pattern.format(self._columns[feature], self._numbers_of[feature]))

    def is_missing(self, feature: int, missing: bool) -> Expression:
        parts = [self._pattern(_IS_NULL[not missing], feature)]
        if self.features[feature].is_number and self.dialect.is_nan:
            parts.append(self._pattern(self.dialect.is_nan[not missing], feature))
        return self.any_of(parts) if missing else self.all_of(parts)

    def guarded(self, ask: Ask, values: Expression) -> Expression:
        """NULL passes no comparison. NaN passes some, and needs a guard only if they are wrong."""
        (feature, condition, _), acts_as = ask, self.dialect.nan_acts_as
        patterns = [_IS_NULL[0]] if condition.missing else []
        if isinstance(condition, Numbers) and self.dialect.is_nan:
            passes = (
                None if acts_as is None else not math.isnan(acts_as) and condition.passes(acts_as)
            )
            patterns += [self.dialect.is_nan[not condition.missing]] * (passes != condition.missing)
        parts = [values, *(self._pattern(pattern, feature) for pattern in patterns)]
        return self.any_of(parts) if condition.missing else self.all_of(parts)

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
    sql, form = Sql(decider.schema, used, query), query.chosen_form
    is_named = form != "expression" or len(outputs) > 1
    check_names([*set(sql.column_names), *(output.name for output in outputs if is_named)])
    cases = []
    for output in outputs:
        values = np.asarray(output.values)
        arms = sql.flat_arms(rule_set, values) if rule_set else sql.nested_arms(decider, values)
        if len(arms) > sql.dialect.max_arms:
            raise ExportError(f"{query.dialect} takes {sql.dialect.max_arms:,} WHENs at most")
        cases.append(render("case.sql.j2", arms=arms).rstrip("\n"))
    text = render(
        "query.sql.j2",
        form=form,
        columns=[(case, query.quoted(o.name)) for case, o in zip(cases, outputs, strict=True)],
        table=query.qualified(query.table) if query.table and form != "dbt" else "",
        view=query.qualified(query.view or f"{query.table}_scored"),
        alias=sql.dialect.alias,
    )
    if form == "dbt":
        text = _dbt_model(text, query.table or "", sql.dialect.alias)
    if (advice := sql.dialect.advice) and len(text.encode()) > advice[0]:
        text = f"-- {advice[1]}\n{text}"
    return text


def check_names(names: Sequence[str]) -> None:
    """Most engines ignore letter case, and in ClickHouse an output would hide an input."""
    for name, times in Counter(name.lower() for name in names).items():
        if times > 1:
            raise ExportError(
                f"the query would have two columns named {name!r}, letter case aside. "
                "Rename an input with --column, or the outputs with --prefix."
            )


def _dbt_model(select: str, table: str, alias: str) -> str:
    """dbt renders the file with Jinja, so braces in names and values must not start a tag."""
    parts = table.split(".")
    if len(parts) > 2 or not all(re.fullmatch(r"[\w-]+", part) for part in parts):
        raise OptionError(f"a dbt table is a model's name or source.table, not {table!r}")
    source = f"{'ref' if len(parts) == 1 else 'source'}({', '.join(map(repr, parts))})"
    return re.sub(r"\{(?=[{%#])", "{{ '{' }}", select) + f"FROM {{{{ {source} }}}} {alias}\n"
