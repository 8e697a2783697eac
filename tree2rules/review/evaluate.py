"""`evaluate`: a model's statistics on one table, or on several side by side."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tree2rules.core.errors import OptionError, check_choice, notify, option
from tree2rules.core.predictor import Predictor
from tree2rules.core.rule import ELSE, RuleSet
from tree2rules.core.schema import Target
from tree2rules.data.encode import Encoder
from tree2rules.data.inputs import Data
from tree2rules.data.segments import segments_of
from tree2rules.data.table import Table
from tree2rules.learn.cutoff import class_position, usual_positive
from tree2rules.logic.overlaps import rivals
from tree2rules.reports import Report, ReportTable
from tree2rules.review import scores
from tree2rules.review.bands import Bands
from tree2rules.review.counting import Tally, has_target
from tree2rules.review.drift import Drift, drift_of

_SHARES = ("accuracy", "balanced_accuracy", "covered", "share", "precision", "recall")
_FORMATS = {**dict.fromkeys(_SHARES, ".1%"), "lift": ".2f", "r2": ".4f"}
_MOST_CLASSES_SHOWN = 12


@dataclass(frozen=True, repr=False)
class Evaluation(Report):
    """With several tables, each sheet has a first column `data`."""

    overall: ReportTable
    classes: ReportTable
    confusion: ReportTable
    rules: ReportTable
    baseline: ReportTable  # what `overall` would be with no rules
    positive: Any  # the class that AUC, KS and the share caught are about
    drift: Drift | None = None  # if there are several tables

    def parts(self) -> list[ReportTable | str]:
        columns = {}
        for row, baseline in zip(self.overall, self.baseline, strict=True):
            columns[row.get("data", "these rules")] = row
            columns[f"no rules, {row['data']}" if "data" in row else "no rules"] = baseline
        summary = scores.side_by_side(columns, self.positive)
        fits = len(self.confusion.columns) <= _MOST_CLASSES_SHOWN + 2
        drift = self.drift.parts()[::2] if self.drift else []
        return [summary, self.confusion if fits else "", self.classes, self.rules, *drift]

    def to_frame(self) -> Any:
        return self.rules.to_frame()


def evaluate(
    rule_set: RuleSet,
    predictor: Predictor,
    tables: Mapping[str, Data],
    target: Any = None,
    weights: Any = None,
    positive: Any = None,
    sort: str | None = None,
    by: str | None = None,
) -> Evaluation | Drift:
    """Scores for the tables that have outcomes, and drift if there are several."""
    if by is None and len(tables) == 1:
        return _scored(rule_set, predictor, tables, target, weights, positive, sort)
    encoder = Encoder(predictor.schema.features, predictor.used_features)
    read = {name: encoder.table(data) for name, data in tables.items()}
    if by is not None:
        if len(read) > 1 or not all(isinstance(column, str | None) for column in (target, weights)):
            raise OptionError(f"{option('by')} takes one table, with its target as a column")
        read = segments_of(next(iter(read.values())), by)
    labelled = {
        name: table for name, table in read.items() if _has_labels(table, predictor, target)
    }
    drift = drift_of(predictor, read)
    if not labelled:
        return drift
    return replace(
        _scored(rule_set, predictor, labelled, target, weights, positive, sort), drift=drift
    )


def _has_labels(table: Table, predictor: Predictor, target: Any) -> bool:
    """Outcomes arrive late, so the latest periods may have none."""
    if not isinstance(target, str | None):
        return True
    if not has_target(table, predictor, target):
        return False
    values = table.distinct(
        table.position(target or predictor.schema.target.name, "target column")
    ).values
    return any(value is not None for value in values)


def _scored(
    rule_set: RuleSet,
    predictor: Predictor,
    tables: Mapping[str, Data],
    target: Any = None,
    weights: Any = None,
    positive: Any = None,
    sort: str | None = None,
) -> Evaluation:
    needed = sorted({*predictor.used_features, *rule_set.tested_features})
    tallies = {
        name: Tally(predictor, data, target, weights, None, needed) for name, data in tables.items()
    }
    earlier = [each.positions for each in rivals(rule_set, predictor)]
    overlap = any(
        is_shadowed and rule.name != ELSE
        for rule, is_shadowed in zip(rule_set.rules, earlier, strict=True)
    )
    labels = list(dict.fromkeys(c for tally in tallies.values() for c in tally.target.classes))
    if positive is not None:
        positive = labels[
            class_position(Target(predictor.schema.target.name, tuple(labels)), positive)
        ]
    sought = positive if positive is not None else _usual_label(next(iter(tallies.values())))
    bands = (
        None
        if predictor.sum is None
        else Bands(predictor, next(iter(tallies.values())).said, sought)
    )
    overlap &= bands is None
    slots = bands.labels if bands else [(rule.name, rule.outcome) for rule in rule_set.rules]

    overall, baseline, classes, confusion, by_table = [], [], [], [], []
    first = None
    for name, tally in tallies.items():
        data_classes = tally.target.classes
        if positive is not None and positive not in data_classes:
            raise OptionError(f"no row of {name or 'the data'} has the class {positive!r}")
        by_rule_tally, wanted = (
            bands.regrouped(tally) if bands else tally,
            sought if bands else positive,
        )
        columns = scores.rule_scores(
            by_rule_tally, data_classes.index(wanted) if wanted in data_classes else None
        )
        if 0 < len(labels) <= 4:
            counts = dict(zip(data_classes, by_rule_tally.values.counts.T, strict=True))
            columns |= {f"n_{label}": counts.get(label, 0 * columns["rows"]) for label in labels}
        flags = [""] * len(slots)
        if overlap:
            columns["matches"], columns["alone"] = scores.matches(rule_set, earlier, tally)
            flags = np.where(
                (columns["matches"] > 0) & (columns["alone"] == 0), "never alone", ""
            ).tolist()
        first = first or (by_rule_tally, columns)
        if first[0] is not by_rule_tally:
            moved = scores.drift(first[0], by_rule_tally, first[1], columns)
            flags = [
                "; ".join(filter(None, [f, d and f"drift in {d}"]))
                for f, d in zip(flags, moved, strict=True)
            ]
        if overlap or len(tallies) > 1:
            columns["flag"] = np.array(flags)
        by_table.append(
            [
                {"data": name, "rule": rule, "outcome": outcome}
                | dict(zip(columns, cells, strict=True))
                for (rule, outcome), *cells in zip(
                    slots, *(c.tolist() for c in columns.values()), strict=True
                )
            ]
        )
        position = data_classes.index(sought) if sought in data_classes else None
        summary = {"data": name, "rows": tally.examples.n_rows}
        baseline.append(summary | scores.baseline_scores(tally, position))
        rates = None if rule_set.stale and not bands else tally.said
        summary |= scores.overall_scores(tally, rates, position)
        if rule_set.rules[-1].name == ELSE:
            summary["covered"] = 1 - columns["share"].item(-1)
        overall.append(summary)
        if data_classes:
            classes += _class_rows(name, tally)
            confusion += _confusion_rows(name, tally, labels)
            if positive is None and np.isnan(columns["precision"]).all():
                notify(
                    "no outcome of the rules is a class of the data. Name one with "
                    f"{option('positive')}."
                )

    by_rule = list(zip(*by_table, strict=True))
    if sort is not None:
        check_choice(
            "column", sort, [k for k, v in by_rule[0][0].items() if type(v) in (int, float)]
        )
        by_rule.sort(key=lambda rows: -np.nan_to_num(rows[0][sort], nan=-np.inf))
    wanted = sought if bands else positive
    title = ("Bands of rows" if bands else "Rules") + (
        "" if wanted is None else f", as finders of {wanted}"
    )
    interval = dict.fromkeys(("low", "high") if labels else (), ".1%")

    def sheet(rows: list[dict[str, Any]], title: str = "") -> ReportTable:
        names = [key for key in (rows[0] if rows else ()) if key != "data" or len(tallies) > 1]
        return ReportTable(
            names, [[row.get(key) for key in names] for row in rows], title, _FORMATS | interval
        )

    return Evaluation(
        sheet(overall),
        sheet(classes, "Classes"),
        sheet(confusion, "Confusion"),
        sheet([row for rows in by_rule for row in rows], f"{title} (low and high: a 95% interval)"),
        sheet(baseline),
        sought,
    )


def _usual_label(tally: Tally) -> Any:
    position = usual_positive(tally.target, tally.values.counts.sum(axis=0))
    return None if position is None else tally.target.classes[position]


def _class_rows(name: str, tally: Tally) -> list[dict[str, Any]]:
    matrix = scores.confusion(tally)
    precision, recall = (
        scores.share(matrix.diagonal(), matrix.sum(axis=n)).tolist() for n in (0, 1)
    )
    rows = tally.values.counts.sum(axis=0).tolist()
    return [
        {
            "data": name,
            "class": label,
            "rows": rows[n],
            "precision": precision[n],
            "recall": recall[n],
        }
        for n, label in enumerate(tally.target.classes)
    ]


def _confusion_rows(name: str, tally: Tally, labels: list[Any]) -> list[dict[str, Any]]:
    matrix: Any = scores.confusion(tally)
    matrix = matrix.astype(np.int64) if tally.values.weights is None else matrix
    rows = []
    for label, cells in zip(tally.target.classes, matrix.tolist(), strict=True):
        found = dict(zip(tally.target.classes, cells, strict=True))
        rows.append({"data": name, "actual": label} | {f"as_{c}": found.get(c, 0) for c in labels})
    return rows
