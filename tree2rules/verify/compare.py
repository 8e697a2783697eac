"""`verify`: what the model says of each probe row, against what each export says."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from tree2rules.core.decider import Decider
from tree2rules.core.errors import EngineError, Notice, OptionError, check_choice
from tree2rules.core.evaluator import evaluator_of
from tree2rules.core.files import PathLike, read_text
from tree2rules.core.outputs import Output, output_columns
from tree2rules.core.rule import Row, RuleSet
from tree2rules.core.sheet import Report, Sheet
from tree2rules.data.cells import plain
from tree2rules.data.encode import Encoder
from tree2rules.data.source import Data
from tree2rules.export.dialects import DIALECTS
from tree2rules.export.javascript import to_javascript
from tree2rules.export.python import to_python
from tree2rules.export.sql import Query, to_sql
from tree2rules.rules.notation import row_text
from tree2rules.rules.probes import probe_rows
from tree2rules.verify.databases import DATABASES, TABLE, Job, engine_errors, name_and_url
from tree2rules.verify.interpreters import ENDINGS, run_program
from tree2rules.verify.rows import users_rows

_MOST_SHOWN = 10
_ROW_NUMBER = "tree2rules_row"
_ENGINE_OF_ENDING = {".sql": "sqlite", ".py": "python", ".js": "javascript", ".mjs": "javascript"}
_STATEMENT = re.compile(
    r"(?:--.*\n|\s)*(?:CREATE\s[\s\S]*?\sAS\s+)?SELECT\s+t\.\*,([\s\S]*)\sFROM\s[\s\S]*", re.I
)


@dataclass(frozen=True, repr=False)
class Verification(Report):
    ok: bool
    engines: Sheet
    differences: Sheet  # the first few for each engine
    n_rules: int
    unreached: list[str]  # rules that no row reached: they cannot fire, or no row was found

    def parts(self) -> list[Sheet | str]:
        reached = (
            f"The rows reached {self.n_rules - len(self.unreached):,} of {self.n_rules:,} rules."
        )
        if self.unreached:
            reached += f" Not reached: {', '.join(self.unreached[:_MOST_SHOWN])}"
        verdict = "Every answer is the model's." if self.ok else "The answers differ."
        return [self.engines, self.differences, f"{reached}\n{verdict}"]


def verify(
    decider: Decider,
    rule_set: RuleSet,
    engine: str | Sequence[str] | None,
    data: Data,
    file: PathLike | None,
    options: dict[str, Any],
) -> Verification:
    for name in options.keys() - {"layout", "prefix", "columns", "name_case"}:
        raise OptionError(f"verify has no option {name!r}")
    engines = _engines(engine, file)
    trial = _Trial(decider, rule_set, data, file and read_text(file), options)
    totals, differences = [], []
    for name, url in engines:
        answers = trial.in_program(name) if name in ENDINGS else trial.in_database(name, url)
        wrong: dict[int, tuple[Any, ...]] = {}
        for output, given in answers:
            expected = output.values[trial.reached].tolist()
            for row, (ours, theirs) in enumerate(zip(expected, given, strict=True)):
                if ours != theirs:
                    wrong.setdefault(row, (output.name, str(ours), str(theirs)))
        totals.append((name, len(trial.rows), len(trial.rows) - len(wrong), len(wrong)))
        differences += [(name, *wrong[row], trial.described(row)) for row in [*wrong][:_MOST_SHOWN]]
    names = decider.answers.names
    return Verification(
        not differences,
        Sheet(("engine", "rows", "agree", "differ"), totals),
        Sheet(("engine", "output", "model", "export", "row"), differences),
        len(names),
        [names[index] for index in np.setdiff1d(range(len(names)), trial.reached)],
    )


def _engines(engine: str | Sequence[str] | None, file: PathLike | None) -> list[tuple[str, str]]:
    usual = ["sqlite", "python"]
    if file is not None:
        check_choice("ending", Path(file).suffix.lower(), _ENGINE_OF_ENDING)
        usual = [_ENGINE_OF_ENDING[Path(file).suffix.lower()]]
    engines = [
        name_and_url(own) for own in ([engine] if isinstance(engine, str) else engine or usual)
    ]
    for name, _ in engines:
        check_choice("engine", name, [*DATABASES, *ENDINGS])
        if file is not None and name not in (DATABASES if usual == ["sqlite"] else usual):
            raise OptionError(f"{file} cannot run on {name}")
    return engines


class _Trial:
    """The rows, the model's answers to them, and ways to get an export's."""

    def __init__(
        self, decider: Decider, rule_set: RuleSet, data: Data, source: Any, options: dict[str, Any]
    ) -> None:
        self._decider, self._rule_set, self._source = decider, rule_set, source
        self._prefix = options.get("prefix", "")
        self._query = Query(**{name: own for name, own in options.items() if name != "prefix"})
        schema = decider.schema
        tested = sorted({*decider.used_features, *rule_set.tested_features})
        # An earlier export may read features that the model no longer does.
        self._features = [schema.features[n] for n in tested] if source is None else schema.features
        self.rows: list[Row] = probe_rows(decider, self._features)
        if data is not None:
            self.rows += [
                {**self.rows[0], **row}
                for row in users_rows(decider, [schema.features[n] for n in tested], data)
            ]
        with warnings.catch_warnings(action="ignore", category=Notice):
            matrix = Encoder(schema.features, decider.used_features)(self.rows)
        self.reached = evaluator_of(decider)(matrix)
        self._classes = () if rule_set.stale else schema.target.classes
        self._kinds = ["prediction", "rule", *(["probability"] if self._classes else [])]

    def described(self, row: int) -> str:
        return row_text({name: plain(value) for name, value in self.rows[row].items()})

    def in_program(self, language: str) -> list[tuple[Output, Sequence[Any]]]:
        export = to_python if language == "python" else to_javascript
        source = (
            export(self._decider, bool(self._classes)) if self._source is None else self._source
        )
        answers = run_program(language, source, self.rows, self._classes)
        outputs = output_columns(self._decider, self._kinds)
        return list(zip(outputs, zip(*answers, strict=True), strict=True))

    def in_database(self, name: str, url: str) -> list[tuple[Output, Sequence[Any]]]:
        query = replace(self._query, dialect=name)
        columns = [query.columns.get(f.name) or query.cased(f.name) for f in self._features]
        outputs = output_columns(self._decider, self._kinds, self._prefix)
        if self._source is None:
            # Numbered, so that no name of a class or feature can stand in the way.
            named = [Output(f"tree2rules_{n}", output.values) for n, output in enumerate(outputs)]
            flat = self._rule_set if query.layout == "flat" else None
            expressions = to_sql(self._decider, named, query, flat)
        else:
            expressions = _expressions_in(self._source)
        job = Job(
            [
                (_ROW_NUMBER, int),
                *zip(columns, (f.value_type for f in self._features), strict=True),
            ],
            [(number, *row.values()) for number, row in enumerate(self.rows)],
            f"SELECT {_ROW_NUMBER},\n{expressions}\nFROM {TABLE} {DIALECTS[name].alias}",
        )
        with engine_errors(name, url):
            (_, *names), rows = DATABASES[name](job, url)
        if sorted(row[0] for row in rows) != list(range(len(self.rows))):
            raise EngineError(f"{name}: the query does not return each row once")
        _, *answers = zip(*sorted(rows, key=lambda row: row[0]), strict=True)
        if self._source is None:
            return list(zip(outputs, answers, strict=True))
        by_name = {query.cased(output.name): output for output in outputs}
        if len(names) == 1 and names[0] not in by_name:
            return [(outputs[0], answers[0])]
        for unknown in set(names) - by_name.keys():
            raise OptionError(f"the file has an output {unknown[:60]!r}, which the model does not")
        return [(by_name[own], given) for own, given in zip(names, answers, strict=True)]


def _expressions_in(sql: str) -> str:
    """What an exported file selects. The rest of it, such as a CREATE VIEW, is never run."""
    sql = sql.strip().removesuffix(";")
    if statement := _STATEMENT.fullmatch(sql):
        is_dbt = "{{" in sql[statement.end(1) :]
        return statement[1].replace("{{ '{' }}", "{") if is_dbt else statement[1]
    if re.match(r"(?:--.*\n|\s)*(SELECT|WITH|CREATE)\s", sql, re.I):
        raise OptionError(
            "verify reads a bare expression, or a statement with SELECT t.*, ... FROM"
        )
    return sql
