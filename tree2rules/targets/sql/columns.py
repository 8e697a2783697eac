"""How SQL tests a column of each kind, whatever type the table gives it."""

import math
from collections.abc import Sequence
from copy import copy
from dataclasses import replace

from tree2rules.core.condition import Categories, Condition, Numbers
from tree2rules.core.folding import boolean_spellings
from tree2rules.core.schema import Feature, Outcome
from tree2rules.kinds.cells import MISSING_MARKS
from tree2rules.language.notation import single_points
from tree2rules.targets.expressions import ALL, ANY, Expression, joined
from tree2rules.targets.sql.dialects import Dialect

# The only letters beyond ASCII whose lower case is, or starts with, an ASCII letter.
_LOWERED_TO_ASCII = {"i": "İ", "k": "\u212a"}


def literal(dialect: Dialect, value: Outcome) -> str:
    if isinstance(value, bool):
        return dialect.booleans[value]
    if isinstance(value, float):
        return dialect.double(value)
    if isinstance(value, str):
        return dialect.text(value)
    return dialect.large_integer.format(value) if value >= 2**32 else str(value)


def either(parts: Sequence[Expression], is_or: bool) -> Expression:
    """The opposite of a test has AND where the test has OR."""
    return joined(parts, "OR", ANY) if is_or else joined(parts, "AND", ALL)


class Column:
    """NULL passes no comparison, so a test of values needs a guard only to let it pass."""

    checked_number: str | None = None  # what the dialect's number check looks at

    def __init__(self, feature: Feature, quoted: str, dialect: Dialect) -> None:
        self.feature, self.quoted, self.dialect = feature, quoted, dialect
        self.maybe_text = quoted  # the number check looks only if this is text

    def member(self, condition: Categories) -> Expression:
        raise NotImplementedError

    def numbers(self, condition: Numbers) -> Expression | None:
        """The test, if it is not made of comparisons with numbers."""
        return None

    def cleaned(self) -> str | None:
        """The column in a form that needs no guard but IS NULL, if it has one."""
        return None

    def as_cleaned(self, reference: str) -> "Column":
        raise NotImplementedError

    def is_null(self, missing: bool) -> Expression:
        return Expression(f"{self.quoted} IS {'' if missing else 'NOT '}NULL")

    def is_missing(self, missing: bool) -> Expression:
        return self.is_null(missing)

    def guarded(self, condition: Condition, values: Expression) -> Expression:
        return either([values, self.is_missing(True)], True) if condition.missing else values

    def listed(self, subject: str, values: Sequence[str], negated: bool) -> Expression:
        if len(values) == 1:
            return Expression(f"{subject} {'<>' if negated else '='} {values[0]}")
        size, word = self.dialect.max_in_list, "NOT IN" if negated else "IN"
        lists = [", ".join(values[start : start + size]) for start in range(0, len(values), size)]
        return either([Expression(f"{subject} {word} ({listed})") for listed in lists], not negated)


class NumberColumn(Column):
    def __init__(self, feature: Feature, quoted: str, dialect: Dialect) -> None:
        super().__init__(feature, quoted, dialect)
        self.checked_number = quoted
        self.number = (dialect.as_number if feature.is_number else dialect.as_whole).format(quoted)

    def cleaned(self) -> str | None:
        if (
            not self.feature.is_number
            or not self.dialect.is_nan
            or self.dialect.cleans_numbers is None
        ):
            return None
        return self.dialect.cleans_numbers.format(self.quoted, self.number)

    def as_cleaned(self, reference: str) -> Column:
        plain = replace(self.dialect, as_number="{0}", as_double=None, is_nan=None)
        return NumberColumn(self.feature, reference, plain)

    def also_taking_booleans(self) -> "NumberColumn":
        pattern = self.dialect.as_zero_or_one
        if pattern is None:
            return self
        return NumberColumn(self.feature, f"({pattern.format(self.quoted)})", self.dialect)

    def compare(self, operator: str, number: float) -> str:
        subject = self.number
        if abs(number) >= 2**53 - 1 and self.dialect.as_double:
            subject = self.dialect.as_double.format(self.quoted)
        return f"{subject} {operator} {self.dialect.threshold(number)}"

    def numbers(self, condition: Numbers) -> Expression | None:
        """Single numbers that are ruled out read better with <> than as the ranges between."""
        if not condition.lowest or not (points := single_points(condition)):
            return None
        parts = [Expression(self.compare("<>", point)) for point in points]
        if math.isnan(self.dialect.nan_acts_as or 0):  # NaN passes <>, though it fails all else
            parts += self._is_nan(False)
        return either(parts, False)

    def member(self, condition: Categories) -> Expression:
        values = [literal(self.dialect, value) for value in self.feature.in_order(condition.listed)]
        return self.listed(self.number, values, condition.others)

    def _is_nan(self, missing: bool) -> list[Expression]:
        patterns = self.dialect.is_nan
        return (
            [Expression(patterns[not missing].format(self.quoted, self.number))] if patterns else []
        )

    def is_missing(self, missing: bool) -> Expression:
        return either([self.is_null(missing), *self._is_nan(missing)], missing)

    def guarded(self, condition: Condition, values: Expression) -> Expression:
        """NaN passes some comparisons, and needs a guard only if they are the wrong ones."""
        acts_as, parts = self.dialect.nan_acts_as, [values]
        passes = None
        if acts_as is not None:
            fails_all = math.isnan(acts_as) and self.feature.is_number
            passes = not fails_all and condition.passes(acts_as)  # type: ignore[arg-type]
        parts += [self.is_null(True)] * condition.missing
        parts += self._is_nan(condition.missing) * (passes != condition.missing)
        return either(parts, condition.missing)


class BooleanColumn(Column):
    def __init__(self, feature: Feature, quoted: str, dialect: Dialect) -> None:
        super().__init__(feature, quoted, dialect)
        if dialect.holds_booleans_as_text:
            self.checked_number = f"REPLACE(REPLACE(LOWER({quoted}), 'true', '1'), 'false', '0')"

    def _has_truth(self, truth: bool) -> str:
        spelt = {"literal": self.dialect.booleans[truth], "word": str(truth).lower()}
        return self.dialect.has_truth.format(self.quoted, digit=int(truth), **spelt)

    def member(self, condition: Categories) -> Expression:
        return Expression(self._has_truth(condition.passes(True)))

    def is_missing(self, missing: bool) -> Expression:
        if not self.dialect.holds_booleans_as_text:
            return self.is_null(missing)
        has_value = f"({self._has_truth(True)} OR {self._has_truth(False)})"
        if missing:
            return either([self.is_null(True), Expression(f"NOT {has_value}")], True)
        return Expression(has_value)


class ExactTextColumn(Column):
    def member(self, condition: Categories) -> Expression:
        dialect, texts = self.dialect, self.feature.texts
        text = dialect.as_text.format(self.quoted)
        # The engine shows a column that it loaded as booleans as true and false.
        arms = [
            f"WHEN {dialect.is_boolean.format(self.quoted)} AND {text} = '{truth}' "
            f"THEN {dialect.text(texts[position])} "
            for truth, position in boolean_spellings(texts).items()
            if dialect.is_boolean and texts[position] != truth
        ]
        text = f"(CASE {''.join(arms)}ELSE {text} END)" if arms else text
        values = _texts(dialect, list(map(str, self.feature.in_order(condition.listed))))
        return self.listed(dialect.compared_column.format(text), values, condition.others)


class FoldedTextColumn(Column):
    """Compared without outer spaces, and in lower case. Blank text is missing."""

    def __init__(self, feature: Feature, quoted: str, dialect: Dialect) -> None:
        super().__init__(feature, quoted, dialect)
        self._trimmed = dialect.trimmed.format(dialect.as_text.format(quoted))
        self._cleaned: str | None = None

    def _lowered(self, texts: Sequence[str]) -> str:
        dialect, text = self.dialect, self._trimmed
        for letter, odd in _LOWERED_TO_ASCII.items():
            if not dialect.lowers_only_ascii and any(letter in each for each in texts):
                text = f"REPLACE({text}, {dialect.text(odd)}, {dialect.text('ı')})"
        return f"LOWER({text})"

    def cleaned(self) -> str | None:
        spellings = list(self.feature.spellings)
        is_plain = self.feature.kind == "text" and all(map(str.isascii, spellings))
        return self._lowered(spellings) if is_plain and self.dialect.cleans_numbers else None

    def as_cleaned(self, reference: str) -> Column:
        column = copy(self)
        column.quoted = column._trimmed = column._cleaned = reference
        return column

    def _among(self, texts: Sequence[str], negated: bool) -> Expression:
        """`texts` are folded, so only those in ASCII are in lower case."""
        dialect, in_ascii = self.dialect, [text for text in texts if text.isascii()]
        groups = {
            self._lowered(in_ascii): in_ascii,
            self._trimmed: [text for text in texts if not text.isascii()],
        }
        if self._cleaned or not any(in_ascii):
            groups = {self._trimmed: list(texts)}
        exactly = "{0}" if dialect.functions_drop_collation else dialect.compared_column
        tests = [
            self.listed(exactly.format(subject), _texts(dialect, spelt), negated)
            for subject, spelt in groups.items()
            if spelt
        ]
        return either(tests, not negated)

    def member(self, condition: Categories) -> Expression:
        codes = {self.feature.codes[value] for value in condition.listed}
        texts = [text for text, code in self.feature.spellings.items() if code in codes]
        if condition.missing != condition.others and not self.dialect.empty_text_is_null:
            texts.append("")
        return self._among(texts, condition.others)

    def is_null(self, missing: bool) -> Expression:
        subject = self._trimmed if self.dialect.empty_text_is_null else self.quoted
        return Expression(f"{subject} IS {'' if missing else 'NOT '}NULL")

    def _is_one_of(self, marks: Sequence[str], missing: bool) -> Expression:
        marks = [mark for mark in marks if mark or not self.dialect.empty_text_is_null]
        tests = [self._among(marks, not missing)] if marks else []
        return either([self.is_null(missing), *tests], missing)

    def is_missing(self, missing: bool) -> Expression:
        return self._is_one_of([""], missing)

    def guarded(self, condition: Condition, values: Expression) -> Expression:
        return either([values, self.is_null(True)], True) if condition.missing else values


class UntypedColumn(FoldedTextColumn):
    def is_missing(self, missing: bool) -> Expression:
        return self._is_one_of(MISSING_MARKS, missing)


def _texts(dialect: Dialect, texts: Sequence[str]) -> list[str]:
    return [dialect.compared_text.format(dialect.text(text)) for text in texts]
