"""Sending the rows of a level down the splits that were chosen for it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tree2rules.core.tree import Flags, Floats, Ints
from tree2rules.learn.kernels.criteria import AMOUNT, CUT, MISSING_SIDE, WEIGHT, Method, tally
from tree2rules.learn.kernels.entries import (
    MISSING,
    RANK_SHIFT,
    ROW_MASK,
    end_of_known,
    end_of_run,
    row_of,
)
from tree2rules.runtime.jit import kernel, prefetch, signed, unsigned

SPREAD = (1 << 16) - 1  # in place of a branch: the row goes down all of them, in fractions

# What is recorded of each node's split. LOW and HIGH are the rows on either side of a cut.
COLUMN, N_BRANCHES, FIRST_CHILD, MISSING_BRANCH, N_SPREAD, LOW, HIGH = range(7)


class LevelSplits(NamedTuple):
    """What the search of a level found."""

    entries: Ints
    slots: Ints
    bounds: Ints
    n_codes: Ints
    weights: Floats
    found: Floats
    sides: NDArray[np.int8]
    amounts: Floats


class Children(NamedTuple):
    """What the chosen splits lead to."""

    routes: NDArray[np.int32]
    branch_of: NDArray[np.uint16]  # for each row
    sums: Floats
    weights: Floats
    rows: Ints


class Moves(NamedTuple):
    """Where the entries of each node go next."""

    bounds: Ints
    splits: Ints
    goes_on: Flags
    starts: Ints
    branch_of: NDArray[np.uint16]
    goes_right: NDArray[np.uint8]
    first_copy: Ints


@kernel
def assign_branches(
    level: LevelSplits, method: Method, splits: Ints, children: Children, scratch: Floats
) -> None:
    """Give each row its branch and each child its sums. `routes` arrives filled with -1."""
    entries, slots, bounds, n_codes, weights, found, sides, amounts = level
    routes, branch_of, child_sums, child_weights, child_rows = children
    multiway, weighted, route = method.multiway, method.weighted, 0
    for node in range(len(bounds) - 1):
        column, first_child = splits[COLUMN, node], splits[FIRST_CHILD, node]
        if column < 0:
            continue
        rows = entries[slots[column]][bounds[node] : bounds[node + 1]]
        cut, missing_branch, start = int(found[CUT, column, node]), -1, 0
        if not n_codes[column]:
            splits[LOW, node] = rows[cut - 1] & ROW_MASK
            splits[HIGH, node] = rows[cut] & ROW_MASK
        first_side = sides[column, bounds[node]] if n_codes[column] and not multiway else 0
        while start < len(rows):
            is_missing, end = rows[start] >= MISSING, end_of_run(rows, start)
            if multiway and is_missing:
                branch, splits[N_SPREAD, node] = SPREAD, end - start
            elif n_codes[column]:
                branch = rows[start] >> RANK_SHIFT
                if not multiway:
                    branch = int(sides[column, bounds[node] + start] != first_side)
                if not is_missing:
                    routes[route + (rows[start] >> RANK_SHIFT)] = branch
            elif is_missing:
                branch = int(found[MISSING_SIDE, column, node])
            else:
                branch, end = (1, end_of_known(rows)) if start else (0, cut)
            for position in range(start, end):
                branch_of[row_of(rows[unsigned(position)])] = branch
            if branch != SPREAD:
                child, is_plain = first_child + branch, not weighted and weights[node] == len(rows)
                child_weights[child] += tally(rows[start:end], amounts, not is_plain, scratch)[0]
                child_rows[child] += end - start
                for label in range(len(scratch)):
                    child_sums[child, label] += scratch[label]
                missing_branch = branch if is_missing else missing_branch
            start = end

        heaviest = 0
        for branch in range(splits[N_BRANCHES, node]):
            if child_weights[first_child + branch] > child_weights[first_child + heaviest]:
                heaviest = branch
        splits[MISSING_BRANCH, node] = heaviest if missing_branch < 0 else missing_branch
        for code in range(n_codes[column]):
            if routes[route + code] < 0:
                routes[route + code] = code if multiway and code < n_codes[column] - 1 else heaviest
        route += n_codes[column]


@kernel
def partition(
    columns: Ints, entries: Ints, slots: Ints, spare: int, cursors: Ints, moves: Moves
) -> None:
    """Move each node's entries to its children's `starts` (-1 for an empty child), in order.

    A column is written to the spare slot, and the slot that it leaves becomes the spare one.
    `goes_right` repeats `branch_of` in a bit a row, which stays in the cache for millions of rows.
    """
    bounds, splits, goes_on, starts, branch_of, goes_right, first_copy = moves
    for column in columns:
        source, target = entries[slots[column]], entries[slots[spare]]
        for node in range(len(goes_on)):
            if not goes_on[node]:
                continue
            rows = source[bounds[node] : bounds[node + 1]]
            child_starts = starts[splits[FIRST_CHILD, node] :][: splits[N_BRANCHES, node]]
            if len(child_starts) == 2 and not splits[N_SPREAD, node]:
                left, right = child_starts[0], child_starts[1]
                for position in range(len(rows)):
                    row = rows[position] & ROW_MASK
                    prefetch(rows, position + 256)
                    branch = signed(goes_right[unsigned(row >> 3)]) >> (row & 7) & 1
                    target[unsigned(left + ((right - left) & -branch))] = rows[position]
                    left, right = left + 1 - branch, right + branch
                continue
            for branch in range(len(child_starts)):
                cursors[branch] = child_starts[branch]
            for position in range(len(rows)):
                entry = rows[position]
                branch = signed(branch_of[row_of(entry)])
                if branch != SPREAD:
                    target[unsigned(cursors[unsigned(branch)])] = entry
                    cursors[unsigned(branch)] += 1
                    continue
                entry = entry & ~ROW_MASK | first_copy[row_of(entry)]
                for branch in range(len(child_starts)):
                    if child_starts[branch] >= 0:
                        target[cursors[branch]] = entry
                        cursors[branch] += 1
                        entry += 1
        slots[column], slots[spare] = slots[spare], slots[column]


@kernel
def centre(
    rows: Ints,
    bounds: Ints,
    splits: Ints,
    branch_of: NDArray[np.uint16],
    means: Floats,
    amounts: Floats,
    squares: Floats,
) -> None:
    """Measure each quantity from its child's mean, so that deep nodes keep their precision."""
    for node in range(len(bounds) - 1):
        for position in range(bounds[node], bounds[node + 1] if splits[COLUMN, node] >= 0 else 0):
            row = row_of(rows[position])
            child = splits[FIRST_CHILD, node] + branch_of[row]
            amounts[row, AMOUNT] -= means[child] * amounts[row, WEIGHT]
            squares[child] += amounts[row, AMOUNT] ** 2 / amounts[row, WEIGHT]
