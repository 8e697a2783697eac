"""JSON Lines: an object on each line. Its values are typed, and an absent key is missing."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Any, Self, TextIO

import numpy as np
import polars as pl

from tree2rules.core.errors import DataError
from tree2rules.core.tree import Floats
from tree2rules.data.table import Distinct, Table, distinct_objects

_PIECE_LINES = 1 << 15
_LONG_DIGITS = re.compile(r":\s*-?[0-9]{16}")
_Types = dict[str, set[type]]  # for each key, the types of its values
_Line = tuple[int, str, dict[str, Any]]  # its number, its text and its object


class _LargeInteger:
    """Marks a key with a whole number that a float cannot hold."""


class JsonTable(Table):
    def __init__(self, lines: list[_Line], types: _Types, origin: str) -> None:
        self._set_names(list(types))
        self._lines, self._types, self.origin, self.n_rows = lines, types, origin, len(lines)

    def _cells(self, column: int) -> list[Any]:
        name = self.names[column]
        return [row.get(name) for _, _, row in self._lines]

    def floats(self, column: int) -> Floats | None:
        if self._types[self.names[column]] <= {int, float}:
            return np.array(self._cells(column), np.float64)
        return None

    def distinct(self, column: int) -> Distinct:
        return distinct_objects(self._cells(column))

    def row_label(self, row: int) -> str:
        return f"line {self._lines[row][0]}"

    def subset(self, rows: Sequence[int]) -> Self:
        return type(self)([self._lines[row] for row in rows], self._types, self.origin)

    @property
    def verbatim(self) -> list[str]:
        return [text for _, text, _ in self._lines]

    @cached_property
    def frame(self) -> pl.DataFrame:
        """For other formats. Values that no one type can hold stay as JSON has them."""
        columns = []
        for position, (name, types) in enumerate(self._types.items()):
            cells = self._cells(position)
            dtype = _DTYPES.get(frozenset(types))
            if dtype is None:
                cells = [c if c is None or type(c) is str else _as_json(c) for c in cells]
            columns.append(pl.Series(name, cells, dtype or pl.String, strict=False))
        return pl.DataFrame(columns)


_DTYPES = {
    frozenset([int]): pl.Int64,
    frozenset([float]): pl.Float64,
    frozenset([int, float]): pl.Float64,
    frozenset([bool]): pl.Boolean,
}


def _as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def read_json_lines(opened: Callable[[], TextIO], origin: str, whole: bool) -> Iterator[JsonTable]:
    """A long file is read twice, since a key may first appear on its last line."""
    size, types = None if whole else _PIECE_LINES, _Types()
    with opened() as stream:
        lines = _objects(stream, origin)
        first = list(islice(lines, size))
        _note_types(first, types)
        is_long = _note_types(lines, types)
    if not first:
        raise DataError(f"{origin} is empty")
    yield JsonTable(first, types, origin)
    if is_long:
        with opened() as stream:
            lines = _objects(stream, origin, skipped=first[-1][0])
            while piece := list(islice(lines, size)):
                yield JsonTable(piece, types, origin)


def _objects(stream: TextIO, origin: str, skipped: int = 0) -> Iterator[_Line]:
    for number, line in islice(enumerate(stream, 1), skipped, None):
        if text := line.strip():
            try:
                row = json.loads(text)
            except (ValueError, RecursionError):
                row = None
            if not isinstance(row, dict):
                raise DataError(f"{origin}, line {number}: this is not one whole JSON object")
            yield number, text, row


def _note_types(lines: Iterable[_Line], types: _Types) -> bool:
    """Returns whether there were any lines."""
    shapes: set[tuple[object, ...]] = set()
    for _, text, row in lines:
        shape = (*row, *map(type, row.values()))
        if shape not in shapes or _LONG_DIGITS.search(text):
            shapes.add(shape)
            for key, value in row.items():
                is_large = type(value) is int and abs(value) > 2**53
                seen = types.setdefault(key, set())
                seen |= {_LargeInteger if is_large else type(value)} - {type(None)}
    return bool(shapes)
