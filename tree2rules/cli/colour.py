"""Colour for rules and reports on a terminal."""

import re

_STYLES = {
    "faint": "2",
    "keyword": "1;34",
    "outcome": "1;32",
    "bad": "1;31",
    "odd": "1;33",
    "head": "1",
}
_QUOTED = r'"(?:[^"\\\n]|\\.)*"'
_KEYWORDS = "PREDICT|FEATURE|COUNTED|COLUMNS|ONLY|RULE|IF|AND|OR|NOT|IN|IS|MISSING|THEN|ELSE|ALWAYS"
_RULES = re.compile(
    rf"(?:(?<=THEN )|(?<=ELSE )|(?<=ALWAYS ))(?!IF |RULE )(?P<outcome>{_QUOTED}|\S+)"
    rf"|{_QUOTED}|(?P<faint>#.*|\[(?:{_QUOTED}|[^\]\n])*\])|\b(?P<keyword>{_KEYWORDS})\b"
)
_REPORT = re.compile(
    r"(?<=: )(?:(?P<bad>error)|(?P<odd>warning)|(?P<faint>note))(?=: )"
    rf"|(?P<head>(?:\A|(?<=\n\n))(?!IF )(?![^\n]*: (?:error|warning|note): ).+)|{_QUOTED}"
    rf"|\b(?P<keyword>{_KEYWORDS})\b"
)


def coloured(text: str, is_rules: bool) -> str:
    def painted(match: re.Match[str]) -> str:
        return f"\x1b[{_STYLES[match.lastgroup]}m{match[0]}\x1b[0m" if match.lastgroup else match[0]

    # A comment must not send the terminal commands of its own.
    text = re.sub(r"[\0-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd", text.replace("\r\n", "\n"))
    return (_RULES if is_rules else _REPORT).sub(painted, text)
