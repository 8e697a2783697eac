"""The same cells give the same answer, from a file, a frame, a program and a query."""

import json
import os
import sqlite3
import subprocess
import sys
from pathlib import Path

import duckdb
import pandas as pd
import pytest

import tree2rules as t2r
from tests.support.targets import agreed, outcomes, python_module

TRAINING = "Records,y\n" + "yes,bad\n" * 10 + "no,good\n" * 20
NUMBERS = [
    "1,234",
    "true",
    "FALSE",
    "1_000",
    "inf",
    "-Infinity",
    " 7 ",
    "1e3",
    "0x10",
    "1,23",
    "NA",
]
NUMBERS += ["١٢", ".5", "5.", "+6", "--1", "", "nan", "1 000", "1e", "\xa06", "6\n"]
BANDS = "IF x > 999 THEN large IF x > 5 THEN hi IF x > 0.5 THEN one IF x <= 0.5 THEN lo ELSE none"


def tried(predict, row):
    try:
        return predict(row)
    except ValueError:
        return "error"


def test_letter_case_and_spaces_are_forgiven_everywhere(cli):
    Path("in.csv").write_text(TRAINING)
    model = t2r.train("in.csv", "y")
    assert "any case" in model.to_text()
    cells = ["YES", " yes", "yEs ", "No", "", "maybe"]
    expected = ["bad"] * 3 + ["good"] * 3
    assert outcomes(model, [{"Records": cell} for cell in cells]) == expected
    assert model.predict(pd.DataFrame({"Records": cells})).tolist() == expected
    Path("new.csv").write_text("n,Records\n" + "".join(f"1,{cell}\n" for cell in cells))
    assert model.predict("new.csv").tolist() == expected
    assert model.verify(["sqlite", "duckdb", "python"], "new.csv").ok


def test_models_that_keep_spellings_apart_stay_exact(cli):
    Path("in.csv").write_text("x,y\n" + "a,p\nA,q\nb,r\nb,r\n" * 3)
    for model in (t2r.train("in.csv", "y", categorical="x"), t2r.train(pd.read_csv("in.csv"), "y")):
        assert "exact" in model.to_text()
        assert outcomes(model, [{"x": cell} for cell in ("a", "A", "a ")]) == list("pqr")


def test_diff_knows_what_each_model_forgives():
    folded = t2r.parse("IF x = gold THEN a ELSE b")
    assert folded.diff(t2r.parse("IF x = GOLD THEN a ELSE b")).same
    exact = t2r.parse("FEATURE x: category, exact IF x = gold THEN a ELSE b")
    (region,) = folded.diff(exact).regions
    assert (folded.predict(region.example), exact.predict(region.example)) == ("a", "b")


def test_one_rule_says_which_text_is_a_number():
    model = t2r.parse(BANDS)
    expected = [tried(lambda row: model.predict(row)[0], {"x": cell}) for cell in NUMBERS]
    assert expected[:5] == ["large", "one", "lo", "error", "large"]
    predict = python_module(model)["predict"]
    assert [tried(predict, {"x": cell}) for cell in NUMBERS] == expected
    connection = sqlite3.connect(":memory:")
    for cell, answer in zip(NUMBERS, expected, strict=True):
        try:
            query = f"SELECT {model.to_sql()} FROM (SELECT ? AS x)"
            assert connection.execute(query, [cell]).fetchone() == (answer,)
        except sqlite3.OperationalError as error:
            assert "not a number" in str(error)


@pytest.mark.engines
def test_javascript_has_the_same_rule(tmp_path):
    (model := t2r.parse(BANDS)).save(tmp_path / "model.mjs")
    script = f"""import {{ predict }} from "./model.mjs";
        const tried = (x) => {{ try {{ return predict({{x}}) }} catch {{ return "error" }} }};
        console.log(...{json.dumps(NUMBERS)}.map(tried));"""
    printed = subprocess.check_output(["node", "--input-type=module", "-e", script], cwd=tmp_path)
    predict = python_module(model)["predict"]
    assert printed.decode().split() == [tried(predict, {"x": cell}) for cell in NUMBERS]


@pytest.mark.parametrize("header", ["", "FEATURE r: category {no, yes}, exact"])
def test_yes_and_no_as_duckdb_loads_them(cli, header):
    Path("r.csv").write_text("r\nyes\nno\n")
    model = t2r.parse(f"{header} IF r = yes THEN bad ELSE good")
    answers = duckdb.sql(f"SELECT {model.to_sql('duckdb')} FROM 'r.csv'").fetchall()
    assert answers == [("bad",), ("good",)]
    assert model.verify("duckdb", "r.csv").ok


def test_verify_names_the_column_that_an_engine_misreads(cli):
    Path("m.rules").write_text(
        "FEATURE g: category {1, 2, 3} IF c IS MISSING THEN a IF g IN {1, 2} THEN b "
        "IF price > 100 THEN c ELSE d"
    )
    Path("in.csv").write_text("c,g,price\n,3,1\nx,2.0,1\nx,3,200\n")
    assert cli("verify", "m.rules", "--data", "in.csv").status == 0
    Path("in.csv").write_text('c,g,price\n,3,1\nx,2.0,1\nx,3,"3,019"\n')
    for engine in ("sqlite", "duckdb"):
        report = t2r.load("m.rules").verify(engine, "in.csv")
        assert (report.ok, report.columns["column"]) == (False, ["price"])


@pytest.mark.parametrize("engine", [sqlite3, duckdb])
def test_verify_reads_a_real_table_and_leaves_it_alone(cli, engine):
    with engine.connect("shop.db") as connection:
        connection.execute("CREATE TABLE loans AS SELECT 7 AS x, 'Gold' AS plan, 'soon' AS due")
    before = Path("shop.db").read_bytes()
    Path("m.rules").write_text("IF x > 5 AND plan = gold THEN a ELSE b")
    assert cli("verify", "m.rules", "--engine", "shop.db", "--table", "loans").status == 0
    assert cli("verify", "m.rules", "--engine", "shop.db", "--table", "absent").status == 2
    Path("m.rules").write_text("IF due > 5 THEN a ELSE b")
    ran = cli("verify", "m.rules", "--engine", "shop.db", "--table", "loans")
    assert ran.status and "due" in ran.out + ran.err
    assert Path("shop.db").read_bytes() == before


def test_a_feature_without_a_type_takes_marks_as_missing():
    model = t2r.parse("IF x IS MISSING THEN blank ELSE some")
    assert [a for a, _ in agreed(model, [{"x": "NA"}, {"x": "7"}])] == ["blank", "some"]


@pytest.mark.slow
def test_a_kernel_is_compiled_again_when_a_helper_in_another_file_changes(tmp_path):
    helper = "from tree2rules.runtime.jit import helper\n@helper\ndef inner():\n    return {}\n"
    (tmp_path / "outer.py").write_text(
        "from tree2rules.runtime.jit import kernel\nfrom inner import inner\n"
        "@kernel\ndef outer():\n    return inner()\nprint(outer())\n"
    )
    for number in (1, 22):
        (tmp_path / "inner.py").write_text(helper.format(number))
        printed = subprocess.check_output([sys.executable, "-c", "import outer"], cwd=tmp_path)
        assert int(printed) == number


@pytest.mark.slow
def test_two_versions_of_the_compiler_share_no_file_in_the_cache(tmp_path):
    (tmp_path / "one.py").write_text(
        "from tree2rules.runtime.jit import kernel\n@kernel\ndef one():\n    return 1\none()\n"
    )
    for ending in ("", ".post1"):
        program = f"import numba; numba.__version__ += {ending!r}; import one"
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        subprocess.run([sys.executable, "-c", program], cwd=tmp_path, env=environment, check=True)
    assert len(list(tmp_path.rglob("*.nbc"))) == 2
