"""Telling the user why the first run is slow, without importing the compiler."""

from collections.abc import Callable

listeners: list[Callable[[str], None]] = []


def announce_compiling() -> None:
    for listener in listeners:
        listener("compiling the inner loops. This takes some seconds, on first use only.")
