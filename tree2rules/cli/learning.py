"""The commands that make a model from data."""

import shlex
from pathlib import Path
from typing import Annotated

import tree2rules as t2r
from tree2rules.cli import options as o
from tree2rules.cli.console import (
    check_model_output,
    check_output,
    count_of,
    emit_edited,
    emit_model,
    emit_report,
    say,
)
from tree2rules.cli.help import CLASSIC, COLUMNS, OUTPUT, SIZE
from tree2rules.cli.options import option
from tree2rules.cli.progress import progress
from tree2rules.cli.reading import Reading, reads_data

_METHODS = "cost-complexity, error-based, reduced-error, entropy-loss, size"


@reads_data
def train(
    data: o.DataPath,
    target: o.TrainingTarget,
    output: o.OutputPath = None,
    force: o.Force = False,
    algorithm: Annotated[
        str | None, option("compact (default), scorecard, cart, c45 or id3.")
    ] = None,
    criterion: Annotated[
        str | None, option("For cart: gini, entropy or squared-error.", panel=CLASSIC)
    ] = None,
    task: Annotated[str | None, option("classification or regression.")] = None,
    prune: Annotated[
        str | None, option(f"{_METHODS} or none.", metavar="METHOD", panel=CLASSIC)
    ] = None,
    alpha: o.Alpha = None,
    confidence: o.Confidence = None,
    validation: Annotated[
        str | None, option("Rows to prune or stop on.", metavar="DATA", panel=CLASSIC)
    ] = None,
    stop_early: Annotated[
        bool, option("Split only where validation accuracy rises.", "--stop-early", panel=CLASSIC)
    ] = False,
    max_depth: o.MaxDepth = None,
    max_leaves: o.MaxLeaves = None,
    min_leaf: o.LeastRows = None,
    max_conditions: o.MaxConditions = None,
    scale: Annotated[
        str | None,
        option(
            "A scorecard's points, their odds, and the points to double them: 600,50,20.",
            metavar="LIST",
        ),
    ] = None,
    monotone: o.Monotone = None,
    positive: o.Positive = None,
    flag: o.Flag = None,
    cost: o.Cost = None,
    min_gain: Annotated[
        float | None, option("The least gain that is worth a split.", panel=CLASSIC)
    ] = None,
    first_split: o.FirstSplit = None,
    weights: o.Weights = None,
    class_weight: o.ClassWeight = None,
    ignore: o.Ignore = None,
    categorical: o.Categorical = None,
    ordered: Annotated[
        list[str] | None,
        option("A column's categories, from the lowest.", metavar="COLUMN=A,B,C", panel=COLUMNS),
    ] = None,
    use: Annotated[
        list[str] | None,
        option(
            "Learn from a column that is left out, such as dates.", metavar="COLUMN", panel=COLUMNS
        ),
    ] = None,
    missing: Annotated[
        list[str] | None,
        option("A number that means missing: -999, or Income=-999.", metavar="CODE", panel=COLUMNS),
    ] = None,
    derive: Annotated[
        list[str] | None,
        option('Add a feature: "burden = Debt / Income".', metavar="FORMULA", panel=COLUMNS),
    ] = None,
    simplify: Annotated[
        bool, option("Turn the tree into a short rule list.", "--simplify", panel=SIZE)
    ] = False,
    explain: Annotated[
        bool, option("Show each node's candidate splits.", "--explain", panel=CLASSIC)
    ] = False,
    curve: o.ShowTable = False,
    no_estimate: Annotated[
        bool, option("Skip the estimate on unseen rows.", "--no-estimate", panel=OUTPUT)
    ] = False,
    language: o.Language = None,
    unknown: o.Unknown = None,
    threads: Annotated[
        int | None, option("How many threads. Default: one per core, up to 8.")
    ] = None,
    *,
    read: Reading,
) -> None:
    """Learn a tree, and print its rules."""
    check_model_output(output, force, data, validation)
    model = t2r.train(
        read(data),
        target,
        **o.given(
            algorithm=algorithm,
            criterion=criterion,
            task=task,
            prune=prune,
            alpha=alpha,
            confidence=confidence,
            validation=read(validation),
            stop_early=stop_early,
            max_depth=max_depth,
            max_leaves=max_leaves,
            min_leaf=o.amount(min_leaf, "--min-leaf"),
            max_conditions=max_conditions,
            scale=scale and [o.amount(part, "--scale") for part in scale.split(",")],
            monotone=o.pairs(monotone, "--monotone"),
            positive=positive,
            flag=o.amount(flag, "--flag"),
            cost=cost,
            min_gain=min_gain,
            first_split=first_split,
            weights=weights,
            class_weight=o.class_weights(class_weight),
            ignore=ignore,
            categorical=categorical,
            ordered=o.pairs(ordered, "--ordered"),
            use=use,
            missing=o.missing_codes(missing),
            derive=derive,
            simplify=simplify,
            explain=explain,
            threads=threads,
        ),
        estimate=not no_estimate,
        progress=progress,
    )
    notes = model.notes
    assert notes is not None
    for choice in notes.choices:
        say(f"{choice}\n")
    emit_model(model, output, **o.given(language=language, unknown=unknown))
    if task is None and not isinstance(next(iter(model.classes), 0), str | bool):
        read_as, other = (
            ("classes", "regression") if model.classes else ("a quantity", "classification")
        )
        say(f"Read {model.target!r} as {read_as}. To change that, add --task {other}.")
    say(f"Learned from {count_of(notes.n_rows, 'row')} with the {notes.method} algorithm.")
    _summarise(model, curve)
    if notes.estimate:
        say(f"\n{notes.estimate}")
    elif not no_estimate:
        say("There are too few rows to estimate how well the rules do on unseen ones.")
    if flag is None and cost is None:
        _show_cutoffs(model, output)


def _summarise(model: "t2r.Model", curve: bool) -> None:
    notes = model.notes
    assert notes is not None
    if report := notes.simplification:
        say(f"{report}\n\n{report.curve}" if curve and report.curve else str(report))
    elif total := model.predictor.sum:
        say(
            f"{count_of(model.n_conditions, 'condition')} in "
            f"{count_of(len(total.groups), 'group')}."
        )
    else:
        pruned = f", pruned from {notes.unpruned_leaves:,} by {notes.pruning}"
        pruned = {"none": ", not pruned", "": ""}.get(notes.pruning, pruned)
        say(f"{count_of(model.n_leaves, 'rule')}, depth {model.depth}{pruned}.")
        if curve:
            say(
                str(
                    notes.pruning_table or "For a curve, prune by cost-complexity, with no --alpha."
                )
            )
    for remark in notes.remarks:
        say(remark)


def _show_cutoffs(model: "t2r.Model", output: Path | None) -> None:
    from tree2rules.review.cutoff import unanswered_class

    if (label := unanswered_class(model.predictor)) is not None:
        command = ["tree2rules", "cutoff", str(output or "MODEL"), "--positive", str(label)]
        say(
            f"\n{model.cutoff(positive=label)}\n\n"
            f"To answer {label} for the riskiest tenth of the rows, train with --flag 10%, "
            f"or run:\n  {shlex.join(command)} --flag 10%"
        )


@reads_data
def gains(
    data: o.DataPath,
    target: o.TrainingTarget,
    unit: Annotated[str, option("bits (default) or nats.")] = "bits",
    by_value: Annotated[bool, option("Add each category against the rest.", "--by-value")] = False,
    weights: o.Weights = None,
    ignore: o.Ignore = None,
    categorical: o.Categorical = None,
    output: o.OutputPath = None,
    force: o.Force = False,
    as_json: o.AsJson = False,
    *,
    read: Reading,
) -> None:
    """Show the entropy, gain, gain ratio and Gini index of each column."""
    check_output(output, force, data)
    file = read(data)
    options = o.given(weights=weights, ignore=ignore, categorical=categorical)
    report = t2r.gains(file, target, unit=unit, **options)
    emit_report(report, as_json, output, f"\n{report.values}\n" if by_value else "")


@reads_data
def prune(
    model: o.ModelPath,
    method: Annotated[str, option(f"{_METHODS}.", "--method")],
    data: Annotated[
        str | None,
        option("Validation rows; for error-based, the training rows.", "--data", metavar="DATA"),
    ] = None,
    output: o.OutputPath = None,
    force: o.Force = False,
    alpha: o.Alpha = None,
    confidence: o.Confidence = None,
    max_leaves: o.MaxLeaves = None,
    min_leaf: o.MinLeaf = None,
    criterion: Annotated[
        str, option("The impurity to price: gini (default), entropy.", panel=CLASSIC)
    ] = "gini",
    curve: o.ShowTable = False,
    target: o.Target = None,
    weights: o.Weights = None,
    *,
    read: Reading,
) -> None:
    """Cut an existing tree back."""
    loaded = t2r.load(model)
    check_model_output(output, force, data, origin=(model, loaded))
    pruned = loaded.prune(
        method,
        read(data),
        target=target,
        weights=weights,
        alpha=alpha,
        confidence=confidence,
        max_leaves=max_leaves,
        min_leaf=min_leaf,
        criterion=criterion,
    )
    emit_model(pruned, output)
    _summarise(pruned, curve)


@reads_data
def simplify(
    model: o.ModelPath,
    data: Annotated[
        str | None, option("Fit the rules to these rows.", "--data", metavar="DATA")
    ] = None,
    output: o.OutputPath = None,
    force: o.Force = False,
    max_rules: Annotated[
        int | None, option("At most this many rules, ELSE included.", panel=SIZE)
    ] = None,
    max_conditions: o.MaxConditions = None,
    algorithm: Annotated[
        str | None, option("What imitates a sum: rules (default), tree or scorecard.")
    ] = None,
    keep: o.Keep = None,
    positive: o.Positive = None,
    flag: o.Flag = None,
    cost: o.Cost = None,
    ignore: o.Ignore = None,
    curve: o.ShowTable = False,
    target: o.Target = None,
    weights: o.Weights = None,
    class_weight: o.ClassWeight = None,
    *,
    read: Reading,
) -> None:
    """Make fewer, shorter rules. With --data, they are fitted afresh."""
    loaded = t2r.load(model)
    check_model_output(output, force, data, origin=(model, loaded))
    options = o.given(
        target=target,
        weights=weights,
        class_weight=o.class_weights(class_weight),
        max_rules=max_rules,
        max_conditions=max_conditions,
        keep=keep and o.listed(keep, loaded.predictor.values.names),
        algorithm=algorithm,
        ignore=ignore,
        positive=positive,
        flag=o.amount(flag, "--flag"),
        cost=cost,
    )
    file = read(data)
    simpler = loaded.simplify(file, **options, progress=progress)
    emit_model(simpler, output)
    _summarise(simpler, curve)
    if flag is None and cost is None and data:
        _show_cutoffs(simpler, output)


@reads_data
def cutoff(
    model: o.ModelPath,
    positive: o.Positive = None,
    flag: o.Flag = None,
    cost: o.Cost = None,
    data: Annotated[
        str | None, option("Take the rates on these rows.", "--data", metavar="DATA")
    ] = None,
    keep: o.Keep = None,
    output: o.OutputPath = None,
    force: o.Force = False,
    target: o.Target = None,
    as_json: o.AsJson = False,
    *,
    read: Reading,
) -> None:
    """Show what each cut-off would catch, or apply one with --flag or --cost."""
    file, loaded = read(data), t2r.load(model)
    if flag is None and cost is None:
        check_output(output, force, model, data)
        emit_report(loaded.cutoff(file, positive=positive, target=target), as_json, output)
        return
    check_model_output(output, force, data, origin=(model, loaded))
    share = o.amount(flag, "--flag")
    new = loaded.cutoff(
        file,
        positive=positive,
        target=target,
        flag=share,
        cost=cost,
        keep=o.listed(keep, loaded.predictor.values.names),
    )
    emit_edited(new, output)
    say("\n".join(new.notes.remarks if new.notes else ()))
