"""What sends each row to one slot. It knows no outcomes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tree2rules.core.condition import Numbers
from tree2rules.core.rule import Test, clauses
from tree2rules.core.schema import Feature
from tree2rules.core.tree import Ints, Tree, TreeBuilder


@dataclass(frozen=True, eq=False)
class Router:
    """The overrides are tried one by one, and rows that pass none go down the tree.

    Rules that overlap could need an exponential tree, but as overrides they cost their own size.
    """

    overrides: tuple[tuple[int, Test], ...]  # a slot, and the test that leads to it
    tree: Tree
    slot_at: Ints  # for each leaf of the tree

    @staticmethod
    def of_tree(tree: Tree) -> "Router":
        """The slots are the leaves, from left to right."""
        return Router((), tree, tree.leaf_order)

    @staticmethod
    def of_list(features: Sequence[Feature], tests: Sequence[Test]) -> "Router":
        """A slot for each test, and a last one for the rows that pass none."""
        builder = TreeBuilder(features)
        builder.add_leaf()
        return Router(tuple(enumerate(tests)), builder.freeze(), np.array([len(tests)]))

    @cached_property
    def cuts(self) -> dict[int, list[float]]:
        """For each feature that is tested, by position: where its numbers are parted, in order."""
        tree, found = self.tree, dict[int, set[float]]()
        for position in np.unique(tree.feature[~tree.is_leaf]).tolist():
            thresholds = tree.threshold[(tree.feature == position) & (tree.route_length == 0)]
            found[position] = set(thresholds.tolist())
        positions = {f.name: n for n, f in enumerate(tree.features)} if self.overrides else {}
        for _, test in self.overrides:
            for name, condition in clauses(test):
                cuts = found.setdefault(positions[name], set())
                cuts.update(condition.cuts if isinstance(condition, Numbers) else ())
        return {position: sorted(found[position] - {np.inf}) for position in sorted(found)}

    @cached_property
    def used_features(self) -> set[int]:
        if self.overrides:
            return set(self.cuts)
        return set(np.flatnonzero(np.bincount(self.tree.feature + 1)[1:]).tolist())

    def with_features(self, features: Sequence[Feature]) -> "Router":
        """Those that are tested must keep their positions and categories."""
        return replace(self, tree=replace(self.tree, features=features))
