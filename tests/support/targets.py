"""Running a model's exports for real."""

import json
import sqlite3
import subprocess
import sys
import tempfile
from pathlib import Path

import duckdb
import pyarrow as pa

import tree2rules as t2r

ARROW_TYPES = {float: pa.float64(), str: pa.string(), int: pa.int64(), bool: pa.bool_()}
_DUCKDB = duckdb.connect(config={"threads": 1})
_DRIVER = """
import json, runpy, sys
module = runpy.run_path(sys.argv[1])
rows = json.load(sys.stdin)
json.dump([[module["predict"](row), module["predict_rule"](row)] for row in rows], sys.stdout)
"""


def python_module(model, **options):
    module = {"__name__": "generated"}
    exec(compile(model.to_python(**options), "generated.py", "exec"), module)
    return module


def in_python(model, rows):
    module = python_module(model)
    return [(module["predict"](row), module["predict_rule"](row)) for row in rows]


def in_isolated_python(model, rows):
    with tempfile.TemporaryDirectory() as folder:
        model.save(path := Path(folder, "generated.py"))
        command = [sys.executable, "-I", "-S", "-c", _DRIVER, path]
        printed = subprocess.check_output(command, input=json.dumps(rows), text=True)
    return [tuple(pair) for pair in json.loads(printed)]


def sqlite_table(model, rows):
    connection = sqlite3.connect(":memory:")
    names = [feature.name for feature in model.features]
    columns = "".join(', "{}"'.format(name.replace('"', '""')) for name in names)
    connection.execute(f"CREATE TABLE cases (row_number_{columns})")
    cells = [[number, *(row[name] for name in names)] for number, row in enumerate(rows)]
    connection.executemany(f"INSERT INTO cases VALUES (?{', ?' * len(names)})", cells)
    return connection


def in_sqlite(model, rows, **options):
    query = model.to_sql("sqlite", table="cases", outputs="prediction,rule", **options)
    return [row[-2:] for row in sqlite_table(model, rows).execute(query)]


def in_duckdb(model, rows, **options):
    columns = {
        feature.name: pa.array([row[feature.name] for row in rows], ARROW_TYPES[feature.value_type])
        for feature in model.features
    }
    _DUCKDB.register("cases", pa.table({"row_number_": range(len(rows)), **columns}))
    query = model.to_sql("duckdb", table="cases", outputs="prediction,rule", **options)
    return [row[-2:] for row in _DUCKDB.execute(query).fetchall()]


def in_model(model, rows):
    return list(zip(model.predict(rows).tolist(), model.predict_rule(rows).tolist(), strict=True))


def agreed(model, rows, python=in_python):
    """Each row's outcome and rule, having checked that every form of the model gives the same."""
    text = model.to_text()
    parsed, loaded = t2r.parse(text), t2r.from_json(model.to_json())
    assert parsed.to_text() == text
    assert loaded.to_text() == text
    assert t2r.from_json(parsed.to_json()).to_text() == text
    assert not parsed.stale or model.stale
    answers = in_model(model, rows)
    assert in_model(parsed, rows) == answers
    assert in_model(loaded, rows) == answers
    for form in (model, parsed):
        assert python(form, rows) == answers
        assert in_sqlite(form, rows) == answers
        assert in_duckdb(form, rows) == answers
    return answers


def outcomes(model, rows):
    return [outcome for outcome, _ in agreed(model, rows)]
