"""Scorecards, imitation, and the speed of imported forests and boosted models.

python benchmarks/sums.py [scorecards] [imitation] [batches] [sql] [python]
"""

import sqlite3
import sys
from functools import cache, partial

import duckdb
import m2cgen
import numpy as np
import orbital
import pandas as pd
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from rare_and_quantities import by_table
from sklearn.datasets import make_classification
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier
from timing import SHARED, duration, heading, line, race, ratio, run_parts
from xgboost import XGBClassifier

import tree2rules as t2r

NAMES = [f"x{n}" for n in range(14)]
X, y = make_classification(50_000, 14, n_informative=10, flip_y=0.1, random_state=0)
X = X.round(3)
LIBRARIES = {
    "LightGBM": partial(LGBMClassifier, n_jobs=1, verbose=-1),
    "XGBoost": partial(XGBClassifier, n_jobs=1),
    "CatBoost": partial(CatBoostClassifier, verbose=0, allow_writing_files=False),
    "forest": partial(RandomForestClassifier, max_depth=8, random_state=0),
    "GradientBoosting": partial(GradientBoostingClassifier, max_depth=4, max_features=3),
}


@cache
def fitted(library, n_trees):
    return LIBRARIES[library](n_estimators=n_trees).fit(X[:4000], y[:4000])


def imported(library, n_trees):
    return t2r.from_sklearn(fitted(library, n_trees), feature_names=NAMES)


def scorecards():
    def of_classes(X, y, new_X, new_y):
        card = t2r.train(X, y, algorithm="scorecard")
        return roc_auc_score(new_y, card.predict_proba(new_X)[:, 1]), card.n_conditions

    def of_quantity(X, y, new_X, new_y):
        card = t2r.train(X, y, algorithm="scorecard", max_conditions=31)
        return r2_score(new_y, card.predict(new_X)), card.n_conditions

    heading("table", "AUC", "conditions", "LightGBM")
    by_table("rare", of_classes, ["lightgbm"])
    heading("table", "R²", "conditions", "LightGBM")
    by_table("regression", of_quantity, ["lightgbm"])


def imitation():
    heading("table", "scikit-learn's tree agrees", "conditions", "simplify agrees", "conditions")
    for name in ("adult", "credit_data", "mlc_churn", "diabetes"):
        frame = pd.read_csv(SHARED / f"{name}.csv").sample(frac=1, random_state=0)
        rows = pd.get_dummies(frame.iloc[:, :-1]).to_numpy(float)
        size = len(rows) * 2 // 3
        booster = LIBRARIES["LightGBM"]().fit(rows[:size], frame.iloc[:size, -1])
        answers = booster.predict(rows)
        tree = DecisionTreeClassifier(max_leaf_nodes=16, random_state=0)
        peer = t2r.from_sklearn(tree.fit(rows[:size], answers[:size]))
        small = t2r.from_lightgbm(booster).simplify(
            rows[:size], max_conditions=peer.n_conditions // 2
        )
        figures = [
            (f"{np.mean(model.predict(rows[size:]) == answers[size:]):.3f}", model.n_conditions)
            for model in (peer, small)
        ]
        line(name, *figures[0], *figures[1])


def batches():
    heading("50,000 rows", "trees", "the library", "tree2rules", "as fast")
    for library in LIBRARIES:
        for n_trees in (100, 1000):
            threads = {"thread_count": 1} if library == "CatBoost" else {}
            calls = (
                partial(fitted(library, n_trees).predict_proba, X, **threads),
                partial(imported(library, n_trees).predict_proba, X),
            )
            theirs, ours = race(*calls, seconds=1, least=2)
            line(library, n_trees, duration(theirs), duration(ours), ratio(theirs, ours))


def sql():
    heading("100 trees", "orbital", "tree2rules", "as fast")
    pipeline, queries = make_pipeline(fitted("GradientBoosting", 100)), {}

    def by_orbital(dialect):
        features = dict.fromkeys(NAMES, orbital.types.DoubleColumnType())
        parsed = orbital.parse_pipeline(pipeline, features)
        queries["theirs"] = orbital.export_sql("cases", parsed, dialect=dialect)

    def by_tree2rules(dialect, n_trees=100):
        model = imported("GradientBoosting", n_trees)
        query = model.to_sql(dialect, table="cases", outputs="prediction,probability")
        queries["ours"] = f"SELECT prediction, probability_0, probability_1 FROM ({query}) AS q"

    def run(connection, query):
        connection.execute(f"CREATE TEMP TABLE scored AS {query}")
        connection.execute("DROP TABLE scored")

    lite, duck = sqlite3.connect(":memory:"), duckdb.connect(config={"threads": 1})
    pd.DataFrame(X[:10_000], columns=NAMES).to_sql("cases", lite, index=False)
    duck.from_df(pd.DataFrame(np.tile(X, (4, 1)), columns=NAMES)).create("cases")
    for dialect, connection in (("sqlite", lite), ("duckdb", duck)):
        theirs, ours = race(partial(by_orbital, dialect), partial(by_tree2rules, dialect))
        line(
            f"import and export for {dialect}",
            duration(theirs),
            duration(ours),
            ratio(theirs, ours),
        )
        theirs, ours = race(*(partial(run, connection, queries[n]) for n in ("theirs", "ours")))
        line(f"run on {dialect}", duration(theirs), duration(ours), ratio(theirs, ours))
        by_tree2rules(dialect, 1000)
        (tenfold,) = race(partial(run, connection, queries["ours"]))
        line("the same with 1,000 trees", "", duration(tenfold), "")


def python():
    heading("a row", "trees", "m2cgen", "tree2rules", "as fast")
    rows = [dict(zip(NAMES, row, strict=True)) for row in X[-500:].tolist()]
    sys.setrecursionlimit(100_000)  # m2cgen nests a call for each tree
    for library, n_trees in (("LightGBM", 100), ("LightGBM", 1000), ("forest", 100)):
        ours, theirs = {"__name__": "ours"}, {}
        exec(imported(library, n_trees).to_python(), ours)
        exec(m2cgen.export_to_python(fitted(library, n_trees)), theirs)

        def by_m2cgen(row, score=theirs["score"]):
            shares = score([row[name] for name in NAMES])
            return shares.index(max(shares))

        peer, own = race(*(lambda f=f: list(map(f, rows)) for f in (by_m2cgen, ours["predict"])))
        line(library, n_trees, duration(peer / 500), duration(own / 500), ratio(peer, own))


if __name__ == "__main__":
    run_parts([scorecards, imitation, batches, sql, python], sys.argv[1:])
