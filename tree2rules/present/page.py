"""`report`: one self-contained page for the person who approves the rules."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from tree2rules.core.errors import OptionError
from tree2rules.core.predictor import Predictor
from tree2rules.core.rule import ELSE
from tree2rules.data.encode import Encoder
from tree2rules.data.inputs import Data
from tree2rules.data.segments import segments_of
from tree2rules.data.table import Table
from tree2rules.language.edits import seal_of
from tree2rules.language.print_sum import decision_text, points_text
from tree2rules.logic.findings import NOTE, Finding
from tree2rules.logic.parts import ModelParts
from tree2rules.present import page_data
from tree2rules.present.page_figures import Figures
from tree2rules.present.sentences import Sentences
from tree2rules.present.tree_picture import fitting_depth
from tree2rules.present.words import percent, words_of
from tree2rules.rendering import render
from tree2rules.reports import printable
from tree2rules.review import scores
from tree2rules.review.diff import ChangedRegion, diff
from tree2rules.review.drift import drift_of
from tree2rules.targets.outline import colour, shown

_MOST_LISTED = 50
_MOST_ANSWERS_NAMED = 5


@dataclass(frozen=True)
class PageOptions:
    target: Any = None
    positive: Any = None
    by: str | None = None  # a column of periods
    title: str | None = None
    date: str | None = None
    language: str = "en"


def report_page(
    model: ModelParts,
    findings: Sequence[Finding],
    old: Predictor | None,
    data: Data,
    options: PageOptions,
) -> str:
    """The page holds counts, and no row of the data."""
    predictor, rule_set, words = model.predictor, model.rule_set, words_of(options.language)
    schema, total = predictor.schema, predictor.sum
    table = None if data is None else Encoder(schema.features, ()).table(data)
    figures, sentences = (
        Figures(model, table, options.target, options.positive),
        Sentences(schema, words),
    )
    n_problems = sum(finding.level != NOTE for finding in findings)
    card = page_data.scorecard(model, sentences)
    script_data = {
        "words": words,
        "rules": page_data.rules_data(model, figures, sentences),
        "nodes": [] if total else page_data.nodes_data(figures),
        "depth": fitting_depth(predictor, 24),
        "gains": figures.gains(),
        "card": card.lines,
    }
    return render(
        "report/page.html.j2",
        w=words,
        options=options,
        title=options.title or words["title"].format(shown(schema.target.name)),
        target=shown(schema.target.name),
        notes=" ".join(printable(line.strip()) for line in rule_set.comments.top),
        fingerprint="-".join(filter(None, [rule_set.fingerprint, seal_of(rule_set)])),
        origin=_origin(table, figures, words),
        summary=[
            *_summary(model, figures, words),
            words["n_problems" if n_problems else "no_problems"].format(n_problems),
        ],
        figures=figures,
        classes=[(shown(label), colour(n)) for n, label in enumerate(figures.target.classes)],
        is_ordered=bool(predictor.router.overrides) or rule_set.rules[-1].name == ELSE,
        changes=old and _changes(old, predictor, table, figures, options.target, words),
        total=total
        and (
            points_text(total.start),
            total.decision and decision_text(total, schema),
            card.n_lines,
        ),
        drift=_drift(predictor, table, options.by),
        findings=[
            (
                f.level,
                words.get(f.kind, words["other finding"]).format(*f.rules[:1], ""),
                printable(f.message.replace(":\n ", ":").replace("\n ", ";")),
            )
            for f in findings
        ],
        most_listed=_MOST_LISTED,
        shown=shown,
        percent=percent,
        scorer=page_data.scorer(model, card.tests),
        inputs=page_data.form_inputs(schema, predictor.used_features, words),
        data=script_data,
    )


def _origin(table: Table | None, figures: Figures, words: dict[str, str]) -> str:
    """A file goes by its name alone, since its folder is nobody's business."""
    name = words["counted_rows"]
    if table is not None:
        name = (
            words["given_data"]
            if table.origin == Table.origin
            else PurePath(table.origin).name.partition("?")[0]
        )
    return words["rows_of"].format(f"{figures.rows.sum():,}", name) if figures.rows.any() else ""


def _summary(model: ModelParts, figures: Figures, words: dict[str, str]) -> list[str]:
    predictor, target, tally = model.predictor, shown(figures.target.name), figures.tally
    n_columns = len(predictor.schema.columns_of(predictor.used_features))
    said = [
        words["adds"].format(target, f"{len(predictor.sum.groups):,}")
        if predictor.sum
        else words["decides"].format(target, f"{len(predictor.outcomes):,}", n_columns)
    ]
    if figures.answered is not None and figures.answered.any():
        shares = sorted(
            zip(
                figures.answered / figures.answered.sum(),
                map(shown, figures.target.classes),
                strict=False,
            ),
            reverse=True,
        )
        named = [
            words["for_share"].format(label, percent(share))
            for share, label in shares[:_MOST_ANSWERS_NAMED]
            if share
        ]
        said.append(words["answers"].format(words["comma"].join(named)))
    if ranking := figures.ranking:
        rate = figures.totals[figures.positive] / figures.totals.sum()
        said.append(
            words["catches"].format(
                shown(figures.sought), percent(rate), percent(ranking.caught_in_top(0.1))
            )
        )
    if tally and "r2" in (found := scores.overall_scores(tally)):
        said.append(
            words["misses_by"].format(shown(float(f"{found['mae']:.3g}")), percent(found["r2"]))
        )
    elif tally and all(figures.totals[n] for n in set(tally.values.outcome.tolist())):
        said.append(words["is_right"].format(percent(found["accuracy"])))
    if figures.counts.any():
        return [*said, words["flatters"]]
    return said + [words["no_outcomes"] if figures.rows.any() else words["stale"]] * bool(
        figures.rows.any() or model.stale
    )


def _changes(
    old: Predictor,
    new: Predictor,
    table: Table | None,
    figures: Figures,
    target: Any,
    words: dict[str, str],
) -> dict[str, Any]:
    tally = figures.tally
    named = new.schema.target.name if tally and target is None else target
    report = diff(old, new, table, named, figures.sought if tally else None)
    moves: dict[tuple[str, str], list[Any]] = {}
    for row in report.swaps or report.moves or ():
        if row["old"] != row["new"]:
            moves.setdefault((shown(row["old"]), shown(row["new"])), [0, row.get("rate")])[0] += (
                row["rows"]
            )
    cases = []
    for region in report.regions[:_MOST_LISTED]:
        who = words["and"].join(region.conditions)
        if isinstance(region, ChangedRegion):
            who = Sentences(region.schema, words).joined(region.test)
        cases.append((who, shown(region.old), shown(region.new)))
    return {"report": report, "moves": list(moves.items()), "cases": cases}


def _drift(predictor: Predictor, table: Table | None, by: str | None) -> list[tuple[Any, ...]]:
    """Each period's rows and PSI, and the feature that has moved most."""
    if by is None:
        return []
    if table is None:
        raise OptionError("periods need data")
    drift = drift_of(predictor, segments_of(table, by))
    ranked = sorted(drift.features, key=lambda row: row["psi"])
    most_moved = {
        row["data"]: f"{shown(row['feature'])} ({row['psi']:.3f})" for row in ranked if row["psi"]
    }
    return [
        (row["data"], row["rows"], row["psi"], most_moved.get(row["data"], ""))
        for row in drift.overall
    ]
