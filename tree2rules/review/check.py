"""`check`: the findings on a file of rules, and on how it fits a table."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from tree2rules.core.decider import Decider
from tree2rules.core.errors import RuleError
from tree2rules.core.rule import RuleSet
from tree2rules.core.sheet import Report, Sheet
from tree2rules.data.encode import Encoder
from tree2rules.data.source import Data
from tree2rules.review.counting import Tally, has_target
from tree2rules.rules import findings as logic
from tree2rules.rules.findings import ERROR, NOTE, WARNING, Finding, about
from tree2rules.rules.notation import row_text
from tree2rules.rules.parse import Reader
from tree2rules.rules.source import Source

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
            if finding.level == NOTE and totals[NOTE] > _MOST_NOTES:
                continue
            place = f"{self.filename}:{finding.lines[0]}" if finding.lines else self.filename
            lines.append(f"{place}: {finding.level}: {finding.message}")
            if finding.example and finding.kind != "gap":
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


def check_source(source: Source, data: Data = None, target: Any = None) -> Check:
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
    if data is not None:
        dead = {
            finding.rules[0] for finding in findings if finding.level == ERROR and finding.rules
        }
        findings += [f for f in _on_data(rule_set, decider, data, target) if f.rules[0] not in dead]
    findings.sort(key=lambda finding: ((ERROR, WARNING, NOTE).index(finding.level), finding.lines))
    return Check(all(finding.level != ERROR for finding in findings), source.filename, findings)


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
