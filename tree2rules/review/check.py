"""`check`: the findings on a file of rules, and on how it fits a table."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from tree2rules.core.condition import Categories
from tree2rules.core.errors import RuleError, option
from tree2rules.core.predictor import Predictor
from tree2rules.core.rule import Clause, RuleSet, clauses
from tree2rules.core.schema import Unseen
from tree2rules.core.tree import Floats
from tree2rules.data.encode import Encoder
from tree2rules.data.inputs import Data
from tree2rules.kinds.table import cell_of, spell_value
from tree2rules.kinds.words import spell
from tree2rules.language.edits import is_edited
from tree2rules.language.notation import Notation, row_text
from tree2rules.language.parse import Reader
from tree2rules.language.rule_text import RuleText
from tree2rules.learn.cutoff import class_position, positive_position
from tree2rules.logic import findings as logic
from tree2rules.logic.findings import ERROR, NOTE, WARNING, Finding, about, titled
from tree2rules.logic.monotone import (
    DIRECTIONS,
    Violation,
    checked_directions,
    formulas_with,
    violations,
)
from tree2rules.logic.search import Undecided, Witnesses
from tree2rules.logic.shadows import find_shadows
from tree2rules.reports import Report, ReportTable
from tree2rules.review.counting import Tally, hand_written, has_target

_MOST_NOTES = 10


@dataclass(frozen=True, repr=False)
class CheckReport(Report):
    ok: bool  # no finding is an error
    filename: str
    findings: list[Finding]

    def parts(self) -> list[ReportTable | str]:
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
        return ReportTable(Finding._fields, rows).to_frame()


def check_source(
    source: RuleText,
    data: Data = None,
    target: Any = None,
    monotone: Mapping[str, str] | None = None,
    positive: Any = None,
    compiled: Predictor | None = None,
) -> CheckReport:
    """Text that cannot be parsed is an error. Anything else is a finding.

    `compiled` is the text's predictor, if the caller has it. The text then has no gaps.
    """
    reader = Reader(source)
    try:
        rule_set = reader.rule_set()
    except RuleError as error:
        invalid = [Finding(ERROR, "invalid", p.message, (), (p.line,)) for p in error.problems]
        return CheckReport(False, source.filename, invalid)
    findings, predictor = ([], compiled) if compiled else logic.find_gaps(rule_set)
    findings += [*find_shadows(rule_set, predictor), *logic.find_redundancies(reader)]
    findings += _on_unknown_values(rule_set, predictor)
    findings += logic.find_in_groups(rule_set, reader.sum_reader.leaves)
    if rule_set.stale:
        line = reader.document.fingerprint and reader.document.fingerprint.line
        message = "the counts were taken before the last edit. Refresh them with recount."
        findings.append(Finding(WARNING, "stale counts", message, (), (line or 1,)))
    if data is None:
        dead = {
            finding.rules[0] for finding in findings if finding.level == ERROR and finding.rules
        }
        findings += [f for f in _on_idle_rules(rule_set, predictor) if f.rules[0] not in dead]
    if monotone and not any(finding.kind in ("gap", "undecided") for finding in findings):
        provable = checked_directions(rule_set.schema, monotone)
        for name in list(provable):
            for derived in formulas_with(predictor, name)[:1]:
                message = (
                    f"cannot decide whether {spell(name)} is monotone, since {spell(derived)} "
                    "changes with it"
                )
                findings.append(Finding(ERROR, "undecided", message))
                del provable[name]
        findings += (_on_monotony_of_sum if rule_set.sum else _on_monotony)(
            rule_set, predictor, provable, positive
        )
    if data is not None:
        dead = {
            finding.rules[0]
            for finding in findings
            if finding.kind in ("dead rule", "contradiction")
        }
        findings += [
            f for f in _on_data(rule_set, predictor, data, target) if f.rules[0] not in dead
        ]
    findings.sort(key=lambda finding: ((ERROR, WARNING, NOTE).index(finding.level), finding.lines))
    return CheckReport(
        all(finding.level != ERROR for finding in findings), source.filename, findings
    )


def _on_unknown_values(rule_set: RuleSet, predictor: Predictor) -> Iterator[Finding]:
    """What a blank or an unseen value does at each hand-written rule."""
    schema = rule_set.schema
    is_counted = any(rule.counts for rule in rule_set.rules)
    by_hand = (
        hand_written(rule_set, predictor, schema.target.classes) if is_edited(rule_set) else []
    )
    for rule in by_hand if is_counted or rule_set.sum else rule_set.rules:
        remarks = []
        for name, condition in clauses(rule.conditions):
            feature, test = schema[name], Notation(schema).line((Clause(name, condition),))
            if not condition[0]:
                continue
            if feature.missing_as is not None or is_counted:
                taken = (
                    f" is taken as {spell_value(feature, feature.missing_as)}, and"
                    if feature.missing_as is not None
                    else ""
                )
                remarks.append(
                    f"a blank {spell(name)}{taken} "
                    f"{'passes' if condition.missing else 'fails'} {test}"
                )
            if (
                isinstance(condition, Categories)
                and (unseen := feature.unseen_stand_in) is not None
            ):
                taken = "missing" if isinstance(unseen, Unseen) else spell(unseen)
                remarks.append(
                    f"an unseen {spell(name)} is taken as {taken}, and "
                    f"{'passes' if condition.others else 'fails'} {test}"
                )
        if remarks:
            message = "\n  ".join([f"on unknown values (see {option('unknown')}):", *remarks])
            yield about(NOTE, "unknown values", message, [rule])


def located(report: CheckReport, rule_set: RuleSet, printed: RuleSet, filename: str) -> CheckReport:
    """Findings on the printed rules, moved to the lines of the SQL or sheet that they came from."""
    starts = [rule.line for rule in printed.rules]

    def moved(line: int) -> int:
        return rule_set.rules[max(bisect_right(starts, line) - 1, 0)].line

    findings = [
        finding._replace(
            message=re.sub(
                r"(?<=\(line )\d+", lambda found: str(moved(int(found[0]))), finding.message
            ),
            lines=tuple(map(moved, finding.lines)),
        )
        for finding in report.findings
    ]
    message = "gives NULL, as a CASE without ELSE does"
    is_sql = not filename.lower().endswith((".xlsx", ".csv"))
    nulls = [
        about(WARNING, "no result", message, [r])
        for r in rule_set.rules
        if is_sql and r.outcome == "NULL"
    ]
    return CheckReport(report.ok, filename, [*findings, *nulls])


def _on_idle_rules(rule_set: RuleSet, predictor: Predictor) -> Iterator[Finding]:
    """A hand-written rule that decided no row, or names an unknown category, may be misspelt."""
    schema = rule_set.schema
    policies = {rule.name for rule in hand_written(rule_set, predictor, schema.target.classes)}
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
    rule_set: RuleSet, predictor: Predictor, monotone: Mapping[str, str], positive: Any
) -> Iterator[Finding]:
    """For each feature, a note that it is proved, or an error with two rows that show it false."""
    schema, answers = predictor.schema, predictor.values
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
                if found := next(violations(predictor, values, {name: direction}), None):
                    heading = f"{measure} can {wrong_way} with {spell(name)}"
                    yield _two_rows(rule_set, predictor, found, values, heading)
                    break
            else:
                message = f"proved: {next(iter(measures))} cannot {wrong_way} with {spell(name)}"
                yield Finding(NOTE, "monotone", message)
        except Undecided:
            message = f"the rules are too entangled to decide whether {spell(name)} is monotone"
            yield Finding(ERROR, "undecided", message)


def _on_monotony_of_sum(
    rule_set: RuleSet, predictor: Predictor, monotone: Mapping[str, str], positive: Any
) -> Iterator[Finding]:
    """About the score, since overrides stand apart from it."""
    from tree2rules.review.sum_logic import monotony

    total, target, sign = predictor.sum, predictor.schema.target, 1
    assert total is not None
    score, measure = 0, "the score"
    if total.classes:
        usual = total.decision.chosen if total.decision else total.classes[-1]
        position = usual if positive is None else class_position(target, positive)
        score = total.classes.index(position) if position in total.classes else 0
        sign = (1 if position in total.classes else -1) * (1 if total.link.line[0] > 0 else -1)
        has_rivals = total.link.name == "softmax"
        measure = (
            f"the sum's {'score for' if has_rivals else 'probability of'} "
            f"{spell(target.classes[position])}"
        )
    for name, direction in checked_directions(predictor.schema, monotone).items():
        wrong_way = f"{'rise' if direction == 'down' else 'fall'} with {spell(name)}"
        found = monotony(predictor, name, DIRECTIONS[direction] * sign, score)
        if found is True:
            yield Finding(NOTE, "monotone", f"proved: {measure} cannot {wrong_way}")
        elif found is False:
            message = (
                f"some groups let {measure} {wrong_way}, but no row was found in which the "
                "whole sum does"
            )
            yield Finding(ERROR, "undecided", message)
        else:
            lines = [
                f"{row_text(row)}: score {score:.6g}" for row, score in zip(*found, strict=True)
            ]
            message = "\n  ".join([f"{measure} can {wrong_way}", *lines])
            yield Finding(ERROR, "not monotone", message, example=found.rows[0])


def _two_rows(
    rule_set: RuleSet, predictor: Predictor, found: Violation, values: Floats, heading: str
) -> Finding:
    names = [predictor.schema.features[position].name for position in predictor.used_features]
    witnesses, feature = Witnesses(predictor.schema), predictor.schema[found.feature]
    if not witnesses.has_real_row(found.region):
        return Finding(ERROR, "undecided", f"no real row was found to show whether {heading}")
    row, lines = witnesses.row(found.region, names), [heading]
    sides = found.plain_values
    if feature.whole_range:
        sides = cell_of(feature, found.cut), cell_of(feature, found.cut + 1)
    positions = found.rule_below, found.rule_above
    rules = [rule_set.rules[position] for position in positions]
    for rule, position, value in zip(rules, positions, sides, strict=True):
        cells = row_text({**row, found.feature: value})
        lines.append(f"{cells}: {spell(rule.outcome)} ({values[position]:.3g}), by {titled(rule)}")
    names, places = [rule.name for rule in rules], tuple(rule.line for rule in rules)
    example = {**row, found.feature: sides[0]}
    return Finding(ERROR, "not monotone", "\n  ".join(lines), tuple(names), places, example)


def _on_data(rule_set: RuleSet, predictor: Predictor, data: Data, target: Any) -> Iterator[Finding]:
    from tree2rules.runtime.evaluator import Evaluator

    encoder = Encoder(predictor.schema.features, predictor.used_features)
    table = encoder.table(data)
    reached = np.bincount(
        Evaluator(predictor.router)(encoder(table)), minlength=len(rule_set.rules)
    )
    for rule, rows in zip(rule_set.rules, reached, strict=False):
        if not rows:
            yield about(WARNING, "unreached", f"decides no row of {table.origin}", [rule])
    if not rule_set.stale and has_target(table, predictor, target):
        counted = zip(rule_set.rules, Tally(predictor, table, target).by_label(), strict=False)
        differing = [rule for rule, (counts, _) in counted if rule.counts not in (None, counts)]
        if differing:
            others = f"and {len(differing) - 1} more have" if len(differing) > 1 else "has"
            message = f"{others} counts that are not those of {table.origin}"
            yield about(WARNING, "stale counts", message, differing)
