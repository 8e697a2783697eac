"""What training or pruning found on the way to a model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from tree2rules.core.sheet import Sheet

if TYPE_CHECKING:  # these would load numba
    from tree2rules.learn.explain import Choice
    from tree2rules.learn.fit import Estimate
    from tree2rules.learn.pruning.cost_complexity import Curve


@dataclass(frozen=True)
class Notes:
    method: str
    pruning: str
    n_rows: int
    unpruned_leaves: int
    curve: "Curve | None" = None
    choices: Sequence["Choice"] = ()  # with explain=True: each split of the unpruned tree
    estimate: "Estimate | None" = None  # with estimate=True
    simplification: Any = None  # after simplify: a report of what was gained and lost

    @property
    def pruning_table(self) -> Sheet | None:
        """Size against error, if cost-complexity pruning chose its own alpha."""
        if (curve := self.curve) is None or curve.error is None:
            return None
        training = curve.training_error
        rows = [
            (
                curve.alphas.item(n),
                int(curve.leaves[n]),
                None if training is None else max(training.item(n), 0.0),
                curve.error.item(n),
                "*" if n == curve.best else "",
            )
            for n in reversed(range(len(curve.alphas)))
        ]
        columns = ("alpha", "leaves", "training_error", "held_out_error", "chosen")
        formats = {} if training is None else dict.fromkeys(columns[2:4], ".4f")
        return Sheet(columns, rows, f"Errors on {curve.n_tested:,} held-out rows", formats)
