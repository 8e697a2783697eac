"""Copying a file of any size, a piece at a time, with a model's answers added."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

import numpy as np
import polars as pl

from tree2rules.core.errors import DataError, option
from tree2rules.core.outputs import output_columns
from tree2rules.core.tree import Floats
from tree2rules.data.file import File
from tree2rules.data.files import FileTable, read_pieces
from tree2rules.data.writing import write_pieces
from tree2rules.logic.reasons import LISTED_OUTPUTS
from tree2rules.model import Model
from tree2rules.reports import ReportTable
from tree2rules.review.explain import Reasons, count_unusual, unusual_table
from tree2rules.targets.listed_texts import listed_texts


def _added(model: Model, matrix: Floats, outputs: str | Sequence[str], prefix: str) -> pl.DataFrame:
    reached, values = model.runner.answers(matrix)
    columns = output_columns(model.predictor, model.output_kinds(outputs), prefix, values)
    by_slot = (
        pl.Series(o.name, o.values.tolist() if o.values.dtype == object else o.values)
        for o in columns
    )
    listed = (
        pl.Series(o.name, listed_texts(model, o.kind, matrix).tolist(), pl.String)
        for o in columns
        if o.kind in LISTED_OUTPUTS
    )
    return pl.DataFrame(by_slot)[reached].with_columns(listed)


def _beside(table: FileTable, added: pl.DataFrame) -> tuple[FileTable, pl.DataFrame]:
    for name in set(added.columns).intersection(table.names):
        raise DataError(
            f"{table.origin} already has a column {name!r}. Add {option('prefix', 'model_')}."
        )
    return table, added


def score_file(
    model: Model,
    file: File,
    sink: BinaryIO,
    path: Path | None,
    outputs: str | Sequence[str] = "prediction",
    prefix: str = "",
    explain: bool = False,
) -> ReportTable:
    """`path` names the format to write. Returns the counts of missing and unseen values."""
    unusual = []
    encoder = model.rules_encoder if explain or "matches" in outputs else model.encoder

    def scored() -> Iterator[tuple[FileTable, pl.DataFrame]]:
        for table in read_pieces(file):
            matrix = encoder(table)
            unusual.append(count_unusual(model.predictor, matrix))
            added = _added(model, matrix, outputs, prefix)
            if explain:
                lines = Reasons(model.rule_set, table, matrix).lines(model.runner.match(matrix))
                added = added.with_columns(pl.Series(f"{prefix}explanation", lines, pl.String))
            yield _beside(table, added)

    write_pieces(scored(), sink, path)
    return unusual_table(model.predictor, np.sum(unusual, axis=0))


def write_moved(
    old: Model, new: Model, table: FileTable, rows: Sequence[int], sink: BinaryIO, path: Path
) -> None:
    """The given rows, with each model's outcome and rule."""
    sides = [
        _added(model, model.encoder(table)[list(rows)], "prediction,rule", prefix)
        for model, prefix in ((old, "old_"), (new, "new_"))
    ]
    write_pieces(iter([_beside(table.subset(rows), sides[0].hstack(sides[1]))]), sink, path)
