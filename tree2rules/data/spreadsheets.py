"""A sheet of a workbook. People type into one as they do into a CSV file, so it is read as text."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from python_calamine import CalamineWorkbook, SheetVisibleEnum

from tree2rules.core.condition import number_text
from tree2rules.core.errors import DataError, notify, option, suggestion
from tree2rules.core.tree import Floats
from tree2rules.data.file import File
from tree2rules.data.headers import filled_width, find_header
from tree2rules.data.number_styles import DecimalMarks
from tree2rules.data.table import Distinct
from tree2rules.data.text_table import TextTable

ENDINGS = (".xlsx", ".xlsm", ".xls", ".ods")
_UNCALCULATED = "#UNCALCULATED!"
_ERROR = r"^#[A-Z/0_]+[!?]$"  # but #N/A is how a sheet says that a value is missing
# A number format that pads with zeros, or a formula without a result.
_NEEDS_SECOND_LOOK = re.compile(rb'formatCode="00+"|</f>(<v ?/>|<v></v>)?</c>')


class SheetTable(TextTable):
    """A failed formula is an error, but only in a column that is read."""

    def _refuse_errors(self, column: int) -> None:
        cells = self.frame.to_series(column)
        for row in cells.str.contains(_ERROR).arg_true()[:1]:
            complaint = f"the formula gives {cells[row]}. Correct it, or clear the cell."
            if cells[row] == _UNCALCULATED:
                complaint = "the formula was never calculated. Open the workbook, and save it."
            place = f"{self.row_label(row)}, column {self.names[column]!r}"
            raise DataError(f"{self.origin}, {place}: {complaint}")

    def floats(self, column: int) -> Floats | None:
        self._refuse_errors(column)
        return super().floats(column)

    def distinct(self, column: int) -> Distinct:
        self._refuse_errors(column)
        return super().distinct(column)

    def distinct_numbers(self, column: int, unit: str = "") -> Distinct:
        self._refuse_errors(column)
        cells = self.frame.to_series(column).drop_nulls()
        if unit in ("%", "％") and len(cells) and not cells.str.contains(unit).any():
            raise DataError(
                f"{self.origin}, column {self.names[column]!r}: the model takes percentages, and a "
                "sheet holds 85% as 0.85. Save the sheet as CSV, which keeps the signs."
            )
        return super().distinct_numbers(column, unit)


def sheet_rows(file: File) -> list[list[str | None]]:
    """Every row of the sheet that is named, or of the largest visible one."""
    with Path(file.path).open("rb") as stream:
        book = CalamineWorkbook.from_filelike(stream)
    names = [
        sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible
    ]
    if file.sheet is not None and file.sheet not in book.sheet_names:
        raise DataError(f"{file} has no sheet {file.sheet!r}. {suggestion(file.sheet, names)}")
    names = names if file.sheet is None else [file.sheet]
    sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in names]
    if not (sheets := [sheet for sheet in sheets if sheet.height]):
        raise DataError(f"{file} is empty")
    sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
    if len(sheets) > 1:
        notify(f"{file}: read only its largest sheet, {sheet.name!r}. See {option('sheet')}.")

    def text(cell: object) -> str | None:
        if isinstance(cell, float):
            return number_text(cell).replace(".", file.decimal or ".")
        return str(cell) or None

    rows = [list(map(text, row)) for row in sheet.to_python(False, preserve_errors=True)]
    for row, column, shown in _overlooked_cells(file, sheet.name):
        if row < len(rows):
            rows[row] += [None] * (column + 1 - len(rows[row]))
            rows[row][column] = shown
    return rows


def _overlooked_cells(file: File, sheet: str) -> Iterator[tuple[int, int, str]]:
    """What calamine cannot see. openpyxl can, but is ten times slower, so it looks only at need."""
    if file.ending not in (".xlsx", ".xlsm"):
        return
    with zipfile.ZipFile(file.path) as archive:
        if not any(_NEEDS_SECOND_LOOK.search(archive.read(name)) for name in archive.namelist()):
            return
    from openpyxl import load_workbook

    with Path(file.path).open("rb") as one, Path(file.path).open("rb") as other:
        formulas = load_workbook(one, read_only=True)[sheet]
        results = load_workbook(other, read_only=True, data_only=True)[sheet]
        for cells in zip(formulas.rows, results.rows, strict=True):
            for written, cell in zip(*cells, strict=True):
                if written.data_type == "f" and cell.value is None and cell.data_type == "n":
                    yield cell.row - 1, cell.column - 1, _UNCALCULATED
                elif type(cell.value) is int and re.fullmatch("00+", cell.number_format):
                    padded = str(cell.value).zfill(len(cell.number_format))
                    yield cell.row - 1, cell.column - 1, padded


def read_sheet(file: File) -> SheetTable:
    numbered = [(line, row) for line, row in enumerate(sheet_rows(file), 1) if filled_width(row)]
    if not numbered:
        raise DataError(f"{file} is empty")
    first_lines, first_rows = zip(*numbered[:200], strict=True)
    header, position = find_header(file, first_rows, first_lines)
    body, width = numbered[position + 1 :], len(header)
    for line, row in body:
        if filled_width(row) > width:
            raise DataError(
                f"{file}, line {line}: {filled_width(row)} cells, but the header has {width}."
            )
    schema = {str(position): pl.String for position in range(width)}
    frame = pl.DataFrame([(row + [None] * width)[:width] for _, row in body], schema, orient="row")
    lines = np.array([line for line, _ in body], np.int64)
    marks = DecimalMarks(frame, ",", file.decimal or ".")
    return SheetTable(frame, str(file), header, lines, marks)
