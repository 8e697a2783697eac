"""A model as a Python module that needs nothing but the standard library."""

import numpy as np

from tree2rules.core.condition import Categories
from tree2rules.core.decider import Decider
from tree2rules.core.schema import Outcome
from tree2rules.core.steps import step_table
from tree2rules.export.expressions import Expression
from tree2rules.export.literals import float_number
from tree2rules.export.programs import Program
from tree2rules.export.render import render
from tree2rules.rules.words import quote


def literal(value: Outcome) -> str:
    if isinstance(value, str):
        return quote(value)
    return float_number(value) if isinstance(value, float) else repr(value)


class _Python(Program):
    NOT, IS_NAN = "not {}", "math.isnan({})"

    def member(self, feature: int, condition: Categories) -> Expression:
        name, values = self.names[feature], self.features[feature].in_order(condition.listed)
        if len(values) > 1:
            listed = ", ".join(map(literal, values))
            return Expression(f"{name} {'not in' if condition.others else 'in'} {{{listed}}}")
        if isinstance(values[0], bool):
            return Expression(f"{name} {'is not' if condition.others else 'is'} {values[0]}")
        return Expression(f"{name} {'!=' if condition.others else '=='} {literal(values[0])}")


def to_python(decider: Decider, has_probabilities: bool, vectorised: bool = False) -> str:
    context = _Python(decider, literal).context(has_probabilities)
    return render("python.j2", **context, arrays=_arrays(decider) if vectorised else None)


def _arrays(decider: Decider) -> dict[str, object]:
    """The model as a table of steps, which NumPy follows for all rows at once."""
    table = step_table(decider.tree, decider.rule_at, decider.overrides)
    features, used = decider.schema.features, decider.used_features
    columns = {name: table.steps[name].tolist() for name in table.steps.dtype.names or ()}
    columns["feature"] = (
        np.searchsorted(used, table.steps["feature"]).clip(max=len(used) - 1).tolist()
    )
    columns["threshold"] = [str(n).replace("inf", "math.inf") for n in columns["threshold"]]
    return {
        "steps": columns | {"branch": [*table.routes.tolist(), 0], "rule": table.results.tolist()},
        "start": table.start,
        "columns": [literal(feature.name) for feature in features],
        "codes": [
            (literal(features[n].name), [literal(value) for value in features[n].values])
            for n in used
            if not features[n].is_number
        ],
    }
