"""A model as labelled nodes and edges, for every kind of picture."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from tree2rules.core.condition import Categories, Condition, is_empty
from tree2rules.core.predictor import Predictor
from tree2rules.core.rule import ELSE
from tree2rules.core.schema import Feature, Outcome
from tree2rules.kinds.words import spell
from tree2rules.language.notation import Notation, condition_terms
from tree2rules.reports import printable

# Okabe and Ito's colours, which colour-blind readers can tell apart, then Paul Tol's muted ones.
# A class is always named beside its colour, since no palette keeps twenty apart.
_COLOURS = [
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#CC79A7",
    "#56B4E9",
    "#D55E00",
    "#F0E442",
    "#444444",
    "#332288",
    "#44AA99",
    "#999933",
    "#882255",
    "#88CCEE",
    "#DDCC77",
    "#117733",
    "#AA4499",
    "#CC6677",
    "#AAAAAA",
    "#661100",
    "#6699CC",
]


def colour(position: int) -> str:
    return _COLOURS[position % len(_COLOURS)]


def shown(value: Outcome) -> str:
    """For the eye only: unquoted, and a quantity rounded."""
    if isinstance(value, float):
        return f"{value:,.0f}" if 1e5 <= abs(value) < 1e15 else f"{value:.5g}"
    return printable(value) if isinstance(value, str) and value.strip() else spell(value)


def condition_label(feature: Feature, condition: Condition) -> str:
    """A condition without its feature's name: `<= 6`, `rent, owner`, `not rent`."""
    if isinstance(condition, Categories) and condition.listed:
        values, negated = feature.in_order(condition.listed), condition.others
        rest = [value for value in feature.values if value not in condition.listed]
        if negated and rest and (feature.unseen_as is not None or feature.kind == "flag"):
            values, negated = rest, False
        text = "not " * negated + ", ".join(spell(v) if "," in str(v) else shown(v) for v in values)
        stand_in: Any = feature.missing_as
        if condition.missing == (stand_in is not None and condition.passes(stand_in)):
            return text
        return f"{text} (or missing)" if condition.missing else f"{text} (not missing)"
    if feature.kind == "comparison":
        return " and ".join(condition_terms(feature, condition))
    terms = condition_terms(replace(feature, name="x"), condition)
    text = " and ".join(terms).replace("x IS ", "").replace("NOT MISSING", "not missing")
    return text.replace("MISSING", "missing").replace(" OR ", " or ").removeprefix("x ")


@dataclass
class Node:
    edge: str  # the condition that leads here
    title: str  # the feature that is tested, or the outcome
    rule: int | None = None
    counts: list[int] | None = None
    children: list["Node"] = field(default_factory=list)
    n_hidden: int = 0  # leaves below a node at the depth limit


def outline(predictor: Predictor, with_counts: bool, max_depth: int | None = None) -> Node:
    tree, counts = predictor.router.tree, predictor.values.counts
    slot_at = predictor.router.slot_at * tree.is_leaf
    rules = slot_at[tree.is_leaf].tolist()
    # A rule that stands at several leaves has one count for all of them.
    with_counts = with_counts and bool(counts.any())
    sums = (
        tree.summed_up(counts[slot_at]) if with_counts and len(set(rules)) == len(rules) else None
    )
    sizes = tree.summed_up(tree.is_leaf * 1)

    def leaf(edge: str, rule: int) -> Node:
        rule_counts = counts[rule].tolist() if with_counts else None
        return Node(edge, shown(predictor.outcomes[rule]), rule, rule_counts)

    def node_at(number: int, edge: str) -> Node:
        if tree.is_leaf[number]:
            return leaf(edge, slot_at.item(number))
        name = tree.features[tree.feature.item(number)].name
        return Node(edge, shown(name), None, None if sums is None else sums[number].tolist())

    top = root = node_at(0, "")
    stack: list[tuple[int, Node, int, dict[int, Condition]]] = [(0, root, 0, {})]
    while stack:
        number, node, depth, known = stack.pop()
        if tree.is_leaf[number]:
            continue
        if max_depth is not None and depth >= max_depth:
            node.n_hidden = sizes.item(number)
            continue
        position = tree.feature.item(number)
        for child, asked in zip(tree.children(number), tree.branch_conditions(number), strict=True):
            reaching = known[position] & asked if position in known else asked
            if not is_empty(reaching):
                said = (
                    reaching
                    if isinstance(asked, Categories)
                    else asked.with_missing(reaching.missing)
                )
                feature = tree.features[position]
                said = asked if feature.is_number and feature.missing_as is not None else said
                node.children.append(node_at(child, condition_label(feature, said)))
                stack.append((child, node.children[-1], depth + 1, {**known, position: reaching}))
    if predictor.router.overrides:
        notation, root.edge = Notation(predictor.schema), "otherwise"
        firsts = [leaf(notation.line(test), rule) for rule, test in predictor.router.overrides]
        total = counts.sum(axis=0).tolist() if with_counts else None
        top = Node("", "first match", None, total, [*firsts, root])
    return top


def walk(root: Node) -> Iterator[tuple[int, int | None, Node]]:
    """Each node's number, its parent's, and the node; depth first."""
    stack: list[tuple[int | None, Node]] = [(None, root)]
    number = 0
    while stack:
        parent, node = stack.pop()
        yield number, parent, node
        stack += [(number, child) for child in reversed(node.children)]
        number += 1


def caption(predictor: Predictor, node: Node) -> str:
    """The small print of a node."""
    parts = []
    if node.rule is not None:
        name = predictor.values.names[node.rule]
        parts.append("else" if name == ELSE else f"rule {printable(name)}")
    if node.counts is not None:
        rows = sum(node.counts)
        parts.append(f"{rows:,} row{'s' * (rows != 1)}")
        if node.rule is not None and rows and predictor.schema.target.classes:
            # An outcome such as refer may be no row's class, and 99.7% must not read as all.
            hits = node.counts[predictor.values.outcome[node.rule]]
            parts += [f"{min(hits / rows, 0.99) if hits < rows else 1:.0%}"] * bool(hits)
    return " · ".join([*parts, f"{node.n_hidden:,} rules below"] if node.n_hidden else parts)


def outcome_colour(predictor: Predictor, node: Node) -> str | None:
    if node.rule is None:
        return None
    return colour(
        predictor.values.outcome.item(node.rule) if predictor.schema.target.classes else 0
    )


def tint(colour: str) -> str:
    """Pale enough for dark text to stand on."""
    channels = (int(colour[start : start + 2], 16) for start in (1, 3, 5))
    return "#" + "".join(f"{round(255 - (255 - value) * 0.16):02x}" for value in channels)
