"""A decision table as rules. Each cell becomes rule text, so it means what that text means."""

import re
from collections.abc import Iterator
from dataclasses import replace

from openpyxl.utils import get_column_letter

from tree2rules.core.errors import ModelError, Problem, RuleError
from tree2rules.core.predictor import Predictor
from tree2rules.core.rule import ELSE, RuleSet
from tree2rules.data.delimited import rows_of
from tree2rules.data.file import File
from tree2rules.data.files import format_errors
from tree2rules.data.spreadsheets import ENDINGS, sheet_rows
from tree2rules.files import PathLike, decoded
from tree2rules.kinds.words import quote
from tree2rules.language import cells
from tree2rules.language.parse import parse_rules
from tree2rules.language.rule_text import RuleText
from tree2rules.logic.compile import Gap, compile_rules
from tree2rules.logic.gaps import describe_gap

_Piece = tuple[int, int, str]  # a cell's row and column, both from 1, and its rule text


def read_decision_table(path: PathLike, content: bytes) -> tuple[Predictor, RuleSet]:
    file = File(path)
    with format_errors(file):
        rows = sheet_rows(file) if file.ending in ENDINGS else rows_of(decoded(content, path), file)
    table = _Table(str(path), [[(cell or "").strip() for cell in row] for row in rows])
    pieces = [
        (row, column, line)
        for row, column, text in table.pieces()
        for line in re.split("\r\n?|\n", text)
    ]

    def error(problems: list[Problem] | tuple[Problem, ...]) -> RuleError:
        places = [pieces[min(problem.line, len(pieces)) - 1] for problem in problems]
        messages = [
            f"{path}, cell {get_column_letter(column)}{row}: {problem.message}"
            for (row, column, _), problem in zip(places, problems, strict=True)
        ]
        return RuleError(
            "\n".join(messages[:20]),
            [Problem(m, at[0], at[1]) for m, at in zip(messages, places, strict=True)],
        )

    try:
        rule_set = parse_rules(RuleText("\n".join(text for _, _, text in pieces)))
    except RuleError as invalid:
        raise error(invalid.problems) from None
    try:
        predictor = compile_rules(rule_set)
    except Gap as gap:
        raise error(describe_gap(rule_set, gap.regions[0])[1]) from None
    rules = tuple(replace(rule, line=pieces[rule.line - 1][0]) for rule in rule_set.rules)
    return predictor, replace(rule_set, rules=rules)


class _Table:
    def __init__(self, name: str, rows: list[list[str]]) -> None:
        self._name = name
        self._rows = [(number, row) for number, row in enumerate(rows, 1) if any(row)]
        while self._rows and cells.OUTCOME not in map(str.lower, self._rows[0][1]):
            del self._rows[0]  # a title
        if not self._rows:
            raise ModelError(f"{name} is no decision table, since no row has a cell named outcome")
        header = self._rows.pop(0)[1]
        self._places = {
            text.lower(): n for n, text in enumerate(header) if text.lower() in cells.OWN_COLUMNS
        }
        self._features = {
            n: cells.value_text(text) if text[0] in '"“' else quote(text)
            for n, text in enumerate(header)
            if text and text.lower() not in cells.OWN_COLUMNS
        }
        types = [each for each in self._rows if self._cell(each[1], cells.RULE) == cells.TYPE_ROW]
        self._types = types[0] if types else (0, [])
        self._rows = [each for each in self._rows if each not in types]
        if "precision" in header and not types:
            raise ModelError(
                f"{name} is a summary, which lacks the stand-ins. Export the rules to "
                ".xlsx, and edit that."
            )
        for number, row in self._rows:
            for place in (
                n for n, text in enumerate(row) if text and not "".join(header[n : n + 1])
            ):
                raise ModelError(
                    f"{name}, cell {get_column_letter(place + 1)}{number}: its column has no name"
                )

    def _cell(self, row: list[str], key: str | int) -> str:
        place = self._places.get(key, len(row)) if isinstance(key, str) else key
        return row[place] if place < len(row) else ""

    def _column(self, key: str) -> int:
        return self._places.get(key, self._places[cells.OUTCOME]) + 1

    def pieces(self) -> Iterator[_Piece]:
        number, types = self._types
        rest = self._cell(types, cells.MODEL)
        top = re.match(r"(#.*\n)*", rest)
        assert top is not None
        yield number, self._column(cells.MODEL), top[0]
        if target := self._cell(types, cells.OUTCOME):
            yield number, self._column(cells.OUTCOME), f"PREDICT {target}"
        declared = [
            (
                number,
                place + 1,
                f"FEATURE {name} {re.sub('^(is )?', lambda m: '= ' if m[1] else ': ', text)}",
            )
            for place, name in self._features.items()
            if (text := self._cell(types, place))
        ]
        yield from declared
        yield number, self._column(cells.MODEL), rest[top.end() :]
        for number, row in self._rows:
            yield from self._rule(number, row)

    def _rule(self, number: int, row: list[str]) -> Iterator[_Piece]:
        name, outcome = self._cell(row, cells.RULE), self._cell(row, cells.OUTCOME)
        if not outcome:
            place = f"{get_column_letter(self._column(cells.OUTCOME))}{number}"
            raise ModelError(f"{self._name}, cell {place}: the rule has no outcome")
        for line in self._cell(row, cells.COMMENT).splitlines():
            yield number, self._column(cells.COMMENT), line if line.startswith("#") else f"# {line}"
        tests = [
            (place + 1, cells.test_text(feature, text))
            for place, feature in self._features.items()
            if (text := self._cell(row, place)) not in ("", "-")
        ]
        if also := self._cell(row, cells.ALSO):
            tests.append((self._column(cells.ALSO), f"({also})"))
        is_else = not tests and name.lower() in ("", ELSE) and number == self._rows[-1][0]
        label = f"RULE {cells.value_text(name)}:" if name and not is_else else ""
        yield (
            number,
            self._column(cells.RULE),
            "ELSE" if is_else else label + " ALWAYS" * (not tests),
        )
        for n, (column, text) in enumerate(tests):
            yield number, column, f"{'AND' if n else 'IF'} {text}{' THEN' * (n == len(tests) - 1)}"
        yield number, self._column(cells.OUTCOME), cells.value_text(outcome)
        yield number, self._column(cells.COUNTS), self._cell(row, cells.COUNTS)
