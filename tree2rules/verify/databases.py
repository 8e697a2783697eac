"""Running one query on a temporary table, in each engine that can be reached from Python."""

import json
import math
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from importlib import import_module
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

from tree2rules.core.errors import EngineError, Error
from tree2rules.export.dialects import DIALECTS

TABLE = "tree2rules_probes"


class Job(NamedTuple):
    columns: Sequence[tuple[str, type]]
    rows: Sequence[Sequence[Any]]
    query: str


Result = tuple[list[str], list[Sequence[Any]]]  # the names of the columns, and the rows


def _driver(module: str, extra: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        raise EngineError(f"this engine needs {module}: install the {extra} extra") from None


def _definitions(job: Job, dialect: str, *types: str) -> str:
    names = dict(zip((float, str, int, bool), types, strict=True))
    return ", ".join(f"{DIALECTS[dialect].name(name)} {names[kind]}" for name, kind in job.columns)


def _fetched(cursor: Any) -> Result:
    return [column[0] for column in cursor.description], list(cursor.fetchall())


def _sqlite(job: Job, url: str) -> Result:
    with closing(_driver("sqlite3", "sqlite").connect(":memory:")) as connection:
        columns = _definitions(job, "sqlite", "REAL", "TEXT", "INTEGER", "INTEGER")
        connection.execute(f"CREATE TEMP TABLE {TABLE} ({columns})")
        marks = ", ".join("?" * len(job.columns))
        connection.executemany(f"INSERT INTO {TABLE} VALUES ({marks})", job.rows)
        return _fetched(connection.execute(job.query))


def _as_text(job: Job) -> list[list[str | None]]:
    """Text carries NaN, and the last digit of a float, through any driver."""
    return [[None if cell is None else str(cell) for cell in row] for row in job.rows]


def _duckdb(job: Job, url: str) -> Result:
    config = {"enable_external_access": False}
    with closing(_driver("duckdb", "duckdb").connect(config=config)) as connection:
        columns = _definitions(job, "duckdb", "DOUBLE", "VARCHAR", "BIGINT", "BOOLEAN")
        connection.execute(f"CREATE TEMP TABLE {TABLE} ({columns})")
        cells = ", ".join(f"cells[{n + 1}]" for n in range(len(job.columns)))
        rows = """SELECT unnest(from_json(?, '[["VARCHAR"]]')) AS cells"""
        insert = f"INSERT INTO {TABLE} SELECT {cells} FROM ({rows})"
        connection.execute(insert, [json.dumps(_as_text(job))])
        return _fetched(connection.execute(job.query))


def _postgres(job: Job, url: str) -> Result:
    with closing(_driver("psycopg", "postgres").connect(url)) as connection:  # never committed
        cursor = connection.cursor()
        cursor.execute("SET LOCAL jit = off; SET LOCAL extra_float_digits = 3")
        columns = _definitions(job, "postgres", "float8", "text", "bigint", "boolean")
        cursor.execute(f"CREATE TEMPORARY TABLE {TABLE} ({columns})")
        with cursor.copy(f"COPY pg_temp.{TABLE} FROM STDIN") as copy:
            for row in job.rows:
                copy.write_row(row)
        cursor.execute("SET TRANSACTION READ ONLY")
        return _fetched(cursor.execute(job.query, prepare=True))  # prepared: one statement only


def _mysql(job: Job, url: str) -> Result:
    parts = urlsplit(url)
    options = dict(parse_qsl(parts.query)) | {
        "host": parts.hostname,
        "port": parts.port or 0,
        "user": parts.username and unquote(parts.username),
        "password": unquote(parts.password or ""),
        "database": unquote(parts.path[1:]) or None,
    }
    driver = _driver("pymysql", "mysql")
    with closing(driver.connect(**options, charset="utf8mb4", read_default_group="client")) as link:
        cursor = link.cursor()
        types = "DOUBLE", "TEXT CHARACTER SET utf8mb4", "BIGINT", "BOOLEAN"
        cursor.execute(f"CREATE TEMPORARY TABLE {TABLE} ({_definitions(job, 'mysql', *types)})")
        marks = ", ".join(["%s"] * len(job.columns))
        cursor.executemany(f"INSERT INTO {TABLE} VALUES ({marks})", list(map(_storable, job.rows)))
        cursor.execute(job.query)
        return _fetched(cursor)


def _storable(row: Sequence[Any]) -> list[Any]:
    """MySQL has no NaN, and the largest float stands in for infinity."""
    return [
        cell
        if type(cell) is not float
        else None
        if cell != cell
        else math.nextafter(cell, 0)
        if math.isinf(cell)
        else cell
        for cell in row
    ]


def _clickhouse(job: Job, url: str) -> Result:
    dialect = DIALECTS["clickhouse"]
    assert dialect.advice is not None
    with closing(_driver("chdb.session", "clickhouse").Session()) as session:
        session.query(dialect.advice[1].partition(": ")[2])
        session.query("SET precise_float_parsing = 1, output_format_json_quote_64bit_integers = 0")
        types = ["Float64", "String", "Int64", "Bool"]
        columns = _definitions(job, "clickhouse", *(f"Nullable({name})" for name in types))
        session.query(f"CREATE OR REPLACE TEMPORARY TABLE {TABLE} ({columns})")
        cells = ", ".join(f"cells[{n + 1}]" for n in range(len(job.columns)))
        for start in range(0, len(job.rows), 20_000):
            piece = job._replace(rows=job.rows[start : start + 20_000])
            text = dialect.text(json.dumps(_as_text(piece)))
            rows = (
                f"SELECT arrayJoin(JSONExtract({text}, 'Array(Array(Nullable(String)))')) AS cells"
            )
            session.query(f"INSERT INTO {TABLE} SELECT {cells} FROM ({rows})")
        result = json.loads(session.query(job.query, "JSONCompact").bytes())
    is_float = ["Float" in column["type"] for column in result["meta"]]
    return [column["name"] for column in result["meta"]], [
        [float(c) if own and c is not None else c for c, own in zip(row, is_float, strict=True)]
        for row in result["data"]
    ]


def _spark(job: Job, url: str) -> Result:
    builder = _driver("pyspark.sql", "spark").SparkSession.builder
    spark = (builder.remote(url) if url else builder).getOrCreate()
    schema = _definitions(job, "spark", "DOUBLE", "STRING", "BIGINT", "BOOLEAN")
    spark.createDataFrame(job.rows, schema).createOrReplaceTempView(TABLE)
    try:
        frame = spark.sql(job.query)
        return frame.columns, frame.collect()
    finally:
        spark.catalog.dropTempView(TABLE)


DATABASES: dict[str, Callable[[Job, str], Result]] = {
    "sqlite": _sqlite,
    "duckdb": _duckdb,
    "postgres": _postgres,
    "mysql": _mysql,
    "clickhouse": _clickhouse,
    "spark": _spark,
}
_SCHEMES = {"postgresql": "postgres", "postgres": "postgres", "sc": "spark"}
_SCHEMES |= {"mysql": "mysql", "mariadb": "mysql"}


def name_and_url(engine: str) -> tuple[str, str]:
    """Only the name is ever shown, since the rest may hold a password."""
    scheme, separator, rest = engine.partition("://")
    if not separator and re.fullmatch(r"\w+", engine):
        return engine, ""
    scheme = scheme.partition("+")[0]  # SQLAlchemy's URLs name a driver there
    if not separator or scheme not in _SCHEMES:
        raise EngineError(f"an engine's URL starts with one of: {'://, '.join(_SCHEMES)}://")
    return _SCHEMES[scheme], f"{scheme}://{rest}"


@contextmanager
def engine_errors(name: str, url: str) -> Iterator[None]:
    try:
        yield
    except Error:
        raise
    except Exception as error:  # each driver has its own family of errors
        message = " ".join(str(error).split("\n")[:2])
        secrets = re.findall(r"(?i)://[^:]*:(.*)@|(?:password|passwd|token)=([^&;]*)", url)
        # A driver that misreads the URL may quote any piece of the password, as a host or a port.
        whole = [text for found in secrets for own in found for text in (own, unquote(own))]
        pieces = {piece for text in whole for piece in (text, *re.split(r"[@:/?#&=%,\s]", text))}
        for piece in sorted(filter(None, pieces), key=len, reverse=True):
            message = message.replace(piece, "***")
        raise EngineError(f"{name}: {message[:400]}") from None
