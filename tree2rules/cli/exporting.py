"""The commands that turn a model into something else."""

from pathlib import Path
from typing import Annotated

from typer import Exit

import tree2rules as t2r
from tree2rules.cli import options as o
from tree2rules.cli.console import (
    check_model_output,
    check_output,
    emit,
    emit_model,
    emit_report,
    model_format,
)
from tree2rules.cli.help import SQL
from tree2rules.cli.options import option
from tree2rules.cli.reading import Reading, reads_data
from tree2rules.db.urls import address_of
from tree2rules.targets.table import TARGETS


def export(
    model: o.ModelPath,
    to: Annotated[
        str | None,
        option(f"{', '.join(TARGETS)}.", metavar="FORMAT"),
    ] = None,
    output: o.OutputPath = None,
    force: o.Force = False,
    layout: Annotated[str | None, option("flat or nested, for text and sql.")] = None,
    dialect: o.Dialect = None,
    table: o.Table = None,
    form: Annotated[
        str | None, option("For sql: expression, select, view or dbt.", panel=SQL)
    ] = None,
    view: Annotated[
        str | None, option("Write a CREATE VIEW of this name.", metavar="NAME", panel=SQL)
    ] = None,
    outputs: o.Outputs = None,
    prefix: o.Prefix = None,
    columns: o.ColumnNames = None,
    name_case: o.NameCase = None,
    unknown: o.Unknown = None,
    language: o.Language = None,
    name: Annotated[
        str | None, option("For c and java: the prefix of names, or the class.")
    ] = None,
    max_depth: Annotated[int | None, option("For dot and mermaid: this deep at most.")] = None,
    vectorised: Annotated[
        bool, option("For python: add functions for NumPy and data frames.", "--vectorised")
    ] = False,
    template: Annotated[
        Path | None, option("Fill in your own jinja2 template.", metavar="FILE")
    ] = None,
) -> None:
    """Write a model as rule text, code or SQL."""
    if template:
        check_output(output, force, model, template)
        loaded = t2r.load(model)
        emit((loaded if unknown is None else loaded.with_unknown(unknown)).render(template), output)
        return
    to = to or (
        "sql" if (dialect or table or view or form) and not output else model_format(output)
    )
    loaded = t2r.load(model)
    check_model_output(output, force, origin=(model, loaded), to=to)
    if (
        output
        and output.suffix.lower() in (".rules", ".json", ".xlsx")
        and to != model_format(output)
    ):
        raise t2r.OptionError(f"{output} would no longer load if it held {to}. Change its ending.")
    options = o.given(
        layout=layout,
        dialect=dialect,
        table=table,
        form=form,
        view=view,
        outputs=outputs,
        prefix=prefix,
        columns=o.pairs(columns, "--column"),
        name_case=name_case,
        vectorised=vectorised,
        max_depth=max_depth,
        unknown=unknown,
        language=language,
        name=name,
    )
    emit_model(loaded, output, to, **options)


@reads_data
def verify(
    model: o.ModelPath,
    engine: Annotated[
        list[str] | None,
        option(
            "python, javascript, c, java, sqlite, duckdb, clickhouse, spark, a "
            "postgresql://, mysql:// or trino:// "
            "URL, or a SQLite or DuckDB file. Repeatable. Default: sqlite and python."
        ),
    ] = None,
    data: Annotated[
        str | None, option("Also test these rows, as each engine loads them.", metavar="DATA")
    ] = None,
    table: Annotated[
        str | None, option("Also test this table of the database, read-only.", metavar="NAME")
    ] = None,
    file: Annotated[
        Path | None,
        option("Check this earlier .sql, .py or .mjs export.", "--file", metavar="FILE"),
    ] = None,
    layout: Annotated[str | None, option("flat or nested, for SQL.")] = None,
    prefix: o.Prefix = None,
    columns: o.ColumnNames = None,
    name_case: o.NameCase = None,
    outputs: o.Outputs = None,
    unknown: o.Unknown = None,
    as_json: o.AsJson = False,
    *,
    read: Reading,
) -> None:
    """Run the exports on real engines, and compare them with the model."""
    options = o.given(
        layout=layout,
        prefix=prefix,
        columns=o.pairs(columns, "--column"),
        name_case=name_case,
        outputs=outputs,
        unknown=unknown,
    )
    rows = read(data)
    if rows and rows.database and not any(address_of(text).location for text in o.listed(engine)):
        table = None  # it names the data's table
    report = t2r.load(model).verify(o.listed(engine), rows, file=file, table=table, **options)
    emit_report(report, as_json, None)
    raise Exit(0 if report.ok else 1)
