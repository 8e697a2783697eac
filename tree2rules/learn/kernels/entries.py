"""A column as sorted entries: one int64 per row, holding its rank, class and number.

A scan for the best split then reads nothing but one array, in sequence.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tree2rules.core.tree import Flags, Floats, Ints
from tree2rules.runtime.jit import helper, kernel, prefetch, unsigned

CLASS_SHIFT, RANK_SHIFT = 27, 37
ROW_MASK = (1 << CLASS_SHIFT) - 1
MISSING_RANK = (1 << 26) - 1  # sorts last. A category's rank is its code.
MISSING = MISSING_RANK << RANK_SHIFT
MOST_ROWS = MISSING_RANK - 1

_LARGEST = (1 << 63) - 1
_ROWS_AT_ONCE = 256  # few enough to stay in the cache while each column is read


@helper
def class_of(entry: int) -> Any:
    return unsigned((entry >> CLASS_SHIFT) & ((1 << (RANK_SHIFT - CLASS_SHIFT)) - 1))


@helper
def row_of(entry: int) -> Any:
    return unsigned(entry & ROW_MASK)


@helper
def end_of_run(rows: Ints, start: int) -> int:
    """Where the entries of the next category begin."""
    rank, low, high = rows[start] >> RANK_SHIFT, start + 1, len(rows)
    if rows[-1] >> RANK_SHIFT == rank:
        return high
    while low < high:
        middle = (low + high) >> 1
        is_same = rows[unsigned(middle)] >> RANK_SHIFT == rank
        low, high = (middle + 1 if is_same else low), (high if is_same else middle)
    return low


@helper
def end_of_known(rows: Ints) -> int:
    end = len(rows)
    while end and rows[end - 1] >= MISSING:
        end -= 1
    return end


@helper
def sort_key(value: float) -> Any:
    """An integer that sorts as the float does, with NaN last."""
    bits = np.float64(value + 0.0).view(np.int64)
    return _LARGEST if value != value else bits ^ ((bits >> 63) & _LARGEST)


@helper
def shell_sort(keys: Ints) -> None:
    gap = len(keys)
    while gap > 1:
        gap = max(gap * 5 // 11, 1)
        for position in range(gap, len(keys)):
            key, place = keys[position], position
            while place >= gap and keys[place - gap] > key:
                keys[place] = keys[place - gap]
                place -= gap
            keys[place] = key


@kernel
def pack_keys(
    cells: Floats,
    row_stride: int,
    column_stride: int,
    rows: Ints,
    row_bits: int,
    first: int,
    last: int,
    entries: Ints,
    is_whole: Flags,
) -> None:
    """Sort keys whose low bits are the row. NumPy sorts these far faster than it can argsort."""
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        for column in range(first, last):
            whole = True
            for position in range(start, min(start + _ROWS_AT_ONCE, len(rows))):
                row = rows[unsigned(position)]
                value = cells[unsigned(row * row_stride + column * column_stride)]
                whole &= not value > np.floor(value)
                key = sort_key(value) >> row_bits << row_bits
                entries[unsigned(column), unsigned(position)] = key | position
            is_whole[column] &= whole


@kernel
def rank_keys(
    cells: Floats,
    row_stride: int,
    column_stride: int,
    rows: Ints,
    row_bits: int,
    first: int,
    last: int,
    entries: Ints,
    n_codes: Ints,
    classes: NDArray[np.uint16],
) -> None:
    """Turn sorted keys into entries. Keys that tie are put in order by the bits they had lost."""
    mask, n_rows = (1 << row_bits) - 1, len(rows)
    for column in range(first, last):
        keys, rank, start = entries[column], -1, 0
        while start < n_rows:
            head, end = keys[unsigned(start)] >> row_bits, start + 1
            while end < n_rows and keys[unsigned(end)] >> row_bits == head:
                end += 1
            rank += 1
            if head == _LARGEST >> row_bits:
                rank = MISSING_RANK
            elif n_codes[column]:
                rank = int(cells[rows[keys[start] & mask] * row_stride + column * column_stride])
            elif end - start > 1:
                in_order = True
                for position in range(start, end):
                    row = keys[position] & mask
                    lost = sort_key(cells[rows[row] * row_stride + column * column_stride]) & mask
                    keys[position] = lost << row_bits | row
                    in_order &= position == start or keys[position - 1] < keys[position]
                if not in_order:
                    shell_sort(keys[start:end])
                head = keys[start] >> row_bits
            while start < end:
                key = keys[unsigned(start)]
                prefetch(classes, keys[unsigned(min(start + 32, n_rows - 1))] & mask)
                rank += key >> row_bits != head
                head, row = key >> row_bits, key & mask
                label = np.int64(classes[unsigned(row)])
                keys[unsigned(start)] = rank << RANK_SHIFT | label << CLASS_SHIFT | row
                start += 1
