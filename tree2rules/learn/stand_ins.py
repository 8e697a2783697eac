"""Routes for the values that training never saw."""

from dataclasses import replace

import numpy as np

from tree2rules.core.schema import Feature
from tree2rules.core.tree import Floats, Tree
from tree2rules.data.examples import Examples


def with_stand_ins(examples: Examples, medians: Floats | None = None) -> tuple[Feature, ...]:
    """An unseen category acts as the commonest; a gap where there were none, as the typical.

    A caller that has sorted the columns can give their `medians`, with NaN for those with gaps.
    """
    features = []
    for position, feature in enumerate(examples.schema.features):
        cells = examples.matrix[:, position]
        if feature.is_number:
            median = _lower_median(cells) if medians is None else medians[position]
            if np.isfinite(median) and feature.kind != "comparison":
                feature = replace(feature, missing_as=float(median) + 0.0)
        elif feature.categories:
            rows = np.bincount(cells[cells == cells].astype(np.int64), minlength=1)
            has_gaps = rows.sum() < len(cells)
            commonest = feature.categories[rows.argmax()]
            unseen_as = None if feature.kind == "flag" else commonest
            feature = replace(
                feature, missing_as=None if has_gaps else commonest, unseen_as=unseen_as
            )
        features.append(feature)
    return tuple(features)


def _lower_median(cells: Floats) -> float:
    """NaN if there are gaps."""
    middle = (len(cells) - 1) // 2
    return np.nan if np.isnan(cells).any() else np.partition(cells, middle).item(middle)


def follow_stand_ins(tree: Tree, features: tuple[Feature, ...]) -> Tree:
    """Send missing and unseen values wherever their stand-ins go."""

    def cells(stand_ins: list[object]) -> np.ndarray:
        numbers = [
            np.nan if value is None else value if feature.is_number else feature.codes[value]  # type: ignore[index]
            for feature, value in zip(features, stand_ins, strict=True)
        ]
        return np.array([*numbers, np.nan])[tree.feature]

    missing = cells([feature.missing_as for feature in features])
    unseen = cells([feature.unseen_as for feature in features])
    start, routes = tree.route_start, tree.routes.copy()
    missing_branch = np.where(np.isnan(missing), tree.missing_branch, missing > tree.threshold)
    nodes = np.flatnonzero((start >= 0) & ~np.isnan(missing))
    missing_branch[nodes] = routes[start[nodes] + missing[nodes].astype(np.int64)]
    nodes = np.flatnonzero(~np.isnan(unseen))
    last = start[nodes] + tree.route_length[nodes] - 1
    routes[last] = routes[start[nodes] + unseen[nodes].astype(np.int64)]
    return replace(tree, features=features, missing_branch=missing_branch, routes=routes)
