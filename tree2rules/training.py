"""`train`: from a table to a model."""

from collections.abc import Callable, Sequence
from contextvars import copy_context
from dataclasses import replace
from typing import Any

import numpy as np

from tree2rules.core.errors import OptionError, check_choice, notices_muted, notify, option
from tree2rules.core.predictor import Predictor
from tree2rules.core.rule import Rule, RuleSet
from tree2rules.core.sums import sum_rule
from tree2rules.data.examples import Examples, known_examples, training_examples, with_class_weights
from tree2rules.data.features import ColumnChoices
from tree2rules.data.inputs import Data
from tree2rules.language.edits import as_learned
from tree2rules.learn.cutoff import Cutoff, positive_position, with_cutoff
from tree2rules.learn.learners import Job, Learner, chosen_learner, fit
from tree2rules.learn.notes import Notes
from tree2rules.learn.options import OPTION_NAMES, Options
from tree2rules.learn.settings import Progress, thread_count
from tree2rules.logic.compile import compile_rules
from tree2rules.logic.extract import extract_rules
from tree2rules.model import Model
from tree2rules.review.counting import Tally
from tree2rules.review.cutoff import unanswered_class, what_is_flagged
from tree2rules.review.estimate import Estimate, estimate_by_folds
from tree2rules.review.growing import Grower, is_condition
from tree2rules.review.recount import recounted
from tree2rules.review.refitting import refitted
from tree2rules.review.revising import apply_cutoff
from tree2rules.review.simplify import RefitOptions
from tree2rules.review.sum_cutoff import with_decision
from tree2rules.runtime.threads import in_background

TASKS = ("classification", "regression")
_MOST_CELLS_TOGETHER = 20_000_000  # two trainings at once take twice the memory


def train(
    data: Data,
    target: Any,
    *,
    task: str | None = None,
    weights: Any = None,
    ignore: str | Sequence[str] = (),
    feature_names: Sequence[str] | None = None,
    validation: Data = None,
    simplify: bool = False,
    explain: bool = False,
    estimate: bool = False,
    progress: Progress | None = None,
    **options: Any,
) -> Model:
    """Learn a tree. `target` and `weights` are a column's name, or a value for each row.

    `options` are the fields of `tree2rules.Options`, such as `max_leaves`, `monotone` and `flag`.
    docs/algorithms.md describes them. `explain` and `estimate` fill `model.notes`.
    """
    for name in options:
        check_choice("option", name, OPTION_NAMES)
    chosen = Options(**options)
    chosen.criterion = chosen.criterion and chosen.criterion.replace("_", "-")
    given = chosen.given() + ["validation"] * (validation is not None) + ["explain"] * explain
    given += ["simplify"] * simplify
    learner = chosen_learner(chosen.algorithm, [n for n in given if n not in ColumnChoices._fields])
    if simplify and chosen.monotone:
        raise OptionError(
            "a rule list cannot be kept monotone, so simplify cannot go with monotone"
        )
    examples = training_examples(
        data,
        target,
        is_quantity=_is_quantity(task, learner, chosen),
        weights=weights,
        ignore=ignore,
        choices=ColumnChoices(*(getattr(chosen, name) for name in ColumnChoices._fields)),
        feature_names=feature_names,
    )
    for feature in examples.schema.features:
        for column in feature.columns if feature.formula else ():
            if column.name in (chosen.monotone or ()):
                raise OptionError(
                    f"{column.name!r} cannot be kept monotone, since {feature.name!r} "
                    "changes with it"
                )
    held_out = None if validation is None else _validation(examples, validation, weights)
    examples, held_out = with_class_weights(chosen.class_weight, examples, held_out)
    job = Job(chosen, *_positive_and_cutoff(examples, chosen), held_out, explain, progress)
    model = (_with_estimate if estimate else _trained)(learner, examples, job, simplify)
    _warn_of_leak(model.predictor)
    notes = model.notes or Notes()
    for caution in notes.cautions:
        notify(caution)
    if job.cutoff is None and (label := unanswered_class(model.predictor)) is not None:
        notify(
            f"no rule makes {label!r} the likelier class, so none answers it. "
            f"The rules still rank the rows: choose a cut-off with {option('flag')} or "
            f"{option('cost')}."
        )
    predictor = model.predictor if model.written else model.predictor.without_untested_values()
    return Model(predictor, model.written, notes)


def _with_estimate(learner: Learner, examples: Examples, job: Job, simplify: bool) -> Model:
    """The estimate trains again, beside the model itself where threads and memory allow."""

    def estimated(progress: Progress | None) -> Estimate | None:
        notices_muted.set(True)  # they would be about models that the user never sees
        again = replace(job, explain=False, progress=progress)
        return estimate_by_folds(
            examples,
            lambda rows: _trained(learner, rows, again, simplify).predictor,
            job.positive,
            job.cutoff is not None,
        )

    def with_notes(model: Model, estimate: Callable[[], Estimate | None]) -> Model:
        if job.progress:
            job.progress("estimating how the rules do on unseen rows")
        return replace(model, notes=replace(model.notes or Notes(), estimate=estimate()))

    if thread_count(job.options.threads) == 1 or examples.matrix.size > _MOST_CELLS_TOGETHER:
        model = _trained(learner, examples, job, simplify)
        return with_notes(model, lambda: copy_context().run(estimated, None))
    with in_background(estimated) as future:
        return with_notes(_trained(learner, examples, job, simplify), future.result)


def _trained(learner: Learner, examples: Examples, job: Job, simplify: bool) -> Model:
    if is_condition(job.options.first_split, examples.schema):
        return _below_a_condition(learner, examples, job, simplify)
    predictor, notes = fit(learner, examples, job)
    if simplify:
        options = job.options
        label = job.cutoff and predictor.schema.target.classes[job.cutoff.positive]
        refit = RefitOptions(
            positive=label,
            flag=options.flag,
            cost=options.cost,
            threads=options.threads,
            progress=job.progress,
        )
        rows = replace(examples, schema=predictor.schema)
        rule_set, more = refitted(extract_rules(predictor), predictor, rows, refit)
        notes = replace(notes, simplification=more.simplification, remarks=more.remarks)
        return Model(compile_rules(rule_set), rule_set, notes)
    if predictor.sum:
        rule_set = RuleSet(
            predictor.schema, (sum_rule(predictor.schema.target),), sum=predictor.sum
        )
        if job.cutoff:
            rule_set, remark = with_decision(rule_set, Tally(predictor, examples), job.cutoff)
            notes = replace(notes, remarks=[*notes.remarks, remark])
        rule_set = as_learned(recounted(rule_set, predictor, Tally(predictor, examples)), False)
        return Model(compile_rules(rule_set), rule_set, notes)
    if job.cutoff:
        predictor = replace(predictor, values=with_cutoff(predictor.values, job.cutoff))
        notes = replace(notes, remarks=[*notes.remarks, what_is_flagged(predictor, job.cutoff)])
    return Model(predictor, notes=notes)


def _below_a_condition(learner: Learner, examples: Examples, job: Job, simplify: bool) -> Model:
    if simplify or job.options.monotone or job.validation or learner.name == "scorecard":
        raise OptionError(
            "a forced condition cannot go with simplify, monotone, validation or a scorecard"
        )
    start = RuleSet(examples.schema, (Rule("0", (), sum_rule(examples.schema.target).outcome),))
    rule_set = Grower(start, examples, "0").grown(learner, replace(job, cutoff=None), is_edit=False)
    model = Model(compile_rules(rule_set), rule_set)
    if cutoff := job.cutoff:
        label = examples.schema.target.classes[cutoff.positive]
        model = Model(
            *apply_cutoff(model, None, None, label, (job.options.flag, job.options.cost), ())
        )
    return replace(
        model, notes=replace(model.notes or Notes(), method=learner.name, n_rows=examples.n_rows)
    )


def _is_quantity(task: str | None, learner: Learner, options: Options) -> bool | None:
    """None leaves it to the target's values."""
    for_classes = (options.class_weight, options.positive, options.flag, options.cost)
    needs_classes = not learner.takes_quantities or options.criterion in ("gini", "entropy")
    needs_classes |= any(option is not None for option in for_classes)
    if task is not None:
        check_choice("task", task, TASKS)
    needs_quantity = task == "regression" or options.criterion == "squared-error"
    if needs_quantity and (needs_classes or task == "classification"):
        raise OptionError(
            "regression takes compact, or cart with squared-error, and no class weights or cut-off"
        )
    return True if needs_quantity else False if needs_classes or task else None


def _positive_and_cutoff(examples: Examples, options: Options) -> tuple[int | None, Cutoff | None]:
    target, has_cutoff = examples.schema.target, (options.flag, options.cost) != (None, None)
    if has_cutoff and options.class_weight is not None:
        raise OptionError("a cut-off keeps the real rates, which class weights change. Give one.")
    if target.is_quantity or not (has_cutoff or options.monotone or options.positive is not None):
        return None, None
    rows = np.bincount(examples.targets, minlength=len(target.classes))
    positive = positive_position(target, options.positive, rows)
    return positive, Cutoff(positive, options.flag, options.cost) if has_cutoff else None


def _validation(examples: Examples, validation: Data, weights: Any) -> Examples:
    """A table with the target's column, or a pair of rows and their targets."""
    data, target = validation if isinstance(validation, tuple) else (validation, None)
    every = range(len(examples.schema.features))
    named = weights if isinstance(weights, str) else None
    return known_examples(examples.schema, every, data, target, named)


def _warn_of_leak(predictor: Predictor) -> None:
    counts, used = predictor.values.counts, predictor.used_features
    is_perfect = (
        not predictor.sum and counts.shape[1] > 1 and counts.max(axis=1).sum() == counts.sum()
    )
    if is_perfect and len(used) == 1 and counts.sum() >= max(20, 5 * np.count_nonzero(counts)):
        notify(
            f"column {predictor.schema.features[used[0]].name!r} alone predicts the target "
            f"perfectly. If it is only known afterwards, leave it out with {option('ignore')}."
        )
