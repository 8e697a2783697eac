"""`simplify` on a sum: a small model that imitates it, and how often the two agree."""

from dataclasses import replace
from typing import Any

import numpy as np

from tree2rules.core.errors import OptionError, check_choice
from tree2rules.core.rule import RuleSet
from tree2rules.core.sums import sum_rule
from tree2rules.data.encode import Encoder
from tree2rules.data.examples import Examples, known_examples
from tree2rules.data.inputs import Data
from tree2rules.language.edits import as_learned
from tree2rules.language.fingerprint import counted_rules
from tree2rules.learn.compact.refit import Budget, ListFitter
from tree2rules.learn.folds import folds
from tree2rules.learn.learners import LEARNERS, Job, fit
from tree2rules.learn.options import Options
from tree2rules.learn.settings import thread_count
from tree2rules.learn.stand_ins import with_stand_ins
from tree2rules.logic.compile import compile_rules
from tree2rules.logic.extract import extract_rules
from tree2rules.logic.parts import ModelParts
from tree2rules.logic.shorten import free_names, n_conditions
from tree2rules.reports import ReportTable
from tree2rules.review.counting import Tally, has_target
from tree2rules.review.recount import recounted
from tree2rules.review.scores import overall_scores
from tree2rules.review.simplify import RefitOptions, Simplification
from tree2rules.runtime.predicting import Runner

FORMS = ("rules", "tree", "scorecard")


def imitation(
    model: ModelParts, data: Data, target: Any, form: str, options: RefitOptions
) -> tuple[RuleSet, Simplification]:
    """The overrides stay on top. A fifth of the rows is kept back, to measure the agreement on."""
    check_choice("form", form, FORMS)
    if any(given is not None for given in (options.class_weight, options.flag, options.cost)):
        raise OptionError(
            "an imitation follows the sum's own answers. Run cutoff on the sum first."
        )
    predictor, overrides = model.predictor, model.rule_set.rules[:-1]
    encoder = Encoder(predictor.schema.features, predictor.used_features)
    matrix, runner = np.array(encoder(table := encoder.table(data))), Runner(predictor)
    matrix[:, np.setdiff1d(range(matrix.shape[1]), predictor.used_features)] = np.nan
    answered = Examples(predictor.schema, matrix, runner.outcomes(matrix))
    if len(rows := np.flatnonzero(runner.match(matrix) == len(overrides))) < 10:
        raise OptionError("the sum decides too few of these rows to learn from")
    fitted, held_out = next(folds(answered, rows, 5))
    # Only new cuts on features that no override tests can be free of float32.
    kept = predictor.router.used_features
    features = tuple(
        f if n in kept else replace(f, rounding=None)
        for n, f in enumerate(predictor.schema.features)
    )
    examples = replace(answered.subset(fitted), schema=replace(predictor.schema, features=features))
    learned = _learned(examples, form, options)
    names = free_names({rule.name for rule in overrides})
    rules = [
        replace(r, name=next(names)) if not r.name or r.name.isdigit() else r for r in learned.rules
    ]
    features = tuple(features[n] if n in kept else f for n, f in enumerate(learned.schema.features))
    schema = replace(learned.schema, features=features, target=predictor.schema.target)
    rule_set = RuleSet(schema, (*overrides, *rules), model.rule_set.comments, sum=learned.sum)
    small = compile_rules(rule_set)
    agreement = overall_scores(Tally(small, answered.subset(held_out)))
    is_labelled = has_target(table, predictor, target)
    counted = (
        known_examples(schema, predictor.used_features, table, target) if is_labelled else answered
    )
    rule_set = as_learned(recounted(rule_set, small, Tally(small, counted)), bool(overrides))
    figure = (
        f"agree on {agreement['accuracy']:.1%}"
        if "accuracy" in agreement
        else f"agree with an R² of {agreement['r2']:.3f}"
    )
    remark = f"On {len(held_out):,} rows that were kept back, the new model and the old {figure}."
    remark += (
        "" if is_labelled else " The data has no outcomes, so the counts are the sum's answers."
    )
    sizes = [
        (name, *size_of(sized), share)
        for name, sized, share in (
            ("before", model.rule_set, None),
            ("after", rule_set, agreement.get("accuracy", agreement.get("r2"))),
        )
    ]
    return rule_set, Simplification(
        ReportTable(
            ("model", "rules", "conditions", "agreement"), sizes, formats={"agreement": ".3f"}
        ),
        remark,
    )


def size_of(rule_set: RuleSet) -> tuple[int, int]:
    """Its rules and their conditions, with those of its groups."""
    rules = counted_rules(rule_set)
    return len(rules) - bool(rule_set.sum), n_conditions(rules)


def _learned(examples: Examples, form: str, options: RefitOptions) -> RuleSet:
    if form == "rules":
        examples = replace(
            examples, schema=replace(examples.schema, features=with_stand_ins(examples))
        )
        most_conditions = np.inf if options.max_conditions is None else options.max_conditions
        budget = Budget((options.max_rules or np.inf) - 1, most_conditions)
        fitter = ListFitter(examples, budget, thread_count(options.threads), options.progress)
        return RuleSet(examples.schema, next(p.rules for p in fitter.path([]) if p.is_chosen))
    chosen = Options(
        max_leaves=options.max_rules, max_conditions=options.max_conditions, threads=options.threads
    )
    if (
        form == "scorecard"
        and len(classes := examples.schema.target.classes) > 2 > examples.targets.max()
    ):
        examples = replace(
            examples,
            schema=replace(
                examples.schema, target=replace(examples.schema.target, classes=classes[:2])
            ),
        )
    learner = LEARNERS["compact" if form == "tree" else "scorecard"]
    predictor, _ = fit(learner, examples, Job(chosen, progress=options.progress))
    if predictor.sum:
        return RuleSet(predictor.schema, (sum_rule(predictor.schema.target),), sum=predictor.sum)
    return extract_rules(predictor)
