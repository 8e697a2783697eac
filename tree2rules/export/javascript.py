"""A model as a JavaScript module."""

import json
import re

from tree2rules.core.condition import Categories, number_text
from tree2rules.core.decider import Decider
from tree2rules.core.errors import ExportError
from tree2rules.core.schema import Outcome
from tree2rules.export.expressions import Expression
from tree2rules.export.programs import Program
from tree2rules.export.render import render

_MOST_COMPARED = 4  # a longer list of categories becomes a Set


def literal(value: Outcome) -> str:
    """Safe in a comment, and inside a page's script element."""
    if isinstance(value, float):
        return number_text(value)
    if not isinstance(value, str) and abs(value) >= 2**53:
        raise ExportError(f"JavaScript cannot hold the whole number {value} exactly")
    text = json.dumps(value, ensure_ascii=False)
    return re.sub("[<\u2028\u2029]", lambda match: f"\\u{ord(match[0]):04x}", text)


class _JavaScript(Program):
    AND, OR, TRUE, EQUAL = "&&", "||", "true", "==="
    NOT, NULL, IS, IS_NOT, IS_NAN = "!({})", "null", "===", "!==", "Number.isNaN({})"

    def __init__(self, decider: Decider) -> None:
        super().__init__(decider, literal)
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


def to_javascript(decider: Decider, has_probabilities: bool, as_module: bool = True) -> str:
    program = _JavaScript(decider)
    context = program.context(has_probabilities)
    return render("javascript.j2", **context, sets=program.sets, export="export " * as_module)
