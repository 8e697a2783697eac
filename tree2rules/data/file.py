"""A data file's name, and the options for reading it."""

import codecs
import os
from dataclasses import dataclass
from pathlib import Path

from tree2rules.core.errors import OptionError
from tree2rules.files import PathLike


@dataclass(frozen=True)
class File:
    """A data file, with what cannot be told from the file itself. The path "-" is stdin."""

    path: PathLike
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None

    def __post_init__(self) -> None:
        if self.separator and (len(self.separator.encode()) > 1 or self.separator in '"\r\n'):
            raise OptionError(f"the separator must be one ASCII character, not {self.separator!r}")
        if self.decimal not in (None, ".", ","):
            raise OptionError(f"the decimal mark must be '.' or ',', not {self.decimal!r}")
        try:
            "".encode(codecs.lookup(self.encoding or "utf-8").name)
        except LookupError:
            raise OptionError(f"unknown encoding {self.encoding!r}") from None

    def __str__(self) -> str:
        return "standard input" if self.is_standard_input else os.fspath(self.path)

    @property
    def is_standard_input(self) -> bool:
        return self.path == "-"

    @property
    def ending(self) -> str:
        return Path(os.fspath(self.path).lower().removesuffix(".gz")).suffix
