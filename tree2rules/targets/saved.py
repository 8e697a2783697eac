"""The forms that hold a whole model."""

from tree2rules.core.errors import check_choice
from tree2rules.language.chinese import LANGUAGES, in_chinese
from tree2rules.language.json_writing import dumps
from tree2rules.language.printing import rule_text
from tree2rules.logic.parts import ModelParts


def to_text(model: ModelParts, layout: str = "flat", language: str = "en") -> str:
    check_choice("language", language, LANGUAGES)
    text = rule_text(model.rule_set, model.predictor, layout)
    return in_chinese(text) if language == "zh" else text


def to_json(model: ModelParts) -> str:
    return dumps(model.predictor, model.written)
