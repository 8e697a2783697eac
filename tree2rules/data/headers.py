"""Which row of a text file or a sheet names the columns."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from tree2rules.core.errors import DataError, notify, option
from tree2rules.data.file import File
from tree2rules.kinds.cells import MISSING_MARKS, number_in, word_of

Cells = Sequence[str | None]
_PLACEHOLDER = re.compile(r"((x|y|v|var|col|column|f|field) ?\d*|unnamed: \d+|)")
_NUMERALS = re.compile(r"[-0-9., ]+((?<=[0-9.,])[eE][-+]?[0-9]+ *)?")


class Header(NamedTuple):
    names: list[str]
    position: int  # among the rows given; -1 if the file has none


def find_header(file: File, rows: Sequence[Cells], lines: Sequence[int]) -> Header:
    """`rows` are the first that are not empty, and `lines` where they start."""
    if file.header == 0:
        return Header([f"x{n}" for n in range(max(map(filled_width, rows)))], -1)
    if file.header is not None and file.header not in lines:
        raise DataError(f"{file}: line {file.header} is empty, or too far down to be the header")
    if file.header is not None:
        position = lines.index(file.header)
    else:
        position = _below_titles(rows)
        if all(map(looks_like_number, filter(None, rows[position]))):
            position = 0  # numbers are no header, so those above them are no title
        position += _has_second_header(rows[position:])
        if _is_like_the_rest(rows[position], rows[position + 1 :]):
            raise DataError(
                f"{file}: line {lines[position]} looks like data, not like a header. If the "
                "file has "
                f"none, add {option('header', 0)}, which names the columns x0, x1 and so on. "
                f"Otherwise add {option('header', lines[position])}."
            )
        if position:
            notify(f"{file}: took line {lines[position]} as the header, and skipped those above")
    cells = rows[position]
    return Header([cell or "" for cell in cells[: filled_width(cells)]], position)


def filled_width(row: Sequence[str | None]) -> int:
    return next((n for n in range(len(row), 0, -1) if (row[n - 1] or "").strip()), 0)


def looks_like_number(cell: str | None) -> bool:
    """Under either decimal mark. A date such as 2024-03-01 counts too."""
    return bool(cell and cell.strip(" -") and _NUMERALS.fullmatch(cell))


def _below_titles(rows: Sequence[Sequence[str | None]]) -> int:
    """A title fills fewer cells than the rows do."""
    widths = list(map(filled_width, rows))
    usual = Counter(widths[1:] or widths).most_common(1)[0][0]
    position = next(n for n, width in enumerate(widths) if width > usual // 2)
    if widths[position] >= usual:
        return position
    # It is a title with a separator in it, if the first full row has only words above a number.
    full = next(n for n, width in enumerate(widths) if width >= usual)
    has_number = [any(map(looks_like_number, row)) for row in rows[full : full + 2]]
    return full if has_number == [False, True] else position


def _columns(rows: Sequence[Cells]) -> list[list[str]]:
    """The words of each column, without those that mark a missing value."""
    words = ([word_of(cell or "") for cell in column] for column in zip_longest(*rows))
    return [[word for word in column if word not in MISSING_MARKS] for column in words]


def _holds_numbers(words: list[str]) -> bool:
    return bool(words) and all(map(looks_like_number, words))


def _has_second_header(rows: Sequence[Cells]) -> bool:
    """Placeholders such as X1, X2, Y, above names that never come again, above numbers."""
    if len(rows) < 3 or not all(_PLACEHOLDER.fullmatch(word_of(cell or "")) for cell in rows[0]):
        return False
    names, columns = [word_of(cell or "") for cell in rows[1]], _columns(rows[2:])
    are_new = all(name not in column for name, column in zip(names, columns, strict=False))
    are_words = all(number_in(name) is None for name in names) and len(set(names)) == len(names)
    return are_new and are_words and any(map(_holds_numbers, columns))


def _is_like_the_rest(first: Cells, rest: Sequence[Cells]) -> bool:
    """Numbers stand above numbers, and each word comes again below. 0, 1, 2 are pandas' names."""
    names = [word_of(cell or "") for cell in first]
    if list(filter(None, names)) == list(map(str, range(len(list(filter(None, names)))))):
        return False
    if not any(map(looks_like_number, names)):
        return False
    pairs = [
        pair for pair in zip(names, _columns(rest), strict=False) if pair[0] not in MISSING_MARKS
    ]
    return any(looks_like_number(name) for name, _ in pairs) and all(
        name in column or (looks_like_number(name) and _holds_numbers(column))
        for name, column in pairs
    )
