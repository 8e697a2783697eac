"""Finding the split that a set of rules came from: one that cuts through none of them."""

import math
from collections.abc import Hashable, Mapping
from functools import reduce
from itertools import accumulate, chain
from operator import or_
from typing import NamedTuple

import numpy as np

from tree2rules.core.condition import Categories, Condition, Numbers, is_empty
from tree2rules.core.schema import Feature
from tree2rules.core.tree import Ints

# The rules that ask for each condition on one feature, by position.
Askers = Mapping[Condition, list[int]]
_Groups = list[list[Condition]]
_MANY_CUTS = 64


class Split(NamedTuple):
    branches: list[Condition]
    shares: list[list[int]]  # the rules that each branch keeps


def _shared(branches: list[Condition], sides: list[_Groups], askers: Askers) -> Split:
    """`sides` are the groups that lie within each branch. A last branch may have none."""
    shares = [sorted(chain.from_iterable(map(askers.__getitem__, chain(*side)))) for side in sides]
    return Split(branches, shares + [[]] * (len(branches) - len(sides)))


def clean_split(feature: Feature, known: Condition, askers: Askers, counts: Ints) -> Split | None:
    """Branches such that each condition lies within one, if there are any."""
    if feature.is_number:
        return _number_split(askers, counts)
    groups = _category_groups(feature, askers)
    if len(groups) < 2:
        return None
    unions = [reduce(or_, group) for group in groups]
    if all(_n_values(feature, union) == 1 for union in unions):
        return _shared(_one_branch_each(known, unions), [[group] for group in groups], askers)
    boundary = _best_boundary(groups, range(1, len(groups)), askers, counts)
    left = reduce(or_, unions[:boundary])
    return _shared([left, ~left], [groups[:boundary], groups[boundary:]], askers)


def split_along(known: Condition, condition: Condition, askers: Askers) -> Split:
    """Two branches that part `known` at an edge of `condition`. A rule may be kept by both."""
    branches = _branches_along(known, condition)
    sides = [[[c for c in askers if not is_empty(c & branch)]] for branch in branches]
    return _shared(branches, sides, askers)


def _branches_along(known: Condition, condition: Condition) -> list[Condition]:
    if isinstance(condition, Categories):
        return [condition, ~condition]
    for cut in condition.cuts:
        low = Numbers.at_most(cut, condition.passes(cut) == condition.missing)
        if not (known & low).has_no_value and not (known & ~low).has_no_value:
            return [low, ~low]
    return [Numbers.at_most(math.inf), ~Numbers.at_most(math.inf)]


def _number_split(askers: Askers, counts: Ints) -> Split | None:
    spans = sorted(
        (c.cuts[0] if not c.lowest else -math.inf, _top(c), not c.lowest, c)
        for c in askers
        if isinstance(c, Numbers) and not c.has_no_value
    )
    groups: _Groups = []
    tops: list[float] = []
    for bottom, top, _, condition in spans:
        if groups and (bottom < tops[-1] or condition.lowest):
            groups[-1].append(condition)
            tops[-1] = max(tops[-1], top)
        else:
            groups.append([condition])
            tops.append(top)
    with_missing = [i for i, group in enumerate(groups) if any(c.missing for c in group)]
    only_missing = [condition for condition in askers if condition.has_no_value]
    if with_missing:
        groups[with_missing[0]] += only_missing
    elif only_missing and groups:
        with_missing, tops[-1] = [len(groups)], math.inf
        groups.append(only_missing)
    first, last = (with_missing[0], with_missing[-1]) if with_missing else (0, 0)
    boundaries = [index for index in range(1, len(groups)) if not first < index <= last]
    if not boundaries:
        return None
    boundary = _best_boundary(groups, boundaries, askers, counts)
    low = Numbers.at_most(tops[boundary - 1], last < boundary)
    return _shared([low, ~low], [groups[:boundary], groups[boundary:]], askers)


def _top(condition: Numbers) -> float:
    return math.inf if condition.passes(math.inf) else condition.cuts[-1]


def _category_groups(feature: Feature, askers: Askers) -> _Groups:
    """The conditions, grouped so that no value passes conditions of two groups."""
    conditions = [condition for condition in askers if isinstance(condition, Categories)]
    leader = list(range(len(conditions)))

    def find(index: int) -> int:
        while leader[index] != index:
            leader[index] = index = leader[leader[index]]
        return index

    owner: dict[Hashable, int] = {}
    for index, (listed, others, missing) in enumerate(conditions):
        members: list[Hashable] = [..., *(feature.codes.keys() - listed)] if others else [*listed]
        for member in [*members, None] if missing else members:
            one, other = sorted((find(index), find(owner.setdefault(member, index))))
            leader[other] = one
    groups: dict[int, list[Condition]] = {}
    for index, condition in enumerate(conditions):
        groups.setdefault(find(index), []).append(condition)
    return list(groups.values())


def _n_values(feature: Feature, condition: Condition) -> int:
    assert isinstance(condition, Categories)
    listed = len(condition.listed)
    return len(feature.values) - listed if condition.others else listed


def _one_branch_each(known: Condition, unions: list[Condition]) -> list[Condition]:
    sets = [union for union in unions if isinstance(union, Categories)]
    plain = Categories(
        frozenset().union(*(union.listed for union in sets if not union.others)),
        False,
        any(union.missing for union in sets),
    )
    rest = ~reduce(or_, (union for union in sets if union.others), plain)
    reachable = known & rest
    if reachable.missing or not reachable.has_no_value:
        return [*unions, rest]
    return [*unions[:-1], unions[-1] | rest]


def _best_boundary(
    groups: _Groups, boundaries: list[int] | range, askers: Askers, counts: Ints
) -> int:
    """Merged ranges hide which of several cuts a tree made first. Pruning needs a good guess.

    So prefer a cut that keeps the rules in their order, then the one that a learner would take.
    """
    if len(boundaries) == 1:
        return boundaries[0]
    if len(boundaries) > _MANY_CUTS:  # peeling one rule at a time would take quadratic time
        boundaries = boundaries[len(boundaries) // 4 : -len(boundaries) // 4]
    rules = [[rule for condition in group for rule in askers[condition]] for group in groups]
    latest = list(accumulate(map(max, rules), max))
    earliest = list(accumulate(map(min, reversed(rules)), min))[::-1]
    choices = np.array([b for b in boundaries if latest[b - 1] < earliest[b]] or boundaries)
    below = np.cumsum([counts[group].sum(axis=0) for group in rules], axis=0, dtype=np.float64)
    sides = np.stack([below[choices - 1], below[-1] - below[choices - 1]])
    purity = ((sides**2).sum(axis=2) / np.maximum(sides.sum(axis=2), 1)).sum(axis=0)
    best = choices[purity >= purity.max() - 1e-9]
    return int(best[len(best) // 2])
