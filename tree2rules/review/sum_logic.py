"""What can be proved of a sum. Where nothing can, example rows may still show a claim false."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from tree2rules.core.condition import Condition, just_above, just_below
from tree2rules.core.predictor import Predictor
from tree2rules.core.rule import Row, clauses
from tree2rules.core.schema import Feature, Outcome
from tree2rules.core.slot_values import SlotValues
from tree2rules.core.sums import Group
from tree2rules.core.tree import Floats
from tree2rules.data.encode import Encoder
from tree2rules.kinds.table import cell_of, reader_of
from tree2rules.language.json_writing import dumps
from tree2rules.logic.changes import same_outcome
from tree2rules.logic.monotone import violations
from tree2rules.logic.probes import probe_rows
from tree2rules.logic.search import Witnesses, unseen_value
from tree2rules.runtime.evaluator import Evaluator
from tree2rules.runtime.predicting import Runner

_MOST_COMBINATIONS = 4_000_000
_SAMPLED = 200_000
_AT_ONCE = 100_000
_MOST_SLOTS_TO_MERGE = 3000


class Disagreement(NamedTuple):
    old: Outcome
    new: Outcome
    row: Row


class Comparison(NamedTuple):
    found: list[Disagreement]  # one for each move between classes, or one for a quantity
    n_tried: int
    n_differing: int
    is_exhaustive: bool  # whether every combination that the models can tell apart was tried


def _conditions_on(predictor: Predictor, name: str) -> set[Condition]:
    found: set[Condition] = set()
    for router in predictor.routers:
        tree = router.tree
        for node in np.flatnonzero(tree.feature == predictor.schema.positions[name]).tolist():
            found.update(tree.branch_conditions(node))
        found.update(c for _, test in router.overrides for n, c in clauses(test) if n == name)
    return found


def _telling_values(name: str, users: Sequence[Predictor]) -> list[Any]:
    """One value for each way in which the models can treat the feature."""
    features = [predictor.schema[name] for predictor in users]
    values: list[Any] = [value for feature in features for value in feature.values]
    if any(feature.levels for feature in features):
        features_as_text = [f.unordered if f.levels else f for f in features]
        values = [text for f in features_as_text for text in f.texts]
        values += [
            *(text.swapcase() for text in values),
            "",
            unseen_value(Feature(name, False, tuple(values))),
        ]
    elif features[0].is_number:
        cuts = sorted(
            {cut for predictor in users for cut in predictor.cuts(predictor.schema.positions[name])}
        )
        above = [
            max(float(math.floor(cut) + 1), just_above(cut))
            for cut in cuts[-1:]
            if math.isfinite(cut)
        ]
        codes = [code for feature in features for code in feature.missing_codes]
        values = [cell_of(features[0], value) for value in cuts + (above or [0.0])]
        values += [near for code in codes for near in (just_below(code), code, just_above(code))]
    elif features[0].kind != "flag":
        texts = [
            text
            for f in features
            if f.kind == "text"
            for text in [*f.spellings, "", *(f" {t}" for t in f.texts)]
        ]
        values += [*texts, unseen_value(Feature(name, False, tuple(dict.fromkeys(values + texts))))]
    values.append(None)
    if (
        sum(router.tree.size + len(router.overrides) for p in users for router in p.routers)
        > _MOST_SLOTS_TO_MERGE
    ):
        return values
    conditions = [list(_conditions_on(predictor, name)) for predictor in users]
    kinds: dict[tuple[bool, ...], Any] = {}
    for value in values:
        kinds.setdefault(
            tuple(
                _passes(f, c, value)
                for f, tested in zip(features, conditions, strict=True)
                for c in tested
            ),
            value,
        )
    return list(kinds.values())


def _passes(feature: Feature, condition: Any, value: Any) -> bool:
    if math.isnan(code := reader_of(feature).read(value)):
        return bool(condition.missing)
    if feature.is_number:
        return bool(condition.passes(code))
    return bool(
        condition.passes(feature.values[int(code)])
        if code < len(feature.values)
        else condition.others
    )


def compared(old: Predictor, new: Predictor) -> Comparison:
    """Derived features are taken for free columns, which can prove only that nothing differs."""
    tested = [p.schema.features[n] for p in (old, new) for n in p.used_features]
    if not any(feature.formula for feature in tested):
        return _on_combinations(old, new)
    if len({(f.name, f.formula) for f in tested}) == len({f.name for f in tested}):
        free = _on_combinations(old, new)
        if free.is_exhaustive and not free.found:
            return free
    probes = [probe_rows(p, [p.schema.features[n] for n in p.used_features]) for p in (old, new)]
    typical = {name: cell for rows in probes for row in rows[:1] for name, cell in row.items()}
    rows = [{**typical, **row} for row in probes[0] + probes[1]]
    was, now = (
        Runner(p).labels(Encoder(p.schema.features, p.used_features)(rows)).tolist()
        for p in (old, new)
    )
    differing = [
        Disagreement(*each)
        for each in zip(was, now, rows, strict=True)
        if not same_outcome(*each[:2])
    ]
    one_of_each = {each[:2] if old.schema.target.classes else (): each for each in differing}
    return Comparison(list(one_of_each.values()), len(rows), len(differing), False)


def _on_combinations(old: Predictor, new: Predictor) -> Comparison:
    """Try every combination of values if there are few enough, and otherwise a sample of them."""
    if old.sum and new.sum and _logic_of(old) == _logic_of(new):
        return Comparison([], 0, 0, True)
    users: dict[str, list[Predictor]] = {}
    for predictor in (old, new):
        for position in predictor.used_features:
            users.setdefault(predictor.schema.features[position].name, []).append(predictor)
    values = {name: _telling_values(name, testers) for name, testers in users.items()}
    sizes = [len(telling) for telling in values.values()]
    is_exhaustive = math.prod(sizes) <= _MOST_COMBINATIONS
    n_tried, generator = math.prod(sizes) if is_exhaustive else _SAMPLED, np.random.default_rng(0)
    found: dict[object, Disagreement] = {}
    runners, n_differing = [Runner(old), Runner(new)], 0
    for first in range(0, n_tried, _AT_ONCE):
        numbers, picks = np.arange(first, min(first + _AT_ONCE, n_tried)), {}
        for name, size in zip(values, sizes, strict=True):
            numbers, picks[name] = (
                np.divmod(numbers, size)
                if is_exhaustive
                else (numbers, generator.integers(size, size=len(numbers)))
            )
        was, now = (
            runner.outcomes(_matrix(p, values, picks, len(numbers)))
            for runner, p in zip(runners, (old, new), strict=True)
        )
        if old.schema.target.classes and new.schema.target.classes:
            same = np.array(
                [
                    [same_outcome(a, b) for b in new.schema.target.classes]
                    for a in old.schema.target.classes
                ]
            )
            rows = np.flatnonzero(~same[was, now])
            shown = rows[np.unique(was[rows] * same.shape[1] + now[rows], return_index=True)[1]]
        else:
            rows = np.flatnonzero(
                (was != now) | bool(old.schema.target.classes or new.schema.target.classes)
            )
            shown = rows[: int(not found)]
        n_differing += len(rows)
        for row in shown.tolist():
            before, after = (_outcome(p, raw.item(row)) for p, raw in ((old, was), (new, now)))
            example = {name: values[name][picks[name][row]] for name in values}
            found.setdefault((before, after), Disagreement(before, after, example))
    return Comparison(list(found.values()), n_tried, n_differing, is_exhaustive)


def _outcome(predictor: Predictor, raw: Any) -> Outcome:
    classes = predictor.schema.target.classes
    return classes[raw] if classes else float(raw)


def _matrix(
    predictor: Predictor, values: dict[str, list[Any]], picks: dict[str, Any], size: int
) -> Floats:
    matrix = np.empty((size, len(predictor.schema.features)), order="F")
    for position in predictor.used_features:
        feature = predictor.schema.features[position]
        matrix[:, position] = np.array([*map(reader_of(feature).read, values[feature.name])])[
            picks[feature.name]
        ]
    return matrix


def _logic_of(predictor: Predictor) -> tuple[object, ...]:
    """Equal for two sums that differ only in names, comments and counts."""
    total = predictor.sum
    assert total is not None
    groups = tuple(
        Group("", g.router, SlotValues(g.points, np.zeros((1, 1), np.int64)), g.score)
        for g in total.groups
    )
    bare = replace(
        predictor,
        sum=replace(total, groups=groups, comments=()),
        values=SlotValues(predictor.values.outcome, np.zeros((1, 1), np.int64)),
    )
    return dumps(bare.without_untested_values(), None), predictor.router.overrides


class Reversal(NamedTuple):
    """Two rows that differ only in one feature, whose scores are in the wrong order."""

    rows: tuple[Row, Row]
    scores: tuple[float, float]


def monotony(predictor: Predictor, name: str, direction: int, score: int) -> Reversal | bool:
    """True is a proof that the score moves only in that direction, and False is no answer."""
    total, position = predictor.sum, predictor.schema.positions[name]
    assert total is not None
    cuts, way = predictor.cuts(position), {name: "up" if direction * total.times > 0 else "down"}
    is_whole = predictor.schema[name].whole_range
    steps = [*cuts, *(cut + 1 if is_whole else just_above(cut) for cut in cuts[-1:])]
    line = np.zeros((len(steps), len(predictor.schema.features)))
    line[:, position], alone = steps, np.zeros(len(steps))
    witnesses, suspects = Witnesses(predictor.schema), list[Row]()
    names = [predictor.schema.features[n].name for n in predictor.used_features]
    for group in total.groups:
        if position not in group.router.used_features or group.score not in (None, score):
            continue
        points = group.points[:, score if group.score is None else 0]
        if len(group.router.used_features) == 1:
            alone += points[Evaluator(group.router)(line)]
        elif found := next(
            violations(Predictor(predictor.schema, group.router, group.values), points, way), None
        ):
            suspects.append(
                witnesses.row(found.region if witnesses.has_real_row(found.region) else {}, names)
            )
    if not suspects and (np.diff(alone) * direction * total.times >= -1e-12).all():
        return True
    features = [predictor.schema.features[n] for n in predictor.used_features]
    return next(
        _reversals(
            predictor,
            name,
            direction,
            score,
            steps,
            suspects + probe_rows(predictor, features)[:300],
        ),
        False,
    )


def _reversals(
    predictor: Predictor, name: str, direction: int, score: int, steps: list[float], rows: list[Row]
) -> Iterator[Reversal]:
    runner, encoder = Runner(predictor), Encoder(predictor.schema.features, predictor.used_features)
    for row in rows:
        matrix = encoder([row]).repeat(len(steps), axis=0)
        matrix[:, predictor.schema.positions[name]] = steps
        scores = runner.scores(matrix)[:, score]
        for step in np.flatnonzero(np.diff(scores) * direction < -1e-12)[:1].tolist():
            low, high = (cell_of(predictor.schema[name], value) for value in steps[step : step + 2])
            pair = {**row, name: low}, {**row, name: high}
            yield Reversal(pair, (scores.item(step), scores.item(step + 1)))
