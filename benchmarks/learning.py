"""Training and predicting, beside scikit-learn and LightGBM.

python benchmarks/learning.py [numeric] [million] [adult] [predict] [scale] [command]
"""

import os
import subprocess
import sys
import tempfile
import warnings
from functools import partial

import lightgbm
import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_classification
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from timing import SHARED, duration, heading, line, race, ratio, run_parts

import tree2rules as t2r

warnings.simplefilter("ignore", t2r.Notice)
grow = partial(t2r.train, algorithm="cart", prune="none", threads=1)


def table(n_rows, n_classes=2):
    return make_classification(
        n_rows, 20, n_informative=10, n_classes=n_classes, flip_y=0.05, random_state=0
    )


def one_lightgbm_tree(X, y):
    options = {"objective": "binary", "max_depth": 8, "num_leaves": 256, "min_data_in_leaf": 1}
    lightgbm.train(options | {"num_threads": 1, "verbose": -1}, lightgbm.Dataset(X, y), 1)


def numeric(sizes=(10_000, 100_000)):
    grow(*table(1000))
    heading("rows", "classes", "depth", "scikit-learn", "1 thread", "2 threads", "against LightGBM")
    for n_rows in sizes:
        for n_classes in (2, 10):
            X, y = table(n_rows, n_classes)
            for depth in (8, None):
                calls = [partial(DecisionTreeClassifier(max_depth=depth).fit, X, y)]
                calls += [partial(grow, X, y, max_depth=depth, threads=n) for n in (1, 2)]
                if depth and n_classes == 2:
                    calls.append(partial(one_lightgbm_tree, X, y))
                peer, one, two, *boosted = race(*calls, least=2 if n_rows > 10_000 else 20)
                ours = [f"{duration(own)}, {ratio(peer, own)}" for own in (one, two)]
                against = ratio(boosted[0], one) if boosted else ""
                line(f"{n_rows:,}", n_classes, depth or "any", duration(peer), *ours, against)


def million():
    numeric([1_000_000])


def one_hot(frame, tree):
    texts = list(frame.select_dtypes(exclude="number"))
    encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    return make_pipeline(make_column_transformer((encoder, texts), remainder="passthrough"), tree)


def adult():
    frame = pd.read_csv(SHARED / "adult.csv")
    X, y = frame.drop(columns="income"), frame["income"]
    weights = np.random.default_rng(0).uniform(0.5, 2, len(y))
    by_entropy = partial(DecisionTreeClassifier, criterion="entropy")
    heading("adult, as a data frame", "scikit-learn, one-hot", "tree2rules", "ratio")
    for name, data, target, tree, options in [
        ("cart", X, y, DecisionTreeClassifier(), {}),
        ("cart, depth 8", X, y, DecisionTreeClassifier(max_depth=8), {"max_depth": 8}),
        ("cart, entropy", X, y, by_entropy(), {"criterion": "entropy"}),
        ("cart, weighted", X, y, DecisionTreeClassifier(), {"weights": weights}),
        (
            "cart, entropy, weighted",
            X,
            y,
            by_entropy(),
            {"weights": weights, "criterion": "entropy"},
        ),
        ("id3", X, y, by_entropy(), {"algorithm": "id3"}),
        ("c45", X, y, by_entropy(), {"algorithm": "c45"}),
        ("c45, pruned too", X, y, by_entropy(), {"algorithm": "c45", "prune": "error-based"}),
        ("regression on age", frame.drop(columns="age"), frame["age"], DecisionTreeRegressor(), {}),
    ]:
        pipeline = one_hot(data, tree)
        extra = {f"{pipeline.steps[-1][0]}__sample_weight": options.get("weights")}
        calls = partial(pipeline.fit, data, target, **extra), partial(grow, data, target, **options)
        peer, ours = race(*calls, least=2)
        line(name, duration(peer), duration(ours), ratio(peer, ours))


def predict():
    X, y = table(100_000)
    rows = np.tile(X, (10, 1))
    frame = pd.read_csv(SHARED / "adult.csv")
    labels = frame.pop("income")
    heading("predict", "depth", "scikit-learn", "tree2rules", "ratio")
    for depth in (8, None):
        arrays = DecisionTreeClassifier(max_depth=depth).fit(X, y), grow(X, y, max_depth=depth)
        pipeline = one_hot(frame, DecisionTreeClassifier(max_depth=depth)).fit(frame, labels)
        mixed = pipeline, grow(frame, labels, max_depth=depth)
        for name, models, data in [
            ("array, 1,000,000 rows", arrays, rows),
            ("array, 10,000 rows", arrays, rows[:10_000]),
            ("array, one row", arrays, rows[:1]),
            ("adult as a frame", mixed, frame),
            ("adult, one row", mixed, frame[:1]),
        ]:
            peer, ours = race(*(partial(model.predict, data) for model in models), least=2)
            line(name, depth or "any", duration(peer), duration(ours), ratio(peer, ours))


_MEMORY = """
import resource, numpy as np, tree2rules as t2r
X = np.random.default_rng(0).normal(size=(1_000_000, 50))
y = (X[:, :5].sum(axis=1) + X[:, 5] * X[:, 6] > np.random.default_rng(1).normal(size=len(X))) * 1
t2r.train(X, y, algorithm="cart", prune="none")
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / X.nbytes)
"""


def scale():
    peak = float(subprocess.check_output([sys.executable, "-c", _MEMORY]))
    print(f"\nPeak memory of the whole process, 1,000,000 × 50: {peak:.2f}× the input")
    tables = [table(n_rows) for n_rows in (10_000, 100_000, 1_000_000)]
    times = race(*(partial(grow, X, y, max_depth=8) for X, y in tables), least=5)
    print("Ten times the rows, at depth 8:", ratio(times[1], times[0]), ratio(times[2], times[1]))


def command():
    def run(*arguments, **options):
        subprocess.run([sys.executable, *arguments], check=True, capture_output=True, **options)

    train = partial(run, "-m", "tree2rules", "train", SHARED / "mlc_churn.csv", "--target", "churn")
    importing = partial(run, "-c", "import pandas, sklearn.tree")
    peer, ours = race(importing, train, least=8)
    print(f"\ntrain on 5,000 rows: {duration(ours)}; importing the peers: {duration(peer)}")
    for algorithm in ([], ["--algorithm", "c45"]):
        with tempfile.TemporaryDirectory() as empty:
            cold = partial(train, *algorithm, env=os.environ | {"NUMBA_CACHE_DIR": empty})
            print("The first run, which compiles:", *algorithm, duration(*race(cold, seconds=0)))


if __name__ == "__main__":
    run_parts([numeric, million, adult, predict, scale, command], sys.argv[1:])
