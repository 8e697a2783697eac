"""Growing by hand: the best splits under a rule, and new rules in its place."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count

import numpy as np

from tree2rules.core.errors import Error, OptionError, check_choice, notify, option
from tree2rules.core.predictor import Predictor
from tree2rules.core.rule import ELSE, Clause, Rule, RuleSet, Test, all_of, clauses, negate
from tree2rules.core.schema import Feature, Schema
from tree2rules.core.tree import Flags
from tree2rules.data.examples import Examples
from tree2rules.language.edits import as_learned
from tree2rules.language.notation import Notation
from tree2rules.language.parse import parse_test
from tree2rules.learn.cutoff import positive_position
from tree2rules.learn.learners import LEARNERS, Job, Learner, fit
from tree2rules.learn.measures import entropy_of
from tree2rules.learn.options import Options
from tree2rules.learn.stand_ins import follow_stand_ins, with_stand_ins
from tree2rules.logic.compile import compile_rules
from tree2rules.logic.extract import extract_rules
from tree2rules.reports import ReportTable
from tree2rules.review.counting import Tally
from tree2rules.review.recount import recounted
from tree2rules.runtime.evaluator import first_passing, passing_rows

_MOST_LISTED = 10


def is_condition(first_split: str | None, schema: Schema) -> bool:
    return (
        first_split is not None
        and first_split not in schema.positions
        and any(mark in first_split.lower() for mark in (*"<>=≤≥≠", " in ", " is ", " between "))
    )


class Grower:
    """Learns from the rows that reach one rule.

    Features that the rules test keep their stand-ins.
    """

    def __init__(self, rule_set: RuleSet, examples: Examples, name: object) -> None:
        names = [rule.name for rule in rule_set.rules]
        check_choice("rule", str(name), names)
        self._rule_set, self._place = rule_set, names.index(str(name))
        tested = {rule_set.schema.features[position].name for position in rule_set.tested_features}
        pairs = zip(examples.schema.features, with_stand_ins(examples), strict=True)
        self._schema = replace(
            examples.schema,
            features=tuple(old if old.name in tested else new for old, new in pairs),
        )
        self._examples = replace(examples, schema=self._schema)
        tests = [rule.conditions for rule in rule_set.rules]
        self._reaches = first_passing(self._schema.features, tests, examples.matrix) == self._place
        if not self._reaches.any():
            raise OptionError(f"no row of the data reaches rule {name}")

    def _passing(self, test: Test) -> Flags:
        passes: Flags = (
            passing_rows(self._schema.features, test, self._examples.matrix) & self._reaches
        )
        return passes

    def _learned(self, rows: Flags, learner: Learner, job: Job) -> Sequence[Rule]:
        predictor, _ = fit(learner, self._examples.subset(rows), job)
        tree = follow_stand_ins(predictor.router.tree, self._schema.features)
        return extract_rules(
            Predictor(self._schema, replace(predictor.router, tree=tree), predictor.values)
        ).rules

    def best_splits(self, positive: object = None, min_leaf: float | None = None) -> ReportTable:
        """The best of each feature, by how much it tells about the target."""
        examples, target, lines = self._examples, self._schema.target, []
        values, measure = examples.targets * 1.0, "mean"
        if target.classes:
            sizes = np.bincount(examples.targets, minlength=len(target.classes))
            is_named = positive is not None or np.count_nonzero(sizes) == 2
            position = (
                positive_position(target, positive, sizes)
                if is_named
                else int(np.bincount(examples.targets[self._reaches]).argmax())
            )
            values, measure = (
                (examples.targets == position) * 1.0,
                f"rate of {target.classes[position]}",
            )
        least = min_leaf or int(np.clip(np.sqrt(self._reaches.sum()) / 2, 1, 30))
        for feature in self._schema.features:
            criterion = "entropy" if target.classes else None
            options = Options(
                first_split=feature.name,
                max_depth=1,
                prune="none",
                min_leaf=least,
                criterion=criterion,
            )
            try:
                test = self._learned(self._reaches, LEARNERS["cart"], Job(options))[0].conditions
            except Error:
                continue  # it has one value here
            sides = self._passing(test), self._reaches & ~self._passing(test)
            if all(rows.any() for rows in sides):
                figures = (
                    n for rows in sides for n in (int(rows.sum()), float(values[rows].mean()))
                )
                gain = (
                    self._impurity(self._reaches) - sum(map(self._impurity, sides))
                ) / self._reaches.sum()
                lines.append((Notation(self._schema).line(test), *figures, float(gain)))
        lines.sort(key=lambda line: -line[-1])  # type: ignore[operator]
        name = self._rule_set.rules[self._place].name
        title = (
            f"The best splits of the {self._reaches.sum():,} rows under rule {name}, with the "
            f"{measure}"
        )
        columns = (
            "condition",
            "rows",
            "rate" if target.classes else "mean",
            "other_rows",
            "other_rate" if target.classes else "other_mean",
            "gain",
        )
        return ReportTable(
            columns,
            lines[:_MOST_LISTED],
            title,
            {"rate": ".1%", "other_rate": ".1%", "gain": ".4g"},
        )

    def _impurity(self, rows: Flags) -> float:
        targets = self._examples.targets[rows]
        spread = (
            entropy_of(np.bincount(targets) * 1.0) if self._schema.target.classes else targets.var()
        )
        return float(spread * len(targets))

    def _below(self, learner: Learner, job: Job) -> Sequence[Rule]:
        options = job.options
        if not is_condition(options.first_split, self._schema):
            return self._learned(self._reaches, learner, job)
        test = parse_test(str(options.first_split), self._schema)
        most, rules = options.max_leaves, list[Rule]()
        depth = options.max_depth and options.max_depth - 1
        # The larger side comes last, and may have the leaves that the other left.
        sides = sorted((test, negate(test)), key=lambda side: self._passing(side).sum())
        for side in sides:
            if not (rows := self._passing(side)).any():
                raise OptionError(
                    f"{options.first_split} does not part these rows: all are on one side"
                )
            leaves = most and max(most - len(rules) if rules else most // 2, 1)
            rest = replace(options, first_split=None, max_leaves=leaves, max_depth=depth)
            learned = self._learned(rows, learner, replace(job, options=rest))
            below = [replace(rule, conditions=all_of(side + rule.conditions)) for rule in learned]
            rules = below + rules if side is test else rules + below
        return rules

    def grown(self, learner: Learner, job: Job, is_edit: bool = True) -> RuleSet:
        old, rules = self._rule_set.rules[self._place], list(self._rule_set.rules)
        if len(below := self._below(learner, job)) == 1:
            notify(
                f"no split of rule {old.name} holds on held-out rows. To make one anyway, "
                f"give {option('first_split')}."
            )
        else:
            first = max((int(rule.name) for rule in rules if rule.name.isdecimal()), default=0) + 1
            names = map(str, count(first if is_edit else 1))
            new = [
                Rule(next(names), all_of(old.conditions + rule.conditions), rule.outcome)
                for rule in below
            ]
            new[0] = replace(new[0], comments=old.comments)
            if old.name == ELSE:
                new[-1] = replace(new[-1], name=ELSE, conditions=())
            rules[self._place : self._place + 1] = new
        features = tuple(_able_to_name(feature, rules) for feature in self._schema.features)
        rule_set = RuleSet(
            replace(self._schema, features=features), tuple(rules), self._rule_set.comments
        )
        predictor = compile_rules(rule_set)
        return as_learned(recounted(rule_set, predictor, Tally(predictor, self._examples)), is_edit)


def _able_to_name(feature: Feature, rules: list[Rule]) -> Feature:
    """An imported feature stays float32 only if that can name the new cuts too."""
    if not feature.rounding:
        return feature
    asked: list[Clause] = [
        c for rule in rules for c in clauses(rule.conditions) if c.feature == feature.name
    ]
    is_fine = feature.rounding.can_name(cut for clause in asked for cut in clause.condition[0])
    return feature if is_fine else replace(feature, rounding=None)
