"""Filling in the templates, which only lay out text that is already quoted."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

LAYOUT: dict[str, Any] = {
    "undefined": StrictUndefined,
    "trim_blocks": True,
    "lstrip_blocks": True,
    "keep_trailing_newline": True,
}


@cache
def _environment() -> Environment:
    escaped = select_autoescape(["html.j2", "svg.j2"])
    return Environment(
        loader=PackageLoader("tree2rules.templates", ""), autoescape=escaped, **LAYOUT
    )


def render(template: str, **context: Any) -> str:
    return _environment().get_template(template).render(context)
