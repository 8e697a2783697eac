"""CatBoost's JSON file."""

import json
from collections import deque
from typing import Any

import numpy as np

from tree2rules.core.errors import ModelError
from tree2rules.core.sums import Link
from tree2rules.importers.ensemble import ABOVE_HALF, ABOVE_ZERO, Ensemble, header_of
from tree2rules.importers.splits import CodeSplit, Nodes

_LINKS = {
    "identity": "RMSE MAE MAPE Quantile Huber Lq Expectile LogCosh",
    "logistic": "Logloss CrossEntropy MultiClassOneVsAll",
    "softmax": "MultiClass",
    "exp": "Poisson Tweedie",
}


def _decoded(value: Any) -> Any:
    return json.loads(value) if isinstance(value, str) else value


def class_names(content: Any) -> list[Any] | None:
    return _decoded(content["model_info"].get("class_params", {})).get("class_names") or None


def read_catboost(content: Any) -> Ensemble:
    info, features = content["model_info"], content["features_info"]
    loss = _decoded(info["params"])["loss_function"]["type"]
    link = next((name for name, known in _LINKS.items() if loss in known.split()), None)
    if link is None:
        raise ModelError(f"the loss {loss!r} is unknown. Train with a common built-in one.")
    scale, bias = content["scale_and_bias"]
    bias = np.atleast_1d(bias).astype(float).tolist()
    reader = _TreeReader(features, len(bias))
    trees = [reader.symmetric(tree) for tree in content.get("oblivious_trees", ())]
    trees += [reader.nested(tree) for tree in content.get("trees", ())]
    if not trees:
        raise ValueError("it has no trees")
    decision = ABOVE_ZERO
    if (limit := float(info.get("binclass_probability_threshold", 0.5))) != 0.5:
        decision = ABOVE_HALF._replace(limit=limit)
    header = header_of(
        [0.0] * len(bias),
        Link(link),
        link in ("logistic", "softmax"),
        decision,
        times=float(scale),
        plus=tuple(bias) if any(bias) else None,
    )
    listed = [*features.get("float_features", ()), *features.get("categorical_features", ())]
    by_column = {entry["flat_feature_index"]: entry.get("feature_id", "") for entry in listed}
    names = [by_column.get(n, "") for n in range(max(by_column) + 1)]
    names = [name if name and name != str(n) else f"x{n}" for n, name in enumerate(names)]
    categories: Any = {column: list(known.values()) for column, known in reader.categories.items()}
    return Ensemble(trees, header, names, True, categories)


class _TreeReader:
    def __init__(self, features: Any, n_scores: int) -> None:
        self._features, self._n_scores = features, n_scores
        self._names = {e["hash"] % 2**32: e["value"] for e in features.get("cat_features_hash", ())}
        self.categories: dict[int, dict[int, str]] = {}  # for each column: by hash, in code order

    def symmetric(self, tree: Any) -> Nodes:
        """Split d gives bit d of the leaf's number."""
        splits, values = tree["splits"] or [], np.reshape(tree["leaf_values"], (-1, self._n_scores))
        level = [{"value": row} for row in values.tolist()]
        for split in splits:
            pairs = zip(level[::2], level[1::2], strict=True)
            level = [{"split": split, "left": left, "right": right} for left, right in pairs]
        (root,) = level
        return self.nested(root)

    def nested(self, root: Any) -> Nodes:
        rows, points, code_splits, queue = [], [], {}, deque([root])
        while queue:
            node = queue.popleft()
            points.append(np.resize(node.get("value", 0.0), self._n_scores))
            if "split" not in node:
                rows.append((-1, -1, 0, 0.0, False))
                continue
            column, threshold, missing_left, codes = self._split(node["split"])
            if codes:
                code_splits[len(rows)] = codes
            left = len(rows) + len(queue) + 1
            rows.append((left, left + 1, column, threshold, missing_left))
            queue += [node["left"], node["right"]]
        left_children, right_children, columns, thresholds, sides = map(
            np.array, zip(*rows, strict=True)
        )
        score = 0 if self._n_scores == 1 else None
        return Nodes(
            left_children,
            right_children,
            columns,
            thresholds,
            sides,
            np.array(points, float),
            score,
            code_splits,
        )

    def _split(self, split: Any) -> tuple[int, float, bool, CodeSplit | None]:
        if split["split_type"] == "FloatFeature":
            feature = self._features["float_features"][split["float_feature_index"]]
            missing_left = feature.get("nan_value_treatment") != "AsTrue"
            return (
                feature["flat_feature_index"],
                float(np.float32(split["border"])),
                missing_left,
                None,
            )
        if split["split_type"] != "OneHotFeature":
            raise ModelError(
                "this model splits on statistics of categories, which rules cannot hold. "
                "Train with one_hot_max_size=255, and without text features."
            )
        if (key := split["value"] % 2**32) not in self._names:
            raise ModelError(
                "CatBoost keeps only hashes of categories. Pass data= with rows that have them "
                "all, or save the file with save_model(path, format='json', pool=pool)."
            )
        column = self._features["categorical_features"][split["cat_feature_index"]][
            "flat_feature_index"
        ]
        known = self.categories.setdefault(column, {})
        known.setdefault(key, self._names[key])
        return column, 0.0, True, CodeSplit(frozenset([list(known).index(key)]), False)
