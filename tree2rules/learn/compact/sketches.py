"""A few random mixtures of many targets, in which splits can be sought at a fraction of the cost.

They keep squared errors on average. Leaves use the real targets.
"""

from functools import cache

import numpy as np

from tree2rules.core.tree import Floats

_MOST_TARGETS = 30


def sketched(targets: Floats) -> Floats:
    """`targets` has a line for each. A few are left as they are."""
    if len(targets) <= _MOST_TARGETS:
        return targets
    return _mixtures(len(targets)).astype(targets.dtype) @ targets


@cache
def _mixtures(n_targets: int) -> Floats:
    signs = np.random.default_rng(0).choice([-1.0, 1.0], (_MOST_TARGETS, n_targets))
    return signs / _MOST_TARGETS**0.5  # type: ignore[no-any-return]
