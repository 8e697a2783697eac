"""Naming a value once inside a statement, without adding a column to its result."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from tree2rules.targets.sql.dialects import Dialect

_Items = Sequence[tuple[str, str]]  # each name, and its expression


def _listed(items: _Items) -> str:
    return ",\n".join(f"{expression} AS {name}" for name, expression in items)


def _json_table(alias: str, items: _Items) -> str:
    """MariaDB has no LATERAL, but it shares JSON_TABLE with MySQL."""
    values = ",\n".join(expression for _, expression in items)
    columns = ", ".join(f"{name} DOUBLE PATH '$[{n}]'" for n, (name, _) in enumerate(items))
    return f"CROSS JOIN JSON_TABLE(JSON_ARRAY(\n{values}\n), '$' COLUMNS ({columns})) AS {alias}"


def _unnested(alias: str, items: _Items) -> str:
    values, names = (
        ",\n".join(f"ARRAY[{text}]" for _, text in items),
        ", ".join(name for name, _ in items),
    )
    return f"CROSS JOIN UNNEST(\n{values}\n) AS {alias} ({names})"


def _lateral_view(alias: str, items: _Items) -> str:
    values, names = ",\n".join(text for _, text in items), ", ".join(name for name, _ in items)
    return f"LATERAL VIEW inline(array(struct(\n{values}\n))) {alias} AS {names}"


# How a row is joined to values that are worked out from it. Other stagings name the keyword with
# which `SELECT *` leaves columns out.
STAGINGS: dict[str, Callable[[str, _Items], str]] = {
    # OFFSET keeps the planner from copying the expression to each place that uses it.
    "lateral": lambda alias, items: (
        f"CROSS JOIN LATERAL (SELECT\n{_listed(items)}\nOFFSET 0) AS {alias}"
    ),
    "CROSS APPLY": lambda alias, items: f"CROSS APPLY (SELECT\n{_listed(items)}\n) AS {alias}",
    "APPLY FROM dual": lambda alias, items: (
        f"CROSS APPLY (SELECT\n{_listed(items)}\nFROM dual) {alias}"
    ),
    "JSON_TABLE": _json_table,
    "UNNEST": _unnested,
    "LATERAL VIEW": _lateral_view,
    # SQLite's only lateral join. quote() writes a float with all of its digits.
    "json_each": lambda _, items: "\n".join(
        f"CROSS JOIN json_each(quote({expression})) AS {name}" for name, expression in items
    ),
}


class _Stage(NamedTuple):
    items: _Items
    lasts: bool  # whether stages after the next one use it


class Stages:
    """If `is_inline`, there is no statement, and each use repeats the expression."""

    def __init__(self, dialect: Dialect, row: str, is_inline: bool) -> None:
        self._dialect, self._row, self.is_inline = dialect, row, is_inline
        self._stages: list[_Stage] = []
        self._inputs = ""
        self.joins = dialect.staging in STAGINGS

    def named(self, expressions: Sequence[str], lasts: bool = True) -> list[str]:
        """How later SQL refers to each expression."""
        if self.is_inline:
            return [f"({text})" for text in expressions]
        number = len(self._stages) + 1
        names = [f"tree2rules_{number}_{place + 1}" for place in range(len(expressions))]
        self._stages.append(_Stage(list(zip(names, expressions, strict=True)), lasts))
        return [f"{name}.value" if self._dialect.staging == "json_each" else name for name in names]

    def inputs(self, expressions: dict[str, str], is_copied: bool) -> list[str]:
        """Cleaned inputs. If the planner may copy them to each test, they keep their names."""
        if not is_copied:
            return self.named(list(expressions.values()))
        items = [(self._dialect.name(name), text) for name, text in expressions.items()]
        listed = ",\n".join(f"  {text} AS {name}" for name, text in items)
        self._inputs = f"CROSS JOIN LATERAL (SELECT\n{listed}\n) AS x"
        return [f"x.{name}" for name, _ in items]

    def statement(self, source: str) -> tuple[list[str], str, str]:
        """The common table expressions, what selects the row's own columns, and the FROM clause."""
        alias, staging = self._dialect.table_alias.format(self._row), self._dialect.staging
        if self.joins:
            joins = [
                STAGINGS[staging](f"tree2rules_{n}", s.items) for n, s in enumerate(self._stages, 1)
            ]
            return (
                [],
                f"{self._row}.*",
                "\n".join(filter(None, [f"FROM {source} {alias}", self._inputs, *joins])),
            )

        def all_but(names: list[str]) -> str:
            return f"{self._row}.*" + (f" {staging} ({', '.join(names)})" if names else "")

        tables, lasting, spent = [], list[str](), list[str]()
        for number, (items, lasts) in enumerate(self._stages, 1):
            select = f"SELECT {all_but(spent)},\n{_listed(items)}\nFROM {source} {alias}"
            tables.append(f"{(source := f'tree2rules_{number}')} AS ({select})")
            lasting += [name for name, _ in items if lasts]
            spent = [name for name, _ in items if not lasts]
        return tables, all_but(lasting + spent), f"FROM {source} {alias}"
