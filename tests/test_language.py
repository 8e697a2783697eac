"""The rule language: what it means, the ways people type it, and its errors."""

import re
from pathlib import Path

import pytest
from hypothesis import given

import tree2rules as t2r
from tests.support.big_trees import bushy, chain
from tests.support.random_rules import ALL_ROWS, outcome_of, rule_lists, text_of
from tests.support.random_trees import models_with_rows
from tests.support.tables import CREDIT, PENGUINS
from tests.support.targets import in_model, outcomes

CLEAN = (
    'IF days >= 30 AND plan NOT IN {gold, "gold plus"} AND (x <= -1 OR x != 2) THEN 审核\nELSE ok\n'
)

SAVED = Path(__file__).with_name("saved")


@given(rule_lists())
@pytest.mark.slow
def test_rules_mean_what_a_naive_interpreter_says(rules):
    assert outcomes(t2r.parse(text_of(rules)), ALL_ROWS) == [outcome_of(rules, r) for r in ALL_ROWS]


@given(rule_lists(complete=False, size=45))
@pytest.mark.slow
def test_long_lists_load_exactly_if_they_leave_no_gap(rules):
    try:
        expected = [outcome_of(rules, row) for row in ALL_ROWS]
    except TypeError:
        with pytest.raises(t2r.RuleError, match="no rule matches"):
            t2r.parse(text_of(rules))
    else:
        assert outcomes(t2r.parse(text_of(rules)), ALL_ROWS) == expected


@given(models_with_rows())
def test_the_nested_layout_parses_back(case):
    model, rows, expected = case
    parsed = t2r.parse(model.to_text("nested"))
    assert in_model(parsed, rows) == expected
    assert not parsed.stale


@pytest.mark.parametrize("algorithm", ["cart", "c45"])
def test_nested_text_keeps_overrides_and_comments(algorithm):
    text = t2r.train(CREDIT, "class", algorithm=algorithm).to_text()
    text = text.replace("RULE 1:", "# first\nRULE young: IF age < 21 THEN refer\n# second\nRULE 1:")
    model = t2r.parse(text)
    nested = t2r.parse(model.to_text("nested"))
    assert nested.diff(model).same
    assert {r.name: r.comments for r in nested.rules} == {r.name: r.comments for r in model.rules}


@pytest.mark.slow
def test_a_deep_tree_parses_in_both_layouts():
    for layout in ("flat", "nested"):
        assert t2r.parse(chain(1000).to_text(layout)).diff(chain(1000)).same


@pytest.mark.parametrize(
    "typed",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(" ", "\t").replace("gold\tplus", "gold plus").replace("\n", "\r"),
        CLEAN.replace('"gold plus"', "“gold plus”").replace(" -1", "\u00a0−1"),
        CLEAN.replace(">=", "≥").replace("<=", "≤").replace("!=", "≠"),
        CLEAN.translate(str.maketrans("{},()<>=!", "｛｝，（）＜＞＝！")).replace(
            " AND ", "\u3000and\u3000"
        ),
        CLEAN.lower().replace("!=", "<>"),
    ],
)
def test_files_as_people_save_them(tmp_path, typed):
    (tmp_path / "m.rules").write_bytes(typed.encode())
    assert t2r.load(tmp_path / "m.rules").to_text() == t2r.parse(CLEAN).to_text()


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("IF income > 1,000 THEN good", "without thousands separators"),
        ("IF income IN {1,000} THEN good", "without thousands separators"),
        ("IF 1,000 < income THEN good", "without thousands separators"),
        ("IF incme > 1 THEN good", "Did you mean income?"),
        ("IF home = Rent THEN good", "Did you mean rent?"),
        ("IF income > 1 THEN god", "Did you mean good?"),
        ("IF home > 1 THEN good", "has no order"),
        ("IF income = high THEN good", "takes a number"),
        ("IF income => 1 THEN good", "Write <= or >="),
        ('IF home = "rent THEN good', "not closed"),
    ],
)
def test_slips_are_named(rule, message):
    header = "PREDICT y: good, bad\nFEATURE income: number\nFEATURE home: category {rent, own}\n"
    with pytest.raises(t2r.RuleError, match=rf"^m\.rules:4:\d+: .*{message}.*\n.*\n +\^"):
        t2r.parse(f"{header}{rule}\nELSE bad", "m.rules")


def test_errors_come_all_at_once():
    for text in (
        "RULE a: IF x > THEN p\nRULE b: IF x < 1 THEN q\nRULE c: IF x 5 THEN p\nELSE q",
        "IF x > THEN p\nIF x < 1 THEN q\nIF x 5 THEN p\nELSE q",
        "FEATURE size: number IF size = big THEN p\nIF size < 1 THEN q\nIF siez > 5 THEN p\nELSE q",
    ):
        with pytest.raises(t2r.RuleError) as raised:
            t2r.parse(text)
        assert [problem.line for problem in raised.value.problems] == [1, 3]


def test_only_edits_that_move_rows_make_counts_stale():
    text = t2r.train(PENGUINS, "species", algorithm="cart").to_text()
    header, *rules = text.split("\nRULE")
    reordered = "\nRULE".join([header, *reversed(rules)])
    for harmless in (
        reordered,
        text.replace("THEN Adelie", "THEN other"),
        text.replace("RULE 1:", "# x\nRULE a:"),
    ):
        assert not t2r.parse(harmless).stale
    edited = t2r.parse(text.replace("RULE 1:", "IF year > 2008 THEN other\nRULE 1:"))
    assert "other" in edited.predict(PENGUINS)
    for ask in (lambda: edited.predict_proba(PENGUINS), lambda: edited.prune("size", max_leaves=2)):
        with pytest.raises(t2r.ModelError, match="recount"):
            ask()
    assert t2r.parse(edited.to_text()).stale
    assert t2r.from_json(edited.to_json()).stale


def test_an_override_on_a_large_tree_costs_one_test():
    text = bushy(500).to_text()
    plain = t2r.parse(text)
    edited = t2r.parse(text.replace("RULE 1:", "IF x3 > 1 THEN refer\nRULE 1:", 1))
    assert edited.to_sql().count("WHEN") == plain.to_sql().count("WHEN") + 1
    assert edited.depth == plain.depth + 1


@pytest.mark.parametrize("path", sorted(SAVED.glob("*.*")), ids=lambda path: path.name)
def test_saved_models_keep_opening(path):
    """Each is whole: its rule text says all that the saved text does, in the same words."""
    model, saved = t2r.load(path), path.with_suffix(".rules").read_text(encoding="utf-8")
    assert not model.stale
    assert model.diff(t2r.parse(saved)).same
    assert model.rules == t2r.parse(saved).rules
    text = model.to_text()
    assert not t2r.parse(text).stale
    for line in saved.splitlines():
        is_moved = re.fullmatch(r"FEATURE (\w+: number)", line)
        assert (is_moved[1] if is_moved else line.partition(", missing as")[0]) in text


def test_several_conditions_within_one_branch_of_a_category():
    model = t2r.parse("""
        FEATURE c: category {x, y, z}
        IF c = x THEN a   IF c = y THEN b
        IF c NOT IN {x, y} (or missing) AND n <= 1 (or missing) THEN d
        IF c = z AND n > 1 THEN e
        IF c NOT IN {x, y, z} (or missing) AND n > 1 THEN f
    """)
    rows = [{"c": value, "n": 2} for value in ("x", "z", "w", None)]
    assert outcomes(model, rows) == list("aeff")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("", ""),
        ("\n  AND ", "\n  AND age > -1e3 AND age <= 099.5\n  AND "),
        ("\n  AND ", " OR age = 7\n  AND "),
        ("\n  AND ", "\n  AND age BETWEEN 1\n  AND 70\n  AND "),
        ("\n  AND ", "  # 5 of them\n  AND purpose != '12 3'\n  AND "),
        ("\n  AND ", "\n  AND purpose > 3\n  AND "),
        ("\n  AND ", "\n  AND age > 1e999 AND age IN {1,000}\n  AND "),
        ("\n  AND ", "\n  AND age > > 3\n  AND "),
        ("[bad ", "[bad 100 , bad "),
        (" [bad ", "\n  [bad "),
    ],
)
def test_printed_rules_read_as_they_do_in_any_other_layout(old, new, tmp_path):
    """Lines as `train` prints them are parsed once for each shape, and lower case is not."""

    def read(text):
        (path := tmp_path / "m.rules").write_text(text)
        try:
            return t2r.check(path).findings, t2r.load(path).to_text()
        except t2r.RuleError as error:
            return error.problems

    text = t2r.train(CREDIT, "class", algorithm="cart", prune="none", max_leaves=30).to_text()
    head, rules = text.split("\nRULE ", 1)
    assert old in rules
    text = f"{head}\nRULE {rules.replace(old, new, 2)}ELSE good\n"
    assert read(text) == read(text.replace("\nRULE ", "\nrule "))


def test_a_column_named_true_is_not_the_value_true():
    model = t2r.parse('IF flag = true AND "true" > 1 AND x < "true" THEN a ELSE b')
    rows = [{"flag": flag, "true": 5, "x": 0} for flag in (True, False)]
    assert t2r.parse(model.to_text()).predict(rows).tolist() == ["a", "b"]
