"""What the user should know about a small tree, in words and in a table."""

import numpy as np

from tree2rules.core.errors import option
from tree2rules.learn.compact.constraints import Constraints
from tree2rules.learn.compact.sample import MOST_TINY_ROWS
from tree2rules.learn.compact.small_tree import SmallTree
from tree2rules.reports import ReportTable

NOTHING_FOUND = (
    "nothing was found: no pattern held on rows kept out of training, so one rule answers for all"
)
_WORTH_SAYING = 0.005  # of the squared error


def cautions_on(found: SmallTree) -> list[str]:
    n_rows, cautions = int(found.predictor.values.counts.sum()), []
    if not found.has_signal:
        forced = "no pattern held on rows kept out of training, so only the first split is made"
        cautions.append(NOTHING_FOUND if len(found.predictor.outcomes) == 1 else forced)
    if n_rows <= MOST_TINY_ROWS:
        cautions.append(
            f"so few rows prove little: rules that fit these {n_rows} may fail on others"
        )
    return cautions


def on_more_leaves(found: SmallTree, constraints: Constraints) -> list[str]:
    """For a quantity, whose R² is the measure that the held-out rows were scored by."""
    predictor, held_out = found.predictor, found.held_out
    is_limited = constraints.monotone or constraints.max_depth is not None
    if (
        held_out is None
        or is_limited
        or not (predictor.schema.target.is_quantity and found.has_signal)
    ):
        return []
    gains, n_leaves = held_out.gains, len(predictor.outcomes)
    extra = np.append(0, gains[n_leaves - 1 :].cumsum())
    if extra.max() < _WORTH_SAYING:
        return ["More rules would add little on new rows."] if len(extra) > 1 else []
    size = n_leaves + int(np.argmax(extra >= 0.9 * extra.max()))
    gain = extra[size - n_leaves]
    return [f"With {option('max_leaves', size)}, R² on new rows would be about {gain:.2f} higher."]


def size_table(found: SmallTree) -> ReportTable | None:
    if (held_out := found.held_out) is None:
        return None
    n_leaves = len(found.predictor.outcomes)
    n_splits = max(len(np.trim_zeros(held_out.training_gains, "b")), n_leaves - 1)
    training, unseen = (
        1 - np.append(0, gains.cumsum()) for gains in (held_out.training_gains, held_out.gains)
    )
    sizes = np.unique(
        np.append(np.rint(np.geomspace(1, n_splits + 1, 16)), n_leaves).astype(np.int64)
    )
    rows = [
        (size, max(training.item(size - 1), 0.0), unseen.item(size - 1), "*" * (size == n_leaves))
        for size in sizes[sizes <= len(unseen)].tolist()
    ]
    columns = ("leaves", "training_error", "held_out_error", "chosen")
    title = f"Squared error of greedy trees on {held_out.n_rows:,} held-out rows; one leaf has 1"
    return ReportTable(columns, rows, title, dict.fromkeys(columns[1:3], ".4f"))
