"""Random rule files over a small domain, and a naive first-match interpreter for them."""

import itertools
import operator

from hypothesis import strategies as st

HEADER = """PREDICT y: p, q, r
FEATURE a: number
FEATURE b: number, missing as 1
FEATURE c: category {red, green, blue}
FEATURE d: category {false, true}
"""
_NUMBERS = [None, 0.5, 1.0, 1.5, 2.0, 2.5]
ALL_ROWS = [
    dict(zip("abcd", cells, strict=True))
    for cells in itertools.product(
        _NUMBERS, _NUMBERS, [None, "red", "green", "blue", "other"], [None, False, True]
    )
]
_OPERATORS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "!=": operator.ne,
    "IN": lambda value, listed: value in listed,
    "NOT IN": lambda value, listed: value not in listed,
}
_or_missing = st.sampled_from([False, False, False, True])
_colours = st.lists(st.sampled_from(["red", "green", "blue"]), min_size=1, max_size=2, unique=True)
_comparisons = (
    st.tuples(
        st.sampled_from(list(_OPERATORS)[:6]), st.sampled_from("ab"), st.integers(1, 2), _or_missing
    )
    | st.tuples(st.sampled_from(["IN", "NOT IN"]), st.just("c"), _colours, _or_missing)
    | st.tuples(st.sampled_from(["=", "!="]), st.just("d"), st.booleans(), _or_missing)
    | st.tuples(st.just("IS MISSING"), st.sampled_from("abcd"))
)
tests = st.recursive(
    _comparisons,
    lambda inner: (
        st.tuples(st.sampled_from(["AND", "AND", "OR"]), inner, inner)
        | st.tuples(st.just("NOT"), inner)
    ),
    max_leaves=4,
)
outcomes = st.sampled_from("pqr")


def rule_lists(complete=True, size=6):
    """Pairs of a test and an outcome. The test of ELSE is None."""
    rules = st.lists(st.tuples(tests, outcomes), min_size=1, max_size=size)
    last = st.lists(st.tuples(st.none(), outcomes), min_size=int(complete), max_size=1)
    return st.builds(operator.add, rules, last)


def written(test):
    match test:
        case ("AND" | "OR" as word, one, other):
            return f"({written(one)} {word} {written(other)})"
        case ("NOT", inner):
            return f"NOT {written(inner)}"
        case ("IS MISSING", name):
            return f"{name} IS MISSING"
        case (word, name, value, or_missing):
            value = f"{{{', '.join(value)}}}" if isinstance(value, list) else value
            return f"{name} {word} {value}" + " (or missing)" * or_missing


def text_of(rules):
    lines = [f"IF {written(test)} THEN {then}" if test else f"ELSE {then}" for test, then in rules]
    return HEADER + "\n".join(lines) + "\n"


def holds(test, row):
    match test:
        case None:
            return True
        case ("AND" | "OR" as word, *parts):
            return (all if word == "AND" else any)(holds(part, row) for part in parts)
        case ("NOT", inner):
            return not holds(inner, row)
        case ("IS MISSING", name):
            return row[name] is None
        case (word, name, value, or_missing):
            if row[name] is None:
                return or_missing or (name == "b" and _OPERATORS[word](1, value))
            return _OPERATORS[word](row[name], value)


def first_match(rules, row):
    return next((index for index, (test, _) in enumerate(rules) if holds(test, row)), None)


def outcome_of(rules, row):
    return rules[first_match(rules, row)][1]


def completions(example):
    """Every way to fill in the features that an example row leaves open."""
    return [row | example for row in ALL_ROWS]
