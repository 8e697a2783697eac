"""Parsing each shape of line only once.

The rules of a printed tree repeat a few shapes of line thousands of times, with other numbers in
them. So the grammar is run on each shape, and its result is copied with the line's own numbers.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

from lark import Token

from tree2rules.language.nodes import Document, Fork, Junction, Label, Leaf, Statement, Term

PARSED = "\x01"  # stands in the text for a run of rules that have been parsed
_PRINTED_RULE = re.compile(r"(?m)^RULE ([0-9]+):\n  IF (.*(?:\n  AND .*)*)\n  THEN (.*)$")
_NUMBER = re.compile(r"(?<![^ {\[])(-?[0-9]+(?:\.[0-9]+)?(?:e-?[0-9]+)?)(?![^ ,}\]])")
_MAY_HIDE_A_NUMBER = re.compile("[\"'“”‘’＂#＃]")


class Repeats:
    def __init__(self, parse: Callable[[str], Document | None]) -> None:
        """`parse` gives None for text that is not valid."""
        self._parse = parse
        self._terms_by_shape, self._leaf_by_shape = (
            cache(lambda shape: _copier(self._terms_of(shape), _zeros_in(shape))),
            cache(lambda shape: _copier(self._leaf_of(shape), _zeros_in(shape))),
        )
        self._terms: dict[str, list[Term] | None] = {}  # by line, placed where it first stands
        self.runs: list[list[Statement]] = []

    def abridged(self, text: str) -> str:
        """With a mark for each run of printed rules, which goes to `runs`. No line moves."""
        return "".join(self._pieces(text))

    def _pieces(self, text: str) -> Iterator[str]:
        end, line, is_in_run = 0, 1, False
        for found in _PRINTED_RULE.finditer(text):
            yield (between := text[end : found.start()])
            line += between.count("\n")
            name, conditions, conclusion = found.groups()
            lines = conditions.split("\n  AND ")
            if statement := self._statement(line, name, lines, conclusion):
                if not is_in_run or between.strip("\n"):
                    self.runs.append([])
                    yield PARSED
                self.runs[-1].append(statement)
            yield "\n" * (len(lines) + 1) if statement else found[0]
            end, line, is_in_run = found.end(), line + len(lines) + 1, statement is not None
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


def _through_shape(copier_of: Callable[[str], "_Copier"], text: str, line: int, indent: int) -> Any:
    """The syntax of the text's shape, where every number is 0, with the text's own tokens."""
    pieces = [text] if _MAY_HIDE_A_NUMBER.search(text) else _NUMBER.split(text)
    shifts = [indent]
    for number in (numbers := pieces[1::2]):
        shifts.append(shifts[-1] + len(number) - 1)
    return copier_of("0".join(pieces[::2]))(line, numbers, shifts)


# Takes a line's number, its numbers, and how far each piece lies beyond its place in the shape.
_Copier = Callable[[int, list[str], list[int]], Any]


def _zeros_in(shape: str) -> list[int]:
    """Where the shape has each number."""
    return [] if _MAY_HIDE_A_NUMBER.search(shape) else [m.start() for m in _NUMBER.finditer(shape)]


def _copier(node: Any, zeros: list[int]) -> _Copier:
    kind = type(node)
    if kind is Token:
        return _token_copier(node, zeros)
    if not isinstance(node, list | tuple):
        return lambda *_: node
    changing = [(n, _copier(part, zeros)) for n, part in enumerate(node) if _has_token(part)]

    def copy(line: int, numbers: list[str], shifts: list[int]) -> Any:
        parts = list(node)
        for position, copy_part in changing:
            parts[position] = copy_part(line, numbers, shifts)
        return parts if kind is list else tuple.__new__(kind, parts)

    return copy


def _has_token(node: Any) -> bool:
    return any(map(_has_token, node)) if isinstance(node, list | tuple) else type(node) is Token


def _token_copier(token: Token, zeros: list[int]) -> _Copier:
    start = (token.column or 1) - 1
    n_before = bisect_left(zeros, start)
    is_number = zeros[n_before : n_before + 1] == [start]

    def copy(line: int, numbers: list[str], shifts: list[int]) -> Token:
        value, place = numbers[n_before] if is_number else token.value, start + shifts[n_before]
        return Token(token.type, value, place, line, place + 1, line, 0, place + len(value))

    return copy
