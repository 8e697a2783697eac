"""The regions in which two models give different outcomes, by logic alone."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from tree2rules.core.condition import Condition, is_everything
from tree2rules.core.predictor import Predictor
from tree2rules.core.rule import AnyOf, Clause, Region, Test, all_of, as_test, negate, restrict
from tree2rules.core.schema import Outcome
from tree2rules.logic.overlaps import LeafFinder, box_of
from tree2rules.logic.search import Search, Undecided


class Change(NamedTuple):
    """The rows that pass `test` and none of `unless` go from one outcome to another."""

    test: Test
    unless: tuple[Test, ...]
    old: Outcome
    new: Outcome
    old_rules: tuple[str, ...]
    new_rules: tuple[str, ...]
    witness: Region | None  # some of those rows; None if it is undecided whether there are any


class Piece(NamedTuple):
    """Rows of a region that a rule decides, unless an earlier override takes them."""

    rule: int
    region: Region
    rest: Test  # the ORs of its test
    n_earlier: int  # how many overrides come first


def same_outcome(one: Outcome, other: Outcome) -> bool:
    return one == other and isinstance(one, bool) == isinstance(other, bool)


def pieces(predictor: Predictor, finder: LeafFinder, within: Region) -> Iterator[Piece]:
    for position, (rule, test) in enumerate(predictor.router.overrides):
        if restrict(test, within) is not None:
            region = box_of(all_of([*map(Clause._make, within.items()), *test]))
            yield Piece(rule, region, tuple(p for p in test if isinstance(p, AnyOf)), position)
    for leaf, region in finder.leaves_in(within):
        yield Piece(
            predictor.router.slot_at.item(leaf), region, (), len(predictor.router.overrides)
        )


def find_changes(old: Predictor, new: Predictor) -> list[Change]:
    """Disjoint regions that hold exactly the rows whose outcome differs. None: a proof of none."""
    search, finder, changes = Search(), LeafFinder(new.router.tree), []
    old_tests, new_tests = (
        [test for _, test in predictor.router.overrides] for predictor in (old, new)
    )
    in_old, in_new = (
        {test: n for n, test in reversed(list(enumerate(tests)))}
        for tests in (old_tests, new_tests)
    )

    def comes_earlier(piece: Piece, tests: list[Test], places: dict[Test, int], limit: int) -> bool:
        """Whether the piece is an override that the other model has already tried."""
        return piece.n_earlier < len(tests) and places.get(tests[piece.n_earlier], limit) < limit

    for before in pieces(old, LeafFinder(old.router.tree), {}):
        for after in pieces(new, finder, before.region):
            outcomes = old.outcomes[before.rule], new.outcomes[after.rule]
            if (
                same_outcome(*outcomes)
                or comes_earlier(before, old_tests, in_new, after.n_earlier)
                or comes_earlier(after, new_tests, in_old, before.n_earlier)
            ):
                continue
            earlier = dict.fromkeys(old_tests[: before.n_earlier] + new_tests[: after.n_earlier])
            rest = before.rest + after.rest
            witness: Region | None = after.region
            try:
                if (rest or earlier) and (
                    witness := search.region(after.region, rest, earlier)
                ) is None:
                    continue
            except Undecided:
                witness = None
            names = (old.values.names[before.rule],), (new.values.names[after.rule],)
            changes.append(
                Change(*_described(after.region, rest, earlier), *outcomes, *names, witness)
            )
            if witness is None and search.is_spent:
                return changes
    return _merged(changes)


def _described(
    region: Region, rest: Test, earlier: dict[Test, None]
) -> tuple[Test, tuple[Test, ...]]:
    if not earlier and not rest:
        return as_test(region), ()
    left = [restricted for test in earlier if (restricted := restrict(test, region)) is not None]
    lone = [part for restricted in left if len(restricted) == 1 for part in negate(restricted)]
    test = all_of([*(Clause(*item) for item in region.items()), *rest, *lone])
    narrower = box_of(test)
    unless = (restrict(restricted, narrower) for restricted in left if len(restricted) > 1)
    kept = tuple(p for p in test if isinstance(p, AnyOf) or not is_everything(p.condition))
    return kept, tuple(dict.fromkeys(remainder for remainder in unless if remainder is not None))


def _merged(changes: Sequence[Change]) -> list[Change]:
    """Join changes that differ only in their condition on one feature."""
    kept: dict[int, Change] = {}
    seen: dict[int, int] = {}
    digest = cache(lambda part: hash((part, 0)))
    for number, change in enumerate(changes):
        while True:
            # A sum of hashes names a test without one of its parts, at no cost for its length.
            whole = sum(map(digest, change.test)) + hash(_apart_from_test(change))
            keys = {whole - digest(p) + hash(p[0]): p for p in change.test if isinstance(p, Clause)}
            alike = (key for key in keys.keys() & seen.keys() if seen[key] in kept)
            key = min(alike, key=seen.__getitem__, default=None)
            if key is None or not _differ_only_in(kept[seen[key]], change, keys[key]):
                break
            change = _joined(kept.pop(seen[key]), change, keys[key])
        kept[number] = change
        seen.update(dict.fromkeys(keys, number))
    return list(kept.values())


def _apart_from_test(change: Change) -> tuple[object, ...]:
    return change.unless, change.old, change.new, change.witness is None


def _differ_only_in(one: Change, other: Change, clause: Clause) -> bool:
    parts = {part[0] for part in {*one.test} ^ {*other.test}}
    return parts == {clause.feature} and _apart_from_test(one) == _apart_from_test(other)


def _joined(first: Change, second: Change, clause: Clause) -> Change:
    either: Condition = box_of(first.test)[clause.feature] | clause.condition
    test = [Clause(clause.feature, either) if part == clause else part for part in second.test]
    return first._replace(
        test=tuple(p for p in test if isinstance(p, AnyOf) or not is_everything(p.condition)),
        old_rules=tuple(dict.fromkeys(first.old_rules + second.old_rules)),
        new_rules=tuple(dict.fromkeys(first.new_rules + second.new_rules)),
    )
