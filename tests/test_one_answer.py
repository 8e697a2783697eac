"""Tree, text, JSON, Python and SQL agree on every row."""

import numpy as np
import pytest
from hypothesis import given

import tree2rules as t2r
from tests.support.random_trees import models_with_rows
from tests.support.tables import CREDIT, PENGUINS, SHARED, TWELVE, hardened, read_rows
from tests.support.targets import agreed, in_isolated_python, python_module, sqlite_table

ALGORITHMS = ["compact", "cart", "c45", "id3"]


@given(models_with_rows())
def test_random_trees_match_the_naive_evaluator(case):
    model, rows, expected = case
    assert agreed(model, rows) == expected


def check_table(path, **options):
    rows, target = read_rows(path)
    model = t2r.train(path, target, **options)
    answers = agreed(model, hardened(model, rows), in_isolated_python)
    assert model.predict(path).tolist() == [outcome for outcome, _ in answers[: len(rows)]]
    reached = [name for _, name in answers[: len(rows)]]
    for rule in model.rules:
        assert sum(rule.counts.values()) == reached.count(rule.name)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("path", [PENGUINS, CREDIT], ids=["penguins", "credit"])
def test_bundled_tables(path, algorithm):
    check_table(path, algorithm=algorithm)


@pytest.mark.shared
@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("name", TWELVE)
def test_reference_tables(name, algorithm):
    check_table(SHARED / f"{name}.csv", algorithm=algorithm)


@pytest.mark.shared
@pytest.mark.parametrize("name", ["auto-mpg", "concrete"])
def test_reference_regression_tables(name):
    check_table(SHARED / "regression" / f"{name}.csv")


@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_probabilities_agree(class_weight):
    model = t2r.train(PENGUINS, "species", max_depth=2, class_weight=class_weight)
    rows = hardened(model, read_rows(PENGUINS)[0])
    expected = model.predict_proba(rows).tolist()
    assert np.allclose(np.sum(expected, axis=1), 1)
    assert t2r.parse(model.to_text()).predict_proba(rows).tolist() == expected
    assert t2r.from_json(model.to_json()).predict_proba(rows).tolist() == expected
    generated = python_module(model)["predict_proba"]
    assert [[generated(row)[label] for label in model.classes] for row in rows] == expected
    query = model.to_sql("sqlite", table="cases", outputs="probability")
    assert [list(row[-3:]) for row in sqlite_table(model, rows).execute(query)] == expected
