"""A model with a feature restated on its column's own cells, to compare it with another's."""

from dataclasses import replace

from tree2rules.core.condition import Categories, Condition, Numbers
from tree2rules.core.predictor import Predictor
from tree2rules.core.rule import Clause, Rule, RuleSet, as_test, with_clauses
from tree2rules.core.schema import Feature
from tree2rules.logic.compile import compile_rules


def on_raw_cells(predictor: Predictor, feature: Feature, name: str = "") -> Predictor:
    """Codes for missing and an order go into the conditions, and numbered categories become
    numbers.

    A formula gets `name`, or one of its own.
    """
    if feature.formula:
        raw = replace(feature, name=name or f"{feature.name} (as it was)")
    elif feature.kind in ("whole", "flag"):
        raw = Feature(feature.name, True)
    else:
        raw = feature.unordered if feature.levels else replace(feature, missing_codes=())

    def condition_on_raw(condition: Condition) -> Condition:
        missing = condition.missing
        if isinstance(condition, Categories):
            if not raw.is_number:
                return condition
            listed = Numbers.one_of(map(float, condition.listed))
            return (~listed if condition.others else listed).with_missing(missing)
        if feature.levels:
            unlike_missing = (
                v for n, v in enumerate(feature.levels) if condition.passes(n) != missing
            )
            return Categories(frozenset(unlike_missing), missing, missing)
        codes = Numbers.one_of(feature.missing_codes)
        return condition | codes if missing else condition & ~codes

    def restated(clause: Clause) -> Clause:
        is_this = clause.feature == feature.name
        return Clause(raw.name, condition_on_raw(clause.condition)) if is_this else clause

    router, tests = predictor.router, list(predictor.router.overrides)
    for node, region in router.tree.walk():
        if router.tree.is_leaf[node]:
            test = as_test(region)
            tests.append((router.slot_at.item(node), test))
    names, outcomes = predictor.values.names, predictor.outcomes
    rules = tuple(
        Rule(names[slot], with_clauses(test, restated), outcomes[slot]) for slot, test in tests
    )
    features = tuple(raw if f.name == feature.name else f for f in predictor.schema.features)
    return compile_rules(RuleSet(replace(predictor.schema, features=features), rules))
