"""Whole commands beside those of an earlier release, on the shapes that were slowest in it.

python benchmarks/release.py CHECKOUT [checking] [large_file] [training] [first_run] [json_lines]

CHECKOUT is a folder with the earlier release, whose `templates` and `grammar` are linked into its
package. Each command runs in a new process, as a user's does.
"""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from editing import overlapping_rules
from shapes import SHAPES, table
from timing import duration, heading, line, race, ratio, run_parts

HERE = Path(__file__).parents[1]


def run(checkout, command, **variables):
    """The peak memory in MB."""
    environment = os.environ | {"PYTHONPATH": str(checkout), **variables}
    arguments = [sys.executable, "-m", "tree2rules", *command.split()]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    _, status, usage = os.wait4(subprocess.Popen(arguments, env=environment, **quiet).pid, 0)
    assert os.waitstatus_to_exitcode(status) in (0, 1), command
    return usage.ru_maxrss // 1000


def compare(name, command):
    old, new = race(*(partial(run, checkout, command) for checkout in (EARLIER, HERE)), least=2)
    line(name, duration(old), duration(new), ratio(old, new))


def compiled():
    table(n_rows=500).write_csv("small.csv")
    for checkout in (EARLIER, HERE):
        for options in ("--simplify", "--algorithm cart"):
            run(checkout, f"train small.csv --target y {options}")


def checking():
    heading("check", "earlier", "now", "as fast")
    for size in (300, 1200):
        Path("m.rules").write_text("".join(overlapping_rules(size)) + "ELSE c0")
        if size == 300:
            compare("300 overlapping rules", "check m.rules")
        else:
            line("1,200", "", duration(*race(partial(run, HERE, "check m.rules"))), "")


def large_file():
    heading("10,000 leaves", "earlier", "now", "as fast")
    table(**SHAPES["leaves"][0]).write_csv("data.csv")
    run(EARLIER, "train data.csv --target y --prune none --max-leaves 10000 -o large.rules")
    text = Path("large.rules").read_text()
    Path("edited.rules").write_text(text.replace("RULE 1:", "IF column_3 > 2 THEN c0\nRULE 1:", 1))
    for command in (
        "predict large.rules data.csv",
        "export large.rules --to sql",
        "prune large.rules --method size --max-leaves 5",
        "evaluate large.rules data.csv",
        "recount large.rules data.csv",
        "check large.rules",
        "diff large.rules edited.rules",
        "simplify large.rules",
        "verify large.rules",
        "report large.rules --data data.csv",
        "plot large.rules -o tree.svg",
    ):
        compare(command.split()[0], command)


def training():
    heading("train", "earlier", "now", "as fast")
    for name in ("usual", "tenfold", "wide", "classes", "categories"):
        table(**SHAPES[name][0]).write_csv("data.csv")
        compare(name, "train data.csv --target y")


def first_run():
    def uncached(checkout, command):
        with tempfile.TemporaryDirectory() as cache:
            run(checkout, command, NUMBA_CACHE_DIR=cache)

    heading("first run", "earlier", "now", "as fast")
    for algorithm in ("", "--algorithm c45"):
        command = f"train {HERE / 'examples' / 'credit-g.csv'} --target class {algorithm}"
        calls = (partial(uncached, checkout, command) for checkout in (EARLIER, HERE))
        old, new = race(*calls, least=2)
        line(algorithm or "default", duration(old), duration(new), ratio(old, new))


def json_lines():
    heading("predict on JSON Lines", "earlier, peak MB", "now")
    Path("m.rules").write_text("IF column_0 > 0 THEN a ELSE b")
    for size in (250_000, 1_000_000):
        table(n_rows=size).write_ndjson("rows.jsonl")
        peaks = (run(checkout, "predict m.rules rows.jsonl") for checkout in (EARLIER, HERE))
        line(f"{size:,} rows", *peaks)


if __name__ == "__main__":
    EARLIER = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        compiled()
        run_parts([checking, large_file, training, first_run, json_lines], sys.argv[2:])
