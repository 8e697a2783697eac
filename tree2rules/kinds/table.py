"""The table of feature kinds. `Feature.kind` names a feature's row."""

from typing import Any, NamedTuple

from tree2rules.core.schema import Feature
from tree2rules.kinds import reading
from tree2rules.kinds.words import spell


class Kind(NamedTuple):
    keyword: str  # in a FEATURE line, and in JSON
    reader: type[reading.CellReader]  # from a cell to a number or a code
    sql_column: str  # its row in the table of targets/sql/columns.py
    function: str  # that reads it in a generated program


KINDS = {
    "number": Kind("number", reading.NumberReader, "number", "number"),
    "text": Kind("category", reading.TextReader, "text", "text"),
    "whole": Kind("category", reading.WholeReader, "number", "whole"),
    "flag": Kind("category", reading.BooleanReader, "boolean", "flag"),
    "any": Kind("category", reading.UntypedReader, "untyped", "any"),
    "date": Kind("date", reading.DateReader, "date", "date"),
    "ordered": Kind("ordered", reading.OrderedReader, "ordered", "text"),
    "derived": Kind("derived", reading.NumberReader, "number", "number"),
    "comparison": Kind("comparison", reading.NumberReader, "comparison", "number"),
}


def kind_of(feature: Feature) -> Kind:
    return KINDS[feature.kind]


def reader_of(feature: Feature) -> reading.CellReader:
    return kind_of(feature).reader(feature)


def cell_of(feature: Feature, value: Any) -> Any:
    """A value that conditions test, as a table would hold it."""
    if not feature.whole_range or value is None or value != value:
        return value
    return reader_of(feature).cell(value)


def spell_value(feature: Feature, value: Any) -> str:
    cell = cell_of(feature, value)
    return str(cell) if feature.is_date else spell(cell)
