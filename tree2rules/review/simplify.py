"""`simplify`: fewer and shorter rules, and an account of what that cost."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tree2rules.core.decider import Decider
from tree2rules.core.errors import ModelError, OptionError, check_choice, notify
from tree2rules.core.rule import ELSE, Rule, RuleSet, restrict
from tree2rules.core.sheet import Report, Sheet
from tree2rules.data.examples import Examples, known_examples, with_class_weights
from tree2rules.data.source import Data
from tree2rules.learn.notes import Notes
from tree2rules.learn.settings import Growth, Progress, check_count
from tree2rules.review.counting import Tally
from tree2rules.review.recount import recounted
from tree2rules.review.scores import overall_scores
from tree2rules.rules.changes import same_outcome
from tree2rules.rules.compile import compile_rules
from tree2rules.rules.fingerprint import fingerprint
from tree2rules.rules.overlaps import Boxes, box_of
from tree2rules.rules.shorten import free_names, n_conditions, shortened

_MOST_ROWS = 100_000  # searched; more would take longer, and change little
_NEVER_COUNTED = "0" * 12  # a fingerprint that no logic has
_FORMATS = dict.fromkeys(("accuracy", "balanced_accuracy", "expected_accuracy"), ".1%")


@dataclass(frozen=True)
class Wishes:
    keep: Sequence[str]
    max_rules: int | None
    max_conditions: int | None
    threads: int | None
    progress: Progress | None


@dataclass(frozen=True, repr=False)
class Simplification(Report):
    sizes: Sheet  # before and after
    remark: str
    curve: Sheet | None = None  # size against accuracy, for each shorter list

    def parts(self) -> list[Sheet | str]:
        return [self.sizes, self.remark]


def simplify(
    rule_set: RuleSet,
    decider: Decider,
    wishes: Wishes,
    data: Data,
    target: Any,
    weights: Any,
    class_weight: Any,
) -> tuple[Decider, RuleSet, Notes]:
    for name in wishes.keep:
        check_choice("rule", name, decider.answers.names)
    check_count("max_rules", wishes.max_rules, 1)
    check_count("max_conditions", wishes.max_conditions, 0)
    if data is None:
        if (wishes.max_rules, wishes.max_conditions, class_weight) != (None, None, None):
            raise OptionError("a budget or weights would change outcomes, so they need data")
        result, report = _by_logic(rule_set, wishes.keep)
    else:
        if rule_set.schema.target.is_quantity:
            raise ModelError("fitting a rule list needs classes. For a quantity, use prune.")
        every = range(len(rule_set.schema.features))
        examples = known_examples(rule_set.schema, every, data, target, weights)
        if decider.answers.weights is not None and examples.weights is None and not class_weight:
            class_weight = _class_weights_of(decider)
        result, report = _on_data(
            rule_set, decider, with_class_weights(class_weight, examples)[0], wishes
        )
    return (
        compile_rules(result),
        result,
        Notes("", "", 0, len(rule_set.rules), simplification=report),
    )


def _by_logic(rule_set: RuleSet, keep: Sequence[str]) -> tuple[RuleSet, Simplification]:
    result = RuleSet(rule_set.schema, shortened(rule_set, keep), rule_set.comments)
    remark = "Every row keeps its outcome."
    if any(rule.counts is not None for rule in rule_set.rules):
        if rule_set.stale or (rules := _with_carried_counts(rule_set, result)) is None:
            result = replace(result, fingerprint=_NEVER_COUNTED, stale=True)
            remark += " Rows have moved between rules: for counts and probabilities, run recount."
        else:
            result = replace(result, rules=rules, fingerprint=fingerprint(rules, overlapping=True))
    sides = {"before": rule_set.rules, "after": result.rules}
    rows = [(name, len(own), n_conditions(own)) for name, own in sides.items()]
    return result, Simplification(Sheet(("model", "rules", "conditions"), rows), remark)


def _with_carried_counts(old: RuleSet, new: RuleSet) -> tuple[Rule, ...] | None:
    """The new rules with true counts, if each old rule's rows all go to one of them."""
    boxes = Boxes(new.schema, [rule.conditions for rule in new.rules])
    counts, weights = ([Counter[Any]() for _ in new.rules] for _ in range(2))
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
            counts={label: own[label] for label in labels if own[label]},
            weights={k: float(f"{sums[k]:.12g}") for k in labels if sums[k]}
            if is_weighted
            else None,
        )
        for rule, own, sums in zip(new.rules, counts, weights, strict=True)
    )


def _class_weights_of(decider: Decider) -> dict[Any, float]:
    """Those that the model was trained with: each class's weight per row."""
    assert decider.answers.weights is not None
    sums, rows = decider.answers.weights.sum(axis=0), decider.answers.counts.sum(axis=0)
    classes = zip(decider.schema.target.classes, sums.tolist(), rows.tolist(), strict=True)
    notify("the model was weighted, so each class keeps its mean weight. See --class-weight.")
    return {label: float(f"{total / n:.9g}") for label, total, n in classes if total and n}


def _kept(rule_set: RuleSet, examples: Examples, names: Sequence[str]) -> list[Rule]:
    """Written by hand: a named rule; an uncounted one among others, or with a new outcome."""
    present = {examples.schema.target.classes[n] for n in np.unique(examples.targets)}
    kept, is_counted = [], any(rule.counts for rule in rule_set.rules)
    for rule in filter(lambda rule: rule.conditions, rule_set.rules):
        if rule.name in names:
            kept.append(rule)
        elif not rule.name.isdigit() or (
            rule.counts is None and (is_counted or rule.outcome not in present)
        ):
            notify(f"kept rule {rule.name}, which looks hand-written, on top of the new ones")
            kept.append(rule)
    return kept


def _on_data(
    rule_set: RuleSet, decider: Decider, examples: Examples, wishes: Wishes
) -> tuple[RuleSet, Simplification]:
    from tree2rules.learn.compact.refit import refit

    kept = _kept(rule_set, examples, wishes.keep)
    max_rules = (wishes.max_rules or math.inf) - len(kept) - 1
    max_conditions = (
        n_conditions(rule_set.rules) if wishes.max_conditions is None else wishes.max_conditions
    )
    if min(max_rules, max_conditions := max_conditions - n_conditions(kept)) < 0:
        raise OptionError("the rules to keep, and an ELSE, are already over the budget")
    growth = Growth(threads=wishes.threads, progress=wishes.progress)
    sample = examples
    if examples.n_rows > _MOST_ROWS:
        sample = examples.subset(np.random.default_rng(0).permutation(examples.n_rows)[:_MOST_ROWS])
    before, curve = Tally(decider, examples), []
    comments = rule_set.comments
    loose = [line for rule in rule_set.rules if rule not in kept for line in rule.comments]
    comments = replace(comments, bottom=(*loose, *comments.bottom))
    for point in refit(sample, rule_set.rules, kept, max_rules, max_conditions, growth):
        names = free_names({rule.name for rule in kept})
        rules = (
            *kept,
            *(
                rule if rule.name == ELSE else replace(rule, name=next(names))
                for rule in point.rules
            ),
        )
        own = RuleSet(examples.schema, rules, comments)
        tally = Tally(compiled := compile_rules(own), examples)
        measures = (len(rules), n_conditions(rules), *overall_scores(tally).values())
        curve.append((*measures, 1 - point.expected_error, "*" * point.is_chosen))
        if point.is_chosen:
            result, after, final = recounted(own, compiled, tally), tally, measures
    first = (len(rule_set.rules), n_conditions(rule_set.rules), *overall_scores(before).values())
    was, now = (tally.answers.outcome[tally.reached] for tally in (before, after))
    gained, lost = (
        int(((a == examples.targets) & (b != a)).sum()) for a, b in ((now, was), (was, now))
    )
    columns = ("rules", "conditions", "accuracy", "balanced_accuracy")
    return result, Simplification(
        Sheet(("model", *columns), [("before", *first), ("after", *final)], "", _FORMATS),
        f"Of these {examples.n_rows:,} rows, which it was fitted to, {gained:,} became right and "
        f"{lost:,} became wrong.",
        Sheet(
            (*columns, "expected_accuracy", "chosen"),
            curve[::-1],
            "Size against accuracy",
            _FORMATS,
        ),
    )
