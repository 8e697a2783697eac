"""Exports change only on purpose, and the kept ones run on their engines.

After a change that is meant, run with UPDATE_GOLDEN=1 and read the difference.
"""

import os

import pytest

import tree2rules as t2r
from tests.support.tables import ROOT

GOLDEN = ROOT / "tests" / "golden"
MODEL = ROOT / "tests" / "saved" / "2-edited.rules"
PROGRAMS = {"python": "model.py", "javascript": "model.mjs", "c": "model.c", "java": "Model.java"}


@pytest.mark.parametrize("path", sorted(GOLDEN.glob("*.*")), ids=lambda path: path.name)
def test_an_export_is_as_it_was(path, tmp_path):
    options = {"dialect": path.stem, "table": "birds"} if path.suffix == ".sql" else {}
    fresh = path if os.environ.get("UPDATE_GOLDEN") else tmp_path / path.name
    t2r.load(MODEL).save(fresh, **options)
    assert fresh.read_bytes() == path.read_bytes()


def test_the_kept_export_gives_the_models_answers(engine):
    name = engine.partition(":")[0].replace("postgresql", "postgres")
    report = t2r.load(MODEL).verify(engine, file=GOLDEN / PROGRAMS.get(name, f"{name}.sql"))
    assert report.ok, str(report)
