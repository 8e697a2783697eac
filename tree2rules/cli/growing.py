"""The command for growing a model by hand."""

from typing import Annotated

import tree2rules as t2r
from tree2rules.cli import options as o
from tree2rules.cli.console import check_model_output, count_of, emit_model, emit_report, say
from tree2rules.cli.options import option
from tree2rules.cli.reading import Reading, reads_data


@reads_data
def grow(
    model: o.ModelPath,
    data: o.DataPath,
    rule: Annotated[str, option("The rule to learn under.", "--rule", metavar="NAME")],
    lists: Annotated[bool, option("Only list the best splits there.", "--list")] = False,
    first_split: o.FirstSplit = None,
    max_depth: o.MaxDepth = None,
    max_leaves: o.MaxLeaves = None,
    min_leaf: o.LeastRows = None,
    algorithm: Annotated[str | None, option("compact (default), cart, c45 or id3.")] = None,
    positive: o.Positive = None,
    ignore: o.Ignore = None,
    target: o.Target = None,
    weights: o.Weights = None,
    output: o.OutputPath = None,
    force: o.Force = False,
    as_json: o.AsJson = False,
    *,
    read: Reading,
) -> None:
    """Learn under one rule, and leave the others alone."""
    loaded = t2r.load(model)
    shared = o.given(target=target, ignore=ignore, min_leaf=o.amount(min_leaf, "--min-leaf"))
    if lists:
        emit_report(
            loaded.best_splits(read(data), rule, positive=positive, **shared), as_json, None
        )
        return
    check_model_output(output, force, data, origin=(model, loaded))
    options = o.given(
        first_split=first_split,
        max_depth=max_depth,
        max_leaves=max_leaves,
        algorithm=algorithm,
        weights=weights,
    )
    grown = loaded.grow(read(data), rule, **shared, **options)
    emit_model(grown, output)
    say(f"Rule {rule} became {count_of(len(grown.rules) - len(loaded.rules) + 1, 'rule')}.")
