"""Which engine a URL or file names, and keeping its password out of messages."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from tree2rules.core.errors import EngineError

_SCHEMES = {
    "postgresql": "postgres",
    "postgres": "postgres",
    "mysql": "mysql",
    "mariadb": "mysql",
    "sc": "spark",
    "trino": "trino",
    "sqlite": "sqlite",
    "duckdb": "duckdb",
}


class Address(NamedTuple):
    """Only the engine is ever shown, since the rest may hold a password."""

    engine: str
    location: str = ""  # a URL or a file; none for an engine that runs in this process


def engine_of_file(path: Path) -> str | None:
    try:
        if not path.is_file():
            return None
        with path.open("rb") as file:
            start = file.read(16)
    except OSError:
        return None
    return (
        "sqlite" if start == b"SQLite format 3\0" else "duckdb" if start[8:12] == b"DUCK" else None
    )


def address_of(text: str) -> Address:
    scheme, separator, rest = text.partition("://")
    if not separator and re.fullmatch(r"\w+", text):
        return Address(text)
    if not separator and (engine := engine_of_file(Path(text))):
        return Address(engine, text)
    scheme = scheme.partition("+")[0]  # SQLAlchemy's URLs name a driver there
    if scheme not in _SCHEMES:
        raise EngineError(
            f"a database is a SQLite or DuckDB file, or a URL that starts with one of: "
            f"{'://, '.join(_SCHEMES)}://"
        )
    if scheme in ("sqlite", "duckdb"):
        return Address(scheme, rest.removeprefix("/"))
    return Address(_SCHEMES[scheme], f"{scheme}://{rest}")


def passwords_in(url: str) -> list[str]:
    found = re.findall(r"(?i)://?[^:/]*:(.*)@|(?:password|passwd|pwd|token)=([^&;\s]*)", url)
    return [
        text
        for pair in found
        for written in pair
        if written
        for text in (written, unquote(written))
    ]


def masked(text: str, passwords: Iterable[str]) -> str:
    for password in sorted(filter(None, passwords), key=len, reverse=True):
        # A path folds two slashes into one, and a quoted argument doubles its backslashes.
        for form in (password, re.sub("/+", "/", password), repr(password)[1:-1]):
            text = re.sub(rf"(?<![^\W_]){re.escape(form)}(?![^\W_])", "***", text)
    return text
