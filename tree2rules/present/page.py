"""`report`: one self-contained page for the person who approves the rules."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from tree2rules.core.errors import ExportError
from tree2rules.core.predictor import Predictor
from tree2rules.core.rule import ELSE, RuleSet
from tree2rules.core.slot_values import SlotValues
from tree2rules.data.encode import Encoder
from tree2rules.data.inputs import Data
from tree2rules.language.notation import Notation, row_text
from tree2rules.language.rule_text import RuleText
from tree2rules.learn.cutoff import usual_positive
from tree2rules.logic.shorten import n_conditions
from tree2rules.present.tree_picture import fitting_depth
from tree2rules.rendering import render
from tree2rules.reports import printable
from tree2rules.review import scores
from tree2rules.review.check import check_source
from tree2rules.review.counting import Tally
from tree2rules.review.diff import diff
from tree2rules.targets.javascript import javascript_of
from tree2rules.targets.outline import caption, colour, outcome_colour, outline, shown, walk
from tree2rules.targets.program import Program

_MOST_LISTED = 50


def report_page(
    rule_set: RuleSet,
    predictor: Predictor,
    source: RuleText,
    old: Predictor | None,
    data: Data,
    target: Any,
    title: str | None,
) -> str:
    """The page holds counts, and no row of the data."""
    schema, counted, tally = predictor.schema, predictor, None
    if data is not None:
        data = Encoder(schema.features, ()).table(data)
        tally = Tally(predictor, data, target)
        answers = replace(tally.values, given_names=predictor.values.names)
        counted = replace(predictor, schema=tally.examples.schema, values=answers)
    has_counts = tally is not None or (not rule_set.stale and bool(predictor.values.counts.any()))
    figures = {
        "rules": f"{len(rule_set.rules):,}",
        "conditions": f"{n_conditions(rule_set.rules):,}",
    }
    if has_counts:
        figures["rows"] = f"{counted.values.counts.sum():,}"
    if tally:
        figures |= _scores(tally, None if rule_set.stale else predictor.values)
    scorer = None
    with suppress(ExportError):
        scorer = javascript_of(
            Program(predictor, False, predictor.used_features, {}), as_module=False
        )
    findings = check_source(source).findings
    changes = old and diff(
        old, predictor, data, schema.target.name if tally and target is None else target
    )
    return render(
        "report/page.html.j2",
        title=title or f"Rules for {shown(schema.target.name)}",
        target=shown(schema.target.name),
        notes=[printable(line.strip()) for line in rule_set.comments.top],
        figures=figures,
        origin="the data given" if tally else "the rows that the model was counted on",
        has_counts=has_counts,
        is_stale=rule_set.stale and not tally,
        classes=_classes(counted, has_counts),
        is_ordered=bool(predictor.router.overrides) or rule_set.rules[-1].name == ELSE,
        rules=_rules(rule_set, counted, has_counts),
        findings=[
            (f.level, printable(f.message), row_text(f.example or {}))
            for f in findings[:_MOST_LISTED]
        ],
        n_findings=len(findings),
        confusion=_confusion(tally) if tally and schema.target.classes else None,
        importance=_importance(predictor, tally) if tally else None,
        changes=changes,
        most_listed=_MOST_LISTED,
        shown=shown,
        scorer=scorer,
        inputs=[_input(predictor, position) for position in predictor.used_features],
        data={"nodes": _nodes(counted, has_counts), "depth": fitting_depth(predictor, 24)},
    )


def _scores(tally: Tally, answers: SlotValues | None) -> dict[str, str]:
    positive = usual_positive(tally.target, tally.values.counts.sum(axis=0))
    label = None if positive is None else shown(tally.target.classes[positive])
    measures = scores.overall_scores(tally, answers, positive).items()
    return dict(scores.score_text(name, score, label) for name, score in measures)


def _classes(predictor: Predictor, has_counts: bool) -> list[dict[str, Any]]:
    totals = predictor.values.counts.sum(axis=0)
    return [
        {
            "name": shown(label),
            "colour": colour(n),
            "share": totals[n] / totals.sum() if has_counts else None,
        }
        for n, label in enumerate(predictor.schema.target.classes)
    ]


def _rules(rule_set: RuleSet, predictor: Predictor, has_counts: bool) -> list[dict[str, Any]]:
    counts, notation = predictor.values.counts, Notation(rule_set.schema)
    rows = counts.sum(axis=1)
    measures = {"rows": rows, "share": rows / (rows.sum() or 1)} if has_counts else {}
    classes = (
        predictor.values.outcome if predictor.schema.target.classes else np.zeros(len(rows), int)
    )
    if has_counts and predictor.schema.target.classes:
        measures["precision"] = scores.share(counts[np.arange(len(rows)), classes], rows)
        measures["lift"] = scores.share(
            measures["precision"], counts.sum(axis=0)[classes] / rows.sum()
        )
    largest = {name: np.nanmax(column, initial=1e-9) for name, column in measures.items()} | {
        "precision": 1
    }
    return [
        {
            "name": rule.name,
            "terms": notation.terms(rule.conditions),
            "comments": [printable(line.strip()) for line in rule.comments],
            "outcome": shown(rule.outcome),
            "order": predictor.values.outcome.item(n),
            "colour": colour(classes.item(n)),
            "measures": [
                (name, column.item(n), 100 * column.item(n) / largest[name])
                for name, column in measures.items()
            ],
        }
        for n, rule in enumerate(rule_set.rules)
    ]


def _nodes(predictor: Predictor, has_counts: bool) -> list[dict[str, Any]]:
    has_mix = bool(predictor.schema.target.classes)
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
        for _, parent, node in walk(outline(predictor, has_counts))
    ]


def _input(predictor: Predictor, position: int) -> dict[str, Any]:
    feature = predictor.schema.features[position]
    return {
        "name": feature.name,
        "label": shown(feature.name),
        "kind": feature.kind,
        "options": [(value, shown(value)) for value in feature.values],
        "usual": feature.unseen_as if feature.missing_as is None else feature.missing_as,
    }


def _confusion(tally: Tally) -> list[tuple[str, list[tuple[int, float]]]]:
    """For each true class: the rows, and their share of it, by predicted class."""
    return [
        (shown(label), [(int(rows), rows / (sum(line) or 1)) for rows in line])
        for label, line in zip(tally.target.classes, scores.confusion(tally).tolist(), strict=True)
    ]


def _importance(predictor: Predictor, tally: Tally) -> list[tuple[str, float]]:
    """How much the error grows when one column's values are shuffled among the rows."""
    from tree2rules.runtime.evaluator import Evaluator

    generator, run = np.random.default_rng(0), Evaluator(predictor.router)
    rows = np.resize(generator.permutation(tally.examples.n_rows), 20_000)  # repeats steady it
    matrix, truth = tally.examples.matrix[rows], tally.examples.targets[rows]

    def error() -> float:
        said = predictor.values.outcome[run(matrix)]
        return float(
            np.mean(said != truth) if tally.target.classes else np.mean((said - truth) ** 2) ** 0.5
        )

    base, rises = error(), []
    for position in predictor.used_features:
        cells = matrix[:, position].copy()
        matrix[:, position] = generator.permutation(cells)
        rises.append((shown(predictor.schema.features[position].name), max(error() - base, 0.0)))
        matrix[:, position] = cells
    return sorted(rises, key=lambda rise: -rise[1])
