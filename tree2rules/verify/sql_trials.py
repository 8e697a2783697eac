"""Running a model's SQL on a table, beside the model itself."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tree2rules.core.errors import EngineError, OptionError
from tree2rules.core.outputs import output_columns
from tree2rules.core.schema import Feature
from tree2rules.data.table import Columns, Table
from tree2rules.db.connection import TEMPORARY_TABLE, Connection
from tree2rules.db.embedded import DuckDb
from tree2rules.db.engines import connected
from tree2rules.db.urls import Address
from tree2rules.kinds.cells import plain
from tree2rules.logic.parts import ModelParts
from tree2rules.targets.sql.dialects import DIALECTS
from tree2rules.targets.sql.query import Query
from tree2rules.targets.sql.statements import sql_of
from tree2rules.verify.answers import Answered

_ROW_NUMBER = "tree2rules_row"
_PLACEHOLDER = "tree2rules_table"
_COMMENTS = r"(?:--.*\n|\s)*"
_SOURCE = re.compile(
    r"""(?im)^\s*FROM\s+(?!tree2rules_)((?:"[^"]*"|`[^`]*`|\[[^\]]*\]|\{\{.*?\}\}|[\w.&])+)"""
)


@dataclass(frozen=True)
class SqlExport:
    """A model's SQL, or the text of an earlier export of it."""

    model: ModelParts
    query: Query
    kinds: Sequence[str]
    prefix: str = ""
    earlier: str | None = None

    def column(self, feature: Feature) -> str:
        return self.query.columns.get(feature.name) or self.query.cased(feature.name)

    def statement(self, dialect: str, table: str) -> tuple[str, dict[str, str]]:
        """A SELECT on the table, and the quoted name of each output that it has."""
        query = replace(self.query, dialect=dialect, table=_PLACEHOLDER, form="select")
        outputs = output_columns(self.model.predictor, self.kinds)
        if self.earlier is None:
            # Numbered, so that no name of a class or feature can stand in the way.
            named = [each._replace(name=f"answer_{n}_") for n, each in enumerate(outputs)]
            text = sql_of(self.model, named, query).replace(query.qualified(_PLACEHOLDER), table)
            return text, {a.name: query.quoted(b.name) for a, b in zip(outputs, named, strict=True)}
        text = self.earlier.strip().removesuffix(";")
        names = {output.name: query.quoted(self.prefix + output.name) for output in outputs}
        names = {name: quoted for name, quoted in names.items() if f"AS {quoted}" in text}
        if re.match(rf"(?i){_COMMENTS}(SELECT|WITH|CREATE)\s", text):
            if not names or not (sources := list(_SOURCE.finditer(text))):
                raise OptionError(
                    "verify reads a bare expression, or a statement with SELECT t.*, an output "
                    "of the model, and FROM at the start of a line"
                )
            text = text[: sources[-1].start(1)] + table + text[sources[-1].end(1) :]
            text = text.replace("{{ '{' }}", "{") if "{{" in sources[-1][1] else text
            return re.sub(rf"(?i)\A{_COMMENTS}CREATE\s[\s\S]*?\sAS\s", "", text), names
        if not names:
            text, names = f"{text}\nAS answer_", {"prediction": "answer_"}
        return f"SELECT t.*,\n{text}\nFROM {table} t", names


class SqlTrial:
    """Rows in an engine, on which any export can be run."""

    def __init__(self, address: Address, features: Sequence[Feature]) -> None:
        self.address, self.features = address, features
        self.dialect = DIALECTS[address.engine]

    def run(self, export: SqlExport) -> Iterator[Answered]:
        raise NotImplementedError

    def _select(
        self, columns: Sequence[str], export: SqlExport, table: str
    ) -> tuple[str, list[str]]:
        """A query for the columns and then the outputs, and the names of those outputs."""
        statement, names = export.statement(self.address.engine, table)
        selected = ", ".join([*columns, *names.values()])
        alias = self.dialect.table_alias.format("tree2rules_scored")
        return f"SELECT {selected} FROM (\n{statement}\n) {alias}", list(names)


class OnRows(SqlTrial):
    """Typed rows, in a temporary table."""

    def __init__(self, address: Address, features: Sequence[Feature], table: Table) -> None:
        super().__init__(address, features)
        self.table = table

    def cells(self, feature: Feature) -> tuple[type, list[Any]]:
        """NaN stays, as a case of its own."""
        assert isinstance(self.table, Columns)
        return feature.cell_type, list(self.table.column(self.table.position(feature.name)))

    def load(self, connection: Connection, export: SqlExport) -> None:
        typed = [(int, list(range(self.table.n_rows))), *map(self.cells, self.features)]
        names = [_ROW_NUMBER, *(self.dialect.name(export.column(f)) for f in self.features)]
        columns = [(name, kind) for name, (kind, _) in zip(names, typed, strict=True)]
        connection.load(columns, list(zip(*(cells for _, cells in typed), strict=True)))

    def run(self, export: SqlExport) -> Iterator[Answered]:
        select, outputs = self._select([_ROW_NUMBER], export, TEMPORARY_TABLE)
        with connected(self.address) as connection:
            self.load(connection, export)
            batches = list(connection.query(select))
        rows = sorted((row for batch in batches for row in batch.rows), key=lambda row: row[0])
        if [row[0] for row in rows] != list(range(self.table.n_rows)):
            raise EngineError(f"{self.address.engine}: the query does not return each row once")
        yield Answered(self.table, outputs, list(zip(*rows, strict=True))[1:])


class OnImportedText(OnRows):
    """A text file as SQLite's .import leaves it: every cell is text, and an empty one is ''."""

    def cells(self, feature: Feature) -> tuple[type, list[Any]]:
        values, codes = self.table.distinct(self.table.position(feature.name))
        return str, [values[code] or "" for code in codes.tolist()]


class OnLoadedFile(OnRows):
    """A file's columns, with the types that DuckDB's readers give them."""

    def load(self, connection: Connection, export: SqlExport) -> None:
        import polars as pl

        from tree2rules.data.frames import PolarsTable

        assert isinstance(connection, DuckDb) and isinstance(self.table, PolarsTable)
        columns = {
            export.column(feature): self.table.frame.to_series(self.table.position(feature.name))
            for feature in self.features
        }
        frame = pl.DataFrame({_ROW_NUMBER: range(self.table.n_rows), **columns})
        with tempfile.TemporaryDirectory() as folder:
            if self.table.is_text:
                frame.write_csv(path := Path(folder, "rows.csv"))
            else:
                frame.write_parquet(path := Path(folder, "rows.parquet"))
            connection.load_file(path)


class OnRealTable(SqlTrial):
    """The user's own table. Each row's cells are fetched with its answers."""

    def __init__(self, address: Address, features: Sequence[Feature], name: str) -> None:
        super().__init__(address, features)
        self._name = name

    def run(self, export: SqlExport) -> Iterator[Answered]:
        features = [f for f in self.features if f.name in export.model.predictor.schema.positions]
        columns = [
            (self.dialect.fetched_number if feature.cell_type is float else "{0}").format(
                self.dialect.name(export.column(feature))
            )
            + f" AS tree2rules_cell_{position}"
            for position, feature in enumerate(features)
        ]
        table = replace(export.query, dialect=self.address.engine).qualified(self._name)
        select, outputs = self._select(columns, export, table)
        with connected(self.address) as connection:
            for names, rows in connection.query(select):
                fetched = list(zip(*rows, strict=True)) or [()] * len(names)
                cells = list(map(_as_the_model_takes, features, fetched))
                batch = Columns([feature.name for feature in features], cells, len(rows))
                batch.origin = f"table {self._name}"
                yield Answered(batch, outputs, fetched[len(features) :])


def _as_the_model_takes(feature: Feature, cells: Sequence[Any]) -> list[Any]:
    """The SQL casts a column of categories to text, whatever its type. A BIT comes as bytes."""
    if feature.kind in ("text", "ordered"):
        return [cell if plain(cell) is None or type(cell) is bool else str(cell) for cell in cells]
    return [int.from_bytes(cell) if type(cell) is bytes else cell for cell in cells]
