"""What every target language shares: how a condition breaks down into comparisons."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from tree2rules.core.condition import Categories, Numbers, lower_bound, upper_bound
from tree2rules.core.schema import Feature
from tree2rules.language.notation import single_points
from tree2rules.targets.expressions import ALL, ANY, Expression, joined
from tree2rules.targets.lowering import Either, FeatureTest, Tests


class Language(ABC):
    """A subclass spells single comparisons, and says where a missing value ends up in them."""

    AND, OR, TRUE = "and", "or", "True"
    EQUAL = "=="

    def __init__(self, features: Sequence[Feature]) -> None:
        self.features = features
        self._known: dict[FeatureTest, Expression] = {}

    @abstractmethod
    def compare(self, feature: int, operator: str, number: float) -> str: ...

    @abstractmethod
    def member(self, feature: int, condition: Categories) -> Expression:
        """The test for the listed categories, or for all others."""

    @abstractmethod
    def is_missing(self, feature: int, missing: bool) -> Expression: ...

    @abstractmethod
    def guarded(self, ask: FeatureTest, values: Expression) -> Expression:
        """`values` is right for every value that is present. Make it right for a missing one."""

    def all_of(self, parts: Sequence[Expression]) -> Expression:
        return joined(parts, self.AND, ALL) if parts else Expression(self.TRUE)

    def any_of(self, parts: Sequence[Expression]) -> Expression:
        return joined(parts, self.OR, ANY)

    def test(self, tests: Tests) -> str:
        return self._expression(tests).text

    def _expression(self, tests: Tests) -> Expression:
        parts = []
        for ask in tests:
            if isinstance(ask, Either):
                parts.append(self.any_of([self._expression(option) for option in ask.options]))
            else:
                parts.append(self._known.get(ask) or self._known.setdefault(ask, self._ask(ask)))
        return self.all_of(parts)

    def _ask(self, ask: FeatureTest) -> Expression:
        feature, condition, _ = ask
        if not condition[0]:  # no cuts or categories: it only asks whether there is a value
            present, missing = self.is_missing(feature, False), self.is_missing(feature, True)
            if condition.has_every_value:
                return self.any_of([present, missing]) if condition.missing else present
            return missing if condition.missing else self.all_of([present, missing])
        if isinstance(condition, Categories):
            values = self.member(feature, condition)
        else:
            values = self._numbers(feature, condition)
        return self.guarded(ask, values) if ask.may_be_missing else values

    def _numbers(self, feature: int, condition: Numbers) -> Expression:
        """Made of comparisons that NaN fails, so that it fails the whole."""
        if len(condition.cuts) == 1:
            bound = upper_bound if condition.lowest else lower_bound
            return Expression(self.compare(feature, *bound(condition.cuts[0])))
        if not condition.lowest and (points := single_points(condition)):
            return self.any_of([Expression(self.compare(feature, self.EQUAL, p)) for p in points])
        options = []
        for low, high in condition.intervals():
            bounds = [] if low is None else [lower_bound(low)]
            bounds += [] if high is None else [upper_bound(high)]
            options.append(self.all_of([Expression(self.compare(feature, *b)) for b in bounds]))
        return self.any_of(options)
