"""Reading a table from a database, beside pandas, polars and the driver alone.

python benchmarks/databases.py
"""

import sqlite3
import sys
import tempfile
import warnings
from contextlib import closing
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import polars as pl
from timing import duration, heading, line, race

from tree2rules.data.inputs import as_table
from tree2rules.db.engines import ENGINES, connected
from tree2rules.db.urls import address_of

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.support import servers

SELECT = "SELECT * FROM cases"
generator = np.random.default_rng(0)
FRAME = pd.DataFrame(generator.normal(size=(100_000, 8)).round(3)).add_prefix("x")
FRAME["zone"], FRAME["y"] = generator.choice(["north", "south", "east"], (2, len(FRAME)))


def compare(name, location, open_connection):
    def by(read):
        def call():
            with closing(open_connection()) as connection:
                read(connection)

        return call

    def driver(connection):
        cursor = connection.cursor()
        cursor.execute(SELECT)
        return cursor.to_arrow_table() if name == "DuckDB" else cursor.fetchall()

    peers = driver, lambda c: pd.read_sql(SELECT, c), lambda c: pl.read_database(SELECT, c)
    ours, *theirs = race(lambda: as_table(location), *map(by, peers), seconds=1, least=2)
    line(name, *map(duration, [ours, *theirs]), f"{ours / min(theirs):.2f}")


def on_server(name, url):
    def opened():
        address = address_of(url)
        return ENGINES[address.engine](address.location).handle

    with connected(address_of(url)) as connection:
        kinds = [(name, float if name[0] == "x" else str) for name in FRAME]
        connection.load(kinds, FRAME.to_numpy().tolist())
        connection.handle.cursor().execute("CREATE TABLE cases AS SELECT * FROM tree2rules_probes")
        connection.handle.commit()
    compare(name, url, opened)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    heading("100,000 × 10", "tree2rules", "driver", "pandas", "polars", "times the fastest")
    with tempfile.TemporaryDirectory() as folder:
        lite, duck = f"{folder}/t.db", f"{folder}/t.duckdb"
        with closing(sqlite3.connect(lite)) as connection:
            FRAME.to_sql("cases", connection, index=False)
        compare("SQLite", lite, lambda: sqlite3.connect(lite))
        with duckdb.connect(duck) as connection:
            connection.from_df(FRAME).create("cases")
        compare("DuckDB", duck, lambda: duckdb.connect(duck, read_only=True))
    for name, server in (("PostgreSQL", servers.postgres), ("MariaDB", servers.mariadb)):
        with server() as url:
            on_server(name, url)
