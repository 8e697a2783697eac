"""Using all of a budget of rows to flag, by dividing the rule that no longer fits into it."""

import numpy as np

from tree2rules.core.condition import Condition, Numbers
from tree2rules.core.predictor import Predictor
from tree2rules.core.tree import Flags, Tree, TreeBuilder
from tree2rules.data.examples import Examples
from tree2rules.learn.compact.bins import Split
from tree2rules.learn.compact.constraints import Constraints
from tree2rules.learn.compact.teaching import Teaching
from tree2rules.learn.cutoff import Cutoff, by_falling_rate, flagged_rules
from tree2rules.learn.fitted import fitted_to, leaves_of
from tree2rules.learn.stand_ins import follow_stand_ins

_CLOSE_ENOUGH = 0.93  # of the budget
_MOST_TRIED = 8


def likeliest_parts(teaching: Teaching, rows: Flags, positive: int, room: float) -> list[Split]:
    """Conditions that pass some of the sample's rows and fit the room, the best first."""
    table, counts = teaching.sample.table, teaching.sample.counts[rows]
    rates, found = teaching.predictions[positive, rows], []
    for column in teaching.soft.table.columns.candidates.tolist():
        bins, binning = table.columns.by_column[column][rows], table.binnings[column]
        sizes, hits = (
            np.bincount(bins, amounts, binning.size) for amounts in (counts, counts * rates)
        )
        known = np.arange(binning.size - 1)
        if binning.feature.is_number:
            orders = [known, known[::-1]]
        else:
            orders = [np.argsort(-hits / np.maximum(sizes, 1e-9), kind="stable")]
        for order in orders:
            taken = order[sizes[order].cumsum() <= room]
            if sizes[taken].sum() >= teaching.min_leaf:
                passing = np.isin(np.arange(binning.size), taken)
                found.append((hits[taken].sum(), Split(column, passing)))
    return [split for _, split in sorted(found, key=lambda pair: -pair[0])[:_MOST_TRIED]]


def with_budget_filled(
    tree: Tree, examples: Examples, teaching: Teaching, constraints: Constraints
) -> Tree:
    cutoff = constraints.cutoff
    if cutoff is None or cutoff.flag is None or tree.is_leaf.sum() == constraints.max_leaves:
        return tree

    def counted(each: Tree) -> Predictor:
        return fitted_to(each, examples).predictor(examples.schema, examples)

    predictor, budget = counted(tree), cutoff.most_rows(examples.n_rows)
    is_flagged = flagged_rules(predictor.values, cutoff)
    flagged = predictor.values.counts[is_flagged].sum()
    left_out = [n for n in by_falling_rate(predictor.values, cutoff.positive) if not is_flagged[n]]
    if flagged >= _CLOSE_ENOUGH * budget or not left_out:
        return tree
    leaf = int(np.flatnonzero(tree.is_leaf & (predictor.router.slot_at == left_out[0]))[0])
    rows = leaves_of(tree, teaching.sample.examples.matrix) == leaf
    for split in likeliest_parts(teaching, rows, cutoff.positive, budget - flagged):
        larger = _grafted(tree, leaf, split.column, teaching.sample.table.condition(split))
        if (
            larger.depth <= teaching.limits.max_depth
            and constraints.are_met_by(larger, examples)
            and _caught(counted(larger), cutoff) > _caught(predictor, cutoff)
        ):
            return larger
    return tree


def _caught(predictor: Predictor, cutoff: Cutoff) -> int:
    is_flagged = flagged_rules(predictor.values, cutoff)
    return int(predictor.values.counts[is_flagged, cutoff.positive].sum())


def _grafted(tree: Tree, leaf: int, column: int, condition: Condition) -> Tree:
    if isinstance(condition, Numbers) and not condition.lowest:
        condition = ~condition
    builder, queue = TreeBuilder(tree.features), [0]
    for node in queue:
        if node == leaf:
            builder.add_split(column, [condition, ~condition])
            queue += [-1, -1]
        elif node < 0 or tree.is_leaf[node]:
            builder.add_leaf()
        else:
            builder.add_split(tree.feature.item(node), tree.branch_conditions(node))
            queue += tree.children(node)
    return follow_stand_ins(builder.freeze(), tuple(tree.features))
