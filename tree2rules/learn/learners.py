"""The table of learners: which options each takes, and how it is run."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from numbers import Integral, Real

import numpy as np

from tree2rules.core.errors import OptionError, check_choice, notify, option, suggestion
from tree2rules.core.predictor import Predictor
from tree2rules.core.rule import RuleSet
from tree2rules.core.schema import Schema
from tree2rules.core.sums import PointScale, sum_rule
from tree2rules.data.examples import Examples
from tree2rules.learn.classic.explain import Explainer
from tree2rules.learn.classic.learner import ClassicLearner, Recipe
from tree2rules.learn.compact.constraints import Constraints
from tree2rules.learn.compact.remarks import NOTHING_FOUND, cautions_on, on_more_leaves, size_table
from tree2rules.learn.compact.small_tree import fit_small_tree
from tree2rules.learn.compact.teaching import teach
from tree2rules.learn.cutoff import Cutoff, usual_positive
from tree2rules.learn.notes import Notes
from tree2rules.learn.options import Options
from tree2rules.learn.scorecard.card import USUAL_CONDITIONS, fit_scorecard
from tree2rules.learn.settings import Growth, Progress, Pruning, check_count, thread_count
from tree2rules.learn.stand_ins import with_stand_ins
from tree2rules.logic.compile import compile_rules
from tree2rules.logic.monotone import checked_directions


@dataclass(frozen=True)
class Job:
    """The options, with what had to be read or looked up for them."""

    options: Options
    positive: int | None = None
    cutoff: Cutoff | None = None
    validation: Examples | None = None
    explain: bool = False
    progress: Progress | None = None


@dataclass(frozen=True)
class Learner:
    name: str
    fit: Callable[["Learner", Examples, Job], tuple[Predictor, Notes]]
    own_options: tuple[str, ...]  # beyond those that every learner takes
    takes_quantities: bool = True
    criterion: str = "gini"
    pruner: str = "cost-complexity"
    min_leaf: int = 1


def _fit_compact(learner: Learner, examples: Examples, job: Job) -> tuple[Predictor, Notes]:
    options, schema = job.options, replace(examples.schema, features=with_stand_ins(examples))
    constraints = Constraints(
        options.max_depth,
        options.max_leaves,
        _least_rows(options.min_leaf, examples.n_rows),
        _first_split(schema, options.first_split),
        checked_directions(schema, options.monotone),
        job.positive,
        job.cutoff,
    )
    examples = replace(examples, schema=schema)
    found = fit_small_tree(examples, constraints, thread_count(options.threads), job.progress)
    notes = Notes(
        learner.name,
        n_rows=examples.n_rows,
        pruning_table=size_table(found),
        remarks=on_more_leaves(found, constraints),
        cautions=cautions_on(found),
    )
    return found.predictor, notes


def _fit_scorecard(learner: Learner, examples: Examples, job: Job) -> tuple[Predictor, Notes]:
    options, schema = job.options, replace(examples.schema, features=with_stand_ins(examples))
    check_count("max_conditions", options.max_conditions, 0)
    if len(classes := schema.target.classes) not in (0, 2):
        raise OptionError(
            "a scorecard needs two classes or a quantity, and the target has "
            f"{len(classes)} classes"
        )
    positive = job.positive
    if positive is None and classes:
        positive = usual_positive(schema.target, np.bincount(examples.targets, minlength=2))
    constraints = Constraints(
        min_leaf=_least_rows(options.min_leaf, examples.n_rows),
        monotone=checked_directions(schema, options.monotone),
        positive=positive,
    )
    examples = replace(examples, schema=schema)
    teaching = teach(examples, constraints, thread_count(options.threads), job.progress)
    most = USUAL_CONDITIONS if options.max_conditions is None else options.max_conditions
    total = fit_scorecard(examples, teaching, constraints, most, _point_scale(options.scale))
    notes = Notes(
        learner.name,
        n_rows=examples.n_rows,
        cautions=[] if teaching.has_signal else [NOTHING_FOUND],
    )
    return compile_rules(RuleSet(schema, (sum_rule(schema.target),), sum=total)), notes


def _point_scale(scale: Sequence[float] | None) -> PointScale | None:
    if scale is None:
        return None
    if len(scale) != 3 or not all(isinstance(n, Real) for n in scale) or min(scale[1:]) <= 0:
        raise OptionError(
            f"{option('scale')} is the points, their odds, and the points that double them: "
            "600, 50, 20"
        )
    return PointScale(*map(float, scale))


def _fit_classic(learner: Learner, examples: Examples, job: Job) -> tuple[Predictor, Notes]:
    options, is_quantity = job.options, examples.schema.target.is_quantity
    min_leaf = _least_rows(options.min_leaf, examples.n_rows)
    growth = Growth(
        learner.name,
        options.criterion or ("squared-error" if is_quantity else learner.criterion),
        options.max_depth,
        options.max_leaves,
        min_leaf or learner.min_leaf,
        options.min_gain,
        _first_split(examples.schema, options.first_split),
        options.threads,
        job.progress,
    )
    method = options.prune or _implied_pruner(options) or learner.pruner
    limits = (options.max_leaves, min_leaf) if method == "size" else (None, None)
    keep_root = options.first_split is not None
    pruning = Pruning(method, options.alpha, options.confidence, *limits, keep_root=keep_root)
    if method == "size":
        growth = replace(growth, max_leaves=None, min_leaf=learner.min_leaf)
    if job.validation and not (
        options.stop_early or method in ("reduced-error", "cost-complexity")
    ):
        raise OptionError("validation rows serve stop_early, reduced-error or cost-complexity")
    classic = ClassicLearner(examples, Recipe(growth, pruning, job.validation, options.stop_early))
    explainer = Explainer() if job.explain else None
    fitted, grown, curve = classic.fit(explainer)
    notes = Notes(
        f"{learner.name}, {growth.criterion}",
        method,
        examples.n_rows,
        grown.n_leaves,
        curve.table() if curve else None,
        explainer.choices(grown) if explainer else (),
    )
    return classic.predictor(fitted), notes


def _implied_pruner(options: Options) -> str | None:
    if options.stop_early:
        return "none"
    if options.confidence is not None:
        return "error-based"
    return None if options.alpha is None else "cost-complexity"


_TREE_OPTIONS = ("max_depth", "max_leaves", "first_split", "simplify")
_CLASSIC_OPTIONS = (
    *("criterion", "min_gain", "stop_early", "prune", "alpha", "confidence"),
    *("validation", "explain", *_TREE_OPTIONS),
)
LEARNERS = {
    learner.name: learner
    for learner in (  # without a name, the first that takes all the options given is used
        Learner("compact", _fit_compact, ("monotone", *_TREE_OPTIONS)),
        Learner("cart", _fit_classic, _CLASSIC_OPTIONS),
        Learner("c45", _fit_classic, _CLASSIC_OPTIONS, False, "entropy", "error-based", min_leaf=2),
        Learner("id3", _fit_classic, _CLASSIC_OPTIONS, False, "entropy", "error-based"),
        Learner("scorecard", _fit_scorecard, ("monotone", "max_conditions", "scale")),
    )
}


def chosen_learner(name: str | None, given: Collection[str]) -> Learner:
    """The learner that was named, or else the first that takes the options given."""
    if name is not None:
        check_choice("algorithm", name, LEARNERS)
    takers = {
        key: names
        for key in given
        if (names := [learner.name for learner in LEARNERS.values() if key in learner.own_options])
    }
    default = next(iter(LEARNERS))
    suited = (each for each in LEARNERS if all(each in names for names in takers.values()))
    chosen = name or next(suited, default)
    for key, names in takers.items():
        if chosen not in names:
            raise OptionError(f"{option(key)} is for {', '.join(names)}, and not for {chosen}")
        if name is None and default not in names:
            notify(
                f"{default} takes no {option(key)}, so the learner is {chosen}. See "
                f"{option('algorithm')}."
            )
            name = chosen
    return LEARNERS[chosen]


def fit(learner: Learner, examples: Examples, job: Job) -> tuple[Predictor, Notes]:
    options = job.options
    check_count("max_depth", options.max_depth, 0)
    check_count("max_leaves", options.max_leaves, 1)
    predictor, notes = learner.fit(learner, examples, job)
    predictor = _with_whole_cuts(predictor)
    first = _first_split(examples.schema, options.first_split)
    if first is not None and predictor.router.tree.feature[0] != first:
        raise OptionError(
            f"no first split on {options.first_split!r} is possible: it has one value, "
            "the target has one class, or the other options forbid it"
        )
    return predictor, notes


def _with_whole_cuts(predictor: Predictor) -> Predictor:
    """A cut between two days, or two ordered categories, lies at the lower of them."""
    tree = predictor.router.tree
    is_whole = np.array([*(bool(f.whole_range) for f in predictor.schema.features), False])
    if not is_whole.any():
        return predictor
    threshold = np.where(is_whole[tree.feature], np.floor(tree.threshold), tree.threshold)
    return replace(
        predictor, router=replace(predictor.router, tree=replace(tree, threshold=threshold))
    )


def _least_rows(min_leaf: float | None, n_rows: int) -> int | None:
    if min_leaf is None or (isinstance(min_leaf, Integral) and min_leaf >= 1):
        return min_leaf and int(min_leaf)
    if not (isinstance(min_leaf, Real) and 0 < min_leaf < 1):
        raise OptionError(
            f"{option('min_leaf')} must be a whole number, 1 or more, or a share of the "
            "rows such as 0.05, "
            f"not {min_leaf!r}"
        )
    return max(1, math.ceil(min_leaf * n_rows - 1e-9))


def _first_split(schema: Schema, name: str | None) -> int | None:
    if name is not None and name not in schema.positions:
        raise OptionError(f"cannot split first on {name!r}. {suggestion(name, schema.positions)}")
    return None if name is None else schema.positions[name]
