"""Telling rules that a person has edited from rules as they were learned.

Learned rules carry a seal: a digest of all that a person might change. Counts are left out, so
`recount` keeps it.
"""

import hashlib
import json
from dataclasses import replace

from tree2rules.core.rule import ELSE, RuleSet
from tree2rules.language.fingerprint import counted_rules, test_texts

BROKEN_SEAL = "00000000"


def seal_of(rule_set: RuleSet) -> str:
    rules, comments = counted_rules(rule_set), rule_set.comments
    parts = [[rule.name, rule.outcome, rule.comments] for rule in rules]
    notes: list[object] = [comments.top, comments.bottom, dict(comments.features)]
    if total := rule_set.sum:
        notes += [total.start, total.decision, total.comments, [g.comments for g in total.groups]]
    text = "\n".join([*test_texts(rules), json.dumps([parts, notes])])
    return hashlib.sha256(text.encode()).hexdigest()[:8]


def is_edited(rule_set: RuleSet) -> bool:
    if rule_set.seal is not None:
        return rule_set.seal != seal_of(rule_set)
    # Without a seal, only the marks of a person's hand can tell.
    comments = rule_set.comments
    return bool(
        not is_trained_without_seal(rule_set)
        or rule_set.stale
        or comments.top
        or comments.bottom
        or comments.features
        or any(r.comments or not (r.name.isdigit() or r.name == ELSE) for r in rule_set.rules)
    )


def is_trained_without_seal(rule_set: RuleSet) -> bool:
    """Version 1 had none, but its learned files have counts and stand-ins or float32 features."""
    features = rule_set.schema.features
    has_stand_ins = any(f.missing_as is not None or f.unseen_as or f.rounding for f in features)
    return rule_set.seal is None and rule_set.fingerprint is not None and has_stand_ins


def sealed(rule_set: RuleSet, was_edited: bool = False) -> RuleSet:
    """Rules that hold someone's edits get a seal that nothing matches."""
    return replace(rule_set, seal=BROKEN_SEAL if was_edited else seal_of(rule_set))


def as_learned(rule_set: RuleSet, was_edited: bool) -> RuleSet:
    """Sealed, and without the values of features that no rule tests."""
    schema = rule_set.schema.keeping_values_of(set(rule_set.tested_features))
    total = rule_set.sum and rule_set.sum.with_features(schema.features)
    return sealed(replace(rule_set, schema=schema, sum=total), was_edited)
