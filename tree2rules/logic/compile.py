"""Ordered rules to a predictor: a few overrides in front of a tree, linear in their size."""

from collections import defaultdict, deque
from dataclasses import dataclass, field

import numpy as np

from tree2rules.core.condition import Condition, is_empty
from tree2rules.core.errors import RuleError
from tree2rules.core.predictor import Predictor
from tree2rules.core.router import Router
from tree2rules.core.rule import Clause, Region, RuleSet, Test, clauses, narrowed, restrict
from tree2rules.core.slot_values import SlotValues
from tree2rules.core.tree import Ints, Tree, TreeBuilder
from tree2rules.logic.search import Search, Undecided
from tree2rules.logic.splits import Askers, Split, clean_split, split_along

_SHORT_LIST = 32  # this many rules before an ELSE read better as they are than as a tree
_NO_RULE = -1


class Gap(Exception):
    """No rule matches the rows of these regions."""

    def __init__(self, regions: list[Region]) -> None:
        self.regions = regions


def compile_rules(rule_set: RuleSet, most_gaps: int = 1) -> Predictor:
    answers = values_of(rule_set)
    compiler = _Compiler(rule_set, answers.counts)
    n_overrides = compiler.count_overrides()
    while isinstance(draft := compiler.build_tree(n_overrides), int):
        n_overrides = draft
    overrides = tuple((index, compiler.tests[index]) for index in compiler.live[:n_overrides])
    _refuse_gaps(draft.holes, [test for _, test in overrides], most_gaps)
    tree, slot_at = _without_holes(draft.builder.freeze(), np.array(draft.slot_at))
    return Predictor(rule_set.schema, Router(overrides, tree, slot_at), answers, rule_set.sum)


def values_of(rule_set: RuleSet) -> SlotValues:
    target, rules = rule_set.schema.target, rule_set.rules
    rule_set.schema.check_limits(len(rules))
    columns = {label: column for column, label in enumerate(target.count_labels)}
    counts = np.zeros((len(rules), len(columns)), np.int64)
    weights = np.zeros(counts.shape)
    for index, rule in enumerate(rules):
        for label, rows in (rule.counts or {}).items():
            counts[index, columns[label]] = rows  # type: ignore[index]
        for label, weight in (
            (rule.counts if rule.weights is None else rule.weights) or {}
        ).items():
            weights[index, columns[label]] = weight  # type: ignore[index]
    outcomes = [rule.outcome if target.is_quantity else columns[rule.outcome] for rule in rules]  # type: ignore[index]
    weighted = any(rule.weights is not None for rule in rules)
    names = [rule.name for rule in rules]
    return SlotValues(np.array(outcomes), counts, weights if weighted else None, names)


@dataclass
class _Draft:
    builder: TreeBuilder
    slot_at: list[int] = field(default_factory=list)
    holes: list[Region] = field(default_factory=list)


class _Compiler:
    def __init__(self, rule_set: RuleSet, counts: Ints) -> None:
        self._schema, self._counts = rule_set.schema, counts
        self.tests: list[Test] = []
        self.live: list[int] = []  # the rules with a test that some row may pass
        self._default = _NO_RULE  # the first rule that every row passes
        for index, rule in enumerate(rule_set.rules):
            test = restrict(rule.conditions, {})
            self.tests.append(test or ())
            if test == ():
                self._default = index
                break
            if test is not None:
                self.live.append(index)
        self._asks = [
            {part.feature: part.condition for part in test if isinstance(part, Clause)}
            for test in self.tests
        ]

    def count_overrides(self) -> int:
        """How many leading rules overlap a later one, if only a few do; or all, if most cross."""
        sampled = range(0, len(self.live) - _SHORT_LIST, max(len(self.live) // 8, 1))
        if self._default != _NO_RULE and len(sampled) > 4 and all(map(self._is_crossed, sampled)):
            return len(self.live)
        for position, index in enumerate(self.live[:_SHORT_LIST]):
            later = (self.tests[other] for other in self.live[position + 1 :])
            if all(restrict(test, self._asks[index]) is None for test in later):
                return position
        return 0

    def _is_crossed(self, position: int) -> bool:
        """Whether a rule soon after it overlaps it on other features, as in no tree."""
        asks = self._asks[self.live[position]]
        return any(
            asks.keys() - self._asks[other].keys()
            and self._asks[other].keys() - asks.keys()
            and restrict(self.tests[other], asks) is not None
            for other in self.live[position + 1 :][:200]
        )

    def build_tree(self, n_overrides: int) -> _Draft | int:
        """A tree of the other rules or, if they overlap too much, a number of overrides to try."""
        draft = _Draft(TreeBuilder(self._schema.features))
        rules = self.live[n_overrides:]
        if self._default != _NO_RULE and 0 < len(rules) <= _SHORT_LIST:
            return len(self.live)
        # A split that cuts through a rule copies it to both sides.
        copies_left, last_copied, is_whole = 2 * len(rules), 0, True
        queue: deque[tuple[list[int], Region]] = deque([(rules, {})])
        while queue:
            rules, region = queue.popleft()
            rules, untested = self._from_first_possible(rules, region)
            if not untested:
                draft.builder.add_leaf()
                draft.slot_at.append(rules[0] if rules else self._default)
                if draft.slot_at[-1] == _NO_RULE:
                    draft.holes.append(region)
                continue
            name, (branches, shares) = self._split(rules, region, untested, is_whole)
            if (copies := sum(map(len, shares)) - len(rules)) > 0:
                copies_left, is_whole = copies_left - copies, False
                last_copied = max([last_copied, *set(shares[0]).intersection(shares[1])])
            if copies_left < 0:
                return self.live.index(last_copied) + 1
            draft.builder.add_split(self._schema.positions[name], branches)
            draft.slot_at.append(_NO_RULE)
            for share, branch in zip(shares, branches, strict=True):
                queue.append((share, narrowed(region, name, branch)))
        return draft

    def _from_first_possible(self, rules: list[int], region: Region) -> tuple[list[int], Test]:
        """The rules from the first that can match here, and what it still has to test."""
        for position, index in enumerate(rules):
            untested = restrict(self.tests[index], region)
            if untested is not None:
                return rules[position:] if position else rules, untested
        return [], ()

    def _split(
        self, rules: list[int], region: Region, untested: Test, is_whole: bool
    ) -> tuple[str, Split]:
        """`is_whole` says that no split has cut through a rule, so each lies within the region."""
        options = []
        for name, condition in clauses(untested):
            feature = self._schema[name]
            known = region.get(name, feature.anything)
            askers = self._askers(rules, name, known)
            askers = askers if is_whole else _within(known, askers)
            if known not in askers and (split := clean_split(feature, known, askers, self._counts)):
                return name, split
            options.append((name, (known, condition, askers)))
        splits = [(name, split_along(*option)) for name, option in options]
        return min(splits, key=lambda option: sum(map(len, option[1].shares)))

    def _askers(self, rules: list[int], name: str, known: Condition) -> Askers:
        askers = defaultdict[Condition, list[int]](list)
        for index in rules:
            askers[self._asks[index].get(name, known)].append(index)
        return askers


def _within(known: Condition, askers: Askers) -> Askers:
    narrower = defaultdict[Condition, list[int]](list)
    for condition, indexes in askers.items():
        if not is_empty(part := known & condition):
            narrower[part] += indexes
    return narrower


def _refuse_gaps(holes: list[Region], overrides: list[Test], most_gaps: int) -> None:
    search, gaps = Search(), []
    try:
        for hole in holes:
            if (gap := search.region(hole, (), overrides)) is not None:
                gaps.append(gap)
                if len(gaps) == most_gaps:
                    break
    except Undecided:
        if not gaps:
            raise RuleError(
                "these rules are too entangled to prove that every row matches one. "
                "End them with ELSE."
            ) from None
    if gaps:
        raise Gap(gaps)


def _without_holes(tree: Tree, slot_at: Ints) -> tuple[Tree, Ints]:
    """Drop the tests that only lead to rows which an override has already taken."""
    is_hole = tree.is_leaf & (slot_at == _NO_RULE)
    if not is_hole.any():
        return tree, slot_at
    replacement = np.arange(tree.size)
    for node in np.flatnonzero(~tree.is_leaf)[::-1].tolist():
        real = [child for child in tree.children(node) if not is_hole[child]]
        if len(real) <= 1:
            replacement[node] = replacement[(real or tree.children(node))[0]]
            is_hole[node] = not real
    tree, kept = tree.rebuilt(tree.is_leaf, replacement)
    return tree, np.maximum(slot_at[kept], 0)  # no row reaches a hole, so any rule will do
