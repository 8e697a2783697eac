"""Tables, diagrams and pictures, with names that would be markup if they were not escaped."""

import csv
import io
import itertools
import json
import os
import re
import select
import subprocess
import sys
from html import unescape
from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from matplotlib.image import imread
from matplotlib.textpath import TextPath

import tree2rules as t2r
from tests.support.hostile import HOSTILE, hostile_model
from tests.support.tables import CREDIT, PENGUINS, STUDENTS
from tree2rules.present.tree_picture import tree_scene
from tree2rules.reports import display_width


def test_the_frame_has_a_row_per_rule_and_a_column_per_feature():
    model = t2r.parse("RULE old: IF 1 < age <= 6 AND rule != a THEN x [x 3, y 1]\nELSE y [y 2]")
    assert model.to_frame().to_dicts() == [
        {
            "rule": "old",
            "age": "1 < x <= 6",
            "rule (feature)": "not a",
            "outcome": "x",
            "rows": 4,
            "precision": 0.75,
        },
        {
            "rule": "else",
            "age": None,
            "rule (feature)": None,
            "outcome": "y",
            "rows": 2,
            "precision": 1.0,
        },
    ]


def test_no_csv_cell_is_a_formula():
    rows = list(csv.reader(io.StringIO(hostile_model().to_csv().lstrip("\ufeff"))))
    cells = [cell for row in rows for cell in row]
    assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))]
    assert set(HOSTILE) <= {cell.removeprefix("'") for cell in cells}


def test_markdown_renders_as_the_text_itself():
    page = (
        MarkdownIt("commonmark")
        .enable(["table", "strikethrough"])
        .render(hostile_model().to_markdown())
    )
    assert set(re.findall(r"<(\w+)", page)) == {"table", "thead", "tbody", "tr", "th", "td"}
    assert set(HOSTILE) <= set(map(unescape, re.findall(r"<td>(.*)</td>", page)))


def test_mermaid_labels_hold_nothing_but_words_and_entities():
    labels = re.findall(r'"(.*)"', hostile_model().to_mermaid())
    assert all(re.fullmatch(r"([^\W_]|[ ,.·-]|#\d+;|<br>)*", label) for label in labels)
    decoded = {re.sub(r"#(\d+);", lambda m: chr(int(m[1])), own.split("<br>")[0]) for own in labels}
    assert set(HOSTILE) <= decoded


@pytest.mark.engines
def test_graphviz_draws_the_text_itself():
    drawn = subprocess.check_output(["dot", "-Tjson"], input=hostile_model().to_dot().encode())
    nodes = json.loads(drawn)["objects"]
    assert set(HOSTILE) <= {
        step["text"] for node in nodes for step in node["_ldraw_"] if "text" in step
    }


def test_svg_and_the_notebook_view_keep_text_as_text(tmp_path):
    hostile_model().plot(tmp_path / "tree.svg")
    elements = list(ElementTree.parse(tmp_path / "tree.svg").iter())
    assert {element.tag.split("}")[1] for element in elements} == {
        "svg",
        "rect",
        "polyline",
        "text",
    }
    assert set(HOSTILE) <= {element.text for element in elements}
    view = hostile_model()._repr_html_()
    assert "<svg" in view
    assert "<img" not in view


@pytest.mark.parametrize("algorithm", ["cart", "c45"])
@pytest.mark.slow
def test_no_labels_overlap_at_50_leaves(algorithm):
    model = t2r.train(CREDIT, "class", algorithm=algorithm, prune="none", max_leaves=50)
    scene, boxes = tree_scene(model.predictor, True, None), []
    for text in scene.texts:
        font = {"family": "DejaVu Sans", "weight": "bold" if text.bold else "normal"}
        box = TextPath((0, 0), text.text, text.size, font).get_extents()
        boxes.append((text.x + box.x0, text.y - box.y1, text.x + box.x1, text.y - box.y0))
        assert boxes[-1][2] < scene.width
    for one, other in itertools.combinations(boxes, 2):
        assert one[2] <= other[0] or other[2] <= one[0] or one[3] <= other[1] or other[3] <= one[1]


@pytest.mark.slow
def test_every_kind_of_plot(cli):
    t2r.train(PENGUINS, "species", algorithm="cart", prune="none").save("m.json")
    for number, arguments in enumerate(
        [
            ["m.json"],
            ["m.json", "--max-depth", 1],
            ["m.json", "--kind", "pruning", "--data", PENGUINS],
            [PENGUINS, "--kind", "gains", "--target", "species"],
            [PENGUINS, "--kind", "entropy", "--target", "species"],
        ]
    ):
        assert cli("plot", *arguments, "-o", f"{number}.png").status == 0
        assert imread(f"{number}.png").std() > 0.05
    assert imread("1.png").size < imread("0.png").size / 5
    cli("plot", "m.json", "-o", "tree.pdf")
    assert Path("tree.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.engines
@pytest.mark.filterwarnings("error:Glyph")
def test_chinese_is_drawn_with_a_font_that_has_it(tmp_path):
    t2r.train(STUDENTS, "label", algorithm="id3", prune="none").plot(tmp_path / "tree.png")
    assert imread(tmp_path / "tree.png").std() > 0.05


def test_a_letter_that_no_font_has_is_named(tmp_path):
    with pytest.raises(t2r.ExportError, match="Noto Sans CJK"):
        t2r.parse('ALWAYS "\U0002a6d0"').plot(tmp_path / "tree.png")


def test_tables_align_with_chinese_text():
    lines = str(t2r.gains(STUDENTS, "label").columns).splitlines()
    assert len(set(map(display_width, lines))) == 1


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="needs a pseudo-terminal")
@pytest.mark.slow
def test_a_long_run_shows_progress_on_a_terminal_and_clears_it(tmp_path):
    (tmp_path / "m.rules").write_text("IF x > 1 THEN a ELSE b")
    command = [sys.executable, "-m", "tree2rules", "predict", "m.rules", "-", "-o", "out.csv"]
    ours, theirs = os.openpty()
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=theirs, cwd=tmp_path) as run:
        assert select.select([ours], [], [], 60)[0]  # it waits for its input meanwhile
        run.communicate(b"x\n2\n")
    shown = os.read(ours, 99_999).decode()
    assert re.match(r"\r\x1b\[K\d+ s: working", shown)
    assert shown.endswith(("\r\x1b[K", "\n"))
    assert (tmp_path / "out.csv").read_text() == "x,prediction\n2,a\n"


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="needs a pseudo-terminal")
@pytest.mark.slow
def test_colour_only_on_a_terminal(tmp_path):
    (tmp_path / "m.rules").write_text("IF x > 1 THEN a ELSE b")
    command = [sys.executable, "-m", "tree2rules", "export", tmp_path / "m.rules"]
    ours, theirs = os.openpty()
    subprocess.run(command, stdout=theirs, check=True, env=os.environ | {"NO_COLOR": ""})
    shown, piped = os.read(ours, 9999).decode(), subprocess.check_output(command, text=True)
    assert "\x1b[" in shown
    assert re.sub(r"\x1b\[[\d;]*m|\r", "", shown) == piped


def test_the_page_of_a_query_has_the_findings_of_check():
    model = t2r.from_sql("CASE WHEN x > 1 THEN 'a'\n\n\nWHEN x > 2 THEN 'b' END")
    page = model.report()
    assert "(line 1)" in page and "gives NULL" in page
