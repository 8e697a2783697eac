"""Another library's splits, restated as conditions on the raw columns."""

import math
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np

from tree2rules.core.condition import (
    Categories,
    Condition,
    Numbers,
    just_below,
    two_valued,
)
from tree2rules.core.errors import ModelError
from tree2rules.core.folding import EXACT
from tree2rules.core.rounding import Rounding, is_step, last_passing, scaled
from tree2rules.core.router import Router
from tree2rules.core.rule import Clause, Region, Test, as_test, narrowed
from tree2rules.core.schema import Feature, Schema
from tree2rules.core.tree import Flags, Floats, Ints, TreeBuilder
from tree2rules.importers.sklearn_steps import Column
from tree2rules.kinds.cells import is_number
from tree2rules.language.booleans import with_both_values


class CodeSplit(NamedTuple):
    """A split on a column of category codes."""

    codes: frozenset[int]
    listed_go_left: bool
    lowest_zero: float = 0.0  # a fraction is cut to a code, and from here up it is code 0


class Nodes(NamedTuple):
    """One tree.

    Node 0 is the root, a leaf's children are -1, and `value <= threshold` goes left.
    """

    left: Ints
    right: Ints
    column: Ints
    threshold: Floats
    missing_left: Flags
    points: Floats  # a row for each node
    score: int | None = 0
    code_splits: Mapping[int, CodeSplit] = {}
    also_missing: Mapping[int, Numbers] = {}  # for some nodes, numbers that go as missing ones do


Lefts = dict[int, Clause]  # for each split of a tree, the rows that go left


def as_value(value: Any) -> Any:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def restated(
    trees: Sequence[Nodes], columns: Sequence[Column], names: Sequence[str], is_float32: bool
) -> tuple[tuple[Feature, ...], list[Lefts]]:
    """The raw features, and each tree's splits on them."""
    by_name: dict[str, list[Column]] = {name: [] for name in names}
    for column in columns:
        by_name[column.name].append(column)
    features = {name: _feature(name, made, is_float32) for name, made in by_name.items()}
    lefts: list[Lefts] = [{} for _ in trees]
    splits = [np.flatnonzero(tree.left >= 0) for tree in trees]
    owner, node = np.repeat(range(len(trees)), list(map(len, splits))), np.concatenate(splits)
    tested, thresholds, missing_left = (
        np.concatenate(
            [getattr(tree, key)[nodes] for tree, nodes in zip(trees, splits, strict=True)]
        )
        for key in ("column", "threshold", "missing_left")
    )
    cuts: dict[str, set[float]] = {name: set() for name in names}
    for position in np.unique(tested).tolist():
        column, places = columns[position], np.flatnonzero(tested == position)
        feature = features[column.name]
        conditions = _left(feature, column, thresholds[places], missing_left[places], is_float32)
        for tree, number, left in zip(
            owner[places].tolist(), node[places].tolist(), conditions, strict=True
        ):
            if split := trees[tree].code_splits.get(number):
                left = _left_by_codes(feature, column, split, trees[tree].missing_left.item(number))
            elif extra := trees[tree].also_missing.get(number):
                left = _with_also_missing(column, left, extra)
            lefts[tree][number] = Clause(column.name, left)
            cuts[column.name].update(left.cuts if isinstance(left, Numbers) else ())
    return tuple(_for_reading(features[name], cuts[name]) for name in names), lefts


def _feature(name: str, columns: list[Column], is_float32: bool) -> Feature:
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
        is_named = is_float32 and steps is not None and all(is_step(*step) for step in steps)
        rounding = Rounding(steps or ()) if is_named else None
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
    feature: Feature, column: Column, thresholds: Floats, missing_left: Flags, is_float32: bool
) -> list[Condition]:
    """For each split on the column, the raw values that go left."""
    with np.errstate(over="ignore"):
        values: Floats = _special_values(column).astype(np.float32 if is_float32 else np.float64)
    goes_left = np.where(np.isnan(values), missing_left[:, None], values <= thresholds[:, None])
    cuts = np.full(len(thresholds), math.inf)
    if (steps := column.steps) is not None:
        seen = Rounding(steps) if is_float32 else partial(scaled, steps)
        cuts = last_passing(lambda raw: seen(raw) <= thresholds, len(thresholds))
    return [
        _condition(feature, column, Numbers.at_most(cut), sides)
        for sides, cut in zip(goes_left.tolist(), cuts.tolist(), strict=True)
    ]


def _special_values(column: Column) -> Floats:
    """What the tree sees for each special raw value, and then for any other."""
    return np.array([*column.special.values(), column.rest or 0.0], np.float64)


def _condition(feature: Feature, column: Column, ordinary: Numbers, sides: list[bool]) -> Condition:
    """`sides` say which of `_special_values` go left, and `ordinary` which plain numbers do."""
    *listed_sides, rest = sides
    by_key = dict(zip(column.special, listed_sides, strict=True))
    missing = by_key.pop(None)
    if not feature.is_number:
        listed = frozenset(as_value(key) for key, side in by_key.items() if side != rest)
        condition = Categories(listed, rest, missing)
        return two_valued(condition) if feature.kind == "flag" else condition
    left = Numbers((), rest, False) if column.steps is None else ordinary
    for key, side in by_key.items():  # a later one overrides an earlier
        part = key if isinstance(key, Numbers) else Numbers.exactly(float(key))
        left = left | part if side else left & ~part
    return left.with_missing(missing)


def _left_by_codes(
    feature: Feature, column: Column, split: CodeSplit, missing_left: bool
) -> Condition:
    if column.steps:
        raise ModelError(
            f"cannot fold a scaler before a split on the categories of {column.name!r}"
        )
    ranges = (
        Numbers(
            (just_below(float(code or split.lowest_zero)), just_below(code + 1.0)), False, False
        )
        for code in split.codes
    )
    listed = reduce(Numbers.__or__, ranges, Numbers((), False, False))
    left = listed if split.listed_go_left else ~listed
    values = _special_values(column).tolist()
    return _condition(
        feature, column, left, [left.passes(v) if v == v else missing_left for v in values]
    )


def _with_also_missing(column: Column, left: Condition, extra: Numbers) -> Condition:
    if column.steps != () or len(column.special) > 1:
        raise ModelError("cannot fold the steps of a pipeline into a model with zero_as_missing")
    return left | extra if left.missing else left & ~extra


def router_of(tree: Nodes, lefts: Lefts, schema: Schema) -> tuple[Router, Ints]:
    """Also returns the node of each slot. A split that cuts a number twice makes it a list."""
    if any(len(getattr(left, "cuts", ())) > 1 for _, left in lefts.values()):
        tests, leaves = paths_of(tree, lefts)
        return Router.of_list(schema.features, tests[:-1]), leaves
    builder, order, queue = TreeBuilder(schema.features), [], deque([0])
    while queue:
        order.append(node := queue.popleft())
        if node in lefts:
            sides = _sides(tree, node, lefts[node].condition)
            builder.add_split(schema.positions[lefts[node].feature], [side for _, side in sides])
            queue += [child for child, _ in sides]
        else:
            builder.add_leaf()
    frozen = builder.freeze()
    leaves = np.array(order)[frozen.is_leaf][np.argsort(frozen.leaf_order[frozen.is_leaf])]
    return Router.of_tree(frozen), leaves


def _sides(tree: Nodes, node: int, left: Condition) -> list[tuple[int, Condition]]:
    pair = [(tree.left.item(node), left), (tree.right.item(node), ~left)]
    return pair[::-1] if isinstance(left, Numbers) and not left.lowest else pair


def paths_of(tree: Nodes, lefts: Lefts) -> tuple[list[Test], Ints]:
    """The test and the node of each leaf, from left to right."""
    tests: dict[int, Test] = {}
    stack: list[tuple[int, Region]] = [(0, {})]
    while stack:
        node, region = stack.pop()
        if node not in lefts:
            tests[node] = as_test(region)
            continue
        for child, condition in reversed(_sides(tree, node, lefts[node].condition)):
            stack.append((child, narrowed(region, lefts[node].feature, condition)))
    return list(tests.values()), np.array(list(tests))
