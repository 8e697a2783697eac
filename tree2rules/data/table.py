"""One view of every kind of table: named columns, as floats or as distinct values."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tree2rules.core.errors import DataError, option, suggestion
from tree2rules.core.tree import Floats, Ints
from tree2rules.kinds.cells import plain
from tree2rules.kinds.reading import loosely


class Distinct(NamedTuple):
    """A column as its values, in order of first appearance, and each row's position among them."""

    values: list[Any]  # None is missing
    codes: Ints


class Table(ABC):
    names: list[str]
    n_rows: int
    origin = "the data"
    is_file = False  # whether it is a text or Parquet file, held by polars
    is_text = False  # whether every cell is text, as a person typed it

    def _set_names(self, names: Sequence[Any]) -> None:
        self.names = [str(name) for name in names]
        self._positions = {name: position for position, name in enumerate(self.names)}
        if len(self._positions) < len(names):
            for name, times in Counter(self.names).items():
                if name and times > 1:
                    raise DataError(f"{self.origin} has {times} columns named {name!r}")

    @abstractmethod
    def floats(self, column: int) -> Floats | None:
        """The column with NaN for missing, if it plainly holds only numbers."""

    @abstractmethod
    def distinct(self, column: int) -> Distinct: ...

    def matrix(self) -> Floats | None:
        """All columns without a copy, if they are stored as one matrix of floats."""
        return None

    def row(self, number: int) -> Sequence[Any]:
        columns = map(self.distinct, range(len(self.names)))
        return [values[codes[number]] for values, codes in columns]

    def distinct_numbers(self, column: int, unit: str = "") -> Distinct:
        """As `distinct`, with numbers that are text rewritten from the file's own style."""
        return self.distinct(column)

    def holds_times(self, column: int) -> bool:
        """Whether its type says that it holds dates, times or durations."""
        return False

    def is_categorical(self, column: int) -> bool:
        """Whether its type says that it holds categories, even if they are numbers."""
        return False

    def order_of(self, column: int) -> list[Any]:
        """Its categories from the lowest up, if its type gives them an order."""
        return []

    def has_codes(self, column: int, least_digits: int = 3) -> bool:
        """Whether some numbers have leading zeros, as codes do. Two digits are hours or months."""
        return False

    def position(self, name: str, role: str = "column") -> int:
        """Where a column is. Typed headers may differ in letter case."""
        if name in self._positions:
            return self._positions[name]
        if self.is_text:
            alike = [i for i, heading in enumerate(self.names) if loosely(heading) == loosely(name)]
            if len(alike) == 1:
                return alike[0]
        advice = suggestion(name, self.names)
        if self.is_text and (len(self.names) == 1 or re.search("[;|\t]", "".join(self.names))):
            advice += (
                " If the columns were not told apart, name the separator with "
                f"{option('separator')}."
            )
        if self.is_text and self.n_rows and name in self.row(0):
            advice += f" If the header is on {self.row_label(0)}, say so with {option('header')}."
        raise DataError(f"{self.origin} has no {role} {name!r}. {advice}")

    def row_label(self, row: int) -> str:
        return f"row {row + 1}"

    def cell_error(self, column: int, cells: Distinct, code: int, complaint: str) -> DataError:
        """An error that names the first cell with this value."""
        place = self.row_label(int(np.argmax(cells.codes == code)))
        return DataError(f"{self.origin}, {place}, column {self.names[column]!r}: {complaint}")


def distinct_objects(cells: Sequence[Any]) -> Distinct:
    # Keyed by type as well, because True == 1 == 1.0.
    seen: dict[tuple[type, Any], int] = {}
    try:
        codes = [seen.setdefault((type(cell), cell), len(seen)) for cell in cells]
    except TypeError:
        raise DataError("a cell holds a list or the like, where one value is needed") from None
    return Distinct([plain(cell) for _, cell in seen], np.array(codes, np.int64))


class Columns(Table):
    """Columns as NumPy arrays or plain sequences."""

    def __init__(self, names: Sequence[Any], columns: Sequence[Any], n_rows: int) -> None:
        self._set_names(names)
        self._columns, self.n_rows = columns, n_rows

    def column(self, position: int) -> Sequence[Any]:
        return self._columns[position]  # type: ignore[no-any-return]

    def floats(self, column: int) -> Floats | None:
        cells = self._columns[column]
        if isinstance(cells, np.ndarray) and cells.dtype.kind in "fiu":
            return cells.astype(np.float64, copy=False)
        if isinstance(cells, list) and set(map(type, cells)) <= {float, type(None)}:
            return np.array(cells, np.float64)
        return None

    def distinct(self, column: int) -> Distinct:
        cells = self._columns[column]
        if isinstance(cells, np.ndarray) and cells.dtype.kind in "Mm":  # or they would be integers
            cells = cells.astype(f"{cells.dtype.kind}8[us]").tolist()
        if not isinstance(cells, np.ndarray) or cells.dtype.kind not in "fiubU":
            return distinct_objects(cells)
        if cells.dtype.kind in "iu" and len(cells) and 0 <= cells.min() <= cells.max() < 1 << 16:
            values, codes = np.arange(int(cells.max()) + 1), cells  # spares a sort
        else:
            values, codes = np.unique(cells, return_inverse=True)
        first = np.full(len(values), len(cells))
        np.minimum.at(first, codes, np.arange(len(cells)))
        order = np.argsort(first)
        present = order[: np.count_nonzero(first < len(cells))]
        return Distinct([plain(v) for v in values[present].tolist()], np.argsort(order)[codes])


class Matrix(Columns):
    """A two-dimensional array. Its columns are x0, x1 and so on, unless they are given names."""

    def __init__(self, array: Any, names: Sequence[str] | None = None) -> None:
        n_rows, width = array.shape
        if names is not None and len(names) != width:
            raise DataError(f"the array has {width} columns, but {len(names)} are expected")
        super().__init__(
            [f"x{i}" for i in range(width)] if names is None else list(names), array.T, n_rows
        )
        self._array = array

    def matrix(self) -> Floats | None:
        return (
            self._array.astype(np.float64, copy=False) if self._array.dtype.kind in "fiu" else None
        )


class PandasTable(Table):
    def __init__(self, frame: Any) -> None:
        self._frame, self.n_rows, self._labels = frame, len(frame), frame.columns.tolist()
        self._set_names(self._labels)

    def floats(self, column: int) -> Floats | None:
        series = self._frame[self._labels[column]]
        if series.dtype.kind not in "fiu":
            return None
        if isinstance(series.dtype, np.dtype):  # to_numpy would look for NaN, only to keep it
            return np.asarray(series.array, np.float64)
        return series.to_numpy(np.float64, na_value=np.nan)  # type: ignore[no-any-return]

    def distinct(self, column: int) -> Distinct:
        series = self._frame[self._labels[column]]
        if self.n_rows < 50 or series.dtype == object:
            return distinct_objects(series.tolist())
        codes, values = series.array.factorize()
        return Distinct([*map(plain, values.tolist()), None], codes % (len(values) + 1))

    def is_categorical(self, column: int) -> bool:
        return bool(self._frame[self._labels[column]].dtype.name == "category")

    def order_of(self, column: int) -> list[Any]:
        dtype = self._frame[self._labels[column]].dtype
        return list(map(plain, dtype.categories)) if getattr(dtype, "ordered", False) else []
