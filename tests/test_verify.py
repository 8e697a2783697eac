from pathlib import Path

import pytest

import tree2rules as t2r
from tests.support.tables import PENGUINS

RULES = "IF x <= 2.5 (or missing) AND plan = gold THEN a ELSE b"


def test_verify_reports_agreement_and_coverage(cli):
    t2r.train(PENGUINS, "species").save("m.rules")
    ran = cli("verify", "m.rules", "--data", PENGUINS)
    assert ran.status == 0
    size = t2r.load("m.rules").n_leaves
    assert f"reached {size} of {size} rules" in ran.out
    assert t2r.parse("IF x > 1 THEN a\nIF x > 2 THEN b\nELSE c").verify().unreached == ["2"]


@pytest.mark.parametrize(
    ("file", "options", "old", "new"),
    [
        ("m.sql", [], "<= 2.5", "< 2.5"),
        ("m.sql", ["--table", "a.b"], " OR `x` IS NULL", ""),
        (
            "m.sql",
            ["--table", "t", "--view", "v", "--outputs", "rule,prediction"],
            "LOWER(TRIM(",
            "LOWER((",
        ),
        ("m.sql", ["--table", "t", "--form", "dbt"], "'gold'", "'Gold'"),
        ("m.py", [], "> 2.5", "> 2.5000001"),
        ("m.py", [], "not x_x > 2.5", "x_x <= 2.5"),
    ],
)
def test_a_tampered_export_is_caught(cli, file, options, old, new):
    Path("m.rules").write_text(RULES)
    cli("export", "m.rules", "-o", file, *options)
    assert cli("verify", "m.rules", "--file", file).status == 0
    Path(file).write_text(Path(file).read_text().replace(old, new))
    ran = cli("verify", "m.rules", "--file", file)
    assert ran.status == 1
    assert "plan = " in ran.out


@pytest.mark.parametrize(
    "url",
    [
        pytest.param("postgresql://u:s3cret@/db?host={folder}", marks=pytest.mark.engines),
        pytest.param("postgresql://u:s3cret%zz@/db?host={folder}", marks=pytest.mark.engines),
        pytest.param(
            "mysql://u:s3cret/x@localhost/?unix_socket={folder}/s", marks=pytest.mark.engines
        ),
        "oracle://u:s3cret@localhost/db",
        "user=u password=s3cret",
    ],
)
def test_no_password_is_printed(cli, tmp_path, url):
    Path("m.rules").write_text(RULES)
    ran = cli("verify", "m.rules", "--engine", url.format(folder=tmp_path))
    assert ran.status == 2
    assert "s3cret" not in ran.out + ran.err
