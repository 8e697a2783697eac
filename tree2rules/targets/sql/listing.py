"""SQL for the labels of the tests that a row passes."""

from tree2rules.core.errors import ExportError, option
from tree2rules.logic.reasons import Listing
from tree2rules.targets.lowering import tests_of
from tree2rules.targets.sql.cases import Arm, Sql
from tree2rules.targets.sql.stages import Stages

_JOINED_AT_ONCE = 100  # engines limit both a function's arguments and an expression's depth


def joined_labels(listing: Listing, sql: Sql, stages: Stages, positions: dict[str, int]) -> str:
    tests = [sql.test(tests_of(test, positions)) for test, _ in listing.tests]
    labels = [sql.literal(listing.separator + label) for _, label in listing.tests]
    nothing = sql.dialect.text("") if not sql.dialect.empty_text_is_null else "NULL"
    if listing.most is None:
        parts = [
            f"CASE WHEN {test} THEN {label} ELSE {nothing} END"
            for test, label in zip(tests, labels, strict=True)
        ]
    elif stages.is_inline:
        raise ExportError(f"the reasons of a sum need a statement. Give {option('table')}.")
    else:
        parts, previous = [], "-1"
        for _ in range(listing.most):  # each is the first test to pass after the one before
            arms = [
                Arm(0, f"{previous} < {n} AND ({test})", str(n)) for n, test in enumerate(tests)
            ]
            (previous,) = stages.named([sql.case([*arms, Arm(0, "", str(len(tests)))])])
            parts.append(sql.lookup(previous, [*labels, nothing]))
    opening, between = sql.dialect.concatenation
    while len(parts) > 1:
        runs = [
            parts[start : start + _JOINED_AT_ONCE]
            for start in range(0, len(parts), _JOINED_AT_ONCE)
        ]
        parts = [f"{opening}{between.join(run)})" if run[1:] else run[0] for run in runs]
    return sql.dialect.substring.format(parts[0], len(listing.separator) + 1, 1 << 20)
