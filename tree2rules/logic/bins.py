"""The groups of a feature's values that a model tells apart."""

import math

from tree2rules.core.condition import Categories, Condition, Numbers, two_valued
from tree2rules.core.predictor import Predictor
from tree2rules.core.rule import Clause, Test

EMPTY_BIN = 0.5  # the rows that a bin is taken to have where it has none, so that PSI is finite


def bins_of(
    predictor: Predictor, position: int, most_cuts: int = 9, most_categories: int = 30
) -> list[Test]:
    """Ordered tests: missing, then what the rules tell apart. Rows that pass none are a bin too."""
    feature, cuts = predictor.schema.features[position], predictor.cuts(position)
    conditions: list[Condition] = [~feature.anything.with_missing(False)]
    conditions += map(Numbers.at_most, cuts[:: math.ceil(len(cuts) / most_cuts) or 1])
    for value in feature.values[:most_categories]:
        condition = Categories(frozenset([value]), False, False)
        conditions.append(two_valued(condition) if feature.kind == "flag" else condition)
    return [(Clause(feature.name, condition),) for condition in conditions]
