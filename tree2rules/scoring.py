"""Copying a file of any size, a piece at a time, with a model's answers added."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

import numpy as np
import polars as pl

from tree2rules.core.errors import DataError
from tree2rules.core.sheet import Sheet
from tree2rules.data.file import File
from tree2rules.data.files import FileTable, read_pieces
from tree2rules.data.writing import write_pieces
from tree2rules.model import Model
from tree2rules.review.explain import Reasons, count_unusual, unusual_sheet


def _by_rule(model: Model, outputs: str | Sequence[str], prefix: str) -> pl.DataFrame:
    return pl.DataFrame(pl.Series(n, own.tolist()) for n, own in model.outputs(outputs, prefix))


def _beside(table: FileTable, added: pl.DataFrame) -> tuple[FileTable, pl.DataFrame]:
    for name in set(added.columns).intersection(table.names):
        raise DataError(f"{table.origin} already has a column {name!r}. Add --prefix model_.")
    return table, added


def score_file(
    model: Model,
    file: File,
    sink: BinaryIO,
    path: Path | None,
    outputs: str | Sequence[str] = "prediction",
    prefix: str = "",
    explain: bool = False,
) -> Sheet:
    """`path` names the format to write. Returns the counts of missing and unseen values."""
    columns, unusual = _by_rule(model, outputs, prefix), []
    encoder = model.rules_encoder if explain else model.encoder

    def scored() -> Iterator[tuple[FileTable, pl.DataFrame]]:
        for table in read_pieces(file):
            reached = model.evaluator(matrix := encoder(table))
            unusual.append(count_unusual(model.decider, matrix))
            added = columns[reached]
            if explain:
                lines = Reasons(model.rule_set, table, matrix).lines(reached)
                added = added.with_columns(pl.Series(f"{prefix}explanation", lines, pl.String))
            yield _beside(table, added)

    write_pieces(scored(), sink, path)
    return unusual_sheet(model.decider, np.sum(unusual, axis=0))


def write_moved(
    old: Model, new: Model, table: FileTable, rows: Sequence[int], sink: BinaryIO, path: Path
) -> None:
    """The given rows, with each model's outcome and rule."""
    sides = [
        _by_rule(model, "prediction,rule", prefix)[model.match(table)[list(rows)]]
        for model, prefix in ((old, "old_"), (new, "new_"))
    ]
    write_pieces(iter([_beside(table.subset(rows), sides[0].hstack(sides[1]))]), sink, path)
