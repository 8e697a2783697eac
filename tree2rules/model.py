"""The public model. Each method hands its work to the package that does it.

Those packages are imported on first use, so that a command loads only the libraries it needs.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, overload

import numpy as np
from numpy.typing import NDArray

from tree2rules.core.condition import Value
from tree2rules.core.errors import DataError, OptionError, check_choice
from tree2rules.core.outputs import output_names
from tree2rules.core.rule import Rule
from tree2rules.core.schema import Feature
from tree2rules.core.tree import Floats, Ints
from tree2rules.data.encode import Encoder
from tree2rules.data.inputs import Data
from tree2rules.files import PathLike, write_text
from tree2rules.language.fingerprint import counted_rules
from tree2rules.language.rule_text import RuleText
from tree2rules.logic.parts import ModelParts
from tree2rules.reports import ReportTable
from tree2rules.targets.table import WHOLE_MODELS, export, export_file, format_of, options_of_file

if TYPE_CHECKING:
    from tree2rules.learn.notes import Notes
    from tree2rules.learn.settings import Progress
    from tree2rules.review.check import CheckReport
    from tree2rules.review.cutoff import Cutoffs
    from tree2rules.review.diff import Diff
    from tree2rules.review.drift import Drift
    from tree2rules.review.evaluate import Evaluation
    from tree2rules.review.explain import Explanation
    from tree2rules.review.growing import Grower
    from tree2rules.runtime.predicting import Runner
    from tree2rules.verify.compare import Verification

_GROWING_OPTIONS = (
    "algorithm",
    "criterion",
    "first_split",
    "max_depth",
    "max_leaves",
    "min_leaf",
    "prune",
    "threads",
)


def _names(given: str | Sequence[str]) -> list[str]:
    return [str(given)] if isinstance(given, str | int) else list(map(str, given))


@dataclass(frozen=True, eq=False, repr=False)
class Model(ModelParts):
    """A tree, a list of rules or a sum of them. Make one with `train`, `load` or `parse`."""

    notes: "Notes | None" = None  # what training or pruning found on the way
    source: RuleText | None = None  # the text that it was parsed from
    origin: str | None = None  # the SQL or sheet that it was read from

    @property
    def rules(self) -> tuple[Rule, ...]:
        return self.rule_set.rules

    @property
    def features(self) -> tuple[Feature, ...]:
        return self.predictor.schema.features

    @property
    def target(self) -> str:
        return self.predictor.schema.target.name

    @property
    def classes(self) -> tuple[Value, ...]:
        """In the order of `predict_proba`'s columns. Empty if the target is a quantity."""
        return self.predictor.schema.target.classes

    @property
    def n_leaves(self) -> int:
        """Of a sum: those of all its groups, and its overrides."""
        routers = self.predictor.routers
        return sum(len(r.overrides) + int(r.tree.is_leaf.sum()) for r in routers) - (
            len(routers) > 1
        )

    @property
    def n_conditions(self) -> int:
        """In all rules together. A range counts as two."""
        from tree2rules.logic.shorten import n_conditions

        return n_conditions(counted_rules(self.rule_set))

    @property
    def depth(self) -> int:
        return max(len(router.overrides) + router.tree.depth for router in self.predictor.routers)

    def __repr__(self) -> str:
        total = self.predictor.sum
        size = (
            f"a sum of {len(total.groups):,} groups"
            if total
            else f"{len(self.predictor.outcomes):,} rules"
        )
        return f"<Model of {self.target!r}: {size}>"

    def __str__(self) -> str:
        return self.to_text()

    # Predicting

    @cached_property
    def encoder(self) -> Encoder:
        return Encoder(self.features, self.predictor.used_features)

    @cached_property
    def rules_encoder(self) -> Encoder:
        """Also reads what only needless conditions test."""
        needed = {*self.predictor.used_features, *self.rule_set.tested_features}
        return Encoder(self.features, sorted(needed))

    @cached_property
    def runner(self) -> "Runner":
        from tree2rules.runtime.predicting import Runner

        return Runner(self.predictor)

    def match(self, data: Data) -> Ints:
        """For each row, the position in `rules` of the rule that decides it."""
        return self.runner.match(self.encoder(data))

    def predict(self, data: Data) -> NDArray[Any]:
        return self.runner.labels(self.encoder(data))

    def predict_proba(self, data: Data) -> Floats:
        """A row for each row of data, and a column for each of `classes`."""
        self.output_kinds("probability")
        return self.runner.probabilities(self.encoder(data))

    def predict_score(self, data: Data) -> Floats:
        """A sum before its link: a number for each row or, with several scores, a row of them."""
        is_one = len(output_names(self.predictor, "score")) == 1
        scores = self.runner.scores(self.encoder(data))
        return scores[:, 0] if is_one else scores

    def predict_rule(self, data: Data) -> NDArray[Any]:
        """The name of the rule that decides each row."""
        return np.array(self.predictor.values.names, object)[self.match(data)]

    def predict_matches(self, data: Data) -> NDArray[Any]:
        """The names of all rules that each row passes, apart from ELSE, joined by commas."""
        from tree2rules.targets.listed_texts import listed_texts

        return listed_texts(self, "matches", self.rules_encoder(data))

    def predict_reasons(self, data: Data) -> NDArray[Any]:
        """The conditions that decide each row or, under a sum, the groups that add most."""
        from tree2rules.targets.listed_texts import listed_texts

        return listed_texts(self, "reasons", self.encoder(data))

    def explain(self, row: Data) -> "Explanation":
        """The rule that decides one row, with the row's value beside each condition."""
        from tree2rules.review.explain import Reasons, explain_row

        if (table := self.encoder.table(row)).n_rows != 1:
            raise DataError(f"explain takes one row, not {table.n_rows:,}")
        slots, said = self.runner.answers(matrix := self.rules_encoder(table))
        reasons = Reasons(self.rule_set, table, matrix)
        return explain_row(self, reasons, self.runner.match(matrix).item(), said, slots.item())

    def unusual_values(self, data: Data) -> ReportTable:
        """How many values are missing, or categories never seen, in each column that has any."""
        from tree2rules.review.explain import count_unusual, unusual_table

        return unusual_table(self.predictor, count_unusual(self.predictor, self.encoder(data)))

    # Exporting

    def export(self, to: str, **options: Any) -> str:
        """The same as the method `to_<to>`."""
        return export(self, to, **options)

    def save(self, path: PathLike, *, force: bool = False, **options: Any) -> None:
        """Write the format that the file's ending names.

        Without `force`, it replaces no data, no read-only file, and no hand edits that it lacks.
        """
        from tree2rules.language.overwriting import Content, check_replaceable, content_of_model

        to = format_of(path)
        new = content_of_model(self.written) if to in WHOLE_MODELS else Content.OTHER
        check_replaceable(path, new, force)
        write_text(path, export_file(self, to, **options_of_file(path, to) | options))

    def to_text(self, layout: str = "flat", **options: Any) -> str:
        return self.export("text", layout=layout, **options)

    def to_json(self) -> str:
        return self.export("json")

    def to_python(self, vectorised: bool = False, **options: Any) -> str:
        """A standalone module. `vectorised` adds functions for whole tables, which need NumPy."""
        return self.export("python", vectorised=vectorised, **options)

    def to_javascript(self, **options: Any) -> str:
        return self.export("javascript", **options)

    def to_c(self, name: str = "model", **options: Any) -> str:
        """One file of C99. `name` starts each public name."""
        return self.export("c", name=name, **options)

    def to_java(self, name: str = "Model", **options: Any) -> str:
        return self.export("java", name=name, **options)

    def to_sql(self, dialect: str = "sqlite", **options: Any) -> str:
        """A bare CASE expression or, with `table`, a statement. docs/sql.md lists the options."""
        return self.export("sql", dialect=dialect, **options)

    def to_markdown(self) -> str:
        return self.export("markdown")

    def to_csv(self) -> str:
        return self.export("csv")

    def to_dot(self, max_depth: int | None = None) -> str:
        return self.export("dot", max_depth=max_depth)

    def to_mermaid(self, max_depth: int | None = None) -> str:
        return self.export("mermaid", max_depth=max_depth)

    def to_dict(self) -> Any:
        """The textbook form, {feature: {value: subtree or outcome}}. It holds no counts."""
        from tree2rules.targets.nested_dict import to_dict

        return to_dict(self.predictor)

    def to_frame(self) -> Any:
        """A polars data frame with a row for each rule and a column for each feature."""
        from tree2rules.targets.tables import rules_table

        return rules_table(self.rule_set).to_frame()

    def render(self, template: PathLike) -> str:
        """Fill in a jinja2 template of your own. docs/exports.md lists what it is given."""
        from tree2rules.targets.custom import render_template

        self.require_no_sum("a template of your own")
        return render_template(template, self.predictor, self.rule_set)

    # Pictures and pages

    def plot(self, path: PathLike, max_depth: int | None = None) -> None:
        """Draw the tree to an .svg, .png or .pdf file. A large one is cut to a depth that fits."""
        from tree2rules.present.canvas import plot_tree

        plot_tree(self, path, max_depth)

    def plot_pruning(self, path: PathLike, data: Data = None, *, target: Any = None) -> None:
        """Size against error: on `data`, or as training found it by cross-validation."""
        from tree2rules.present.charts import plot_pruning

        notes = (
            self.notes if data is None else self.prune("cost-complexity", data, target=target).notes
        )
        if notes is None or notes.pruning_table is None:
            raise OptionError("a pruning curve needs data: rows that the model has not seen")
        plot_pruning(notes.pruning_table, not self.classes, path)

    def plot_gains(
        self, path: PathLike, data: Data = None, *, target: Any = None, positive: Any = None
    ) -> None:
        """The share of a class caught against that of rows flagged: on `data`, or as counted."""
        from tree2rules.present.charts import plot_cumulative_gains
        from tree2rules.review.cutoff import gains_curve

        self.require_counts()
        plot_cumulative_gains(*gains_curve(self.predictor, positive, data, target), path)

    def report(self, data: Data = None, *, old: "Model | None" = None, **options: Any) -> str:
        """The text of one self-contained HTML page. docs/commands.md lists the options."""
        from tree2rules.present.page import PageOptions, report_page

        for name in options:
            check_choice("option", name, PageOptions.__annotations__)
        findings = self.check().findings
        return report_page(
            self, findings, old.predictor if old else None, data, PageOptions(**options)
        )

    def _repr_html_(self) -> str:
        from tree2rules.present.notebook import notebook_view

        return notebook_view(self)

    # Reviewing

    def check(
        self,
        data: Data = None,
        *,
        target: Any = None,
        monotone: Mapping[str, str] | None = None,
        positive: Any = None,
    ) -> "CheckReport":
        """Overlaps, dead rules and needless conditions. Lines are of `source`, or `to_text`."""
        from tree2rules.language.parse import parse_rules
        from tree2rules.review.check import check_source, located

        source = self.source or RuleText(self.to_text())
        compiled = self.predictor if self.source else None
        report = check_source(source, data, target, monotone, positive, compiled)
        if self.origin is None:
            return report
        return located(report, self.rule_set, parse_rules(source), self.origin)

    def diff(
        self, new: "Model", data: Data = None, *, target: Any = None, positive: Any = None
    ) -> "Diff":
        """A proof that the two always agree, or the regions in which they do not."""
        from tree2rules.review.diff import diff

        if not isinstance(new, Model):
            raise OptionError("diff takes a Model. For paths, use tree2rules.diff(old, new).")
        return diff(self.predictor, new.predictor, data, target, positive)

    def evaluate(
        self,
        data: Data = None,
        *,
        target: Any = None,
        weights: Any = None,
        positive: Any = None,
        sort: str | None = None,
        tables: Mapping[str, Data] | None = None,
        by: str | None = None,
    ) -> "Evaluation | Drift":
        """Statistics on `data`.

        Named `tables`, or the values of `by`, are compared with the first.
        """
        from tree2rules.review.evaluate import evaluate

        if (data is None) == (not tables):
            raise OptionError("evaluate takes either data or tables")
        named = tables or {"": data}
        return evaluate(self.rule_set, self.predictor, named, target, weights, positive, sort, by)

    def evaluation_sql(
        self,
        dialect: str = "sqlite",
        *,
        table: str,
        target: str | None = None,
        positive: Any = None,
        columns: Mapping[str, str] | None = None,
        name_case: str = "keep",
        by: str | None = None,
    ) -> str:
        """A query for each rule's rows, share, precision and class counts; with `by`, for drift."""
        from tree2rules.targets.sql.query import Query
        from tree2rules.targets.sql.statistics import drift_query, statistics_query

        self.require_no_sum("a query for each rule's statistics")
        query = Query(dialect, table, columns=columns or {}, name_case=name_case)
        if by is not None:
            return drift_query(self.predictor, query, by)
        return statistics_query(self.predictor, query, target, positive)

    def verify(
        self,
        engine: str | Sequence[str] | None = None,
        data: Data = None,
        *,
        file: PathLike | None = None,
        table: str | None = None,
        **options: Any,
    ) -> "Verification":
        """Run exports on real engines, and compare. `options` are those that `to_sql` was given."""
        from tree2rules.verify.compare import verify

        return verify(self, engine, data, file, table, options)

    # Making another model

    def with_unknown(self, outcome: Any) -> "Model":
        """With that outcome, in place of a stand-in, for rows whose path meets an unknown value."""
        from tree2rules.logic.unknown import with_unknown

        changed = with_unknown(self, outcome)
        return Model(changed.predictor, changed.written)

    def _grower(
        self, data: Data, rule: object, target: Any, weights: Any, ignore: str | Sequence[str]
    ) -> "Grower":
        from tree2rules.data.examples import with_every_column
        from tree2rules.review.growing import Grower

        self.require_no_sum("growing")
        schema, tested = self.predictor.schema, self.rule_set.tested_features
        return Grower(
            self.rule_set, with_every_column(schema, tested, data, target, weights, ignore), rule
        )

    def best_splits(
        self,
        data: Data,
        rule: object,
        *,
        target: Any = None,
        positive: Any = None,
        min_leaf: float | None = None,
        ignore: str | Sequence[str] = (),
    ) -> ReportTable:
        """The best split of each feature, on the rows that reach that rule."""
        return self._grower(data, rule, target, None, ignore).best_splits(positive, min_leaf)

    def grow(
        self,
        data: Data,
        rule: object,
        *,
        target: Any = None,
        weights: Any = None,
        ignore: str | Sequence[str] = (),
        **options: Any,
    ) -> "Model":
        """With new rules in place of one. `options` are those of `train`, such as `first_split`."""
        from tree2rules.learn.learners import Job, chosen_learner
        from tree2rules.learn.options import Options
        from tree2rules.logic.compile import compile_rules

        for name in options:
            check_choice("option", name, _GROWING_OPTIONS)
        chosen = Options(**options)
        check_choice("algorithm", chosen.algorithm or "compact", ("compact", "cart", "c45", "id3"))
        learner = chosen_learner(chosen.algorithm, chosen.given())
        rule_set = self._grower(data, rule, target, weights, ignore).grown(learner, Job(chosen))
        return Model(compile_rules(rule_set), rule_set)

    def recount(
        self, data: Data, *, target: Any = None, weights: Any = None, class_weight: Any = None
    ) -> "Model":
        """The same rules with fresh counts. In the new model's `source`, nothing else differs."""
        from tree2rules.review.counting import Tally
        from tree2rules.review.revising import recount

        return Model(
            *recount(self, self.source, Tally(self.predictor, data, target, weights, class_weight))
        )

    @overload
    def cutoff(self, data: Data = ..., *, positive: Any = ..., target: Any = ...) -> "Cutoffs": ...

    @overload
    def cutoff(
        self,
        data: Data = ...,
        *,
        positive: Any = ...,
        target: Any = ...,
        flag: float | None,
        cost: float | None = ...,
        keep: str | Sequence[str] = ...,
    ) -> "Model": ...

    @overload
    def cutoff(
        self,
        data: Data = ...,
        *,
        positive: Any = ...,
        target: Any = ...,
        cost: float,
        keep: str | Sequence[str] = ...,
    ) -> "Model": ...

    def cutoff(
        self,
        data: Data = None,
        *,
        positive: Any = None,
        target: Any = None,
        flag: float | None = None,
        cost: float | None = None,
        keep: str | Sequence[str] = (),
    ) -> "Model | Cutoffs":
        """The table to choose a cut-off from or, with `flag` or `cost`, the model that applies it.

        Given data, the table is of its rows, and the new model is counted on them.
        """
        from tree2rules.review.counting import Tally
        from tree2rules.review.cutoff import cutoff_table
        from tree2rules.review.revising import apply_cutoff

        if flag is None and cost is None:
            self.require_counts()
            return cutoff_table(self.predictor, positive, data, target)
        tally = None if data is None else Tally(self.predictor, data, target)
        return Model(*apply_cutoff(self, self.source, tally, positive, (flag, cost), _names(keep)))

    def simplify(
        self,
        data: Data = None,
        *,
        target: Any = None,
        weights: Any = None,
        class_weight: Any = None,
        max_rules: int | None = None,
        max_conditions: int | None = None,
        keep: str | Sequence[str] = (),
        ignore: str | Sequence[str] = (),
        positive: Any = None,
        flag: float | None = None,
        cost: float | None = None,
        threads: int | None = None,
        algorithm: str | None = None,
        progress: "Progress | None" = None,
    ) -> "Model":
        """Fewer, shorter rules: with the same outcomes or, given data, fitted to it afresh.

        The new model's `notes.simplification` reports what was gained and lost.
        """
        from tree2rules.review.revising import simplify
        from tree2rules.review.simplify import RefitOptions

        limits = max_rules, max_conditions, class_weight
        options = RefitOptions(_names(keep), *limits, positive, flag, cost, threads, progress)
        return Model(*simplify(self, data, target, weights, _names(ignore), algorithm, options))

    def prune(
        self,
        method: str,
        data: Data = None,
        *,
        target: Any = None,
        weights: Any = None,
        alpha: float | None = None,
        confidence: float | None = None,
        max_leaves: int | None = None,
        min_leaf: int | None = None,
        criterion: str = "gini",
    ) -> "Model":
        """A smaller tree. See docs/algorithms.md for the methods and what each does with `data`."""
        from tree2rules.learn.settings import Pruning
        from tree2rules.review.revising import prune

        pruning = Pruning(method, alpha, confidence, max_leaves, min_leaf)
        return Model(*prune(self, pruning, criterion, data, target, weights))
