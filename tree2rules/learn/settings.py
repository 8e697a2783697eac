"""The options of training and pruning, checked once."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from tree2rules.core.errors import OptionError, check_choice, option
from tree2rules.runtime.threads import USUAL_THREADS

CRITERIA = ("gini", "entropy", "squared-error")
PRUNERS = ("cost-complexity", "error-based", "reduced-error", "entropy-loss", "size", "none")

Progress = Callable[[str], None]


def check_count(name: str, value: Any, least: int) -> None:
    if value is not None and (not isinstance(value, Integral) or int(value) < least):
        raise OptionError(f"{option(name)} must be a whole number, {least} or more, not {value!r}")


def check_amount(name: str, value: Any) -> None:
    if value is not None and not (isinstance(value, Real) and 0 <= float(value) < math.inf):
        raise OptionError(f"{option(name)} must be a number, zero or more, not {value!r}")


def thread_count(threads: int | None) -> int:
    check_count("threads", threads, 1)
    return threads or USUAL_THREADS


@dataclass(frozen=True)
class Growth:
    """How ID3, C4.5 or CART grows its tree."""

    algorithm: str = "cart"
    criterion: str = "gini"
    max_depth: int | None = None
    max_leaves: int | None = None
    min_leaf: int = 1
    min_gain: float = 0.0
    first_split: int | None = None  # a feature's position
    threads: int | None = None
    progress: Progress | None = None

    def __post_init__(self) -> None:
        check_choice("criterion", self.criterion, CRITERIA)
        if self.is_multiway and self.criterion != "entropy":
            raise OptionError(f"{self.algorithm} works by entropy; for {self.criterion} use cart")
        check_amount("min_gain", self.min_gain)

    @property
    def is_multiway(self) -> bool:
        """A branch per category, and rows without the tested value spread over all branches."""
        return self.algorithm in ("id3", "c45")

    @property
    def n_threads(self) -> int:
        return thread_count(self.threads)


@dataclass(frozen=True)
class Pruning:
    method: str
    alpha: float | None = None
    confidence: float | None = None
    max_leaves: int | None = None
    min_leaf: int | None = None
    keep_root: bool = False

    def __post_init__(self) -> None:
        check_choice("pruning method", self.method, PRUNERS)
        check_amount("alpha", self.alpha)
        check_amount("confidence", self.confidence)
        check_count("max_leaves", self.max_leaves, 1)
        check_count("min_leaf", self.min_leaf, 1)
        if self.alpha is not None and self.method not in ("cost-complexity", "entropy-loss"):
            raise OptionError("alpha is for pruning by cost-complexity or entropy-loss")
        if self.alpha is None and self.method == "entropy-loss":
            raise OptionError("pruning by entropy-loss needs alpha, the price of a leaf in bits")
        if self.confidence is not None and self.method != "error-based":
            raise OptionError("confidence is for error-based pruning")
        if self.confidence is not None and not 0 < self.confidence <= 0.5:
            raise OptionError(f"confidence must be above 0 and at most 0.5, not {self.confidence}")
        if self.method == "size" and self.max_leaves is None and self.min_leaf is None:
            raise OptionError(
                f"pruning by size needs {option('max_leaves')} or {option('min_leaf')}"
            )
