"""A short ordered list of rules, by local search: insert, re-optimise, shorten, delete, repair."""

from array import array
from collections.abc import Iterable, Sequence
from functools import reduce
from operator import and_
from typing import NamedTuple

import numpy as np

from tree2rules.core.tree import Flags
from tree2rules.learn.compact.binned import Binned, Check, either
from tree2rules.learn.kernels.conditions import Values, insertion_gains, value_of
from tree2rules.learn.settings import Progress

_TINY = 1e-7
_ATTEMPTS = 20
_TRIED_AT_ONCE = 4
_MOST_POOLED_ROWS = 6_000_000


class Draft(NamedTuple):
    checks: tuple[Check, ...]
    label: int
    rows: Flags


class Listing(NamedTuple):
    rules: tuple[Draft, ...]
    default: int
    error: float

    @property
    def size(self) -> int:
        return sum(len(rule.checks) for rule in self.rules)


class ListSearch:
    """`open_rows` are those that the list decides: the rules that are kept take the others."""

    def __init__(self, binned: Binned, worth: Values, open_rows: Flags) -> None:
        self._binned, self._worth, self._open = binned, worth, open_rows
        self._nothing = np.zeros(len(open_rows), np.float32)
        self._whole = float(worth[:, open_rows].sum(dtype=np.float64))
        self._generator = np.random.default_rng(0)
        self._pool: list[Draft] = []
        self._pooled: set[object] = set()
        self._pool_rows = np.empty(_MOST_POOLED_ROWS + len(open_rows), np.int32)
        # For each candidate: where its rows end, its class and its number of checks.
        self._pool_ends, self._labels, self._sizes = array("q", [0]), array("q"), array("q")

    def draft(self, checks: Iterable[Check], label: int) -> Draft:
        checks = tuple(checks)
        return Draft(checks, label, reduce(and_, (check.rows for check in checks), self._open))

    def offer(self, rule: Draft) -> None:
        """Add a candidate for insertion."""
        key, start = (frozenset(rule.checks), rule.label), self._pool_ends[-1]
        if rule.checks and key not in self._pooled and start < _MOST_POOLED_ROWS:
            rows = np.flatnonzero(rule.rows)
            self._pool_rows[start : start + len(rows)] = rows
            self._pool_ends.append(start + len(rows))
            self._labels.append(rule.label)
            self._sizes.append(len(rule.checks))
            self._pool.append(rule)
            self._pooled.add(key)

    def _answers(self, rules: Sequence[Draft], default: int) -> list[Values]:
        """For each place, the worth of what the list from there on answers."""
        answers = [self._worth[default]]
        for rule in reversed(rules):
            answers.append(either(rule.rows, self._worth[rule.label], answers[-1]))
        return answers[::-1]

    def listing(self, rules: Sequence[Draft], default: int) -> Listing:
        right = value_of(self._open, self._answers(rules, default)[0], self._nothing)
        return Listing(tuple(rules), default, self._whole - right)

    def _polished(
        self, rule: Draft, rows: Flags, later: Values, price: float, may_add: bool = True
    ) -> tuple[Draft, float]:
        """The rule with checks replaced, dropped or added as pays; and its gain less its price."""
        own, checks, binned = self._worth[rule.label], list(rule.checks), self._binned
        gain = value_of(rows & rule.rows, own, later)
        position = n_unchanged = 0
        while n_unchanged <= len(checks):  # the place after the last check is for a new one
            others = checks[:position] + checks[position + 1 :]
            column, best, without = binned.best(
                reduce(and_, (c.rows for c in others), rows), own, later
            )
            is_new, n_unchanged = position == len(checks), n_unchanged + 1
            if not is_new and without > best - price and others:
                if without > gain - price:
                    checks, gain, n_unchanged, position = others, without, 0, position - 1
            elif best > gain + price * is_new + _TINY and (may_add or not is_new):
                checks[position : position + 1], gain, n_unchanged = [binned.found(column)], best, 1
            position = (position + 1) % (len(checks) + 1)
        if tuple(checks) != rule.checks:
            rule = self.draft(checks, rule.label)
        return rule, gain - price * len(checks)

    def _swept(
        self, rules: Sequence[Draft], default: int, price: float, may_add: bool = True
    ) -> tuple[list[Draft], int]:
        """Polish each rule in turn, and delete those that do not pay."""
        rows, kept = self._open, []
        for rule, later in zip(rules, self._answers(rules, default)[1:], strict=True):
            rule, profit = self._polished(rule, rows, later, price, may_add)
            if profit > 0:
                kept.append(rule)
                rows = rows & ~rule.rows
        return kept, self._best_label(rows) if rows.any() else default

    def _best_label(self, rows: Flags) -> int:
        return int(np.argmax([value_of(rows, own, self._nothing) for own in self._worth]))

    def _extended(self, rules: list[Draft], default: int, price: float, noise: float) -> bool:
        """Insert the best of the most promising candidates, if one pays."""
        answers, reach = self._answers(rules, default), [self._open]
        owner = np.zeros(len(self._open), np.int32)
        for rule in rules:
            reach.append(reach[-1] & ~rule.rows)
            owner += reach[-1]
        gains, places = np.empty(len(self._pool)), np.zeros(len(self._pool), np.int64)
        ends, labels, sizes = map(np.array, (self._pool_ends, self._labels, self._sizes))
        insertion_gains(
            self._pool_rows, ends, labels, self._worth, answers[0], owner, np.empty(len(reach)),
            gains, places,
        )  # fmt: skip
        promise = gains / (sizes + 2.0)
        promise *= np.exp(noise * self._generator.normal(size=len(gains)))
        best = None
        for candidate in np.argsort(-promise, kind="stable")[:_TRIED_AT_ONCE].tolist():
            if gains[candidate] > _TINY:
                place = places.item(candidate)
                rule, profit = self._polished(
                    self._pool[candidate], reach[place], answers[place], price
                )
                if profit > (best[0] if best else _TINY):
                    best = profit, place, rule
        if best:
            rules.insert(best[1], best[2])
            self.offer(best[2])
        return best is not None

    def settled(
        self, rules: Sequence[Draft], default: int, price: float, noise: float = 0
    ) -> Listing:
        rules = list(rules)
        for _ in range(3):
            n_added = 0
            while n_added < 200 and self._extended(rules, default, price, noise):
                n_added += 1
            before = rules
            rules, default = self._swept(rules, default, price)
            if len(rules) == len(before) and all(
                a is b for a, b in zip(rules, before, strict=True)
            ):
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
            if move < 0.15 and rules:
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
        """With each check re-optimised, and none added."""
        return self.listing(*self._swept(listing.rules, listing.default, _TINY, may_add=False))

    def shortened(self, listing: Listing, whole_rules: bool) -> Listing:
        """The best list with one check fewer, or with one rule fewer."""
        rules, rows = listing.rules, self._open
        options: list[tuple[float, int, list[Draft]]] = []
        for place, later in enumerate(self._answers(rules, listing.default)[1:]):
            rule, own = rules[place], self._worth[rules[place].label]
            gain = value_of(rows & rule.rows, own, later)
            options.append((gain / (1 if whole_rules else len(rule.checks)), place, []))
            for dropped in () if whole_rules or len(rule.checks) == 1 else rule.checks:
                wider = self.draft((c for c in rule.checks if c is not dropped), rule.label)
                options.append((gain - value_of(rows & wider.rows, own, later), place, [wider]))
            rows = rows & ~rule.rows
        _, place, replacement = min(options, key=lambda option: option[0])
        return self.listing([*rules[:place], *replacement, *rules[place + 1 :]], listing.default)
