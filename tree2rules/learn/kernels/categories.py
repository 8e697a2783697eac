"""The best split of each category column, at every node of a level."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tree2rules.core.tree import Floats, Ints
from tree2rules.learn.kernels.criteria import (
    GAIN,
    NO_SPLIT,
    SPLIT_INFO,
    LevelSearch,
    Method,
    information,
    purity_of,
    tally,
)
from tree2rules.learn.kernels.entries import MISSING, RANK_SHIFT, end_of_run, shell_sort, sort_key
from tree2rules.runtime.jit import helper, kernel

_MOST_FOR_ALL_SUBSETS = 10
_MOST_ORDERINGS = 8
_RUN_MASK = (1 << 20) - 1


class RunScratch(NamedTuple):
    weights: Floats
    numbers: Ints  # where each run starts, and their order
    sides: NDArray[np.int8]


@helper
def _best_subset(
    run_sums: Floats,
    run_weights: Floats,
    starts: Ints,
    total: Floats,
    total_weight: float,
    tolerance: float,
    method: Method,
    weighted: bool,
    n_log_n: Floats,
    left: Floats,
    right: Floats,
    order: Ints,
    sides: NDArray[np.int8],
) -> float:
    """Share the runs between two sides, which are written to `sides` at each run's start.

    For two classes or a quantity, the best split is a cut in the runs ordered by their mean
    (Breiman). With more classes, few runs are tried in every way, and many by each large class.
    """
    n_runs, n_rows, best = len(order), starts[len(order)], NO_SPLIT
    n_classes, largest = 0, 0.0
    for label in range(len(total)):
        n_classes += total[label] > 0
        largest = max(largest, total[label])
    all_subsets = n_classes > 2 and n_runs <= _MOST_FOR_ALL_SUBSETS
    orderings_left = _MOST_ORDERINGS if n_classes > 2 and not all_subsets else 1
    for by in range(len(total)):
        if not orderings_left or (len(total) > 1 and total[by] < largest / 4):
            continue
        orderings_left -= 1
        for run in range(n_runs):
            order[run] = sort_key(run_sums[run, by] / run_weights[run]) & ~_RUN_MASK | run
        shell_sort(order)
        for label in range(len(total)):
            left[label] = 0.0
        weight, rows, best_step = 0.0, 0, 0
        for step in range(1, 1 << (n_runs - 1) if all_subsets else n_runs):
            place, sign = step - 1, 1
            if all_subsets:  # a Gray code moves one run at each step
                place = 0
                while not step >> place & 1:
                    place += 1
                sign = -1 if step >> (place + 1) & 1 else 1
            run = order[place] & _RUN_MASK
            weight += sign * run_weights[run]
            rows += sign * (starts[run + 1] - starts[run])
            for label in range(len(total)):
                left[label] += sign * run_sums[run, label]
                right[label] = total[label] - left[label]
            score = purity_of(left, weight, method.entropy, weighted, n_log_n)
            score += purity_of(right, total_weight - weight, method.entropy, weighted, n_log_n)
            if score > best + tolerance and min(rows, n_rows - rows) >= method.min_leaf:
                best, best_step = score, step
        for place in range(n_runs if best_step else 0):
            moved = (best_step ^ best_step >> 1) >> place & 1 if all_subsets else place < best_step
            sides[starts[order[place] & _RUN_MASK]] = moved
    return best


@kernel
def search_categories(
    columns: Ints, level: LevelSearch, method: Method, scratch: Floats, runs: RunScratch
) -> None:
    """The rows of one category are a run of entries. To a binary split, missing is one more."""
    entries, slots, bounds, sums, weights, tolerances, amounts, n_log_n, floors, found = level
    run_weights, run_numbers, sides = runs
    left, right, run_sums = scratch[0], scratch[1], scratch[2:]
    starts, order = run_numbers[0], run_numbers[1]
    for column in columns:
        for node in range(len(weights)):
            rows = entries[slots[column]][bounds[node] : bounds[node + 1]]
            found[GAIN, column, node] = NO_SPLIT
            if not (rows[0] ^ rows[-1]) >> RANK_SHIFT:
                continue
            weight = weights[node]
            weighted = method.weighted or weight != len(rows)
            n_runs, start = 0, 0
            starts[0] = 0
            while start < len(rows) and not (method.multiway and rows[start] >= MISSING):
                end = end_of_run(rows, start)
                run_weights[n_runs] = tally(rows[start:end], amounts, weighted, run_sums[n_runs])[0]
                n_runs, start = n_runs + 1, end
                starts[n_runs] = end
            if n_runs < 2:
                continue
            if method.multiway:
                score, known_weight, split_info, n_large = 0.0, 0.0, 0.0, 0
                for label in range(len(left)):
                    left[label] = 0.0
                for run in range(n_runs):
                    part = run_weights[run]
                    score += purity_of(run_sums[run], part, method.entropy, weighted, n_log_n)
                    split_info += information(part, weight)
                    known_weight += part
                    size = part + 1e-6 if method.c45 else starts[run + 1] - starts[run]
                    n_large += size >= method.min_leaf
                    for label in range(len(left)):
                        left[label] += run_sums[run, label]
                if n_large < (2 if method.c45 else n_runs):
                    continue
                split_info += information(weight - known_weight, weight)
                found[SPLIT_INFO, column, node] = split_info
                known = left
            else:
                known, known_weight = sums[node], weight
                score = _best_subset(
                    run_sums, run_weights, starts, known, weight, tolerances[node], method,
                    weighted, n_log_n, left, right, order[:n_runs], sides[column][bounds[node] :],
                )  # fmt: skip
            gain = score - purity_of(known, known_weight, method.entropy, weighted, n_log_n)
            found[GAIN, column, node] = gain
            floors[node] = max(floors[node], gain)
