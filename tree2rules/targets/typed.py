"""What C and Java share: a row is a record of numbers and texts, and a category is a code."""

from collections.abc import Callable

from tree2rules.core.condition import Categories
from tree2rules.core.errors import ExportError
from tree2rules.core.schema import Feature, Operand, Outcome, Schema
from tree2rules.kinds.cells import MISSING_MARKS
from tree2rules.targets.expressions import Expression
from tree2rules.targets.program import Program
from tree2rules.targets.program_spelling import ProgramSpelling, variables

_MOST_COMPARED = 4  # a longer list of categories becomes a table


def holds_text(column: Feature) -> bool:
    return column.kind in ("text", "ordered", "any")


def fields_of(schema: Schema, used: list[int]) -> dict[str, str]:
    """The name of each column's field in a row."""
    positions = [schema.positions[column.name] for column in schema.columns_of(used)]
    return {
        schema.features[n].name: name for n, name in variables(schema.features, positions).items()
    }


class TypedSpelling(ProgramSpelling):
    """A code is -1 for a missing text, and the number of categories for an unseen one."""

    AND, OR, TRUE, NOT = "&&", "||", "1 == 1", "!({})"
    FIELD, IS_LISTED = "row.{}", ""  # {0} is a code, and {1} a 0 or 1 for each code from -1

    def __init__(self, program: Program, literal: Callable[[Outcome], str]) -> None:
        super().__init__(program, literal)
        self.fields = fields_of(program.predictor.schema, program.inputs)
        self.tables: list[
            tuple[list[tuple[str, int]], int]
        ] = []  # texts with their codes; any other's
        self._readings: dict[str, str] = {}

    def is_missing(self, feature: int, missing: bool) -> Expression:
        name = self.names[feature]
        if self.is_coded(feature):
            return Expression(f"{name} {'<' if missing else '>='} 0")
        return Expression(self.IS_NAN.format(name) if missing else f"!{self.IS_NAN.format(name)}")

    def is_coded(self, feature: int) -> bool:
        return self.features[feature].kind in ("text", "any")

    def member(self, feature: int, condition: Categories) -> Expression:
        name, known = self.names[feature], self.features[feature]
        values = known.in_order(condition.listed)
        if not self.is_coded(feature):
            if any(abs(int(value)) >= 2**53 for value in values):
                raise ExportError(f"a double cannot hold the categories of {known.name!r} exactly")
            listed = [self.literal(float(value)) for value in values]
        elif len(values) > _MOST_COMPARED:
            flags = "".join(str(int(value in condition.listed)) for value in known.values)
            test = self.IS_LISTED.format(name, f"0{flags}0")
            return Expression(self.NOT.format(test) if condition.others else test)
        else:
            listed = [f"{known.codes[value]} /* {self.note(value)} */" for value in values]
        sign, join = ("!=", self.all_of) if condition.others else ("==", self.any_of)
        return join([Expression(f"{name} {sign} {value}") for value in listed])

    def _code(self, feature: Feature) -> str:
        if feature.name not in self._readings:
            codes = (
                dict.fromkeys(MISSING_MARKS, -1)
                if feature.kind == "any"
                else {str(v): n for v, n in feature.codes.items()}
            )
            codes = {**feature.spellings, "": -1} if feature.is_folded else codes
            self.tables.append(
                (sorted(codes.items(), key=lambda pair: pair[0].encode()), len(feature.values))
            )
            cell = self.FIELD.format(self.fields[feature.name])
            is_folded = str(int(feature.is_folded or feature.kind == "any"))
            self._readings[feature.name] = self.call(
                "code", cell, f"CATEGORIES_{len(self.tables)}", is_folded
            )
        return self._readings[feature.name]

    def read(self, function: str, feature: Feature, *more: str) -> str:
        return self.FIELD.format(self.fields[feature.name])

    def operand(self, operand: Operand) -> str:
        if isinstance(operand, Feature) and operand.levels:
            return self.call("position", self._code(operand.unordered), str(len(operand.levels)))
        return super().operand(operand)

    def context(self) -> dict[str, object]:
        context, schema = super().context(), self.predictor.schema
        readings = [
            (
                name,
                self.is_coded(n),
                self._code(self.features[n])
                if self.is_coded(n)
                else self.operand(self.features[n]),
            )
            for n, name in self.names.items()
        ]
        fields = [
            (name, holds_text(schema[key]), self._about(schema[key]))
            for key, name in self.fields.items()
        ]
        return context | {
            "readings": readings,
            "fields": fields,
            "tables": self.tables,
            "variables": self.names,
            "labels": [self.note(outcome) for outcome in self.predictor.outcomes],
            "probabilities": self.predictor.values.probabilities
            if self.program.has_probabilities
            else None,
        }

    def _about(self, column: Feature) -> str:
        meanings = {"date": ", in days since 1970", "flag": ", as 1 or 0"}
        return self.note(column.name) + meanings.get(column.kind, "")
