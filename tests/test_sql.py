"""SQL's forms and options, and the dialects that can only be parsed here."""

import jinja2
import pytest
import sqlglot
from hypothesis import assume, given, settings
from sqlglot import exp

import tree2rules as t2r
from tests.support.big_trees import bushy
from tests.support.random_trees import models_with_rows
from tests.support.tables import rows_of
from tests.support.targets import sqlite_table

UNRUN = {
    "bigquery": "bigquery",
    "snowflake": "snowflake",
    "sqlserver": "tsql",
    "oracle": "oracle",
    "hive": "hive",
    "redshift": "redshift",
}
BRACES = t2r.parse('IF "{{ a }}" = "{% b" THEN "{# c" ELSE d')
ROWS = rows_of(**{"{{ a }}": ["{% b", "other"]})


def nesting(node):
    return max(
        sum(isinstance(outer, exp.Case) for outer in _ancestors(case)) + 1
        for case in node.find_all(exp.Case)
    )


def _ancestors(node):
    while node := node.parent:
        yield node


@pytest.mark.parametrize("dialect", UNRUN)
@settings(max_examples=30)
@given(models_with_rows())
@pytest.mark.slow
def test_documented_dialects_parse_and_name_only_real_columns(dialect, case):
    model = case[0]
    try:
        query = model.to_sql(dialect, view="s.v", table="s.t", outputs="prediction,rule")
    except t2r.ExportError:
        assume(False)
    (statement,) = sqlglot.parse(query, UNRUN[dialect])
    assert isinstance(statement, exp.Create)
    named = {column.name for column in statement.find_all(exp.Column)} - {"*", "BINARY_DOUBLE_NAN"}
    named -= {alias.alias for alias in statement.find_all(exp.Alias)}
    named -= {name.name for alias in statement.find_all(exp.TableAlias) for name in alias.columns}
    assert named - {"Latin1_General_100_BIN2"} <= {feature.name for feature in model.features}


@pytest.mark.slow
def test_sql_server_nests_ten_deep_at_most_and_flattening_keeps_the_answers():
    X = [[number >> bit & 1 for bit in range(12)] for number in range(4096)]
    parity = t2r.train(X, [sum(row) % 2 for row in X], algorithm="cart", prune="none")
    assert nesting(sqlglot.parse_one(parity.to_sql("sqlserver"), "tsql")) == 10
    assert parity.verify("sqlite").ok


def test_oracle_splits_long_lists_and_refuses_empty_text():
    model = t2r.parse(f"IF x IN {{{', '.join(f'v{n}' for n in range(2500))}}} THEN a ELSE b")
    lists = sqlglot.parse_one(model.to_sql("oracle"), "oracle").find_all(exp.In)
    assert sorted(len(own.expressions) for own in lists) == [500, 1000, 1000]
    with pytest.raises(t2r.ExportError, match="empty"):
        t2r.parse('IF x = "" THEN a ELSE b').to_sql("oracle")


def test_a_view_and_a_dbt_model_run():
    connection = sqlite_table(BRACES, ROWS)
    connection.execute(BRACES.to_sql(table="cases", view="scored rows"))
    assert connection.execute('SELECT prediction FROM "scored rows"').fetchall() == [
        ("{# c",),
        ("d",),
    ]
    query = jinja2.Template(BRACES.to_sql(table="raw.cases", form="dbt")).render(
        source=lambda _, t: t
    )
    assert [row[-1] for row in connection.execute(query)] == ["{# c", "d"]


def test_features_map_to_columns(cli):
    t2r.parse('IF "debt ratio" > 1 THEN a ELSE b').save("m.rules")
    query = cli("export", "m.rules", "--to", "sql", "--column", "debt ratio=dr").out
    assert sqlite_table(BRACES, []).execute(f"SELECT {query} FROM (SELECT 2 dr)").fetchall() == [
        ("a",)
    ]


def test_guards_that_cannot_matter_are_left_out():
    model = t2r.parse("IF x <= 1 THEN a ELSE IF x <= 2 THEN b ELSE IF z <= 3 THEN c ELSE d")
    assert model.to_sql("postgres").count("NULL") == 0
    assert model.to_sql("clickhouse").count("NaN") == 0
    once = t2r.parse(
        "IF x IS MISSING THEN a\nIF x > 1 THEN b\nIF x <= 0 THEN c\nIF 0 < x <= 1 THEN d"
    )
    assert once.to_sql("postgres").count("NaN") == 1


@pytest.mark.parametrize(
    ("dialect", "rules", "message"),
    [
        ("sqlite", "IF age > 1 AND AGE > 2 THEN a ELSE b", "two columns named 'age'"),
        ("clickhouse", "IF prediction > 1 THEN a ELSE b", "with prefix"),
        ("postgres", f"IF {'é' * 32} > 1 THEN a ELSE b", "63 bytes"),
        ("postgres", 'IF x = "\\u0000" THEN a ELSE b', "NUL"),
        ("mysql", 'IF "x " > 1 THEN a ELSE b', "final space"),
        ("spark", 'IF "${x}" > 1 THEN a ELSE b', "substitutes"),
    ],
)
def test_what_a_dialect_cannot_say_is_refused(dialect, rules, message):
    text = "FEATURE age: number\nFEATURE AGE: number\n" * ("AGE" in rules) + rules
    with pytest.raises(t2r.ExportError, match=message):
        t2r.parse(text).to_sql(dialect, table="t")


def test_large_queries_name_the_setting_that_they_need():
    assert "SET jit = off" in bushy(500).to_sql("postgres")
    assert "SET" not in BRACES.to_sql("postgres")
