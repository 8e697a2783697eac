"""XGBoost's JSON file."""

import json
import math
from itertools import pairwise
from typing import Any

import numpy as np

from tree2rules.core.errors import ModelError
from tree2rules.core.rounding import last_passing
from tree2rules.core.sums import Link
from tree2rules.importers.ensemble import ABOVE_ZERO, Ensemble, header_of, numbers_rounding_to
from tree2rules.importers.splits import CodeSplit, Nodes

_LINKS = {
    "identity": "reg:squarederror reg:squaredlogerror reg:pseudohubererror reg:absoluteerror "
    "reg:quantileerror binary:logitraw rank:pairwise rank:ndcg rank:map",
    "logistic": "binary:logistic reg:logistic",
    "exp": "count:poisson reg:gamma reg:tweedie survival:cox",
    "softmax": "multi:softprob multi:softmax",
    "step": "binary:hinge",
}


def read_xgboost(
    content: Any, stops_at_best: bool | None = None, missing: float | None = None
) -> Ensemble:
    """The scikit-learn wrapper stops at the best round, and a Booster uses every round."""
    learner = content["learner"]
    booster, attributes = learner["gradient_booster"], learner.get("attributes", {})
    if booster["name"] == "gblinear":
        raise ModelError("this is a linear model. Train with booster='gbtree'.")
    objective = learner["objective"]["name"]
    link = next((name for name, known in _LINKS.items() if objective in known.split()), None)
    if link is None:
        raise ModelError(f"the objective {objective!r} is unknown. Train with a built-in one.")
    model, settings = booster.get("gbtree", booster)["model"], learner["learner_model_param"]
    n_trees = len(model["trees"])
    is_wrapper = "scikit_learn" in attributes
    if (is_wrapper if stops_at_best is None else stops_at_best) and "best_iteration" in attributes:
        n_trees = model["iteration_indptr"][int(attributes["best_iteration"]) + 1]
    weights = booster.get("weight_drop", [1] * n_trees)
    trees = [_tree(model["trees"][n], model["tree_info"][n], weights[n]) for n in range(n_trees)]
    size = max(int(settings["num_class"]), int(settings.get("num_target", 1)))
    if size > 1 and link != "softmax":
        raise ModelError("a model predicts one target, and this one has several. Fit one for each.")
    start = _start(np.resize(np.array(json.loads(settings["base_score"]), np.float32), size), link)
    is_classifier = link == "softmax" or objective in ("binary:logistic", "binary:hinge")
    is_classifier &= "regressor" not in attributes.get("scikit_learn", "") or link == "softmax"
    decision = ABOVE_ZERO._replace(limit=_above_half() if link == "logistic" else 0.0)
    header = header_of(start.tolist(), Link(link), is_classifier, decision, is_float32=True)
    names = learner.get("feature_names") or [f"x{n}" for n in range(int(settings["num_feature"]))]
    blanks = None if missing is None or math.isnan(missing) else numbers_rounding_to(missing)
    return Ensemble(trees, header, names, True, _categories(model, names), missing=blanks)


def _start(base: Any, link: str) -> Any:
    """The file has it on the scale of the output. Each step is rounded to float32."""
    if link == "logistic":
        return -np.log((1 / base - 1).astype(np.float64)).astype(np.float32)
    return np.log(base.astype(np.float64)).astype(np.float32) if link == "exp" else base


def _above_half() -> float:
    """XGBoost's label comes from a float32 probability, which is 0.5 for scores up to this."""

    def is_at_most_half(scores: Any) -> Any:
        odds = np.exp(-scores.astype(np.float32).astype(np.float64)).astype(np.float32)
        return 1 / (1 + odds) <= 0.5

    return float(np.float32(last_passing(is_at_most_half, 1).item()))


def _categories(model: Any, names: list[str]) -> dict[int, Any]:
    found: dict[int, Any] = {}
    for position, listed in enumerate(model.get("cats", {}).get("enc", [])):
        values = list(listed["values"])
        if "offsets" not in listed:
            found[position] = values
        elif any(not 0 <= byte < 128 for byte in values):
            raise ModelError(
                f"XGBoost has damaged the names of the categories of {names[position]!r}, which "
                "are not all ASCII. Train with ASCII names, or with whole numbers as categories."
            )
        elif values:
            found[position] = [bytes(values[a:b]).decode() for a, b in pairwise(listed["offsets"])]
    return {position: values for position, values in found.items() if values}


def _tree(tree: Any, score: int, weight: float) -> Nodes:
    if int(tree["tree_param"].get("size_leaf_vector", 1)) > 1:
        raise ModelError("its leaves are vectors. Train with multi_strategy='one_output_per_tree'.")
    numbers = np.array([math.nan if n is None else n for n in tree["split_conditions"]], np.float32)
    below = np.nextafter(numbers, np.float32(-np.inf)).astype(np.float64)  # it tests <, not <=
    code_splits, codes = {}, list(tree.get("categories", []))
    segments = (tree.get(f"categories_{key}", []) for key in ("nodes", "segments", "sizes"))
    for node, first, size in zip(*segments, strict=True):
        code_splits[node], below[node] = CodeSplit(frozenset(codes[first : first + size]), False), 0
    left, right, column, missing_left = (
        np.array(list(tree[key]), np.int64)
        for key in ("left_children", "right_children", "split_indices", "default_left")
    )
    if len({part.size for part in (left, right, column, missing_left, numbers)}) > 1:
        raise ValueError("a tree's lists differ in length")
    points = (numbers * np.float32(weight)).astype(np.float64)[:, None]
    return Nodes(left, right, column, below, missing_left.astype(bool), points, score, code_splits)
