"""The neutral program that every language spells: prepare, match, add up, link and return."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tree2rules.core.errors import ExportError
from tree2rules.core.outputs import output_kinds
from tree2rules.core.predictor import Predictor
from tree2rules.logic.parts import ModelParts
from tree2rules.logic.reasons import LISTED_OUTPUTS, Listing, listing_of
from tree2rules.targets.leaf_masks import LeafMasks, leaf_masks
from tree2rules.targets.lowering import Statement, lower, lower_values


class LoweredGroup(NamedTuple):
    name: str
    statements: list[Statement]
    additions: list[list[tuple[int, float]]]  # for each result: each score, and its points


@dataclass(frozen=True, eq=False)
class Program:
    predictor: Predictor
    has_probabilities: bool
    inputs: list[int]  # the positions of the features to read
    listings: dict[str, Listing]  # by the name of the output

    @staticmethod
    def of(model: ModelParts, outputs: str | Sequence[str] = "prediction") -> "Program":
        """Every program has the usual outputs, and `matches` and `reasons` if they are asked
        for."""
        kinds = [kind for kind in output_kinds(outputs) if kind in LISTED_OUTPUTS]
        inputs = model.features_for(kinds)
        listings = {kind: listing_of(model, kind) for kind in kinds}
        return Program(model.predictor, model.has_probabilities, inputs, listings)

    @cached_property
    def match(self) -> list[Statement]:
        """Their results are slots."""
        return lower(self.predictor.router, np.arange(len(self.predictor.values.outcome)))

    @cached_property
    def masks(self) -> LeafMasks | None:
        """A faster form of the groups, if they have one."""
        return leaf_masks(self.predictor)

    @cached_property
    def groups(self) -> list[LoweredGroup]:
        total, lowered = self.predictor.sum, []
        for group in total.groups if total else ():
            assert total is not None
            statements, points = lower_values(group.router, group.points)
            scores = group.scores(total.n_scores)
            additions = [
                [pair for pair in zip(scores, row, strict=True) if pair[1]] for row in points
            ]
            lowered.append(LoweredGroup(group.name, statements, additions))
        return lowered


def require_plain_features(predictor: Predictor, what: str) -> None:
    for position in predictor.used_features:
        if not (feature := predictor.schema.features[position]).is_plain:
            raise ExportError(
                f"{what} tests cells as they stand, but {feature.name!r} has to be worked "
                "out from them"
            )
