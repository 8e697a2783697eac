"""`verify`: what the model says of each probe row, against what each export says."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from tree2rules.core.errors import EngineError, OptionError, check_choice, option
from tree2rules.core.outputs import output_kinds
from tree2rules.core.rule import Row
from tree2rules.data.encode import Encoder
from tree2rules.data.inputs import Data
from tree2rules.data.table import Columns, Table
from tree2rules.db.engines import ENGINES
from tree2rules.db.urls import Address, address_of
from tree2rules.files import PathLike, read_text
from tree2rules.kinds.cells import plain
from tree2rules.language.notation import row_text
from tree2rules.logic.parts import ModelParts
from tree2rules.logic.probes import probe_rows
from tree2rules.logic.reasons import LISTED_OUTPUTS
from tree2rules.logic.unknown import with_unknown
from tree2rules.reports import Report, ReportTable
from tree2rules.targets.sql.query import Query
from tree2rules.targets.table import export, format_of
from tree2rules.verify import sql_trials
from tree2rules.verify.answers import Answered, Judge
from tree2rules.verify.columns import misread_columns
from tree2rules.verify.interpreters import TRIALS, run_program
from tree2rules.verify.rows import users_rows

_MOST_SHOWN = 10


@dataclass(frozen=True, repr=False)
class Verification(Report):
    ok: bool
    engines: ReportTable
    differences: ReportTable  # the first few for each engine
    columns: ReportTable  # those that an engine reads otherwise than the model does
    n_rules: int
    unreached: list[str]  # rules that no row reached: they cannot fire, or no row was found

    def parts(self) -> list[ReportTable | str]:
        reached = (
            f"The rows reached {self.n_rules - len(self.unreached):,} of {self.n_rules:,} rules."
        )
        if self.unreached:
            reached += f" Not reached: {', '.join(self.unreached[:_MOST_SHOWN])}"
        verdict = "Every answer is the model's." if self.ok else "The answers differ."
        # A sum without overrides counts as one rule, which every row reaches.
        ending = f"{reached}\n{verdict}" if self.n_rules > 1 else verdict
        return [self.engines, self.differences, self.columns, ending]


def verify(
    model: ModelParts,
    engine: str | Sequence[str] | None,
    data: Data,
    file: PathLike | None,
    table: str | None,
    options: dict[str, Any],
) -> Verification:
    for name in options.keys() - {"layout", "prefix", "columns", "name_case", "outputs", "unknown"}:
        raise OptionError(f"verify has no option {name!r}")
    if (outcome := options.pop("unknown", None)) is not None:
        model = with_unknown(model, outcome)
    addresses = _addresses(engine, file)
    if table and not any(address.location or address.engine == "spark" for address in addresses):
        raise OptionError(
            f"a table needs its database: give a URL or a file with {option('engine')}"
        )
    verifier = _Verifier(model, data, read_text(file) if file else None, options)
    with ThreadPoolExecutor(1) as beside:  # programs run while the databases do
        languages = [address.engine for address in addresses if address.engine in TRIALS]
        programs = {name: beside.submit(verifier.program(name)) for name in languages}
        for address in addresses:
            if address.engine in programs:
                verifier.compare(address.engine, iter([programs[address.engine].result()]))
            else:
                verifier.try_database(address, table)
    return verifier.report()


def _addresses(engine: str | Sequence[str] | None, file: PathLike | None) -> list[Address]:
    usual = ["sqlite", "python"]
    if file is not None:
        check_choice("kind of export", language := format_of(file), ["sql", *TRIALS])
        usual = ["sqlite" if language == "sql" else language]
    given = [engine] if isinstance(engine, str | Path) else engine or usual
    addresses = [address_of(str(each)) for each in given]
    for name, _ in addresses:
        check_choice("engine", name, [*ENGINES, *TRIALS])
        if file is not None and name not in (ENGINES if usual == ["sqlite"] else usual):
            raise OptionError(f"{file} cannot run on {name}")
    return addresses


class _Verifier:
    """Runs exports on the probes and the user's rows, and collects what differs."""

    def __init__(
        self,
        model: ModelParts,
        data: Data,
        earlier: str | None,
        options: dict[str, Any],
    ) -> None:
        self._model, predictor, rule_set = model, model.predictor, model.rule_set
        schema, self._predictor, self._earlier = predictor.schema, predictor, earlier
        tested = sorted({*predictor.used_features, *rule_set.tested_features})
        self._tested = schema.columns_of(tested)
        # An earlier export may read features that the model no longer does.
        read = tested if earlier is None else range(len(schema.features))
        self._features = schema.columns_of(read)
        rows: list[Row] = probe_rows(predictor, [schema.features[position] for position in read])
        self._users = None if data is None else Encoder(schema.features, ()).table(data)
        if self._users is not None:
            rows += [{**rows[0], **row} for row in users_rows(predictor, self._tested, self._users)]
        names = [feature.name for feature in self._features]
        self._probes = Columns(names, [[row[name] for row in rows] for name in names], len(rows))
        kinds = ["prediction", "rule"] + ["probability"] * model.has_probabilities
        kinds += ["score"] * (predictor.sum is not None)
        kinds += [
            kind for kind in output_kinds(options.pop("outputs", "rule")) if kind in LISTED_OUTPUTS
        ]
        self._judge = Judge(model, kinds)
        query = Query(**{name: value for name, value in options.items() if name != "prefix"})
        prefix = options.get("prefix", "")
        self._sql = sql_trials.SqlExport(model, query, kinds, prefix, earlier)
        self._is_reached = np.zeros(len(predictor.values.names), np.bool_)
        self._totals: list[tuple[str, int, int, int]] = []
        self._differences: list[tuple[str, ...]] = []
        self._columns: list[tuple[str, str, str]] = []

    def report(self) -> Verification:
        names = self._predictor.values.names
        unreached = np.flatnonzero(~self._is_reached).tolist()
        return Verification(
            not self._differences,
            ReportTable(("engine", "rows", "agree", "differ"), self._totals),
            ReportTable(("engine", "output", "model", "export", "row"), self._differences),
            ReportTable(("engine", "column", "what goes wrong"), self._columns),
            len(names),
            [names[index] for index in unreached],
        )

    def program(self, language: str) -> Callable[[], Answered]:
        """A call that runs the export on the probes."""
        listed = [kind for kind in self._sql.kinds if kind in LISTED_OUTPUTS]
        source = self._earlier or export(
            self._model, language, **{"outputs": listed} if listed else {}
        )
        return partial(run_program, language, source, self._model, self._probes, self._sql.kinds)

    def try_database(self, address: Address, table: str | None) -> None:
        name, users = address.engine, self._users
        features = self._tested
        if table and (address.location or name == "spark"):  # a reader may have no temporary tables
            self._try_real(
                f"{name}, table {table}", sql_trials.OnRealTable(address, features, table)
            )
            return
        self.compare(name, sql_trials.OnRows(address, self._features, self._probes).run(self._sql))
        if users is None or not users.n_rows or not features:
            return
        if self._earlier is not None:
            features = [feature for feature in self._features if feature.name in users.names]
        if name == "sqlite" and users.is_text:
            trial = sql_trials.OnImportedText(Address(name), features, users)
            self._try_real(f"{name}, after .import", trial)
        elif name == "duckdb" and users.is_file:
            self._try_real(
                f"{name}, by its reader", sql_trials.OnLoadedFile(Address(name), features, users)
            )

    def _try_real(self, label: str, trial: sql_trials.SqlTrial) -> None:
        """Column types that were not ours to choose may mislead a query, or stop it."""
        try:
            if self.compare(label, trial.run(self._sql)):
                return
            failure = None
        except EngineError as error:
            failure = error
        misread = list(misread_columns(trial, self._sql))
        if failure and (
            not misread
            or (all(str(failure).endswith(why) for _, why in misread) and len(misread) > 1)
        ):
            raise failure
        if failure:
            self._differences.append((label, "", "", "the query stops", ""))
        self._columns += [(label, *column) for column in misread]

    def compare(self, label: str, batches: Iterator[Answered]) -> bool:
        """Returns whether all agree."""
        n_rows = n_wrong = 0
        for answered in batches:
            wrong, reached = self._judge.differences(answered)
            self._is_reached[reached] = True
            for row in list(wrong)[: max(_MOST_SHOWN - n_wrong, 0)]:
                self._differences.append((label, *wrong[row], self._described(answered.table, row)))
            n_rows, n_wrong = n_rows + answered.table.n_rows, n_wrong + len(wrong)
        self._totals.append((label, n_rows, n_rows - n_wrong, n_wrong))
        return not n_wrong

    def _described(self, table: Table, row: int) -> str:
        cells = table.row(row)
        return row_text({f.name: plain(cells[table.position(f.name)]) for f in self._tested})
