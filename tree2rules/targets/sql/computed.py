"""SQL for the features that are worked out from cells, and the table of all kinds of column."""

from collections.abc import Callable
from dataclasses import replace

from tree2rules.core.condition import Categories, Numbers
from tree2rules.core.schema import Feature, Formula, Operand
from tree2rules.kinds.cells import MISSING_MARKS
from tree2rules.kinds.dates import date_of
from tree2rules.kinds.table import kind_of
from tree2rules.language.notation import comparison_sign, date_bound
from tree2rules.targets.expressions import Expression
from tree2rules.targets.sql import columns
from tree2rules.targets.sql.columns import Column, NumberColumn, either
from tree2rules.targets.sql.dialects import Dialect

# Amounts in these are written with a decimal point, so that a comma can only part thousands.
_GROUPED_BY_COMMAS = "$£¥￥元"


class DateColumn(Column):
    def __init__(self, feature: Feature, quoted: str, dialect: Dialect) -> None:
        super().__init__(feature, dialect.as_date.format(quoted), dialect)
        marks = ", ".join(map(dialect.text, MISSING_MARKS))
        is_unread = f"{self.quoted} IS NULL AND LOWER(TRIM({quoted})) NOT IN ({marks})"
        self.maybe_text = self.checked_number = f"CASE WHEN {is_unread} THEN 'not an ISO date' END"

    def numbers(self, condition: Numbers) -> Expression:
        def bound(cut: float, is_upper: bool) -> Expression:
            sign, day = date_bound(cut)
            sign = sign if is_upper else {"<": ">=", "<=": ">"}[sign]
            return Expression(
                f"{self.quoted} {sign} {self.dialect.date_literal.format(date_of(day))}"
            )

        return either(
            [
                either([bound(cut, n == 1) for n, cut in enumerate(ends) if cut is not None], False)
                for ends in condition.intervals()
            ],
            True,
        )


class OrderedColumn(Column):
    """Tested by listing the categories that pass."""

    def __init__(self, feature: Feature, quoted: str, dialect: Dialect) -> None:
        super().__init__(feature, quoted, dialect)
        self._text = _plain_column(feature.unordered, quoted, dialect)

    def numbers(self, condition: Numbers) -> Expression:
        passing = (level for n, level in enumerate(self.feature.levels) if condition.passes(n))
        return self._text.member(Categories(frozenset(passing), False, False))

    def is_missing(self, missing: bool) -> Expression:
        condition = Categories(frozenset(self.feature.levels), missing, missing)
        return self._text.guarded(condition, self._text.member(condition))


class ComparisonColumn(Column):
    """Each side is NULL where it is missing."""

    def __init__(self, feature: Feature, sides: list[str], dialect: Dialect) -> None:
        super().__init__(feature, "", dialect)
        self._sides = sides

    def numbers(self, condition: Numbers) -> Expression:
        sign = comparison_sign(self.feature, condition).replace("!=", "<>")
        return Expression(f" {sign} ".join(self._sides))

    def is_missing(self, missing: bool) -> Expression:
        word = "NULL" if missing else "NOT NULL"
        return either([Expression(f"{side} IS {word}") for side in self._sides], missing)


_COLUMNS: dict[str, type[Column]] = {
    "number": NumberColumn,
    "boolean": columns.BooleanColumn,
    "untyped": columns.UntypedColumn,
    "text": columns.ExactTextColumn,
    "date": DateColumn,
    "ordered": OrderedColumn,
}


def _plain_column(feature: Feature, quoted: str, dialect: Dialect) -> Column:
    if unit := feature.unit:
        text = dialect.as_text.format(quoted)
        for sign in unit + "," * (unit in _GROUPED_BY_COMMAS):
            text = f"REPLACE({text}, {dialect.text(sign)}, '')"
        text = dialect.if_text.format(quoted, f"NULLIF({dialect.trimmed.format(text)}, '')")
        quoted = f"({text})"
    kind = columns.FoldedTextColumn if feature.is_folded else _COLUMNS[kind_of(feature).sql_column]
    return kind(feature, quoted, dialect)


class ColumnMaker:
    def __init__(self, dialect: Dialect, quoted: Callable[[str], str]) -> None:
        self._dialect, self._quoted = dialect, quoted

    def source(self, feature: Feature) -> Column:
        """A column of the table, before any code for missing is taken out."""
        return _plain_column(feature, self._quoted(feature.name), self._dialect)

    def __call__(self, feature: Feature) -> Column:
        if feature.formula and feature.kind == "comparison":
            sides = [self._side(side) for side in feature.formula[1:] if isinstance(side, Feature)]
            return ComparisonColumn(feature, sides, self._dialect)
        if feature.formula or feature.missing_codes or feature.unit:
            return self._computed(feature)
        return self.source(feature)

    def _computed(self, feature: Feature) -> NumberColumn:
        dialect = replace(self._dialect, as_number="{0}", as_double=None)
        if dialect.number_check:  # these engines have no NaN, and their text is dealt with
            dialect = replace(dialect, is_nan=None)
        return NumberColumn(feature, self._double(feature), dialect)

    def _double(self, operand: Operand) -> str:
        dialect = self._dialect
        if isinstance(operand, Formula):
            left, right = self._double(operand.left), self._double(operand.right)
            right = f"NULLIF({right}, 0)" if operand.operator == "/" else right
            return f"({left} {operand.operator} {right})"
        if not isinstance(operand, Feature):
            return dialect.double(operand) if operand >= 0 else f"({dialect.double(operand)})"
        if operand.formula:
            return self._double(operand.formula)
        text = self.source(operand).quoted
        text = dialect.to_double.format(
            dialect.days_since_1970.format(text) if operand.is_date else text
        )
        for code in operand.missing_codes:
            text = f"NULLIF({text}, {dialect.threshold(code)})"
        return text

    def _side(self, feature: Feature) -> str:
        dialect = self._dialect
        if feature.is_date:
            return self.source(feature).quoted
        if not feature.is_number:
            text = dialect.trimmed.format(dialect.as_text.format(self._quoted(feature.name)))
            blank = dialect.compared_text.format("''")
            return f"NULLIF({dialect.compared_column.format(text)}, {blank})"
        column = self._computed(feature)
        if not column.dialect.is_nan:
            return column.quoted
        return f"CASE WHEN {column.is_missing(False).text} THEN {column.quoted} END"
