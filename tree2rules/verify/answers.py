"""An export's answers to some rows, against the model's."""

import math
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

from tree2rules.core.errors import Notice
from tree2rules.core.outputs import output_columns
from tree2rules.core.tree import Ints
from tree2rules.data.encode import Encoder
from tree2rules.data.table import Table
from tree2rules.logic.parts import ModelParts
from tree2rules.logic.reasons import LISTED_OUTPUTS
from tree2rules.runtime.predicting import Runner
from tree2rules.targets.listed_texts import listed_texts


class Difference(NamedTuple):
    output: str
    model: str
    export: str


class Answered(NamedTuple):
    table: Table
    names: Sequence[str]  # of the outputs
    given: Sequence[Sequence[Any]]  # by the export: for each output, a value for each row


class Judge:
    def __init__(self, model: ModelParts, kinds: Sequence[str]) -> None:
        self._model, predictor = model, model.predictor
        needed = model.features_for(kinds)
        self._predictor, self._kinds, self._runner = predictor, kinds, Runner(predictor)
        self._encoder = Encoder(predictor.schema.features, needed)

    def differences(self, answered: Answered) -> tuple[dict[int, Difference], Ints]:
        """The first output that differs, for each row that has one; and each row's rule."""
        with warnings.catch_warnings(action="ignore", category=Notice):  # probes are odd on purpose
            matrix = self._encoder(answered.table)
        reached, values = self._runner.answers(matrix)
        outputs = {o.name: o for o in output_columns(self._predictor, self._kinds, "", values)}
        total, found = self._predictor.sum, dict[int, Difference]()
        for name, given in zip(answered.names, answered.given, strict=False):
            _, column, kind = outputs[name]
            # Libraries round `exp` differently in its last digits. Scores and labels are exact.
            is_linked = total and kind != "score" and column.dtype.kind == "f"
            said = (
                listed_texts(self._model, kind, matrix)
                if kind in LISTED_OUTPUTS
                else column[reached]
            )
            for row, (ours, theirs) in enumerate(zip(said.tolist(), given, strict=True)):
                if ours != theirs and not (is_linked and _is_close(ours, theirs)):
                    found.setdefault(row, Difference(name, str(ours), str(theirs)))
        return found, self._runner.match(matrix)


def _is_close(ours: float, theirs: object) -> bool:
    return isinstance(theirs, float | int) and math.isclose(
        ours, theirs, rel_tol=1e-12, abs_tol=1e-15
    )
