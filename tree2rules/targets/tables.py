"""The rules as a table: a row for each rule, and a column for each feature."""

import csv
import io
import re
from collections import Counter
from functools import cache
from typing import Any

from tree2rules.core.rule import AnyOf, RuleSet
from tree2rules.kinds.words import spell
from tree2rules.language.notation import Notation
from tree2rules.language.print_sum import decision_text, points_text, score_line
from tree2rules.logic.overlaps import box_of
from tree2rules.logic.parts import ModelParts
from tree2rules.rendering import render
from tree2rules.reports import ReportTable, printable
from tree2rules.targets.outline import condition_label


def rules_table(rule_set: RuleSet) -> ReportTable:
    """The features stand in order of how many rules test them."""
    if rule_set.sum:
        return _points_table(rule_set)
    schema, rules, notation = rule_set.schema, rule_set.rules, Notation(rule_set.schema)
    label = cache(lambda name, condition: condition_label(schema[name], condition))
    boxes = [box_of(rule.conditions) for rule in rules]
    uses = Counter(name for box in boxes for name in box)
    features = {
        name: [label(name, box[name]) if name in box else None for box in boxes]
        for name, _ in uses.most_common()
    }
    leading: dict[str, list[Any]] = {"rule": [rule.name for rule in rules]}
    ors = [tuple(part for part in rule.conditions if isinstance(part, AnyOf)) for rule in rules]
    if any(ors):
        leading["also"] = [notation.line(test) or None for test in ors]
    leading["outcome"] = [rule.outcome for rule in rules]
    if not rule_set.stale and any(rule.counts for rule in rules):
        leading["rows"] = [sum((rule.counts or {}).values()) for rule in rules]
        if schema.target.classes:
            hits = zip(rules, leading["rows"], strict=True)
            leading["precision"] = [
                (r.counts or {}).get(r.outcome, 0) / n if n else None for r, n in hits
            ]
    if any(rule.comments for rule in rules):
        leading["comment"] = [" ".join(map(str.strip, rule.comments)) or None for rule in rules]
    names = ["rule", *features, *list(leading)[1:]]
    for position in range(1, len(features) + 1):
        while names.count(names[position]) > 1:
            names[position] += " (feature)"
    columns = [leading.pop("rule"), *features.values(), *leading.values()]
    return ReportTable(
        names, list(zip(*columns, strict=True)), formats={"precision": ".1%", "outcome": ""}
    )


def _points_table(rule_set: RuleSet) -> ReportTable:
    """A scorecard: the overrides, the start, a row for each rule of each group, and the
    decision."""
    schema, total, notation = rule_set.schema, rule_set.sum, Notation(rule_set.schema)
    assert total is not None
    rows: list[tuple[str, str, str, int | None]] = [
        (f"rule {rule.name}", notation.line(rule.conditions), spell(rule.outcome), None)
        for rule in rule_set.rules[:-1]
    ]
    rows.append(
        ("score", score_line(total, schema), points_text(total.start, total.is_float32), None)
    )
    for group in total.groups:
        sizes = group.values.counts.sum(axis=1).tolist()
        for test, points, size in zip(group.tests(), group.points.tolist(), sizes, strict=True):
            if test or any(points):
                shown = notation.line(test) or "otherwise", points_text(points, total.is_float32)
                rows.append((group.name, *shown, size or None))
    if total.decision:
        rows.append(("decide", decision_text(total, schema), "", None))
    return ReportTable(("group", "condition", "points", "rows"), rows)


def _as_text(cell: Any) -> Any:
    """A spreadsheet would run text that begins like a formula. The apostrophe marks it as text."""
    return (
        f"'{cell}"
        if isinstance(cell, str) and re.match(r"'|\s*[=+\-@＝＋－＠](?![0-9.]+\Z)", cell)
        else cell
    )


def to_csv(model: ModelParts) -> str:
    rule_set = model.rule_set
    sheet, file = rules_table(rule_set), io.StringIO()
    csv.writer(file, quoting=csv.QUOTE_NONNUMERIC).writerows(
        map(_as_text, row) for row in [sheet.columns, *sheet.rows]
    )
    # Without the mark, Excel takes UTF-8 for the local code page.
    return "\ufeff" * (not file.getvalue().isascii()) + file.getvalue()


def _escaped(text: str) -> str:
    return re.sub(
        r"[\\`*\[\]|&~$@]|<(?![= ])|:(?=//)|(?<=www)\.|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text
    )


def to_markdown(model: ModelParts) -> str:
    sheet = rules_table(model.rule_set)
    return render(
        "markdown.j2",
        header=[_escaped(printable(name)) for name in sheet.columns],
        is_numeric=[sheet.is_numeric(column) for column in range(len(sheet.columns))],
        rows=[[_escaped(cell) for cell in row] for row in sheet.cells()],
    )
