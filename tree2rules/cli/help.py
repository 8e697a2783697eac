"""The layout of `--help`: options under headings, and an example that can be pasted."""

from typing import Any

from typer.core import TyperCommand

# The headings, in the order shown.
MAIN = "Options"
SIZE = "The size of the rules"
RARE = "Rare outcomes"
COLUMNS = "Columns and weights"
CLASSIC = "ID3, C4.5, CART and pruning"
SQL = "SQL"
READING = "Reading the data"
OUTPUT = "Output"
_HEADINGS = MAIN, SIZE, RARE, COLUMNS, CLASSIC, SQL, READING, OUTPUT


class Command(TyperCommand):
    """Its epilog is the example."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = {h: [] for h in ("Arguments", *_HEADINGS)}
        for parameter in self.get_params(ctx):
            is_argument = parameter.param_type_name == "argument"
            heading = "Arguments" if is_argument else getattr(parameter, "rich_help_panel", None)
            if record := parameter.get_help_record(ctx):
                sections[heading or MAIN].append(record)
        for heading, records in sections.items():
            if records:
                with formatter.section(heading):
                    formatter.write_dl(records)

    def format_epilog(self, ctx: Any, formatter: Any) -> None:
        formatter.write(f"\nExample:\n  tree2rules {self.name} {self.epilog}\n")
