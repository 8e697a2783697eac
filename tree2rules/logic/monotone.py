"""Whether a model's answer only rises, or only falls, with a number. By logic alone."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from tree2rules.core.condition import Numbers, just_above
from tree2rules.core.errors import OptionError, check_choice, suggestion
from tree2rules.core.predictor import Predictor
from tree2rules.core.rule import Region, Test, restrict
from tree2rules.core.schema import Schema
from tree2rules.core.thresholds import shortest_between
from tree2rules.core.tree import Floats
from tree2rules.logic.changes import Piece, pieces
from tree2rules.logic.overlaps import LeafFinder
from tree2rules.logic.search import Search

DIRECTIONS = {"up": 1, "down": -1}


class Violation(NamedTuple):
    """Rows of the region move from one rule to another as the feature passes the cut."""

    feature: str
    cut: float
    region: Region
    rule_below: int
    rule_above: int
    around: tuple[float, float]  # the feature's cuts before and after this one

    @property
    def plain_values(self) -> tuple[float, float]:
        """A short number on each side of the cut, with no other cut between them."""
        reach = max(abs(self.cut) / 10, 1.0)
        low = max(just_above(self.around[0]), self.cut - reach)
        high = min(self.around[1], self.cut + reach)
        sides = (low, self.cut), (just_above(self.cut), high)
        below, above = (float(shortest_between(*side)) for side in sides)
        return below, above


def checked_directions(schema: Schema, monotone: Mapping[str, str] | None) -> dict[str, str]:
    if monotone is not None and not isinstance(monotone, Mapping):
        raise OptionError(f"monotone maps each feature to 'up' or 'down'; it is not {monotone!r}")
    for name, direction in (monotone or {}).items():
        check_choice("direction", direction, DIRECTIONS)
        if name not in schema.positions:
            raise OptionError(f"unknown feature {name!r}. {suggestion(name, schema.positions)}")
        if not schema[name].is_number:
            raise OptionError(f"{name!r} holds categories, which have no order to be monotone in")
    return dict(monotone or {})


def formulas_with(predictor: Predictor, name: str) -> list[str]:
    """The tested features that change with this column, which no proof here can follow."""
    tested = (predictor.schema.features[position] for position in predictor.used_features)
    return [f.name for f in tested if f.formula and name in (column.name for column in f.columns)]


def violations(
    predictor: Predictor, values: Floats, directions: Mapping[str, str]
) -> Iterator[Violation]:
    """Where the rules' `values` move the wrong way. If there is nowhere, that is a proof.

    A model is constant between its cuts, so only the step at each cut needs a look. This raises
    `Undecided` if the rules are too entangled.
    """
    search, finder = Search(), LeafFinder(predictor.router.tree)
    for name, direction in directions.items():
        signed = (DIRECTIONS[direction] * values).tolist()
        cuts = [-np.inf, *predictor.cuts(predictor.schema.positions[name]), np.inf]
        for previous, cut, following in zip(cuts, cuts[1:], cuts[2:], strict=False):
            at, after = ({name: Numbers.exactly(value)} for value in (cut, just_above(cut)))
            for below in pieces(predictor, finder, at):
                for above in pieces(predictor, finder, {**below.region, **after}):
                    if signed[above.rule] >= signed[below.rule]:
                        continue
                    sides = _tests_left(predictor, below, at), _tests_left(predictor, above, after)
                    passing, failing = sides[0][0] + sides[1][0], sides[0][1] + sides[1][1]
                    if (region := search.region(above.region, passing, failing)) is not None:
                        yield Violation(
                            name, cut, region, below.rule, above.rule, (previous, following)
                        )


def _tests_left(predictor: Predictor, piece: Piece, value: Region) -> tuple[Test, list[Test]]:
    """What a row with that value must still pass, and what it must fail, to be in the piece."""
    earlier = (restrict(test, value) for _, test in predictor.router.overrides[: piece.n_earlier])
    rest = restrict(piece.rest, value)
    if rest is None:
        return (), [()]  # no row fails an empty test
    return rest, [test for test in earlier if test is not None]
