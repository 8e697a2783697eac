"""The table of feature kinds. `Feature.kind` names a feature's row."""

from collections.abc import Callable
from typing import NamedTuple

from tree2rules.core.schema import Feature, Outcome
from tree2rules.kinds import reading
from tree2rules.kinds.words import spell


class Kind(NamedTuple):
    keyword: str  # in a FEATURE line, and in JSON
    reader: type[reading.CellReader]  # from a cell to a number or a code
    sql_column: str  # its row in the table of targets/sql/columns.py
    function: str  # that reads it in a generated program
    spelt: Callable[[Outcome], str] = spell  # one of its values, in rule text


KINDS = {
    "number": Kind("number", reading.NumberReader, "number", "number"),
    "text": Kind("category", reading.TextReader, "text", "text"),
    "whole": Kind("category", reading.WholeReader, "number", "whole"),
    "flag": Kind("category", reading.BooleanReader, "boolean", "flag"),
    "any": Kind("category", reading.UntypedReader, "untyped", "any"),
}


def kind_of(feature: Feature) -> Kind:
    return KINDS[feature.kind]


def reader_of(feature: Feature) -> reading.CellReader:
    return kind_of(feature).reader(feature)
