"""A query that takes each rule's counts inside the database."""

from dataclasses import replace
from typing import Any

import numpy as np

from tree2rules.core.condition import Categories
from tree2rules.core.errors import OptionError
from tree2rules.core.predictor import Predictor
from tree2rules.core.schema import Feature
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
