"""A model as the source of a Graphviz or Mermaid diagram."""

import re
import textwrap
from collections.abc import Callable

from tree2rules.core.decider import Decider
from tree2rules.core.errors import ExportError
from tree2rules.export.outline import caption, outcome_colour, outline, tint, walk
from tree2rules.export.render import render

_MERMAID_EDGES, _MERMAID_LETTERS = 500, 50_000  # a diagram cannot raise these limits itself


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
    text = render(f"{language}.j2", nodes=nodes)
    if language == "mermaid" and (len(nodes) - 1 > _MERMAID_EDGES or len(text) > _MERMAID_LETTERS):
        raise ExportError(
            f"Mermaid draws {_MERMAID_EDGES} edges and {_MERMAID_LETTERS:,} characters at most, "
            f"and this diagram has {len(nodes) - 1:,} and {len(text):,}. "
            "Cut it with --max-depth, or export to dot."
        )
    return text
