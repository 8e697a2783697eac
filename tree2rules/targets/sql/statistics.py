"""A query that takes each rule's counts, or its drift, inside the database."""

from dataclasses import replace
from typing import Any

import numpy as np

from tree2rules.core.condition import Categories
from tree2rules.core.errors import OptionError
from tree2rules.core.predictor import Predictor
from tree2rules.core.router import Router
from tree2rules.core.schema import Feature
from tree2rules.language.notation import Notation
from tree2rules.logic.bins import EMPTY_BIN, bins_of
from tree2rules.rendering import render
from tree2rules.targets.sql.cases import Sql
from tree2rules.targets.sql.query import Query, check_names


def statistics_query(predictor: Predictor, query: Query, target: str | None, positive: Any) -> str:
    """A row for each rule that decides any. Rows without a target are left out."""
    if not query.table:
        raise OptionError("a query for statistics needs the name of a table")
    schema, classes = predictor.schema, predictor.schema.target.classes
    if classes and positive is not None:
        positive = next((c for c in classes if str(c).lower() == str(positive).lower()), positive)
        classes = tuple(dict.fromkeys([*classes, positive]))
    truth, position = (
        Feature(target or schema.target.name, not classes, classes),
        len(schema.features),
    )
    wider = replace(schema, features=(*schema.features, truth))
    sql = Sql(wider, [*predictor.used_features, position], query)
    names = [f"n_{label}" for label in classes]
    check_names([*names, "n_rows"])
    tests = [sql.member(position, Categories(frozenset([c]), False, False)).text for c in classes]
    wanted = predictor.outcomes if positive is None else [positive] * len(predictor.outcomes)
    return render(
        "statistics.sql.j2",
        q=query.quoted,
        table=query.qualified(query.table),
        alias=sql.alias,
        case=render(
            "case.sql.j2",
            arms=sql.checked(sql.nested_arms(predictor.router, np.arange(len(wanted)))),
        ).rstrip(),
        has_target=sql.is_missing(position, False).text,
        value=None if classes else sql.number(position),
        classes=list(zip(names, tests, strict=True)),
        names=[sql.literal(name) for name in predictor.values.names],
        outcomes=[sql.literal(outcome) for outcome in predictor.outcomes],
        hits=[query.quoted(f"n_{label}") for label in wanted if classes],
        one=sql.literal(1.0),
    )


def drift_query(predictor: Predictor, query: Query, by: str) -> str:
    """Each period's shares and PSI against the first. A column ending in :month goes by month."""
    schema, name = predictor.schema, by.removesuffix(":month")
    sql = Sql(schema, predictor.used_features, query)
    period = sql.dialect.name(query.columns.get(name) or query.cased(name))
    if name != by or (name in schema.positions and schema[name].is_date):
        period = sql.dialect.substring.format(
            sql.dialect.as_text.format(sql.dialect.as_date.format(period)), 1, 7
        )
    subjects = [("(rules)", predictor.router, list(predictor.values.names))]
    for position in predictor.used_features:
        bins = bins_of(predictor, position)
        labels = [*map(Notation(schema).line, bins), "otherwise"]
        subjects.append(
            (schema.features[position].name, Router.of_list(schema.features, bins), labels)
        )
    return render(
        "drift.sql.j2",
        q=query.quoted,
        table=query.qualified(query.table or ""),
        alias=sql.alias,
        period=period,
        subjects=[
            (
                sql.literal(subject),
                sql.case(sql.checked(sql.nested_arms(router, np.array(labels, object), 3))),
            )
            for subject, router, labels in subjects
        ],
        empty=sql.literal(EMPTY_BIN),
        one=sql.literal(1.0),
        logarithm=sql.dialect.logarithm,
    )
