"""Two models restated over the same categories, so that their conditions can be compared."""

from dataclasses import replace

import numpy as np

from tree2rules.core.condition import Categories, Value
from tree2rules.core.errors import ModelError
from tree2rules.core.folding import EXACT, folded
from tree2rules.core.predictor import Predictor
from tree2rules.core.rule import Clause, Test, with_clauses
from tree2rules.core.schema import Feature, Schema
from tree2rules.logic.restating import on_raw_cells

_MISSING = -1
_Codes = dict[Value, int]  # what one model makes of each category that either knows


def aligned(old: Predictor, new: Predictor) -> tuple[Predictor, Predictor, Schema]:
    """Both models, and the features of both. A stand-in is kept only where they agree on it."""
    old, new = _read_alike(old, new)
    features = {feature.name: feature for feature in (*old.schema.features, *new.schema.features)}
    in_new = {new.schema.features[position].name for position in new.used_features}
    for before in [old.schema.features[position] for position in old.used_features]:
        after = features[before.name]
        if before.name not in in_new or before == after:
            features[before.name] = before
            continue
        if (before.value_type, before.is_date) != (after.value_type, after.is_date):
            raise ModelError(
                f"the two models give the feature {after.name!r} different types. "
                "Declare it alike in both, with a FEATURE line."
            )
        values = tuple(dict.fromkeys(before.values + after.values))
        if before.is_folded or after.is_folded:
            values = _telling_spellings(before, after)
            old, new = _respelt(old, before, values), _respelt(new, after, values)
        missing_as = before.missing_as if before.missing_as == after.missing_as else None
        missing_as = missing_as if after.is_number or missing_as in values else None
        features[after.name] = replace(after.bare, categories=values, missing_as=missing_as)
        if after.levels:
            features[after.name] = replace(after, missing_as=missing_as)
    return old, new, Schema(tuple(features.values()), new.schema.target)


def _read_alike(old: Predictor, new: Predictor) -> tuple[Predictor, Predictor]:
    """A feature that the two make differently from the same cells is restated on those cells."""

    def reading(feature: Feature) -> object:
        is_folded = bool(feature.levels) and feature.unordered.is_folded
        return feature.levels, is_folded, feature.missing_codes, feature.formula

    named = {feature.formula: feature.name for feature in new.schema.features if feature.formula}
    for before in old.schema.features:
        name = named.get(before.formula) if before.formula else None
        if name and name not in old.schema.positions:
            old = on_raw_cells(old, before, name)
            continue
        after = new.schema[before.name] if before.name in new.schema.positions else before
        if reading(before) != reading(after) or {before.kind, after.kind} == {"whole", "number"}:
            if after.formula and not before.formula:
                new = on_raw_cells(new, after)
            elif before.formula or after.formula:
                old = on_raw_cells(old, before)
            else:
                old, new = on_raw_cells(old, before), on_raw_cells(new, after)
    return old, new


def _code_of(feature: Feature, text: str) -> int:
    if not feature.is_folded:
        return feature.codes.get(text, len(feature.values))
    return feature.spellings.get(folded(text), len(feature.values)) if folded(text) else _MISSING


def _telling_spellings(one: Feature, other: Feature) -> tuple[Value, ...]:
    """One text for each pair of meanings that the two can give, but for unseen and missing."""
    texts = [*one.texts, *other.texts, *one.spellings, *other.spellings, ""]
    by_meaning: dict[tuple[int, int], str] = {}
    for text in texts + [f" {text}" for text in texts]:
        by_meaning.setdefault((_code_of(one, text), _code_of(other, text)), text)
    by_meaning.pop((len(one.values), len(other.values)), None)
    by_meaning.pop((_MISSING, _MISSING), None)
    return tuple(by_meaning.values())


def _respelt(predictor: Predictor, feature: Feature, values: tuple[Value, ...]) -> Predictor:
    """The same model, with exactly these categories for the feature."""
    codes = {value: _code_of(feature, str(value)) for value in values}
    tree, position = predictor.router.tree, predictor.schema.positions[feature.name]
    features = list(predictor.schema.features)
    features[position] = Feature(feature.name, False, values, matching=EXACT)
    picked = np.array([*codes.values(), len(feature.values)])
    routes = [np.empty(0, np.int32)]
    for node in np.flatnonzero(tree.route_length).tolist():
        branches = tree.routes[tree.route_start[node] :][: tree.route_length[node]]
        if tree.feature[node] == position:
            branches = np.append(branches, tree.missing_branch[node])[picked].astype(np.int32)
        routes.append(branches)
    return replace(
        predictor,
        schema=replace(predictor.schema, features=tuple(features)),
        router=replace(
            predictor.router,
            tree=replace(tree, features=features, routes=np.concatenate(routes)),
            overrides=tuple(
                (n, _respelt_test(test, feature, codes)) for n, test in predictor.router.overrides
            ),
        ),
    )


def _respelt_test(test: Test, feature: Feature, codes: _Codes) -> Test:
    def respelt(clause: Clause) -> Clause:
        if clause.feature != feature.name or not isinstance(old := clause.condition, Categories):
            return clause
        passes = [*map(old.passes, feature.values), old.others, old.missing]
        listed = frozenset(value for value, code in codes.items() if passes[code] != old.others)
        return Clause(feature.name, old._replace(listed=listed))

    return with_clauses(test, respelt)
