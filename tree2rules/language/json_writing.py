"""A model as JSON."""

import json
import math
from typing import Any

import msgspec

from tree2rules.core.condition import Numbers
from tree2rules.core.predictor import Predictor
from tree2rules.core.rule import AnyOf, Rule, RuleSet, Test
from tree2rules.core.schema import Feature, Formula, Operand, Schema, Unseen
from tree2rules.core.sums import Group, Sum
from tree2rules.core.tree import Tree
from tree2rules.kinds.table import kind_of
from tree2rules.language import json_entries as entries

FORMAT = "tree2rules"


def dumps(predictor: Predictor, rule_set: RuleSet | None) -> str:
    """A model that was written as rules is saved as rules; any other as its tree."""
    schema, values, total = predictor.schema, predictor.values, predictor.sum
    features = list(map(_feature, schema.features))
    is_new = total or not all(map(_fits_version_1, features))
    target = entries.TargetEntry(schema.target.name, schema.target.classes)
    model = entries.ModelEntry(FORMAT, 2 if is_new else 1, target, features, schema.is_closed)
    if rule_set is None:
        weights = None if values.weights is None else values.weights.tolist()
        shape = msgspec.structs.asdict(_shape(predictor.router.tree))
        model.tree = entries.TreeEntry(
            **shape, outcome=values.outcome.tolist(), counts=values.counts.tolist(), weights=weights
        )
    else:
        notes = rule_set.comments
        model.comments = entries.CommentsEntry(notes.top, dict(notes.features), notes.bottom)
        model.fingerprint, model.stale = rule_set.fingerprint, rule_set.stale
        model.seal, model.rules = rule_set.seal, [_rule(schema, rule) for rule in rule_set.rules]
    if total:
        model.score, model.groups = _score(total), [_group(schema, group) for group in total.groups]
    parts = msgspec.to_builtins(model).items()
    return "{\n" + ",\n".join(f' "{key}": {_lines(value)}' for key, value in parts) + "\n}\n"


def _fits_version_1(feature: entries.FeatureEntry) -> bool:
    known = {"categories", "undeclared", "float32_after", "missing_as", "unseen_as"}
    keys = msgspec.to_builtins(feature).keys() - {"name", "type", "unseen_as_missing"}
    return feature.type in ("number", "category") and keys <= known


def _text(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, allow_nan=False)


def _lines(value: object) -> str:
    """A line for each feature and rule, so that version control shows what changed."""
    if isinstance(value, list):
        return "[\n  " + ",\n  ".join(map(_text, value)) + "\n ]"
    if isinstance(value, dict):
        return "{\n  " + ",\n  ".join(f'"{k}": {_text(v)}' for k, v in value.items()) + "\n }"
    return _text(value)


def _bound(number: float) -> entries.Bound:
    return number if math.isfinite(number) else "inf" if number > 0 else "-inf"


def _feature(feature: Feature) -> entries.FeatureEntry:
    return entries.FeatureEntry(
        feature.name,
        kind_of(feature).keyword,
        categories=None if feature.is_number else feature.categories,
        undeclared=feature.undeclared,
        float32_after=feature.rounding.steps if feature.rounding else None,
        matching=feature.matching,  # type: ignore[arg-type]
        missing_as=feature.missing_as,
        unseen_as=None if isinstance(feature.unseen_as, Unseen) else feature.unseen_as,
        unseen_as_missing=feature.unseen_as is Unseen.AS_MISSING,
        levels=feature.levels,
        unit=feature.unit,
        missing_codes=feature.missing_codes,
        formula=_operand(feature.formula) if feature.formula else None,
    )


def _operand(operand: Operand) -> Any:
    if isinstance(operand, Formula):
        return [operand.operator, _operand(operand.left), _operand(operand.right)]
    return operand.name if isinstance(operand, Feature) else operand


def _shape(tree: Tree) -> entries.ShapeEntry:
    splits = ~tree.is_leaf
    return entries.ShapeEntry(
        tree.feature.tolist(),
        tree.n_branches[splits].tolist(),
        tree.missing_branch[splits].tolist(),
        list(map(_bound, tree.threshold[splits & (tree.route_length == 0)].tolist())),
        tree.routes.tolist(),
    )


def _rule(schema: Schema, rule: Rule) -> entries.RuleEntry:
    counts, weights = (None if n is None else list(n.items()) for n in (rule.counts, rule.weights))
    test = _test(schema, rule.conditions)
    return entries.RuleEntry(rule.name, test, rule.outcome, counts, weights, rule.comments)  # type: ignore[arg-type]


def _test(schema: Schema, test: Test) -> list[entries.PartEntry]:
    parts = []
    for part in test:
        if isinstance(part, AnyOf):
            parts.append(entries.PartEntry([_test(schema, option) for option in part.options]))
            continue
        name, condition = part
        entry = entries.PartEntry(feature=name, missing=condition.missing)
        if isinstance(condition, Numbers):
            entry.cuts, entry.lowest = list(map(_bound, condition.cuts)), condition.lowest
        else:
            entry.listed, entry.others = schema[name].in_order(condition.listed), condition.others
        parts.append(entry)
    return parts


def _score(total: Sum) -> entries.ScoreEntry:
    return entries.ScoreEntry(
        total.classes,
        total.start,
        total.link.name,
        total.link.slope,
        total.link.scale and tuple(total.link.scale),  # type: ignore[arg-type]
        total.decision and tuple(total.decision),  # type: ignore[arg-type]
        total.is_mean,
        total.is_float32,
        total.times,
        total.plus,
        total.comments,
    )


def _group(schema: Schema, group: Group) -> entries.GroupEntry:
    router, counts = group.router, group.values.counts
    return entries.GroupEntry(
        group.name,
        group.score,
        group.points.tolist(),
        tree=_shape(router.tree) if group.is_tree else None,
        tests=None if group.is_tree else [_test(schema, test) for _, test in router.overrides],
        counts=counts.tolist() if counts.any() else None,
        comments=group.comments,
    )
