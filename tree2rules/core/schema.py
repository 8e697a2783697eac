"""The columns that a model reads and the one that it predicts."""

import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property
from typing import NamedTuple

from tree2rules.core.condition import ANY_CATEGORY, ANY_NUMBER, Condition, Numbers, Value
from tree2rules.core.errors import ModelError
from tree2rules.core.folding import ANY_CASE, EXACT, are_alike, spellings_of
from tree2rules.core.limits import MOST_CATEGORIES, MOST_CELLS, MOST_CLASSES
from tree2rules.core.rounding import Rounding

Outcome = Value | float
_KINDS = {float: "number", str: "text", int: "whole", bool: "flag"}


class Unseen(Enum):
    AS_MISSING = "missing"


VERSUS = "vs"  # the operator that compares two columns
DATE_RANGE = -719_162, 2_932_896  # the years 1 to 9999, in days since 1970


class Formula(NamedTuple):
    """`+`, `-`, `*` or `/`; or `vs`, which gives -1, 0 or 1, and for two texts 0 or 1."""

    operator: str
    left: "Operand"
    right: "Operand"


@dataclass(frozen=True)
class Feature:
    """A column that rules may test, or a formula of columns.

    Dates and ordered categories are numbers here: days since 1970, and positions in `levels`.
    The stand-ins and the rounding only shape rule text: conditions hold the real sets.
    """

    name: str
    is_number: bool
    categories: tuple[Value, ...] = ()
    missing_as: Outcome | None = None
    unseen_as: Value | Unseen | None = None
    undeclared: tuple[Value, ...] = ()  # categories that only a rule names
    rounding: Rounding | None = None  # it can name every cut that the model has
    matching: str | None = None  # ANY_CASE or EXACT; None leaves it to `is_folded`
    is_date: bool = False
    levels: tuple[str, ...] = ()  # from the lowest to the highest
    unit: str = ""  # a sign that cells may carry, such as %
    missing_codes: tuple[float, ...] = ()
    formula: Formula | None = None

    @property
    def is_plain(self) -> bool:
        """Whether rules test its cells as they stand."""
        return not (self.is_date or self.levels or self.unit or self.missing_codes or self.formula)

    @cached_property
    def columns(self) -> tuple["Feature", ...]:
        """The columns that it is read from."""
        return tuple(dict.fromkeys(_columns_in(self.formula))) if self.formula else (self,)

    @property
    def whole_range(self) -> tuple[int, int] | None:
        """The lowest and the highest value, if it takes only whole numbers."""
        if self.kind == "comparison":
            return -1 if self.columns[0].is_number else 0, 1
        return DATE_RANGE if self.is_date else (0, len(self.levels) - 1) if self.levels else None

    def with_whole_cuts(self, condition: Numbers) -> Numbers:
        """The same real values, cut so that every interval holds one. Logic relies on that."""
        if not (ends := self.whole_range):
            return condition
        places = sorted({math.floor(cut) for cut in condition.cuts if ends[0] <= cut < ends[1]})
        cuts = [float(n) for n in places if condition.passes(n) != condition.passes(n + 1)]
        return Numbers(tuple(cuts), condition.passes(ends[0]), condition.missing)

    @cached_property
    def unordered(self) -> "Feature":
        """An ordered feature as plain categories, which is how its cells are matched."""
        return Feature(self.name, False, self.levels, matching=self.matching)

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
    def cell_type(self) -> type:
        return str if self.is_date or self.levels else self.value_type

    @property
    def kind(self) -> str:
        """Its row in the table of kinds."""
        if self.formula:
            return "comparison" if self.formula.operator == VERSUS else "derived"
        if self.is_date or self.levels:
            return "date" if self.is_date else "ordered"
        return _KINDS[self.value_type] if self.is_number or self.values else "any"

    @cached_property
    def is_folded(self) -> bool:
        """Whether letter case and outer spaces are forgiven. They are, unless that merges two."""
        if self.kind != "text" or self.matching == EXACT:
            return False
        return self.matching == ANY_CASE or not are_alike(self.texts)

    @cached_property
    def texts(self) -> list[str]:
        return list(map(str, self.values))

    @cached_property
    def spellings(self) -> dict[str, int]:
        """For a folded feature, the code of each folded text that names a category."""
        return spellings_of(self.texts)

    @property
    def bare(self) -> "Feature":
        """Without any value from the data."""
        if self.levels or not self.is_number:
            return Feature(self.name, False)
        return replace(self, missing_as=None, rounding=None, matching=None)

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


Operand = Feature | Formula | float


def _columns_in(operand: Operand) -> Iterable[Feature]:
    if isinstance(operand, Formula):
        return (*_columns_in(operand.left), *_columns_in(operand.right))
    return operand.columns if isinstance(operand, Feature) else ()


def exact_if_imported(features: tuple[Feature, ...]) -> tuple[Feature, ...]:
    """Version 1 could not say `exact`, but only an imported model has float32 features."""
    if not any(feature.rounding for feature in features):
        return features
    return tuple(
        replace(f, matching=EXACT) if f.kind == "text" and not f.matching else f for f in features
    )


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
    is_closed: bool = False  # whether the user kept other columns out of training

    def keeping_values_of(self, tested: Collection[int]) -> "Schema":
        """Other features keep only their name and kind, so that a model leaks no data."""
        features = (f if n in tested else f.bare for n, f in enumerate(self.features))
        return replace(self, features=tuple(features))

    @cached_property
    def positions(self) -> dict[str, int]:
        return {feature.name: index for index, feature in enumerate(self.features)}

    def columns_of(self, positions: Iterable[int]) -> list[Feature]:
        """The columns that those features are read from, in the schema's order."""
        names = {column.name for n in positions for column in self.features[n].columns}
        return [feature for feature in self.features if feature.name in names]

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
