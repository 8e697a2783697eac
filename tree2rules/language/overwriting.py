"""What a file that is about to be replaced holds, and whether that may be lost."""

import gzip
import json
import re
import warnings
import zipfile
import zlib
from contextlib import suppress
from enum import Enum
from pathlib import Path

from tree2rules.core.errors import Error, FileError, option
from tree2rules.core.rule import RuleSet
from tree2rules.files import PathLike, check_writable, read_text
from tree2rules.language.edits import is_edited
from tree2rules.language.json_reading import from_content
from tree2rules.language.json_writing import FORMAT
from tree2rules.language.rule_text import RuleText

_TABLE_ENDINGS = (".csv", ".tsv", ".parquet", ".jsonl", ".ndjson", ".xlsx", ".xlsm", ".xls", ".ods")
_DATABASE_ENDINGS = (".db", ".sqlite", ".sqlite3", ".duckdb")
_STATISTICAL_ENDINGS = (".arff", ".sas7bdat", ".xpt", ".sav", ".zsav", ".dta")
_PROGRAM_ENDINGS = (".c", ".h", ".java", ".js", ".mjs")
_ADDED_COLUMN = re.compile(r".*(prediction|rule|probability_.*)", re.IGNORECASE)
_RULE_TEXT = re.compile(r"(?im)^\ufeff?\s*(predict .*:|always |(rule .*:\s*)?if [\s\S]*\bthen\b)")
# The comment of a workbook's zip archive. A program that saves the file again drops it.
UNTOUCHED_WORKBOOK = b"tree2rules "


class Content(Enum):
    TABLE = "a table of data"
    SCORED_TABLE = "a table of scores"
    LEARNED_MODEL = "a model"
    EDITED_MODEL = "a model with edits made by hand"
    OTHER = "something that can be made again"


def check_replaceable(path: PathLike, new: Content, force: bool = False) -> None:
    """Data is never replaced, and a model or scores only by their like."""
    check_writable(path, force)
    if force or not Path(path).is_file() or not Path(path).stat().st_size:
        return
    old = _content_of(Path(path))
    is_newer_model = (old, new) == (Content.LEARNED_MODEL, Content.EDITED_MODEL)
    if old not in (new, Content.OTHER) and not is_newer_model:
        raise FileError(
            f"{path} holds {old.value}, which would be lost. "
            f"Choose another file, or replace it with {option('force', True)}."
        )


def content_of_model(rule_set: RuleSet | None) -> Content:
    """None stands for a tree that was never rule text."""
    return Content.EDITED_MODEL if rule_set and is_edited(rule_set) else Content.LEARNED_MODEL


def _content_of(path: Path) -> Content:
    ending = Path(path.name.lower().removesuffix(".gz")).suffix
    if ending in _DATABASE_ENDINGS + _STATISTICAL_ENDINGS:
        return Content.TABLE
    if ending == ".xlsx":
        with suppress(zipfile.BadZipFile, KeyError, UnicodeError), zipfile.ZipFile(path) as archive:
            return Content[archive.comment.removeprefix(UNTOUCHED_WORKBOOK).decode()]
    if ending in _TABLE_ENDINGS:
        return _kind_of_table(_column_names(path, ending))
    start = _start_of(path)
    if ending == ".rules" or (ending in ("", ".txt") and _RULE_TEXT.search(start)):
        return _kind_of_model(path, is_json=False)
    if ending in ("", ".txt", ".json") and start.lstrip().startswith(("{", "[")):
        if f'"{FORMAT}"' in start:
            return _kind_of_model(path, is_json=True)
        return Content.OTHER if re.match(r'\{\n "\w+": ', start) else Content.TABLE  # a report
    if ending in _PROGRAM_ENDINGS:  # their lines may each end in a semicolon
        return Content.OTHER
    lines = start.splitlines()[:5]
    counts = [{line.count(separator) for line in lines} for separator in ",;\t|"]
    is_table = len(lines) > 1 and any(len(distinct) == 1 and distinct != {0} for distinct in counts)
    return _kind_of_table(_column_names(path, ending)) if is_table else Content.OTHER


def _start_of(path: Path) -> str:
    opened = gzip.open if path.suffix.lower() == ".gz" else open
    with suppress(OSError, EOFError, zlib.error), opened(path, "rb") as file:
        return file.read(1 << 20).decode("utf-8-sig", "replace")
    return ""


def _column_names(path: Path, ending: str) -> list[str]:
    line = _start_of(path).partition("\n")[0]
    if ending == ".parquet":
        import polars as pl

        with suppress(pl.exceptions.PolarsError), path.open("rb") as file:
            return list(pl.read_parquet_schema(file))
    if ending in (".jsonl", ".ndjson"):
        with suppress(ValueError, TypeError):
            return list(map(str, json.loads(line)))
    return [name.strip('" \r') for name in re.split("[,;\t|]", line.strip("|"))]


def _kind_of_table(names: list[str]) -> Content:
    if names[:1] == ["rule"] and "outcome" in names:
        return (
            Content.EDITED_MODEL if "counts" in names else Content.OTHER
        )  # a sheet's CSV, or ours
    is_scored = any(map(_ADDED_COLUMN.fullmatch, names[-2:]))
    return Content.SCORED_TABLE if is_scored else Content.TABLE


def _kind_of_model(path: Path, is_json: bool) -> Content:
    from tree2rules.language.parse import parse_rules

    try:
        with warnings.catch_warnings(action="ignore"):
            text = read_text(path)
            model = from_content(json.loads(text), "") if is_json else parse_rules(RuleText(text))
    except (Error, ValueError):
        return Content.EDITED_MODEL  # someone is still at work on it
    return content_of_model(model if isinstance(model, RuleSet) else None)
