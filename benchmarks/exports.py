"""Generated SQL and Python beside orbital's and m2cgen's, for the same tree.

python benchmarks/exports.py [sql] [imported_sql] [python] [importing] [exporting] [streaming]
"""

import pickle
import sqlite3
import subprocess
import sys
import tempfile
from functools import cache, partial
from pathlib import Path

import duckdb
import m2cgen
import numpy as np
import orbital
import pandas as pd
import polars as pl
import psycopg
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_classification
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier
from timing import SHARED, duration, heading, line, race, ratio, run_parts

import tree2rules as t2r

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.support import servers

SIZES = (32, 256, 2048)
NAMES = [f"x{n}" for n in range(10)]
X, y = make_classification(200_000, 10, n_informative=8, n_classes=3, flip_y=0.05, random_state=0)
LABELS = np.array(["low", "middle", "high"])[y]


@cache
def trees(n_leaves):
    tree = DecisionTreeClassifier(max_leaf_nodes=n_leaves, random_state=0).fit(
        X[:50_000], LABELS[:50_000]
    )
    options = {"algorithm": "cart", "prune": "none", "max_leaves": n_leaves}
    return tree, t2r.train(X[:50_000], LABELS[:50_000], **options)


def orbital_sql(pipeline, dialect, features=None):
    features = features or dict.fromkeys(NAMES, orbital.types.DoubleColumnType())
    label = orbital.ResultsProjection()
    parsed = orbital.parse_pipeline(pipeline, features)
    return orbital.export_sql("cases", parsed, dialect=dialect, projection=label)


def compare_on(dialect, connection):
    def count(query):
        counted = f"SELECT count(*) FROM ({query}) AS scored WHERE output_label = 'high'"
        return connection.execute(counted).fetchone()[0]

    for n_leaves in SIZES:
        tree, model = trees(n_leaves)
        ours = partial(count, f"SELECT {model.to_sql(dialect)} AS output_label FROM cases")
        theirs = partial(count, orbital_sql(make_pipeline(tree), dialect))
        try:
            peer, own = race(theirs, ours, least=2)
            line(dialect, n_leaves, duration(peer), duration(own), ratio(peer, own))
        except (sqlite3.Error, psycopg.Error):
            line(dialect, n_leaves, "fails", duration(*race(ours)), "")


def sql():
    heading("engine", "leaves", "orbital", "tree2rules", "ratio")
    columns = ", ".join(f"{name} DOUBLE PRECISION" for name in NAMES)
    lite = sqlite3.connect(":memory:")
    lite.execute(f"CREATE TABLE cases ({columns})")
    lite.executemany(f"INSERT INTO cases VALUES ({', '.join('?' * 10)})", X.tolist())
    compare_on("sqlite", lite)
    duck = duckdb.connect(config={"threads": 1})
    duck.register("frame", pl.DataFrame(np.tile(X, (5, 1)), NAMES))
    duck.execute("CREATE TABLE cases AS SELECT * FROM frame")
    compare_on("duckdb", duck)
    with servers.postgres() as url, psycopg.connect(url, autocommit=True) as connection:
        connection.execute(f"SET jit = off; CREATE TABLE cases ({columns})")
        with connection.cursor().copy("COPY cases FROM STDIN") as copy:
            for row in X.tolist():
                copy.write_row(row)
        compare_on("postgres", connection)


def imported_sql():
    heading("an imported tree of 300 leaves", "engine", "orbital", "tree2rules", "ratio")
    shapes = {"ten columns": X[:100_000], "three of whole numbers": (X[:100_000, :3] * 30).round()}
    for name, rows in shapes.items():
        frame = pd.DataFrame(rows, columns=NAMES[: rows.shape[1]])
        tree = DecisionTreeClassifier(max_leaf_nodes=300).fit(rows[:9000], LABELS[:9000])
        model = t2r.from_sklearn(tree, feature_names=list(frame))
        lite, duck = sqlite3.connect(":memory:"), duckdb.connect(config={"threads": 1})
        frame.to_sql("cases", lite, index=False)
        duck.from_df(pd.concat([frame] * 5)).create("cases")
        types = dict.fromkeys(frame, orbital.types.DoubleColumnType())
        for dialect, connection in (("sqlite", lite), ("duckdb", duck)):
            queries = (
                orbital_sql(make_pipeline(tree), dialect, types),
                f"SELECT {model.to_sql(dialect)} AS output_label FROM cases",
            )
            counted = (f"SELECT count(*) FROM ({q}) WHERE output_label = 'high'" for q in queries)
            calls = (lambda q=q, c=connection: c.execute(q).fetchall() for q in counted)
            theirs, mine = calls
            try:
                peer, ours = race(theirs, mine, seconds=1)
            except sqlite3.OperationalError:
                line(name, dialect, "fails", duration(*race(mine, seconds=1)), "")
                continue
            line(name, dialect, duration(peer), duration(ours), ratio(peer, ours))


def python():
    rows = [dict(zip(NAMES, row, strict=True)) for row in X[-20_000:].tolist()]
    heading("leaves", "tree2rules, a row", "m2cgen with numpy.argmax", "m2cgen with list.index")
    for n_leaves in SIZES:
        tree, model = trees(n_leaves)
        ours, theirs = {"__name__": "ours"}, {}
        exec(model.to_python(), ours)
        exec(m2cgen.export_to_python(tree), theirs)

        def by_argmax(row, score=theirs["score"], labels=tuple(tree.classes_)):
            return labels[np.argmax(score([row[name] for name in NAMES]))]

        def by_index(row, score=theirs["score"], labels=tuple(tree.classes_)):
            shares = score([row[name] for name in NAMES])
            return labels[shares.index(max(shares))]

        functions = ours["predict"], by_argmax, by_index
        own, *peers = race(*(lambda f=f: list(map(f, rows)) for f in functions))
        line(n_leaves, duration(own / len(rows)), *(ratio(peer, own) for peer in peers))


def importing():
    frame = pd.read_csv(SHARED / "adult.csv").rename(columns=lambda name: name.replace("-", "_"))
    labels, texts = frame.pop("income"), list(frame.select_dtypes(exclude="number"))
    frame = frame.fillna("unknown").astype(dict.fromkeys(frame.select_dtypes("number"), float))
    encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    steps = make_column_transformer(
        (encoder, texts), (StandardScaler(), list(frame.select_dtypes("number")))
    )
    types = {
        n: orbital.types.StringColumnType() if n in texts else orbital.types.DoubleColumnType()
        for n in frame
    }
    numbers = dict.fromkeys(NAMES, orbital.types.DoubleColumnType())
    heading("import and export to SQL, 2,048 leaves", "orbital", "tree2rules", "ratio")
    for name, step, data, target, features in [
        ("ten scaled numbers", StandardScaler(), X[:50_000], y[:50_000], numbers),
        ("adult, scaled and one-hot", steps, frame, labels, types),
    ]:
        pipeline = make_pipeline(step, DecisionTreeClassifier(max_leaf_nodes=2048)).fit(
            data, target
        )
        theirs = partial(orbital_sql, pipeline, "duckdb", features)
        peer, own = race(theirs, lambda p=pipeline: t2r.from_sklearn(p).to_sql("duckdb"))
        line(name, duration(peer), duration(own), ratio(peer, own))


def exporting():
    heading("leaves", "m2cgen", "to_python", "to_sql")
    for n_leaves in (*SIZES, 8192):
        tree, model = trees(n_leaves)
        peer, *ours = race(partial(m2cgen.export_to_python, tree), model.to_python, model.to_sql)
        line(n_leaves, duration(peer), *(f"{duration(own)}, {ratio(peer, own)}" for own in ours))


_PEER = """
import pickle, sys, pandas
tree, (source, scored) = pickle.load(open(sys.argv[1], "rb")), sys.argv[2:]
is_csv = source.endswith("csv")
frame = pandas.read_csv(source) if is_csv else pandas.read_parquet(source)
frame["prediction"] = tree.predict(frame.to_numpy())
frame.to_csv(scored, index=False) if is_csv else frame.to_parquet(scored)
"""
_PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


def streaming():
    heading("10,000,000 rows", "pandas and scikit-learn", "tree2rules predict", "ratio", "memory")
    tree, model = trees(256)
    with tempfile.TemporaryDirectory() as name:
        folder, generator = Path(name), np.random.default_rng(0)
        frame = pl.DataFrame((generator.normal(size=(10_000_000, 10)) * 2).round(4), NAMES)
        frame.write_csv(folder / "in.csv")
        frame.write_parquet(folder / "in.parquet")
        model.save(folder / "model.json")
        (folder / "tree").write_bytes(pickle.dumps(tree))
        for ending in ("csv", "parquet"):
            source, scored = folder / f"in.{ending}", folder / f"out.{ending}"
            ours = [sys.executable, "-m", "tree2rules", "predict", folder / "model.json", source]
            ours += ["-o", scored]
            peak = float(subprocess.check_output([sys.executable, "-c", _PEAK, *ours]))
            theirs = [sys.executable, "-c", _PEER, folder / "tree", source, scored]
            peer, own = race(*(partial(subprocess.run, c, check=True) for c in (theirs, ours)))
            line(ending, duration(peer), duration(own), ratio(peer, own), f"{peak:.0f} MB")


if __name__ == "__main__":
    run_parts([sql, imported_sql, python, importing, exporting, streaming], sys.argv[1:])
