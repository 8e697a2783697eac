"""Rows to score, as the matrix that the evaluator reads: numbers, and codes for categories."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from tree2rules.core.errors import DataError, notify
from tree2rules.core.schema import Feature
from tree2rules.core.tree import Floats
from tree2rules.data.cells import BOOLEANS, MISSING_MARKS, NumberStyle, is_number, plain
from tree2rules.data.source import Data, as_matrix, as_table
from tree2rules.data.table import Matrix, Table, folded

_KINDS = {float: "numbers", int: "whole numbers", bool: "true or false", str: "text"}


class BadCell(Exception):
    """Raised without a place; the caller knows the row."""


class CellReader:
    """Encodes the cells of one feature."""

    def __init__(self, feature: Feature) -> None:
        self.feature = feature
        self._type = feature.value_type

    def read(self, cell: Any, style: NumberStyle | None = None) -> float:
        """`style` is given for a cell of a text file, which is read as people type."""
        if type(cell) is not self._type or style:
            cell = self._converted(plain(cell), style)
            if cell is None:
                return math.nan
        if self._type is float:
            return cell  # type: ignore[no-any-return]
        code = self.feature.codes.get(cell)
        return self._unseen(cell, style) if code is None else code

    def _converted(self, cell: Any, style: NumberStyle | None) -> Any:
        if cell is None or (style and not cell.strip()):
            return None
        if isinstance(cell, str):
            return cell if self._type is str else self._from_text(cell, style or NumberStyle.POINT)
        if self._type is float and isinstance(cell, int | float):
            return float(str(int(cell))) if isinstance(cell, int) else cell  # too large: infinite
        if self._type in (int, bool) and (is_number(cell) or isinstance(cell, bool)):
            return cell  # 2.0 finds the category 2, and 1 finds true, as in SQL
        if not self.feature.values and not self.feature.is_number:
            return cell  # the rules only ask whether it is missing
        return self._refuse(cell)

    def _from_text(self, text: str, style: NumberStyle) -> Any:
        word = text.strip().lower()
        if word in MISSING_MARKS:
            return None
        if word in BOOLEANS:  # scikit-learn takes a column of them for numbers
            return self._type(BOOLEANS[word])
        if style.doubts(text):
            raise BadCell(f"{text!r} could be read two ways. Name the decimal mark with --decimal.")
        if self._type is int and word.removeprefix("-").isdecimal() and len(word) < 20:
            return int(word)  # exactly, beyond 2**53 too
        number = style.read(text)
        return self._refuse(text) if number is None else number

    def _refuse(self, cell: Any) -> None:
        raise BadCell(f"the model takes {_KINDS[self._type]} here, not {cell!r}")

    @cached_property
    def _by_folded(self) -> dict[str, list[str]]:
        alike: dict[str, list[str]] = {}
        for value in self.feature.values:
            alike.setdefault(folded(str(value)), []).append(str(value))
        return alike

    def _unseen(self, cell: Any, style: NumberStyle | None) -> int:
        codes = self.feature.codes
        if isinstance(cell, str) and (alike := self._by_folded.get(folded(cell))):
            if style and cell.strip() in codes:
                return codes[cell.strip()]
            if style:
                return codes[alike[0]]
            notify(
                f"column {self.feature.name!r}: {cell!r} counts as unseen, "
                f"although it differs from {alike[0]!r} only by case or spaces"
            )
        return len(codes)

    def column(self, table: Table, position: int) -> Floats:
        if self.feature.is_number and (numbers := table.floats(position)) is not None:
            return numbers
        cells = table.distinct(position)
        encoded, style = np.empty(len(cells.values)), table.typed_as
        if self._type is not str:
            style = table.style_of(position)
        for code, value in enumerate(cells.values):
            try:
                encoded[code] = self.read(value, style)
            except BadCell as error:
                raise table.cell_error(position, cells, code, str(error)) from None
        return encoded[cells.codes]


class Encoder:
    """Reads the features at the `needed` positions. The matrix's other columns hold nothing."""

    def __init__(self, features: Sequence[Feature], needed: Sequence[int]) -> None:
        self._names = [feature.name for feature in features]
        self._readers = [(index, CellReader(features[index])) for index in needed]
        self._all_numbers = all(reader.feature.is_number for _, reader in self._readers)
        numbered = [n[1:] for n in self._names if n[:1] == "x" and n[1:].isdecimal()]
        # Features named x0, x1, ... find their own columns in an array; others go by order.
        is_numbered = len(numbered) == len(features) > 0
        self._least_width = max(map(int, numbered)) + 1 if is_numbered else math.inf
        self._in_order = not is_numbered or list(map(int, numbered)) == [*range(len(features))]

    def __call__(self, data: Data) -> Floats:
        if type(data) is np.ndarray and data.dtype.kind == "f" and self._all_numbers:
            if self._in_order and data.shape[-1:] == (len(self._names),) and data.ndim <= 2:
                return data.reshape(-1, len(self._names)).astype(np.float64, copy=False)
        elif (row := _lone_row(data)) and (matrix := self._encoded_row(row)) is not None:
            return matrix
        return self._encoded(data)

    def table(self, data: Data) -> Table:
        if isinstance(data, list | tuple) and not data:
            data = np.empty((0, len(self._names)))
        is_rows = isinstance(data, list | tuple) and not isinstance(data[0], Mapping)
        if is_rows or isinstance(data, np.ndarray):
            array = as_matrix(data)
            return Matrix(array, None if array.shape[1] >= self._least_width else self._names)
        return as_table(data, self._names)

    def _encoded(self, data: Data) -> Floats:
        table = self.table(data)
        positions = find_columns(table, [reader.feature.name for _, reader in self._readers])
        matrix = np.empty((table.n_rows, len(self._names)), order="F")
        for (index, reader), position in zip(self._readers, positions, strict=True):
            matrix[:, index] = reader.column(table, position)
        return matrix

    def _encoded_row(self, row: Mapping[str, Any]) -> Floats | None:
        """One dict without the cost of a table, or None to let the table explain what is wrong."""
        cells = [0.0] * len(self._names)
        try:
            for index, reader in self._readers:
                cells[index] = reader.read(row[reader.feature.name])
        except (KeyError, TypeError, BadCell):
            return None
        return np.array([cells], np.float64)


def _lone_row(data: Data) -> Any:
    if type(data) is list and len(data) == 1:
        data = data[0]
    if type(data) is dict and not isinstance(next(iter(data.values()), None), list | np.ndarray):
        return data
    return None


def find_columns(table: Table, names: Sequence[str]) -> list[int]:
    """The position of each column, or one error for all that are absent."""
    positions, complaints = [], []
    for name in names:
        try:
            positions.append(table.position(name))
        except DataError as error:
            complaints.append((name, str(error)))
    if complaints:
        others = ", ".join(repr(name) for name, _ in complaints[1:20])
        also = f"\nIt also lacks {others}." if others else ""
        raise DataError(f"the model needs a column that is absent: {complaints[0][1]}{also}")
    return positions
