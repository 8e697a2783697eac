"""A tree's paths as rules."""

from typing import Any

from numpy.typing import NDArray

from tree2rules.core.predictor import Predictor
from tree2rules.core.rule import Rule, RuleSet, as_test
from tree2rules.core.schema import Outcome, Target
from tree2rules.language.edits import sealed
from tree2rules.language.fingerprint import fingerprint


def by_label(target: Target, table: NDArray[Any] | None, n_rules: int) -> list[Any]:
    """Each rule's row of counts or weights as a mapping without zeros."""
    if table is None:
        return [None] * n_rules
    rows: list[dict[Outcome, Any]] = [{} for _ in range(n_rules)]
    rules, columns = table.nonzero()
    entries = zip(rules.tolist(), columns.tolist(), table[rules, columns].tolist(), strict=True)
    for rule, column, number in entries:
        rows[rule][target.count_labels[column]] = number
    return rows


def extract_rules(predictor: Predictor) -> RuleSet:
    """One rule per leaf, from left to right, with the tests on each feature merged."""
    tree, answers, target = predictor.router.tree, predictor.values, predictor.schema.target
    counts = by_label(
        target, answers.counts if answers.counts.any() else None, len(answers.outcome)
    )
    weights = by_label(target, answers.weights, len(answers.outcome))
    rules = []
    for node, region in tree.walk():
        if tree.is_leaf[node]:
            index = predictor.router.slot_at.item(node)
            test = as_test(region)
            outcome = predictor.outcomes[index]
            rules.append(Rule(answers.names[index], test, outcome, counts[index], weights[index]))
    digest = fingerprint(rules, overlapping=False)
    return sealed(RuleSet(predictor.schema, tuple(rules), fingerprint=digest))
