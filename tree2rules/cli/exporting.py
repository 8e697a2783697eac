"""The commands that turn a model into something else."""

import inspect
from typing import Annotated

import tree2rules as t2r
from tree2rules.cli import options as o
from tree2rules.cli.console import check_not_input, emit, model_format
from tree2rules.cli.options import option

Dialect = Annotated[str | None, option("sqlite (default) or duckdb.")]
Table = Annotated[str | None, option("Write a SELECT on this table.", metavar="NAME")]
Columns = Annotated[
    list[str] | None,
    option("A feature's column in the table. Repeatable.", "--column", metavar="FEATURE=COLUMN"),
]
NameCase = Annotated[str | None, option("Write names as they are (keep), in upper or in lower.")]


def export(
    model: o.ModelPath,
    to: Annotated[str | None, option("text, json, python or sql.", metavar="FORMAT")] = None,
    output: o.OutputPath = None,
    layout: Annotated[str | None, option("flat or nested, for text and sql.")] = None,
    dialect: Dialect = None,
    table: Table = None,
    form: Annotated[str | None, option("For sql: expression, select, view or dbt.")] = None,
    view: Annotated[str | None, option("Write a CREATE VIEW of this name.", metavar="NAME")] = None,
    outputs: o.Outputs = None,
    prefix: o.Prefix = None,
    columns: Columns = None,
    name_case: NameCase = None,
) -> None:
    """Write a model as rule text, code or SQL."""
    to = to or ("sql" if dialect and not output else model_format(output))
    if to not in ("text", "json"):
        check_not_input(output, model)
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
    )
    if method := getattr(t2r.Model, f"to_{to}", None):
        for name in options.keys() - inspect.signature(method).parameters.keys():
            flag = "column" if name == "columns" else name.replace("_", "-")
            raise t2r.OptionError(f"--{flag} does not apply to --to {to}")
    emit(t2r.load(model).export(to, **options), output)
