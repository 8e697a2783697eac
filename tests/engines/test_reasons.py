"""Reasons, matches, unknown values and drift, on every engine."""

import pytest

import tree2rules as t2r
from tests.engines.test_sums import CARD
from tree2rules.db.engines import connected
from tree2rules.db.urls import address_of
from tree2rules.targets.table import TARGETS

LIST = """FEATURE age: number, missing as 36
FEATURE plan: category {gold, basic}, unseen as basic
RULE young: IF age < 18 THEN no
RULE "o'gold": IF plan = gold OR age > 70 THEN yes
RULE needless: IF age < 10 AND z = 1 THEN no
ELSE maybe"""


@pytest.mark.parametrize("text", [LIST, CARD], ids=["list", "sum"])
def test_matches_reasons_and_unknown(engine, text):
    report = t2r.parse(text).verify(engine, outputs="matches,reasons", unknown="refer")
    assert report.ok, str(report)


def test_the_drift_query_gives_the_report_s_figures(engine):
    if engine in TARGETS:
        pytest.skip("it is a query")
    model, rows = (
        t2r.parse("IF score < 500 THEN bad ELSE good"),
        [(1, 400.0)] * 2 + [(1, 600.0)] * 8,
    )
    rows += [(2, 400.0), (2, 600.0)] * 5 + [(3, 600.0)] * 4
    with connected(address := address_of(engine)) as connection:
        connection.load([("m", int), ("score", float)], rows)
        source = "tree2rules_probes"
        if address.engine == "mysql":  # it cannot open a temporary table twice in one query
            connection.handle.cursor().execute(f"CREATE TABLE watched AS SELECT * FROM {source}")
            source = "watched"
        query = model.evaluation_sql(address.engine, table=source, by="m")
        found = {
            row[0]: float(row[-1])
            for batch in connection.query(query)
            for row in batch.rows
            if row[1] == "(rules)"
        }
    report = model.evaluate([{"m": m, "score": score} for m, score in rows], by="m")
    assert [found[period] for period in (1, 2, 3)] == pytest.approx(report.overall["psi"])
    assert found[2] == pytest.approx(0.416, abs=0.001)
