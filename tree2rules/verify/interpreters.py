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
from tree2rules.core.rule import Row
from tree2rules.export.render import render

ENDINGS = {"python": ".py", "javascript": ".mjs"}


def run_program(
    language: str, source: str, rows: Sequence[Row], classes: Sequence[Any]
) -> list[list[Any]]:
    """For each row: the prediction, the rule, and the probability of each of `classes`."""
    program = sys.executable if language == "python" else shutil.which("node")
    if program is None:
        raise EngineError("the javascript engine needs Node.js: there is no node on the PATH")
    ending = ENDINGS[language]
    cases = {"names": list(rows[0]), "classes": classes, "rows": [[*r.values()] for r in rows]}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, f"exported{ending}").write_text(source, encoding="utf-8")
        text = json.dumps(cases)  # with NaN and Infinity, which both languages read
        driver = Path(folder, f"driver{ending}")
        driver.write_text(render(f"driver{ending}.j2", cases=text), encoding="utf-8")
        command = [program, *(["-I"] if language == "python" else []), str(driver)]
        ran = subprocess.run(command, input=text.encode(), capture_output=True, cwd=folder)
        if ran.returncode:
            lines = ran.stderr.decode(errors="replace").splitlines() or ["it stopped"]
            complaint = next((line for line in reversed(lines) if "Error" in line), lines[-1])
            raise EngineError(f"{language}: {complaint[:400]}")
        return list(json.loads(Path(folder, "answers.json").read_bytes()))
