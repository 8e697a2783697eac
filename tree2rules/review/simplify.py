"""`simplify`: fewer and shorter rules, and an account of what that cost."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from tree2rules.core.rule import Rule, RuleSet, restrict
from tree2rules.core.schema import Outcome
from tree2rules.language.edits import as_learned, is_edited
from tree2rules.language.fingerprint import fingerprint
from tree2rules.learn.settings import Progress
from tree2rules.logic.changes import same_outcome
from tree2rules.logic.overlaps import Boxes, box_of
from tree2rules.logic.shorten import n_conditions, shortened
from tree2rules.reports import Report, ReportTable

_NEVER_COUNTED = "0" * 12  # a fingerprint that no logic has


@dataclass(frozen=True, repr=False)
class Simplification(Report):
    sizes: ReportTable  # before and after
    remark: str
    curve: ReportTable | None = None  # size against quality, for each shorter list

    def parts(self) -> list[ReportTable | str]:
        return [self.sizes, self.remark]


@dataclass(frozen=True)
class RefitOptions:
    keep: Sequence[str] = ()
    max_rules: int | None = None
    max_conditions: int | None = None
    class_weight: object = None
    positive: object = None
    flag: float | None = None
    cost: float | None = None
    threads: int | None = None
    progress: Progress | None = None

    @property
    def changes_outcomes(self) -> bool:
        limits = (self.max_rules, self.max_conditions, self.class_weight)
        return any(each is not None for each in (*limits, self.positive, self.flag, self.cost))


def simplified_by_logic(rule_set: RuleSet, keep: Sequence[str]) -> tuple[RuleSet, Simplification]:
    result = RuleSet(rule_set.schema, shortened(rule_set, keep), rule_set.comments)
    remark = "Every row keeps its outcome."
    if any(rule.counts is not None for rule in rule_set.rules):
        if rule_set.stale or (rules := _with_carried_counts(rule_set, result)) is None:
            result = replace(result, fingerprint=_NEVER_COUNTED, stale=True)
            remark += " Rows have moved between rules: for counts and probabilities, run recount."
        else:
            result = replace(result, rules=rules, fingerprint=fingerprint(rules, overlapping=True))
    result = as_learned(result, is_edited(rule_set))
    sides = {"before": rule_set.rules, "after": result.rules}
    rows = [(name, len(rules), n_conditions(rules)) for name, rules in sides.items()]
    return result, Simplification(ReportTable(("model", "rules", "conditions"), rows), remark)


def _with_carried_counts(old: RuleSet, new: RuleSet) -> tuple[Rule, ...] | None:
    """The new rules with true counts, if each old rule's rows all go to one of them."""
    boxes = Boxes(new.schema, [rule.conditions for rule in new.rules])
    counts, weights = ([Counter[Outcome]() for _ in new.rules] for _ in range(2))
    for rule in filter(lambda rule: rule.counts, old.rules):
        for index in boxes.meeting(rule.conditions):
            heir = new.rules[index]
            left = (
                ()
                if heir.conditions == rule.conditions
                else restrict(heir.conditions, box_of(rule.conditions))
            )
            if left is not None and same_outcome(heir.outcome, rule.outcome):
                if left:
                    return None
                counts[index].update(rule.counts)
                weights[index].update(rule.weights or rule.counts)
                break
    is_weighted, labels = any(rule.weights for rule in old.rules), new.schema.target.count_labels
    return tuple(
        replace(
            rule,
            counts={label: rule_counts[label] for label in labels if rule_counts[label]},
            weights={k: float(f"{sums[k]:.12g}") for k in labels if sums[k]}
            if is_weighted
            else None,
        )
        for rule, rule_counts, sums in zip(new.rules, counts, weights, strict=True)
    )
