"""Laying a tree out from left to right, as plain shapes.

Each subtree has a band of the page to itself, so no two labels can overlap.
"""

import re
import unicodedata
from dataclasses import dataclass, field
from typing import NamedTuple

from tree2rules.core.predictor import Predictor
from tree2rules.rendering import render
from tree2rules.targets.outline import (
    Node,
    caption,
    colour,
    outcome_colour,
    outline,
    shown,
    tint,
    walk,
)

INK, FAINT, LINE = "#1b1f24", "#57606a", "#99a1ab"
MOST_LEAVES = 64  # drawn, unless a depth is given
_MARGIN, _GAP, _PAD, _STUB, _LINE_HEIGHT, _NODE_HEIGHT = 16, 9, 9, 14, 15, 50
_WRAP, _WRAP_OVERRIDES, _MOST_LINES = 190, 420, 6


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    fill: str
    stroke: str = "none"
    radius: float = 0


class Text(NamedTuple):
    x: float
    y: float  # of the baseline
    text: str
    size: float = 12
    colour: str = INK
    bold: bool = False


@dataclass
class Scene:
    width: float = 0
    height: float = 0
    lines: list[list[tuple[float, float]]] = field(default_factory=list)
    boxes: list[Box] = field(default_factory=list)
    texts: list[Text] = field(default_factory=list)

    def to_svg(self) -> str:
        return render("picture.svg.j2", scene=self, line_colour=LINE)


def text_width(text: str, size: float = 12, bold: bool = False) -> float:
    """At least as wide as in DejaVu Sans, the widest of the usual fonts."""

    def ems(letter: str) -> float:
        if unicodedata.east_asian_width(letter) in "WF" or letter in "mwMW@%…":
            return 1.0
        if letter in "iljtfrI.,:;'|!() ·-":
            return 0.4
        return 0.64 if letter.islower() or letter.isdigit() else 0.84

    return sum(map(ems, text)) * size * (1.13 if bold else 1)


def _wrapped(text: str, width: float) -> list[str]:
    lines = [""]
    for word in re.findall(
        r"\(or missing\)|(?:AND )?\S{1,28}(?: [<>!]?=? [^\s,]{1,20})? ?| ", text
    ):
        if lines[-1] and text_width(lines[-1] + word.rstrip()) > width:
            lines.append("")
        lines[-1] += word
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES - 1 :] = [lines[_MOST_LINES - 1].rstrip() + " …"]
    return [line.strip() for line in lines]


def fitting_depth(predictor: Predictor, most_leaves: int = MOST_LEAVES) -> int | None:
    """The greatest depth at which the picture has few enough ends. None if the whole tree has."""
    tree, above = predictor.router.tree, 0
    for depth, level in enumerate(tree.levels):
        if depth > 1 and above + level.stop - level.start > most_leaves:
            return depth - 1
        above += int(tree.is_leaf[level].sum())
    return None


def tree_scene(predictor: Predictor, with_counts: bool, max_depth: int | None) -> Scene:
    nodes = list(walk(outline(predictor, with_counts, max_depth)))
    scene, children = Scene(), [list[int]() for _ in nodes]
    labels, widths = [], []
    for number, parent, node in nodes:
        if parent is not None:
            children[parent].append(number)
        is_override = parent == 0 and bool(predictor.router.overrides)
        labels.append(_wrapped(node.edge, _WRAP_OVERRIDES if is_override else _WRAP))
        words = max(text_width(node.title, 13, True), text_width(caption(predictor, node), 10.5))
        widths.append(max(words, 50) + 2 * _PAD)

    lefts = [float(_MARGIN)] * len(nodes)
    bands, middles = [0.0] * len(nodes), [0.0] * len(nodes)  # a subtree's height; its root's place
    tops = [0.0] * len(nodes)  # within the parent's band
    for number, branches in reversed(list(enumerate(children))):
        half = (max(_NODE_HEIGHT, len(labels[number]) * _LINE_HEIGHT) + _GAP) / 2
        height = 0.0
        for child in branches:
            tops[child], height = height, height + bands[child]
        middle = (
            sum(tops[end] + middles[end] for end in (branches[0], branches[-1])) / 2
            if branches
            else half
        )
        for child in branches:
            tops[child] += max(half - middle, 0)
        middles[number] = max(middle, half)
        bands[number] = middles[number] + max(height - middle, half)
    for number, branches in enumerate(children):
        reach = max((text_width(line) for child in branches for line in labels[child]), default=0)
        for child in branches:
            lefts[child] = lefts[number] + widths[number] + 3 * _STUB + reach + 6

    scene.width = max(max(map(sum, zip(lefts, widths, strict=True))) + _MARGIN, 320)
    tops[0] = _legend(scene, predictor)
    for number, parent, node in nodes:
        tops[number] += 0 if parent is None else tops[parent]
        y = tops[number] + middles[number]
        _card(scene, predictor, node, lefts[number], y, widths[number])
        if parent is not None:
            start = lefts[parent] + widths[parent], tops[parent] + middles[parent]
            _edge(scene, labels[number], start, (lefts[number], y))
    scene.height = tops[0] + bands[0] + _MARGIN
    return scene


def _legend(scene: Scene, predictor: Predictor) -> float:
    """Returns where it ends."""
    target = predictor.schema.target
    scene.texts.append(Text(_MARGIN, y := _MARGIN + 13.0, shown(target.name), 14, bold=True))
    x = 2 * _MARGIN + text_width(shown(target.name), 14, True)
    scene.width = max(scene.width, x)
    for position, label in enumerate(target.classes):
        width = 16 + text_width(shown(label)) + _MARGIN
        if x + width > scene.width:
            x, y = _MARGIN, y + 19
        scene.boxes.append(Box(x, y - 10, 11, 11, colour(position), radius=2))
        scene.texts.append(Text(x + 16, y, shown(label)))
        x += width
        scene.width = max(scene.width, x)
    return y + 14


def _card(scene: Scene, predictor: Predictor, node: Node, x: float, y: float, width: float) -> None:
    own, top, note = outcome_colour(predictor, node), y - _NODE_HEIGHT / 2, caption(predictor, node)
    scene.boxes.append(
        Box(x, top, width, _NODE_HEIGHT, tint(own) if own else "#ffffff", own or LINE, 6)
    )
    has_bar = bool(node.counts and any(node.counts) and predictor.schema.target.classes)
    top += 0 if has_bar else 4 if note else 11
    scene.texts.append(Text(x + _PAD, top + 18, node.title, 13, bold=True))
    scene.texts.append(Text(x + _PAD, top + 32, note, 10.5, FAINT))
    left, counts = x + _PAD, node.counts or []
    for position, rows in enumerate(counts if has_bar else ()):
        if part := (width - 2 * _PAD) * rows / sum(counts):
            scene.boxes.append(Box(left, top + 38, part, 6, colour(position)))
            left += part


def _edge(
    scene: Scene, label: list[str], start: tuple[float, float], end: tuple[float, float]
) -> None:
    fork, y = start[0] + _STUB, end[1]
    x = fork + _STUB
    scene.lines.append([start, (fork, start[1]), (fork, y), (x - 4, y)])
    scene.lines.append([(x + max(map(text_width, label)) + 2, y), end])
    for number, line in enumerate(label):
        scene.texts.append(Text(x, y + 4 + (number - (len(label) - 1) / 2) * _LINE_HEIGHT, line))
