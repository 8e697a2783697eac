"""The dbt form, run by dbt."""

import subprocess

import duckdb
import pytest

import tree2rules as t2r

PROJECT = """
name: scoring
profile: scoring
flags: {send_anonymous_usage_stats: false}
"""
PROFILE = "scoring: {target: test, outputs: {test: {type: duckdb, path: scores.duckdb}}}"


@pytest.mark.engines
def test_dbt_runs_the_model_also_on_no_rows(tmp_path):
    (tmp_path / "dbt_project.yml").write_text(PROJECT)
    (tmp_path / "profiles.yml").write_text(PROFILE)
    (models := tmp_path / "models").mkdir()
    (models / "loans.sql").write_text("SELECT * FROM (VALUES (1, 'Yes'), (9, 'no')) v(x, late)")
    model = t2r.parse('IF x > 5 THEN "{{ hi }}" IF late = yes THEN late ELSE lo')
    model.save(models / "scored.sql", dialect="duckdb", table="loans", form="dbt")
    for options in (["--empty"], []):
        command = ["dbt", "run", "--no-version-check", *options]
        ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert ran.returncode == 0, ran.stdout
    with duckdb.connect(tmp_path / "scores.duckdb") as connection:
        rows = connection.sql("SELECT prediction FROM scored ORDER BY x").fetchall()
    assert rows == [("late",), ("{{ hi }}",)]
