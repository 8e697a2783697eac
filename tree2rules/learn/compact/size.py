"""How many leaves are worth reading."""

import numpy as np

from tree2rules.core.tree import Floats
from tree2rules.learn.compact.teaching import Teaching

_MOST_LEAVES = 50  # unless the user asks for more, or there are many classes
_TINY_PRICE = 0.005
_CLASS_PRICE = 2.5
_QUANTITY_PRICE = 0.4
_LEAST_PRICE = 0.001


def leaf_price(teaching: Teaching) -> float:
    """The share of what the teacher knows that a leaf must explain, to be worth reading.

    It falls as the rows grow more or cleaner, since finer detail can then be trusted.
    """
    sample, held_out = teaching.sample, teaching.held_out
    if held_out is None or sample.is_tiny:
        return _TINY_PRICE
    noise = max(1 - held_out.gains.cumsum().max(), 0) / sample.counts.sum()
    if not sample.n_classes:
        return float(max(_QUANTITY_PRICE * noise**0.75, _LEAST_PRICE))
    # With many classes, each leaf has a smaller part to explain.
    return float(max(_CLASS_PRICE * (noise / max(sample.n_classes - 1, 1)) ** 0.75, _LEAST_PRICE))


def best_size(curve: Floats, teaching: Teaching) -> int:
    """`curve` is the share of what the teacher knows that 1, 2, ... leaves explain."""
    curve = curve[: max(_MOST_LEAVES, 3 * teaching.sample.n_classes)]
    return 1 + int(np.argmax(curve - leaf_price(teaching) * np.arange(len(curve))))


def largest_useful(curve: Floats) -> int:
    return 1 + int(np.argmax(curve - 1e-5 * np.arange(len(curve))))


def price_near(curve: Floats, n_leaves: int) -> float:
    """What a leaf adds to a tree of about that size."""
    fewer, more = max(n_leaves * 3 // 4, 1), n_leaves + n_leaves // 4 + 1
    gained = curve[:more].max() - curve[:fewer].max()
    return max(float(gained / (more - fewer)), 1e-5)
