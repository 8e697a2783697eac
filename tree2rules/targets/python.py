"""A model as a Python module that needs nothing but the standard library."""

from collections.abc import Sequence

import numpy as np

from tree2rules.core.condition import Categories
from tree2rules.core.predictor import Predictor
from tree2rules.core.schema import Outcome
from tree2rules.kinds.words import quote
from tree2rules.logic.parts import ModelParts
from tree2rules.rendering import render
from tree2rules.runtime.steps import step_table
from tree2rules.targets.expressions import Expression
from tree2rules.targets.program import Program
from tree2rules.targets.program_spelling import ProgramSpelling
from tree2rules.targets.sql.literals import float_number


def literal(value: Outcome) -> str:
    if isinstance(value, str):
        return quote(value)
    return float_number(value) if isinstance(value, float) else repr(value)


class _Python(ProgramSpelling):
    NOT, IS_NAN = "not {}", "math.isnan({})"
    CALL, READ = "_{0}({1})", "_{function}({key}, row[{key}]{more})"

    def member(self, feature: int, condition: Categories) -> Expression:
        name, values = self.names[feature], self.features[feature].in_order(condition.listed)
        if len(values) > 1:
            listed = ", ".join(map(literal, values))
            return Expression(f"{name} {'not in' if condition.others else 'in'} {{{listed}}}")
        if isinstance(values[0], bool):
            return Expression(f"{name} {'is not' if condition.others else 'is'} {values[0]}")
        return Expression(f"{name} {'!=' if condition.others else '=='} {literal(values[0])}")


def to_python(
    model: ModelParts, vectorised: bool = False, outputs: str | Sequence[str] = "prediction"
) -> str:
    program = Program.of(model, outputs)
    predictor, context = model.predictor, _Python(program, literal).context()
    if vectorised:
        model.require_no_sum("vectorised Python")
    return render(
        "python.j2", **context, arrays=_arrays(predictor, program.inputs) if vectorised else None
    )


def _arrays(predictor: Predictor, used: list[int]) -> dict[str, object]:
    """The model as a table of steps, which NumPy follows for all rows at once."""
    table = step_table(predictor.router)
    features = predictor.schema.features
    columns = {name: table.steps[name].tolist() for name in table.steps.dtype.names or ()}
    columns["feature"] = (
        np.searchsorted(used, table.steps["feature"]).clip(max=len(used) - 1).tolist()
    )
    columns["threshold"] = [  # a category's is NaN, and is never read
        str(n).replace("inf", "math.inf").replace("nan", "0.0") for n in columns["threshold"]
    ]
    return {
        "steps": columns | {"branch": [*table.routes.tolist(), 0], "rule": table.results.tolist()},
        "start": table.start,
        "columns": [literal(feature.name) for feature in features if not feature.formula],
        "codes": [
            (literal(features[n].name), [literal(value) for value in features[n].values])
            for n in used
            if not features[n].is_number
        ],
    }
