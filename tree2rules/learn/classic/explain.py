"""Each node's candidate splits, and why the winner won."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tree2rules.core.rule import as_test
from tree2rules.kinds.table import spell_value
from tree2rules.kinds.words import spell
from tree2rules.language.notation import Notation
from tree2rules.learn.classic import choice
from tree2rules.learn.classic.grow import Grower, Level
from tree2rules.learn.fitted import Fitted
from tree2rules.learn.kernels.criteria import CUT, GAIN, SPLIT_INFO
from tree2rules.learn.kernels.entries import MISSING, RANK_SHIFT, ROW_MASK
from tree2rules.reports import ReportTable, printable


class Candidate(NamedTuple):
    column: str
    split: str
    gain: float
    split_info: float | None
    gain_ratio: float | None
    threshold: float | None


@dataclass(frozen=True)
class Choice:
    where: str  # the conditions on the way to the node
    weight: float
    candidates: ReportTable
    winner: str | None
    reason: str

    def __str__(self) -> str:
        heading = f"{self.where or 'All rows'}  ({self.weight:.6g} rows)"
        table = str(self.candidates).splitlines() if len(self.candidates) else []
        return "\n  ".join([heading, *table, printable(self.reason)])


class Explainer:
    """Watches a grower, and keeps the best split of every column at every node."""

    def __init__(self) -> None:
        self.candidates: dict[int, list[Candidate]] = {}
        self._averages: dict[int, float] = {}

    def __call__(self, grower: Grower, level: Level) -> None:
        self._grower = grower
        gains = level.found[GAIN] * grower.gain_unit / level.weights
        averages = choice.average_gain(gains, grower.in_average)
        self._averages.update(zip(level.nodes.tolist(), averages.tolist(), strict=True))
        columns, nodes = np.nonzero(np.isfinite(gains))
        thresholds = np.full(len(nodes), np.nan)
        cut = grower.columns.n_codes[columns] == 0
        places = level.bounds[nodes[cut]] + level.found[CUT, columns[cut], nodes[cut]].astype(int)
        entries, slots = grower.columns.entries, grower.columns.slots[columns[cut]]
        low, high = entries[slots, places - 1] & ROW_MASK, entries[slots, places] & ROW_MASK
        thresholds[cut] = grower.thresholds(columns[cut], low, high)
        self.candidates.update({node: [] for node in level.nodes.tolist()})
        for column, node, threshold in zip(
            columns.tolist(), nodes.tolist(), thresholds.tolist(), strict=True
        ):
            gain, info = (
                max(gains.item(column, node), 0.0),
                level.found.item(SPLIT_INFO, column, node),
            )
            candidate = Candidate(
                grower.examples.schema.features[column].name,
                self._split(level, column, node, threshold),
                gain,
                info if grower.growth.is_multiway else None,
                gain / info if grower.growth.is_multiway and info else None,
                threshold if threshold == threshold else None,
            )
            self.candidates[level.nodes.item(node)].append(candidate)

    def _split(self, level: Level, column: int, node: int, threshold: float) -> str:
        grower, start = self._grower, level.bounds[node]
        if threshold == threshold:
            if threshold == np.inf:
                return "is missing"
            return f"<= {spell_value(self._grower.examples.schema.features[column], threshold)}"
        if grower.growth.is_multiway:
            return "each value"
        entries = grower.columns.entries[
            grower.columns.slots[column], start : level.bounds[node + 1]
        ]
        codes, firsts = np.unique(entries >> RANK_SHIFT, return_index=True)
        sides = grower.sides[column, start + firsts]
        values = grower.examples.schema.features[column].values
        names = ["missing" if c == MISSING >> RANK_SHIFT else spell(values[c]) for c in codes]
        return "{" + ", ".join(np.array(names, object)[sides == sides[0]]) + "}"

    def choices(self, grown: Fitted) -> list[Choice]:
        if not self.candidates:
            return []
        schema, tree = self._grower.examples.schema, grown.tree
        notation = Notation(type(schema)(tuple(tree.features), schema.target))
        shown = 5 if self._grower.growth.algorithm == "c45" else 3
        formats = dict.fromkeys(Candidate._fields[2:], ".6f")
        choices = []
        for node, region in tree.walk():
            if (candidates := self.candidates.get(node)) is None:
                continue
            test = as_test(region)
            winner = None if tree.is_leaf[node] else tree.features[tree.feature.item(node)].name
            sheet = ReportTable(
                Candidate._fields[:shown], [c[:shown] for c in candidates], "", formats
            )
            reason = self._reason(node, winner)
            choices.append(
                Choice(notation.line(test), grown.weight.item(node), sheet, winner, reason)
            )
        return choices

    def _reason(self, node: int, winner: str | None) -> str:
        growth, candidates = self._grower.growth, self.candidates[node]
        if winner is None:
            return "A leaf: no split " + ("gains enough." if candidates else "is possible.")
        if node == 0 and growth.first_split is not None:
            return f"{winner} is the first split, as asked."
        if growth.algorithm == "c45":
            average = self._averages[node]
            scores = {c.column: c.gain_ratio or 0 for c in candidates if c.gain >= average - 1e-3}
            best = f"the highest gain ratio among gains of at least the average, {average:.6f}"
        else:
            scores, best = {c.column: c.gain for c in candidates}, "the highest gain"
        level = scores[winner] * (1 - 1e-9) - 1e-12
        tied = [name for name, score in scores.items() if score >= level and name != winner]
        tie = f" It ties with {', '.join(tied)}, and the earlier column wins." if tied else ""
        return f"{winner} has {best}.{tie}"
