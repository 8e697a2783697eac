"""Arguments and options that several commands take."""

from collections.abc import Container
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from tree2rules.cli.help import CLASSIC, COLUMNS, OUTPUT, RARE, SIZE, SQL
from tree2rules.core.errors import OptionError


def option(help: str, *names: str, metavar: str | None = None, panel: str | None = None) -> Any:
    return Option(*names, help=help, metavar=metavar, show_default=False, rich_help_panel=panel)


ModelPath = Annotated[Path, Argument(metavar="MODEL", help="A .rules, .json, .sql or .xlsx file.")]
DataPath = Annotated[
    str, Argument(metavar="DATA", help="A data file or a database; - reads stdin.")
]
OutputPath = Annotated[
    Path | None,
    option(
        "Write here, in the format that the ending names.",
        "--output",
        "-o",
        metavar="FILE",
        panel=OUTPUT,
    ),
]
Force = Annotated[
    bool,
    option(
        "Replace the output even if it holds data or edits, or is read-only.",
        "--force",
        panel=OUTPUT,
    ),
]
AsJson = Annotated[bool, option("Print the report as JSON.", "--json", panel=OUTPUT)]
Target = Annotated[str | None, option("The column of true outcomes.", "--target", metavar="COLUMN")]
Weights = Annotated[
    str | None, option("A column of row weights.", "--weights", metavar="COLUMN", panel=COLUMNS)
]
Outputs = Annotated[
    str | None,
    option(
        "Any of prediction, probability, rule, score, matches, reasons. Default: prediction.",
        metavar="LIST",
        panel=OUTPUT,
    ),
]
Positive = Annotated[
    str | None,
    option("The class that is sought. Default: the rarer of two.", metavar="CLASS", panel=RARE),
]
Flag = Annotated[
    str | None,
    option("Answer that class for this share of rows at most: 10%.", metavar="SHARE", panel=RARE),
]
Cost = Annotated[
    float | None,
    option("Answer that class as if one miss cost this many false alarms.", panel=RARE),
]
Monotone = Annotated[
    list[str] | None,
    option(
        "The rate or quantity only goes up, or down, with it.",
        metavar="COLUMN=up|down",
        panel=COLUMNS,
    ),
]
Unknown = Annotated[
    str | None,
    option("The outcome for a row that meets a value never seen in training.", metavar="OUTCOME"),
]
Language = Annotated[str | None, option("en, or zh for Chinese.", panel=OUTPUT)]
FirstSplit = Annotated[
    str | None,
    option('Split first on this column, or on a condition: "Income <= 100".', metavar="TEST"),
]
MaxDepth = Annotated[int | None, option("At most this many tests on a path.", panel=SIZE)]
LeastRows = Annotated[
    str | None,
    option("At least this many rows in a leaf, or a share such as 5%.", metavar="N", panel=SIZE),
]
Prefix = Annotated[
    str | None, option("Put this before the name of each added column.", panel=OUTPUT)
]
Dialect = Annotated[
    str | None,
    option(
        "sqlite (default), duckdb, postgres, mysql, clickhouse, spark, bigquery, snowflake, "
        "sqlserver, oracle, trino, hive or redshift.",
        panel=SQL,
    ),
]
Table = Annotated[str | None, option("Write a SELECT on this table.", metavar="NAME", panel=SQL)]
ColumnNames = Annotated[
    list[str] | None,
    option(
        "A feature's column in the table. Repeatable.",
        "--column",
        metavar="FEATURE=COLUMN",
        panel=SQL,
    ),
]
NameCase = Annotated[
    str | None, option("Write names as they are (keep), in upper or in lower.", panel=SQL)
]
TrainingTarget = Annotated[
    str, option("The column to predict.", "--target", "-t", metavar="COLUMN")
]
Alpha = Annotated[
    float | None, option("The price of a leaf: cost-complexity, entropy-loss.", panel=CLASSIC)
]
Confidence = Annotated[
    float | None, option("For error-based; lower prunes more. Default: 0.25.", panel=CLASSIC)
]
MaxConditions = Annotated[int | None, option("At most this many conditions in all.", panel=SIZE)]
MaxLeaves = Annotated[int | None, option("At most this many leaves.", panel=SIZE)]
MinLeaf = Annotated[int | None, option("At least this many rows in a leaf.", panel=SIZE)]
Keep = Annotated[list[str] | None, option("Leave this rule as it is. Repeatable.", metavar="RULE")]
ShowTable = Annotated[
    bool, option("Show the table of size against error.", "--curve", panel=OUTPUT)
]
Ignore = Annotated[
    list[str] | None, option("Leave a column out. Repeatable.", metavar="COLUMN", panel=COLUMNS)
]
Categorical = Annotated[
    list[str] | None,
    option("Read a column as categories; * for all. Repeatable.", metavar="COLUMN", panel=COLUMNS),
]
ClassWeight = Annotated[
    list[str] | None,
    option("balanced, or CLASS=WEIGHT. Repeatable.", metavar="WEIGHT", panel=COLUMNS),
]
OptionalData = Annotated[str | None, option("Also look at these rows.", "--data", metavar="DATA")]


def class_weights(texts: list[str] | None) -> Any:
    if not texts or texts == ["balanced"]:
        return "balanced" if texts else None
    try:
        return {label: float(text) for label, text in pairs(texts, "--class-weight").items()}
    except ValueError:
        raise OptionError("--class-weight takes balanced, or CLASS=NUMBER") from None


def pairs(texts: list[str] | None, name: str) -> dict[str, str]:
    """A comma starts another pair, if every piece is one."""
    items = []
    for text in texts or []:
        if "=" not in text:
            raise OptionError(f"{name} takes NAME=VALUE, not {text!r}")
        pieces = text.split(",")
        items += pieces if all("=" in piece for piece in pieces) else [text]
    return dict(item.rsplit("=", 1) for item in items)


def listed(texts: list[str] | None, whole: Container[str] = ()) -> list[str]:
    """Text with commas is a list, unless it is a URL or one of `whole`."""
    return [
        item
        for text in texts or []
        for item in ([text] if text in whole or "://" in text else text.split(","))
    ]


def missing_codes(texts: list[str] | None) -> dict[str, list[float]]:
    """`-999,-1` is for every column, and `Income=-999,-1` for one."""
    codes: dict[str, list[float]] = {}
    for text in texts or []:
        column = "*"
        for piece in text.split(","):
            name, _, number = piece.rpartition("=")
            try:
                codes.setdefault(column := name or column, []).append(float(number))
            except ValueError:
                raise OptionError(
                    f"--missing takes NUMBER or COLUMN=NUMBER, not {text!r}"
                ) from None
    return codes


def amount(text: str | None, name: str) -> float | None:
    """A whole number, a fraction or a percentage."""
    try:
        if text is None or text.isdecimal():
            return text and int(text)  # type: ignore[return-value]
        return float(f"{text[:-1]}e-2") if text.endswith(("%", "％")) else float(text)
    except ValueError:
        raise OptionError(f"{name} takes a number or a percentage, not {text!r}") from None


def given(**options: Any) -> dict[str, Any]:
    """The options that the user set, so that the API's defaults hold for the others."""
    return {name: v for name, v in options.items() if v is not None and v is not False and v != {}}
