"""`--monotone` in training, and its proof in `check`, against brute force."""

import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from sklearn.metrics import roc_auc_score

import tree2rules as t2r
from tests.support.random_rules import ALL_ROWS, outcome_of, rule_lists, text_of


def bumpy(size, seed):
    """Risk falls with income, apart from a bump that a monotone tree must not follow."""
    generator = np.random.default_rng(seed)
    frame = pd.DataFrame({"income": generator.integers(0, 100, size), "z": generator.random(size)})
    frame["zone"] = generator.choice(list("abc"), size)
    odds = 1 - frame["income"] / 25 + 2 * frame["income"].between(60, 75) + 2 * frame["z"]
    return frame, odds - (frame["zone"] == "a") + generator.logistic(size=size)


@pytest.mark.parametrize("is_quantity", [False, True])
@pytest.mark.slow
def test_a_trained_tree_is_monotone_on_a_whole_grid(cli, is_quantity):
    frame, score = bumpy(4000, 0)
    frame["y"] = score if is_quantity else (score > 0).astype(int)
    frame.to_csv("d.csv", index=False)
    grid = pd.DataFrame(
        itertools.product("abcx", [*np.linspace(0, 1, 41), None], np.arange(-1, 101, 0.5)),
        columns=["zone", "z", "income"],
    )

    def can_rise(path):
        model = t2r.load(path)
        values = model.predict(grid) if is_quantity else model.predict_proba(grid)[:, 1]
        return (np.diff(values.reshape(-1, 204)) > 0).any()

    limits = ["--monotone", "income=down", "--monotone", "z=up"]
    cli("train", "d.csv", "-t", "y", "--no-estimate", "-o", "free.rules")
    cli("train", "d.csv", "-t", "y", "--no-estimate", *limits, "-o", "held.rules")
    assert (can_rise("free.rules"), can_rise("held.rules")) == (True, False)
    refuted, proved = (cli("check", name, *limits) for name in ("free.rules", "held.rules"))
    assert (refuted.status, proved.status, proved.out.count("proved")) == (1, 0, 2)
    assert refuted.out.count("income = ") >= 2
    unseen, score = bumpy(4000, 1)
    held = t2r.load("held.rules")
    said = held.predict(unseen) if is_quantity else held.predict_proba(unseen)[:, 1]
    assert roc_auc_score(score > 0, said) > 0.74


@settings(max_examples=60)
@given(rule_lists())
def test_the_proof_agrees_with_brute_force(rules):
    model = t2r.parse(text_of(rules))
    names = [feature.name for feature in model.features if feature.is_number]
    if not names or len(model.classes) < 2:
        return
    name, positive, lines = names[0], model.classes[0], {}
    for row in sorted((row for row in ALL_ROWS if row[name] is not None), key=lambda r: r[name]):
        others = tuple(value for key, value in row.items() if key != name)
        lines.setdefault(others, []).append(outcome_of(rules, row) == positive)
    findings = model.check(monotone={name: "up"}, positive=positive).findings
    is_refuted = any(finding.kind == "not monotone" for finding in findings)
    assert is_refuted == any(line != sorted(line) for line in lines.values())


@pytest.mark.parametrize(
    ("monotone", "complaint"),
    [({"zone": "up"}, "no order"), ({"z": "rising"}, "direction"), ({"incme": "up"}, "'income'")],
)
def test_wrong_constraints_are_named(monotone, complaint):
    frame, score = bumpy(100, 0)
    with pytest.raises(t2r.OptionError, match=complaint):
        t2r.train(frame, score, monotone=monotone)
