"""A fitted scikit-learn transformer, as what each of its outputs makes of one raw column.

Steps are known by their public fitted attributes, so scikit-learn itself is never imported.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from tree2rules.core.condition import Numbers
from tree2rules.core.errors import ModelError
from tree2rules.core.rounding import CURVES, Steps, last_passing, scaled
from tree2rules.kinds.cells import plain

UNKNOWN = object()  # what an encoder is given for a category that it has not seen


@dataclass(frozen=True)
class Column:
    """`special` maps raw values (None is missing), or ranges of them, to this column's values.

    Any other raw value goes through `steps` or, if that is None, becomes `rest`.
    """

    name: str
    special: Mapping[Any, Any]
    steps: Steps | None = ()
    rest: Any = None
    is_encoded: bool = False  # the raw values are categories
    fill: Any = None  # what an imputer puts in place of a missing raw value
    blank: Any = math.nan  # how the pipeline expects a missing value to be written
    is_sparse: bool = False
    # Shared by all columns of one raw column: it as each encoder saw it, even if later dropped.
    encodings: list["Column"] = field(default_factory=list, repr=False, compare=False)

    def mapped(self, function: Callable[[Any], Any], other: Any = None) -> "Column":
        """With finitely many values. `other` stands for the raw values that are not special."""
        rest = function(self.rest if self.steps is None else other)
        special = {key: function(value) for key, value in self.special.items()}
        return replace(self, special=special, steps=None, rest=rest)

    def scaled(self, *steps: tuple[str, Any], limits: Sequence[float] = ()) -> "Column":
        """Clipping to `limits` moves no number across a threshold, since those lie within them."""
        operations = tuple((name, float(number)) for name, number in steps)
        if self.is_sparse:  # sparse data is multiplied by the reciprocal
            operations = tuple(
                ("times", 1 / n) if name == "over" else (name, n) for name, n in operations
            )

        def function(value: Any) -> float:
            low, high = limits or (-np.inf, np.inf)
            return float(np.clip(scaled(operations, float(value)), low, high))

        if self.steps is None:
            return self.mapped(function)
        special = {key: function(value) for key, value in self.special.items()}
        return replace(self, special=special, steps=self.steps + operations)


def raw_column(name: str) -> Column:
    return Column(name, {None: math.nan})


def boolean_column(name: str) -> Column:
    return Column(name, {False: 0.0, True: 1.0, None: math.nan}, None, 0.0, is_encoded=True)


def kind_of(step: Any) -> str:
    """A subclass may do anything, so it goes by its own name and module."""
    kind = type(step)
    return (
        kind.__name__
        if kind.__module__.startswith("sklearn.")
        else f"{kind.__module__}.{kind.__name__}"
    )


def transformed(step: Any, columns: list[Column]) -> list[Column]:
    if step is None or isinstance(step, str):
        return [] if step == "drop" else columns
    kind = kind_of(step)
    if kind in _STEPS:
        return list(_STEPS[kind](step, columns))
    if type(step).__module__.startswith("sklearn.feature_selection."):
        return [columns[position] for position in step.get_support(indices=True)]
    if kind == "FunctionTransformer" and step.func is None:  # how "passthrough" is fitted
        return columns
    curve = next((n for n, (f, _) in CURVES.items() if f is getattr(step, "func", None)), None)
    if kind == "FunctionTransformer" and curve and not step.kw_args:
        return [_curved(column, curve) for column in columns]
    raise ModelError(
        f"cannot fold the step {kind} into rules. These can be: {', '.join(_STEPS)}, "
        f"feature selectors, and a FunctionTransformer of NumPy's {', '.join(CURVES)}."
    )


def _curved(column: Column, curve: str) -> Column:
    """Below its lowest input, the function gives NaN."""
    function, lowest = CURVES[curve]
    with np.errstate(all="ignore"):
        mapped = column.mapped(lambda value: float(function(float(value))), 1.0)
    if (steps := column.steps) is None:
        return mapped
    too_low = last_passing(lambda values: scaled(steps, values) < lowest, 1).item()
    special = {Numbers.at_most(too_low): math.nan} if math.isfinite(too_low) else {}
    return replace(column, special={**special, **mapped.special}, steps=(*steps, (curve, lowest)))


def _pipeline(pipeline: Any, columns: list[Column]) -> list[Column]:
    for _, step in pipeline.steps:
        columns = transformed(step, columns)
    return columns


def _column_transformer(fitted: Any, columns: list[Column]) -> Iterator[Column]:
    names = {name: n for n, name in enumerate(getattr(fitted, "feature_names_in_", ()))}
    for label, step, chosen in fitted.transformers_:
        if isinstance(chosen, slice):
            stop = names[chosen.stop] + 1 if isinstance(chosen.stop, str) else chosen.stop
            chosen = slice(names.get(chosen.start, chosen.start), stop, chosen.step)
        elif len(chosen := np.atleast_1d(chosen)):
            chosen = [names.get(key, key) for key in chosen.tolist()]
        else:
            continue
        weight = (fitted.transformer_weights or {}).get(label)
        if weight is not None and weight <= 0:
            raise ModelError(f"the weight of the transformer {label!r} must be above 0")
        for column in transformed(step, [columns[n] for n in np.arange(len(columns))[chosen]]):
            column = column if weight is None else column.scaled(("times", weight))
            yield replace(column, is_sparse=fitted.sparse_output_)


def _scaler(steps: Callable[[Any], list[tuple[str, Any]]]) -> Any:
    def apply(scaler: Any, columns: list[Column]) -> Iterator[Column]:
        limits = getattr(scaler, "feature_range", (-1, 1)) if getattr(scaler, "clip", False) else ()
        used = [(name, numbers) for name, numbers in steps(scaler) if numbers is not None]
        for n, column in enumerate(columns):
            yield column.scaled(*((name, numbers[n]) for name, numbers in used), limits=limits)

    return apply


def _imputer(imputer: Any, columns: list[Column]) -> Iterator[Column]:
    mark, marked = plain(imputer.missing_values), []
    for column, fill in zip(columns, map(plain, imputer.statistics_), strict=True):
        if mark is not None and column.steps:
            raise ModelError(f"cannot fold an imputer of {mark!r} that follows a scaler")
        if mark is not None and column.steps is not None:
            column = replace(column, special={mark: mark, **column.special})
        marked.append(
            column := replace(column, blank=None) if imputer.missing_values is None else column
        )
        if fill is None:  # it had no value in training, and the imputer drops it
            continue
        special = {k: fill if plain(v) == mark else v for k, v in column.special.items()}
        rest = fill if column.steps is None and plain(column.rest) == mark else column.rest
        raw_fill = fill if mark is None and column.steps == () else column.fill
        yield replace(column, special=special, rest=rest, fill=raw_fill)
    for position in imputer.indicator_.features_ if imputer.add_indicator else ():
        yield marked[position].mapped(lambda value: float(plain(value) == mark), UNKNOWN)


def _encoded(
    column: Column, categories: Sequence[Any], values: Sequence[Any], other: Any
) -> Column:
    """The column that has `values` for the `categories`, and `other` for any other."""
    if column.steps:
        raise ModelError(f"cannot fold an encoder that follows a scaler, for {column.name!r}")
    if len(table := dict(zip(map(plain, categories), values, strict=True))) < len(values):
        raise ModelError(f"the encoder tells None from NaN in {column.name!r}. Rules cannot.")
    if column.steps is not None:
        special = {value: value for value in table if value is not None} | dict(column.special)
        blank = column.blank
        if any(value is None for value in categories):  # an imputer of NaN has let None pass
            blank, special[None], column = None, None, replace(column, fill=None)
        column = replace(column, special=special, is_encoded=True, blank=blank)
        column.encodings.append(replace(column, steps=None))
    return column.mapped(lambda value: float(table.get(plain(value), other)), UNKNOWN)


def coded(column: Column, categories: Sequence[Any], unseen: float) -> Column:
    """Each category as its position. A missing value stays missing."""
    return _encoded(column, [*categories, math.nan], [*range(len(categories)), math.nan], unseen)


def _groups(encoder: Any, position: int) -> tuple[list[int], int | None]:
    """Each category's number, where the infrequent ones share the last; and that number."""
    rare = getattr(encoder, "infrequent_categories_", None)
    rare = set() if rare is None or rare[position] is None else set(map(plain, rare[position]))
    is_rare = [plain(value) in rare for value in encoder.categories_[position]]
    last = is_rare.count(False)
    numbers = np.where(is_rare, last, np.cumsum(np.logical_not(is_rare)) - 1)
    return numbers.tolist(), last if rare else None


def _one_hot(encoder: Any, columns: list[Column]) -> Iterator[Column]:
    for position, column in enumerate(columns):
        groups, rare = _groups(encoder, position)
        unknown = rare if encoder.handle_unknown in ("infrequent_if_exist", "warn") else None
        dropped = None if encoder.drop_idx_ is None else encoder.drop_idx_[position]
        coded = _encoded(
            column, encoder.categories_[position], groups, -1 if unknown is None else unknown
        )
        for group in sorted(set(groups) - {None if dropped is None else groups[dropped]}):
            yield _indicator(coded, group, encoder.sparse_output)


def _indicator(column: Column, value: int, is_sparse: bool) -> Column:
    return replace(column.mapped(lambda category: float(category == value)), is_sparse=is_sparse)


def _ordinal(encoder: Any, columns: list[Column]) -> Iterator[Column]:
    unknown = math.nan if encoder.unknown_value is None else encoder.unknown_value
    for position, column in enumerate(columns):
        categories, (groups, rare) = encoder.categories_[position], _groups(encoder, position)
        numbers: list[float] = list(groups)
        if isinstance(categories[-1], float) and math.isnan(categories[-1]):
            numbers = [n - (n == rare) for n in groups[:-1]] + [encoder.encoded_missing_value]
        yield _encoded(column, categories, numbers, unknown)


def _target_encoder(encoder: Any, columns: list[Column]) -> Iterator[Column]:
    means = np.atleast_1d(encoder.target_mean_)
    for position, column in enumerate(columns):
        for offset, mean in enumerate(means):
            values = encoder.encodings_[position * len(means) + offset]
            yield _encoded(column, encoder.categories_[position], values, mean)


def _binner(binner: Any, columns: list[Column]) -> Iterator[Column]:
    for column, all_edges in zip(columns, binner.bin_edges_, strict=True):
        binned = _binned(column, all_edges[1:-1])
        if binner.encode == "ordinal":
            yield binned
        else:
            is_sparse = binner.encode == "onehot"
            yield from (_indicator(binned, n, is_sparse) for n in range(len(all_edges) - 1))


def _binned(column: Column, edges: Any) -> Column:
    binned = column.mapped(lambda value: float(np.searchsorted(edges, value, "right")), math.inf)
    if (steps := column.steps) is None:
        return binned
    cuts = last_passing(lambda values: scaled(steps, values) < edges, len(edges)).tolist()
    ranges = {Numbers.at_most(cut): float(n) for n, cut in reversed(list(enumerate(cuts)))}
    return replace(binned, special={**ranges, **binned.special})


_STEPS: dict[str, Callable[[Any, list[Column]], Any]] = {
    "Pipeline": _pipeline,
    "ColumnTransformer": _column_transformer,
    "OneHotEncoder": _one_hot,
    "OrdinalEncoder": _ordinal,
    "TargetEncoder": _target_encoder,
    "SimpleImputer": _imputer,
    "KBinsDiscretizer": _binner,
    "StandardScaler": _scaler(
        lambda s: [("minus", s.mean_ if s.with_mean else None), ("over", s.scale_)]
    ),
    "RobustScaler": _scaler(lambda s: [("minus", s.center_), ("over", s.scale_)]),
    "MinMaxScaler": _scaler(lambda s: [("times", s.scale_), ("plus", s.min_)]),
    "MaxAbsScaler": _scaler(lambda s: [("over", s.scale_)]),
}


def undone_dummies(names: Sequence[str], dummies: Any) -> list[Column]:
    """The columns of `pandas.get_dummies`, given the original names, or those with their values."""
    given: dict[str, Any] = (
        dict(dummies)
        if isinstance(dummies, Mapping)
        else dict.fromkeys(np.atleast_1d(dummies).tolist())
    )
    owners: dict[str, tuple[str, Any]] = {}
    for original in sorted(given, key=len):  # a longer name claims its own columns last
        found = [name[len(original) + 1 :] for name in names if name.startswith(f"{original}_")]
        values = [v for v in found if v != "nan"] if given[original] is None else given[original]
        origins = {f"{original}_{value}": (original, plain(value)) for value in values}
        if not origins.keys() & set(names):
            raise ModelError(f"the tree has no column that get_dummies made from {original!r}")
        owners |= origins | {f"{original}_nan": (original, None)}
    columns = []
    for name in names:
        if name not in owners:
            columns.append(raw_column(name))
            continue
        original, own_value = owners[name]
        special = {v: float(v == own_value) for owner, v in owners.values() if owner == original}
        columns.append(Column(original, special, None, 0.0, is_encoded=True))
    return columns
