"""The groups of a feature's values in which drift is measured."""

from tree2rules.core.condition import Categories, Condition, Numbers, two_valued
from tree2rules.core.predictor import Predictor
from tree2rules.core.rule import Clause, Test

_MOST_CUTS, _MOST_CATEGORIES = 9, 30
EMPTY_BIN = 0.5  # the rows that a bin is taken to have where it has none, so that PSI is finite


def bins_of(predictor: Predictor, position: int) -> list[Test]:
    """Ordered tests: missing, then what the rules tell apart. Rows that pass none are a bin too."""
    feature, cuts = predictor.schema.features[position], predictor.cuts(position)
    conditions: list[Condition] = [~feature.anything.with_missing(False)]
    conditions += [Numbers.at_most(cut) for cut in cuts[:: 1 + (len(cuts) - 1) // _MOST_CUTS or 1]]
    for value in feature.values[:_MOST_CATEGORIES]:
        condition = Categories(frozenset([value]), False, False)
        conditions.append(two_valued(condition) if feature.kind == "flag" else condition)
    return [(Clause(feature.name, condition),) for condition in conditions]
