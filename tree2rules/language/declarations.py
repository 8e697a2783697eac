"""The schema of a rule file: what its header declares, and what its rules add by use."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

from lark import Token

from tree2rules.core.condition import Value
from tree2rules.core.errors import ModelError, Problem, nearest, suggestion
from tree2rules.core.folding import ANY_CASE, EXACT, folded
from tree2rules.core.formulas import comparison_feature
from tree2rules.core.rounding import Rounding, is_step
from tree2rules.core.schema import Feature, Outcome, Schema, Target, Unseen, exact_if_imported
from tree2rules.kinds.dates import date_in, day_number
from tree2rules.kinds.words import spell
from tree2rules.language.booleans import with_both_values
from tree2rules.language.formulas import feature_of, names_in, text_of
from tree2rules.language.nodes import Comparison, Document, FeatureLine, IsMissing
from tree2rules.language.syntax import problem_at

_INTEGER = re.compile(r"[-+−]?(0|[1-9][0-9]{0,18})")
_CODE = re.compile(r"0[0-9]+")
_MOST_COMPARISONS = 300_000  # of new words with declared ones. So many are no slips of the hand.
_TYPE_NAMES = {float: "a number", int: "a whole number", bool: "true or false"}


def _natural_type(token: Token) -> type:
    if token.type == "NUMBER" and not _CODE.fullmatch(token):
        return int if _INTEGER.fullmatch(token) else float
    return bool if token.type == "NAME" and token.lower() in ("true", "false") else str


def _common_type(tokens: Iterable[Token]) -> type:
    types = {_natural_type(token) for token in tokens}
    if types == {int, float}:
        return float
    return types.pop() if len(types) == 1 else str


def _near_miss(word: str, known: Sequence[str]) -> str | None:
    """The known word of which `word` looks like a slip of the keyboard."""
    for other in known:
        if len(other) == len(word) >= (3 if word.isascii() else 2):
            differences = sum(a != b for a, b in zip(word.lower(), other.lower(), strict=False))
            if differences <= 1 or (differences == 2 and sorted(word) == sorted(other)):
                return other
    return nearest(word, known, cutoff=0.8)


def _names_a_column(comparison: Comparison, feature: Feature | None, names: set[str]) -> bool:
    """Whether its value is another column. True, false and listed categories come first."""
    token, *others = comparison.values or (comparison.name,)
    if others or (text := text_of(token)) not in names or text == text_of(comparison.name):
        return False
    if _natural_type(token) is bool or (feature and text in (*feature.categories, *feature.levels)):
        return False
    takes_numbers = feature.is_number if feature else "in" not in comparison.operators[0]
    return token.type == "NAME" or (token.type == "STRING" and takes_numbers)


class Declarations:
    """Gives names and values their meaning, and collects what is wrong with them."""

    def __init__(self, problems: list[Problem]) -> None:
        self._problems, self._comparisons = problems, 0
        self.compared: dict[Comparison, str] = {}  # those of two columns, each with its feature

    def report(self, token: Token, message: str) -> None:
        self._problems.append(problem_at(token, message))

    def value(self, token: Token, wanted: type, owner: str) -> Outcome:
        """The token as a value of the type that `owner` has."""
        if wanted is str:
            return text_of(token)
        if wanted is float and token.type == "NUMBER":
            number = float(token.replace("−", "-"))
            if math.isfinite(number):
                return number + 0.0
            self.report(token, f"{token} is too large for a 64-bit float")
        elif _natural_type(token) is wanted:
            return token.lower() == "true" if wanted is bool else int(token.replace("−", "-"))
        elif token.type == "NAME" and token.lower() in ("null", "nan", "missing"):
            self.report(token, f"write {spell(owner)} IS MISSING")
        else:
            advice = ". If that is a column, declare it." * (
                token.type == "NAME" and wanted is float
            )
            self.report(token, f"{spell(owner)} takes {_TYPE_NAMES[wanted]}, not {token}{advice}")
        return wanted()  # type: ignore[no-any-return]

    def value_of(self, feature: Feature, token: Token) -> Outcome:
        """The token as a value that the feature's conditions test."""
        if not (feature.levels or feature.is_date):
            return self.value(token, feature.value_type, feature.name)
        name, text = spell(feature.name), text_of(token)
        if feature.levels:
            if text in feature.levels:
                return float(feature.levels.index(text))
            self.report(
                token, f"{name} has no category {token}. {suggestion(text, feature.levels)}"
            )
        elif date := date_in(text):
            return day_number(date)
        else:
            self.report(token, f"{name} takes a date such as 2024-03-01, not {token}")
        return 0.0

    def schema(
        self,
        document: Document,
        uses: Iterable[Comparison | IsMissing],
        outcomes: list[Token],
        counted: list[Token],
    ) -> Schema:
        declared: dict[str, Feature] = {}
        for line in document.features:
            if text_of(line.name) in declared:
                self.report(line.name, f"the feature {line.name} is declared twice")
            declared[text_of(line.name)] = self._declared_feature(line)
        uses_by_name: dict[str, list[Comparison | IsMissing]] = {}
        for use in uses:
            uses_by_name.setdefault(text_of(use.name), []).append(use)
        listed = {text_of(column.name): column.kind for column in document.columns}
        features = {
            name: declared.get(name) or Feature(name, kind is not None and kind.type != "CATEGORY")
            for name, kind in listed.items()
        }
        features |= declared
        typed = {name for name in features if name in declared or listed[name] is not None}
        names, of_two_columns = list(features), list[Comparison]()
        self._add_derived(document.features, features, typed)
        every_name = {*features, *uses_by_name}
        for name, its_uses in uses_by_name.items():
            comparisons = list[Comparison]()
            for use in its_uses:
                if isinstance(use, Comparison):
                    is_of_two = _names_a_column(use, features.get(name), every_name)
                    (of_two_columns if is_of_two else comparisons).append(use)
            if name not in features:
                self._check_new(its_uses[0].name, "feature", names, "a FEATURE line")
            if name not in typed:
                features[name] = self._inferred_feature(name, comparisons)
            if not features[name].is_number:
                self._refuse_misread_words(features[name], comparisons, every_name)
                features[name] = self._with_new_categories(features[name], comparisons)
        for comparison in of_two_columns:
            self._add_comparison(comparison, features, typed)
        for line in document.features:
            feature = features[text_of(line.name)]
            feature = feature.unordered if feature.levels else feature
            if feature.matching == ANY_CASE and len({"", *map(folded, feature.texts)}) <= len(
                feature.texts
            ):
                advice = "Keep one spelling, or write exact in place of any case."
                self.report(line.name, f"two categories of {line.name} are the same text. {advice}")
        features = {name: with_both_values(feature) for name, feature in features.items()}
        target = self._target(document, outcomes, counted)
        return Schema(exact_if_imported(tuple(features.values())), target, document.is_closed)

    def _add_derived(
        self, lines: list[FeatureLine], features: dict[str, Feature], typed: set[str]
    ) -> None:
        """A column that only a formula names is a number."""
        by_name = {text_of(line.name): line for line in lines if line.type.formula}
        declared = [name for name in features if name not in by_name]
        needs = {name: list(map(text_of, names_in(line))) for name, line in by_name.items()}
        try:
            in_order = [name for name in TopologicalSorter(needs).static_order() if name in by_name]
        except CycleError as cycle:
            self.report(by_name[cycle.args[1][0]].name, "this formula depends on itself")
            return
        for name in in_order:
            for token in names_in(line := by_name[name]):
                if text_of(token) not in typed:
                    if text_of(token) not in features:
                        self._check_new(token, "feature", declared, "a FEATURE line")
                    features[text_of(token)] = Feature(text_of(token), True)
                    typed.add(text_of(token))
            try:
                formula = feature_of(line, features.__getitem__).formula
                features[name] = replace(features[name], formula=formula)
            except ModelError as error:
                self.report(line.name, str(error))

    def _add_comparison(
        self, comparison: Comparison, features: dict[str, Feature], typed: set[str]
    ) -> None:
        """A column whose type nothing shows takes that of the other."""
        names = text_of(comparison.name), text_of(comparison.values[0])
        needs_order = "in" not in comparison.operators[0]
        for name, other in (names, names[::-1]):
            if name not in typed and features[name].kind == "any":
                is_number = needs_order or features[other].is_number
                features[name] = Feature(name, is_number, is_date=features[other].is_date)
        try:
            feature = comparison_feature(*map(features.__getitem__, names))
            if needs_order and not features[names[0]].is_number:
                raise ModelError("text has no order. Use = or !=.")
            if features.setdefault(feature.name, feature) != feature:
                raise ModelError(
                    f"rename {feature.name!r}, since this comparison goes by that name"
                )
            self.compared[comparison] = feature.name
        except ModelError as error:
            self.report(comparison.name, str(error))

    def _refuse_misread_words(
        self, feature: Feature, comparisons: list[Comparison], feature_names: set[str]
    ) -> None:
        """Bare words that would be taken for categories, and are surely meant otherwise."""
        for token in (token for comparison in comparisons for token in comparison.values):
            if token.type != "NAME" or token in feature.categories or _natural_type(token) is bool:
                continue
            as_text = f'For the text {token}, write "{token}".'
            if token.lower() in ("null", "nan", "missing"):
                self.report(token, f"write {spell(feature.name)} IS MISSING. {as_text}")
            elif token in feature_names and token != feature.name:
                self.report(token, f"{token} is a column, which cannot stand in a list. {as_text}")

    def _listed(self, tokens: list[Token], owner: str) -> tuple[Value, ...]:
        wanted = _common_type(tokens)
        values: dict[Value, None] = {}
        for token in tokens:
            value = self.value(token, str if wanted is float else wanted, owner)
            assert not isinstance(value, float)
            if value in values:
                self.report(token, f"{token} is listed twice")
            values[value] = None
        return tuple(values)

    def _declared_feature(self, line: FeatureLine) -> Feature:
        feature = self._of_type(line)
        for keyword, token in line.options:
            if keyword.type in ("ANY_CASE", "EXACT"):
                feature = replace(feature, matching=EXACT if keyword.type == "EXACT" else ANY_CASE)
            elif keyword.type == "MEANS":
                if line.type.word != "number":
                    self.report(token, "only a column of numbers can have a code for missing")
                code = float(self.value(token, float, feature.name))
                feature = replace(
                    feature, missing_codes=tuple(sorted({*feature.missing_codes, code}))
                )
            elif keyword.type == "UNSEEN" and feature.is_number:
                why = "ordered, so unseen values are missing" if feature.levels else "a number"
                self.report(
                    keyword, f"{line.name} takes no stand-in for unseen values: it is {why}"
                )
            elif token.type == "MISSING":
                feature = replace(feature, unseen_as=Unseen.AS_MISSING)
            elif (value := self.value_of(feature, token)) not in feature.codes and (
                not feature.is_number
            ):
                self.report(token, f"the stand-in {token} is not a listed category of {line.name}")
            elif keyword.type == "MISSING":
                feature = replace(feature, missing_as=value)
            elif not isinstance(value, float):
                feature = replace(feature, unseen_as=value)
        return feature

    def _of_type(self, line: FeatureLine) -> Feature:
        name, (word, listed, unit, rounding, _) = text_of(line.name), line.type
        if word == "category":
            return Feature(name, False, self._listed(list(listed), name))
        levels = tuple(dict.fromkeys(map(text_of, listed)))
        if word == "ordered" and not 0 < len(levels) == len(listed):
            self.report(line.name, "list each ordered category once, from the lowest up")
        feature = Feature(name, True, is_date=word == "date", levels=levels, unit=str(unit or ""))
        if rounding is None:
            return feature
        steps = [(step.lower(), float(self.value(n, float, name))) for step, n in rounding]
        if all(is_step(*step) for step in steps):
            return replace(feature, rounding=Rounding(tuple(steps)))
        self.report(line.name, "the number after times or over must be above 0")
        return feature

    def _inferred_feature(self, name: str, comparisons: list[Comparison]) -> Feature:
        tokens = [token for comparison in comparisons for token in comparison.values]
        if any(token.type == "DATE" for token in tokens):
            return Feature(name, True, is_date=True)
        needs_order = any("in" not in comparison.operators[0] for comparison in comparisons)
        return Feature(name, is_number=needs_order or _common_type(tokens) in (int, float))

    def _with_new_categories(self, feature: Feature, comparisons: list[Comparison]) -> Feature:
        sets = [comparison for comparison in comparisons if "in" in comparison.operators[0]]
        tokens = [token for comparison in sets for token in comparison.values]
        where = f"the FEATURE line of {spell(feature.name)}"
        new = self._new_values(tokens, feature.categories, feature.name, "category", where)
        if feature.categories:
            return replace(feature, undeclared=new)
        return replace(feature, categories=new)

    def _target(self, document: Document, outcomes: list[Token], counted: list[Token]) -> Target:
        for repeat in document.targets[1:]:
            self.report(repeat.keyword, "a file has one PREDICT line")
        name, classes = "prediction", None
        if document.targets:
            line = document.targets[0]
            name, classes = text_of(line.name), line.classes
        elif document.scores and not (document.decision or document.scores[0].names[1:]):
            name = text_of(document.scores[0].names[0])
        elif document.scores or _common_type(outcomes) is not float:
            classes = []
        if classes is None:
            return Target(name)
        outcomes = outcomes + [token for line in document.scores for token in line.names]
        known = self._listed(classes, name)
        outcomes = outcomes if known else outcomes + counted  # else a count may only use a class
        new = self._new_values(outcomes, known, name, "outcome", "the PREDICT line")
        return Target(name, known + tuple(sorted(new)))

    def _new_values(
        self, tokens: list[Token], known: tuple[Value, ...], owner: str, what: str, where: str
    ) -> tuple[Value, ...]:
        wanted = type(known[0]) if known else _common_type(tokens)
        seen, new = set(known), []
        words = [value for value in known if isinstance(value, str)]
        for token in dict.fromkeys(tokens):
            value = self.value(token, str if wanted is float else wanted, owner)
            assert not isinstance(value, float)
            if value not in seen:
                seen.add(value)
                new.append(value)
                self._check_new(token, what, words, where)
        return tuple(new)

    def _check_new(self, token: Token, what: str, known: list[str], where: str) -> None:
        self._comparisons += len(known)
        if (
            self._comparisons < _MOST_COMPARISONS
            and (match := _near_miss(text_of(token), known)) is not None
        ):
            advice = f"Did you mean {spell(match)}? If it is new, declare it in {where}."
            self.report(token, f"unknown {what} {token}. {advice}")
