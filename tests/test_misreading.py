"""What could be misread in silence is read rightly, or stops with its cause."""

import csv
import datetime
import io
import json
from pathlib import Path

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tree2rules as t2r
from tests.support.tables import CREDIT

RULES = "IF x > 5 THEN hi ELSE lo"


@pytest.fixture
def predict(cli):
    def run(content, name="in.csv", *options):
        Path("m.rules").write_text(RULES)
        if content is not None:
            Path(name).write_bytes(content.encode())
        return cli("predict", "m.rules", name, *options)

    return run


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("IF x = null THEN a ELSE b", "IS MISSING"),
        ("FEATURE x: number IF x != NULL THEN a ELSE b", "IS MISSING"),
        ("FEATURE x: category {a, A}, any case IF x = a THEN a ELSE b", "same text"),
    ],
)
def test_rule_text_that_would_mean_something_else(text, message):
    with pytest.raises(t2r.RuleError, match=message):
        t2r.parse(text)


def test_a_column_is_not_taken_for_text():
    header = "FEATURE ship: category FEATURE bill: category "
    with pytest.raises(t2r.RuleError, match="is a column"):
        t2r.parse(header + "IF ship IN {bill, x} THEN a ELSE b")
    quoted = t2r.parse(header + 'IF ship IN {"bill", "null"} THEN a ELSE b')
    assert t2r.parse(quoted.to_text()).predict({"ship": "bill"}) == "a"


@pytest.mark.parametrize(
    "text",
    [
        "IF income IS NOT MISSING OR plan = a OR (plan = b AND income IS MISSING) THEN ok",
        "FEATURE age: number, missing as 40\n"
        "IF age <= 65 OR plan != gold OR (age >= 18 AND plan = gold) THEN ok",
    ],
)
def test_compiling_ends(text):
    with pytest.raises(t2r.RuleError, match="no rule matches"):
        t2r.parse(text)


def test_a_boolean_has_two_values():
    model = t2r.parse("IF vip = true THEN a IF vip = false THEN b IF vip IS MISSING THEN c")
    assert not model.check().findings
    assert model.diff(t2r.parse("IF vip IS MISSING THEN c IF vip != true THEN b ELSE a")).same


def test_an_override_that_matches_nothing_gets_a_warning():
    text = t2r.train(CREDIT, "class").to_text()
    model = t2r.parse(text.replace("RULE 1:", "IF checking_status = Y THEN bad\nRULE 1:", 1))
    findings = model.recount(CREDIT).check().findings
    assert [f.kind for f in findings if f.level == "warning"] == ["unreached"]


def test_labels_that_are_spelt_otherwise():
    model = t2r.parse('IF x > 5 THEN ">50K" ELSE "<=50K"')
    with pytest.raises(t2r.DataError, match=r"'>50K\.'.*'>50K'|'<=50K\.'.*'<=50K'"):
        model.evaluate({"x": [9, 1], "y": [">50K.", "<=50K."]}, target="y")


@pytest.mark.parametrize("place", [0, 40, 99])
@pytest.mark.parametrize("piece", [200, 1 << 24])
def test_one_odd_cell_does_not_change_a_column(predict, monkeypatch, place, piece):
    monkeypatch.setattr("tree2rules.data.files._PIECE_CHARACTERS", piece)
    monkeypatch.setattr("tree2rules.data.delimited._SAMPLE_LINES", 5)
    cells = ['"1,250"'] * 100
    cells[place] = '"2,5"'
    ran = predict("n,x\n" + "".join(f"1,{cell}\n" for cell in cells), "in.csv", "-o", "out.csv")
    assert f"line {place + 2}, column 'x': '2,5'" in ran.err


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        (
            "in.tsv",
            'n\tx\td\n1\t7\t"Best ever\n2\t3\tplain\n3\t9\tso good"\n4\t1\tz\n',
            "hi lo hi lo",
        ),
        ("in.csv", 'n,x,d\n1,7,"Best ever\n2,3,plain\n3,9,so good"\n4,1,z\n', "looks like a row"),
        ("in.csv", 'x,d\n7,12"\n1,"Big" Joe\n9,"a\nb, c"\n', "hi lo hi"),
        ("in.tsv", "x\tcity, state\n7\tA, B\n1\tC, D\n", "hi lo"),
        ("in.csv", "x;Preis, EUR\n7;1,5\n", "hi"),
        ("in.csv", 'x,d\n7,"a;""b"";c"\n', "hi"),
        ("in.csv", "x\n1,5\n2,5\n", "2 cells"),
        ("in.csv", 'x,d\n7,"' + "long " * 40_000 + '"\n1,a', "hi lo"),
    ],
    ids=lambda text: text[:20],
)
def test_quotes_and_separators(predict, name, text, expected):
    ran = predict(text, name, "-o", "out.jsonl")
    if ran.status:
        assert expected in ran.err
    else:
        rows = map(json.loads, Path("out.jsonl").read_text().splitlines())
        assert " ".join(row["prediction"] for row in rows) == expected


def test_cells_of_several_lines_cross_pieces(predict, monkeypatch):
    text = "x,d\n" + '7,"one\n""two"", three\nfour"\n1,12"\n' * 30
    whole = predict(text)
    assert whole.out.count("hi") == 30
    monkeypatch.setattr("tree2rules.data.delimited._SAMPLE_LINES", 3)
    for size in (1, 7, 50):
        monkeypatch.setattr("tree2rules.data.files._PIECE_CHARACTERS", size)
        assert predict(text) == whole


def test_cells_are_copied_untouched(predict):
    assert predict('x,d\n7,"Big" Joe\n1, "007" \n').out == (
        'x,d,prediction\n7,"Big" Joe,hi\n1, "007" ,lo\n'
    )
    lines = [
        '{"x": 7, "k": "none"}',
        '{"x": 1.0, "k": [1,2]}',
        '{"k": 9007199254740993, "x": null}',
    ]
    predict("\n".join(lines), "in.jsonl", "-o", "out.jsonl")
    for old, new in zip(lines, Path("out.jsonl").read_text().splitlines(), strict=True):
        assert new.startswith(old[:-1])
    rows = csv.DictReader(io.StringIO(predict(None, "in.jsonl").out))
    assert [row["k"] for row in rows] == ["none", "[1,2]", "9007199254740993"]
    predict("x\td\n7\ta, b\n", "in.tsv", "-o", "o.csv")
    assert Path("o.csv").read_text() == 'x,d,prediction\n7,"a, b",hi\n'


def test_json_lines_are_read_in_pieces(predict, monkeypatch):
    text = '{"x": 7}\n' * 5 + '{"x": 1, "late": true}\n'
    whole = predict(text, "in.jsonl")
    monkeypatch.setattr("tree2rules.data.json_lines._PIECE_LINES", 2)
    assert predict(text, "in.jsonl") == whole
    assert whole.out.endswith("1,true,lo\n")


def test_sheets(predict):
    book = openpyxl.Workbook()
    for row in (["x", "zip", "note"], [7, 501, "#DIV/0!"], [1, 10001, "=1+1"]):
        book.active.append(row)
    book.active["B2"].number_format = "00000"
    hidden = book.create_sheet("old")
    hidden.sheet_state = "veryHidden"
    for row in [["x"], *[[1]] * 50]:
        hidden.append(row)
    book.save("in.xlsx")
    assert predict(None, "in.xlsx").out.splitlines()[1] == "7,00501,#DIV/0!,hi"
    for cell, message in (("#DIV/0!", "gives #DIV/0!"), ("=2+9", "never calculated")):
        book.active["A3"] = cell
        book.save("in.xlsx")
        assert "line 3, column 'x': the formula" in (error := predict(None, "in.xlsx").err)
        assert message in error


@pytest.mark.parametrize("ending", ["csv", "jsonl", "parquet"])
def test_parquet_with_durations_and_offsets(predict, cli, ending):
    moments = pa.array([0, 60], pa.timestamp("s", "+05:30"))
    table = pa.table({"x": [7, 1], "d": pa.array([1, 2], pa.duration("s")), "t": moments})
    pq.write_table(table.append_column("y", pa.array(["a", "b"])), "in.parquet")
    assert predict(None, "in.parquet", "-o", f"out.{ending}").status == 0
    assert cli("train", "in.parquet", "--target", "y").status == 0
    if ending == "parquet":
        assert pq.read_table("out.parquet")["t"][1].as_py().timestamp() == 60
        assert pq.read_table("out.parquet")["d"][1].as_py() == datetime.timedelta(seconds=2)


@pytest.mark.parametrize(
    ("rules", "options", "message"),
    [
        ('IF "a(b)" > 1', {"dialect": "bigquery"}, "cannot name"),
        ("IF x > 1", {"dialect": "sqlserver", "table": "a.b.c", "form": "view"}, "2 parts"),
        (
            f"IF x IN {{{', '.join(f'v{n}' for n in range(12_000))}}}",
            {"dialect": "bigquery", "table": "a", "form": "view"},
            "256,000",
        ),
    ],
    ids=["name", "view", "size"],
)
def test_sql_that_its_engine_would_refuse(rules, options, message):
    with pytest.raises(t2r.ExportError, match=message):
        t2r.parse(f"{rules} THEN a ELSE b").to_sql(**options)


@pytest.mark.slow
def test_names_and_sizes_at_the_edge(tmp_path):
    assert "p" * 60 in t2r.parse(RULES).to_sql("postgres", table="p" * 60)
    assert "AS t_" in t2r.parse("IF t > 1 THEN a ELSE b").to_sql("bigquery", table="a")
    many = t2r.parse("".join(f"IF x <= {n} THEN c{n % 20}\n" for n in range(600)) + "ELSE c0")
    with pytest.raises(t2r.ExportError, match="max_depth"):
        many.to_mermaid()
    many.plot(tmp_path / "tree.png", max_depth=1)


def test_a_row_of_totals_is_found_in_the_last_columns_of_a_wide_table(tmp_path):
    names = [f"c{n}" for n in range(150)]
    rows = [[*names, "a", "b", "y"]]
    rows += [[*["x"] * 150, n, 2 * n, "pq"[n % 2]] for n in range(1, 9)]
    rows += [[*["x"] * 150, 36, 72, "p"]]
    (path := tmp_path / "t.csv").write_text("".join(",".join(map(str, r)) + "\n" for r in rows))
    with pytest.raises(t2r.DataError, match="row of totals"):
        t2r.train(path, "y")


def test_a_wide_file_is_seen_to_lack_a_header(tmp_path):
    numbers = np.random.default_rng(0).normal(size=(100, 600))
    numbers[3, 5] = 1e-7  # written with an exponent
    lines = (f"yes,site{n % 40},{','.join(map(str, row))}\n" for n, row in enumerate(numbers))
    (path := tmp_path / "wide.csv").write_text("".join(lines))
    with pytest.raises(t2r.Error, match="looks like data"):
        t2r.train(path, "yes")
