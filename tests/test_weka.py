"""`c45` against Weka's J48."""

import numpy as np
import pytest

import tree2rules as t2r
from tests.support.tables import SHARED, read_rows

NAMES = [
    *("car", "contact-lenses", "credit-g", "credit_data", "diabetes", "ionosphere", "iris"),
    *("labor", "penguins", "segment", "soybean", "vote", "weather.nominal", "weather.numeric"),
]


@pytest.mark.shared
@pytest.mark.parametrize("name", NAMES)
def test_same_tree_size_and_classes(name):
    path = next(SHARED.glob(f"**/{name}.csv"))
    rows, target = read_rows(path)
    model = t2r.train(path, target, algorithm="c45")
    expected = np.array((SHARED / "j48" / f"{name}.pred.txt").read_text().splitlines())
    complete = [None not in row.values() for row in rows]
    assert model.predict(path)[complete].tolist() == expected[complete].tolist()
    assert model.n_leaves == (SHARED / "j48" / f"{name}.tree.txt").read_text().count(": ")
