"""The table of targets. Each is a function in a module of its own, imported on first use."""

from collections.abc import Callable
from importlib import import_module
from inspect import signature
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from tree2rules.core.errors import OptionError, option, suggestion
from tree2rules.files import PathLike

if TYPE_CHECKING:
    from tree2rules.logic.parts import ModelParts


class Trial(NamedTuple):
    """How `verify` runs a generated program, in a folder of its own."""

    program: str  # the file that it is saved as
    driver: str  # a file made from the template of that name plus .j2. It writes answers.json.
    commands: tuple[tuple[str, ...], ...]
    is_typed: bool = False  # if so, its input is a word for each cell, in place of JSON


class Target(NamedTuple):
    endings: tuple[str, ...]
    function: str  # takes ModelParts and keyword options, and returns text or bytes
    trial: Trial | None = None


TARGETS = {
    "text": Target((".rules", ".txt"), "saved.to_text"),
    "json": Target((".json",), "saved.to_json"),
    "python": Target(
        (".py",),
        "python.to_python",
        Trial("exported.py", "driver.py", (("python", "-I", "driver.py"),)),
    ),
    "sql": Target((".sql",), "sql.statements.to_sql"),
    "javascript": Target(
        (".mjs", ".js"),
        "javascript.to_javascript",
        Trial("exported.mjs", "driver.mjs", (("node", "driver.mjs"),)),
    ),
    "c": Target(
        (".c", ".h"),
        "c.to_c",
        Trial(
            "exported.c",
            "driver.c",
            (("cc", "-std=c99", "-O1", "driver.c", "-lm"), ("./a.out",)),
            True,
        ),
    ),
    "java": Target(
        (".java",),
        "java.to_java",
        Trial(
            "Model.java",
            "Driver.java",
            (("javac", "Driver.java"), ("java", "-cp", ".", "Driver")),
            True,
        ),
    ),
    "markdown": Target((".md",), "tables.to_markdown"),
    "csv": Target((".csv",), "tables.to_csv"),
    "xlsx": Target((".xlsx",), "workbook.to_xlsx"),
    "dot": Target((".dot", ".gv"), "diagrams.to_dot"),
    "mermaid": Target((".mmd",), "diagrams.to_mermaid"),
}
WHOLE_MODELS = ("text", "json", "xlsx")  # the formats that load again without loss
FORMAT_OF_ENDING = {ending: name for name, target in TARGETS.items() for ending in target.endings}


def format_of(path: PathLike) -> str:
    ending = Path(path).suffix.lower()
    if ending not in FORMAT_OF_ENDING:
        advice = suggestion(ending, FORMAT_OF_ENDING)
        raise OptionError(f"cannot tell a format from the ending of {path}. {advice}")
    return FORMAT_OF_ENDING[ending]


def options_of_file(path: PathLike | None, to: str) -> dict[str, str]:
    """A Java class must be named as its file is."""
    return (
        {"name": Path(path).stem} if path and to == "java" and Path(path).suffix == ".java" else {}
    )


def export(model: "ModelParts", to: str, **options: object) -> str:
    if isinstance(content := export_file(model, to, **options), bytes):
        raise OptionError(f"{to} is not text, so it needs a file to be saved in")
    return content


def export_file(model: "ModelParts", to: str, **options: object) -> str | bytes:
    if to not in TARGETS:
        raise OptionError(f"unknown format {to!r}. {suggestion(to, TARGETS)}")
    if (outcome := options.pop("unknown", None)) is not None:
        from tree2rules.logic.unknown import with_unknown

        model = with_unknown(model, outcome)
    module, _, name = TARGETS[to].function.rpartition(".")
    function: Callable[..., str | bytes] = getattr(import_module(f"{__package__}.{module}"), name)
    for unknown in options.keys() - signature(function).parameters.keys():
        raise OptionError(f"the option {option(unknown)} does not apply to {to}")
    return function(model, **options)
