"""An export's answers to some rows, against the model's."""

import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

from tree2rules.core.decider import Decider
from tree2rules.core.errors import Notice
from tree2rules.core.evaluator import evaluator_of
from tree2rules.core.outputs import Output
from tree2rules.core.tree import Ints
from tree2rules.data.encode import Encoder
from tree2rules.data.table import Table


class Difference(NamedTuple):
    output: str
    model: str
    export: str


class Answered(NamedTuple):
    table: Table
    outputs: Sequence[Output]
    given: Sequence[Sequence[Any]]  # by the export: for each output, a value for each row

    def differences(self, reached: Ints) -> dict[int, Difference]:
        """The first output that differs, for each row that has one."""
        found: dict[int, Difference] = {}
        for output, given in zip(self.outputs, self.given, strict=False):
            expected = output.values[reached].tolist()
            for row, (ours, theirs) in enumerate(zip(expected, given, strict=True)):
                if ours != theirs:
                    found.setdefault(row, Difference(output.name, str(ours), str(theirs)))
        return found


def reached_rules(decider: Decider, table: Table) -> Ints:
    with warnings.catch_warnings(action="ignore", category=Notice):  # probes are odd on purpose
        return evaluator_of(decider)(Encoder(decider.schema.features, decider.used_features)(table))
