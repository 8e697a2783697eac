"""The figures and trees of Li Hang's and Zhou Zhihua's worked examples."""

import json
import math
import re

import pytest
from pytest import approx

import tree2rules as t2r
from tests.support.outline import outline, paths
from tests.support.tables import SHARED, STUDENTS, read_rows

BOOKS = SHARED / "textbook"
shared = pytest.mark.shared


def section(heading):
    text = (BOOKS / "expected.md").read_text(encoding="utf-8")
    return next(part for part in text.split("\n## ") if part.startswith(heading))


def trees(heading):
    blocks = re.findall(r"```\n(.*?)```", section(heading), re.DOTALL)
    return [paths(block.replace("  (no training rows)", "").splitlines()) for block in blocks]


def figures(heading):
    rows = re.findall(r"^\| (.+?) \| [\d.]+ \| ([\d.]+)", section(heading), re.MULTILINE)
    return {name: float(value) for name, value in rows}


def id3(data, target, **options):
    return t2r.train(data, target, **{"algorithm": "id3", "prune": "none"} | options)


def computed(figure, path):
    rows, target = read_rows(path)
    report = t2r.gains(path, target)
    by_column = {row["column"]: row for row in report.columns}
    known = [row for row in rows if row.get("色泽")]
    match figure.split():
        case ["entropy"]:
            return report.entropy
        case ["gain" | "threshold" as measure, name]:
            return by_column[name][measure]
        case ["gain", name, "where", *where]:
            choices = id3(path, target, explain=True).notes.choices
            choice = next(choice for choice in choices if choice.where == " ".join(where))
            return next(row["gain"] for row in choice.candidates if row["column"] == name)
        case ["Gini", "of", "split", name, "=", value]:
            return next(
                g for column, own, g in report.values.rows if (column, own) == (name, value)
            )
        case ["split", "information", name]:
            return by_column[name]["split_info"]
        case ["split", "information", *_]:
            return t2r.entropy(range(len(rows)))
        case ["entropy", "of", *_]:
            return t2r.entropy([row[target] for row in known])
        case ["gain", name, "on", "those", "rows"]:
            return t2r.information_gain([r[name] for r in known], [r[target] for r in known])


@shared
@pytest.mark.parametrize(
    "name", ["loan.csv", "watermelon-2.0.csv", "watermelon-3.0.csv", "watermelon-2.0-alpha.csv"]
)
def test_figures_and_tree(name):
    expected = figures(name)
    assert len(expected) >= 4
    assert {figure: computed(figure, BOOKS / name) for figure in expected} == approx(
        expected, abs=1e-6
    )
    assert paths(outline(id3(BOOKS / name, read_rows(BOOKS / name)[1]))) == trees(name)[0]


@shared
def test_cart_finds_the_loan_tree_too():
    path = BOOKS / "loan.csv"
    model = t2r.train(path, read_rows(path)[1], algorithm="cart", prune="none")
    assert paths(outline(model)) == trees("loan.csv")[0]


@shared
def test_pruning_on_a_validation_set():
    rows, target = read_rows(BOOKS / "watermelon-2.0-train.csv")
    held_out, _ = read_rows(BOOKS / "watermelon-2.0-validation.csv")

    def three_trees(rows):
        return [
            id3(rows, target),
            id3(rows, target, stop_early=True, validation=held_out),
            id3(rows, target, prune="reduced-error", validation=held_out),
        ]

    def right(model):
        return sum(model.predict(held_out) == [row[target] for row in held_out])

    models = three_trees([{"脐部": row["脐部"]} | row for row in rows])
    assert [paths(outline(model)) for model in models] == trees("Pruning")
    assert [right(model) for model in models] == [3, 5, 5]
    assert right(id3(rows, target, max_depth=0)) == 3
    assert [right(model) for model in three_trees(rows)] == [2, 4, 4]
    for whole in (models[0], t2r.parse(models[0].to_text())):
        later = whole.prune("reduced-error", held_out)
        assert (later.n_leaves, right(later)) == (models[2].n_leaves, 5)


def test_students(cli):
    report = json.loads(
        cli("gains", STUDENTS, "--target", "label", "--categorical", "*", "--json").out
    )
    assert report["entropy"] == approx(0.721928, abs=1e-6)
    gains = [row["gain"] for row in report["columns"]]
    assert gains == approx([0.004936, 0.212897, 0.072906, 0.321928], abs=1e-6)
    model = id3(STUDENTS, "label", categorical="*")
    assert outline(model) == [
        "是否学习机器学习 = 0: no",
        "是否学习机器学习 = 1",
        "|   地址 = 0: no",
        "|   地址 = 1: yes",
    ]
    assert model.predict([0, 1, 1, 1]).tolist() == ["yes"]


def test_explain_names_the_winner_and_ties(cli):
    ran = cli("train", STUDENTS, "--target", "label", "--algorithm", "id3", "--explain")
    assert "0.321928" in ran.err
    assert "是否学习机器学习 has the highest gain." in ran.err
    twins = id3({"a": [1, 2], "b": [1, 2], "y": ["p", "q"]}, "y", explain=True)
    assert "ties with b" in twins.notes.choices[0].reason


def test_measures():
    column, labels = ["a", "a", "b", "b", None], ["p", "p", "p", "q", "q"]
    assert t2r.entropy("pq", unit="nats") == approx(math.log(2))
    assert t2r.entropy("pq", weights=[3, 1]) == t2r.entropy("pppq")
    assert t2r.conditional_entropy(column, labels) == 0.5
    gain = (t2r.entropy("pppq") - 0.5) * 4 / 5
    assert t2r.information_gain(column, labels) == approx(gain)
    assert t2r.gain_ratio(column, labels) == approx(gain / t2r.entropy("aabbc"))
    assert (t2r.gini("pppq"), t2r.gini_index(column, labels)) == (0.375, 0.25)
