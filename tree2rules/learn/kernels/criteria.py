"""The split criteria, as one formula.

A group of rows has a weight and a vector of sums: class weights or, for a quantity, the weighted
sum of its values. Its purity is its weighted impurity, negated, up to a constant for each row. So
a split gains the purity of its parts less that of the whole.
"""

import math
from typing import NamedTuple

from tree2rules.core.tree import Floats, Ints
from tree2rules.learn.kernels.entries import class_of, row_of
from tree2rules.runtime.jit import helper, signed, unsigned

WEIGHT, AMOUNT = 0, 1  # per row: its weight, and what it adds to its class's sum
GAIN, SPLIT_INFO, CUT, MISSING_SIDE = range(4)  # per column and node: the best split found
NO_SPLIT = -math.inf


class Method(NamedTuple):
    entropy: bool  # otherwise squares: Gini for classes, squared error for a quantity
    weighted: bool
    multiway: bool  # a branch per category, and gains from the rows whose value is known
    c45: bool
    min_leaf: int
    every_column: bool  # find each column's best split, even if another column's is better


class LevelSearch(NamedTuple):
    """The open nodes of one level, and where their best splits are recorded."""

    entries: Ints
    slots: Ints
    bounds: Ints  # where each node's entries lie, in every column
    sums: Floats
    weights: Floats
    tolerances: Floats
    amounts: Floats
    n_log_n: Floats
    floors: Floats  # each node's best gain so far. Threads share it: any value in it is valid.
    found: Floats


@helper
def term(total: float, entropy: bool, weighted: bool, n_log_n: Floats) -> float:
    if not entropy:
        return total * total
    if weighted:
        return total * math.log2(total) if total > 0 else 0.0
    return n_log_n[unsigned(int(total))]  # type: ignore[no-any-return]


@helper
def purity(terms: float, weight: float, entropy: bool, weighted: bool, n_log_n: Floats) -> float:
    if entropy:
        return terms - term(weight, entropy, weighted, n_log_n)
    return terms / weight if weight > 0 else 0.0


@helper
def rise(total: float, amount: float, entropy: bool, weighted: bool, n_log_n: Floats) -> float:
    """What adding to a class's sum adds to its term."""
    if not entropy:
        return amount * (total + total + amount)
    return term(total + amount, entropy, weighted, n_log_n) - term(
        total, entropy, weighted, n_log_n
    )


@helper
def terms_of(sums: Floats, entropy: bool, weighted: bool, n_log_n: Floats) -> float:
    terms = 0.0
    for label in range(len(sums)):
        terms += term(sums[label], entropy, weighted, n_log_n)
    return terms


@helper
def purity_of(sums: Floats, weight: float, entropy: bool, weighted: bool, n_log_n: Floats) -> float:
    return purity(terms_of(sums, entropy, weighted, n_log_n), weight, entropy, weighted, n_log_n)


@helper
def information(part: float, whole: float) -> float:
    """A branch's share of the split information."""
    return -part / whole * math.log2(part / whole) if part > 0 else 0.0


@helper
def tally(entries: Ints, amounts: Floats, weighted: bool, sums: Floats) -> tuple[float, float]:
    """Fill `sums`. Returns the weight, and the most that these rows can add to a sum of squares."""
    n_classes = len(sums)
    for label in range(n_classes):
        sums[label] = 0.0
    if weighted or len(entries) < 8:
        weight = squares = first = second = 0.0
        for position in range(len(entries)):
            row, label = row_of(entries[position]), class_of(entries[position])
            row_weight, amount = (
                (amounts[row, WEIGHT], amounts[row, AMOUNT]) if weighted else (1.0, 1.0)
            )
            weight += row_weight
            squares += amount * amount / row_weight
            if n_classes > 2:
                sums[label] += amount
            else:  # adding in registers spares each row a wait for the last one's store
                first += amount * (1 - signed(label))
                second += amount * signed(label)
        sums[0] += first
        sums[n_classes - 1] += second
        return weight, squares
    # Eight classes are counted at once, a byte each, in a loop that compiles to vector code.
    for start in range(0, len(entries), 255):
        piece = entries[start : start + 255]
        for group in range(0, n_classes, 8):
            packed = 0
            for position in range(len(piece)):
                label = signed(class_of(piece[position])) - group
                packed += 1 << ((label & 7) << 3) if 0 <= label < 8 else 0
            for label in range(group, min(group + 8, n_classes)):
                sums[label] += (packed >> ((label & 7) << 3)) & 255
    return float(len(entries)), float(len(entries))
