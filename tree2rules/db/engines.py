"""The table of engines."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from tree2rules.db.connection import Connection, engine_errors
from tree2rules.db.embedded import ClickHouse, DuckDb, Sqlite
from tree2rules.db.servers import MySql, Postgres, Spark, Trino
from tree2rules.db.urls import Address

ENGINES: dict[str, type[Connection]] = {
    "sqlite": Sqlite,
    "duckdb": DuckDb,
    "postgres": Postgres,
    "mysql": MySql,
    "clickhouse": ClickHouse,
    "spark": Spark,
    "trino": Trino,
}


@contextmanager
def connected(address: Address) -> Iterator[Connection]:
    with engine_errors(address), closing(ENGINES[address.engine](address.location)) as connection:
        yield connection
