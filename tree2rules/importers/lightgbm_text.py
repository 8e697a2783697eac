"""LightGBM's text file."""

import json
import re
from typing import Any

import numpy as np

from tree2rules.core.condition import Numbers, just_above, just_below
from tree2rules.core.errors import ModelError
from tree2rules.core.sums import Link
from tree2rules.importers.ensemble import Ensemble, header_of
from tree2rules.importers.splits import CodeSplit, Nodes

_NEAR_ZERO = float(np.float32(1e-35))  # LightGBM takes anything as small for zero
_ZEROS = Numbers((just_below(-_NEAR_ZERO), _NEAR_ZERO), False, False)
_BLANK_IS_ZERO, _ZERO_IS_BLANK = 0, 1
_LINKS = {
    "identity": "regression regression_l1 huber fair quantile mape lambdarank rank_xendcg",
    "exp": "poisson gamma tweedie",
    "logistic": "binary multiclassova cross_entropy",
    "softmax": "multiclass",
    "softplus": "cross_entropy_lambda",
}


def _fields(block: str) -> dict[str, str]:
    return dict(line.partition("=")[::2] for line in block.splitlines())


def read_lightgbm(text: str, is_classifier: bool | None = None) -> Ensemble:
    body, is_whole, ending = text.replace("\r\n", "\n").partition("\nend of trees")
    if not is_whole or ("pandas_categorical:" not in ending and "end of parameters" not in ending):
        raise ValueError("it stops before its end")
    first, *blocks = map(_fields, body.split("\nTree="))
    objective, *settings = first.get("objective", "custom").split()
    link = next((name for name, known in _LINKS.items() if objective in known.split()), None)
    if link is None:
        raise ModelError(f"the objective {objective!r} is unknown. Train with a built-in one.")
    slope = next((float(s[8:]) for s in settings if s.startswith("sigmoid:")), 1.0)
    size = int(first["num_tree_per_iteration"])
    if is_classifier is None:
        is_classifier = objective == "binary" or size > 1
    is_mean = "average_output" in first
    header = header_of(
        [0.0] * size,
        Link("square" if "sqrt" in settings else link, slope),
        is_classifier,
        is_mean=is_mean,
    )
    trees = [_tree(block, number % size) for number, block in enumerate(blocks)]
    if not trees or len(trees) != len(first["tree_sizes"].split()):
        raise ValueError("trees are missing")
    names = first["feature_names"].split(" ")
    names = [f"x{n}" for n in range(len(names))] if names[0] == "Column_0" else names
    return Ensemble(trees, header, names, categories=_categories(first, ending))


def _categories(first: dict[str, str], ending: str) -> dict[int, Any]:
    """The file lists the categories of each pandas column, but not whose they are."""
    line = re.search(r"(?m)^pandas_categorical:(.*)", ending)
    if not (lists := line and json.loads(line[1])):
        return {}
    named = re.search(r"(?m)^\[categorical_feature: ([\d,]+)\]", ending)
    infos = first["feature_infos"].split(" ")
    columns = [n for n, info in enumerate(infos) if info != "none" and not info.startswith("[")]
    columns = sorted(map(int, named[1].split(","))) if named else columns
    if len(columns) != len(lists):
        raise ModelError(
            "the file does not tell which columns its lists of categories belong to. Train with "
            "unordered pandas categories only, and give ordered ones as their codes."
        )
    return dict(zip(columns, lists, strict=True))


def _tree(fields: dict[str, str], score: int) -> Nodes:
    def numbers(key: str, kind: type) -> Any:
        return np.array(fields.get(key, "").split(), kind)

    if fields.get("is_linear") == "1":
        raise ModelError("its leaves are linear models. Train again with linear_tree=False.")
    values, kinds = numbers("leaf_value", float), numbers("decision_type", int)
    n_splits, thresholds = len(values) - 1, numbers("threshold", float)
    missing_kind, is_category = kinds >> 2 & 3, (kinds & 1).astype(bool)
    code_splits, bounds, words = (
        {},
        numbers("cat_boundaries", int),
        numbers("cat_threshold", np.uint32),
    )
    for node in np.flatnonzero(is_category).tolist():
        bits = words[bounds[int(thresholds[node])] : bounds[int(thresholds[node]) + 1]].view(
            np.uint8
        )
        codes = frozenset(np.flatnonzero(np.unpackbits(bits, bitorder="little")).tolist())
        code_splits[node] = CodeSplit(codes, True, just_above(-1.0))
    missing_left = (
        np.where(missing_kind == _BLANK_IS_ZERO, thresholds >= 0, kinds & 2 > 0) & ~is_category
    )
    is_near_zero = (thresholds >= -_NEAR_ZERO) & (thresholds < _NEAR_ZERO)
    thresholds = np.where(is_near_zero, np.where(thresholds < 0, *_ZEROS.cuts), thresholds)
    zeros = np.flatnonzero((missing_kind == _ZERO_IS_BLANK) & ~is_category).tolist()

    def with_leaves(of_splits: Any, filler: float) -> Any:
        if len(of_splits) != n_splits:
            raise ValueError("a tree's lists differ in length")
        return np.append(of_splits, np.full(len(values), filler, of_splits.dtype))

    left, right = (numbers(key, int) for key in ("left_child", "right_child"))
    return Nodes(
        with_leaves(np.where(left < 0, n_splits + ~left, left), -1),
        with_leaves(np.where(right < 0, n_splits + ~right, right), -1),
        with_leaves(numbers("split_feature", int), 0),
        with_leaves(thresholds, 0),
        with_leaves(missing_left, False),
        np.append(np.zeros(n_splits), values)[:, None],
        score,
        code_splits,
        dict.fromkeys(zeros, _ZEROS),
    )
