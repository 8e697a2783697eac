"""The rules as a decision table in Excel's format, which loads again."""

import datetime
import io
import re
import zipfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from openpyxl import Workbook
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.writer.excel import ExcelWriter

from tree2rules.core.errors import ExportError
from tree2rules.core.rule import Clause, Rule, RuleSet
from tree2rules.core.schema import Outcome
from tree2rules.kinds.words import spell
from tree2rules.language import cells
from tree2rules.language.notation import Notation
from tree2rules.language.overwriting import UNTOUCHED_WORKBOOK, content_of_model
from tree2rules.language.printing import conclusion, declaration, rule_text
from tree2rules.logic.parts import ModelParts
from tree2rules.reports import display_width, printable
from tree2rules.targets.tables import rules_table

_LONGEST_CELL = 32_767
_FIXED_TIME = datetime.datetime(2000, 1, 1)  # so that the same model gives the same bytes


def _label(value: Outcome) -> str:
    """Bare if it reads back as itself, and no spreadsheet would take it for a formula or a date."""
    is_plain = (
        isinstance(value, str)
        and re.fullmatch(r"[^\W\d]\w*( \w+)*", value)
        and value.lower() not in (*cells.OWN_COLUMNS, "true", "false", "else")
    )
    return str(value) if is_plain else spell(value) if spell(value) != value else f'"{value}"'


def decision_table(model: ModelParts) -> list[list[Any]]:
    """The header, a row of declarations, and a row for each rule."""
    rule_set, schema = model.rule_set, model.rule_set.schema
    notation, rows = Notation(schema), []
    for rule in rule_set.rules:
        row: dict[Any, Any] = {}
        for part in rule.conditions:
            if isinstance(part, Clause) and (
                cell := cells.condition_cell(schema[part.feature], part.condition)
            ):
                row[schema[part.feature]] = cell
        rest = tuple(
            p for p in rule.conditions if not isinstance(p, Clause) or schema[p.feature] not in row
        )
        rows.append(row | {cells.ALSO: notation.line(rest)} | _results(rule_set, rule))
    uses = Counter(key for row in rows for key in row if not isinstance(key, str))
    features = [feature for feature, _ in uses.most_common()]
    types: dict[Any, str] = {
        f: declaration(f).removeprefix(spell(f.name)).removeprefix(": ").strip() for f in features
    }
    types = {
        key: re.sub(r"\A= ", "is ", text) for key, text in types.items()
    }  # or it would be a formula
    types[cells.RULE] = cells.TYPE_ROW
    classes = ", ".join(map(spell, schema.target.classes)) or "number"
    types[cells.OUTCOME] = f"{spell(schema.target.name)}: {classes}"
    types[cells.RATE] = "of the outcome" if schema.target.classes else ""
    types[cells.MODEL] = _other_declarations(model, {feature.name for feature in features})
    keys = [cells.RULE, *features, *cells.OWN_COLUMNS[1:]]
    header = [key if isinstance(key, str) else _label(key.name) for key in keys]
    return [header, *([row.get(key) for key in keys] for row in [types, *rows])]


def _results(rule_set: RuleSet, rule: Rule) -> dict[str, Any]:
    n_rows = sum(rule.counts.values()) if rule.counts and not rule_set.stale else None
    is_rated = n_rows and rule.counts and rule_set.schema.target.classes
    return {
        cells.RULE: rule.name
        if rule.name.isdecimal() or rule.name == "else"
        else _label(rule.name),
        cells.OUTCOME: _label(rule.outcome),
        cells.ROWS: n_rows,
        cells.RATE: (rule.counts or {}).get(rule.outcome, 0) / (n_rows or 1) if is_rated else None,
        cells.COMMENT: "\n".join(f"#{comment}" for comment in rule.comments),
        cells.COUNTS: conclusion(rule_set.schema, rule).removeprefix(spell(rule.outcome)).strip(),
    }


def _other_declarations(model: ModelParts, shown: set[str]) -> str:
    """The rule text that no other cell holds.

    It lists every column, so that their order is kept.
    """
    schema = model.rule_set.schema
    lines = rule_text(replace(model.rule_set, rules=()), model.predictor).splitlines()
    elsewhere = {f"FEATURE {declaration(schema[name])}" for name in shown}
    lines = [
        line for line in lines if line and line not in elsewhere and not line.startswith("PREDICT ")
    ]
    if not any(re.match("(ONLY )?COLUMNS ", line) for line in lines) and schema.features:
        lines.append(
            f"COLUMNS {', '.join(spell(f.name) for f in schema.features if f.kind != 'comparison')}"
        )
    return "\n".join(lines)


def to_xlsx(model: ModelParts) -> bytes:
    """A sum's table of points is for reading only."""
    book = Workbook()
    sheet = book.active
    sheet.title = "rules"
    if model.predictor.sum:
        table = rules_table(model.rule_set)
        _fill(sheet, [table.columns, *table.rows])
    else:
        _fill(sheet, rows := decision_table(model))
        _make_editable(sheet, rows, [_label(c) for c in model.predictor.schema.target.classes])
    book.properties.created = book.properties.modified = _FIXED_TIME
    book.properties.creator = "tree2rules"
    draft, packed = io.BytesIO(), io.BytesIO()
    ExcelWriter(book, zipfile.ZipFile(draft, "w")).save()
    with zipfile.ZipFile(draft) as parts, zipfile.ZipFile(packed, "w") as archive:
        for name in parts.namelist():
            archive.writestr(zipfile.ZipInfo(name), parts.read(name), zipfile.ZIP_DEFLATED)
        archive.comment = UNTOUCHED_WORKBOOK + content_of_model(model.written).name.encode()
    return packed.getvalue()


def _fill(sheet: Any, rows: Sequence[Sequence[Any]]) -> None:
    for number, row in enumerate(rows, 1):
        for place, value in enumerate(row, 1):
            cell = sheet.cell(number, place)
            if isinstance(value, float | int):
                cell.value, cell.number_format = (
                    value,
                    "0.0%" if isinstance(value, float) else "#,##0",
                )
                continue
            if len(value or "") > _LONGEST_CELL:
                raise ExportError(
                    "a list of categories or columns is too long for a cell of a sheet"
                )
            cell.value = "\n".join(map(printable, value.split("\n"))) if value else None
            cell.data_type, cell.number_format = "s", "@"  # so that what is typed stays text
    for cell in sheet[1]:
        cell.font, cell.fill = (
            Font(bold=True, color="FFFFFF"),
            PatternFill("solid", fgColor="1F3A5F"),
        )
    for place, column in enumerate(zip(rows[0], *rows[2:], strict=True), 1):
        width = max(
            display_width(str(value or "")[:40]) for value in column if not isinstance(value, float)
        )
        dimensions = sheet.column_dimensions[get_column_letter(place)]
        dimensions.width, dimensions.number_format = max(width + 2, 12), "@"
    sheet.freeze_panes = "A2"


def _make_editable(sheet: Any, rows: list[list[Any]], outcomes: list[str]) -> None:
    sheet.freeze_panes, sheet.row_dimensions[2].height = "B3", 30
    for cell in sheet[2]:
        cell.font = Font(italic=True, size=8, color="595959")
        cell.alignment = Alignment(wrap_text=True, vertical="top")
    if not outcomes:
        return
    choices = sheet.parent.create_sheet("outcomes")
    _fill(choices, [[text] for text in [cells.OUTCOME, *outcomes]])
    choices.sheet_state = "hidden"
    # A new outcome may be typed too, so the list only offers.
    offer = DataValidation(
        "list", formula1=f"outcomes!$A$2:$A${len(outcomes) + 1}", showErrorMessage=False
    )
    letter = get_column_letter(rows[0].index(cells.OUTCOME) + 1)
    offer.add(f"{letter}3:{letter}{len(rows) + 200}")
    sheet.add_data_validation(offer)
