"""Models from text and files."""

import json
from pathlib import Path

from tree2rules.core.decider import Decider
from tree2rules.core.errors import ModelError
from tree2rules.core.files import PathLike, read_text
from tree2rules.formats.json_model import from_content
from tree2rules.model import Model
from tree2rules.rules.compile import Gap, compile_rules


def parse(text: str, filename: str = "<rules>") -> Model:
    """The model that rule text describes."""
    from tree2rules.rules.gaps import describe_gap
    from tree2rules.rules.parse import Source, parse_rules

    source = Source(text, filename)
    rule_set = parse_rules(source)
    try:
        return Model(compile_rules(rule_set), rule_set)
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
    reader = from_json if Path(path).suffix.lower() == ".json" else parse
    return reader(read_text(path), str(path))
