"""The generated Python and JavaScript, and users' own templates."""

import json
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given

import tree2rules as t2r
from tests.support.random_trees import models_with_rows
from tests.support.tables import PENGUINS, ROOT, hardened, read_rows
from tests.support.targets import python_module

MIXED = """
FEATURE code: category {1, 2}
IF x <= 0.3 THEN low
IF x IS MISSING THEN blank
IF plan = "7" OR code = 2 OR vip = true THEN special
ELSE high
"""
USUAL = {"x": 1, "plan": "basic", "code": 1, "vip": False}


def test_python_reads_every_kind_of_value_as_the_model_does():
    model = t2r.parse(MIXED)
    predict = python_module(model)["predict"]
    changes = [
        ("x", v) for v in (None, np.nan, pd.NA, "", "0.2", "10", Decimal("0.3"), np.float32(0.3))
    ]
    changes += [("code", v) for v in (2.0, "2", np.int64(2), None, 2.5)]
    changes += [("vip", v) for v in (1, "TRUE", np.True_, pd.NA, 0)]
    changes += [("plan", v) for v in ("7", np.str_("7"), np.nan, pd.NA)]
    for name, value in changes:
        assert predict(USUAL | {name: value}) == model.predict(USUAL | {name: value})[0]
    with pytest.raises(ValueError, match="'x'"):
        predict(USUAL | {"x": "soon"})
    with pytest.raises(TypeError, match="expected text"):
        predict(USUAL | {"plan": 7})
    with pytest.raises(KeyError, match="plan"):
        predict({"x": 0.1, "code": 1, "vip": False})


@pytest.mark.slow
def test_python_passes_ruff_and_mypy(tmp_path):
    models = [
        t2r.parse(MIXED),
        t2r.parse("ALWAYS 1.5"),
        t2r.train(PENGUINS, "species", prune="none"),
    ]
    for number, model in enumerate(models):
        model.save(tmp_path / f"plain{number}.py")
        model.save(tmp_path / f"arrays{number}.py", vectorised=True)
    lint = ["ruff", "check", "--select", "E,F,W,I,B,UP,SIM,C4", "--target-version", "py39"]
    for tool in (lint, ["mypy", "--strict"]):
        ran = subprocess.run([sys.executable, "-m", *tool, "."], cwd=tmp_path, capture_output=True)
        assert ran.returncode == 0, ran.stdout.decode()


def score_as_a_script(python, cli):
    model = t2r.train(PENGUINS, "species", algorithm="c45", categorical="year", prune="none")
    model.save("scorer.py")
    model.save("m.json")
    printed = subprocess.check_output([python, "-I", "-S", "scorer.py", PENGUINS], text=True)
    assert printed == cli("predict", "m.json", PENGUINS).out


def test_python_scores_a_csv_file(cli):
    score_as_a_script(sys.executable, cli)


@pytest.mark.engines
def test_python_runs_on_3_9(cli):
    score_as_a_script("python3.9", cli)


@given(models_with_rows())
def test_vectorised_python_matches_the_naive_evaluator(case):
    model, rows, expected = case
    module = python_module(model, vectorised=True)
    columns = {name: [row[name] for row in rows] for name in rows[0]}
    answers = zip(
        module["predict_many"](columns), module["predict_rule_many"](columns), strict=True
    )
    assert list(answers) == expected


def test_vectorised_python_takes_frames_and_arrays():
    text = t2r.train(PENGUINS, "species", prune="none").to_text()
    model = t2r.parse(text.replace("RULE 1:", "IF sex = male OR year = 2008 THEN other\nRULE 1:"))
    predict_many = python_module(model, vectorised=True)["predict_many"]
    frame = pd.read_csv(PENGUINS).drop(columns="species")
    for table in (frame, frame.convert_dtypes(), frame.to_numpy(), pl.read_csv(PENGUINS)):
        assert predict_many(table).tolist() == model.predict(PENGUINS).tolist()


@pytest.mark.engines
def test_javascript_never_takes_a_wrong_branch_silently(tmp_path):
    t2r.parse(MIXED).save(tmp_path / "model.mjs")
    script = f"""
        import {{ predict }} from "./model.mjs";
        const tried = (row) => {{ try {{ return predict(row) }} catch {{ return "error" }} }};
        const changes = [{{x: ""}}, {{x: undefined}}, {{x: "0.2"}}, {{x: "0x0"}}, {{x: []}},
          {{code: "2"}}, {{plan: 7}}];
        const usual = {json.dumps(USUAL)};
        console.log(...changes.map((own) => tried({{...usual, ...own}})), tried({{x: 0}}));
    """
    command = ["node", "--input-type=module", "-e", script]
    printed = subprocess.check_output(command, cwd=tmp_path, text=True)
    assert printed == "blank blank low error error special error error\n"


@pytest.mark.engines
def test_the_java_template(cli):
    text = t2r.train(PENGUINS, "species", prune="none").to_text()
    rows = hardened(t2r.parse(text), read_rows(PENGUINS)[0])[-300:]
    override = "IF sex = male AND (year = 2008 OR island != Dream) THEN other\nRULE 1:"
    Path("m.rules").write_text(text.replace("RULE 1:", override))
    cli("export", "m.rules", "--template", ROOT / "examples" / "java.j2", "-o", "Scorer.java")
    calls = "".join(f"show({json.dumps(list(row.values()))[1:-1]});" for row in rows)
    Path("Main.java").write_text(f"""public class Main {{
        static String[] names = {{{json.dumps(list(rows[0]))[1:-1]}}};
        static void show(Object... cells) {{
            var row = new java.util.HashMap<String, Object>();
            for (int n = 0; n < cells.length; n++) row.put(names[n], cells[n]);
            System.out.println(Scorer.predict(row));
        }}
        public static void main(String[] arguments) {{ {calls} }} }}""")
    subprocess.run(["javac", "Main.java", "Scorer.java"], check=True)
    printed = subprocess.check_output(["java", "Main"], text=True)
    assert printed.split() == t2r.load("m.rules").predict(rows).tolist()


@pytest.mark.parametrize(
    ("template", "message"),
    [
        ("\n{{ rulez }}", "t.j2:2: 'rulez' is undefined"),
        ("{{ rules.__class__.__mro__ }}", "unsafe"),
        ("{% include 'm.rules' %}", "no loader"),
        ("\n\n{% if %}", "t.j2:3:"),
    ],
)
def test_templates_are_strict_and_sandboxed(cli, template, message):
    Path("m.rules").write_text(MIXED)
    Path("t.j2").write_text(template)
    ran = cli("export", "m.rules", "--template", "t.j2")
    assert ran.status == 2
    assert message in ran.err
