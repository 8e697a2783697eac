"""A rule set as the text of a .rules file."""

from collections.abc import Iterator
from typing import Any

from tree2rules.core.errors import ExportError, check_choice
from tree2rules.core.predictor import Predictor
from tree2rules.core.rule import ELSE, Clause, Rule, RuleSet, all_of
from tree2rules.core.schema import Feature, Schema, Unseen
from tree2rules.kinds.table import kind_of, spell_value
from tree2rules.kinds.words import quote, spell, spell_rule_name
from tree2rules.language.formulas import formula_text
from tree2rules.language.notation import Notation
from tree2rules.language.print_sum import Line, score_line, sum_lines
from tree2rules.rendering import render

LAYOUTS = ("flat", "nested")
_DEEPEST_INDENT = 40
_LINE_LENGTH = 90


def rule_text(rule_set: RuleSet, predictor: Predictor, layout: str = "flat") -> str:
    check_choice("layout", layout, LAYOUTS)
    schema, comments = rule_set.schema, rule_set.comments
    notation = Notation(schema)
    flat, nested, total = rule_set.rules, [], rule_set.sum
    if total:
        flat, nested = flat[:-1], list(sum_lines(total, schema, notation))
    elif layout == "nested" and len(flat) > 1:
        flat = flat[: predictor.router.overrides[-1][0] + 1] if predictor.router.overrides else ()
        nested = list(_nested(rule_set, predictor, len(flat), notation))
        flat = flat if nested else rule_set.rules
    tested = set(rule_set.tested_features)
    declared, columns = [], []
    for position, feature in enumerate(schema.features):
        if feature.kind == "comparison":
            continue
        says_more = feature != feature.bare or not feature.is_plain
        if position in tested or says_more or feature.name in comments.features:
            declared.append(feature)
            columns.append(spell(feature.name))
        else:
            columns.append(f"{spell(feature.name)}: {kind_of(feature).keyword}")
    return render(
        "rules.j2",
        comments=comments,
        target=spell(schema.target.name),
        classes=[spell(label) for label in schema.target.classes],
        features=[(comments.features.get(f.name, ()), declaration(f)) for f in declared],
        columns=_wrapped(columns if len(declared) < len(columns) or schema.is_closed else []),
        is_closed=schema.is_closed,
        seal=rule_set.seal,
        score=total and (total.comments, score_line(total, schema)),
        fingerprint=rule_set.fingerprint,
        rules=[
            (
                rule.comments,
                None if rule.name == ELSE else spell_rule_name(rule.name),
                notation.terms(rule.conditions),
                conclusion(schema, rule),
            )
            for rule in flat
        ],
        nested=nested,
    )


def _wrapped(items: list[str]) -> str:
    lines = [""]
    for item in items:
        if lines[-1] and len(lines[-1]) + len(item) > _LINE_LENGTH:
            lines.append("")
        lines[-1] += f"{item}, "
    return "\n  ".join(map(str.rstrip, lines)).removesuffix(",")


def declaration(feature: Feature) -> str:
    kind = kind_of(feature).keyword
    if feature.rounding:
        steps = [f"{operation} {spell(number)}" for operation, number in feature.rounding.steps]
        kind = " ".join(["float32", *(["after"] if steps else []), *steps])
    elif feature.levels or not feature.is_number:
        kind = f"{kind} {{{', '.join(map(spell, feature.levels or feature.categories))}}}"
    elif feature.unit:
        kind = f"{kind} in {feature.unit}"
    meaning = f" = {formula_text(feature.formula)}" if feature.formula else f": {kind}"
    parts = [spell(feature.name) + meaning]
    parts += [f"{spell(code)} means missing" for code in feature.missing_codes]
    if feature.matching:
        parts.append(feature.matching)
    if feature.missing_as is not None:
        parts.append(f"missing as {spell_value(feature, feature.missing_as)}")
    if (unseen := feature.unseen_as) is not None:
        parts.append(f"unseen as {'missing' if isinstance(unseen, Unseen) else spell(unseen)}")
    return ", ".join(parts)


def conclusion(schema: Schema, rule: Rule) -> str:
    text = spell(rule.outcome)
    if rule.counts is not None:
        text += f"  {counts_text(schema, rule, rule.counts)}"
    if rule.weights is not None:
        text += f" weighted {counts_text(schema, rule, rule.weights)}"
    return text


def counts_text(schema: Schema, rule: Rule, numbers: Any) -> str:
    numbers = numbers or {"rows" if schema.target.is_quantity else rule.outcome: 0}
    return "[" + ", ".join(f"{spell(label)} {spell(n)}" for label, n in numbers.items()) + "]"


def _nested(
    rule_set: RuleSet, predictor: Predictor, n_flat: int, notation: Notation
) -> Iterator[Line]:
    """The tree as IF and ELSE, if its leaves are exactly the rules that follow the overrides."""
    tree, schema = predictor.router.tree, rule_set.schema
    leaves = [(node, region) for node, region in tree.walk() if tree.is_leaf[node]]
    if len(leaves) == 1:
        return
    rules = [rule_set.rules[predictor.router.slot_at.item(node)] for node, _ in leaves]
    if (
        len({rule.name for rule in rules}) != len(rules)
        or len(rules) != len(rule_set.rules) - n_flat
    ):
        raise ExportError("these rules are not the leaves of one tree: use the flat layout")
    stack: list[tuple[int, int, str] | Line] = [(0, 0, "")]
    while stack:
        if isinstance(item := stack.pop(), Line):
            yield item
            continue
        node, depth, word = item
        if tree.is_leaf[node]:
            rule = rule_set.rules[predictor.router.slot_at.item(node)]
            yield from (Line(depth, f"#{comment}") for comment in rule.comments)
            name = quote("otherwise") if rule.name == ELSE else spell_rule_name(rule.name)
            yield Line(depth, f"{word} RULE {name}: {conclusion(schema, rule)}")
            continue
        name = schema.features[tree.feature.item(node)].name
        *sides, (last, _) = zip(tree.children(node), tree.branch_conditions(node), strict=True)
        inner = min(depth + 1, _DEEPEST_INDENT)
        items: list[tuple[int, int, str] | Line] = []
        for child, condition in sides:
            test = notation.line(all_of([Clause(name, condition)]))
            word = "ELSE " if items or word == "ELSE" else ""
            if tree.is_leaf[child]:
                items += [Line(depth, f"{word}IF {test}"), (child, inner, "THEN")]
            else:
                items += [Line(depth, f"{word}IF {test} THEN"), (child, inner, "")]
        stack += [(last, depth, "ELSE"), *reversed(items)]
