"""The quality of what `train` finds by default. These fail when models get worse."""

import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_classification, make_friedman1
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import tree2rules as t2r
from tests.support.tables import CREDIT, SHARED, rows_of
from tree2rules.learn.compact.student import Student


def sizes(model):
    return [sum(rule.counts.values()) for rule in model.rules]


def cuts(model, feature):
    conditions = (c for rule in model.rules for name, c in rule.conditions if name == feature)
    return sorted({cut for condition in conditions for cut in condition.cuts})


def noise(n_rows, n_columns, rate, seed):
    generator = np.random.default_rng(seed)
    frame = pd.DataFrame(generator.normal(size=(n_rows, n_columns))).add_prefix("x")
    frame["code"] = generator.integers(0, 12, n_rows).astype(str)
    y = generator.normal(size=n_rows) if rate is None else generator.random(n_rows) < rate
    return frame.assign(code="c" + frame["code"], y=y)


@pytest.mark.parametrize(
    ("n_rows", "n_columns", "rate", "options"),
    [
        (2000, 1, 0.39, {}),
        (100, 300, 0.5, {}),
        (60, 3, 0.3, {}),
        (3000, 10, 0.02, {"class_weight": "balanced"}),
        (3000, 10, 0.05, {"max_leaves": 30}),
        (3000, 10, 0.05, {"flag": 0.1}),
        (40_000, 4, 0.5, {}),
        (500, 20, None, {}),
    ],
)
def test_noise_gives_one_rule_and_says_so(n_rows, n_columns, rate, options):
    for seed in range(1, 4):
        with pytest.warns(t2r.Notice, match="nothing was found"):
            model = t2r.train(noise(n_rows, n_columns, rate, seed), "y", **options)
        assert model.n_leaves == 1


def test_noise_gives_no_rule_list_either():
    frame = noise(1500, 5, 0.4, 0)
    with pytest.warns(t2r.Notice, match="nothing was found"):
        assert len(t2r.train(frame, "y", prune="none").simplify(frame).rules) == 1


def test_a_rare_segment_keeps_its_true_rate(cli):
    amounts = np.arange(1, 1001)
    frame = pd.DataFrame({"amount": amounts, "fraud": (amounts > 900) & (amounts % 4 == 0)})
    frame.astype(int).to_csv("f.csv", index=False)
    ran = cli("train", "f.csv", "--target", "fraud")
    model = t2r.parse(ran.out)
    assert cuts(model, "amount") == [900]
    assert model.predict_proba({"amount": 950})[0, 1] == 0.25
    assert "25.0%" in ran.err
    assert "--flag 10%" in ran.err
    flagged = t2r.parse(cli("train", "f.csv", "--target", "fraud", "--flag", "10%").out)
    assert flagged.predict(frame).tolist() == (amounts > 900).tolist()


def loans(size, seed):
    generator = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "income": generator.gamma(4, 30, size).round(1),
            "debt": generator.random(size).round(3),
            "age": generator.integers(18, 80, size),
            "region": generator.choice(list("NESW"), size),
        }
    )
    rate = np.where(frame["income"] <= 100, np.where(frame["debt"] > 0.6, 0.3, 0.08), 0.015)
    return frame.assign(bad=generator.random(size) < rate), rate


@pytest.mark.parametrize("options", [{}, {"class_weight": "balanced"}])
def test_planted_rates_come_back_as_a_few_rules_with_round_thresholds(options):
    model = t2r.train(loans(12_000, 0)[0], "bad", **options)
    assert model.n_leaves <= 5
    assert 100 in cuts(model, "income")
    assert 0.6 in cuts(model, "debt")


def test_leaf_rates_hold_on_new_rows():
    X, y = make_classification(40_000, 12, n_informative=6, weights=[0.93], random_state=2)
    model = t2r.train(X[:5000], y[:5000])
    reached, rates = model.match(X[5000:]), model.predictor.values.probabilities[:, 1]
    new = np.bincount(reached, y[5000:]) / np.bincount(reached)
    errors = np.sqrt(np.maximum(new * (1 - new), 0.005) / sizes(model))
    assert np.mean(((rates - new) / errors) ** 2) < 2.5
    assert min(sizes(model)) >= 15


def test_it_ranks_better_than_scikit_learns_tree_of_the_same_size():
    leads = []
    for seed in range(3):
        generator = np.random.default_rng(seed)
        X = generator.normal(size=(23_000, 25))
        y = X[:, :4] @ [0.7, 0.5, 0.4, 0.3] + generator.logistic(size=len(X)) > 3
        model = t2r.train(X[:3000], y[:3000], max_leaves=16)
        peer = DecisionTreeClassifier(
            criterion="entropy", max_leaf_nodes=16, min_samples_leaf=20, random_state=0
        ).fit(X[:3000], y[:3000])
        ours, theirs = (
            roc_auc_score(y[3000:], each.predict_proba(X[3000:])[:, 1]) for each in (model, peer)
        )
        leads.append(ours - theirs)
    assert np.mean(leads) > 0.015


def test_a_quantity_is_fitted_better_than_by_a_greedy_tree(cli):
    X, y = make_friedman1(12_000, 8, noise=1.5, random_state=0)
    model = t2r.train(X[:2000], y[:2000], max_leaves=20)
    peer = DecisionTreeRegressor(max_leaf_nodes=20, random_state=0).fit(X[:2000], y[:2000])
    ours, theirs = (r2_score(y[2000:], each.predict(X[2000:])) for each in (model, peer))
    assert ours > theirs + 0.008
    assert "With max_leaves=" in model.notes.remarks[0]


def test_looking_ahead_finds_what_greed_cannot():
    """The decoy gains most as a first split, but only the other two make the tree exact."""
    generator = np.random.default_rng(0)
    frame = pd.DataFrame(generator.random((4000, 2)) < 0.5, columns=["a", "b"])
    frame["y"] = frame["a"] ^ frame["b"] ^ (generator.random(4000) < 0.02)
    frame["decoy"] = frame["y"] ^ (generator.random(4000) < 0.35)
    frame["a"] ^= frame["y"] & (generator.random(4000) < 0.1) & frame["a"]
    model = t2r.train(frame, "y", max_depth=2)
    assert {name for rule in model.rules for name, _ in rule.conditions} == {"a", "b"}


def test_refining_lowers_the_error_of_a_finished_tree(monkeypatch):
    def score():
        tables = (make_friedman1(6000, 6, noise=0.5, random_state=seed) for seed in range(3))
        models = ((t2r.train(X, y, max_leaves=24), X, y) for X, y in tables)
        return np.mean([r2_score(y, model.predict(X)) for model, X, y in models])

    refined = score()
    monkeypatch.setattr(Student, "refined", lambda self, tree, keeps_root: tree)
    assert refined > score() + 0.0005


@pytest.mark.parametrize("rows_per_code", [1.5, 12])
def test_a_code_with_hundreds_of_values_is_not_memorised(cli, rows_per_code):
    generator, size = np.random.default_rng(0), int(270 * rows_per_code)
    codes = generator.integers(1000, 1270, size)
    sex = generator.choice(["f", "m"], size)
    pd.DataFrame(
        {
            "ticket": [f"PC {code}" if code % 3 == 0 else str(code) for code in codes],
            "sex": sex,
            "lived": (sex == "f") ^ (generator.random(size) < 0.2),
        }
    ).to_csv("t.csv", index=False)
    model = t2r.train("t.csv", "lived")
    assert [[name for name, _ in rule.conditions] for rule in model.rules] == [["sex"], ["sex"]]


def test_a_tiny_table_gives_the_textbooks_tree_and_a_warning():
    rows = rows_of(
        outlook="ssorrrossrsoor",
        temperature="hhhmcccmcmmmhm",
        humidity="hhhhnnnhnnnhnh",
        windy="ftfffttfffttft",
        play="nnyyynynyyyyyn",
    )
    with pytest.warns(t2r.Notice, match="so few rows prove little"):
        model = t2r.train(rows, "play")
    textbook = t2r.train(rows, "play", algorithm="id3", prune="none")
    assert (model.n_leaves, model.diff(textbook).same) == (5, True)


def test_a_column_that_numbers_a_tiny_table_is_left_out():
    days = [f"D{n}" for n in range(1, 15)]
    rows = rows_of(Day=days, wind=["gust"] * 5 + ["calm"] * 9, play=["No"] * 5 + ["Yes"] * 9)
    with pytest.warns(t2r.Notice, match="left out column 'Day'"):
        model = t2r.train(rows, "play")
    assert ([feature.name for feature in model.features], model.n_leaves) == (["wind"], 2)


def test_ten_salaries_are_a_quantity():
    salaries = [31, 34, 39, 45, 56, 70, 90, 120, 160, 210]
    model = t2r.train(rows_of(level=range(1, 11), salary=[s * 1000 for s in salaries]), "salary")
    assert (model.classes, model.predict({"level": 10}).item()) == ((), 210_000)


@pytest.mark.parametrize(("min_leaf", "least"), [(40, 40), (0.08, 80), (5000, 1000)])
def test_limits_hold_in_the_same_learner(min_leaf, least):
    with warnings.catch_warnings():
        warnings.filterwarnings("error", ".*the learner is")
        model = t2r.train(CREDIT, "class", min_leaf=min_leaf, max_depth=3)
    assert (model.notes.method, min(sizes(model)) >= least, model.depth <= 3) == ("compact", 1, 1)


@pytest.mark.slow
def test_a_share_on_the_command_line_and_a_forced_first_split(cli):
    ran = cli("train", CREDIT, "-t", "class", "--min-leaf", "5%", "--first-split", "own_telephone")
    model = t2r.parse(ran.out)
    assert min(sizes(model)) >= 50
    assert {rule.conditions[0].feature for rule in model.rules} == {"own_telephone"}
    assert model.n_leaves > 2


def test_no_option_changes_the_learner_without_a_word():
    with pytest.warns(t2r.Notice, match="takes no alpha, so the learner is cart"):
        assert t2r.train(CREDIT, "class", alpha=0.01).notes.method == "cart, gini"
    for options in (
        {"algorithm": "compact", "alpha": 0.1},
        {"monotone": {"age": "up"}, "alpha": 0},
    ):
        with pytest.raises(t2r.OptionError, match="alpha is for cart"):
            t2r.train(CREDIT, "class", **options)
    with pytest.raises(t2r.OptionError, match="Did you mean 'max_leaves'"):
        t2r.train(CREDIT, "class", max_leafs=3)


def test_row_weights_decide_what_is_likely():
    frame, _ = loans(6000, 1)
    frame["weight"] = np.where(frame["bad"] & (frame["age"] > 60), 12.0, 1.0)
    model = t2r.train(frame, "bad", weights="weight")
    assert any(58 <= cut <= 62 for cut in cuts(model, "age"))


def test_a_large_table_with_a_very_rare_class_is_counted_whole():
    generator = np.random.default_rng(0)
    X = generator.random((120_000, 3))
    y = generator.random(len(X)) < np.where(X[:, 1] > 0.99, 0.2, 0.001)
    model = t2r.train(X, y, min_leaf=500)
    assert (sum(sizes(model)), min(sizes(model)) >= 500) == (len(X), True)
    assert cuts(model, "x1")[-1] == 0.99


@pytest.mark.shared
def test_the_reference_tables_give_tens_of_rules():
    computers = SHARED / "regression" / "computers.csv"
    model = t2r.train(computers, "price")
    assert 20 <= model.n_leaves <= 50
    assert model.simplify(computers).evaluate(computers).overall["r2"][0] > 0.75
    weather = SHARED / "j48" / "weather.nominal.csv"
    assert t2r.train(weather, "play").evaluate(weather).overall["accuracy"] == [1]


@pytest.mark.slow
def test_a_column_that_matters_only_beside_another_is_found_among_hundreds():
    X = np.random.default_rng(0).normal(size=(3000, 400))
    y = (X[:, 350] > 0) & (X[:, 17] > -0.5) | (X[:, 350] <= 0) & (X[:, 17] <= -1.5)
    model = t2r.train(X[:1500], y[:1500])
    assert (model.predict(X[1500:]) == y[1500:]).mean() > 0.97
    assert model.n_leaves <= 5


@pytest.mark.slow
def test_each_of_many_classes_gets_its_rule():
    X = np.random.default_rng(0).integers(8, size=(6000, 5))
    y = np.char.add("c", (8 * X[:, 1] + X[:, 3]).astype(str))
    model = t2r.train(X[:3000], y[:3000])
    assert (model.predict(X[3000:]) == y[3000:]).all()
    assert model.n_leaves == 64
