"""What the review page's script is given: the rules, the tree, the scorecard and the form."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

from tree2rules.core.condition import Numbers
from tree2rules.core.errors import ExportError
from tree2rules.core.rule import AnyOf, Clause, Test
from tree2rules.core.schema import Feature, Schema, Unseen
from tree2rules.kinds.table import cell_of
from tree2rules.language.print_sum import points_text
from tree2rules.logic.parts import ModelParts
from tree2rules.logic.reasons import Listing
from tree2rules.present.page_figures import Figures
from tree2rules.present.sentences import Sentences
from tree2rules.present.words import percent
from tree2rules.reports import printable
from tree2rules.targets.javascript import javascript_of
from tree2rules.targets.outline import caption, colour, outcome_colour, outline, shown, walk
from tree2rules.targets.program import Program

_MOST_SCORECARD_LINES = 300
_MOST_CLASSES_NAMED = 4


def rules_data(model: ModelParts, figures: Figures, sentences: Sentences) -> list[dict[str, Any]]:
    predictor, classes, listed = model.predictor, figures.target.classes, []
    n_rows, totals = int(figures.rows.sum()), figures.totals.tolist()

    @cache  # neighbouring rules share most of their conditions
    def described(clause: Clause) -> tuple[tuple[str, str], tuple[str, dict[str, Any]]]:
        name, condition = clause
        cell = shown(name), sentences.phrase(name, condition)
        return cell, (name.lower(), _passing(predictor.schema[name], condition))

    for slot, rule in enumerate(model.rule_set.rules[: -1 if predictor.sum else None]):
        counts, rows = figures.counts[slot].tolist(), figures.rows.item(slot)
        position = predictor.values.outcome.item(slot) if classes else 0
        sought = position if figures.positive is None else figures.positive
        rate = lift = None
        if classes and any(counts) and totals[sought]:
            rate = counts[sought] / sum(counts)
            lift = rate * sum(totals) / totals[sought]
        needs_mix = classes and not totals[position]  # its outcome is no class of the data
        boxed = [described(part) for part in rule.conditions if isinstance(part, Clause)]
        listed.append(
            {
                "name": rule.name,
                "when": sentences.of_test(rule.conditions),
                "cells": dict(cell for cell, _ in boxed),
                "also": sentences.of_test(
                    tuple(p for p in rule.conditions if isinstance(p, AnyOf))
                ),
                "passes": dict(passing for _, passing in boxed),
                "comment": " ".join(printable(line.strip()) for line in rule.comments),
                "outcome": shown(rule.outcome),
                "order": predictor.values.outcome.item(slot),
                "colour": colour(position),
                "rows": rows,
                "share": rows / (n_rows or 1),
                "rate": rate,
                "lift": lift,
                "mix": _mix(classes, counts) if needs_mix else [],
            }
        )
    return listed


def _mix(classes: Sequence[Any], counts: list[int]) -> list[str]:
    commonest = sorted(range(len(counts)), key=lambda n: -counts[n])[:_MOST_CLASSES_NAMED]
    return [
        f"{shown(classes[n])} {percent(counts[n] / sum(counts))}" for n in commonest if counts[n]
    ]


def _passing(feature: Feature, condition: Any) -> dict[str, Any]:
    """So that a search for a value can tell whether it passes."""
    if not isinstance(condition, Numbers):
        return {
            "listed": [str(value).lower() for value in feature.in_order(condition.listed)],
            "others": condition.others,
        }
    if feature.levels:
        return {
            "listed": [v.lower() for n, v in enumerate(feature.levels) if condition.passes(n)],
            "others": False,
        }
    return {
        "cuts": list(map(repr, condition.cuts)),
        "lowest": condition.lowest,
        "date": feature.is_date,
    }


def nodes_data(figures: Figures) -> list[dict[str, Any]]:
    predictor = figures.counted_predictor()
    has_mix = bool(figures.target.classes)
    return [
        {
            "parent": parent,
            "edge": node.edge,
            "title": node.title,
            "note": caption(predictor, node),
            "rule": node.rule,
            "colour": outcome_colour(predictor, node),
            "mix": [
                (colour(n), rows) for n, rows in enumerate(node.counts or ()) if rows and has_mix
            ],
        }
        for _, parent, node in walk(outline(predictor, bool(figures.counts.any())))
    ]


class Scorecard(NamedTuple):
    n_lines: int
    lines: list[tuple[str, str, str]]  # the first ones: each one's group, condition and points
    tests: list[Test]  # for the rows that get each line's points; none if some lines are left out


def scorecard(model: ModelParts, sentences: Sentences) -> Scorecard:
    groups = model.predictor.sum.groups if model.predictor.sum else ()
    n_lines, lines, tests = sum(int(group.points.any(axis=1).sum()) for group in groups), [], []
    for group in groups:
        slots = zip(group.tests(), group.exclusive_tests(), group.points.tolist(), strict=True)
        for written, exclusive, points in slots:
            if any(points):
                rounded = points_text([float(f"{n:.4g}") for n in points])
                lines.append((group.name, sentences.joined(written), rounded))
                tests.append(exclusive)
        if len(lines) > _MOST_SCORECARD_LINES:
            return Scorecard(n_lines, lines[:_MOST_SCORECARD_LINES], [])
    return Scorecard(n_lines, lines, tests)


def scorer(model: ModelParts, tests: list[Test]) -> str | None:
    """The JavaScript export, which also says which lines of a short scorecard a case meets."""
    predictor = model.predictor
    labelled = [(test, str(n)) for n, test in enumerate(tests)]
    listing = Listing([None] * len(predictor.outcomes), labelled)
    program = Program(
        predictor, model.has_probabilities, predictor.used_features, {"lines": listing}
    )
    with suppress(ExportError):
        return javascript_of(program, as_module=False)
    return None


def form_inputs(schema: Schema, used: list[int], words: dict[str, str]) -> list[dict[str, Any]]:
    inputs = []
    for column in schema.columns_of(used):
        name, usual = shown(column.name), cell_of(column, column.missing_as)
        unseen = usual if column.levels else column.unseen_stand_in
        unseen = words["blank"] if isinstance(unseen, Unseen) else unseen
        inputs.append(
            {
                "label": name,
                "options": [(value, shown(value)) for value in column.levels or column.values],
                "takes_others": column.kind in ("text", "ordered"),
                "usual": column.unseen_as if usual is None else usual,
                "if_blank": "" if usual is None else words["blank_as"].format(name, shown(usual)),
                "if_unseen": ""
                if unseen is None
                else words["unseen_as"].format(name, shown(unseen)),
            }
        )
    return inputs
