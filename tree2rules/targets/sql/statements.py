"""A model as SQL: its outputs, and the statement around them."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tree2rules.core.errors import ExportError, OptionError
from tree2rules.core.outputs import Output, output_columns
from tree2rules.logic.parts import ModelParts
from tree2rules.logic.reasons import LISTED_OUTPUTS, Listing, listing_of
from tree2rules.rendering import render
from tree2rules.targets.sql.cases import Arm, Sql, cut_at_one_half
from tree2rules.targets.sql.dialects import DIALECTS
from tree2rules.targets.sql.listing import joined_labels
from tree2rules.targets.sql.query import Query, check_names
from tree2rules.targets.sql.stages import Stages
from tree2rules.targets.sql.sums import SumSql


def to_sql(
    model: ModelParts,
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
    query = Query(dialect, table, form, view, layout, columns or {}, name_case)
    return sql_of(
        model, output_columns(model.predictor, model.output_kinds(outputs), prefix), query
    )


def sql_of(model: ModelParts, outputs: Sequence[Output], query: Query) -> str:
    form, dialect = query.chosen_form, DIALECTS[query.dialect]
    selection = Selection(model, query, [output.kind for output in outputs])
    is_named = form != "expression" or len(outputs) > 1
    names = [output.name for output in outputs]
    check_names([*set(selection.sql.column_names), *(names if is_named else ())])
    columns = list(zip(selection.expressions(outputs), map(query.quoted, names), strict=True))
    source = "tree2rules_rows" if form == "dbt" else query.table and query.qualified(query.table)
    tables, own_columns, from_clause = selection.stages.statement(source or "")
    text = render(
        "query.sql.j2",
        form=form,
        columns=columns,
        view=query.quoted_view if form == "view" else "",
        tables=tables,
        own_columns=own_columns,
        from_clause=from_clause,
    )
    if form == "dbt":
        text = _dbt_model(text, query.table or "")
    most = dialect.max_view_characters if form == "view" else dialect.max_characters
    if len(text) > most:
        raise ExportError(
            f"{query.dialect} takes {most:,} characters at most in a {form}, and this one has "
            f"{len(text):,}. Prune the model, or ask for fewer outputs."
        )
    if (advice := dialect.advice) and len(text.encode()) > advice[0]:
        text = f"-- {advice[1]}\n{text}"
    return text


class Selection:
    """An expression for each output. In a statement, they share one match and one sum."""

    def __init__(self, model: ModelParts, query: Query, kinds: Sequence[str]) -> None:
        self._model, self._is_flat = model, query.layout == "flat"
        predictor, dialect = model.predictor, DIALECTS[query.dialect]
        is_statement, total = query.chosen_form != "expression", predictor.sum
        is_staged = is_statement and (len(kinds) > 1 or total is not None)
        cleans = is_statement and dialect.states_guards_once and total is None
        used = model.rule_set.tested_features if self._is_flat else model.features_for(kinds)
        # SQLite's join brings columns such as `type` and `id`, which a bare name might mean.
        qualifies = cleans or (is_staged and dialect.staging == "json_each")
        self.sql = Sql(predictor.schema, used, query, cut_at_one_half(predictor), qualifies)
        self.stages = stages = Stages(dialect, self.sql.row_name, not is_staged)
        if cleans:
            self.sql = self.sql.prepared(lambda inputs: stages.inputs(inputs, is_copied=True))
        self._sum = SumSql(predictor, self.sql, stages) if total else None

    def _case(self, values: NDArray[Any]) -> str:
        sql, model = self.sql, self._model
        if self._is_flat:
            return sql.case(sql.checked(sql.flat_arms(model.rule_set, values)))
        used_depth = 0 if self.stages.is_inline else 1
        return sql.case(sql.checked(sql.nested_arms(model.predictor.router, values, used_depth)))

    @cached_property
    def slot(self) -> str:
        return self.stages.named([self._case(np.arange(len(self._model.predictor.outcomes)))])[0]

    def _by_slot(self, values: NDArray[Any]) -> str:
        if self.stages.is_inline or len(values) == 1:
            return self._case(values)
        return self.sql.lookup(self.slot, list(map(self.sql.literal, values.tolist())))

    def expressions(self, outputs: Sequence[Output]) -> list[str]:
        summed = {}
        for kind in dict.fromkeys(output.kind for output in outputs if self._sum):
            summed[kind] = iter(self._summed(kind))
        expressions = []
        for _, values, kind in outputs:
            text = next(summed[kind], None) if summed else None
            if kind in LISTED_OUTPUTS:
                text = self._listed(listing_of(self._model, kind))
            elif text is None:
                text = self._by_slot(values)
            elif kind != "score" and len(values) > 1:
                overridden = self.sql.lookup(
                    self.slot, [*map(self.sql.literal, values[:-1].tolist())]
                )
                text = (
                    f"CASE WHEN {self.slot} < {len(values) - 1} THEN {overridden} ELSE {text} END"
                )
            is_text = values.dtype == object
            expressions.append(self.sql.dialect.text_result.format(text) if is_text else text)
        return expressions

    def _listed(self, listing: Listing) -> str:
        if not listing.tests:
            return self._by_slot(listing.slot_texts)
        labels = joined_labels(
            listing, self.sql, self.stages, self._model.predictor.schema.positions
        )
        if listing.by_slot[0] is None:
            return self.sql.case(self.sql.checked([Arm(0, "", labels)], always=True))
        last = len(listing.by_slot) - 1
        return (
            f"CASE WHEN {self.slot} < {last} THEN {self._by_slot(listing.slot_texts)} ELSE "
            f"{labels} END"
        )

    def _summed(self, kind: str) -> list[str]:
        """What the sum gives for each output of a kind; nothing, if only the slot matters."""
        assert self._sum is not None
        if kind == "prediction":
            return [self._sum.prediction()]
        if kind == "probability":
            return self._sum.probabilities()
        return self._sum.scores if kind == "score" else []


def _dbt_model(select: str, table: str) -> str:
    """dbt renders the file with Jinja, so braces in names and values must not start a tag."""
    parts = table.split(".")
    if len(parts) > 2 or not all(re.fullmatch(r"[\w-]+", part) for part in parts):
        raise OptionError(f"a dbt table is a model's name or source.table, not {table!r}")
    source = f"{'ref' if len(parts) == 1 else 'source'}({', '.join(map(repr, parts))})"
    select = re.sub(r"\{(?=[{%#])", "{{ '{' }}", select)
    # Under --empty, dbt puts a subquery with its own alias in place of the source.
    rows = f"WITH tree2rules_rows AS (SELECT *\nFROM {{{{ {source} }}}})"
    return (
        f"{rows},{select.removeprefix('WITH')}"
        if select.startswith("WITH")
        else f"{rows}\n{select}"
    )
