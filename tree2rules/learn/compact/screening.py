"""Narrowing a wide table to the columns that a small model could have any use for."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from tree2rules.core.tree import Ints
from tree2rules.data.examples import Examples
from tree2rules.learn.grow import Grower
from tree2rules.learn.settings import Growth

MOST_COLUMNS = 100
_TREES = 4


def screened(real: Examples, growth: Growth, also: Iterable[int] = ()) -> tuple[Examples, Ints]:
    """The columns that gain most in a few random trees, and their positions in the whole table."""
    features = real.schema.features
    if len(features) <= MOST_COLUMNS:
        return real, np.arange(len(features))
    gains = np.zeros(len(features) + 1)  # the last is for leaves
    for seed in range(_TREES):
        own = Growth(
            "cart", "entropy", max_leaves=200, threads=growth.threads, column_share=0.6, seed=seed
        )
        fitted = Grower(real, own).grow()
        np.add.at(gains, fitted.tree.feature, fitted.saved_by_split(fitted.impurity("entropy")))
    kept = np.array(
        sorted({*np.argsort(-gains[:-1], kind="stable")[:MOST_COLUMNS].tolist(), *also})
    )
    schema = replace(real.schema, features=tuple(features[position] for position in kept))
    return replace(real, schema=schema, matrix=real.matrix[:, kept]), kept
