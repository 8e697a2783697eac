"""A data file's name, and the options for reading it."""

import codecs
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tree2rules.core.errors import OptionError, option
from tree2rules.db.urls import Address, address_of, engine_of_file, masked, passwords_in
from tree2rules.files import PathLike


@dataclass(frozen=True, repr=False)
class File:
    """A data file or a database, with what cannot be told from it. The path "-" is stdin."""

    path: PathLike
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    sheet: str | None = None
    header: int | None = None  # its line, or 0 if there is none
    table: str | None = None
    query: str | None = None
    sample: int | None = None  # how many rows to draw

    def __post_init__(self) -> None:
        if self.separator and (len(self.separator.encode()) > 1 or self.separator in '"\r\n'):
            raise OptionError(f"the separator must be one ASCII character, not {self.separator!r}")
        if self.decimal not in (None, ".", ","):
            raise OptionError(f"the decimal mark must be '.' or ',', not {self.decimal!r}")
        if self.table and self.query:
            raise OptionError(f"give {option('table')} or {option('query')}, not both")
        for name, number, least in (("header", self.header, 0), ("sample", self.sample, 1)):
            if number is not None and not (isinstance(number, int) and number >= least):
                raise OptionError(f"the {name} must be a whole number from {least}, not {number!r}")
        try:
            "".encode(codecs.lookup(self.encoding or "utf-8").name)
        except LookupError:
            raise OptionError(f"unknown encoding {self.encoding!r}") from None

    def __str__(self) -> str:
        name = "standard input" if self.is_standard_input else os.fspath(self.path)
        return masked(name, passwords_in(name)) if "://" in name else name

    def __repr__(self) -> str:
        return f"File({str(self)!r})"

    @cached_property
    def database(self) -> Address | None:
        name = os.fspath(self.path)
        if "://" in name:
            return address_of(name)
        engine = engine_of_file(Path(name))
        return Address(engine, name) if engine else None

    @property
    def is_standard_input(self) -> bool:
        return self.path == "-"

    @property
    def ending(self) -> str:
        return Path(os.fspath(self.path).lower().removesuffix(".gz")).suffix
