"""`simplify` with data: a new rule list under the hand-written rules, and how it compares."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tree2rules.core.errors import OptionError, notify, option
from tree2rules.core.predictor import Predictor
from tree2rules.core.rule import ELSE, Rule, RuleSet
from tree2rules.core.schema import Outcome
from tree2rules.data.examples import Examples, with_class_weights
from tree2rules.language.edits import as_learned
from tree2rules.learn.compact.refit import Budget, ListFitter
from tree2rules.learn.compact.remarks import NOTHING_FOUND
from tree2rules.learn.cutoff import Cutoff, positive_position, usual_positive
from tree2rules.learn.notes import Notes
from tree2rules.learn.settings import check_count, thread_count
from tree2rules.learn.stand_ins import with_stand_ins
from tree2rules.logic.compile import compile_rules
from tree2rules.logic.shorten import free_names, n_conditions
from tree2rules.reports import ReportTable
from tree2rules.review import scores
from tree2rules.review.counting import Tally, hand_written
from tree2rules.review.cutoff import what_is_flagged
from tree2rules.review.recount import recounted
from tree2rules.review.simplify import RefitOptions, Simplification
from tree2rules.runtime.evaluator import first_passing

_SHOWN = ("flagged", "caught", "precision", "auc", "accuracy", "balanced_accuracy", "r2", "mae")
_FORMATS = {name: style for name, (_, style) in scores.MEASURES.items() if style != "quantity"}


def refitted(
    rule_set: RuleSet, predictor: Predictor, examples: Examples, options: RefitOptions
) -> tuple[RuleSet, Notes]:
    """The examples may have more features and classes than the model."""
    check_count("max_rules", options.max_rules, 1)
    check_count("max_conditions", options.max_conditions, 0)
    cutoff = _cutoff(rule_set, predictor, examples, options)
    examples = _weighted(predictor, examples, options, cutoff)
    # A stand-in for a feature that the rules already test would change what they mean.
    settled = {f.name for n, f in enumerate(rule_set.schema.features) if f != f.bare}
    settled |= {rule_set.schema.features[position].name for position in rule_set.tested_features}
    pairs = zip(examples.schema.features, with_stand_ins(examples), strict=True)
    features = tuple(old if old.name in settled else new for old, new in pairs)
    examples = replace(examples, schema=replace(examples.schema, features=features))
    kept = _kept(rule_set, predictor, examples, options.keep)
    open_rows, budget = _left_by(kept, rule_set, examples, options, cutoff)
    fitter = ListFitter(open_rows, budget, thread_count(options.threads), options.progress)

    loose = [line for rule in rule_set.rules if rule not in kept for line in rule.comments]
    comments = replace(rule_set.comments, bottom=(*loose, *rule_set.comments.bottom))
    positive = cutoff.positive if cutoff else _usual_positive(examples)

    def measured(rules: Sequence[Rule], tally: Tally) -> dict[str, float]:
        found = scores.overall_scores(tally, tally.values, positive, cutoff is not None)
        shown = {name: found[name] for name in _SHOWN if name in found}
        return {"rules": len(rules), "conditions": n_conditions(rules), **shown}

    curve = []
    for point in fitter.path([rule for rule in rule_set.rules if rule not in kept]):
        names = free_names({rule.name for rule in kept})
        new = (
            rule if rule.name == ELSE else replace(rule, name=next(names)) for rule in point.rules
        )
        candidate = RuleSet(examples.schema, (*kept, *new), comments)
        tally = Tally(compiled := compile_rules(candidate), examples)
        figures = measured(candidate.rules, tally)
        is_over = cutoff and cutoff.flag and figures["flagged"] > cutoff.flag + 1e-9
        mark = "*" if point.is_chosen else "flags too many" if is_over else ""
        curve.append([*figures.values(), mark])
        if point.is_chosen:
            result, after = recounted(candidate, compiled, tally), tally
    result = as_learned(result, was_edited=bool(kept))
    before = Tally(predictor, examples)
    first, final = measured(rule_set.rules, before), measured(result.rules, after)
    sizes = [("before", *first.values()), ("after", *final.values())]
    report = Simplification(
        ReportTable(("model", *first), sizes, "", _FORMATS),
        _what_changed(before, after, cutoff),
        ReportTable((*first, "chosen"), curve[::-1], "Size against accuracy", _FORMATS),
    )
    remarks = [what_is_flagged(compile_rules(result), cutoff)] if cutoff else []
    cautions = [] if fitter.has_signal else [NOTHING_FOUND]
    return result, Notes(simplification=report, remarks=remarks, cautions=cautions)


def _usual_positive(examples: Examples) -> int | None:
    target = examples.schema.target
    return None if target.is_quantity else usual_positive(target, _rows_by_class(examples))


def _rows_by_class(examples: Examples) -> np.ndarray:
    n_classes = len(examples.schema.target.classes)
    return np.bincount(examples.targets, minlength=n_classes) if n_classes else np.empty(0)


def _cutoff(
    rule_set: RuleSet, predictor: Predictor, examples: Examples, options: RefitOptions
) -> Cutoff | None:
    """The one given, or else the one that the model's outcomes show it to have."""
    target = examples.schema.target
    if options.flag is not None or options.cost is not None:
        if options.class_weight is not None:
            raise OptionError(
                "a cut-off keeps the real rates, which class weights change. Give one."
            )
        named = positive_position(target, options.positive, _rows_by_class(examples))
        return Cutoff(named, options.flag, options.cost)
    if options.positive is not None:
        raise OptionError("positive names the class that flag or cost is about. Give one of them.")
    answers, positive = predictor.values, _usual_positive(examples)
    if (
        positive is None
        or positive >= answers.counts.shape[1]
        or rule_set.stale
        or options.class_weight
    ):
        return None
    policies = {rule.name for rule in hand_written(rule_set, predictor, _present(examples))}
    is_learned = np.array([name not in policies for name in answers.names]) & answers.counts.any(
        axis=1
    )
    is_flagged, rates = answers.outcome == positive, answers.probabilities[:, positive]
    if (
        not (is_learned & np.where(is_flagged, rates < 0.5, rates > 0.5)).any()
        or not is_flagged.any()
    ):
        return None
    share = float(answers.counts[is_flagged].sum() / answers.counts.sum())
    notify(
        f"the model flags {share:.1%} of its rows as {target.classes[positive]}, by a cut-off. "
        f"The new rules keep to that share. See {option('flag')} and {option('cost')}."
    )
    return Cutoff(positive, flag=share)


def _weighted(
    predictor: Predictor, examples: Examples, options: RefitOptions, cutoff: Cutoff | None
) -> Examples:
    """Unless told otherwise, each class keeps the weight per row that it was trained with."""
    answers, class_weight, classes = (
        predictor.values,
        options.class_weight,
        predictor.schema.target.classes,
    )
    is_unweighted = examples.weights is None and not class_weight and not cutoff
    if answers.weights is not None and is_unweighted and classes:
        notify(
            "the model was weighted, so each class keeps its mean weight. See "
            f"{option('class_weight')}."
        )
        totals = zip(classes, answers.weights.sum(axis=0), answers.counts.sum(axis=0), strict=True)
        class_weight = {
            label: float(f"{total / n:.9g}") for label, total, n in totals if total and n
        }
    return with_class_weights(class_weight, examples)[0]


def _present(examples: Examples) -> set[Outcome]:
    classes = examples.schema.target.classes
    return {classes[position] for position in np.flatnonzero(_rows_by_class(examples))}


def _kept(
    rule_set: RuleSet, predictor: Predictor, examples: Examples, names: Sequence[str]
) -> list[Rule]:
    policies = hand_written(rule_set, predictor, _present(examples))
    policies += [r for r in rule_set.rules if r.comments and r.conditions and r not in policies]
    for rule in policies:
        if rule.name not in names:
            notify(f"kept rule {rule.name}, which looks hand-written, on top of the new ones")
    return [r for r in rule_set.rules if r.conditions and (r.name in names or r in policies)]


def _left_by(
    kept: Sequence[Rule],
    rule_set: RuleSet,
    examples: Examples,
    options: RefitOptions,
    cutoff: Cutoff | None,
) -> tuple[Examples, Budget]:
    """The rows and the budget that the kept rules leave to the new ones."""
    max_rules = (options.max_rules or math.inf) - len(kept) - 1
    max_conditions = math.inf if options.max_conditions is None else options.max_conditions
    is_learned = n_conditions(rule_set.rules) > n_conditions(kept)
    if is_learned and not cutoff and (options.max_rules, options.max_conditions) == (None, None):
        max_conditions = n_conditions(rule_set.rules)
    if min(max_rules, max_conditions := max_conditions - n_conditions(kept)) < 0:
        raise OptionError("the rules to keep, and an ELSE, are already over the budget")
    if not kept:
        return examples, Budget(max_rules, max_conditions, cutoff)
    tests = [rule.conditions for rule in kept]
    reached = first_passing(examples.schema.features, tests, examples.matrix)
    if not (is_open := reached == len(kept)).any():
        raise OptionError("the rules to keep decide every row, so none is left to learn from")
    if cutoff and cutoff.flag is not None:
        label = examples.schema.target.classes[cutoff.positive]
        flagged = np.isin(reached, [n for n, rule in enumerate(kept) if rule.outcome == label])
        if (room := cutoff.most_rows(examples.n_rows) - flagged.sum()) <= 0:
            raise OptionError("the rules to keep already flag as many rows as the budget allows")
        cutoff = replace(cutoff, flag=min(room / is_open.sum(), 1.0))
    return examples.subset(is_open), Budget(max_rules, max_conditions, cutoff)


def _what_changed(before: Tally, after: Tally, cutoff: Cutoff | None) -> str:
    examples = before.examples
    if examples.schema.target.is_quantity or cutoff:
        return (
            f"These figures are of the {examples.n_rows:,} rows that the new rules were fitted to."
        )
    was, now = (
        tally.values.outcome[tally.reached] == examples.targets for tally in (before, after)
    )
    return (
        f"Of these {examples.n_rows:,} rows, which it was fitted to, {(now & ~was).sum():,} became "
        f"right and {(was & ~now).sum():,} became wrong."
    )
