"""Tables in other shapes, other programs' files, and databases."""

import sqlite3
from contextlib import closing
from pathlib import Path

import duckdb
import pandas as pd
import pyreadstat
import pytest

import tree2rules as t2r
from tests.support.tables import PENGUINS

ROWS = [(n, "yes" if n > 5 else "no") for n in range(1, 11)]


def lines(pattern):
    return "".join(pattern.format(*row) + "\n" for row in ROWS)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.txt", "x y\n" + lines("{} {}")),
        ("t.txt", "   x   y \n" + lines("{:4}  {}")),
        ("t.csv", "X1,Y\nx,y\n" + lines("{},{}")),
        (
            "t.arff",
            "% c\n@relation r\n@attribute x numeric\n@attribute y {no,yes}\n@data\n"
            + lines("{},{}"),
        ),
    ],
)
def test_a_file_gives_the_clean_one_s_rules(cli, name, text):
    Path("clean.csv").write_text("x,y\n" + lines("{},{}"))
    Path(name).write_text(text)
    assert cli("train", name, "-t", "y").out == cli("train", "clean.csv", "-t", "y").out != ""


def test_a_file_without_a_header_loses_no_row(cli):
    Path("t.csv").write_text(lines("{},{}"))
    assert "--header 0" in cli("train", "t.csv", "-t", "no").err
    assert "from 10 rows" in cli("train", "t.csv", "-t", "x1", "--header", "0", "-o", "m.rules").err
    assert cli("predict", "m.rules", "t.csv", "--header", "0").out.startswith(
        "x0,x1,prediction\n1,no,no"
    )


def to_sqlite(frame, path):
    with closing(sqlite3.connect(path)) as connection:
        frame.to_sql("birds", connection, index=False)


def to_duckdb(frame, path):
    with duckdb.connect(path) as connection:
        connection.from_df(frame).create("birds")


def to_folder(frame, path):
    Path(path).mkdir()
    frame[:100].to_parquet(f"{path}/0.parquet")
    frame[100:].to_parquet(f"{path}/1.parquet", index=False)
    Path(path, "_SUCCESS").touch()


WRITERS = {
    "typed.db": to_sqlite,
    "imported.db": lambda _, path: to_sqlite(pd.read_csv(PENGUINS, dtype=str).fillna(""), path),
    "t.duckdb": to_duckdb,
    "folder": to_folder,
    "t.sav": pyreadstat.write_sav,
    "t.dta": pyreadstat.write_dta,
    "t.xpt": pyreadstat.write_xport,
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_source_gives_the_same_model(cli, name):
    WRITERS[name](frame := pd.read_csv(PENGUINS), name)
    model = t2r.train(name, "species", algorithm="cart")
    assert str(model) == str(t2r.train(frame, "species", algorithm="cart"))
    model.save("m.rules")
    assert len(cli("predict", "m.rules", name).out.splitlines()) == len(frame) + 1


def test_a_named_sheet(cli):
    with pd.ExcelWriter("t.xlsx") as book:
        pd.read_csv(PENGUINS).to_excel(book, sheet_name="large", index=False)
        pd.DataFrame(ROWS, columns=["x", "y"]).to_excel(book, sheet_name="small", index=False)
    assert "x <= 5" in cli("train", "t.xlsx", "-t", "y", "--sheet", "small").out
    assert "Did you mean 'small'" in cli("train", "t.xlsx", "-t", "y", "--sheet", "smal").err


@pytest.mark.parametrize("write", [to_sqlite, to_duckdb])
def test_a_query_cannot_write_and_a_sample_keeps_the_rate(cli, write):
    write(pd.DataFrame({"x": range(20_000), "y": ["bad"] * 400 + ["good"] * 19_600}), "d.db")
    before = Path("d.db").read_bytes()
    assert cli("train", "d.db", "-t", "y", "--query", "DELETE FROM birds").status == 2
    assert "birds" in cli("train", "d.db", "-t", "y", "--table", "bird").err
    Path("m.rules").write_text("IF x < 0 THEN bad ELSE good")
    ran = cli("predict", "m.rules", "d.db", "--query", "SELECT * FROM birds;", "--sample", "1000")
    assert len(ran.out.splitlines()) == 1001 and 18 <= ran.out.count("bad") <= 22
    assert Path("d.db").read_bytes() == before


def test_a_password_stays_hidden(cli, tmp_path):
    url = f"postgresql://u:s3cret@/db?host={tmp_path}"
    ran = cli("train", url, "-t", "y")
    assert ran.status == 2 and "s3cret" not in ran.err + repr(t2r.File(url))


def test_no_export_replaces_a_database(cli):
    to_sqlite(pd.DataFrame(ROWS), "d.db")
    Path("m.rules").write_text("ALWAYS a")
    assert "would be lost" in cli("export", "m.rules", "--to", "sql", "-o", "d.db").err
