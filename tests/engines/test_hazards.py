"""Tables whose column types, collations or settings mislead a naive query."""

import sqlite3
from urllib.parse import parse_qs, urlsplit

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tree2rules as t2r
from tests.engines.conftest import HEAVY
from tests.support.big_trees import bushy
from tests.support.tables import PENGUINS

engines = pytest.mark.engines


def passing(run, dialect, test, column_type, *cells):
    """Which cells, given as SQL, pass the test in a column of that type."""
    run("DROP TABLE IF EXISTS hazard")
    using = {"clickhouse": "ENGINE = Memory", "spark": "USING parquet"}.get(dialect, "")
    run(f"CREATE TABLE hazard (n INT, x {column_type}) {using}")
    for number, cell in enumerate(cells):
        run(f"INSERT INTO hazard SELECT {number}, {cell}")
    rules = test if test.startswith("FEATURE") else f"IF {test}"
    case = t2r.parse(f"{rules} THEN 1 ELSE 0").to_sql(dialect.replace("mariadb", "mysql"))
    found = [int(row[0]) for row in run(f"SELECT {case} FROM hazard ORDER BY n")]
    run("DROP TABLE hazard")
    return found


def runner(connection):
    def run(sql, *parameters):
        cursor = connection.cursor()
        cursor.execute(sql, *parameters)
        return list(cursor.fetchall()) if cursor.description else []

    return run


@pytest.fixture
def run(request, dialect):
    if dialect in ("sqlite", "duckdb"):
        yield runner({"sqlite": sqlite3, "duckdb": duckdb}[dialect].connect(":memory:"))
    elif dialect == "postgres":
        import psycopg

        with psycopg.connect(request.getfixturevalue("postgres"), autocommit=True) as connection:
            connection.execute("CREATE EXTENSION IF NOT EXISTS citext")
            connection.execute("DROP TYPE IF EXISTS letter; CREATE TYPE letter AS ENUM ('a', 'A')")
            yield runner(connection)
    elif dialect in ("mysql", "mariadb"):
        import pymysql

        (socket,) = parse_qs(urlsplit(request.getfixturevalue(dialect)).query)["unix_socket"]
        with pymysql.connect(
            unix_socket=socket, user="root", database="test", autocommit=True
        ) as connection:
            yield runner(connection)
    elif dialect == "clickhouse":
        from chdb.session import Session

        with Session() as session:
            yield lambda sql: [line.split(",") for line in str(session.query(sql)).splitlines()]
    else:
        session = request.getfixturevalue("spark")
        yield lambda sql: session.sql(sql).collect()


def cases(*rows):
    rows += tuple(("mariadb", *row[1:]) for row in rows if row[0] == "mysql")
    return [
        pytest.param(*row, marks=() if row[0] in ("sqlite", "duckdb") else engines) for row in rows
    ]


@pytest.mark.parametrize(
    ("dialect", "single", "decimal", "big"),
    cases(
        ("sqlite", None, None, "INTEGER"),
        ("duckdb", "FLOAT", "DECIMAL(38, 18)", "BIGINT"),
        ("postgres", "real", "numeric", "bigint"),
        ("mysql", "FLOAT", "DECIMAL(38, 18)", "BIGINT"),
        ("clickhouse", "Nullable(Float32)", "Nullable(Decimal(18, 2))", "Nullable(Int64)"),
        ("spark", "FLOAT", "DECIMAL(38, 18)", "BIGINT"),
    ),
)
def test_every_number_type_compares_as_a_float64(run, dialect, single, decimal, big):
    if single:
        assert passing(run, dialect, "x <= 0.1", single, "0.1", "0.09", "NULL") == [0, 1, 0]
        assert passing(run, dialect, "x <= 16777219", single, "16777220") == [0]
        assert passing(run, dialect, "x <= 0.1", decimal, "0.100000000000000001", "0.11") == [1, 0]
        assert passing(run, dialect, "x > 0.1", decimal, "0.1", "0.11", "NULL") == [0, 1, 0]
    assert passing(run, dialect, f"x <= {2**53}", big, 2**53 + 1, 2**53 + 2, "NULL") == [1, 0, 0]
    assert passing(run, dialect, "x > 0.00012345678901234567", big, 2**62, 0) == [1, 0]


@pytest.mark.parametrize(
    ("dialect", "column_type"),
    cases(
        ("sqlite", "TEXT COLLATE NOCASE"),
        ("duckdb", "VARCHAR COLLATE NOCASE"),
        ("duckdb", "ENUM('a', 'A')"),
        ("postgres", "citext"),
        ("postgres", "letter"),
        ("mysql", "VARCHAR(9) CHARACTER SET latin1"),
        ("clickhouse", "Enum('a', 'A')"),
        ("clickhouse", "LowCardinality(String)"),
        ("spark", "STRING COLLATE UTF8_LCASE"),
    ),
)
def test_collations_and_enums_do_not_loosen_a_comparison(run, dialect, column_type):
    for test in ("x = a", "x IN {a, unknown}"):
        exact = f"FEATURE x: category, exact IF {test}"
        assert passing(run, dialect, exact, column_type, "'a'", "'A'") == [1, 0]
        assert passing(run, dialect, test, column_type, "'a'", "'A'") == [1, 1]


@engines
@pytest.mark.parametrize("dialect", ["mysql"])
def test_mysql_accents_in_latin1(run, dialect):
    assert passing(run, dialect, "x = á", "TEXT CHARACTER SET latin1", "'á'", "'a'") == [1, 0]


@engines
@pytest.mark.parametrize(
    ("dialect", "setting"),
    [
        ("postgres", "SET standard_conforming_strings = off"),
        ("mysql", "SET sql_mode = 'NO_BACKSLASH_ESCAPES,ANSI_QUOTES'"),
    ],
)
def test_text_survives_server_settings_and_driver_parameters(run, dialect, setting):
    constant = t2r.parse(r'ALWAYS "a\\b 100% %s\\"').to_sql(dialect)
    for statement in ("SELECT 1", setting):
        run(statement)
        assert tuple(run(f"SELECT {constant}, %s", [5])[0]) == ("a\\b 100% %s\\", 5)


@pytest.mark.parametrize("dialect", ["sqlite"])
def test_sqlite_numbers_stored_as_text(run, dialect):
    cells = "'10'", "'5'", "''", "'NA'", "NULL"
    for column_type in ("TEXT", "REAL", ""):
        assert passing(run, dialect, "x <= 5.5", column_type, *cells) == [0, 1, 0, 0, 0]
        assert passing(run, dialect, "x > 5.5 (or missing)", column_type, *cells) == [1, 0, 1, 1, 1]
        assert passing(run, dialect, "x IS MISSING OR x > 7", column_type, *cells) == [
            1,
            0,
            1,
            1,
            1,
        ]


def test_sqlite_refuses_an_absent_column():
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        sqlite3.connect(":memory:").execute(
            "SELECT " + t2r.parse("IF x > 1 THEN a ELSE b").to_sql()
        )


def test_duckdb_sees_nan_in_parquet(tmp_path):
    pq.write_table(pa.table({"x": [1.0, 2.0, float("nan")]}), path := tmp_path / "x.parquet")
    for test, expected in [
        ("x <= 5", [1, 1, 0]),
        ("x > 1.5", [0, 1, 0]),
        ("x > 5 (or missing)", [0, 0, 1]),
        ("x <= 1.5 (or missing)", [1, 0, 1]),
    ]:
        case = t2r.parse(f"IF {test} THEN 1 ELSE 0").to_sql("duckdb")
        assert [n for (n,) in duckdb.sql(f"SELECT {case} FROM '{path}'").fetchall()] == expected


@engines
def test_clickhouse_runs_a_large_query_after_the_setting_that_it_names():
    from chdb.session import Session

    advice, query = bushy(10_000).to_sql("clickhouse").split("\n", 1)
    query = f"SELECT {query} FROM (SELECT 1 x0, 1 x1, 1 x2, 1 x3, 1 x4)"
    with Session() as session:
        with pytest.raises(Exception, match="Max query size"):
            session.query(query)
        session.query(advice[advice.index("SET") :])
        assert str(session.query(query)).strip('"\n') == bushy(10_000).predict([1] * 5)[0]


@engines
def test_the_pyspark_example(spark):
    from examples.score_with_spark import scored

    model = t2r.train(PENGUINS, "species")
    frame = scored(spark.read.csv(str(PENGUINS), header=True, inferSchema=True), model)
    assert [row.prediction for row in frame.collect()] == model.predict(PENGUINS).tolist()


@pytest.mark.parametrize(
    "dialect", [pytest.param(name, marks=engines) for name in HEAVY if name != "trino"]
)
def test_the_statistics_query(run, dialect):
    using = {"clickhouse": "ENGINE = Memory", "spark": "USING parquet"}.get(dialect, "")
    run(f"CREATE TABLE loans (days INT, y VARCHAR(9)) {using}")
    run("INSERT INTO loans VALUES (10, 'good'), (45, 'bad'), (60, 'good'), (70, 'good')")
    model = t2r.parse("IF days > 30 THEN bad ELSE good")
    rows = run(model.evaluation_sql(dialect.replace("mariadb", "mysql"), table="loans", target="y"))
    run("DROP TABLE loans")
    assert [[float(cell) for cell in row[2:]] for row in rows] == [
        [3, 0.75, pytest.approx(1 / 3), 1, 2],
        [1, 0.25, 1, 0, 1],
    ]


@pytest.mark.parametrize(
    ("dialect", "text", "boolean"),
    cases(
        ("sqlite", "TEXT", "INTEGER"),
        ("duckdb", "VARCHAR COLLATE NOACCENT", "BOOLEAN"),
        ("postgres", "text", "boolean"),
        ("mysql", "VARCHAR(20) CHARACTER SET utf8mb4", "BOOLEAN"),
        ("clickhouse", "Nullable(String)", "Nullable(Bool)"),
        ("spark", "STRING", "BOOLEAN"),
    ),
)
def test_folding_and_booleans_in_any_column_type(run, dialect, text, boolean):
    texts = ["KIWI", " kiwi ", "KİWİ", "\u212aiwi", "kíwi", "CAFÉ", "cafe", "kiwi\xa0", " "]
    cells, test = [f"'{own}'" for own in texts], "x IN {kiwi, Café} (or missing)"
    expected = [1, 1, 0, 0, 0, 1, 0, 0, 1]
    assert t2r.parse(f"IF {test} THEN 1 ELSE 0").predict({"x": texts}).tolist() == expected
    assert passing(run, dialect, test, text, *cells) == expected
    assert passing(run, dialect, "x IS MISSING", text, "'NA'", "'7'", "''") == [1, 0, 1]
    for test in ("x = yes", "x = true", "FEATURE x: float32 IF x > 0.5"):
        assert passing(run, dialect, test, boolean, "TRUE", "FALSE", "NULL") == [1, 0, 0]
    assert passing(run, dialect, "x = false", text, "'true'", "'FALSE'", "NULL") == [0, 1, 0]
    if dialect not in ("sqlite", "mysql", "mariadb"):
        exact = "FEATURE x: category {no, yes}, exact IF x = yes"
        assert passing(run, dialect, exact, boolean, "TRUE", "FALSE") == [1, 0]


@pytest.mark.parametrize(
    ("dialect", "text"),
    cases(("sqlite", "TEXT"), ("duckdb", "VARCHAR"), ("postgres", "text"), ("mysql", "TEXT")),
)
def test_a_number_held_as_text_is_read_or_stops_the_query(run, dialect, text):
    assert passing(run, dialect, "x > 5.5", text, "'10'", "'5'", "NULL") == [1, 0, 0]
    whole = "FEATURE x: category {1, 2, 3} IF x IN {1, 2}"
    assert passing(run, dialect, whole, text, "'2.0'", "'3'", "NULL") == [1, 0, 0]
    for junk in ("'3,019'", "'soon'"):
        with pytest.raises(Exception, match=r"not a number|onver|invalid input"):
            passing(run, dialect, "x > 5.5", text, junk)


@pytest.mark.parametrize("dialect", cases(("duckdb",), ("mysql",)))
def test_an_enum_of_digits_compares_by_value(run, dialect):
    for test in ("x = 1", "FEATURE x: category {0, 1} IF x = 1", "x = true"):
        assert passing(run, dialect, test, "ENUM('0', '1')", "'0'", "'1'") == [0, 1]


@engines
@pytest.mark.parametrize("dialect", ["mysql", "mariadb"])
def test_a_mysql_view_can_be_compared_with_a_column_of_any_collation(run, dialect):
    run(
        "CREATE TABLE viewed (x TEXT COLLATE utf8mb4_unicode_ci, y TEXT COLLATE utf8mb4_unicode_ci)"
    )
    run("INSERT INTO viewed VALUES ('Yes', 'bad'), ('no', 'bad')")
    run(t2r.parse("IF x = yes THEN bad ELSE good").to_sql("mysql", table="viewed", view="v"))
    run("SET collation_connection = utf8mb4_spanish_ci")
    try:
        assert run("SELECT x FROM v WHERE prediction = y") == [("Yes",)]
        assert run("SELECT x FROM v WHERE prediction = 'good'") == [("no",)]
    finally:
        run("DROP VIEW v")
        run("DROP TABLE viewed")


@engines
@pytest.mark.parametrize(("dialect", "single"), [("postgres", "real"), ("mysql", "FLOAT")])
def test_verify_on_a_real_table(run, request, dialect, single):
    run(f"CREATE TABLE real_rows (x {single}, plan CHAR(9), vip BOOLEAN, n TEXT)")
    run("INSERT INTO real_rows VALUES (0.1, 'Gold', TRUE, '3,019'), (1234.5677, NULL, NULL, '1')")
    url = request.getfixturevalue(dialect)
    try:
        model = t2r.parse(
            "IF x <= 0.1 OR x > 1234.569 THEN a IF plan = gold AND vip = true THEN b ELSE c"
        )
        assert model.verify(url, table="real_rows").engines["agree"] == [2]
        report = t2r.parse("IF x > 0 AND n > 5 THEN a ELSE b").verify(url, table="real_rows")
        assert (report.ok, report.columns["column"]) == (False, ["n"])
    finally:
        run("DROP TABLE real_rows")
