"""The default learner: a small tree that is searched for on a boosted teacher's soft labels.

The teacher only guides the search. Held-out rows limit the size, and the real rows give every
count, rate and outcome.
"""

from dataclasses import dataclass, replace

import numpy as np

from tree2rules.core.predictor import Predictor
from tree2rules.core.tree import LEAF, Floats, Tree
from tree2rules.data.examples import Examples
from tree2rules.learn.compact import size
from tree2rules.learn.compact.binned_tree import BinnedTree, explained, single_leaf
from tree2rules.learn.compact.bins import Split
from tree2rules.learn.compact.budget import with_budget_filled
from tree2rules.learn.compact.constraints import Constraints
from tree2rules.learn.compact.held_out import HeldOut
from tree2rules.learn.compact.idle_splits import idle_splits
from tree2rules.learn.compact.monotone import monotone_tree
from tree2rules.learn.compact.objective import targets_of
from tree2rules.learn.compact.ranking import reranked
from tree2rules.learn.compact.student import Student
from tree2rules.learn.compact.subtrees import Subtrees
from tree2rules.learn.compact.teaching import Teaching, teach
from tree2rules.learn.compact.thresholds import with_round_thresholds
from tree2rules.learn.fitted import fitted_to
from tree2rules.learn.settings import Progress
from tree2rules.learn.stand_ins import follow_stand_ins

_LENIENCY = 0.7  # growing at a lower price than the final one leaves pruning a choice
_SLACK = 1.25
_AUC_PRICE = 0.00045  # of a leaf, for a rare class


@dataclass(frozen=True, eq=False)
class SmallTree:
    predictor: Predictor
    held_out: HeldOut | None  # None if the table was too small to hold rows out
    has_signal: bool


def fit_small_tree(
    examples: Examples, constraints: Constraints, n_threads: int, progress: Progress | None
) -> SmallTree:
    """The examples' features must have their stand-ins."""
    teaching = teach(examples, constraints, n_threads, progress)
    constraints = replace(constraints, min_leaf=teaching.min_leaf)
    if progress:
        progress("searching for a small tree")
    search = _Search(examples, teaching, constraints)
    tree = search.tree()
    predictor = fitted_to(tree, examples).predictor(examples.schema, examples)
    return SmallTree(predictor, teaching.held_out, teaching.has_signal)


class _Search:
    def __init__(self, examples: Examples, teaching: Teaching, constraints: Constraints) -> None:
        self._examples, self._teaching, self._constraints = examples, teaching, constraints
        self._sample, soft = teaching.sample, teaching.soft
        targets = soft.values if self._sample.is_tiny else targets_of(soft, constraints.cutoff)
        self._student = Student(soft, targets, teaching.limits)
        self._root = self._first_split()
        most = max(teaching.most_leaves, 1 if constraints.first_split is None else 2)
        self._most_leaves = min(most, constraints.max_leaves or most)

    def tree(self) -> Tree:
        student, constraints = self._student, self._constraints
        if self._most_leaves == 1 or constraints.max_depth == 0:
            return self._plain(single_leaf(student.table))
        n_leaves, price = self._size_and_price()
        tree = student.looking_ahead(_LENIENCY * price, 2 * n_leaves + 4, self._root)
        tree = self._without_small_leaves(self._reranked(self._refined(tree)))
        if constraints.monotone and not self._is_allowed(tree):
            columns = [self._examples.schema.positions[name] for name in constraints.monotone]
            most = min(self._most_leaves, round(_SLACK * tree.n_leaves))
            tree = monotone_tree(student, columns, self._root, (most, price / 2), self._is_allowed)
        if self._is_allowed(tidy := tree.tidied(self._sample.table)):
            tree = tidy
        rounded = self._rounded(self._plain(tree))
        return with_budget_filled(rounded, self._examples, self._teaching, constraints)

    def _first_split(self) -> Split | None:
        """The user's choice or, on a tiny table, the split that a student would find by hand."""
        student, wanted = self._student, self._constraints.first_split
        if wanted is None and not self._sample.is_tiny:
            return None
        limits = student.limits if wanted is None else student.limits._replace(min_gain=-np.inf)
        for _, split in student.best_splits(student.rows, limits):
            if wanted in (None, split.column) and all(map(len, student.sides(student.rows, split))):
                return split
        return None

    def _size_and_price(self) -> tuple[int, float]:
        """A first guess at both, from a greedy tree."""
        curve = self._student.greedy_curve()
        n_leaves = self._best_size(curve)
        price = size.price_near(curve, n_leaves)
        if self._constraints.max_leaves is None:
            price = max(_LENIENCY * price, size.leaf_price(self._teaching))
        return n_leaves, price

    def _best_size(self, curve: Floats) -> int:
        curve = curve[: self._most_leaves].copy()
        if self._constraints.first_split is not None and len(curve) > 1:
            curve[0] = -np.inf
        if self._constraints.max_leaves is not None:
            return size.largest_useful(curve)
        return size.best_size(curve, self._teaching)

    def _refined(self, tree: BinnedTree) -> BinnedTree:
        """Prune and refine in turn, from a little above the final size."""
        for slack in (_SLACK, 1):
            subtrees = self._subtrees(tree)
            tree = self._at_most(subtrees, int(self._best_size(subtrees.explained) * slack))
            tree = self._student.refined(tree, keeps_root=self._root is not None)
        return self._at_most(self._subtrees(tree), tree.n_leaves)

    def _subtrees(self, tree: BinnedTree) -> Subtrees:
        is_idle = idle_splits(tree, self._teaching)
        is_idle[0] &= self._constraints.first_split is None
        return Subtrees(tree, explained(self._student.sums(tree)), is_idle)

    def _at_most(self, subtrees: Subtrees, n_leaves: int) -> BinnedTree:
        curve = subtrees.explained[:n_leaves].copy()
        if self._constraints.first_split is not None and len(curve) > 1:
            curve[0] = -np.inf
        return subtrees.with_leaves(size.largest_useful(curve))

    def _reranked(self, tree: BinnedTree) -> BinnedTree:
        sample, constraints = self._sample, self._constraints
        if not sample.has_rare_class or sample.is_tiny or constraints.cutoff:
            return tree
        price, most = _AUC_PRICE, min(tree.n_leaves + 3, self._most_leaves)
        if constraints.max_leaves is not None:
            price, most = _AUC_PRICE / 4, self._most_leaves
        keeps_root = self._root is not None
        return reranked(tree, self._student, self._teaching.soft, price, most, keeps_root)

    def _without_small_leaves(self, tree: BinnedTree) -> BinnedTree:
        """The search counted a sample. Here the whole table decides."""
        while (tree := tree.normalised(self._sample.table)).size > 1:
            rows = fitted_to(plain := self._plain(tree), self._examples).rows
            if rows[small := int(np.argmin(rows))] >= self._teaching.min_leaf:
                break
            replacement, parent = np.arange(tree.size), plain.parent.item(small)
            replacement[parent] = sum(plain.children(parent)) - small  # its sibling
            tree = tree.pruned(tree.column == LEAF, replacement)
        return tree

    def _rounded(self, tree: Tree) -> Tree:
        """Checking each step on the whole table is slow, so that is done only where it must be."""
        if not self._constraints.monotone:
            rounded = with_round_thresholds(tree, self._sample, self._teaching.min_leaf)
            if self._meets_constraints(rounded):
                return rounded
        return with_round_thresholds(tree, self._sample, 0, self._meets_constraints)

    def _plain(self, tree: BinnedTree) -> Tree:
        plain = tree.normalised(self._sample.table).as_tree(self._sample.table)
        return follow_stand_ins(plain, self._examples.schema.features)

    def _is_allowed(self, tree: BinnedTree) -> bool:
        return self._meets_constraints(self._plain(tree))

    def _meets_constraints(self, tree: Tree) -> bool:
        return self._constraints.are_met_by(tree, self._examples)
