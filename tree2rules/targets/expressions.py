"""Tests as text, joined with only the brackets that they need."""

from collections.abc import Sequence
from typing import NamedTuple

ALONE, ALL, ANY = range(3)


class Expression(NamedTuple):
    text: str
    joined_by: int = ALONE


def joined(parts: Sequence[Expression], word: str, kind: int) -> Expression:
    if len(parts) == 1:
        return parts[0]
    texts = [text if text_kind in (ALONE, kind) else f"({text})" for text, text_kind in parts]
    return Expression(f" {word} ".join(texts), kind)
