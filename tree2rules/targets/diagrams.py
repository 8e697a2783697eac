"""A model as the source of a Graphviz or Mermaid diagram."""

import re
import textwrap
from collections.abc import Callable

from tree2rules.core.errors import ExportError, option
from tree2rules.logic.parts import ModelParts
from tree2rules.rendering import render
from tree2rules.targets.outline import caption, outcome_colour, outline, tint, walk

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


def to_dot(model: ModelParts, max_depth: int | None = None) -> str:
    return _diagram("dot", model, max_depth)


def to_mermaid(model: ModelParts, max_depth: int | None = None) -> str:
    return _diagram("mermaid", model, max_depth)


def _diagram(language: str, model: ModelParts, max_depth: int | None) -> str:
    model.require_no_sum("a diagram")
    predictor, with_counts = model.predictor, not model.stale
    label = _LABELS[language]
    nodes = [
        {
            "number": number,
            "parent": parent,
            "label": label([line for line in (node.title, caption(predictor, node)) if line]),
            "edge": label(textwrap.wrap(node.edge, 36, break_on_hyphens=False)),
            "colour": (colour := outcome_colour(predictor, node)),
            "fill": colour and tint(colour),
        }
        for number, parent, node in walk(outline(predictor, with_counts, max_depth))
    ]
    text = render(f"{language}.j2", nodes=nodes)
    if language == "mermaid" and (len(nodes) - 1 > _MERMAID_EDGES or len(text) > _MERMAID_LETTERS):
        raise ExportError(
            f"Mermaid draws {_MERMAID_EDGES} edges and {_MERMAID_LETTERS:,} characters at most, "
            f"and this diagram has {len(nodes) - 1:,} and {len(text):,}. "
            f"Cut it with {option('max_depth')}, or export to dot."
        )
    return text
