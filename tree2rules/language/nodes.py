"""The syntax of rule text: what was written and where, with no meaning given to it yet."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from lark import Token


class Comparison(NamedTuple):
    """`name` against bounds such as (">", 5), or against a set with operator "in" or "not in"."""

    name: Token
    operators: tuple[str, ...]
    values: tuple[Token, ...]
    or_missing: bool = False


class IsMissing(NamedTuple):
    name: Token


class Not(NamedTuple):
    term: "Term"


class Junction(NamedTuple):
    is_or: bool
    terms: list["Term"]
    lines: Sequence[int] = ()  # of each term, if their tokens are shared with other lines


Term = Comparison | IsMissing | Not | Junction


def first_name(term: Term) -> Token:
    while isinstance(term, Junction | Not):
        term = term.term if isinstance(term, Not) else term.terms[0]
    return term.name


class Label(NamedTuple):
    keyword: Token
    name: Token


class Counts(NamedTuple):
    pairs: list[tuple[Token, Token]]
    last: Token


class Leaf(NamedTuple):
    label: Label | None
    outcome: Token
    counts: Counts | None
    weights: Counts | None
    points: tuple[Token, ...] = ()  # after ADD. `outcome` is then the last of them.


class Fork(NamedTuple):
    keyword: Token
    test: Term
    then: "Leaf | Fork"
    otherwise: "Leaf | Fork"


class Statement(NamedTuple):
    """A top-level IF, ALWAYS or ELSE."""

    label: Label | None
    keyword: Token
    test: Term | None
    body: Leaf | Fork


class TargetLine(NamedTuple):
    keyword: Token
    name: Token
    classes: list[Token] | None  # None for a quantity


class Operation(NamedTuple):
    operator: str
    left: "Operation | Token"
    right: "Operation | Token"


class FeatureType(NamedTuple):
    word: str  # number, category, ordered, date or derived
    listed: Sequence[Token] = ()
    unit: Token | None = None
    rounding: Sequence[tuple[Token, Token]] | None = None
    formula: Operation | Token | None = None


class FeatureLine(NamedTuple):
    keyword: Token
    name: Token
    type: FeatureType
    options: list[tuple[Token, Token]]  # each keyword, with its value


class Column(NamedTuple):
    name: Token
    kind: Token | None


class Listing(NamedTuple):
    """A COLUMNS line."""

    columns: list[Column]
    is_closed: bool


class ScoreLine(NamedTuple):
    keyword: Token
    names: list[Token]
    options: list[tuple[Token, list[Token]]]  # each word, with its numbers


class GroupBlock(NamedTuple):
    keyword: Token
    name: Token
    score: Token | None
    statements: list[Statement]


class DecideLine(NamedTuple):
    keyword: Token
    chosen: Token
    measure: Token
    operator: str
    limit: Token
    otherwise: Token


@dataclass
class Document:
    targets: list[TargetLine] = field(default_factory=list)
    features: list[FeatureLine] = field(default_factory=list)
    fingerprint: Token | None = None
    scores: list[ScoreLine] = field(default_factory=list)
    groups: list[GroupBlock] = field(default_factory=list)
    decision: DecideLine | None = None
    seal: Token | None = None
    columns: list[Column] = field(default_factory=list)
    is_closed: bool = False
    statements: list[Statement] = field(default_factory=list)
    comments: list[Token] = field(default_factory=list)
