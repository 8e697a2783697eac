"""Monitoring without outcomes: how the rows have shifted since the first table or period."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from tree2rules.core.predictor import Predictor
from tree2rules.core.tree import Ints
from tree2rules.data.encode import Encoder
from tree2rules.data.table import Table
from tree2rules.logic.bins import EMPTY_BIN, bins_of
from tree2rules.reports import Report, ReportTable
from tree2rules.review.bands import Bands
from tree2rules.runtime.evaluator import first_passing
from tree2rules.runtime.predicting import Runner

_SHIFT, _DRIFT = 0.1, 0.25  # the limits that lenders use for PSI
_FORMATS = {"psi": ".3f", "share": ".1%"}
_MOST_SIDE_BY_SIDE = 13


@dataclass(frozen=True, repr=False)
class Drift(Report):
    overall: ReportTable  # for each table: the PSI of its rules' shares
    rules: ReportTable
    features: ReportTable

    @property
    def drift(self) -> "Drift":
        """So that a report has its drift in one place, with or without outcomes."""
        return self

    @property
    def highest_psi(self) -> float:
        return max(self.overall["psi"] + self.features["psi"])  # type: ignore[no-any-return]

    def parts(self) -> list[ReportTable | str]:
        if len(self.overall) == 1:
            return [self.rules]
        shares = _side_by_side(self.rules, ("rule", "outcome"), "share")
        return [self.overall, shares, _side_by_side(self.features, ("feature",), "psi")]


def _side_by_side(table: ReportTable, keys: tuple[str, ...], measure: str) -> ReportTable:
    """A column for the first table and for each of the latest."""
    names = list(dict.fromkeys(table["data"]))
    names = names[:1] + names[1:][1 - _MOST_SIDE_BY_SIDE :]
    lines: dict[tuple[object, ...], dict[str, float]] = {}
    for row in table:
        lines.setdefault(tuple(row[key] for key in keys), {})[row["data"]] = row[measure]
    rows = [(*key, *map(values.get, names)) for key, values in lines.items()]
    return ReportTable((*keys, *names), rows, table.title, dict.fromkeys(names, _FORMATS[measure]))


def psi(first: Ints, later: Ints) -> float:
    """The population stability index of two sets of counts."""
    is_used = first + later > 0
    one, other = (
        np.maximum(counts[is_used], EMPTY_BIN) / max(counts.sum(), 1) for counts in (first, later)
    )
    return float(((other - one) * np.log(other / one)).sum())


def _verdict(index: float) -> str:
    return "drift" if index > _DRIFT else "some shift" if index > _SHIFT else "stable"


def drift_of(predictor: Predictor, tables: Mapping[str, Table]) -> Drift:
    encoder = Encoder(predictor.schema.features, predictor.used_features)
    matrices = {name: encoder(table) for name, table in tables.items()}
    runner, features, first = Runner(predictor), predictor.schema.features, next(iter(matrices))
    labels = list(zip(predictor.values.names, predictor.outcomes, strict=True))
    reached = {name: runner.match(matrix) for name, matrix in matrices.items()}
    if total := predictor.sum:
        said = {name: runner.answers(matrix).values for name, matrix in matrices.items()}
        sought = predictor.schema.target.classes[total.decision.chosen] if total.decision else None
        bands = Bands(predictor, said[first], sought)
        labels, reached = (
            bands.labels,
            {name: bands.of_rows(reached[name], said[name]) for name in said},
        )
    counts = {name: np.bincount(slots, minlength=len(labels)) for name, slots in reached.items()}
    indexes = {name: psi(counts[first], rows) for name, rows in counts.items()}
    by_rule = [
        (name, *label, n, n / max(len(matrices[name]), 1))
        for name, rows in counts.items()
        for label, n in zip(labels, rows.tolist(), strict=True)
    ]
    by_feature = []
    for position in predictor.used_features:
        bins = bins_of(predictor, position)
        binned = {
            name: np.bincount(first_passing(features, bins, m), minlength=len(bins) + 1)
            for name, m in matrices.items()
        }
        by_feature += [
            (name, features[position].name, psi(binned[first], rows))
            for name, rows in binned.items()
        ]
    overall = [
        (name, len(matrices[name]), index, "" if name == first else _verdict(index))
        for name, index in indexes.items()
    ]
    return Drift(
        ReportTable(
            ("data", "rows", "psi", "verdict"),
            overall,
            f"Population stability index (PSI), against {first}",
            _FORMATS,
        ),
        ReportTable(
            ("data", "rule", "outcome", "rows", "share"), by_rule, "Share of rows", _FORMATS
        ),
        ReportTable(("data", "feature", "psi"), by_feature, "PSI of each feature", _FORMATS),
    )
