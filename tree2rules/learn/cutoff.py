"""Choosing which rules answer the class that is sought. Their counts and rates do not change."""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace
from numbers import Real

import numpy as np

from tree2rules.core.errors import OptionError, notify, option, suggestion
from tree2rules.core.schema import Target
from tree2rules.core.slot_values import SlotValues
from tree2rules.core.tree import Flags, Floats, Ints


@dataclass(frozen=True)
class Cutoff:
    """Answer the positive class for a share of the rows at most, or wherever that costs least."""

    positive: int  # its position among the classes
    flag: float | None = None
    cost: float | None = None  # of one miss, in false alarms

    def __post_init__(self) -> None:
        if self.flag is not None and self.cost is not None:
            raise OptionError("flag and cost are two ways to choose one cut-off. Give one of them.")
        if self.flag is not None and not (isinstance(self.flag, Real) and 0 < self.flag <= 1):
            raise OptionError(f"flag is a share of the rows, such as 0.1 or 10%, not {self.flag!r}")
        if self.cost is not None and not (isinstance(self.cost, Real) and 0 < self.cost < math.inf):
            raise OptionError(f"cost must be a number above 0, not {self.cost!r}")

    def most_rows(self, n_rows: float) -> float:
        return math.inf if self.flag is None else math.floor(self.flag * n_rows + 1e-9)


def class_position(target: Target, label: object) -> int:
    """Where a class stands. The command line gives its label as text."""
    if target.is_quantity:
        raise OptionError(f"{target.name!r} is a quantity, so it has no class {label!r}")
    positions = {str(name).lower(): n for n, name in enumerate(target.classes)}
    positions |= {str(name): n for n, name in enumerate(target.classes)}
    if label in target.classes:
        return target.classes.index(label)
    if str(label) not in positions:
        raise OptionError(f"unknown class {label!r}. {suggestion(label, map(str, target.classes))}")
    return positions[str(label)]


def usual_positive(target: Target, rows_by_class: Ints) -> int | None:
    """Of two classes, the one that is sought: 1 or true if they are so named, else the rarer."""
    present = np.flatnonzero(rows_by_class) if len(target.classes) > 2 else np.arange(2)
    if len(target.classes) < 2 or len(present) != 2:
        return None
    first, second = present.tolist()
    if {target.classes[first], target.classes[second]} == {0, 1}:
        return target.classes.index(1)
    return int(first if rows_by_class[first] < rows_by_class[second] else second)


def positive_position(target: Target, label: object, rows_by_class: Ints) -> int:
    """The class that the user named or, with a notice, the usual one."""
    if label is not None:
        return class_position(target, label)
    if target.is_quantity:
        raise OptionError(f"a cut-off needs classes, and {target.name!r} is a quantity")
    if (position := usual_positive(target, rows_by_class)) is None:
        raise OptionError(f"name the class that is sought with {option('positive')}")
    notify(
        f"{target.classes[position]!r} is taken as the class that is sought. See "
        f"{option('positive')}."
    )
    return position


def by_falling_rate(answers: SlotValues, positive: int) -> Ints:
    """The rules that have rows, from the likeliest to find the class. Larger ones win ties."""
    rows = answers.counts.sum(axis=1)
    order: Ints = np.lexsort((-rows, -answers.probabilities[:, positive]))
    return order.compress(rows[order] > 0)


def flagged_rules(answers: SlotValues, cutoff: Cutoff, kept: Collection[int] = ()) -> Flags:
    """Rules that are `kept` keep their outcome, and use up the budget first."""
    rates: Floats = answers.probabilities[:, cutoff.positive]
    is_kept = np.isin(np.arange(len(rates)), list(kept))
    flagged = is_kept & (answers.outcome == cutoff.positive)
    if cutoff.cost is not None:
        return flagged | (~is_kept & (rates * cutoff.cost > (1 - rates) * (1 + 1e-12)))  # type: ignore[no-any-return]
    rows, order = answers.counts.sum(axis=1), by_falling_rate(answers, cutoff.positive)
    order = order[~is_kept[order] & (rates[order] > 0)]
    room = cutoff.most_rows(rows.sum()) - rows[flagged].sum()
    if room < 0:
        raise OptionError("the rules to keep already flag more rows than the budget allows")
    flagged[order[np.cumsum(rows[order]) <= room]] = True
    return flagged  # type: ignore[no-any-return]


def with_cutoff(answers: SlotValues, cutoff: Cutoff, kept: Collection[int] = ()) -> SlotValues:
    """A rule that is no longer flagged answers its likeliest other class."""
    shares = answers.probabilities + 1e-9 * answers.counts.sum(axis=0) / answers.counts.sum()
    shares[:, cutoff.positive] = -1
    others = np.where(answers.outcome == cutoff.positive, shares.argmax(axis=1), answers.outcome)
    outcome = np.where(flagged_rules(answers, cutoff, kept), cutoff.positive, others)
    return replace(answers, outcome=outcome)
