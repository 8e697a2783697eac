"""Where a command's results and notices go."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import typer

from tree2rules.cli.colour import coloured
from tree2rules.cli.progress import progress
from tree2rules.core.errors import OptionError
from tree2rules.files import check_writable, file_errors, replacing, write_text
from tree2rules.targets.table import WHOLE_MODELS, export_file, format_of, options_of_file

if TYPE_CHECKING:
    from tree2rules.language.overwriting import Content
    from tree2rules.model import Model

_CLOSED_PIPE = 141  # as if killed by SIGPIPE, like other tools in a pipeline


def say(message: str) -> None:
    with progress.hidden():
        print(message, file=sys.stderr)


def check_output(
    output: Path | None, force: bool, *inputs: Path | str | None, new: "Content | None" = None
) -> None:
    """Refuse, before any long work, an output that would lose something."""
    from tree2rules.language.overwriting import Content, check_replaceable

    if output is None or str(output) == "-":
        return
    if not force and any(_is_same_file(Path(path), output) for path in inputs if path):
        raise OptionError(
            f"{output} is this command's own input. Choose another file, or add --force."
        )
    check_replaceable(output, new or Content.OTHER, force)


def _is_same_file(path: Path, output: Path) -> bool:
    try:
        source = os.fstat(sys.stdin.fileno()) if str(path) == "-" else path.stat()
        return output.is_file() and os.path.samestat(source, output.stat())
    except (OSError, ValueError):
        return False


def check_model_output(
    output: Path | None,
    force: bool,
    *data: str | None,
    origin: "tuple[Path, Model] | None" = None,
    to: str | None = None,
) -> None:
    """For a new model, or one made from `origin`, whose own file it may replace."""
    from tree2rules.language.overwriting import Content, content_of_model

    path, model = origin or (None, None)
    if (to or model_format(output)) not in WHOLE_MODELS:
        check_output(output, force, path, *data)
    elif output and path and output.is_file() and output.samefile(path):
        check_writable(output, force)
    else:
        new = content_of_model(model.written) if model and output else Content.LEARNED_MODEL
        check_output(output, force, *data, new=new)


@contextmanager
def destination(output: Path | None) -> Iterator[BinaryIO]:
    try:
        if output is not None and str(output) != "-":
            with replacing(output) as file:
                yield file
            return
        # Progress would write over a terminal, or over a pager at the end of a pipe.
        quiet = nullcontext() if sys.stdout.seekable() else progress.hidden()
        with quiet, file_errors("write", "standard output"):
            sys.stdout.flush()
            # Unbuffered, as under PYTHONUNBUFFERED, a write may stop short without an error.
            with open(sys.stdout.fileno(), "wb", closefd=False) as file:
                yield file
    except BrokenPipeError:
        raise typer.Exit(_CLOSED_PIPE) from None


def emit(text: str, output: Path | None = None, kind: str = "") -> None:
    """Rule text and reports are coloured on a terminal."""
    is_shown = output is None and sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    if is_shown and kind in ("text", "report"):
        text = coloured(text, is_rules=kind == "text")
    with destination(output) as file:
        file.write(text.encode())


def emit_report(report: Any, as_json: bool, output: Path | None, extra: str = "") -> None:
    check_ending(output, ".txt", ".json")
    if as_json or (output and output.suffix.lower() == ".json"):
        emit(json.dumps(report.to_dict(), ensure_ascii=False, indent=1) + "\n", output)
    else:
        emit(f"{report}\n{extra}", output, "report")


def check_ending(output: Path | None, *endings: str) -> None:
    if output and output.suffix.lower() not in ("", *endings):
        raise OptionError(f"cannot write {output}: this result is saved as {' or '.join(endings)}")


def emit_model(model: Any, output: Path | None, to: str | None = None, **options: Any) -> None:
    to = to or model_format(output)
    if output and to == "xlsx":
        write_text(output, export_file(model, to, **options))
    else:
        emit(model.export(to, **options_of_file(output, to) | options), output, to)


def emit_edited(model: Any, output: Path | None) -> None:
    """As `emit_model`, but rule text keeps the layout that its author gave it."""
    if model.source and model_format(output) == "text":
        emit(model.source.text, output, "text")
    else:
        emit_model(model, output)


def model_format(output: Path | None) -> str:
    return format_of(output) if output and output.suffix else "text"


def count_of(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'' if number == 1 else 's'}"
