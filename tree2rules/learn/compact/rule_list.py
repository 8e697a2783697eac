"""A short ordered list of rules, by local search: insert, re-optimise, shorten, delete, repair."""

import math
from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache, reduce
from operator import and_
from typing import NamedTuple

import numpy as np

from tree2rules.core.tree import Flags
from tree2rules.learn.compact.bins import BinnedTable, Split
from tree2rules.learn.kernels.conditions import Values, blend, insertion_gains, value_of
from tree2rules.learn.settings import Progress

_TINY = 1e-7
_ATTEMPTS = 20
_TRIED_AT_ONCE = 4
_MOST_POOLED_ROWS = 6_000_000
_MOST_CACHED_BYTES = 100_000_000


class BinTest(NamedTuple):
    """A condition on one column, as the bins that pass it."""

    column: int
    bins: bytes

    @staticmethod
    def of(split: Split) -> "BinTest":
        return BinTest(split.column, split.goes_left.tobytes())

    @property
    def split(self) -> Split:
        return Split(self.column, np.frombuffer(self.bins, np.bool_))


class Draft(NamedTuple):
    tests: tuple[BinTest, ...]
    label: int


class Listing(NamedTuple):
    rules: tuple[Draft, ...]
    default: int
    error: float

    @property
    def labels(self) -> list[int]:
        return [*(rule.label for rule in self.rules), self.default]

    @property
    def size(self) -> int:
        return sum(len(rule.tests) for rule in self.rules)


@dataclass(frozen=True, eq=False)
class Payoffs:
    """What each answer earns on each row. The arrays have a line for each label."""

    expected: Values  # by the soft labels. Answering every row rightly would earn 1.
    real: Values  # by the real labels, and nothing on a blend
    counts: Values  # how many real rows each row stands for


def _either(passed: Flags, if_passed: Values, if_failed: Values) -> Values:
    blend(passed, if_passed, if_failed, result := np.empty_like(if_passed))
    return result


class ListSearch:
    """`payoffs` and `max_rules` may change between searches, which share their candidates."""

    def __init__(
        self, table: BinnedTable, payoffs: Payoffs, min_rows: float, only_flags: bool
    ) -> None:
        """With `only_flags`, every rule has the label 1, and the default is 0."""
        self.payoffs, self.max_rules, self._only_flags = payoffs, math.inf, only_flags
        self._table, self._min_rows = table, min_rows
        self._every_row = np.ones(table.n_rows, np.bool_)
        self._nothing = np.zeros(table.n_rows, np.float32)
        self._generator = np.random.default_rng(0)
        self._pool: dict[tuple[frozenset[BinTest], int], Draft] = {}
        self._pool_rows = np.empty(_MOST_POOLED_ROWS + table.n_rows, np.int32)
        # For each candidate: where its rows end, its label and its number of tests.
        self._pool_ends, self._labels, self._sizes = array("q", [0]), array("q"), array("q")
        cached = lru_cache(_MOST_CACHED_BYTES // 2 // table.n_rows)
        self._passing = cached(lambda test: table.left_rows(test.split))
        self._passing_all = cached(lambda tests: self._among(self._every_row, tests))

    def _among(self, rows: Flags, tests: Iterable[BinTest]) -> Flags:
        return reduce(and_, map(self._passing, tests), rows)

    def _rows(self, rule: Draft) -> Flags:
        return self._passing_all(rule.tests)

    def best_label(self, rows: Flags) -> int:
        return int(
            np.argmax([value_of(rows, line, self._nothing) for line in self.payoffs.expected])
        )

    def offer(self, tests: Iterable[BinTest], label: int | None = None) -> None:
        """Add a candidate for insertion. By default it answers what suits its own rows."""
        tests, start = tuple(tests), self._pool_ends[-1]
        if not tests or start >= _MOST_POOLED_ROWS:
            return
        passing = self._among(self._every_row, tests)
        if label is None:
            label = 1 if self._only_flags else self.best_label(passing)
        if (key := (frozenset(tests), label)) not in self._pool:
            rows = np.flatnonzero(passing)
            self._pool_rows[start : start + len(rows)] = rows
            self._pool_ends.append(start + len(rows))
            self._labels.append(label)
            self._sizes.append(len(tests))
            self._pool[key] = Draft(tests, label)

    def _answers(self, rules: Sequence[Draft], default: int, is_real: bool = False) -> list[Values]:
        """For each place, what the list from there on earns on each row."""
        payoffs = self.payoffs.real if is_real else self.payoffs.expected
        answers = [payoffs[default]]
        for rule in reversed(rules):
            answers.append(_either(self._rows(rule), payoffs[rule.label], answers[-1]))
        return answers[::-1]

    def listing(self, rules: Sequence[Draft], default: int) -> Listing:
        earned = value_of(self._every_row, self._answers(rules, default)[0], self._nothing)
        return Listing(tuple(rules), default, 1 - earned)

    def _polished(
        self, rule: Draft, rows: Flags, later: Values, price: float, may_add: bool = True
    ) -> tuple[Draft, float]:
        """The rule with tests replaced, dropped or added as pays; and its gain less its price."""
        earned, tests = self.payoffs.expected[rule.label], list(rule.tests)
        gain = value_of(rows & self._rows(rule), earned, later)
        position = n_unchanged = 0
        while n_unchanged <= len(tests):  # the place after the last test is for a new one
            others = tests[:position] + tests[position + 1 :]
            split, best, without = self._table.best_split(
                self._among(rows, others), earned, later, price / 20
            )
            is_new, n_unchanged = position == len(tests), n_unchanged + 1
            if not is_new and without > best - price and others:
                if without > gain - price:
                    tests, gain, n_unchanged, position = others, without, 0, position - 1
            elif best > gain + price * is_new + _TINY and (may_add or not is_new):
                found = BinTest.of(split)
                tests[position : position + 1], gain, n_unchanged = [found], best, 1
            position = (position + 1) % (len(tests) + 1)
        return Draft(tuple(tests), rule.label), gain - price * len(tests)

    def _is_borne_out(self, rule: Draft, rows: Flags, really_later: Values) -> bool:
        """Whether the rule decides enough real rows, and does better on them than later ones."""
        decided, payoffs = rows & self._rows(rule), self.payoffs
        is_large = value_of(decided, payoffs.counts, self._nothing) >= self._min_rows
        return is_large and value_of(decided, payoffs.real[rule.label], really_later) > _TINY

    def _swept(
        self, rules: Sequence[Draft], default: int, price: float, may_add: bool = True
    ) -> tuple[list[Draft], int]:
        """Polish each rule in turn, and delete those that do not pay."""
        rows, kept = self._every_row, []
        below = (self._answers(rules, default, is_real)[1:] for is_real in (False, True))
        for rule, later, really_later in zip(rules, *below, strict=True):
            if len(self.payoffs.expected) > 2 and (decided := rows & self._rows(rule)).any():
                rule = rule._replace(label=self.best_label(decided))
            better, profit = self._polished(rule, rows, later, price, may_add)
            if not self._is_borne_out(better, rows, really_later):
                earned = value_of(rows & self._rows(rule), self.payoffs.expected[rule.label], later)
                better, profit = rule, earned - price * len(rule.tests)
            if profit > 0 and self._is_borne_out(better, rows, really_later):
                kept.append(better)
                rows = rows & ~self._rows(better)
        return kept, self.best_label(rows) if rows.any() and not self._only_flags else default

    def _extended(self, rules: list[Draft], default: int, price: float, noise: float) -> bool:
        """Insert the best of the most promising candidates, if one pays."""
        answers, reach = self._answers(rules, default), [self._every_row]
        really = self._answers(rules, default, is_real=True)
        owner = np.zeros(self._table.n_rows, np.int32)
        for rule in rules:
            reach.append(reach[-1] & ~self._rows(rule))
            owner += reach[-1]
        pool = list(self._pool.values())
        gains, places = np.empty(len(pool)), np.zeros(len(pool), np.int64)
        ends, labels, sizes = map(np.array, (self._pool_ends, self._labels, self._sizes))
        insertion_gains(
            self._pool_rows, ends, labels, self.payoffs.expected, answers[0], owner,
            np.empty(len(reach)), gains, places,
        )  # fmt: skip
        promise = gains / (sizes + 2.0) * np.exp(noise * self._generator.normal(size=len(gains)))
        best = None
        for candidate in np.argsort(-promise, kind="stable")[:_TRIED_AT_ONCE].tolist():
            if gains[candidate] > _TINY:
                place = places.item(candidate)
                rule, profit = self._polished(pool[candidate], reach[place], answers[place], price)
                is_best = profit > (best[0] if best else _TINY)
                if is_best and self._is_borne_out(rule, reach[place], really[place]):
                    best = profit, place, rule
        if best:
            rules.insert(best[1], best[2])
            self.offer(*best[2])
        return best is not None

    def settled(
        self, rules: Sequence[Draft], default: int, price: float, noise: float = 0
    ) -> Listing:
        rules = list(rules)
        for _ in range(3):
            while len(rules) < min(self.max_rules, 200) and self._extended(
                rules, default, price, noise
            ):
                pass
            before = rules
            rules, default = self._swept(rules, default, price)
            if rules == before:
                break
        return self.listing(rules, default)

    def improved(self, best: Listing, price: float, progress: Progress | None) -> Listing:
        """Damage the list and repair it, again and again."""

        def cost(listing: Listing) -> float:
            return listing.error + price * listing.size

        generator, current = self._generator, best
        for attempt in range(_ATTEMPTS):
            if progress:
                progress(f"attempt {attempt + 1}: {best.size} conditions")
            rules, default = list(current.rules), current.default
            move = generator.random()
            if move < 0.15 and rules and not self._only_flags:
                default = rules[generator.integers(len(rules))].label
                rules = [rule for rule in rules if rule.label != default]
            elif move < 0.35 and len(rules) > 1:
                moved = rules.pop(generator.integers(len(rules)))
                rules.insert(int(generator.integers(len(rules) + 1)), moved)
                rules, default = self._swept(rules, default, 0.3 * price)
            else:
                for _ in range(min(len(rules), int(generator.integers(1, 4)))):
                    rules.pop(generator.integers(len(rules)))
            if generator.random() < 0.4:
                richer = self.settled(rules, default, price * 0.4, 0.5)
                rules, default = list(richer.rules), richer.default
            trial = self.settled(rules, default, price, 0.5)
            if cost(trial) < cost(best) + 0.5 * price:
                current = trial
            best = min(best, trial, key=cost)
        return best

    def retuned(self, listing: Listing) -> Listing:
        """With each test re-optimised, and none added."""
        return self.listing(*self._swept(listing.rules, listing.default, _TINY, may_add=False))

    def shortened(self, listing: Listing, whole_rules: bool) -> Listing:
        """The best list with one test fewer, or with one rule fewer."""
        rules, rows = listing.rules, self._every_row
        options: list[tuple[float, int, list[Draft]]] = []
        for place, later in enumerate(self._answers(rules, listing.default)[1:]):
            rule, earned = rules[place], self.payoffs.expected[rules[place].label]
            gain = value_of(rows & self._rows(rule), earned, later)
            options.append((gain / (1 if whole_rules else len(rule.tests)), place, []))
            for dropped in () if whole_rules or len(rule.tests) == 1 else range(len(rule.tests)):
                wider = rule._replace(tests=rule.tests[:dropped] + rule.tests[dropped + 1 :])
                loss = gain - value_of(self._among(rows, wider.tests), earned, later)
                options.append((loss, place, [wider]))
            rows = rows & ~self._rows(rule)
        _, place, replacement = min(options, key=lambda option: option[0])
        return self.listing([*rules[:place], *replacement, *rules[place + 1 :]], listing.default)
