"""A tree in the textbook form: {feature: {value: subtree or outcome}}."""

from typing import Any

from tree2rules.core.condition import Categories, number_text
from tree2rules.core.errors import ExportError
from tree2rules.core.predictor import Predictor
from tree2rules.targets.program import require_plain_features


def to_dict(predictor: Predictor) -> Any:
    """A key of None gives the branch of a missing value, where training learned one."""
    if predictor.router.overrides or predictor.sum:
        raise ExportError("only a tree can be a nested dict, and these rules overlap or add up")
    require_plain_features(predictor, "a nested dict")
    tree, built = predictor.router.tree, dict[int, Any]()
    for node, region in reversed(list(tree.walk())):
        if tree.is_leaf[node]:
            built[node] = predictor.outcomes[predictor.router.slot_at.item(node)]
            continue
        feature, branches = tree.features[tree.feature.item(node)], dict[Any, Any]()
        children, known = [built.pop(n) for n in tree.children(node)], region.get(feature.name)
        if feature.is_number:
            limit = number_text(tree.threshold.item(node))
            branches = {f"<= {limit}": children[0], f"> {limit}": children[1]}
        routes = tree.routes[tree.route_start[node] :][: len(feature.values)].tolist()
        for value, branch in zip(feature.values, routes, strict=True):
            if not isinstance(known, Categories) or known.passes(value):
                branches[value] = children[branch]
        if feature.missing_as is None and (known is None or known.missing):
            branches[None] = children[tree.missing_branch.item(node)]
        built[node] = {feature.name: branches}
    return built[0]
