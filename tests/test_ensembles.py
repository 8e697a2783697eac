"""Forests and boosted models give their own library's answers."""

from pathlib import Path

import lightgbm as lgb
import numpy as np
import pytest
from sklearn import ensemble
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import tree2rules as t2r
from tests.support.ensembles import loans, near_thresholds

boosters = pytest.mark.engines  # XGBoost and CatBoost are too large for the test extra
SMALL = {"n_estimators": 6, "num_leaves": 7, "verbose": -1, "min_data_per_group": 5, "n_jobs": 1}


def check(model, fitted, frame, raw=None, tolerance=1e-14):
    rows = near_thresholds(model, frame)
    if raw:
        assert np.array_equal(model.predict_score(rows), raw(rows))
    if model.classes:
        assert model.predict(rows).tolist() == np.ravel(fitted.predict(rows)).tolist()
        assert np.allclose(model.predict_proba(rows), fitted.predict_proba(rows), 0, tolerance)
    else:
        assert np.allclose(model.predict(rows), fitted.predict(rows), tolerance, 0)
    for again in (t2r.parse(model.to_text()), t2r.from_json(model.to_json())):
        assert np.array_equal(again.predict_score(rows), model.predict_score(rows))
        assert np.array_equal(again.predict(rows), model.predict(rows))


@pytest.mark.parametrize("task", ["two", "three", "amount"])
def test_scikit_learn(task):
    (frame, targets), ending = loans(), "Regressor" if task == "amount" else "Classifier"
    steps = make_column_transformer((OneHotEncoder(), ["zone"]), (StandardScaler(), ["a", "b"]))
    forest = getattr(ensemble, f"RandomForest{ending}")(4, max_depth=4, random_state=0)
    piped = make_pipeline(steps, forest).fit(frame, targets[task])
    check(t2r.from_sklearn(piped), piped, frame)
    fitted = getattr(ensemble, f"HistGradientBoosting{ending}")(max_iter=4, max_leaf_nodes=6)
    fitted.fit(frame, targets[task])
    check(
        t2r.from_sklearn(fitted),
        fitted,
        frame,
        getattr(fitted, "decision_function", fitted.predict),
    )
    full = frame[["a", "b"]].fillna(0)
    fitted = getattr(ensemble, f"GradientBoosting{ending}")(n_estimators=4).fit(full, targets[task])
    raw = getattr(fitted, "decision_function", fitted.predict)
    assert np.array_equal(t2r.from_sklearn(fitted).predict_score(full), raw(full))


@pytest.mark.parametrize(
    ("task", "options"),
    [
        ("two", {}),
        ("two", {"sigmoid": 2, "zero_as_missing": True}),
        ("two", {"boosting_type": "dart", "use_missing": False}),
        ("three", {}),
        ("amount", {"objective": "poisson"}),
        ("amount", {"reg_sqrt": True}),
    ],
)
def test_lightgbm(task, options, tmp_path):
    frame, targets = loans()
    kind = lgb.LGBMRegressor if task == "amount" else lgb.LGBMClassifier
    fitted = kind(**SMALL, **options).fit(frame, targets[task])
    check(
        t2r.from_lightgbm(fitted), fitted, frame, lambda rows: fitted.predict(rows, raw_score=True)
    )
    fitted.booster_.save_model(path := tmp_path / "model.txt")
    assert t2r.load(path).to_json() == t2r.from_lightgbm(fitted).to_json()
    assert t2r.from_sklearn(fitted).to_json() == t2r.from_lightgbm(fitted).to_json()


def test_lightgbm_with_codes_for_categories_and_as_a_forest():
    X, y = np.c_[[0.0, 1.0] * 40], [10, 0] * 40
    options = SMALL | {"n_estimators": 1, "learning_rate": 1, "cat_smooth": 0, "cat_l2": 0}
    fitted = lgb.LGBMRegressor(**options).fit(X, y, categorical_feature=[0])
    rows = np.c_[[np.nan, -1, 7, -0.5, 0.9, 1]]
    assert t2r.from_lightgbm(fitted).predict(rows).tolist() == fitted.predict(rows).tolist()
    frame, targets = loans()
    forest = lgb.LGBMClassifier(**SMALL, boosting_type="rf", subsample=0.5, subsample_freq=1)
    check(t2r.from_lightgbm(forest.fit(frame, targets["two"])), forest, frame)


def test_what_cannot_be_exact_or_is_damaged_is_refused(cli):
    frame, targets = loans(categories=False)
    with pytest.raises(t2r.ModelError, match="linear_tree=False"):
        t2r.from_lightgbm(
            lgb.LGBMRegressor(**SMALL, linear_tree=True).fit(frame, targets["amount"])
        )
    text = lgb.LGBMRegressor(**SMALL).fit(frame, targets["amount"]).booster_.model_to_string()
    for damaged in (
        text[:900],
        text.replace("left_child=", "left_child=0 "),
        text.replace("right_child=", "x="),
    ):
        Path("m.txt").write_text(damaged)
        assert "damaged" in cli("export", "m.txt").err


@boosters
@pytest.mark.parametrize(
    ("task", "options"),
    [
        ("two", {}),
        ("two", {"missing": 2.0, "num_parallel_tree": 2}),
        ("three", {}),
        ("amount", {"objective": "reg:gamma"}),
        ("amount", {"booster": "dart", "rate_drop": 0.5}),
    ],
)
def test_xgboost(task, options, tmp_path):
    import xgboost as xgb

    frame, targets = loans(categories="missing" not in options)
    kind = xgb.XGBRegressor if task == "amount" else xgb.XGBClassifier
    fitted = kind(n_estimators=6, max_depth=3, enable_categorical=True, **options).fit(
        frame, targets[task]
    )
    margin = None if "booster" in options else lambda rows: fitted.predict(rows, output_margin=True)
    check(model := t2r.from_xgboost(fitted), fitted, frame, margin, 2e-6)
    for ending in ("json", "ubj"):
        fitted.save_model(path := tmp_path / f"model.{ending}")
        loaded = t2r.from_xgboost(path, missing=2.0) if "missing" in options else t2r.load(path)
        assert loaded.to_json() == model.to_json()
        path.write_bytes(path.read_bytes()[:700])
        with pytest.raises(t2r.ModelError, match="damaged"):
            t2r.load(path)


@boosters
def test_xgboost_stops_early_as_each_interface_does():
    import xgboost as xgb

    X, options = (
        np.c_[[0.0, 1.0] * 20],
        {"learning_rate": 0.5, "reg_lambda": 0, "early_stopping_rounds": 2},
    )
    fitted = xgb.XGBRegressor(**options).fit(
        X, [0, 10] * 20, eval_set=[(X, [2.5, 7.5] * 20)], verbose=False
    )
    assert t2r.from_xgboost(fitted).predict([1.0]) == 7.5
    assert t2r.from_xgboost(fitted.get_booster()).predict([1.0]) == 9.375


@boosters
@pytest.mark.parametrize(
    ("task", "options"),
    [("two", {}), ("three", {"nan_mode": "Max"}), ("amount", {"grow_policy": "Lossguide"})],
)
def test_catboost(task, options, tmp_path):
    import catboost as cat

    frame, targets = loans()
    kind = cat.CatBoostRegressor if task == "amount" else cat.CatBoostClassifier
    options = options | {
        "iterations": 8,
        "depth": 3,
        "cat_features": ["zone"],
        "allow_writing_files": False,
    }
    fitted = kind(one_hot_max_size=255, verbose=0, **options).fit(frame, targets[task])
    model = t2r.from_catboost(fitted, data=frame)
    check(
        model,
        fitted,
        frame,
        lambda rows: fitted.predict(rows, prediction_type="RawFormulaVal"),
        1e-12,
    )
    fitted.save_model(path := str(tmp_path / "model.json"), format="json", pool=frame)
    assert t2r.load(path).to_json() == model.to_json()
    if task == "two":
        with pytest.raises(t2r.ModelError, match="one_hot_max_size"):
            t2r.from_catboost(kind(verbose=0, **options).fit(frame, targets[task]), data=frame)
