"""SQL expressions as tests, under SQL's logic of three values.

A predicate gives two tests: where it is true, and where it is false. Elsewhere it is NULL.
"""

import operator
from collections.abc import Iterable
from functools import reduce
from typing import Any

from sqlglot import exp

from tree2rules.core.errors import ModelError
from tree2rules.core.formulas import OPERATIONS
from tree2rules.core.rule import Test, all_of, any_of, negate
from tree2rules.core.schema import Formula
from tree2rules.importers.sql_columns import Column, Columns, Date, day_of
from tree2rules.importers.sql_guards import guard_truth, unwrapped

Maybe = Test | None  # None passes no row
Cases = list[
    tuple[Test, Any]
]  # where a value is each term: a constant, None, a Column or a Formula

_SIGNS = {exp.EQ: "=", exp.NEQ: "<>", exp.LT: "<", exp.LTE: "<=", exp.GT: ">", exp.GTE: ">="}
_OPPOSITE = {"=": "<>", "<>": "=", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}
_MIRRORED = {"=": "=", "<>": "<>", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
_HOLDS = {
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_ARITHMETIC = {exp.Add: "+", exp.Sub: "-", exp.Mul: "*", exp.Div: "/"}
_MOST_CASES = 500


class Unreadable(Exception):
    def __init__(self, node: Any, why: str = "") -> None:
        self.node, self.why = node, why or "rules cannot say this"


def both(*tests: Maybe) -> Maybe:
    if None in tests:
        return None
    asked = [test for test in tests if test]
    return asked[0] if len(asked) == 1 else all_of(part for test in asked for part in test)


def either(tests: Iterable[Maybe]) -> Maybe:
    possible = [test for test in tests if test is not None]
    return possible[0] if len(possible) == 1 else any_of(possible) if possible else None


def otherwise(test: Maybe) -> Maybe:
    return () if test is None else negate(test) if test else None


def arms_of(node: Any) -> list[tuple[Any, Any]] | None:
    """A CASE or an IF as each condition with its value. The last condition is None."""
    if isinstance(node, exp.If):
        return [(node.this, node.args["true"]), (None, node.args.get("false"))]
    if not isinstance(node, exp.Case):
        return None
    subject, arms = node.args.get("this"), []
    for arm in node.args["ifs"]:
        asked = exp.EQ(this=subject.copy(), expression=arm.this.copy()) if subject else arm.this
        arms.append((asked, arm.args["true"]))
    return [*arms, (None, node.args.get("default"))]


class Logic:
    def __init__(self, dialect: str, columns: Columns, named: dict[tuple[str, str], Any]) -> None:
        """`named` holds what a lateral subquery calls by its alias and a name."""
        self._dialect, self.columns, self._named = dialect, columns, named
        self._tables: dict[str, tuple[str, str]] = {}
        self.divides = False

    def where(self, node: Any, wanted: bool = True) -> Maybe:
        """The rows for which the predicate has the wanted truth."""
        try:
            return self._where(node.unnest() if isinstance(node, exp.Paren) else node, wanted)
        except ModelError as error:
            raise Unreadable(node, str(error)) from None

    def _where(self, node: Any, wanted: bool) -> Maybe:
        kind = type(node)
        if kind in (exp.And, exp.Or):
            tests = [self.where(part, wanted) for part in node.flatten()]
            return both(*tests) if (kind is exp.And) == wanted else either(tests)
        if kind is exp.Not:
            return self.where(node.this, not wanted)
        if guard := guard_truth(node):
            subject, truth = guard
            if subject is None:
                return () if truth == wanted else None
            return self._is_null(subject, False) if truth == wanted else None
        if kind in _SIGNS:
            sign = _SIGNS[kind] if wanted else _OPPOSITE[_SIGNS[kind]]
            return self._comparison(node.this, sign, node.expression)
        wanted ^= bool(node.args.get("negate"))
        if kind is exp.Between and not node.args.get("symmetric"):
            low, high = (">=", "<=") if wanted else ("<", ">")
            ends = [
                self._comparison(node.this, s, node.args[end])
                for s, end in ((low, "low"), (high, "high"))
            ]
            return both(*ends) if wanted else either(ends)
        if kind is exp.In and node.expressions:
            return self._membership(node, wanted)
        if kind is exp.Is:
            if isinstance(node.expression, exp.Null):
                return self._is_null(node.this, wanted)
            test = self.where(node.this, bool(node.expression.this))
        elif kind in (exp.NullSafeEQ, exp.NullSafeNEQ):
            are_null = both(self._is_null(node.this, True), self._is_null(node.expression, True))
            test = either([self._comparison(node.this, "=", node.expression), are_null])
            wanted ^= kind is exp.NullSafeNEQ
        elif arms := arms_of(node):
            return either(
                both(test, self.where(value, wanted))
                for test, value in self._exclusive(arms)
                if value
            )
        else:
            return self._comparison(node, "=", exp.Boolean(this=wanted))
        return test if wanted else otherwise(test)

    def _exclusive(self, arms: list[tuple[Any, Any]]) -> Iterable[tuple[Test, Any]]:
        left: Maybe = ()
        for asked, value in arms:
            test = () if asked is None else self.where(asked)
            if (reached := both(left, test)) is not None:
                yield reached, value
            left = both(left, otherwise(test))

    def _is_null(self, node: Any, wanted: bool) -> Maybe:
        return either(
            both(test, self._term_is_null(term, wanted)) for test, term in self.cases(node)
        )

    def _term_is_null(self, term: Any, wanted: bool) -> Maybe:
        if isinstance(term, Column | Formula):
            return self.columns.is_null(term, wanted)
        return () if (term is None) == wanted else None

    def _comparison(self, left: Any, sign: str, right: Any) -> Maybe:
        others = self.cases(right)
        return either(
            both(test, other_test, self._terms_compared(term, sign, other))
            for test, term in self.cases(left)
            for other_test, other in others
        )

    def _terms_compared(self, left: Any, sign: str, right: Any) -> Maybe:
        if left is None or right is None:
            return None
        if not isinstance(left, Column | Formula):
            if isinstance(right, Column | Formula):
                return self._terms_compared(right, _MIRRORED[sign], left)
            if isinstance(left, Date) or isinstance(right, Date):
                left, right = day_of(left), day_of(right)
            if isinstance(left, str) != isinstance(right, str):
                raise ModelError("it compares text with a number")
            return () if _HOLDS[sign](left, right) else None
        if left == right:
            return self.columns.is_null(left, False) if _HOLDS[sign](0, 0) else None
        if isinstance(right, Column | Formula):
            return self.columns.compared(left, sign, right)
        return self.columns.tested(left, sign, [right])

    def _membership(self, node: Any, wanted: bool) -> Maybe:
        listed, sign = [self.constant(item) for item in node.expressions], "=" if wanted else "<>"
        values = [value for value in listed if value is not None]
        if not values or (len(values) < len(listed) and not wanted):
            return None  # NOT IN with a NULL in its list is never true

        def passing(term: Any) -> Maybe:
            if isinstance(term, Column | Formula):
                return self.columns.tested(term, sign, values)
            return () if term is not None and (term in values) == wanted else None

        return either(both(test, passing(term)) for test, term in self.cases(node.this))

    def constant(self, node: Any) -> Any:
        cases = self.cases(node)
        if len(cases) != 1 or isinstance(cases[0][1], Column | Formula):
            raise Unreadable(node, "a constant must stand here")
        return cases[0][1]

    def cases(self, node: Any) -> Cases:
        kind = type(node)
        if kind is exp.Literal:
            text = node.this
            return [
                ((), text if node.is_string else int(text) if text.isdecimal() else float(text))
            ]
        if kind is exp.Column and not node.is_star:
            if (key := (node.table, node.name)) in self._named:
                return self.cases(self._named[key])
            table, name = self._tables.setdefault(node.name.lower(), key)
            if table and node.table and table != node.table:
                raise Unreadable(node, f"two tables have a column {name}")
            return [((), Column(name))]
        if node is None or kind in (exp.Null, exp.Boolean):
            return [((), node.this if kind is exp.Boolean else None)]
        try:
            cases = self._compound(node)
        except ModelError as error:
            raise Unreadable(node, str(error)) from None
        if len(cases) > _MOST_CASES:
            raise Unreadable(node, "it has too many cases")
        return cases

    def _compound(self, node: Any) -> Cases:
        kind = type(node)
        if wrapped := unwrapped(node, self._dialect):
            inner, change = wrapped
            return [(test, change(term)) for test, term in self.cases(inner)]
        if arms := arms_of(node):
            return [
                case for test, value in self._exclusive(arms) for case in self._within(test, value)
            ]
        if kind is exp.Coalesce:
            return self._coalesced([node.this, *node.expressions])
        if kind is exp.Nullif:
            is_equal = self._comparison(node.this, "=", node.expression)
            return [*self._within(is_equal, None), *self._within(otherwise(is_equal), node.this)]
        if kind is exp.Neg:
            return [(test, self._combined("-", 0, term)) for test, term in self.cases(node.this)]
        if kind not in _ARITHMETIC:
            raise Unreadable(node)
        right = node.expression
        if kind is exp.Div and isinstance(right, exp.Nullif) and right.expression.name == "0":
            right = right.this  # a zero divisor gives a missing value anyway
        return [
            (all_of(test + other_test), self._combined(_ARITHMETIC[kind], term, other))
            for test, term in self.cases(node.this)
            for other_test, other in self.cases(right)
        ]

    def _within(self, test: Maybe, node: Any) -> Cases:
        return (
            []
            if test is None
            else [(all_of(test + inner), term) for inner, term in self.cases(node)]
        )

    def _coalesced(self, nodes: list[Any]) -> Cases:
        def then(earlier: Cases, node: Any) -> Cases:
            present = (
                (both(test, self._term_is_null(term, False)), term) for test, term in earlier
            )
            is_null = either(both(test, self._term_is_null(term, True)) for test, term in earlier)
            return [
                *((test, term) for test, term in present if test is not None),
                *self._within(is_null, node),
            ]

        return reduce(then, nodes[1:], self.cases(nodes[0]))

    def _combined(self, sign: str, left: Any, right: Any) -> Any:
        if left is None or right is None:
            return None
        operands = self.columns.operand(left), self.columns.operand(right)
        if isinstance(left, Column | Formula) or isinstance(right, Column | Formula):
            self.divides |= sign == "/"
            return Formula(sign, *operands)
        are_whole = isinstance(left, int) and isinstance(right, int)
        if sign == "/" and (not right or (are_whole and left % right)):
            raise ModelError("engines disagree on this division. Write its result.")
        result = float(OPERATIONS[sign](*operands))
        return int(result) if are_whole else result
