"""Engines that are reached by a URL. Nothing is ever committed."""

import json
import math
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from tree2rules.db.connection import (
    TEMPORARY_TABLE,
    Batch,
    Columns,
    Connection,
    Rows,
    batches_of,
    driver,
)


class Postgres(Connection):
    types = "float8", "text", "bigint", "boolean"
    list_tables = (
        "SELECT table_name FROM information_schema.tables WHERE table_schema = current_schema"
    )

    def __init__(self, location: str) -> None:
        self.handle = driver("psycopg", "postgres").connect(location)
        self.handle.execute("SET LOCAL jit = off; SET LOCAL extra_float_digits = 3")

    def load(self, columns: Columns, rows: Rows) -> None:
        cursor = self.handle.cursor()
        cursor.execute(f"CREATE TEMPORARY TABLE {TEMPORARY_TABLE} ({self.definitions(columns)})")
        with cursor.copy(f"COPY pg_temp.{TEMPORARY_TABLE} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)

    def query(self, sql: str) -> Iterator[Batch]:
        self.handle.execute("SET TRANSACTION READ ONLY")
        # A named cursor streams, and takes one statement only.
        with self.handle.transaction(), self.handle.cursor("tree2rules") as cursor:
            yield from batches_of(cursor.execute(sql))


class MySql(Connection):
    types = "DOUBLE", "TEXT CHARACTER SET utf8mb4", "BIGINT", "BOOLEAN"
    list_tables, name_quote = "SHOW TABLES", "`"

    def __init__(self, location: str) -> None:
        parts, pymysql = urlsplit(location), driver("pymysql", "mysql")
        self.handle = pymysql.connect(
            **dict(parse_qsl(parts.query)),
            host=parts.hostname,
            port=parts.port or 0,
            user=parts.username and unquote(parts.username),
            password=unquote(parts.password or ""),
            database=unquote(parts.path[1:]) or None,
            charset="utf8mb4",
            read_default_group="client",
            cursorclass=pymysql.cursors.SSCursor,
        )

    def load(self, columns: Columns, rows: Rows) -> None:
        cursor, marks = self.handle.cursor(), ", ".join(["%s"] * len(columns))
        cursor.execute(f"CREATE TEMPORARY TABLE {TEMPORARY_TABLE} ({self.definitions(columns)})")
        cursor.executemany(
            f"INSERT INTO {TEMPORARY_TABLE} VALUES ({marks})", [*map(_storable, rows)]
        )

    def query(self, sql: str) -> Iterator[Batch]:
        with self.handle.cursor() as cursor:
            cursor.execute("START TRANSACTION READ ONLY")
            cursor.execute(sql)
            yield from batches_of(cursor)


def _storable(row: Sequence[Any]) -> list[Any]:
    """MySQL has no NaN, and the largest float stands in for infinity."""
    cells = [None if cell != cell else cell for cell in row]
    return [math.nextafter(cell, 0) if cell in (math.inf, -math.inf) else cell for cell in cells]


class Trino(Connection):
    """It has no temporary tables, so the rows travel with each query."""

    types = "DOUBLE", "VARCHAR", "BIGINT", "BOOLEAN"
    list_tables = (
        "SELECT table_name FROM information_schema.tables WHERE table_schema = current_schema"
    )

    def __init__(self, location: str) -> None:
        parts, trino = urlsplit(location), driver("trino", "trino")
        user, (catalog, schema, *_) = (
            unquote(parts.username or "tree2rules"),
            [*parts.path[1:].split("/"), ""],
        )
        self.handle = trino.dbapi.connect(
            host=parts.hostname,
            port=parts.port or (443 if parts.password else 8080),
            user=user,
            catalog=catalog or None,
            schema=schema or None,
            http_scheme="https" if parts.password else "http",
            auth=parts.password and trino.auth.BasicAuthentication(user, unquote(parts.password)),
        )
        self._rows = ""

    def load(self, columns: Columns, rows: Rows) -> None:
        def spelt(cell: Any) -> str | None:
            return cell if cell is None or isinstance(cell, str) else json.dumps(cell)

        text = json.dumps([list(map(spelt, row)) for row in rows], separators=(",", ":")).replace(
            "'", "''"
        )
        types = dict(zip((float, str, int, bool), self.types, strict=True))
        cells = ", ".join(
            f"CAST(cells[{n}] AS {types[kind]}) AS {name}"
            for n, (name, kind) in enumerate(columns, 1)
        )
        source = f"UNNEST(CAST(json_parse('{text}') AS ARRAY(ARRAY(VARCHAR)))) AS t (cells)"
        self._rows = f"WITH {TEMPORARY_TABLE} AS (SELECT {cells} FROM {source})\n"

    def query(self, sql: str) -> Iterator[Batch]:
        # As a subquery, the text cannot be a statement that writes.
        return batches_of(self.handle.cursor().execute(f"{self._rows}SELECT * FROM (\n{sql}\n)"))


class Spark(Connection):
    types = "DOUBLE", "STRING", "BIGINT", "BOOLEAN"

    def __init__(self, location: str) -> None:
        builder = driver("pyspark.sql", "spark").SparkSession.builder
        self.handle = (builder.remote(location) if location else builder).getOrCreate()

    def load(self, columns: Columns, rows: Rows) -> None:
        frame = self.handle.createDataFrame(rows, self.definitions(columns))
        frame.createOrReplaceTempView(TEMPORARY_TABLE)

    def query(self, sql: str) -> Iterator[Batch]:
        frame = self.handle.sql(sql)
        yield Batch(frame.columns, frame.collect())

    def close(self) -> None:
        """The session may be the caller's own, so it stays open."""
        self.handle.catalog.dropTempView(TEMPORARY_TABLE)
