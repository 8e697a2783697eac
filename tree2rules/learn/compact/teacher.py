"""A larger and smoother table to learn from: the real rows and blends, labelled by a forest.

A small model that is searched hard will fit the noise of a small table. Fitted to the forest's
opinion of many more rows, it can be searched as hard as time allows.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tree2rules.core.schema import Feature
from tree2rules.core.tree import Floats, Ints
from tree2rules.data.examples import Examples
from tree2rules.learn.columns import in_parallel
from tree2rules.learn.fitted import leaves_of
from tree2rules.learn.grow import Grower
from tree2rules.learn.kernels.conditions import Values, add_votes
from tree2rules.learn.settings import Growth

# These were chosen once, on the twelve tables of docs/benchmarks.md taken together.
_TREES, _FEWER_TREES, _MANY_ROWS = 32, 18, 3000  # more rows steady a forest as more trees do
_COLUMN_SHARE = 0.6
_BLENDS = 18_000
_MOST_BLENDED_CELLS = 4_000_000
_SHARE_TAKEN = 0.4  # of a blend's cells, from the other row
_OWN_LABEL = 0.2  # of a real row's label. The rest is the vote of the trees that did not see it.


@dataclass(frozen=True, eq=False)
class Lesson:
    examples: Examples  # the real rows first. Each is labelled with its likeliest class.
    worth: Values  # for each class and row: the share of all weight that this answer gets right
    n_real: int

    @property
    def features(self) -> tuple[Feature, ...]:
        return self.examples.schema.features


def prepare_lesson(real: Examples, growth: Growth) -> Lesson:
    generator, n_real = np.random.default_rng(0), real.n_rows
    n_blends = min(_BLENDS, _MOST_BLENDED_CELLS // real.matrix.shape[1])
    source = generator.permutation(n_real)[np.arange(n_blends) % n_real]
    matrix = np.concatenate([real.matrix, _blended(real, source, generator)])
    votes = np.zeros((len(matrix), len(real.schema.target.classes)), np.float32)
    own = np.arange(n_real), real.targets
    votes[own] = 1e-3  # for a row that every tree has seen
    by_class, by_row = _factors(real)
    for shares, leaves in _forest(replace(real, weights=None), by_row, growth, matrix):
        add_votes(shares, leaves, votes)
    votes /= votes.sum(axis=1, keepdims=True)
    votes[:n_real] *= 1 - _OWN_LABEL
    votes[own] += _OWN_LABEL
    weights = None
    if real.weights is not None:
        votes *= by_class * np.concatenate([by_row, by_row[source]])[:, None]
        weights = np.concatenate(
            [real.weights / real.weights.max(), votes[n_real:].sum(axis=1) + 1e-30]
        )
    labels = np.concatenate([real.targets, votes[n_real:].argmax(axis=1)])
    worth = np.ascontiguousarray(votes.T)
    worth /= worth.sum(dtype=np.float64)
    return Lesson(Examples(real.schema, matrix, labels, weights), worth, n_real)


def _factors(real: Examples) -> tuple[Floats, Floats]:
    """The weights, as one for each class times one for each row.

    Trees that grow until their leaves are pure all but ignore weights. So a row's own weight
    decides how often it is drawn, and its class's is applied to the votes.
    """
    weights = np.ones(real.n_rows) if real.weights is None else real.weights / real.weights.max()
    size = len(real.schema.target.classes)
    sums, rows = (np.bincount(real.targets, own, size) for own in (weights, None))
    by_class: Any = sums / np.maximum(rows, 1)
    return by_class, weights / by_class[real.targets]


def _blended(real: Examples, source: Ints, generator: np.random.Generator) -> Floats:
    """Each source row, with some of its cells taken from another row of its class."""
    by_class, sizes = np.argsort(real.targets, kind="stable"), np.bincount(real.targets)
    own = real.targets[source]
    partner = by_class[(np.cumsum(sizes) - sizes)[own] + generator.integers(sizes[own])]
    matrix = np.ascontiguousarray(real.matrix)
    is_taken = generator.random((len(source), matrix.shape[1]), np.float32) < _SHARE_TAKEN
    return np.where(is_taken, matrix.take(partner, axis=0), matrix.take(source, axis=0))


def _forest(
    real: Examples, chances: Floats, growth: Growth, matrix: Floats
) -> list[tuple[Values, Ints]]:
    """For each tree: the class shares at its nodes, and each row's leaf; -1 if it saw the row."""
    trees: dict[int, tuple[Values, Ints]] = {}
    ends = np.cumsum(chances)
    n_trees = _TREES if real.n_rows < _MANY_ROWS else _FEWER_TREES

    def work(thread: int) -> None:
        for seed in range(thread, n_trees, growth.n_threads):
            if growth.progress and not thread:
                growth.progress(f"forest: tree {seed + 1} of {n_trees}")
            draws = np.sort(np.random.default_rng(seed).random(real.n_rows) * ends[-1])
            rows = np.searchsorted(ends[:-1], draws, "right")
            own = Growth("cart", "entropy", threads=1, column_share=_COLUMN_SHARE, seed=seed)
            tree = Grower(real, own, rows).grow()
            leaves = leaves_of(tree.tree, matrix)
            leaves[rows] = -1
            trees[seed] = (tree.sums / tree.weight[:, None]).astype(np.float32), leaves

    in_parallel(work, growth.n_threads)
    return [trees[seed] for seed in range(n_trees)]


def price_of_size(lesson: Lesson) -> float:
    """A share of rows, in units of which size is priced.

    It grows with the noise in an estimate of the error, so clean or large tables get more detail.
    """
    best = float(lesson.worth.max(axis=0).sum())
    return float(max((1 - best) * best, 1e-4) ** 0.5 / lesson.n_real**0.35)
