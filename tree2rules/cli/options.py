"""Arguments and options that several commands take."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from tree2rules.core.errors import OptionError


def option(help: str, *names: str, metavar: str | None = None) -> Any:
    return Option(*names, help=help, metavar=metavar, show_default=False)


ModelPath = Annotated[Path, Argument(metavar="MODEL", help="A .rules or .json file.")]
DataPath = Annotated[
    Path, Argument(metavar="DATA", help="A CSV, Parquet, .xlsx or JSON Lines file; - reads stdin.")
]
OutputPath = Annotated[
    Path | None,
    option("Write here, in the format that the ending names.", "--output", "-o", metavar="FILE"),
]
Force = Annotated[
    bool, option("Replace the output even if it holds data or edits, or is read-only.", "--force")
]
AsJson = Annotated[bool, option("Print the report as JSON.", "--json")]
Target = Annotated[str | None, option("The column of true outcomes.", "--target", metavar="COLUMN")]
Weights = Annotated[str | None, option("A column of row weights.", "--weights", metavar="COLUMN")]
Encoding = Annotated[str | None, option("The data's encoding, such as gbk. Default: UTF-8.")]
Separator = Annotated[str | None, option("The data's separator, if it is not found rightly.")]
Decimal = Annotated[str | None, option("The data's decimal mark: . or ,")]
Outputs = Annotated[
    str | None, option("Any of prediction,probability,rule. Default: prediction.", metavar="LIST")
]
Positive = Annotated[
    str | None, option("The class that is sought. Default: the rarer of two.", metavar="CLASS")
]
Flag = Annotated[
    str | None, option("Answer that class for this share of rows at most: 10%.", metavar="SHARE")
]
Cost = Annotated[
    float | None, option("Answer that class as if one miss cost this many false alarms.")
]
Monotone = Annotated[
    list[str] | None,
    option("The rate or quantity only goes up, or down, with it.", metavar="COLUMN=up|down"),
]
Prefix = Annotated[str | None, option("Put this before the name of each added column.")]


def data_file(path: Path | None, encoding: str | None, separator: str | None, decimal: Any) -> Any:
    from tree2rules.data.file import File

    separator = "\t" if separator in ("\\t", "tab") else separator
    return path and File(str(path), encoding, separator, decimal)


def pairs(texts: list[str] | None, name: str) -> dict[str, str]:
    for text in texts or []:
        if "=" not in text:
            raise OptionError(f"{name} takes NAME=VALUE, not {text!r}")
    return dict(text.rsplit("=", 1) for text in texts or [])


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
