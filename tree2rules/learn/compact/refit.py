"""Fitting a short rule list to data, starting from a model's rules."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from tree2rules.core.condition import Condition, Numbers, is_everything
from tree2rules.core.evaluator import passing_rows
from tree2rules.core.rule import ELSE, Clause, Rule, Test, all_of, clauses
from tree2rules.data.examples import Examples
from tree2rules.learn.compact.binned import Binned, Check
from tree2rules.learn.compact.rule_list import Listing, ListSearch
from tree2rules.learn.compact.screening import screened
from tree2rules.learn.compact.small_tree import rough_trees, thresholds_of
from tree2rules.learn.compact.teacher import Lesson, prepare_lesson, price_of_size
from tree2rules.learn.settings import Growth

_MOST_SEEDS = 300
_MOST_RETUNED = 40  # conditions; in a longer list, one fewer barely moves the best thresholds
_CONDITION_PRICE = 0.013


class Point(NamedTuple):
    """One list on the way from the longest that was found to none."""

    rules: tuple[Rule, ...]
    expected_error: float  # on the lesson, which is a guess at unseen rows
    is_chosen: bool


def refit(
    real: Examples,
    rules: Sequence[Rule],
    kept: Sequence[Rule],
    max_rules: float,
    max_conditions: float,
    growth: Growth,
) -> list[Point]:
    """Lists to put after the `kept` rules, from long to short. The budgets are for those alone."""
    tested = {c.feature for rule in (*rules[:_MOST_SEEDS], *kept) for c in clauses(rule.conditions)}
    real, _ = screened(real, growth, map(real.schema.positions.__getitem__, tested))
    lesson = prepare_lesson(real, growth)
    _, trees = rough_trees(lesson, growth)
    schema, seeds = real.schema, rules[:_MOST_SEEDS]
    cuts = [own for tree in trees for own in thresholds_of(tree.tree)]
    for name, condition in (clause for rule in seeds for clause in clauses(rule.conditions)):
        cuts += [(schema.positions[name], cut) for cut in getattr(condition, "cuts", ())]
    binned = Binned(lesson, cuts)
    open_rows = np.ones(lesson.examples.n_rows, np.bool_)
    for rule in kept:
        open_rows &= ~passing_rows(schema.features, rule.conditions, lesson.examples.matrix)
    search = ListSearch(binned, lesson.worth, open_rows)

    @lru_cache(256)  # a path shares most of its conditions with the one before
    def checks_of(name: str, condition: Condition) -> list[Check]:
        return [binned.check_of(schema.positions[name], half) for half in _halves(condition)]

    def checks(test: Any) -> list[Check]:
        return [check for name, condition in test for check in checks_of(name, condition)]

    for rule in seeds:
        if rule.outcome in schema.target.classes:
            plain = [part for part in rule.conditions if isinstance(part, Clause)]
            search.offer(search.draft(checks(plain), schema.target.classes.index(rule.outcome)))
    for tree in trees:
        for node, region in tree.tree.walk():
            search.offer(search.draft(checks(region.items()), tree.outcome.item(node)))

    def fits(listing: Listing) -> bool:
        return len(listing.rules) <= max_rules and listing.size <= max_conditions

    best = _best_listing(search, lesson, growth)
    path = [best]
    while path[-1].rules:
        shorter = search.shortened(path[-1], whole_rules=len(path[-1].rules) > max_rules)
        path.append(
            search.retuned(shorter)
            if shorter.size < _MOST_RETUNED or fits(shorter) != fits(path[-1])
            else shorter
        )
    chosen = min(filter(fits, path), key=lambda listing: listing.error + 1e-9 * listing.size)
    return [Point(_as_rules(own, binned, real), own.error, own is chosen) for own in path]


def _best_listing(search: ListSearch, lesson: Lesson, growth: Growth) -> Listing:
    price = _CONDITION_PRICE * price_of_size(lesson)
    common = np.argsort(-lesson.worth.sum(axis=1), kind="stable")[:2].tolist()
    starts = [search.settled(*search.settled([], label, price / 2)[:2], price) for label in common]
    best = min(starts, key=lambda listing: listing.error + price * listing.size)
    return search.improved(best, price, growth.progress)


def _halves(condition: Any) -> list[Any]:
    """A range as its two ends. Of several ranges, the first will do for a start."""
    if not isinstance(condition, Numbers) or len(condition.cuts) < 2:
        return [] if is_everything(condition) else [condition]
    halves = [Numbers(condition.cuts[:1], condition.lowest, condition.missing)]
    return halves + [Numbers(condition.cuts[1:2], True, condition.missing)] * (not condition.lowest)


def _as_rules(listing: Listing, binned: Binned, real: Examples) -> tuple[Rule, ...]:
    classes, rules = real.schema.target.classes, list[Rule]()
    for draft in listing.rules:
        parts = (
            Clause(binned.features[c.column].name, binned.condition_of(c)) for c in draft.checks
        )
        test: Test = all_of(part for part in parts if not is_everything(part.condition))
        if not test:
            return (*rules, Rule(ELSE, (), classes[draft.label]))
        rules.append(Rule("", test, classes[draft.label]))
    return (*rules, Rule(ELSE, (), classes[listing.default]))
