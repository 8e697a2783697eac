"""JSON to a model. msgspec checks each entry's type, and this module that they fit together."""

import json
import math
from collections.abc import Sequence
from dataclasses import replace
from graphlib import TopologicalSorter
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from tree2rules.core.condition import Categories, Condition, Numbers, Value
from tree2rules.core.errors import ModelError
from tree2rules.core.formulas import comparison_feature, derived_feature
from tree2rules.core.limits import MOST_NESTING
from tree2rules.core.predictor import Predictor
from tree2rules.core.rounding import Rounding, is_step
from tree2rules.core.router import Router
from tree2rules.core.rule import ELSE, AnyOf, Clause, Comments, Rule, RuleSet, Test
from tree2rules.core.schema import (
    VERSUS,
    Feature,
    Formula,
    Operand,
    Schema,
    Target,
    Unseen,
    exact_if_imported,
)
from tree2rules.core.slot_values import SlotValues
from tree2rules.core.sums import LINKS, SUM, Decision, Group, Link, PointScale, Sum
from tree2rules.core.tree import LEAF, Tree
from tree2rules.kinds.table import kind_of
from tree2rules.language import json_entries as entries
from tree2rules.language.booleans import two_valued_rules
from tree2rules.language.json_writing import FORMAT

VERSION = 2


def _require(holds: object, complaint: str) -> None:
    if not holds:
        raise ValueError(complaint)


def from_content(content: object, filename: str) -> Predictor | RuleSet:
    """`content` is the decoded JSON."""
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise ModelError(f"{filename} is not a tree2rules model")
    if type(version := content.get("version")) is int and version > VERSION:
        raise ModelError(
            f"{filename} has format version {version}, but this release reads up to {VERSION}. "
            "Upgrade tree2rules."
        )
    try:
        # Encoding refuses NaN, and half of a surrogate pair.
        text = json.dumps(content, ensure_ascii=False, allow_nan=False).encode()
        model = msgspec.json.decode(text, type=entries.ModelEntry)
        target = Target(model.target.name, _values(model.target.classes))
        features = exact_if_imported(_features(model.features))
        schema = Schema(features, target, model.only_these_columns)
        _require(len(schema.positions) == len(schema.features), "two features share a name")
        schema.check_limits(1)
        return _predictor(schema, model.tree) if model.tree else _rule_set(schema, model)
    except (ValueError, msgspec.MsgspecError, OverflowError, RecursionError) as error:
        raise ModelError(f"{filename} is damaged: {error}") from None


def _values(values: Sequence[Value]) -> tuple[Value, ...]:
    _require(len({type(value) for value in values}) <= 1, "a list of values mixes types")
    _require(len(set(values)) == len(values), "a value is listed twice")
    return tuple(values)


def _is_one_of(value: object, values: Sequence[Value]) -> bool:
    return value in values and type(value) is type(values[0])


def _number(value: object) -> float:
    _require(type(value) in (int, float), f"{str(value)[:40]!r} is not a number")
    return float(value) + 0.0  # type: ignore[arg-type]


def _features(listed: Sequence[entries.FeatureEntry]) -> tuple[Feature, ...]:
    known = {entry.name: _feature(entry) for entry in listed if not entry.formula}

    def operand(part: entries.FormulaEntry | str | float) -> Operand:
        if isinstance(part, entries.FormulaEntry):
            _require(part.operator != VERSUS, "a formula holds a comparison")
            return Formula(part.operator, operand(part.left), operand(part.right))
        _require(not isinstance(part, str) or part in known, f"{part!r} is not a feature")
        return known[part].bare if isinstance(part, str) else part

    def named(part: entries.FormulaEntry | str | float | None) -> list[str]:
        if isinstance(part, entries.FormulaEntry):
            return named(part.left) + named(part.right)
        return [part] if isinstance(part, str) else []

    by_name = {entry.name: entry for entry in listed}
    in_order = TopologicalSorter({e.name: named(e.formula) for e in listed}).static_order()
    for entry in [by_name[name] for name in in_order if name in by_name]:
        if entry.formula and entry.formula.operator == VERSUS:
            sides = [known.get(str(side)) for side in (entry.formula.left, entry.formula.right)]
            _require(all(sides), f"{entry.name!r} does not compare two features")
            known[entry.name] = comparison_feature(*filter(None, sides))
        elif entry.formula and isinstance(formula := operand(entry.formula), Formula):
            missing_as = _feature(entry).missing_as
            known[entry.name] = replace(derived_feature(entry.name, formula), missing_as=missing_as)
        _require(kind_of(known[entry.name]).keyword == entry.type, f"{entry.name!r} is incomplete")
    return tuple(known[entry.name] for entry in listed)


def _feature(entry: entries.FeatureEntry) -> Feature:
    name, missing_as = entry.name, entry.missing_as
    if entry.type in ("number", "date", "ordered", "derived", "comparison"):
        steps = entry.float32_after
        _require(all(is_step(*step) for step in steps or ()), f"{name!r} has an unknown scaling")
        missing_as = None if missing_as is None else _number(missing_as)
        rounding = None if steps is None else Rounding(steps)
        feature = Feature(name, True, (), missing_as, rounding=rounding, matching=entry.matching)
        if entry.type == "number":
            return replace(feature, unit=entry.unit, missing_codes=entry.missing_codes)
        _values(entry.levels)
        feature = replace(feature, is_date=entry.type == "date", levels=entry.levels)
        low, high = feature.whole_range or (-math.inf, math.inf)
        _require(missing_as is None or low <= missing_as <= high, f"{name!r} has no such stand-in")
        return feature
    _require(entry.type == "category", f"the feature {name!r} has an unknown type")
    categories = entry.categories or ()
    _values([*categories, *entry.undeclared])
    for value in (missing_as, entry.unseen_as):
        is_known = value is None or _is_one_of(value, categories)
        _require(is_known, f"a stand-in of {name!r} is not one of its categories")
    unseen_as = Unseen.AS_MISSING if entry.unseen_as_missing else entry.unseen_as
    return Feature(
        name, False, categories, missing_as, unseen_as, entry.undeclared, matching=entry.matching
    )


def _array(numbers: Sequence[Any], shape: Sequence[int], dtype: type = np.int64) -> NDArray[Any]:
    array: NDArray[Any] = np.array(numbers, dtype)
    _require(array.shape == tuple(shape), "a list of the tree has the wrong length")
    return array


def _indexes(numbers: Sequence[Any], size: int, low: int, high: int | NDArray[Any]) -> NDArray[Any]:
    array = _array(numbers, [size])
    _require(((array >= low) & (array < high)).all(), "a number in the tree is out of range")
    return array


def _require_stand_ins_followed(tree: Tree) -> None:
    for node in np.flatnonzero(tree.route_length).tolist():
        feature = tree.features[tree.feature[node]]
        if (stand_in := feature.unseen_stand_in) is None:
            continue
        routes = tree.routes[tree.route_start[node] :][: tree.route_length[node]]
        if stand_in is Unseen.AS_MISSING:
            usual = tree.missing_branch[node]
        else:
            usual = routes[feature.codes[stand_in]]
        _require(
            routes[-1] == usual, f"unseen values of {feature.name!r} do not follow their stand-in"
        )


def _tree(schema: Schema, entry: entries.ShapeEntry) -> Tree:
    size = len(entry.feature)
    feature = _indexes(entry.feature, size, LEAF, len(schema.features))
    n_splits = int((splits := feature != LEAF).sum())
    n_branches, missing = np.zeros((2, size), np.int64)
    n_branches[splits] = _indexes(entry.branches, n_splits, 2, size)
    missing[splits] = _indexes(entry.missing_branch, n_splits, 0, n_branches[splits])
    shape = Tree(schema.features, feature, n_branches, np.zeros(size), missing, np.empty(0, "i4"))
    is_ordered = (shape.first_child > np.arange(size)).all()
    _require(n_branches.sum() == size - 1 and is_ordered, "its nodes do not form a tree")
    is_cut = splits & (shape.route_length == 0)
    _require((n_branches[is_cut] == 2).all(), "a split on a number has more than two branches")
    shape.threshold[is_cut] = _array([*map(float, entry.threshold)], [is_cut.sum()], np.float64)
    for position in np.unique(feature[is_cut]).tolist():
        if rounding := schema.features[position].rounding:
            cuts = shape.threshold[(feature == position) & (shape.threshold < math.inf)]
            _require(rounding.can_name(cuts), "a threshold is no float32's")
    _require(len(entry.routes) == shape.route_length.sum(), "it has the wrong number of routes")
    routes = _indexes(entry.routes, len(entry.routes), 0, np.repeat(n_branches, shape.route_length))
    tree = Tree(schema.features, feature, n_branches, shape.threshold, missing, routes.astype("i4"))
    _require_stand_ins_followed(tree)
    return tree


def _predictor(schema: Schema, entry: entries.TreeEntry) -> Predictor:
    tree, target = _tree(schema, entry), schema.target
    table = (int(tree.is_leaf.sum()), len(target.count_labels))
    if target.is_quantity:
        outcome = _array(entry.outcome, table[:1], np.float64)
    else:
        _require(all(type(number) is int for number in entry.outcome), "an outcome is no class")
        outcome = _indexes(entry.outcome, table[0], 0, len(target.classes))
    weights = None if entry.weights is None else _array(entry.weights, table, np.float64)
    values = SlotValues(outcome, _array(entry.counts, table), weights)
    return Predictor(schema, Router.of_tree(tree), values)


def _rule_set(schema: Schema, model: entries.ModelEntry) -> RuleSet:
    rules, notes = tuple(_rule(schema, entry) for entry in model.rules or ()), model.comments
    _require(0 < len(rules) == len({rule.name for rule in rules}), "rules need distinct names")
    _require(all(r.name != ELSE or not r.conditions for r in rules), "ELSE has conditions")
    comments = Comments(notes.top, notes.features, notes.bottom) if notes else Comments()
    total = _sum(schema, model.score, model.groups or []) if model.score else None
    is_last = rules[-1].name == SUM and not rules[-1].conditions
    _require(is_last or not total, "the last rule is not the sum")
    fingerprint = model.fingerprint if isinstance(model.fingerprint, str) else None
    return two_valued_rules(
        RuleSet(schema, rules, comments, fingerprint, model.stale is True, model.seal, total)
    )


def _rule(schema: Schema, entry: entries.RuleEntry) -> Rule:
    target = schema.target
    outcome = _number(entry.then) if target.is_quantity else entry.then
    _require(target.is_quantity or _is_one_of(outcome, target.classes), "unknown outcome")
    for label, _ in [*(entry.counts or ()), *(entry.weights or ())]:
        _require(_is_one_of(label, target.count_labels), "a rule counts an unknown class")
    counts: Any = None if entry.counts is None else dict(entry.counts)
    weights: Any = None if entry.weights is None else dict(entry.weights)
    return Rule(entry.name, _test(schema, entry.test), outcome, counts, weights, entry.comments)


def _test(schema: Schema, parts: list[entries.PartEntry], depth: int = 0) -> Test:
    _require(depth <= MOST_NESTING, "a test nests too deeply")
    test: list[Clause | AnyOf] = []
    for part in parts:
        if part.any is not None:
            options = tuple(_test(schema, option, depth + 1) for option in part.any)
            _require(len(options) > 1 and all(options), "an OR needs two tests")
            test.append(AnyOf(options))
        else:
            _require(part.feature in schema.positions, f"unknown feature {part.feature!r}")
            test.append(Clause(str(part.feature), _condition(schema[str(part.feature)], part)))
    names = [part.feature for part in test if isinstance(part, Clause)]
    _require(len(set(names)) == len(names), "a test has two conditions on one feature")
    return tuple(test)


def _condition(feature: Feature, entry: entries.PartEntry) -> Condition:
    needed = (entry.cuts, entry.lowest) if feature.is_number else (entry.listed, entry.others)
    _require(None not in (*needed, entry.missing), f"a condition on {feature.name!r} is not whole")
    if feature.is_number:
        cuts = tuple(float(cut) + 0.0 for cut in entry.cuts or ())
        _require(list(cuts) == sorted(set(cuts) - {math.inf}), "cuts are out of order")
        _require(not feature.rounding or feature.rounding.can_name(cuts), "a cut is no float32's")
        return Numbers(cuts, bool(entry.lowest), bool(entry.missing))
    listed = frozenset(entry.listed or ())
    are_known = listed <= feature.codes.keys() and {*map(type, listed)} <= {feature.value_type}
    _require(are_known, f"unknown category of {feature.name!r}")
    condition = Categories(listed, bool(entry.others), bool(entry.missing))
    stand_in: Any = feature.unseen_stand_in
    # "IS MISSING" and its opposite test the real value, whatever the stand-in.
    if stand_in not in (None, Unseen.AS_MISSING) and listed:
        follows = condition.others == condition.passes(stand_in)
        _require(follows, f"unseen values of {feature.name!r} do not follow their stand-in")
    return condition


def _sum(schema: Schema, entry: entries.ScoreEntry, groups: list[entries.GroupEntry]) -> Sum:
    n_classes, size, decision = len(schema.target.classes), len(entry.start), entry.decision
    named = [*entry.classes, *(decision[::4] if decision else ())]
    _require(all(int(position) < n_classes for position in named), "a score has no class")
    _require(len(set(entry.classes)) == size > 0 if n_classes else size == 1, "unknown scores")
    _require(n_classes != 1 and len(entry.plus or entry.start) == size, "the scores do not fit")
    _require((len(entry.classes) == 1) == bool(decision), "the decision does not fit the scores")
    _require(entry.link in LINKS, "unknown link")
    _require(len({group.name for group in groups}) == len(groups), "groups need distinct names")
    return Sum(
        tuple(_group(schema, group, size) for group in groups),
        entry.classes,
        entry.start,
        Link(entry.link, entry.slope, entry.scale and PointScale(*entry.scale)),
        decision and Decision(*decision),
        entry.mean,
        entry.float32,
        entry.times,
        entry.plus,
        entry.comments,
    )


def _group(schema: Schema, entry: entries.GroupEntry, n_scores: int) -> Group:
    if entry.tree:
        router = Router.of_tree(_tree(schema, entry.tree))
        _require(router.tree.n_branches.max() == 2, "a group's splits have two branches")
    else:
        tests = [_test(schema, test) for test in entry.tests or ()]
        _require(all(tests), "a line of a group has no condition")
        router = Router.of_list(schema.features, tests)
    n_slots = len(router.overrides) + int(router.tree.is_leaf.sum())
    _require((entry.score or 0) < n_scores, "a group adds to an unknown score")
    points = _array(entry.points, [n_slots, n_scores if entry.score is None else 1], np.float64)
    table = n_slots, len(schema.target.count_labels)
    counts = np.zeros(table, np.int64) if entry.counts is None else _array(entry.counts, table)
    return Group(entry.name, router, SlotValues(points, counts), entry.score, entry.comments)
