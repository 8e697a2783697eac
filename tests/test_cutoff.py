"""Cut-offs, and the measures of ranking."""

import numpy as np
import pytest
from pytest import approx
from scipy.stats import ks_2samp
from sklearn.metrics import roc_auc_score

import tree2rules as t2r
from tests.support.tables import CREDIT, PENGUINS, hardened, read_rows
from tests.support.targets import agreed
from tests.test_default_learner import loans

BANDS = """
RULE 1: IF x <= 1 THEN good [bad 1, good 59]
# the middle
RULE 2: IF 1 < x <= 2 THEN good [bad 4, good 26]
RULE 3: IF x > 2 (or missing) THEN good [bad 4, good 6]
"""


def test_the_table_to_choose_from():
    table = t2r.parse(BANDS).cutoff(positive="bad").table
    assert table["rule"] == ["3", "2", "1"]
    assert table["flagged"] == approx([0.1, 0.4, 1])
    assert table["caught"] == approx([4 / 9, 8 / 9, 1])
    assert table["precision"] == approx([0.4, 0.2, 0.09])
    assert table["lift"] == approx([0.4 / 0.09, 0.2 / 0.09, 1])


@pytest.mark.parametrize(
    ("options", "flagged"),
    [
        ({"flag": 0.1}, "3"),
        ({"flag": 0.39}, "3"),
        ({"flag": 0.4}, "23"),
        ({"flag": 0.09}, ""),
        ({"cost": 1.5}, ""),
        ({"cost": 1.6}, "3"),
        ({"cost": 8}, "23"),
        ({"cost": 60}, "123"),
    ],
)
def test_a_cutoff_changes_outcomes_and_nothing_else(options, flagged):
    old = t2r.parse(BANDS)
    new = t2r.parse(old.cutoff(positive="bad", **options).source.text)
    assert "".join(rule.name for rule in new.rules if rule.outcome == "bad") == flagged
    rows = {"x": [0, 2, 3]}
    assert new.predict_proba(rows).tolist() == old.predict_proba(rows).tolist()
    assert new.rules[1].comments == (" the middle",)


def test_the_command_and_the_gains_chart(cli, tmp_path):
    t2r.train(CREDIT, "class").save("m.rules")
    assert "precision" in cli("cutoff", "m.rules", "--data", CREDIT).out
    ran = cli("cutoff", "m.rules", "--positive", "bad", "--cost", 5, "-o", "m.rules")
    assert "rules answer bad" in ran.err
    model = t2r.load("m.rules")
    is_likely = model.predict_proba(CREDIT)[:, 0] > 1 / 6
    assert ((model.predict(CREDIT) == "bad") == is_likely).all()
    agreed(model, hardened(model, read_rows(CREDIT)[0][:100]))
    assert cli("plot", "m.rules", "--kind", "gains", "--data", CREDIT, "-o", "g.svg").status == 0
    assert "AUC" in (tmp_path / "g.svg").read_text()
    for wrong in (["--flag", "10"], ["--flag", "x"], ["--flag", "1%", "--cost", 2], ["--cost", 0]):
        assert cli("cutoff", "m.rules", *wrong).status == 2


@pytest.mark.parametrize("flag", [0.03, 0.1, 0.25])
@pytest.mark.slow
def test_training_uses_the_budget_and_keeps_real_rates(flag):
    frame, _ = loans(5000, 0)
    frame["bad"] |= np.random.default_rng(5).random(5000) < 0.4 * frame["debt"] ** 3
    tree = t2r.train(frame, "bad", positive=True, flag=flag)
    rules = t2r.train(frame, "bad").simplify(frame, positive=True, flag=flag, max_rules=5)
    for model in (tree, rules):
        assert 0.7 * flag < model.predict(frame).mean() <= flag
        assert model.predict_proba(frame)[:, 1].mean() == approx(frame["bad"].mean())
    assert len(rules.rules) <= 5


@pytest.mark.slow
def test_simplify_keeps_a_models_cutoff_and_counts_kept_rules_against_the_budget():
    text = t2r.train(CREDIT, "class", flag=0.4).to_text()
    with pytest.warns(t2r.Notice, match="keep to that share"):
        assert 0.25 < (t2r.parse(text).simplify(CREDIT).predict(CREDIT) == "bad").mean() <= 0.4
    policy = t2r.parse("RULE young: IF age < 23 THEN bad\nELSE good")
    mined = policy.simplify(CREDIT, target="class", flag=0.15)
    assert mined.rules[0].name == "young"
    assert 0.1 < (mined.predict(CREDIT) == "bad").mean() <= 0.15


def test_one_class_among_several():
    model = t2r.train(PENGUINS, "species", positive="Chinstrap", flag=0.15)
    said = model.predict(PENGUINS)
    assert 0.1 < (said == "Chinstrap").mean() <= 0.15
    assert {"Adelie", "Gentoo"} < set(said)
    with pytest.raises(t2r.OptionError, match="with positive"):
        t2r.train(PENGUINS, "species", cost=3)


def test_the_measures_of_ranking_are_scikit_learns_and_scipys():
    model, is_bad = t2r.train(CREDIT, "class"), [r["class"] == "bad" for r in read_rows(CREDIT)[0]]
    rates, is_bad = model.predict_proba(CREDIT)[:, 0], np.array(is_bad)
    report = model.evaluate(CREDIT)
    (found,) = report.overall
    assert found["auc"] == approx(roc_auc_score(is_bad, rates))
    assert found["ks"] == approx(ks_2samp(rates[is_bad], rates[~is_bad]).statistic)
    assert found["caught_top_10"] == approx(np.sort(rates)[-100:].sum() / 300)
    assert report.baseline["accuracy"] == [0.7]
    assert str(report).splitlines()[2].startswith("AUC")
