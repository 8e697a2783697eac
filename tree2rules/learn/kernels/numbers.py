"""The best cut of each number column, at every node of a level."""

import math
from typing import NamedTuple

from tree2rules.core.tree import Floats, Ints
from tree2rules.learn.kernels.criteria import (
    AMOUNT,
    CUT,
    GAIN,
    MISSING_SIDE,
    NO_SPLIT,
    SPLIT_INFO,
    WEIGHT,
    LevelSearch,
    Method,
    information,
    purity,
    rise,
    tally,
    term,
    terms_of,
)
from tree2rules.learn.kernels.entries import RANK_SHIFT, class_of, end_of_known, row_of
from tree2rules.runtime.jit import helper, kernel, unsigned

_BITS_IN_A_NAT = 1 / math.log(2)


class _Sides(NamedTuple):
    """The two sides before any row has moved from the right to the left."""

    left: Floats
    left_weight: float
    left_terms: float
    right_terms: float
    total: Floats
    total_weight: float
    unsplit: float  # the purity of both together


@helper
def _chi_square(left: Floats, left_weight: float, total: Floats, total_weight: float) -> float:
    """Pearson's. A cut never gains more entropy than this, in nats, and it needs no logarithm."""
    share, squares = left_weight / total_weight, 0.0
    for label in range(len(total)):
        excess = left[label] - total[label] * share
        squares += excess * (excess / max(total[label], 1e-300))
    return squares / max(share * (1 - share), 1e-300)


@helper
def _scan(
    entropy: bool,
    weighted: bool,
    entries: Ints,
    first: int,
    last: int,
    sides: _Sides,
    floor: float,
    tolerance: float,
    amounts: Floats,
    n_log_n: Floats,
    moved: Floats,
) -> tuple[float, int, float]:
    """The best cut with `first` to `last` entries before it: its purity, place and left weight.

    Leaving rows out never adds impurity. So no cut within a block can beat what the rows on either
    side of the block allow, and most blocks of a large node are only counted.
    """
    left, left_weight, left_terms, right_terms, total, total_weight, unsplit = sides
    best, best_cut, best_weight = NO_SPLIT, 0, 0.0
    block = max(min(max(len(entries) >> 6, 16), 248) & ~7, len(total))
    # With many classes a bound costs more and rules out less, so it pays only on larger nodes.
    by_blocks = last > (2 * block if entropy else max(12 * block, 50 * len(total) * len(total)))
    only_at_cuts = entropy and weighted and len(total) <= 4  # logarithms are dear
    end = 0
    while end < last:
        start, end = end, min(end + block, last) if by_blocks else last
        if by_blocks:
            weight, squares = tally(entries[start:end], amounts, weighted, moved)
            bound = NO_SPLIT
            next_left = next_right = 0.0
            if (entries[start] ^ entries[end]) >> RANK_SHIFT or not only_at_cuts:
                if only_at_cuts:
                    left_terms = terms_of(left, entropy, weighted, n_log_n)
                for label in range(len(total)):
                    after = left[label] + moved[label]
                    next_left += term(after, entropy, weighted, n_log_n)
                    next_right += term(total[label] - after, entropy, weighted, n_log_n)
            if (entries[start] ^ entries[end]) >> RANK_SHIFT:
                right_weight = total_weight - left_weight - weight
                bound = 0.0 if entropy else squares
                bound += purity(left_terms, left_weight, entropy, weighted, n_log_n)
                bound += purity(next_right, right_weight, entropy, weighted, n_log_n)
            if bound + 4 * tolerance <= floor:
                for label in range(len(total)):
                    left[label] += moved[label]
                left_terms, right_terms, left_weight = next_left, next_right, left_weight + weight
                continue
        for position in range(start, end):
            entry = entries[unsigned(position)]
            label, weight, amount = class_of(entry), 1.0, 1.0
            if weighted:
                weight, amount = amounts[row_of(entry), WEIGHT], amounts[row_of(entry), AMOUNT]
            before = left[label]
            left[label] = before + amount
            left_weight += weight
            right_weight = total_weight - left_weight
            if not only_at_cuts:
                left_terms += rise(before, amount, entropy, weighted, n_log_n)
                right_terms += rise(total[label] - before, -amount, entropy, weighted, n_log_n)
            elif (entry ^ entries[unsigned(position + 1)]) >> RANK_SHIFT:
                most = _chi_square(left, left_weight, total, total_weight) * _BITS_IN_A_NAT
                if unsplit + most + tolerance < floor:
                    continue
                left_terms = right_terms = 0.0
                for label in range(len(total)):
                    left_terms += term(left[label], entropy, weighted, n_log_n)
                    right_terms += term(total[label] - left[label], entropy, weighted, n_log_n)
            else:
                continue
            if not entropy:  # the test below, multiplied out, to spare most rows two divisions
                scaled = left_terms * right_weight + right_terms * left_weight
                if not scaled > floor * (left_weight * right_weight):
                    continue
            score = purity(left_terms, left_weight, entropy, weighted, n_log_n)
            score += purity(right_terms, right_weight, entropy, weighted, n_log_n)
            is_cut = (entry ^ entries[unsigned(position + 1)]) >> RANK_SHIFT != 0
            if (score > floor) & is_cut & (position + 1 >= first):
                best, best_cut, best_weight = score, position + 1, left_weight
                floor = best + tolerance
    return best, best_cut, best_weight


@helper
def _rows_weighing(entries: Ints, least: float, start: int, step: int, amounts: Floats) -> int:
    rows, weight = 0, 0.0
    while rows < len(entries) and weight < least - 1e-6:
        weight += amounts[row_of(entries[start + rows * step]), WEIGHT]
        rows += 1
    return rows


@kernel
def search_numbers(columns: Ints, level: LevelSearch, method: Method, scratch: Floats) -> None:
    entries, slots, bounds, sums, weights, tolerances, amounts, n_log_n, floors, found = level
    left, known_sums, missing, moved = scratch[0], scratch[1], scratch[2], scratch[3]
    entropy = method.entropy
    for node in range(len(weights)):
        weight, tolerance = weights[node], tolerances[node]
        weighted = method.weighted or weight != bounds[node + 1] - bounds[node]
        all_terms = terms_of(sums[node], entropy, weighted, n_log_n)
        whole = purity(all_terms, weight, entropy, weighted, n_log_n)
        for column in columns:
            rows = entries[unsigned(slots[column])][bounds[node] : bounds[node + 1]]
            found[GAIN, column, node] = NO_SPLIT
            if not (rows[0] ^ rows[-1]) >> RANK_SHIFT:
                continue
            n_known = end_of_known(rows)
            known, n_missing, missing_weight = rows[:n_known], len(rows) - n_known, 0.0
            total, total_weight, total_terms, base = sums[node], weight, all_terms, whole
            if n_missing:
                missing_weight = tally(rows[n_known:], amounts, weighted, missing)[0]
                for label in range(len(total)):
                    known_sums[label] = total[label] - missing[label]
                known_terms = terms_of(known_sums, entropy, weighted, n_log_n)
                if method.multiway:
                    total, total_weight, total_terms = (
                        known_sums,
                        weight - missing_weight,
                        known_terms,
                    )
                    base = purity(total_terms, total_weight, entropy, weighted, n_log_n)

            best, cut, side, left_weight = NO_SPLIT, 0, 0, 0.0
            placeable = 0 if method.multiway else n_missing
            # Missing rows join the right side (trial 0) or the left (1), or stand alone (2).
            for trial in range(3 if placeable else 1):
                first = max(method.min_leaf - (placeable if trial else 0), 1)
                last = n_known - max(method.min_leaf - (0 if trial else placeable), 1)
                if method.c45:
                    least = max(min(0.1 * total_weight / len(total), 25.0), method.min_leaf)
                    first = _rows_weighing(known, least, 0, 1, amounts)
                    last = n_known - _rows_weighing(known, least, n_known - 1, -1, amounts)
                sides = _Sides(left, 0.0, 0.0, total_terms, total, total_weight, base)
                for label in range(len(total)):
                    left[label] = missing[label] if trial else 0.0
                if trial:
                    terms = terms_of(missing, entropy, weighted, n_log_n)
                    sides = _Sides(
                        left, missing_weight, terms, known_terms, total, total_weight, base
                    )
                score, place, share = NO_SPLIT, n_known, weight - missing_weight
                floor = NO_SPLIT if method.every_column else floors[node] + base - 2 * tolerance
                cost = 0.0
                if method.c45:  # it pays for naming one cut among them all
                    n_cuts = 0
                    for position in range(max(first, 1), last + 1):
                        before = known[unsigned(position - 1)]
                        n_cuts += (before ^ known[unsigned(position)]) >> RANK_SHIFT != 0
                    cost = math.log2(max(n_cuts, 1))
                    floor = base + cost + tolerance
                if trial == 2 and min(n_known, n_missing) >= method.min_leaf:
                    score = purity(sides.left_terms, missing_weight, entropy, weighted, n_log_n)
                    score += purity(known_terms, share, entropy, weighted, n_log_n)
                elif trial < 2 and 0 < first <= last:
                    task = known, first, last, sides, floor, tolerance, amounts, n_log_n, moved
                    # Constant flags let the compiler make a loop for each case.
                    if entropy and weighted:
                        score, place, share = _scan(True, True, *task)
                    elif entropy:
                        score, place, share = _scan(True, False, *task)
                    elif weighted:
                        score, place, share = _scan(False, True, *task)
                    else:
                        score, place, share = _scan(False, False, *task)
                score -= cost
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
