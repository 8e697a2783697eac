"""The columns that scoring adds to a table."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tree2rules.core.errors import OptionError, check_choice
from tree2rules.core.predictor import Predictor
from tree2rules.core.slot_values import SlotValues

# The start of text that a spreadsheet would run. A lone sign or a signed number is harmless.
FORMULA = r"^\s*([=@]|[-+].*[^0-9.,%\s])"
OUTPUTS = ("prediction", "probability", "rule", "score", "matches", "reasons")


class Output(NamedTuple):
    name: str
    values: NDArray[Any]  # one for each slot
    kind: str = ""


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


def output_names(predictor: Predictor, kind: str) -> list[str]:
    classes, total = predictor.schema.target.classes, predictor.sum
    if kind == "score" and total is None:
        raise OptionError("only a sum of rules has a score. For a tree, ask for probability.")
    if kind == "score" and total and total.n_scores > 1:
        return [f"score_{classes[position]}" for position in total.classes]
    return [f"probability_{label}" for label in classes] if kind == "probability" else [kind]


def output_columns(
    predictor: Predictor, kinds: Sequence[str], prefix: str = "", values: SlotValues | None = None
) -> list[Output]:
    """For the predictor's own slots, or for those of `values`."""
    values, classes, outputs = values or predictor.values, predictor.schema.target.classes, []
    for kind in kinds:
        names = output_names(predictor, kind)
        if kind == "probability":
            columns = list(values.probabilities.T)
        elif kind == "score":
            unknown = np.zeros((len(values.outcome), len(names)))
            columns = list((unknown if values.scores is None else values.scores).T)
        elif kind in ("matches", "reasons"):  # these follow from the rules as they were written
            columns = [np.full(len(values.outcome), "", object)]
        elif kind == "rule":
            columns = [np.array(values.names, object)]
        else:
            columns = [as_array(classes)[values.outcome] if classes else values.outcome]
        outputs += [
            Output(prefix + n, column, kind) for n, column in zip(names, columns, strict=True)
        ]
    return outputs
