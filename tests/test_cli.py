"""The road from a CSV file to edited rules and their exports, and what bad input gets."""

import csv
import io
import json
import re
import subprocess
import sys
import time
from concurrent.futures import CancelledError
from pathlib import Path

import pandas as pd
import polars as pl
import pytest

import tree2rules as t2r
from tests.support.tables import CREDIT, PENGUINS, read_rows
from tests.support.targets import outcomes
from tree2rules.runtime.threads import in_background

RULES = "IF late_days > 30 THEN review ELSE accept\n"


def test_train_prints_rules_and_labels_its_estimate(cli):
    ran = cli("train", PENGUINS, "--target", "species")
    assert ran.status == 0
    assert ran.out == t2r.train(PENGUINS, "species").to_text()
    assert re.search(r"unseen rows.*\n.*\naccuracy +9\d\.\d% +44\.2%", ran.err)


def test_the_estimate_is_the_same_beside_training_as_after_it():
    options = {"algorithm": "cart", "estimate": True}
    after, beside = (t2r.train(PENGUINS, "species", threads=n, **options) for n in (1, 2))
    assert after.notes.estimate == beside.notes.estimate
    assert after.to_text() == beside.to_text()


def test_work_in_the_background_stops_when_the_rest_fails():
    def endless(stop_if_unwanted):
        for _ in range(10_000):
            stop_if_unwanted("still working")
            time.sleep(0.001)

    with pytest.raises(KeyError), in_background(endless) as future:
        raise KeyError
    assert isinstance(future.exception(), CancelledError)


def test_the_estimate_is_not_fooled_by_noise():
    rows = [{"x": n * 7919 % 1009, "y": "ab"[n * n * 31 % 997 % 2]} for n in range(600)]
    model = t2r.train(rows, "y", prune="none", estimate=True)
    assert model.predict(rows).tolist() == [row["y"] for row in rows]
    assert model.notes.estimate.scores["accuracy"] < 0.6


def test_an_edit_reaches_predictions_python_and_sql(cli):
    cli(
        "train",
        CREDIT,
        "--target",
        "class",
        "--algorithm",
        "cart",
        "--max-depth",
        2,
        "--prune",
        "none",
        "-o",
        "m.rules",
    )
    text = Path("m.rules").read_text()
    assert text.count(" 22\n") == 2
    override = "RULE young:\n  IF age < 21\n  THEN refer\n\nRULE 1:"
    Path("m.rules").write_text(text.replace(" 22\n", " 30\n").replace("RULE 1:", override))
    rows, _ = read_rows(CREDIT)

    def by_hand(row):
        is_risky = row["checking_status"] in ("<0", "0<=X<200") and row["duration"] > 30
        return "refer" if row["age"] < 21 else "bad" if is_risky else "good"

    scored = csv.DictReader(io.StringIO(cli("predict", "m.rules", CREDIT).out))
    assert [row["prediction"] for row in scored] == list(map(by_hand, rows))
    assert outcomes(t2r.load("m.rules"), rows) == list(map(by_hand, rows))
    assert "recount" in cli("predict", "m.rules", CREDIT, "--outputs", "probability").err


def test_every_kind_of_table_trains_the_same_model(tmp_path):
    expected = t2r.train(PENGUINS, "species").to_text()
    frame = pl.read_csv(PENGUINS)
    frame.write_parquet(tmp_path / "penguins.parquet")
    tables = [
        tmp_path / "penguins.parquet",
        frame,
        frame.lazy(),
        frame.to_arrow(),
        frame.to_dicts(),
    ]
    tables += [pd.read_csv(PENGUINS), pd.read_csv(PENGUINS).convert_dtypes()]
    for table in tables:
        assert t2r.train(table, "species").to_text() == expected


def test_predict_keeps_the_input_as_it_is(cli):
    Path("m.rules").write_text(RULES)
    Path("in.csv").write_text('id,late_days,note\n007,45.0,"a, b"\n008,,\n')
    assert cli("predict", "m.rules", "in.csv", "--outputs", "prediction,rule").out == (
        'id,late_days,note,prediction,rule\n007,45.0,"a, b",review,1\n008,,,accept,else\n'
    )
    cli("predict", "m.rules", "in.csv", "-o", "out.parquet")
    assert pl.read_parquet("out.parquet")["prediction"].to_list() == ["review", "accept"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train absent.csv --target y", "cannot read absent.csv"),
        ("train in.csv --target labell", "Did you mean 'label'?"),
        ("train in.csv --target label --algorithm c4.5", "Did you mean 'c45'?"),
        ("train in.csv --target label --max-depth -1", "--max-depth must be"),
        ("train in.csv --target label -o in.csv", "own input"),
        ("train in.csv --target label -o absent/m.rules", "cannot write"),
        (
            "export bad.rules",
            "bad.rules:2:8: unexpected 'THEN'; expected a date, a name, a number or",
        ),
        ("export gap.rules", "no rule matches a row where x = "),
        ("export m.rules --to python --table t", "table does not apply"),
        ("export cut.json", "cut.json is damaged"),
        ("export newer.json", "version 99"),
        ("predict m.rules in.csv", "no column 'late_days'"),
    ],
)
def test_bad_input_gets_one_message_and_status_2(cli, arguments, message):
    Path("in.csv").write_text("x,label\n1,a\n2,b\n")
    Path("m.rules").write_text(RULES)
    Path("bad.rules").write_text("# note\nIF x > THEN a ELSE b")
    Path("gap.rules").write_text("IF x <= 1 (or missing) THEN a\nIF x > 2 THEN b")
    saved = t2r.parse(RULES).to_json()
    Path("cut.json").write_text(saved[:-30])
    Path("newer.json").write_text(json.dumps(json.loads(saved) | {"version": 99}))
    ran = cli(*arguments.split())
    assert (ran.status, ran.out) == (2, "")
    assert message in ran.err
    assert ran.err.count("error:") == 1


def test_a_syntax_error_has_a_caret():
    with pytest.raises(t2r.RuleError, match=r"\n  IF 纹理 > THEN a\n {12}\^"):
        t2r.parse("IF 纹理 > THEN a")


def test_a_failed_write_leaves_the_old_file_whole(cli):
    Path("m.rules").write_text(RULES)
    Path("in.csv").write_text("late_days\n1\nsoon\n")
    Path("out.csv").write_text("old")
    assert cli("predict", "m.rules", "in.csv", "-o", "out.csv").status == 2
    assert Path("out.csv").read_text() == "old"
    assert len(list(Path().iterdir())) == 3


@pytest.mark.parametrize("arguments", [["--help"], ["export", "m.rules", "--to", "sql"]])
def test_light_commands_load_neither_numba_nor_polars(tmp_path, arguments):
    (tmp_path / "m.rules").write_text(RULES)
    command = [sys.executable, "-X", "importtime", "-m", "tree2rules", *arguments]
    ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert ran.stdout
    assert "typer" in ran.stderr
    assert not re.search(r"\| +(numba|polars)$", ran.stderr, re.MULTILINE)


def test_an_option_for_sql_implies_sql(cli):
    Path("m.rules").write_text("IF x > 1 THEN a ELSE b")
    assert cli("export", "m.rules", "--table", "t").out.startswith("SELECT")
