"""The columns of a query that is read back: their kinds follow from how it tests them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from tree2rules.core.condition import Categories, Condition, Numbers, just_below, two_valued
from tree2rules.core.errors import ModelError
from tree2rules.core.folding import ANY_CASE, EXACT, folded
from tree2rules.core.formulas import comparison_feature, derived_feature
from tree2rules.core.rule import Clause, Test
from tree2rules.core.schema import Feature, Formula, Operand
from tree2rules.kinds.dates import date_in, day_number
from tree2rules.language.formulas import formula_text

_TRUTHS = {"true": True, "1": True, "1.0": True, "false": False, "0": False, "0.0": False}


class Column(NamedTuple):
    """A column, and what the query has done to it."""

    name: str
    cast: str = ""  # date or flag
    case: str = ""  # lower or upper
    is_trimmed: bool = False


class Date(NamedTuple):
    day: float


class Columns:
    def __init__(self, ignores_case: bool) -> None:
        self._ignores_case = ignores_case  # as the dialect's usual collation does
        self.kinds: dict[str, str] = {}
        self._categories: dict[str, dict[str, str]] = {}  # by the text that is compared
        self._is_folded: dict[str, bool] = {}
        self._derived: dict[str, Feature] = {}
        self.has_guessed = False  # whether a column was tested before its kind was known
        self.is_settled = False

    def _declare(self, name: str, kind: str) -> None:
        if (known := self.kinds.get(name) or kind) != kind:
            raise ModelError(f"{name} is used both as {known} and as {kind}")
        self.kinds[name] = kind

    def feature(self, name: str) -> Feature:
        kind, texts = self.kinds[name], tuple(self._categories.get(name, {}).values())
        if kind == "flag":
            return Feature(name, False, (False, True))
        if kind in ("number", "date"):
            return Feature(name, True, is_date=kind == "date")
        matching = None if not texts else ANY_CASE if self._is_folded[name] else EXACT
        return Feature(name, False, texts, matching=matching)

    def features(self) -> tuple[Feature, ...]:
        return (*map(self.feature, self.kinds), *self._derived.values())

    def operand(self, term: Any) -> Operand:
        if isinstance(term, Column):
            self._declare(term.name, "date" if self._is_date(term) else "number")
            return self.feature(term.name)
        if isinstance(term, str):
            raise ModelError("text cannot be part of arithmetic")
        return (
            term
            if isinstance(term, Formula)
            else term.day
            if isinstance(term, Date)
            else float(term)
        )

    def _is_date(self, column: Column) -> bool:
        return "date" in (column.cast, self.kinds.get(column.name))

    def _computed(self, formula: Formula) -> Feature:
        name = formula_text(formula)
        return self._derived.setdefault(name, derived_feature(name, formula))

    def is_null(self, term: Column | Formula, wanted: bool) -> Test:
        if isinstance(term, Formula):
            feature = self._computed(term)
        elif not self.kinds.setdefault(term.name, term.cast) and not self.is_settled:
            self.has_guessed = True
            return ()
        else:
            feature = self.feature(term.name)
        present = feature.anything.with_missing(False)
        return (Clause(feature.name, ~present if wanted else present),)

    def compared(self, left: Column | Formula, sign: str, right: Column | Formula) -> Test:
        """Two things that both vary."""
        kinds = [
            self.kinds.get(t.name) or t.cast if isinstance(t, Column) else "number"
            for t in (left, right)
        ]
        if not any(kinds) and not self.is_settled:
            self.has_guessed = True
            return ()
        sides = []
        for term in (left, right):
            if isinstance(term, Column):
                if term.case:
                    raise ModelError("two columns can be compared only as they stand")
                self._declare(
                    term.name, kinds[0] or kinds[1] or ("text" if sign in ("=", "<>") else "number")
                )
            sides.append(
                self.feature(term.name) if isinstance(term, Column) else self._computed(term)
            )
        if not sides[0].is_number and sign not in ("=", "<>"):
            raise ModelError("text has no order here, since that depends on the collation")
        feature = comparison_feature(*sides)
        self._derived[feature.name] = feature
        return (Clause(feature.name, feature.with_whole_cuts(_numbers(sign, [0.0]))),)

    def tested(self, term: Column | Formula, sign: str, values: Sequence[Any]) -> Test:
        """Against constants. With several, the sign is = for IN and <> for NOT IN."""
        if isinstance(term, Formula):
            numbers = [self.operand(value) for value in values]
            return (Clause(self._computed(term).name, _numbers(sign, numbers)),)
        return (Clause(term.name, self._condition(term, sign, values)),)

    def _condition(self, column: Column, sign: str, values: Sequence[Any]) -> Condition:
        first, is_equality = values[0], sign in ("=", "<>")
        are_words = all(value in _TRUTHS for value in values) and {"true", "false"} & {*values}
        is_flag = "flag" in (column.cast, self.kinds.get(column.name)) or isinstance(first, bool)
        if is_equality and (
            is_flag
            or (
                column.case
                and column.is_trimmed
                and are_words
                and column.name not in self._categories
            )
        ):
            self._declare(column.name, "flag")
            truths = frozenset(_TRUTHS.get(str(value).lower()) for value in values) - {None}
            return two_valued(Categories(truths, sign == "<>", False))  # type: ignore[arg-type]
        if isinstance(first, str) and is_equality and not self._is_date(column):
            return self._categories_of(column, sign == "<>", values)
        if isinstance(first, str | Date):
            self._declare(column.name, "date")
            return self.feature(column.name).with_whole_cuts(
                _numbers(sign, list(map(day_of, values)))
            )
        self._declare(column.name, "number")
        return _numbers(sign, [self.operand(value) for value in values])

    def _categories_of(self, column: Column, others: bool, texts: Sequence[Any]) -> Categories:
        self._declare(column.name, "text")
        if not all(isinstance(text, str) for text in texts):
            raise ModelError("a list mixes text and numbers")
        is_folded = bool(column.case or column.is_trimmed or self._ignores_case)
        if (
            column.is_trimmed
            and not (column.case or self._ignores_case)
            and any(t.isascii() and t for t in texts)
        ):
            raise ModelError("TRIM is understood only together with LOWER or UPPER")
        if self._is_folded.setdefault(column.name, is_folded) != is_folded:
            raise ModelError(f"{column.name} is compared both as it stands and in any case")
        known, listed = self._categories.setdefault(column.name, {}), set()
        for text in texts:
            can_match = not column.case or getattr(text, column.case)() == text
            if can_match and (key := folded(text) if is_folded else text, is_folded) != ("", True):
                listed.add(known.setdefault(key, text))
        return Categories(frozenset(listed), others, False)


def day_of(value: Any) -> float:
    if isinstance(value, Date):
        return value.day
    if not isinstance(value, str) or len(value) != 10 or (date := date_in(value)) is None:
        raise ModelError(f"{value!r} is no date such as '2024-03-01', and text has no order here")
    return day_number(date)


def _numbers(sign: str, numbers: Sequence[Any]) -> Numbers:
    if sign in ("=", "<>"):
        condition = Numbers.one_of(numbers)
    else:
        condition = Numbers.at_most(numbers[0] if sign in ("<=", ">") else just_below(numbers[0]))
    return condition if sign in ("=", "<", "<=") else (~condition).with_missing(False)
