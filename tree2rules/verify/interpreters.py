"""Running a generated program in a process of its own."""

import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tree2rules.core.errors import EngineError
from tree2rules.core.outputs import output_names
from tree2rules.core.predictor import Predictor
from tree2rules.data.table import Columns
from tree2rules.rendering import render
from tree2rules.targets.table import TARGETS
from tree2rules.verify.answers import Answered

TRIALS = {name: target.trial for name, target in TARGETS.items() if target.trial}


def run_program(
    language: str, source: str, predictor: Predictor, table: Columns, kinds: Sequence[str]
) -> Answered:
    """The driver writes a list for each row, with its outputs in the order of `kinds`."""
    trial, features = TRIALS[language], [predictor.schema[name] for name in table.names]
    columns = [table.column(position) for position in range(len(features))]
    rows = [[column[row] for column in columns] for row in range(table.n_rows)]
    classes = predictor.schema.target.classes if "probability" in kinds else ()
    cases = {"names": table.names, "classes": classes, "kinds": kinds, "rows": rows}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, trial.program).write_text(source, encoding="utf-8")
        text = json.dumps(cases)  # with NaN and Infinity, which Python and JavaScript read
        driver = render(f"{trial.driver}.j2", cases=text, features=features, **cases)
        Path(folder, trial.driver).write_text(driver, encoding="utf-8")
        for command in trial.commands:
            _run(language, command, text, folder)
        answers: list[list[Any]] = json.loads(Path(folder, "answers.json").read_bytes())
    names = [name for kind in kinds for name in output_names(predictor, kind)]
    return Answered(table, names, list(zip(*answers, strict=True)))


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
