"""A model as a JavaScript module."""

import json
import re
from collections.abc import Sequence

from tree2rules.core.condition import Categories, number_text
from tree2rules.core.errors import ExportError
from tree2rules.core.schema import Outcome
from tree2rules.logic.parts import ModelParts
from tree2rules.rendering import render
from tree2rules.targets.expressions import Expression
from tree2rules.targets.program import Program
from tree2rules.targets.program_spelling import ProgramSpelling

_MOST_COMPARED = 4  # a longer list of categories becomes a Set


def literal(value: Outcome) -> str:
    """Safe in a comment, and inside a page's script element."""
    if isinstance(value, float):
        return number_text(value)
    if not isinstance(value, str) and abs(value) >= 2**53:
        raise ExportError(f"JavaScript cannot hold the whole number {value} exactly")
    text = json.dumps(value, ensure_ascii=False)
    return re.sub("[<\u2028\u2029]", lambda match: f"\\u{ord(match[0]):04x}", text)


class _JavaScript(ProgramSpelling):
    AND, OR, TRUE, EQUAL = "&&", "||", "true", "==="
    NOT, NULL, IS, IS_NOT, IS_NAN = "!({})", "null", "===", "!==", "Number.isNaN({})"

    def __init__(self, program: Program) -> None:
        super().__init__(program, literal)
        self.sets: dict[str, int] = {}

    def member(self, feature: int, condition: Categories) -> Expression:
        name = self.names[feature]
        values = [literal(value) for value in self.features[feature].in_order(condition.listed)]
        if len(values) > _MOST_COMPARED:
            number = self.sets.setdefault(", ".join(values), len(self.sets))
            return Expression(f"{'!' if condition.others else ''}SETS[{number}].has({name})")
        if condition.others:
            return self.all_of([Expression(f"{name} !== {value}") for value in values])
        return self.any_of([Expression(f"{name} === {value}") for value in values])


def to_javascript(model: ModelParts, outputs: str | Sequence[str] = "prediction") -> str:
    return javascript_of(Program.of(model, outputs))


def javascript_of(program: Program, as_module: bool = True) -> str:
    spelling = _JavaScript(program)
    context = spelling.context()
    return render("javascript.j2", **context, sets=spelling.sets, export="export " * as_module)
