"""How names and values are spelled in rule text."""

import re

from tree2rules.core.condition import number_text
from tree2rules.core.schema import Outcome

_RESERVED = re.compile(
    "predict|feature|counted|number|missing|rule|if|then|else|always|weighted"
    "|and|or|not|in|is|true|false|null|nan|如果|则|否则|且|或|非",
    re.IGNORECASE,
)
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t"}
_ESCAPES = {'"': '\\"', "\\": "\\\\"} | {raw: f"\\{letter}" for letter, raw in _ESCAPED.items()}
_ESCAPE = re.compile(
    r"""\\( (?:u|U0000) (?![dD][89a-fA-F]) [0-9a-fA-F]{4}  # a lone surrogate cannot be saved
          | U(?:000[1-9a-fA-F]|0010) [0-9a-fA-F]{4}
          | [nrt\\"'“”] )""",
    re.VERBOSE,
)


def quote(text: str) -> str:
    """A double-quoted literal in which nothing is invisible. Python reads it the same way."""
    return '"' + "".join(_ESCAPES.get(letter) or _visible(letter) for letter in text) + '"'


def _visible(letter: str) -> str:
    if letter.isprintable():
        return letter
    return f"\\u{ord(letter):04x}" if ord(letter) <= 0xFFFF else f"\\U{ord(letter):08x}"


def unquote(literal: str) -> str:
    """The text of a quoted literal. A backslash that starts no escape is itself."""

    def unescape(match: re.Match[str]) -> str:
        escape = match[1]
        return chr(int(escape[1:], 16)) if len(escape) > 1 else _ESCAPED.get(escape, escape)

    return _ESCAPE.sub(unescape, literal[1:-1])


def spell(value: Outcome) -> str:
    """A name or value as the parser reads it back, type included."""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        return number_text(value)
    if isinstance(value, int):
        return str(value)
    is_word = value[:1].isidentifier() and value.replace("-", "_").isidentifier()
    bare = is_word and value.isprintable() and not _RESERVED.fullmatch(value)
    return value if bare else quote(value)


def spell_rule_name(name: str) -> str:
    return name if name.isascii() and name.isdigit() else spell(name)
