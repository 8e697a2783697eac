"""A forest or a boosted model, as any library's reader describes it, and its rule set."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from tree2rules.core.condition import Numbers
from tree2rules.core.errors import ModelError, OptionError
from tree2rules.core.rounding import last_passing
from tree2rules.core.rule import RuleSet
from tree2rules.core.schema import Schema, Target
from tree2rules.core.slot_values import SlotValues
from tree2rules.core.sums import Decision, Group, Link, Sum, sum_rule
from tree2rules.importers.sklearn_steps import Column, coded, raw_column
from tree2rules.importers.splits import Nodes, as_value, restated, router_of
from tree2rules.kinds.cells import plain

ABOVE_HALF = Decision(1, "probability", ">", 0.5, 0)
ABOVE_ZERO = Decision(1, "score", ">", 0.0, 0)


@dataclass
class Ensemble:
    trees: Sequence[Nodes]
    header: Sum  # without its groups
    names: Sequence[str]  # of the columns that the trees read
    is_float32: bool = False  # whether inputs are rounded before they are compared
    categories: Mapping[int, Sequence[Any]] = field(
        default_factory=dict
    )  # by column, in code order
    unseen_code: float = -1.0
    missing: Numbers | None = None  # numbers that stand for a missing value


def header_of(
    start: Sequence[float],
    link: Link,
    is_classifier: bool,
    decision: Decision = ABOVE_HALF,
    **options: Any,
) -> Sum:
    """One score stands for the second of two classes."""
    classes = () if not is_classifier else (1,) if len(start) == 1 else tuple(range(len(start)))
    if not is_classifier and len(start) != 1:
        raise ModelError("a model predicts one target, and this one has several. Fit one for each.")
    chosen = decision if len(classes) == 1 else None
    return Sum((), classes, tuple(map(float, start)), link, chosen, **options)


def numbers_rounding_to(number: float) -> Numbers:
    """All numbers that are the same float32."""
    wanted = np.float32(number)
    below = last_passing(lambda values: values.astype(np.float32) < wanted, 1).item()
    above = last_passing(lambda values: values.astype(np.float32) <= wanted, 1).item()
    return Numbers((below, above), False, False)


def own_columns(ensemble: Ensemble, names: Sequence[str] | None) -> list[Column]:
    """For a model that reads the raw columns."""
    names = list(map(str, ensemble.names if names is None else names))
    if not len(set(names)) == len(names) == len(ensemble.names):
        raise OptionError(f"feature_names must be {len(ensemble.names)} different names")
    return list(map(raw_column, names))


def rule_set_of(
    ensemble: Ensemble,
    columns: Sequence[Column],
    names: Sequence[str],
    target: str,
    classes: Sequence[Any] | None,
) -> RuleSet:
    """`columns` say what the trees' inputs make of the raw columns, which have `names`."""
    header, columns = ensemble.header, list(columns)
    n_classes = 2 if len(header.classes) == 1 else len(header.classes)
    labels = tuple(as_value(plain(c)) for c in (range(n_classes) if classes is None else classes))
    if not len(set(labels)) == len(labels) == n_classes:
        raise OptionError(
            f"this model has {n_classes} classes, so it needs as many different labels"
        )
    for position, categories in ensemble.categories.items():
        columns[position] = coded(columns[position], categories, ensemble.unseen_code)
    for position, column in enumerate(columns if ensemble.missing else ()):
        if column.steps == ():
            columns[position] = replace(
                column, special={**column.special, ensemble.missing: np.nan}
            )
        elif position not in ensemble.categories:
            raise ModelError("cannot fold a pipeline into a model with its own missing value")
    for tree in ensemble.trees:
        _check_shape(tree, len(columns), header.n_scores)
    features, lefts = restated(ensemble.trees, columns, names, ensemble.is_float32)
    schema, groups = Schema(features, Target(target, labels)), []
    for number, (tree, splits) in enumerate(zip(ensemble.trees, lefts, strict=True), 1):
        router, leaves = router_of(tree, splits, schema)
        counts = np.zeros((len(leaves), n_classes or 1), np.int64)
        groups.append(
            Group(str(number), router, SlotValues(tree.points[leaves] + 0.0, counts), tree.score)
        )
    schema.check_limits(1)
    return RuleSet(schema, (sum_rule(schema.target),), sum=replace(header, groups=tuple(groups)))


def _check_shape(tree: Nodes, n_columns: int, n_scores: int) -> None:
    """A damaged file could otherwise send a walk round in a circle."""
    splits = tree.left >= 0
    children = np.concatenate([[0], tree.left[splits], tree.right[splits]])
    is_tree = len(np.unique(children)) == len(
        children
    ) and 0 <= children.min() <= children.max() < len(splits)
    are_known = ((tree.column[splits] >= 0) & (tree.column[splits] < n_columns)).all()
    has_score = (
        tree.points.shape[1] == n_scores if tree.score is None else 0 <= tree.score < n_scores
    )
    is_finite = (
        np.isfinite(tree.points[~splits]).all() and not np.isnan(tree.threshold[splits]).any()
    )
    if not (is_tree and are_known and has_score and is_finite):
        raise ModelError("the model is damaged: one of its trees is not whole")


def read_carefully(read: Callable[[], Ensemble], what: str) -> Ensemble:
    try:
        return read()
    except (ModelError, OptionError):
        raise
    except (LookupError, ValueError, TypeError, AttributeError, ArithmeticError) as error:
        raise ModelError(
            f"{what} is damaged or cut short: {type(error).__name__} {str(error)[:80]}"
        ) from None
