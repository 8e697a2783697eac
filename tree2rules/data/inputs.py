"""Whatever the user passes as data, as a table."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tree2rules.core.errors import DataError
from tree2rules.data.file import File
from tree2rules.data.table import Columns, Matrix, PandasTable, Table

Data = Any  # a path, a File, a pandas, polars or Arrow table, an array, or dicts


def as_table(data: Data, array_names: Sequence[str] | None = None) -> Table:
    """`array_names` are for data whose columns have no names."""
    if isinstance(data, Table):
        return data
    if isinstance(data, str | os.PathLike | File):
        from tree2rules.data.files import read_pieces

        (table,) = read_pieces(data if isinstance(data, File) else File(data), whole=True)
        return table
    if hasattr(data, "iloc"):
        return PandasTable(data) if data.ndim == 2 else _from_series(data)
    if isinstance(data, Mapping):
        return _from_columns(data) if any(map(_is_column, data.values())) else _from_rows([data])
    if isinstance(data, list | tuple) and data and isinstance(data[0], Mapping):
        return _from_rows(data)
    if hasattr(data, "__arrow_c_stream__") or hasattr(data, "collect_schema"):
        return _from_frame(data)
    return Matrix(as_matrix(data), array_names)


def _from_series(series: Any) -> Table:
    """One row if it is indexed by names; otherwise one column."""
    is_row = all(isinstance(label, str) for label in series.index[:5])
    return as_table(series.to_dict()) if is_row else PandasTable(series.to_frame())


def as_matrix(data: Data) -> Any:
    """A two-dimensional array. A flat one is a single row."""
    if hasattr(data, "toarray"):
        raise DataError("sparse data is not supported: pass its .toarray()")
    array = np.array(data, object) if isinstance(data, list | tuple) else np.asarray(data)
    if isinstance(data, np.ma.MaskedArray):
        array = np.ma.masked_array(array, dtype=object, mask=data.mask).filled(np.nan)
    if array.ndim == 1 and not any(map(_is_column, array[:1])):
        return array.reshape(1, -1)
    if array.ndim != 2:
        raise DataError(
            f"cannot read a table from this {type(data).__name__}. Pass a path, a data frame, "
            "a list of dicts, or rows of equal length."
        )
    return array


def as_column(values: Any, default_name: str) -> Table:
    """A table of one column, from a series or a sequence."""
    name = getattr(values, "name", None)
    name = name if isinstance(name, str) and name else default_name
    if hasattr(values, "to_frame"):
        return as_table(values.to_frame(name))
    if not isinstance(values, list | tuple):
        values = np.asarray(values)
        if values.ndim == 2 and values.shape[1] == 1:
            values = values[:, 0]
        if values.ndim != 1:
            raise DataError(f"the {default_name} must be a column's name, or one value per row")
    return Columns([name], [values], len(values))


def _is_column(value: Any) -> bool:
    return hasattr(value, "__len__") and not isinstance(value, str | bytes)


def _from_columns(columns: Mapping[Any, Any]) -> Table:
    lengths = {len(column) if _is_column(column) else -1 for column in columns.values()}
    if len(lengths) > 1:
        raise DataError("the columns differ in length")
    cells = [c if isinstance(c, np.ndarray) else list(c) for c in columns.values()]
    return Columns(list(columns), cells, lengths.pop())


class _RowsAsColumns(Sequence[Any]):
    """Takes a column out of dicts only when asked, so that keys not needed may be absent."""

    def __init__(self, rows: Sequence[Mapping[Any, Any]], keys: list[Any]) -> None:
        self._rows, self._keys = rows, keys

    def __len__(self) -> int:
        return len(self._keys)

    def __getitem__(self, column: Any) -> Any:
        key = self._keys[column]
        try:
            return [row[key] for row in self._rows]
        except KeyError:
            row = next(index for index, row in enumerate(self._rows) if key not in row)
            raise DataError(
                f"row {row + 1} has no {key!r}. Use None for a missing value."
            ) from None


def _from_rows(rows: Sequence[Any]) -> Table:
    if not all(isinstance(row, Mapping) for row in rows):
        raise DataError("if one row is a dict, every row must be")
    keys = list(dict.fromkeys(key for row in rows for key in row))
    return Columns(keys, _RowsAsColumns(rows, keys), len(rows))


def _from_frame(data: Data) -> Table:
    import polars as pl

    from tree2rules.data.frames import PolarsTable

    try:
        return PolarsTable(data.collect() if isinstance(data, pl.LazyFrame) else pl.DataFrame(data))
    except pl.exceptions.PolarsError as error:
        raise DataError(f"cannot read the table: {str(error).splitlines()[0]}") from None
