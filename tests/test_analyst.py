"""Decision tables, growing by hand, reasons, unknown values, swap sets and monitoring."""

import csv
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings

import tree2rules as t2r
from tests.engines.test_reasons import LIST
from tests.engines.test_sums import CARD
from tests.support.columns import LOANS
from tests.support.random_trees import models_with_rows
from tests.support.tables import PENGUINS


def resaved(path, changes=()):
    book = openpyxl.load_workbook(path)
    for place, value in dict(changes).items():
        book.active[place] = value
    book.save(path)
    with Path(path).with_suffix(".csv").open("w", newline="", encoding="utf-8-sig") as file:
        csv.writer(file, delimiter=";").writerows(book.active.values)
    assert changes or all(cell.data_type != "f" for row in book.active for cell in row)
    return path, Path(path).with_suffix(".csv")


def test_an_unedited_sheet_and_its_csv_are_the_same_model(cli):
    trained = t2r.train(PENGUINS, "species", algorithm="c45", weights=np.arange(344) % 3 + 0.1)
    for n, model in enumerate([trained, t2r.parse(LOANS), t2r.parse(LIST)]):
        model.save(f"{n}.xlsx")
        for back in map(t2r.load, resaved(f"{n}.xlsx")):
            assert model.diff(back).same and not back.stale and back.features == model.features
            assert [(r.name, r.counts, r.weights) for r in back.rules] == [
                (r.name, r.counts, r.weights) for r in model.rules
            ]


@settings(max_examples=25)
@given(models_with_rows())
def test_any_model_survives_a_sheet(tmp_path_factory, case):
    case[0].save(path := tmp_path_factory.mktemp("sheet") / "m.xlsx")
    assert all(case[0].diff(t2r.load(each)).same for each in resaved(path))


def test_a_sheet_is_edited_and_errors_name_the_cell(cli):
    t2r.parse("IF age < 18 AND plan = gold THEN no ELSE yes").save("m.xlsx")
    resaved("m.xlsx", {"B3": ">= 5 and < 21", "C3": "gold, basic plus"})
    assert (
        "5 <= age < 21" in (text := cli("export", "m.xlsx").out) and '{gold, "basic plus"}' in text
    )
    with pytest.raises(t2r.FileError):
        t2r.parse("ALWAYS yes").save("m.xlsx")
    resaved("m.xlsx", {"B3": "< many"})
    assert "m.xlsx, cell B3: age takes a number" in cli("export", "m.xlsx").err


def test_growing_leaves_the_other_rules_alone(cli):
    Path("m.rules").write_text(
        "PREDICT species: Adelie, Chinstrap, Gentoo\n# agreed\n"
        "RULE big: IF flipper_length_mm > 206 THEN Gentoo\nRULE 7: ALWAYS Adelie"
    )
    listed = cli("grow", "m.rules", PENGUINS, "--rule", "7", "--list").out
    assert listed.splitlines()[2].startswith("bill_length_mm <= 4")
    cli("grow", "m.rules", PENGUINS, "--rule", "7", "-o", "m.rules")
    grown = t2r.load("m.rules")
    assert grown.rules[0].name == "big" and grown.rules[0].comments == (" agreed",)
    assert grown.evaluate(PENGUINS).overall["accuracy"][0] > 0.93 and not grown.stale
    forced = grown.grow(PENGUINS, "big", first_split="island = Biscoe", max_depth=1)
    assert [rule.outcome for rule in forced.rules[:2]] == ["Gentoo", "Chinstrap"]
    assert forced.rules[2:] == grown.rules[1:]


@pytest.mark.slow
def test_training_takes_a_whole_condition_first():
    model = t2r.train(
        PENGUINS, "species", first_split="body_mass_g <= 4000", max_leaves=6, estimate=True
    )
    assert "body_mass_g <= 4000" in model.to_text("nested").partition("IF")[2].splitlines()[0]
    assert 2 < model.n_leaves <= 6 and model.verify().ok


def test_matches_reasons_and_stand_ins(cli):
    model, row = t2r.parse(LIST), {"age": 5, "plan": "gold", "z": 0}
    assert model.predict_matches([row, row | {"age": 30, "plan": "basic"}]).tolist() == [
        "young,o'gold",
        "",
    ]
    assert model.predict_reasons(row) == ["age < 18"]
    assert "missing, taken as 36" in str(model.explain(row | {"age": None}))
    card = {"listed": "no", "Records": "yes", "Seniority": 1, "type": "a"}
    assert t2r.parse(CARD).predict_reasons([card, card | {"Seniority": 20}]).tolist() == [
        "records,seniority",
        "records",
    ]
    model.save("m.rules")
    Path("t.csv").write_text("age,plan,z\n5,basic,1\n")
    assert cli("predict", "m.rules", "t.csv", "--outputs", "matches,reasons").out.endswith(
        '"young,needless",age < 18\n'
    )


def test_unknown_values_are_pointed_out_and_sent_to_an_outcome():
    model = t2r.parse(LIST)
    assert "a blank age is taken as 36, and fails age < 18" in str(model.check())
    rows = [
        {"age": age, "plan": plan, "z": 0}
        for age, plan in [(None, "gold"), (5, "new"), (30, "new"), (80, "new")]
    ]
    assert model.with_unknown("refer").predict(rows).tolist() == ["refer", "no", "refer", "yes"]
    frame = pd.read_csv(PENGUINS).dropna()
    tree = t2r.train(frame, "species", algorithm="cart")
    careful = t2r.parse(tree.to_text(unknown="refer"))
    assert np.array_equal(careful.predict_proba(frame)[:, :3], tree.predict_proba(frame))
    assert set(careful.predict(frame.assign(flipper_length_mm=np.nan))) == {"refer"}


def test_swap_sets(cli):
    Path("old.rules").write_text("IF late > 30 THEN reject ELSE accept")
    Path("new.rules").write_text("IF loans > 5 THEN reject ELSE accept")
    rows = (
        ["0,1,good"] * 6
        + ["40,1,good"] * 3
        + ["40,1,bad", "0,9,good"]
        + ["0,9,bad", "40,9,bad"] * 2
    )
    Path("t.csv").write_text("\n".join(["late,loans,y", *rows]))
    ran = cli(
        "diff", "old.rules", "new.rules", "--data", "t.csv", "--positive", "bad", "--target", "y"
    )
    assert "reject accept 4 1 25.0% accept reject 3 2 66.7%" in " ".join(ran.out.split())


def test_monitoring_by_month_with_late_outcomes(cli):
    Path("m.rules").write_text("PREDICT y: bad, good\nIF score < 500 THEN bad ELSE good")
    rows = [f"2026-01-{n + 10},{400 if n < 2 else 600},good" for n in range(10)]
    rows += [f"2026-02-{n + 10},{400 if n < 5 else 600}," for n in range(10)]
    Path("t.csv").write_text("\n".join(["day,score,y", *rows]))
    ran = cli(
        "evaluate", "m.rules", "t.csv", "--by", "day", "--max-psi", "0.25", "--chart", "d.svg"
    )
    assert "2026-02 10 0.416 drift" in " ".join(ran.out.split()) and "accuracy" in ran.out
    assert ran.status == 1 and Path("d.svg").stat().st_size
    assert cli("evaluate", "m.rules", "t.csv", "--by", "day", "--max-psi", "0.5").status == 0


def test_sql_s_words_and_chinese_keywords():
    plain = t2r.parse(
        "IF (1 <= x <= 5 OR y IS MISSING) AND NOT z = 或 THEN a ELSE b".replace("或", '"或"')
    )
    assert plain.diff(
        t2r.parse('如果 (x BETWEEN 1 AND 5 或 y IS NULL) 且 非 z = "或" 则 a 否则 b')
    ).same
    chinese = plain.to_text(language="zh")
    assert "否则 b" in chinese and t2r.parse(chinese).rules == plain.rules


def test_one_override_gives_one_note():
    text = (
        t2r.train(PENGUINS, "species")
        .to_text()
        .replace("RULE 1:", "IF year > 2008 THEN late\nRULE 1:")
    )
    assert [f.kind for f in t2r.parse(text).check().findings].count("overlap") == 1
