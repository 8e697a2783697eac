"""`recount`: fresh counts, written into the text with nothing else touched."""

import re
from dataclasses import replace
from itertools import accumulate
from typing import Any

from lark import Token

from tree2rules.core.decider import Decider
from tree2rules.core.errors import notify
from tree2rules.core.rule import RuleSet
from tree2rules.export.text import conclusion
from tree2rules.review.counting import Tally
from tree2rules.rules.fingerprint import fingerprint
from tree2rules.rules.overlaps import rivals
from tree2rules.rules.parse import Reader
from tree2rules.rules.source import Source
from tree2rules.rules.words import spell


def recounted(rule_set: RuleSet, decider: Decider, tally: Tally) -> RuleSet:
    if decider.answers.weights is not None and tally.answers.weights is None:
        notify(
            "the old counts were weighted, and the new are not. See --weights and --class-weight."
        )
    rules = tuple(
        replace(rule, counts=counts, weights=weights)
        for rule, (counts, weights) in zip(rule_set.rules, tally.by_label(), strict=True)
    )
    digest = fingerprint(rules, overlapping=any(rivals(rule_set, decider)))
    schema = replace(rule_set.schema, target=tally.target)
    return RuleSet(schema, rules, rule_set.comments, digest, seal=rule_set.seal)


def with_counts(source: Source, rule_set: RuleSet) -> Source:
    """The source of these rules, with their own outcomes, counts and fingerprint written in."""
    text, reader = source.text, Reader(source)
    document = reader.document
    pieces = re.split("(\r\n|\r|\n)", text)
    line_starts = [0, *accumulate(map(len, pieces))][::2]
    line_end = pieces[1] if len(pieces) > 1 else "\n"

    def start(token: Token) -> int:
        return line_starts[(token.line or 1) - 1] + (token.column or 1) - 1

    def end(token: Token) -> int:
        return start(token) + len(token)

    edits: list[tuple[int, int, str]] = []
    for written, read, rule in zip(
        reader.written, reader.rule_set().rules, rule_set.rules, strict=True
    ):
        leaf = written.leaf
        new = conclusion(rule_set.schema, rule).removeprefix(spell(rule.outcome))
        first = last = end(leaf.outcome)
        if rule.outcome != read.outcome:
            edits.append((start(leaf.outcome), first, spell(rule.outcome)))
        if old := leaf.weights or leaf.counts:
            last = end(old.last)
            inside = [
                c
                for c in document.comments
                if (leaf.outcome.line or 0) <= (c.line or 0) < (old.last.line or 0)
            ]
            space = re.match(r"\s*", text[first:last])
            lead = "".join(f"  #{comment}{line_end}" for comment in inside) or (space and space[0])
            new = f"{lead}{new.lstrip()}"
        edits.append((first, last, new))

    declared: Any = document.targets[0].classes if document.targets else None
    if declared and rule_set.schema.target != reader.schema.target:  # the data has more classes
        names = rule_set.schema.target.classes[len(declared) :]
        edits.append(
            (end(declared[-1]), end(declared[-1]), "".join(f", {spell(n)}" for n in names))
        )
    if document.seal is not None and rule_set.seal:
        edits.append((start(document.seal), end(document.seal), rule_set.seal))
    if document.fingerprint is not None:
        edits.append(
            (start(document.fingerprint), end(document.fingerprint), rule_set.fingerprint or "")
        )
    elif rule_set.fingerprint:
        statement = document.statements[0]
        place = _above_comments(
            text, start(statement.label.keyword if statement.label else statement.keyword)
        )
        edits.append((place, place, f"COUNTED {rule_set.fingerprint}{line_end}"))

    parts, position = [], 0
    for first, last, new in sorted(edits):
        parts += [text[position:first], new]
        position = last
    return replace(source, text="".join([*parts, text[position:]]))


def _above_comments(text: str, position: int) -> int:
    """Where a line can go without parting the first rule from its comments."""
    lines = text[:position].lstrip("\ufeff").splitlines(keepends=True)
    while lines and (lines[-1].lstrip().startswith(("#", "＃")) or not lines[-1].strip(" \t")):
        position -= len(lines.pop())
    return position
