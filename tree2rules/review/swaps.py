"""Swap sets: who is now treated differently, and how often they turn out to be of a class."""

from collections import Counter
from typing import Any

from numpy.typing import NDArray

from tree2rules.core.errors import OptionError, option
from tree2rules.data.examples import labels_of
from tree2rules.data.table import Table
from tree2rules.learn.cutoff import class_position
from tree2rules.logic.changes import same_outcome
from tree2rules.reports import ReportTable

_MOST_PAIRS = 400


def swap_sets(
    table: Table, target: Any, positive: Any, old: NDArray[Any], new: NDArray[Any]
) -> ReportTable:
    """The outcomes need not be classes. Rows that stay come last, to compare with."""
    if isinstance(target, str) and target not in table.names and target == "prediction":
        raise OptionError(f"name the column of true outcomes with {option('target')}")
    truth, labels = labels_of(table, target)
    position = class_position(truth, positive)
    pairs = list(zip(old.tolist(), new.tolist(), strict=True))
    rows = Counter(pairs)
    known = Counter(pair for pair, label in zip(pairs, labels == labels, strict=True) if label)
    hits = Counter(pair for pair, label in zip(pairs, labels == position, strict=True) if label)
    ordered = sorted(rows, key=lambda pair: (same_outcome(*pair), -rows[pair]))[:_MOST_PAIRS]
    lines = [
        (*pair, rows[pair], hits[pair], hits[pair] / known[pair] if known[pair] else None)
        for pair in ordered
    ]
    label = truth.classes[position]
    return ReportTable(
        ("old", "new", "rows", f"n_{label}", "rate"),
        lines,
        f"Swap sets, with the rate of {label}",
        {"rate": ".1%"},
    )
