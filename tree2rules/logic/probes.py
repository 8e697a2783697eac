"""Rows that reach every rule, and sit on and beside every threshold."""

import math
import random
from collections.abc import Iterator, Sequence
from typing import Any

from tree2rules.core.condition import (
    Categories,
    Condition,
    Numbers,
    is_empty,
    just_above,
    just_below,
)
from tree2rules.core.predictor import Predictor
from tree2rules.core.router import Router
from tree2rules.core.rule import Region, Row, Test, clauses
from tree2rules.core.schema import Feature
from tree2rules.logic.inputs import is_moderate, values_to_try
from tree2rules.logic.search import Search, Undecided, Witnesses, unseen_value

_MIXED_ROWS = 500
_MOST_CUTS = 600  # of one feature in a sum; more are thinned
_MOST_CATEGORIES = 50  # tried at one test. Every branch is reached by a row of its own anyway.


def probe_rows(predictor: Predictor, features: Sequence[Feature]) -> list[Row]:
    """Each has a cell for every column that `features` are read from."""
    schema, examples = predictor.schema, Witnesses(predictor.schema)
    typical = examples.real_values({}, [feature.name for feature in features]) or {}
    pools: dict[str, dict[Any, None]] = {name: {value: None} for name, value in typical.items()}
    rows: list[Row] = []

    def add_around(base: Row, name: str, condition: Any, is_added: bool = True) -> None:
        feature = schema[name]
        for column in feature.columns:
            if feature.formula:
                values = [*values_to_try(feature, column, base, condition), *column.missing_codes]
            else:
                values = _edge_values(feature, condition)
            pools[column.name].update(dict.fromkeys(values))
            rows.extend({**base, column.name: value} for value in values if is_added)

    for region, asked in _places(predictor.router):
        rows.append(base := {**typical, **(examples.real_values(region) or {})})
        for name, condition in asked:
            add_around(base, name, condition)
    # In a sum every row goes through every group, so fewer rows come near every cut.
    for position in predictor.used_features if predictor.sum else ():
        feature = predictor.schema.features[position]
        everything = Categories(frozenset(feature.values), False, False)
        cuts = predictor.cuts(position)
        cuts = cuts[:: 1 + len(cuts) // _MOST_CUTS]
        asked_of_all = Numbers(tuple(cuts), True, False) if feature.is_number else everything
        add_around(typical, feature.name, asked_of_all, is_added=bool(feature.formula))
    if predictor.sum:
        shuffler = random.Random(1)
        size = max(map(len, pools.values()), default=0)
        shuffled = [
            shuffler.sample([*pool] * (size // len(pool) + 1), size)
            if len(pool) < size
            else [*pool]
            for pool in pools.values()
        ]
        rows += [dict(zip(pools, cells, strict=True)) for cells in zip(*shuffled, strict=True)]
    # Mixtures find tests that an earlier export has and the model has not.
    generator = random.Random(0)
    columns = [generator.choices(list(pool), k=_MIXED_ROWS) for pool in pools.values()]
    rows += [dict(zip(pools, cells, strict=True)) for cells in zip(*columns, strict=True)]
    return (
        rows
        if all(feature.is_plain for feature in features)
        else _as_cells(rows, features, examples)
    )


def _as_cells(rows: list[Row], features: Sequence[Feature], examples: Witnesses) -> list[Row]:
    in_formulas = {column.name for f in features if f.formula for column in f.columns}
    rows = [examples.cells(row) for row in rows if all(is_moderate(row[n]) for n in in_formulas)]
    for feature in features:
        if feature.levels:
            spelt = _edge_values(
                feature.unordered, Categories(frozenset(feature.levels), False, False)
            )
            rows += [{**row, feature.name: text} for text in spelt for row in rows[:20]]
    return rows


def _places(router: Router) -> Iterator[tuple[Region, Sequence[tuple[str, Condition]]]]:
    """A region at each override and node, and the conditions that are asked there."""
    search, earlier, tree = Search(), list[Test](), router.tree

    def reaching(within: Region, test: Test) -> Region:
        try:
            return search.region(within, test, earlier) or within
        except Undecided:
            return within

    for _, test in router.overrides:
        yield reaching({}, test), list(clauses(test))
        earlier.append(test)
    for node, region in tree.walk():
        if any(map(is_empty, region.values())):
            continue
        asked = []
        if not tree.is_leaf[node]:
            asked = [(tree.features[tree.feature.item(node)].name, tree.branch_conditions(node)[0])]
        yield (reaching(region, ()) if earlier else region), asked


def _edge_values(feature: Feature, condition: Condition) -> list[Any]:
    if isinstance(condition, Numbers) and feature.whole_range:
        return [None, *(cut + step for cut in condition.cuts for step in (0, 1))]
    if isinstance(condition, Numbers):
        points = [*condition.cuts, *feature.missing_codes]
        near = [x for point in points for x in (just_below(point), point, just_above(point))]
        return [None, math.nan, *filter(math.isfinite, near)]
    listed = feature.in_order(condition.listed)
    tried = feature.in_order(condition.listed.union(feature.values[:_MOST_CATEGORIES]))
    values = [None, unseen_value(feature), *tried]
    if feature.kind == "any":
        return [*values, "NA"]
    if feature.kind != "text":
        return values
    # Engines differ in what they take for the same text, or for none.
    texts = [str(value) for value in listed[:2]]
    alike = [v for text in texts for v in (text.swapcase(), f" {text}", f"{text} ", f"{text}\xa0")]
    return [*values, *alike, "", " "]
