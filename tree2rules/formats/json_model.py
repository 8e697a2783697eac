"""The versioned JSON form of a model. docs/formats.md describes it."""

import json
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from tree2rules.core.condition import Categories, Condition, Numbers
from tree2rules.core.decider import Answers, Decider
from tree2rules.core.errors import ModelError
from tree2rules.core.folding import ANY_CASE, EXACT
from tree2rules.core.limits import MOST_NESTING
from tree2rules.core.rounding import Rounding, is_step
from tree2rules.core.rule import AnyOf, Clause, Comments, Rule, RuleSet, Test
from tree2rules.core.schema import Feature, Schema, Target, Unseen, exact_if_imported
from tree2rules.core.tree import LEAF, Tree
from tree2rules.rules.booleans import two_valued_rules

FORMAT, VERSION = "tree2rules", 2
_INFINITIES = {"inf": math.inf, "-inf": -math.inf}  # JSON has no number for them


def dumps(decider: Decider, rule_set: RuleSet | None) -> str:
    """A model that was written as rules is saved as rules; any other as its tree."""
    target = decider.schema.target
    content: dict[str, Any] = {
        "format": FORMAT,
        "version": 1,
        "target": {"name": target.name, "classes": target.classes},
        "features": [_feature_entry(feature) for feature in decider.schema.features],
    }
    if decider.schema.is_closed:
        content["only_these_columns"] = True
    if any(feature.matching for feature in decider.schema.features):
        content["version"] = VERSION
    if rule_set is None:
        content["tree"] = _tree_entry(decider)
    else:
        content["comments"] = vars(rule_set.comments)
        content["fingerprint"], content["stale"] = rule_set.fingerprint, rule_set.stale
        content |= {"seal": rule_set.seal} if rule_set.seal else {}
        content["rules"] = [_rule_entry(rule_set.schema, rule) for rule in rule_set.rules]

    def text(value: Any) -> str:
        return json.dumps(value, ensure_ascii=False, allow_nan=False)

    def lines(value: Any) -> str:
        if isinstance(value, list):
            return "[\n  " + ",\n  ".join(map(text, value)) + "\n ]"
        if isinstance(value, dict):
            return "{\n  " + ",\n  ".join(f'"{k}": {text(v)}' for k, v in value.items()) + "\n }"
        return text(value)

    return "{\n" + ",\n".join(f' "{key}": {lines(v)}' for key, v in content.items()) + "\n}\n"


def _number_entry(number: float) -> float | str:
    return number if math.isfinite(number) else str(number)


def _feature_entry(feature: Feature) -> dict[str, Any]:
    entry: dict[str, Any] = {"name": feature.name, "type": "number"}
    if not feature.is_number:
        entry |= {"type": "category", "categories": feature.categories}
    as_missing = feature.unseen_as is Unseen.AS_MISSING
    optional = {
        "undeclared": feature.undeclared or None,
        "float32_after": feature.rounding.steps if feature.rounding else None,
        "matching": feature.matching,
        "missing_as": feature.missing_as,
        "unseen_as": None if as_missing else feature.unseen_as,
        "unseen_as_missing": as_missing or None,
    }
    return entry | {key: value for key, value in optional.items() if value is not None}


def _tree_entry(decider: Decider) -> dict[str, Any]:
    tree, answers = decider.tree, decider.answers
    splits = ~tree.is_leaf
    is_cut = splits & (tree.route_length == 0)
    return {
        "feature": tree.feature.tolist(),
        "branches": tree.n_branches[splits].tolist(),
        "missing_branch": tree.missing_branch[splits].tolist(),
        "threshold": [_number_entry(number) for number in tree.threshold[is_cut].tolist()],
        "routes": tree.routes.tolist(),
        "outcome": answers.outcome.tolist(),
        "counts": answers.counts.tolist(),
        "weights": None if answers.weights is None else answers.weights.tolist(),
    }


def _rule_entry(schema: Schema, rule: Rule) -> dict[str, Any]:
    entry = {"name": rule.name, "if": _test_entry(schema, rule.conditions), "then": rule.outcome}
    for key, numbers in (("counts", rule.counts), ("weights", rule.weights)):
        if numbers is not None:
            entry[key] = list(numbers.items())
    return entry | ({"comments": rule.comments} if rule.comments else {})


def _test_entry(schema: Schema, test: Test) -> list[Any]:
    entries: list[Any] = []
    for part in test:
        if isinstance(part, AnyOf):
            entries.append({"any": [_test_entry(schema, option) for option in part.options]})
            continue
        name, condition = part
        values: dict[str, Any]
        if isinstance(condition, Numbers):
            values = {"cuts": [*map(_number_entry, condition.cuts)], "lowest": condition.lowest}
        else:
            values = {"listed": schema[name].in_order(condition.listed), "others": condition.others}
        entries.append({"feature": name, **values, "missing": condition.missing})
    return entries


class _Damaged(ValueError):
    pass


def _require(holds: Any, complaint: str) -> None:
    if not holds:
        raise _Damaged(complaint)


def _typed(value: Any, *types: type) -> Any:
    _require(type(value) in types, f"{str(value)[:40]!r} is not of type {types[0].__name__}")
    if isinstance(value, str):
        value.encode()  # refuses half of a surrogate pair
    _require(type(value) is not int or abs(value) < 2**63, "a whole number is too large")
    return value


def _finite(value: Any) -> float:
    _require(math.isfinite(_typed(value, float, int)), "a number is not finite")
    return float(value) + 0.0


def _bound(value: Any) -> float:
    return _INFINITIES[value] if isinstance(value, str) else _finite(value)


def _values(entries: Any) -> tuple[Any, ...]:
    values = tuple(_typed(value, str, int, bool) for value in _typed(entries, list))
    _require(len({type(value) for value in values}) <= 1, "a list of values mixes types")
    _require(len(set(values)) == len(values), "a value is listed twice")
    return values


def from_content(content: Any, filename: str) -> Decider | RuleSet:
    """`content` is the decoded JSON."""
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise ModelError(f"{filename} is not a tree2rules model")
    if type(version := content.get("version")) is int and version > VERSION:
        raise ModelError(
            f"{filename} has format version {version}, but this release reads up to {VERSION}. "
            "Upgrade tree2rules."
        )
    try:
        _require(version in (1, VERSION), "it has no valid version")
        target = Target(
            _typed(content["target"]["name"], str), _values(content["target"]["classes"])
        )
        features = exact_if_imported(tuple(map(_feature, _typed(content["features"], list))))
        schema = Schema(features, target, _typed(content.get("only_these_columns", False), bool))
        _require(len(schema.positions) == len(schema.features), "two features share a name")
        schema.check_limits(1)
        return _decider(schema, content["tree"]) if "tree" in content else _rules(schema, content)
    except KeyError as error:
        raise ModelError(f"{filename} is damaged: it lacks {str(error)[:40]}") from None
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise ModelError(f"{filename} is damaged: {error}") from None


def _feature(entry: Any) -> Feature:
    name, missing_as, unseen_as = _typed(entry["name"], str), *map(entry.get, _STAND_INS)
    if entry["type"] == "number":
        steps = tuple((word, _finite(number)) for word, number in entry.get("float32_after", ()))
        _require(all(is_step(*step) for step in steps), f"{name!r} has an unknown scaling")
        rounding = Rounding(steps) if "float32_after" in entry else None
        missing_as = None if missing_as is None else _finite(missing_as)
        return Feature(name, True, missing_as=missing_as, rounding=rounding)
    _require(entry["type"] == "category", f"the feature {name!r} has an unknown type")
    categories, undeclared = _values(entry["categories"]), _values(entry.get("undeclared", []))
    _values([*categories, *undeclared])
    for value in (missing_as, unseen_as):
        if value is not None:
            _require(value in categories, f"a stand-in of {name!r} is not one of its categories")
            _typed(value, type(categories[0]))
    unseen_as = Unseen.AS_MISSING if entry.get("unseen_as_missing") else unseen_as
    _require((matching := entry.get("matching")) in (None, ANY_CASE, EXACT), "unknown matching")
    return Feature(name, False, categories, missing_as, unseen_as, undeclared, None, matching)


_STAND_INS = ("missing_as", "unseen_as")


def _array(entries: Any, kinds: str, shape: Sequence[int], low: Any, high: Any) -> Any:
    """An array of the shape given, whose entries are at least `low` and below `high`."""
    array = np.array(_typed(entries, list))
    _require(array.shape == tuple(shape), "a list of the tree has the wrong length")
    _require(not array.size or array.dtype.kind in kinds, "a list of the tree has the wrong type")
    _require(((array >= low) & (array < high)).all(), "a number in the tree is out of range")
    return array.astype(np.float64 if "f" in kinds else np.int64)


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


def _decider(schema: Schema, entry: Any) -> Decider:
    size, target = len(entry["feature"]), schema.target
    feature = _array(entry["feature"], "i", [size], LEAF, len(schema.features))
    splits = feature != LEAF
    n_branches, missing = np.zeros((2, size), np.int64)
    n_branches[splits] = _array(entry["branches"], "i", [splits.sum()], 2, size)
    missing[splits] = _array(entry["missing_branch"], "i", [splits.sum()], 0, n_branches[splits])
    shape = Tree(schema.features, feature, n_branches, np.zeros(size), missing, np.empty(0, "i4"))
    is_ordered = (shape.first_child > np.arange(size)).all()
    _require(n_branches.sum() == size - 1 and is_ordered, "its nodes do not form a tree")
    is_cut = splits & (shape.route_length == 0)
    _require((n_branches[is_cut] == 2).all(), "a split on a number has more than two branches")
    _require(len(entry["threshold"]) == is_cut.sum(), "it has the wrong number of thresholds")
    shape.threshold[is_cut] = [_bound(number) for number in entry["threshold"]]
    for position, own in enumerate(schema.features):
        cuts = (
            shape.threshold[(feature == position) & (shape.threshold < math.inf)]
            if own.rounding
            else ()
        )
        _require(not own.rounding or own.rounding.can_name(cuts), "a threshold is no float32's")
    _require(len(entry["routes"]) == shape.route_length.sum(), "it has the wrong number of routes")
    limits = np.repeat(n_branches, shape.route_length)
    routes = _array(entry["routes"], "i", limits.shape, 0, limits).astype(np.int32)
    tree = Tree(schema.features, feature, n_branches, shape.threshold, missing, routes)
    _require_stand_ins_followed(tree)

    table = (int(tree.is_leaf.sum()), len(target.count_labels))
    if target.is_quantity:
        outcome = _array(entry["outcome"], "fi", table[:1], -np.finfo(float).max, math.inf)
    else:
        outcome = _array(entry["outcome"], "i", table[:1], 0, len(target.classes))
    counts = _array(entry["counts"], "i", table, 0, 2**53)
    weights = None if entry["weights"] is None else _array(entry["weights"], "fi", table, 0, 1e300)
    return Decider(schema, (), tree, tree.leaf_order, Answers(outcome, counts, weights))


def _comments(entries: Any) -> tuple[str, ...]:
    lines = tuple(_typed(line, str) for line in _typed(entries, list))
    _require(not any("\n" in line or "\r" in line for line in lines), "a comment spans lines")
    return lines


def _rules(schema: Schema, content: Any) -> RuleSet:
    rules = tuple(_rule(schema, entry) for entry in _typed(content["rules"], list))
    _require(0 < len(rules) == len({rule.name for rule in rules}), "rules need distinct names")
    _require(all(r.name != "else" or not r.conditions for r in rules), "ELSE has conditions")
    notes = content["comments"]
    by_feature = {name: _comments(lines) for name, lines in notes["features"].items()}
    comments = Comments(_comments(notes["top"]), by_feature, _comments(notes["bottom"]))
    fingerprint = _typed(content["fingerprint"], str, type(None))
    _require(not (fingerprint or "").strip("0123456789abcdef"), "its fingerprint is not one")
    seal = _typed(content.get("seal"), str, type(None))
    _require(not (seal or "").strip("0123456789abcdef"), "its seal is not one")
    stale = _typed(content["stale"], bool)
    return two_valued_rules(RuleSet(schema, rules, comments, fingerprint, stale, seal))


def _rule(schema: Schema, entry: Any) -> Rule:
    target, outcome = schema.target, entry["then"]
    if target.is_quantity:
        outcome = _finite(outcome)
    else:
        _require(_typed(outcome, type(target.classes[0])) in target.classes, "unknown outcome")
    tables: list[Any] = []
    for key, kind in (("counts", int), ("weights", float)):
        numbers = dict(entry[key]) if key in entry else None
        for label, number in (numbers or {}).items():
            _require(label in target.count_labels, "a rule counts an unknown class")
            _require(0 <= _typed(number, kind) < (2**53 if kind is int else 1e300), "bad count")
        tables.append(numbers)
    test, comments = _test(schema, entry["if"], 0), _comments(entry.get("comments", []))
    return Rule(_typed(entry["name"], str), test, outcome, tables[0], tables[1], comments)


def _test(schema: Schema, entries: Any, depth: int) -> Test:
    _require(depth <= MOST_NESTING, "a test nests too deeply")
    parts: list[Clause | AnyOf] = []
    for entry in _typed(entries, list):
        if "any" in entry:
            options = tuple(_test(schema, option, depth + 1) for option in entry["any"])
            _require(len(options) > 1 and all(options), "an OR needs two tests")
            parts.append(AnyOf(options))
        else:
            parts.append(Clause(entry["feature"], _condition(schema[entry["feature"]], entry)))
    names = [part.feature for part in parts if isinstance(part, Clause)]
    _require(len(set(names)) == len(names), "a test has two conditions on one feature")
    return tuple(parts)


def _condition(feature: Feature, entry: Any) -> Condition:
    missing = _typed(entry["missing"], bool)
    if feature.is_number:
        cuts = tuple(map(_bound, entry["cuts"]))
        _require(list(cuts) == sorted(set(cuts) - {math.inf}), "cuts are out of order")
        _require(not feature.rounding or feature.rounding.can_name(cuts), "a cut is no float32's")
        return Numbers(cuts, _typed(entry["lowest"], bool), missing)
    listed = frozenset(_typed(value, feature.value_type) for value in entry["listed"])
    _require(listed <= feature.codes.keys(), f"unknown category of {feature.name!r}")
    condition = Categories(listed, _typed(entry["others"], bool), missing)
    stand_in: Any = feature.unseen_stand_in
    # "IS MISSING" and its opposite test the real value, whatever the stand-in.
    if stand_in is not None and listed:
        is_as_missing = stand_in is Unseen.AS_MISSING
        follows = is_as_missing or condition.others == condition.passes(stand_in)
        _require(follows, f"unseen values of {feature.name!r} do not follow their stand-in")
    return condition
