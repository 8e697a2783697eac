"""`check`: the findings on a file of rules, and on how it fits a table."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from tree2rules.core.condition import Categories
from tree2rules.core.decider import Decider
from tree2rules.core.errors import RuleError
from tree2rules.core.rule import RuleSet, clauses
from tree2rules.core.sheet import Report, Sheet
from tree2rules.core.tree import Floats
from tree2rules.data.encode import Encoder
from tree2rules.data.source import Data
from tree2rules.learn.cutoff import positive_position
from tree2rules.review.counting import Tally, hand_written, has_target
from tree2rules.rules import findings as logic
from tree2rules.rules.edits import is_edited
from tree2rules.rules.findings import ERROR, NOTE, WARNING, Finding, about, titled
from tree2rules.rules.monotone import Violation, checked_directions, violations
from tree2rules.rules.notation import row_text
from tree2rules.rules.parse import Reader
from tree2rules.rules.search import ExampleRows, Undecided
from tree2rules.rules.source import Source
from tree2rules.rules.words import spell

_MOST_NOTES = 10


@dataclass(frozen=True, repr=False)
class Check(Report):
    ok: bool  # no finding is an error
    filename: str
    findings: list[Finding]

    def parts(self) -> list[Sheet | str]:
        lines, totals = [], Counter[str]()
        for finding in self.findings:
            totals[finding.level] += 1
            if finding.kind == "overlap" and totals[NOTE] > _MOST_NOTES:
                continue
            place = f"{self.filename}:{finding.lines[0]}" if finding.lines else self.filename
            lines.append(f"{place}: {finding.level}: {finding.message}")
            if finding.example and finding.kind not in ("gap", "not monotone"):
                lines.append(f"  for example: {row_text(finding.example)}")
        summary = ", ".join(f"{n:,} {level}{'s' * (n > 1)}" for level, n in totals.items())
        if totals[NOTE] > _MOST_NOTES:
            summary += f" ({_MOST_NOTES} shown; --json lists all)"
        return ["\n".join(lines), f"{summary}." if summary else "No findings."]

    def to_frame(self) -> Any:
        rows = [
            (*f[:3], list(f.rules), list(f.lines), row_text(f.example or {})) for f in self.findings
        ]
        return Sheet(Finding._fields, rows).to_frame()


def check_source(
    source: Source,
    data: Data = None,
    target: Any = None,
    monotone: Mapping[str, str] | None = None,
    positive: Any = None,
) -> Check:
    """Text that cannot be parsed is an error. Anything else is a finding."""
    reader = Reader(source)
    try:
        rule_set = reader.rule_set()
    except RuleError as error:
        invalid = [Finding(ERROR, "invalid", p.message, (), (p.line,)) for p in error.problems]
        return Check(False, source.filename, invalid)
    findings, decider = logic.find_gaps(rule_set)
    findings += [*logic.find_shadows(rule_set, decider), *logic.find_redundancies(reader)]
    if rule_set.stale:
        line = reader.document.fingerprint and reader.document.fingerprint.line
        message = "the counts were taken before the last edit. Refresh them with recount."
        findings.append(Finding(WARNING, "stale counts", message, (), (line or 1,)))
    if data is None:
        dead = {
            finding.rules[0] for finding in findings if finding.level == ERROR and finding.rules
        }
        findings += [f for f in _on_idle_rules(rule_set, decider) if f.rules[0] not in dead]
    if monotone and not any(finding.kind in ("gap", "undecided") for finding in findings):
        findings += _on_monotony(rule_set, decider, monotone, positive)
    if data is not None:
        dead = {
            finding.rules[0]
            for finding in findings
            if finding.kind in ("dead rule", "contradiction")
        }
        findings += [f for f in _on_data(rule_set, decider, data, target) if f.rules[0] not in dead]
    findings.sort(key=lambda finding: ((ERROR, WARNING, NOTE).index(finding.level), finding.lines))
    return Check(all(finding.level != ERROR for finding in findings), source.filename, findings)


def _on_idle_rules(rule_set: RuleSet, decider: Decider) -> Iterator[Finding]:
    """A hand-written rule that decided no row, or names an unknown category, may be misspelt."""
    schema = rule_set.schema
    policies = {rule.name for rule in hand_written(rule_set, decider, schema.target.classes)}
    is_written = is_edited(rule_set) and rule_set.seal is None
    for rule in rule_set.rules:
        unknown = [
            f"{spell(value)} is not in the FEATURE line of {spell(name)}"
            for name, condition in clauses(rule.conditions)
            for value in schema[name].undeclared
            if isinstance(condition, Categories) and value in condition.listed
        ]
        if rule.counts == {} and not rule_set.stale and rule.conditions:
            if unknown or is_written or rule.name in policies:
                message = ": ".join(["decided none of the rows that were counted", *unknown[:1]])
                yield about(WARNING, "unreached", message, [rule])
        elif unknown and not rule.counts and rule_set.fingerprint:
            yield about(WARNING, "unreached", f"may match no row: {unknown[0]}", [rule])


def _on_monotony(
    rule_set: RuleSet, decider: Decider, monotone: Mapping[str, str], positive: Any
) -> Iterator[Finding]:
    """For each feature, a note that it is proved, or an error with two rows that show it false."""
    schema, answers = decider.schema, decider.answers
    measures = {schema.target.name: answers.outcome}
    if schema.target.classes or positive is not None:
        position = positive_position(schema.target, positive, answers.counts.sum(axis=0))
        label, measures = spell(schema.target.classes[position]), {}
        if answers.counts.any() and not rule_set.stale:
            measures[f"the probability of {label}"] = answers.probabilities[:, position]
        measures[f"the answer {label}"] = (answers.outcome == position) * 1.0
    for name, direction in checked_directions(schema, monotone).items():
        wrong_way = "rise" if direction == "down" else "fall"
        try:
            for measure, values in measures.items():
                if found := next(violations(decider, values, {name: direction}), None):
                    heading = f"{measure} can {wrong_way} with {spell(name)}"
                    yield _two_rows(rule_set, decider, found, values, heading)
                    break
            else:
                message = f"proved: {next(iter(measures))} cannot {wrong_way} with {spell(name)}"
                yield Finding(NOTE, "monotone", message)
        except Undecided:
            message = f"the rules are too entangled to decide whether {spell(name)} is monotone"
            yield Finding(ERROR, "undecided", message)


def _two_rows(
    rule_set: RuleSet, decider: Decider, found: Violation, values: Floats, heading: str
) -> Finding:
    names = [decider.schema.features[position].name for position in decider.used_features]
    row, lines = ExampleRows(decider.schema).row(found.region, names), [heading]
    positions = found.rule_below, found.rule_above
    rules = [rule_set.rules[position] for position in positions]
    for rule, position, value in zip(rules, positions, found.plain_values, strict=True):
        cells = row_text({**row, found.feature: value})
        lines.append(f"{cells}: {spell(rule.outcome)} ({values[position]:.3g}), by {titled(rule)}")
    names, places = [rule.name for rule in rules], tuple(rule.line for rule in rules)
    example = {**row, found.feature: found.plain_values[0]}
    return Finding(ERROR, "not monotone", "\n  ".join(lines), tuple(names), places, example)


def _on_data(rule_set: RuleSet, decider: Decider, data: Data, target: Any) -> Iterator[Finding]:
    from tree2rules.core.evaluator import evaluator_of

    encoder = Encoder(decider.schema.features, decider.used_features)
    table = encoder.table(data)
    reached = np.bincount(evaluator_of(decider)(encoder(table)), minlength=len(rule_set.rules))
    for rule, rows in zip(rule_set.rules, reached, strict=False):
        if not rows:
            yield about(WARNING, "unreached", f"decides no row of {table.origin}", [rule])
    if not rule_set.stale and has_target(table, decider, target):
        counted = zip(rule_set.rules, Tally(decider, table, target).by_label(), strict=False)
        differing = [rule for rule, (own, _) in counted if rule.counts not in (None, own)]
        if differing:
            others = f"and {len(differing) - 1} more have" if len(differing) > 1 else "has"
            message = f"{others} counts that are not those of {table.origin}"
            yield about(WARNING, "stale counts", message, differing)
