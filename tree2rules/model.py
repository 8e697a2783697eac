"""The public model. Each method hands its work to the package that does it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from inspect import signature
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

import numpy as np
from numpy.typing import NDArray

from tree2rules.core.condition import Value
from tree2rules.core.decider import Decider
from tree2rules.core.errors import (
    DataError,
    ModelError,
    OptionError,
    check_choice,
    notify,
    suggestion,
)
from tree2rules.core.files import PathLike, write_text
from tree2rules.core.outputs import Output, as_array, output_columns, output_kinds
from tree2rules.core.rule import Rule, RuleSet
from tree2rules.core.schema import Feature
from tree2rules.core.sheet import Sheet
from tree2rules.core.tree import Floats, Ints
from tree2rules.data.encode import Encoder
from tree2rules.data.source import Data
from tree2rules.rules.edits import as_learned, is_edited, is_trained_without_seal
from tree2rules.rules.extract import extract_rules
from tree2rules.rules.source import Source

if TYPE_CHECKING:
    from tree2rules.core.evaluator import Evaluator
    from tree2rules.learn.notes import Notes
    from tree2rules.review.check import Check
    from tree2rules.review.cutoff import Cutoffs
    from tree2rules.review.diff import Diff
    from tree2rules.review.evaluate import Evaluation
    from tree2rules.review.explain import Explanation
    from tree2rules.verify.compare import Verification

FORMAT_OF_ENDING = {
    ".rules": "text",
    ".txt": "text",
    ".json": "json",
    ".py": "python",
    ".sql": "sql",
    ".mjs": "javascript",
    ".js": "javascript",
    ".md": "markdown",
    ".csv": "csv",
    ".dot": "dot",
    ".gv": "dot",
    ".mmd": "mermaid",
}


def format_of(path: PathLike) -> str:
    ending = Path(path).suffix.lower()
    if ending not in FORMAT_OF_ENDING:
        advice = suggestion(ending, FORMAT_OF_ENDING)
        raise OptionError(f"cannot tell a format from the ending of {path}. {advice}")
    return FORMAT_OF_ENDING[ending]


def _rule_names(keep: str | Sequence[str]) -> list[str]:
    return [str(keep)] if isinstance(keep, str | int) else list(map(str, keep))


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A decision tree or an ordered list of rules. Make one with `train`, `load` or `parse`."""

    decider: Decider
    written: RuleSet | None = None  # the rules, if the model was made from them
    notes: "Notes | None" = None  # what training or pruning found on the way
    source: Source | None = None  # the text that it was parsed from

    @cached_property
    def rule_set(self) -> RuleSet:
        return self.written or extract_rules(self.decider)

    @property
    def rules(self) -> tuple[Rule, ...]:
        return self.rule_set.rules

    @property
    def features(self) -> tuple[Feature, ...]:
        return self.decider.schema.features

    @property
    def target(self) -> str:
        return self.decider.schema.target.name

    @property
    def classes(self) -> tuple[Value, ...]:
        """In the order of `predict_proba`'s columns. Empty if the target is a quantity."""
        return self.decider.schema.target.classes

    @property
    def n_leaves(self) -> int:
        return len(self.decider.overrides) + int(self.decider.tree.is_leaf.sum())

    @property
    def n_conditions(self) -> int:
        """In all rules together. A range counts as two."""
        from tree2rules.rules.shorten import n_conditions

        return n_conditions(self.rules)

    @property
    def depth(self) -> int:
        return len(self.decider.overrides) + self.decider.tree.depth

    @property
    def stale(self) -> bool:
        """Whether the rules were edited after their counts were taken."""
        return self.written is not None and self.written.stale

    def __repr__(self) -> str:
        return f"<Model of {self.target!r}: {len(self.decider.answers.outcome):,} rules>"

    def __str__(self) -> str:
        return self.to_text()

    @cached_property
    def encoder(self) -> Encoder:
        return Encoder(self.features, self.decider.used_features)

    @cached_property
    def rules_encoder(self) -> Encoder:
        """Also reads what only needless conditions test."""
        needed = {*self.decider.used_features, *self.rule_set.tested_features}
        return Encoder(self.features, sorted(needed))

    @cached_property
    def evaluator(self) -> "Evaluator":
        from tree2rules.core.evaluator import evaluator_of

        return evaluator_of(self.decider)

    @cached_property
    def _outcomes(self) -> NDArray[Any]:
        outcome = self.decider.answers.outcome
        return as_array(self.classes)[outcome] if self.classes else outcome

    def match(self, data: Data) -> Ints:
        """For each row, the position in `rules` of the rule that decides it."""
        return self.evaluator(self.encoder(data))

    def predict(self, data: Data) -> NDArray[Any]:
        outcomes, matrix = self._outcomes, self.encoder(data)
        if outcomes.dtype.kind in "if" and len(matrix) > self.decider.tree.size:
            return self.evaluator.giving(outcomes)(matrix).view(outcomes.dtype)
        return outcomes.take(self.evaluator(matrix))

    def predict_proba(self, data: Data) -> Floats:
        """A row for each row of data, and a column for each of `classes`."""
        self._require_probabilities()
        return self.decider.answers.probabilities.take(self.match(data), axis=0)

    def predict_rule(self, data: Data) -> NDArray[Any]:
        """The name of the rule that decides each row."""
        return np.array(self.decider.answers.names, object)[self.match(data)]

    def require_counts(self) -> None:
        if self.stale:
            raise ModelError(
                "the rules were edited after they were counted, so their counts no longer hold. "
                "Refresh them with: tree2rules recount MODEL DATA"
            )

    def _require_probabilities(self) -> None:
        if not self.classes:
            raise ModelError("this model predicts a quantity, so it has no probabilities")
        self.require_counts()

    def outputs(self, outputs: str | Sequence[str], prefix: str = "") -> list[Output]:
        """The columns that `outputs` names, each with a value for every rule."""
        if "probability" in (kinds := output_kinds(outputs)):
            self._require_probabilities()
        return output_columns(self.decider, kinds, prefix)

    def to_text(self, layout: str = "flat") -> str:
        from tree2rules.export.text import to_text

        return to_text(self.rule_set, self.decider, layout)

    def to_json(self) -> str:
        from tree2rules.formats.json_model import dumps

        return dumps(self.decider, self.written)

    def to_dict(self) -> Any:
        """The textbook form, {feature: {value: subtree or outcome}}. It holds no counts."""
        from tree2rules.formats.nested_dict import to_dict

        return to_dict(self.decider)

    def to_python(self, vectorised: bool = False) -> str:
        """A standalone module. `vectorised` adds functions for whole tables, which need NumPy."""
        from tree2rules.export.python import to_python

        return to_python(self.decider, not self.stale, vectorised)

    def to_javascript(self) -> str:
        from tree2rules.export.javascript import to_javascript

        return to_javascript(self.decider, not self.stale)

    def render(self, template: PathLike) -> str:
        """Fill in a jinja2 template of your own. docs/exports.md lists what it is given."""
        from tree2rules.export.custom import render_template

        return render_template(template, self.decider, self.rule_set)

    def to_sql(
        self,
        dialect: str = "sqlite",
        *,
        table: str | None = None,
        form: str | None = None,
        view: str | None = None,
        outputs: str | Sequence[str] = "prediction",
        prefix: str = "",
        columns: Mapping[str, str] | None = None,
        name_case: str = "keep",
        layout: str = "nested",
    ) -> str:
        """A bare CASE expression or, with `table`, a statement. See docs/sql.md."""
        from tree2rules.export.sql import Query, to_sql

        query = Query(dialect, table, form, view, layout, columns or {}, name_case)
        flat = self.rule_set if layout == "flat" else None
        return to_sql(self.decider, self.outputs(outputs, prefix), query, flat)

    def to_frame(self) -> Any:
        """A polars data frame with a row for each rule and a column for each feature."""
        from tree2rules.export.tables import rules_sheet

        return rules_sheet(self.rule_set).to_frame()

    def to_markdown(self) -> str:
        from tree2rules.export.tables import to_markdown

        return to_markdown(self.rule_set)

    def to_csv(self) -> str:
        from tree2rules.export.tables import to_csv

        return to_csv(self.rule_set)

    def to_dot(self, max_depth: int | None = None) -> str:
        from tree2rules.export.diagrams import to_diagram

        return to_diagram("dot", self.decider, not self.stale, max_depth)

    def to_mermaid(self, max_depth: int | None = None) -> str:
        from tree2rules.export.diagrams import to_diagram

        return to_diagram("mermaid", self.decider, not self.stale, max_depth)

    def plot(self, path: PathLike, max_depth: int | None = None) -> None:
        """Draw the tree to an .svg, .png or .pdf file. A large one is cut to a depth that fits."""
        from tree2rules.present.canvas import save_scene
        from tree2rules.present.tree_picture import fitting_depth, tree_scene

        if max_depth is None and (max_depth := fitting_depth(self.decider)):
            notify(f"the tree is large, so it is drawn to depth {max_depth}. See --max-depth.")
        save_scene(tree_scene(self.decider, not self.stale, max_depth), path)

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
        plot_cumulative_gains(*gains_curve(self.decider, positive, data, target), path)

    def report(
        self,
        data: Data = None,
        *,
        old: "Model | None" = None,
        target: Any = None,
        title: str | None = None,
    ) -> str:
        """The text of one self-contained HTML page."""
        from tree2rules.present.page import report_page

        source, older = self.source or Source(self.to_text()), old.decider if old else None
        return report_page(self.rule_set, self.decider, source, older, data, target, title)

    def _repr_html_(self) -> str:
        from tree2rules.export.tables import rules_sheet
        from tree2rules.present.page import notebook_view
        from tree2rules.present.tree_picture import fitting_depth, tree_scene

        scene = tree_scene(self.decider, not self.stale, fitting_depth(self.decider, 24))
        return notebook_view(rules_sheet(self.rule_set), scene.to_svg())

    def export(self, to: str, **options: Any) -> str:
        """The same as the method `to_<to>`."""
        if to not in FORMAT_OF_ENDING.values():
            advice = suggestion(to, dict.fromkeys(FORMAT_OF_ENDING.values()))
            raise OptionError(f"unknown format {to!r}. {advice}")
        method = getattr(self, f"to_{to}")
        for name in options.keys() - signature(method).parameters.keys():
            raise OptionError(f"the option {name} does not apply to {to}")
        return str(method(**options))

    def save(self, path: PathLike, *, force: bool = False, **options: Any) -> None:
        """Write the format that the file's ending names.

        Without `force`, it replaces no data, no read-only file, and no hand edits that it lacks.
        """
        from tree2rules.formats.overwriting import Content, check_replaceable, content_of_model

        to = format_of(path)
        new = content_of_model(self.written) if to in ("text", "json") else Content.OTHER
        check_replaceable(path, new, force)
        write_text(path, self.export(to, **options))

    def check(
        self,
        data: Data = None,
        *,
        target: Any = None,
        monotone: Mapping[str, str] | None = None,
        positive: Any = None,
    ) -> "Check":
        """Overlaps, dead rules and needless conditions. Lines are of `source`, or `to_text`."""
        from tree2rules.review.check import check_source

        return check_source(self.source or Source(self.to_text()), data, target, monotone, positive)

    def diff(self, new: "Model", data: Data = None, *, target: Any = None) -> "Diff":
        """A proof that the two always agree, or the regions in which they do not."""
        from tree2rules.review.diff import diff

        if not isinstance(new, Model):
            raise OptionError("diff takes a Model. For paths, use tree2rules.diff(old, new).")
        return diff(self.decider, new.decider, data, target)

    def recount(
        self, data: Data, *, target: Any = None, weights: Any = None, class_weight: Any = None
    ) -> "Model":
        """The same rules with fresh counts. In the new model's `source`, nothing else differs."""
        from tree2rules.review.counting import Tally
        from tree2rules.review.recount import recounted, with_counts

        tally = Tally(self.decider, data, target, weights, class_weight)
        rule_set = recounted(self.rule_set, self.decider, tally)
        answers = replace(tally.answers, given_names=self.decider.answers.given_names)
        decider = replace(self.decider, schema=rule_set.schema, answers=answers)
        source = self.source and with_counts(self.source, rule_set)
        return Model(decider, self.written and rule_set, source=source)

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
        from tree2rules.learn.notes import Notes
        from tree2rules.review.cutoff import cut_off, cutoff_table
        from tree2rules.review.recount import with_counts

        if flag is None and cost is None:
            self.require_counts()
            return cutoff_table(self.decider, positive, data, target)
        model = self if data is None else self.recount(data, target=target)
        model.require_counts()
        decider, rule_set, remark = cut_off(
            model.rule_set, model.decider, positive, flag, cost, _rule_names(keep)
        )
        source = model.source and with_counts(model.source, rule_set)
        return Model(decider, model.written and rule_set, Notes(remarks=[remark]), source)

    def evaluate(
        self,
        data: Data = None,
        *,
        target: Any = None,
        weights: Any = None,
        positive: Any = None,
        sort: str | None = None,
        tables: Mapping[str, Data] | None = None,
    ) -> "Evaluation":
        """Statistics on `data`, or on named `tables`, each compared with the first."""
        from tree2rules.review.evaluate import evaluate

        if (data is None) == (not tables):
            raise OptionError("evaluate takes either data or tables")
        named = tables or {"": data}
        return evaluate(self.rule_set, self.decider, named, target, weights, positive, sort)

    def evaluation_sql(
        self,
        dialect: str = "sqlite",
        *,
        table: str,
        target: str | None = None,
        positive: Any = None,
        columns: Mapping[str, str] | None = None,
        name_case: str = "keep",
    ) -> str:
        """A query for each rule's rows, share, precision and class counts."""
        from tree2rules.export.sql import Query
        from tree2rules.export.statistics import statistics_query

        query = Query(dialect, table, columns=columns or {}, name_case=name_case)
        return statistics_query(self.decider, query, target, positive)

    def explain(self, row: Data) -> "Explanation":
        """The rule that decides one row, with the row's value beside each condition."""
        from tree2rules.review.explain import Reasons, explain_row

        if (table := self.encoder.table(row)).n_rows != 1:
            raise DataError(f"explain takes one row, not {table.n_rows:,}")
        matrix = self.rules_encoder(table)
        reasons = Reasons(self.rule_set, table, matrix)
        return explain_row(self.rule_set, self.decider, reasons, self.evaluator(matrix).item())

    def unusual_values(self, data: Data) -> Sheet:
        """How many values are missing, or categories never seen, in each column that has any."""
        from tree2rules.review.explain import count_unusual, unusual_sheet

        return unusual_sheet(self.decider, count_unusual(self.decider, self.encoder(data)))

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

        return verify(self.decider, self.rule_set, engine, data, file, table, options)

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
        progress: Any = None,
    ) -> "Model":
        """Fewer, shorter rules: with the same outcomes or, given data, fitted to it afresh.

        The new model's `notes.simplification` reports what was gained and lost.
        """
        from tree2rules.learn.notes import Notes
        from tree2rules.rules.compile import compile_rules

        for name in (names := _rule_names(keep)):
            check_choice("rule", name, self.decider.answers.names)
        fitting = (max_rules, max_conditions, class_weight, positive, flag, cost)
        if data is None:
            from tree2rules.review.simplify import simplified_by_logic

            if any(option is not None for option in fitting):
                raise OptionError("a budget or weights would change outcomes, so they need data")
            rule_set, report = simplified_by_logic(self.rule_set, names)
            return Model(compile_rules(rule_set), rule_set, Notes(simplification=report))

        from tree2rules.data.examples import with_every_column
        from tree2rules.review.refitting import RefitOptions, refitted

        schema = self.decider.schema
        if self.written and is_trained_without_seal(self.written):  # it may have had --ignore
            schema = replace(schema, is_closed=True)
        examples = with_every_column(
            schema, self.rule_set.tested_features, data, target, weights, ignore
        )
        options = RefitOptions(names, *fitting, threads, progress)
        rule_set, notes = refitted(self.rule_set, self.decider, examples, options)
        left_out = [ignore] if isinstance(ignore, str) else ignore
        features = tuple(f for f in rule_set.schema.features if f.name not in left_out)
        rule_set = replace(rule_set, schema=replace(rule_set.schema, features=features))
        for caution in notes.cautions:
            notify(caution)
        return Model(compile_rules(rule_set), rule_set, notes)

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
        from tree2rules.learn.pruning.existing import prune_existing
        from tree2rules.learn.settings import Pruning

        self.require_counts()
        pruning = Pruning(method, alpha, confidence, max_leaves, min_leaf)
        decider, written, notes = prune_existing(
            self.decider, self.written, pruning, criterion, data, target, weights
        )
        written = written and as_learned(written, is_edited(self.rule_set))
        return Model(decider.without_untested_values(), written, notes)
