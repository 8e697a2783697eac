"""`recount`, `evaluate` and `explain`."""

import json
import sqlite3
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from pytest import approx
from scipy.stats import binomtest
from sklearn import metrics

import tree2rules as t2r
from tests.support.random_rules import ALL_ROWS, first_match, holds, rule_lists, text_of
from tests.support.tables import CREDIT, PENGUINS, ROOT, rows_of

BY_HAND = rows_of(late_days=[10, 45, 60], y=["good", "bad", "good"])
LABELLED = [row | {"y": "pqr"[n * n % 7 % 3]} for n, row in enumerate(ALL_ROWS)]


def test_recount_changes_only_counts(cli):
    text = (
        "\ufeff# policy\r\npredict y : good,bad\r\n\r\n# late\r\n"
        "if  late_days>30 then bad [good 9]\t# keep\r\nelse good\r\n"
    )
    Path("m.rules").write_bytes(text.encode())
    Path("in.csv").write_text("late_days,y\n10,good\n45,bad\n60,good\n")
    assert cli("recount", "m.rules", "in.csv", "-o", "m.rules").status == 0
    model = t2r.load("m.rules")
    expected = text.replace("[good 9]", "[good 1, bad 1]").replace(
        "else good", "else good  [good 1]"
    )
    expected = expected.replace("# late", f"COUNTED {model.rule_set.fingerprint}\r\n# late")
    assert Path("m.rules").read_bytes().decode() == expected
    assert model.predict_proba({"late_days": 99}).tolist() == [[0.5, 0.5]]
    assert t2r.parse(expected.replace(">30", ">50")).stale


@pytest.mark.parametrize("layout", ["flat", "nested"])
def test_recount_on_the_training_rows_restores_the_file(layout):
    text = t2r.train(CREDIT, "class", algorithm="c45").to_text(layout)
    assert t2r.parse(text.replace("[good 1", "[good 99")).recount(CREDIT).source.text == text


@pytest.mark.parametrize("header", ["", "PREDICT y: review, accept\n"])
def test_recount_takes_classes_that_no_rule_gives(header):
    model = t2r.parse(header + "IF late_days > 30 THEN review ELSE accept").recount(
        BY_HAND, target="y"
    )
    again = t2r.parse(model.source.text)
    assert [rule.counts for rule in again.rules] == [{"good": 1, "bad": 1}, {"good": 1}]
    assert not again.stale


@given(rule_lists() | rule_lists(size=40))
def test_counts_and_matches_are_a_naive_interpreters(rules):
    model = t2r.parse(text_of(rules))
    predictors = [first_match(rules, row) for row in LABELLED]
    matching = [
        [n for n, (test, _) in enumerate(rules) if test and holds(test, r)] for r in LABELLED
    ]
    counted = t2r.parse(model.recount(LABELLED).source.text)
    for n, (row, rule) in enumerate(
        zip(model.evaluate(LABELLED).rules, counted.rules, strict=True)
    ):
        assert row["rows"] == sum(rule.counts.values()) == predictors.count(n)
        if rules[n][0]:
            assert row.get("matches", row["rows"]) == sum(n in own for own in matching)
            assert row.get("alone", row["rows"]) == matching.count([n])
    header, _, body = counted.source.text.partition("\nIF")
    *lines, last = ("IF" + body).splitlines()
    swapped = t2r.parse("\n".join([header, *reversed(lines), last]))
    assert swapped.stale or swapped.recount(LABELLED).rules == swapped.rules


def test_scores_are_scikit_learns():
    frame = pd.read_csv(PENGUINS)
    model = t2r.train(frame, "species", max_depth=2)
    truth, said = frame["species"], model.predict(frame)
    for weights in (None, np.arange(1.0, len(frame) + 1)):
        report, options = model.evaluate(frame, weights=weights), {"sample_weight": weights}
        (overall,) = report.overall
        assert overall["accuracy"] == approx(metrics.accuracy_score(truth, said, **options))
        assert overall["balanced_accuracy"] == approx(
            metrics.balanced_accuracy_score(truth, said, **options)
        )
        matrix = np.array([row[1:] for row in report.confusion.rows])
        assert matrix == approx(metrics.confusion_matrix(truth, said, **options))
        precision, recall, *_ = metrics.precision_recall_fscore_support(
            truth, said, average=None, **options
        )
        assert report.classes["precision"] + report.classes["recall"] == approx(
            [*precision, *recall]
        )
    for row in model.evaluate(frame).rules:
        interval = binomtest(row[f"n_{row['outcome']}"], row["rows"]).proportion_ci(method="wilson")
        assert (row["low"], row["high"]) == approx(tuple(interval), abs=1e-6)

    frame = frame.dropna()
    model = t2r.train(frame, "body_mass_g")
    truth, said = frame["body_mass_g"], model.predict(frame)
    scores = metrics.r2_score, metrics.mean_absolute_error, metrics.root_mean_squared_error
    assert model.evaluate(frame).overall.rows[0][1:] == approx([f(truth, said) for f in scores])


def test_a_rule_by_hand_before_and_after_an_edit():
    for limit, expected in ((30, (2, 1)), (50, (1, 0))):
        model = t2r.parse(f"IF late_days > {limit} THEN review ELSE accept")
        rule = next(iter(model.evaluate(BY_HAND, target="y").rules))
        assert (rule["rows"], rule["n_bad"]) == expected


def test_two_periods_side_by_side(cli):
    for name, (size, bad, hits, bad_hits) in {
        "a": (1000, 50, 40, 16),
        "b": (500, 25, 20, 2),
    }.items():
        labels = ["bad"] * bad_hits + ["good"] * (size - bad) + ["bad"] * (bad - bad_hits)
        pd.DataFrame({"x": [1] * hits + [0] * (size - hits), "y": labels}).to_csv(name, index=False)
    Path("m.rules").write_text("IF x > 0 THEN review ELSE accept")
    ran = cli("evaluate", "m.rules", "a", "b", "--target", "y", "--positive", "bad", "--json")
    first, later, *rest = json.loads(ran.out)["rules"]
    shown = [row[key] for key in ("share", "precision", "lift") for row in (first, later)]
    assert shown == approx([0.04, 0.04, 0.4, 0.1, 8, 2])
    assert [row["flag"] for row in (first, later, *rest)] == ["", "drift in precision", "", ""]


def test_overlapping_rules():
    model = t2r.parse(
        "RULE A: IF n <= 10 THEN bad\nRULE B: IF 6 <= n <= 15 THEN bad\n"
        "RULE C: IF 7 <= n <= 9 THEN bad\nELSE good"
    )
    report = model.evaluate(rows_of(n=range(1, 101), prediction=["bad", "good"] * 50))
    assert report.overall["covered"] == approx([0.15])
    assert report.rules["alone"][:3] == [5, 5, 0]
    assert report.rules["flag"] == ["", "", "never alone", ""]
    assert report.to_frame()["matches"].to_list()[:3] == [10, 10, 3]


def test_sorting_keeps_the_names_of_rules():
    model = t2r.train(CREDIT, "class")
    report = model.evaluate(CREDIT, positive="bad", sort="precision")
    assert report.rules["precision"] == sorted(report.rules["precision"], reverse=True)
    names = model.predict_rule(CREDIT).tolist()
    assert report.rules["rows"] == [names.count(name) for name in report.rules["rule"]]


@pytest.mark.parametrize(("target", "measure"), [("species", "precision"), ("body_mass_g", "mean")])
def test_the_query_gives_the_same_statistics(target, measure):
    frame = pd.read_csv(PENGUINS)
    model, lite, duck = t2r.train(frame, target), sqlite3.connect(":memory:"), duckdb.connect()
    frame.to_sql("penguins", lite)
    duck.register("penguins", frame)
    expected = [
        (r["rule"], r["rows"], approx(r["share"]), approx(r[measure]))
        for r in model.evaluate(frame).rules
    ]
    for dialect, connection in (("sqlite", lite), ("duckdb", duck)):
        rows = connection.execute(model.evaluation_sql(dialect, table="penguins")).fetchall()
        assert [(row[0], *row[2:5]) for row in rows] == expected


def test_explanations_and_unusual_values(cli):
    text = "FEATURE plan: category {gold, basic}\n"
    text += "IF days > 30 (or missing) AND plan != gold THEN a ELSE b"
    Path("m.rules").write_text(text)
    Path("in.csv").write_text("days,plan\n45,basic\n,new\n1,\n")
    ran = cli("predict", "m.rules", "in.csv", "--explain")
    assert ran.out.splitlines()[1:] == [
        "45,basic,a,RULE 1: days > 30 (or missing) [45] AND plan != gold [basic]",
        ",new,a,RULE 1: days > 30 (or missing) [missing] AND plan != gold [new (unseen)]",
        "1,,b,ELSE: no rule matches",
    ]
    assert ran.err.split()[-6:] == ["plan", "1", "1", "days", "1", "0"]
    explanation = t2r.parse(text).explain({"days": 45, "plan": "basic"})
    assert explanation.conditions["value"] == ["45", "basic"]
    assert str(explanation).startswith("a, by RULE 1")


def test_the_estimate_of_a_tiny_table_gives_no_rules_half_of_the_balanced_accuracy():
    options = {"categorical": "*", "algorithm": "id3", "estimate": True}
    estimate = t2r.train(ROOT / "examples" / "students.csv", "label", **options).notes.estimate
    assert estimate.baseline["balanced_accuracy"] == 0.5
