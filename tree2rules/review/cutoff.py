"""`cutoff`: the table to choose a cut-off from, and a model that answers by the one chosen."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tree2rules.core.errors import ModelError, OptionError, check_choice, notify, option, recounting
from tree2rules.core.predictor import Predictor
from tree2rules.core.rule import RuleSet
from tree2rules.core.slot_values import SlotValues
from tree2rules.data.inputs import Data
from tree2rules.language.edits import is_edited, sealed
from tree2rules.learn.cutoff import (
    Cutoff,
    by_falling_rate,
    positive_position,
    usual_positive,
    with_cutoff,
)
from tree2rules.reports import Report, ReportTable
from tree2rules.review.counting import Tally, hand_written
from tree2rules.review.ranking import Ranking
from tree2rules.review.sum_cutoff import band_limits

_FORMATS = {**dict.fromkeys(("rate", "flagged", "caught", "precision"), ".1%"), "lift": ".1f"}


@dataclass(frozen=True, repr=False)
class Cutoffs(Report):
    positive: str | int
    table: ReportTable

    def parts(self) -> list[ReportTable | str]:
        return [self.table]


def cutoff_table(
    predictor: Predictor, positive: object, data: Data = None, target: object = None
) -> Cutoffs:
    """Rules are ranked by the model's rates. With data, the figures are of its rows."""
    tally = _tally(predictor, data, target)
    answers, position = predictor.values, sought_class(predictor, positive, tally)
    counts = answers.counts if tally is None else tally.values.counts
    names = np.array(answers.names, object)
    if predictor.sum and tally:
        rates = tally.said.probabilities[:, position]
        limits = band_limits(rates)
        bands = np.searchsorted(-np.array(limits), -rates, "right")
        counts = tally.regrouped(bands, np.zeros(len(limits) + 1, np.int64)).values.counts
        names = np.array([*(f"probability > {limit:.6g}" for limit in limits), "the rest"], object)
        order = np.flatnonzero(counts.sum(axis=1))
    else:
        order = by_falling_rate(answers, position)
        order = np.append(order, np.setdiff1d(np.flatnonzero(counts.sum(axis=1)), order))
    rows, hits = counts.sum(axis=1)[order], counts[order, position]
    label = predictor.schema.target.classes[position]
    if not hits.any():
        raise OptionError(f"no row has the class {label!r}")
    with np.errstate(invalid="ignore"):
        precision = hits.cumsum() / rows.cumsum()
        columns = {
            "rule": names[order],
            "rows": rows,
            "rate": hits / rows,
            "flagged": rows.cumsum() / rows.sum(),
            "caught": hits.cumsum() / hits.sum(),
            "precision": precision,
            "lift": precision / precision[-1],
        }
    title = f"Rules by their rate of {label}, and what flagging down to each would give"
    lines = list(zip(*(column.tolist() for column in columns.values()), strict=True))
    return Cutoffs(label, ReportTable(list(columns), lines, title, _FORMATS))


def gains_curve(
    predictor: Predictor, positive: object, data: Data, target: object
) -> tuple[Ranking, str | int]:
    """The ranking of the data's rows, or of those that were counted; and the class it is about."""
    tally = _tally(predictor, data, target)
    answers, position = (
        tally.said if tally else predictor.values,
        sought_class(predictor, positive, tally),
    )
    counts = answers.counts if tally is None else tally.values.counts
    hits = counts[:, position].astype(np.float64)
    ranking = Ranking.of(answers.probabilities[:, position], hits, counts.sum(axis=1) - hits)
    return ranking, predictor.schema.target.classes[position]


def cut_off(
    rule_set: RuleSet,
    predictor: Predictor,
    positive: object,
    flag: float | None,
    cost: float | None,
    keep: Sequence[str],
) -> tuple[Predictor, RuleSet, str]:
    """The model with new outcomes, and a sentence on what they catch."""
    for name in keep:
        check_choice("rule", name, predictor.values.names)
    cutoff = Cutoff(sought_class(predictor, positive, None), flag, cost)
    answers = with_cutoff(predictor.values, cutoff, _kept(rule_set, predictor, keep))
    predictor = replace(predictor, values=answers)
    rules = zip(rule_set.rules, predictor.outcomes, strict=True)
    changed = replace(rule_set, rules=tuple(replace(rule, outcome=new) for rule, new in rules))
    return predictor, sealed(changed, is_edited(rule_set)), what_is_flagged(predictor, cutoff)


def unanswered_class(predictor: Predictor) -> str | int | None:
    """The class that is sought, if several rules tell its rates apart but none answers it."""
    answers, target = predictor.values, predictor.schema.target
    positive = usual_positive(target, answers.counts.sum(axis=0))
    if (
        predictor.sum
        or positive is None
        or len(answers.outcome) < 2
        or (answers.outcome == positive).any()
    ):
        return None
    return target.classes[positive] if answers.counts[:, positive].any() else None


def what_is_flagged(predictor: Predictor, cutoff: Cutoff) -> str:
    answers, label = predictor.values, predictor.schema.target.classes[cutoff.positive]
    is_flagged = answers.outcome == cutoff.positive
    rows, hits = answers.counts.sum(axis=1), answers.counts[:, cutoff.positive]
    if not (flagged := rows[is_flagged].sum()):
        return f"No rule answers {label}: {_why_none(answers, cutoff)}."
    caught, n_rules = hits[is_flagged].sum(), np.count_nonzero(is_flagged)
    return (
        f"{n_rules:,} {'rule answers' if n_rules == 1 else 'rules answer'} {label}. Of the rows "
        f"counted, that flags {flagged / rows.sum():.1%} and catches {caught / hits.sum():.1%} of "
        f"{label}, at a precision of {caught / flagged:.1%}.{_why_so_few(answers, cutoff)}"
    )


def _why_so_few(answers: SlotValues, cutoff: Cutoff) -> str:
    shares = answers.counts.sum(axis=1) / answers.counts.sum()
    is_flagged = answers.outcome == cutoff.positive
    rest = [n for n in by_falling_rate(answers, cutoff.positive) if not is_flagged[n]]
    flagged = shares[is_flagged].sum()
    if (
        rest
        and cutoff.flag
        and flagged < 0.9 * cutoff.flag < cutoff.flag < flagged + shares[rest[0]]
    ):
        return f" With the next rule, it would flag {flagged + shares[rest[0]]:.1%}."
    return ""


def _why_none(answers: SlotValues, cutoff: Cutoff) -> str:
    top = by_falling_rate(answers, cutoff.positive)[0]
    if cutoff.cost is None:
        share = answers.counts[top].sum() / answers.counts.sum()
        return f"the rule with the highest rate alone would flag {share:.1%} of the rows"
    rate = answers.probabilities[top, cutoff.positive]
    return f"that cost needs a rate above {1 / (1 + cutoff.cost):.1%}; the highest is {rate:.1%}"


def _tally(predictor: Predictor, data: Data, target: object) -> Tally | None:
    if predictor.sum and data is None:
        raise OptionError(f"a sum does not know how its scores are spread. Give {option('data')}.")
    return None if data is None else Tally(predictor, data, target)


def sought_class(predictor: Predictor, label: object, tally: Tally | None) -> int:
    target = predictor.schema.target
    if total := predictor.sum:
        if tally is None and label is None and total.decision:
            return total.decision.chosen
        rows = tally.values.counts.sum(axis=0) if tally else np.ones(len(target.classes), np.int64)
        return positive_position(target, label, rows[: len(target.classes)])
    if not predictor.values.counts.any():
        raise ModelError(
            "a cut-off rests on the rules' counts, and these have none. "
            f"Take them with: {recounting()}"
        )
    return positive_position(predictor.schema.target, label, predictor.values.counts.sum(axis=0))


def _kept(rule_set: RuleSet, predictor: Predictor, names: Sequence[str]) -> list[int]:
    """A policy keeps its outcome. If the user has named every rule, a name marks no policy."""
    rules, classes = rule_set.rules, rule_set.schema.target.classes
    present = {classes[n] for n in np.flatnonzero(predictor.values.counts.sum(axis=0))}
    policies = hand_written(rule_set, predictor, present)
    if len(policies) == sum(bool(rule.conditions) for rule in rules):
        policies = []
    policies += [rule for rule in rules if rule.outcome not in present and rule not in policies]
    for rule in policies:
        notify(f"rule {rule.name}, which looks hand-written, keeps its outcome")
    return [n for n, rule in enumerate(rules) if rule in policies or rule.name in names]
