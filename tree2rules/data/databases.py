"""A table or a query of a database, read-only."""

from collections import Counter
from collections.abc import Iterator
from operator import itemgetter

import numpy as np
import polars as pl

from tree2rules.core.errors import DataError, option, suggestion
from tree2rules.data.file import File
from tree2rules.data.frames import PolarsTable, frame_of
from tree2rules.data.number_styles import DecimalMarks
from tree2rules.data.text_table import TextTable
from tree2rules.db.connection import Connection
from tree2rules.db.embedded import DuckDb
from tree2rules.db.engines import connected

# Multiples of the golden ratio spread evenly over any run of rows. So a sample is the same each
# time, and keeps a class's rate even where the table is sorted by it.
SPREAD = 2_654_435_761, 2**32


def read_database(file: File, whole: bool) -> Iterator[PolarsTable]:
    assert file.database is not None
    with connected(file.database) as connection:
        select = (file.query or "").strip().removesuffix(";") or _select_table(connection, file)
        if file.sample:
            order = f"(ROW_NUMBER() OVER () * {SPREAD[0]}) % {SPREAD[1]}"
            select = f"SELECT * FROM (\n{select}\n) AS t ORDER BY {order} LIMIT {file.sample}"
        frames = _frames(connection, select, file)
        first_row, marks = 0, None
        for frame in [pl.concat(frames, how="vertical_relaxed")] if whole else frames:
            # SQLite's .import leaves a CSV file's cells as text, so they are read as that file.
            if file.database.engine == "sqlite" and set(frame.dtypes) == {pl.String}:
                frame = frame.select(pl.all().replace("", None))
                marks = marks or DecimalMarks(frame, ",", file.decimal)
                numbers = np.arange(frame.height) + first_row + 1
                yield _ImportedText(frame, str(file), frame.columns, numbers, marks)
            else:
                yield PolarsTable(frame, str(file), first_row)
            first_row += frame.height


class _ImportedText(TextTable):
    def row_label(self, row: int) -> str:
        return super().row_label(row).replace("line", "row")


def _select_table(connection: Connection, file: File) -> str:
    if file.table is None or not connection.has_schemas:
        names = [row[0] for batch in connection.query(connection.list_tables) for row in batch.rows]
        if file.table is None and len(names) != 1:
            raise DataError(
                f"{file} has {len(names)} tables. Name one with {option('table')}, or give "
                f"{option('query')}. {suggestion('', names) if names else ''}"
            )
        if file.table is not None and file.table.lower() not in map(str.lower, names):
            raise DataError(f"{file} has no table {file.table!r}. {suggestion(file.table, names)}")
    parts = [file.table or names[0]]
    parts = parts[0].split(".") if file.table and connection.has_schemas else parts
    mark = connection.name_quote
    return "SELECT * FROM " + ".".join(mark + part.replace(mark, mark * 2) + mark for part in parts)


def _frames(connection: Connection, select: str, file: File) -> Iterator[pl.DataFrame]:
    if isinstance(connection, DuckDb):
        yield pl.DataFrame(connection.arrow(select))
        return
    for names, rows in connection.query(select):
        for name, times in Counter(names).items():
            if times > 1:
                raise DataError(f"{file}: the query gives {times} columns named {name!r}")
        yield frame_of({name: list(map(itemgetter(n), rows)) for n, name in enumerate(names)})
