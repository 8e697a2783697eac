"""The textbook form of a tree: {feature: {value: subtree or outcome}}."""

import re
from collections import deque
from collections.abc import Mapping
from typing import Any

import numpy as np

from tree2rules.core.condition import Categories, Condition, Numbers, is_empty, just_below
from tree2rules.core.errors import ModelError, notify
from tree2rules.core.folding import EXACT
from tree2rules.core.predictor import Predictor
from tree2rules.core.router import Router
from tree2rules.core.rule import RuleSet
from tree2rules.core.schema import Feature, Schema, Target
from tree2rules.core.slot_values import SlotValues
from tree2rules.core.tree import TreeBuilder
from tree2rules.kinds.cells import BOOLEANS, WHOLE, plain
from tree2rules.language.booleans import with_both_values
from tree2rules.logic.extract import extract_rules

MOST_NODES = 200_000
_SIDE = re.compile(r"\s*(<=|≤|>)\s*([-+]?(?:inf|(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?))\s*")
_QUESTION = re.compile(r"(.+?)\s*([<>]=?|[≤≥])\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*[?？]?")
_ANSWERS = dict.fromkeys(["1", "yes", "true", "是"], True) | dict.fromkeys(
    ["0", "no", "false", "否"], False
)
_Split = tuple[str, list[list[Any]]]  # a feature, and the keys that lead to each child


def from_dict(root: Any, target: str, keys_are_text: bool = False) -> tuple[Predictor, RuleSet]:
    """`keys_are_text` is for JSON, which has turned the keys 0 and true into "0" and "true"."""
    nodes = _breadth_first(root)
    splits = [node for node in nodes if isinstance(node, tuple)]
    keys: dict[str, dict[Any, None]] = {}
    for name, groups in splits:
        keys.setdefault(name, {}).update((key, None) for group in groups for key in group)
    meanings = {
        name: _meanings(name, list(feature_keys), keys_are_text)
        for name, feature_keys in keys.items()
    }
    features = tuple(_feature(name, list(meaning.values())) for name, meaning in meanings.items())
    outcomes = [node for node in nodes if not isinstance(node, tuple)]
    kinds = {type(outcome) for outcome in outcomes}
    if not (kinds <= {int, float} or kinds in ({str}, {bool})) or not all(
        map(_is_storable, outcomes)
    ):
        raise ModelError("the outcomes must be all text, all numbers or all true and false")
    classes = () if float in kinds else tuple(sorted(set(outcomes)))
    schema, builder = Schema(features, Target(target, classes)), TreeBuilder(features)
    schema.check_limits(len(outcomes))
    for node in nodes:
        if isinstance(node, tuple):
            groups = [[meanings[node[0]][key] for key in group] for group in node[1]]
            builder.add_split(schema.positions[node[0]], _branches(schema[node[0]], groups))
        else:
            builder.add_leaf()
    tree = builder.freeze()
    positions = {label: position for position, label in enumerate(classes)}
    raw = np.array([positions[outcome] for outcome in outcomes] if classes else outcomes)
    raw = raw[np.argsort(tree.leaf_order[tree.is_leaf])]
    answers = SlotValues(raw, np.zeros((len(raw), len(classes) or 1), np.int64))
    predictor = Predictor(schema, Router.of_tree(tree), answers)
    if splits:
        notify("a value for which the dict has no branch takes the first. The rules show where.")
    return predictor, RuleSet(schema, extract_rules(predictor).rules)


def _is_storable(value: Any) -> bool:
    return not re.search("[\ud800-\udfff]", value) if isinstance(value, str) else abs(value) < 2**63


def _breadth_first(root: Any) -> list[_Split | Any]:
    nodes: list[_Split | Any] = []
    queue, n_keys = deque([root]), 0
    while queue:
        node = queue.popleft()
        if not isinstance(node, Mapping):
            nodes.append(None if isinstance(node, tuple) else plain(node))
            continue
        name, branches = next(iter(node.items()), (None, None))
        if (
            len(node) != 1
            or not isinstance(branches, Mapping)
            or not branches
            or not _is_storable(str(name))
        ):
            raise ModelError("each node must be {feature: {value: subtree or outcome, ...}}")
        name, branches = _as_cut(name, branches)
        if (n_keys := n_keys + len(branches)) > MOST_NODES:
            raise ModelError(f"the dict contains itself, or has more than {MOST_NODES:,} branches")
        sides = {key: match[1] for key in branches if (match := _SIDE.fullmatch(str(key)))}
        groups: dict[object, list[Any]] = {}
        for key in sorted(branches, key=lambda key: (key in (None, "null"), sides.get(key) == ">")):
            is_shared = isinstance(branches[key], Mapping) and key not in sides
            twins = (
                leader for leader, keys in groups.items() if branches[keys[0]] == branches[key]
            )
            leader_key = (
                next(twins, (key,))
                if key in (None, "null")
                else id(branches[key])
                if is_shared
                else (key,)
            )
            groups.setdefault(leader_key, []).append(key)
        if len(groups) == 1:
            queue.appendleft(next(iter(branches.values())))
            continue
        nodes.append((str(name), list(groups.values())))
        queue += [branches[keys[0]] for keys in groups.values()]
    return nodes


def _as_cut(name: Any, branches: Mapping[Any, Any]) -> tuple[Any, Mapping[Any, Any]]:
    """`{"density<=0.42": {yes: a, no: b}}` as `{"density": {"<= 0.42": a, "> 0.42": b}}`."""
    asked = _QUESTION.fullmatch(str(name))
    by_answer = {_ANSWERS.get(str(key).lower()): branch for key, branch in branches.items()}
    if not asked or len(branches) != 2 or by_answer.keys() != {True, False}:
        return name, branches
    feature, sign, limit = asked[1], asked[2], float(asked[3])
    limit = just_below(limit) if sign in ("<", ">=", "≥") else limit
    is_low = sign[0] in "<≤"
    return feature, {f"<= {limit!r}": by_answer[is_low], f"> {limit!r}": by_answer[not is_low]}


def _meanings(name: str, keys: list[Any], keys_are_text: bool) -> dict[Any, Any]:
    """Each key as a category, a side of a threshold, or None for missing."""
    values = {key: None if keys_are_text and key == "null" else plain(key) for key in keys}
    present = {key: value for key, value in values.items() if value is not None}
    if all(isinstance(value, str) for value in present.values()):
        if all(sides := [_SIDE.fullmatch(value) for value in present.values()]):
            limits = [(Numbers.at_most(float(side[2])), side[1]) for side in sides if side]
            return values | {
                k: ~c if s == ">" else c for k, (c, s) in zip(present, limits, strict=True)
            }
        if keys_are_text and all(map(WHOLE.fullmatch, present)):
            return values | {key: int(key) for key in present}
        if keys_are_text and present.keys() <= BOOLEANS.keys():
            return values | {key: BOOLEANS[key] for key in present}
    present = {k: int(v) if type(v) is float and v.is_integer() else v for k, v in present.items()}
    if {*map(type, present.values())} not in ({str}, {int}, {bool}) or not all(
        map(_is_storable, present.values())
    ):
        raise ModelError(f"the values of {name!r} must be all text, or all whole numbers")
    return values | present


def _feature(name: str, values: list[Any]) -> Feature:
    present = tuple(dict.fromkeys(value for value in values if value is not None))
    if isinstance(present[0], Numbers):
        return Feature(name, True)
    missing_as = None if None in values else present[0]
    if isinstance(present[0], bool):
        return with_both_values(Feature(name, False, present, missing_as))
    matching = EXACT if isinstance(present[0], str) else None
    return Feature(name, False, present, missing_as, present[0], matching=matching)


def _branches(feature: Feature, groups: list[list[Any]]) -> list[Condition]:
    def branch_of(*values: Any) -> int:
        return next((n for value in values for n, group in enumerate(groups) if value in group), 0)

    missing = branch_of(None, feature.missing_as)
    if feature.is_number:
        low, high = groups[0][0], groups[-1][0]
        if (
            len(groups) != 2
            or high is None
            or not low.lowest
            or not is_empty(low & high)
            or (low | high).cuts
        ):
            raise ModelError(f"a split on {feature.name!r} needs the keys '<= t' and '> t'")
        return [low := low.with_missing(missing == 0), ~low]
    sets: list[Condition] = [
        Categories(frozenset(group) - {None}, False, n == missing) for n, group in enumerate(groups)
    ]
    listed = frozenset(value for group in groups for value in group) - {None}
    sets[branch_of(feature.unseen_as)] |= Categories(listed, True, False)
    return sets
