"""`train`: from a table to a model."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tree2rules.core.decider import Decider
from tree2rules.core.errors import OptionError, check_choice, notify, suggestion
from tree2rules.core.tree import Ints
from tree2rules.data.examples import Examples, known_examples, training_examples, with_class_weights
from tree2rules.data.source import Data
from tree2rules.learn.explain import Explainer
from tree2rules.learn.fit import Learner, Recipe, estimate_by_folds
from tree2rules.learn.notes import Notes
from tree2rules.learn.settings import Growth, Progress, Pruning
from tree2rules.learn.spellings import with_spellings
from tree2rules.model import Model

TASKS = ("classification", "regression")
# Fewer rows are for working by hand, and more have little noise left for a forest to smooth.
COMPACT_ROWS = range(50, 100_001)


def train(
    data: Data,
    target: Any,
    *,
    algorithm: str | None = None,
    criterion: str | None = None,
    task: str | None = None,
    weights: Any = None,
    class_weight: str | Mapping[Any, float] | None = None,
    ignore: str | Sequence[str] = (),
    categorical: str | Sequence[str] = (),
    feature_names: Sequence[str] | None = None,
    first_split: str | None = None,
    max_depth: int | None = None,
    max_leaves: int | None = None,
    min_leaf: int | None = None,
    min_gain: float = 0.0,
    stop_early: bool = False,
    prune: str | None = None,
    alpha: float | None = None,
    confidence: float | None = None,
    validation: Data = None,
    simplify: bool = False,
    explain: bool = False,
    estimate: bool = False,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Model:
    """Grow and prune a tree. `target` and `weights` are a column's name, or a value per row.

    docs/algorithms.md describes every option. `explain` and `estimate` fill `model.notes`.
    """
    criterion = criterion and criterion.replace("_", "-")
    examples = training_examples(
        data,
        target,
        is_quantity=_is_quantity(task, algorithm, criterion, class_weight),
        weights=weights,
        ignore=ignore,
        categorical=categorical,
        feature_names=feature_names,
    )
    is_quantity = examples.schema.target.is_quantity
    for_classics = {
        "criterion": criterion,
        "first_split": first_split,
        "min_leaf": min_leaf,
        "min_gain": min_gain or None,
        "stop_early": stop_early or None,
        "prune": prune,
        "alpha": alpha,
        "confidence": confidence,
        "validation": validation,
        "explain": explain or None,
    }
    algorithm = _algorithm(
        algorithm, examples, [k for k, v in for_classics.items() if v is not None]
    )
    is_multiway = algorithm in ("id3", "c45")
    growth = Growth(
        algorithm,
        criterion or ("entropy" if is_multiway else "squared-error" if is_quantity else "gini"),
        max_depth,
        max_leaves,
        (2 if algorithm == "c45" else 1) if min_leaf is None else min_leaf,
        min_gain,
        _position(examples, first_split),
        threads,
        progress,
    )
    if prune is None:
        by_error = confidence is not None or (is_multiway and alpha is None)
        prune = "none" if stop_early else "error-based" if by_error else "cost-complexity"
    limits = (max_leaves, min_leaf) if prune == "size" else (None, None)
    pruning = Pruning(prune, alpha, confidence, *limits, keep_root=first_split is not None)
    if prune == "size":
        growth = replace(growth, max_leaves=None, min_leaf=2 if algorithm == "c45" else 1)
    held_out = None
    if validation is not None:
        if not stop_early and prune not in ("reduced-error", "cost-complexity"):
            raise OptionError("validation rows serve stop_early, reduced-error or cost-complexity")
        held_out = _validation(examples, validation, weights)
    examples, held_out = with_class_weights(class_weight, examples, held_out)
    learner = Learner(examples, Recipe(growth, pruning, held_out, stop_early))
    explainer = Explainer() if explain else None
    fitted, grown, curve = learner.fit(observer=explainer)
    decider = learner.decider(fitted)
    _warn_of_leak(decider)

    def finished(tree: Decider, rows: Examples) -> Model:
        if not simplify:
            return Model(tree)
        return Model(tree).simplify(
            replace(rows, schema=tree.schema), threads=threads, progress=progress
        )

    def learned_from(rows: Ints) -> Decider:
        tree = learner.fit(rows).fitted.decider(learner.schema, seen := examples.subset(rows))
        return finished(tree, seen).decider

    model = finished(decider, examples)
    notes = Notes(
        algorithm if algorithm == "compact" else f"{algorithm}, {growth.criterion}",
        "a price on size" if algorithm == "compact" else prune,
        examples.n_rows,
        grown.n_leaves,
        curve,
        explainer.choices(grown) if explainer else (),
        estimate_by_folds(examples, learned_from) if estimate else None,
        model.notes and model.notes.simplification,
    )
    return Model(*with_spellings(model.decider, model.written), notes)


def _is_quantity(
    task: str | None, algorithm: str | None, criterion: str | None, class_weight: Any
) -> bool | None:
    """None leaves it to the target's values."""
    needs_classes = algorithm in ("id3", "c45", "compact") or criterion in ("gini", "entropy")
    needs_classes |= class_weight is not None
    if task is not None:
        check_choice("task", task, TASKS)
    needs_quantity = task == "regression" or criterion == "squared-error"
    if needs_quantity and (needs_classes or task == "classification"):
        raise OptionError("regression takes cart with squared-error, and no class weights")
    return True if needs_quantity else False if needs_classes or task else None


def _algorithm(named: str | None, examples: Examples, classic_options: list[str]) -> str:
    if named == "compact" and classic_options:
        raise OptionError(f"{classic_options[0]} is for cart, c45 and id3, and not for compact")
    suits = examples.schema.target.classes and examples.n_rows in COMPACT_ROWS
    return named or ("compact" if suits and not classic_options else "cart")


def _position(examples: Examples, name: str | None) -> int | None:
    positions = examples.schema.positions
    if name is not None and name not in positions:
        raise OptionError(f"cannot split first on {name!r}. {suggestion(name, positions)}")
    return None if name is None else positions[name]


def _validation(examples: Examples, validation: Data, weights: Any) -> Examples:
    """A table with the target's column, or a pair of rows and their targets."""
    data, target = validation if isinstance(validation, tuple) else (validation, None)
    every = range(len(examples.schema.features))
    named = weights if isinstance(weights, str) else None
    return known_examples(examples.schema, every, data, target, named)


def _warn_of_leak(decider: Decider) -> None:
    counts, used = decider.answers.counts, decider.used_features
    is_perfect = counts.shape[1] > 1 and counts.max(axis=1).sum() == counts.sum()
    if is_perfect and len(used) == 1 and counts.sum() >= max(20, 5 * np.count_nonzero(counts)):
        notify(
            f"column {decider.schema.features[used[0]].name!r} alone predicts the target "
            "perfectly. If it is only known afterwards, leave it out with --ignore."
        )
