"""`diff`: where two models disagree, and which rows of a table that moves."""

import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from tree2rules.core.errors import Notice, OptionError, option
from tree2rules.core.outputs import as_array
from tree2rules.core.predictor import Predictor
from tree2rules.core.rule import Row, Test, clauses, negate
from tree2rules.core.schema import Outcome, Schema
from tree2rules.data.encode import Encoder
from tree2rules.data.inputs import Data
from tree2rules.kinds.words import spell
from tree2rules.language.notation import Notation, row_text
from tree2rules.logic.alignment import aligned
from tree2rules.logic.changes import Change, find_changes, same_outcome
from tree2rules.logic.search import Witnesses
from tree2rules.reports import Report, ReportTable, plain_data
from tree2rules.review.counting import Tally, has_target
from tree2rules.review.scores import overall_scores
from tree2rules.review.swaps import swap_sets

_MOST_SHOWN = 20


class ChangedRegion:
    """Rows whose outcome changes. Two large trees have many, so each is spelled out on demand."""

    def __init__(self, change: Change, notation: Notation, examples: Witnesses) -> None:
        self._change, self._notation, self._examples = change, notation, examples
        self.old, self.new, self.old_rules, self.new_rules = change[2:6]
        self.decided = change.witness is not None and examples.has_real_row(change.witness)

    @property
    def conditions(self) -> list[str]:
        """Rule text, to be joined with AND."""
        unless = [f"NOT ({self._notation.line(test)})" for test in self._change.unless]
        return self._notation.terms(self._change.test) + unless

    @property
    def schema(self) -> Schema:
        return self._examples.schema

    @property
    def test(self) -> Test:
        return self._change.test + tuple(
            part for test in self._change.unless for part in negate(test)
        )

    @property
    def example(self) -> Row | None:
        """None if it is undecided whether the region has any rows."""
        test, unless, *_, witness = self._change
        named = {clause.feature for each in (test, *unless) for clause in clauses(each)}
        return self._examples.row(witness, named) if witness is not None and self.decided else None

    def to_dict(self) -> Any:
        return plain_data({"conditions": self.conditions, **vars(self), "example": self.example})

    def __repr__(self) -> str:
        return str(self)

    def __str__(self) -> str:
        def names(rules: tuple[str, ...]) -> str:
            return ", ".join(rules[:5]) + (", ..." if len(rules) > 5 else "")

        test = "IF " + "\nAND ".join(self.conditions) if self.conditions else "ALWAYS"
        rules = f"old rule {names(self.old_rules)}; new rule {names(self.new_rules)}"
        example = "UNDECIDED: the search could not tell whether any row is here"
        if self.example is not None:
            example = f"for example: {row_text(self.example) or 'any row'}"
        return f"{test}\n  {spell(self.old)} -> {spell(self.new)}  ({rules})\n  {example}"


@dataclass(frozen=True)
class ChangedRow:
    """Where a sum is compared, one row stands for each kind of change."""

    old: Outcome
    new: Outcome
    example: Row
    decided: bool = True

    @property
    def conditions(self) -> list[str]:
        return [row_text({name: value}) for name, value in self.example.items()]

    def to_dict(self) -> Any:
        return plain_data(vars(self))

    def __str__(self) -> str:
        return (
            f"{spell(self.old)} -> {spell(self.new)}\n  for example: "
            f"{row_text(self.example) or 'any row'}"
        )


@dataclass(frozen=True, repr=False)
class Diff(Report):
    same: bool  # proved, for every possible row
    decided: bool  # whether `regions` is all that changes, and each has rows
    regions: Sequence[ChangedRegion | ChangedRow]
    n_rows: int | None = None
    moved: list[int] = field(default_factory=list)  # positions of the rows whose outcome changes
    moves: ReportTable | None = None
    scores: ReportTable | None = None
    swaps: ReportTable | None = None  # each move between outcomes, with the rate of a class
    remark: str = ""  # for a sum, whose regions are single rows: what was tried

    def parts(self) -> list[ReportTable | str]:
        if self.same:
            return ["The two models give the same outcome for every possible row."]
        parts: list[ReportTable | str] = [str(region) for region in self.regions[:_MOST_SHOWN]]
        n_found = sum(region.decided for region in self.regions)
        summary = f"The outcome changes in {n_found:,} region{'s' * (n_found != 1)}."
        if len(self.regions) > _MOST_SHOWN:
            summary += f" The first {_MOST_SHOWN} are shown; --json lists all."
        if not self.decided:
            summary += " The search gave up on others, so this is not the whole difference."
        parts.append(self.remark or summary)
        if self.moves is not None:
            parts += [
                f"{len(self.moved):,} of {self.n_rows:,} rows change outcome.",
                self.swaps or "",
                self.moves,
            ]
        return [*parts, self.scores or ""]

    def to_frame(self) -> Any:
        """The moves if there is data, otherwise the regions."""
        rows = [
            (" AND ".join(region.conditions), region.old, region.new) for region in self.regions
        ]
        regions = ReportTable(("conditions", "old", "new"), rows)
        return (regions if self.moves is None else self.moves).to_frame()


def diff(
    old: Predictor, new: Predictor, data: Data = None, target: Any = None, positive: Any = None
) -> Diff:
    if positive is not None and data is None:
        raise OptionError(f"the rate of a class needs rows. Give {option('data')}.")
    if old.sum or new.sum:
        report = _diff_of_sums(old, new)
        return report if data is None else _on_data(report, old, new, data, target, positive)
    before, after, schema = aligned(old, new)
    notation, examples = Notation(schema), Witnesses(schema)

    regions = [ChangedRegion(change, notation, examples) for change in find_changes(before, after)]
    report = Diff(not regions, all(region.decided for region in regions), regions)
    return report if data is None else _on_data(report, old, new, data, target, positive)


def _diff_of_sums(old: Predictor, new: Predictor) -> Diff:
    from tree2rules.review.sum_logic import compared

    with warnings.catch_warnings(action="ignore", category=Notice):  # the values are odd on purpose
        found, n_tried, n_differing, is_exhaustive = compared(old, new)
    remark = (
        f"The outcome changes in {n_differing:,} of the {n_tried:,} combinations of values that "
        "the models can tell apart."
    )
    if not is_exhaustive:
        remark = (
            f"The outcome changes in {n_differing:,} of {n_tried:,} random combinations of values."
        )
        remark += (
            "" if found else " UNDECIDED: there are too many to try them all, so this is no proof."
        )
    rows = [ChangedRow(*each) for each in found]
    return Diff(is_exhaustive and not found, is_exhaustive or bool(found), rows, remark=remark)


def _on_data(
    report: Diff, old: Predictor, new: Predictor, data: Data, target: Any, positive: Any
) -> Diff:
    from tree2rules.runtime.predicting import Runner

    table = Encoder(old.schema.features, ()).table(data)
    (before, old_values), (after, new_values) = (
        Runner(model).answers(Encoder(model.schema.features, model.used_features)(table))
        for model in (old, new)
    )
    were, are = replace(old, values=old_values).outcomes, replace(new, values=new_values).outcomes
    pairs, pair_of_row = np.unique(before * len(are) + after, return_inverse=True)
    moves, is_move = Counter[tuple[Any, ...]](), []
    for pair, rows in zip(pairs.tolist(), np.bincount(pair_of_row).tolist(), strict=True):
        was, now = divmod(pair, len(are))
        is_move.append(not same_outcome(were[was], are[now]))
        if is_move[-1]:
            moves[were[was], are[now], old_values.names[was], new_values.names[now]] += rows
    scores = swaps = None
    if positive is not None:
        swaps = swap_sets(
            table,
            old.schema.target.name if target is None else target,
            positive,
            as_array(were)[before],
            as_array(are)[after],
        )
    elif has_target(table, old, target):
        target = old.schema.target.name if target is None else target
        both = [overall_scores(Tally(predictor, table, target)) for predictor in (old, new)]
        lines = [(name.replace("_", " "), both[0][name], both[1].get(name)) for name in both[0]]
        scores = ReportTable(("measure", "old", "new"), lines, formats={"old": ".4f", "new": ".4f"})
    listed = [(*move, rows) for move, rows in moves.most_common()]
    return replace(
        report,
        n_rows=table.n_rows,
        moved=np.flatnonzero(np.array(is_move, np.bool_)[pair_of_row]).tolist(),
        moves=ReportTable(("old", "new", "old_rule", "new_rule", "rows"), listed),
        scores=scores,
        swaps=swaps,
    )
