"""The casts, trims and guards that queries wrap around columns, our own exports above all."""

from collections.abc import Callable
from typing import Any

from sqlglot import exp

from tree2rules.core.errors import ModelError
from tree2rules.importers.sql_columns import Column, Date, day_of

_Change = Callable[[Any], Any]
_FLOAT_IS_DOUBLE = ("sqlite", "sqlserver", "snowflake", "oracle")
_HARMLESS = (exp.Paren, exp.Collate, exp.Alias)
_TYPE_TESTS = ("CHARSET", "TYPEOF", "PG_TYPEOF", "TOTYPENAME")
_CASTS = {
    "STRING": "TEXT", "TOSTRING": "TEXT", "TO_NCHAR": "TEXT", "BINARY": "TEXT",
    "DOUBLE": "DOUBLE", "TOFLOAT64": "DOUBLE", "TO_BINARY_DOUBLE": "DOUBLE", "TO_NUMBER": "DOUBLE",
    "BOOLEAN": "BOOLEAN", "TOBOOL": "BOOLEAN", "DATE": "DATE",
}  # fmt: skip


def _function_name(node: Any) -> str:
    if isinstance(node, exp.Anonymous):
        return str(node.name).upper()
    return str(node.sql_name()) if isinstance(node, exp.Func) else ""


def guard_truth(node: Any) -> tuple[Any, bool] | None:
    """For a test of a column's type or of NaN: its subject, and its truth for a real value.

    The model takes NaN for NULL, and knows no types. Without a subject the test is never NULL.
    """
    if isinstance(node, exp.IsNan) or (
        isinstance(node, exp.Anonymous) and node.name.upper() == "ISNAN"
    ):
        return (node.expressions or [node.this])[0], False
    if not isinstance(node, exp.Predicate) or not isinstance(node, exp.Binary):
        return None
    if isinstance(node.this, exp.Func) and any(
        _function_name(part) in _TYPE_TESTS for part in node.this.walk()
    ):
        return None, isinstance(node, exp.NEQ)
    is_cast = isinstance(node.this, exp.Cast | exp.Anonymous)
    if (is_cast and node.expression.name == "NaN") or node.expression.name == "BINARY_DOUBLE_NAN":
        is_null_safe = isinstance(node, exp.NullSafeEQ | exp.NullSafeNEQ)
        return None if is_null_safe else node.this, isinstance(node, exp.NEQ | exp.NullSafeNEQ)
    return None


def is_number_check(asked: Any, value: Any) -> bool:
    """The arm with which our exports stop at text that is not a number."""
    if asked is None or not isinstance(value, exp.Null):
        return False
    return any(text.name.startswith("not a number") for text in asked.find_all(exp.Literal))


def rejoined(node: Any) -> Any:
    """One CASE, from the parts that our export has Trino compile by themselves."""
    parts = [node.this, *node.expressions] if isinstance(node, exp.Coalesce) else [node]
    if not all(isinstance(p, exp.Bracket) and isinstance(p.this, exp.Transform) for p in parts):
        return node
    *earlier, last = (part.this.expression.this for part in parts)
    if not all(
        isinstance(case, exp.Case) and case.args.get("default") == exp.Null() for case in earlier
    ):
        return node
    last = last if isinstance(last, exp.Case) else exp.Case(ifs=[], default=last)
    arms = [arm for case in (*earlier, last) for arm in case.args["ifs"]]
    return exp.Case(ifs=arms, default=last.args.get("default"))


def unwrapped(node: Any, dialect: str) -> tuple[Any, _Change] | None:
    """What is inside a wrapper, and what the wrapper does to it."""
    if isinstance(node, _HARMLESS) or _is_marked_end(node) or _is_dotted_i(node):
        return node.this, _same
    if isinstance(node, exp.Nullif) and node.expression.name == "NaN":
        return node.this, _same
    if isinstance(node, exp.Introducer) and isinstance(node.expression, exp.HexString):
        return exp.Literal.string(bytes.fromhex(node.expression.this).decode()), _same
    if isinstance(node, exp.Introducer):
        return node.expression, _same
    if _function_name(node) == "UNISTR":
        units = node.expressions[0].name.replace("\\", "\\u").encode().decode("raw_unicode_escape")
        return exp.Literal.string(units.encode("utf-16", "surrogatepass").decode("utf-16")), _same
    if isinstance(node, exp.National | exp.ByteString):
        return exp.Literal.string(node.this), _same
    if isinstance(node, exp.Lower | exp.Upper):
        return node.this, _cased("lower" if isinstance(node, exp.Lower) else "upper")
    if isinstance(node, exp.Trim) and (not node.expression or node.expression.name == " "):
        return node.this, _trimmed
    if _is_iso_date(node):
        return node.find(exp.Column), _cast("DATE")
    if isinstance(node, exp.DateStrToDate):
        return node.this, _cast("DATE")
    if isinstance(node, exp.Cast):
        return node.this, _cast(_family(node.to, dialect))
    arguments = (
        node.expressions if isinstance(node, exp.Anonymous) else list(node.iter_expressions())
    )
    if len(arguments) == 1 and (family := _CASTS.get(_function_name(node))):
        return arguments[0], _cast(family)
    return None


def _is_marked_end(node: Any) -> bool:
    return (
        isinstance(node, exp.Add | exp.DPipe)
        and isinstance(node.expression, exp.National | exp.Literal)
        and node.expression.this == "|"
    )


def _is_dotted_i(node: Any) -> bool:
    replaced = (
        node.expression.find(exp.Literal, exp.National) if isinstance(node, exp.Replace) else None
    )
    return replaced is not None and replaced.this in ("İ", "\u212a", r"\0130", r"\212a")


def _is_iso_date(node: Any) -> bool:
    if not isinstance(node, exp.Case):
        return False
    pattern = node.args["ifs"][0].this.args.get("expression")
    return pattern is not None and pattern.name in ("____-%", "^[0-9]{4}-[0-9]{2}-[0-9]{2}")


def _family(to: Any, dialect: str) -> str:
    name = str(to.this.name)
    if to.is_type(*exp.DataType.TEXT_TYPES) or name in ("BINARY", "VARBINARY", "CHARACTER_SET"):
        if not to.expressions or to.expressions[0].name.upper() == "MAX":
            return "TEXT"
    elif name in ("DOUBLE", "DECIMAL") or (name == "FLOAT" and dialect in _FLOAT_IS_DOUBLE):
        if not to.expressions:
            return "DOUBLE"
    elif name in ("BOOLEAN", "BIT", "DATE"):
        return name.replace("BIT", "BOOLEAN")
    raise ModelError("this cast may round or cut its value")


def _same(term: Any) -> Any:
    return term


def _trimmed(term: Any) -> Any:
    if isinstance(term, Column):
        return term._replace(is_trimmed=True)
    return term.strip(" ") if isinstance(term, str) else term


def _cased(case: str) -> _Change:
    def change(term: Any) -> Any:
        if isinstance(term, Column):
            return term._replace(case=case)
        return getattr(term, case)() if isinstance(term, str) else term

    return change


def _cast(family: str) -> _Change:
    def change(term: Any) -> Any:
        if isinstance(term, Column):
            return term._replace(cast={"DATE": "date", "BOOLEAN": "flag"}.get(family, term.cast))
        if family == "DOUBLE" and isinstance(term, str | int):
            try:
                return float(term)
            except ValueError:
                raise ModelError(f"{term!r} is not a number") from None
        return Date(day_of(term)) if family == "DATE" and term is not None else term

    return change
