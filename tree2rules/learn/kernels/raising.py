"""C4.5's error-based pruning with subtree raising, as a loop over a stack of tasks."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tree2rules.core.tree import Flags, Floats, Ints
from tree2rules.runtime.jit import helper, kernel

# PRUNE counts a node's rows and prunes below it. TRY only adds up the errors that a subtree would
# make on them. DECIDE comes last, and compares the node as it is, as a leaf, and raised.
_PRUNE, _TRY, _DECIDE = range(3)
_AS_TREE, _RAISED, _AS_LEAF = range(3)
_SLACK = 0.1 + 1e-6


class Confidence(NamedTuple):
    level: float
    z: float  # the normal quantile of 1 - level


@helper
def _estimate(sums: Floats, confidence: Confidence) -> float:
    """The upper confidence limit of a leaf's errors."""
    weight = largest = 0.0
    for label in range(len(sums)):
        weight, largest = weight + sums[label], max(largest, sums[label])
    if weight < 1e-6:
        return 0.0
    errors = max(weight - largest, 1.0)
    limit, z = max(weight, errors), confidence.z
    if errors + 0.5 < weight:
        rate = (errors + 0.5) / weight
        spread = z * math.sqrt(rate * (1 - rate) / weight + z * z / (4 * weight * weight))
        limit = weight * (rate + z * z / (2 * weight) + spread) / (1 + z * z / weight)
    if weight - largest >= 1:
        return limit
    flawless = weight * (1 - confidence.level ** (1 / weight))
    return flawless + (weight - largest) * (limit - flawless)  # type: ignore[no-any-return]


@kernel
def estimate_errors(sums: Floats, confidence: Confidence, errors: Floats) -> None:
    for node in range(len(errors)):
        errors[node] = _estimate(sums[node], confidence)


@helper
def _push(
    tasks: Ints, size: int, kind: int, node: int, start: int, end: int, free: int, sink: int
) -> int:
    task = tasks[size]
    task[0], task[1], task[2], task[3], task[4], task[5] = kind, node, start, end, free, sink
    return size + 1


class Training(NamedTuple):
    cells: Floats
    row_stride: int
    column_stride: int
    classes: Ints
    n_rows: int
    rows: Ints  # the first `n_rows` are those to prune on, and the rest is room to sort them in
    weights: Floats
    least_fraction: float


class Nodes(NamedTuple):
    steps: NDArray[Any]
    routes: NDArray[np.int32]
    n_branches: Ints
    is_leaf: Flags
    replacement: Ints
    sums: Floats
    heaviest: Ints


class Scratch(NamedTuple):
    errors: Floats
    tasks: Ints
    branches: Ints
    cursors: Ints
    shares: Floats


@kernel
def prune_with_raising(
    training: Training, nodes: Nodes, keep_root: bool, confidence: Confidence, scratch: Scratch
) -> bool:
    """A task owns a stretch of `rows` and `weights`, and may use what lies from `free` on.

    A row without the tested value is spread over the branches if it weighs more than
    `least_fraction`. Returns False if `rows` is too short for that.
    """
    cells, row_stride, column_stride, classes, n_rows, rows, weights, least_fraction = training
    steps, routes, n_branches, is_leaf, replacement, sums, heaviest = nodes
    errors, tasks, branches, cursors, shares = scratch
    node_sums = sums[len(sums) - 1]
    size = _push(tasks, 0, _PRUNE, 0, 0, n_rows, n_rows, len(errors) - 1)
    while size:
        size -= 1
        task = tasks[size]
        kind, node, start, end, free, sink = task[0], task[1], task[2], task[3], task[4], task[5]
        if kind == _DECIDE:
            kept, raised = errors[3 * node + _AS_TREE], errors[3 * node + _RAISED]
            as_leaf = errors[3 * node + _AS_LEAF]
            if keep_root and node == 0:
                continue
            if as_leaf <= min(kept, raised) + _SLACK:
                is_leaf[node] = True
                errors[sink] += as_leaf
            elif raised <= kept + _SLACK:
                replacement[node] = heaviest[node]
                size = _push(tasks, size, _PRUNE, node, start, end, free, sink)
            else:
                errors[sink] += kept
            continue
        while replacement[node] != node:
            node = replacement[node]
        if kind == _PRUNE or is_leaf[node]:
            counted = sums[node] if kind == _PRUNE else node_sums
            for label in range(len(node_sums)):
                counted[label] = 0.0
            for position in range(start, end):
                counted[classes[rows[position]]] += weights[position]
            estimate = _estimate(counted, confidence)
            if is_leaf[node]:
                errors[sink] += estimate
                continue
            errors[3 * node + _AS_TREE] = errors[3 * node + _RAISED] = 0.0
            errors[3 * node + _AS_LEAF] = estimate

        step, width = steps[node], n_branches[node]
        for branch in range(width):
            cursors[branch], shares[branch] = 0, 0.0
        n_spread, known = 0, 0.0
        for position in range(start, end):
            value = cells[rows[position] * row_stride + step["feature"] * column_stride]
            branch = int(value > step["threshold"])
            if value != value:
                branch = -1 if weights[position] > least_fraction else step["missing_branch"]
            elif step["routes"] >= 0:
                branch = int(routes[step["routes"] + int(value)])
            branches[position - start] = branch
            if branch < 0:
                n_spread += 1
            else:
                cursors[branch] += 1
                shares[branch] += weights[position]
                known += weights[position]
        largest, next_free = 0, free
        for branch in range(width):
            shares[branch] = shares[branch] / known if known > 0 else 1 / width
            largest = branch if shares[branch] >= shares[largest] - 1e-12 else largest
            cursors[branch] += n_spread if shares[branch] > 0 else 0
            next_free += cursors[branch]
        if next_free > len(rows):
            return False
        if kind == _PRUNE:
            heaviest[node] = step["next"] + largest
            size = _push(tasks, size, _DECIDE, node, start, end, free, sink)
            size = _push(tasks, size, _TRY, heaviest[node], start, end, free, 3 * node + _RAISED)
            sink = 3 * node + _AS_TREE
        for branch in range(width):
            cursors[branch], free = free, free + cursors[branch]
            if kind == _PRUNE or cursors[branch] < free:
                child = step["next"] + branch
                size = _push(tasks, size, kind, child, cursors[branch], free, next_free, sink)
        for position in range(start, end):
            own_branch = branches[position - start]
            for branch in range(max(own_branch, 0), width if own_branch < 0 else own_branch + 1):
                if own_branch >= 0 or shares[branch] > 0:
                    rows[cursors[branch]] = rows[position]
                    share = shares[branch] if own_branch < 0 else 1.0
                    weights[cursors[branch]] = weights[position] * share
                    cursors[branch] += 1
    return True
