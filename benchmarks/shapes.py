"""Every operation on tables of unusual shape, to find what grows faster than its job.

python benchmarks/shapes.py [--commands] [SHAPE ...]
"""

import subprocess
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from editing import load
from timing import duration, heading, line, race

import tree2rules as t2r

warnings.simplefilter("ignore")


def table(n_rows=5000, n_columns=20, n_classes=2, n_categories=5, missing=0.02):
    generator = np.random.default_rng(0)
    X = generator.normal(size=(n_rows, n_columns)).round(3)
    codes = generator.integers(n_categories, size=n_rows)
    score = X[:, 0] + X[:, 1] * X[:, 2] + codes % 2 + generator.normal(size=n_rows) / n_classes
    labels = score.argsort().argsort() * n_classes // n_rows
    X[generator.random(X.shape) < missing] = np.nan
    frame = pl.DataFrame(X).fill_nan(None)
    return frame.with_columns(
        kind="k" + pl.Series(codes).cast(str), y="c" + pl.Series(labels).cast(str)
    )


SHAPES = {
    "usual": ({}, {}),
    "tenfold": ({"n_rows": 50_000}, {}),
    "wide": ({"n_columns": 2000}, {}),
    "classes": ({"n_rows": 20_000, "n_classes": 200}, {}),
    "categories": ({"n_rows": 50_000, "n_categories": 10_000}, {}),
    "gaps": ({"missing": 0.5}, {}),
    "leaves": ({"n_rows": 150_000}, {"prune": "none", "max_leaves": 10_000}),
}


def functions(folder, data, model, options):
    text, saved = model.to_text(), model.to_json()
    parsed = t2r.parse(text)
    return {
        "train": lambda: t2r.train(data, "y", **options),
        "train, cart": lambda: t2r.train(data, "y", algorithm="cart"),
        "train, c45": lambda: t2r.train(data, "y", algorithm="c45"),
        "gains": lambda: t2r.gains(data, "y"),
        "predict": lambda: model.predict(data),
        "load rules": lambda: load(text),
        "load JSON": lambda: t2r.from_json(saved),
        "text": lambda: t2r.from_json(saved).to_text(),
        "SQL": model.to_sql,
        "Python": model.to_python,
        "prune": lambda: model.prune("size", max_leaves=5),
        "evaluate": lambda: parsed.evaluate(data),
        "recount": lambda: parsed.recount(data),
        "check": parsed.check,
        "diff": lambda: parsed.diff(model),
        "simplify": model.simplify,
        "simplify, data": lambda: model.simplify(data),
        "verify": model.verify,
        "report": lambda: parsed.report(data),
        "plot": lambda: model.plot(folder / "tree.svg"),
    }


def commands(folder, data, model, options):
    def run(command):
        arguments = [sys.executable, "-m", "tree2rules", *command.split()]
        subprocess.run(arguments, cwd=folder, check=True, capture_output=True)

    model.save(folder / "m.rules")
    flags = " ".join(f"--{name.replace('_', '-')} {value}" for name, value in options.items())
    lines = {
        "train": f"train {data.name} --target y {flags}",
        "gains": f"gains {data.name} --target y",
        "predict": f"predict m.rules {data.name}",
        "export": "export m.rules --to sql",
        "prune": "prune m.rules --method size --max-leaves 5",
        "evaluate": f"evaluate m.rules {data.name}",
        "recount": f"recount m.rules {data.name} -o recounted.rules",
        "check": "check m.rules",
        "diff": "diff m.rules m.rules",
        "simplify": "simplify m.rules",
        "simplify, data": f"simplify m.rules --data {data.name}",
        "verify": "verify m.rules",
        "report": f"report m.rules --data {data.name} -o page.html",
        "plot": "plot m.rules -o tree.svg",
    }
    return {name: partial(run, command) for name, command in lines.items()}


def timings(operations, folder, shape, options):
    table(**shape).write_csv(data := folder / "data.csv")
    model = t2r.train(data, "y", **options)
    calls = operations(folder, data, model, options)
    times = {name: duration(*race(call, seconds=0.2)) for name, call in calls.items()}
    return {"leaves": f"{model.n_leaves:,}", **times}


if __name__ == "__main__":
    operations = commands if "--commands" in sys.argv else functions
    chosen = [name for name in sys.argv[1:] if name != "--commands"] or list(SHAPES)
    with tempfile.TemporaryDirectory() as folder:
        timings(operations, Path(folder), {"n_rows": 500}, {})  # compiles
        results = [timings(operations, Path(folder), *SHAPES[name]) for name in chosen]
    heading("", *chosen)
    for operation in results[0]:
        line(operation, *(own[operation] for own in results))
