"""The one definition of which text is missing, a number or a boolean.

Generated programs are given the same pattern and words.
"""

import math
import re
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

# Missing in a column of numbers. In a column of text they may be real categories.
MISSING_MARKS = ("", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-", "\\n")
BOOLEANS = {"true": True, "false": False}
PADDING = " \t\r\n\xa0"
# In lower case. Python and JavaScript read this pattern alike.
NUMBER = (
    r"[-+]?((([0-9]+|[1-9][0-9]{0,2}(,[0-9]{3})+)(\.[0-9]*)?|\.[0-9]+)(e[-+]?[0-9]+)?|inf|infinity)"
)
UNITS = "%％$€£¥￥元"
WHOLE = re.compile(r"0|-?[1-9][0-9]{0,17}")
_NUMBER = re.compile(NUMBER)


def word_of(text: str) -> str:
    return text.strip(PADDING).lower()


def number_in(text: str) -> float | None:
    """The number; NaN for a mark of a missing one; None for other text."""
    word = word_of(text)
    if _NUMBER.fullmatch(word):
        return float(word.replace(",", ""))
    if word in BOOLEANS:
        return float(BOOLEANS[word])
    return math.nan if word in MISSING_MARKS else None


def plain(cell: Any) -> Any:
    """The cell as a built-in value; None if it is missing."""
    if isinstance(cell, np.datetime64):  # in nanoseconds it would become an integer
        cell = cell.astype("M8[us]").item()
    elif isinstance(cell, np.generic):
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


def is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)
