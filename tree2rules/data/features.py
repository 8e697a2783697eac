"""The features to learn from: a table's columns as inferred, and as the user chose them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from tree2rules.core.errors import DataError, OptionError, names_flags, notify, option
from tree2rules.core.folding import EXACT, are_alike
from tree2rules.core.limits import MOST_CATEGORIES
from tree2rules.core.schema import Feature
from tree2rules.core.tree import Floats
from tree2rules.data.encode import derived_column, encoded_column, without_codes
from tree2rules.data.infer import (
    HoldsDates,
    is_named_like_a_code,
    read_column,
    read_numbers,
    why_useless,
)
from tree2rules.data.table import Table
from tree2rules.kinds.cells import MISSING_MARKS, is_number, word_of
from tree2rules.kinds.table import reader_of
from tree2rules.kinds.words import quote, spell

EVERY_COLUMN = "*"
_ROWS_LOOKED_AT = 2000  # for a value that may be a code


class ColumnChoices(NamedTuple):
    """The options of training that say how columns are read."""

    categorical: str | Sequence[str] = ()
    ordered: Mapping[str, Sequence[str]] | None = None
    use: str | Sequence[str] = ()
    missing: Any = None
    derive: str | Sequence[str] | Mapping[str, str] = ()

    def codes_for(self, name: str) -> tuple[float, ...]:
        given = self.missing if isinstance(self.missing, Mapping) else {EVERY_COLUMN: self.missing}
        listed = [given.get(key) for key in (EVERY_COLUMN, name) if given.get(key) is not None]
        codes = [code for each in listed for code in np.ravel(np.array(each, object)).tolist()]
        if not all(is_number(code) and np.isfinite(code) for code in codes):
            raise OptionError(f"a code for missing is a number, such as -999, not {self.missing!r}")
        return tuple(sorted({float(code) + 0.0 for code in codes}))


def named_columns(table: Table, names: str | Sequence[str] | None) -> list[str]:
    """Text with commas is a list, unless a column has that very name."""
    given = [names] if isinstance(names, str) else [] if names is None else list(map(str, names))
    return [
        name
        for text in given
        for name in ([text] if text in table.names else map(str.strip, text.split(",")))
    ]


def positions_of(table: Table, names: str | Sequence[str] | None) -> set[int]:
    if EVERY_COLUMN in (listed := named_columns(table, names)) and EVERY_COLUMN not in table.names:
        return set(range(len(table.names)))
    return set(map(table.position, listed))


def read_features(
    table: Table, left_out: set[int], choices: ColumnChoices, as_categories: Collection[int] = ()
) -> tuple[tuple[Feature, ...], Floats]:
    reader = _FeatureReader(table, choices, as_categories)
    is_plain = not (left_out or reader.forced or reader.orders or choices.derive)
    is_plain &= choices.missing is None and not any(map(is_named_like_a_code, table.names))
    if is_plain and (matrix := table.matrix()) is not None:
        features = [Feature(name, is_number=True) for name in table.names]
    else:
        features, matrix = [], np.empty((table.n_rows, len(table.names) - len(left_out)), order="F")
        for position in range(len(table.names)):
            if position not in left_out and (column := reader.read(position)):
                matrix[:, len(features)] = column[1]
                features.append(column[0])
        matrix = matrix[:, : len(features)]
    _point_out_codes(features, matrix)
    if choices.derive:
        features, matrix = reader.with_derived(features, matrix)
    return tuple(features), matrix


class _FeatureReader:
    def __init__(
        self, table: Table, choices: ColumnChoices, as_categories: Collection[int]
    ) -> None:
        self._table, self._choices, self._as_categories = table, choices, as_categories
        self.forced = positions_of(table, choices.categorical)
        self._used = positions_of(table, choices.use)
        if not isinstance(ordered := choices.ordered or {}, Mapping):
            raise OptionError(f"ordered maps each column to its categories; it is not {ordered!r}")
        self.orders = {
            table.position(name): levels.split(",")
            if isinstance(levels, str)
            else list(map(str, levels))
            for name, levels in ordered.items()
        }
        named = choices.missing if isinstance(choices.missing, Mapping) else {}
        self._coded = {table.position(name): name for name in named if name != EVERY_COLUMN}

    def read(self, position: int) -> tuple[Feature, Floats] | None:
        """None, with a notice, for a column that is left out."""
        name, is_wanted = (
            self._table.names[position],
            position in self._used or position in self.forced,
        )
        try:
            feature, cells = self._typed(position)
            reason = None if position in self.forced else why_useless(feature, cells)
        except HoldsDates:
            if position in self._used:
                feature = Feature(name, True, is_date=True)
                return feature, encoded_column(reader_of(feature), self._table, position)
            reason, is_wanted = (
                f"it holds dates. To learn from them, add {option('use', name)}.",
                False,
            )
        if reason and not is_wanted:
            notify(f"left out column {name or position + 1!r}: {reason}")
            return None
        if len(feature.values) > MOST_CATEGORIES:
            raise DataError(
                f"column {name!r} has {len(feature.values):,} categories; "
                f"the limit is {MOST_CATEGORIES:,}"
            )
        if feature.kind == "flag" and len(feature.values) == 1:
            feature = replace(feature, categories=(*feature.values, not feature.values[0]))
        return feature, cells

    def _typed(self, position: int) -> tuple[Feature, Floats]:
        table, is_forced = self._table, position in self.forced
        name = table.names[position]
        order = self.orders.get(position) or ([] if is_forced else table.order_of(position))
        if order and all(isinstance(level, str) for level in order):
            return self._ordered(position, order)
        is_code = is_named_like_a_code(name) and position not in self._used and not is_forced
        if is_code and (numbers := table.floats(position)) is not None:
            is_code = np.array_equal(numbers, np.floor(numbers), equal_nan=True)
            if is_code:
                notify(
                    f"column {name!r} is read as codes. For a quantity, add {option('use', name)}."
                )
        if order and all(map(is_number, order)) and order == sorted(order):
            feature, cells = Feature(name, True), read_numbers(table, position)
        else:
            as_category = is_forced or is_code or position in self._as_categories
            feature, cells = read_column(table, position, as_category, is_forced)
        if not feature.is_number and position in self._coded:
            raise OptionError(
                f"{name!r} holds categories, and only numbers take a code for missing"
            )
        codes = (
            self._choices.codes_for(self._coded.get(position, name)) if feature.is_number else ()
        )
        return replace(feature, missing_codes=codes), without_codes(cells, codes)

    def _ordered(self, position: int, order: list[str]) -> tuple[Feature, Floats]:
        table = self._table
        levels = tuple(level.strip() for level in order) if table.is_text else tuple(order)
        if len(set(levels)) < len(levels) or "" in levels:
            raise OptionError(f"list each category of {table.names[position]!r} once")
        matching = EXACT if are_alike(levels) else None
        feature = Feature(table.names[position], True, levels=levels, matching=matching)
        reader, cells = reader_of(feature), table.distinct(position)
        numbers = encoded_column(reader, table, position)
        for code, value in enumerate(cells.values):
            if np.isnan(reader.read(value)) and word_of(value or "") not in MISSING_MARKS:
                complaint = f"{value!r} has no place in the order {', '.join(levels)}"
                raise table.cell_error(position, cells, code, complaint)
        return feature, numbers

    def with_derived(self, features: list[Feature], matrix: Floats) -> tuple[list[Feature], Floats]:
        """A column that only a formula needs is a feature too, with nothing in it to learn from."""
        from tree2rules.language.formulas import feature_of, parse_derivation

        table, given = self._table, self._choices.derive
        known, added = {feature.name: feature for feature in features}, list[Floats]()

        def named(name: str) -> Feature:
            if (
                name not in known
                and (name := table.names[position := table.position(name)]) not in known
            ):
                try:
                    why_useless(*(column := self._typed(position)))
                    known[name] = column[0].bare
                except HoldsDates:
                    known[name] = Feature(name, True, is_date=True)
                added.append(np.full(table.n_rows, np.nan))
            return known[name]

        if isinstance(given, Mapping):
            given = [f"{quote(name)} = {formula}" for name, formula in given.items()]
        for text in [given] if isinstance(given, str) else given:
            feature = feature_of(parse_derivation(text), named)
            if feature.name in known or feature.name in table.names:
                raise OptionError(
                    f"there is already a column {feature.name!r}. Choose another name."
                )
            known[feature.name] = feature
            added.append(derived_column(feature, table))
        return list(known.values()), np.asfortranarray(np.column_stack([matrix, *added]))


def _point_out_codes(features: Sequence[Feature], matrix: Floats) -> None:
    """A repeated lowest or highest value, further from all others than they are from each other."""
    sample = matrix[:: 1 + len(matrix) // _ROWS_LOOKED_AT]
    for sign in (1, -1):
        lowest = np.fmin.reduce(values := sign * sample, axis=0, initial=np.inf)
        is_repeated = (
            ((values == lowest).sum(axis=0) > 1) & (np.abs(lowest) >= 9) & np.isfinite(lowest)
        )
        for position in np.flatnonzero(is_repeated).tolist():
            feature, code = features[position], lowest.item(position)
            others = np.unique(values[values[:, position] > code, position]).tolist()
            if (
                feature.kind == "number"
                and len(others) > 3
                and others[0] - code > others[-1] - others[0]
            ):
                shown = spell(sign * code)
                choice = (
                    option("missing", f"{feature.name}={shown}")
                    if names_flags.get()
                    else option("missing", {feature.name: sign * code})
                )
                notify(
                    f"column {feature.name!r}: {shown} is repeated, and far from all other values. "
                    f"If it means missing, add {choice}."
                )
