"""A model as one Java class.

A method holds 64 KB of code and a class 65,535 constants. So a large router is cut into methods,
each in a nested class, and long tables are packed into strings.
"""

import re
from collections.abc import Sequence
from itertools import count

from tree2rules.core.errors import OptionError
from tree2rules.core.schema import Outcome
from tree2rules.logic.parts import ModelParts
from tree2rules.rendering import render
from tree2rules.targets.lowering import Statement
from tree2rules.targets.program import Program
from tree2rules.targets.splitting import Line, shortened
from tree2rules.targets.sql.literals import float_number
from tree2rules.targets.typed import TypedSpelling

_METHOD_SIZE = 8000  # characters of tests. HotSpot compiles only methods of a moderate size.
_MOST_LISTED = 300
_STRING_SIZE = 10_000


def literal(value: Outcome) -> str:
    """In ASCII, so that the file's encoding does not matter."""
    if isinstance(value, float):
        return float_number(value).replace("inf.0", "Double.POSITIVE_INFINITY")
    if not isinstance(value, str):
        return str(value).lower() if isinstance(value, bool) else f"{value}L"

    def escaped(found: re.Match[str]) -> str:
        if found[0].isascii():  # a \\u escape would be undone before the text is read
            return f"\\{ord(found[0]):03o}"
        return "\\u" + found[0].encode("utf-16-be").hex(" ", 2).replace(" ", "\\u")

    return '"' + re.sub(r'[^ -~]|["\\]', escaped, value) + '"'


def packed(items: Sequence[object]) -> str:
    """An expression for an array of the items as text."""
    texts = list(map(str, items))
    if len(texts) <= _MOST_LISTED and sum(map(len, texts)) < _STRING_SIZE:
        return f"new String[] {{{', '.join(map(literal, texts))}}}"
    used = set("".join(texts))
    separator = next(mark for mark in map(chr, count(ord(" "))) if mark not in used)
    whole = separator.join(texts)
    pieces = (
        literal(whole[start : start + _STRING_SIZE]) for start in range(0, len(whole), _STRING_SIZE)
    )
    return f"unpacked({literal(separator)},\n    " + ",\n    ".join(pieces) + ")"


class _Java(TypedSpelling):
    IS_NAN, IS_LISTED = "Double.isNaN({})", "\"{1}\".charAt({0} + 1) == '1'"

    def __init__(self, program: Program) -> None:
        super().__init__(program, literal)
        self.names = {position: f"in.{name}" for position, name in self.names.items()}
        self.parts: list[list[Line]] = []

    def note(self, text: object) -> str:
        return re.sub("[^ -~]", lambda found: f"U+{ord(found[0]):04X}", super().note(text))

    def part(self, statements: Sequence[Statement]) -> str:
        """A call that gives the statements' result."""
        lines = [
            Line(depth, self.test(tests) if tests else "", result)
            for depth, tests, result in statements
        ]
        return self._added(shortened(lines, _METHOD_SIZE, self._added))

    def _added(self, lines: list[Line]) -> str:
        self.parts.append(lines)
        return f"Part{len(self.parts)}.match(in)"


def to_java(
    model: ModelParts, name: str = "Model", outputs: str | Sequence[str] = "prediction"
) -> str:
    """`name` is that of the class, which Java wants the file to have too."""
    if not re.fullmatch("[A-Za-z][A-Za-z0-9_]*", name):
        raise OptionError(f"a class's name must be a word in ASCII, not {name!r}")
    spelling = _Java(program := Program.of(model, outputs))
    context, groups = spelling.context(), [] if program.masks else program.groups
    is_long = sum(len(group.statements) for group in groups) > _MOST_LISTED
    return render(
        "java.j2",
        **context,
        name=name,
        packed=packed,
        predictor=program.predictor,
        listed=program.listings,
        match=spelling.part(program.match),
        calls=[(spelling.part(group.statements), group.additions) for group in groups if is_long],
        parts=spelling.parts,
    )
