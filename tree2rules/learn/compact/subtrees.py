"""The best pruning of a tree at every size, found exactly from the leaves up."""

import numpy as np

from tree2rules.core.tree import Flags, Floats, Ints
from tree2rules.learn.compact.binned_tree import BinnedTree


class Subtrees:
    def __init__(self, tree: BinnedTree, gains: Floats, is_idle: Flags) -> None:
        """`gains` are what each node explains as a leaf. An idle split is kept only for the sake
        of others below it."""
        self._tree = tree
        self._left_sizes: dict[int, Ints] = {}
        by_size = [gains[[node]] for node in range(tree.size)]
        for node in reversed(tree.splits):
            left, right = by_size[tree.left[node]], by_size[tree.left[node] + 1]
            best = np.full(len(left) + len(right), -np.inf)
            left_sizes = np.zeros(len(best), np.int64)
            for size, gain in enumerate(left.tolist(), 1):
                places = slice(size, size + len(right))
                left_sizes[places][gain + right > best[places]] = size
                best[places] = np.maximum(best[places], gain + right)
            best[0], best[1] = gains[node], -np.inf if is_idle[node] else best[1]
            by_size[node], self._left_sizes[node] = best, left_sizes
        self.explained = by_size[0]  # with 1, 2, ... leaves; -inf if no pruning has that many

    def with_leaves(self, n_leaves: int) -> BinnedTree:
        tree, wanted = self._tree, {0: n_leaves}
        is_leaf = np.ones(tree.size, np.bool_)
        for node in tree.splits:
            if wanted.get(node, 0) > 1:
                left, size = tree.left.item(node), self._left_sizes[node].item(wanted[node] - 1)
                is_leaf[node], wanted[left], wanted[left + 1] = False, size, wanted[node] - size
        return tree.pruned(is_leaf)
