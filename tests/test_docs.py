"""The manual's examples run, and it covers the product."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

import tree2rules as t2r
from tests.support.tables import ROOT
from tree2rules.cli.main import app

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def run_line(cli, line):
    words = shlex.split(line.split("&& ")[-1].removesuffix("|| true"))
    if words[0] == "cp":
        shutil.copy(*words[1:])
    if words[0] in ("cc", "./score"):
        return subprocess.check_output(words, text=True)
    if words[0] != "tree2rules":
        return ""
    ran = cli(*words[1:])
    assert ran.status == line.endswith("|| true"), ran.err
    return ran.out + ran.err


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
@pytest.mark.slow
def test_examples_run_and_links_resolve(cli, page):
    shutil.copytree(ROOT / "examples", "examples")
    text, printed = page.read_text(encoding="utf-8"), ""
    for language, block in re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL):
        if language == "sh":
            printed = "".join(run_line(cli, line) for line in block.splitlines())
        elif language == "text":
            assert block in printed
        elif language == "python":
            exec(block, {})
        elif language == "c":
            Path("main.c").write_text(block)
        elif language == "rules":
            assert t2r.parse(block).check().ok
        elif language == "diff":
            *added, anchor = (line[1:] for line in block.splitlines(keepends=True))
            edited = Path("edited.rules")
            edited.write_text(edited.read_text().replace(anchor, "".join(added) + anchor))
    for link in re.findall(r"\]\((?!https:)([^)#]+)", text):
        assert (page.parent / link).exists()


def test_every_command_and_function_is_documented():
    commands = (ROOT / "docs" / "commands.md").read_text(encoding="utf-8")
    for command in app.registered_commands:
        assert f"| `{command.callback.__name__} " in commands
    python = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")
    for name in filter(str.islower, t2r.__all__):
        assert f"{name}(" in python


@pytest.mark.slow
def test_the_example_in_each_help_runs(cli):
    shutil.copytree(ROOT / "examples", "examples")
    for command in app.registered_commands:
        example = cli(name := command.callback.__name__, "--help").out.splitlines()[-1]
        assert example.split()[:2] == ["tree2rules", name]
        run_line(cli, example + " || true" * (name == "diff"))
