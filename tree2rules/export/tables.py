"""The rules as a table: a row for each rule, and a column for each feature."""

import csv
import io
import re
from collections import Counter
from functools import cache
from typing import Any

from tree2rules.core.rule import AnyOf, RuleSet
from tree2rules.core.sheet import Sheet, printable
from tree2rules.export.outline import condition_label
from tree2rules.export.render import render
from tree2rules.rules.notation import Notation
from tree2rules.rules.overlaps import box_of


def rules_sheet(rule_set: RuleSet) -> Sheet:
    """The features stand in order of how many rules test them."""
    schema, rules, notation = rule_set.schema, rule_set.rules, Notation(rule_set.schema)
    label = cache(lambda name, condition: condition_label(schema[name], condition))
    boxes = [box_of(rule.conditions) for rule in rules]
    uses = Counter(name for box in boxes for name in box)
    features = {
        name: [label(name, box[name]) if name in box else None for box in boxes]
        for name, _ in uses.most_common()
    }
    own: dict[str, list[Any]] = {"rule": [rule.name for rule in rules]}
    ors = [tuple(part for part in rule.conditions if isinstance(part, AnyOf)) for rule in rules]
    if any(ors):
        own["also"] = [notation.line(test) or None for test in ors]
    own["outcome"] = [rule.outcome for rule in rules]
    if not rule_set.stale and any(rule.counts for rule in rules):
        own["rows"] = [sum((rule.counts or {}).values()) for rule in rules]
        if schema.target.classes:
            hits = zip(rules, own["rows"], strict=True)
            own["precision"] = [
                (r.counts or {}).get(r.outcome, 0) / n if n else None for r, n in hits
            ]
    if any(rule.comments for rule in rules):
        own["comment"] = [" ".join(map(str.strip, rule.comments)) or None for rule in rules]
    names = ["rule", *features, *list(own)[1:]]
    for position in range(1, len(features) + 1):
        while names.count(names[position]) > 1:
            names[position] += " (feature)"
    columns = [own.pop("rule"), *features.values(), *own.values()]
    return Sheet(
        names, list(zip(*columns, strict=True)), formats={"precision": ".1%", "outcome": ""}
    )


def _as_text(cell: Any) -> Any:
    """A spreadsheet would run text that begins like a formula. The apostrophe marks it as text."""
    return f"'{cell}" if isinstance(cell, str) and re.match(r"'|\s*[=+\-@＝＋－＠]", cell) else cell


def to_csv(rule_set: RuleSet) -> str:
    sheet, file = rules_sheet(rule_set), io.StringIO()
    csv.writer(file, quoting=csv.QUOTE_NONNUMERIC).writerows(
        map(_as_text, row) for row in [sheet.columns, *sheet.rows]
    )
    # Without the mark, Excel takes UTF-8 for the local code page.
    return "\ufeff" * (not file.getvalue().isascii()) + file.getvalue()


def _escaped(text: str) -> str:
    return re.sub(
        r"[\\`*\[\]|&~$@]|<(?![= ])|:(?=//)|(?<=www)\.|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text
    )


def to_markdown(rule_set: RuleSet) -> str:
    sheet = rules_sheet(rule_set)
    return render(
        "markdown.j2",
        header=[_escaped(printable(name)) for name in sheet.columns],
        is_numeric=[sheet.is_numeric(column) for column in range(len(sheet.columns))],
        rows=[[_escaped(cell) for cell in row] for row in sheet.cells()],
    )
