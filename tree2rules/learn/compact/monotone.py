"""Growing a tree whose real rates only rise, or only fall, with some of its features."""

from collections.abc import Callable, Collection
from heapq import heappop, heappush
from itertools import count

import numpy as np

from tree2rules.learn.compact.binned_tree import BinnedTree, explained, single_leaf
from tree2rules.learn.compact.bins import Split
from tree2rules.learn.compact.student import Student
from tree2rules.learn.kernels.histograms import Rows

# An early split on a monotone feature ties all the leaves on its two sides to each other, and a
# late one only a few. So trees are also grown with less appetite for such splits.
_DISCOUNTS = (1.0, 0.3, 0.05)
_MOST_TRIED = 6  # splits of one leaf


def monotone_tree(
    student: Student,
    columns: Collection[int],
    root: Split | None,
    size: tuple[int, float],
    is_allowed: Callable[[BinnedTree], bool],
) -> BinnedTree:
    """The best of a few trees, each grown best first by the splits that are allowed.

    `size` is the most leaves, and the price of one.
    """

    def value(tree: BinnedTree) -> float:
        return float((explained(student.sums(tree)) - size[1])[tree.column < 0].sum())

    discounts = (dict.fromkeys(columns, discount) for discount in _DISCOUNTS)
    return max(
        (_grown(student, discount, root, *size, is_allowed) for discount in discounts), key=value
    )


def _grown(
    student: Student,
    discounts: dict[int, float],
    root: Split | None,
    max_leaves: int,
    price: float,
    is_allowed: Callable[[BinnedTree], bool],
) -> BinnedTree:
    tree, serial = single_leaf(student.table), count()
    queue: list[tuple[float, int, int, int, Rows, Split]] = []

    def offer(leaf: int, depth: int, rows: Rows) -> None:
        if depth < student.limits.max_depth:
            found = student.best_splits(rows, student.limits._replace(min_gain=price))
            for gain, split in found[:_MOST_TRIED]:
                priority = gain * discounts.get(split.column, 1)
                heappush(queue, (-priority, next(serial), leaf, depth, rows, split))

    if root:
        queue.append((-np.inf, 0, 0, 0, student.rows, root))
    else:
        offer(0, 0, student.rows)
    while queue and tree.n_leaves < max_leaves:
        _, _, leaf, depth, rows, split = heappop(queue)
        if tree.column[leaf] < 0 and is_allowed(larger := tree.grafted(leaf, split)):
            for child, side in enumerate(student.sides(rows, split), tree.size):
                offer(child, depth + 1, side)
            tree = larger
    return tree
