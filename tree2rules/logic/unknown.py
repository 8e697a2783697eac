"""Sending rows to an outcome of the user's choice, where a stand-in would have decided."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any

import numpy as np

from tree2rules.core.condition import Categories, Condition
from tree2rules.core.errors import OptionError
from tree2rules.core.rule import Clause, Rule, RuleSet, any_of, clauses, with_clauses
from tree2rules.core.schema import Feature, Outcome, Target
from tree2rules.language.fingerprint import counted_rules, fingerprint
from tree2rules.logic.compile import compile_rules
from tree2rules.logic.parts import ModelParts


def with_unknown(model: ModelParts, outcome: Any) -> ModelParts:
    """A rule fires if it passes whatever the unknown values are.

    If they matter, the row gets `outcome`.
    """
    rule_set, predictor = model.rule_set, model.predictor
    unknown = dict(_unknown_values(rule_set))
    target, outcome = _with_outcome(rule_set.schema.target, outcome)
    taken = {rule.name for rule in rule_set.rules}
    names = (name for n in count(1) if (name := "unknown" + f"_{n}" * (n > 1)) not in taken)

    def settled(clause: Clause, passes: bool) -> Clause:
        name, condition = clause
        if name not in unknown or not condition[0]:  # IS MISSING knows what it asks
            return clause
        return Clause(name, condition | unknown[name] if passes else condition & ~unknown[name])

    # The leaves of a tree part the rows, so one rule at the end serves them all.
    has_rest = not rule_set.rules[-1].conditions
    overrides, rules = {slot for slot, _ in predictor.router.overrides}, list[Rule]()
    for slot, rule in enumerate(rule_set.rules):
        strict = with_clauses(rule.conditions, partial(settled, passes=False))
        lenient = with_clauses(rule.conditions, partial(settled, passes=True))
        rules.append(replace(rule, conditions=strict))
        if strict != lenient and (has_rest or slot in overrides):
            rules.append(Rule(next(names), lenient, outcome))
    if rule_set.sum:
        summed = {n for group in rule_set.sum.groups for n in group.router.used_features}
        tests = [
            (Clause(*item),)
            for item in unknown.items()
            if rule_set.schema.positions[item[0]] in summed
        ]
        rules[-1:-1] = [Rule(next(names), any_of(tests), outcome)] if tests else []
    elif unknown and not has_rest:
        rules.append(Rule(next(names), (), outcome))
    features = tuple(replace(f, missing_as=None, unseen_as=None) for f in rule_set.schema.features)
    schema, total = replace(rule_set.schema, features=features, target=target), rule_set.sum
    if total:
        wider = len(target.count_labels) - len(rule_set.schema.target.count_labels)
        groups = (
            replace(
                g, values=replace(g.values, counts=np.pad(g.values.counts, ((0, 0), (0, wider))))
            )
            for g in total.groups
        )
        total = replace(total, groups=tuple(groups)).with_features(features)
    changed = replace(rule_set, schema=schema, rules=tuple(rules), sum=total)
    if changed.fingerprint and not changed.stale:  # no row that was counted had an unknown value
        changed = replace(
            changed, fingerprint=fingerprint(counted_rules(changed), overlapping=True)
        )
    return ModelParts(compile_rules(changed), changed)


def _unknown_values(rule_set: RuleSet) -> Iterator[tuple[str, Condition]]:
    """Those with a stand-in and, in rules that were never trained, blanks that no rule provides
    for."""
    is_trained = any(rule.counts for rule in counted_rules(rule_set))
    provided = {
        c.feature
        for rule in counted_rules(rule_set)
        for c in clauses(rule.conditions)
        if c.condition.missing
    }
    for position in rule_set.tested_features:
        feature: Feature = rule_set.schema.features[position]
        blank = feature.missing_as is not None or not (is_trained or feature.name in provided)
        if feature.unseen_as is not None:
            yield feature.name, Categories(frozenset(feature.values), True, blank)
        elif blank:
            yield feature.name, ~feature.anything.with_missing(False)


def _with_outcome(target: Target, given: Any) -> tuple[Target, Outcome]:
    """`given` may be text from the command line."""
    wanted = type(target.classes[0]) if target.classes else float
    outcome: Any
    try:
        outcome = (
            {"true": True, "false": False}[str(given).lower()] if wanted is bool else wanted(given)
        )
    except (KeyError, ValueError):
        example = target.classes[0] if target.classes else 0
        raise OptionError(
            f"the outcome for unknown values must be like {example!r}, not {given!r}"
        ) from None
    if target.is_quantity or outcome in target.classes:
        return target, outcome
    return replace(target, classes=(*target.classes, outcome)), outcome
