"""Labelled rows to learn from or to test on."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tree2rules.core.errors import DataError, OptionError, notify, option, suggestion
from tree2rules.core.limits import MOST_CLASSES
from tree2rules.core.schema import Feature, Schema, Target
from tree2rules.core.tree import Flags, Floats, Ints
from tree2rules.data.encode import Encoder, encoded_column, without_codes
from tree2rules.data.features import ColumnChoices, named_columns, positions_of, read_features
from tree2rules.data.infer import HoldsDates, read_column, read_numbers, refuse_totals
from tree2rules.data.inputs import Data, as_column, as_table
from tree2rules.data.table import Table
from tree2rules.kinds.cells import is_number, word_of
from tree2rules.kinds.reading import loosely
from tree2rules.kinds.table import reader_of

MOST_NUMBERED_CLASSES = 20  # a target with more whole numbers than this is a quantity


@dataclass(frozen=True, eq=False)
class Examples:
    schema: Schema
    matrix: Floats  # a column per feature: numbers or category codes, NaN for missing
    targets: Any  # each row's position among the classes, or its quantity
    weights: Floats | None = None

    @property
    def n_rows(self) -> int:
        return len(self.targets)

    def subset(self, rows: Flags | Ints) -> "Examples":
        weights = None if self.weights is None else self.weights[rows]
        positions = np.arange(self.n_rows)[rows]
        is_by_column = self.matrix.flags.f_contiguous  # learners read it so, and it should stay so
        matrix = self.matrix.T.take(positions, axis=1).T if is_by_column else self.matrix[rows]
        return Examples(self.schema, matrix, self.targets[rows], weights)


def _column_of(table: Table, column: Any, role: str) -> tuple[Table, int]:
    """A column given by its name or by its values."""
    if isinstance(column, str | int):
        return table, table.position(str(column), f"{role} column")
    cells = as_column(column, role)
    if cells.n_rows != table.n_rows:
        raise DataError(f"the data has {table.n_rows} rows, but the {role} has {cells.n_rows}")
    return cells, 0


def training_examples(
    data: Data,
    target: Any,
    *,
    is_quantity: bool | None = None,
    weights: Any = None,
    ignore: str | Sequence[str] = (),
    choices: ColumnChoices = ColumnChoices(),  # noqa: B008
    feature_names: Sequence[str] | None = None,
) -> Examples:
    """Read a table and decide its schema."""
    table = as_table(data, feature_names)
    target_column = _column_of(table, target, "target")
    weight_column = None if weights is None else _column_of(table, weights, "weight")
    if not table.n_rows:
        raise DataError(f"{table.origin} has no rows")
    refuse_totals(table)
    left_out = set(map(table.position, named_columns(table, ignore)))
    left_out |= {weight_column[1]} if weight_column and weight_column[0] is table else set()
    is_closed = bool(left_out)
    left_out |= {target_column[1]} if target_column[0] is table else set()
    forced = positions_of(table, choices.categorical)
    if is_forced := target_column[0] is table and target_column[1] in forced:
        is_quantity = is_quantity or False
    features, matrix = read_features(table, left_out, choices)
    if not features:
        raise DataError(f"{table.origin} has no column to learn from besides the target")
    schema_target, labels = _read_target(*target_column, is_quantity, is_forced, choices)
    if any(
        column.name == schema_target.name for f in features if f.formula for column in f.columns
    ):
        raise OptionError(f"a formula cannot use the target {schema_target.name!r}")
    examples = Examples(Schema(features, schema_target, is_closed), matrix, labels)
    return _finished(examples, weight_column)


def known_examples(
    schema: Schema, needed: Sequence[int], data: Data, target: Any = None, weights: Any = None
) -> Examples:
    """Read labelled rows for an existing model. Classes that it lacks are added to the schema."""
    if isinstance(data, Examples):
        return data
    encoder = Encoder(schema.features, needed)
    refuse_totals(table := encoder.table(data))
    try:
        column = _column_of(table, schema.target.name if target is None else target, "target")
    except DataError as error:
        raise DataError(
            f"{error}\nName the column of true outcomes with {option('target')}."
        ) from None
    classes = schema.target.classes
    labels = encoded_column(reader_of(Feature(schema.target.name, not classes, classes)), *column)
    if classes and (labels == len(classes)).any():
        cells = column[0].distinct(column[1])
        is_mark = np.array(list(map(_is_missing_label, cells.values)))[cells.codes]
        labels[is_mark & (labels == len(classes))] = np.nan
    if classes and (is_new := labels == len(classes)).any():
        found, codes = read_column(*column, as_category=True, keeps_spellings=True)
        new_codes, positions = np.unique(codes[is_new], return_inverse=True)
        new = [found.categories[int(code)] for code in new_codes]
        new = list(map(str, new)) if isinstance(classes[0], str) else new
        if odd := [label for label in new if type(label) is not type(classes[0])]:
            raise DataError(
                f"the target has {odd[0]!r}, unlike the classes, such as {classes[0]!r}"
            )
        _refuse_respelt(new, [c for n, c in enumerate(classes) if not (labels == n).any()])
        labels[is_new] += positions
        schema = replace(schema, target=Target(schema.target.name, (*classes, *new)))
    weight_column = None if weights is None else _column_of(table, weights, "weight")
    return _finished(Examples(schema, encoder(table), labels), weight_column)


def labels_of(table: Table, target: Any) -> tuple[Target, Floats]:
    """The true classes as the table has them, whatever a model's outcomes are."""
    return _read_target(*_column_of(table, target, "target"), False, False, ColumnChoices())


def _refuse_respelt(new: Sequence[object], absent: Sequence[object]) -> None:
    """A class that no row has, beside a new label that is nearly it, is one class misspelt."""

    def bare(label: object) -> str:
        return loosely(str(label)).strip(".,;:!'\" ").replace(" ", "").replace("_", "")

    classes = {bare(label): label for label in absent}
    for label in new:
        if bare(label) in classes:
            raise DataError(
                f"the data has the label {label!r}, where the rules say {classes[bare(label)]!r}. "
                "Spell them alike."
            )


def with_every_column(
    schema: Schema,
    tested: Collection[int],
    data: Data,
    target: Any,
    weights: Any,
    ignore: str | Sequence[str],
) -> Examples:
    """As `known_examples`, but columns that no rule tests are read afresh, new ones included.

    Features that are not to be learned from hold only missing values.
    """
    table = Encoder(schema.features, ()).table(data)
    ignore = named_columns(table, ignore)
    for name in ignore:
        table.position(name)
        if schema.positions.get(name) in tested:
            raise OptionError(f"the rules test {name!r}, so it cannot be ignored here")
    ignored = [name for name in (*ignore, weights) if isinstance(name, str)]
    settled = [
        f.name
        for n, f in enumerate(schema.features)
        if n in tested or f != f.bare or not f.is_plain
    ]
    skipped = {
        loosely(name)
        for name in (*settled, *ignored, schema.target.name if target is None else target)
        if isinstance(name, str)
    }
    known = {loosely(feature.name): feature for feature in schema.features}
    left_out = {n for n, name in enumerate(table.names) if loosely(name) in skipped}
    unknown = {n for n, name in enumerate(table.names) if loosely(name) not in known} - left_out
    if schema.is_closed and unknown:
        listed = ", ".join(table.names[position] for position in sorted(unknown)[:10])
        notify(f"left out columns that training left out: {listed}. A FEATURE line brings one in.")
        left_out |= unknown
    as_categories = {
        n
        for n, name in enumerate(table.names)
        if loosely(name) in known and not known[loosely(name)].is_number
    }
    features = {feature.name: feature for feature in schema.features}
    fresh = []
    for feature in read_features(table, left_out, ColumnChoices(), as_categories)[0]:
        name = known.get(loosely(feature.name), feature).name
        features[name] = replace(feature, name=name)
        fresh.append(name)
    if new := [name for name in fresh if name not in schema.positions]:
        listed = ", ".join(new[:10]) + ", ..." * (len(new) > 10)
        notify(
            f"also learning from columns that the model lacks: {listed}. See {option('ignore')}."
        )
    wider = Schema(tuple(features.values()), schema.target, schema.is_closed or bool(ignored))
    # A date without a stand-in is there only for a formula.
    unused = [*ignored, *(f.name for f in schema.features if f.is_date and f == f.bare)]
    usable = [*fresh, *(name for name in settled if name not in unused)]
    needed = sorted({*tested, *(wider.positions[name] for name in usable)})
    examples = known_examples(wider, needed, table, target, weights)
    if len(needed) < len(features):
        examples.matrix[:, np.setdiff1d(range(len(features)), needed)] = np.nan
    return examples


def _finished(examples: Examples, weight_column: tuple[Table, int] | None) -> Examples:
    """With weights, and without the rows that teach nothing."""
    name = examples.schema.target.name
    keep = examples.targets == examples.targets
    if not keep.any():
        raise DataError(f"no row has a value for the target {name!r}")
    if not keep.all():
        notify(f"left out {np.count_nonzero(~keep)} rows that have no value for {name!r}")
    if np.isinf(examples.targets).any():
        raise DataError(f"the target {name!r} has an infinite value")
    if weight_column:
        weights = _read_weights(*weight_column)
        examples = replace(examples, weights=weights)
        keep &= weights > 0
        if not keep.any():
            raise DataError("every weight is zero")
    if not keep.all():
        examples = examples.subset(keep)
    if examples.schema.target.is_quantity:
        return examples
    return replace(examples, targets=examples.targets.astype(np.int64))


def _read_weights(table: Table, position: int) -> Floats:
    weights = read_numbers(table, position)
    if not (is_fine := (weights >= 0) & (weights < 1e100)).all():
        place = table.row_label(int(np.argmin(is_fine)))
        raise DataError(f"{table.origin}, {place}: a weight must be a number, zero or more")
    return np.array(weights)


def _read_target(
    table: Table,
    position: int,
    is_quantity: bool | None,
    keeps_spellings: bool,
    choices: ColumnChoices,
) -> tuple[Target, Floats]:
    name = table.names[position]
    try:
        as_classes = is_quantity is False or (not is_quantity and table.has_codes(position, 2))
        feature, cells = read_column(table, position, as_classes, keeps_spellings)
    except HoldsDates:
        raise DataError(f"the target {name!r} holds dates") from None
    if feature.is_number:
        cells = without_codes(cells, choices.codes_for(name))
    elif not keeps_spellings:
        feature, cells = _without_missing_labels(feature, cells)
    if is_quantity and not feature.is_number:
        raise OptionError(f"regression needs numbers, but the target {name!r} holds categories")
    if feature.is_number:
        if is_quantity or not _look_like_classes(cells):
            if is_quantity is None and _look_like_codes(cells):
                notify(
                    f"{name!r} is read as a quantity. For classes, add "
                    f"{option('task', 'classification')}."
                )
            return Target(name), cells
        feature, cells = _numbered_classes(name, cells)
    if len(feature.categories) > MOST_CLASSES:
        raise DataError(
            f"the target {name!r} has {len(feature.categories):,} different values; "
            f"the limit is {MOST_CLASSES:,} classes"
        )
    if len(feature.categories) > MOST_NUMBERED_CLASSES and table.floats(position) is not None:
        notify(f"each of the {len(feature.categories)} numbers in {name!r} is taken as a class")
    classes = tuple(sorted(feature.categories))
    if classes != feature.categories:
        order = np.array([*(classes.index(value) for value in feature.categories), np.nan])
        cells = order[np.nan_to_num(cells, nan=len(classes)).astype(np.int64)]
    return Target(name, classes), cells


def _without_missing_labels(feature: Feature, codes: Floats) -> tuple[Feature, Floats]:
    kept = [label for label in feature.categories if not _is_missing_label(label)]
    if len(kept) == len(feature.categories):
        return feature, codes
    notify(
        f"NA in the target {feature.name!r} is taken as a missing label. "
        f"If it is a class, add {option('categorical', feature.name)}."
    )
    labelled = replace(feature, categories=tuple(kept))
    new_codes = np.array([*(labelled.codes.get(label, np.nan) for label in feature.values), np.nan])
    return labelled, new_codes[np.nan_to_num(codes, nan=-1).astype(np.int64)]


def _is_missing_label(label: object) -> bool:
    """None and - are left alone, since they often name a class."""
    return isinstance(label, str) and word_of(label) in ("na", "n/a", "#n/a", "nan", "null", "\\n")


def _look_like_classes(numbers: Floats) -> bool:
    present = numbers[numbers == numbers]
    is_whole = np.array_equal(present, np.floor(present)) and (np.abs(present) < 2**53).all()
    if not is_whole or len(values := np.unique(present)) > MOST_NUMBERED_CLASSES:
        return False
    # Classes repeat, or are numbered in a row. Ten salaries in ten rows do neither.
    return len(values) <= 2 or 2 * len(values) <= len(present) or np.ptp(values) < len(values)


def _look_like_codes(numbers: Floats) -> bool:
    """Every whole number from 0 or 1 up, as when classes have been numbered."""
    if np.nanmin(numbers) not in (0, 1) or np.nanmax(numbers) > MOST_CLASSES:
        return False
    return bool((np.diff(np.unique(numbers[numbers == numbers])) == 1).all())


def _numbered_classes(name: str, numbers: Floats) -> tuple[Feature, Floats]:
    values = np.unique(numbers[numbers == numbers])
    codes = np.where(numbers == numbers, np.searchsorted(values, numbers), np.nan)
    return Feature(name, False, tuple(map(int, values))), codes


def with_class_weights(
    class_weight: Any, examples: Examples, other: Examples | None = None
) -> tuple[Examples, Examples | None]:
    """Multiply in a weight for each class. "balanced" gives each class the same sum."""
    if class_weight is None:
        return examples, other
    classes = examples.schema.target.classes
    if not classes:
        raise OptionError("class weights need classes, and the target is a quantity")
    factors = np.ones(len(classes))
    if isinstance(class_weight, str) and class_weight == "balanced":
        sums = np.bincount(examples.targets, examples.weights, len(classes))
        factors[sums > 0] = sums.sum() / np.count_nonzero(sums) / sums[sums > 0]
    elif isinstance(class_weight, Mapping):
        positions = {str(label): position for position, label in enumerate(classes)}
        positions |= {
            str(label).lower(): n
            for n, label in enumerate(classes)
            if label is True or label is False
        }
        for label, factor in class_weight.items():
            position = classes.index(label) if label in classes else positions.get(str(label))
            if position is None:
                raise OptionError(f"unknown class {label!r}. {suggestion(label, positions)}")
            if not (is_number(factor) and 0 < factor < 1e100):
                raise OptionError(f"the weight of class {label!r} must be above 0, not {factor!r}")
            factors[position] = factor
    else:
        raise OptionError(f"class weights are 'balanced' or a mapping, not {class_weight!r}")

    def weighted(rows: Examples) -> Examples:
        row_factors = np.append(factors, 1)[np.minimum(rows.targets, len(classes))]
        return replace(
            rows, weights=row_factors if rows.weights is None else row_factors * rows.weights
        )

    return weighted(examples), other and weighted(other)
