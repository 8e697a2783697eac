"""Cut-offs for a sum, which gives each row a probability of its own."""

from dataclasses import replace

import numpy as np

from tree2rules.core.condition import just_below
from tree2rules.core.errors import OptionError
from tree2rules.core.rule import RuleSet
from tree2rules.core.sums import Decision, Sum
from tree2rules.core.thresholds import shortest_between
from tree2rules.core.tree import Floats
from tree2rules.learn.cutoff import Cutoff
from tree2rules.review.counting import Tally

_BANDS = (0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.75)  # shares of the rows


def round_limit(rates: Floats, most_rows: float) -> float:
    """The shortest number that at most so many of the rates exceed, and as many as can."""
    ordered = np.sort(rates)[::-1]
    if most_rows >= len(ordered):
        return 0.0
    highest_left = ordered.item(int(most_rows))
    above = ordered[ordered > highest_left]
    return float(shortest_between(highest_left, just_below(above.item(-1)) if len(above) else 1.0))


def band_limits(rates: Floats) -> list[float]:
    """Cut-offs that flag about 1%, 2%, 5% and so on of the rows, from the highest down."""
    return sorted({round_limit(rates, share * len(rates)) for share in _BANDS}, reverse=True)


def _with_one_score(total: Sum, score: int) -> Sum:
    """A forest's share of one class says all that its two shares do."""
    groups = tuple(
        replace(
            group,
            score=0,
            values=replace(
                group.values, outcome=group.points[:, [score if group.score is None else 0]]
            ),
        )
        for group in total.groups
        if group.score in (None, score)
    )
    plus = total.plus and (total.plus[score],)
    return replace(
        total,
        groups=groups,
        classes=(total.classes[score],),
        start=(total.start[score],),
        plus=plus,
    )


def with_decision(rule_set: RuleSet, tally: Tally | None, cutoff: Cutoff) -> tuple[RuleSet, str]:
    """The rules with a new DECIDE line, and a sentence on what it catches."""
    total, positive = rule_set.sum, cutoff.positive
    assert total is not None
    if total.n_scores == 2 and total.link.name == "identity":
        total = _with_one_score(total, total.classes.index(positive))
    if total.n_scores != 1 or positive not in (total.classes[0], total.other_class):
        raise OptionError(
            "a cut-off on a sum needs two classes. With more, export the probabilities."
        )
    label, other = (
        rule_set.schema.target.classes[positive],
        total.classes[0] + total.other_class - positive,
    )
    if tally is None:
        if cutoff.cost is None:
            raise OptionError(
                "a sum does not know how its scores are spread, so a share needs data"
            )
        limit = 1 / (1 + cutoff.cost)
        remark = f"The sum answers {label} where its probability is above {limit:.1%}."
    else:
        rates, by_sum = (
            tally.said.probabilities[:, positive],
            tally.rules_reached == len(rule_set.rules) - 1,
        )
        by_rule = ~by_sum & (tally.said.outcome == positive)
        if (room := cutoff.most_rows(len(rates)) - by_rule.sum()) < 0:
            raise OptionError("the overrides already flag more rows than the budget allows")
        limit = round_limit(rates[by_sum], room) if cutoff.cost is None else 1 / (1 + cutoff.cost)
        is_flagged, is_hit = (
            by_rule | (by_sum & (rates > limit)),
            tally.examples.targets == positive,
        )
        caught = np.count_nonzero(is_flagged & is_hit)
        remark = (
            f"The sum answers {label} where its probability is above {limit:.3g}. That flags "
            f"{is_flagged.mean():.1%} of the rows and catches {caught / max(is_hit.sum(), 1):.1%} "
            f"of {label}, at a precision of {caught / max(is_flagged.sum(), 1):.1%}."
        )
    decision = Decision(positive, "probability", ">", limit, other)
    return replace(rule_set, sum=replace(total, decision=decision)), remark
