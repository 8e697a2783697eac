"""Compiling the hot loops. Importing numba is slow, so only kernel modules import this."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event

from tree2rules.core import startup

F = TypeVar("F", bound=Callable[..., Any])

# Kernels never allocate. That frees them of reference counting, which costs time both to
# compile and to run.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}

# An index that cannot be negative spares the check for Python's wrap-around.
unsigned = np.uint64
signed: Callable[[Any], int] = np.int64  # type: ignore[assignment]


class _Announcer(event.Listener):  # type: ignore[misc]
    def on_start(self, _: Any) -> None:
        startup.announce_compiling()

    def on_end(self, _: Any) -> None:
        pass


event.register("numba:compile", _Announcer())


def kernel(function: F) -> F:
    """A loop that Python calls, compiled on first use and kept on disk."""
    try:
        return cast(F, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # there is no writable folder for the cache
        return cast(F, numba.njit(**_OPTIONS)(function))


def helper(function: F) -> F:
    """A function that only kernels call."""
    return cast(F, numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function))
