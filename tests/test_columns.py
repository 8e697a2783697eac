"""Columns as analysts have them: grades, dates, units, codes for missing, and ratios."""

import datetime
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import tree2rules as t2r
from tests.support.columns import LOANS


def exported(model, **options):
    module = {"__name__": "exported"}
    exec(model.to_python(**options), module)
    return module


def test_text_and_json_give_the_same_model_back():
    model = t2r.parse(LOANS)
    for again in (t2r.parse(model.to_text()), t2r.from_json(model.to_json())):
        assert again.rules == model.rules
        assert again.to_text() == model.to_text()
        assert model.diff(again).same
    assert model.check().ok
    for written in (
        "grade <= B",
        "opened < 2024-03-01",
        "ship != bill",
        "in $, -999 means missing",
    ):
        assert written in model.to_text()
    assert model.to_markdown() and model.to_dot() and model.report()


@pytest.mark.parametrize(
    ("cells", "outcome"),
    [
        ({}, "fine"),
        ({"bill": "DE", "rate": "13%"}, "fraud"),
        ({"bill": None, "rate": 13}, "fine"),
        ({"opened": "29FEB2024", "grade": "never seen"}, "old"),
        ({"opened": "2024-02-29T23:30:00-08:00", "grade": " a"}, "old"),
        ({"opened": datetime.datetime(2024, 3, 1, 0, 0, 1)}, "fine"),
        ({"opened": "Feb-2024"}, "old"),
        ({"Debt": 351}, "heavy"),
        ({"Debt": 351, "Income": -999}, "fine"),
        ({"Debt": 0, "Income": 0}, "over"),
        ({"opened": "2024-12-11", "closed": "2025-01-10"}, "short"),
        ({"grade": "C", "closed": None}, "open"),
    ],
)
def test_what_each_kind_means(cells, outcome):
    row = {"grade": "A", "opened": "2024-05-01", "closed": "2026-01-01", "Income": "$1,000"}
    row |= {"Debt": 350, "rate": "5%", "ship": "US", "bill": "US "} | cells
    model = t2r.parse(LOANS)
    module = exported(model, vectorised=True)
    assert model.predict(row) == [outcome] == [module["predict"](row)]
    assert module["predict_many"]({name: [cell] for name, cell in row.items()}) == [outcome]
    assert model.explain(row).outcome == outcome


@pytest.mark.parametrize("cell", ["03/04/2024", "2024-02-30", 20240301])
def test_what_is_no_date_is_an_error(cell):
    model = t2r.parse("IF opened < 2024-03-01 THEN a ELSE b")
    for predict in (model.predict, exported(model)["predict"]):
        with pytest.raises(ValueError, match="2024-03-01"):
            predict({"opened": cell})


def test_sqlite_stops_at_a_date_that_it_cannot_read(cli):
    Path("rows.csv").write_text("opened\n17SEP2023\n")
    assert not t2r.parse("IF opened < 2024-03-01 THEN a ELSE b").verify("sqlite", "rows.csv").ok


def test_no_day_lies_between_two_days():
    assert t2r.parse("IF d <= 2024-02-29 THEN a\nIF d >= 2024-03-01 (or missing) THEN b").check().ok


def test_proofs_about_derived_features_are_sound():
    def model(formula="Debt / Income", rule="burden > 2"):
        return t2r.parse(f"FEATURE burden = {formula}\nIF {rule} THEN bad ELSE good")

    for new in (model("Income / Debt"), model(rule="burden > 3")):
        (region, *_) = (report := model().diff(new)).regions
        assert not report.same
        assert model().predict(region.example) != new.predict(region.example)
    unreal = model(rule="burden > 2 OR (burden < 0 AND Debt > 0 AND Income > 0)")
    assert not model().diff(unreal).decided
    assert "cannot decide" in str(model().check(monotone={"Income": "down"}, positive="bad"))


@pytest.mark.parametrize(
    ("old", "new", "example"),
    [
        ("x: number\nIF x < 5", "x: number, -9 means missing\nIF x < 5", -9),
        ("x: ordered {a, b, c}\nIF x <= b", "x: ordered {c, a, b}\nIF x <= b", "c"),
        ("x: ordered {a, b, c}\nIF x <= b", "x: category {a, b, c}\nIF x IN {a, b}", None),
    ],
)
def test_diff_sees_how_a_column_is_read(old, new, example):
    report = t2r.diff(*(t2r.parse(f"FEATURE {text} THEN p ELSE q") for text in (old, new)))
    assert [region.example["x"] for region in report.regions] == [example] * bool(example)


@pytest.mark.parametrize(
    "options",
    [{}, {"simplify": True}, *({"algorithm": name} for name in ("cart", "c45", "scorecard"))],
)
@pytest.mark.slow
def test_training_with_every_kind(options):
    generator = np.random.default_rng(0)
    rank, day, debt, income = generator.integers([0, 0, 1, 1], [4, 700, 900, 900], (600, 4)).T
    frame = pd.DataFrame({"grade": np.array(list("ACBD"))[rank], "Debt": debt})
    frame["opened"] = pd.Timestamp("2023-01-01") + pd.to_timedelta(day, "D")
    frame["Income"] = np.where(np.arange(600) % 9, income, -999)
    frame["y"] = (rank > 2) | (day > 545) | (debt > 2 * frame.Income) & (frame.Income > 0)
    chosen = {"ordered": {"grade": list("ACBD")}, "use": "opened", "missing": -999}
    model = t2r.train(frame, "y", derive="burden = Debt / Income", **chosen, **options)
    assert (model.predict(frame) == frame.y).mean() > 0.97
    assert all(f"{name} " in str(model).partition("COUNTED")[2] for name in ("opened", "burden"))
    for again in (t2r.parse(model.to_text()), t2r.from_json(model.to_json())):
        assert not again.stale and model.diff(again).same
        assert np.array_equal(again.predict_proba(frame), model.predict_proba(frame))
    assert model.verify(["duckdb", "python"], frame).ok
    assert model.simplify(frame).verify().ok


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_an_ordered_type_keeps_its_order(library):
    levels, y = ["low", "mid", "high"], ["a", "b", "a"] * 4
    frame = pd.DataFrame({"x": pd.Categorical(levels * 4, levels, ordered=True), "y": y})
    if library == "polars":
        frame = pl.DataFrame({"x": pl.Series(levels * 4, dtype=pl.Enum(levels)), "y": y})
    model = t2r.train(frame, "y", algorithm="cart", prune="none")
    assert model.n_leaves == 3 and "ordered {low, mid, high}" in str(model)


@pytest.mark.parametrize(
    ("pattern", "cell"), [("{}0%", "85%"), ('"${},000"', '"$38,322"'), ("0{}", "15")]
)
def test_percentages_amounts_and_hours_are_numbers(cli, pattern, cell):
    rows = "".join(f"{pattern.format(n)},{'bad' if n > 4 else 'ok'}\n" for n in range(1, 9))
    Path("t.csv").write_text(f"x,y\n{rows}")
    Path("new.csv").write_text(f"x\n{cell}\n")
    cli("train", "t.csv", "-t", "y", "-o", "m.rules")
    assert cli("predict", "m.rules", "new.csv").out.endswith(f"{cell},bad\n")
    assert cli("verify", "m.rules", "--data", "t.csv", "--engine", "sqlite,duckdb").status == 0


def test_notices_name_the_option(cli):
    rows = "".join(
        f"{n if n % 5 else -999},{10001 + n % 3},{77000 + n},Mar-20{10 + n % 7},0,0,"
        f"{['a', 'b', 'NA'][n % 3]}\n"
        for n in range(30)
    )
    Path("t.csv").write_text(f"months,zip,account_number,since,p,q,y\n{rows}")
    ran = cli("train", "t.csv", "-t", "y", "--ignore", "p,q")
    for said in (
        "--missing months=-999",
        "--use zip",
        "--use since",
        "left out column 'account_number'",
    ):
        assert said in ran.err
    assert "PREDICT y: a, b\n" in ran.out and "zip: category" in ran.out
    ran = cli("train", "t.csv", "-t", "y", "--missing=-999", "--categorical", "y")
    assert "-999 means missing" in ran.out and "NA, a, b" in ran.out and "--missing" not in ran.err
