"""Random trees with awkward names and values, and a naive evaluator for them."""

import math
from collections import deque

import numpy as np
from hypothesis import strategies as st

from tree2rules import Model
from tree2rules.core.predictor import Predictor
from tree2rules.core.router import Router
from tree2rules.core.schema import Feature, Schema, Target
from tree2rules.core.slot_values import SlotValues
from tree2rules.core.tree import Tree
from tree2rules.learn.stand_ins import follow_stand_ins

AWKWARD = [
    *("tier=gold", "class", "order", "debt ratio", "red, dark", "red", "Red", "red ", "kid's"),
    *(
        "salt AND pepper",
        'say "hi"',
        "back\\slash",
        "end\\",
        "100%",
        "%s",
        "${x}",
        "{{ x }}",
        "a;b",
    ),
    *(
        "-- no",
        "/* c */",
        "# d",
        "`tick`",
        "纹理",
        "清晰",
        "ﬁ",
        "fi",
        "é",
        "007",
        "1",
        "1.0",
        "true",
    ),
    *(
        "NULL",
        "if",
        "missing",
        "two\nlines",
        "tab\there",
        "“curly”",
        "?",
        ":p",
        "[x]",
        "$1",
        "None",
    ),
]
texts = st.sampled_from(AWKWARD) | st.text(st.characters(exclude_categories=["Cs"]), max_size=4)
names = st.sampled_from(AWKWARD)
numbers = (
    st.sampled_from([0.0, 0.1, 0.3, 79.929589, 1e-304, 5e-324, 2.0**53, 1e22, -2.5, 16777219.0])
    | st.integers(-5, 5).map(float)
    | st.floats(allow_nan=False, allow_infinity=False)
)


def value_lists(text):
    return (
        st.lists(text, min_size=2, max_size=5, unique=True)
        | st.lists(
            st.integers(-(2**62), 2**62) | st.integers(-2, 9), min_size=2, max_size=4, unique=True
        )
        | st.just([False, True])
    )


@st.composite
def features(draw, name, text):
    if draw(st.booleans()):
        return Feature(name, True, missing_as=draw(st.none() | numbers.map(lambda x: x + 0.0)))
    values = tuple(draw(value_lists(text)))
    stand_in = st.none() | st.sampled_from(values)
    matching = None
    if isinstance(values[0], str):
        keys = {"", *(value.strip(" ").lower() for value in values)}
        can_fold = len(keys) > len(values) and "true" not in keys and all(map(str.isascii, keys))
        matching = draw(st.sampled_from(["exact", "any case"])) if can_fold else "exact"
    unseen_as = None if isinstance(values[0], bool) else draw(stand_in)
    return Feature(name, False, values, draw(stand_in), unseen_as, matching=matching)


@st.composite
def nodes(draw, columns, depth):
    """A leaf is None. A split is a dict."""
    if not depth or draw(st.integers(0, 5)) == 5:
        return None
    feature = draw(st.sampled_from(columns))
    width = 2 if feature.is_number else draw(st.integers(2, len(feature.values)))
    branch = st.integers(0, width - 1)
    return {
        "feature": feature,
        "threshold": draw(numbers) + 0.0,
        "route": {value: draw(branch) for value in feature.values},
        "unseen": draw(branch),
        "missing": draw(branch),
        "children": [draw(nodes(columns, depth - 1)) for _ in range(width)],
    }


def n_leaves(node):
    return 1 if node is None else sum(map(n_leaves, node["children"]))


def naive_leaf(node, row):
    """The number of the leaf that the row reaches, from the left."""
    if node is None:
        return 0
    feature = node["feature"]
    value = row[feature.name]
    if value is not None and feature.matching == "any case" and value.isascii():
        alike = (
            own for own in feature.values if own.strip(" ").lower() == value.strip(" ").lower()
        )
        value = next(alike, value) if value.strip(" ") else None
    if value is None:
        value = feature.missing_as
    elif not feature.is_number and value not in feature.values and feature.unseen_as is not None:
        value = feature.unseen_as
    if value is None:
        branch = node["missing"]
    elif feature.is_number:
        branch = 0 if value <= node["threshold"] else 1
    else:
        branch = node["route"].get(value, node["unseen"])
    return sum(map(n_leaves, node["children"][:branch])) + naive_leaf(node["children"][branch], row)


def _as_tree(root, columns):
    listed, routes, queue = [], [], deque([root])
    while queue:
        if (node := queue.popleft()) is None:
            listed.append((-1, 0, 0.0, 0))
            continue
        feature = node["feature"]
        listed.append(
            (columns.index(feature), len(node["children"]), node["threshold"], node["missing"])
        )
        routes += [] if feature.is_number else [*node["route"].values(), node["unseen"]]
        queue += node["children"]
    tree = Tree(columns, *map(np.array, zip(*listed, strict=True)), np.array(routes, np.int32))
    return follow_stand_ins(tree, columns)


def _cuts(node, feature):
    if node is not None:
        yield from [node["threshold"]] if node["feature"] == feature else []
        for child in node["children"]:
            yield from _cuts(child, feature)


def _cells(root, feature, infinite):
    if feature.is_number:
        ends = [math.inf, -math.inf]
        near = [math.nextafter(c, to) for c in _cuts(root, feature) for to in (c, *ends)] + ends
        return st.sampled_from([None, 0.0, *(x for x in near if infinite or math.isfinite(x))])
    unseen = {str: ["", "RED", "red  ", "e"], int: [77], bool: []}[feature.value_type]
    return st.sampled_from([None, *feature.values, *unseen])


@st.composite
def models_with_rows(draw, text=texts, name=names, infinite=True):
    """A model, rows for it, and the outcome and rule that the naive evaluator gives each."""
    column_names = draw(st.lists(name, min_size=1, max_size=4, unique_by=str.lower))
    columns = tuple(draw(features(own, text)) for own in column_names)
    root = draw(nodes(columns, 3))
    size = n_leaves(root)
    classes = () if draw(st.integers(0, 4)) == 4 else tuple(draw(value_lists(text)))
    outcome = st.integers(0, len(classes) - 1) if classes else numbers.map(lambda x: x + 0.0)
    raw = draw(st.lists(outcome, min_size=size, max_size=size))
    counts = np.arange(size * (len(classes) or 1)).reshape(size, -1) % 7
    tree = _as_tree(root, columns)
    schema = Schema(columns, Target(draw(text), classes))
    model = Model(Predictor(schema, Router.of_tree(tree), SlotValues(np.array(raw), counts)))
    row = st.fixed_dictionaries({f.name: _cells(root, f, infinite) for f in columns})
    rows = draw(st.lists(row, min_size=25, max_size=25))
    leaves = [naive_leaf(root, row) for row in rows]
    return model, rows, [(classes[raw[n]] if classes else raw[n], str(n + 1)) for n in leaves]
