"""The errors and warnings that a user can cause."""

import difflib
import inspect
import shlex
import traceback
import warnings
from collections.abc import Iterable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass


class Error(ValueError):
    """Base of every error that bad input causes."""


class DataError(Error):
    """A table cannot be read, or does not fit the model."""


class OptionError(Error):
    """An option is unknown, out of range or at odds with another."""


class ModelError(Error):
    """A saved model is damaged, or a model cannot do what was asked."""


class ExportError(Error):
    """The target language cannot express the model."""


class EngineError(Error):
    """A database or interpreter cannot be reached, or refuses an export."""


class FileError(Error):
    """A file cannot be opened or written."""


class Notice(UserWarning):
    """Something was decided for the user, who should know."""


notices_muted = ContextVar("notices_muted", default=False)


def notify(message: str) -> None:
    """The warning points at the caller's own line, and not into this package."""
    if notices_muted.get():
        return
    frames = enumerate(traceback.walk_stack(inspect.currentframe()), 1)
    outside = (n for n, (frame, _) in frames if not _is_ours(frame.f_globals.get("__name__", "")))
    warnings.warn(message, Notice, stacklevel=next(outside, 1))


def _is_ours(module: str) -> bool:
    return module.split(".")[0] in ("tree2rules", "functools", "contextlib")


@dataclass(frozen=True)
class Problem:
    """One fault in rule text. Lines and columns count from 1; column 0 is the whole line."""

    message: str
    line: int
    column: int = 1


class RuleError(Error):
    """Rule text has faults, which `problems` lists."""

    def __init__(self, message: str, problems: Sequence[Problem] = ()) -> None:
        super().__init__(message)
        self.problems = tuple(problems)


# Set by the command line, so that messages name its flags in place of Python's arguments.
names_flags = ContextVar("names_flags", default=False)
_OF_A_FILE = ("encoding", "separator", "decimal", "sheet", "header", "query", "sample")


def option(name: str, value: object = None) -> str:
    """An option as its user would write it: `--max-depth 3`, or `max_depth=3`."""
    if names_flags.get():
        flag = "--" + {"columns": "column"}.get(name, name).replace("_", "-")
        return flag if value is None or value is True else f"{flag} {shlex.quote(str(value))}"
    if name in _OF_A_FILE:
        return f"File(path, {name}={'...' if value is None else repr(value)})"
    return name if value is None else f"{name}={value!r}"


def recounting() -> str:
    return "tree2rules recount MODEL DATA" if names_flags.get() else "model.recount(data)"


def nearest(word: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    """The known word most like `word`, letter case aside."""
    folded = {name.casefold().strip(): name for name in known}
    matches = difflib.get_close_matches(word.casefold().strip(), folded, 1, cutoff)
    return folded[matches[0]] if matches else None


def suggestion(word: object, known: Iterable[str]) -> str:
    """The end of a message about an unknown word."""
    names = list(known)
    match = nearest(str(word), names)
    if match is not None:
        return f"Did you mean {match!r}?"
    more = ", ..." if len(names) > 20 else ""
    return f"Choose from: {', '.join(names[:20])}{more}"


def check_choice(what: str, word: object, known: Iterable[str]) -> None:
    names = list(known)
    if word not in names:
        raise OptionError(f"unknown {what} {word!r}. {suggestion(word, names)}")
