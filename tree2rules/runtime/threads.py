"""Running work on several threads."""

from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from functools import cache
from os import cpu_count, getpid
from threading import Event
from typing import TypeVar

T = TypeVar("T")

USUAL_THREADS = min(cpu_count() or 1, 8)


@cache
def _pool(n_threads: int, process: int) -> ThreadPoolExecutor:
    """One for each process, since a forked child has none of its parent's threads."""
    return ThreadPoolExecutor(n_threads, "tree2rules")


def in_parallel(work: Callable[[int], None], n_threads: int) -> None:
    """Call `work` with each thread's number."""
    others = [_pool(n_threads - 1, getpid()).submit(work, n) for n in range(1, n_threads)]
    work(0)
    for other in others:
        other.result()


@contextmanager
def in_background(work: Callable[[Callable[..., None]], T]) -> Iterator["Future[T]"]:
    """Runs `work` during the block. It is given a function to call often, which stops it once
    the block has been left."""
    has_left = Event()

    def stop_if_unwanted(*_: object) -> None:
        if has_left.is_set():
            raise CancelledError

    with ThreadPoolExecutor(1, "tree2rules") as pool:
        try:
            yield pool.submit(copy_context().run, work, stop_if_unwanted)
        finally:
            has_left.set()
