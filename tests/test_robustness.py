"""Damaged models, limits, and a hostile environment. `--hypothesis-profile long` fuzzes longer."""

import json
import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tree2rules as t2r
from tests.support.tables import PENGUINS

SAVED = Path(__file__).with_name("saved")
TEXTS = [path.read_text(encoding="utf-8") for path in sorted(SAVED.glob("*.rules"))]
DOCUMENTS = [path.read_text(encoding="utf-8") for path in sorted(SAVED.glob("*.json"))]
WORDS = sorted({word for text in TEXTS for word in re.findall(r"\w+|\S", text)})
WORDS += [
    "1e999",
    "-0",
    "9" * 5000,
    '"\\ud800"',
    "\0",
    "NOT",
    "(or missing)",
    "ALWAYS",
    "\n",
    "1e39",
    "0",
]
COMMAND = [sys.executable, "-m", "tree2rules"]
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and /dev/full")
many = settings(max_examples=5 * settings.default.max_examples)


def use(model):
    """Whatever loads must also print, load again, and export."""
    assert t2r.parse(model.to_text()).diff(model).same
    t2r.from_json(model.to_json())
    compile(model.to_python().encode(), "generated.py", "exec")
    model.predict([dict.fromkeys(feature.name for feature in model.features)] * 2)
    model.check()
    with suppress(t2r.ExportError):
        model.to_sql()


@many
@given(
    st.sampled_from(TEXTS),
    st.lists(
        st.tuples(st.integers(0, 999), st.sampled_from(["", *WORDS]) | st.text(max_size=3)),
        max_size=3,
    ),
)
@pytest.mark.slow
def test_mangled_rules_load_or_raise_our_error(text, edits):
    words = re.findall(r'"[^"\n]*"|[\w.]+|\S|\s+', text)
    for place, word in edits:
        words[place % len(words)] = word
    try:
        model = t2r.parse("".join(words))
    except t2r.Error:
        return
    use(model)


values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-2, 5)
    | st.integers()
    | st.floats()
    | st.sampled_from(WORDS),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["any", "name"]), inner)
    ),
    max_leaves=3,
)


def places(node):
    for key in (
        node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ()
    ):
        yield node, key
        yield from places(node[key])


@many
@given(st.sampled_from(DOCUMENTS), st.integers(0, 9999), values, st.booleans())
@pytest.mark.slow
def test_mangled_json_loads_or_raises_our_error(text, place, value, deletes):
    content = json.loads(text)
    node, key = (everywhere := list(places(content)))[place % len(everywhere)]
    if deletes:
        del node[key]
    else:
        node[key] = value
    try:
        model = t2r.from_json(json.dumps(content))
    except t2r.Error:
        return
    use(model)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (lambda: "#" * 32_000_001, "limit of 32 MB"),
        (lambda: f"IF {'NOT ' * 5000} x > 1 THEN a ELSE b", "50 levels"),
        (lambda: f"PREDICT y: {', '.join(map(str, range(1001)))}\nALWAYS 1", "1,001 classes"),
        (
            lambda: f"IF x IN {{{', '.join(f'v{n}' for n in range(65_001))}}} THEN a ELSE b",
            "65,001 categories",
        ),
        (
            lambda: "".join(f"IF x{n} > 1 THEN a ELSE " for n in range(2500)) + "b",
            "5,000,000 conditions",
        ),
    ],
)
@pytest.mark.slow
def test_limits(text, message):
    with pytest.raises(t2r.Error, match=message):
        t2r.parse(text())


def test_deep_json_is_refused():
    with pytest.raises(t2r.ModelError):
        t2r.from_json("[" * 100_000)


@posix
@pytest.mark.slow
def test_a_closed_pipe_and_a_full_disk(tmp_path):
    t2r.train(PENGUINS, "species", algorithm="c45").save(tmp_path / "m.json")
    command = [*COMMAND, "predict", tmp_path / "m.json", PENGUINS]
    reader, writer = os.pipe()
    os.close(reader)
    ran = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, text=True)
    assert (ran.returncode, ran.stderr) == (141, "")
    if Path("/dev/full").exists():
        ran = subprocess.run([*command, "-o", "/dev/full"], capture_output=True, text=True)
        assert (ran.returncode, ran.stderr) == (
            2,
            "error: cannot write /dev/full: No space left on device\n",
        )


@posix
@pytest.mark.slow
def test_ctrl_c_leaves_no_traceback_and_no_file(tmp_path):
    t2r.train(PENGUINS, "species")  # so that the first notice is not about compiling
    frame = pl.DataFrame(np.random.default_rng(0).integers(0, 99, (90_000, 12)))
    frame.with_row_index("id").with_columns(y=pl.col("column_0") % 7).write_csv(tmp_path / "in.csv")
    command = [*COMMAND, "train", "in.csv", "--target", "y", "-o", "m.rules"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        assert "left out column 'id'" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert (process.wait(), process.stderr.read().strip()) == (130, "")
    assert [path.name for path in tmp_path.iterdir()] == ["in.csv"]


@pytest.mark.parametrize(
    "arguments",
    [
        "predict m.rules in.csv -o in.csv",
        "recount m.rules in.csv -o in.csv",
        "simplify m.rules --data in.csv -o in.csv",
        "evaluate m.rules in.csv -o in.csv",
        "diff m.rules m.rules --data in.csv --moved in.csv",
        "report m.rules --data in.csv -o in.csv",
        "export m.rules --to sql -o m.rules",
    ],
)
def test_no_command_overwrites_its_input(cli, arguments):
    Path("m.rules").write_text("PREDICT y: a, b\nIF x > 1 THEN a ELSE b")
    Path("in.csv").write_text("x,y\n1,a\n")
    assert "own input" in cli(*arguments.split()).err


def test_json_whose_unseen_values_leave_their_stand_in_is_refused():
    rows = [{"x": "a", "y": "p"}] * 3 + [{"x": "b", "y": "q"}] * 2
    saved = json.loads(t2r.train(rows, "y", algorithm="cart", prune="none").to_json())
    assert list(t2r.from_json(json.dumps(saved)).predict([{"x": "new"}])) == ["p"]
    saved["tree"]["routes"][-1] ^= 1
    with pytest.raises(t2r.ModelError, match="do not follow their stand-in"):
        t2r.from_json(json.dumps(saved))
