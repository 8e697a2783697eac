"""A fitted scikit-learn tree, with its splits restated on the raw columns."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tree2rules.core.errors import notify
from tree2rules.core.predictor import Predictor
from tree2rules.core.rule import Rule, RuleSet
from tree2rules.core.schema import Schema, Target
from tree2rules.core.slot_values import SlotValues
from tree2rules.core.tree import Floats, Ints
from tree2rules.importers.sklearn_steps import Column
from tree2rules.importers.splits import Nodes, paths_of, restated, router_of
from tree2rules.language.fingerprint import fingerprint
from tree2rules.learn.fitted import without_noise
from tree2rules.learn.measures import entropy_of, gini_of
from tree2rules.logic.compile import compile_rules
from tree2rules.logic.extract import by_label


def nodes_of(tree: Any, points: Floats, score: int | None = 0) -> Nodes:
    """`tree` is an estimator's `tree_`."""
    missing_left = tree.missing_go_to_left.astype(bool)
    return Nodes(
        tree.children_left,
        tree.children_right,
        tree.feature,
        tree.threshold,
        missing_left,
        points,
        score,
    )


def convert(
    tree: Any, output: int, columns: Sequence[Column], names: Sequence[str], target: Target
) -> tuple[Predictor, RuleSet | None, Ints]:
    """Also returns the node of each rule."""
    nodes = nodes_of(tree, tree.value[:, output])
    features, (lefts,) = restated([nodes], columns, names, is_float32=True)
    router, leaves = router_of(nodes, lefts, schema := Schema(features, target))
    values = _answers(tree, output, leaves, schema)
    if not (has_counts := values.counts.any()):
        notify(
            "scikit-learn does not keep this tree's rows by class, so the rules have its shares "
            "and no counts. To take them, run recount on the training rows."
        )
    if has_counts and not router.overrides:
        return Predictor(schema, router, values), None, leaves
    raw, counts = values.outcome.tolist(), values.counts if has_counts else None
    tables = (by_label(target, table, len(raw)) for table in (counts, values.weights))
    outcomes = [target.classes[n] for n in raw] if target.classes else raw
    rules = tuple(map(Rule, values.names, paths_of(nodes, lefts)[0], outcomes, *tables))
    rule_set = RuleSet(schema, rules, fingerprint=fingerprint(rules, overlapping=False))
    return compile_rules(rule_set), rule_set, leaves


def _answers(tree: Any, output: int, leaves: Ints, schema: Schema) -> SlotValues:
    value = tree.value[leaves, output, : len(schema.target.count_labels)]
    rows = tree.n_node_samples[leaves].astype(np.int64)
    weight = tree.weighted_n_node_samples[leaves]
    if schema.target.is_quantity:
        weights = None if np.array_equal(weight, rows) else without_noise(weight[:, None])
        return SlotValues(value[:, 0].copy(), rows[:, None], weights)
    sums = value * weight[:, None]
    # A monotonic constraint moves a leaf's shares, but not its impurity.
    is_moved = tree.n_outputs == 1 and not any(
        np.allclose(impurity(value), tree.impurity[leaves], 0, 1e-9)
        for impurity in (gini_of, entropy_of)
    )
    if not is_moved and np.array_equal(weight, rows) and np.allclose(sums, np.rint(sums), 0, 1e-6):
        return SlotValues(value.argmax(axis=1), np.rint(sums).astype(np.int64))
    counts = np.zeros(sums.shape, np.int64) if is_moved else _class_rows(sums, rows)
    return SlotValues(value.argmax(axis=1), counts, without_noise(sums))


def _class_rows(sums: Floats, rows: Ints) -> Ints:
    """scikit-learn keeps only weights by class. If each class had one weight, it can be found."""
    counts = sums * np.linalg.lstsq(sums, rows)[0]
    whole: Floats = np.rint(counts)
    is_found = np.allclose(counts, whole, 0, 1e-4) and np.array_equal(whole.sum(axis=1), rows)
    return whole.astype(np.int64) * (is_found and whole.min() >= 0)
