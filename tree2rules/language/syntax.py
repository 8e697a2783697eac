"""Running the grammar on rule text, and explaining what it refuses."""

import re
from contextlib import suppress
from functools import cache, lru_cache
from importlib.resources import files
from importlib.util import cache_from_source
from pathlib import Path
from typing import Any, cast

from lark import Lark, Token, Transformer, UnexpectedInput, UnexpectedToken

from tree2rules.core.errors import Problem
from tree2rules.language.nodes import (
    Column,
    Comparison,
    Counts,
    DecideLine,
    Document,
    FeatureLine,
    FeatureType,
    Fork,
    GroupBlock,
    IsMissing,
    Junction,
    Label,
    Leaf,
    Listing,
    Not,
    Operation,
    ScoreLine,
    Statement,
    TargetLine,
    Term,
)
from tree2rules.language.repeats import PARSED, Repeats

_FLIPPED = str.maketrans("<>", "><")
_TO_ASCII = str.maketrans(
    {"＜": "<", "＞": ">", "＝": "=", "！": "!", "≤": "<=", "≥": ">=", "≠": "!="}
)


_ALREADY_PARSED = Statement(
    None, Token("PARSED", ""), None, Leaf(None, Token("NAME", ""), None, None)
)


def problem_at(token: Token, message: str) -> Problem:
    return Problem(message, token.line or 1, token.column or 1)


def _operator(token: Token) -> str:
    text = token.translate(_TO_ASCII)
    return "not in" if text in ("!=", "<>") else "in" if text[0] == "=" else text


class _Builder(Transformer[Token, Any]):
    """Builds the syntax while lark parses, which is faster than walking a parse tree after."""

    def compare(self, parts: list[Any]) -> Comparison:
        return Comparison(parts[0], (_operator(parts[1]),), (parts[2],))

    def compare_reversed(self, parts: list[Any]) -> Comparison:
        return Comparison(parts[2], (_operator(parts[1]).translate(_FLIPPED),), (parts[0],))

    def between(self, parts: list[Any]) -> Comparison:
        first, left, name, right, second = parts
        operators = _operator(left).translate(_FLIPPED), _operator(right)
        return Comparison(name, operators, (first, second))

    def sql_between(self, parts: list[Any]) -> Comparison:
        return Comparison(parts[0], (">=", "<="), (parts[1], parts[2]))

    def not_between(self, parts: list[Any]) -> Junction:
        """As in SQL, a missing value fails."""
        name, _, low, high = parts
        return Junction(True, [Comparison(name, ("<",), (low,)), Comparison(name, (">",), (high,))])

    def member(self, parts: list[Any]) -> Comparison:
        return Comparison(parts[0], ("not in" if parts[1] else "in",), tuple(parts[2]))

    def or_missing(self, parts: list[Any]) -> Comparison:
        return Comparison(parts[0].name, parts[0].operators, parts[0].values, or_missing=True)

    def is_missing(self, parts: list[Any]) -> Term:
        return Not(IsMissing(parts[0])) if parts[1] else IsMissing(parts[0])

    def negation(self, parts: list[Any]) -> Not:
        return Not(parts[1])

    def test(self, parts: list[Any]) -> Junction:
        return Junction(True, parts)

    def conjunction(self, parts: list[Any]) -> Junction:
        return Junction(False, parts)

    def values(self, parts: list[Any]) -> list[Any]:
        return parts

    def set(self, parts: list[Any]) -> Any:
        return parts[0] if parts else []

    def listed_type(self, parts: list[Any]) -> FeatureType:
        return FeatureType(parts[0].lower(), parts[1] if len(parts) > 1 else [])

    def date_type(self, parts: list[Any]) -> FeatureType:
        return FeatureType("date")

    def formula_type(self, parts: list[Any]) -> FeatureType:
        return FeatureType("derived", formula=parts[1])

    def operation(self, parts: list[Any]) -> Operation:
        return Operation(parts[1].replace("−", "-"), parts[0], parts[2])

    def signed(self, parts: list[Any]) -> Operation:
        return self.operation([Token("NUMBER", "0"), *parts])

    def missing_code(self, parts: list[Any]) -> list[Any]:
        return [parts[1], parts[0]]

    stand_in = values

    def matching(self, parts: list[Any]) -> list[Any]:
        return [parts[0], parts[0]]

    def column(self, parts: list[Any]) -> Column:
        return Column(*parts)

    def columns(self, parts: list[Any]) -> Listing:
        return Listing(parts[1:], parts[0] is not None)

    def number_type(self, parts: list[Any]) -> FeatureType:
        return FeatureType("number", unit=parts[1])

    def rounding(self, parts: list[Any]) -> FeatureType:
        return FeatureType("number", rounding=list(zip(parts[::2], parts[1::2], strict=True)))

    def label(self, parts: list[Any]) -> Label:
        return Label(*parts)

    def counts(self, parts: list[Any]) -> Counts:
        return Counts(list(zip(parts[:-1:2], parts[1::2], strict=True)), parts[-1])

    def leaf(self, parts: list[Any]) -> Leaf:
        return Leaf(*parts)

    def fork(self, parts: list[Any]) -> Fork:
        return Fork(parts[0], parts[1], parts[2], parts[4])

    def statement(self, parts: list[Any]) -> Statement:
        return Statement(*parts)

    def already_parsed(self, parts: list[Any]) -> Statement:
        return _ALREADY_PARSED

    def always(self, parts: list[Any]) -> Statement:
        return Statement(parts[0], parts[1], None, parts[2])

    def default(self, parts: list[Any]) -> Statement:
        return Statement(None, parts[0], None, parts[1])

    def target(self, parts: list[Any]) -> TargetLine:
        return TargetLine(parts[0], parts[1], parts[2] if isinstance(parts[2], list) else None)

    def feature(self, parts: list[Any]) -> FeatureLine:
        return FeatureLine(parts[0], parts[1], parts[2], parts[3:])

    def score(self, parts: list[Any]) -> ScoreLine:
        return ScoreLine(parts[0], parts[1], parts[2:])

    def score_option(self, parts: list[Any]) -> tuple[Token, list[Token]]:
        if parts[0].type == "NUMBER":
            return parts[1], parts[::2]
        return parts[0], parts[1] if len(parts) > 1 else []

    def float32_option(self, parts: list[Any]) -> tuple[Token, list[Token]]:
        return Token("FLOAT32", "float32"), []

    points = values

    def group(self, parts: list[Any]) -> GroupBlock:
        return GroupBlock(parts[0], parts[1], parts[2], parts[3:])

    def group_statement(self, parts: list[Any]) -> Statement:
        return Statement(None, *parts)

    def added(self, parts: list[Any]) -> Leaf:
        return Leaf(None, parts[0][-1], parts[1], None, tuple(parts[0]))

    def decision(self, parts: list[Any]) -> DecideLine:
        keyword, chosen, _, measure, sign, limit, _, otherwise = parts
        return DecideLine(keyword, chosen, measure, _operator(sign), limit, otherwise)

    def counted(self, parts: list[Any]) -> Any:
        return parts[1]

    def start(self, parts: list[Any]) -> Document:
        document = Document()
        for part in parts:
            if isinstance(part, Statement):
                document.statements.append(part)
            elif isinstance(part, FeatureLine):
                document.features.append(part)
            elif isinstance(part, TargetLine):
                document.targets.append(part)
            elif isinstance(part, ScoreLine):
                document.scores.append(part)
            elif isinstance(part, GroupBlock):
                document.groups.append(part)
            elif isinstance(part, DecideLine):
                document.decision = part
            elif isinstance(part, Listing):
                document.columns += part.columns
                document.is_closed |= part.is_closed
            else:
                document.fingerprint = part
        return document


@cache
def _parser() -> Lark:
    grammar = files("tree2rules.grammar").joinpath("rules.lark").read_text(encoding="utf-8")
    # Building the tables is a third of a short command's time, so they stay beside our bytecode.
    tables = Path(cache_from_source(__file__)).with_suffix(".lark")
    return Lark(grammar, parser="lalr", transformer=_Builder(), cache=str(tables))


# Finds the comments that lark skips. A quoted # starts none.
@cache
def _strings_and_comments() -> re.Pattern[str]:
    string, comment = (_parser().get_terminal(name).pattern for name in ("STRING", "COMMENT"))
    return re.compile(f"{string.to_regexp()}|(?P<comment>{comment.to_regexp()})")


def _comments(text: str) -> list[Token]:
    found = []
    for number, line in enumerate(text.split("\n"), 1):
        if "#" in line or "＃" in line:
            for match in _strings_and_comments().finditer(line):
                if match["comment"]:
                    found.append(
                        Token(
                            "COMMENT", match[0][1:].rstrip(), line=number, column=match.start() + 2
                        )
                    )
    return found


def _if_valid(text: str) -> Document | None:
    with suppress(UnexpectedInput):
        return cast(Document, _parser().parse(text))
    return None


def _with_repeats(text: str) -> Document | None:
    """None if that saves nothing, or if the text has a fault, which its own lines then show."""
    repeats = Repeats(_if_valid)
    if PARSED in text or (abridged := repeats.abridged(text)) == text:
        return None
    if document := _if_valid(abridged):
        runs, statements = iter(repeats.runs), []
        for each in document.statements:
            statements += next(runs) if each is _ALREADY_PARSED else [each]
        document.statements = statements
    return document


@lru_cache(1)  # a command that checks or rewrites a file has just loaded it
def parse_syntax(text: str) -> Document | list[Problem]:
    """The document, or the first syntax error of each rule that has one."""
    problems: list[Problem] = []
    rest, lines_before = text, 0
    # After a slip in a group, the next IF is not the start of a rule.
    fresh = re.compile(r"group\s", re.IGNORECASE) if re.search(r"(?im)^group\s", text) else _FRESH
    while len(problems) < 20:
        try:
            document = (not problems and _with_repeats(rest)) or cast(
                Document, _parser().parse(rest)
            )
        except UnexpectedInput as error:
            problem = _explain(error, rest)
            problems.append(Problem(problem.message, problem.line + lines_before, problem.column))
            lines = rest.split("\n")
            resume = next((n for n in range(problem.line, len(lines)) if fresh.match(lines[n])), 0)
            if resume:
                rest, lines_before = "\n".join(lines[resume:]), lines_before + resume
                continue
            break
        if PARSED in text and _ALREADY_PARSED in document.statements:
            line = text.count("\n", 0, text.find(PARSED)) + 1  # the user's own text has our mark
            problems.append(Problem(f"unexpected {PARSED!r}", line, 0))
        if problems:
            break
        for comment in _comments(text):
            if seal := _SEAL.fullmatch(comment):
                column = (comment.column or 1) + seal.start(1)
                document.seal = Token("SEAL", seal[1], line=comment.line, column=column)
            else:
                document.comments.append(comment)
        return document
    return problems


# A comment, so that a file which uses nothing else that is new still reads as version 1.
_SEAL = re.compile(r" as learned: ([0-9a-f]{8})")

# Lines at which parsing can start afresh after an error.
_FRESH = re.compile(r"(rule|feature|if|如果)\s", re.IGNORECASE)

_EXPECTED = {
    "NAME": "a name",
    "STRING": "quoted text",
    "NUMBER": "a number",
    "NUMBER_TYPE": "number",
    "CATEGORY": "category",
    "ORDERED": "ordered",
    "DATE_TYPE": "date",
    "DATE": "a date",
    "MEANS": "means missing",
    "UNIT": "a sign such as % or $",
    "PLUS_OR_MINUS": "+, -",
    "TIMES_OR_OVER": "*, /",
    "ANY_CASE": "any case",
    "EXACT": "exact",
    "LINK": "identity, logistic, softmax, exp",
    "STARTING_AT": "starting at",
    "AT_ODDS_OF": "at odds of",
    "TO_DOUBLE": "to double",
    "_FLOAT32": "float32",
    "OPERATION": "minus, plus, times, over",
    "ORDER": "<, <=, >, >=",
    "EQUALITY": "=, !=",
    "FINGERPRINT": "a fingerprint",
    "_COMMA": "','",
    "_COLON": "':'",
    "_OPEN": "'('",
    "_CLOSE": "')'",
    "_OPEN_SET": "'{'",
    "_CLOSE_SET": "'}'",
    "_OPEN_COUNTS": "'['",
    "CLOSE_COUNTS": "']'",
    "_OR_MISSING": "(or missing)",
    "$END": "the end of the file",
}

# Slips that the list of expected words would not explain: what stands at the error, and advice.
_HINTS = [
    (r"(?<=\d)[,，]\d", "Write numbers without thousands separators, with a point for decimals."),
    (r"[\"'“‘](?!.*[\"'”’])", "The quote is not closed on this line."),
    (r"(?<==)[<>]", "Write <= or >=."),
    (r"\d{4}-\d|(?<=\d)/\d+/", "Write a date as 2024-03-01."),
    (r"[-+*/] ", "To compute, declare a feature: FEATURE burden = Debt / Income."),
    (r"&", "Write AND."),
    (r"\|", "Write OR."),
    (r"(?<=\d)\s*%", "Write the number as the data has it, without %."),
    (r"\d+[^\d\s,]|[/$@+&]", "Put text in quotes unless it is a single word."),
]


def _explain(error: UnexpectedInput, text: str) -> Problem:
    line, column, position = error.line, error.column, error.pos_in_stream or 0
    if not isinstance(error, UnexpectedToken):
        found = repr(text[position:].split(None, 1)[0][:30])
    elif error.token.type == "$END":
        found = "end of the file"
        line, column = error.token.end_line or 1, error.token.end_column or 1
        position = len(text)
    else:
        found = repr(str(error.token)[:30])
    accepted = error.interactive_parser.accepts() - {"PARSED"}  # type: ignore[no-untyped-call]
    *others, last = sorted(_EXPECTED.get(name, name.lstrip("_")) for name in accepted)
    expected = f"{', '.join(others)} or {last}" if others else last
    hints = (hint for pattern, hint in _HINTS if re.compile(pattern).match(text, position))
    message = f"unexpected {found}; expected {expected}. {next(hints, '')}"
    return Problem(message.rstrip(), line, column)
