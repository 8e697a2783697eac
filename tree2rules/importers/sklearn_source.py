"""`from_sklearn`: a fitted tree or pipeline as a model, checked against its source."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from tree2rules.core.errors import ModelError, OptionError
from tree2rules.core.rounding import CURVES
from tree2rules.core.rule import Row
from tree2rules.core.schema import Target
from tree2rules.core.tree import Ints
from tree2rules.data.inputs import Data, as_table
from tree2rules.importers import boosters, sklearn_ensembles
from tree2rules.importers.ensemble import Ensemble, rule_set_of
from tree2rules.importers.sklearn_steps import (
    Column,
    boolean_column,
    kind_of,
    raw_column,
    transformed,
    undone_dummies,
)
from tree2rules.importers.sklearn_tree import convert
from tree2rules.importers.splits import as_value
from tree2rules.kinds.cells import plain
from tree2rules.language.edits import as_learned
from tree2rules.language.notation import row_text
from tree2rules.logic.compile import compile_rules
from tree2rules.logic.probes import probe_rows
from tree2rules.logic.search import unseen_value
from tree2rules.model import Model

_TREES = [f"{a}Tree{b}" for a in ("Decision", "Extra") for b in ("Classifier", "Regressor")]
_FORESTS = [f"{a}{b}" for a in ("RandomForest", "ExtraTrees") for b in ("Classifier", "Regressor")]
_ENSEMBLES: dict[str, Callable[[Any], Ensemble]] = {
    "RandomForest": sklearn_ensembles.forest,
    "ExtraTrees": sklearn_ensembles.forest,
    "GradientBoosting": sklearn_ensembles.gradient_boosting,
    "HistGradientBoosting": sklearn_ensembles.histogram_boosting,
    "xgboost.sklearn.XGB": boosters.xgboost_ensemble,
    "lightgbm.sklearn.LGBM": boosters.lightgbm_ensemble,
    "catboost.core.CatBoost": boosters.catboost_ensemble,
}
_NONE_ADVICE = "If the training data had None for missing text, fit again with NaN in its place."


def from_sklearn(
    estimator: Any,
    *,
    feature_names: Sequence[str] | None = None,
    target: str = "target",
    tree: int | None = None,
    dummies: Sequence[str] | Mapping[str, Sequence[Any]] | None = None,
    data: Data = None,
    class_names: Sequence[Any] | None = None,
    output: int | None = None,
) -> Model:
    """Rules over the raw columns. `tree` picks one of a forest, and `output` one of several. See
    docs/importing.md.

    scikit-learn keeps no column types. `data`, some rows like those it was fitted on, shows which
    columns are booleans.
    """
    source = _Source(estimator, tree, output, feature_names, dummies)
    classes = source.named_classes(class_names)
    if data is not None:
        booleans = _boolean_columns(data, [column.name for column in source.inputs])
        source.inputs = [boolean_column(c.name) if c.name in booleans else c for c in source.inputs]
    columns = source.inputs
    for step in source.steps:
        columns = transformed(step, columns)
    if len(columns) != source.tree.n_features_in_:
        raise ModelError(
            f"the steps give {len(columns)} columns, and the tree another number. {_NONE_ADVICE}"
        )
    columns = [*columns, *(encoding for column in source.inputs for encoding in column.encodings)]
    # Nothing tells the type of a column that is dropped unread. In an array it is a number.
    read = {column.name for column in columns}
    names = [
        each.name for each in source.inputs if each.name in read or source.fitted_names is None
    ]
    names = list(dict.fromkeys(names))
    if source.ensemble:
        if kind_of(source.tree).startswith("xgboost") and any(c.is_sparse for c in columns):
            raise ModelError(
                "XGBoost takes the zeros of a sparse matrix for missing values. Fit again with "
                "dense output: sparse_output=False and sparse_threshold=0."
            )
        rule_set = rule_set_of(source.ensemble, columns, names, target, classes)
        with warnings.catch_warnings(action="ignore"):  # probe rows are odd on purpose
            source.check(Model(compile_rules(rule_set), rule_set), None, columns)
        return boosters.model_of_sum(rule_set)
    predictor, written, leaves = convert(
        source.tree.tree_, source.output, columns, names, Target(target, classes)
    )
    model = Model(predictor, written)
    with warnings.catch_warnings(action="ignore"):  # probe rows are odd on purpose
        source.check(model, leaves, columns)
    if written is None:
        return Model(predictor.without_untested_values())
    return Model(compile_rules(written := as_learned(written, was_edited=False)), written)


def _boolean_columns(data: Data, names: list[str]) -> set[str]:
    table = as_table(data, names)
    return {
        name
        for position, name in enumerate(table.names)
        if table.floats(position) is None
        and {type(value) for value in table.distinct(position).values} - {type(None)} == {bool}
    }


class _Source:
    def __init__(
        self, estimator: Any, index: int | None, output: int | None, names: Any, dummies: Any
    ) -> None:
        self.steps: list[Any] = []
        while True:
            if hasattr(estimator, "best_estimator_"):
                estimator = estimator.best_estimator_
            elif kind_of(estimator) == "Pipeline":
                *steps, estimator = (step for _, step in estimator.steps)
                self.steps += [step for step in steps if step not in (None, "passthrough")]
            else:
                break
        kind, first = kind_of(estimator), [*self.steps, estimator][0]
        read_ensemble = _ENSEMBLES.get(kind.removesuffix("Classifier").removesuffix("Regressor"))
        if kind not in _TREES and read_ensemble is None:
            raise ModelError(
                f"{kind} is not a fitted tree, forest, boosted model, pipeline or search of "
                "scikit-learn"
            )
        if not getattr(estimator, "n_features_in_", 0):
            raise ModelError(f"this {kind} is not fitted")
        self._n_outputs, self.output = getattr(estimator, "n_outputs_", 1), output or 0
        if self._n_outputs > 1 and read_ensemble:
            raise ModelError("a model predicts one target, and this has several. Fit one for each.")
        if (self._n_outputs > 1 and output is None) or self.output not in range(self._n_outputs):
            raise ModelError(
                f"this tree has {self._n_outputs} outputs. Choose one, such as output=0."
            )
        if index is not None and (
            kind not in _FORESTS or index not in range(len(estimator.estimators_))
        ):
            raise OptionError("tree= names one tree of a forest by its position, such as tree=0")
        self.tree = estimator if index is None else estimator.estimators_[index]
        self.ensemble = read_ensemble(estimator) if read_ensemble and index is None else None
        labels = getattr(estimator, "classes_", ())
        self._labels = labels[self.output] if self._n_outputs > 1 and len(labels) else labels
        self.classes = tuple(as_value(plain(label)) for label in self._labels)
        self.fitted_names = getattr(first, "feature_names_in_", None)
        if names is None:
            numbered = [f"x{n}" for n in range(first.n_features_in_)]
            names = numbered if self.fitted_names is None else self.fitted_names
        names = [str(name) for name in names]
        if not len(set(names)) == len(names) == first.n_features_in_:
            raise OptionError(f"feature_names must be {first.n_features_in_} different names")
        self.inputs = (
            list(map(raw_column, names)) if dummies is None else undone_dummies(names, dummies)
        )

    def named_classes(self, names: Sequence[Any] | None) -> tuple[Any, ...]:
        if names is None:
            return self.classes
        if not len(set(texts := tuple(map(str, names)))) == len(texts) == len(self.classes):
            raise OptionError(f"class_names must be {len(self.classes)} different names")
        return texts

    def _answers(self, rows: Sequence[Row], columns: list[Column]) -> tuple[Any, Any]:
        """The leaf and the outcome that scikit-learn gives each row."""
        is_coded = set(self.ensemble.categories if self.ensemble and not self.steps else ())
        with_none = {column.name for column in columns if column.blank is None}

        def cells(column: Column) -> Any:
            values = [row.get(column.name, 1.0) for row in rows]
            if column.is_encoded:
                return np.array([column.special.get(value, 0.0) for value in values])
            if not any(isinstance(value, str) for value in values) and column.name not in with_none:
                return np.array(values, np.float64)
            blank = None if column.name in with_none else np.nan
            return np.array([blank if value is None else value for value in values], object)

        arrays = [cells(column) for column in self.inputs]
        if self.fitted_names is None:
            table = np.column_stack(arrays)
        else:
            import pandas as pd

            rebuilt = (
                pd.Series(array, dtype=array.dtype).infer_objects().astype("category")
                if n in is_coded
                else pd.Series(array, dtype=array.dtype)
                for n, array in enumerate(arrays)
            )
            table = pd.DataFrame(dict(zip(self.fitted_names, rebuilt, strict=True)))
        for step in self.steps:
            table = step.transform(table)
        outcomes = self.tree.predict(table)
        outcomes = outcomes[:, self.output] if self._n_outputs > 1 else outcomes
        return None if self.ensemble else self.tree.apply(table), outcomes

    def _answerable(self, model: Model, rows: list[Row], columns: list[Column]) -> list[Row]:
        """Without the missing and unseen values at which this pipeline stops with an error."""
        known = {
            c.name: [key for key in c.special if key is not None] for c in columns if c.is_encoded
        }
        usual = {f.name: (known.get(f.name) or f.values or [1.0])[0] for f in model.features}

        def is_refused(name: str, value: Any) -> bool:
            try:
                self._answers([usual, usual | {name: value}], columns)
            except (ValueError, TypeError):
                return True
            return False

        changed = [dict(row) for row in rows]
        for name, value in usual.items():
            feature = model.predictor.schema[name]
            unseen = 0.123456789 if feature.is_number else unseen_value(feature)
            no_gaps = is_refused(name, None)
            only = {None, *known[name]} if name in known and is_refused(name, unseen) else None
            for row in changed if no_gaps or only else ():
                if (no_gaps and plain(row[name]) is None) or (
                    only and plain(row[name]) not in only
                ):
                    row[name] = value
        for column in columns:  # a logarithm of zero stops the pipeline too
            if any(name in CURVES for name, _ in column.steps or ()):
                odd = {
                    v for v in {row[column.name] for row in changed} if is_refused(column.name, v)
                }
                for row in (row for row in changed if row[column.name] in odd):
                    row[column.name] = usual[column.name]
        return list(changed)

    def check(self, model: Model, leaves: Ints | None, columns: list[Column]) -> None:
        rows = probe_rows(model.predictor, model.features)
        try:
            try:
                nodes, outcomes = self._answers(rows, columns)
            except (ValueError, TypeError):
                rows = self._answerable(model, rows, columns)
                nodes, outcomes = self._answers(rows, columns)
        except (ValueError, TypeError) as error:
            raise ModelError(
                f"the import could not be checked against its source: {error}"
            ) from None
        if leaves is None:
            said, outcomes = model.runner.outcomes(model.encoder(rows)), np.ravel(outcomes)
            said = np.take(self._labels, said) if self.classes else said
            # A link, or threads that add in another order, may move the last digits.
            differs = said != outcomes if self.classes else ~np.isclose(said, outcomes, 1e-6, 1e-9)
        else:
            ours = model.predictor.values.outcome[reached := model.match(rows)]
            labels = self._labels if self._n_outputs > 1 else getattr(self.tree, "classes_", ())
            said = labels[ours] if self.classes else ours
            differs = (leaves[reached] != nodes) | (said != outcomes)
        if differs.any():
            row = {name: plain(value) for name, value in rows[np.argmax(differs)].items()}
            raise ModelError(
                f"the imported rules differ from scikit-learn on {differs.sum():,} probe rows, "
                f"so they are refused. One is: {row_text(row)}\n{_NONE_ADVICE}"
            )
