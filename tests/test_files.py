"""Files as people save them give the clean file's result, or a message that names the cell."""

import csv
import gzip
import io
import json
import sqlite3
import subprocess
import sys
from pathlib import Path

import openpyxl
import pandas as pd
import polars as pl
import pytest

import tree2rules as t2r
from tests.support.tables import PENGUINS, STUDENTS, read_rows

TEXT = PENGUINS.read_text()
HEADER, *BODY = CELLS = [line.split(",") for line in TEXT.splitlines()]


def joined(rows, separator=",", end="\n"):
    return "".join(separator.join(row) + end for row in rows)


def changed(function, columns=range(1, 5)):
    return [
        HEADER,
        *([function(c) if n in columns else c for n, c in enumerate(row)] for row in BODY),
    ]


def trained(data, target="species", **options):
    return t2r.train(data, target, algorithm="c45", **options)


MESSY = {
    "semicolons and decimal commas": joined(changed(lambda cell: cell.replace(".", ",")), ";"),
    "tabs and CRLF": joined(CELLS, "\t", "\r\n"),
    "pipes and CR": joined(CELLS, "|", "\r"),
    "thousands": joined(changed(lambda cell: cell and f'"{int(cell):,}"', [4])),
    "thousands with points": joined(
        [
            [c.replace(".", ",").replace("_", ".") for c in row] if n else row
            for n, row in enumerate(changed(lambda cell: cell and f"{int(cell):_}", [4]))
        ],
        ";",
    ),
    "a BOM": "\ufeff" + TEXT,
    "spaces": joined(CELLS, " , ", " \n"),
    "empty rows": joined([[], *CELLS[:9], [], [""] * 8, *CELLS[9:], [""] * 8, []]),
    "a trailing separator": joined(CELLS, ",", ",\n"),
    "titles": "Penguins of Palmer Station\nExported, 2009\n\n" + TEXT,
    "padded titles": "Penguins,,,,,,,\n,,,,,,,\n" + TEXT,
    **{
        mark: joined(changed(lambda c, m=mark: c or m))
        for mark in ("NA", "n/a", "NULL", "?", "#N/A")
    },
}


def check_same(path):
    clean = trained(PENGUINS)
    assert trained(path).to_text() == clean.to_text()
    assert clean.predict(path).tolist() == clean.predict(PENGUINS).tolist()


@pytest.mark.parametrize("kind", MESSY)
def test_messy_text(tmp_path, kind):
    (tmp_path / "in.csv").write_bytes(MESSY[kind].encode())
    check_same(tmp_path / "in.csv")


def test_other_formats(tmp_path):
    rows, _ = read_rows(PENGUINS)
    book = openpyxl.Workbook()
    for row in [["A title"], [], HEADER, *(list(row.values()) for row in rows)]:
        book.active.append(row)
    book.save(tmp_path / "in.xlsx")
    lines = [json.dumps({name: cell for name, cell in row.items() if cell}) for row in rows]
    (tmp_path / "in.jsonl").write_text("\n".join(lines))
    (tmp_path / "in.csv.gz").write_bytes(gzip.compress(TEXT.encode()))
    pl.DataFrame(rows).write_parquet(tmp_path / "in.parquet")
    for path in tmp_path.iterdir():
        check_same(path)


def test_standard_input():
    command = [
        sys.executable,
        "-m",
        "tree2rules",
        "train",
        "-",
        "-t",
        "species",
        "--algorithm",
        "c45",
    ]
    assert subprocess.check_output(command, input=TEXT, text=True) == trained(PENGUINS).to_text()


def test_encodings(cli):
    Path("gbk.csv").write_bytes(STUDENTS.read_text(encoding="utf-8").encode("gbk"))
    assert "--encoding" in cli("gains", "gbk.csv", "-t", "label").err
    assert cli("gains", "gbk.csv", "-t", "label", "--encoding", "gbk") == cli(
        "gains", STUDENTS, "-t", "label"
    )


def test_scoring_forgives_order_and_letter_case(tmp_path):
    model = trained(PENGUINS, prune="none")
    (tmp_path / "in.csv").write_text(joined([["x", *reversed(row)] for row in CELLS]).upper())
    assert model.predict(tmp_path / "in.csv").tolist() == model.predict(PENGUINS).tolist()
    with pytest.warns(t2r.Notice, match="only by case"):
        assert (
            t2r.parse("FEATURE sex: category, exact IF sex = male THEN a ELSE b").predict(
                {"sex": "Male"}
            )
            == "b"
        )


@pytest.mark.parametrize(
    "options", [{"algorithm": "id3"}, {"algorithm": "cart"}, {"simplify": True}]
)
def test_merged_spellings_stay_in_the_exports(tmp_path, options):
    rows = [("male", "a")] * 30 + [("Male", "a"), ("Female", "b")] + [("female", "b")] * 40
    (tmp_path / "in.csv").write_text(joined([("sex", "y"), *rows]))
    model = t2r.train(tmp_path / "in.csv", "y", **options)
    assert len(model.rules) == 2
    connection = sqlite3.connect(":memory:")
    for sex, label in set(rows):
        assert connection.execute(
            f"SELECT {model.to_sql()} FROM (SELECT ? sex)", [sex]
        ).fetchone() == (label,)
    assert not t2r.parse(model.to_text()).stale


def test_codes_and_words_for_nothing_keep_their_spelling(cli):
    Path("in.csv").write_text("code,region,y\n" + "007,NA,a\n7,None,b\n07,EU,c\n" * 3)
    (code,) = t2r.train("in.csv", "y", ignore="region").features
    (region,) = t2r.train("in.csv", "y", ignore="code").features
    assert (code.categories, region.categories) == (("007", "7", "07"), ("NA", "None", "EU"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TEXT.replace("39.5", "about 39", 1), "line 3, column 'bill_length_mm': 'about 39'"),
        (TEXT.replace("3800", "3.8 kg", 1), "line 3, column 'body_mass_g': '3.8 kg'"),
        (joined(changed(lambda cell: cell and f"{cell} g", [4])), "line 2, column 'body_mass_g'"),
        (
            joined([HEADER, ["", "mm", "mm", "mm", "g", "", "", ""], *BODY]),
            "line 2, column 'bill_length_mm': 'mm'",
        ),
        (TEXT + "Total,,,,1,,,\n", "line 346, column 'island': this looks like a row of totals"),
        (
            TEXT + ",,,,1437000,,,\n",
            "line 346, column 'body_mass_g': this looks like a row of totals",
        ),
        (TEXT.replace("39.5,", "", 1), "line 3: 7 cells, but the header has 8"),
        (TEXT.replace("39.5", "39,5", 1), "line 3: 9 cells, but the header has 8"),
        (TEXT.replace("year", "sex"), "2 columns named 'sex'"),
        ("x;species\n1,234;a\n2,345;b\n", "--decimal"),
        ("", "is empty"),
    ],
    ids=lambda text: text[-30:],
)
def test_what_is_unclear_stops_with_the_cell(cli, text, message):
    Path("in.csv").write_text(text)
    ran = cli("train", "in.csv", "--target", "species")
    assert ran.status == 2
    assert message in ran.err


def test_useless_columns_and_rows_are_left_out_with_a_notice(cli):
    rows = [
        [n, f"note {n}", f"2024-01-{n % 28 + 1:02}", n % 3, n % 2, n % 2 if n else ""]
        for n in range(40)
    ]
    with Path("in.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["id", "note", "day", "x", "leak", "y"], *rows])
    ran = cli("train", "in.csv", "--target", "y")
    for words in ("'id': it is an id", "'note': nearly every row differs", "'day': it holds dates"):
        assert f"left out column {words}" in ran.err
    for words in ("1 rows that have no value", "'leak' alone predicts", "Read 'y' as classes"):
        assert words in ran.err
    assert (
        "PREDICT y: number" in cli("train", "in.csv", "--target", "y", "--task", "regression").out
    )


def test_a_file_is_scored_the_same_in_pieces(cli, monkeypatch):
    trained(PENGUINS).save("m.json")
    Path("in.csv").write_text(TEXT.replace("Dream", '"Dre\nam"'))
    whole = cli("predict", "m.json", "in.csv")
    assert len(list(csv.reader(io.StringIO(whole.out)))) == 345
    monkeypatch.setattr("tree2rules.data.files._PIECE_CHARACTERS", 97)
    assert cli("predict", "m.json", "in.csv") == whole


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('x,d\n1,"big\n99,plain\n3,nail\n', "line 2: a quote is never closed"),
        ('x,d\n1,"big\n99,plain\n3,"nail\n4,a\n', "line 4: a quote is never closed"),
        ("x;version\n2,125;1.2\n3,375;1.3\n", "could be read two ways"),
        ('x,w\n2.125,"1,5"\n', ["b"]),
        ("Report,2024\nx,z,y\n99,1,p\n1,1,p\n", ["a", "b"]),
    ],
)
def test_a_slip_elsewhere_never_changes_a_number(tmp_path, text, expected):
    (tmp_path / "in.csv").write_text(text)
    model = t2r.parse("IF x > 50 THEN a ELSE b")
    if isinstance(expected, str):
        with pytest.raises(t2r.DataError, match=expected):
            model.predict(tmp_path / "in.csv")
    else:
        assert model.predict(tmp_path / "in.csv").tolist() == expected


def test_sql_agrees_on_the_file_imported_as_text(tmp_path):
    rows = [
        ("red ", "true", "a"),
        ("blue", "true", "b"),
        ("blue", "false", "c"),
        ("red ", "false", "d"),
    ]
    (tmp_path / "in.csv").write_text(joined([("c", "f", "y"), *rows * 5]))
    query = f"SELECT {t2r.train(tmp_path / 'in.csv', 'y').to_sql()} FROM (SELECT ? c, ? f)"
    assert [
        sqlite3.connect(":memory:").execute(query, row[:2]).fetchone()[0] for row in rows
    ] == list("abcd")


def test_the_types_of_labels_and_pandas_columns(tmp_path):
    (tmp_path / "in.csv").write_text("x,y\n1,0.0\n2,0.0\n3,1.0\n4,1.0\n")
    assert t2r.train(tmp_path / "in.csv", "y", algorithm="id3").classes == (0, 1)
    frame = pd.DataFrame(
        {"zone": pd.Categorical([10, 20, 30]), "band": pd.cut([1, 5, 9], 2), "y": [*"aba"]}
    )
    frame["month"] = pd.period_range("2024-01", periods=3, freq="M")
    model = t2r.train(frame, "y")
    assert [feature.value_type for feature in model.features] == [int, str]
    assert model.predict(frame).tolist() == list("aba")
