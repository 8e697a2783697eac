"""Rule text to a rule set, with stand-ins resolved into conditions."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from itertools import chain, count, pairwise
from typing import Any, NamedTuple

from lark import Token

from tree2rules.core.condition import Categories, Condition, Numbers, just_below
from tree2rules.core.errors import OptionError, Problem, RuleError, notify, suggestion
from tree2rules.core.limits import MOST_BYTES, MOST_CONDITIONS, MOST_NESTING
from tree2rules.core.rule import (
    ELSE,
    Clause,
    Comments,
    Rule,
    RuleSet,
    Test,
    all_of,
    any_of,
    lone_clause,
    negate,
)
from tree2rules.core.schema import Feature, Outcome, Schema, Unseen
from tree2rules.core.sums import SUM, Sum, sum_rule
from tree2rules.language import nodes, syntax
from tree2rules.language.booleans import two_valued_rules
from tree2rules.language.declarations import Declarations
from tree2rules.language.fingerprint import counted_rules, fingerprints
from tree2rules.language.formulas import text_of
from tree2rules.language.nodes import (
    Comparison,
    Document,
    Fork,
    IsMissing,
    Leaf,
    Not,
    Term,
    first_name,
)
from tree2rules.language.parse_sum import Meanings, SumReader
from tree2rules.language.printing import declaration
from tree2rules.language.rule_text import RuleText

_GROUPED = re.compile(r"[-+−]?\d{1,3},\d{3}(\.\d*)?")


class WrittenRule(NamedTuple):
    """A rule's syntax, for tools that point at it or rewrite it in place."""

    label: nodes.Label | None
    leaf: Leaf
    line: int
    test: Test
    is_else: bool


def parse_rules(source: RuleText) -> RuleSet:
    return Reader(source).rule_set()


def parse_test(text: str, schema: Schema) -> Test:
    """A condition that an option gives."""
    lines = [f"FEATURE {declaration(f)}" for f in schema.features if f.kind != "comparison"]
    try:
        rule_set = parse_rules(RuleText("\n".join([*lines, f"IF {text} THEN a ELSE b"])))
    except RuleError as error:
        raise OptionError(
            f"cannot read the condition {text!r}: {error.problems[0].message}"
        ) from None
    for feature in rule_set.schema.features:
        if feature.name not in schema.positions or set(feature.values) - set(
            schema[feature.name].values
        ):
            raise OptionError(
                f"the condition {text!r} names a column or a category that the data lacks, "
                "or compares two columns"
            )
    return rule_set.rules[0].conditions


class Reader:
    def __init__(self, source: RuleText) -> None:
        self._source = source
        if len(source.text) > MOST_BYTES:
            raise RuleError(
                f"{source.filename} is larger than the limit of {MOST_BYTES // 10**6} MB"
            )
        document = syntax.parse_syntax(re.sub("\r\n?", "\n", source.text))
        if not isinstance(document, Document):
            raise source.error(document)
        if not (document.statements or document.scores or document.groups):
            raise source.error([Problem("there are no rules: write IF ... THEN ... ELSE ...", 1)])
        self.document = document
        self._problems: list[Problem] = []
        self._declarations = Declarations(self._problems)
        self._tests: dict[Comparison, Test] = {}
        terms, leaves = contents(document)
        uses = list(dict.fromkeys(self._uses(terms)))
        counted = [label for leaf in leaves if leaf.counts for label, _ in leaf.counts.pairs]
        outcomes = [leaf.outcome for leaf in leaves if not leaf.points]
        if decision := document.decision:
            outcomes += [decision.chosen, decision.otherwise]
        self.schema: Schema = self._declarations.schema(document, uses, outcomes, counted)
        self._rounded_cuts = self._cuts_of_rounded(uses)
        self.written = list(self._written_rules(document.statements))
        meanings = Meanings(
            self._declarations,
            self.test,
            lambda statements: ((rule.test, rule.leaf) for rule in self._written_rules(statements)),
            lambda counts: self._counts(counts, int),
        )
        self.sum_reader = SumReader(document, self.schema, meanings)
        self._sum = self.sum_reader.sum()

    def rule_set(self) -> RuleSet:
        comments, rule_comments, total = self._share_out_comments()
        rules = tuple(
            self._rule(*parts)
            for parts in zip(self.written, self._names(), rule_comments, strict=True)
        )
        rules += (sum_rule(self.schema.target),) if total else ()
        if self._problems:
            raise self._source.error(self._problems)
        for feature in self.schema.features:
            if feature.undeclared and feature.unseen_as is not None and feature.kind != "flag":
                notify(
                    f"{feature.undeclared[0]!r} is not in the FEATURE line of {feature.name!r}, so "
                    "rules that do not name it treat it as unseen. Add it there to change that."
                )
        recorded, seal = self.document.fingerprint, self.document.seal
        rule_set = two_valued_rules(
            RuleSet(self.schema, rules, comments, recorded and text_of(recorded), sum=total)
        )
        stale = bool(recorded) and rule_set.fingerprint not in [
            *fingerprints(counted_rules(rule_set))
        ]
        return replace(rule_set, stale=stale, seal=seal and str(seal))

    def _uses(self, terms: Sequence[Term], depth: int = 0) -> list[Comparison | IsMissing]:
        if depth > MOST_NESTING:
            message = f"a test may nest {MOST_NESTING} levels deep at most"
            raise self._source.error([syntax.problem_at(first_name(terms[0]), message)])
        uses: list[Comparison | IsMissing] = []
        for term in terms:
            if isinstance(term, (Comparison, IsMissing)):
                uses.append(term)
            else:
                uses += self._uses([term.term] if isinstance(term, Not) else term.terms, depth + 1)
        return uses

    def _cuts_of_rounded(self, uses: list[Comparison | IsMissing]) -> dict[str, dict[float, Any]]:
        """For each feature that is rounded, the cuts around each number, found all at once."""
        tokens: dict[str, set[Token]] = {f.name: set() for f in self.schema.features if f.rounding}
        for use in uses if tokens else ():
            if use in self._declarations.compared:
                continue
            if isinstance(use, Comparison) and (name := text_of(use.name)) in tokens:
                tokens[name].update(use.values)
        cuts = {}
        for name, mentions in tokens.items():
            numbers = [float(self._declarations.value(token, float, name)) for token in mentions]
            rounding = self.schema[name].rounding
            assert rounding is not None
            around = rounding.cuts_around(numbers)
            cuts[name] = dict(zip(numbers, around, strict=True))
            for token, ends in zip(mentions, around, strict=True):
                if not rounding.can_name(ends):
                    self._declarations.report(token, f"{token} is beyond the range of a float32")
        return cuts

    def _written_rules(self, statements: Sequence[nodes.Statement]) -> Iterator[WrittenRule]:
        """Nested IFs flattened: each leaf is a rule, in the order written."""
        previous: Test = ()
        room = MOST_CONDITIONS
        for statement in statements:
            body, start = statement.body, statement.label or (statement.keyword,)
            if statement.label and (isinstance(body, Fork) or body.label):
                self._declarations.report(start[0], "name each outcome of a nested IF instead")
            is_default = statement.keyword.type == "ELSE"
            if isinstance(body, Leaf) and not body.label:
                previous = self.test(statement.test) if statement.test else ()
                yield WrittenRule(statement.label, body, start[0].line or 0, previous, is_default)
                continue
            test = self.test(statement.test) if statement.test else ()
            stack = [(body, _failing(previous) if is_default else test)]
            previous = test
            while stack:
                body, test = stack.pop()
                if (room := room - len(test)) < 0:
                    message = f"written out, these IFs have over {MOST_CONDITIONS:,} conditions"
                    raise self._source.error([syntax.problem_at(statement.keyword, message)])
                if isinstance(body, Leaf):
                    yield WrittenRule(body.label, body, body.outcome.line or 0, test, False)
                else:
                    inner = self.test(body.test)
                    stack.append((body.otherwise, all_of(test + _failing(inner))))
                    stack.append((body.then, all_of(test + inner)))

    def test(self, term: Term) -> Test:
        if isinstance(term, Comparison):
            if (test := self._tests.get(term)) is None:
                feature = self.schema[self._declarations.compared.get(term, text_of(term.name))]
                test = self._tests[term] = (Clause(feature.name, self._condition(feature, term)),)
            return test
        if isinstance(term, IsMissing):
            feature = self.schema[text_of(term.name)]
            return (Clause(feature.name, ~feature.anything.with_missing(False)),)
        if isinstance(term, Not):
            return negate(self.test(term.term))
        tests = map(self.test, term.terms)
        return any_of(tests) if term.is_or else all_of(chain.from_iterable(tests))

    def _condition(self, feature: Feature, comparison: Comparison) -> Condition:
        operator = comparison.operators[0]
        if not feature.is_number and "in" not in operator:
            message = f"{comparison.name} is a category, which has no order. Use = or IN."
            self._declarations.report(comparison.name, message)
            return feature.anything
        for one, other in pairwise(comparison.values if feature.value_type is not str else ()):
            is_adjacent = other.start_pos == (one.end_pos or 0) + 1
            if is_adjacent and _GROUPED.fullmatch(f"{one},{other}"):
                message = f"{one},{other} is unclear. Write numbers without thousands separators"
                self._declarations.report(
                    one, f"{message}, and a space after each comma of a list."
                )
        values: list[Any] = [
            0.0 if feature.kind == "comparison" else self._declarations.value_of(feature, token)
            for token in comparison.values
        ]
        if "in" in operator and any(value in feature.missing_codes for value in values):
            message = f"that value means missing, so write {comparison.name} IS MISSING"
            self._declarations.report(comparison.values[0], message)
        condition: Condition
        if not feature.is_number:
            condition = Categories(frozenset(values), operator == "not in", False)
        else:
            rounded = self._rounded_cuts.get(feature.name, {})
            cuts = [rounded.get(number) or (just_below(number), number) for number in values]
            if "in" in operator:
                equal = (_bound(">=", point) & _bound("<=", point) for point in cuts)
                condition = reduce(Numbers.__or__, equal, Numbers((), False, False))
                condition = ~condition if operator == "not in" else condition
            else:
                condition = reduce(Numbers.__and__, map(_bound, comparison.operators, cuts))
            condition = feature.with_whole_cuts(condition)
        return _with_stand_ins(condition.with_missing(False), feature, comparison.or_missing)

    def _names(self) -> list[str]:
        """The names given, and for other rules the lowest numbers still free."""
        given: set[str] = set()
        for label in (written.label for written in self.written if written.label):
            name = text_of(label.name)
            if name in given or name == ELSE or (name == SUM and self._sum):
                self._declarations.report(label.name, f"the rule name {label.name} is taken")
            given.add(name)
        free = (name for name in map(str, count(1)) if name not in given)
        return [
            text_of(rule.label.name) if rule.label else ELSE if rule.is_else else next(free)
            for rule in self.written
        ]

    def _rule(self, written: WrittenRule, name: str, comments: list[str]) -> Rule:
        target, leaf = self.schema.target, written.leaf
        wanted = type(target.classes[0]) if target.classes else float
        outcome = self._declarations.value(leaf.outcome, wanted, target.name)
        counts, weights = self._counts(leaf.counts, int), self._counts(leaf.weights, float)
        return Rule(name, written.test, outcome, counts, weights, tuple(comments), written.line)

    def _counts(self, counts: nodes.Counts | None, wanted: type) -> dict[Outcome, Any] | None:
        if counts is None:
            return None
        target = self.schema.target
        found: dict[Outcome, Any] = {}
        for label_token, number_token in counts.pairs:
            label = self._declarations.value(label_token, type(target.count_labels[0]), target.name)
            number: Any = self._declarations.value(number_token, wanted, "count")
            if label not in target.count_labels:
                advice = suggestion(label, map(str, target.count_labels))
                self._declarations.report(label_token, f"cannot count {label_token}. {advice}")
            elif label in found:
                self._declarations.report(label_token, f"{label_token} is counted twice")
            elif not 0 <= number < (2**53 if wanted is int else 1e300):
                self._declarations.report(number_token, f"{number_token} cannot be a count")
            found[label] = number
        return {label: number for label, number in found.items() if number}

    def _share_out_comments(self) -> tuple[Comments, list[list[str]], Sum | None]:
        """A comment belongs to the first declaration or rule that ends on its line or below."""
        document = self.document
        top: list[str] = []
        bottom: list[str] = []
        features: dict[str, list[str]] = {text_of(line.name): [] for line in document.features}
        rules: list[list[str]] = [[] for _ in self.written]
        owners = [(line.keyword.line or 0, top) for line in document.targets]
        owners += [(f.keyword.line or 0, features[text_of(f.name)]) for f in document.features]
        for written, owner in zip(self.written, rules, strict=True):
            counts = written.leaf.weights or written.leaf.counts
            owners.append(((counts.last if counts else written.leaf.outcome).line or 0, owner))
        of_sum: list[str] = []
        of_groups: list[list[str]] = [[] for _ in document.groups]
        owners += [(line.keyword.line or 0, of_sum) for line in document.scores]
        owners += [(document.decision.keyword.line or 0, of_sum)] if document.decision else []
        for leaves, owner in zip(self.sum_reader.leaves, of_groups, strict=False):
            owners.append((max(leaf.outcome.line or 0 for leaf in leaves), owner))
        owners.sort(key=lambda owner: owner[0])
        for comment in document.comments:
            index = bisect_left(owners, comment.line or 0, key=lambda owner: owner[0])
            (owners[index][1] if index < len(owners) else bottom).append(str(comment))
        by_feature = {name: tuple(lines) for name, lines in features.items() if lines}
        if total := self._sum:
            pairs = zip(total.groups, of_groups, strict=True)
            groups = tuple(replace(group, comments=tuple(lines)) for group, lines in pairs)
            total = replace(total, groups=groups, comments=tuple(of_sum))
        return Comments(tuple(top), by_feature, tuple(bottom)), rules, total


def contents(document: Document) -> tuple[list[Term], list[Leaf]]:
    terms: list[Term] = []
    leaves: list[Leaf] = []
    in_groups = [statement for group in document.groups for statement in group.statements]
    for statement in document.statements + in_groups:
        terms += [statement.test] if statement.test else []
        stack = [statement.body]
        while stack:
            body = stack.pop()
            if isinstance(body, Leaf):
                leaves.append(body)
            else:
                terms.append(body.test)
                stack += [body.otherwise, body.then]
    return terms, leaves


def _failing(test: Test) -> Test:
    """What an ELSE adds to its rules. Their order already excludes a compound test."""
    return negate(test) if lone_clause(test) else ()


def _bound(operator: str, cuts: tuple[float, float]) -> Numbers:
    """`cuts` lie just below a number, and just above it."""
    below = Numbers.at_most(cuts[operator in ("<=", ">")])
    return below if operator[0] == "<" else ~below


def _with_stand_ins(written: Condition, feature: Feature, or_missing: bool) -> Condition:
    missing_as: Any = feature.missing_as
    unseen_as: Any = feature.unseen_stand_in
    missing = or_missing or written.passes(missing_as)
    if isinstance(written, Numbers) or unseen_as is None:
        return written.with_missing(missing)
    others = missing if unseen_as is Unseen.AS_MISSING else written.passes(unseen_as)
    declared = frozenset(feature.categories)
    # A category that only a rule names follows the stand-in, except in tests that name it.
    listed = written.listed if others == written.others else declared - written.listed
    return Categories(listed, others, missing)
