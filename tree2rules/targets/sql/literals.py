"""Names, text and numbers as each SQL engine reads them exactly."""

import math
import re
from fractions import Fraction

from tree2rules.core.condition import number_text
from tree2rules.core.errors import ExportError, option


def _quoted(text: str, mark: str) -> str:
    return mark + text.replace(mark, mark * 2) + mark


def _checked_name(name: str, is_allowed: bool = True, rule: str = "") -> str:
    if not (name and is_allowed) or "\0" in name or "\r" in name:
        raise ExportError(
            f"this dialect cannot name a column or table {name!r}{rule and f' ({rule})'}. "
            f"For a feature, give its column's name with {option('columns')}."
        )
    return name


def double_quotes(name: str) -> str:
    return _quoted(_checked_name(name), '"')


def backticks(name: str) -> str:
    return _quoted(_checked_name(name), "`")


def brackets(name: str) -> str:
    return "[" + _checked_name(name, len(name) <= 128, "too long").replace("]", "]]") + "]"


def escaped_backticks(name: str) -> str:
    return _escaped(_checked_name(name), "`")


def bigquery_name(name: str) -> str:
    is_allowed = len(name) <= 300 and not re.search(r'[!"$()*,./;?@\[\\\]^`{}~]', name)
    rule = '300 characters, and none of ! " $ ( ) * , . / ; ? @ [ \\ ] ^ ` { } ~'
    return escaped_backticks(_checked_name(name, is_allowed, rule))


def postgres_name(name: str) -> str:
    quoted = double_quotes(_checked_name(name, len(name.encode()) <= 63, "63 bytes at most"))
    # A driver that is given parameters takes % for a placeholder.
    return "U&" + quoted.replace("\\", "\\\\").replace("%", r"\0025") if "%" in name else quoted


def mysql_name(name: str) -> str:
    is_allowed = len(name) <= 64 and max(name, default="") <= "\uffff" and name == name.rstrip()
    return backticks(_checked_name(name, is_allowed, "64 characters, no emoji, no final space"))


def spark_name(name: str) -> str:
    return backticks(_checked_name(name, "${" not in name, "Spark substitutes ${...}"))


def oracle_name(name: str) -> str:
    is_allowed = '"' not in name and len(name.encode()) <= 128
    return double_quotes(_checked_name(name, is_allowed, "128 bytes, no double quote"))


def _concatenated(text: str, character: str, join: str = " || ", prefix: str = "") -> str:
    """NUL cannot stand in a query, and line ends may change when it is saved or pasted."""
    parts = [
        character.format(ord(part)) if part in "\0\r\n" else prefix + _quoted(part, "'")
        for part in re.findall("[\0\r\n]|[^\0\r\n]+", text)
    ]
    return f"({join.join(parts)})" if len(parts) > 1 else "".join(parts) or f"{prefix}''"


def sqlite_text(text: str) -> str:
    return _concatenated(text, "char({})")


def duckdb_text(text: str) -> str:
    return _concatenated(text, "chr({})")


def redshift_text(text: str) -> str:
    return _concatenated(text.replace("\\", "\\\\"), "CHR({})")


def hive_number(number: float) -> str:
    """Without the D, a literal is a DECIMAL."""
    return f"{float_number(number).upper()}D"


def sqlserver_text(text: str) -> str:
    return _concatenated(text, "NCHAR({})", " + ", "N")


def _escaped(text: str, mark: str, code: str = "\\x{:02x}", risky: str = "") -> str:
    def escape(match: re.Match[str]) -> str:
        return "\\" + match[0] if match[0] in (mark, "\\") else code.format(ord(match[0]))

    return mark + re.sub(rf"[\\{mark}\0\r\n{risky}]", escape, text) + mark


def escaped_text(text: str) -> str:
    return _escaped(text, "'")


def spark_text(text: str) -> str:
    return _escaped(text, "'", "\\u{:04x}", "$" if "${" in text else "")


def postgres_text(text: str) -> str:
    if "\0" in text:
        raise ExportError(f"PostgreSQL's text cannot hold the NUL in {text!r}")
    # E'' reads the same whatever standard_conforming_strings is.
    if re.search(r"[\\%\r\n]", text):
        return "E" + _quoted(re.sub(r"[\\%\r\n]", lambda m: f"\\x{ord(m[0]):02x}", text), "'")
    return _quoted(text, "'")


def mysql_text(text: str) -> str:
    """Hex reads the same whatever NO_BACKSLASH_ESCAPES is; the prefix, whatever the connection."""
    if re.search(r"[\\%\0\r\n\x1a]", text):
        return f"_utf8mb4 X'{text.encode().hex()}'"
    return "_utf8mb4" + _quoted(text, "'")


def oracle_text(text: str) -> str:
    if not text:
        raise ExportError("Oracle cannot tell empty text from NULL")

    def units(match: re.Match[str]) -> str:
        return "\\" + match[0].encode("utf-16-be").hex("\\", 2)

    # SQL*Plus would prompt for what follows an &.
    escaped = _quoted(re.sub(r"[^ -~]|[\\&]", units, text), "'")
    return f"UNISTR({escaped})" if "\\" in escaped else f"N{escaped}"


def oracle_number(number: float) -> str:
    if number and not 1e-125 < abs(number) < 1e125:
        raise ExportError(f"{number!r} is outside the range of Oracle's NUMBER")
    return number_text(number)


def float_number(number: float) -> str:
    text = number_text(number)
    return text if "." in text or "e" in text else f"{text}.0"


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
