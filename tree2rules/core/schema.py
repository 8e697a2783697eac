"""The columns that a model reads and the one that it predicts."""

from dataclasses import dataclass
from enum import Enum
from functools import cached_property

from tree2rules.core.condition import ANY_CATEGORY, ANY_NUMBER, Condition, Value
from tree2rules.core.errors import ModelError
from tree2rules.core.limits import MOST_CATEGORIES, MOST_CELLS, MOST_CLASSES
from tree2rules.core.rounding import Rounding

Outcome = Value | float


class Unseen(Enum):
    AS_MISSING = "missing"


@dataclass(frozen=True)
class Feature:
    """An input column.

    The stand-ins and the rounding only shape rule text: conditions hold the real sets.
    """

    name: str
    is_number: bool
    categories: tuple[Value, ...] = ()
    missing_as: Outcome | None = None
    unseen_as: Value | Unseen | None = None
    undeclared: tuple[Value, ...] = ()  # categories that only a rule names
    rounding: Rounding | None = None  # it can name every cut that the model has
    # While training: other spellings, each with the category that it was merged into.
    spellings: tuple[tuple[str, str], ...] = ()

    @cached_property
    def values(self) -> tuple[Value, ...]:
        return self.categories + self.undeclared

    @cached_property
    def codes(self) -> dict[Value, int]:
        """Each category's code. The code after the last stands for every unseen category."""
        return {value: code for code, value in enumerate(self.values)}

    @property
    def value_type(self) -> type:
        if self.is_number:
            return float
        return type(self.values[0]) if self.values else str

    @property
    def unseen_stand_in(self) -> Outcome | Unseen | None:
        if self.unseen_as is Unseen.AS_MISSING and self.missing_as is not None:
            return self.missing_as
        return self.unseen_as

    @property
    def anything(self) -> Condition:
        return ANY_NUMBER if self.is_number else ANY_CATEGORY

    def in_order(self, values: frozenset[Value]) -> list[Value]:
        return sorted(values, key=self.codes.__getitem__)


@dataclass(frozen=True)
class Target:
    """The predicted column: one of `classes`, or a quantity if there are none."""

    name: str
    classes: tuple[Value, ...] = ()

    @property
    def is_quantity(self) -> bool:
        return not self.classes

    @property
    def count_labels(self) -> tuple[Value, ...]:
        """What each of a rule's counts counts."""
        return self.classes or ("rows",)


@dataclass(frozen=True)
class Schema:
    features: tuple[Feature, ...]
    target: Target

    @cached_property
    def positions(self) -> dict[str, int]:
        return {feature.name: index for index, feature in enumerate(self.features)}

    def check_limits(self, n_rules: int) -> None:
        n_classes = len(self.target.classes)
        for size, most, what in [
            (n_classes, MOST_CLASSES, "classes"),
            (n_classes * n_rules, MOST_CELLS, "rules times classes"),
            *((len(f.values), MOST_CATEGORIES, f"categories of {f.name!r}") for f in self.features),
        ]:
            if size > most:
                raise ModelError(f"the model has {size:,} {what}; the limit is {most:,}")

    def __getitem__(self, name: str) -> Feature:
        return self.features[self.positions[name]]
