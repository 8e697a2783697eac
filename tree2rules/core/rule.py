"""Rules: conditions on several features, joined by AND and OR, that lead to an outcome."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from tree2rules.core.condition import Condition, is_empty, is_everything, two_valued
from tree2rules.core.schema import Outcome, Schema

if TYPE_CHECKING:
    from tree2rules.core.sums import Sum

ELSE = "else"  # the name of the rule that takes the rest


class Clause(NamedTuple):
    """A condition on a named feature."""

    feature: str
    condition: Condition


class AnyOf(NamedTuple):
    """Passes if one of its options does."""

    options: tuple["Test", ...]


# Passes if all of its parts do. Kept as written, since multiplying ORs out can explode.
Test = tuple[Clause | AnyOf, ...]

# The rows that pass one condition on each feature named.
Region = Mapping[str, Condition]

# Values by feature name; None is missing.
Row = Mapping[str, Any]


def all_of(parts: Iterable[Clause | AnyOf]) -> Test:
    """Join with AND. Clauses on one feature merge, at the place of the first."""
    merged: dict[object, Any] = {}
    for part in parts:
        if isinstance(part, AnyOf):
            merged[part] = part
        elif (name := part.feature) in merged:
            merged[name] = Clause(name, merged[name].condition & part.condition)
        else:
            merged[name] = part
    return tuple(merged.values())


def any_of(options: Iterable[Test]) -> Test:
    """Join with OR. Lone clauses on one feature merge."""
    merged: dict[object, Test] = {}
    for option in options:
        if not option:
            return ()
        nested = option[0].options if len(option) == 1 and isinstance(option[0], AnyOf) else None
        for test in nested or (option,):
            clause = lone_clause(test)
            if clause is None:
                merged[test] = test
            elif earlier := lone_clause(merged.get(clause.feature, ())):
                condition = earlier.condition | clause.condition
                merged[clause.feature] = (Clause(clause.feature, condition),)
            else:
                merged[clause.feature] = test
    tests = tuple(merged.values())
    return tests[0] if len(tests) == 1 else (AnyOf(tests),)


def lone_clause(test: Test) -> Clause | None:
    return test[0] if len(test) == 1 and isinstance(test[0], Clause) else None


def negate(test: Test) -> Test:
    return any_of(
        (Clause(part.feature, ~part.condition),)
        if isinstance(part, Clause)
        else all_of(negated for option in part.options for negated in negate(option))
        for part in test
    )


def clauses(test: Test) -> Iterator[Clause]:
    """Every clause, however deep in ORs."""
    for part in test:
        if isinstance(part, Clause):
            yield part
        else:
            for option in part.options:
                yield from clauses(option)


def with_clauses(test: Test, changed: Callable[[Clause], Clause]) -> Test:
    """The same ANDs and ORs around other clauses."""
    return tuple(
        AnyOf(tuple(with_clauses(option, changed) for option in part.options))
        if isinstance(part, AnyOf)
        else changed(part)
        for part in test
    )


def with_two_valued_booleans(test: Test, schema: Schema) -> Test:
    def changed(clause: Clause) -> Clause:
        is_flag = schema[clause.feature].kind == "flag"
        return Clause(clause.feature, two_valued(clause.condition)) if is_flag else clause

    return with_clauses(test, changed)


def as_test(region: Region) -> Test:
    return tuple(Clause(*item) for item in region.items() if not is_everything(item[1]))


def narrowed(region: Region, feature: str, condition: Condition) -> Region:
    return {**region, feature: region[feature] & condition if feature in region else condition}


def restrict(test: Test, region: Region) -> Test | None:
    """What is left to test for rows in the region: () if all pass, None if plainly none does."""
    left: list[Clause | AnyOf] = []
    for part in test:
        if isinstance(part, AnyOf):
            options = [restrict(option, region) for option in part.options]
            possible = [option for option in options if option is not None]
            if not possible:
                return None
            joined = any_of(possible)
            # Options that were merged into one condition may now be settled.
            is_merged = len(possible) > 1 and not (
                joined and isinstance(joined[0], AnyOf) and joined[0].options == tuple(possible)
            )
            if (rest := restrict(joined, region) if is_merged else joined) is None:
                return None
            left += rest
            continue
        name, condition = part
        if (known := region.get(name)) == condition:
            continue
        if (verdict := _verdict(condition, known)) is None:
            left.append(part)
        elif not verdict:
            return None
    return tuple(left)


@lru_cache(1 << 14)  # neighbouring rules share most of their conditions
def _verdict(condition: Condition, known: Condition | None) -> bool | None:
    """True if all the known values pass, False if none does, and None if some do."""
    passing = condition if known is None else known & condition
    if is_empty(passing):
        return False
    return True if passing == known or is_everything(passing) else None


def passes(test: Test, row: Row) -> bool:
    """Whether one example row passes. For messages: tables go through the evaluator."""
    return all(
        any(passes(option, row) for option in part.options)
        if isinstance(part, AnyOf)
        else part.condition.passes(row[part.feature])
        for part in test
    )


@dataclass(frozen=True, slots=True)
class Rule:
    """`counts` are the rows that reach the rule, by class; `weights` the same rows, weighted."""

    name: str
    conditions: Test
    outcome: Outcome
    counts: Mapping[Outcome, int] | None = None
    weights: Mapping[Outcome, float] | None = None
    comments: tuple[str, ...] = field(default=(), compare=False)
    line: int = field(default=0, compare=False)


@dataclass(frozen=True)
class Comments:
    """The comments of a rule file that belong to no rule."""

    top: tuple[str, ...] = ()
    features: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    bottom: tuple[str, ...] = ()


@dataclass(frozen=True)
class RuleSet:
    """Ordered rules: the first that matches decides."""

    schema: Schema
    rules: tuple[Rule, ...]
    comments: Comments = field(default_factory=Comments)
    fingerprint: str | None = None  # of the logic that the counts were taken for
    stale: bool = False  # whether the logic has changed since
    seal: str | None = None  # a digest of the rules as they were learned, to tell edits by
    sum: "Sum | None" = None  # if there is one, the last rule stands for it

    @property
    def tested_features(self) -> list[int]:
        names = {clause.feature for rule in self.rules for clause in clauses(rule.conditions)}
        in_groups = (group.router.used_features for group in (self.sum.groups if self.sum else ()))
        return sorted({self.schema.positions[name] for name in names}.union(*in_groups))
