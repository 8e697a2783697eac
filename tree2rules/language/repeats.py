"""Parsing each shape of line only once.

The rules of a printed tree repeat a few shapes of line thousands of times, with other numbers in
them. So the grammar is run on each shape, and its result is copied with the line's own numbers.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import cache
from itertools import accumulate
from typing import Any, NamedTuple

from lark import Token

from tree2rules.language.nodes import Document, Fork, Junction, Label, Leaf, Statement, Term

PARSED = "\x01"  # stands in the text for a rule that has been parsed
_PRINTED_RULE = re.compile(r"(?m)^RULE ([0-9]+):\n  IF (.*(?:\n  AND .*)*)\n  THEN (.*)$")
_NUMBER = re.compile(r"(?<![^ {\[])(-?[0-9]+(?:\.[0-9]+)?(?:e-?[0-9]+)?)(?![^ ,}\]])")
_MAY_HIDE_A_NUMBER = re.compile("[\"'“”‘’＂#＃]")


class Repeats:
    def __init__(self, parse: Callable[[str], Document | None]) -> None:
        """`parse` gives None for text that is not valid."""
        self._parse = parse
        self._terms_by_shape, self._leaf_by_shape = cache(self._terms_of), cache(self._leaf_of)
        self._terms: dict[str, list[Term] | None] = {}  # by line, placed where it first stands
        self.statements: list[Statement] = []

    def abridged(self, text: str) -> str:
        """With a mark for each printed rule, which goes to `statements`. No line moves."""
        return "".join(self._pieces(text))

    def _pieces(self, text: str) -> Iterator[str]:
        end, line = 0, 1
        for found in _PRINTED_RULE.finditer(text):
            line += text.count("\n", end, found.start())
            yield text[end : found.start()]
            name, conditions, conclusion = found.groups()
            lines = conditions.split("\n  AND ")
            if statement := self._statement(line, name, lines, conclusion):
                self.statements.append(statement)
            yield PARSED + "\n" * (len(lines) + 1) if statement else found[0]
            end, line = found.end(), line + len(lines) + 1
        yield text[end:]

    def _statement(
        self, line: int, name: str, lines: list[str], conclusion: str
    ) -> Statement | None:
        terms, places = list[Term](), list[int]()
        for number, text in enumerate(lines, line + 1):
            if text not in self._terms:
                indent = len("  AND " if terms else "  IF ")
                self._terms[text] = _through_shape(self._terms_by_shape, text, number, indent)
            if (parsed := self._terms[text]) is None:
                return None
            terms += parsed
            places += [number] * len(parsed)
        last_line = line + len(lines) + 1
        leaf = _through_shape(self._leaf_by_shape, conclusion, last_line, len("  THEN "))
        if leaf is None:
            return None
        label = Label(Token("RULE", "RULE", 0, line, 1), Token("NUMBER", name, 0, line, 6))
        test = Junction(False, terms, places) if terms[1:] else terms[0]
        return Statement(label, Token("IF", "IF", 0, line + 1, 3), test, leaf)

    def _terms_of(self, shape: str) -> list[Term] | None:
        """Another AND after it shows that the line is whole, and binds at least as tightly."""
        document = self._parse(f"IF\n{shape}\nAND _ IS MISSING THEN _")
        if document is None or len(document.statements) > 1:
            return None
        _, _, test, body = document.statements[0]
        if not isinstance(test, Junction) or test.is_or or isinstance(body, Fork):
            return None
        return test.terms[:-1]

    def _leaf_of(self, shape: str) -> Leaf | None:
        document = self._parse(f"ALWAYS\n{shape}")
        if document is None or document != Document(statements=document.statements[:1]):
            return None
        return leaf if isinstance(leaf := document.statements[0].body, Leaf) else None


def _through_shape(parse: Callable[[str], Any], text: str, line: int, indent: int) -> Any:
    """The syntax of the text's shape, where every number is 0, with the text's own tokens."""
    pieces = [text] if _MAY_HIDE_A_NUMBER.search(text) else _NUMBER.split(text)
    lengths = (len(piece) + 1 for piece in pieces[:-1:2])
    zeros = [end - 1 for end in accumulate(lengths)]  # where the shape has each number
    shifts = list(accumulate((len(number) - 1 for number in pieces[1::2]), initial=indent))
    line_of_text = _Line(line, dict(zip(zeros, pieces[1::2], strict=True)), zeros, shifts)
    return _copy(parse("0".join(pieces[::2])), line_of_text)


class _Line(NamedTuple):
    number: int
    numbers: dict[int, str]  # by their place in the shape
    zeros: list[int]  # those places, in order
    shifts: list[int]  # how far each piece of the line lies beyond its place in the shape


def _copy(node: Any, line: _Line) -> Any:
    kind = type(node)
    if kind is Token:
        start = node.column - 1
        value = line.numbers.get(start, node.value)
        place = start + line.shifts[bisect_left(line.zeros, start)]
        end = place + len(value)
        return Token(node.type, value, place, line.number, place + 1, line.number, 0, end)
    if not isinstance(node, list | tuple):
        return node
    parts = [part and _copy(part, line) for part in node]
    return kind(parts) if kind in (list, tuple) else kind(*parts)
