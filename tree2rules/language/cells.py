"""A condition as a cell of a decision table, under its feature's name; and back to rule text."""

import re

from tree2rules.core.condition import Condition
from tree2rules.core.schema import Feature
from tree2rules.kinds.words import quote, spell
from tree2rules.language.notation import condition_terms

RULE, ALSO, OUTCOME, ROWS, RATE, COMMENT, COUNTS, MODEL = OWN_COLUMNS = (
    "rule", "also", "outcome", "rows", "rate", "comment", "counts", "model",
)  # fmt: skip
TYPE_ROW = "(type)"
_QUOTED = r"""(?:"(?:[^"\\]|\\.)*"|“[^”]*”)"""
_OR_MISSING = " (or missing)"
_FORMS = [  # of rule text with the feature's name taken off its start
    (r"IS MISSING", "missing"),
    (r"IS NOT MISSING", "not missing"),
    (r"(?:= (.*)|IN \{(.*)\})", r"\1\2"),
    (r"(?:!= (.*)|NOT IN \{(.*)\})", r"not \1\2"),
    (r"([<>].*)", r"\1"),
]


def condition_cell(feature: Feature, condition: Condition) -> str | None:
    """None if the condition is too involved for a cell."""
    terms, name = condition_terms(feature, condition), spell(feature.name)
    if len(terms) > 1 or feature.kind == "comparison" or terms[0].startswith("("):
        return None
    text = terms[0].removesuffix(_OR_MISSING)
    ending = _OR_MISSING * (text != terms[0])
    if not text.startswith(f"{name} "):
        low, sign, rest = text.split(" ", 2)
        return f"{sign.replace('<', '>')} {low} and{rest.removeprefix(name)}{ending}"
    text = text.removeprefix(f"{name} ")
    return (
        next(found.expand(form) for p, form in _FORMS if (found := re.fullmatch(p, text))) + ending
    )


def value_text(cell: str) -> str:
    """One name or value as rule text. In a cell, text needs no quotes."""
    is_token = re.fullmatch(
        rf"(?i){_QUOTED}|true|false|[-+]?[\d.]+(e[-+]?\d+)?|\d{{4}}-\d\d-\d\d", cell
    )
    return cell if is_token else quote(cell)


def test_text(name: str, cell: str) -> str:
    """`name` is already rule text."""
    text = re.sub(r"(?i)\s*\(or missing\)\Z", "", cell)
    ending = _OR_MISSING * (text != cell)
    if found := re.fullmatch(r"(?i)(not )?missing", text):
        return f"{name} IS {found[0]}"
    if re.match("[<>=≤≥≠＜＞]|!=", text):
        bounds = re.split(r"(?i)\s+and\s+(?=[<>≤≥])", text)
        return " AND ".join(f"{name} {bound}{ending}" for bound in bounds)
    listed = re.sub(r"(?i)\Anot\s+", "", text)
    if re.search(r"\d,\d", re.sub(_QUOTED, "", listed)):
        return f"{name} = {listed}"  # the parser explains why 1,000 is unclear
    items = [
        value_text(item.strip())
        for item in re.findall(rf"(?:{_QUOTED}|[^,，、])+", listed)
        if item.strip()
    ]
    return f"{name} {'NOT ' * (listed != text)}IN {{{', '.join(items)}}}{ending}"
