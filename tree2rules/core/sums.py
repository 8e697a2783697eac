"""A sum of rules: groups that each add points, a link, and a decision."""

import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tree2rules.core.condition import Numbers
from tree2rules.core.rounding import last_passing
from tree2rules.core.router import Router
from tree2rules.core.rule import Rule, Test, all_of, as_test, negate
from tree2rules.core.schema import Feature, Target
from tree2rules.core.slot_values import SlotValues
from tree2rules.core.tree import Floats, Ints

SUM = "sum"  # the name of the slot whose rows the sum decides
COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def _softmax(values: Floats) -> Floats:
    odds = np.exp(values - values.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


LINKS: dict[str, Callable[[Floats], Floats]] = {
    "identity": lambda values: values,
    "logistic": lambda values: 1 / (1 + np.exp(-values)),
    "softmax": _softmax,
    "exp": np.exp,
    "square": lambda values: values * np.abs(values),  # keeping the sign
    "softplus": lambda values: np.log(1 + np.exp(values)),
    "step": lambda values: (values > 0).astype(np.float64),
}


class PointScale(NamedTuple):
    """As lenders state it: 600 points at odds of 50, and 20 more to double the odds."""

    points: float
    odds: float
    to_double: float


class Link(NamedTuple):
    """From scores to probabilities, or to the quantity."""

    name: str = "identity"
    slope: float = 1.0  # scores are multiplied by this first
    scale: PointScale | None = None

    @property
    def line(self) -> tuple[float, float]:
        """What scores are multiplied by, and what is then added."""
        if self.scale is None:
            return self.slope, 0.0
        slope = math.log(2) / self.scale.to_double
        return slope, math.log(self.scale.odds) - slope * self.scale.points

    def __call__(self, scores: Floats) -> Floats:
        slope, shift = self.line
        with np.errstate(over="ignore", invalid="ignore"):
            return LINKS[self.name](scores if self.line == (1, 0) else scores * slope + shift)


class Decision(NamedTuple):
    """`DECIDE chosen IF measure operator limit ELSE otherwise`. Classes are given by position."""

    chosen: int
    measure: str  # "score", or the "probability" of the chosen class
    operator: str
    limit: float
    otherwise: int


@dataclass(frozen=True, eq=False)
class Group:
    """The slot that a row reaches adds its points: to one score, or a number to each."""

    name: str
    router: Router
    values: SlotValues  # `outcome` has a row of points for each slot
    score: int | None = 0  # None if it adds to every score
    comments: tuple[str, ...] = ()

    @property
    def points(self) -> Floats:
        return self.values.outcome

    @property
    def is_tree(self) -> bool:
        return self.router.tree.size > 1

    def tests(self) -> list[Test]:
        """What leads to each slot. In a list, the last slot takes the rest."""
        router = self.router
        if not self.is_tree:
            return [*(test for _, test in router.overrides), ()]
        return [as_test(region) for node, region in router.tree.walk() if router.tree.is_leaf[node]]

    def exclusive_tests(self) -> list[Test]:
        """As `tests`, with what a row must have failed, so that order no longer matters."""
        tests, failed = [], Test()
        for test in self.tests():
            tests.append(all_of(failed + test))
            failed += () if self.is_tree else negate(test)
        return tests

    def scores(self, n_scores: int) -> range:
        """The scores that its columns of points add to."""
        return range(n_scores) if self.score is None else range(self.score, self.score + 1)


@dataclass(frozen=True, eq=False)
class Sum:
    """Points are added in the order of the groups, so that every target rounds alike."""

    groups: tuple[Group, ...]
    classes: tuple[int, ...]  # the class of each score, by position; none for a quantity
    start: tuple[float, ...]  # of each score
    link: Link = Link()  # noqa: RUF009
    decision: Decision | None = None  # for one score and two classes. Otherwise the highest wins.
    is_mean: bool = False
    is_float32: bool = False
    times: float = 1.0  # applied to the finished sum
    plus: tuple[float, ...] | None = None
    comments: tuple[str, ...] = ()

    @property
    def n_scores(self) -> int:
        return len(self.start)

    @cached_property
    def divisors(self) -> list[int]:
        """For a mean: how many groups add to each score."""
        scores = [group.score for group in self.groups]
        return [max(scores.count(None) + scores.count(n), 1) for n in range(self.n_scores)]

    @property
    def other_class(self) -> int:
        """With one score for two classes: the first class that is not the score's."""
        return int(self.classes[0] == 0)

    def with_features(self, features: Sequence[Feature]) -> "Sum":
        groups = (replace(g, router=g.router.with_features(features)) for g in self.groups)
        return replace(self, groups=tuple(groups))

    def finished(self, totals: Floats) -> Floats:
        """The scores, from the start values with all points added."""
        scores = totals / self.divisors if self.is_mean else totals
        scores = scores if self.times == 1 else scores * self.times
        return scores if self.plus is None else scores + self.plus

    def probabilities(self, scores: Floats, n_classes: int) -> Floats:
        shares = np.zeros((len(scores), n_classes))
        shares[:, self.classes] = linked = self.link(scores)
        if self.n_scores == 1:
            shares[:, self.other_class] = 1 - linked[:, 0]
        return shares

    @cached_property
    def chosen_scores(self) -> Numbers:
        """The scores that get the decision's first outcome. No target needs `exp` for a label."""
        assert self.decision is not None
        chosen, measure, sign, limit, _ = self.decision

        def is_chosen(scores: Floats) -> np.ndarray:
            if measure == "probability":
                scores = self.link(scores[:, None])[:, 0]
                scores = 1 - scores if chosen == self.other_class else scores
            return np.asarray(COMPARISONS[sign](scores, limit))

        lowest = bool(is_chosen(np.array([-1e300]))[0])
        cut = last_passing(lambda scores: is_chosen(scores) == lowest, 1).item()
        return Numbers.at_most(cut) if lowest else ~Numbers.at_most(cut, missing=True)

    def outcomes(self, scores: Floats) -> Floats | Ints:
        """Each row's quantity, or the position of its class."""
        if not self.classes:
            return np.asarray(self.link(scores)[:, 0])
        if self.decision is None:
            return np.asarray(np.take(self.classes, scores.argmax(axis=1)))
        cuts, lowest, _ = self.chosen_scores
        is_chosen = (scores[:, 0] <= (*cuts, math.inf)[0]) == lowest
        return np.where(is_chosen, self.decision.chosen, self.decision.otherwise)


def sum_rule(target: Target) -> Rule:
    """Stands for the sum among the rules. Its outcome is never given."""
    return Rule(SUM, (), target.classes[0] if target.classes else 0.0)
