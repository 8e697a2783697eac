"""What training, pruning or simplifying found on the way to a model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tree2rules.reports import ReportTable

if TYPE_CHECKING:
    from tree2rules.learn.classic.explain import Choice
    from tree2rules.review.estimate import Estimate
    from tree2rules.review.simplify import Simplification


@dataclass(frozen=True)
class Notes:
    method: str = ""
    pruning: str = ""
    n_rows: int = 0
    unpruned_leaves: int = 0
    pruning_table: ReportTable | None = None  # size against error
    choices: Sequence["Choice"] = ()  # with explain=True: each split of the unpruned tree
    estimate: "Estimate | None" = None  # with estimate=True
    simplification: "Simplification | None" = None  # what simplify gained and lost
    remarks: Sequence[str] = ()
    cautions: Sequence[str] = ()  # remarks that are also given as notices
