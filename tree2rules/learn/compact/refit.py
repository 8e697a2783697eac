"""Fitting a short rule list to data, starting from a model's rules and the paths of a tree."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tree2rules.core.condition import Condition, Numbers, is_everything
from tree2rules.core.rule import Clause, Rule
from tree2rules.data.examples import Examples
from tree2rules.learn.compact import payoffs, size
from tree2rules.learn.compact.bins import Split
from tree2rules.learn.compact.constraints import Constraints
from tree2rules.learn.compact.list_finishing import ListFinisher
from tree2rules.learn.compact.objective import targets_of, threshold_of
from tree2rules.learn.compact.rule_list import BinTest, Listing, ListSearch, Payoffs
from tree2rules.learn.compact.student import Student
from tree2rules.learn.compact.teaching import teach
from tree2rules.learn.cutoff import Cutoff
from tree2rules.learn.settings import Progress

_MOST_SEEDS = 300
_MOST_RETUNED = 40  # conditions; in a longer list, one fewer barely moves the best thresholds
_CONDITION_PRICE = 0.0125
_CUTOFF_PRICE = 0.04
_RANKING_PRICE = 2  # in leaves: a list has more freedom than a tree, so it fits noise sooner
_BISECTIONS = 8
_LEAST_ANSWERED = 0.1  # of the rarer class; if answers can get less of it right, rules rank instead


@dataclass(frozen=True)
class Budget:
    max_rules: float = math.inf  # apart from ELSE
    max_conditions: float = math.inf
    cutoff: Cutoff | None = None

    def allows(self, listing: Listing) -> bool:
        return len(listing.rules) <= self.max_rules and listing.size <= self.max_conditions


class Point(NamedTuple):
    """One list on the way from the longest that was found to none."""

    rules: tuple[Rule, ...]
    is_chosen: bool


class ListFitter:
    def __init__(
        self, examples: Examples, budget: Budget, n_threads: int, progress: Progress | None
    ) -> None:
        """The examples' features must have their stand-ins."""
        self._examples, self._budget, self._progress = examples, budget, progress
        constraints = Constraints(cutoff=budget.cutoff)
        self._teaching = teaching = teach(examples, constraints, n_threads, progress)
        self._sample, self._soft = teaching.sample, teaching.soft
        self._student = Student(self._soft, targets_of(self._soft, budget.cutoff), teaching.limits)
        self._finisher = ListFinisher(examples, teaching, budget.cutoff)
        self.has_signal = teaching.has_signal
        self._ranks = budget.cutoff is None and self._must_rank()

    def path(self, seeds: Sequence[Rule]) -> list[Point]:
        """Lists from long to short, of which the one that suits the budget is marked."""
        if not self.has_signal:
            return [Point(self._finisher.rules(Listing((), 0, 1.0), False), True)]
        cutoff, min_rows = self._budget.cutoff, self._teaching.limits.min_rows
        only_flags = cutoff is not None and cutoff.flag is not None
        search = ListSearch(self._soft.table, self._payoffs(), min_rows, only_flags)
        self._offer_candidates(search, seeds)
        price = self._price(search.payoffs)
        if cutoff and only_flags:
            chosen = self._within_flag(search, cutoff, price)
            path = self._shorter_lists(search, chosen)
        else:
            path = self._shorter_lists(search, self._best(search, price))
            chosen = self._within_size(search, path, price)
        path = [chosen if each.size == chosen.size else each for each in path]
        path += [chosen] * (chosen not in path)
        path.sort(key=lambda listing: -listing.size)
        return [Point(self._finisher.rules(each, each is chosen), each is chosen) for each in path]

    def _must_rank(self) -> bool:
        """Whether answers alone would say too little: for a quantity, or a class that is nowhere
        the likelier one."""
        if self._sample.n_classes != 2:
            return not self._sample.n_classes
        shares = self._soft.values * self._soft.weights
        totals = shares.sum(axis=1)
        return bool(shares.max(axis=0).sum() - totals.max() < _LEAST_ANSWERED * totals.min())

    def _payoffs(self) -> Payoffs:
        soft, cutoff = self._soft, self._budget.cutoff
        if cutoff:
            return payoffs.for_cutoff(soft, cutoff.positive, threshold_of(soft, cutoff))
        return payoffs.for_levels(soft) if self._ranks else payoffs.for_classes(soft)

    def _price(self, earned: Payoffs) -> float:
        """Of one condition. It grows with the noise, so clean or large tables get more detail."""
        if self._ranks:
            curve = self._student.greedy_curve()[: self._teaching.most_leaves]
            near = size.price_near(curve, size.best_size(curve, self._teaching))
            return max(near, _RANKING_PRICE * size.leaf_price(self._teaching))
        best = float(earned.expected.max(axis=0).sum())
        noise = max((1 - best) * best, 1e-4) ** 0.5 / self._examples.n_rows**0.35
        return float(noise * (_CUTOFF_PRICE if self._budget.cutoff else _CONDITION_PRICE))

    def _offer_candidates(self, search: ListSearch, seeds: Sequence[Rule]) -> None:
        """The model's own rules, and the paths of greedy trees with different first splits."""
        student, positions = self._student, self._examples.schema.positions
        binnings = student.table.binnings
        for rule in seeds[:_MOST_SEEDS]:
            plain = (part for part in rule.conditions if isinstance(part, Clause))
            halves = ((positions[name], half) for name, whole in plain for half in _halves(whole))
            search.offer(BinTest(n, binnings[n].passing_bins(half).tobytes()) for n, half in halves)
        limits = student.limits._replace(max_leaves=min(2 * self._teaching.most_leaves, 48))
        for _, root in student.best_splits(student.rows, student.limits)[:3]:
            for first, rows in zip(_sides(root), student.sides(student.rows, root), strict=True):
                tree, paths = student.greedy(rows, limits)[0], {0: [first]}
                for node in tree.splits:
                    column, goes_left = tree.split(node)
                    tests = _sides(Split(column, goes_left[: binnings[column].size]))
                    for child, test in enumerate(tests, tree.left.item(node)):
                        paths[child] = [*paths[node], test]
                for path in paths.values():
                    search.offer(path)

    def _best(self, search: ListSearch, price: float) -> Listing:
        common = np.argsort(-search.payoffs.expected.sum(axis=1), kind="stable")[:2].tolist()
        starts = [
            search.settled(*search.settled([], label, price / 2)[:2], price) for label in common
        ]
        best = min(starts, key=lambda listing: listing.error + price * listing.size)
        return search.improved(best, price, self._progress)

    def _shorter_lists(
        self, search: ListSearch, longest: Listing, until_allowed: bool = False
    ) -> list[Listing]:
        path, budget = [longest], self._budget
        while path[-1].rules and not (until_allowed and budget.allows(path[-1])):
            shorter = search.shortened(path[-1], len(path[-1].rules) > budget.max_rules)
            is_first_allowed = budget.allows(shorter) != budget.allows(path[-1])
            retunes = shorter.size < _MOST_RETUNED or is_first_allowed
            path.append(search.retuned(shorter) if retunes else shorter)
        return path

    def _within_size(self, search: ListSearch, path: list[Listing], price: float) -> Listing:
        budget = self._budget
        allowed = list(filter(budget.allows, path))
        if len(path[0].rules) > budget.max_rules:  # few rules do better if they know they are few
            search.max_rules = budget.max_rules
            allowed += filter(budget.allows, [search.improved(allowed[0], price, self._progress)])
        return min(allowed, key=lambda listing: listing.error + 1e-9 * listing.size)

    def _within_flag(self, search: ListSearch, cutoff: Cutoff, price: float) -> Listing:
        """Bisect the rate at which flagging pays, and keep the list that should catch most."""
        soft, budget, search.max_rules = self._soft, self._budget, self._budget.max_rules
        threshold = threshold_of(soft, cutoff)
        low, high = threshold / 4, float(soft.values[cutoff.positive].max())
        found = [current := Listing((), 0, 1.0)]
        for step in range(_BISECTIONS):
            search.payoffs = payoffs.for_cutoff(soft, cutoff.positive, threshold)
            current = search.settled(current.rules, current.default, price)
            if step in (0, 3):
                current = search.improved(current, price, self._progress)
            current = self._shorter_lists(search, current, until_allowed=True)[-1]
            low, high = (
                (threshold, high) if self._finisher.excess(current) > 0 else (low, threshold)
            )
            found += filter(budget.allows, [self._finisher.trimmed(current)])
            threshold = float(np.clip(math.sqrt(low * high), threshold / 1.25, threshold * 1.25))
        payoffs_near, search.payoffs = search.payoffs, payoffs.for_cutoff(soft, cutoff.positive, 0)
        scored = [search.listing(each.rules, each.default) for each in found]
        search.payoffs = payoffs_near
        return min(scored, key=lambda each: each.error + price * each.size)


def _sides(split: Split) -> tuple[BinTest, BinTest]:
    return BinTest.of(split), BinTest(split.column, (~split.goes_left).tobytes())


def _halves(condition: Condition) -> list[Condition]:
    """A range as its two ends. Of several ranges, the first will do for a start."""
    if not isinstance(condition, Numbers) or len(condition.cuts) < 2:
        return [] if is_everything(condition) else [condition]
    first = Numbers(condition.cuts[:1], condition.lowest, condition.missing)
    return (
        [first]
        if condition.lowest
        else [first, Numbers(condition.cuts[1:2], True, condition.missing)]
    )
