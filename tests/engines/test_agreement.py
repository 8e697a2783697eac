"""Every export, run on its real engine."""

import numpy as np
import pytest
from hypothesis import assume, given, settings

import tree2rules as t2r
from tests.support.big_trees import bushy, chain
from tests.support.random_trees import AWKWARD, models_with_rows
from tests.support.tables import PENGUINS, SHARED, rows_of

EDITED = """
RULE first: IF (a < 1 OR b IN {p, q, r, s, t}) AND NOT (2 < c <= 3 OR c = 7) THEN one
RULE "it's; ${odd} % \\\\": IF a IS MISSING OR b != p (or missing) AND c NOT IN {1, 2} THEN two
RULE third: IF flag = true AND c IS NOT MISSING AND d IS MISSING THEN three  # it's 100% {{ ${x}\\
ELSE four
"""


def check(model, engine, data=None, **options):
    report = model.verify(engine, data, **options)
    assert report.ok, str(report)
    return report


def test_random_trees(engine):
    @settings(
        max_examples=30 if engine.partition(":")[0] not in ("spark", "trino", "c", "java") else 8
    )
    @given(models_with_rows(infinite=False))
    def agree(case):
        model, rows, expected = case
        assert model.predict(rows).tolist() == [outcome for outcome, _ in expected]
        if engine.startswith("mysql"):  # it cannot hold infinity
            rows = [row for row in rows if not {np.inf, -np.inf} & set(row.values())]
        try:
            check(model, engine, rows)
        except t2r.ExportError:
            assume(False)

    agree()


def test_every_awkward_text_as_a_category_and_a_class(engine):
    texts = [
        *AWKWARD,
        "",
        " ",
        "a\r\nb",
        "😀",
        "😁",
        "ß",
        "s",
        "á",
        "a",
        "$$",
        "\\n",
        "\x1a",
        "a\\'b",
    ]
    texts += [] if "postgres" in engine or engine == "c" else ["nul\0", "nul"]
    model = t2r.train(rows_of(x=texts), texts, algorithm="id3", prune="none", categorical="x")
    model = t2r.parse(model.to_text().replace("COUNTED ", "COUNTED 0"))  # no query per class
    assert not check(model, engine).unreached


def test_awkward_numbers_as_thresholds_and_results(engine):
    generator = np.random.default_rng(0)
    numbers = [79.929589, 1e-304, 1e-292, 5e-324, 1e308, 2.0**53, -(2.0**63), 0.1, 16777219.0]
    numbers += (generator.normal(size=150) * 10.0 ** generator.integers(-300, 300, 150)).tolist()
    numbers += generator.uniform(0, 100, 150).round(6).tolist()
    text = "".join(f"IF x <= {number!r} THEN {number!r}\n" for number in sorted(numbers))
    assert not check(t2r.parse(text + "ELSE 0"), engine).unreached


@pytest.mark.parametrize("layout", ["nested", "flat"])
def test_edited_rules(engine, layout):
    assert not check(t2r.parse(EDITED), engine, layout=layout).unreached


@pytest.mark.parametrize("layout", ["nested", "flat"])
def test_a_trained_model(engine, layout):
    model = t2r.train(PENGUINS, "species", algorithm="c45", categorical="year")
    assert not check(model, engine, PENGUINS, layout=layout).unreached


@pytest.mark.engines
def test_credit_data(engine):
    path = SHARED / "credit_data.csv"
    check(t2r.train(path, "Status", max_leaves=100, prune="none"), engine, path)


def test_depth_1000(engine):
    assert not check(chain(1000), engine).unreached


@pytest.mark.engines
def test_10000_leaves(engine, tmp_path):
    """Trino takes a million characters at most."""
    model, file = bushy(4000 if "trino" in engine else 10_000), None
    if engine not in ("python", "javascript", "c", "java"):
        dialect = engine.partition(":")[0].replace("postgresql", "postgres")
        model.save(file := tmp_path / "big.sql", dialect=dialect)
    assert not check(model, engine, file=file).unreached


def test_numbers_that_are_ruled_out_one_by_one(engine):
    model = t2r.parse(
        "FEATURE ratio = a / c\n"
        "IF a NOT IN {0, 70, 80.5} AND b != -4 (or missing) AND ratio != 2 THEN x\n"
        "IF a != 70 THEN y ELSE z"
    )
    values = [None, 0.0, -0.0, 2.0, -4.0, 70.0, 80.5]
    check(model, engine, [{"a": a, "b": b, "c": 1.0} for a in values for b in values])
