"""Which earlier rules may take rows from each rule, found without trying every pair."""

from collections.abc import Iterator
from functools import cache

from tree2rules.core.condition import is_empty
from tree2rules.core.decider import Decider
from tree2rules.core.rule import Clause, Region, RuleSet, Test, restrict
from tree2rules.core.tree import Tree


def box_of(test: Test) -> Region:
    """A region that holds every row that passes. It is exact unless the test has an OR."""
    return {part.feature: part.condition for part in test if isinstance(part, Clause)}


class LeafFinder:
    def __init__(self, tree: Tree) -> None:
        names = [feature.name for feature in tree.features]
        self._names = [names[n] if n >= 0 else None for n in tree.feature.tolist()]
        self._branches = cache(
            lambda node: list(zip(tree.children(node), tree.branch_conditions(node), strict=True))
        )
        self._meet = cache(lambda one, other: one & other)

    def leaves_in(self, region: Region) -> Iterator[tuple[int, Region]]:
        """The leaves that rows of the region reach, each with the part that reaches it."""
        stack = [(0, region)]
        while stack:
            node, region = stack.pop()
            if (name := self._names[node]) is None:
                yield node, region
                continue
            known = region.get(name)
            for child, condition in reversed(self._branches(node)):
                part = condition if known is None else self._meet(known, condition)
                if part == known:
                    stack.append((child, region))
                    break
                if not is_empty(part):
                    stack.append((child, {**region, name: part}))


def rivals(rule_set: RuleSet, decider: Decider) -> list[list[int]]:
    """For each rule, earlier rules that include every one which decides a row that it matches."""
    finder, rule_at = LeafFinder(decider.tree), decider.rule_at.tolist()
    last_override = decider.overrides[-1][0] if decider.overrides else -1
    found = []
    for index, rule in enumerate(rule_set.rules):
        box = box_of(rule.conditions)
        earlier = {
            n for n, test in decider.overrides if n < index and restrict(test, box) is not None
        }
        if index > last_override:
            earlier.update(n for leaf, _ in finder.leaves_in(box) if (n := rule_at[leaf]) < index)
        found.append(sorted(earlier))
    return found
