"""What each SQL engine needs in order to compare exactly. docs/sql.md gives the reasons in full."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from tree2rules.core.condition import number_text
from tree2rules.export import literals


@dataclass(frozen=True)
class Dialect:
    """In the patterns, {0} is the quoted column and {1} the column as it is compared."""

    name: Callable[[str], str]
    text: Callable[[str], str]
    threshold: Callable[[float], str]
    double: Callable[[float], str]  # a result, which must come back as a float
    large_integer: str = "{0}"
    as_number: str = "{0}"
    as_double: str | None = None  # for thresholds beyond 2**53, which a BIGINT compares exactly
    as_text: str = "{0}"  # so that the column's collation cannot loosen the comparison
    compared_text: str = "{0}"
    is_nan: tuple[str, str] | None = None  # true for NaN, and true for any real number
    nan_acts_as: float | None = math.inf  # NaN if it fails every comparison; None if it varies
    booleans: tuple[str, str] = ("FALSE", "TRUE")
    boolean_words: bool = False  # whether a column may hold them as text
    max_nesting: int = 30
    max_in_list: int = 1 << 30
    max_arms: int = 1 << 30
    alias: str = "AS t"
    advice: tuple[int, str] | None = None  # printed above SQL of more than this many bytes


DIALECTS = {
    "sqlite": Dialect(
        name=literals.backticks,  # a misspelt "name" would silently become a string
        text=literals.sqlite_text,
        threshold=literals.sqlite_number,
        double=literals.sqlite_double,
        # An imported CSV file holds numbers as text, and '' or NA for missing ones.
        as_number="CAST({0} AS REAL)",
        is_nan=("{0} <> CAST({0} AS NUMERIC)", "{0} = CAST({0} AS NUMERIC)"),
        nan_acts_as=0.0,
        as_text="{0} COLLATE BINARY",
        booleans=("0", "1"),  # TRUE would mean a column of that name
        boolean_words=True,
        max_nesting=11,  # its parser's stack holds 13 inside a view
    ),
    "duckdb": Dialect(
        name=literals.double_quotes,
        text=literals.duckdb_text,
        threshold=literals.exponent_number,
        double=literals.exponent_number,
        # On a Parquet file whose statistics leave NaN out, isnan() is optimised to false, and a
        # comparison to whatever holds for the other values.
        is_nan=("{0} IS NOT DISTINCT FROM 'NaN'::DOUBLE", "{0} IS DISTINCT FROM 'NaN'::DOUBLE"),
        nan_acts_as=None,
        as_text='{0}::VARCHAR COLLATE "C"',
    ),
    "postgres": Dialect(
        name=literals.postgres_name,
        text=literals.postgres_text,
        threshold=number_text,
        double=lambda number: f"{number_text(number)}::float8",
        as_number="{0}::float8",  # or a NUMERIC column would compare in decimal
        is_nan=("{1} = 'NaN'", "{1} <> 'NaN'"),
        as_text='{0}::text COLLATE "C"',  # the cast is for enums and citext
        advice=(
            10_000,
            "Run this first, or compiling the query takes longer than running it: SET jit = off;",
        ),
    ),
    "mysql": Dialect(
        name=literals.mysql_name,
        text=literals.mysql_text,
        threshold=literals.exponent_number,
        double=literals.exponent_number,
        as_double="CAST({0} AS DOUBLE)",
        # Even the binary collations ignore final spaces, and MariaDB and MySQL name them apart.
        as_text="CAST(CONVERT({0} USING utf8mb4) AS BINARY)",
    ),
    "clickhouse": Dialect(
        name=literals.escaped_backticks,
        text=literals.escaped_text,
        threshold=literals.float_number,
        double=literals.float_number,
        large_integer="toInt64({0})",  # as a UInt64 it has no type in common with a negative one
        as_double="toFloat64({0})",
        is_nan=("isNaN({0})", "NOT isNaN({0})"),
        nan_acts_as=math.nan,
        advice=(
            150_000,
            "Run this first, as a statement of its own: SET max_query_size = "
            "1000000000, max_ast_elements = 100000000, max_expanded_ast_elements = 100000000;",
        ),
    ),
    "spark": Dialect(
        name=literals.spark_name,
        text=literals.spark_text,
        threshold=literals.exponent_number,
        double=literals.exponent_number,
        is_nan=("isnan({0})", "NOT isnan({0})"),
        as_text="binary({0})",  # COLLATE would need Spark 4
        compared_text="binary({0})",
    ),
    # The rest follow their vendors' documentation, and have not been run.
    "bigquery": Dialect(
        name=literals.bigquery_name,
        text=literals.escaped_text,
        threshold=number_text,
        double=literals.float_number,
        as_number="CAST({0} AS FLOAT64)",
        is_nan=("IS_NAN({1})", "NOT IS_NAN({1})"),
        nan_acts_as=math.nan,
        as_text="CAST({0} AS BYTES)",
        compared_text="CAST({0} AS BYTES)",
        advice=(1_000_000, "This is above BigQuery's limit of 1 MB for a query. Prune the model."),
    ),
    "snowflake": Dialect(
        name=literals.double_quotes,
        text=literals.escaped_text,
        threshold=lambda number: f"'{number_text(number)}'::DOUBLE",  # bare, it is fixed-point
        double=lambda number: f"'{number_text(number)}'::DOUBLE",
        is_nan=("{0}::DOUBLE = 'NaN'", "{0}::DOUBLE <> 'NaN'"),
        as_text="COLLATE({0}, 'utf8')",
    ),
    "sqlserver": Dialect(
        name=literals.brackets,
        text=literals.sqlserver_text,
        threshold=literals.exponent_number,
        double=literals.exponent_number,
        as_text="{0} COLLATE Latin1_General_100_BIN2 + N'|'",  # = ignores final spaces
        compared_text="{0} + N'|'",
        booleans=("0", "1"),
        max_nesting=10,
    ),
    "oracle": Dialect(
        name=literals.oracle_name,
        text=literals.oracle_text,
        threshold=literals.oracle_number,
        double=lambda number: f"TO_BINARY_DOUBLE({literals.oracle_number(number)})",
        as_number="TO_BINARY_DOUBLE({0})",  # or a NUMBER column would compare in decimal
        is_nan=("{1} = BINARY_DOUBLE_NAN", "{1} <> BINARY_DOUBLE_NAN"),
        as_text="TO_NCHAR({0})",  # a CHAR column would compare padded
        booleans=("0", "1"),
        max_in_list=1000,
        max_arms=32_767,
        alias="t",
    ),
}
