"""Models from text and files."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tree2rules.core.decider import Decider
from tree2rules.core.errors import ModelError
from tree2rules.core.files import PathLike, read_text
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
    loaded = from_content(content, filename)
    if isinstance(loaded, Decider):
        return Model(loaded)
    try:
        return Model(compile_rules(loaded), loaded)
    except Gap:
        raise ModelError(f"{filename} is damaged: some rows match none of its rules") from None


def load(path: PathLike) -> Model:
    """Open a .json model, or a file of rule text."""
    if _is_json(path):
        return from_json(read_text(path), str(path))
    return parse(read_text(path, "utf-8"), str(path))


def _is_json(path: PathLike) -> bool:
    return Path(path).suffix.lower() == ".json"


def _as_model(model: Model | PathLike) -> Model:
    return model if isinstance(model, Model) else load(model)


def check(model: Model | PathLike, data: Any = None, *, target: Any = None) -> "Check":
    """As `Model.check`, but a file may also have gaps, with which it would not load."""
    from tree2rules.review.check import check_source

    if isinstance(model, Model) or _is_json(model):
        return _as_model(model).check(data, target=target)
    return check_source(Source(read_text(model, "utf-8"), str(model)), data, target)


def diff(
    old: Model | PathLike, new: Model | PathLike, data: Any = None, *, target: Any = None
) -> "Diff":
    return _as_model(old).diff(_as_model(new), data, target=target)
