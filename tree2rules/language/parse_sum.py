"""The SCORE line, the groups and the DECIDE line of a rules file, as a sum."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from lark import Token

from tree2rules.core.condition import Numbers
from tree2rules.core.errors import suggestion
from tree2rules.core.router import Router
from tree2rules.core.rule import Test, lone_clause, with_two_valued_booleans
from tree2rules.core.schema import Outcome, Schema
from tree2rules.core.slot_values import SlotValues
from tree2rules.core.sums import Decision, Group, Link, PointScale, Sum
from tree2rules.core.tree import TreeBuilder
from tree2rules.language.declarations import Declarations
from tree2rules.language.formulas import text_of
from tree2rules.language.nodes import (
    Counts,
    DecideLine,
    Document,
    Fork,
    GroupBlock,
    Leaf,
    ScoreLine,
    Statement,
    Term,
)


class Meanings(NamedTuple):
    """What the reader of the whole file makes of each piece of syntax."""

    declarations: Declarations
    test: Callable[[Term], Test]
    flattened: Callable[[Sequence[Statement]], Iterable[tuple[Test, Leaf]]]
    counts: Callable[[Counts | None], dict[Outcome, int] | None]


class SumReader:
    def __init__(self, document: Document, schema: Schema, meanings: Meanings) -> None:
        self._document, self._schema, self._meanings = document, schema, meanings
        self._report = meanings.declarations.report
        self.leaves: list[list[Leaf]] = []  # for each group, the text of each slot that has any

    def sum(self) -> Sum | None:
        document = self._document
        if not document.scores:
            first = document.groups[0] if document.groups else document.decision
            if first:
                self._report(first.keyword, "a sum needs a SCORE line, as in SCORE bad: logistic")
            return None
        for repeat in document.scores[1:]:
            self._report(repeat.keyword, "a file has one SCORE line")
        for statement in document.statements:
            if statement.test is None:
                self._report(statement.keyword, "this would leave no row to the sum")
        total = self._header(document.scores[0])
        self._report_repeated([block.name for block in document.groups], "group name")
        groups = tuple(self._group(block, total) for block in document.groups)
        return replace(total, groups=groups, decision=self._decision(document.decision, total))

    def _report_repeated(self, tokens: list[Token], what: str) -> None:
        seen = set()
        for token in tokens:
            if text_of(token) in seen:
                self._report(token, f"the {what} {token} is taken")
            seen.add(text_of(token))

    def _numbers(self, tokens: Sequence[Token], size: int, is_float32: bool = False) -> list[float]:
        numbers = [float(self._meanings.declarations.value(t, float, "a sum")) for t in tokens]
        if len(numbers) != size:
            self._report(
                tokens[0], f"give {size} number{'s' * (size > 1)} here, not {len(numbers)}"
            )
            return [0.0] * size
        if is_float32 and max(map(abs, numbers)) > float(np.finfo(np.float32).max):
            self._report(tokens[0], "this is beyond the range of a float32")
            return [0.0] * size
        return np.array(numbers, np.float32).tolist() if is_float32 else numbers

    def _class(self, token: Token) -> int:
        target = self._schema.target
        label = self._meanings.declarations.value(token, type(target.classes[0]), target.name)
        return target.classes.index(label) if label in target.classes else 0

    def _header(self, line: ScoreLine) -> Sum:
        target, size = self._schema.target, len(line.names)
        self._report_repeated(line.names, "score")
        if target.is_quantity and size > 1:
            self._report(line.names[1], "a quantity has one score")
        if len(target.classes) == 1:
            self._report(line.keyword, "a score needs two classes. List them in the PREDICT line.")
        classes = tuple(map(self._class, line.names)) if target.classes else ()
        options = {
            (w.lower() if w.type == "OPERATION" else w.type): (w, n) for w, n in line.options
        }
        is_float32 = "FLOAT32" in options

        def numbers(key: str, size: int, usual: float, rounded: bool = False) -> list[float]:
            return (
                self._numbers(options[key][1], size, rounded) if key in options else [usual] * size
            )

        for key in options.keys() & {"minus", "over"}:
            self._report(options[key][0], "a SCORE line takes times and plus")
        usual_link = "identity" if target.is_quantity else "logistic" if size == 1 else "softmax"
        name = options["LINK"][0].lower() if "LINK" in options else usual_link
        allowed = ("logistic", "identity", "step", *(["softmax"] * (size > 1)))
        if name == "softmax" if target.is_quantity else name not in allowed:
            self._report(line.keyword, f"{name} does not suit this target. Try {usual_link}.")
        link = Link(name, numbers("SLOPE", 1, 1.0)[0])
        if options.keys() & {"AT_ODDS_OF", "TO_DOUBLE"}:
            scale = PointScale(*numbers("AT_ODDS_OF", 2, 0.0), *numbers("TO_DOUBLE", 1, 0.0))
            if min(scale.odds, scale.to_double) > 0:
                link = link._replace(scale=scale)
            else:
                self._report(line.keyword, "write a scale as: 600 at odds of 50, 20 to double")
        return Sum(
            (),
            classes,
            tuple(numbers("STARTING_AT", size, 0.0, is_float32)),
            link,
            is_mean="MEAN" in options,
            is_float32=is_float32,
            times=numbers("times", 1, 1.0)[0],
            plus=tuple(numbers("plus", size, 0.0)) if "plus" in options else None,
        )

    def _decision(self, line: DecideLine | None, total: Sum) -> Decision | None:
        if len(total.classes) != 1:
            if line:
                self._report(line.keyword, "DECIDE is for one score and two classes")
            return None
        if line is None:
            return Decision(total.classes[0], "probability", ">", 0.5, total.other_class)
        (limit,), measure = self._numbers([line.limit], 1), line.measure.lower()
        if measure == "probability" and not 0 <= limit <= 1:
            self._report(line.limit, "a probability lies between 0 and 1")
        chosen, otherwise = self._class(line.chosen), self._class(line.otherwise)
        return Decision(chosen, measure, line.operator, limit, otherwise)

    def _group(self, block: GroupBlock, total: Sum) -> Group:
        score = 0 if total.n_scores == 1 else None
        if block.score is not None:
            names = list(map(text_of, self._document.scores[0].names))
            if text_of(block.score) in names:
                score = names.index(text_of(block.score))
            else:
                advice = suggestion(text_of(block.score), names)
                self._report(block.score, f"there is no score {block.score}. {advice}")
        router, leaves = self._as_tree(block) or self._as_list(block)
        self.leaves.append(leaves)
        n_slots = len(router.overrides) + int(router.tree.is_leaf.sum())
        labels = {label: n for n, label in enumerate(self._schema.target.count_labels)}
        points = np.zeros((n_slots, total.n_scores if score is None else 1))
        counts = np.zeros((n_slots, len(labels)), np.int64)
        for slot, leaf in enumerate(leaves):
            points[slot] = self._numbers(leaf.points, points.shape[1], total.is_float32)
            for label, rows in (self._meanings.counts(leaf.counts) or {}).items():
                counts[slot, labels.get(label, 0)] = rows  # type: ignore[arg-type]
        return Group(text_of(block.name), router, SlotValues(points, counts), score)

    def _test(self, test: Test) -> Test:
        return with_two_valued_booleans(test, self._schema)

    def _as_list(self, block: GroupBlock) -> tuple[Router, list[Leaf]]:
        written = list(self._meanings.flattened(block.statements))
        tests = [self._test(test) for test, _ in written]
        tests = tests if tests[-1] else tests[:-1]
        return Router.of_list(self._schema.features, tests), [leaf for _, leaf in written]

    def _as_tree(self, block: GroupBlock) -> tuple[Router, list[Leaf]] | None:
        """If it is one IF with its ELSE, and every test is one split."""
        first, last = block.statements[0], block.statements[-1]
        if len(block.statements) != 2 or first.test is None or last.test is not None:
            return None
        builder, leaves = TreeBuilder(self._schema.features), []
        queue: deque[Leaf | Fork] = deque([Fork(first.keyword, first.test, first.body, last.body)])
        while queue:
            if isinstance(body := queue.popleft(), Leaf):
                builder.add_leaf()
                leaves.append(body)
                continue
            clause = lone_clause(self._test(self._meanings.test(body.test)))
            if clause is None or len(getattr(clause.condition, "cuts", ())) > 1:
                return None
            sides = [(clause.condition, body.then), (~clause.condition, body.otherwise)]
            if isinstance(clause.condition, Numbers) and not clause.condition.lowest:
                sides.reverse()
            builder.add_split(self._schema.positions[clause.feature], [side for side, _ in sides])
            queue += [child for _, child in sides]
        tree = builder.freeze()
        return Router.of_tree(tree), [leaves[n] for n in np.argsort(tree.leaf_order[tree.is_leaf])]
