"""The decimal mark of each column of a text file. It is decided once, and holds for the column."""

from functools import cached_property

import polars as pl

from tree2rules.core.errors import option

POINT, COMMA = ".", ","
_SPACING = "'’ \xa0\u202f"
_OTHER_SIGNS = dict(zip("０１２３４５６７８９．－＋−", "0123456789.-+-", strict=True))
_LEAST_EVIDENCE = 0.05  # of numbers with three decimals, a tenth are written with fewer


def _pattern(mark: str) -> str:
    groups = (COMMA if mark == POINT else POINT) + _SPACING
    whole = f"([0-9]+|[1-9][0-9]{{0,2}}([{groups}][0-9]{{3}})+)"
    return f"^[-+]?({whole}([{mark}][0-9]*)?|[{mark}][0-9]+)([eE][-+]?[0-9]+)?$"


_PATTERNS = {POINT: _pattern(POINT), COMMA: _pattern(COMMA)}


def _has_point(cells: pl.Series) -> bool:
    """The first cells mostly tell, which spares a wide table a query for each column."""
    first = "".join(filter(None, cells.head(5).to_list()))
    return POINT in first or bool(cells.str.contains(POINT, literal=True).any())


class UnclearNumber(Exception):
    def __init__(self, row: int, complaint: str) -> None:
        self.row, self.complaint = (
            row,
            f"{complaint}. Correct it, or name the mark with {option('decimal')}.",
        )


class Readings:
    """Which of a column's cells are numbers under each decimal mark."""

    def __init__(self, cells: pl.Series) -> None:
        self.cells = cells.str.strip_chars().str.replace_many(_OTHER_SIGNS)
        self.fits = {m: self.cells.str.contains(p).fill_null(False) for m, p in _PATTERNS.items()}
        self.only = {
            POINT: self.fits[POINT] & ~self.fits[COMMA],
            COMMA: self.fits[COMMA] & ~self.fits[POINT],
        }
        self.two_ways = self.fits[POINT] & self.fits[COMMA] & self.cells.str.contains("[.,]")

    @cached_property
    def shown(self) -> str | None:
        """The mark that more cells leave no doubt about."""
        mark = max(self.only, key=lambda mark: self.only[mark].sum())
        return mark if self.only[mark].any() else None

    def unclear(self, among: pl.Series, complaint: str) -> UnclearNumber:
        row = among.arg_true()[0]
        return UnclearNumber(row, f"{self.cells[row]!r} {complaint}")

    def rewritten(self, mark: str) -> pl.Series:
        """The cells, with each number in plain digits and a decimal point."""
        other = COMMA if mark == POINT else POINT
        if self.only[other].any():
            raise self.unclear(self.only[other], f"does not fit the column's decimal mark {mark!r}")
        numbers = self.cells.str.replace_all(f"[{other}{_SPACING}]", "").str.replace(",", ".")
        return numbers.zip_with(self.fits[mark], self.cells)


class DecimalMarks:
    """Shared by all pieces of one file."""

    def __init__(self, first_piece: pl.DataFrame, separator: str, given: str | None) -> None:
        self._first_piece, self._separator, self._given = first_piece, separator, given
        self._decided: dict[int, str] = {}

    @cached_property
    def of_file(self) -> str | None:
        """What the columns together show, for those that show nothing themselves."""
        if (
            self._given or self._separator == COMMA
        ):  # decimal commas and comma separators rarely meet
            return self._given or POINT
        marked = pl.all().filter(pl.all().str.contains("^[^A-Za-z]*[.,]")).head(200).implode()
        samples = self._first_piece.head(20_000).select(marked)
        shown = {Readings(sample[0]).shown for sample in samples if len(sample[0])} - {None}
        return shown.pop() if len(shown) == 1 else None

    def takes_plain_numbers(self, column: int, cells: pl.Series) -> bool:
        """For cells that could all be plain numbers: whether they are."""
        mark = self._given or self._decided.get(column)
        if mark == POINT or not _has_point(cells):
            return True
        if mark is None and self._separator == COMMA:
            mark = self._decided[column] = POINT
        return mark == POINT

    def rewritten(self, column: int, cells: pl.Series) -> pl.Series:
        readings = Readings(cells)
        if not self._given and column not in self._decided and (mark := self._mark(readings)):
            self._decided[column] = mark
        return readings.rewritten(self._given or self._decided.get(column, POINT))

    def _mark(self, readings: Readings) -> str | None:
        """None while no cell has either mark."""
        shown, n_two_ways = readings.shown, int(readings.two_ways.sum())
        if not n_two_ways:
            return shown
        usual = self.of_file
        # Semicolons go with decimal commas, so a point elsewhere does not make 2,125 thousands.
        if self._separator == ";" and usual == POINT and readings.cells.str.contains(",").any():
            usual = None
        if shown is None and usual is None:
            raise readings.unclear(readings.two_ways, "could be read two ways")
        if shown is None:
            return usual
        evidence = readings.only[shown].sum()
        is_alone = evidence == 1 and (shown == COMMA or usual == COMMA)
        if evidence < _LEAST_EVIDENCE * n_two_ways or is_alone:
            if usual == shown and self._is_shown_elsewhere(shown):
                return shown
            other = readings.cells.filter(readings.two_ways)[0]
            raise readings.unclear(readings.only[shown], f"would change what {other!r} means")
        return shown

    def _is_shown_elsewhere(self, mark: str) -> bool:
        """The file's mark may rest on the very cell that is in doubt."""
        if self._separator == COMMA:
            return mark == POINT
        columns = self._first_piece.head(20_000)
        return sum(Readings(cells).shown == mark for cells in columns) > 1
