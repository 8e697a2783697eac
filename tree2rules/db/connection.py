"""What every engine offers: a temporary table of rows, and read-only queries."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import Any, ClassVar, NamedTuple

from tree2rules.core.errors import EngineError, Error
from tree2rules.db.urls import Address, masked, passwords_in

TEMPORARY_TABLE = "tree2rules_probes"
BATCH_ROWS = 20_000

Columns = Sequence[tuple[str, type]]  # each quoted name, with float, str, int or bool
Rows = Sequence[Sequence[Any]]


class Batch(NamedTuple):
    names: list[str]
    rows: Rows


class Connection:
    types: ClassVar[tuple[str, str, str, str]]  # for float, str, int and bool
    list_tables = ""  # a query for the names of the user's tables and views
    name_quote, has_schemas = '"', True
    handle: Any  # the driver's own connection

    def __init__(self, location: str) -> None:
        raise NotImplementedError

    def load(self, columns: Columns, rows: Rows) -> None:
        """Fill `TEMPORARY_TABLE`."""
        raise NotImplementedError

    def query(self, sql: str) -> Iterator[Batch]:
        """One statement, which can change nothing. There is always a first batch."""
        raise NotImplementedError

    def close(self) -> None:
        self.handle.close()

    def definitions(self, columns: Columns) -> str:
        names = dict(zip((float, str, int, bool), self.types, strict=True))
        return ", ".join(f"{name} {names[kind]}" for name, kind in columns)


def driver(module: str, extra: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        raise EngineError(f"this engine needs {module}: install the {extra} extra") from None


def batches_of(cursor: Any) -> Iterator[Batch]:
    rows = cursor.fetchmany(BATCH_ROWS)
    names = [column[0] for column in cursor.description]
    yield Batch(names, rows)
    while rows := cursor.fetchmany(BATCH_ROWS):
        yield Batch(names, rows)


def as_text(rows: Rows) -> list[list[str | None]]:
    """Text carries NaN, and the last digit of a float, through any driver."""
    return [[None if cell is None else str(cell) for cell in row] for row in rows]


@contextmanager
def engine_errors(address: Address) -> Iterator[None]:
    try:
        yield
    except Error:
        raise
    except Exception as error:  # each driver has its own family of errors
        message = " ".join(str(error).split("\n")[:2])
        # A driver that misreads the URL may quote any piece of the password, as a host or a port.
        whole = passwords_in(address.location)
        pieces = [piece for text in whole for piece in re.split(r"[@:/?#&=%,\s]", text)]
        raise EngineError(f"{address.engine}: {masked(message, whole + pieces)[:400]}") from None
