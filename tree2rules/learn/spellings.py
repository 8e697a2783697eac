"""Putting the spellings that training merged back into the model, so that exports know them."""

from dataclasses import replace

import numpy as np

from tree2rules.core.condition import Categories
from tree2rules.core.decider import Decider
from tree2rules.core.rule import Clause, RuleSet
from tree2rules.core.schema import Schema
from tree2rules.rules.compile import compile_rules
from tree2rules.rules.fingerprint import fingerprint


def with_spellings(decider: Decider, written: RuleSet | None) -> tuple[Decider, RuleSet | None]:
    old = decider.schema
    if not any(feature.spellings for feature in old.features):
        return decider, written
    features = tuple(
        replace(f, categories=(*f.categories, *dict(f.spellings)), spellings=())
        for f in old.features
    )
    schema = Schema(features, old.target)
    if written is None:
        tree, routes = decider.tree, [np.empty(0, np.int32)]
        for node in np.flatnonzero(tree.route_length).tolist():
            feature = old.features[tree.feature[node]]
            merged = [feature.codes[usual] for _, usual in feature.spellings]
            codes = np.array([*feature.codes.values(), *merged, len(feature.values)])
            routes.append(tree.routes[tree.route_start[node] + codes])
        tree = replace(tree, features=features, routes=np.concatenate(routes))
        return replace(decider, schema=schema, tree=tree), None

    def widened(part: Clause) -> Clause:
        name, condition = part
        if not isinstance(condition, Categories):
            return part
        others = {other for other, usual in old[name].spellings if usual in condition.listed}
        return Clause(name, condition._replace(listed=condition.listed | others))

    rules = tuple(
        replace(
            rule,
            conditions=tuple(widened(p) if isinstance(p, Clause) else p for p in rule.conditions),
        )
        for rule in written.rules
    )
    written = RuleSet(schema, rules, written.comments, fingerprint(rules, overlapping=True))
    return compile_rules(written), written
