"""A model in the form that is run and exported."""

from dataclasses import dataclass
from functools import cached_property

from tree2rules.core.router import Router
from tree2rules.core.schema import Outcome, Schema
from tree2rules.core.slot_values import SlotValues
from tree2rules.core.sums import Sum


@dataclass(frozen=True, eq=False)
class Predictor:
    """The slot that a row reaches gives its outcome.

    If there is a sum, it decides the last slot.
    """

    schema: Schema
    router: Router
    values: SlotValues
    sum: Sum | None = None

    @cached_property
    def outcomes(self) -> list[Outcome]:
        """Each slot's outcome."""
        classes, raw = self.schema.target.classes, self.values.outcome.tolist()
        return [classes[int(index)] for index in raw] if classes else list(raw)

    @property
    def routers(self) -> list[Router]:
        return [self.router, *(group.router for group in (self.sum.groups if self.sum else ()))]

    @cached_property
    def used_features(self) -> list[int]:
        """The positions of the features that some test reads."""
        return sorted(set[int]().union(*(router.used_features for router in self.routers)))

    def cuts(self, position: int) -> list[float]:
        """Every place at which some test parts a feature's numbers, in order."""
        return sorted({cut for router in self.routers for cut in router.cuts.get(position, ())})

    def without_untested_values(self) -> "Predictor":
        schema = self.schema.keeping_values_of(set(self.used_features))
        total = self.sum and self.sum.with_features(schema.features)
        return Predictor(schema, self.router.with_features(schema.features), self.values, total)
