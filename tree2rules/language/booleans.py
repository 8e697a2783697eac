"""Rules as a file holds them, to rules in which a boolean has no third value."""

from dataclasses import replace

from tree2rules.core.rule import RuleSet, with_two_valued_booleans
from tree2rules.core.schema import Feature
from tree2rules.language.fingerprint import fingerprints


def with_both_values(feature: Feature) -> Feature:
    if feature.kind != "flag" or len(feature.values) == 2:
        return feature
    return replace(feature, categories=(*feature.values, not feature.values[0]), undeclared=())


def two_valued_rules(rule_set: RuleSet) -> RuleSet:
    """Version 1 fingerprinted a boolean as any other category, so its digest is carried over."""
    schema = rule_set.schema
    if all(feature.kind != "flag" for feature in schema.features):
        return rule_set
    rules = tuple(
        replace(rule, conditions=with_two_valued_booleans(rule.conditions, schema))
        for rule in rule_set.rules
    )
    features = tuple(
        replace(with_both_values(f), unseen_as=None) if f.kind == "flag" else f
        for f in schema.features
    )
    carried = dict(zip(fingerprints(rule_set.rules), fingerprints(rules), strict=True))
    digest = carried.get(rule_set.fingerprint or "", rule_set.fingerprint)
    return replace(
        rule_set, schema=replace(schema, features=features), rules=rules, fingerprint=digest
    )
