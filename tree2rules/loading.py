"""Models from text and files."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tree2rules.core.decider import Decider
from tree2rules.core.errors import ModelError
from tree2rules.core.files import PathLike, decoded, read_bytes
from tree2rules.formats import nested_dict
from tree2rules.formats.json_model import from_content
from tree2rules.model import Model
from tree2rules.rules.compile import Gap, compile_rules
from tree2rules.rules.source import Source

if TYPE_CHECKING:
    from tree2rules.review.check import Check
    from tree2rules.review.diff import Diff


def parse(text: str, filename: str = "<rules>") -> Model:
    """The model that rule text describes."""
    from tree2rules.rules.gaps import describe_gap
    from tree2rules.rules.parse import parse_rules

    source = Source(text, filename)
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
    if isinstance(loaded, Decider):
        return Model(loaded)
    try:
        return Model(compile_rules(loaded), loaded)
    except Gap:
        raise ModelError(f"{filename} is damaged: some rows match none of its rules") from None


def from_dict(tree: Any, target: str = "target") -> Model:
    """A model from the textbook form, {feature: {value: subtree or outcome}}."""
    return Model(*nested_dict.from_dict(tree, target))


def load(path: PathLike) -> Model:
    """Open rule text, a .json model, or a nested dict in JSON or a pickle."""
    content = read_bytes(path)
    if _is_pickle(path, content):
        return from_dict(nested_dict.unpickled(content, str(path)))
    if Path(path).suffix.lower() == ".json":
        return from_json(decoded(content, path), str(path))
    return parse(decoded(content, path, "utf-8"), str(path))


def _is_pickle(path: PathLike, content: bytes) -> bool:
    """Tutorials save them as .txt too. No rule text begins as a pickled dict does."""
    is_named_so = Path(path).suffix.lower() in (".pkl", ".pickle", ".joblib")
    return is_named_so or content.startswith((b"\x80", b"(d", b"}"))


def _as_model(model: Model | PathLike) -> Model:
    return model if isinstance(model, Model) else load(model)


def check(
    model: Model | PathLike,
    data: Any = None,
    *,
    target: Any = None,
    monotone: Mapping[str, str] | None = None,
    positive: Any = None,
) -> "Check":
    """As `Model.check`, but a file may also have gaps, with which it would not load."""
    from tree2rules.review.check import check_source

    if not isinstance(model, Model) and Path(model).suffix.lower() != ".json":
        content = read_bytes(model)
        if not _is_pickle(model, content):
            source = Source(decoded(content, model, "utf-8"), str(model))
            return check_source(source, data, target, monotone, positive)
    return _as_model(model).check(data, target=target, monotone=monotone, positive=positive)


def diff(
    old: Model | PathLike, new: Model | PathLike, data: Any = None, *, target: Any = None
) -> "Diff":
    return _as_model(old).diff(_as_model(new), data, target=target)
