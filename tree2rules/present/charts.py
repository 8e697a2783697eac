"""Charts of pruning, gains and entropy."""

from typing import TYPE_CHECKING

import numpy as np

from tree2rules.files import PathLike
from tree2rules.learn.measures import entropy_of, unit_size
from tree2rules.present.canvas import figure
from tree2rules.reports import ReportTable
from tree2rules.targets.outline import colour, shown

if TYPE_CHECKING:
    from tree2rules.learn.gains import Gains
    from tree2rules.review.drift import Drift
    from tree2rules.review.ranking import Ranking

_SIZE = (6.4, 4.0)
_MOST_BARS = 40


def plot_pruning(table: ReportTable, is_quantity: bool, path: PathLike) -> None:
    with figure(path, [], _SIZE, layout="constrained") as drawn:
        axes = drawn.add_subplot(xlabel="leaves", xscale="log", title="Size against error")
        is_squared = is_quantity or "alpha" not in table.columns
        axes.set_ylabel("mean squared error" if is_squared else "share of rows wrong")
        for number, column in enumerate(("held_out_error", "training_error")):
            if None not in table[column]:
                label, style = (
                    column.removesuffix("_error").replace("_", "-") + " rows",
                    "-:"[number],
                )
                axes.plot(
                    table["leaves"],
                    table[column],
                    style,
                    marker=".",
                    color=colour(number),
                    label=label,
                )
        for row in filter(lambda row: row["chosen"], table):
            label = f"chosen: {row['leaves']:,} leaves"
            axes.plot(
                row["leaves"],
                row["held_out_error"],
                "o",
                mfc="none",
                mec="black",
                ms=11,
                label=label,
            )
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter("")
        axes.legend(frameon=False)


def plot_cumulative_gains(ranking: "Ranking", label: str | int, path: PathLike) -> None:
    """The share of a class that is caught, against the share of rows flagged."""
    title = f"Share of {shown(label)} caught, from the highest rate down"
    with figure(path, [title], _SIZE, layout="constrained") as drawn:
        axes = drawn.add_subplot(title=title, xlabel="rows flagged", ylabel="caught")
        name = f"these rules: AUC {ranking.auc:.3f}, KS {ranking.ks:.3f}"
        axes.plot(ranking.flagged, ranking.caught, ".-", color=colour(0), label=name)
        axes.plot([0, 1], [0, 1], ":", color="grey", label="no rules")
        caught = ranking.caught_in_top(0.1)
        axes.plot(0.1, caught, "o", color=colour(5), label=f"the top 10% catch {caught:.0%}")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter("{x:.0%}")
        axes.set(xlim=(0, 1), ylim=(0, 1.02))
        axes.legend(frameon=False, loc="lower right")


def plot_gains(gains: "Gains", path: PathLike) -> None:
    """Each column's information gain and gain ratio, as bars."""
    rows = sorted(gains.columns, key=lambda row: -row["gain"])[:_MOST_BARS]
    names, title = (
        [shown(row["column"]) for row in rows],
        f"What each column tells about {shown(gains.target)}",
    )
    with figure(
        path, [*names, title], (_SIZE[0], 1.5 + 0.42 * len(rows)), layout="constrained"
    ) as drawn:
        axes, places = drawn.add_subplot(title=title), np.arange(len(rows))
        for number, (key, label) in enumerate(
            [("gain", f"gain, in {gains.unit}"), ("gain_ratio", "gain ratio")]
        ):
            values = [row[key] for row in rows]
            bars = axes.barh(
                places + 0.4 * number - 0.2, values, 0.38, color=colour(number), label=label
            )
            axes.bar_label(bars, fmt="%.3f", padding=3, size=8)
        axes.set_yticks(places, names)
        axes.invert_yaxis()
        axes.margins(x=0.1, y=0.01)
        drawn.legend(frameon=False, loc="outside lower center", ncols=2)


def plot_entropy(gains: "Gains", path: PathLike) -> None:
    """The binary entropy curve, and on it the table's commonest class against the rest."""
    label = max(gains.class_weights, key=gains.class_weights.__getitem__)
    share = gains.class_weights[label] / sum(gains.class_weights.values())
    shares = np.append(np.linspace(0, 1, 401), share)
    heights = entropy_of(np.stack([shares, 1 - shares], axis=1)) * unit_size(gains.unit)
    x_label = f"share of rows where {shown(gains.target)} is {shown(label)}"
    with figure(path, [x_label], _SIZE, layout="constrained") as drawn:
        axes = drawn.add_subplot(xlabel=x_label, ylabel=f"entropy, in {gains.unit}", xlim=(0, 1))
        axes.set_title(
            "Binary entropy" + ", of one class against the rest" * (len(gains.class_weights) > 2)
        )
        axes.plot(shares[:-1], heights[:-1], color=colour(0))
        axes.plot([share, share, 0], [0, heights[-1], heights[-1]], ":", color=colour(5))
        note = f"this table: share {share:.3f}, entropy {heights[-1]:.3f}"
        axes.plot(share, heights[-1], "o", color=colour(5), label=note, clip_on=False)
        axes.set_ylim(bottom=0)
        drawn.legend(frameon=False, loc="outside lower center")


def plot_drift(drift: "Drift", path: PathLike) -> None:
    """The PSI of the rules, and of the features that have shifted most."""
    periods, by_feature = drift.overall["data"], dict[str, list[float]]()
    for row in drift.features:
        by_feature.setdefault(shown(row["feature"]), []).append(row["psi"])
    with figure(path, [*periods, *by_feature], _SIZE, layout="constrained") as drawn:
        axes = drawn.add_subplot(title=f"Drift since {periods[0]}", ylabel="PSI")
        axes.plot(periods, drift.overall["psi"], "o-", color="black", label="the rules")
        for number, name in enumerate(
            sorted(by_feature, key=lambda name: -max(by_feature[name]))[:6]
        ):
            axes.plot(periods, by_feature[name], ".--", color=colour(number), label=name)
        axes.axhline(0.25, linestyle=":", color="grey")
        axes.tick_params("x", labelrotation=60 * (len(periods) > 6))
        axes.legend(frameon=False)
