"""The program's entry, and what becomes of errors, notices and interruptions."""

import gc
import io
import signal
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr
from typing import Annotated, Any, TextIO, cast

import typer

from tree2rules import __version__
from tree2rules.cli import exporting, growing, learning, presenting, reviewing, scoring
from tree2rules.cli.console import say
from tree2rules.cli.help import Command
from tree2rules.cli.progress import progress
from tree2rules.core.errors import Error, Notice, names_flags
from tree2rules.db.urls import masked, passwords_in
from tree2rules.runtime import startup

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
_LOANS = "examples/credit-g.csv"
_EXAMPLES: dict[Callable[..., None], str] = {
    learning.train: f"{_LOANS} --target class -o loans.rules",
    learning.gains: f"{_LOANS} --target class",
    growing.grow: f"loans.rules {_LOANS} --rule 1 --list",
    learning.prune: "loans.rules --method size --max-leaves 3",
    learning.simplify: f"loans.rules --data {_LOANS} -o short.rules",
    learning.cutoff: "loans.rules --positive bad --flag 10%",
    exporting.export: "loans.rules --dialect postgres --table loans -o loans.sql",
    exporting.verify: f"loans.rules --data {_LOANS}",
    scoring.predict: f"loans.rules {_LOANS} -o scored.csv",
    reviewing.evaluate: f"loans.rules {_LOANS} --sort lift",
    reviewing.check: "loans.rules",
    reviewing.diff: f"loans.rules short.rules --data {_LOANS}",
    reviewing.recount: f"loans.rules {_LOANS} -o loans.rules",
    presenting.report: f"loans.rules --data {_LOANS} -o review.html",
    presenting.plot: "loans.rules -o tree.svg",
}
for command, example in _EXAMPLES.items():
    app.command(cls=Command, epilog=example, short_help=command.__doc__)(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"tree2rules {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Decision trees as if-then rules that you can read, edit and ship as Python or SQL.

    Start with train. Each command's --help has an example. The exit status is 0 if all is well, 1
    if a check found something, and 2 for bad input.
    """


class _WithoutPasswords:
    """Standard error. A usage error quotes the argument at fault, which may be a database's URL."""

    def __init__(self, stream: TextIO, arguments: list[str]) -> None:
        self._stream = stream
        self._passwords = [
            password for argument in arguments for password in passwords_in(argument)
        ]

    def masked(self, text: str) -> str:
        return masked(text, self._passwords)

    def write(self, text: str) -> int:
        return self._stream.write(self.masked(text))

    def __getattr__(self, name: str) -> object:
        if name == "buffer":  # or click would write around the mask
            raise AttributeError(name)
        return getattr(self._stream, name)


def main(arguments: list[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    said: set[str] = set()

    def show_notice(message: Any, *_: Any, **__: Any) -> None:
        if str(message) not in said:
            said.add(str(message))
            say(f"note: {message}")

    startup.listeners[:] = [show_notice]
    flags = names_flags.set(True)
    stderr = _WithoutPasswords(sys.stderr, sys.argv[1:] if arguments is None else arguments)
    try:
        with warnings.catch_warnings(), redirect_stderr(cast(TextIO, stderr)):
            warnings.simplefilter("always", Notice)
            warnings.showwarning = show_notice
            with progress.running():
                app(arguments, "tree2rules")
    except SystemExit as stop:
        return int(stop.code or 0)
    except Error as error:
        say(stderr.masked(f"error: {error}"))
    except MemoryError:
        say("error: there is not enough memory for this")
    finally:
        names_flags.reset(flags)
    return 2


@contextmanager
def _stopping_on_signals() -> Iterator[None]:
    """Leave by an exception, which removes a half-written file."""
    received: list[int] = []

    def stop(number: int, _: object) -> None:
        received.append(number)
        sys.unraisablehook = lambda _: None
        sys.exit(128 + number)

    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:
            signal.signal(getattr(signal, name), stop)
    try:
        yield
    finally:
        if received:  # a compiled library may have turned our exception into one of its own
            sys.exit(128 + received[0])


def run() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # Importing numba and polars, or loading large rules, makes many objects and no garbage.
    # Sweeping them, as they are made and again at exit, would take a fifth of a command's time.
    gc.set_threshold(2_000_000)
    # numba imports SciPy, if it is there, to look for linear algebra that no kernel uses. That
    # takes 0.26 s of the 1.2 s that `predict` needs for a small table.
    sys.modules["scipy.linalg"] = None  # type: ignore[assignment]
    with _stopping_on_signals():
        status = main()
    gc.freeze()
    sys.exit(status)
