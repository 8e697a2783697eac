"""A fitted scikit-learn tree, with its splits restated on the raw columns."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tree2rules.core.condition import Categories, Condition, Numbers, is_everything, two_valued
from tree2rules.core.decider import Answers, Decider
from tree2rules.core.errors import ModelError, notify
from tree2rules.core.folding import EXACT
from tree2rules.core.rounding import Rounding, last_passing
from tree2rules.core.rule import Clause, Region, Rule, RuleSet, narrowed
from tree2rules.core.schema import Feature, Schema, Target
from tree2rules.core.tree import Floats, Ints, TreeBuilder
from tree2rules.formats.pipeline import Column
from tree2rules.kinds.cells import is_number
from tree2rules.learn.fitted import without_noise
from tree2rules.learn.measures import entropy_of, gini_of
from tree2rules.rules.booleans import with_both_values
from tree2rules.rules.compile import compile_rules
from tree2rules.rules.edits import sealed
from tree2rules.rules.extract import by_label
from tree2rules.rules.fingerprint import fingerprint

_Converted = tuple[Decider, RuleSet | None, Ints]


def as_value(value: Any) -> Any:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def convert(
    tree: Any, columns: Sequence[Column], names: Sequence[str], target: Target
) -> _Converted:
    """Also returns the node of each rule. `tree` is an estimator's `tree_`."""
    features = {name: _feature(name, [c for c in columns if c.name == name]) for name in names}
    lefts: dict[int, Clause] = {}
    for position in np.unique(tree.feature[tree.children_left >= 0]).tolist():
        nodes = np.flatnonzero((tree.feature == position) & (tree.children_left >= 0))
        column = columns[position]
        tests = tree.threshold[nodes], tree.missing_go_to_left[nodes].astype(bool)
        for node, own in zip(
            nodes.tolist(), _left(features[column.name], column, *tests), strict=True
        ):
            lefts[node] = Clause(column.name, own)
    cuts: dict[str, set[float]] = {name: set() for name in names}
    for name, condition in lefts.values():
        cuts[name].update(condition.cuts if isinstance(condition, Numbers) else ())
    schema = Schema(tuple(_for_reading(features[name], cuts[name]) for name in names), target)

    sides = {}
    for node, (_, left) in lefts.items():
        pair = [(tree.children_left.item(node), left), (tree.children_right.item(node), ~left)]
        sides[node] = pair[::-1] if isinstance(left, Numbers) and not left.lowest else pair
    has_counts = _answers(tree, np.flatnonzero(tree.children_left < 0), schema).counts.any()
    if not has_counts:
        notify(
            "scikit-learn does not keep this tree's rows by class, so the rules have its shares "
            "and no counts. To take them, run recount on the training rows."
        )
    if has_counts and all(len(c.cuts) <= 1 for _, c in lefts.values() if isinstance(c, Numbers)):
        return _as_tree(tree, schema, lefts, sides)
    return _as_rules(tree, schema, lefts, sides)


def _feature(name: str, columns: list[Column]) -> Feature:
    fill: Any = next((column.fill for column in columns if column.fill is not None), None)
    keys = [key for column in columns for key in column.special if key is not None]
    values = tuple(dict.fromkeys(map(as_value, keys)))
    is_measured = any(column.steps is not None for column in columns)
    if (
        is_measured
        or not any(column.is_encoded for column in columns)
        or {*map(type, values)} - {str, int, bool}
    ):
        if any(isinstance(value, str) for value in values):
            raise ModelError(f"the pipeline reads {name!r} both as text and as numbers")
        steps = next((column.steps for column in columns if column.steps is not None), None)
        rounding = None if steps is None else Rounding(steps)
        return Feature(
            name, True, missing_as=float(fill) if is_number(fill) else None, rounding=rounding
        )
    if len({type(value) for value in values}) > 1:
        raise ModelError(f"the categories of {name!r} mix types")
    matching = EXACT if values and isinstance(values[0], str) else None
    missing_as = as_value(fill) if fill in values else None
    return with_both_values(Feature(name, False, values, missing_as, matching=matching))


def _for_reading(feature: Feature, cuts: set[float]) -> Feature:
    """With a rounding only where it names every cut, and with a short stand-in."""
    if feature.rounding and not (cuts and feature.rounding.can_name(cuts)):
        feature = replace(feature, rounding=None)
    if isinstance(fill := feature.missing_as, float):
        short = float(f"{fill:.6g}")
        if all((short <= cut) == (fill <= cut) for cut in cuts):
            feature = replace(feature, missing_as=short)
    return feature


def _left(
    feature: Feature, column: Column, thresholds: Floats, missing_left: Any
) -> list[Condition]:
    """For each split on the column, the raw values that go left."""
    keys = list(column.special)
    with np.errstate(over="ignore"):
        values = np.float32([*column.special.values(), column.rest or 0.0]).astype(np.float64)  # type: ignore[arg-type]
    goes_left = np.where(np.isnan(values), missing_left[:, None], values <= thresholds[:, None])
    cuts = [math.inf] * len(thresholds)
    if column.steps is not None:
        rounding = Rounding(column.steps)
        cuts = last_passing(lambda raw: rounding(raw) <= thresholds, len(thresholds)).tolist()
    conditions: list[Condition] = []
    for (*own, rest), cut in zip(goes_left.tolist(), cuts, strict=True):
        by_key = dict(zip(keys, own, strict=True))
        missing = by_key.pop(None)
        if not feature.is_number:
            listed = frozenset(as_value(key) for key, side in by_key.items() if side != rest)
            condition = Categories(listed, rest, missing)
            conditions.append(two_valued(condition) if feature.kind == "flag" else condition)
            continue
        left = Numbers((), rest, False) if column.steps is None else Numbers.at_most(cut)
        for key, side in by_key.items():  # a later one overrides an earlier
            part = key if isinstance(key, Numbers) else Numbers.exactly(float(key))
            left = left | part if side else left & ~part
        conditions.append(left.with_missing(missing))
    return conditions


def _as_tree(tree: Any, schema: Schema, lefts: dict[int, Clause], sides: Any) -> _Converted:
    builder, order, queue = TreeBuilder(schema.features), [], deque([0])
    while queue:
        order.append(node := queue.popleft())
        if node in lefts:
            builder.add_split(
                schema.positions[lefts[node].feature], [own for _, own in sides[node]]
            )
            queue += [child for child, _ in sides[node]]
        else:
            builder.add_leaf()
    frozen = builder.freeze()
    leaves = np.array(order)[frozen.is_leaf][np.argsort(frozen.leaf_order[frozen.is_leaf])]
    return (
        Decider(schema, (), frozen, frozen.leaf_order, _answers(tree, leaves, schema)),
        None,
        leaves,
    )


def _as_rules(tree: Any, schema: Schema, lefts: dict[int, Clause], sides: Any) -> _Converted:
    """For splits that cut a number in several places, as a one-hot bin does; or no counts."""
    regions: dict[int, Region] = {}
    stack: list[tuple[int, Region]] = [(0, {})]
    while stack:
        node, region = stack.pop()
        if node not in lefts:
            regions[node] = region
        for child, condition in reversed(sides.get(node, ())):
            stack.append((child, narrowed(region, lefts[node].feature, condition)))
    answers = _answers(tree, leaves := np.array(list(regions)), schema)
    classes, raw = schema.target.classes, answers.outcome.tolist()
    counts = answers.counts if answers.counts.any() else None
    tables = (by_label(schema.target, own, len(raw)) for own in (counts, answers.weights))
    tests = (
        tuple(Clause(*c) for c in own.items() if not is_everything(c[1]))
        for own in regions.values()
    )
    outcomes = [classes[n] for n in raw] if classes else raw
    rules = tuple(map(Rule, answers.names, tests, outcomes, *tables))
    rule_set = sealed(RuleSet(schema, rules, fingerprint=fingerprint(rules, overlapping=False)))
    return compile_rules(rule_set), rule_set, leaves


def _answers(tree: Any, leaves: Ints, schema: Schema) -> Answers:
    value, rows = tree.value[leaves, 0], tree.n_node_samples[leaves].astype(np.int64)
    weight = tree.weighted_n_node_samples[leaves]
    if schema.target.is_quantity:
        weights = None if np.array_equal(weight, rows) else without_noise(weight[:, None])
        return Answers(value[:, 0].copy(), rows[:, None], weights)
    sums = value * weight[:, None]
    # A monotonic constraint moves a leaf's shares, but not its impurity.
    is_moved = not any(
        np.allclose(impurity(value), tree.impurity[leaves], 0, 1e-9)
        for impurity in (gini_of, entropy_of)
    )
    if not is_moved and np.array_equal(weight, rows) and np.allclose(sums, np.rint(sums), 0, 1e-6):
        return Answers(value.argmax(axis=1), np.rint(sums).astype(np.int64))
    counts = np.zeros(sums.shape, np.int64) if is_moved else _class_rows(sums, rows)
    return Answers(value.argmax(axis=1), counts, without_noise(sums))


def _class_rows(sums: Floats, rows: Ints) -> Ints:
    """scikit-learn keeps only weights by class. If each class had one weight, it can be found."""
    counts = sums * np.linalg.lstsq(sums, rows)[0]
    whole: Floats = np.rint(counts)
    is_found = np.allclose(counts, whole, 0, 1e-4) and np.array_equal(whole.sum(axis=1), rows)
    return whole.astype(np.int64) * (is_found and whole.min() >= 0)
