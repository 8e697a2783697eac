"""What each SQL engine needs in order to compare exactly. docs/sql.md gives the reasons in full."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from tree2rules.core.condition import number_text
from tree2rules.db.embedded import CLICKHOUSE_LIMITS
from tree2rules.kinds.cells import MISSING_MARKS
from tree2rules.targets.sql import literals


class NumberCheck(NamedTuple):
    """For an engine that would take any text for a number: a test that stops the query instead."""

    holds_text: str  # a cheap test on one column
    item: str  # one column, in the list that `stops` looks through
    between: str
    stops: str  # {0} is that list, and {1} the first column


@dataclass(frozen=True)
class Dialect:
    """In the patterns, {0} is the quoted column and {1} the column as it is compared."""

    name: Callable[[str], str]
    text: Callable[[str], str]
    threshold: Callable[[float], str]
    double: Callable[[float], str]  # a result, which must come back as a float
    table_name: Callable[[str], str] | None = None  # if it differs from `name`
    large_integer: str = "{0}"
    text_result: str = "{0}"  # a whole CASE that gives text

    as_number: str = "{0}"
    as_whole: str = "{0}"
    as_zero_or_one: str | None = None  # for a number that may be a boolean
    fetched_number: str = "{0}"  # so that the driver gets every digit of a float32
    as_double: str | None = None  # for thresholds beyond 2**53, which a BIGINT compares exactly
    is_nan: tuple[str, str] | None = None  # true for NaN, and true for any real number
    nan_acts_as: float | None = math.inf  # NaN if it fails every comparison; None if it varies
    number_check: NumberCheck | None = None

    to_double: str = "CAST({0} AS DOUBLE)"  # for arithmetic
    as_date: str = "CAST({0} AS DATE)"
    date_literal: str = "DATE '{0}'"
    days_since_1970: str = "({0} - DATE '1970-01-01')"

    as_text: str = "{0}"
    if_text: str = "{1}"  # {1} is the column as cleaned text, which a number need not become
    compared_column: str = "{0}"  # so that the column's collation cannot loosen the comparison
    compared_text: str = "{0}"
    concatenation: tuple[str, str] = ("(", "\n|| ")  # what opens it, and what parts its texts
    substring: str = "SUBSTR({0}, {1}, {2})"
    trimmed: str = "TRIM({0})"  # of spaces, and nothing else
    lowers_only_ascii: bool = False
    functions_drop_collation: bool = False
    empty_text_is_null: bool = False

    booleans: tuple[str, str] = ("FALSE", "TRUE")
    has_truth: str = "{0} = {literal}"
    is_boolean: str | None = None  # whether the column's type is
    holds_booleans_as_text: bool = False

    staging: str = "lateral"  # how a statement names a value once: a row of `stages.STAGINGS`
    cleans_numbers: str | None = None  # to a float or NULL, if inputs can be cleaned in a stage
    states_guards_once: bool = False  # also for a tree, where that costs no speed
    lookup: str | None = None  # {0} is a list of values, and {1} a position in it from 0
    as_float32: str | None = None
    adds_in_float32: bool = True  # if both sides are. Otherwise each sum must be cast.
    widened: str = "{0}"  # a float32 as a float64
    exp: str = "EXP({0})"
    greatest: tuple[str, str] = ("GREATEST", "LEAST")
    logarithm: str = "LN"

    own_method: str | None = None  # makes the engine compile {0} apart from what is around it
    max_nesting: int = 30
    max_in_list: int = 1 << 30
    max_arms: int = 1 << 30
    max_characters: int = 1 << 62
    max_view_characters: int = 1 << 62
    max_view_name_parts: int = 9
    table_alias: str = "AS {0}"
    advice: tuple[int, str] | None = None  # printed above SQL of more than this many bytes


_MARKS = ", ".join(map(literals.sqlite_text, MISSING_MARKS))

DIALECTS = {
    "sqlite": Dialect(
        name=literals.backticks,  # a misspelt "name" would silently become a string
        text=literals.sqlite_text,
        threshold=literals.sqlite_number,
        double=literals.sqlite_double,
        # An imported CSV file holds numbers as text, and '' or NA for missing ones.
        as_number="CAST({0} AS REAL)",
        as_whole="CAST({0} AS NUMERIC)",
        as_zero_or_one="CASE LOWER(TRIM({0})) WHEN 'true' THEN 1 WHEN 'false' THEN 0 ELSE {0} END",
        is_nan=("{0} <> CAST({0} AS NUMERIC)", "{0} = CAST({0} AS NUMERIC)"),
        nan_acts_as=0.0,
        number_check=NumberCheck(
            "{0} >= ''",  # all text sorts above all numbers
            "SELECT {0} AS v",
            " UNION ALL ",
            "(SELECT json_extract('{{}}', 'not a number: ' || v)\n    FROM ({0})\n    WHERE "
            f"v <> CAST(v AS NUMERIC) AND LOWER(TRIM(v)) NOT IN ({_MARKS}))",
        ),
        compared_column="{0} COLLATE BINARY",
        lowers_only_ascii=True,
        functions_drop_collation=True,
        booleans=("0", "1"),  # TRUE would mean a column of that name
        has_truth="LOWER(TRIM({0})) IN ('{word}', '{digit}', '{digit}.0')",
        holds_booleans_as_text=True,
        to_double="CASE WHEN {0} = CAST({0} AS NUMERIC) THEN CAST({0} AS REAL) END",
        if_text="CASE WHEN {0} >= '' THEN {1} ELSE {0} END",
        # The dash keeps a number from being read as a Julian day.
        as_date="CASE WHEN {0} LIKE '____-%' THEN date(substr({0}, 1, 10)) END",
        date_literal="'{0}'",
        days_since_1970="(julianday({0}) - 2440587.5)",
        staging="json_each",
        cleans_numbers="CASE WHEN {0} = CAST({0} AS NUMERIC) THEN {1} END",
        greatest=("MAX", "MIN"),
        max_nesting=10,  # its parser's stack holds 13 inside a view, less what a test takes
    ),
    "duckdb": Dialect(
        name=literals.double_quotes,
        text=literals.duckdb_text,
        threshold=literals.exponent_number,
        double=literals.exponent_number,
        as_number="{0}::DOUBLE",  # for text, enums and booleans
        # On a Parquet file whose statistics leave NaN out, isnan() is optimised to false, and a
        # comparison to whatever holds for the other values.
        is_nan=("{0}::DOUBLE IS NOT DISTINCT FROM 'NaN'", "{0}::DOUBLE IS DISTINCT FROM 'NaN'"),
        nan_acts_as=None,
        as_text="{0}::VARCHAR",
        compared_column='{0} COLLATE "C"',
        trimmed="TRIM({0}, ' ')",
        has_truth="{0}::BOOLEAN = {literal}",
        is_boolean="typeof({0}) = 'BOOLEAN'",  # as its CSV reader loads yes and no
        staging="EXCLUDE",
        cleans_numbers="CASE WHEN {1} IS DISTINCT FROM 'NaN' THEN {1} END",
        lookup="([{0}])[{1} + 1]",
        as_float32="({0})::FLOAT",
        widened="({0})::DOUBLE",
    ),
    "postgres": Dialect(
        name=literals.postgres_name,
        text=literals.postgres_text,
        threshold=number_text,
        double=lambda number: f"{number_text(number)}::float8",
        as_number="{0}::float8",  # or a NUMERIC column would compare in decimal
        as_whole="{0}::text::numeric",
        fetched_number="CASE pg_typeof({0}) WHEN 'real'::regtype "
        "THEN {0}::text::real::float8::text ELSE {0}::text END",
        as_zero_or_one="CASE {0}::text WHEN 'true' THEN '1' WHEN 'false' THEN '0' "
        "ELSE {0}::text END",
        is_nan=("{1} = 'NaN'", "{1} <> 'NaN'"),
        as_text='{0}::text COLLATE "C"',  # the cast is for enums and citext
        lowers_only_ascii=True,
        has_truth="{0}::text::boolean = {literal}",
        is_boolean="pg_typeof({0}) = 'boolean'::regtype",
        to_double="{0}::float8",
        cleans_numbers="NULLIF({1}, 'NaN')",
        states_guards_once=True,
        lookup="(ARRAY[{0}])[{1} + 1]",
        as_float32="({0})::float4",
        widened="({0})::float8",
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
        # Without a collation of its own, a view's text cannot be compared with that of another.
        text_result="{0} COLLATE utf8mb4_bin",
        as_number="COALESCE({0})",  # or an ENUM would compare by its position
        as_whole="COALESCE({0})",
        fetched_number="IF(CHARSET({0}) = 'binary', CONCAT({0} + 0e0), CONCAT({0}))",
        as_double="CAST(COALESCE({0}) AS DOUBLE)",
        number_check=NumberCheck(
            "CHARSET({0}) <> 'binary'",
            "{0}",
            ", ",
            "CONCAT_WS('|', {0}, '')\n    NOT REGEXP '^( *[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)"
            "([eE][-+]?[0-9]+)? *[|])*$'\n"
            "    AND EXP(999 + LENGTH(CONCAT_WS('not a number', {1}, '')))",
        ),
        as_text="CONVERT({0} USING utf8mb4)",
        # Even the binary collations ignore final spaces, and MariaDB and MySQL name them apart.
        compared_column="CAST({0} AS BINARY)",
        has_truth="IF(CHARSET({0}) = 'binary', {0} = {digit}, "
        "LOWER(TRIM({0})) IN ('{word}', '{digit}'))",
        holds_booleans_as_text=True,
        to_double="CAST(COALESCE({0}) AS DOUBLE)",
        as_date=(
            "CASE WHEN {0} REGEXP '^[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}' THEN CAST(LEFT({0}, 10) "
            "AS DATE) END"
        ),
        days_since_1970="DATEDIFF({0}, '1970-01-01')",
        concatenation=("CONCAT(", ",\n"),
        staging="JSON_TABLE",
        as_float32="CAST({0} AS FLOAT)",
        widened="({0}) + 0e0",
        adds_in_float32=False,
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
        as_text="toString({0})",
        lowers_only_ascii=True,
        has_truth="toBool({0}) = {literal}",
        is_boolean="position(toTypeName({0}), 'Bool') > 0",
        to_double="CAST({0} AS Nullable(Float64))",
        as_date=(
            "toDate32(assumeNotNull(ifNull(left(toString({0}), 10), '1970-01-01'))) + "
            "if(isNull({0}), NULL, 0)"
        ),
        date_literal="toDate32('{0}')",
        days_since_1970="toInt32({0})",
        staging="EXCEPT",
        lookup="[{0}][{1} + 1]",
        as_float32="toFloat32({0})",
        widened="toFloat64({0})",
        exp="pow(e(), {0})",  # its own exp is good to only nine digits
        adds_in_float32=False,
        advice=(150_000, f"Run this first, as a statement of its own: {CLICKHOUSE_LIMITS}"),
    ),
    "spark": Dialect(
        name=literals.spark_name,
        text=literals.spark_text,
        threshold=literals.exponent_number,
        double=literals.exponent_number,
        as_zero_or_one="double({0})",
        is_nan=("isnan({0})", "NOT isnan({0})"),
        as_text="string({0})",
        compared_column="binary({0})",  # COLLATE would need Spark 4
        compared_text="binary({0})",
        has_truth="boolean({0}) = {literal}",
        is_boolean="typeof({0}) = 'boolean'",
        days_since_1970="datediff({0}, DATE '1970-01-01')",
        staging="LATERAL VIEW",
        lookup="array({0})[{1}]",
        as_float32="float({0})",
        widened="double({0})",
    ),
    "trino": Dialect(
        name=literals.double_quotes,
        text=literals.duckdb_text,
        threshold=literals.exponent_number,
        double=literals.exponent_number,
        as_number="CAST({0} AS DOUBLE)",
        is_nan=("is_nan(CAST({0} AS DOUBLE))", "NOT is_nan(CAST({0} AS DOUBLE))"),
        nan_acts_as=math.nan,
        as_date="CAST(substr(CAST({0} AS VARCHAR), 1, 10) AS DATE)",
        days_since_1970="date_diff('day', DATE '1970-01-01', {0})",
        as_text="CAST({0} AS VARCHAR)",
        trimmed="TRIM({0}, ' ')",
        has_truth="CAST({0} AS BOOLEAN) = {literal}",
        is_boolean="typeof({0}) = 'boolean'",
        staging="UNNEST",
        as_float32="CAST({0} AS REAL)",
        widened="CAST({0} AS DOUBLE)",
        max_characters=1_000_000,
        own_method="transform(ARRAY[0], tree2rules_unused -> {0})[1]",
    ),
    # The rest follow their vendors' documentation, and have not been run.
    "hive": Dialect(
        name=literals.spark_name,
        text=literals.spark_text,
        threshold=literals.hive_number,
        double=literals.hive_number,
        as_number="CAST({0} AS DOUBLE)",
        is_nan=("CAST({0} AS STRING) = 'NaN'", "CAST({0} AS STRING) <> 'NaN'"),
        nan_acts_as=None,
        days_since_1970="DATEDIFF({0}, '1970-01-01')",
        as_text="CAST({0} AS STRING)",
        concatenation=("CONCAT(", ",\n"),
        has_truth="LOWER(TRIM(CAST({0} AS STRING))) IN ('{word}', '{digit}')",
        staging="LATERAL VIEW",
        as_float32="CAST({0} AS FLOAT)",
        widened="CAST({0} AS DOUBLE)",
        table_alias="{0}",
    ),
    "redshift": Dialect(
        name=literals.double_quotes,
        text=literals.redshift_text,
        threshold=lambda number: f"'{number_text(number)}'::FLOAT8",  # bare, it is a DECIMAL
        double=lambda number: f"'{number_text(number)}'::FLOAT8",
        as_number="{0}::FLOAT8",
        is_nan=("{0}::FLOAT8 = 'NaN'", "{0}::FLOAT8 <> 'NaN'"),
        nan_acts_as=None,
        to_double="{0}::FLOAT8",
        as_text="COLLATE({0}::VARCHAR(MAX), 'case_sensitive')",
        compared_column="({0} || '|')",  # = ignores final spaces
        compared_text="({0} || '|')",
        substring="SUBSTRING({0}, {1}, {2})",
        staging="EXCLUDE",
        as_float32="({0})::FLOAT4",
        widened="({0})::FLOAT8",
        max_characters=16_000_000,
    ),
    "bigquery": Dialect(
        name=literals.bigquery_name,
        table_name=literals.escaped_backticks,
        text=literals.escaped_text,
        threshold=number_text,
        double=literals.float_number,
        as_number="CAST({0} AS FLOAT64)",
        is_nan=("IS_NAN(CAST({0} AS FLOAT64))", "NOT IS_NAN(CAST({0} AS FLOAT64))"),
        nan_acts_as=math.nan,
        as_text="CAST({0} AS STRING)",
        compared_column="CAST({0} AS BYTES)",
        compared_text="CAST({0} AS BYTES)",
        trimmed="TRIM({0}, ' ')",
        has_truth="CAST({0} AS BOOL) = {literal}",
        is_boolean="TYPEOF({0}) = 'BOOL'",
        to_double="CAST({0} AS FLOAT64)",
        days_since_1970="UNIX_DATE({0})",
        staging="EXCEPT",
        max_characters=1_024_000,
        max_view_characters=256_000,
    ),
    "snowflake": Dialect(
        name=literals.double_quotes,
        text=literals.escaped_text,
        threshold=lambda number: f"'{number_text(number)}'::DOUBLE",  # bare, it is fixed-point
        double=lambda number: f"'{number_text(number)}'::DOUBLE",
        is_nan=("{0}::DOUBLE = 'NaN'", "{0}::DOUBLE <> 'NaN'"),
        as_text="COLLATE({0}::VARCHAR, 'utf8')",
        has_truth="{0}::BOOLEAN = {literal}",
        staging="EXCLUDE",
    ),
    "sqlserver": Dialect(
        name=literals.brackets,
        text=literals.sqlserver_text,
        threshold=literals.exponent_number,
        double=literals.exponent_number,
        # The cast comes first, or a Latin collation would garble a varchar of another code page.
        as_text="CAST({0} AS NVARCHAR(MAX)) COLLATE Latin1_General_100_BIN2",
        compared_column="{0} + N'|'",  # = ignores final spaces
        compared_text="{0} + N'|'",
        trimmed="LTRIM(RTRIM({0}))",
        booleans=("0", "1"),
        has_truth="CAST({0} AS BIT) = {literal}",
        max_nesting=10,
        max_view_name_parts=2,
        to_double="CAST({0} AS FLOAT)",
        date_literal="CAST('{0}' AS DATE)",
        days_since_1970="DATEDIFF(day, '19700101', {0})",
        concatenation=("CONCAT(", ",\n"),
        substring="SUBSTRING({0}, {1}, {2})",
        staging="CROSS APPLY",
        as_float32="CAST({0} AS REAL)",
        widened="CAST({0} AS FLOAT)",
        logarithm="LOG",
    ),
    "oracle": Dialect(
        name=literals.oracle_name,
        text=literals.oracle_text,
        threshold=literals.oracle_number,
        double=lambda number: f"TO_BINARY_DOUBLE({literals.oracle_number(number)})",
        as_number="TO_BINARY_DOUBLE({0})",  # or a NUMBER column would compare in decimal
        as_whole="TO_NUMBER({0})",
        is_nan=(
            "TO_BINARY_DOUBLE({0}) = BINARY_DOUBLE_NAN",
            "TO_BINARY_DOUBLE({0}) <> BINARY_DOUBLE_NAN",
        ),
        as_text="TO_NCHAR({0})",  # a CHAR column would compare padded
        empty_text_is_null=True,
        booleans=("0", "1"),
        to_double="TO_BINARY_DOUBLE({0})",
        as_date="TRUNC(CAST({0} AS DATE))",
        staging="APPLY FROM dual",
        as_float32="TO_BINARY_FLOAT({0})",
        widened="TO_BINARY_DOUBLE({0})",
        max_in_list=1000,
        max_arms=32_767,
        table_alias="{0}",
    ),
}
