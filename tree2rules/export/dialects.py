"""What each SQL engine needs in order to compare exactly. docs/sql.md gives the reasons in full."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from tree2rules.export import literals


@dataclass(frozen=True)
class Dialect:
    """In the patterns, {0} is the quoted column and {1} the column as it is compared."""

    name: Callable[[str], str]
    text: Callable[[str], str]
    threshold: Callable[[float], str]
    double: Callable[[float], str]  # a result, which must come back as a float
    as_number: str = "{0}"
    as_double: str | None = None  # for thresholds beyond 2**53, which a BIGINT compares exactly
    as_text: str = "{0}"  # so that the column's collation cannot loosen the comparison
    compared_text: str = "{0}"
    is_null: tuple[str, str] = ("{0} IS NULL", "{0} IS NOT NULL")
    is_nan: tuple[str, str] | None = None  # true for NaN, and true for any real number
    nan_acts_as: float = math.inf  # in comparisons; NaN if it fails them all
    booleans: tuple[str, str] = ("FALSE", "TRUE")
    max_nesting: int = 30
    max_in_list: int = 1 << 30
    max_arms: int = 1 << 30
    alias: str = "AS t"
    advice: tuple[int, str] | None = None  # printed above SQL of more than this many characters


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
        max_nesting=11,  # its parser's stack holds 13 inside a view
    ),
    "duckdb": Dialect(
        name=literals.double_quotes,
        text=literals.duckdb_text,
        threshold=literals.exponent_number,
        double=literals.exponent_number,
        # isnan() is optimised away on Parquet files whose statistics leave NaN out.
        as_number="NULLIF({0}, 'NaN'::DOUBLE)",
        is_null=("{1} IS NULL", "{1} IS NOT NULL"),
        as_text='{0}::VARCHAR COLLATE "C"',
    ),
}
