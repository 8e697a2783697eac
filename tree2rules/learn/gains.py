"""What each column tells about the target."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tree2rules.data.examples import Examples, training_examples
from tree2rules.data.features import ColumnChoices
from tree2rules.data.inputs import Data
from tree2rules.learn.classic.explain import Explainer
from tree2rules.learn.classic.grow import Grower
from tree2rules.learn.measures import Crosstab, entropy_of, gini_of, unit_size
from tree2rules.learn.settings import Growth
from tree2rules.reports import Report, ReportTable

_MEASURES = ("conditional_entropy", "gain", "split_info", "gain_ratio", "gini")


@dataclass(frozen=True, repr=False)
class Gains(Report):
    target: str
    class_weights: dict[Any, float]
    unit: str
    entropy: float
    gini: float
    columns: ReportTable
    values: (
        ReportTable  # the Gini of splitting each category from the rest, as CART in Li Hang does
    )

    def parts(self) -> list[ReportTable | str]:
        heading = f"{self.target}: entropy {self.entropy:.6f} {self.unit}, Gini {self.gini:.6f}"
        return [heading, self.columns]


def gains(
    data: Data,
    target: Any,
    *,
    unit: str = "bits",
    weights: Any = None,
    ignore: str | Sequence[str] = (),
    categorical: str | Sequence[str] = (),
) -> Gains:
    """A branch per category; for a number, the two sides of the cut of highest gain."""
    scale = unit_size(unit)
    examples = training_examples(
        data,
        target,
        is_quantity=False,
        weights=weights,
        ignore=ignore,
        choices=ColumnChoices(categorical),
    )
    thresholds = _best_thresholds(examples)
    rows, value_rows = [], []
    for feature, cells in zip(examples.schema.features, examples.matrix.T, strict=True):
        threshold = thresholds.get(feature.name)
        if feature.is_number:
            above = cells > (np.inf if threshold is None else threshold)
            cells = np.where(cells == cells, above, np.nan)
        crosstab = Crosstab(cells, examples.targets, examples.weights)
        entropies = (crosstab.average(entropy_of), crosstab.gain, crosstab.split_information)
        measures = (
            *(bits * scale for bits in entropies),
            crosstab.gain_ratio,
            crosstab.average(gini_of),
        )
        rows.append((feature.name, threshold, *measures))
        sides = np.stack([crosstab.table, crosstab.table.sum(axis=0) - crosstab.table])
        ginis = (gini_of(sides) * sides.sum(axis=2)).sum(axis=0) / (crosstab.table.sum() or 1)
        value_rows += [
            (feature.name, str(v), g) for v, g in zip(feature.values, ginis.tolist(), strict=False)
        ]
    classes = examples.schema.target.classes
    sums = np.bincount(examples.targets, examples.weights, len(classes)) * 1.0
    formats = {"threshold": ".15g", **dict.fromkeys(_MEASURES, ".6f")}
    return Gains(
        examples.schema.target.name,
        dict(zip(classes, sums.tolist(), strict=True)),
        unit,
        float(entropy_of(sums)) * scale,
        float(gini_of(sums)),
        ReportTable(("column", "threshold", *_MEASURES), rows, formats=formats),
        ReportTable(
            ("column", "value", "gini"), value_rows, "Each value against the rest", formats
        ),
    )


def _best_thresholds(examples: Examples) -> dict[str, float | None]:
    explainer = Explainer()
    Grower(examples, Growth("id3", "entropy", max_depth=1), observer=explainer).grow()
    return {found.column: found.threshold for found in explainer.candidates.get(0, [])}
