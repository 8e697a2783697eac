"""Users' own templates, run in a sandbox over plain data. docs/exports.md describes the data."""

import json
import math
import sys
import traceback
from typing import Any

import numpy as np
from jinja2 import TemplateSyntaxError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from tree2rules.core.condition import Numbers
from tree2rules.core.errors import ExportError
from tree2rules.core.predictor import Predictor
from tree2rules.core.rule import RuleSet
from tree2rules.core.schema import Schema
from tree2rules.files import PathLike, read_text
from tree2rules.language.notation import Notation
from tree2rules.rendering import LAYOUT
from tree2rules.targets.lowering import Either, Tests, lower, tests_of
from tree2rules.targets.program import require_plain_features
from tree2rules.targets.sql.literals import float_number


def render_template(path: PathLike, predictor: Predictor, rule_set: RuleSet) -> str:
    require_plain_features(predictor, "a template of your own")
    environment = ImmutableSandboxedEnvironment(**LAYOUT)
    environment.filters["literal"] = _literal
    source, context = read_text(path), _context(predictor, rule_set)
    try:
        return environment.from_string(source).render(context)
    except TemplateSyntaxError as error:
        raise ExportError(f"{path}:{error.lineno}: {error.message}") from None
    except Exception as error:  # a template can raise anything, and it is the user's to fix
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == "<template>"]
        raise ExportError(f"{path}:{lines[-1] if lines else 1}: {error}") from None


def _literal(value: Any) -> str:
    """As JSON spells it, which C, Java, R and many others read too."""
    if isinstance(value, float):
        return float_number(value)
    return json.dumps(value if isinstance(value, int) else str(value), ensure_ascii=False)


def _context(predictor: Predictor, rule_set: RuleSet) -> dict[str, Any]:
    schema, notation = predictor.schema, Notation(predictor.schema)
    has_shares = bool(schema.target.classes) and not rule_set.stale
    rules = [
        {
            "name": rule.name,
            "outcome": rule.outcome,
            "counts": None if rule_set.stale else rule.counts,
            "probabilities": predictor.values.probabilities[index].tolist() if has_shares else None,
            "comments": rule.comments,
            "text": notation.line(rule.conditions),
            "conditions": _conditions(schema, tests_of(rule.conditions, schema.positions)),
        }
        for index, rule in enumerate(rule_set.rules)
    ]
    return {
        "target": schema.target.name,
        "classes": schema.target.classes,
        "features": [_feature(schema, position) for position in predictor.used_features],
        "rules": rules,
        "steps": [
            {
                "depth": depth,
                "conditions": _conditions(schema, tests),
                "rule": None if index is None else rules[index],
            }
            for depth, tests, index in lower(predictor.router, np.arange(len(rules)))
        ],
    }


def _feature(schema: Schema, position: int) -> dict[str, Any]:
    feature = schema.features[position]
    spellings = feature.spellings if feature.is_folded else {}
    return {
        "name": feature.name,
        "index": position,
        "type": feature.kind,
        "categories": feature.values,
        "spellings": {text: feature.values[code] for text, code in spellings.items()},
    }


def _conditions(schema: Schema, tests: Tests) -> list[dict[str, Any]]:
    conditions: list[dict[str, Any]] = []
    for ask in tests:
        if isinstance(ask, Either):
            options = [_conditions(schema, option) for option in ask.options]
            conditions.append({"kind": "any", "options": options})
            continue
        condition, values = ask.condition, {}
        if isinstance(condition, Numbers):
            values = {
                "kind": "number",
                "ranges": [_bounds(*ends) for ends in condition.intervals()],
            }
        else:
            listed = schema.features[ask.feature].in_order(condition.listed)
            values = {"kind": "category", "listed": listed, "negated": condition.others}  # type: ignore[dict-item]
        feature = _feature(schema, ask.feature)
        conditions.append({"feature": feature, "missing": condition.missing, **values})
    return conditions


def _bounds(low: float | None, high: float | None) -> list[tuple[str, float]]:
    """Finite numbers only, since languages spell infinity in their own ways."""
    lowest = -sys.float_info.max
    bounds = [] if low is None else [(">=", lowest) if low == -math.inf else (">", low)]
    return bounds + ([] if high is None else [("<", lowest) if high == -math.inf else ("<=", high)])
