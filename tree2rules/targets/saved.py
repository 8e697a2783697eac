"""The forms that hold a whole model."""

from tree2rules.language.json_writing import dumps
from tree2rules.language.printing import rule_text
from tree2rules.logic.parts import ModelParts


def to_text(model: ModelParts, layout: str = "flat") -> str:
    return rule_text(model.rule_set, model.predictor, layout)


def to_json(model: ModelParts) -> str:
    return dumps(model.predictor, model.written)
