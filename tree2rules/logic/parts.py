"""A model's parts, as exports and reviews take them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from tree2rules.core.errors import ModelError, recounting
from tree2rules.core.outputs import output_kinds
from tree2rules.core.predictor import Predictor
from tree2rules.core.rule import RuleSet
from tree2rules.logic.extract import extract_rules


@dataclass(frozen=True, eq=False, repr=False)
class ModelParts:
    predictor: Predictor
    written: RuleSet | None = None  # the rules, if the model was made from them

    @cached_property
    def rule_set(self) -> RuleSet:
        return self.written or extract_rules(self.predictor)

    @property
    def stale(self) -> bool:
        """Whether the rules were edited after their counts were taken."""
        return self.written is not None and self.written.stale

    @property
    def has_probabilities(self) -> bool:
        """A sum's come from its link, so only the counts of its overrides can be out of date."""
        predictor = self.predictor
        rests_on_counts = predictor.sum is None or predictor.values.counts[:-1].any()
        return bool(predictor.schema.target.classes) and not (self.stale and rests_on_counts)

    def require_counts(self) -> None:
        if self.stale and not self.has_probabilities:
            raise ModelError(
                "the rules were edited after they were counted, so their counts no longer hold. "
                f"Refresh them with: {recounting()}"
            )

    def output_kinds(self, outputs: str | Sequence[str]) -> list[str]:
        """The kinds that `outputs` names, if the model has them."""
        if "probability" in (kinds := output_kinds(outputs)):
            if self.predictor.schema.target.is_quantity:
                raise ModelError("this model predicts a quantity, so it has no probabilities")
            self.require_counts()
        return kinds

    def features_for(self, kinds: Sequence[str]) -> list[int]:
        """The features that those outputs read. `matches` also runs tests that decide nothing."""
        return self.rule_set.tested_features if "matches" in kinds else self.predictor.used_features

    def require_no_sum(self, what: str) -> None:
        if self.predictor.sum:
            raise ModelError(
                f"{what} needs a tree or a list of rules, and this model is a sum. "
                "With data, simplify makes one that imitates it."
            )
