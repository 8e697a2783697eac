"""SQL read back as rules gives what the engine gives."""

import itertools
import random
import sqlite3
from pathlib import Path

import duckdb
import pandas as pd
import pytest

import tree2rules as t2r
from tests.support.big_trees import bushy, chain
from tests.support.tables import PENGUINS
from tree2rules.targets.sql.dialects import DIALECTS

ROWS = list(itertools.product([None, -1.0, 0.0, 2.0, 3.5], [None, 0.0, 2.0], [None, "a", "A", "b"]))


def random_case(pick, depth=2):
    def number(depth):
        forms = [
            "x",
            "y",
            "x",
            "COALESCE(x, 2)",
            "COALESCE(x, y)",
            "x + y",
            "x / NULLIF(y, 0)",
            "2 * y - 1",
        ]
        return pick(forms + [f"CASE WHEN {test(0)} THEN x ELSE 0 END"] * 1 if depth else forms)

    def test(depth):
        if depth and pick([0, 1]):
            return pick(
                ["({} AND {})", "({} OR {})", "NOT ({} AND {})", "({} OR {}) IS NOT TRUE"]
            ).format(test(depth - 1), test(depth - 1))
        ending = pick(
            [
                "< 2",
                ">= y",
                "<> 0",
                "BETWEEN 0 AND 2",
                "NOT BETWEEN -1 AND 0",
                "IN (0, 2)",
                "NOT IN (2, NULL)",
                "IS NULL",
                "IS NOT NULL",
            ]
        )
        on_text = pick(["z = 'a'", "z NOT IN ('a', 'b')", "z IS NULL", "COALESCE(z, 'b') <> 'b'"])
        return pick([f"{number(depth)} {ending}"] * 2 + [on_text])

    def result():
        return (
            random_case(pick, depth - 1)
            if depth and pick([0, 0, 1])
            else pick(["'p'", "'q'", "'r'"])
        )

    if not pick(range(6)):
        return f"CASE z WHEN 'a' THEN {result()} WHEN 'b' THEN {result()} END"
    arms = " ".join(f"WHEN {test(2)} THEN {result()}" for _ in range(pick([1, 2, 3])))
    return f"CASE {arms} {pick(['', f'ELSE {result()}'])} END"


@pytest.mark.parametrize("dialect", ["sqlite", "duckdb"])
def test_random_case_expressions(dialect):
    connection = (sqlite3 if dialect == "sqlite" else duckdb).connect(":memory:")
    connection.execute("CREATE TABLE t (x DOUBLE, y DOUBLE, z TEXT)")
    connection.executemany("INSERT INTO t VALUES (?, ?, ?)", ROWS)
    rows = [dict(zip("xyz", row, strict=True)) for row in ROWS]
    pick = random.Random(dialect).choice
    for _ in range(40):
        case = random_case(pick)
        said = [
            text or "NULL" for (text,) in connection.execute(f"SELECT {case} FROM t").fetchall()
        ]
        model = t2r.from_sql(case, dialect)
        assert t2r.parse(model.to_text()).predict(rows).tolist() == said, case


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.slow
def test_our_own_exports_read_back(dialect):
    rules = """FEATURE vip: category {true, false}
    FEATURE paid: category {yes, no}
    FEATURE town: category {Kiel, Ulm, 北京}, unseen as Ulm, missing as Ulm
    FEATURE code: category {a, A}, exact
    IF vip = true AND paid != yes THEN p
    IF town = Kiel AND (x > -2.5 (or missing) OR code = A) THEN q
    IF town != 北京 AND x <= 1e-7 THEN r ELSE s"""
    if dialect == "oracle":  # it has no booleans, so theirs read back as numbers
        rules = rules.replace("vip = true AND ", "")
    for model in (t2r.parse(rules), t2r.train(pd.read_csv(PENGUINS), "species", algorithm="c45")):
        for options in ({}, {"table": "t", "layout": "flat"}, {"table": "t", "view": "v"}):
            back = t2r.from_sql(model.to_sql(dialect, **options), dialect)
            assert model.diff(back).same, (options, str(model.diff(back)))
    assert model.diff(t2r.from_sql(model.to_sql(dialect))).same


@pytest.mark.slow
@pytest.mark.parametrize("make", [bushy, chain])
def test_a_tree_that_trino_compiles_in_parts_reads_back(make):
    model = make(300)
    assert "transform(" in (query := model.to_sql("trino"))
    assert model.diff(t2r.from_sql(query, "trino")).same


def test_a_legacy_query_is_checked_compared_and_converted(cli):
    Path("old.sql").write_text(
        "SELECT id,\n CASE\n WHEN debt / income > 0.5 THEN 'high'\n"
        " WHEN branch IN (2,4) AND dept NOT IN (70,80) THEN 'west'\n"
        " WHEN branch = 2 AND dept = 1 THEN 'dead'\n END AS zone FROM loans"
    )
    found = cli("check", "old.sql").out
    assert "old.sql:5: error: RULE 3 can never fire" in found and "without ELSE" in found
    Path("new.rules").write_text(
        "FEATURE burden = debt / income\nIF burden > 0.5 THEN high\n"
        'IF branch IN {2, 4} AND dept NOT IN {70, 80} THEN west ELSE "NULL"'
    )
    assert cli("diff", "old.sql", "new.rules").status == 0
    cli("export", "old.sql", "--dialect", "duckdb", "-o", "duck.sql")
    assert cli("verify", "new.rules", "--engine", "duckdb", "--file", "duck.sql").status == 0


@pytest.mark.parametrize(
    "test", ["name LIKE 'a%'", "ROUND(x) > 1", "name > 'm'", "x IN (SELECT 1)", "x >"]
)
def test_anything_else_is_refused_at_its_line(test):
    with pytest.raises(t2r.RuleError, match="<sql>:2: "):
        t2r.from_sql(f"CASE WHEN x = 0 THEN 'a'\n WHEN {test} THEN 'b' END")
