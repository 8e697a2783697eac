"""The columns that scoring adds to a table."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tree2rules.core.decider import Decider
from tree2rules.core.errors import OptionError, check_choice

# The start of text that a spreadsheet would run. A lone sign or a signed number is harmless.
FORMULA = r"^\s*([=@]|[-+].*[^0-9.,%\s])"
OUTPUTS = ("prediction", "probability", "rule")


class Output(NamedTuple):
    name: str
    values: NDArray[Any]  # one for each rule


def output_kinds(outputs: str | Sequence[str]) -> list[str]:
    kinds = [kind.strip() for kind in outputs.split(",")] if isinstance(outputs, str) else outputs
    if not kinds:
        raise OptionError(f"name at least one output: {', '.join(OUTPUTS)}")
    for kind in kinds:
        check_choice("output", kind, OUTPUTS)
    return list(dict.fromkeys(kinds))


def as_array(values: Sequence[Any]) -> NDArray[Any]:
    """Text stays Python's own: NumPy's fixed-width kind would drop a final NUL."""
    return np.array(values, object if isinstance(values[0], str) else None)


def output_columns(decider: Decider, kinds: Sequence[str], prefix: str = "") -> list[Output]:
    columns = []
    for kind in kinds:
        if kind == "probability":
            shares = zip(
                decider.schema.target.classes, decider.answers.probabilities.T, strict=True
            )
            columns += [Output(f"{prefix}probability_{label}", own) for label, own in shares]
        else:
            values = decider.outcomes if kind == "prediction" else decider.answers.names
            columns.append(Output(prefix + kind, as_array(values)))
    return columns
