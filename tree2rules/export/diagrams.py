"""A model as the source of a Graphviz or Mermaid diagram."""

import re
import textwrap
from collections.abc import Callable

from tree2rules.core.decider import Decider
from tree2rules.export.outline import caption, outcome_colour, outline, tint, walk
from tree2rules.export.render import render


def _dot_text(lines: list[str]) -> str:
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    return "\\n".join(line.translate(escapes) for line in lines)


def _mermaid_text(lines: list[str]) -> str:
    """Any mark might be HTML, Markdown or Mermaid's own, so each becomes an entity."""
    return "<br>".join(
        re.sub(r"[^\w ,.·-]|_", lambda mark: f"#{ord(mark[0])};", line) for line in lines
    )


_LABELS: dict[str, Callable[[list[str]], str]] = {"dot": _dot_text, "mermaid": _mermaid_text}


def to_diagram(language: str, decider: Decider, with_counts: bool, max_depth: int | None) -> str:
    label = _LABELS[language]
    nodes = [
        {
            "number": number,
            "parent": parent,
            "label": label([line for line in (node.title, caption(decider, node)) if line]),
            "edge": label(textwrap.wrap(node.edge, 36, break_on_hyphens=False)),
            "colour": (own := outcome_colour(decider, node)),
            "fill": own and tint(own),
        }
        for number, parent, node in walk(outline(decider, with_counts, max_depth))
    ]
    return render(f"{language}.j2", nodes=nodes)
