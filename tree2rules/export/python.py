"""A model as a Python module that needs nothing but the standard library."""

from tree2rules.core.condition import Categories
from tree2rules.core.decider import Decider
from tree2rules.core.schema import Outcome
from tree2rules.export.language import Expression
from tree2rules.export.programs import Program, float_literal
from tree2rules.export.render import render
from tree2rules.rules.words import quote


def literal(value: Outcome) -> str:
    if isinstance(value, str):
        return quote(value)
    return float_literal(value) if isinstance(value, float) else repr(value)


class _Python(Program):
    # float() at the point of use, because NumPy's float32 and Decimal compare in their own way.
    NOT, NUMBER, IS_NAN = "not {}", "float({})", "math.isnan({})"

    def member(self, feature: int, condition: Categories) -> Expression:
        name, values = self.names[feature], self.features[feature].in_order(condition.listed)
        if len(values) > 1:
            listed = ", ".join(map(literal, values))
            return Expression(f"{name} {'not in' if condition.others else 'in'} {{{listed}}}")
        if isinstance(values[0], bool):
            return Expression(f"{name} {'is not' if condition.others else 'is'} {values[0]}")
        return Expression(f"{name} {'!=' if condition.others else '=='} {literal(values[0])}")


def to_python(decider: Decider, has_probabilities: bool) -> str:
    return render("python.j2", **_Python(decider, literal).context(has_probabilities))
