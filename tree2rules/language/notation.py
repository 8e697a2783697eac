"""Conditions as rule text: the inverse of parsing them, stand-ins included."""

from collections.abc import Collection
from functools import lru_cache
from typing import Any

from tree2rules.core.condition import (
    Categories,
    Condition,
    Numbers,
    is_empty,
    just_above,
    number_text,
    upper_bound,
)
from tree2rules.core.rounding import Rounding
from tree2rules.core.rule import AnyOf, Clause, Row, Test
from tree2rules.core.schema import Feature, Outcome, Schema, Unseen
from tree2rules.kinds.dates import date_of
from tree2rules.kinds.table import spell_value
from tree2rules.kinds.words import quote, spell

_OPPOSITE = {"<=": ">", "<": ">="}
_LONG_LIST = 3  # a longer list of categories is printed as NOT IN, if that is shorter


class Notation:
    """Writes the tests of one schema. Rules share most of their clauses, so it remembers them."""

    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._known: dict[Clause, list[str]] = {}

    def terms(self, test: Test) -> list[str]:
        """The texts to join with AND."""
        terms = []
        for part in test:
            if isinstance(part, AnyOf):
                options = [_grouped(self.terms(option), "AND") for option in part.options]
                terms.append(_grouped(options, "OR"))
                continue
            if part not in self._known:
                feature, names = self._schema[part.feature], self._schema.positions
                self._known[part] = condition_terms(feature, part.condition, names)
            terms += self._known[part]
        return terms

    def line(self, test: Test) -> str:
        return " AND ".join(self.terms(test))


def row_text(row: Row) -> str:
    return ", ".join(
        f"{spell(name)} is missing" if value is None else f"{spell(name)} = {spell(value)}"
        for name, value in row.items()
    )


def _grouped(texts: list[str], word: str) -> str:
    return texts[0] if len(texts) == 1 else "(" + f" {word} ".join(texts) + ")"


def condition_terms(
    feature: Feature, condition: Condition, feature_names: Collection[str] = ()
) -> list[str]:
    name = spell(feature.name)
    is_missing, is_present = f"{name} IS MISSING", f"{name} IS NOT MISSING"
    if feature.kind == "comparison":
        is_present = _grouped([_two_columns(feature, sign) for sign in ("=", "!=")], "OR")
        is_missing = f"NOT {is_present}"
    if is_empty(condition):
        return [is_missing, is_present]
    if condition.has_no_value:
        return [is_missing]
    if condition.has_every_value:
        return [_grouped([is_missing, is_present], "OR") if condition.missing else is_present]

    missing_as: Any = feature.missing_as
    implied = missing_as is not None and condition.passes(missing_as)
    marked = condition.missing and not implied
    if isinstance(condition, Numbers):
        options = _number_options(name, feature, condition)
    else:
        options = [_category_comparison(name, feature, condition, feature_names)]
        if feature.unseen_stand_in is Unseen.AS_MISSING:
            marked = condition.others  # here "(or missing)" also lets unseen categories pass
    if marked:
        options[-1] += " (or missing)"
    if condition.missing and not (implied or marked):
        options.append(is_missing)
    excess = not condition.missing and (implied or marked)
    return [_grouped(options, "OR"), is_present] if excess else [_grouped(options, "OR")]


def _membership(name: str, values: list[str], negated: bool) -> str:
    if len(values) == 1:
        return f"{name} {'!=' if negated else '='} {values[0]}"
    return f"{name} {'NOT IN' if negated else 'IN'} {{{', '.join(values)}}}"


def single_points(condition: Numbers) -> list[float] | None:
    """The values, if the condition or its complement passes only isolated ones."""
    lows, highs = condition.cuts[::2], condition.cuts[1::2]
    return list(highs) if tuple(map(just_above, lows)) == highs else None


def _number_options(name: str, feature: Feature, condition: Numbers) -> list[str]:
    if feature.kind == "comparison":
        return [_two_columns(feature, comparison_sign(feature, condition))]
    if feature.whole_range:
        return (_date_options if feature.is_date else _ordered_options)(name, feature, condition)
    if not feature.rounding and (points := single_points(condition)):
        return [_membership(name, list(map(spell, points)), condition.lowest)]
    options = []
    for ends in condition.intervals():
        low, high = (None if cut is None else _upper_bound(feature.rounding, cut) for cut in ends)
        options.append(_interval(name, low, high))
    return options


def comparison_sign(feature: Feature, condition: Numbers) -> str:
    """What a condition on two columns asks, if it passes some values and not all."""
    below, equal, above = map(condition.passes, (-1, 0, 1))
    if below == above or not feature.columns[0].is_number:
        return "=" if equal else "!="
    return ("<" if below else ">") + "=" * equal


def _two_columns(feature: Feature, sign: str) -> str:
    assert feature.formula is not None
    left, right = (spell(side.name) for side in feature.formula[1:] if isinstance(side, Feature))
    return f"{left} {sign} {right}"


def _ordered_options(name: str, feature: Feature, condition: Numbers) -> list[str]:
    levels = [spell(level) for n, level in enumerate(feature.levels) if condition.passes(n)]
    if len(condition.cuts) > 1 or len(levels) == 1:
        return [_membership(name, levels, False)]
    return [f"{name} <= {levels[-1]}" if condition.lowest else f"{name} >= {levels[0]}"]


def date_bound(cut: float) -> tuple[str, float]:
    """A cut at a month's end reads best as before the first of the next."""
    return ("<", cut + 1) if date_of(cut + 1).day == 1 else ("<=", cut)


def _date_options(name: str, feature: Feature, condition: Numbers) -> list[str]:
    def bound(cut: float) -> tuple[str, str]:
        sign, day = date_bound(cut)
        return sign, spell_value(feature, day)

    return [
        f"{name} = {spell_value(feature, high)}"
        if low is not None and high == low + 1
        else _interval(
            name, None if low is None else bound(low), None if high is None else bound(high)
        )
        for low, high in condition.intervals()
    ]


def _interval(name: str, low: tuple[str, str] | None, high: tuple[str, str] | None) -> str:
    """Each end is given as the upper bound that its cut makes."""
    if low is None:
        assert high is not None
        return f"{name} {high[0]} {high[1]}"
    if high is None:
        return f"{name} {_OPPOSITE[low[0]]} {low[1]}"
    return f"{low[1]} {_OPPOSITE[low[0]].replace('>', '<')} {name} {high[0]} {high[1]}"


@lru_cache(1 << 14)
def _upper_bound(rounding: Rounding | None, cut: float) -> tuple[str, str]:
    operator, number = rounding.upper_bound(cut) if rounding else upper_bound(cut)
    return operator, number_text(number)


def _category_comparison(
    name: str, feature: Feature, condition: Categories, feature_names: Collection[str]
) -> str:
    if feature.kind == "flag":
        return f"{name} = {spell(condition.passes(True))}"
    values: list[Outcome] = list(feature.in_order(condition.listed))
    negated = condition.others
    # With a stand-in for unseen categories, listing the other declared ones says the same.
    if feature.unseen_as is not None and condition.listed.isdisjoint(feature.undeclared):
        n_rest = len(feature.categories) - len(values)
        passing, failing = (n_rest, len(values)) if negated else (len(values), n_rest)
        if negated != (passing > _LONG_LIST and 0 < failing < passing) and n_rest:
            values = [value for value in feature.categories if value not in condition.listed]
            negated = not negated
    # Bare, the name of a feature would read as that column.
    texts = [quote(str(v)) if v in feature_names else spell(v) for v in values]
    return _membership(name, texts, negated)
