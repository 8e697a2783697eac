"""The one evaluator: which leaf or rule each row reaches."""

from collections.abc import Sequence
from copy import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tree2rules.core.router import Router
from tree2rules.core.rule import Test
from tree2rules.core.schema import Feature
from tree2rules.core.tree import Flags, Floats, Ints
from tree2rules.runtime.jit import kernel, prefetch, read_only, signed, unsigned
from tree2rules.runtime.steps import step_table
from tree2rules.runtime.threads import in_parallel

LANES = 64  # rows that step together, so that one's memory wait overlaps another's work
_STEPS_BETWEEN_CHECKS = 4  # for rows that have arrived
_WORTH_A_THREAD = 50_000  # steps; waking a thread takes as long as these


class Evaluator:
    """Runs overrides and a tree over a matrix of numbers and category codes, NaN for missing."""

    def __init__(self, router: Router, most_threads: int = 1) -> None:
        self._table, self._most_threads = step_table(router), most_threads
        self._steps_per_row = len(self._table.steps).bit_length()  # roughly

    def giving(self, values: NDArray[Any]) -> "Evaluator":
        """One that gives `values[result]`, as the bits of int64s, which spares a pass."""
        other = copy(self)
        results = values.take(self._table.results, mode="clip").view(np.int64)
        other._table = self._table._replace(results=results)
        return other

    def __call__(self, matrix: Floats) -> Ints:
        size, (steps, routes, start, results) = len(matrix), self._table
        source = *flattened(matrix), read_only(steps), read_only(routes), start, read_only(results)
        n_threads = min(self._most_threads, size * self._steps_per_row // _WORTH_A_THREAD) or 1
        reached = np.empty(size, np.int64)

        def run(thread: int) -> None:
            begin, end = size * thread // n_threads, size * (thread + 1) // n_threads
            _run(*source, begin, end, reached, np.empty(2 * LANES, np.int64))

        in_parallel(run, n_threads)
        return reached


def first_passing(features: Sequence[Feature], tests: Sequence[Test], matrix: Floats) -> Ints:
    """For each row, the position of the first test that it passes, or the number of tests."""
    return Evaluator(Router.of_list(features, tests))(matrix)


def passing_rows(features: Sequence[Feature], test: Test, matrix: Floats) -> Flags:
    return first_passing(features, [test], matrix) == 0  # type: ignore[no-any-return]


def flattened(matrix: Floats) -> tuple[Floats, int, int]:
    """The cells and two strides, so that one compiled kernel reads both memory orders."""
    n_rows, n_columns = matrix.shape
    if n_columns == 0:
        cells, strides = np.zeros(1), (0, 0)
    elif matrix.flags.f_contiguous:
        cells, strides = matrix.ravel("F"), (1, n_rows)
    else:
        cells, strides = matrix.ravel(), (n_columns, 1)
    return read_only(cells), *strides


@kernel
def _run(
    cells: Floats,
    row_stride: int,
    column_stride: int,
    steps: NDArray[Any],
    routes: NDArray[np.int32],
    start: int,
    results: Ints,
    begin: int,
    end: int,
    reached: Ints,
    scratch: Ints,
) -> None:
    rows, places = scratch[:LANES], scratch[LANES:]  # those still on their way, and their steps
    for first in range(begin, end, LANES):
        n_moving = min(LANES, end - first)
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
                    if (value != value) | (step["threshold"] != step["threshold"]):  # one test
                        if value != value:
                            branch = signed(step["missing_branch"])
                        else:
                            branch = signed(routes[unsigned(step["routes"] + signed(value))])
                    places[lane] = step["next"] + branch
            kept = 0
            for lane in range(n_moving):
                row, place = rows[lane], places[lane]
                reached[unsigned(row)] = results[unsigned(place)]
                rows[unsigned(kept)], places[unsigned(kept)] = row, place
                kept += steps[unsigned(place)]["next"] != place
            n_moving = kept
