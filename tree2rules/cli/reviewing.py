"""The commands for reviewing and editing rules."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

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
    say,
)
from tree2rules.cli.options import option
from tree2rules.cli.reading import Reading, reads_data

if TYPE_CHECKING:
    from tree2rules.review.drift import Drift


@reads_data
def check(
    models: Annotated[list[Path], Argument(metavar="MODEL...", help=".rules or .json files.")],
    data: o.OptionalData = None,
    strict: Annotated[bool, option("Exit with 1 on warnings too.", "--strict")] = False,
    monotone: o.Monotone = None,
    positive: o.Positive = None,
    target: o.Target = None,
    as_json: o.AsJson = False,
    *,
    read: Reading,
) -> None:
    """Find gaps, dead rules, overlaps and needless conditions; prove --monotone."""
    failing = {"error", "warning"} if strict else {"error"}
    file = read(data)
    directions, levels = o.pairs(monotone, "--monotone"), set()
    for model in models:
        report = t2r.check(model, file, target=target, monotone=directions, positive=positive)
        emit_report(report, as_json, None)
        levels |= {finding.level for finding in report.findings}
    raise Exit(1 if levels & failing else 0)


@reads_data
def diff(
    old: Annotated[Path, Argument(metavar="OLD", help="A .rules or .json file.")],
    new: Annotated[Path, Argument(metavar="NEW", help="A .rules or .json file.")],
    data: o.OptionalData = None,
    moved: Annotated[Path | None, option("Write the rows that move here.", metavar="FILE")] = None,
    force: o.Force = False,
    positive: Annotated[
        str | None, option("Give this class's rate in each move.", metavar="CLASS")
    ] = None,
    target: o.Target = None,
    as_json: o.AsJson = False,
    *,
    read: Reading,
) -> None:
    """Prove that two models agree, or show exactly where they do not."""
    from tree2rules.data.inputs import as_table
    from tree2rules.language.overwriting import Content

    if moved and not data:
        raise t2r.OptionError("--moved needs --data")
    check_output(moved, force, old, new, data, new=Content.SCORED_TABLE)
    before, after = t2r.load(old), t2r.load(new)
    table = data and as_table(read(data))
    report = before.diff(after, table, target=target, positive=positive)
    if moved:
        from tree2rules.data.files import FileTable
        from tree2rules.scoring import write_moved

        assert isinstance(table, FileTable)
        with destination(moved) as sink:
            write_moved(before, after, table, report.moved, sink, moved)
    emit_report(report, as_json, None)
    raise Exit(0 if report.same else 1)


@reads_data
def recount(
    model: o.ModelPath,
    data: o.DataPath,
    output: o.OutputPath = None,
    force: o.Force = False,
    target: o.Target = None,
    weights: o.Weights = None,
    class_weight: o.ClassWeight = None,
    *,
    read: Reading,
) -> None:
    """Refresh the counts, and change nothing else."""
    loaded = t2r.load(model)
    check_model_output(output, force, data, origin=(model, loaded))
    file = read(data)
    options = o.given(target=target, weights=weights, class_weight=o.class_weights(class_weight))
    emit_edited(loaded.recount(file, **options), output)


@reads_data
def evaluate(
    model: o.ModelPath,
    data: Annotated[
        list[str] | None,
        Argument(metavar="DATA...", help="Later tables are compared with the first."),
    ] = None,
    positive: Annotated[
        str | None, option("Score every rule as a finder of this class.", metavar="CLASS")
    ] = None,
    by: Annotated[
        str | None,
        option("Compare this column's values, or months, with the first.", metavar="COLUMN"),
    ] = None,
    max_psi: Annotated[
        float | None, option("Exit with 1 if any PSI is higher, such as 0.25.")
    ] = None,
    chart: Annotated[Path | None, option("Draw the drift to this file.", metavar="FILE")] = None,
    sort: Annotated[str | None, option("Order the rules by this column, such as lift.")] = None,
    table: Annotated[
        str | None,
        option(
            "The table of DATA's database. Without DATA, write a SQL query on it.", metavar="NAME"
        ),
    ] = None,
    dialect: o.Dialect = None,
    columns: o.ColumnNames = None,
    name_case: o.NameCase = None,
    target: o.Target = None,
    weights: o.Weights = None,
    output: o.OutputPath = None,
    force: o.Force = False,
    as_json: o.AsJson = False,
    *,
    read: Reading,
) -> None:
    """Measure the model and each rule on data, and the drift between tables."""
    for path in (output, chart):
        check_output(path, force, model, *data or ())
    shared = o.given(target=target, positive=positive, by=by)
    for_sql = o.given(dialect=dialect, columns=o.pairs(columns, "--column"), name_case=name_case)
    if table and not (data or weights or sort):
        emit(t2r.load(model).evaluation_sql(table=table, **shared, **for_sql), output)
    elif data and not for_sql and (not table or any(read(path).database for path in data)):
        tables = {str(file): file for file in map(read, data)}
        report = t2r.load(model).evaluate(tables=tables, weights=weights, sort=sort, **shared)
        emit_report(report, as_json, output)
        if chart or max_psi is not None:
            _watch(report.drift, chart, max_psi)
    else:
        raise t2r.OptionError("give DATA to evaluate on, or --table and --dialect for a SQL query")


def _watch(drift: "Drift | None", chart: Path | None, max_psi: float | None) -> None:
    if drift is None:
        raise t2r.OptionError("drift needs several tables, or --by")
    if chart:
        from tree2rules.present.charts import plot_drift

        plot_drift(drift, chart)
    if max_psi is not None and drift.highest_psi > max_psi:
        say(f"The highest PSI is {drift.highest_psi:.3f}, which is above {max_psi:g}.")
        raise Exit(1)
