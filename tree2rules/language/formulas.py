"""A derived feature's formula, from and to rule text."""

import math
from collections.abc import Callable, Iterator

from lark import Token

from tree2rules.core.errors import ModelError, OptionError
from tree2rules.core.formulas import derived_feature
from tree2rules.core.schema import Feature, Formula, Operand
from tree2rules.kinds.words import spell, unquote
from tree2rules.language.nodes import Document, FeatureLine, Operation
from tree2rules.language.syntax import parse_syntax

_DEEPEST = 60
_BINDING = {"+": 1, "-": 1, "*": 2, "/": 2}


def text_of(token: Token) -> str:
    return unquote(token) if token.type == "STRING" else str(token)


def names_in(line: FeatureLine) -> Iterator[Token]:
    waiting = [line.type.formula] if line.type.formula else []
    while waiting:
        if isinstance(part := waiting.pop(), Operation):
            waiting += [part.right, part.left]
        elif part.type != "NUMBER":
            yield part


def feature_of(line: FeatureLine, named: Callable[[str], Feature]) -> Feature:
    def operand(part: Operation | Token, depth: int) -> Operand:
        if depth > _DEEPEST:
            raise ModelError(f"the formula of {line.name} is too long")
        if isinstance(part, Operation):
            return Formula(part.operator, *(operand(side, depth + 1) for side in part[1:]))
        if part.type != "NUMBER":
            return named(text_of(part)).bare
        if not math.isfinite(number := float(part.replace("−", "-"))):
            raise ModelError(f"{part} is too large for a 64-bit float")
        return number + 0.0

    if not isinstance(line.type.formula, Operation):
        raise ModelError(f"the formula of {line.name} needs +, -, * or /, with spaces around a -")
    formula = operand(line.type.formula, 0)
    assert isinstance(formula, Formula)
    return derived_feature(text_of(line.name), formula)


def parse_derivation(text: str) -> FeatureLine:
    """`burden = Debt / Income`, as an option gives it."""
    document = parse_syntax(f"FEATURE {text}")
    if not isinstance(document, Document):
        raise OptionError(f"cannot read the formula {text!r}: {document[0].message}")
    if len(document.features) != 1 or document.features[0].type.word != "derived":
        raise OptionError(f"write a derived feature as 'burden = Debt / Income', not {text!r}")
    return document.features[0]


def formula_text(operand: Operand, binding: int = 0) -> str:
    """Floats are not associative, so brackets on the right always stay."""
    if not isinstance(operand, Formula):
        return spell(operand.name if isinstance(operand, Feature) else operand)
    level = _BINDING[operand.operator]
    left, right = formula_text(operand.left, level), formula_text(operand.right, level + 1)
    text = f"{left} {operand.operator} {right}"
    return f"({text})" if level < binding else text
