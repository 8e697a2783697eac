"""Rule text with Chinese keywords."""

import re

LANGUAGES = ("en", "zh")
_KEYWORDS = {"IF": "如果", "AND": "且", "OR": "或", "NOT": "非", "THEN": "则", "ELSE": "否则"}
# Printed text quotes every name that is a keyword, so a bare one is the keyword itself.
_PARTS = re.compile(
    r'"(?:[^"\\]|\\.)*"|#.*|(?:IS NOT|NOT IN) |(?<![^\s(])(IF|AND|OR|NOT|THEN|ELSE)(?=\s)'
)


def in_chinese(text: str) -> str:
    return _PARTS.sub(lambda found: _KEYWORDS.get(found[1], found[0]), text)
