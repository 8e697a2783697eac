"""Compiling the hot loops. Importing numba is slow, so only kernel modules import this."""

import hashlib
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, TypeVar, cast

import llvmlite
import numba
import numpy as np
from llvmlite import ir
from numba.core import event
from numba.extending import intrinsic
from numpy.typing import NDArray

from tree2rules.runtime import startup

F = TypeVar("F", bound=Callable[..., Any])

# Kernels never allocate. That frees them of reference counting, which costs time both to
# compile and to run.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}

_COMPILED_MODULES = {__name__}

# An index that cannot be negative spares the check for Python's wrap-around.
unsigned = np.uint64
signed: Callable[[Any], int] = np.int64  # type: ignore[assignment]


class _Announcer(event.Listener):  # type: ignore[misc]
    def on_start(self, _: Any) -> None:
        startup.announce_compiling()

    def on_end(self, _: Any) -> None:
        pass


event.register("numba:compile", _Announcer())


@cache
def _digest_of_code(module: str) -> str:
    """Of the compiler, a module's source, and the numbers, tuples and code that it imports."""
    digest = hashlib.sha256(Path(sys.modules[module].__file__ or "").read_bytes())
    digest.update(f"{numba.__version__} {llvmlite.__version__}".encode())
    for value in list(vars(sys.modules[module]).values()):
        home = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", "")
        if isinstance(value, int | float) or hasattr(value, "_fields"):
            digest.update(repr(getattr(value, "_fields", value)).encode())
        if home != module and home in _COMPILED_MODULES:
            digest.update(_digest_of_code(home).encode())
    return digest.hexdigest()[:12]


def kernel(function: F) -> F:
    """A loop that Python calls, compiled on first use and kept on disk.

    Always call it with the same types. numba lists a file in its index before writing it, so
    another process can read the wrong code if one name ever stands for two compilations.
    """
    # numba looks only at the kernel's own file, but the name is part of the cache's file name.
    _COMPILED_MODULES.add(function.__module__)
    function.__qualname__ += f"_{_digest_of_code(function.__module__)}"
    try:
        return cast(F, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # there is no writable folder for the cache
        return cast(F, numba.njit(**_OPTIONS)(function))


def float_kernels(function: F) -> dict[np.dtype[Any], F]:
    """A kernel for each of the two sizes of float."""
    kernels = {}
    for float_type in (np.dtype(np.float32), np.dtype(np.float64)):
        copy = FunctionType(function.__code__, function.__globals__)
        copy.__qualname__ += f"_{float_type}"
        kernels[float_type] = kernel(cast(F, copy))
    return kernels


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """numba compiles apart for arrays that can be written to and for those that cannot."""
    view = array.view()
    view.setflags(write=False)
    return view


def helper(function: F) -> F:
    """A function that only kernels call."""
    _COMPILED_MODULES.add(function.__module__)
    return cast(F, numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function))


def subroutine(function: F) -> F:
    """A helper that is too long to be worth copying into its callers."""
    _COMPILED_MODULES.add(function.__module__)
    return cast(F, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def inlined(function: F) -> F:
    """A step with one caller. It is compiled only there, as are the helpers that it calls."""
    _COMPILED_MODULES.add(function.__module__)
    return cast(F, numba.njit(inline="always", **_OPTIONS)(function))


def _prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address, flag = builder.gep(data, [arguments[1]]), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, flag, flag, flag])
        hint = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(hint, [address, flag(0), flag(3), flag(1)])  # to read, soon, as data
        return context.get_dummy_value()

    return numba.void(array, index), emit


# Asks the processor to fetch a cell ahead of its use. An index out of range does no harm.
prefetch: Callable[[Any, int], None] = intrinsic(_prefetch)


def _add_four(typing_context: Any, sums: Any, place: Any, values: Any, start: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def address(position: int) -> Any:
            array = context.make_array(signature.args[position])
            data = array(context, builder, arguments[position]).data
            four = ir.VectorType(ir.DoubleType(), 4)
            return builder.bitcast(builder.gep(data, [arguments[position + 1]]), four.as_pointer())

        total = builder.fadd(builder.load(address(0), align=8), builder.load(address(2), align=8))
        builder.store(total, address(0), align=8)
        return context.get_dummy_value()

    return numba.void(sums, place, values, start), emit


# `sums.flat[place:place + 4] += values.flat[start:start + 4]` on contiguous float64 arrays, as one
# instruction. numba does not vectorise so short a loop, and histograms take twice as long without.
add_four: Callable[[Any, int, Any, int], None] = intrinsic(_add_four)
