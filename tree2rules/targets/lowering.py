"""A router as a flat list of statements that any language with `if` can print.

At each split the smaller sides come first and the largest carries on in the same block, so blocks
nest at most log2(leaves) deep however deep the tree is.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tree2rules.core.condition import Categories, Condition, is_empty
from tree2rules.core.router import Router
from tree2rules.core.rule import AnyOf, Test
from tree2rules.core.tree import Ints, Tree


class FeatureTest(NamedTuple):
    """A condition on a feature. Earlier tests may have ruled out a missing value."""

    feature: int
    condition: Condition
    may_be_missing: bool = True


class Either(NamedTuple):
    options: tuple["Tests", ...]


Tests = tuple[FeatureTest | Either, ...]


class Statement(NamedTuple):
    """If all of `tests` hold, give `result` or, if that is None, enter a block one level deeper.

    A statement without tests ends its block.
    """

    depth: int
    tests: Tests
    result: int | None


def tests_of(test: Test, positions: dict[str, int]) -> Tests:
    return tuple(
        Either(tuple(tests_of(option, positions) for option in part.options))
        if isinstance(part, AnyOf)
        else FeatureTest(positions[part.feature], part.condition)
        for part in test
    )


def lower_values(
    router: Router, values: NDArray[Any], max_depth: int = 1 << 30
) -> tuple[list[Statement], list[Any]]:
    """Statements whose results are positions in a list of the distinct values of the slots."""
    distinct, results = np.unique(values, return_inverse=True, axis=0 if values.ndim > 1 else None)
    return lower(router, results.ravel(), max_depth), distinct.tolist()


def lower(router: Router, results: Ints, max_depth: int = 1 << 30) -> list[Statement]:
    """`results` has a number for each slot. Tests between equal results are left out."""
    positions = {f.name: n for n, f in enumerate(router.tree.features)} if router.overrides else {}
    steps = [
        Statement(0, tests_of(test, positions), results.item(slot))
        for slot, test in router.overrides
    ]
    tree, result_at = _merged(router.tree, results[router.slot_at * router.tree.is_leaf])
    sizes = tree.summed_up(tree.is_leaf.astype(np.int64)).tolist()
    features = tree.feature.tolist()
    # A node, what is known on the way to it, its block's depth, and the tests that lead into it.
    # Past `max_depth` no block is opened: those tests are repeated in each step instead.
    stack: list[tuple[int, dict[int, Condition], int, Tests, bool]] = [(0, {}, 0, (), False)]
    while stack:
        node, region, depth, tests, is_side = stack.pop()
        feature = features[node]
        if feature < 0:
            if not tests and steps and steps[-1].result is None:  # no other branch is reachable
                depth, tests, _ = steps.pop()
            steps.append(Statement(depth, tests, result_at[node]))
            continue
        if is_side and depth < max_depth:
            steps.append(Statement(depth, tests, None))
            depth, tests = depth + 1, ()
        known = region.get(feature)
        *sides, rest = _branches(tree, node, known, result_at, sizes)
        stack.append((rest.node, {**region, feature: rest.reaching}, depth, tests, False))
        for side in reversed(sides):
            ask = FeatureTest(feature, side.asked, known is None or known.missing)
            stack.append(
                (side.node, {**region, feature: side.reaching}, depth, (*tests, ask), True)
            )
    return steps


class _Branch(NamedTuple):
    size: int
    is_costly: tuple[bool, bool]  # asking for missing or unlisted values takes more words
    node: int
    asked: Condition
    reaching: Condition


def _branches(
    tree: Tree, node: int, known: Condition | None, result_at: Sequence[int], sizes: Sequence[int]
) -> list[_Branch]:
    """The branches that a row can take, the largest last. Leaves with one result are joined."""
    conditions = dict(zip(tree.children(node), tree.branch_conditions(node), strict=True))
    if len(conditions) > 2:
        alike: dict[int, list[int]] = {}
        for child in conditions:
            alike.setdefault(result_at[child] if sizes[child] == 1 else ~child, []).append(child)
        conditions = {group[0]: _union([conditions[c] for c in group]) for group in alike.values()}
    branches = []
    for child, asked in conditions.items():
        reaching = asked if known is None else known & asked
        if is_empty(reaching):
            continue
        others = False
        if isinstance(reaching, Categories):
            asked = asked if reaching.others else reaching
            others = reaching.others
        branches.append(_Branch(sizes[child], (reaching.missing, others), child, asked, reaching))
    return sorted(branches)


def _union(conditions: list[Any]) -> Condition:
    listed = frozenset().union(*(c.listed for c in conditions if not c.others))
    union = Categories(listed, False, any(condition.missing for condition in conditions))
    return next((union | condition for condition in conditions if condition.others), union)


def _merged(tree: Tree, result_at: Ints) -> tuple[Tree, list[int]]:
    lowest = np.where(tree.is_leaf, result_at, np.iinfo(np.int64).max)
    highest = np.where(tree.is_leaf, result_at, -1)
    for level in tree.levels[:0:-1]:
        np.minimum.at(lowest, tree.parent[level], lowest[level].copy())
        np.maximum.at(highest, tree.parent[level], highest[level].copy())
    if not ((lowest == highest) & ~tree.is_leaf).any():
        return tree, lowest.tolist()
    tree, kept = tree.rebuilt(lowest == highest)
    return tree, lowest[kept].tolist()
