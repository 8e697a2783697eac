"""A cell as the evaluator takes it: a number or a category's code, and NaN if it is missing."""

import datetime
import math
import unicodedata
from functools import cached_property
from typing import NoReturn

from tree2rules.core.errors import notify
from tree2rules.core.folding import folded
from tree2rules.core.schema import Feature
from tree2rules.kinds.cells import BOOLEANS, MISSING_MARKS, number_in, plain, word_of
from tree2rules.kinds.dates import date_in, date_of, day_number


class BadCell(Exception):
    """Raised without a place; the caller knows the row."""


def loosely(text: str) -> str:
    """For matching headers and spotting near misses. It never decides an answer."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


class CellReader:
    takes = ""  # for messages
    takes_numbers = True  # so a file's decimal mark applies

    def __init__(self, feature: Feature) -> None:
        self.feature = feature

    def read(self, cell: object) -> float:
        if type(cell) is not str:
            cell = plain(cell)
        return math.nan if cell is None else self.encoded(cell)

    def encoded(self, cell: object) -> float:
        raise NotImplementedError

    def cell(self, number: float) -> object:
        """For a feature that is a number: a cell that reads as this one."""
        return number

    def refuse(self, cell: object) -> NoReturn:
        raise BadCell(f"the model takes {self.takes} here, not {cell!r}")

    def number(self, cell: object) -> float:
        if isinstance(cell, float):
            return cell
        number = number_in(str(cell)) if isinstance(cell, str | int) else None
        return self.refuse(cell) if number is None else number


class NumberReader(CellReader):
    takes = "numbers"

    def read(self, cell: object) -> float:
        if type(cell) is float and not self.feature.missing_codes:
            return cell
        return super().read(cell)

    def encoded(self, cell: object) -> float:
        if self.feature.unit and isinstance(cell, str):
            cell = cell.replace(self.feature.unit, "")
        number = self.number(cell)
        return math.nan if number in self.feature.missing_codes else number


class DateReader(CellReader):
    takes, takes_numbers = "dates such as 2024-03-01", False

    def encoded(self, cell: object) -> float:
        if isinstance(cell, str) and word_of(cell) in MISSING_MARKS:
            return math.nan
        date = date_in(word_of(cell)) if isinstance(cell, str) else cell
        return day_number(date) if isinstance(date, datetime.date) else self.refuse(cell)

    def cell(self, number: float) -> object:
        return date_of(number).isoformat()


class OrderedReader(CellReader):
    """A category that is not listed has no place in the order, so it is missing."""

    takes_numbers = False

    def encoded(self, cell: object) -> float:
        code = self._categories.encoded(cell)
        return code if code < len(self.feature.levels) else math.nan

    def cell(self, number: float) -> object:
        return self.feature.levels[int(number)]

    @cached_property
    def _categories(self) -> CellReader:
        return TextReader(self.feature.unordered)


class WholeReader(CellReader):
    takes = "whole numbers"

    def encoded(self, cell: object) -> float:
        if math.isnan(number := self.number(cell)):
            return number
        is_exact = abs(number) < 2**63 and word_of(str(cell)).lstrip("+-").isdecimal()
        key = int(word_of(str(cell))) if is_exact else number  # 2.0 finds the category 2
        return self.feature.codes.get(key, len(self.feature.codes))  # type: ignore[arg-type]


class BooleanReader(CellReader):
    takes = "true or false"

    def encoded(self, cell: object) -> float:
        if math.isnan(number := self.number(cell)):
            return number
        if number not in (0, 1):
            self.refuse(cell)
        return self.feature.codes.get(bool(number), len(self.feature.codes))


class UntypedReader(CellReader):
    """For a feature of which the rules only ask whether it is missing."""

    takes_numbers = False

    def encoded(self, cell: object) -> float:
        is_mark = isinstance(cell, str) and folded(cell) in MISSING_MARKS
        return math.nan if is_mark else 0


class TextReader(CellReader):
    takes, takes_numbers = "text", False

    def encoded(self, cell: object) -> float:
        feature = self.feature
        if isinstance(cell, bool) and self._takes_booleans:
            cell = str(cell)
        if not isinstance(cell, str):
            self.refuse(cell)
        if (code := feature.codes.get(cell)) is not None:
            return code
        if feature.is_folded and not folded(cell):
            return math.nan
        if feature.is_folded and (code := feature.spellings.get(folded(cell))) is not None:
            return code
        if alike := self._by_loose_spelling.get(loosely(cell)):
            notify(
                f"column {feature.name!r}: {cell!r} counts as unseen, here and in every export, "
                f"although it differs from {alike!r} only by case or spaces"
            )
        return len(feature.codes)

    @cached_property
    def _takes_booleans(self) -> bool:
        return self.feature.is_folded and not self.feature.spellings.keys().isdisjoint(BOOLEANS)

    @cached_property
    def _by_loose_spelling(self) -> dict[str, str]:
        return {loosely(text): text for text in self.feature.texts}
