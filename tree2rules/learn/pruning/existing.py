"""Pruning a model that already exists, from the counts at its leaves."""

from dataclasses import replace
from typing import Any

import numpy as np

from tree2rules.core.errors import ModelError, OptionError, check_choice, recounting
from tree2rules.core.predictor import Predictor
from tree2rules.core.rule import RuleSet
from tree2rules.core.slot_values import SlotValues
from tree2rules.core.tree import Tree
from tree2rules.data.examples import Examples, known_examples
from tree2rules.data.inputs import Data
from tree2rules.learn.fitted import Fitted, first_seen_first, majorities
from tree2rules.learn.notes import Notes
from tree2rules.learn.pruning.apply import Evidence, prune
from tree2rules.learn.settings import Pruning
from tree2rules.logic.extract import extract_rules
from tree2rules.logic.shorten import free_names


def prune_existing(
    predictor: Predictor,
    written: RuleSet | None,
    pruning: Pruning,
    criterion: str,
    data: Data,
    target: Any,
    weights: Any,
) -> tuple[Predictor, RuleSet | None, Notes]:
    check_choice("criterion", criterion, ("gini", "entropy"))
    tree, schema = predictor.router.tree, predictor.schema
    rules = predictor.router.slot_at[tree.is_leaf]
    if predictor.router.overrides or not len(set(rules)) == len(rules) == len(predictor.outcomes):
        raise ModelError(
            "only a tree can be pruned, and these rules overlap. "
            "Prune before adding overrides, or use simplify with a budget."
        )
    if not predictor.values.counts.any() and predictor.values.weights is None:
        raise ModelError(f"pruning needs counts. Add them with: {recounting()}")
    examples, preference = None, np.arange(len(schema.target.classes))
    if data is not None:
        if pruning.method in ("size", "entropy-loss") or pruning.alpha is not None:
            raise OptionError("this pruning works from the model's own counts, and takes no data")
        examples = known_examples(schema, predictor.used_features, data, target, weights)
        if schema.target.classes:
            preference = (order := first_seen_first(examples))[order < len(preference)]
    fitted, counts = _fitted(predictor, preference)
    evidence = Evidence(criterion, preference, validation=examples)
    is_raising = pruning.method == "error-based" and examples is not None
    if examples is not None and is_raising:
        _check_classes(predictor, examples)
        evidence = replace(evidence, training=(examples, np.arange(examples.n_rows)))
    pruned, curve = prune(fitted, pruning, evidence)
    notes = Notes(
        "", pruning.method, int(counts[0].sum()), fitted.n_leaves, curve.table() if curve else None
    )
    if is_raising:
        result = pruned.predictor(schema, examples)
        return result, written and replace(extract_rules(result), comments=written.comments), notes
    origin = _origins(tree, pruned.tree)
    result = pruned.predictor(schema, None)
    leaves = np.empty(pruned.n_leaves, np.int64)
    leaves[result.router.slot_at[pruned.tree.is_leaf]] = origin[pruned.tree.is_leaf]
    sums = None if predictor.values.weights is None else fitted.sums[leaves]
    result = replace(result, values=SlotValues(result.values.outcome, counts[leaves], sums))
    if written is None:
        return result, None, notes
    return *_with_names_and_comments(predictor, written, result, leaves), notes


def _check_classes(predictor: Predictor, examples: Examples) -> None:
    if new := examples.schema.target.classes[len(predictor.schema.target.classes) :]:
        raise OptionError(f"error-based pruning takes the training rows, which had no {new[0]!r}")


def _fitted(predictor: Predictor, preference: Any) -> tuple[Fitted, Any]:
    tree, answers = predictor.router.tree, predictor.values
    rule = np.where(tree.is_leaf, predictor.router.slot_at, 0)
    counts = tree.summed_up(answers.counts[rule])
    sums = counts * 1.0 if answers.weights is None else tree.summed_up(answers.weights[rule])
    outcome: Any
    if predictor.schema.target.is_quantity:
        outcome = tree.summed_up(answers.outcome[rule] * sums[:, 0]) / np.maximum(
            sums[:, 0], 1e-300
        )
    else:
        outcome = majorities(tree, sums, preference)
    outcome = np.where(tree.is_leaf, answers.outcome[rule], outcome)
    rows = (counts if counts.any() else np.rint(sums).astype(np.int64)).sum(axis=1)
    return Fitted(tree, sums, rows, outcome), counts


def _origins(tree: Tree, pruned: Tree) -> Any:
    """For each node of a pruned tree, its number in the whole one."""
    origin = np.zeros(pruned.size, np.int64)
    for level in pruned.levels[1:]:
        parent = pruned.parent[level]
        branch = np.arange(level.start, level.stop) - pruned.first_child[parent]
        origin[level] = tree.first_child[origin[parent]] + branch
    return origin


def _with_names_and_comments(
    predictor: Predictor, written: RuleSet, result: Predictor, leaves: Any
) -> tuple[Predictor, RuleSet]:
    """A rule that is kept keeps its name. Merged rules get a new one, and all their comments."""
    tree = predictor.router.tree
    in_order = np.empty(len(written.rules), np.int64)
    in_order[tree.leaf_order[tree.is_leaf]] = predictor.router.slot_at[tree.is_leaf]
    sizes = tree.summed_up(tree.is_leaf.astype(np.int64))
    taken = {rule.name for rule in written.rules}
    free = free_names(taken)
    rule_set, rules = extract_rules(result), []
    for rule, node in zip(rule_set.rules, leaves.tolist(), strict=True):
        merged = [written.rules[n] for n in in_order[tree.leaf_order[node] :][: sizes[node]]]
        name = merged[0].name if len(merged) == 1 and merged[0].name != "else" else next(free)
        comments = tuple(comment for old in merged for comment in old.comments)
        rules.append(replace(rule, name=name, comments=comments))
    answers = replace(result.values, given_names=[rule.name for rule in rules])
    rule_set = replace(rule_set, rules=tuple(rules), comments=written.comments)
    return replace(result, values=answers), rule_set
