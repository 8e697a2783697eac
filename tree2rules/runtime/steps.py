"""Overrides and a tree as one table of steps, which a loop can follow without recursion."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tree2rules.core.condition import Condition, Numbers
from tree2rules.core.router import Router
from tree2rules.core.rule import AnyOf, Test
from tree2rules.core.schema import Feature
from tree2rules.core.tree import Ints, Tree, route_table

# A step sends a value on to step `next + branch`. A finished row's step leads back to itself.
STEP = np.dtype(
    [
        ("threshold", np.float64),  # NaN for a category
        ("feature", np.uint32),
        ("next", np.uint32),
        ("routes", np.int32),
        ("missing_branch", np.uint32),
    ],
    align=True,
)


def steps_of(tree: Tree) -> NDArray[Any]:
    steps = np.empty(tree.size, STEP)
    # NaN marks a category, so fmin keeps it from ever standing for a number.
    steps["threshold"] = np.where(tree.is_leaf, np.inf, np.fmin(tree.threshold, np.inf))
    steps["threshold"][tree.route_start >= 0] = np.nan
    steps["feature"] = np.maximum(tree.feature, 0)
    steps["next"] = np.where(tree.is_leaf, np.arange(tree.size), tree.first_child)
    steps["routes"] = tree.route_start
    steps["missing_branch"] = np.where(tree.is_leaf, 0, tree.missing_branch)
    return steps


class StepTable(NamedTuple):
    steps: NDArray[Any]
    routes: NDArray[np.int32]
    start: int
    results: Ints  # for each step at which a row can finish


def step_table(router: Router) -> StepTable:
    tree, result_at, overrides = router.tree, router.slot_at, router.overrides
    if not overrides:
        return StepTable(steps_of(tree), tree.routes, 0, result_at)
    front = _OverrideSteps(tree)
    start = front.add_all(overrides)
    return StepTable(
        np.concatenate([steps_of(tree), np.array(front.steps, STEP)]),
        np.concatenate([tree.routes, np.array(front.routes, np.int32)]),
        start,
        np.concatenate([result_at, front.results]),
    )


# A step as a tuple of STEP's fields.
_Step = tuple[float, int, int, int, int]


class _OverrideSteps:
    """Turns overrides into steps, from the last to the first, each falling through to the next.

    A step's branches must stand side by side, so each is a copy of the step that it leads to.
    """

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._positions = {feature.name: index for index, feature in enumerate(tree.features)}
        self.steps: list[_Step] = []
        self.routes: list[int] = []
        self.results: list[int] = []

    def add_all(self, overrides: Sequence[tuple[int, Test]]) -> int:
        following = _jump(0)
        for result, test in reversed(overrides):
            finished = self._add(_jump(self._tree.size + len(self.steps)), result)
            following = self._test(test, _jump(finished), following)
        return self._add(following)

    def _add(self, step: _Step, result: int = -1) -> int:
        self.steps.append(step)
        self.results.append(result)
        return self._tree.size + len(self.steps) - 1

    def _test(self, test: Test, passed: _Step, failed: _Step) -> _Step:
        for part in reversed(test):
            if isinstance(part, AnyOf):
                otherwise = failed
                for option in reversed(part.options):
                    otherwise = self._test(option, passed, otherwise)
                passed = otherwise
            else:
                position = self._positions[part.feature]
                passed = self._condition(position, part.condition, (failed, passed))
        return passed

    def _condition(self, position: int, condition: Condition, then: tuple[_Step, _Step]) -> _Step:
        """`then` holds where a value goes if it fails, and if it passes."""
        if not isinstance(condition, Numbers):
            feature: Feature = self._tree.features[position]
            start = len(self._tree.routes) + len(self.routes)
            self.routes += route_table(feature, [~condition, condition])
            return np.nan, position, self._branches(*then), start, condition.missing
        inside = condition.lowest
        step = then[inside]
        for cut in condition.cuts:  # each step asks about a higher cut than the one it leads to
            inside = not inside
            missing_branch = condition.missing == inside
            step = (cut, position, self._branches(step, then[inside]), -1, missing_branch)
        if not condition.cuts:
            step = (np.inf, position, self._branches(step, then[condition.missing]), -1, 1)
        return step

    def _branches(self, first: _Step, second: _Step) -> int:
        self._add(first)
        return self._add(second) - 1


def _jump(step: int) -> _Step:
    return np.inf, 0, step, -1, 0
