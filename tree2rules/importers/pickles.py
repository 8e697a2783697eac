"""A pickle of a nested dict, opened without importing or calling anything that it names."""

import io
import pickle
import pickletools
import re
from typing import Any

import numpy as np

from tree2rules.core.errors import ModelError


class _NumberType:
    """Stands for numpy.dtype."""

    def __init__(self, code: str, *_: object) -> None:
        if not re.fullmatch(r"[biufU]\d{1,4}", code):
            raise pickle.UnpicklingError("it holds more than dicts, text and numbers")
        self.code = code

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.code = {"<": "<", ">": ">"}.get(state[1], "") + self.code


def _scalar(kind: _NumberType, raw: bytes | str) -> Any:
    return np.frombuffer(raw.encode() if isinstance(raw, str) else raw, kind.code).item()


_STAND_INS = {
    "numpy.dtype": _NumberType,
    "numpy.core.multiarray.scalar": _scalar,
    "numpy._core.multiarray.scalar": _scalar,
    "_codecs.encode": lambda text, _: text.encode("latin-1"),  # how old protocols write bytes
}


class _OnlyValues(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if f"{module}.{name}" not in _STAND_INS:
            raise pickle.UnpicklingError(f"it refers to {module}.{name}")
        stand_in: Any = _STAND_INS[f"{module}.{name}"]
        return lambda *arguments: stand_in(*arguments)  # a new object, which it may spoil freely


def _check_operations(content: bytes) -> None:
    # pickletools takes Python 2's text for ASCII, and only the operations matter here.
    readable = re.sub(rb"\\x[89a-f][0-9a-f]", b"????", content) if content[:1] == b"(" else content
    n_tuples = 0
    for operation, argument, _ in pickletools.genops(readable):
        if operation.name.endswith("PUT") and argument > len(content):  # type: ignore[operator]
            raise pickle.UnpicklingError("it asks for too much memory")
        # NumPy's values come in tuples, which are spent at once. Nested ones could hang a hash.
        n_tuples += operation.name.startswith("TUPLE") - (operation.name in ("REDUCE", "BUILD"))
        if n_tuples > 2 or operation.name.startswith("EXT"):  # EXT may skip find_class
            raise pickle.UnpicklingError("it holds more than dicts, text and numbers")


def unpickled(content: bytes, filename: str) -> Any:
    if content.startswith(b"(d"):  # the oldest protocol is text, which Windows may have rewritten
        content = content.replace(b"\r\n", b"\n")
    try:
        _check_operations(content)
        return _OnlyValues(io.BytesIO(content), encoding="utf-8").load()
    except Exception as error:  # a damaged pickle can raise nearly anything
        raise ModelError(
            f"{filename} is not a pickle of a plain nested dict ({str(error)[:80]}), and opening "
            "any other could run code. If you trust it and it holds a model of scikit-learn, "
            "convert it in Python:\n"
            "  import joblib, tree2rules\n"
            f'  tree2rules.from_sklearn(joblib.load({filename!r})).save("model.rules")\n'
            "For a dict, use from_dict in place of from_sklearn."
        ) from None
