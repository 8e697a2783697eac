"""Rules that never fire, and rules that take rows from later ones with other outcomes."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from tree2rules.core.predictor import Predictor
from tree2rules.core.rule import ELSE, Region, Row, Rule, RuleSet, as_test, clauses, passes
from tree2rules.kinds.words import spell
from tree2rules.logic.findings import ERROR, NOTE, Finding, about, titled
from tree2rules.logic.overlaps import Boxes, Rivals, rivals
from tree2rules.logic.search import Search, Undecided, Witnesses

_MOST_NAMED = 5
_MANY_RIVALS = 30


def _listed(rules: list[Rule]) -> str:
    named = ", ".join(f"{titled(rule)} (line {rule.line})" for rule in rules[:_MOST_NAMED])
    return named + (f" and {len(rules) - _MOST_NAMED} more" if len(rules) > _MOST_NAMED else "")


def find_shadows(rule_set: RuleSet, predictor: Predictor) -> Iterator[Finding]:
    shadows = _Shadows(rule_set)
    for rule, earlier in zip(rule_set.rules, rivals(rule_set, predictor), strict=True):
        try:
            yield from shadows.on_firing(rule, earlier)
        except Undecided:
            message = "is too entangled with earlier rules to decide whether it can fire"
            yield about(ERROR, "undecided", message, [rule])
    yield from shadows.on_overlaps()


class _Shadows:
    def __init__(self, rule_set: RuleSet) -> None:
        self._rules, self._schema = rule_set.rules, rule_set.schema
        self._search, self._examples = Search(), Witnesses(rule_set.schema)
        self._losers = defaultdict[int, list[Rule]](list)  # by the rule that takes their rows

    def on_firing(self, rule: Rule, earlier: Rivals) -> Iterator[Finding]:
        if (region := self._search.region({}, rule.conditions, ())) is None:
            message = "can never fire: its conditions contradict each other"
            yield about(ERROR, "contradiction", message, [rule])
            return
        apart = {n for n in earlier.doubtful if self._shared(rule, n) is None}
        met = [n for n in earlier.positions if n not in apart]
        if met and not self._can_fire(rule, region, met):
            yield self._dead(rule, region, [self._rules[n] for n in met])
        elif rule.conditions:
            for n in met:
                if self._rules[n].outcome != rule.outcome and self._share_a_real_row(rule, n):
                    self._losers[n].append(rule)

    def on_overlaps(self) -> Iterator[Finding]:
        for position, later in sorted(self._losers.items()):
            rule, row = self._rules[position], None
            with suppress(Undecided):
                row = self._example(self._shared(later[0], position) or {}, [])
            if len(later) == 1:
                message = f"loses rows to another outcome in {_listed([rule])}"
                involved = [*later, rule]
            else:
                message = f"takes rows from another outcome in {_listed(later)}"
                involved = [rule, *later]
            yield about(NOTE, "overlap", f"({spell(involved[0].outcome)}) {message}", involved, row)

    def _shared(self, rule: Rule, position: int) -> Region | None:
        return self._search.region({}, rule.conditions + self._rules[position].conditions, ())

    def _share_a_real_row(self, rule: Rule, position: int) -> bool:
        return not self._examples.has_formulas or self._examples.has_real_row(
            self._shared(rule, position) or {}
        )

    @cached_property
    def _boxes(self) -> Boxes:
        return Boxes(self._schema, [rule.conditions for rule in self._rules])

    @cached_property
    def _blank_row(self) -> Region:
        return {f.name: ~f.anything.with_missing(False) for f in self._schema.features}

    def _can_fire(self, rule: Rule, region: Region, met: list[int]) -> bool:
        """Few rules take a row that is blank wherever this one allows, so that is tried first."""
        if len(met) > _MANY_RIVALS:
            blank = {**self._blank_row, **region}
            near = set(self._boxes.meeting(as_test(blank))).intersection(met)
            tests = (self._rules[n].conditions for n in sorted(near))
            if self._search.region(blank, (), tests) is not None:
                return True
        tests = (self._rules[n].conditions for n in met)
        return self._search.region({}, rule.conditions, tests) is not None

    def _dead(self, rule: Rule, region: Region, others: list[Rule]) -> Finding:
        row = self._example(region, others)
        names = [clause.feature for other in others for clause in clauses(other.conditions)]
        values = self._examples.values(region, names)
        others.sort(key=lambda other: not passes(other.conditions, values))
        message = f"can never fire: all of its rows are taken by {_listed(others)}"
        level = NOTE if rule.name == ELSE else ERROR  # a spare ELSE does no harm
        return about(level, "dead rule", message, [rule, *others], row)

    def _example(self, region: Region, rules: list[Rule]) -> Row:
        names = {clause.feature for rule in rules for clause in clauses(rule.conditions)}
        return self._examples.row(region, names)
