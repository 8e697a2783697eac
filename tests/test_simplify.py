"""`simplify`, and the default learner."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings

import tree2rules as t2r
from tests.support.random_rules import ALL_ROWS, outcome_of, rule_lists, text_of
from tests.support.random_trees import models_with_rows
from tests.support.tables import CREDIT, PENGUINS, hardened, read_rows
from tests.support.targets import agreed
from tests.test_statistics import LABELLED

pytestmark = pytest.mark.slow


@settings(max_examples=150)
@given(rule_lists() | rule_lists(size=25))
def test_without_data_no_row_changes_and_counts_are_true_or_stale(rules):
    model = t2r.parse(text_of(rules)).recount(LABELLED)
    simpler = t2r.parse(model.simplify().to_text())
    assert simpler.predict(ALL_ROWS).tolist() == [outcome_of(rules, row) for row in ALL_ROWS]
    assert simpler.n_conditions <= model.n_conditions
    assert simpler.stale or simpler.recount(LABELLED).rules == simpler.rules


@given(models_with_rows())
def test_without_data_random_trees_keep_their_outcomes(case):
    model, rows, expected = case
    assert model.simplify().predict(rows).tolist() == [outcome for outcome, _ in expected]
    assert model.diff(model.simplify()).same


def test_siblings_merge_and_the_commonest_outcome_becomes_else():
    model = t2r.parse("""
        IF c = p AND x <= 1 (or missing) THEN a [a 1]
        # both
        IF c = q AND x <= 1 (or missing) THEN a [a 2]
        IF c NOT IN {p, q} (or missing) AND x <= 1 (or missing) THEN b [b 3]
        IF 1 < x <= 5 THEN b [b 4]
        IF x > 5 THEN b [b 5]
    """)
    first, rest = model.simplify().rules
    assert (first.counts, first.comments, rest.name, rest.counts) == (
        {"a": 3},
        (" both",),
        "else",
        {"b": 12},
    )
    assert model.simplify(keep="4").rules[1].conditions == model.rules[3].conditions


@pytest.mark.parametrize("algorithm", ["cart", "c45"])
def test_a_real_tree_shrinks_by_a_third_or_more(algorithm):
    model = t2r.train(CREDIT, "class", algorithm=algorithm, prune="error-based")
    assert model.simplify().n_conditions < model.n_conditions * 2 / 3
    assert model.diff(model.simplify()).same


def planted(size, noise, seed=0):
    generator = np.random.default_rng(seed)
    frame = pd.DataFrame(generator.integers(0, 10, (size, 6)), columns=list("abcdef"))
    frame["zone"] = generator.choice(list("PQRST"), size)
    truth = ((frame.a > 4) & (frame.b > 3)) | ((frame.c <= 2) & frame.zone.isin(["P", "S"]))
    return frame.assign(y=truth ^ (generator.random(size) < noise))


def test_planted_rules_are_found_through_noise():
    tree, clean = t2r.train(planted(2000, 0.1), "y"), planted(2000, 0, seed=1)
    rules = tree.simplify(planted(2000, 0.1))
    for model in (tree, rules):
        assert (model.predict(clean) == clean["y"]).all()
    assert tree.n_leaves <= 7
    assert rules.n_conditions == 4


def test_fitted_rules_export_exactly_and_have_true_counts(cli):
    assert (
        cli(
            "train", PENGUINS, "--target", "species", "--simplify", "--no-estimate", "-o", "m.rules"
        ).status
        == 0
    )
    model = t2r.load("m.rules")
    agreed(model, hardened(model, read_rows(PENGUINS)[0]))
    assert model.rules[-1].name == "else"
    assert model.check(PENGUINS).ok
    assert model.recount(PENGUINS).to_text() == model.to_text()


def test_budgets_hand_written_rules_and_the_curve(cli):
    text = t2r.train(PENGUINS, "species").to_text()
    model = t2r.parse(
        text.replace("RULE 1:", "# policy\nIF body_mass_g > 6000 THEN check\nRULE 1:")
    )
    model.save("m.rules")
    ran = cli("simplify", "m.rules", "--data", PENGUINS, "--max-conditions", 3, "--curve")
    short = t2r.parse(ran.out)
    assert (short.n_conditions, short.rules[0].outcome, short.rules[0].comments) == (
        3,
        "check",
        (" policy",),
    )
    assert "Size against accuracy" in ran.err
    assert len(model.simplify(PENGUINS, max_rules=3).rules) == 3


def test_class_weights_carry_over():
    frame = planted(1500, 0)
    frame["y"] = (frame.a > 7) & (frame.index % 3 == 0)
    assert not t2r.train(frame, "y").predict(frame).any()
    tree = t2r.train(frame, "y", class_weight="balanced")
    for model in (tree, tree.simplify(frame)):
        assert model.predict(frame)[frame["y"]].mean() > 0.95


def test_the_default_learner_is_the_same_on_any_number_of_threads():
    assert len({t2r.train(CREDIT, "class", threads=n).to_text() for n in (1, 3)}) == 1


def test_an_imported_tree_can_be_fitted_afresh():
    from sklearn.datasets import load_iris
    from sklearn.tree import DecisionTreeClassifier

    X, y = load_iris(return_X_y=True)
    model = t2r.from_sklearn(DecisionTreeClassifier().fit(X, y)).simplify(X, target=y)
    assert t2r.parse(model.to_text()).diff(model).same
    assert (model.predict(X) == y).mean() > 0.95


def test_a_wide_table_is_screened_without_losing_the_signal():
    noise = pd.DataFrame(np.random.default_rng(1).integers(0, 9, (1000, 150))).add_prefix("n")
    frame = pd.concat([noise, planted(1000, 0)], axis=1)
    tree = t2r.train(frame, "y")
    for model in (tree, tree.simplify(frame)):
        assert (model.predict(frame) == frame["y"]).all()


def test_a_hand_written_file_learns_from_every_column_but_those_ignored():
    frame = planted(2000, 0.05).assign(leak=lambda rows: rows["y"])
    policy = t2r.parse("RULE big: IF f > 8 THEN refer\nELSE good")
    frame["y"] = np.where(frame["y"], "bad", "good")
    with pytest.warns(t2r.Notice, match="also learning from columns that the model lacks: a, b"):
        model = policy.simplify(frame, target="y", ignore="leak")
    tested = {name for rule in model.rules for name, _ in rule.conditions}
    assert (model.rules[0].name, tested) == ("big", {"f", "a", "b", "c", "zone"})


def test_a_quantity_becomes_a_short_list():
    frame = planted(3000, 0)
    truth = np.select([frame.a > 7, (frame.b <= 2) & (frame.zone == "P")], [100, -50], 10)
    frame["y"] = truth + np.random.default_rng(0).normal(0, 10, len(frame))
    model = t2r.train(frame, "y").simplify(frame)
    assert model.n_conditions == 3
    assert np.abs(model.predict(frame) - truth).max() < 2


def test_rules_for_a_class_that_is_nowhere_likely_still_rank():
    frame = planted(6000, 0)
    frame["y"] = np.random.default_rng(0).random(6000) < np.where(frame["y"], 0.15, 0.01)
    model = t2r.train(frame, "y").simplify(frame)
    assert model.evaluate(frame).overall["auc"][0] > 0.73
    assert model.n_conditions <= 8


def test_a_list_of_numbers_is_one_condition_and_a_range_two():
    assert t2r.parse("IF a IN {2, 4} AND b != 70 AND 1 < c < 5 THEN x ELSE y").n_conditions == 4
