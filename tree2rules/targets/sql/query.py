"""The options of a SQL export."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from tree2rules.core.errors import (
    ExportError,
    OptionError,
    check_choice,
    option,
)
from tree2rules.targets.sql.dialects import DIALECTS

FORMS = ("expression", "select", "view", "dbt")
LAYOUTS = ("nested", "flat")
NAME_CASES = ("keep", "upper", "lower")


@dataclass(frozen=True)
class Query:
    dialect: str = "sqlite"
    table: str | None = None
    form: str | None = None
    view: str | None = None
    layout: str = "nested"
    columns: Mapping[str, str] = field(default_factory=dict)
    name_case: str = "keep"

    def __post_init__(self) -> None:
        check_choice("dialect", self.dialect, DIALECTS)
        check_choice("form", self.chosen_form, FORMS)
        check_choice("layout", self.layout, LAYOUTS)
        check_choice("name case", self.name_case, NAME_CASES)
        if self.chosen_form != "expression" and not self.table:
            raise OptionError(f"the {self.chosen_form} form needs the name of a table")

    @property
    def chosen_form(self) -> str:
        return self.form or ("view" if self.view else "select" if self.table else "expression")

    def cased(self, name: str) -> str:
        return name if self.name_case == "keep" else str(getattr(name, self.name_case)())

    def quoted(self, name: str) -> str:
        return DIALECTS[self.dialect].name(self.cased(name))

    def qualified(self, name: str) -> str:
        dialect = DIALECTS[self.dialect]
        return ".".join(map(dialect.table_name or dialect.name, self.cased(name).split(".")))

    @property
    def quoted_view(self) -> str:
        name, most = self.view or f"{self.table}_scored", DIALECTS[self.dialect].max_view_name_parts
        if len(name.split(".")) > most:
            raise ExportError(
                f"{self.dialect} creates a view in the current database, so its name has {most} "
                f"parts at most, unlike {name!r}. Give one with {option('view')}."
            )
        return self.qualified(name)


def check_names(names: Sequence[str]) -> None:
    """Most engines ignore letter case, and in ClickHouse an output would hide an input."""
    for name, times in Counter(name.lower() for name in names).items():
        if times > 1:
            raise ExportError(
                f"the query would have two columns named {name!r}, letter case aside. "
                f"Rename an input with {option('columns')}, or the outputs with {option('prefix')}."
            )
