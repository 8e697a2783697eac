"""The default learner on rare outcomes and quantities, with fixed folds; its speed and memory.

python benchmarks/rare_and_quantities.py [rare] [flag] [quantities] [speed] [memory]
"""

import resource
import subprocess
import sys
import warnings
from functools import partial

import numpy as np
import pandas as pd
from learning import one_hot
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.datasets import make_classification, make_friedman1
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.tree import DecisionTreeClassifier
from timing import SHARED, duration, heading, line, race, ratio, run_parts

import tree2rules as t2r

warnings.simplefilter("ignore")


def by_table(folder, measure, peers):
    """Print a line for each table: the means of `measure` over its folds, and recorded peers."""
    recorded, table = pd.read_csv(SHARED / folder / "peers.csv", index_col="table"), []
    for name in recorded.index:
        path = SHARED / folder / f"{name}.csv"
        frame = pd.read_csv(path, keep_default_na=False, na_values=[""])
        X, y, folds = frame.iloc[:, :-1], frame.iloc[:, -1], np.loadtxt(path.with_suffix(".folds"))
        y = y == y.value_counts().idxmin() if folder == "rare" else y
        parts = ((X[folds != n], y[folds != n], X[folds == n], y[folds == n]) for n in range(5))
        table.append([*np.mean([measure(*part) for part in parts], 0), *recorded.loc[name, peers]])
        line(name, *map(figure, table[-1]))
    line("**mean**", *map(figure, np.mean(table, axis=0)))


def figure(number):
    return f"{number:.4f}" if number < 1 else f"{number:.1f}"


def rare():
    def measure(X, y, new_X, new_y):
        models = t2r.train(X, y), t2r.train(X, y, max_leaves=8)
        aucs = [roc_auc_score(new_y, model.predict_proba(new_X)[:, 1]) for model in models]
        return aucs[0], models[0].n_leaves, aucs[1]

    heading("table", "AUC", "leaves", "with 8", "scikit-learn, 16", "with 8", "LightGBM")
    by_table("rare", measure, ["sklearn16", "sklearn8", "lightgbm"])


def best_leaves(X, y, new_X, most):
    """Flag the tuned tree's leaves from the highest rate down, each one that still fits."""
    grid = {"min_samples_leaf": [20, 50, 100, 200], "max_leaf_nodes": [8, 16, 32]}
    tree = DecisionTreeClassifier(criterion="entropy", random_state=0)
    pipeline = one_hot(X, GridSearchCV(tree, grid, scoring="roc_auc", cv=3)).fit(X, y)
    rates, new_rates = (pipeline.predict_proba(rows)[:, 1] for rows in (X, new_X))
    taken = []
    for rate in np.unique(rates)[::-1]:
        if len(taken) < most and np.isin(rates, [*taken, rate]).mean() <= 0.1:
            taken.append(rate)
        elif taken:
            break
    return np.isin(new_rates, taken)


def flag():
    def measure(X, y, new_X, new_y):
        rules = t2r.train(X, y).simplify(X, target=y, positive=True, flag=0.1, max_rules=5)
        tree = t2r.train(X, y, positive=True, flag=0.1)
        flags = rules.predict(new_X), tree.predict(new_X), best_leaves(X, y, new_X, 5)
        return [share for each in flags for share in (each[new_y].mean(), each.mean())]

    heading("table", "5 rules catch", "flag", "the tree", "flags", "scikit-learn", "flags")
    by_table("rare", measure, [])


def quantities():
    def measure(X, y, new_X, new_y):
        models = t2r.train(X, y), t2r.train(X, y, max_leaves=128)
        return [each for m in models for each in (r2_score(new_y, m.predict(new_X)), m.n_leaves)]

    heading("table", "R²", "leaves", "max_leaves=128", "leaves", "scikit-learn, 32", "LightGBM")
    by_table("regression", measure, ["sklearn32", "lightgbm"])


def large_table(n_classes, weights=None):
    if not n_classes:
        return make_friedman1(100_000, 30, noise=1, random_state=0)
    return make_classification(
        100_000, 30, n_informative=12, n_classes=n_classes, weights=weights, random_state=0
    )


def speed():
    heading("100,000 × 30, one thread", "train", "LightGBM", "as fast")
    shapes = {"two classes": [2], "3% rare": [2, [0.97]], "five classes": [5], "a quantity": [0]}
    for name, shape in shapes.items():
        X, y = large_table(*shape)
        peer = (LGBMClassifier if shape[0] else LGBMRegressor)(n_jobs=1, verbose=-1)
        ours, theirs = race(partial(t2r.train, X, y, threads=1), partial(peer.fit, X, y), least=3)
        line(name, duration(ours), duration(theirs), ratio(theirs, ours))


def train_and_simplify(n_classes):
    X, y = large_table(n_classes)
    t2r.train(X, y).simplify(X, target=y)
    print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1000)


def memory():
    heading("classes", "peak MB of train, then simplify")
    for n_classes in (3, 30):
        code = f"import rare_and_quantities as own; own.train_and_simplify({n_classes})"
        line(n_classes, int(subprocess.check_output([sys.executable, "-c", code], cwd=sys.path[0])))


if __name__ == "__main__":
    run_parts([rare, flag, quantities, speed, memory], sys.argv[1:])
