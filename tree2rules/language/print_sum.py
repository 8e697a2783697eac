"""A sum as rule text."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tree2rules.core.condition import number_text
from tree2rules.core.rule import Clause
from tree2rules.core.schema import Schema
from tree2rules.core.sums import Group, Sum
from tree2rules.kinds.words import spell, spell_rule_name
from tree2rules.language.notation import Notation

_DEEPEST_INDENT = 40


class Line(NamedTuple):
    depth: int
    text: str


def points_text(numbers: Sequence[float], is_float32: bool = False) -> str:
    """A float32 needs fewer digits to read back as itself."""
    texts = [number_text(float(str(np.float32(n))) if is_float32 else n) for n in numbers]
    return texts[0] if len(texts) == 1 else f"({', '.join(texts)})"


def score_names(total: Sum, schema: Schema) -> list[str]:
    return [spell(schema.target.classes[n]) for n in total.classes] or [spell(schema.target.name)]


def score_line(total: Sum, schema: Schema) -> str:
    link, options = total.link, [total.link.name]
    options += [f"slope {spell(link.slope)}"] * (link.slope != 1)
    if scale := link.scale:
        options.append(f"{spell(scale.points)} at odds of {spell(scale.odds)}")
        options.append(f"{spell(scale.to_double)} to double")
    options += ["float32"] * total.is_float32 + ["mean"] * total.is_mean
    options += [f"starting at {points_text(total.start, total.is_float32)}"] * any(total.start)
    options += [f"times {spell(total.times)}"] * (total.times != 1)
    options += [f"plus {points_text(total.plus)}"] if total.plus else []
    return f"{', '.join(score_names(total, schema))}: {', '.join(options)}"


def decision_text(total: Sum, schema: Schema) -> str:
    assert total.decision is not None
    chosen, measure, sign, limit, otherwise = total.decision
    first, second = (spell(schema.target.classes[n]) for n in (chosen, otherwise))
    return f"{first} IF {measure} {sign} {spell(limit)} ELSE {second}"


def counts_suffix(schema: Schema, rows: Sequence[int]) -> str:
    pairs = zip(schema.target.count_labels, rows, strict=True)
    listed = ", ".join(f"{spell(label)} {n}" for label, n in pairs if n)
    return listed and f"  [{listed}]"


def sum_lines(total: Sum, schema: Schema, notation: Notation) -> Iterator[Line]:
    names = score_names(total, schema)
    for number, group in enumerate(total.groups):
        yield from [Line(0, "")] * bool(number)
        yield from (Line(0, f"#{comment}") for comment in group.comments)
        whose = f" FOR {names[group.score]}" if group.score is not None and len(names) > 1 else ""
        yield Line(0, f"GROUP {spell_rule_name(group.name)}{whose}:")
        additions = [
            f"ADD {points_text(points, total.is_float32)}{counts_suffix(schema, rows)}"
            for points, rows in zip(
                group.points.tolist(), group.values.counts.tolist(), strict=True
            )
        ]
        yield from (_tree_lines if group.is_tree else _list_lines)(group, additions, notation)
    if total.decision:
        yield from [Line(0, "")] * bool(total.groups)
        yield Line(0, f"DECIDE {decision_text(total, schema)}")


def _list_lines(group: Group, additions: list[str], notation: Notation) -> Iterator[Line]:
    for slot, test in group.router.overrides:
        yield Line(1, f"IF {notation.line(test)} THEN {additions[slot]}")
    if not group.router.overrides:
        yield Line(1, f"ALWAYS {additions[-1]}")
    elif group.points[-1].any():
        yield Line(1, f"ELSE {additions[-1]}")


def _tree_lines(group: Group, additions: list[str], notation: Notation) -> Iterator[Line]:
    tree, stack = group.router.tree, [(0, 1, "")]
    slots, is_leaf = group.router.slot_at.tolist(), tree.is_leaf.tolist()
    while stack:
        node, depth, word = stack.pop()
        if is_leaf[node]:
            yield Line(depth, f"{word}{additions[slots[node]]}")
            continue
        left, name = tree.first_child.item(node), tree.features[tree.feature.item(node)].name
        test = notation.line((Clause(name, tree.branch_conditions(node)[0]),))
        stack.append((left + 1, depth, "ELSE "))
        if is_leaf[left]:
            yield Line(depth, f"{word}IF {test} THEN {additions[slots[left]]}")
        else:
            yield Line(depth, f"{word}IF {test} THEN")
            stack.append((left, min(depth + 1, _DEEPEST_INDENT), ""))
