"""How well a model does on labelled rows, as a whole and rule by rule."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tree2rules.core.rule import ELSE, RuleSet
from tree2rules.core.slot_values import SlotValues
from tree2rules.core.tree import Floats, Ints
from tree2rules.reports import Figure, ReportTable
from tree2rules.review.counting import Tally
from tree2rules.review.ranking import Ranking

_Z = 1.959964  # 95% of a normal distribution lies within this of its mean

# Each measure's name, with a place for the class that is sought, and its format.
MEASURES = {
    "rows": ("rows", ","),
    "flagged": ("rows flagged", ".1%"),
    "caught": ("{} caught", ".1%"),
    "precision": ("precision", ".1%"),
    "auc": ("AUC", ".3f"),
    "ks": ("KS", ".3f"),
    "caught_top_10": ("{} caught in the top 10%", ".1%"),
    "accuracy": ("accuracy", ".1%"),
    "balanced_accuracy": ("balanced accuracy", ".1%"),
    "r2": ("R²", ".3f"),
    "mae": ("MAE", "quantity"),
    "rmse": ("RMSE", "quantity"),
    "covered": ("decided before ELSE", ".1%"),
}


def class_sums(tally: Tally) -> Floats:
    """For each rule, the weight of each class."""
    return np.asarray(
        tally.values.counts if tally.values.weights is None else tally.values.weights, float
    )


def confusion(tally: Tally) -> Floats:
    """A row for each true class, and a column for each predicted one."""
    matrix = np.zeros((len(tally.target.classes),) * 2)
    np.add.at(matrix, tally.values.outcome, class_sums(tally))
    return matrix.T


def share(part: Any, whole: Any) -> Any:
    """NaN where the whole is nothing."""
    return part / np.where(whole > 0, whole, np.nan)


def ranking_of(tally: Tally, answers: SlotValues | None, positive: int) -> Ranking:
    """By the rates of `answers`. If they are stale, so that there are none, by outcome alone."""
    sums = class_sums(tally)
    if answers is None or positive >= answers.counts.shape[1]:
        rates = (tally.values.outcome == positive) * 1.0
    else:
        rates = answers.probabilities[:, positive]
    return Ranking.of(rates, sums[:, positive], sums.sum(axis=1) - sums[:, positive])


def overall_scores(
    tally: Tally,
    answers: SlotValues | None = None,
    positive: int | None = None,
    is_cut_off: bool = False,
) -> dict[str, float]:
    """The measures that suit the task, the most telling first."""
    if tally.target.is_quantity:
        return _errors(tally, tally.values.outcome[tally.reached])
    matrix, scores = confusion(tally), {}
    if positive is not None and is_cut_off:
        flagged, hits = matrix[:, positive].sum(), matrix[positive, positive]
        scores["flagged"] = float(flagged / matrix.sum())
        scores["caught"] = float(share(hits, matrix[positive].sum()))
        scores["precision"] = float(share(hits, flagged))
    if positive is not None:
        ranking = ranking_of(tally, answers, positive)
        scores |= {
            "auc": ranking.auc,
            "ks": ranking.ks,
            "caught_top_10": ranking.caught_in_top(0.1),
        }
    scores["accuracy"] = float(matrix.trace() / matrix.sum())
    return scores | {"balanced_accuracy": balanced_accuracy(matrix)}


def balanced_accuracy(confusion: Floats) -> float:
    return float(np.nanmean(share(confusion.diagonal(), confusion.sum(axis=1))))


def baseline_scores(
    tally: Tally, positive: int | None = None, is_cut_off: bool = False
) -> dict[str, float]:
    """What no rules give: the mean, the commonest class, or as many rows flagged at random."""
    if tally.target.is_quantity:
        return _errors(tally, np.average(tally.examples.targets, weights=tally.weights))
    matrix, scores = confusion(tally), {}
    shares = matrix.sum(axis=1) / matrix.sum()
    if positive is not None and is_cut_off:
        scores = dict.fromkeys(
            ("flagged", "caught"), float(matrix[:, positive].sum() / matrix.sum())
        )
        scores["precision"] = shares.item(positive)
    if positive is not None:
        scores |= {"auc": 0.5, "ks": 0.0, "caught_top_10": 0.1}
    scores["accuracy"] = float(shares.max())
    return scores | {"balanced_accuracy": 1 / int(np.count_nonzero(shares))}


def _errors(tally: Tally, predicted: Floats | float) -> dict[str, float]:
    truth, weights = tally.examples.targets, tally.weights
    squared = np.average((predicted - truth) ** 2, weights=weights)
    variance = np.average((np.average(truth, weights=weights) - truth) ** 2, weights=weights)
    return {
        "r2": float(1 - share(squared, variance)),
        "mae": float(np.average(np.abs(predicted - truth), weights=weights)),
        "rmse": math.sqrt(squared),
    }


def score_text(measure: str, score: float, positive: object) -> tuple[str, str]:
    """A measure's name and value, as people read them."""
    name, style = MEASURES[measure]
    if style == "quantity":
        style = ",.0f" if abs(score) >= 1000 else ".4g"
    return name.format(positive), format(score, style) if score == score else ""


def side_by_side(
    columns: Mapping[str, Mapping[str, float]], positive: object, title: str = ""
) -> ReportTable:
    """A line for each measure, and a column for each set of scores."""
    lines = []
    for measure in filter(MEASURES.__contains__, next(iter(columns.values()))):
        texts = [
            score_text(measure, scores.get(measure, np.nan), positive)
            for scores in columns.values()
        ]
        lines.append([texts[0][0], *(Figure(text) for _, text in texts)])
    return ReportTable(["measure", *columns], lines, title)


def effective_rows(tally: Tally) -> Floats:
    """For each rule, how many unweighted rows would tell as much (Kish)."""
    size = len(tally.values.outcome)
    total, squares = (np.bincount(tally.reached, tally.weights**p, size) for p in (1, 2))
    return share(total**2, squares)  # type: ignore[no-any-return]


def rule_scores(tally: Tally, positive: int | None) -> dict[str, Any]:
    """Columns with a value per rule. Precision is of the class `positive`, or of the rule's own."""
    sums, rows = class_sums(tally), effective_rows(tally)
    weight = sums.sum(axis=1)
    scores = {"rows": tally.values.counts.sum(axis=1), "share": weight / weight.sum()}
    if tally.target.is_quantity:
        errors = tally.examples.targets - tally.values.outcome[tally.reached]
        bias, squared = (
            share(np.bincount(tally.reached, tally.weights * errors**p, len(sums)), weight)
            for p in (1, 2)
        )
        mean, reach = (
            tally.values.outcome + bias,
            _Z * np.sqrt(share(np.abs(squared - bias**2), rows - 1)),
        )
        return scores | {
            "mean": mean,
            "low": mean - reach,
            "high": mean + reach,
            "rmse": np.sqrt(squared),
        }
    wanted = tally.values.outcome if positive is None else np.full(len(sums), positive)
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
    from tree2rules.runtime.evaluator import passing_rows

    decided = tally.values.counts.sum(axis=1)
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
    return [
        ", ".join(name for name, flag in flags.items() if flag[n]) for n in range(len(shares[0]))
    ]
