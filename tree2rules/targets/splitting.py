"""Cutting a long block of tests into parts, for targets that compile it to Java's small methods."""

from collections.abc import Callable
from typing import NamedTuple


class Line(NamedTuple):
    """Without a test it ends its block; without a result it opens another."""

    depth: int
    test: str
    result: int | str | None


def shortened(block: list[Line], most: int, moved: Callable[[list[Line]], str]) -> list[Line]:
    """Working back from its end, whatever has over `most` characters of tests moves out.

    `moved` takes such a part, and gives the expression that stands in its place.
    """

    def size(lines: list[Line]) -> int:
        return sum(len(line.test) + 10 for line in lines)

    def as_expression(lines: list[Line]) -> str:
        return moved([line._replace(depth=line.depth - lines[0].depth) for line in lines])

    depth, rest, end = block[0].depth, list[Line](), len(block)
    for start in reversed([n for n, line in enumerate(block) if line.depth == depth]):
        first, inner = block[start], block[start + 1 : end]
        if size(inner) > most // 2:
            first, inner = first._replace(result=as_expression(shortened(inner, most, moved))), []
        if size(rest) > most:
            rest = [Line(depth, "", as_expression(rest))]
        rest, end = [first, *inner, *rest], start
    return rest
