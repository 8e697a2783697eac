"""The one evaluator: which leaf or rule each row reaches."""

from collections.abc import Sequence
from copy import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tree2rules.core.condition import Condition, Numbers
from tree2rules.core.jit import kernel, prefetch, signed, unsigned
from tree2rules.core.rule import AnyOf, Test
from tree2rules.core.schema import Feature
from tree2rules.core.tree import Floats, Ints, Tree, route_table

LANES = 128  # rows that step together, so that one's memory wait overlaps another's work
_STEPS_BETWEEN_CHECKS = 4  # for rows that have arrived

# A step sends a value on to step `next + branch`. A finished row's step leads back to itself.
STEP = np.dtype(
    [
        ("threshold", np.float64),
        ("feature", np.uint32),
        ("next", np.uint32),
        ("routes", np.int32),
        ("missing_branch", np.uint32),
    ],
    align=True,
)


def steps_of(tree: Tree) -> NDArray[Any]:
    steps = np.empty(tree.size, STEP)
    steps["threshold"] = np.where(tree.is_leaf, np.inf, tree.threshold)
    steps["feature"] = np.maximum(tree.feature, 0)
    steps["next"] = np.where(tree.is_leaf, np.arange(tree.size), tree.first_child)
    steps["routes"] = tree.route_start
    steps["missing_branch"] = np.where(tree.is_leaf, 0, tree.missing_branch)
    return steps


class Evaluator:
    """Runs overrides and a tree over a matrix of numbers and category codes, NaN for missing."""

    def __init__(
        self, tree: Tree, result_at: Ints, overrides: Sequence[tuple[int, Test]] = ()
    ) -> None:
        steps = steps_of(tree)
        self._steps, self._routes, self._results, self._start = steps, tree.routes, result_at, 0
        if overrides:
            front = _OverrideSteps(tree)
            self._start = front.add_all(overrides)
            self._steps = np.concatenate([steps, np.array(front.steps, STEP)])
            self._routes = np.concatenate([tree.routes, np.array(front.routes, np.int32)])
            self._results = np.concatenate([result_at, front.results])

    def giving(self, values: NDArray[Any]) -> "Evaluator":
        """One that gives `values[result]`, as the bits of int64s, which spares a pass."""
        other = copy(self)
        other._results = values.take(self._results, mode="clip").view(np.int64)
        return other

    def __call__(self, matrix: Floats) -> Ints:
        reached = np.empty(len(matrix) + 2 * LANES, np.int64)
        _run(*flattened(matrix), self._steps, self._routes, self._start, self._results, reached)
        return reached[: len(matrix)]


def flattened(matrix: Floats) -> tuple[Floats, int, int]:
    """The cells and two strides, so that one compiled kernel reads both memory orders."""
    n_rows, n_columns = matrix.shape
    if n_columns == 0:
        cells, strides = np.zeros(1), (0, 0)
    elif matrix.flags.f_contiguous:
        cells, strides = matrix.ravel("F"), (1, n_rows)
    else:
        cells, strides = matrix.ravel(), (n_columns, 1)
    cells.setflags(write=False)
    return cells, *strides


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
            return 0.0, position, self._branches(*then), start, condition.missing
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


@kernel
def _run(
    cells: Floats,
    row_stride: int,
    column_stride: int,
    steps: NDArray[Any],
    routes: NDArray[np.int32],
    start: int,
    results: Ints,
    reached: Ints,
) -> None:
    """`reached` ends in spare places, for the rows still on their way and the step of each."""
    n_rows = len(reached) - 2 * LANES
    rows, places = reached[n_rows : n_rows + LANES], reached[n_rows + LANES :]
    for first in range(0, n_rows, LANES):
        n_moving = min(LANES, n_rows - first)
        for lane in range(n_moving):
            rows[lane], places[lane] = first + lane, start
        ahead, last_ahead = (first + LANES) * row_stride, (first + 2 * LANES) * row_stride
        while n_moving:
            for _ in range(_STEPS_BETWEEN_CHECKS):
                for lane in range(n_moving):
                    if ahead < last_ahead:
                        prefetch(cells, ahead)
                        ahead += 8
                    step = steps[unsigned(places[lane])]
                    cell = rows[lane] * row_stride + step["feature"] * column_stride
                    value = cells[unsigned(cell)]
                    branch = signed(value > step["threshold"])
                    if value != value:
                        branch = signed(step["missing_branch"])
                    elif step["routes"] >= 0:
                        branch = signed(routes[unsigned(step["routes"] + signed(value))])
                    places[lane] = step["next"] + branch
            kept = 0
            for lane in range(n_moving):
                row, place = rows[lane], places[lane]
                reached[unsigned(row)] = results[unsigned(place)]
                rows[unsigned(kept)], places[unsigned(kept)] = row, place
                kept += steps[unsigned(place)]["next"] != place
            n_moving = kept
