"""Running a generated program in a process of its own."""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tree2rules.core.errors import EngineError
from tree2rules.core.outputs import output_names
from tree2rules.core.schema import Feature
from tree2rules.data.table import Columns
from tree2rules.kinds.table import reader_of
from tree2rules.logic.parts import ModelParts
from tree2rules.rendering import render
from tree2rules.targets.table import TARGETS
from tree2rules.targets.typed import fields_of, holds_text
from tree2rules.verify.answers import Answered

TRIALS = {name: target.trial for name, target in TARGETS.items() if target.trial}


def run_program(
    language: str, source: str, model: ModelParts, table: Columns, kinds: Sequence[str]
) -> Answered:
    """The driver writes a list for each row, with its outputs in the order of `kinds`."""
    trial, predictor, schema = TRIALS[language], model.predictor, model.predictor.schema
    fields = fields_of(schema, model.features_for(kinds))
    columns = [table.column(position) for position in range(len(table.names))]
    rows = list(zip(*columns, strict=True)) if columns else [()] * table.n_rows
    classes = predictor.schema.target.classes if "probability" in kinds else ()
    cases = {"names": table.names, "classes": classes, "kinds": kinds, "rows": rows}
    with tempfile.TemporaryDirectory() as folder:
        if named := re.search(r"(?m)^public final class (\w+) \{\n  private \1\(", source):
            source = source.replace(named[0], "public final class Model {\n  private Model(")
        Path(folder, trial.program).write_text(source, encoding="utf-8")
        text = json.dumps(cases)  # with NaN and Infinity, which Python and JavaScript read
        driver = render(
            f"{trial.driver}.j2",
            cases=text,
            fields=[(field, holds_text(schema[name])) for name, field in fields.items()],
            outcome_type=type(predictor.outcomes[0]).__name__,
            n_scores=predictor.sum.n_scores if predictor.sum else 0,
            **cases,
        )
        if trial.is_typed:
            words = [_words(schema[name], table.column(table.position(name))) for name in fields]
            text = "\n".join(map(" ".join, zip(*words, strict=True)))
        Path(folder, trial.driver).write_text(driver, encoding="utf-8")
        for command in trial.commands:
            _run(language, command, text, folder)
        answers: list[list[Any]] = json.loads(Path(folder, "answers.json").read_bytes())
    names = [name for kind in kinds for name in output_names(predictor, kind)]
    return Answered(table, names, list(zip(*answers, strict=True)))


def _words(column: Feature, cells: Sequence[Any]) -> list[str]:
    """A text as x and its bytes in hex, or - if it is missing; anything else as a number."""
    if holds_text(column):
        return ["-" if cell is None else f"x{str(cell).encode().hex()}" for cell in cells]
    if column.is_date:
        cells = list(map(reader_of(column).read, cells))
    return [json.dumps(float("nan" if cell is None else cell)) for cell in cells]


def _run(language: str, command: Sequence[str], cases: str, folder: str) -> None:
    name, *arguments = command
    program = sys.executable if name == "python" else shutil.which(name)
    if name.startswith("./"):
        program = str(Path(folder, name))
    if program is None:
        raise EngineError(f"the {language} engine needs {name}, which is not on the PATH")
    ran = subprocess.run(
        [program, *arguments], input=cases.encode(), capture_output=True, cwd=folder
    )
    if ran.returncode:
        lines = ran.stderr.decode(errors="replace").splitlines() or ["it stopped"]
        complaint = next(
            (line for line in reversed(lines) if "rror" in line and ":" in line), lines[-1]
        )
        raise EngineError(f"{language}: {complaint[:400]}")
