"""`check` and `diff`, against brute force over a small domain."""

import csv
import json
import random
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tree2rules as t2r
from tests.support.random_rules import (
    ALL_ROWS,
    HEADER,
    completions,
    first_match,
    holds,
    outcome_of,
    rule_lists,
    text_of,
)
from tests.support.tables import CREDIT, PENGUINS
from tree2rules.language.rule_text import RuleText
from tree2rules.review.check import check_source

FIRST_LINE = HEADER.count("\n") + 1


@settings(max_examples=200)
@given(rule_lists(complete=False) | rule_lists(complete=False, size=40))
@pytest.mark.slow
def test_check_finds_all_that_brute_force_does_and_its_examples_are_real(rules):
    findings = check_source(RuleText(text_of(rules))).findings
    predictors = [first_match(rules, row) for row in ALL_ROWS]

    def found(*kinds):
        return {f.lines[0] - FIRST_LINE for f in findings if f.kind in kinds}

    assert bool(found("gap")) == (None in predictors)
    assert found("dead rule", "contradiction") == set(range(len(rules))) - set(predictors)
    losing = {
        index
        for index, (test, outcome) in enumerate(rules)
        for row, predictor in zip(ALL_ROWS, predictors, strict=True)
        if test and index in predictors and holds(test, row) and rules[predictor][1] != outcome
    }
    assert {
        max(f.lines[n : n + 2]) - FIRST_LINE
        for f in findings
        if f.kind == "overlap"
        for n in range(len(f.lines))
    } >= losing
    for finding in findings:
        own, *others = (line - FIRST_LINE for line in finding.lines)
        for row in completions(finding.example or {}):
            if finding.kind == "gap":
                assert first_match(rules, row) is None
            elif finding.kind == "contradiction":
                assert not holds(rules[own][0], row)
            elif finding.kind in ("dead rule", "overlap"):
                assert holds(rules[own][0], row)
                assert holds(rules[others[0]][0], row)
                assert others[0] < own or finding.kind == "overlap"


@pytest.mark.parametrize("blank", ["", ", missing as 1"])
def test_among_many_overlapping_rules_only_the_covered_one_is_dead(blank):
    header = "".join(f"FEATURE x{n}: number{blank}\n" for n in range(80))
    rules = [f"IF x{2 * n} > 0 AND x{2 * n + 1} > 0 THEN c{n}" for n in range(40)]
    rules += ["IF x0 > 0 AND x1 <= 0 THEN a", "IF x0 > 0 AND x1 < 5 AND x7 > 3 THEN b", "ELSE c"]
    findings = check_source(RuleText(header + "\n".join(rules))).findings
    assert [f.rules[0] for f in findings if f.level == "error"] == ["42"]
    first, *losers = next(f.rules for f in findings if f.kind == "overlap")
    assert (first, losers) == ("1", [str(n) for n in range(2, 41)])


@st.composite
def edits(draw):
    old, new = draw(rule_lists() | rule_lists(size=40)), draw(rule_lists())
    place = draw(st.integers(0, len(old) - 1))
    return old, draw(
        st.sampled_from([new, [*old[:place], new[0], *old[place:]], old[:-1][::-1] + old[-1:]])
    )


@settings(max_examples=150)
@given(edits())
@pytest.mark.slow
def test_diff_gives_exactly_the_rows_that_change(pair):
    old, new = pair
    report = t2r.parse(text_of(old)).diff(t2r.parse(text_of(new)), ALL_ROWS)
    moves = [(outcome_of(old, row), outcome_of(new, row)) for row in ALL_ROWS]
    changed = {n: move for n, move in enumerate(moves) if move[0] != move[1]}
    assert (report.same, report.decided, report.moved) == (not changed, True, list(changed))
    claimed = []
    for region in report.regions:
        test = " AND ".join(region.conditions)
        inside = t2r.parse(f"{HEADER}IF {test} THEN p ELSE q" if test else "ALWAYS p").predict(
            ALL_ROWS
        )
        claimed += [(n, (region.old, region.new)) for n, own in enumerate(inside) if own == "p"]
        for row in completions(region.example):
            assert (outcome_of(old, row), outcome_of(new, row)) == (region.old, region.new)
    assert sorted(claimed) == list(changed.items())


@pytest.mark.parametrize(
    ("rules", "status", "message"),
    [
        ("IF x > 1 THEN a\nELSE b", 0, "No findings."),
        ("IF x > 1 THEN a\nIF z > 1 THEN b\nELSE b", 0, "m.rules:2: note: RULE 2 (b) loses rows"),
        ("IF x > 1\nAND x > 2 THEN a\nELSE b", 0, "m.rules:1: warning: x > 1 changes nothing"),
        ("IF x > 1 OR x > 2 AND z = 1 THEN a\nELSE b", 0, "x > 2 AND z = 1 changes nothing"),
        ("IF x > 1 THEN a\nIF x > 2 THEN b\nELSE b", 1, "m.rules:2: error: RULE 2 can never fire"),
        ("IF x > 2 AND x < 1 THEN a\nELSE b", 1, "contradict"),
        ("IF x <= 1 (or missing) THEN a\nIF x > 2 THEN b", 1, "no rule matches a row where x = 2"),
        ("FEATURE x: number\nIF x = big THEN a ELSE b", 1, "m.rules:2: error: x takes a number"),
        ("IF x >", 2, "unexpected end of the file"),
    ],
)
def test_check_on_the_command_line(cli, rules, status, message):
    Path("m.rules").write_text(rules)
    ran = cli("check", "m.rules")
    assert ran.status == status
    assert message in ran.out + ran.err


@pytest.mark.parametrize("algorithm", ["cart", "c45", "id3"])
def test_a_trained_model_has_no_findings(algorithm):
    assert t2r.train(CREDIT, "class", algorithm=algorithm).check().findings == []


def test_check_with_data(cli):
    t2r.train(PENGUINS, "species", algorithm="cart").save("m.rules")
    assert cli("check", "m.rules", "--data", PENGUINS, "--strict").status == 0
    Path("few.csv").write_text("".join(PENGUINS.read_text().splitlines(keepends=True)[:20]))
    ran = cli("check", "m.rules", "--data", "few.csv", "--strict", "--json")
    assert ran.status == 1
    assert {f["kind"] for f in json.loads(ran.out)["findings"]} == {"unreached", "stale counts"}


def test_diff_with_data(cli):
    Path("old.rules").write_text("IF days > 30 THEN bad ELSE good")
    Path("new.rules").write_text("RULE late: IF days > 50 THEN bad ELSE good")
    Path("in.csv").write_text("id,days,y\n01,10,good\n02,45,bad\n03,60,good\n")
    ran = cli(
        "diff", "old.rules", "new.rules", "--data", "in.csv", "--target", "y", "--moved", "m.csv"
    )
    assert ran.status == 1
    assert "IF 30 < days <= 50\n  bad -> good  (old rule 1; new rule else)" in ran.out
    assert "1 of 3 rows" in ran.out
    assert ["accuracy", "0.6667", "0.3333"] in [line.split() for line in ran.out.splitlines()]
    with Path("m.csv").open() as file:
        assert list(csv.reader(file))[1:] == [["02", "45", "bad", "bad", "1", "good", "else"]]
    assert cli("diff", "old.rules", "old.rules").status == 0


def pigeonhole(n):
    """Rules that cover every row, for a reason that no short search can see."""
    pigeons = [" AND ".join(f"p{p}h{h} IS MISSING" for h in range(n)) for p in range(n + 1)]
    pairs = [(p, q, h) for p in range(n + 1) for q in range(p) for h in range(n)]
    shared = [f"p{p}h{h} IS NOT MISSING AND p{q}h{h} IS NOT MISSING" for p, q, h in pairs]
    return "".join(f"IF {test} THEN a\n" for test in pigeons + shared)


def test_what_cannot_be_decided_is_said_so():
    report = t2r.parse(pigeonhole(11) + "ELSE b").diff(t2r.parse("ALWAYS a"))
    assert (report.same, report.decided) == (False, False)
    assert "UNDECIDED" in str(report)
    assert t2r.parse(pigeonhole(3) + "ELSE b").diff(t2r.parse("ALWAYS a")).same


@pytest.mark.slow
def test_300_overlapping_rules_stay_linear():
    generator = random.Random(0)
    tests = [
        " AND ".join(f"x{n} > {generator.random():.2f}" for n in generator.sample(range(60), 4))
        for _ in range(300)
    ]
    model = t2r.parse("".join(f"IF {t} THEN c{n % 3}\n" for n, t in enumerate(tests)) + "ELSE c0")
    assert model.n_leaves <= 3 * 301
    assert model.to_sql().count(">") <= 3 * 1200
    assert model.verify().ok
