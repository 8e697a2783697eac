"""Loading, checking and comparing large rule files.

python benchmarks/editing.py [loading] [reviewing] [overlapping]
"""

import random
import sys
from functools import cache, partial
from importlib.resources import files

import numpy as np
from lark import Lark
from sklearn.datasets import make_classification
from timing import duration, heading, line, race, ratio, run_parts

import tree2rules as t2r
from tree2rules.language.syntax import parse_syntax


@cache
def rule_text(n_leaves, seed=0):
    X, y = make_classification(200_000, 20, n_informative=10, flip_y=0.1, random_state=0)
    rows = np.random.default_rng(seed).random(len(y)) < 0.8
    options = {"algorithm": "cart", "prune": "none", "max_leaves": n_leaves}
    return t2r.train(X[rows], y[rows], **options).to_text()


def load(text):
    parse_syntax.cache_clear()  # or only the first turn would parse
    return t2r.parse(text)


def loading():
    lark = Lark(
        files("tree2rules.grammar").joinpath("rules.lark").read_text("utf-8"), parser="lalr"
    )
    heading("rules", "lark alone", "loading", "ratio")
    for n_leaves in (1000, 10_000):
        alone, whole = race(*(partial(f, rule_text(n_leaves)) for f in (lark.parse, load)))
        line(f"{n_leaves:,}", duration(alone), duration(whole), ratio(whole, alone))


def reviewing():
    text = rule_text(2000)
    edited = text.replace("RULE 1:", "IF x3 > 1 AND x4 < 0 THEN 2\nRULE 1:", 1)
    old, new, retrained = map(t2r.parse, (text, edited, rule_text(2000, seed=1)))
    (loaded,) = race(partial(load, text))
    heading("2,000 leaves", "time", "against loading its models")
    for name, n_models, call in [
        ("check", 1, old.check),
        ("check, with an override", 1, new.check),
        ("diff, with an override", 2, partial(old.diff, new)),
        ("diff, with a tree retrained on other rows", 2, partial(old.diff, retrained)),
    ]:
        (took,) = race(call)
        line(name, duration(took), ratio(took, loaded * n_models))


def overlapping_rules(size):
    generator = random.Random(0)
    tests = [
        " AND ".join(
            f"x{n} {generator.choice('<>')} {generator.uniform(0.2, 0.8):.2f}"
            for n in generator.sample(range(60), 5)
        )
        for _ in range(size)
    ]
    return [f"IF {test} THEN c{n % 3}\n" for n, test in enumerate(tests)]


def overlapping():
    X = np.random.default_rng(0).random((100_000, 60))
    heading(
        "overlapping rules, 60 features", "load", "100,000 rows", "SQL", "its size", "check", "diff"
    )
    for size in (75, 150, 300):
        rules = overlapping_rules(size)
        text = "".join(rules) + "ELSE c0"
        model, edited = t2r.parse(text), t2r.parse(text.replace(rules[size // 2], ""))
        calls = partial(load, text), partial(model.predict, X), model.to_sql
        times = [
            duration(t) for t in race(*calls, model.check, partial(model.diff, edited), seconds=1)
        ]
        line(size, *times[:3], f"{len(model.to_sql()) // 1000} kB", *times[3:])


if __name__ == "__main__":
    run_parts([loading, reviewing, overlapping], sys.argv[1:])
