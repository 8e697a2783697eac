import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import parametrize_with_checks

from tests.support.tables import PENGUINS
from tree2rules.estimators import TreeClassifier, TreeRegressor


@parametrize_with_checks([TreeClassifier(), TreeClassifier(algorithm="c45"), TreeRegressor()])
@pytest.mark.slow
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


@pytest.mark.slow
def test_grid_search_on_a_frame_with_text_and_gaps():
    frame = pd.read_csv(PENGUINS)
    X, y = frame.drop(columns="species"), frame["species"]
    grid = {"algorithm": ["cart", "c45"], "max_depth": [1, 4]}
    search = GridSearchCV(TreeClassifier(), grid, error_score="raise").fit(X, y)
    assert search.best_params_["max_depth"] == 4
    assert search.best_score_ > 0.9
    assert search.best_estimator_.model_.to_text().startswith("PREDICT species")


def test_a_scorecard_as_an_estimator():
    frame = pd.read_csv(PENGUINS)
    is_gentoo = frame.pop("species") == "Gentoo"
    assert (
        TreeClassifier(algorithm="scorecard").fit(frame, is_gentoo).score(frame, is_gentoo) > 0.95
    )
