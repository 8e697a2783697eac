"""The commands for reviewing and editing rules."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit

import tree2rules as t2r
from tree2rules.cli import options as o
from tree2rules.cli.console import (
    check_model_output,
    check_output,
    destination,
    emit,
    emit_edited,
    emit_report,
)
from tree2rules.cli.exporting import Columns, Dialect, NameCase
from tree2rules.cli.learning import ClassWeight, class_weights
from tree2rules.cli.options import option

Rows = Annotated[Path | None, option("Also look at these rows.", "--data", metavar="DATA")]


def check(
    models: Annotated[list[Path], Argument(metavar="MODEL...", help=".rules or .json files.")],
    data: Rows = None,
    strict: Annotated[bool, option("Exit with 1 on warnings too.", "--strict")] = False,
    monotone: o.Monotone = None,
    positive: o.Positive = None,
    target: o.Target = None,
    as_json: o.AsJson = False,
    encoding: o.Encoding = None,
    separator: o.Separator = None,
    decimal: o.Decimal = None,
) -> None:
    """Find gaps, dead rules, overlaps and needless conditions; prove --monotone."""
    failing = {"error", "warning"} if strict else {"error"}
    file = o.data_file(data, encoding, separator, decimal)
    directions, levels = o.pairs(monotone, "--monotone"), set()
    for model in models:
        report = t2r.check(model, file, target=target, monotone=directions, positive=positive)
        emit_report(report, as_json, None)
        levels |= {finding.level for finding in report.findings}
    raise Exit(1 if levels & failing else 0)


def diff(
    old: Annotated[Path, Argument(metavar="OLD", help="A .rules or .json file.")],
    new: Annotated[Path, Argument(metavar="NEW", help="A .rules or .json file.")],
    data: Rows = None,
    moved: Annotated[Path | None, option("Write the rows that move here.", metavar="FILE")] = None,
    force: o.Force = False,
    target: o.Target = None,
    as_json: o.AsJson = False,
    encoding: o.Encoding = None,
    separator: o.Separator = None,
    decimal: o.Decimal = None,
) -> None:
    """Prove that two models agree, or show exactly where they do not."""
    from tree2rules.data.source import as_table
    from tree2rules.formats.overwriting import Content

    if moved and not data:
        raise t2r.OptionError("--moved needs --data")
    check_output(moved, force, old, new, data, new=Content.SCORED_TABLE)
    before, after = t2r.load(old), t2r.load(new)
    table = data and as_table(o.data_file(data, encoding, separator, decimal))
    report = before.diff(after, table, target=target)
    if moved:
        from tree2rules.data.files import FileTable
        from tree2rules.scoring import write_moved

        assert isinstance(table, FileTable)
        with destination(moved) as sink:
            write_moved(before, after, table, report.moved, sink, moved)
    emit_report(report, as_json, None)
    raise Exit(0 if report.same else 1)


def recount(
    model: o.ModelPath,
    data: o.DataPath,
    output: o.OutputPath = None,
    force: o.Force = False,
    target: o.Target = None,
    weights: o.Weights = None,
    class_weight: ClassWeight = None,
    encoding: o.Encoding = None,
    separator: o.Separator = None,
    decimal: o.Decimal = None,
) -> None:
    """Refresh the counts, and change nothing else. The output may be the model's own file."""
    loaded = t2r.load(model)
    check_model_output(output, force, data, origin=(model, loaded))
    file = o.data_file(data, encoding, separator, decimal)
    options = o.given(target=target, weights=weights, class_weight=class_weights(class_weight))
    emit_edited(loaded.recount(file, **options), output)


def evaluate(
    model: o.ModelPath,
    data: Annotated[
        list[Path] | None,
        Argument(metavar="DATA...", help="Later tables are compared with the first."),
    ] = None,
    positive: Annotated[
        str | None, option("Score every rule as a finder of this class.", metavar="CLASS")
    ] = None,
    sort: Annotated[str | None, option("Order the rules by this column, such as lift.")] = None,
    table: Annotated[
        str | None,
        option("Write a SQL query on this table, in place of reading DATA.", metavar="NAME"),
    ] = None,
    dialect: Dialect = None,
    columns: Columns = None,
    name_case: NameCase = None,
    target: o.Target = None,
    weights: o.Weights = None,
    output: o.OutputPath = None,
    force: o.Force = False,
    as_json: o.AsJson = False,
    encoding: o.Encoding = None,
    separator: o.Separator = None,
    decimal: o.Decimal = None,
) -> None:
    """Statistics of the model and of each rule, with drift between tables."""
    check_output(output, force, model, *data or ())
    shared = o.given(target=target, positive=positive)
    for_sql = o.given(dialect=dialect, columns=o.pairs(columns, "--column"), name_case=name_case)
    if table and not (data or weights or sort):
        emit(t2r.load(model).evaluation_sql(table=table, **shared, **for_sql), output)
    elif data and not (table or for_sql):
        tables = {str(path): o.data_file(path, encoding, separator, decimal) for path in data}
        report = t2r.load(model).evaluate(tables=tables, weights=weights, sort=sort, **shared)
        emit_report(report, as_json, output)
    else:
        raise t2r.OptionError("give DATA to evaluate on, or --table and --dialect for a SQL query")
