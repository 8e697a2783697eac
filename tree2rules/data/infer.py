"""Deciding what a column of training data holds."""

import datetime
import re
from collections import Counter
from typing import Any

import numpy as np

from tree2rules.core.errors import DataError, notify, option
from tree2rules.core.folding import ANY_CASE, EXACT, are_alike, folded, usual_spellings
from tree2rules.core.schema import Feature
from tree2rules.core.tree import Floats
from tree2rules.data.encode import encoded_column
from tree2rules.data.table import Distinct, Table
from tree2rules.kinds.cells import (
    BOOLEANS,
    MISSING_MARKS,
    UNITS,
    WHOLE,
    is_number,
    number_in,
    word_of,
)
from tree2rules.kinds.dates import date_in
from tree2rules.kinds.table import reader_of

_ID_NAME = re.compile(r"(?i:^|.*[\W_])(?i:id|uuid|index)|.*[a-z]I[dD]|.*(编号|序号)|Unnamed: \d+")
_CODE_NAME = re.compile(
    r"(.*_)?(zip|zip_?code|post_?code|postal(_?code)?"
    r"|(account|acct|card|contract|customer|invoice|order|phone|policy)_?(number|no|nr|num))"
    r"|.*(邮编|邮政编码|账号|卡号|手机号)"
)
_NUMBERED = re.compile(r"\D+\d+")  # such as D1
_DIGIT = re.compile("\\d")
_DATE = re.compile(
    r"(\d{4}[-/.年]\d\d?[-/.月]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d)([ T日].*)?"
)
_WITH_UNIT = re.compile(r"-?([$€£¥￥]?)\s?[\d.,]*\d(\s?[%€元]|\s[^\W\d]{1,4}|kg|cm|mm|km|)")
# A number under either decimal mark. Which one it is only matters once the column is read.
_ANY_STYLE = re.compile(
    r"\s*[-+−－]?(\d+|\d{1,3}([.,'’\s]\d{3})+)?([.,．]\d+)?(?<=\d)([eE][-+]?\d+)?\s*"
)
_CODE = re.compile(r"[^\W\d][^<>=]*\d\w*")
_TOTAL = re.compile(r"(grand |sub-?)?totals?:?|sum|summe|合计|总计|小计", re.IGNORECASE)
_ENOUGH_TO_JUDGE = 20  # rows; in a smaller table, real categories may all differ


def read_numbers(table: Table, position: int) -> Floats:
    return encoded_column(reader_of(Feature(table.names[position], True)), table, position)


def read_column(
    table: Table, position: int, as_category: bool = False, keeps_spellings: bool = False
) -> tuple[Feature, Floats]:
    """The column's feature, and its cells as numbers or category codes."""
    name, as_category = table.names[position], as_category or table.is_categorical(position)
    if table.holds_times(position):
        raise HoldsDates
    if not as_category and (numbers := table.floats(position)) is not None:
        if not table.has_codes(position):
            return Feature(name, is_number=True), numbers
        notify(f"column {name!r} has leading zeros, so it is read as categories")
        as_category = True
    cells = table.distinct(position)
    if not as_category and (unit := _unit_of(cells.values)):
        feature = Feature(name, True, unit=unit)
        return feature, encoded_column(reader_of(feature), table, position)
    values = (_typed_values if table.is_text else _stored_values)(
        table, position, cells, as_category
    )
    if values is None:
        return Feature(name, is_number=True), read_numbers(table, position)
    categories, matching = _different(values), None
    if categories and isinstance(categories[0], str):
        stays_exact = (keeps_spellings or not table.is_text) and are_alike(categories)
        matching = EXACT if stays_exact else ANY_CASE
        if table.is_text:
            values = cells.values if stays_exact else _merged_spellings(name, values, cells)
        categories = _different(values)
    else:
        categories.sort()
    feature = Feature(name, False, tuple(categories), matching=matching)
    codes = [np.nan if value is None else feature.codes[value] for value in values]
    return feature, np.array(codes, np.float64)[cells.codes]


def _unit_of(values: list[Any]) -> str:
    """The one sign, such as % or $, that most of the different numbers carry."""
    texts = [v for v in values[:1000] if isinstance(v, str) and word_of(v) not in MISSING_MARKS]
    unit = next((sign for text in texts[:20] for sign in UNITS if sign in text), "")
    if not unit:
        return ""
    n_amounts = sum(
        unit in text and bool(_ANY_STYLE.fullmatch(text.replace(unit, ""))) for text in texts
    )
    return unit if 2 * n_amounts > len(texts) else ""


def is_named_like_a_code(name: str) -> bool:
    return bool(_CODE_NAME.fullmatch(re.sub(r"(?<=[a-z])(?=[A-Z])|\W", "_", name).lower()))


def _different(values: list[Any]) -> list[Any]:
    return [value for value in dict.fromkeys(values) if value is not None]


def _merged_spellings(name: str, values: list[Any], cells: Distinct) -> list[Any]:
    """Words that differ only in letter case become the commonest of them."""
    rows = Counter[str]()
    for value, count in zip(values, np.bincount(cells.codes).tolist(), strict=False):
        if value is not None:
            rows[value] += count
    usual: dict[str, str] = {}
    for text, _ in rows.most_common():
        if folded(text) not in usual:
            for spelling in usual_spellings(text):
                usual.setdefault(spelling, text)
    for text in [text for text in rows if usual[folded(text)] != text][:1]:
        notify(
            f"column {name!r}: {text!r} and {usual[folded(text)]!r} are taken as one category. "
            f"To keep them apart, add {option('categorical', name)}."
        )
    return [value and usual[folded(value)] for value in values]


def _stored_values(
    table: Table, position: int, cells: Distinct, as_category: bool
) -> list[Any] | None:
    """The category for each distinct cell of typed data, or None if they are numbers."""
    present = [value for value in cells.values if value is not None]
    words = [value for value in present if not is_number(value)]
    are_marks = all(isinstance(word, str) and word_of(word) in MISSING_MARKS for word in words)
    if not as_category and are_marks and (len(words) < len(present) or not words):
        return None
    if not words:
        for code, value in enumerate(cells.values):
            if value is not None and not (abs(value) < 2**63 and value == int(value)):
                complaint = f"{value!r} cannot be a category: use text or whole numbers"
                raise table.cell_error(position, cells, code, complaint)
        return [None if value is None else int(value) for value in cells.values]
    if all(
        isinstance(value, datetime.date | datetime.time | datetime.timedelta) for value in present
    ):
        raise HoldsDates
    for code, value in enumerate(cells.values):
        if value is not None and not isinstance(value, str | bool | int | float):
            complaint = f"a {type(value).__name__} is neither a number nor a category"
            raise table.cell_error(position, cells, code, complaint + ". Leave the column out.")
        if value is not None and type(value) is not type(present[0]):
            complaint = f"{value!r} and {present[0]!r} differ in type. Give the column one type."
            raise table.cell_error(position, cells, code, complaint)
    if not as_category and isinstance(present[0], str):
        texts = [(value or "").strip() for value in cells.values]
        if _holds_numbers(table, position, cells, texts) and len(present) > 10:
            notify(
                f"column {table.names[position]!r} holds numbers as text, so they are categories"
            )
    return cells.values


class HoldsDates(Exception):
    """Rules on dates seldom hold for later rows, so such a column is used only on request."""


def _typed_values(
    table: Table, position: int, cells: Distinct, as_category: bool
) -> list[Any] | None:
    """As `_stored_values`, for a text file."""
    texts = [(value or "").strip(" ") for value in cells.values]
    words = list(map(word_of, texts))
    real = [word for word in words if word not in MISSING_MARKS]
    if real and all(word in BOOLEANS for word in real):
        return [BOOLEANS.get(word) for word in words]
    if as_category:
        # pandas writes whole numbers as 1.0 once their column has a gap.
        if real and all(WHOLE.fullmatch(word.removesuffix(".0")) for word in real):
            return [None if w in MISSING_MARKS else int(w.removesuffix(".0")) for w in words]
    elif not table.has_codes(position) and _holds_numbers(table, position, cells, texts):
        return None
    return [text or None for text in texts]


def _holds_numbers(table: Table, position: int, cells: Distinct, texts: list[str]) -> bool:
    if not any(map(_DIGIT.search, texts)):
        return not any(texts)
    numbers = [1.0 if _ANY_STYLE.fullmatch(text) else number_in(text) for text in texts]
    is_word = np.array([number is None for number in numbers])
    is_real = np.array([number is not None and number == number for number in numbers])
    if not is_word.any():
        return bool(is_real.any()) or not any(texts)
    rows = np.bincount(cells.codes, minlength=len(texts))
    n_words, n_numbers = rows[is_word].sum(), rows[is_real].sum()
    name = table.names[position]
    # A few levels such as 2, 3, 4 and "5more" are categories. Rare words among numbers are slips.
    units = Counter(m.group(1, 2) for text in texts[:200] if (m := _WITH_UNIT.fullmatch(text)))
    has_units = max((n for unit, n in units.items() if any(unit)), default=0) > max(
        10, min(len(texts), 200) / 2
    )
    is_rare = n_words * 9 < n_numbers or (n_words == 1 and is_real.sum() > 2)
    # Many different words that hold digits, such as "PC 1004", make the numbers codes too.
    is_code = sum(bool(_CODE.fullmatch(text)) for text in texts) > max(5, len(texts) / 50)
    if has_units or (not is_code and (is_rare or (n_numbers > n_words and is_real.sum() > 10))):
        code = int(np.argmax(is_word))
        complaint = (
            f"{texts[code]!r} is not a plain number, but the column seems to hold numbers. Leave "
            "only a number in each cell, and delete any row of units or totals; or read the "
            f"column as categories with {option('categorical', name)}."
            + f" If this row is the header, say so with {option('header')}."
            * (table.is_text and cells.codes.item(0) == code)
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
    is_code = feature.kind == "whole" and is_named_like_a_code(feature.name)
    if feature.kind != "text" and not is_code:
        return None
    words = [str(value) for value in feature.categories if str(value).lower() not in MISSING_MARKS]
    if words and all(_DATE.fullmatch(word) or date_in(word_of(word)) for word in words):
        raise HoldsDates
    n_present = np.count_nonzero(cells == cells)
    if n_present >= _ENOUGH_TO_JUDGE and len(feature.categories) > 0.9 * n_present:
        return "nearly every row differs, as in ids or free text"
    is_numbered = (
        all(map(_NUMBERED.fullmatch, words)) and len({_DIGIT.sub("", w) for w in words}) == 1
    )
    if is_numbered and len(feature.categories) == n_present > 5:
        return "it numbers the rows"
    return None


def refuse_totals(table: Table) -> None:
    """A last row that is labelled as a total, or that holds the sums of the others."""
    if not table.is_text or table.n_rows < 4:
        return
    last, summed = table.row(table.n_rows - 1), []
    for position, text in enumerate(last):
        if text and _TOTAL.fullmatch(text.strip()):
            cells = table.distinct(position)
            if np.count_nonzero(cells.codes == cells.codes[-1]) == 1:
                summed.append(position)
        elif text and (numbers := table.floats(position)) is not None:
            number = numbers[-1]
            if number and np.count_nonzero(np.nan_to_num(numbers[:-1])) > 2:
                with np.errstate(all="ignore"):
                    is_sum = np.isclose(np.nansum(numbers[:-1]), number, 1e-9, 0)
                summed += [position] * bool(is_sum and np.isfinite(number))
    if len(summed) + (not all(last)) >= 2:
        place = f"{table.row_label(table.n_rows - 1)}, column {table.names[summed[0]]!r}"
        raise DataError(f"{table.origin}, {place}: this looks like a row of totals. Delete it.")
