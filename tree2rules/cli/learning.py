"""The commands that make a model from data."""

import shlex
from pathlib import Path
from typing import Annotated, Any

import tree2rules as t2r
from tree2rules.cli import options as o
from tree2rules.cli.console import (
    ProgressLine,
    check_model_output,
    check_output,
    count_of,
    emit_edited,
    emit_model,
    emit_report,
    say,
)
from tree2rules.cli.options import option

_METHODS = "cost-complexity, error-based, reduced-error, entropy-loss, size"
Target = Annotated[str, option("The column to predict.", "--target", "-t", metavar="COLUMN")]
Alpha = Annotated[float | None, option("The price of a leaf: cost-complexity, entropy-loss.")]
Confidence = Annotated[float | None, option("For error-based; lower prunes more. Default: 0.25.")]
MaxLeaves = Annotated[int | None, option("At most this many leaves.")]
MinLeaf = Annotated[int | None, option("At least this many rows in a leaf.")]
Keep = Annotated[list[str] | None, option("Leave this rule as it is. Repeatable.", metavar="RULE")]
ShowTable = Annotated[bool, option("Show the table of size against error.", "--curve")]
Ignore = Annotated[list[str] | None, option("Leave a column out. Repeatable.", metavar="COLUMN")]
Categorical = Annotated[
    list[str] | None,
    option("Read a column as categories; * for all. Repeatable.", metavar="COLUMN"),
]
ClassWeight = Annotated[
    list[str] | None, option("balanced, or CLASS=WEIGHT. Repeatable.", metavar="WEIGHT")
]


def class_weights(texts: list[str] | None) -> Any:
    if not texts or texts == ["balanced"]:
        return "balanced" if texts else None
    try:
        return {label: float(text) for label, text in o.pairs(texts, "--class-weight").items()}
    except ValueError:
        raise t2r.OptionError("--class-weight takes balanced, or CLASS=NUMBER") from None


def train(
    data: o.DataPath,
    target: Target,
    output: o.OutputPath = None,
    force: o.Force = False,
    algorithm: Annotated[str | None, option("compact (default), cart, c45 or id3.")] = None,
    criterion: Annotated[str | None, option("For cart: gini, entropy or squared-error.")] = None,
    task: Annotated[str | None, option("classification or regression.")] = None,
    prune: Annotated[str | None, option(f"{_METHODS} or none.", metavar="METHOD")] = None,
    alpha: Alpha = None,
    confidence: Confidence = None,
    validation: Annotated[Path | None, option("Rows to prune or stop on.", metavar="DATA")] = None,
    stop_early: Annotated[
        bool, option("Split only where validation accuracy rises.", "--stop-early")
    ] = False,
    max_depth: Annotated[int | None, option("At most this many tests on a path.")] = None,
    max_leaves: MaxLeaves = None,
    min_leaf: Annotated[
        str | None, option("At least this many rows in a leaf, or a share such as 5%.", metavar="N")
    ] = None,
    monotone: o.Monotone = None,
    positive: o.Positive = None,
    flag: o.Flag = None,
    cost: o.Cost = None,
    min_gain: Annotated[float | None, option("The least gain that is worth a split.")] = None,
    first_split: Annotated[str | None, option("Split on this first.", metavar="COLUMN")] = None,
    weights: o.Weights = None,
    class_weight: ClassWeight = None,
    ignore: Ignore = None,
    categorical: Categorical = None,
    simplify: Annotated[
        bool, option("Turn the tree into a short rule list.", "--simplify")
    ] = False,
    explain: Annotated[bool, option("Show each node's candidate splits.", "--explain")] = False,
    curve: ShowTable = False,
    no_estimate: Annotated[
        bool, option("Skip the estimate on unseen rows.", "--no-estimate")
    ] = False,
    threads: Annotated[int | None, option("Default: one per core, up to 8.")] = None,
    encoding: o.Encoding = None,
    separator: o.Separator = None,
    decimal: o.Decimal = None,
) -> None:
    """Learn a tree, and print its rules."""
    check_model_output(output, force, data, validation)
    model = t2r.train(
        o.data_file(data, encoding, separator, decimal),
        target,
        **o.given(
            algorithm=algorithm,
            criterion=criterion,
            task=task,
            prune=prune,
            alpha=alpha,
            confidence=confidence,
            validation=o.data_file(validation, encoding, separator, decimal),
            stop_early=stop_early,
            max_depth=max_depth,
            max_leaves=max_leaves,
            min_leaf=o.amount(min_leaf, "--min-leaf"),
            monotone=o.pairs(monotone, "--monotone"),
            positive=positive,
            flag=o.amount(flag, "--flag"),
            cost=cost,
            min_gain=min_gain,
            first_split=first_split,
            weights=weights,
            class_weight=class_weights(class_weight),
            ignore=ignore,
            categorical=categorical,
            simplify=simplify,
            explain=explain,
            threads=threads,
        ),
        estimate=not no_estimate,
        progress=ProgressLine(),
    )
    notes = model.notes
    assert notes is not None
    for choice in notes.choices:
        say(f"{choice}\n")
    emit_model(model, output)
    if task is None and not isinstance(next(iter(model.classes), 0), str | bool):
        read_as, other = (
            ("classes", "regression") if model.classes else ("a quantity", "classification")
        )
        say(f"Read {model.target!r} as {read_as}. To change that, add --task {other}.")
    say(f"Learned from {count_of(notes.n_rows, 'row')} by {notes.method}.")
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

    if (label := unanswered_class(model.decider)) is not None:
        command = ["tree2rules", "cutoff", str(output or "MODEL"), "--positive", str(label)]
        say(
            f"\n{model.cutoff(positive=label)}\n\n"
            f"To answer {label} for the riskiest tenth of the rows, train with --flag 10%, "
            f"or run:\n  {shlex.join(command)} --flag 10%"
        )


def gains(
    data: o.DataPath,
    target: Target,
    unit: Annotated[str, option("bits (default) or nats.")] = "bits",
    by_value: Annotated[bool, option("Add each category against the rest.", "--by-value")] = False,
    weights: o.Weights = None,
    ignore: Ignore = None,
    categorical: Categorical = None,
    output: o.OutputPath = None,
    force: o.Force = False,
    as_json: o.AsJson = False,
    encoding: o.Encoding = None,
    separator: o.Separator = None,
    decimal: o.Decimal = None,
) -> None:
    """Entropy, gain, gain ratio and Gini for each column."""
    check_output(output, force, data)
    file = o.data_file(data, encoding, separator, decimal)
    options = o.given(weights=weights, ignore=ignore, categorical=categorical)
    report = t2r.gains(file, target, unit=unit, **options)
    emit_report(report, as_json, output, f"\n{report.values}\n" if by_value else "")


def prune(
    model: o.ModelPath,
    method: Annotated[str, option(f"{_METHODS}.", "--method")],
    data: Annotated[
        Path | None,
        option("Validation rows; for error-based, the training rows.", "--data", metavar="DATA"),
    ] = None,
    output: o.OutputPath = None,
    force: o.Force = False,
    alpha: Alpha = None,
    confidence: Confidence = None,
    max_leaves: MaxLeaves = None,
    min_leaf: MinLeaf = None,
    criterion: Annotated[str, option("The impurity to price: gini (default), entropy.")] = "gini",
    curve: ShowTable = False,
    target: o.Target = None,
    weights: o.Weights = None,
    encoding: o.Encoding = None,
    separator: o.Separator = None,
    decimal: o.Decimal = None,
) -> None:
    """Cut an existing tree back."""
    loaded = t2r.load(model)
    check_model_output(output, force, data, origin=(model, loaded))
    pruned = loaded.prune(
        method,
        o.data_file(data, encoding, separator, decimal),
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


def simplify(
    model: o.ModelPath,
    data: Annotated[
        Path | None, option("Fit the rules to these rows.", "--data", metavar="DATA")
    ] = None,
    output: o.OutputPath = None,
    force: o.Force = False,
    max_rules: Annotated[int | None, option("At most this many rules, ELSE included.")] = None,
    max_conditions: Annotated[int | None, option("At most this many conditions in all.")] = None,
    keep: Keep = None,
    positive: o.Positive = None,
    flag: o.Flag = None,
    cost: o.Cost = None,
    ignore: Ignore = None,
    curve: ShowTable = False,
    target: o.Target = None,
    weights: o.Weights = None,
    class_weight: ClassWeight = None,
    encoding: o.Encoding = None,
    separator: o.Separator = None,
    decimal: o.Decimal = None,
) -> None:
    """Fewer, shorter rules: the same outcomes without data, fitted afresh with it."""
    loaded = t2r.load(model)
    check_model_output(output, force, data, origin=(model, loaded))
    options = o.given(
        target=target,
        weights=weights,
        class_weight=class_weights(class_weight),
        max_rules=max_rules,
        max_conditions=max_conditions,
        keep=keep,
        ignore=ignore,
        positive=positive,
        flag=o.amount(flag, "--flag"),
        cost=cost,
    )
    file = o.data_file(data, encoding, separator, decimal)
    simpler = loaded.simplify(file, **options, progress=ProgressLine())
    emit_model(simpler, output)
    _summarise(simpler, curve)
    if flag is None and cost is None and data:
        _show_cutoffs(simpler, output)


def cutoff(
    model: o.ModelPath,
    positive: o.Positive = None,
    flag: o.Flag = None,
    cost: o.Cost = None,
    data: Annotated[
        Path | None, option("Take the rates on these rows.", "--data", metavar="DATA")
    ] = None,
    keep: Keep = None,
    output: o.OutputPath = None,
    force: o.Force = False,
    target: o.Target = None,
    as_json: o.AsJson = False,
    encoding: o.Encoding = None,
    separator: o.Separator = None,
    decimal: o.Decimal = None,
) -> None:
    """Show what each cut-off would catch, or apply one with --flag or --cost."""
    file, loaded = o.data_file(data, encoding, separator, decimal), t2r.load(model)
    if flag is None and cost is None:
        check_output(output, force, model, data)
        emit_report(loaded.cutoff(file, positive=positive, target=target), as_json, output)
        return
    check_model_output(output, force, data, origin=(model, loaded))
    share = o.amount(flag, "--flag")
    new = loaded.cutoff(
        file, positive=positive, target=target, flag=share, cost=cost, keep=keep or ()
    )
    emit_edited(new, output)
    say("\n".join(new.notes.remarks if new.notes else ()))
