"""Each row's `matches` or `reasons`."""

import numpy as np
from numpy.typing import NDArray

from tree2rules.core.tree import Floats
from tree2rules.logic.parts import ModelParts
from tree2rules.logic.reasons import listing_of
from tree2rules.runtime.evaluator import Evaluator, passing_rows


def listed_texts(model: ModelParts, kind: str, matrix: Floats) -> NDArray[np.object_]:
    listing, features = listing_of(model, kind), model.predictor.schema.features
    slots = Evaluator(model.predictor.router)(matrix)
    texts, n_labels = listing.slot_texts[slots], np.zeros(len(matrix), np.int64)
    is_open = np.array([text is None for text in listing.by_slot])[slots]
    for test, label in listing.tests:
        rows = np.flatnonzero(passing_rows(features, test, matrix) & is_open)
        texts[rows] += np.array([label, listing.separator + label], object)[np.sign(n_labels[rows])]
        n_labels[rows] += 1
        is_open &= n_labels != listing.most
    return texts
