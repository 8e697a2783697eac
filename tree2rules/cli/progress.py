"""One line on a terminal that shows how long a command has run, and what it is doing."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_CLEAR_LINE = "\r\x1b[K"
_QUIET_SECONDS = 1.5
_SECONDS_BETWEEN = 0.2


class ProgressLine:
    def __init__(self) -> None:
        self._stage, self._is_shown = "", False
        self._terminal = threading.RLock()

    def __call__(self, stage: str) -> None:
        self._stage = stage

    @contextmanager
    def running(self) -> Iterator[None]:
        """A thread draws the line, so it moves even in work that reports no stages."""
        self._stage, finished = "working", threading.Event()
        if sys.stderr.isatty():
            threading.Thread(target=self._draw, args=[finished], daemon=True).start()
        try:
            yield
        finally:
            with self.hidden():
                finished.set()

    @contextmanager
    def hidden(self) -> Iterator[None]:
        """For writing anything else to the terminal."""
        with self._terminal:
            if self._is_shown:
                print(_CLEAR_LINE, end="", file=sys.stderr, flush=True)
            self._is_shown = False
            yield

    def _draw(self, finished: threading.Event) -> None:
        start = time.monotonic()
        finished.wait(_QUIET_SECONDS)
        while not finished.wait(_SECONDS_BETWEEN):
            with self._terminal:
                if not finished.is_set():
                    line = f"{_CLEAR_LINE}{time.monotonic() - start:.0f} s: {self._stage}"
                    print(line, end="", file=sys.stderr, flush=True)
                    self._is_shown = True


progress = ProgressLine()
