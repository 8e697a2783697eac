"""Imported trees and pipelines give scikit-learn's answers, in every output format."""

import math
import re

import numpy as np
import pandas as pd
import pytest
from sklearn import preprocessing as steps
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.datasets import load_iris
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectKBest, VarianceThreshold
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.tree import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    ExtraTreeClassifier,
    ExtraTreeRegressor,
)

import tree2rules as t2r
from tests.support.tables import CREDIT, PENGUINS, SHARED, TWELVE, hardened, read_rows, rows_of
from tests.support.targets import outcomes

ORDINAL = {"handle_unknown": "use_encoded_value", "unknown_value": -1}
BINS = {"quantile_method": "averaged_inverted_cdf"}
RECIPES = {
    "one-hot": lambda: (
        ["passthrough"],
        [steps.OneHotEncoder(handle_unknown="ignore", sparse_output=False)],
    ),
    "imputed": lambda: (
        [SimpleImputer(add_indicator=True), steps.StandardScaler()],
        [
            SimpleImputer(strategy="most_frequent"),
            steps.OneHotEncoder(drop="first", handle_unknown="ignore"),
        ],
    ),
    "infrequent": lambda: (
        [steps.MinMaxScaler(clip=True), SimpleImputer(strategy="median"), VarianceThreshold()],
        [
            steps.OneHotEncoder(
                max_categories=3, drop="if_binary", handle_unknown="infrequent_if_exist"
            )
        ],
    ),
    "ordinal": lambda: (
        [steps.RobustScaler()],
        [steps.OrdinalEncoder(**ORDINAL, max_categories=4), steps.MaxAbsScaler()],
    ),
    "target": lambda: (
        [SimpleImputer(), steps.MaxAbsScaler(), steps.KBinsDiscretizer(encode="ordinal", **BINS)],
        [
            SimpleImputer(strategy="constant", fill_value="none"),
            steps.TargetEncoder(),
            SelectKBest(k="all"),
        ],
    ),
    "bins": lambda: (
        [SimpleImputer(), steps.KBinsDiscretizer(**BINS), steps.MaxAbsScaler()],
        [steps.OrdinalEncoder(**ORDINAL, encoded_missing_value=-2)],
    ),
}
pytestmark = pytest.mark.filterwarnings("ignore")


def frame_of(rows, like):
    return pd.DataFrame(rows).astype(like.dtypes)


def check_pipeline(path, recipe, tree):
    rows, target = read_rows(path)
    frame = pd.DataFrame(rows)
    labels = frame.pop(target)
    numbers, texts = (make_pipeline(*own) for own in RECIPES[recipe]())
    columns = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        (texts, make_column_selector(dtype_exclude="number")),
    )
    pipeline = make_pipeline(columns, tree).fit(frame, labels)
    model = t2r.from_sklearn(pipeline)
    drops_constants = any(isinstance(step, VarianceThreshold) for step in numbers)
    constants = frame.select_dtypes("number").loc[:, lambda own: own.nunique() == 1]
    dropped = constants.max().to_dict() if drops_constants else {}
    assert [feature.name for feature in model.features] == list(frame.drop(columns=[*dropped]))
    rows = [dropped | row for row in hardened(model, rows)]
    assert outcomes(model, rows) == pipeline.predict(frame_of(rows, frame)).tolist()
    if model.classes:
        assert np.allclose(model.predict_proba(rows), pipeline.predict_proba(frame_of(rows, frame)))


@pytest.mark.parametrize("recipe", RECIPES)
@pytest.mark.parametrize("path", [PENGUINS, CREDIT], ids=["penguins", "credit"])
def test_pipelines_on_bundled_tables(path, recipe):
    check_pipeline(path, recipe, DecisionTreeClassifier(max_leaf_nodes=60, random_state=0))


@pytest.mark.shared
@pytest.mark.parametrize("recipe", RECIPES)
@pytest.mark.parametrize("name", [*TWELVE, "regression/auto-mpg", "regression/concrete"])
def test_pipelines_on_reference_tables(name, recipe):
    kind = DecisionTreeRegressor if "/" in name else DecisionTreeClassifier
    check_pipeline(SHARED / f"{name}.csv", recipe, kind(max_leaf_nodes=100, random_state=0))


def stump(x, y, **options):
    return t2r.from_sklearn(
        DecisionTreeClassifier(**options).fit(np.c_[x], list(y)), feature_names="x"
    )


def test_the_side_of_missing_values():
    for labels, expected in (("aabbbaa", "a"), ("aabbbbb", "b")):
        model = stump([1, 2, 7, 8, 9, math.nan, math.nan], labels)
        assert "x <= 4.5" in model.to_text()
        assert outcomes(model, rows_of(x=[None, 4.5, 4.6])) == [expected, "a", "b"]
    only_missing = stump([1, 2, math.nan], "aab")
    assert outcomes(only_missing, rows_of(x=[None, 1e30])) == ["b", "a"]


def test_boundaries_follow_float32():
    assert outcomes(stump([0.25, 0.75], ["lo", "hi"]), rows_of(x=[0.50000001, 0.5000001])) == [
        "lo",
        "hi",
    ]
    assert outcomes(stump([4, 8], "ab"), [{"x": 6}]) == ["a"]


def test_counts_are_rows_under_class_weights():
    for class_weight, outcome in ((None, "a"), ({"a": 1, "b": 5}, "b"), ("balanced", "a")):
        left = stump([1, 1, 1, 1, 9, 9], "aaabbb", class_weight=class_weight).rules[0]
        assert (left.counts, left.outcome) == ({"a": 3, "b": 1}, outcome)
    fitted = DecisionTreeClassifier().fit(np.c_[[1, 1, 1, 9]], list("aabb"), [0.3, 1.1, 7, 2])
    with pytest.warns(t2r.Notice, match="no counts"):
        model = t2r.from_sklearn(fitted)
    assert [rule.counts for rule in model.rules] == [None, None]
    assert model.predict_proba([[1.0]]) == pytest.approx(fitted.predict_proba([[1.0]]))
    assert model.prune("size", max_leaves=1).n_leaves == 1


def test_shares_that_a_monotonic_constraint_moved_are_not_given_as_counts():
    X, y = np.c_[[3, 3, 2, 2, 3, 1], [1, 2, 1, 2, 1, 3]], [1, 0, 0, 1, 1, 1]
    fitted = DecisionTreeClassifier(monotonic_cst=[1, 0], random_state=0).fit(X, y)
    model = t2r.from_sklearn(fitted)
    for rule, true in zip(model.rules, model.recount(X, target=y).rules, strict=True):
        assert rule.counts in (None, true.counts)
    assert model.predict_proba(X) == pytest.approx(fitted.predict_proba(X))


def test_a_boolean_column_is_tested_as_one():
    frame = pd.DataFrame({"vip": [True, False] * 3, "x": [1.0] * 6})
    model = t2r.from_sklearn(DecisionTreeClassifier().fit(frame, list("ab" * 3)), data=frame)
    assert "IF vip = false" in model.to_text()
    assert outcomes(model, frame.to_dict("records")) == list("ab" * 3)


@pytest.mark.parametrize("options", [{}, {"min_frequency": 3}, {"drop": "first"}])
def test_an_encoder_that_warns_of_unknown_categories(options):
    frame = pd.DataFrame({"c": list("aaaabbbbcd")})
    encoder = steps.OneHotEncoder(handle_unknown="warn", **options)
    fitted = make_pipeline(encoder, DecisionTreeClassifier()).fit(frame, list("ppppqqqqrr"))
    rows = pd.DataFrame({"c": list("abcdzA")})
    with pytest.warns(UserWarning):
        assert t2r.from_sklearn(fitted).predict(rows).tolist() == fitted.predict(rows).tolist()


def test_an_import_can_be_pruned_later():
    model = stump([1] * 3 + [2] * 47, "b" * 3 + "a" * 47).prune("size", min_leaf=10)
    assert [rule.counts for rule in model.rules] == [{"a": 47, "b": 3}]


def test_a_scaler_is_folded_into_the_threshold():
    frame = pd.DataFrame({"age": [20, 30, 50, 60]})
    pipeline = make_pipeline(steps.StandardScaler(), DecisionTreeClassifier()).fit(
        frame, list("aabb")
    )
    assert "IF age <= 40" in t2r.from_sklearn(pipeline).to_text()


@pytest.mark.parametrize("scaler", ["passthrough", steps.StandardScaler()])
def test_iris_reads_well_and_an_edit_holds(scaler):
    X, y = load_iris(return_X_y=True, as_frame=True)
    text = t2r.from_sklearn(
        make_pipeline(scaler, DecisionTreeClassifier(random_state=0)).fit(X, y)
    ).to_text()
    assert max(map(len, re.findall(r"[\d.]+", text[text.index("RULE") :]))) <= 11
    edited = t2r.parse("FEATURE x: float32\nIF x = 0.1 OR x > 3 THEN a ELSE b")
    assert outcomes(edited, rows_of(x=[0.1, float(np.float32(0.1)), 0.1001, 3.0000001])) == list(
        "aabb"
    )


def test_other_kinds_of_source():
    X, y = load_iris(return_X_y=True)
    search = GridSearchCV(DecisionTreeClassifier(), {"max_depth": [1, 3]}).fit(X, y == 1)
    for source in (search, ExtraTreeClassifier().fit(X, y * 5), ExtraTreeRegressor().fit(X, y / 3)):
        assert repr(t2r.from_sklearn(source).predict(X).tolist()) == repr(
            source.predict(X).tolist()
        )
    forest = RandomForestClassifier(3).fit(X, np.array(["c", "a", "b"])[y])
    expected = forest.classes_[forest.estimators_[2].predict(X).astype(int)]
    assert t2r.from_sklearn(forest, tree=2).predict(X).tolist() == expected.tolist()


def test_strict_encoders_sentinels_and_coded_columns():
    frame = pd.read_csv(PENGUINS).dropna()
    labels = frame.pop("species")
    frame.loc[frame.index[::5], "body_mass_g"] = -1
    frame["large"] = frame["bill_depth_mm"] > 17
    frame["half"] = frame["year"] / 2
    columns = make_column_transformer(
        (steps.OneHotEncoder(), ["island", "year", "large", "half"]),
        (SimpleImputer(missing_values=-1, add_indicator=True), ["body_mass_g"]),
    )
    pipeline = make_pipeline(columns, DecisionTreeClassifier(random_state=0)).fit(frame, labels)
    assert (
        outcomes(t2r.from_sklearn(pipeline), frame.to_dict("records"))
        == pipeline.predict(frame).tolist()
    )


def test_get_dummies():
    frame = pd.DataFrame({"zone": [*"ABCD", None] * 4, "zone_size": range(20)})
    labels = frame["zone"].isin(["A", "C"])
    wide = pd.get_dummies(frame, dummy_na=True)
    tree = DecisionTreeClassifier(random_state=0).fit(wide, labels)
    model = t2r.from_sklearn(tree, dummies={"zone": list("ABCD")})
    assert model.predict(frame).tolist() == labels.tolist()
    assert "zone NOT IN {A, C}" in model.to_text()
    tree.fit(wide.drop(columns="zone_size"), labels)
    assert t2r.from_sklearn(tree, dummies=["zone"]).predict(frame).tolist() == labels.tolist()


def test_what_cannot_be_imported_is_refused_by_name():
    X, y = load_iris(return_X_y=True)
    with pytest.raises(t2r.ModelError, match="PCA"):
        t2r.from_sklearn(make_pipeline(PCA(), DecisionTreeClassifier()).fit(X, y))
    with pytest.raises(t2r.ModelError, match="not fitted"):
        t2r.from_sklearn(DecisionTreeClassifier())


def test_a_changed_scikit_learn_is_noticed(monkeypatch):
    pipeline = make_pipeline(steps.StandardScaler(), DecisionTreeClassifier()).fit(
        *load_iris(return_X_y=True)
    )
    monkeypatch.setattr(
        steps.StandardScaler, "transform", lambda s, X: X / s.scale_ - s.mean_ / s.scale_
    )
    with pytest.raises(t2r.ModelError, match="differ from scikit-learn"):
        t2r.from_sklearn(pipeline)


@pytest.mark.parametrize("curve", [np.log1p, np.log, np.sqrt])
def test_a_rising_function_folds_into_the_cut(curve):
    X, y = load_iris(return_X_y=True)
    first = steps.FunctionTransformer(curve), steps.StandardScaler()
    pipeline = make_pipeline(*first, DecisionTreeClassifier(random_state=0)).fit(X, y)
    model = t2r.parse(t2r.from_sklearn(pipeline, class_names=list("abc")).to_text())
    cuts = [cut for cut in model.predictor.cuts(3) if cut > 0]
    rows = np.tile(X, (2 * len(cuts), 1))
    rows[:, 3] = np.repeat([*cuts, *np.nextafter(cuts, 9)], len(X))
    assert model.predict(rows).tolist() == np.take(list("abc"), pipeline.predict(rows)).tolist()


def test_one_output_of_several():
    X, y = load_iris(return_X_y=True)
    tree = DecisionTreeClassifier(max_depth=3).fit(X, np.c_[y, X[:, 0] > 6])
    with pytest.raises(t2r.ModelError, match="output=0"):
        t2r.from_sklearn(tree)
    for output in (0, 1):
        model = t2r.from_sklearn(tree, output=output)
        assert np.allclose(model.predict_proba(X), tree.predict_proba(X)[output])


@pytest.mark.parametrize("imputes", [False, True])
def test_none_in_a_text_column_is_missing(imputes):
    frame = pd.DataFrame({"x": pd.Series(["a", "b", None, "a"] * 5, dtype=object)})
    first = [SimpleImputer(strategy="constant", fill_value="b")] * imputes
    pipeline = make_pipeline(*first, steps.OneHotEncoder(), DecisionTreeClassifier())
    pipeline.fit(frame, [0, 1, 2, 0] * 5)
    assert t2r.from_sklearn(pipeline).predict(frame).tolist() == pipeline.predict(frame).tolist()
