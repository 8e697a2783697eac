"""scikit-learn's forests and gradient boosting."""

from typing import Any

import numpy as np

from tree2rules.core.errors import ModelError
from tree2rules.core.sums import Link
from tree2rules.importers.ensemble import ABOVE_ZERO, Ensemble, header_of
from tree2rules.importers.sklearn_tree import nodes_of
from tree2rules.importers.splits import CodeSplit, Nodes


def _names(estimator: Any) -> list[str]:
    return [f"x{n}" for n in range(estimator.n_features_in_)]


def forest(estimator: Any) -> Ensemble:
    is_classifier = hasattr(estimator, "classes_")
    if is_classifier and len(estimator.classes_) < 2:
        raise ModelError("this forest has seen only one class")
    score = None if is_classifier else 0
    trees = [nodes_of(tree.tree_, tree.tree_.value[:, 0], score) for tree in estimator.estimators_]
    header = header_of([0.0] * trees[0].points.shape[1], Link(), is_classifier, is_mean=True)
    return Ensemble(trees, header, _names(estimator), is_float32=True)


def gradient_boosting(estimator: Any) -> Ensemble:
    if estimator.init_ != "zero" and not type(estimator.init_).__name__.startswith("Dummy"):
        raise ModelError("this model starts from another model. Fit it again with init=None.")
    start = estimator._raw_predict_init(np.zeros((1, estimator.n_features_in_), np.float32))[0]
    trees = [
        nodes_of(tree.tree_, estimator.learning_rate * tree.tree_.value[:, 0], score)
        for by_class in estimator.estimators_
        for score, tree in enumerate(by_class)
    ]
    link, is_classifier = Link(), hasattr(estimator, "classes_")
    if is_classifier:
        slope = 2.0 if estimator.loss == "exponential" else 1.0
        link = Link("logistic" if len(start) == 1 else "softmax", slope)
    header = header_of(start, link, is_classifier, ABOVE_ZERO._replace(operator=">="))
    return Ensemble(trees, header, _names(estimator), is_float32=True)


def histogram_boosting(estimator: Any) -> Ensemble:
    # It moves the columns of categories to the front.
    is_category = estimator.is_categorical_
    is_category = np.zeros(estimator.n_features_in_, bool) if is_category is None else is_category
    order, categories = np.argsort(~is_category, kind="stable"), {}
    if is_category.any():
        found = estimator._preprocessor.named_transformers_["encoder"].categories_
        categories = {
            n: [v for v in listed if v == v and v is not None]
            for n, listed in zip(order.tolist(), found, strict=False)
        }
    trees = [
        _histogram_tree(tree, order, score)
        for by_class in estimator._predictors
        for score, tree in enumerate(by_class)
    ]
    links = {
        "IdentityLink": "identity",
        "LogLink": "exp",
        "LogitLink": "logistic",
        "MultinomialLogit": "softmax",
    }
    if (link := links.get(type(estimator._loss.link).__name__)) is None:
        raise ModelError("this model's loss is unknown. Fit it again with a built-in one.")
    start = np.ravel(estimator._baseline_prediction).tolist()
    header = header_of(start, Link(link), hasattr(estimator, "classes_"), ABOVE_ZERO)
    return Ensemble(trees, header, _names(estimator), False, categories, np.nan)


def _histogram_tree(tree: Any, order: Any, score: int) -> Nodes:
    nodes, code_splits = tree.nodes, {}
    is_leaf = nodes["is_leaf"].astype(bool)
    for node in np.flatnonzero(nodes["is_categorical"].astype(bool) & ~is_leaf).tolist():
        words = tree.raw_left_cat_bitsets[nodes["bitset_idx"][node]].astype("<u4")
        codes = np.flatnonzero(np.unpackbits(words.view(np.uint8), bitorder="little"))
        code_splits[node] = CodeSplit(frozenset(codes.tolist()), True)
    left, right = (np.where(is_leaf, -1, nodes[key].astype(np.int64)) for key in ("left", "right"))
    missing_left, points = nodes["missing_go_to_left"].astype(bool), nodes["value"][:, None]
    column = order[nodes["feature_idx"]]
    return Nodes(
        left, right, column, nodes["num_threshold"], missing_left, points, score, code_splits
    )
