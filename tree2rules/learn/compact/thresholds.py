"""Moving each threshold to the roundest number that the real rows cannot tell from the best."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from tree2rules.core.condition import Numbers
from tree2rules.core.rule import Clause, all_of
from tree2rules.core.schema import Feature
from tree2rules.core.tree import Floats, Ints, Tree
from tree2rules.learn.compact.sample import Sample
from tree2rules.learn.fitted import class_sums, leaves_of, means_of
from tree2rules.runtime.evaluator import first_passing

# Losses are negative log-likelihoods, in which chance alone makes differences of about 1.
_ALLOWED_LOSS = 0.5
_ALLOWED_REGRET = 4.0  # against the best threshold, which is partly luck
_DRIFT_LOSS = 6.0  # for moving as many rows as the smaller side has
_MOST_MULTIPLES = 5000


def round_cuts(values: Floats, loss_if_low: Floats, cut: float) -> list[float]:
    """Cuts that lose nothing beyond noise, from the roundest on.

    `loss_if_low` is what each row loses by being under the cut, against being over it.
    """
    order = np.argsort(values)[: np.count_nonzero(values == values)]
    values, present = values[order], int(np.count_nonzero(values <= cut))
    reach = min(present, len(values) - present)
    if not reach:
        return []
    losses = np.append(0, loss_if_low[order].cumsum())
    losses += _DRIFT_LOSS * np.abs(np.arange(len(losses)) - present) / reach
    places = np.flatnonzero(values[1:] > values[:-1]) + 1
    allowed = min(losses[present] + _ALLOWED_LOSS, losses[places].min() + _ALLOWED_REGRET)
    places = places[losses[places] <= allowed]
    low, high = values.item(places[0] - 1), values.item(places[-1])
    if not 1e-290 < high - low < 1e290:
        return []
    is_allowed, cuts = np.isin(np.arange(len(losses)), places), list[float]()
    exponent = math.floor(math.log10(max(abs(low), abs(high)))) + 1
    while len(cuts) < 3 and (high - low) / 10.0**exponent < _MOST_MULTIPLES and exponent > -290:
        for step in (5, 1):
            multiples = _multiples(step, exponent, low, high)
            options = np.append(multiples, np.nextafter(multiples, -np.inf))  # `<=` and `<`
            at = np.searchsorted(values, options, "right")
            off_centre = np.abs(np.tile(multiples, 2) - (low / 2 + high / 2))
            ranked = np.lexsort((off_centre, losses[at].round(6)))
            cuts += options[ranked[is_allowed[at[ranked]]][:1]].tolist()
        exponent -= 1
    return list(dict.fromkeys(cuts))


def _plain_cuts(feature: Feature, values: Floats, loss_if_low: Floats, cut: float) -> list[float]:
    """For a date, the ends of months are the round numbers."""
    if not feature.whole_range:
        return round_cuts(values, loss_if_low, cut)
    if not feature.is_date:
        return []
    month = np.datetime64(int(cut), "D").astype("M8[M]")
    ends = np.arange(month, month + 2).astype("M8[D]").astype(np.float64) - 1
    losses = {end: loss_if_low[values <= end].sum() for end in [cut, *ends.tolist()]}
    return [
        end
        for end in sorted(ends.tolist(), key=losses.__getitem__)
        if losses[end] <= losses[cut] + _ALLOWED_LOSS
    ]


def _multiples(step: int, exponent: int, low: float, high: float) -> Floats:
    """Of step * 10**exponent. Dividing by a whole power gives the float nearest to the decimal."""
    power, unit = float(f"1e{abs(exponent)}"), step * float(f"1e{exponent}")
    digits = step * np.arange(math.floor(low / unit), math.ceil(high / unit) + 1, dtype=np.float64)
    return digits * power if exponent >= 0 else digits / power


def with_round_thresholds(
    tree: Tree, sample: Sample, min_rows: int, is_allowed: Callable[[Tree], bool] = bool
) -> Tree:
    examples = sample.examples
    leaves = leaves_of(tree, examples.matrix)
    loss_at = _loss_function(sample, leaves, tree.size)
    tested = np.unique(tree.feature[~tree.is_leaf]).tolist()
    for node in np.flatnonzero(~tree.is_leaf & (tree.route_length == 0)).tolist():
        feature = tree.features[tree.feature[node]]
        if feature.rounding:
            continue
        is_below = tree.passed_down(np.arange(tree.size) == node, np.logical_or)
        rows = np.flatnonzero(is_below[leaves])
        matrix = np.zeros((len(rows), len(tree.features)), order="F")
        for column in tested:  # on a wide table, copying all would take most of the time
            matrix[:, column] = examples.matrix[rows, column]
        values = matrix[:, tree.feature[node]]
        low, high = (leaves_of(_cut_at(tree, node, end), matrix) for end in (np.inf, -np.inf))
        losses = loss_at(low, rows) - loss_at(high, rows)
        cuts = _plain_cuts(feature, values, losses, tree.threshold[node])
        for cut in cuts:
            reached = leaves_of(trial := _cut_at(tree, node, cut), matrix)
            counts = np.bincount(reached, sample.counts[rows], tree.size)[is_below & tree.is_leaf]
            if counts.min() >= min_rows and is_allowed(trial):
                tree, leaves[rows] = trial, reached
                break
    return tree


def _cut_at(tree: Tree, node: int, cut: float) -> Tree:
    threshold, missing_branch = tree.threshold.copy(), tree.missing_branch.copy()
    threshold[node] = cut + 0.0
    if isinstance(stand_in := tree.features[tree.feature[node]].missing_as, float):
        missing_branch[node] = stand_in > cut
    return replace(tree, threshold=threshold, missing_branch=missing_branch)


def with_round_conditions(
    tests: list[list[Clause]], sample: Sample, is_allowed: Callable[[list[list[Clause]]], bool]
) -> list[list[Clause]]:
    """The same for an ordered list of rules, whose clauses have one cut each."""
    schema, matrix = sample.examples.schema, sample.examples.matrix

    def reached(trial: list[list[Clause]]) -> Ints:
        return first_passing(schema.features, list(map(all_of, trial)), matrix)

    def replaced(rule: int, place: int, condition: Numbers) -> list[list[Clause]]:
        name, trial = tests[rule][place].feature, [list(test) for test in tests]
        if isinstance(stand_in := schema[name].missing_as, float):
            condition = condition.with_missing(condition.passes(stand_in))
        trial[rule][place] = Clause(name, condition)
        return trial

    loss_at = _loss_function(sample, reached(tests), len(tests) + 1)
    for rule, test in enumerate(tests):
        for place, (name, old) in enumerate(test):
            if not isinstance(old, Numbers) or len(old.cuts) != 1 or schema[name].rounding:
                continue
            ends = (Numbers((), passes, passes) for passes in (old.lowest, not old.lowest))
            low, high = (reached(replaced(rule, place, end)) for end in ends)
            rows = np.flatnonzero(low != high)
            losses = loss_at(low[rows], rows) - loss_at(high[rows], rows)
            cuts = _plain_cuts(
                schema[name], matrix[rows, schema.positions[name]], losses, old.cuts[0]
            )
            trials = (replaced(rule, place, old._replace(cuts=(cut + 0.0,))) for cut in cuts)
            tests = next(filter(is_allowed, trials), tests)
    return tests


def _loss_function(sample: Sample, reached: Ints, n_rules: int) -> Callable[[Ints, Ints], Floats]:
    """The negative log-likelihood of some rows, were they to reach the rules given."""
    weights, truth = sample.row_weights, sample.examples.targets
    examples = replace(sample.examples, weights=weights)
    if not sample.n_classes:
        means = means_of(reached, np.zeros(n_rules), examples)
        variance = np.average((means[reached] - truth) ** 2, weights=weights) + 1e-6
        return lambda at, rows: weights[rows] * (means[at] - truth[rows]) ** 2 / (2 * variance)
    sums = class_sums(reached, n_rules, examples, weights)
    smoothed = sums + sums.sum(axis=0) / sums.sum() + 1e-9
    losses = -np.log(smoothed / smoothed.sum(axis=1, keepdims=True))
    return lambda at, rows: weights[rows] * losses[at, truth[rows]]
