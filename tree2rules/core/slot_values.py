"""What each slot of a router holds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tree2rules.core.tree import Floats, Ints


@dataclass(frozen=True, eq=False)
class SlotValues:
    """Arrays with a row for each slot."""

    outcome: NDArray[Any]  # a class's position, a quantity, or a row of points
    counts: Ints
    weights: Floats | None = None
    given_names: Sequence[str] | None = None
    # Where a sum has decided, each row of data is a slot, with its own scores and probabilities.
    scores: Floats | None = None
    given_probabilities: Floats | None = None

    @cached_property
    def names(self) -> Sequence[str]:
        return self.given_names or [str(number + 1) for number in range(len(self.outcome))]

    @cached_property
    def probabilities(self) -> Floats:
        """Class shares. A rule that no counted row reached is certain of its outcome."""
        if self.given_probabilities is not None:
            return self.given_probabilities
        shares = (self.counts if self.weights is None else self.weights).astype(np.float64)
        uncounted = shares.sum(axis=1) == 0
        shares[uncounted, self.outcome[uncounted].astype(np.int64)] = 1
        return shares / shares.sum(axis=1, keepdims=True)  # type: ignore[no-any-return]
