"""What is wrong or odd in a set of rules, by logic alone."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from tree2rules.core.errors import RuleError
from tree2rules.core.predictor import Predictor
from tree2rules.core.rule import (
    ELSE,
    Region,
    Row,
    Rule,
    RuleSet,
    Test,
    clauses,
    with_two_valued_booleans,
)
from tree2rules.kinds.words import spell_rule_name
from tree2rules.language.formulas import text_of
from tree2rules.language.nodes import Comparison, Junction, Leaf, Not, Term, first_name
from tree2rules.language.notation import Notation
from tree2rules.language.parse import Reader, contents
from tree2rules.logic.compile import Gap, compile_rules
from tree2rules.logic.gaps import describe_gap
from tree2rules.logic.search import Search, Undecided, Witnesses

ERROR, WARNING, NOTE = "error", "warning", "note"
_MOST_GAPS = 10


class Finding(NamedTuple):
    level: str
    kind: str
    message: str
    rules: tuple[str, ...] = ()  # the rule that it is about, then the others involved
    lines: tuple[int, ...] = ()
    example: Row | None = None


def titled(rule: Rule) -> str:
    return "ELSE" if rule.name == ELSE else f"RULE {spell_rule_name(rule.name)}"


def about(
    level: str, kind: str, message: str, rules: list[Rule], row: Row | None = None
) -> Finding:
    names, lines = tuple(rule.name for rule in rules), tuple(rule.line for rule in rules)
    return Finding(level, kind, f"{titled(rules[0])} {message}", names, lines, row)


def find_gaps(rule_set: RuleSet) -> tuple[list[Finding], Predictor]:
    """The gaps, and a predictor in which one more rule at the end takes their rows."""
    try:
        return [], compile_rules(rule_set, _MOST_GAPS)
    except Gap as gap:
        findings = []
        for region in gap.regions:
            row, problems = describe_gap(rule_set, region)
            message = "\n  ".join(problem.message for problem in problems)
            lines = tuple(dict.fromkeys(problem.line for problem in problems))
            findings.append(Finding(ERROR, "gap", message, (), lines, row))
    except RuleError as error:
        findings = [Finding(ERROR, "undecided", str(error), (), (rule_set.rules[-1].line,))]
    rest = Rule("", (), rule_set.rules[0].outcome)
    return findings, compile_rules(replace(rule_set, rules=(*rule_set.rules, rest)))


def find_in_groups(rule_set: RuleSet, leaves: Sequence[Sequence[Leaf]]) -> Iterator[Finding]:
    """The lines of a sum's lists that can never add their points."""
    groups = rule_set.sum.groups if rule_set.sum else ()
    for group, written in zip(groups, leaves, strict=False):
        search, earlier = Search(), list[Test]()
        for (_, test), leaf in zip(group.router.overrides, written, strict=False):
            with suppress(Undecided):
                if search.region({}, test, earlier) is None:
                    why = (
                        "earlier lines take all of its rows"
                        if search.region({}, test, ()) is not None
                        else "its conditions contradict each other"
                    )
                    message = (
                        f"a line of GROUP {spell_rule_name(group.name)} can never add its "
                        f"points: {why}"
                    )
                    yield Finding(
                        ERROR, "dead rule", message, (group.name,), (leaf.outcome.line or 1,)
                    )
            earlier.append(test)


def find_redundancies(reader: Reader) -> Iterator[Finding]:
    """Conditions, as they were written, that change nothing beside their neighbours."""
    search, examples, notation = Search(), Witnesses(reader.schema), Notation(reader.schema)
    stack = contents(reader.document)[0]
    while stack:
        term = stack.pop()
        if isinstance(term, Not):
            stack.append(term.term)
        if not isinstance(term, Junction):
            continue
        stack += [inner for inner in term.terms if isinstance(inner, Junction | Not)]
        if not term.is_or and _names_differ(term.terms):
            continue
        tests = {
            position: with_two_valued_booleans(reader.test(inner), reader.schema)
            for position, inner in enumerate(term.terms)
        }
        named = [clause.feature for test in tests.values() for clause in clauses(test)]
        if len(set(named)) == len(named) and not term.is_or:
            continue
        for position in reversed(range(len(tests))):
            others = [test for other, test in tests.items() if other != position]
            try:
                region = _where_needless(search, tests[position], others, term.is_or)
            except Undecided:
                continue
            if region is not None:
                text = notation.line(tests.pop(position))
                why = "already covers it" if term.is_or else "already implies it"
                message = f"{text} changes nothing: the rest of its test {why}"
                line = (
                    term.lines[position]
                    if term.lines
                    else first_name(term.terms[position]).line or 1
                )
                yield Finding(WARNING, "redundancy", message, (), (line,), examples.row(region))


def _names_differ(terms: list[Term]) -> bool:
    """A quick way to pass over the rules of a tree, which name each feature once."""
    names = {text_of(term.name) for term in terms if isinstance(term, Comparison)}
    return len(names) == len(terms)


def _where_needless(search: Search, test: Test, others: list[Test], is_or: bool) -> Region | None:
    """Rows that pass the whole, if the whole is the same without `test`."""
    if is_or:
        if search.region({}, test, others) is not None:
            return None
        return search.region({}, test, ()) or {}
    rest = tuple(part for other in others for part in other)
    return search.region({}, rest + test, ()) if search.region({}, rest, [test]) is None else None
