"""A small table of results, which prints well and turns into a data frame."""

import html
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from wcwidth import wcswidth


def display_width(text: str) -> int:
    """Terminal cells taken by the text: Chinese characters take two."""
    return len(text) if text.isascii() else max(int(wcswidth(text)), 0)


def printable(text: str) -> str:
    """Users' text must not move the cursor or colour a terminal."""
    return text if text.isprintable() else repr(text)[1:-1]


class Figure(str):
    """A number that has been formatted already, and is still aligned as one."""


@dataclass(frozen=True)
class ReportTable:
    columns: Sequence[str]
    rows: Sequence[Sequence[Any]]
    title: str = ""
    formats: Mapping[str, str] = field(default_factory=dict)  # by column, as for format()

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return (dict(zip(self.columns, row, strict=True)) for row in self.rows)

    def __getitem__(self, column: str) -> list[Any]:
        return [row[column] for row in self]

    def to_dict(self) -> Any:
        """The rows as plain data that JSON can hold."""
        return plain_data(list(self))

    def to_frame(self) -> Any:
        """A polars data frame. Its `to_pandas()` gives a pandas one."""
        import polars as pl

        return pl.DataFrame({name: self[name] for name in self.columns}, strict=False)

    def cells(self) -> list[list[str]]:
        def shown(column: str, value: Any) -> str:
            if value is None or value != value:
                return ""
            if isinstance(value, float):
                return format(value, self.formats.get(column, ".6g"))
            return printable(str(value))

        return [[shown(*item) for item in row.items()] for row in self]

    def is_numeric(self, column: int) -> bool:
        return all(type(row[column]) in (int, float, Figure, type(None)) for row in self.rows)

    def __str__(self) -> str:
        lines = [[printable(name) for name in self.columns], *self.cells()]
        for column in range(len(self.columns)):
            widths = [display_width(line[column]) for line in lines]
            widest, to_the_right = max(widths), self.is_numeric(column)
            for line, width in zip(lines, widths, strict=True):
                space = " " * (widest - width)
                line[column] = space + line[column] if to_the_right else line[column] + space
        texts = ["  ".join(line).rstrip() for line in lines]
        return "\n".join([printable(self.title), *texts] if self.title else texts)

    __repr__ = __str__

    def _repr_html_(self) -> str:
        def row(cells: Sequence[str], tag: str) -> str:
            return "<tr>" + "".join(f"<{tag}>{html.escape(c)}</{tag}>" for c in cells) + "</tr>"

        body = "".join(row(cells, "td") for cells in self.cells())
        caption = f"<caption>{html.escape(self.title)}</caption>"
        return f"<table>{caption}{row(self.columns, 'th')}{body}</table>"


class Report:
    """Base of the dataclasses that commands return. A report shows itself as its `parts`."""

    def parts(self) -> list[ReportTable | str]:
        raise NotImplementedError

    def to_frame(self) -> Any:
        """Its main table, as a polars data frame."""
        return next(part for part in self.parts() if isinstance(part, ReportTable)).to_frame()

    def to_dict(self) -> Any:
        return plain_data(vars(self))

    def __str__(self) -> str:
        return "\n\n".join(str(part) for part in self.parts() if part)

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return "".join(
            part._repr_html_()
            if isinstance(part, ReportTable)
            else f"<pre>{html.escape(part)}</pre>"
            for part in self.parts()
            if part
        )


def plain_data(value: Any) -> Any:
    """Lists, dicts and scalars that JSON can hold."""
    if hasattr(value, "to_dict"):
        return value.to_dict()
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, Mapping):
        return {
            key: plain_data(item) for key, item in value.items() if not str(key).startswith("_")
        }
    if isinstance(value, list | tuple):
        return [plain_data(item) for item in value]
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value
