"""A digest of the logic that a file's counts were taken for.

It covers which rows reach each set of counts, so it survives new outcomes, names, comments and
layouts. Saved files depend on it: its recipe is part of the format and must not change.
"""

import hashlib
import json
from collections.abc import Iterator, Sequence
from functools import cache

from tree2rules.core.condition import Numbers, is_everything
from tree2rules.core.rule import AnyOf, Clause, Rule, RuleSet, Test
from tree2rules.core.schema import Outcome


def counted_rules(rule_set: RuleSet) -> Sequence[Rule]:
    """The rules, and then one for each slot of a sum that adds points."""
    rules, labels = list(rule_set.rules), rule_set.schema.target.count_labels
    for group in rule_set.sum.groups if rule_set.sum else ():
        slots = zip(group.tests(), group.points.tolist(), group.values.counts.tolist(), strict=True)
        for test, points, rows in slots:
            counts: dict[Outcome, int] = {k: n for k, n in zip(labels, rows, strict=True) if n}
            rules += [Rule(group.name, test, repr(points), counts)] * bool(test)
    return rules


def fingerprint(rules: Sequence[Rule], overlapping: bool) -> str:
    """The order of rules counts only if some of them overlap."""
    unordered, ordered = fingerprints(rules)
    return ordered if overlapping else unordered


def fingerprints(rules: Sequence[Rule]) -> Iterator[str]:
    """The digest that ignores the order of the rules, then the one that includes it."""
    counts_text = cache(json.dumps)  # small leaves repeat the same counts
    texts = [
        text + counts_text(tuple(sorted((rule.counts or {}).items())))
        for rule, text in zip(rules, test_texts(rules), strict=True)
    ]
    for lines in (sorted(texts), ["ordered", *texts]):
        yield hashlib.sha256("\n".join(lines).encode()).hexdigest()[:12]


def test_texts(rules: Sequence[Rule]) -> list[str]:
    """Each rule's test, in a form that does not depend on the order of its parts."""

    @cache
    def part_text(part: Clause | AnyOf) -> str:
        if isinstance(part, AnyOf):
            return "(" + "|".join(sorted(map(test_text, part.options))) + ")"
        if is_everything(part.condition):
            return ""
        values, outside, missing = part.condition
        listed = values if isinstance(part.condition, Numbers) else sorted(values)
        return json.dumps([part.feature, listed, outside, missing])

    def test_text(test: Test) -> str:
        return "&".join(sorted(filter(None, map(part_text, test))))

    return [test_text(rule.conditions) for rule in rules]
