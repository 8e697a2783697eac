"""Dates, ordered categories, units, codes for missing and derived features, on every engine."""

import pytest

import tree2rules as t2r
from tests.support.columns import LOANS
from tree2rules.db.engines import connected
from tree2rules.db.urls import address_of


@pytest.mark.parametrize("layout", ["nested", "flat"])
def test_every_kind_of_feature(engine, layout):
    report = t2r.parse(LOANS).verify(engine, layout=layout)
    assert report.ok and not report.unreached, str(report)


def test_every_kind_of_feature_in_a_sum(engine):
    head, _, rules = LOANS.partition("IF")
    tests = [line.partition(" THEN")[0] for line in f"IF{rules}".splitlines()[:-1]]
    groups = "".join(f"GROUP {n}: {test} THEN ADD {2**n}\n" for n, test in enumerate(tests))
    report = t2r.parse(f"{head}SCORE points: identity\n{groups}").verify(engine)
    assert report.ok, str(report)


@pytest.mark.engines
@pytest.mark.parametrize("name", ["postgres", "mysql", "mariadb"])
def test_a_server_as_the_source_of_data(request, name):
    url = request.getfixturevalue(name)
    rows = ", ".join(
        f"({n}.5, '2024-0{1 + n % 9}-15 23:00:00', '{'ab'[n % 9 > 4]}')" for n in range(90)
    )
    with connected(address_of(url)) as connection:
        cursor = connection.handle.cursor()
        cursor.execute("CREATE TABLE sourced (x DECIMAL(5, 1), opened TIMESTAMP, y VARCHAR(9))")
        cursor.execute(f"INSERT INTO sourced VALUES {rows}")
        connection.handle.commit()
    model = t2r.train(t2r.File(url, table="sourced"), "y", use="opened", algorithm="cart")
    assert model.n_leaves == 2 and "opened" in str(model.rules[0])
    assert model.verify(url, table="sourced").ok
    assert len(model.predict(t2r.File(url, query="SELECT * FROM sourced", sample=20))) == 20
    with pytest.raises(t2r.EngineError):
        model.predict(t2r.File(url, query="DELETE FROM sourced"))
    assert len(model.predict(t2r.File(url, table="sourced"))) == 90
