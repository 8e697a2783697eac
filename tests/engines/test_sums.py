"""Sums of rules, run on every engine."""

from functools import cache

import lightgbm as lgb
import pytest
from sklearn.ensemble import RandomForestClassifier

import tree2rules as t2r
from tests.support.ensembles import loans

CARD = """
PREDICT Status: bad, good
SCORE bad: logistic, starting at -1.25
RULE sanctions: IF listed = yes THEN refer
GROUP records:
  IF Records = yes THEN ADD 1.4
GROUP seniority:
  IF Seniority <= 2 THEN ADD 0.8
  IF Seniority > 10 OR type IS MISSING THEN ADD -0.6
DECIDE bad IF probability > 0.3 ELSE good
"""


@cache
def boosted(task, n_trees, leaves=5):
    frame, targets = loans()
    kind = lgb.LGBMRegressor if task == "amount" else lgb.LGBMClassifier
    options = {"num_leaves": leaves, "min_child_samples": 2, "learning_rate": 0.01, "verbose": -1}
    return t2r.from_lightgbm(
        kind(n_estimators=n_trees, n_jobs=1, **options).fit(frame, targets[task])
    )


def forest():
    frame, targets = loans(categories=False)
    return t2r.from_sklearn(
        RandomForestClassifier(10, max_depth=6, random_state=0).fit(frame, targets["two"])
    )


MODELS = {
    "scorecard": lambda: t2r.parse(CARD),
    "scaled": lambda: t2r.parse(
        CARD.replace("starting at -1.25", "600 at odds of 50, 20 to double")
    ),
    "classes": lambda: boosted("three", 4),
    "long": lambda: boosted("two", 110),
    "float32": lambda: t2r.parse(
        boosted("amount", 30).to_text().replace("identity", "exp, float32")
    ),
    "forest": forest,
}


@pytest.mark.parametrize("name", MODELS)
def test_every_output_of_a_sum(engine, name):
    report = MODELS[name]().verify(engine)
    assert report.ok, str(report)


@pytest.mark.parametrize("name", ["scorecard", "classes", "float32"])
@pytest.mark.parametrize("dialect", ["sqlite", "duckdb"])
def test_a_bare_expression(dialect, name, tmp_path):
    MODELS[name]().save(path := tmp_path / "sum.sql", dialect=dialect)
    assert MODELS[name]().verify(dialect, file=path).ok


@pytest.mark.engines
@pytest.mark.parametrize("name", ["sqlite", "duckdb", "postgres"])
def test_2000_trees(request, name):
    engine = request.getfixturevalue(name) if name == "postgres" else name
    assert boosted("two", 2000).verify(engine).ok


@pytest.mark.engines
def test_100_trees_of_the_usual_size_on_trino(trino):
    assert boosted("two", 100, 31).verify(trino).ok
