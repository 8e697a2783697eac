"""A sum of small trees as tables of bits, which a program reads without a branch.

Each tree has a word, with a bit for each leaf. For every feature, the row's value picks a line of
words that clears the leaves which that value rules out. After all features, one bit of each word
is left. This is QuickScorer (Lucchese and others, 2015), with each feature's masks joined.
"""

from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tree2rules.core.predictor import Predictor
from tree2rules.core.tree import Floats

_FEWEST_TREES = 10  # fewer read better as they are, and run as fast
_MOST_WORDS = 20_000_000


class LeafMasks(NamedTuple):
    bits: int  # in a word
    cuts: dict[int, list[float]]  # by feature. The lines are its intervals or codes, then missing.
    first_line: dict[int, int]
    words: NDArray[np.uint64]  # a column for each tree
    points: list[Floats]  # for each tree and leaf
    scores: list[int]  # that each column of points adds to, tree after tree
    numbers: set[int]  # the features that are

    @property
    def first_points(self) -> list[int]:
        """Where each tree's columns of points begin."""
        return list(accumulate((points.shape[1] for points in self.points), initial=0))

    @property
    def padded_points(self) -> list[float]:
        """Each column of points, with a place for every bit."""
        columns = (column for points in self.points for column in points.T.tolist())
        return [n for column in columns for n in column + [0.0] * (self.bits - len(column))]

    @property
    def padded_cuts(self) -> dict[int, list[float]]:
        """For each number, one less than a power of two, so that every search takes the same
        steps."""
        return {
            position: (cuts + [np.inf] * 2 * (len(cuts) + 1))[
                : 2 ** max(len(cuts).bit_length(), 1) - 1
            ]
            for position, cuts in self.cuts.items()
            if position in self.numbers
        }

    def changes(self) -> list[tuple[int, int, int]]:
        """The line, tree and bits of each word that differs from the one above it."""
        flipped = np.bitwise_xor(self.words, np.roll(self.words, 1, axis=0))
        flipped[0] = self.words[0]
        lines, trees = flipped.nonzero()
        return list(
            zip(lines.tolist(), trees.tolist(), flipped[lines, trees].tolist(), strict=True)
        )


def leaf_masks(predictor: Predictor) -> LeafMasks | None:
    """None unless the model is a sum of many trees, each of 64 leaves at most."""
    if predictor.sum is None:
        return None
    groups, n_scores = predictor.sum.groups, predictor.sum.n_scores
    features = predictor.schema.features
    if len(groups) < _FEWEST_TREES or any(group.router.overrides for group in groups):
        return None
    most_leaves = max(len(group.points) for group in groups)
    used = sorted({position for group in groups for position in group.router.used_features})
    cuts = {position: predictor.cuts(position) for position in used}
    sizes = [len(cuts[n] if features[n].is_number else features[n].values) + 2 for n in used]
    if most_leaves > 64 or not 0 < sum(sizes) * len(groups) <= _MOST_WORDS:
        return None
    first_line = dict(zip(used, np.cumsum([0, *sizes]).tolist(), strict=False))
    tops = {position: np.array([*limits, np.inf]) for position, limits in cuts.items()}
    by_tree = np.empty((len(groups), sum(sizes)), np.uint64)
    for words, group in zip(by_tree, groups, strict=True):
        tree = group.router.tree
        leaves = np.left_shift(tree.is_leaf.astype(np.uint64), tree.leaf_order.astype(np.uint64))
        below = tree.summed_up(leaves)
        words[:] = below[0]
        for node in np.flatnonzero(~tree.is_leaf).tolist():
            position, left = tree.feature.item(node), tree.first_child.item(node)
            branches = tree.routes[tree.route_start[node] :][: tree.route_length[node]]
            if features[position].is_number:
                branches = tops[position] > tree.threshold[node]
            goes_right = np.append(branches, tree.missing_branch[node])
            ruled_out = np.where(goes_right, below[left], below[left + 1])
            words[first_line[position] :][: len(ruled_out)] &= ~ruled_out
    points = [group.points for group in groups]
    scores = [score for group in groups for score in group.scores(n_scores)]
    bits, numbers = 32 if most_leaves <= 32 else 64, {n for n in used if features[n].is_number}
    return LeafMasks(bits, cuts, first_line, by_tree.T, points, scores, numbers)
