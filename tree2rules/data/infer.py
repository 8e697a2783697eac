"""Deciding what a column of training data holds."""

import datetime
import re
from typing import Any

import numpy as np

from tree2rules.core.errors import notify
from tree2rules.core.schema import Feature
from tree2rules.core.tree import Floats
from tree2rules.data.cells import BOOLEANS, MISSING_MARKS, WHOLE, NumberStyle, is_number
from tree2rules.data.encode import CellReader
from tree2rules.data.table import Distinct, Table

_ID_NAME = re.compile(r"(?i:^|.*[\W_])(?i:id|uuid|index)|.*[a-z]I[dD]|.*(编号|序号)|Unnamed: \d+")
_DATE = re.compile(r"(\d{4}[-/.年]\d\d?[-/.月]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})([ T日].*)?")
_ENOUGH_TO_JUDGE = 20  # rows; in a smaller table, real categories may all differ


def read_column(table: Table, position: int, as_category: bool = False) -> tuple[Feature, Floats]:
    """The column's feature, and its cells as numbers or category codes."""
    name = table.names[position]
    if not as_category and (numbers := table.floats(position)) is not None:
        if not table.has_codes(position):
            return Feature(name, is_number=True), numbers
        notify(f"column {name!r} has leading zeros, so it is read as categories")
        as_category = True
    cells = table.distinct(position)
    if table.typed_as:
        values = _typed_values(table, position, cells, as_category)
    else:
        values = _stored_values(table, position, cells, as_category)
    if values is None:
        feature = Feature(name, is_number=True)
        return feature, CellReader(feature).column(table, position)
    categories = [value for value in dict.fromkeys(values) if value is not None]
    if categories and not isinstance(categories[0], str):
        categories.sort()
    feature = Feature(name, False, tuple(categories))
    codes = [np.nan if value is None else feature.codes[value] for value in values]
    return feature, np.array(codes, np.float64)[cells.codes]


def _stored_values(
    table: Table, position: int, cells: Distinct, as_category: bool
) -> list[Any] | None:
    """The category for each distinct cell of typed data, or None if they are numbers."""
    present = [value for value in cells.values if value is not None]
    if all(map(is_number, present)):
        if not as_category:
            return None
        for code, value in enumerate(cells.values):
            if value is not None and not (abs(value) < 2**63 and value == int(value)):
                complaint = f"{value!r} cannot be a category: use text or whole numbers"
                raise table.cell_error(position, cells, code, complaint)
        return [None if value is None else int(value) for value in cells.values]
    if all(isinstance(value, datetime.date) for value in present):
        raise HoldsDates
    for code, value in enumerate(cells.values):
        if value is not None and not isinstance(value, str | bool | int | float):
            complaint = f"a {type(value).__name__} is neither a number nor a category"
            raise table.cell_error(position, cells, code, complaint + ". Leave the column out.")
        if value is not None and type(value) is not type(present[0]):
            complaint = f"{value!r} and {present[0]!r} differ in type. Give the column one type."
            raise table.cell_error(position, cells, code, complaint)
    return cells.values


class HoldsDates(Exception):
    """The column is typed as dates, which a rule cannot test."""


def _typed_values(
    table: Table, position: int, cells: Distinct, as_category: bool
) -> list[Any] | None:
    """As `_stored_values`, for a text file."""
    texts = [(value or "").strip() for value in cells.values]
    words = [text.lower() for text in texts]
    real = [word for word in words if word not in MISSING_MARKS]
    if real and all(word in BOOLEANS for word in real):
        return [BOOLEANS.get(word) for word in words]
    if as_category:
        if real and all(map(WHOLE.fullmatch, real)):
            return [None if word in MISSING_MARKS else int(word) for word in words]
    elif not table.has_codes(position) and _holds_numbers(table, position, cells, texts):
        return None
    return [text or None for text in texts]


def _holds_numbers(table: Table, position: int, cells: Distinct, texts: list[str]) -> bool:
    style = table.typed_as or NumberStyle.POINT
    numbers = [style.read(text) for text in texts]
    is_word = np.array([number is None for number in numbers])
    is_real = np.array([number is not None and number == number for number in numbers])
    if not is_word.any():
        return bool(is_real.any()) or not any(texts)
    rows = np.bincount(cells.codes, minlength=len(texts))
    n_words, n_numbers = rows[is_word].sum(), rows[is_real].sum()
    name = table.names[position]
    # A few levels such as 2, 3, 4 and "5more" are categories. Rare words among numbers are slips.
    if n_numbers > n_words * 9 or (n_numbers > n_words and is_real.sum() > 10):
        code = int(np.argmax(is_word))
        complaint = (
            f"{texts[code]!r} is not a number, but most of the column is. Correct or empty the "
            f"cell, or read the column as categories with --categorical {name!r}."
        )
        raise table.cell_error(position, cells, code, complaint)
    if n_numbers > n_words:
        notify(f"column {name!r} mixes numbers and words, so it is read as categories")
    return False


def why_useless(feature: Feature, cells: Floats) -> str | None:
    """Why a rule on this column could not carry over to new rows, if it could not."""
    if not feature.name:
        return "it has no name"
    if _ID_NAME.fullmatch(feature.name) and len(np.unique(cells)) == len(cells) > 2:
        return "it is an id" if np.array_equal(cells, np.floor(cells)) else None
    if feature.value_type is not str or not feature.categories:
        return None
    if all(_DATE.fullmatch(str(value)) for value in feature.categories):
        return "it holds dates"
    n_present = np.count_nonzero(cells == cells)
    if n_present >= _ENOUGH_TO_JUDGE and len(feature.categories) > 0.9 * n_present:
        return "nearly every row differs, as in ids or free text"
    return None
