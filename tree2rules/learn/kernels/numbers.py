"""The best cut of each number column, at every node of a level."""

import math

from tree2rules.core.jit import helper, kernel, unsigned
from tree2rules.core.tree import Floats, Ints
from tree2rules.learn.kernels.criteria import (
    AMOUNT,
    CUT,
    GAIN,
    MISSING_SIDE,
    NO_SPLIT,
    SPLIT_INFO,
    WEIGHT,
    Method,
    information,
    purity,
    purity_of,
    tally,
    term,
)
from tree2rules.learn.kernels.entries import MISSING, RANK_SHIFT, class_of, row_of


@helper
def _scan(
    entries: Ints,
    first: int,
    last: int,
    left: Floats,
    left_weight: float,
    total: Floats,
    total_weight: float,
    floor: float,
    tolerance: float,
    amounts: Floats,
    entropy: bool,
    weighted: bool,
    n_log_n: Floats,
    moved: Floats,
) -> tuple[float, int, float]:
    """The best cut with `first` to `last` entries before it: its purity, place and left weight.

    Leaving rows out never adds impurity. So no cut within a block can beat what the rows on either
    side of the block allow, and most blocks are only counted.
    """
    best, best_cut, best_weight = NO_SPLIT, 0, 0.0
    block = max(min(max(len(entries) >> 6, 16), 248) & ~7, len(total))
    left_terms = right_terms = 0.0
    for label in range(len(total)):
        left_terms += term(left[label], entropy, weighted, n_log_n)
        right_terms += term(total[label] - left[label], entropy, weighted, n_log_n)
    for start in range(0, last, block):
        end = min(start + block, last)
        if last > 2 * block:
            weight, squares = tally(entries[start:end], amounts, weighted, moved)
            next_left = next_right = 0.0
            for label in range(len(total)):
                after = left[label] + moved[label]
                next_left += term(after, entropy, weighted, n_log_n)
                next_right += term(total[label] - after, entropy, weighted, n_log_n)
            right_weight = total_weight - left_weight - weight
            bound = 0.0 if entropy else squares
            bound += purity(left_terms, left_weight, entropy, weighted, n_log_n)
            bound += purity(next_right, right_weight, entropy, weighted, n_log_n)
            has_cut = (entries[start] ^ entries[end]) >> RANK_SHIFT != 0
            if not has_cut or bound + 4 * tolerance < max(floor, best):
                for label in range(len(total)):
                    left[label] += moved[label]
                left_terms, right_terms, left_weight = next_left, next_right, left_weight + weight
                continue
        for position in range(start, end):
            entry = entries[unsigned(position)]
            label, weight, amount = class_of(entry), 1.0, 1.0
            if weighted:
                weight, amount = amounts[row_of(entry), WEIGHT], amounts[row_of(entry), AMOUNT]
            before, rest = left[label], total[label] - left[label]
            left[label] = before + amount
            left_weight += weight
            left_terms += term(before + amount, entropy, weighted, n_log_n) - term(
                before, entropy, weighted, n_log_n
            )
            right_terms += term(rest - amount, entropy, weighted, n_log_n) - term(
                rest, entropy, weighted, n_log_n
            )
            score = purity(left_terms, left_weight, entropy, weighted, n_log_n)
            score += purity(right_terms, total_weight - left_weight, entropy, weighted, n_log_n)
            is_cut = (entry ^ entries[unsigned(position + 1)]) >> RANK_SHIFT != 0
            if (score > max(best + tolerance, floor)) & is_cut & (position + 1 >= first):
                best, best_cut, best_weight = score, position + 1, left_weight
    return best, best_cut, best_weight


@helper
def _rows_weighing(entries: Ints, least: float, start: int, step: int, amounts: Floats) -> int:
    rows, weight = 0, 0.0
    while rows < len(entries) and weight < least - 1e-6:
        weight += amounts[row_of(entries[start + rows * step]), WEIGHT]
        rows += 1
    return rows


@kernel
def search_numbers(
    columns: Ints,
    entries: Ints,
    slots: Ints,
    bounds: Ints,
    sums: Floats,
    weights: Floats,
    tolerances: Floats,
    amounts: Floats,
    n_log_n: Floats,
    method: Method,
    floors: Floats,
    found: Floats,
    scratch: Floats,
) -> None:
    """`floors` holds each node's best gain so far. Threads share it: any value in it is valid."""
    left, total, missing, moved = scratch[0], scratch[1], scratch[2], scratch[3]
    entropy = method.entropy
    for column in columns:
        for node in range(len(weights)):
            rows = entries[slots[column]][bounds[node] : bounds[node + 1]]
            weight, tolerance = weights[node], tolerances[node]
            weighted = method.weighted or weight != len(rows)
            n_known = len(rows)
            while n_known and rows[n_known - 1] >= MISSING:
                n_known -= 1
            known, n_missing = rows[:n_known], len(rows) - n_known
            missing_weight = tally(rows[n_known:], amounts, weighted, missing)[0]
            for label in range(len(total)):
                total[label] = sums[node, label] - (missing[label] if method.multiway else 0.0)
            total_weight = weight - (missing_weight if method.multiway else 0.0)
            base = purity_of(total, total_weight, entropy, weighted, n_log_n)

            best, cut, side, left_weight = NO_SPLIT, 0, 0, 0.0
            placeable = 0 if method.multiway else n_missing
            # Missing rows join the right side (1) or the left (0), or stand alone (2).
            for trial in range(3 if placeable else 1):
                on_left = trial > 0
                first = max(method.min_leaf - (placeable if on_left else 0), 1)
                last = n_known - max(method.min_leaf - (0 if on_left else placeable), 1)
                if method.c45:
                    least = max(min(0.1 * total_weight / len(total), 25.0), method.min_leaf)
                    first = _rows_weighing(known, least, 0, 1, amounts)
                    last = n_known - _rows_weighing(known, least, n_known - 1, -1, amounts)
                for label in range(len(total)):
                    left[label] = missing[label] if on_left else 0.0
                score, place, share = NO_SPLIT, n_known, weight - missing_weight
                if trial == 2 and min(n_known, n_missing) >= method.min_leaf:
                    for label in range(len(total)):
                        moved[label] = total[label] - missing[label]
                    score = purity_of(missing, missing_weight, entropy, weighted, n_log_n)
                    score += purity_of(moved, share, entropy, weighted, n_log_n)
                elif trial < 2 and 0 < first <= last and (known[0] ^ known[-1]) >> RANK_SHIFT:
                    floor = NO_SPLIT if method.every_column else floors[node] + base - 2 * tolerance
                    start = missing_weight if on_left else 0.0
                    score, place, share = _scan(
                        known, first, last, left, start, total, total_weight, floor, tolerance,
                        amounts, entropy, weighted, n_log_n, moved,
                    )  # fmt: skip
                if method.c45 and score > NO_SPLIT:
                    n_cuts = 0
                    for position in range(first, last + 1):
                        before = known[unsigned(position - 1)]
                        n_cuts += (before ^ known[unsigned(position)]) >> RANK_SHIFT != 0
                    score -= math.log2(n_cuts)  # the cost of naming one cut among them
                    score = score if score > base + tolerance else NO_SPLIT
                if score > best + tolerance:
                    best, cut, side, left_weight = score, place, int(trial != 1), share

            found[GAIN, column, node] = best - base
            found[CUT, column, node] = cut
            found[MISSING_SIDE, column, node] = side
            if best - base > floors[node]:
                floors[node] = best - base
            if method.every_column:
                found[SPLIT_INFO, column, node] = (
                    information(left_weight, weight)
                    + information(total_weight - left_weight, weight)
                    + information(weight - total_weight, weight)
                )
