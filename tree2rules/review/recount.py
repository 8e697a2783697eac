"""`recount`: fresh counts, written into the text with nothing else touched."""

import re
from dataclasses import replace
from itertools import accumulate
from typing import Any

from lark import Token

from tree2rules.core.errors import notify, option
from tree2rules.core.predictor import Predictor
from tree2rules.core.rule import RuleSet
from tree2rules.core.slot_values import SlotValues
from tree2rules.core.sums import Group
from tree2rules.kinds.words import spell
from tree2rules.language.fingerprint import counted_rules, fingerprint
from tree2rules.language.parse import Reader
from tree2rules.language.print_sum import counts_suffix, decision_text
from tree2rules.language.printing import conclusion
from tree2rules.language.rule_text import RuleText
from tree2rules.learn.fitted import class_sums
from tree2rules.logic.overlaps import rivals
from tree2rules.review.counting import Tally


def recounted(rule_set: RuleSet, predictor: Predictor, tally: Tally) -> RuleSet:
    if predictor.values.weights is not None and tally.values.weights is None:
        notify(
            f"the old counts were weighted, and the new are not. See {option('weights')} "
            f"and {option('class_weight')}."
        )
    rules = tuple(
        replace(rule, counts=counts, weights=weights)
        for rule, (counts, weights) in zip(rule_set.rules, tally.by_label(), strict=True)
    )
    schema, total = replace(rule_set.schema, target=tally.target), rule_set.sum
    if total:
        rules = (*rules[:-1], rule_set.rules[-1])
        total = replace(total, groups=tuple(_counted_group(group, tally) for group in total.groups))
    counted = RuleSet(schema, rules, rule_set.comments, seal=rule_set.seal, sum=total)
    overlapping = bool(total) or any(each.positions for each in rivals(rule_set, predictor))
    return replace(counted, fingerprint=fingerprint(counted_rules(counted), overlapping))


def _counted_group(group: Group, tally: Tally) -> Group:
    from tree2rules.runtime.evaluator import Evaluator

    reached = Evaluator(group.router)(tally.examples.matrix)
    counts = class_sums(reached, len(group.points), tally.examples, None)
    if not group.is_tree and not group.points[-1].any():
        counts[-1] = 0  # the rows that match nothing have no line to stand on
    return replace(group, values=SlotValues(group.points, counts))


def with_counts(source: RuleText, rule_set: RuleSet) -> RuleText:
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
    as_read, total = reader.rule_set(), rule_set.sum
    for leaves, group in zip(reader.sum_reader.leaves, total.groups if total else (), strict=True):
        for leaf, rows in zip(leaves, group.values.counts.tolist(), strict=False):
            closing = re.compile(r"\s*[)）]").match(text, first := end(leaf.outcome))
            first = closing.end() if closing else first
            last = end(leaf.counts.last) if leaf.counts else first
            edits.append((first, last, counts_suffix(rule_set.schema, rows)))
    if total and as_read.sum and total.decision != as_read.sum.decision:
        decided = decision_text(total, rule_set.schema)
        if line := document.decision:
            edits.append((start(line.chosen), end(line.otherwise), decided))
        else:
            last_leaf = max(
                (leaf.outcome.line or 0 for group in reader.sum_reader.leaves for leaf in group),
                default=len(pieces),
            )
            place = line_starts[last_leaf] if last_leaf < len(line_starts) else len(text)
            edits.append((place, place, f"{line_end}DECIDE {decided}{line_end}"))
    for written, read, rule in zip(reader.written, as_read.rules, rule_set.rules, strict=False):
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
        firsts = [s.label.keyword if s.label else s.keyword for s in document.statements[:1]]
        firsts += [group.keyword for group in document.groups[:1]] + [
            s.keyword for s in document.scores
        ]
        place = _above_comments(text, start(firsts[0]))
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
