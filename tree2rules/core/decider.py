"""A model in the form that is run and exported."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tree2rules.core.condition import Numbers
from tree2rules.core.rule import Test, clauses
from tree2rules.core.schema import Outcome, Schema
from tree2rules.core.tree import Floats, Ints, Tree


@dataclass(frozen=True, eq=False)
class Answers:
    """What each rule answers, as arrays with a row per rule."""

    outcome: NDArray[Any]  # a class's position, or the quantity
    counts: Ints
    weights: Floats | None = None
    given_names: Sequence[str] | None = None

    @cached_property
    def names(self) -> Sequence[str]:
        return self.given_names or [str(number + 1) for number in range(len(self.outcome))]

    @cached_property
    def probabilities(self) -> Floats:
        """Class shares. A rule that no counted row reached is certain of its outcome."""
        shares = (self.counts if self.weights is None else self.weights).astype(np.float64)
        uncounted = shares.sum(axis=1) == 0
        shares[uncounted, self.outcome[uncounted].astype(np.int64)] = 1
        return shares / shares.sum(axis=1, keepdims=True)  # type: ignore[no-any-return]


@dataclass(frozen=True, eq=False)
class Decider:
    """The first rules are tried one by one, as overrides; rows that pass none go down the tree.

    Rules that overlap could need an exponential tree, but as overrides they cost their own size.
    """

    schema: Schema
    overrides: tuple[tuple[int, Test], ...]  # a rule's position, and its test
    tree: Tree
    rule_at: Ints  # for each leaf of the tree, its rule's position
    answers: Answers

    @cached_property
    def outcomes(self) -> list[Outcome]:
        """Each rule's outcome."""
        classes, raw = self.schema.target.classes, self.answers.outcome.tolist()
        return [classes[int(index)] for index in raw] if classes else list(raw)

    @cached_property
    def used_features(self) -> list[int]:
        """The positions of the features that some test reads."""
        used = set(np.flatnonzero(np.bincount(self.tree.feature + 1)[1:]).tolist())
        for _, test in self.overrides:
            used.update(self.schema.positions[clause.feature] for clause in clauses(test))
        return sorted(used)

    def cuts(self, position: int) -> list[float]:
        """Every place at which some test parts a feature's numbers, in order."""
        cuts = set(self.tree.threshold[self.tree.feature == position].tolist())
        for _, test in self.overrides:
            for feature, condition in clauses(test):
                if self.schema.positions[feature] == position and isinstance(condition, Numbers):
                    cuts.update(condition.cuts)
        return sorted(cuts - {np.inf})

    def without_untested_values(self) -> "Decider":
        schema = self.schema.keeping_values_of(set(self.used_features))
        return replace(self, schema=schema, tree=replace(self.tree, features=schema.features))
