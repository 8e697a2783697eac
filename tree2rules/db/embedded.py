"""Engines that run inside this process."""

import json
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tree2rules.db.connection import (
    TEMPORARY_TABLE,
    Batch,
    Columns,
    Connection,
    Rows,
    as_text,
    batches_of,
    driver,
)

CLICKHOUSE_LIMITS = (
    "SET max_query_size = 1000000000, max_ast_elements = 100000000, "
    "max_expanded_ast_elements = 100000000;"
)


def _cells(columns: Columns) -> str:
    return ", ".join(f"cells[{position + 1}]" for position in range(len(columns)))


class Sqlite(Connection):
    types = "REAL", "TEXT", "INTEGER", "INTEGER"
    list_tables = (
        "SELECT name FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT GLOB "
        "'sqlite_*'"
    )
    has_schemas = False

    def __init__(self, location: str) -> None:
        uri = f"{Path(location).resolve().as_uri()}?mode=ro" if location else "file::memory:"
        self.handle = sqlite3.connect(uri, uri=True)

    def load(self, columns: Columns, rows: Rows) -> None:
        self.handle.execute(f"CREATE TEMP TABLE {TEMPORARY_TABLE} ({self.definitions(columns)})")
        marks = ", ".join("?" * len(columns))
        self.handle.executemany(f"INSERT INTO {TEMPORARY_TABLE} VALUES ({marks})", rows)

    def query(self, sql: str) -> Iterator[Batch]:
        return batches_of(self.handle.execute(sql))


class DuckDb(Connection):
    types = "DOUBLE", "VARCHAR", "BIGINT", "BOOLEAN"
    list_tables = "SHOW TABLES"

    def __init__(self, location: str) -> None:
        config = {"autoinstall_known_extensions": False}
        self.handle = driver("duckdb", "duckdb").connect(
            location or ":memory:", read_only=bool(location), config=config
        )
        self._is_empty = not location

    def load(self, columns: Columns, rows: Rows) -> None:
        self.handle.execute(f"CREATE TEMP TABLE {TEMPORARY_TABLE} ({self.definitions(columns)})")
        source = """SELECT unnest(from_json(?, '[["VARCHAR"]]')) AS cells"""
        insert = f"INSERT INTO {TEMPORARY_TABLE} SELECT {_cells(columns)} FROM ({source})"
        self.handle.execute(insert, [json.dumps(as_text(rows))])

    def load_file(self, path: Path) -> None:
        """With the types that DuckDB's own reader gives the columns."""
        reader = "read_parquet(?)" if path.suffix == ".parquet" else "read_csv(?, header = true)"
        create = f"CREATE TEMP TABLE {TEMPORARY_TABLE} AS SELECT * FROM {reader}"
        self.handle.execute(create, [str(path)])

    def query(self, sql: str) -> Iterator[Batch]:
        if self._is_empty:  # a user's own database may have views of files
            self.handle.execute("SET enable_external_access = false")
        return batches_of(self.handle.execute(sql))

    def arrow(self, select: str) -> Any:
        """An Arrow stream. As a subquery, the text cannot be a statement that writes a file."""
        return self.handle.sql(f"SELECT * FROM (\n{select}\n)")


class ClickHouse(Connection):
    types = "Nullable(Float64)", "Nullable(String)", "Nullable(Int64)", "Nullable(Bool)"

    def __init__(self, location: str) -> None:
        self.handle = driver("chdb.session", "clickhouse").Session()
        self.handle.query(CLICKHOUSE_LIMITS)
        self.handle.query("SET precise_float_parsing = 1")
        self.handle.query("SET output_format_json_quote_64bit_integers = 0")

    def load(self, columns: Columns, rows: Rows) -> None:
        definitions = self.definitions(columns)
        self.handle.query(f"CREATE OR REPLACE TEMPORARY TABLE {TEMPORARY_TABLE} ({definitions})")
        for start in range(0, len(rows), 20_000):
            text = json.dumps(as_text(rows[start : start + 20_000])).encode().hex()
            arrays = f"JSONExtract(unhex('{text}'), 'Array(Array(Nullable(String)))')"
            self.handle.query(
                f"INSERT INTO {TEMPORARY_TABLE} "
                f"SELECT {_cells(columns)} FROM (SELECT arrayJoin({arrays}) AS cells)"
            )

    def query(self, sql: str) -> Iterator[Batch]:
        result = json.loads(self.handle.query(sql, "JSONCompact").bytes())
        is_float = ["Float" in column["type"] for column in result["meta"]]
        rows = [
            [
                float(c) if holds_floats and c is not None else c
                for c, holds_floats in zip(row, is_float, strict=True)
            ]
            for row in result["data"]
        ]
        yield Batch([column["name"] for column in result["meta"]], rows)
