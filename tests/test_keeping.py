"""Nothing is lost by a write, and nothing leaks into a model or a message."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest

import tree2rules as t2r
from tests.support.tables import CREDIT
from tree2rules.targets.table import FORMAT_OF_ENDING

TABLE = "x,y\n" + "1,a\n9,b\n" * 5
COMMAND = [sys.executable, "-m", "tree2rules"]
TRAIN = ("train", "s.csv", "--target", "y", "-o")


@pytest.fixture(autouse=True)
def files(cli):
    Path("s.csv").write_text(TABLE)
    Path("hi.rules").write_text("IF x > 5 THEN hi ELSE lo")


@pytest.mark.parametrize("name", ["other.csv", "other.txt", "other.json", "other"])
def test_a_table_is_not_replaced_unless_forced(cli, name):
    Path(name).write_text(content := '[{"x": 1}]' if name.endswith("json") else TABLE)
    for command in ([*TRAIN, name], ["predict", "hi.rules", "s.csv", "-o", name]):
        assert "--force" in cli(*command).err
    assert Path(name).read_text() == content
    assert cli(*TRAIN, name, "--force").status == 0


def test_the_input_is_not_replaced_by_any_route():
    with pytest.raises(t2r.FileError, match="force"):
        t2r.train("s.csv", "y").save("s.csv")
    with Path("s.csv").open() as file:
        ran = subprocess.run([*COMMAND, "train", "-", "-t", "y", "-o", "s.csv"], stdin=file)
    assert (ran.returncode, Path("s.csv").read_text()) == (2, TABLE)


def test_a_read_only_file_and_an_ending_that_would_not_load(cli):
    cli(*TRAIN, "m.rules")
    assert "no longer load" in cli("export", "m.rules", "--to", "json", "-o", "m.rules").err
    Path("m.rules").chmod(0o444)
    assert "read-only" in cli(*TRAIN, "m.rules").err


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("THEN a", "THEN b"),
        ("x > 5", "x > 4"),
        ("RULE 1", "# mine\nRULE 1"),
        ("RULE 1", "RULE low"),
    ],
)
@pytest.mark.parametrize("recounts", [False, True])
def test_hand_edits_are_not_replaced_by_a_new_model(cli, old, new, recounts):
    cli(*TRAIN, "m.rules")
    Path("m.rules").write_text(Path("m.rules").read_text().replace(old, new))
    if recounts:
        assert cli("recount", "m.rules", "s.csv", "-o", "m.rules").status == 0
    assert "by hand" in cli(*TRAIN, "m.rules").err
    for _ in range(2):
        assert cli("export", "m.rules", "-o", "m.json").status == 0
    assert "by hand" in cli(*TRAIN, "m.json").err


@pytest.mark.slow
def test_every_command_can_be_run_twice(cli):
    commands = [f"train s.csv -t y -o m.{ending}" for ending in ("rules", "json", "txt", "csv")]
    commands += [
        f"predict m.rules s.csv -o o.{e}" for e in ("csv", "txt", "jsonl", "parquet", "csv.gz")
    ]
    commands += ["recount m.rules s.csv -o m.rules", "cutoff m.rules --cost 3 -o m.rules"]
    commands += [
        "simplify m.rules -o s.rules",
        "prune m.rules --method size --max-leaves 1 -o p.rules",
    ]
    commands += ["evaluate m.rules s.csv -o e.json", "evaluate m.rules s.csv -o e.txt"]
    commands += ["export hi.rules -o copy.rules", "export m.rules --to sql -o q.txt"]
    for command in commands * 2:
        assert (ran := cli(*command.split())).status == 0, ran.err


@pytest.mark.slow
def test_a_short_write_is_an_error():
    Path("big.csv").write_text("x\n" + "1234567\n" * 50_000)
    script = 'ulimit -f 100; trap "" XFSZ; exec "$@" > k.csv'
    command = ["sh", "-c", script, "-", *COMMAND, "predict", "hi.rules", "big.csv"]
    assert subprocess.run(command, env=os.environ | {"PYTHONUNBUFFERED": "1"}).returncode == 2


def test_a_terminated_command_leaves_no_part_file():
    command = [*COMMAND, "predict", "hi.rules", "-", "-o", "out.csv"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        while not list(Path().glob(".*.part")):
            assert process.poll() is None
            time.sleep(0.02)
        process.send_signal(signal.SIGTERM)
        process.wait()
    assert sorted(path.name for path in Path().iterdir()) == ["hi.rules", "s.csv"]


@pytest.mark.parametrize("options", [{}, {"simplify": True}, {"algorithm": "c45"}])
def test_a_model_holds_no_value_of_a_column_that_it_does_not_test(options):
    mail = [f"p{n % 150}@example.com" for n in range(600)]
    frame = pd.DataFrame({"mail": mail, "x": range(600), "n": [77777] * 600})
    labels = [n >= 300 for n in range(600)]
    model = t2r.train(frame, labels, **options)
    for text in (model.to_text(), model.to_json(), model.to_python(vectorised=True)):
        assert "example.com" not in text and "77777" not in text
    assert t2r.parse(model.to_text()).predict(frame.to_numpy()).tolist() == labels


@pytest.mark.parametrize("options", [{}, {"simplify": True}])
@pytest.mark.slow
def test_simplify_keeps_a_hand_written_rule_after_recount(options):
    text = t2r.train(CREDIT, "class", **options).to_text()
    edited = t2r.parse(text.replace("RULE 1:", "# policy\nIF age < 21 THEN bad\nRULE 1:", 1))
    first = t2r.parse(edited.recount(CREDIT).source.text).simplify(CREDIT).rules[0]
    assert (first.comments, first.conditions) == ((" policy",), edited.rules[0].conditions)


@pytest.mark.slow
def test_simplify_learns_from_every_column_but_those_that_training_ignored():
    frame = pd.read_csv(CREDIT).assign(leak=lambda frame: frame["class"])
    saved = t2r.parse(t2r.train(frame, "class", ignore="leak").to_text())
    assert "leak" not in t2r.from_json(saved.to_json()).simplify(frame).to_text()
    by_hand = t2r.parse("RULE young: IF age < 21 THEN refer ELSE good")
    assert "checking_status" in by_hand.simplify(CREDIT, target="class").to_text()


@pytest.mark.slow
def test_a_class_is_never_a_formula(cli):
    Path("m.rules").write_text('IF x > 5 THEN "=2+2" ELSE "-"')
    assert cli("predict", "m.rules", "s.csv").out.splitlines()[1:3] == ["1,a,-", "9,b,'=2+2"]
    cli("predict", "m.rules", "s.csv", "-o", "o.jsonl")
    assert json.loads(Path("o.jsonl").read_text().splitlines()[1])["prediction"] == "=2+2"


@pytest.mark.parametrize(
    "before", [["verify", "hi.rules"], ["verify"], ["export", "hi.rules", "--to"]]
)
def test_a_misplaced_url_keeps_its_password(cli, before):
    ran = cli(*before, "postgresql://ann:s3cret@localhost/db")
    assert ran.status == 2
    assert "s3cret" not in ran.out + ran.err


@pytest.mark.parametrize("ending", FORMAT_OF_ENDING)
def test_every_export_can_be_made_twice(ending, tmp_path):
    model, path = t2r.parse("IF x > 1 AND y = a THEN p ELSE q"), tmp_path / f"m{ending}"
    model.save(path)
    first = path.stat().st_size
    model.save(path)
    assert path.stat().st_size == first
