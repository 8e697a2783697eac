"""How well a model does on labelled rows, as a whole and rule by rule."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from tree2rules.core.rule import ELSE, RuleSet
from tree2rules.core.tree import Floats, Ints
from tree2rules.review.counting import Tally

_Z = 1.959964  # 95% of a normal distribution lies within this of its mean


def class_sums(tally: Tally) -> Floats:
    """For each rule, the weight of each class."""
    return np.asarray(
        tally.answers.counts if tally.answers.weights is None else tally.answers.weights, float
    )


def confusion(tally: Tally) -> Floats:
    """A row for each true class, and a column for each predicted one."""
    matrix = np.zeros((len(tally.target.classes),) * 2)
    np.add.at(matrix, tally.answers.outcome, class_sums(tally))
    return matrix.T


def share(part: Any, whole: Any) -> Any:
    """NaN where the whole is nothing."""
    return part / np.where(whole > 0, whole, np.nan)


def overall_scores(tally: Tally) -> dict[str, float]:
    if tally.target.classes:
        matrix = confusion(tally)
        recalls = share(matrix.diagonal(), matrix.sum(axis=1))
        accuracy = matrix.trace() / matrix.sum()
        return {"accuracy": float(accuracy), "balanced_accuracy": float(np.nanmean(recalls))}
    truth, weights = tally.examples.targets, tally.weights
    errors = tally.answers.outcome[tally.reached] - truth
    squared = np.average(errors**2, weights=weights)
    variance = np.average((truth - np.average(truth, weights=weights)) ** 2, weights=weights)
    mae = np.average(np.abs(errors), weights=weights)
    return {
        "rmse": math.sqrt(squared),
        "mae": float(mae),
        "r2": float(1 - share(squared, variance)),
    }


def effective_rows(tally: Tally) -> Floats:
    """For each rule, how many unweighted rows would tell as much (Kish)."""
    size = len(tally.answers.outcome)
    total, squares = (np.bincount(tally.reached, tally.weights**p, size) for p in (1, 2))
    return share(total**2, squares)  # type: ignore[no-any-return]


def rule_scores(tally: Tally, positive: int | None) -> dict[str, Any]:
    """Columns with a value per rule. Precision is of the class `positive`, or of the rule's own."""
    sums, rows = class_sums(tally), effective_rows(tally)
    weight = sums.sum(axis=1)
    scores = {"rows": tally.answers.counts.sum(axis=1), "share": weight / weight.sum()}
    if tally.target.is_quantity:
        errors = tally.examples.targets - tally.answers.outcome[tally.reached]
        bias, squared = (
            share(np.bincount(tally.reached, tally.weights * errors**p, len(sums)), weight)
            for p in (1, 2)
        )
        mean, reach = (
            tally.answers.outcome + bias,
            _Z * np.sqrt(share(np.abs(squared - bias**2), rows - 1)),
        )
        return scores | {
            "mean": mean,
            "low": mean - reach,
            "high": mean + reach,
            "rmse": np.sqrt(squared),
        }
    wanted = tally.answers.outcome if positive is None else np.full(len(sums), positive)
    hits, overall = sums[np.arange(len(sums)), wanted], sums.sum(axis=0)[wanted]
    precision = np.where(overall > 0, share(hits, weight), np.nan)
    # Wilson's interval, which stays sound for few rows and for shares near 0 or 1.
    centre, scale = precision + _Z**2 / (2 * rows), 1 + _Z**2 / rows
    reach = _Z * np.sqrt(np.abs(precision * (1 - precision)) / rows + _Z**2 / (4 * rows**2))
    return scores | {
        "precision": precision,
        "low": np.maximum((centre - reach) / scale, 0),
        "high": np.minimum((centre + reach) / scale, 1),
        "recall": share(hits, overall),
        "lift": share(precision, overall / weight.sum()),
    }


def matches(rule_set: RuleSet, rivals: Sequence[Sequence[int]], tally: Tally) -> tuple[Ints, Ints]:
    """For each rule, the rows that pass its test, and those that pass no other rule's too."""
    from tree2rules.core.evaluator import passing_rows

    decided = tally.answers.counts.sum(axis=1)
    passing, is_shared = decided.copy(), np.zeros(len(tally.reached), np.bool_)
    rows_of = np.split(np.argsort(tally.reached, kind="stable"), np.cumsum(decided)[:-1])
    for index, (rule, earlier) in enumerate(zip(rule_set.rules, rivals, strict=True)):
        if earlier and rule.name != ELSE:
            rows = np.concatenate([rows_of[other] for other in earlier])
            also = rows[
                passing_rows(rule_set.schema.features, rule.conditions, tally.examples.matrix[rows])
            ]
            passing[index] += len(also)
            is_shared[also] = True
    return passing, np.bincount(tally.reached[~is_shared], minlength=len(decided))


def drift(first: Tally, later: Tally, before: dict[str, Any], after: dict[str, Any]) -> list[str]:
    """For each rule, what changed both significantly (p < 0.05) and by enough to matter."""

    def differs(one: Any, n_one: Any, other: Any, n_other: Any) -> Any:
        pooled = (one * n_one + other * n_other) / (n_one + n_other)
        return (one - other) ** 2 > _Z**2 * pooled * (1 - pooled) * (1 / n_one + 1 / n_other)

    shares = before["share"], after["share"]
    flags = {"share": differs(shares[0], len(first.reached), shares[1], len(later.reached))}
    flags["share"] &= np.maximum(*shares) >= 1.25 * np.minimum(*shares)
    if "mean" in before:
        gap, reaches = (
            np.abs(before["mean"] - after["mean"]),
            [s["high"] - s["mean"] for s in (before, after)],
        )
        flags["mean"] = (gap > np.hypot(*reaches)) & (gap >= 0.2 * first.examples.targets.std())
    else:
        rates = before["precision"], after["precision"]
        flags["precision"] = differs(
            rates[0], effective_rows(first), rates[1], effective_rows(later)
        )
        flags["precision"] &= np.abs(rates[0] - rates[1]) >= np.minimum(0.1, np.maximum(*rates) / 2)
    return [", ".join(name for name, own in flags.items() if own[n]) for n in range(len(shares[0]))]
