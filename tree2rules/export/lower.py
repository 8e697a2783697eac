"""A decider as a flat list of steps that any language with `if` can print.

At each split the smaller sides come first and the largest carries on in the same block, so blocks
nest at most log2(leaves) deep however deep the tree is.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tree2rules.core.condition import Categories, Condition, is_empty
from tree2rules.core.decider import Decider
from tree2rules.core.rule import AnyOf, Test
from tree2rules.core.tree import Ints, Tree


class Ask(NamedTuple):
    """A condition on a feature. Earlier tests may have ruled out a missing value."""

    feature: int
    condition: Condition
    may_be_missing: bool = True


class Either(NamedTuple):
    options: tuple["Asks", ...]


Asks = tuple[Ask | Either, ...]


class Step(NamedTuple):
    """If all of `asks` hold, give `result` or, if that is None, enter a block one level deeper.

    A step that asks nothing ends its block.
    """

    depth: int
    asks: Asks
    result: int | None


def asks_of(test: Test, positions: dict[str, int]) -> Asks:
    return tuple(
        Either(tuple(asks_of(option, positions) for option in part.options))
        if isinstance(part, AnyOf)
        else Ask(positions[part.feature], part.condition)
        for part in test
    )


def lower_values(
    decider: Decider, values: NDArray[Any], max_depth: int = 1 << 30
) -> tuple[list[Step], list[Any]]:
    """Steps whose results are positions in a list of the distinct values, one given per rule."""
    distinct, results = np.unique(values, return_inverse=True)
    return lower(decider, results, max_depth), distinct.tolist()


def lower(decider: Decider, results: Ints, max_depth: int = 1 << 30) -> list[Step]:
    """`results` has a number for each rule. Tests between equal results are left out."""
    steps = [
        Step(0, asks_of(test, decider.schema.positions), results.item(rule))
        for rule, test in decider.overrides
    ]
    tree, result_at = _merged(
        decider.tree, results[np.where(decider.tree.is_leaf, decider.rule_at, 0)]
    )
    sizes = tree.summed_up(tree.is_leaf.astype(np.int64)).tolist()
    features = tree.feature.tolist()
    # A node, what is known on the way to it, its block's depth, and the asks that lead into it.
    # Past `max_depth` no block is opened: those asks are repeated in each step instead.
    stack: list[tuple[int, dict[int, Condition], int, Asks, bool]] = [(0, {}, 0, (), False)]
    while stack:
        node, region, depth, asks, is_side = stack.pop()
        feature = features[node]
        if feature < 0:
            if (
                not asks and steps and steps[-1].result is None
            ):  # its other branches are unreachable
                depth, asks, _ = steps.pop()
            steps.append(Step(depth, asks, result_at[node]))
            continue
        if is_side and depth < max_depth:
            steps.append(Step(depth, asks, None))
            depth, asks = depth + 1, ()
        known = region.get(feature)
        *sides, rest = _branches(tree, node, known, result_at, sizes)
        stack.append((rest.node, {**region, feature: rest.reaching}, depth, asks, False))
        for side in reversed(sides):
            ask = Ask(feature, side.asked, known is None or known.missing)
            stack.append((side.node, {**region, feature: side.reaching}, depth, (*asks, ask), True))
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
    tree, kept = tree.rebuilt(lowest == highest)
    return tree, lowest[kept].tolist()
