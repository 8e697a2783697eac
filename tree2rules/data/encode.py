"""Rows to score, as the matrix that the evaluator reads: numbers, and codes for categories."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tree2rules.core.errors import DataError
from tree2rules.core.formulas import computed
from tree2rules.core.schema import Feature
from tree2rules.core.tree import Floats
from tree2rules.data.inputs import Data, as_matrix, as_table
from tree2rules.data.table import Matrix, Table
from tree2rules.kinds.reading import BadCell, CellReader
from tree2rules.kinds.table import reader_of


def encoded_column(reader: CellReader, table: Table, position: int) -> Floats:
    feature = reader.feature
    is_bare_number = feature.kind == "number" and not (feature.unit and table.is_text)
    if is_bare_number and (numbers := table.floats(position)) is not None:
        return without_codes(numbers, feature.missing_codes)
    if reader.takes_numbers:
        cells = table.distinct_numbers(position, feature.unit)
    else:
        cells = table.distinct(position)
    encoded = np.empty(len(cells.values))
    for code, value in enumerate(cells.values):
        try:
            encoded[code] = reader.read(value)
        except BadCell as error:
            raise table.cell_error(position, cells, code, str(error)) from None
    return encoded[cells.codes]


def without_codes(numbers: Floats, codes: Sequence[float]) -> Floats:
    return np.where(np.isin(numbers, codes), np.nan, numbers) if codes else numbers


def derived_column(feature: Feature, table: Table) -> Floats:
    def read(column: Feature) -> Any:
        position = table.position(column.name)
        if column.is_number:
            return encoded_column(reader_of(column), table, position)
        cells = table.distinct(position)
        for code, value in enumerate(cells.values):
            if value is not None and not isinstance(value, str):
                complaint = f"the model compares this column as text, and {value!r} is not text"
                raise table.cell_error(position, cells, code, complaint)
        texts = [(value or "").strip(" ") or None for value in cells.values]
        return np.array(texts, object)[cells.codes]

    return np.asarray(computed(feature, read), np.float64)


class Encoder:
    """Reads the features at the `needed` positions. The matrix's other columns hold nothing."""

    def __init__(self, features: Sequence[Feature], needed: Sequence[int]) -> None:
        self._names = [feature.name for feature in features if not feature.formula]
        self._width = len(features)
        self._readers = [(n, reader_of(features[n])) for n in needed if not features[n].formula]
        self._derived = [(n, features[n]) for n in needed if features[n].formula]
        self._all_numbers = len(self._names) == len(features) and all(
            features[n].is_number and features[n].is_plain for n in needed
        )
        numbered = [n[1:] for n in self._names if n[:1] == "x" and n[1:].isdecimal()]
        # Features named x0, x1, ... find their own columns in an array; others go by order.
        is_numbered = len(numbered) == len(self._names) > 0
        self._least_width = max(map(int, numbered)) + 1 if is_numbered else math.inf
        self._in_order = not is_numbered or list(map(int, numbered)) == [*range(len(self._names))]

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
        names = [reader.feature.name for _, reader in self._readers]
        names += [column.name for _, feature in self._derived for column in feature.columns]
        positions = find_columns(table, list(dict.fromkeys(names)))
        matrix = np.empty((table.n_rows, self._width), order="F")
        for (index, reader), position in zip(self._readers, positions, strict=False):
            matrix[:, index] = encoded_column(reader, table, position)
        for index, feature in self._derived:
            matrix[:, index] = derived_column(feature, table)
        return matrix

    def _encoded_row(self, row: Mapping[str, Any]) -> Floats | None:
        """One dict without the cost of a table, or None to let the table explain what is wrong."""
        if self._derived:
            return None
        cells = [0.0] * self._width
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
