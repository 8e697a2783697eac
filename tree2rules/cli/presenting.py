"""The commands that make pages and pictures."""

from pathlib import Path
from typing import Annotated

from typer import Argument

import tree2rules as t2r
from tree2rules.cli import options as o
from tree2rules.cli.console import check_ending, check_output, emit
from tree2rules.cli.options import option
from tree2rules.cli.reading import Reading, reads_data
from tree2rules.core.errors import check_choice


@reads_data
def report(
    model: o.ModelPath,
    output: o.OutputPath = None,
    force: o.Force = False,
    data: o.OptionalData = None,
    old: Annotated[Path | None, option("Show what changed since this.", metavar="MODEL")] = None,
    title: Annotated[str | None, option("The page's title.")] = None,
    date: Annotated[str | None, option("A date to show on the page.")] = None,
    by: Annotated[
        str | None, option("Show the drift over this column's periods.", metavar="COLUMN")
    ] = None,
    positive: o.Positive = None,
    language: o.Language = None,
    target: o.Target = None,
    *,
    read: Reading,
) -> None:
    """Write one HTML page for reviewers, which works offline."""
    check_output(output, force, model, data, old)
    check_ending(output, ".html", ".htm")
    file = read(data)
    options = o.given(
        target=target, title=title, date=date, by=by, positive=positive, language=language
    )
    emit(
        t2r.load(model).report(file, old=t2r.load(old) if old else None, **options),
        output,
    )


@reads_data
def plot(
    source: Annotated[
        Path, Argument(metavar="MODEL", help="For the gains of columns, and entropy: the data.")
    ],
    output: Annotated[
        Path, option("An .svg, .png or .pdf file.", "--output", "-o", metavar="FILE")
    ],
    kind: Annotated[str, option("tree (default), pruning, gains or entropy.")] = "tree",
    max_depth: Annotated[int | None, option("Draw the tree this deep at most.")] = None,
    data: Annotated[
        str | None,
        option("Rows that the model has not seen.", "--data", metavar="DATA"),
    ] = None,
    target: o.Target = None,
    positive: o.Positive = None,
    ignore: o.Ignore = None,
    categorical: o.Categorical = None,
    *,
    read: Reading,
) -> None:
    """Draw the tree, its pruning curve or gains chart; or a table's gains or entropy."""
    check_choice("kind", kind, ("tree", "pruning", "gains", "entropy"))
    check_output(output, False, source, data)
    if kind == "tree":
        t2r.load(source).plot(output, max_depth)
    elif kind == "pruning":
        t2r.load(source).plot_pruning(output, read(data), target=target)
    elif kind == "gains" and source.suffix.lower() in (".rules", ".json"):
        file = read(data)
        t2r.load(source).plot_gains(output, file, target=target, positive=positive)
    elif target is None:
        raise t2r.OptionError(f"a plot of {kind} needs --target")
    else:
        file = read(str(source))
        gains = t2r.gains(file, target, **o.given(ignore=ignore, categorical=categorical))
        (t2r.plot_gains if kind == "gains" else t2r.plot_entropy)(gains, output)
