"""Sums of rules: their text, their commands, and learning a scorecard."""

import json
import math
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import tree2rules as t2r
from tests.engines.test_sums import CARD, boosted
from tests.support.ensembles import loans
from tests.support.tables import CREDIT

ROW = {"listed": "no", "Records": "yes", "Seniority": 1, "type": "a"}


def test_the_first_match_of_each_group_adds_its_points():
    model = t2r.parse(CARD)
    rows = [ROW, ROW | {"Records": "no", "Seniority": 20}, ROW | {"listed": "YES"}]
    assert model.predict_score(rows) == pytest.approx([0.95, -1.85, 0.95])
    assert model.predict(rows).tolist() == ["bad", "good", "refer"]
    assert model.predict_proba(ROW)[0, 0] == pytest.approx(1 / (1 + math.exp(-0.95)))
    text = model.to_text()
    assert t2r.parse(text).to_text() == t2r.from_json(model.to_json()).to_text() == text
    assert model.explain(ROW).conditions["points"] == [1.4, 0.8]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("ADD 1.4", "ADD (1, 2)", "give 1 number"),
        ("SCORE bad: logistic, starting at -1.25", "", "needs a SCORE line"),
        ("GROUP seniority", "GROUP records", "is taken"),
        ("> 0.3", "> 30", "between 0 and 1"),
        ("THEN ADD 0.8", "THEN bad", "expected ADD"),
    ],
)
def test_slips_in_a_sum(old, new, message):
    with pytest.raises(t2r.RuleError, match=message):
        t2r.parse(CARD.replace(old, new))


def test_check_and_diff_decide_for_a_scorecard():
    model = t2r.parse(CARD)
    assert model.diff(t2r.parse(CARD.replace("ADD -0.6", "ADD -0.7"))).same
    changed = t2r.parse(CARD.replace("<= 2", "<= 3"))
    for region in (regions := model.diff(changed).regions):
        assert (model.predict(region.example), changed.predict(region.example)) == (
            region.old,
            region.new,
        )
    assert regions
    assert not t2r.parse(CARD.replace("> 10 OR type IS MISSING", "<= 1")).check().ok
    assert model.check(monotone={"Seniority": "down"}).ok
    assert "can fall" in str(model.check(monotone={"Seniority": "up"}))


@cache
def planted(size=4000):
    generator = np.random.default_rng(0)
    frame = pd.DataFrame(generator.integers(0, 10, (size, 5)), columns=list("abcde"))
    log_odds = -2 + 1.5 * (frame.a > 6) + 1.0 * (frame.a > 8) - 1.2 * (frame.b <= 2)
    return frame.assign(y=generator.random(size) < 1 / (1 + np.exp(-log_odds))), log_odds


def test_a_scorecard_finds_planted_points():
    frame, log_odds = planted()
    card = t2r.train(frame, "y", algorithm="scorecard", max_conditions=3)
    assert card.n_conditions == 3
    assert np.abs(card.predict_score(frame) - log_odds).max() < 0.5
    assert not t2r.parse(card.to_text()).stale
    noise = frame.assign(y=np.random.default_rng(1).random(len(frame)) < 0.2)
    assert t2r.parse(t2r.train(noise, "y", algorithm="scorecard").to_text()).n_conditions == 0


def test_a_scorecard_keeps_its_constraints_and_scale():
    options = {"algorithm": "scorecard", "positive": "bad", "flag": 0.1, "scale": (600, 50, 20)}
    directions = {"age": "up", "credit_amount": "up"}
    card = t2r.train(CREDIT, "class", monotone=directions, **options)
    assert card.check(monotone=directions, positive="bad").ok
    assert 0.05 < (card.predict(CREDIT) == "bad").mean() <= 0.1
    scores, good = card.predict_score(CREDIT), card.predict_proba(CREDIT)[:, 1]
    assert (scores == scores.round()).all()
    assert good / (1 - good) == pytest.approx(50 * 2 ** ((scores - 600) / 20))


@pytest.mark.slow
def test_every_command_on_a_sum(cli):
    assert (
        cli("train", CREDIT, "-t", "class", "--algorithm", "scorecard", "-o", "c.rules").status == 0
    )
    model, truth = t2r.load("c.rules"), pd.read_csv(CREDIT)["class"] == "bad"
    auc = roc_auc_score(truth, model.predict_proba(CREDIT)[:, 0])
    assert model.evaluate(CREDIT).overall["auc"] == [pytest.approx(auc)]
    assert cli("recount", "c.rules", CREDIT).out == Path("c.rules").read_text()
    assert "score" in cli("predict", "c.rules", CREDIT, "--outputs", "score", "--explain").out
    assert "probability >" in cli("cutoff", "c.rules", "--data", CREDIT).out
    cli("cutoff", "c.rules", "--data", CREDIT, "--flag", "10%", "-o", "d.rules")
    assert 0.08 < (t2r.load("d.rules").predict(CREDIT) == "bad").mean() <= 0.1
    assert cli("diff", "c.rules", "d.rules", "--data", CREDIT).status == 1
    assert cli("check", "c.rules", "--strict").status == 0
    assert "points" in cli("export", "c.rules", "--to", "markdown").out
    for command in (
        ["prune", "c.rules", "--method", "size", "--max-leaves", 2],
        ["plot", "c.rules", "-o", "t.svg"],
    ):
        assert "this model is a sum" in cli(*command).err


@pytest.mark.parametrize("algorithm", ["rules", "tree", "scorecard"])
def test_a_small_model_imitates_a_sum_without_labels(algorithm):
    (frame, _), model = loans(1500), boosted("two", 110)
    small = model.simplify(frame, algorithm=algorithm)
    assert small.n_conditions < model.n_conditions / 10
    assert (t2r.parse(small.to_text()).predict(frame) == model.predict(frame)).mean() > 0.88
    assert "kept back" in str(small.notes.simplification)


def test_a_saved_group_whose_line_lost_its_condition_is_refused():
    text = "SCORE y: identity\nGROUP g:\nIF x > 1 AND z > 1 THEN ADD 1\nIF z > 2 THEN ADD 3"
    content = json.loads(t2r.parse(text).to_json())
    content["groups"][0]["tests"][0] = []
    with pytest.raises(t2r.Error, match="no condition"):
        t2r.from_json(json.dumps(content))
