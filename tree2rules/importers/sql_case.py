"""`from_sql`: a CASE expression, or a SELECT of one, as ordered rules."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import sqlglot
from sqlglot import exp

from tree2rules.core.errors import Problem, RuleError, check_choice, notify
from tree2rules.core.rule import ELSE, Rule, RuleSet, Test, all_of, lone_clause, negate
from tree2rules.core.schema import Schema, Target
from tree2rules.importers.sql_columns import Columns, Date
from tree2rules.importers.sql_guards import is_number_check, rejoined, unwrapped
from tree2rules.importers.sql_logic import Logic, Unreadable, arms_of
from tree2rules.language.booleans import two_valued_rules
from tree2rules.language.rule_text import RuleText
from tree2rules.logic.search import Search, Undecided
from tree2rules.targets.sql.dialects import DIALECTS

NO_RESULT = "NULL"  # the outcome of rows for which the SQL has none
_NAMED_DIALECT = re.compile(r"(?im)^\s*--\s*dialect:\s*(\w+)")
# Tried in turn if none is named. Those that ignore letter case come late.
_LIKELY = (
    "postgres",
    "duckdb",
    "sqlite",
    "spark",
    "mysql",
    "sqlserver",
    "bigquery",
    "clickhouse",
    "snowflake",
)


def rules_of_sql(source: RuleText, dialect: str | None, target: str | None) -> RuleSet:
    if dialect is None and (named := _NAMED_DIALECT.search(source.text)):
        dialect = named[1].lower()
    if dialect is not None:
        check_choice("dialect", dialect, DIALECTS)
        return _Query(source, dialect).rule_set(target)
    errors = []
    for guess in ("mysql",) * ("_utf8mb4" in source.text) + _LIKELY:
        try:
            return _Query(source, guess).rule_set(target)
        except RuleError as error:
            errors.append(error)
    raise max(errors, key=lambda error: max(problem.line for problem in error.problems))


def _line_of(node: Any) -> int:
    parts = node.walk(bfs=False) if node is not None else ()
    return next((part.meta["line"] for part in parts if part._meta and "line" in part.meta), 1)


class _Query:
    def __init__(self, source: RuleText, dialect: str) -> None:
        self._source, self._dialect = source, dialect
        self._reader = {"sqlserver": "tsql"}.get(dialect, dialect)
        try:
            statements = [
                s
                for s in sqlglot.parse(source.text, self._reader)
                if s and not isinstance(s, exp.Semicolon)
            ]
        except sqlglot.ParseError as error:
            found = error.errors[0] if error.errors else {}
            why = re.sub(
                r" for <class.*| but got <Token.*", "", str(found.get("description") or error)
            )
            raise self._error(found.get("line") or 1, f"this is not SQL: {why}") from None
        except (sqlglot.TokenError, RecursionError) as error:
            raise self._error(1, f"this is not SQL: {str(error)[:100]}") from None
        if len(statements) != 1:
            raise self._error(1, "give one CASE expression, or one SELECT of it")
        self._statement: Any = statements[0]
        # Our own exports state each comparison's collation, so they need nothing assumed.
        is_ours = "N'|'" in source.text or "USING utf8mb4" in source.text
        columns = Columns(ignores_case=dialect in ("mysql", "sqlserver") and not is_ours)
        self._logic = Logic(dialect, columns, self._lateral_names())

    def _error(self, line: int, message: str) -> RuleError:
        return self._source.error([Problem(message, line, 0)])

    def _lateral_names(self) -> dict[tuple[str, str], Any]:
        if not isinstance(self._statement, exp.Query | exp.Create):
            return {}
        select = self._statement.find(exp.Select)
        joined = (join.this for join in select.args.get("joins") or ()) if select else ()
        return {
            (lateral.alias, item.alias): item.this
            for lateral in joined
            if isinstance(lateral, exp.Lateral) and isinstance(lateral.this, exp.Subquery)
            for item in lateral.this.this.expressions
        }

    def _decision(self, target: str | None) -> tuple[Any, str]:
        """The expression, and the name of its column."""
        items = [self._statement]
        if isinstance(self._statement, exp.Query | exp.Create):
            if isinstance(query := self._statement.find(exp.Query), exp.SetOperation) or not query:
                raise self._error(1, "give one SELECT, without UNION")
            items = [item for item in query.selects if item.find(exp.Case, exp.If)]
            items = [item for item in items if item.alias == (target or "prediction")] or items
        if len(items) != 1:
            raise self._error(1, f"the SELECT has {len(items)} CASE columns. Keep only one.")
        return items[0].unalias(), target or items[0].alias or "prediction"

    def _leaves(self, node: Any, path: Test, line: int) -> Iterator[Rule]:
        while isinstance(node, exp.Paren | exp.Collate):
            node = node.this
        node = rejoined(node)
        if (arms := arms_of(node)) is None or unwrapped(node, self._dialect):
            if isinstance(outcome := self._logic.constant(node), Date):
                raise Unreadable(node, "an outcome cannot be a date")
            yield Rule("", path, outcome, line=line)
            return
        for asked, value in arms:
            if is_number_check(asked, value):
                continue
            test = () if asked is None else self._logic.where(asked)
            if test is None:
                notify(f"{self._source.filename}:{_line_of(asked)}: this WHEN is never true")
                continue
            line = max(line, _line_of(asked or value))
            yield from self._leaves(value, all_of(path + test), line)
            # Saying what has failed keeps the leaves of a tree apart. Their order says it anyway.
            if lone_clause(test) and (path or arms_of(value)):
                path = all_of(path + negate(test))

    def _rules(self, node: Any) -> list[Rule]:
        columns = self._logic.columns
        try:
            rules = list(self._leaves(node, (), 1))
            if columns.has_guessed:
                columns.is_settled = True
                rules = list(self._leaves(node, (), 1))
        except Unreadable as error:
            shown = error.node.sql(self._reader)[:80]
            raise self._error(_line_of(error.node), f"cannot read {shown}: {error.why}") from None
        except RecursionError:
            raise self._error(1, "this is nested too deeply") from None
        return rules

    def rule_set(self, target: str | None) -> RuleSet:
        node, name = self._decision(target)
        rules = self._with_visible_nulls(self._rules(node))
        types = {type(rule.outcome) for rule in rules}
        if len(types) > 1 and types != {int, float}:
            raise self._error(rules[-1].line, "the outcomes must be all text or all numbers")
        classes: Any = () if float in types else tuple(sorted({rule.outcome for rule in rules}))
        rules = [
            replace(rule, name=str(n), outcome=rule.outcome if classes else float(rule.outcome))
            for n, rule in enumerate(rules, 1)
        ]
        if not rules[-1].conditions:
            rules[-1] = replace(rules[-1], name=ELSE)
        if self._logic.divides:
            notify(
                f"{self._source.filename}: / is read as a division of floats, with NULL for a zero "
                "divisor. Some engines cut the fraction off whole numbers, and DuckDB "
                "gives infinity."
            )
        schema = Schema(self._logic.columns.features(), Target(name, classes))
        return two_valued_rules(RuleSet(schema, tuple(rules)))

    def _with_visible_nulls(self, rules: list[Rule]) -> list[Rule]:
        """A CASE without ELSE gives NULL. That is kept, as an outcome, if any row can get there."""
        kept: list[Rule] = []
        for rule in rules:
            with suppress(Undecided):
                earlier = (other.conditions for other in kept)
                if rule.outcome is None and Search().region({}, rule.conditions, earlier) is None:
                    continue
            kept.append(rule)
        if not (nulls := [rule for rule in kept if rule.outcome is None]):
            return kept
        notify(
            f"{self._source.filename}:{nulls[0].line}: some rows get NULL, as from a CASE without "
            f"ELSE. The rules give them the text {NO_RESULT}, so every outcome is text."
        )
        return [
            replace(r, outcome=NO_RESULT if r.outcome is None else str(r.outcome)) for r in kept
        ]
