"""Growing a least-squares tree on binned columns, best leaf first.

Each row has statistics: its weight, how many real rows it stands for, and its weighted targets,
padded to a multiple of four. A histogram holds their sums for every bin of every column.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tree2rules.core.tree import LEAF, Flags, Floats, Ints
from tree2rules.runtime.jit import (
    add_four,
    float_kernels,
    inlined,
    kernel,
    signed,
    subroutine,
    unsigned,
)

Bins = NDArray[np.uint16]
Rows = NDArray[np.int32]

WEIGHT, COUNT, FIRST_TARGET = 0, 1, 2  # places among a row's statistics
FREE_CATEGORIES = 3  # a split pays `category_price` for each one beyond these
_ROOT = 0
_EMPTY = 1e-9  # subtracting one histogram from another leaves weights that are not quite zero


class Columns(NamedTuple):
    by_row: Bins
    by_column: Bins
    starts: Ints  # of each column's bins in a histogram. Its last bin is for missing values.
    is_number: Flags
    candidates: Ints  # the columns that may be split


class Limits(NamedTuple):
    max_leaves: int
    max_depth: int
    min_rows: float
    min_gain: float
    category_price: float
    smoothing: float  # added to each side's weight, which shrinks small leaves toward zero


class Nodes(NamedTuple):
    """A tree in order of growth. A node's right child follows its left one."""

    column: Ints  # or LEAF
    left: Ints
    goes_left: Flags  # by node and bin
    sums: Floats
    gain: Floats
    depth: Ints
    begin: Ints  # of the node's stretch of `rows`
    end: Ints
    slot: Ints  # which histogram is the node's


class Scratch(NamedTuple):
    histograms: Floats
    flat_histograms: Floats  # the same memory
    spare_rows: Rows
    order: Ints
    keys: Floats
    side: Floats
    axis: Floats
    goes_left: Flags  # by column and bin, for the node being searched
    root_gains: Floats  # by column


@inlined
def _fill_histogram(
    columns: Columns, statistics: Floats, rows: Rows, begin: int, end: int, histogram: Floats
) -> None:
    """`histogram` is flat."""
    starts, width = columns.starts, statistics.shape[1]
    for place in range(starts[-1] * width):
        histogram[place] = 0.0
    candidates = columns.candidates
    # Two columns at a time, so that one need not wait for the bin that its last row added to.
    for index in range(0, len(candidates), 2):
        is_pair = index + 1 < len(candidates)
        one, other = candidates[index], candidates[index + is_pair]
        bins, other_bins = columns.by_column[one], columns.by_column[other]
        for block in range(0, width, 4):
            first, other_first = starts[one] * width + block, starts[other] * width + block
            for position in range(begin, end):
                row = rows[unsigned(position)]
                start = row * width + block
                add_four(histogram, first + bins[unsigned(row)] * width, statistics, start)
                if is_pair:
                    place = other_first + other_bins[unsigned(row)] * width
                    add_four(histogram, place, statistics, start)


@inlined
def _order_categories(histogram: Floats, size: int, total: Floats, scratch: Scratch) -> None:
    """Sort the bins along the axis on which their means differ most (Coppersmith et al., 1999)."""
    order, keys, axis = scratch.order, scratch.keys, scratch.axis
    for channel in range(FIRST_TARGET, len(total)):
        axis[channel] = 1.0 / (channel * channel)
    for _ in range(4):  # steps of power iteration
        for index in range(size):
            sums, key = histogram[order[index]], 0.0
            for channel in range(FIRST_TARGET, len(total)):
                key += axis[channel] * (
                    sums[channel] / sums[WEIGHT] - total[channel] / total[WEIGHT]
                )
            keys[index] = key
        length = 1e-300
        for channel in range(FIRST_TARGET, len(total)):
            axis[channel] = 0.0
            for index in range(size):
                axis[channel] += keys[index] * histogram[order[index], channel]
            length += abs(axis[channel])
        for channel in range(FIRST_TARGET, len(total)):
            axis[channel] /= length
    gap = size
    while gap > 1:  # Shell's sort, since a kernel cannot allocate
        gap = (gap + 1) // 3
        for index in range(gap, size):
            key, place, hole = keys[index], order[index], index
            while hole >= gap and keys[hole - gap] > key:
                keys[hole], order[hole] = keys[hole - gap], order[hole - gap]
                hole -= gap
            keys[hole], order[hole] = key, place


@inlined
def _gain(side: Floats, total: Floats, limits: Limits) -> float:
    """The squared error that two sides explain, or nothing if either is too small."""
    rest = total[WEIGHT] - side[WEIGHT]
    if min(side[COUNT], total[COUNT] - side[COUNT]) < limits.min_rows or rest < _EMPTY:
        return 0.0
    left = right = 0.0
    for channel in range(FIRST_TARGET, len(total)):
        on_left = side[unsigned(channel)]
        on_right = total[unsigned(channel)] - on_left
        left, right = left + on_left * on_left, right + on_right * on_right
    return left / (side[WEIGHT] + limits.smoothing) + right / (rest + limits.smoothing)  # type: ignore[no-any-return]


@subroutine
def _split_column(
    histogram: Floats,
    is_number: bool,
    total: Floats,
    limits: Limits,
    scratch: Scratch,
    to_beat: float,
    goes_left: Flags,
) -> float:
    """The gain of one column's best split. If it is above `to_beat`, `goes_left` is filled in."""
    order, side, width = scratch.order, scratch.side, len(total)
    missing, size = len(histogram) - 1, signed(0)  # a plain 0 would be compiled for apart
    has_gaps = is_number and histogram[missing, WEIGHT] > _EMPTY
    for place in range(len(histogram) - is_number):
        order[unsigned(size)] = place
        size += histogram[place, WEIGHT] > _EMPTY
    if not is_number:
        _order_categories(histogram, size, total, scratch)
    best, last, gaps_go_left = 0.0, 0, False
    for with_gaps in range(1 + has_gaps):
        for channel in range(width):
            side[channel] = histogram[missing, channel] * with_gaps
        for index in range(size):
            for block in range(0, width, 4):
                add_four(side, block, histogram, order[index] * width + block)
            gain = _gain(side, total, limits)
            if gain > best * (1 + 1e-12):
                best, last, gaps_go_left = gain, index, with_gaps == 1
    for channel in range(FIRST_TARGET, width):
        best -= total[channel] * total[channel] / (total[WEIGHT] + limits.smoothing)
    if not is_number:
        best -= limits.category_price * max(0, size - FREE_CATEGORIES)
    if best <= to_beat:
        return best
    left_weight = 0.0
    for index in range(last + 1):
        left_weight += histogram[order[index], WEIGHT]
    # A cut goes in the middle of its gap. Other bins without rows join the heavier side.
    cut = (order[last] + order[last + 1] - 1) // 2 if last + 1 < size else missing - 1
    for place in range(len(histogram)):
        is_cut = is_number and place < missing
        goes_left[place] = place <= cut if is_cut else 2 * left_weight > total[WEIGHT]
    for index in range(0 if is_number else size):
        goes_left[order[index]] = index <= last
    if has_gaps:
        goes_left[missing] = gaps_go_left
    return best


@inlined
def _find_split(
    columns: Columns, limits: Limits, nodes: Nodes, scratch: Scratch, node: int, is_full: bool
) -> None:
    """Fill in the node's sums and, unless the tree is full, its best split.

    At the root, each column's own best split and gain are left in `scratch` too.
    """
    histogram, total = scratch.histograms[nodes.slot[node]], nodes.sums[node]
    starts, first = columns.starts, columns.candidates[0]
    for channel in range(len(total)):
        total[channel] = 0.0
        for place in range(starts[first], starts[first + 1]):
            total[channel] += histogram[place, channel]
    best, best_gain = LEAF, limits.min_gain
    if not is_full and nodes.depth[node] < limits.max_depth and total[COUNT] >= 2 * limits.min_rows:
        for column in columns.candidates:
            bins, to_beat = histogram[starts[column] : starts[column + 1]], best_gain * (1 + 1e-9)
            least = limits.min_gain if node == _ROOT else to_beat
            sides = scratch.goes_left[column]
            gain = _split_column(
                bins, columns.is_number[column], total, limits, scratch, least, sides
            )
            if node == _ROOT:
                scratch.root_gains[column] = gain
            if gain > to_beat:
                best, best_gain = column, gain
    nodes.column[node], nodes.left[node], nodes.gain[node] = best, 0, best_gain
    for place in range(0 if best == LEAF else starts[best + 1] - starts[best]):
        nodes.goes_left[node, place] = scratch.goes_left[best, place]


@inlined
def _partition(bins: Bins, goes_left: Flags, rows: Rows, begin: int, end: int, spare: Rows) -> int:
    """Move the rows that go left to the front, in order, and return where they end."""
    middle, n_right = begin, 0
    for position in range(begin, end):
        row = rows[unsigned(position)]
        is_left = goes_left[bins[unsigned(row)]]
        rows[unsigned(middle)] = spare[unsigned(n_right)] = row
        middle += is_left
        n_right += not is_left
    for position in range(n_right):
        rows[unsigned(middle + position)] = spare[position]
    return middle


@kernel
def grow_tree(
    columns: Columns, statistics: Floats, rows: Rows, limits: Limits, nodes: Nodes, scratch: Scratch
) -> int:
    """Fill in `nodes`, and return how many there are. `rows` are left in order of their leaves."""
    histograms, begin, end, slot = scratch.flat_histograms, nodes.begin, nodes.end, nodes.slot
    begin[0], end[0], slot[0], nodes.depth[0] = 0, len(rows), 0, 0
    size, left, small, parent = 1, signed(0), 0, 0
    for n_leaves in range(1, limits.max_leaves + 1):
        # Only the smaller child is summed. The other's histogram is what is left of the parent's.
        part, rest = histograms[slot[small]], histograms[slot[parent]]
        _fill_histogram(columns, statistics, rows, begin[small], end[small], part)
        for place in range(columns.starts[-1] * statistics.shape[1] if small != _ROOT else 0):
            rest[place] -= part[place]
        is_full = n_leaves == limits.max_leaves
        for node in range(left, size):  # the root is always searched, for each column's best split
            _find_split(columns, limits, nodes, scratch, node, is_full and node != _ROOT)
        parent, best = -1, 0.0
        for node in range(size):
            if not nodes.left[node] and nodes.column[node] != LEAF and nodes.gain[node] > best:
                parent, best = node, nodes.gain[node]
        if parent < 0 or is_full:
            break
        bins = columns.by_column[nodes.column[parent]]
        middle = _partition(
            bins, nodes.goes_left[parent], rows, begin[parent], end[parent], scratch.spare_rows
        )
        nodes.left[parent] = left = size
        begin[left], end[left] = begin[parent], middle
        begin[left + 1], end[left + 1] = middle, end[parent]
        nodes.depth[left] = nodes.depth[left + 1] = nodes.depth[parent] + 1
        small = left + (middle - begin[parent] > end[parent] - middle)
        slot[small], slot[2 * left + 1 - small] = n_leaves, slot[parent]
        size += 2
    for node in range(size):
        if not nodes.left[node]:
            nodes.column[node] = LEAF
    return size


@kernel
def descend(
    by_column: Bins, column: Ints, left: Ints, goes_left: Flags, top: int, reached: Rows
) -> None:
    """Find each row's leaf under the node `top`. Children must come after their parents.

    One pass for each split costs less than following each row, whose branches cannot be predicted.
    """
    for row in range(len(reached)):
        reached[row] = top
    for node in range(top, len(column)):
        if column[node] == LEAF:
            continue
        bins, sides, right = by_column[column[node]], goes_left[node], np.int32(left[node] + 1)
        for row in range(len(reached)):
            child = np.int32(right - sides[bins[row]])
            reached[row] = child if reached[row] == np.int32(node) else reached[row]


@float_kernels
def add_by_leaf(leaves: Rows, lines: Floats, sums: Floats) -> None:
    for line in range(len(lines)):
        for row in range(len(leaves)):
            sums[line, unsigned(leaves[row])] += lines[line, row]
