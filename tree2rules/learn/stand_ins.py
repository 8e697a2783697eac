"""Routes for the values that training never saw."""

from dataclasses import replace

import numpy as np

from tree2rules.core.schema import Feature
from tree2rules.core.tree import Tree
from tree2rules.data.examples import Examples
from tree2rules.learn.columns import SortedColumns


def with_stand_ins(examples: Examples, columns: SortedColumns) -> tuple[Feature, ...]:
    """An unseen category acts as the commonest; a gap where there were none, as the typical."""
    features = []
    for position, feature in enumerate(examples.schema.features):
        has_gaps = columns.has_gaps[position]
        if feature.is_number:
            median = columns.medians.item(position) + 0.0
            if not has_gaps and np.isfinite(median):
                feature = replace(feature, missing_as=median)
        elif feature.categories:
            codes = examples.matrix[:, position]
            rows = np.bincount(codes[codes == codes].astype(np.int64), minlength=1)
            commonest = feature.categories[rows.argmax()]
            feature = replace(
                feature, missing_as=None if has_gaps else commonest, unseen_as=commonest
            )
        features.append(feature)
    return tuple(features)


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
