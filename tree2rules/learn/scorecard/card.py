"""Learning a scorecard from the teacher of the default learner."""

import math
from collections import Counter
from collections.abc import Iterator

import numpy as np

from tree2rules.core.condition import Condition, Numbers
from tree2rules.core.errors import OptionError
from tree2rules.core.router import Router
from tree2rules.core.rule import Clause
from tree2rules.core.schema import Schema
from tree2rules.core.slot_values import SlotValues
from tree2rules.core.sums import Decision, Group, Link, PointScale, Sum
from tree2rules.core.tree import Floats
from tree2rules.data.examples import Examples
from tree2rules.learn.compact.bins import Split
from tree2rules.learn.compact.constraints import Constraints
from tree2rules.learn.compact.teaching import Teaching
from tree2rules.learn.scorecard.points import PointFitter, round_unit
from tree2rules.learn.scorecard.selection import Selector
from tree2rules.logic.monotone import DIRECTIONS

USUAL_CONDITIONS = 15
_LOG_ODDS_UNIT = 0.1
_Scored = tuple[Condition, float]


def fit_scorecard(
    examples: Examples,
    teaching: Teaching,
    constraints: Constraints,
    max_conditions: int,
    scale: PointScale | None,
) -> Sum:
    """`constraints.positive` is the class that is sought. A scale counts points for the other."""
    schema, soft, positive = examples.schema, teaching.soft, constraints.positive
    if scale and positive is None:
        raise OptionError("a scale of points and odds needs two classes")
    directions = {schema.positions[n]: DIRECTIONS[way] for n, way in constraints.monotone.items()}
    if positive is None:
        mean = float(np.average(examples.targets, weights=examples.weights))
        spread = float(
            np.sqrt(np.average((examples.targets - mean) ** 2, weights=examples.weights))
        )
        # A sum has so few parameters that real quantities teach it as much as the teacher does,
        # and blends only mislead it.
        targets = scores = np.add(soft.values[0], soft.labels[0], dtype=float) / 2 * spread + mean
        unit, weights = round_unit(spread), soft.label_weights
        row_weights = weights
    else:
        edge = 0.5 / examples.n_rows if teaching.sample.is_tiny else 1e-4
        targets = soft.values[positive].astype(np.float64).clip(edge, 1 - edge)
        scores, weights = (
            np.log(targets / (1 - targets)),
            soft.weights * np.sqrt(targets * (1 - targets)),
        )
        row_weights = soft.weights
        unit = math.log(2) / scale.to_double if scale else _LOG_ODDS_UNIT
    selector = Selector(soft.table, scores, weights, soft.counts, teaching.min_leaf, directions)
    splits = selector.chosen(max_conditions if teaching.has_signal else 0)
    # Each condition is turned to its smaller side, so that the usual row gets no points.
    is_turned = [
        soft.table.left_rows(split) @ soft.counts > soft.counts.sum() / 2 for split in splits
    ]
    signs = [
        directions.get(s.column, 0) * (1 if turned else -1)
        for s, turned in zip(splits, is_turned, strict=True)
    ]
    splits = [
        Split(s.column, s.goes_left ^ turned) for s, turned in zip(splits, is_turned, strict=True)
    ]
    passing = np.column_stack([np.ones(len(targets), np.bool_), *map(soft.table.left_rows, splits)])
    fitter = PointFitter(passing, targets, row_weights, positive is not None)
    start, *points = fitter.rounded(np.array([0, *signs]), unit).tolist()
    link, digits = Link("identity" if positive is None else "logistic"), -round(math.log10(unit))
    if scale:
        link, digits = link._replace(scale=scale), 0
        start, points = (-start - link.line[1]) / unit, [-each / unit for each in points]
    scored: dict[int, list[_Scored]] = {}
    for split, each in zip(splits, points, strict=True):
        if round(each, digits):
            scored.setdefault(split.column, []).append(
                (soft.table.condition(split), round(each, digits))
            )
    groups = tuple(_groups(schema, scored, digits))
    start = round(start, digits + (positive is not None and not scale))
    if positive is None:
        return Sum(groups, (), (start,), link)
    decision = Decision(positive, "probability", ">", 0.5, 1 - positive)
    return Sum(groups, (1 - positive if scale else positive,), (start,), link, decision)


def _groups(schema: Schema, scored: dict[int, list[_Scored]], digits: int) -> Iterator[Group]:
    """A group for each feature, the widest in points first; more where its conditions cross."""
    taken = Counter[str]()
    for column in sorted(
        scored, key=lambda column: -sum(abs(points) for _, points in scored[column])
    ):
        name = schema.features[column].name
        for rules in _first_match_lists(scored[column], digits):
            taken[name] += 1
            tests = [(Clause(name, condition),) for condition, _ in rules]
            points: Floats = np.array([[points] for _, points in rules] + [[0.0]])
            counts = np.zeros((len(points), len(schema.target.count_labels)), np.int64)
            router = Router.of_list(schema.features, tests)
            yield Group(
                name if taken[name] == 1 else f"{name} ({taken[name]})",
                router,
                SlotValues(points, counts),
            )


def _first_match_lists(scored: list[_Scored], digits: int) -> Iterator[list[_Scored]]:
    """Conditions can share a list if, of any two, one holds the other or they have no row in
    common."""

    def holds(outer: Condition, inner: Condition) -> bool:
        return inner & outer == inner

    def are_compatible(one: Condition, other: Condition) -> bool:
        return holds(one, other) or holds(other, one) or holds(~one, other)

    lists: list[list[_Scored]] = []
    for item in scored:
        home = next(
            (listed for listed in lists if all(are_compatible(item[0], c) for c, _ in listed)), None
        )
        if home is None:
            lists.append(home := [])
        home.append(item)
    for listed in lists:

        def order(item: _Scored, listed: list[_Scored] = listed) -> tuple[bool, int]:
            is_upper = isinstance(item[0], Numbers) and not item[0].lowest and bool(item[0].cuts)
            return is_upper, -sum(holds(condition, item[0]) for condition, _ in listed)

        yield [
            (inner, round(sum(points for outer, points in listed if holds(outer, inner)), digits))
            for inner, _ in sorted(listed, key=order)
        ]
