"""A program in the words of one language, ready for that language's template."""

import re
import sys
from collections.abc import Callable, Sequence
from typing import NamedTuple

from tree2rules.core.condition import Categories, Numbers, lower_bound, upper_bound
from tree2rules.core.outputs import FORMULA
from tree2rules.core.schema import VERSUS, Feature, Formula, Operand, Outcome
from tree2rules.core.sums import Sum
from tree2rules.kinds.cells import MISSING_MARKS, NUMBER, PADDING
from tree2rules.kinds.dates import MONTHS, NAMED_MONTH, YEAR_FIRST
from tree2rules.kinds.table import kind_of
from tree2rules.targets.expressions import Expression
from tree2rules.targets.lowering import FeatureTest, Statement, tests_of
from tree2rules.targets.program import Program
from tree2rules.targets.spelling import Language
from tree2rules.targets.sql.literals import comment


class Input(NamedTuple):
    variable: str
    key: str  # the column's name as a literal
    kind: str  # the function that reads it
    categories: list[str]
    expression: str | None  # if it is more than that function's reading of one cell
    compares_integers: bool  # whether an integer can be compared without becoming a float
    is_usually_a_number: bool  # if so too, and training saw no gap in it


class SpeltStatement(NamedTuple):
    depth: int
    test: str  # none ends the block
    result: int | None  # None opens a block
    is_first: bool  # in its block


def variables(features: Sequence[Feature], used: Sequence[int]) -> dict[int, str]:
    """ASCII names, which no normalisation can merge. The prefix keeps them off every keyword."""
    names: dict[str, int] = {}
    for position in used:
        name = "x_" + re.sub("[^a-z0-9]+", "_", features[position].name.lower()).strip("_")[:40]
        while name in names or name == "x_":
            name += str(position) if name.endswith("_") else f"_{position}"
        names[name] = position
    return {position: name for name, position in names.items()}


class ProgramSpelling(Language):
    """A missing number is NaN, and a missing category is the language's null."""

    NOT, NULL, IS, IS_NOT = "not ({})", "None", "is", "is not"
    IS_NAN = "isnan({})"
    CALL, READ, LIST = "{0}({1})", "{function}(row, {key}{more})", "[{}]"

    def __init__(self, program: Program, literal: Callable[[Outcome], str]) -> None:
        super().__init__(program.predictor.schema.features)
        self.program, self.predictor, self.literal = program, program.predictor, literal
        self.names = variables(self.features, program.inputs)
        self._functions: set[str] = set()  # those that the inputs need

    def note(self, text: object) -> str:
        """Safe in a comment."""
        return comment(str(text))

    def compare(self, feature: int, operator: str, number: float) -> str:
        return f"{self.names[feature]} {operator} {self.literal(number)}"

    def is_missing(self, feature: int, missing: bool) -> Expression:
        name = self.names[feature]
        if not self.features[feature].is_number:
            return Expression(f"{name} {self.IS if missing else self.IS_NOT} {self.NULL}")
        test = self.IS_NAN.format(name)
        return Expression(test if missing else self.NOT.format(test))

    def guarded(self, ask: FeatureTest, values: Expression) -> Expression:
        feature, condition, _ = ask
        if condition.missing == (isinstance(condition, Categories) and condition.others):
            return values
        if isinstance(condition, Numbers) and len(condition.cuts) == 1:
            opposite = lower_bound if condition.lowest else upper_bound
            return Expression(self.NOT.format(self.compare(feature, *opposite(condition.cuts[0]))))
        join = self.any_of if condition.missing else self.all_of
        return join([values, self.is_missing(feature, condition.missing)])

    def statements(self, statements: list[Statement]) -> list[SpeltStatement]:
        depths = [-1, *(statement.depth for statement in statements)]
        return [
            SpeltStatement(depth, self.test(tests) if tests else "", result, depth > before)
            for (depth, tests, result), before in zip(statements, depths, strict=False)
        ]

    def _sum(self, total: Sum) -> dict[str, object]:
        literal, masks = self.literal, self.program.masks
        slope, shift = total.link.line
        decision = None
        if total.decision:
            (cut,), lowest = (
                total.chosen_scores.cuts or (sys.float_info.max,),
                total.chosen_scores.lowest,
            )
            sign, limit = upper_bound(max(cut, -sys.float_info.max))
            ends = total.decision.chosen, total.decision.otherwise
            decision = (f"{sign} {literal(limit)}", *(ends if lowest else ends[::-1]))
        groups = [
            (self.note(name), self.statements(statements), additions)
            for name, statements, additions in (() if masks else self.program.groups)
        ]
        return {
            "total": total,
            "slope": None if slope == 1 else literal(slope),
            "shift": literal(shift) if shift else None,
            "decision": decision,  # a test of the score, the class if it holds, and the other
            "groups": groups,
            "masks": masks,
            "masked": [
                (self._input(n), n, self.features[n]) for n in (masks.cuts if masks else ())
            ],
        }

    def context(self) -> dict[str, object]:
        predictor, literal = self.predictor, self.literal
        values, target = predictor.values, predictor.schema.target
        shares = None
        if self.program.has_probabilities:
            shares = [", ".join(map(repr, row)) for row in values.probabilities.tolist()]
        inputs = list(map(self._input, self.names))
        columns = predictor.schema.columns_of(self.names)
        as_text = (
            f.unordered if f.levels else f for f in map(self.features.__getitem__, self.names)
        )
        return {
            "literal": literal,
            "columns": [literal(column.name) for column in columns],
            "listings": {
                kind: {
                    "by_slot": [
                        self.NULL if text is None else literal(text) for text in listing.by_slot
                    ],
                    "tests": [
                        (self.test(tests_of(test, predictor.schema.positions)), literal(label))
                        for test, label in listing.tests
                    ],
                    "separator": literal(listing.separator),
                    "most": listing.most or len(listing.tests),
                }
                for kind, listing in self.program.listings.items()
            },
            "functions": self._functions,
            "spellings": [
                (
                    literal(f.name),
                    [(literal(text), literal(f.values[n])) for text, n in f.spellings.items()],
                )
                for f in as_text
                if f.is_folded
            ],
            "date_patterns": [literal(text) for text in (YEAR_FIRST, NAMED_MONTH, MONTHS)],
            "target": literal(target.name),
            "outcome_type": type(predictor.outcomes[0]).__name__,
            "classes": [literal(label) for label in target.classes],
            "inputs": inputs,
            "steps": self.statements(self.program.match),
            "sum": predictor.sum and self._sum(predictor.sum),
            "outcomes": [literal(outcome) for outcome in predictor.outcomes],
            "rule_names": [literal(name) for name in values.names],
            "shares": shares,
            "missing_marks": list(map(literal, MISSING_MARKS)),
            "number_pattern": literal(NUMBER),
            "padding": literal(PADDING),
            "formula_pattern": literal(FORMULA),
        }

    def _input(self, position: int) -> Input:
        feature, literal = self.features[position], self.literal
        categories = [literal(value) for value in feature.values] if feature.kind == "text" else []
        is_small = all(abs(cut) < 2**52 for cut in self.predictor.cuts(position))
        self._functions.add(function := kind_of(feature).function)
        expression = None if feature.is_plain else self.operand(feature)
        name = self.names[position]
        is_usual = is_small and feature.is_number and feature.missing_as is not None
        key = literal(feature.name)
        return Input(name, key, function, categories, expression, is_small, is_usual)

    def call(self, function: str, *arguments: str) -> str:
        self._functions.add(function)
        return self.CALL.format(function, ", ".join(arguments))

    def read(self, function: str, feature: Feature, *more: str) -> str:
        """A call of the function that reads the feature's cell."""
        self._functions.add(function)
        rest = "".join(f", {argument}" for argument in more)
        return self.READ.format(function=function, key=self.literal(feature.name), more=rest)

    def product(self, left: str, right: str) -> str:
        return f"({left} * {right})"

    def operand(self, operand: Operand) -> str:
        if isinstance(operand, Formula):
            left, right = self.operand(operand.left), self.operand(operand.right)
            if operand.operator == VERSUS:
                is_text = isinstance(operand.left, Feature) and not operand.left.is_number
                return self.call("differs" if is_text else "compared", left, right)
            if operand.operator == "/":
                return self.call("divided", left, right)
            if operand.operator == "*":
                return self.product(left, right)
            return f"({left} {operand.operator} {right})"
        if not isinstance(operand, Feature):
            return self.literal(operand)
        if operand.formula:
            return self.operand(operand.formula)
        if operand.levels:
            levels = self.LIST.format(", ".join(map(self.literal, operand.levels)))
            return self.call("position", self.read("text", operand), levels)
        if not operand.is_number:
            return self.read("trimmed", operand)
        if operand.unit:
            text = self.read("amount", operand, self.literal(operand.unit))
        else:
            text = self.read(kind_of(operand).function, operand)
        for code in operand.missing_codes:
            text = self.call("unless", text, self.literal(code))
        return text
