"""The jobs that make one model from another."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from tree2rules.core.errors import OptionError, check_choice, notify, option
from tree2rules.core.predictor import Predictor
from tree2rules.core.rule import RuleSet
from tree2rules.data.inputs import Data
from tree2rules.language.edits import as_learned, is_edited, is_trained_without_seal, sealed
from tree2rules.language.printing import rule_text
from tree2rules.language.rule_text import RuleText
from tree2rules.learn.cutoff import Cutoff
from tree2rules.learn.notes import Notes
from tree2rules.learn.settings import Pruning
from tree2rules.logic.compile import compile_rules, values_of
from tree2rules.logic.parts import ModelParts
from tree2rules.review.counting import Tally
from tree2rules.review.cutoff import cut_off, sought_class
from tree2rules.review.recount import recounted, with_counts
from tree2rules.review.simplify import RefitOptions, simplified_by_logic
from tree2rules.review.sum_cutoff import with_decision


class Revision(NamedTuple):
    """The fields of the new model."""

    predictor: Predictor
    written: RuleSet | None
    notes: Notes | None = None
    source: RuleText | None = None


def recount(model: ModelParts, source: RuleText | None, tally: Tally) -> Revision:
    rule_set = recounted(model.rule_set, model.predictor, tally)
    predictor = Predictor(
        rule_set.schema, model.predictor.router, values_of(rule_set), rule_set.sum
    )
    return Revision(
        predictor, model.written and rule_set, None, source and with_counts(source, rule_set)
    )


def apply_cutoff(
    model: ModelParts,
    source: RuleText | None,
    tally: Tally | None,
    positive: object,
    budget: tuple[float | None, float | None],
    keep: Sequence[str],
) -> Revision:
    """`budget` is a share to flag, or the cost of a miss."""
    if model.predictor.sum:
        cutoff = Cutoff(sought_class(model.predictor, positive, tally), *budget)
        rule_set, remark = with_decision(model.rule_set, tally, cutoff)
        rule_set = sealed(rule_set, is_edited(model.rule_set)) if rule_set.seal else rule_set
        predictor = replace(model.predictor, sum=rule_set.sum)
        assert rule_set.sum is not None
        if source and rule_set.sum.n_scores != model.predictor.sum.n_scores:
            source = RuleText(rule_text(rule_set, predictor), source.filename)
    else:
        if tally:
            predictor, written, _, source = recount(model, source, tally)
            model = ModelParts(predictor, written)
        model.require_counts()
        predictor, rule_set, remark = cut_off(
            model.rule_set, model.predictor, positive, *budget, keep
        )
    source = source and with_counts(source, rule_set)
    return Revision(predictor, model.written and rule_set, Notes(remarks=[remark]), source)


def simplify(
    model: ModelParts,
    data: Data,
    target: Any,
    weights: Any,
    ignore: Sequence[str],
    algorithm: str | None,
    options: RefitOptions,
) -> Revision:
    for name in options.keep:
        check_choice("rule", name, model.predictor.values.names)
    if model.predictor.sum:
        if data is None:
            raise OptionError(
                f"a sum is simplified by imitating it on rows. Give {option('data')}."
            )
        from tree2rules.review.imitation import imitation

        rule_set, report = imitation(model, data, target, algorithm or "rules", options)
        notes = Notes(simplification=report)
    elif algorithm is not None:
        raise OptionError(
            f"{option('algorithm')} is for simplifying a sum. For a tree, train again."
        )
    elif data is None:
        if options.changes_outcomes:
            raise OptionError("a budget or weights would change outcomes, so they need data")
        rule_set, report = simplified_by_logic(model.rule_set, options.keep)
        notes = Notes(simplification=report)
    else:
        rule_set, notes = _refitted(model, data, target, weights, ignore, options)
    return Revision(compile_rules(rule_set), rule_set, notes)


def _refitted(
    model: ModelParts,
    data: Data,
    target: Any,
    weights: Any,
    ignore: Sequence[str],
    options: RefitOptions,
) -> tuple[RuleSet, Notes]:
    from tree2rules.data.examples import with_every_column
    from tree2rules.review.refitting import refitted

    schema = model.predictor.schema
    if model.written and is_trained_without_seal(model.written):  # columns may have been ignored
        schema = replace(schema, is_closed=True)
    examples = with_every_column(
        schema, model.rule_set.tested_features, data, target, weights, ignore
    )
    rule_set, notes = refitted(model.rule_set, model.predictor, examples, options)
    for caution in notes.cautions:
        notify(caution)
    features = tuple(feature for feature in rule_set.schema.features if feature.name not in ignore)
    return replace(rule_set, schema=replace(rule_set.schema, features=features)), notes


def prune(
    model: ModelParts, pruning: Pruning, criterion: str, data: Data, target: Any, weights: Any
) -> Revision:
    from tree2rules.learn.pruning.existing import prune_existing

    model.require_no_sum("pruning")
    model.require_counts()
    predictor, written, notes = prune_existing(
        model.predictor, model.written, pruning, criterion, data, target, weights
    )
    written = written and as_learned(written, is_edited(model.rule_set))
    return Revision(predictor.without_untested_values(), written, notes)
