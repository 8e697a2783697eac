"""How training will do on new rows, found by repeating it without some of the old ones."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tree2rules.core.predictor import Predictor
from tree2rules.data.examples import Examples
from tree2rules.learn.cutoff import usual_positive
from tree2rules.learn.folds import folds
from tree2rules.reports import Report, ReportTable
from tree2rules.review import scores
from tree2rules.review.counting import Tally

_FOLDS = 5
_LEAST_ROWS = 10
_ENOUGH_ROWS = 1000
_ENOUGH_OF_THE_RARE_CLASS = 250


@dataclass(frozen=True, repr=False)
class Estimate(Report):
    scores: dict[str, float]
    baseline: dict[str, float]  # of always giving the commonest class, or the mean
    n_rows: int
    positive: str | int | None

    def parts(self) -> list[ReportTable | str]:
        title = f"On {self.n_rows:,} unseen rows, found by training again without them"
        columns = {"these rules": self.scores, "no rules": self.baseline}
        return [scores.side_by_side(columns, self.positive, title)]


def estimate_by_folds(
    examples: Examples,
    learn: Callable[[Examples], Predictor],
    positive: int | None,
    is_cut_off: bool,
) -> Estimate | None:
    """`learn` repeats all of training on the rows given, so no choice has seen the others."""
    if examples.n_rows < _LEAST_ROWS:
        return None
    target, enough = examples.schema.target, float(_ENOUGH_ROWS)
    if target.classes:
        rows = np.bincount(examples.targets, minlength=len(target.classes))
        positive = usual_positive(target, rows) if positive is None else positive
        if positive is not None:
            rarer = max(1, min(rows[positive], examples.n_rows - rows[positive]))
            enough = max(enough, _ENOUGH_OF_THE_RARE_CLASS * examples.n_rows / rarer)
    results, baselines, sizes, confusions = [], [], [], []
    for kept, unseen in folds(examples, np.arange(examples.n_rows), _FOLDS, enough, seed=1):
        predictor = learn(examples.subset(kept))
        tally = Tally(predictor, examples.subset(unseen))
        results.append(scores.overall_scores(tally, tally.said, positive, is_cut_off))
        baselines.append(scores.baseline_scores(tally, positive, is_cut_off))
        sizes.append(len(unseen))
        confusions += [scores.confusion(tally)] if target.classes else []
    found, baseline = _mean(results, sizes), _mean(baselines, sizes)
    if confusions:  # one fold of a small table may lack a class, so this is taken over all
        pooled = np.sum(confusions, axis=0)
        found["balanced_accuracy"] = scores.balanced_accuracy(pooled)
        baseline["balanced_accuracy"] = 1 / int(np.count_nonzero(pooled.sum(axis=1)))
    label = None if positive is None else target.classes[positive]
    return Estimate(found, baseline, sum(sizes), label)


def _mean(by_fold: list[dict[str, float]], sizes: list[int]) -> dict[str, float]:
    """Each measure, over the folds that have it. Pooling would mix the rates of several models."""
    means = {}
    for name in by_fold[0]:
        values = np.array([fold[name] for fold in by_fold])
        if (is_known := values == values).any():
            means[name] = float(np.average(values[is_known], weights=np.array(sizes)[is_known]))
    return means
