"""Drawing through matplotlib, which is an optional extra, and saving pictures."""

import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tree2rules.core.errors import ExportError, check_choice, notify, option
from tree2rules.files import PathLike, check_writable, replacing, write_text
from tree2rules.logic.parts import ModelParts
from tree2rules.present.tree_picture import LINE, Scene, fitting_depth, tree_scene

ENDINGS = (".svg", ".png", ".pdf")
_FIRST_CHOICES = ("Noto Sans CJK SC", "PingFang SC", "Microsoft YaHei", "Noto Sans CJK JP")
_MOST_PIXELS = 60e6


def _ending(path: PathLike) -> str:
    check_choice("picture ending", ending := Path(path).suffix.lower(), ENDINGS)
    check_writable(path)
    return ending


def _fonts_for(texts: Iterable[str]) -> list[str]:
    """Fonts that between them have every letter. matplotlib would draw boxes for the others."""
    from matplotlib import font_manager

    files = {font.name: font.fname for font in font_manager.fontManager.ttflist}
    lacking, chosen = {ord(letter) for text in texts for letter in text}, list[str]()
    for name in ["DejaVu Sans", *_FIRST_CHOICES, *sorted(files)]:
        if name in files and "Last Resort" not in name and (lacking or not chosen):
            has = font_manager.get_font(files[name]).get_charmap().keys()
            if not chosen or not lacking.isdisjoint(has):
                chosen.append(name)
                lacking -= has
    if lacking:
        raise ExportError(
            f"no installed font has {chr(min(lacking))!r}. For Chinese, install Noto Sans CJK "
            "(Debian: fonts-noto-cjk), then delete matplotlib's fontlist cache."
        )
    return chosen


@contextmanager
def figure(
    path: PathLike, texts: Iterable[str], size: tuple[float, float], **options: Any
) -> Iterator[Any]:
    """A figure of `size` inches that can show the texts, and is saved on leaving."""
    ending = _ending(path)
    try:
        import matplotlib
        from matplotlib.figure import Figure
    except ImportError:
        raise ExportError("this picture needs matplotlib: pip install matplotlib") from None
    style = {
        "font.family": _fonts_for(texts),
        "text.parse_math": False,  # users' text may hold $ signs
        "svg.hashsalt": "tree2rules",
        "axes.spines.top": False,
        "axes.spines.right": False,
    }
    with matplotlib.rc_context(style):
        yield (drawn := Figure(size, **options))
        dpi = min(144, (_MOST_PIXELS / (size[0] * size[1])) ** 0.5, 60_000 / max(size))
        undated = {".svg": {"Date": None}, ".pdf": {"CreationDate": None}}.get(ending)
        drawn.savefig(content := io.BytesIO(), format=ending[1:], dpi=dpi, metadata=undated)
    with replacing(path) as file:
        file.write(content.getbuffer())


def plot_tree(model: ModelParts, path: PathLike, max_depth: int | None) -> None:
    model.require_no_sum("a picture of the tree")
    if max_depth is None and (max_depth := fitting_depth(model.predictor)):
        notify(
            f"the tree is large, so it is drawn to depth {max_depth}. See {option('max_depth')}."
        )
    save_scene(tree_scene(model.predictor, not model.stale, max_depth), path)


def save_scene(scene: Scene, path: PathLike) -> None:
    if _ending(path) == ".svg":
        write_text(path, scene.to_svg())
        return
    texts = [text.text for text in scene.texts]
    with figure(path, texts, (scene.width / 72, scene.height / 72)) as drawn:
        from matplotlib.collections import LineCollection, PatchCollection
        from matplotlib.patches import FancyBboxPatch

        axes = drawn.add_axes((0, 0, 1, 1), xlim=(0, scene.width), ylim=(scene.height, 0))
        axes.set_axis_off()
        axes.add_collection(LineCollection(scene.lines, colors=LINE, linewidths=1))
        boxes = [
            FancyBboxPatch(
                (x, y), width, height, f"round,pad=0,rounding_size={radius}", fc=fill, ec=edge
            )
            for x, y, width, height, fill, edge, radius in scene.boxes
        ]
        axes.add_collection(PatchCollection(boxes, match_original=True))
        for x, y, text, size, colour, bold in scene.texts:
            axes.text(x, y, text, size=size, color=colour, weight="bold" if bold else "normal")
