"""`from_xgboost`, `from_lightgbm` and `from_catboost`: from a library's object, or its file.

The libraries are never imported to read a file, and nothing in a file is ever run.
"""

import io
import json
import os
import re
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from tree2rules.core.errors import ModelError
from tree2rules.core.rule import RuleSet
from tree2rules.files import decoded, read_bytes
from tree2rules.importers.catboost_json import class_names, read_catboost
from tree2rules.importers.ensemble import Ensemble, own_columns, read_carefully, rule_set_of
from tree2rules.importers.lightgbm_text import read_lightgbm
from tree2rules.importers.xgboost_json import read_xgboost
from tree2rules.logic.compile import compile_rules
from tree2rules.model import Model

_Names = Sequence[str] | None
_Labels = Sequence[Any] | None


def from_lightgbm(
    model: Any, *, feature_names: _Names = None, target: str = "target", classes: _Labels = None
) -> Model:
    """A Booster, a fitted wrapper, or the path of a text file."""
    classes = getattr(model, "classes_", None) if classes is None else classes
    return _model(lightgbm_ensemble(model), feature_names, target, classes)


def from_xgboost(
    model: Any,
    *,
    feature_names: _Names = None,
    target: str = "target",
    classes: _Labels = None,
    missing: float | None = None,
) -> Model:
    """A Booster, a fitted wrapper, or a path. Only a wrapper remembers its own `missing`."""
    return _model(xgboost_ensemble(model, missing), feature_names, target, classes)


def from_catboost(
    model: Any,
    *,
    feature_names: _Names = None,
    target: str = "target",
    classes: _Labels = None,
    data: Any = None,
) -> Model:
    """A fitted model, or the path of its JSON file. `data` gives the names of categories."""
    content = _catboost_content(model, data)
    ensemble = read_carefully(lambda: read_catboost(content), _named(model))
    if classes is None and ensemble.header.classes:
        classes = getattr(model, "classes_", None) if not _is_path(model) else class_names(content)
        classes = classes if classes is not None and len(classes) else None
    return _model(ensemble, feature_names, target, classes)


def lightgbm_ensemble(model: Any) -> Ensemble:
    if _is_path(model):
        text, is_classifier = decoded(read_bytes(model), model), None
    else:
        booster = _fitted(model, lambda: getattr(model, "booster_", model).model_to_string())
        text, is_classifier = (
            booster,
            hasattr(model, "classes_") if hasattr(model, "booster_") else None,
        )
    return read_carefully(lambda: read_lightgbm(text, is_classifier), _named(model))


def xgboost_ensemble(model: Any, missing: float | None = None) -> Ensemble:
    if _is_path(model):
        raw = read_bytes(model)
        return read_carefully(lambda: read_xgboost(_any_json(raw), None, missing), _named(model))
    is_wrapper = hasattr(model, "get_booster")
    booster = _fitted(model, model.get_booster) if is_wrapper else model
    content = json.loads(_fitted(model, lambda: booster.save_raw("json")))
    if is_wrapper:
        if callable(model.objective):
            raise ModelError("this model has an objective of its own. Train with a built-in one.")
        kind = "classifier" if hasattr(model, "classes_") else "regressor"
        content["learner"]["attributes"]["scikit_learn"] = kind
        missing = model.missing if missing is None else missing
    return read_carefully(lambda: read_xgboost(content, is_wrapper, missing), _named(model))


def catboost_ensemble(model: Any) -> Ensemble:
    return read_carefully(lambda: read_catboost(_catboost_content(model, None)), _named(model))


def _catboost_content(model: Any, data: Any) -> Any:
    if _is_path(model):
        if (raw := read_bytes(model)).startswith(b"CBM1"):
            raise ModelError(f"{model} is in CatBoost's binary form. Save it with format='json'.")
        try:
            return json.loads(raw)
        except (ValueError, RecursionError) as error:
            raise ModelError(f"{model} is damaged or cut short: {error}") from None
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.json")
        _fitted(model, lambda: model.save_model(str(path), format="json", pool=data))
        return json.loads(path.read_bytes())


def _any_json(raw: bytes) -> Any:
    if re.match(rb'\s*\{\s*"', raw):
        return json.loads(raw)
    import ubjson

    return ubjson.load(io.BytesIO(raw))


def library_of(content: bytes) -> str | None:
    """Which library saved a file, by its start."""
    if re.match(rb"(\xef\xbb\xbf)?tree\r?\nversion=", content):
        return "lightgbm"
    if re.match(
        rb'\{[Li]\x00*\x07learner|\s*\{\s*"learner"\s*:\s*\{\s*"(attributes|feature_)', content
    ):
        return "xgboost"
    is_json = re.match(rb'\s*\{\s*"(ctr_data|features_info|model_info|oblivious_trees)"', content)
    return "catboost" if is_json or content.startswith(b"CBM1") else None


def _is_path(model: object) -> bool:
    return isinstance(model, str | os.PathLike)


def _named(model: object) -> str:
    return str(model) if _is_path(model) else "the model"


def _fitted(model: object, ask: Any) -> Any:
    try:
        return ask()
    except Exception as error:  # each library has its own errors
        raise ModelError(
            f"cannot read this {type(model).__name__}. Is it fitted? {error}"
        ) from None


def _model(ensemble: Ensemble, names: _Names, target: str, classes: _Labels) -> Model:
    columns = own_columns(ensemble, names)
    return model_of_sum(rule_set_of(ensemble, columns, [c.name for c in columns], target, classes))


def model_of_sum(rule_set: RuleSet) -> Model:
    predictor = compile_rules(rule_set).without_untested_values()
    return Model(predictor, replace(rule_set, schema=predictor.schema, sum=predictor.sum))
