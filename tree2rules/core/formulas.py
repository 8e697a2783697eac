"""Working out a derived feature."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tree2rules.core.errors import ModelError
from tree2rules.core.schema import VERSUS, Feature, Formula, Operand

_MOST_OPERATIONS = 60  # once the features that a formula names are written out


def _compared(left: Any, right: Any) -> Any:
    if np.asarray(left).dtype == object:  # texts, with None for missing
        return np.where(np.equal(left, None) | np.equal(right, None), np.nan, left != right)  # type: ignore[call-overload]
    return np.where(left == right, 0.0, np.sign(left - right))


OPERATIONS: dict[str, Callable[[Any, Any], Any]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": lambda left, right: np.divide(left, np.where(right == 0, np.nan, right)),
    VERSUS: _compared,
}


def computed(operand: Operand, read: Callable[[Feature], Any]) -> Any:
    """`read` gives a column as an array, with NaN for a missing number."""
    if isinstance(operand, Feature):
        return computed(operand.formula, read) if operand.formula else read(operand)
    if not isinstance(operand, Formula):
        return operand
    left, right = computed(operand.left, read), computed(operand.right, read)
    with np.errstate(all="ignore"):
        return OPERATIONS[operand.operator](left, right)


def derived_feature(name: str, formula: Formula) -> Feature:
    feature, waiting = Feature(name, True, formula=formula), list[Operand]([formula])
    for _ in range(3 * _MOST_OPERATIONS):
        if not waiting:
            break
        operand = waiting.pop()
        if isinstance(operand, Formula):
            waiting += operand[1:]
        elif isinstance(operand, Feature) and operand.formula:
            waiting.append(operand.formula)
    if waiting:
        raise ModelError(f"the formula of {name!r} is too long. Work some of it out in the data.")
    if not feature.columns:
        raise ModelError(f"the formula of {name!r} names no column")
    for column in feature.columns:
        if formula.operator != VERSUS and not column.is_number:
            raise ModelError(
                f"{column.name!r} holds categories, so {name!r} cannot compute with it"
            )
    return feature


def comparison_feature(left: Feature, right: Feature) -> Feature:
    """What `left < right` and its kin test. Rule text never declares it."""
    groups = {"number": 0, "derived": 0, "date": 1, "text": 2, "any": 2}
    if groups.get(left.kind, 3) != groups.get(right.kind, 4):
        raise ModelError(
            f"{left.name!r} and {right.name!r} cannot be compared: both must be numbers, "
            "both dates or both text"
        )
    formula = Formula(VERSUS, left.bare, right.bare)
    return derived_feature(f"{left.name} {VERSUS} {right.name}", formula)
