"""JSON Lines: an object on each line. Its values are typed, and an absent key is missing."""

import json
from typing import Any, TextIO

import polars as pl

from tree2rules.core.errors import DataError
from tree2rules.data.cells import MISSING_MARKS, is_number
from tree2rules.data.frames import PolarsTable


def read_json_lines(stream: TextIO, origin: str) -> PolarsTable:
    rows: dict[int, dict[str, Any]] = {}
    for number, line in enumerate(stream, 1):
        if line.strip():
            try:
                rows[number] = row = json.loads(line)
            except (ValueError, RecursionError):
                row = None
            if not isinstance(row, dict):
                raise DataError(f"{origin}, line {number}: this is not one whole JSON object")
    if not rows:
        raise DataError(f"{origin} is empty")
    names = dict.fromkeys(name for row in rows.values() for name in row)
    return PolarsTable(pl.DataFrame([_column(rows, name, origin) for name in names]), origin)


def _column(rows: dict[int, dict[str, Any]], name: str, origin: str) -> pl.Series:
    """polars would make text of a whole column for one stray word."""
    cells = [row.get(name) for row in rows.values()]
    kinds = set(map(type, cells)) - {type(None)}
    if len(kinds) > 1 and kinds != {int, float}:
        cells = [None if own != own or str(own).lower() in MISSING_MARKS else own for own in cells]
        first = next((cell for cell in cells if cell is not None), None)
        for line, cell in zip(rows, cells, strict=True):
            if type(cell) not in (type(first), type(None)) and not all(
                map(is_number, (cell, first))
            ):
                place = f"{origin}, line {line}, column {name!r}"
                raise DataError(f"{place}: {cell!r} and {first!r} differ in type")
    return pl.Series(name, cells, strict=False)
