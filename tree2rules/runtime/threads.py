"""Running a kernel on several threads."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from os import cpu_count, getpid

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
