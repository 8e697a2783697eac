"""Telling the user about rows that no rule matches."""

from tree2rules.core.condition import Numbers
from tree2rules.core.errors import Problem
from tree2rules.core.rule import Clause, Region, Row, Rule, RuleSet, clauses, passes
from tree2rules.kinds.words import spell_rule_name
from tree2rules.language.notation import Notation, row_text
from tree2rules.logic.search import Witnesses

_MOST_NEIGHBOURS = 4


def describe_gap(rule_set: RuleSet, region: Region) -> tuple[Row, list[Problem]]:
    """An example row, and a problem for the gap followed by one for each rule that borders it."""
    tested = {clause.feature for rule in rule_set.rules for clause in clauses(rule.conditions)}
    witnesses = Witnesses(rule_set.schema)
    row, shown = witnesses.row(region, tested), row_text(witnesses.row(region))
    notation = Notation(rule_set.schema)
    neighbours = _neighbours(rule_set, witnesses.values(region, tested))[:_MOST_NEIGHBOURS]
    borders = [
        Problem(
            f"RULE {spell_rule_name(rule.name)} borders it, and needs {notation.line((clause,))}",
            rule.line,
        )
        for rule, clause in neighbours
    ]
    message = f"no rule matches a row where {shown}. Widen a rule, add one, or end with ELSE."
    if not witnesses.has_real_row(region):
        message = (
            f"it is undecided whether a real row can have {shown}, which no rule matches. End "
            "with ELSE."
        )
    line = min((border.line for border in borders), default=rule_set.rules[-1].line)
    return row, [Problem(message, line, 0), *borders]


def _neighbours(rule_set: RuleSet, row: Row) -> list[tuple[Rule, Clause]]:
    """The rules that the row would match if one value changed, the nearest on each side.

    A moved threshold leaves a gap with a rule on both sides, so such features come first.
    """
    nearest: dict[str, dict[object, tuple[float, Rule, Clause]]] = {}
    for rule in rule_set.rules:
        failed = [part for part in rule.conditions if not passes((part,), row)]
        if len(failed) != 1 or not isinstance(clause := failed[0], Clause):
            continue
        value, side, distance = row[clause.feature], rule.name, 0.0
        if isinstance(clause.condition, Numbers) and value is not None and clause.condition.cuts:
            cut = min(clause.condition.cuts, key=lambda cut: abs(cut - value))
            side, distance = "above" if cut >= value else "below", abs(cut - value)
        sides = nearest.setdefault(clause.feature, {})
        if side not in sides or distance < sides[side][0]:
            sides[side] = distance, rule, clause
    ranked = sorted(nearest.values(), key=lambda sides: not {"above", "below"} <= sides.keys())
    return [(rule, clause) for sides in ranked for _, rule, clause in sides.values()]
