"""What one cell means: missing, a number or a category."""

import math
import re
from collections.abc import Iterable
from decimal import Decimal
from enum import Enum
from numbers import Real
from typing import Any

import numpy as np

# Missing in a column of numbers. In a column of text they may be real categories.
MISSING_MARKS = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-", "\\n"})
BOOLEANS = {"true": True, "false": False}
WHOLE = re.compile(r"0|-?[1-9][0-9]{0,17}")
LEADING_ZERO = r"^\s*0[0-9]+\s*$"  # a code such as 007


def plain(cell: Any) -> Any:
    """The cell as a built-in value; None if it is missing."""
    if isinstance(cell, np.generic):
        cell = cell.item()
    elif type(cell).__name__ in ("NAType", "NaTType"):  # pandas, which may not be installed
        return None
    elif type(cell).__name__ == "Interval":  # a category of pandas.cut
        return str(cell)
    elif type(cell).__name__ == "Period":
        return cell.start_time
    if isinstance(cell, str):
        return str.__str__(cell)
    if isinstance(cell, Decimal):
        cell = math.nan if cell.is_nan() else float(cell)
    return None if isinstance(cell, float) and math.isnan(cell) else cell


def is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def _pattern(point: str, groups: str) -> re.Pattern[str]:
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{groups}'’ \xa0\u202f][0-9]{{3}})+)"
    digits = rf"(?:{whole}(?:[{point}][0-9]*)?|[{point}][0-9]+)"
    return re.compile(rf"[-+−]?(?:{digits}(?:e[-+]?[0-9]+)?|inf|infinity)", re.IGNORECASE)


_WITH_POINT, _WITH_COMMA = _pattern(".", ","), _pattern(",", ".")
_SPACING = dict.fromkeys(map(ord, "'’ \xa0\u202f")) | {ord("−"): "-"}
_FROM_FULL_WIDTH = str.maketrans("０１２３４５６７８９．－＋", "0123456789.-+")
_DROP_COMMAS = _SPACING | {ord(","): None}
_COMMA_TO_POINT = _SPACING | {ord("."): None, ord(","): "."}


class NumberStyle(Enum):
    """A text file's decimal mark. UNCLEAR: nothing tells whether 1,234 is above a thousand."""

    POINT = "."
    COMMA = ","
    UNCLEAR = "?"

    def read(self, text: str) -> float | None:
        """The number; NaN for a mark of a missing one; None for other text."""
        text = text.strip() if text.isascii() else text.strip().translate(_FROM_FULL_WIDTH)
        if self is NumberStyle.COMMA:
            if _WITH_COMMA.fullmatch(text):
                return float(text.translate(_COMMA_TO_POINT))
        elif _WITH_POINT.fullmatch(text):
            return float(text.translate(_DROP_COMMAS))
        return math.nan if text.lower() in MISSING_MARKS else None

    def doubts(self, text: str) -> bool:
        """Whether the other decimal mark would give another number, with nothing to decide."""
        if self is not NumberStyle.UNCLEAR or not ("," in text or "." in text):
            return False
        return NumberStyle.COMMA.read(text) is not None and self.read(text) is not None

    @staticmethod
    def shown_by(cells: Iterable[str]) -> "NumberStyle":
        """The mark that the cells leave no doubt about."""
        style = NumberStyle.UNCLEAR
        for cell in cells:
            if "." in cell or "," in cell:
                point, comma = (form.fullmatch(cell.strip()) for form in (_WITH_POINT, _WITH_COMMA))
                if point and not comma:
                    return NumberStyle.POINT
                if comma and not point:
                    style = NumberStyle.COMMA
        return style
