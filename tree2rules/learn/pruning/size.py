"""Pruning to a number of leaves, or of rows in a leaf."""

import heapq

import numpy as np

from tree2rules.core.tree import Flags, Floats
from tree2rules.learn.fitted import Fitted


def best_first(fitted: Fitted, gains: Floats, max_leaves: int, is_leaf: Flags) -> Flags:
    """Keep the splits of `~is_leaf`, then add those of highest gain that still fit."""
    tree, is_leaf = fitted.tree, is_leaf.copy()
    is_cut_off = tree.passed_down(is_leaf, np.logical_or)
    is_leaf |= is_cut_off
    frontier = np.flatnonzero(is_leaf & ~is_cut_off[tree.parent]).tolist() or [0]
    room = max_leaves - len(frontier)
    queue = sorted((-gains[node], node) for node in frontier)
    while queue and room > 0:
        _, node = heapq.heappop(queue)
        children = tree.children(node)
        if children and len(children) - 1 <= room:
            is_leaf[node], room = False, room - len(children) + 1
            for child in children:
                heapq.heappush(queue, (-gains[child], child))
    return is_leaf


def with_small_leaves(fitted: Fitted, min_rows: int) -> Flags:
    """The nodes with a child that has too few rows. A branch that no row took does not count."""
    is_leaf = np.zeros(fitted.tree.size, np.bool_)
    is_leaf[fitted.tree.parent[(fitted.rows > 0) & (fitted.rows < min_rows)]] = True
    return is_leaf
