"""Names, text and numbers as each SQL engine reads them exactly."""

import math
import re
from fractions import Fraction

from tree2rules.core.condition import number_text
from tree2rules.core.errors import ExportError


def _quoted(text: str, mark: str) -> str:
    return mark + text.replace(mark, mark * 2) + mark


def _checked_name(name: str) -> str:
    if not name or "\0" in name:
        raise ExportError(f"SQL cannot name a column {name!r}. Give it another name.")
    return name


def double_quotes(name: str) -> str:
    return _quoted(_checked_name(name), '"')


def backticks(name: str) -> str:
    return _quoted(_checked_name(name), "`")


def _concatenated(text: str, character: str) -> str:
    """NUL cannot stand in a query, and a carriage return does not survive being saved as text."""
    parts = [
        character.format(ord(part)) if part in "\0\r" else _quoted(part, "'")
        for part in re.findall("[\0\r]|[^\0\r]+", text)
    ]
    return f"({' || '.join(parts)})" if len(parts) > 1 else "".join(parts) or "''"


def sqlite_text(text: str) -> str:
    return _concatenated(text, "char({})")


def duckdb_text(text: str) -> str:
    return _concatenated(text, "chr({})")


def exponent_number(number: float) -> str:
    """Without an exponent, a literal is a DECIMAL."""
    text = number_text(number)
    return text if "e" in text else f"{text}e0"


def sqlite_number(number: float) -> str:
    """SQLite rounds twice when it reads a decimal, and loses digits at extreme exponents."""
    if number.is_integer() and abs(number) < 2**53:
        return number_text(number)
    if not 1e-30 < abs(number) < 1e30:
        mantissa, exponent = math.frexp(number)
        text, exponent = f"CAST({int(mantissa * 2**53)} AS REAL)", exponent - 53
        steps = [min(62, left) for left in range(abs(exponent), 0, -62)]
        return "(" + text + "".join(f" {'*' if exponent > 0 else '/'} {2**n}" for n in steps) + ")"
    text = repr(number)
    is_near_halfway = abs(Fraction(text) - Fraction(number)) > 0.495 * math.ulp(number)
    return f"{number:.16e}" if is_near_halfway else text


def sqlite_double(number: float) -> str:
    text = sqlite_number(number)
    return f"{text}.0" if text.lstrip("-").isdigit() else text


def comment(text: str) -> str:
    """Text that no engine, driver or template language can take for anything else."""
    return re.sub(r"[^\w .,()<>=+!&|#\[\]-]", lambda match: f"U+{ord(match[0]):04X}", text)
