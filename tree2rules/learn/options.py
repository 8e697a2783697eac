"""The options of training, declared once for `train`, its command and the estimators."""

from collections.abc import Mapping, Sequence, Sized
from dataclasses import dataclass, fields


@dataclass(kw_only=True, eq=False, repr=False)
class TreeOptions:
    """The options that apply to classes and quantities alike. docs/algorithms.md describes them.

    Nothing is checked here, since scikit-learn wants its estimators to check only when they fit.
    """

    algorithm: str | None = None
    criterion: str | None = None
    categorical: str | Sequence[str] = ()
    ordered: Mapping[str, Sequence[str]] | None = None  # each column's categories, from the lowest
    use: str | Sequence[str] = ()  # columns that would be left out or read as codes, such as dates
    missing: float | Sequence[float] | Mapping[str, float | Sequence[float]] | None = None
    derive: str | Sequence[str] | Mapping[str, str] = ()
    first_split: str | None = None
    max_depth: int | None = None
    max_leaves: int | None = None
    max_conditions: int | None = None
    min_leaf: int | float | None = None  # rows, or a share of them
    monotone: Mapping[str, str] | None = None
    min_gain: float = 0.0
    stop_early: bool = False
    prune: str | None = None
    alpha: float | None = None
    confidence: float | None = None
    threads: int | None = None


@dataclass(kw_only=True, eq=False, repr=False)
class Options(TreeOptions):
    """With those that need classes."""

    class_weight: str | Mapping[str | int, float] | None = None
    positive: str | int | None = None
    flag: float | None = None
    cost: float | None = None
    scale: Sequence[float] | None = (
        None  # a scorecard's points, their odds, and the points to double
    )

    def given(self) -> list[str]:
        """The names of the options that are not at their defaults."""
        names = []
        for field in fields(self):
            value = getattr(self, field.name)
            is_default = not len(value) if isinstance(value, Sized) else value == field.default
            if value is not None and not is_default:
                names.append(field.name)
        return names


OPTION_NAMES = tuple(field.name for field in fields(Options))
