"""Which earlier rules may take rows from each rule, found without trying every pair."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import Any

import numpy as np

from tree2rules.core.condition import Condition, Numbers, is_empty
from tree2rules.core.predictor import Predictor
from tree2rules.core.rule import Clause, Region, RuleSet, Test, restrict
from tree2rules.core.schema import Schema
from tree2rules.core.tree import Flags, Tree

_UNBOUNDED = -math.inf, math.inf, -1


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
                part = condition if known is None else known & condition
                if part == known:
                    stack.append((child, region))
                    break
                if not is_empty(part):
                    stack.append((child, {**region, name: part}))


def rivals(rule_set: RuleSet, predictor: Predictor) -> list[list[int]]:
    """For each rule, earlier rules that include every one which decides a row that it matches."""
    finder, slot_at = LeafFinder(predictor.router.tree), predictor.router.slot_at.tolist()
    last_override = predictor.router.overrides[-1][0] if predictor.router.overrides else -1
    found = []
    for index, rule in enumerate(rule_set.rules):
        box = box_of(rule.conditions)
        earlier = {
            n
            for n, test in predictor.router.overrides
            if n < index and restrict(test, box) is not None
        }
        if index > last_override:
            earlier.update(n for leaf, _ in finder.leaves_in(box) if (n := slot_at[leaf]) < index)
        found.append(sorted(earlier))
    return found


class Boxes:
    """Rough outlines of changing rules, to find at once those that may meet a test."""

    def __init__(self, schema: Schema, tests: Sequence[Test]) -> None:
        self._schema, self._live = schema, np.ones(len(tests), np.bool_)
        self._boxes: list[Region] = [{} for _ in tests]
        self._outlines = defaultdict[str, Any](
            lambda: [np.full(len(tests), end) for end in _UNBOUNDED]
        )
        self._n_changes = Counter[str]()
        self._outline, self._meets = cache(self._outline_of), lru_cache(256)(self._meeting_one)
        for index, test in enumerate(tests):
            self.set(index, test)

    def _outline_of(self, name: str, condition: Condition) -> tuple[float, float, int]:
        """The ends of the numbers that pass, and a bit for missing and for each category."""
        if isinstance(condition, Numbers):
            low = -math.inf if condition.lowest else (condition.cuts or (math.inf,))[0]
            high = math.inf if condition.passes(math.inf) else (condition.cuts or (-math.inf,))[-1]
            return low, high, int(condition.missing)
        codes = self._schema[name].codes
        bits = {1 << 1 + codes[v] % 60 for v in codes if condition.passes(v)}
        return math.inf, -math.inf, sum(bits) | condition.missing | condition.others << 61

    def set(self, index: int, test: Test) -> None:
        old, new = self._boxes[index], box_of(test)
        self._boxes[index] = new
        for name in old.keys() | new.keys():
            if old.get(name) != new.get(name):
                outline = self._outline(name, new[name]) if name in new else _UNBOUNDED
                for array, value in zip(self._outlines[name], outline, strict=True):
                    array[index] = value
                self._n_changes[name] += 1

    def remove(self, index: int) -> None:
        self._live[index] = False

    def is_live(self, index: int) -> bool:
        return bool(self._live[index])

    def _meeting_one(self, name: str, condition: Condition, n_changes: int) -> Flags:
        """`n_changes` only keeps answers about older outlines from being used again."""
        lows, highs, all_bits = self._outlines[name]
        low, high, bits = self._outline(name, condition)
        # The number -inf itself lies below every cut.
        in_range = ((lows < high) | (lows == -math.inf)) & ((low < highs) | (low == -math.inf))
        return in_range | (all_bits & bits != 0)  # type: ignore[no-any-return]

    def meeting(self, test: Test) -> list[int]:
        may_meet = self._live.copy()
        for name, condition in box_of(test).items():
            may_meet &= self._meets(name, condition, self._n_changes[name])
        return may_meet.nonzero()[0].tolist()
