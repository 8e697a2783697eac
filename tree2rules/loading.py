"""Models from text and files."""

import ast
import json
import re
from collections.abc import Callable, Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tree2rules.core.errors import ModelError
from tree2rules.core.predictor import Predictor
from tree2rules.files import PathLike, decoded, read_bytes
from tree2rules.importers import boosters, nested_dict, pickles
from tree2rules.language.json_reading import from_content
from tree2rules.language.rule_text import RuleText
from tree2rules.logic.compile import Gap, compile_rules
from tree2rules.model import Model

if TYPE_CHECKING:
    from tree2rules.review.check import CheckReport
    from tree2rules.review.diff import Diff


def parse(text: str, filename: str = "<rules>") -> Model:
    """The model that rule text describes."""
    from tree2rules.language.parse import parse_rules
    from tree2rules.logic.gaps import describe_gap

    source = RuleText(text, filename)
    rule_set = parse_rules(source)
    try:
        return Model(compile_rules(rule_set), rule_set, source=source)
    except Gap as gap:
        raise source.error(describe_gap(rule_set, gap.regions[0])[1]) from None


def from_json(text: str, filename: str = "the JSON text") -> Model:
    try:
        content = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ModelError(f"{filename} is damaged: {error}") from None
    if (
        isinstance(content, dict)
        and len(content) == 1
        and isinstance(next(iter(content.values())), dict)
    ):
        return Model(*nested_dict.from_dict(content, "target", keys_are_text=True))
    loaded = from_content(content, filename)
    if isinstance(loaded, Predictor):
        return Model(loaded)
    try:
        return Model(compile_rules(loaded), loaded)
    except Gap:
        raise ModelError(f"{filename} is damaged: some rows match none of its rules") from None


def from_sql(
    text: str, dialect: str | None = None, *, target: str | None = None, filename: str = "<sql>"
) -> Model:
    """The rules of a CASE expression, or of a SELECT of one. `target` names its column."""
    if find_spec("sqlglot") is None:
        raise ModelError("reading SQL needs sqlglot: pip install sqlglot")
    from tree2rules.importers.sql_case import rules_of_sql

    rule_set = rules_of_sql(RuleText(text, filename), dialect, target)
    return Model(compile_rules(rule_set), rule_set, origin=filename)


def from_dict(tree: Any, target: str = "target") -> Model:
    """A model from the textbook form, {feature: {value: subtree or outcome}}."""
    return Model(*nested_dict.from_dict(tree, target))


def load(path: PathLike) -> Model:
    """Open rule text, JSON, SQL, a decision table, another library's file, or a nested dict."""
    content = read_bytes(path)
    return _loader(path, content)(path, content)


def _load_text(path: PathLike, content: bytes) -> Model:
    return parse(decoded(content, path, "utf-8"), str(path))


def _load_decision_table(path: PathLike, content: bytes) -> Model:
    from tree2rules.importers.decision_table import read_decision_table

    return Model(*read_decision_table(path, content), origin=str(path))


def _load_printed_dict(path: PathLike, content: bytes) -> Model:
    try:
        tree = ast.literal_eval(decoded(content, path).strip())
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        raise ModelError(f"{path} is not a dict of plain text and numbers") from None
    return from_dict(tree)


def _loader(path: PathLike, content: bytes) -> Callable[[PathLike, bytes], Model]:
    """Tutorials save pickles and JSON as .txt too, so a file's start counts before its ending."""
    ending = Path(path).suffix.lower()
    if ending == ".sql":
        return lambda path, content: from_sql(decoded(content, path), filename=str(path))
    if ending in (".xlsx", ".xlsm", ".xls", ".ods", ".csv", ".tsv"):
        return _load_decision_table
    if library := boosters.library_of(content):
        return lambda path, _: getattr(boosters, f"from_{library}")(path)
    if ending in (".pkl", ".pickle", ".joblib") or content.startswith((b"\x80", b"(d", b"}")):
        return lambda path, content: from_dict(pickles.unpickled(content, str(path)))
    if re.match(rb"(\xef\xbb\xbf)?\s*\{\s*u?'", content):
        return _load_printed_dict
    if ending == ".json" or content.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"{"):
        return lambda path, content: from_json(decoded(content, path), str(path))
    return _load_text


def _as_model(model: Model | PathLike) -> Model:
    return model if isinstance(model, Model) else load(model)


def check(
    model: Model | PathLike,
    data: Any = None,
    *,
    target: Any = None,
    monotone: Mapping[str, str] | None = None,
    positive: Any = None,
) -> "CheckReport":
    """As `Model.check`, but a file may also have gaps, with which it would not load."""
    from tree2rules.review.check import check_source

    if not isinstance(model, Model) and _loader(model, content := read_bytes(model)) is _load_text:
        source = RuleText(decoded(content, model, "utf-8"), str(model))
        return check_source(source, data, target, monotone, positive)
    return _as_model(model).check(data, target=target, monotone=monotone, positive=positive)


def diff(
    old: Model | PathLike,
    new: Model | PathLike,
    data: Any = None,
    *,
    target: Any = None,
    positive: Any = None,
) -> "Diff":
    return _as_model(old).diff(_as_model(new), data, target=target, positive=positive)
