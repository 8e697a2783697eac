"""A smaller rule set with provably the same outcomes."""

from bisect import bisect
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import count

from tree2rules.core.condition import Condition, Numbers, is_everything, just_above
from tree2rules.core.rule import (
    ELSE,
    AnyOf,
    Clause,
    Rule,
    RuleSet,
    Test,
    all_of,
    clauses,
    negate,
    restrict,
)
from tree2rules.core.schema import Outcome
from tree2rules.logic.changes import same_outcome
from tree2rules.logic.overlaps import Boxes, box_of
from tree2rules.logic.search import Search, Undecided

_MANY_RULES = 300
_NEIGHBOURS = 8
_MOST_MET = 24


def n_conditions(rules: Sequence[Rule]) -> int:
    """A range counts as two, and a list of values as one."""
    return sum(_size(clause.condition) for rule in rules for clause in clauses(rule.conditions))


def _size(condition: Condition) -> int:
    cuts = condition.cuts if isinstance(condition, Numbers) else ()
    is_list = cuts[1::2] == tuple(map(just_above, cuts[::2]))
    return 1 if is_list else len(cuts)


def free_names(taken: Collection[str]) -> Iterator[str]:
    return (name for name in map(str, count(1)) if name not in taken)


def shortened(rule_set: RuleSet, keep: Collection[str]) -> tuple[Rule, ...]:
    """The rules without counts. Those named in `keep` stay as they are."""
    rules = [replace(rule, counts=None, weights=None) for rule in rule_set.rules]
    by_size = Counter[Outcome]()
    for rule in rules:
        by_size[rule.outcome] += n_conditions([rule]) + 1
    last = rules[-1]
    options = (
        [last.outcome]
        if not last.conditions
        else [outcome for outcome, _ in by_size.most_common(2)]
    )
    plans = [(default, first) for default in options for first in (True, False)]
    plans = plans[: 1 if len(rules) > _MANY_RULES else None]
    results = [_Shortener(rule_set, rules, fallback, keep).run(first) for fallback, first in plans]
    return min(results, key=lambda shortened: (n_conditions(shortened), len(shortened)))


class _Shortener:
    """Each step changes one rule, and only after a proof that no row changes its outcome.

    Rules are widened from the first to the last. A rule may take in a region if each row of it
    either stops at an earlier rule, or has this rule's outcome anyway.
    """

    def __init__(
        self, rule_set: RuleSet, rules: list[Rule], default: Outcome, keep: Collection[str]
    ) -> None:
        ending = [] if not rules[-1].conditions else [Rule(ELSE, (), default)]
        self._rules, self._keep, self._search = [*rules, *ending], keep, Search(20_000_000)
        self._boxes = Boxes(rule_set.schema, [rule.conditions for rule in self._rules])

    def run(self, folds_first: bool) -> tuple[Rule, ...]:
        """Rules with the outcome of ELSE cost their size, but may let later ones be shorter."""
        rules, last = self._rules, len(self._rules) - 1
        changeable = [n for n in range(last) if rules[n].name not in self._keep]
        for index in reversed(changeable):
            if folds_first and same_outcome(rules[index].outcome, rules[last].outcome):
                self._drop_if_needless(index)
        for index in changeable:
            if self._boxes.is_live(index) and not self._drop_if_needless(index):
                self._widen(index)
                self._absorb_neighbours(index)
        for index in reversed(changeable):
            if self._boxes.is_live(index):
                self._drop_if_needless(index)
        live = [
            rule for index, rule in enumerate(rules) if index == last or self._boxes.is_live(index)
        ]
        return (
            *live[:-1],
            replace(live[-1], name=ELSE) if live[-1].name not in self._keep else live[-1],
        )

    def _is_harmless(self, test: Test, index: int) -> bool:
        """Whether the rows that pass the test, and no earlier rule, get this rule's outcome from
        the later ones."""
        rules, outcome = self._rules, self._rules[index].outcome
        meeting = self._boxes.meeting(test)
        later = meeting[bisect(meeting, index) :]
        rivals = {other for other in later if not same_outcome(rules[other].outcome, outcome)}
        if not rivals or len(meeting) > _MOST_MET:
            return not rivals  # a proof among so many is slow, and seldom succeeds
        region, harmless = box_of(test), list[Test]()
        alternatives: Test = tuple(part for part in test if isinstance(part, AnyOf))
        try:
            for other in meeting:
                conditions = rules[other].conditions
                if other == index:
                    continue
                if other not in rivals:
                    harmless.append(conditions)
                elif (rest := restrict(conditions, region)) is None:
                    continue
                elif self._search.region(region, alternatives + rest, harmless) is not None:
                    return False
        except Undecided:
            return False
        return True

    def _drop_if_needless(self, index: int) -> bool:
        rule = self._rules[index]
        if not self._is_harmless(rule.conditions, index):
            return False
        self._boxes.remove(index)
        if rule.comments:
            heir = self._heir(rule, index)
            comments = self._rules[heir].comments + rule.comments
            self._rules[heir] = replace(self._rules[heir], comments=comments)
        return True

    def _heir(self, dropped: Rule, index: int) -> int:
        """The first rule that may take rows of a dropped one, or the last if it had none."""
        region = box_of(dropped.conditions)
        for other in self._boxes.meeting(dropped.conditions):
            rule = self._rules[other]
            may_take = other < index or same_outcome(rule.outcome, dropped.outcome)
            if may_take and restrict(rule.conditions, region) is not None:
                return other
        return len(self._rules) - 1

    def _try(self, index: int, part: Clause | AnyOf, wider: Test) -> bool:
        """Put `wider` in place of one part of a rule's test, if that is harmless."""
        test = self._rules[index].conditions
        trial = (*test[: test.index(part)], *wider, *test[test.index(part) + 1 :])
        gained = all_of([*trial, *negate((part,))])
        if not trial or not self._is_harmless(gained, index):
            return False
        self._rules[index] = replace(self._rules[index], conditions=trial)
        self._boxes.set(index, trial)
        return True

    def _widen(self, index: int) -> None:
        for part in self._rules[index].conditions:
            any(self._try(index, part, wider) for wider in _widenings(part))

    def _absorb_neighbours(self, index: int) -> None:
        """Take in the next rules with the same outcome, where one wider condition covers them."""
        for other in range(index + 1, min(index + 1 + _NEIGHBOURS, len(self._rules) - 1)):
            rule, box = self._rules[index], box_of(self._rules[other].conditions)
            if self._boxes.is_live(other) and same_outcome(
                rule.outcome, self._rules[other].outcome
            ):
                lacking = [part for part in rule.conditions if restrict((part,), box) != ()]
                if (
                    len(lacking) == 1
                    and isinstance(part := lacking[0], Clause)
                    and part.feature in box
                ):
                    union = part.condition | box[part.feature]
                    if _size(union) <= 2:
                        self._try(
                            index,
                            part,
                            () if is_everything(union) else (Clause(part.feature, union),),
                        )


def _widenings(part: Clause | AnyOf) -> Iterator[Test]:
    """The part left out; then, for a range, each of its ends left open."""
    yield ()
    if (
        isinstance(part, Clause)
        and isinstance(numbers := part.condition, Numbers)
        and len(numbers.cuts) == 2
        and not numbers.lowest
    ):
        yield (Clause(part.feature, Numbers(numbers.cuts[1:], True, numbers.missing)),)
        yield (Clause(part.feature, Numbers(numbers.cuts[:1], False, numbers.missing)),)
