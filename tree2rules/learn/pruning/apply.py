"""Running the pruner that the options name, on a tree just grown or on an existing one."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from tree2rules.core.errors import OptionError
from tree2rules.core.tree import Flags, Ints
from tree2rules.data.examples import Examples
from tree2rules.learn.fitted import Fitted
from tree2rules.learn.pruning import bottom_up, error_based, size
from tree2rules.learn.pruning.cost_complexity import Curve, collapse_alphas, size_curve
from tree2rules.learn.settings import Pruning


@dataclass(frozen=True)
class Evidence:
    """What a pruner may use besides the tree's counts."""

    criterion: str
    preference: Ints
    fractional: bool = False
    training: tuple[Examples, Ints] | None = None
    validation: Examples | None = None
    # Trees grown the same way on part of the rows, each with the rows that it has not seen.
    regrown: Callable[[], Iterable[tuple[Fitted, Examples]]] | None = None


def prune(fitted: Fitted, pruning: Pruning, evidence: Evidence) -> tuple[Fitted, Curve | None]:
    method, curve = pruning.method, None
    if fitted.is_quantity and method in ("error-based", "entropy-loss"):
        raise OptionError(f"{method} pruning needs classes. For a quantity use cost-complexity.")

    def cut(tree: Fitted, is_leaf: Flags) -> Fitted:
        is_leaf[0] &= not pruning.keep_root
        return tree.collapsed(is_leaf)

    if method == "cost-complexity":
        is_leaf, curve = _by_cost_complexity(fitted, pruning, evidence)
        fitted = cut(fitted, is_leaf)
        if pruning.alpha is None:
            fitted = cut(fitted, bottom_up.with_one_outcome(fitted))
    elif method == "entropy-loss":
        fitted = cut(fitted, bottom_up.by_entropy_loss(fitted, pruning.alpha or 0.0))
    elif method == "reduced-error":
        if evidence.validation is None:
            raise OptionError("reduced-error pruning needs rows to validate on")
        fitted = cut(fitted, bottom_up.by_reduced_error(fitted, evidence.validation))
    elif method == "error-based" and evidence.training is None:
        fitted = cut(fitted, error_based.by_estimated_error(fitted, pruning.confidence))
    elif method == "error-based" and evidence.training:
        fitted = error_based.with_raising(
            fitted,
            *evidence.training,
            pruning.confidence,
            fractional=evidence.fractional,
            preference=evidence.preference,
            keep_root=pruning.keep_root,
        )
    if pruning.min_leaf:
        fitted = cut(fitted, size.with_small_leaves(fitted, pruning.min_leaf))
    if pruning.max_leaves and fitted.n_leaves > pruning.max_leaves:
        fitted = cut(fitted, _to_leaves(fitted, pruning.max_leaves, evidence.criterion))
    return fitted, curve


def _by_cost_complexity(
    fitted: Fitted, pruning: Pruning, evidence: Evidence
) -> tuple[Flags, Curve | None]:
    alphas = collapse_alphas(fitted, evidence.criterion, pruning.keep_root)
    if pruning.alpha is not None:
        return alphas <= pruning.alpha * (1 + 1e-9), None
    if evidence.validation is not None:
        curve = size_curve(fitted, alphas, [(fitted, alphas, evidence.validation)])
    elif evidence.regrown is not None:
        trials = (
            (tree, collapse_alphas(tree, evidence.criterion, pruning.keep_root), unseen)
            for tree, unseen in evidence.regrown()
        )
        curve = size_curve(fitted, alphas, trials)
    else:
        raise OptionError("cost-complexity pruning needs alpha, or data on which to choose it")
    if curve.error is None:  # a single row
        return np.zeros(fitted.tree.size, np.bool_), None
    return alphas <= curve.alphas[curve.best], curve


def _to_leaves(fitted: Fitted, max_leaves: int, criterion: str) -> Flags:
    """The largest cost-complexity subtree that fits, filled up with the next best splits."""
    alphas = collapse_alphas(fitted, criterion)
    curve = size_curve(fitted, alphas, [])
    alpha = curve.alphas[np.argmax(curve.leaves <= max_leaves)]
    return size.best_first(fitted, alphas, max_leaves, alphas <= alpha)
