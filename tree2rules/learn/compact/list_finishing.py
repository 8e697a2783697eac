"""From a list of tests on bins to rules on values, which the real rows give their outcomes."""

from collections.abc import Iterator, Sequence
from functools import reduce
from operator import and_

import numpy as np

from tree2rules.core.condition import is_everything
from tree2rules.core.rule import ELSE, Clause, Rule, all_of
from tree2rules.core.schema import Outcome
from tree2rules.core.tree import Ints
from tree2rules.data.examples import Examples
from tree2rules.learn.compact.budget import likeliest_parts
from tree2rules.learn.compact.rule_list import BinTest, Listing
from tree2rules.learn.compact.teaching import Teaching
from tree2rules.learn.compact.thresholds import with_round_conditions
from tree2rules.learn.cutoff import Cutoff
from tree2rules.learn.fitted import class_sums, means_of
from tree2rules.runtime.evaluator import first_passing

Tests = list[list[Clause]]  # for each rule, its clauses, of one cut each


class ListFinisher:
    def __init__(self, examples: Examples, teaching: Teaching, cutoff: Cutoff | None) -> None:
        self._examples, self._teaching, self._cutoff = examples, teaching, cutoff
        self._table = teaching.sample.table
        self._most_flagged = cutoff.most_rows(examples.n_rows) if cutoff else np.inf

    def _tests(self, listing: Listing) -> Tests:
        features, condition = self._examples.schema.features, self._table.condition
        return [
            [Clause(features[test.column].name, condition(test.split)) for test in rule.tests]
            for rule in listing.rules
        ]

    def _reached(self, tests: Tests, examples: Examples) -> Ints:
        return first_passing(examples.schema.features, list(map(all_of, tests)), examples.matrix)

    def _rows(self, tests: Tests) -> Ints:
        return np.bincount(self._reached(tests, self._examples), minlength=len(tests) + 1)

    def excess(self, listing: Listing) -> float:
        """How many rows it flags beyond the budget."""
        return float(self._rows(self._tests(listing)) @ listing.labels - self._most_flagged)

    def trimmed(self, listing: Listing) -> Listing:
        """Within the budget of rows: its weakest rule is narrowed, or else dropped."""
        assert self._cutoff is not None
        teaching, positive = self._teaching, self._cutoff.positive
        while (excess := self.excess(listing)) > 0:
            reached = self._reached(self._tests(listing), teaching.sample.examples)
            sizes, hits = (
                np.bincount(reached, teaching.sample.counts * factor, len(listing.labels))
                for factor in (1, teaching.predictions[positive])
            )
            place = int(np.argmin(hits[:-1] / np.maximum(sizes[:-1], 1e-9)))
            before, (rule, *after) = listing.rules[:place], listing.rules[place:]
            listing = listing._replace(rules=(*before, *after))
            for part in likeliest_parts(
                teaching, reached == place, positive, sizes[place] - excess
            ):
                narrower = rule._replace(tests=(*rule.tests, BinTest.of(part)))
                if self.excess(trial := listing._replace(rules=(*before, narrower, *after))) <= 0:
                    return trial
        return listing

    def rules(self, listing: Listing, polishes: bool) -> tuple[Rule, ...]:
        tests, labels = self._tests(listing), listing.labels

        def is_allowed(trial: Tests) -> bool:
            rows = self._rows(trial)
            is_large = (rows[:-1] >= self._teaching.min_leaf).all()
            return bool(is_large and rows @ labels <= self._most_flagged)

        if polishes:
            if is_allowed(tidy := self._tests(self._tidied(listing))):
                tests = tidy
            tests = with_round_conditions(tests, self._teaching.sample, is_allowed)
        return tuple(_until_else(tests, self._outcomes(tests, labels)))

    def _tidied(self, listing: Listing) -> Listing:
        table, rules = self._table, []
        reach = np.ones(table.n_rows, np.bool_)
        for rule in listing.rules:
            tests = list(rule.tests)
            for place, test in enumerate(tests):
                others = tests[:place] + tests[place + 1 :]
                rows = reduce(and_, (table.left_rows(each.split) for each in others), reach)
                tests[place] = BinTest.of(table.tidied(test.split, rows)) if rows.any() else test
            rules.append(rule._replace(tests=tuple(tests)))
            reach = reach & ~reduce(and_, (table.left_rows(test.split) for test in tests))
        return listing._replace(rules=tuple(rules))

    def _outcomes(self, tests: Tests, labels: Sequence[int]) -> list[Outcome]:
        """Each rule's likeliest class or its mean, unless a cut-off has it flag its rows."""
        examples, classes = self._examples, self._examples.schema.target.classes
        reached = self._reached(tests, examples)
        if not classes:
            overall = means_of(np.zeros_like(reached), np.zeros(1), examples)
            return list(means_of(reached, overall.repeat(len(labels)), examples).tolist())
        sums = class_sums(reached, len(labels), examples, examples.weights) * 1.0
        sums += 1e-9 * sums.sum(axis=0) / sums.sum()  # a tie goes to the commoner class
        if self._cutoff:
            sums[:, self._cutoff.positive] = np.where(labels, np.inf, -1)
        return [classes[position] for position in sums.argmax(axis=1)]


def _until_else(tests: Tests, outcomes: list[Outcome]) -> Iterator[Rule]:
    for clauses, outcome in zip([*tests, []], outcomes, strict=True):
        test = all_of(clause for clause in clauses if not is_everything(clause.condition))
        yield Rule("" if test else ELSE, test, outcome)
        if not test:
            return
