"""Rows that lack a node's tested value go down all of its branches, each with a share."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tree2rules.core.tree import Floats, Ints, spans
from tree2rules.learn.classic.columns import SortedColumns
from tree2rules.learn.kernels.criteria import WEIGHT
from tree2rules.learn.kernels.entries import CLASS_SHIFT, RANK_SHIFT, ROW_MASK
from tree2rules.learn.kernels.partition import (
    COLUMN,
    FIRST_CHILD,
    MISSING_BRANCH,
    N_BRANCHES,
    N_SPREAD,
)

_ENTRIES_TO_SPARE = 4_000_000


@dataclass
class Rows:
    """The rows being learned from. A fraction of a row is a row of its own."""

    origin: Ints  # its row in the examples
    amounts: Floats
    branch: NDArray[np.uint16]  # at the current level
    first_copy: Ints  # for a row that is spread, the first of its fractions
    n_whole: int


@dataclass
class Nodes:
    """What reaches each node of a level."""

    sums: Floats
    weights: Floats
    rows: Ints


def spread(columns: SortedColumns, rows: Rows, bounds: Ints, splits: Ints, children: Nodes) -> None:
    """Make the fractions, and add them to the children.

    Fractions of fractions multiply without limit when many cells are missing. Past a budget, the
    lightest go whole down the heaviest branch.
    """
    n_spread = splits[N_SPREAD]
    node = np.repeat(np.arange(len(n_spread)), n_spread)
    slots = columns.slots[splits[COLUMN, node]]
    entries = columns.entries[slots, spans(bounds[1:] - n_spread, n_spread)]
    row, label = entries & ROW_MASK, entries % (1 << RANK_SHIFT) >> CLASS_SHIFT
    weight = rows.amounts[row, WEIGHT]

    parent = np.repeat(np.arange(len(n_spread)), splits[N_BRANCHES])
    shares = children.weights / np.bincount(parent, children.weights)[parent]
    filled = np.flatnonzero(children.rows)
    n_filled = np.bincount(parent[filled], minlength=len(n_spread))
    n_copies = n_filled[node]
    budget = 2 * rows.n_whole + _ENTRIES_TO_SPARE // columns.n_columns - children.rows.sum()
    budget = min(budget, ROW_MASK - len(rows.origin))
    if n_copies.sum() > budget:
        order = np.argsort(-weight, kind="stable")
        light = order[np.cumsum(n_copies[order]) > budget]
        n_copies[light] = 0
        rows.branch[row[light]] = branch = splits[MISSING_BRANCH, node[light]]
        _add(children, splits[FIRST_CHILD, node[light]] + branch, label[light], weight[light])

    source = np.repeat(np.arange(len(row)), n_copies)
    child = filled[spans((np.cumsum(n_filled) - n_filled)[node], n_copies)]
    fraction = np.maximum(weight[source] * shares[child], 1e-150)
    _add(children, child, label[source], fraction)
    rows.first_copy = np.empty(len(rows.origin), np.int64)
    rows.first_copy[row] = len(rows.origin) + np.cumsum(n_copies) - n_copies
    rows.origin = np.concatenate([rows.origin, rows.origin[row[source]]])
    rows.amounts = np.concatenate([rows.amounts, np.stack([fraction, fraction], axis=1)])
    rows.branch = np.concatenate([rows.branch, np.zeros(len(source), np.uint16)])
    columns.make_room(int(children.rows.sum()))


def _add(children: Nodes, child: Ints, label: Ints, weight: Floats) -> None:
    np.add.at(children.sums, (child, label), weight)
    np.add.at(children.weights, child, weight)
    np.add.at(children.rows, child, 1)
