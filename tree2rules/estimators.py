"""Estimators for scikit-learn's pipelines and searches. They need the `sklearn` extra."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from tree2rules.core.errors import DataError
from tree2rules.data.inputs import as_table
from tree2rules.kinds.cells import plain
from tree2rules.learn.options import Options, TreeOptions
from tree2rules.training import train


class _Tree(BaseEstimator):  # type: ignore[misc]
    """The parameters are those of `tree2rules.train`. The fitted model is `model_`."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _table(self, X: Any, reset: bool) -> Any:
        """A data frame keeps its text columns. Anything else must hold numbers."""
        is_frame = hasattr(X, "columns") and all(isinstance(name, str) for name in X.columns)
        options = {"skip_check_array": True} if is_frame else {"ensure_all_finite": "allow-nan"}
        X = validate_data(self, X, reset=reset, **options)
        return X if is_frame or not reset else as_table(X)

    def _targets(self, y: Any, dtype: Any) -> NDArray[Any]:
        if y is None:
            raise DataError("fitting requires y to be passed, but the target y is None")
        checked = check_array(y, ensure_2d=False, dtype=dtype, input_name="y")
        return column_or_1d(checked, warn=True)  # type: ignore[no-any-return]

    def _train(self, table: Any, y: Any, targets: Any, weights: Any, task: str) -> Self:
        name = getattr(y, "name", None)
        named = _Named(targets, name if isinstance(name, str) else "target")
        self.model_ = train(table, named, task=task, weights=weights, **self.get_params())
        return self

    def _rows(self, X: Any) -> Any:
        check_is_fitted(self)
        return self._table(X, reset=False)

    def get_n_leaves(self) -> int:
        return self.model_.n_leaves

    def get_depth(self) -> int:
        return self.model_.depth


class _Named:
    def __init__(self, values: NDArray[Any], name: str) -> None:
        self._values, self.name = values, name

    def __array__(self, dtype: Any = None, copy: Any = None) -> NDArray[Any]:
        return self._values


@dataclass(kw_only=True, eq=False, repr=False)
class TreeClassifier(ClassifierMixin, _Tree, Options):  # type: ignore[misc]
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        table, targets = self._table(X, reset=True), self._targets(y, None)
        check_classification_targets(targets)
        self.classes_ = np.unique(targets)
        return self._train(table, y, targets, sample_weight, "classification")

    def predict(self, X: Any) -> NDArray[Any]:
        rows = self._rows(X)
        outcomes = self.model_.runner.outcomes(self.model_.encoder(rows))
        return np.take(self.classes_[self._positions()], outcomes)

    def predict_proba(self, X: Any) -> NDArray[Any]:
        rows = self._rows(X)
        return self.model_.predict_proba(rows)[:, np.argsort(self._positions())]

    def _positions(self) -> NDArray[np.int64]:
        """Where each of the model's classes stands in `classes_`."""
        positions = {plain(label): position for position, label in enumerate(self.classes_)}
        return np.array([positions[label] for label in self.model_.classes])


@dataclass(kw_only=True, eq=False, repr=False)
class TreeRegressor(RegressorMixin, _Tree, TreeOptions):  # type: ignore[misc]
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        table = self._table(X, reset=True)
        return self._train(table, y, self._targets(y, np.float64), sample_weight, "regression")

    def predict(self, X: Any) -> NDArray[Any]:
        rows = self._rows(X)
        return self.model_.predict(rows)
