"""Which earlier rules may take rows from each rule, found without trying every pair."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np

from tree2rules.core.condition import Condition, Numbers, is_empty
from tree2rules.core.predictor import Predictor
from tree2rules.core.rule import Clause, Region, RuleSet, Test, restrict
from tree2rules.core.schema import Schema
from tree2rules.core.tree import Flags, Tree

_UNBOUNDED = -math.inf, math.inf, -1
_CATEGORY_BITS = 60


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


class Rivals(NamedTuple):
    """Earlier rules that include every one which decides a row that a rule matches."""

    positions: list[int]
    doubtful: set[int]  # those of them that may share no row with it


def rivals(rule_set: RuleSet, predictor: Predictor) -> list[Rivals]:
    router = predictor.router
    finder, slot_at = LeafFinder(router.tree), router.slot_at.tolist()
    leaf_of = {slot_at[leaf]: region for leaf, region in finder.leaves_in({})}
    tests = dict(router.overrides)
    overrides, boxes = np.array([*tests], np.int64), Boxes(rule_set.schema, [*tests.values()])
    rough = {position for position, test in tests.items() if not boxes.is_exact(test)}
    found = []
    for index, rule in enumerate(rule_set.rules):
        box, earlier, doubtful = box_of(rule.conditions), list[int](), set[int]()
        if overrides.size:
            meeting = overrides[boxes.meeting(rule.conditions)]
            earlier = meeting[meeting < index].tolist()
            doubtful = (
                rough.intersection(earlier) if boxes.is_exact(rule.conditions) else {*earlier}
            )
            if apart := {n for n in doubtful if restrict(tests[n], box) is None}:
                earlier, doubtful = [n for n in earlier if n not in apart], doubtful - apart
        if not (overrides.size and index <= overrides[-1]) and leaf_of.get(index) != box:
            in_tree = {n for leaf, _ in finder.leaves_in(box) if (n := slot_at[leaf]) < index}
            earlier, doubtful = sorted({*earlier, *in_tree}), doubtful | in_tree
        found.append(Rivals(earlier, doubtful))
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
        bits = {1 << 1 + codes[v] % _CATEGORY_BITS for v in codes if condition.passes(v)}
        return math.inf, -math.inf, sum(bits) | condition.missing | condition.others << 61

    def is_exact(self, test: Test) -> bool:
        """Whether its outline holds no other rows. Two such tests meet if their outlines do."""
        return len(box_of(test)) == len(test) and all(map(self._is_exact, box_of(test).items()))

    def _is_exact(self, clause: tuple[str, Condition]) -> bool:
        name, condition = clause
        if isinstance(condition, Numbers):
            is_whole = (
                len(condition.cuts) + condition.lowest <= 2 and -math.inf not in condition.cuts
            )
        else:
            codes = self._schema[name].codes
            is_whole = len(codes) <= _CATEGORY_BITS and condition.listed <= codes.keys()
        return is_whole and not is_empty(condition)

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
        meets: Flags = lows < high if high > -math.inf else lows == high
        if low > -math.inf:
            meets &= low < highs
        if bits:
            meets |= all_bits & bits != 0
        return meets

    def meeting(self, test: Test) -> list[int]:
        may_meet = self._live.copy()
        for name, condition in box_of(test).items():
            may_meet &= self._meets(name, condition, self._n_changes[name])
        return may_meet.nonzero()[0].tolist()
