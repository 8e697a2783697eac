"""The shape of a JSON model, which msgspec checks. docs/formats.md describes it."""

from typing import Annotated, Literal

from msgspec import UNSET, Meta, Struct, UnsetType, field

from tree2rules.kinds.cells import UNITS

Whole = Annotated[int, Meta(gt=-(2**63), le=2**63 - 1)]
Value = str | Whole | bool
Bound = float | Literal["inf", "-inf"]  # JSON has no number for those
Count = Annotated[int, Meta(ge=0, lt=2**53)]
Weight = Annotated[float, Meta(ge=0, lt=1e300)]
Comment = Annotated[str, Meta(pattern=r"\A[^\r\n]*\Z")]
Digest = Annotated[str, Meta(pattern=r"\A[0-9a-f]*\Z")]
Positive = Annotated[float, Meta(gt=0)]


class Entry(Struct, omit_defaults=True):
    pass


class TargetEntry(Entry):
    name: str
    classes: tuple[Value, ...]


class FeatureEntry(Entry):
    name: str
    type: str
    categories: tuple[Value, ...] | None = None
    undeclared: tuple[Value, ...] = ()
    float32_after: tuple[tuple[str, float], ...] | None = None
    matching: Literal["any case", "exact"] | None = None
    missing_as: Value | float | None = None
    unseen_as: Value | None = None
    unseen_as_missing: bool = False
    levels: tuple[str, ...] = ()
    unit: Annotated[str, Meta(pattern=rf"\A[{UNITS}]?\Z")] = ""
    missing_codes: tuple[float, ...] = ()
    formula: "FormulaEntry | None" = None


class FormulaEntry(Entry, array_like=True):
    """Text names a feature."""

    operator: Literal["+", "-", "*", "/", "vs"]
    left: "FormulaEntry | str | float"
    right: "FormulaEntry | str | float"


class ShapeEntry(Entry):
    """A tree's nodes, breadth first."""

    feature: list[Whole]
    branches: list[Whole]
    missing_branch: list[Whole]
    threshold: list[Bound]
    routes: list[Whole]


class TreeEntry(ShapeEntry):
    outcome: list[Whole | float]
    counts: list[list[Count]]
    weights: list[list[Weight]] | None


class PartEntry(Entry):
    """An OR of tests, or a condition on one feature."""

    any: "list[list[PartEntry]] | None" = None
    feature: str | None = None
    cuts: list[Bound] | None = None
    lowest: bool | None = None
    listed: list[Value] | None = None
    others: bool | None = None
    missing: bool | None = None


class RuleEntry(Entry):
    name: str
    test: list[PartEntry] = field(name="if")
    then: Value | float
    counts: list[tuple[Value, Count]] | None = None
    weights: list[tuple[Value, Weight]] | None = None
    comments: tuple[Comment, ...] = ()


class CommentsEntry(Entry):
    top: tuple[Comment, ...]
    features: dict[str, tuple[Comment, ...]]
    bottom: tuple[Comment, ...]


class GroupEntry(Entry):
    name: str
    score: Count | None
    points: list[list[float]]
    tree: ShapeEntry | None = None
    tests: list[list[PartEntry]] | None = None
    counts: list[list[Count]] | None = None
    comments: tuple[Comment, ...] = ()


class ScoreEntry(Entry):
    classes: tuple[Count, ...]
    start: tuple[float, ...]
    link: str
    slope: float = 1.0
    scale: tuple[float, Positive, Positive] | None = None
    decision: (
        tuple[Count, Literal["score", "probability"], Literal["<", "<=", ">", ">="], float, Count]
        | None
    ) = None
    mean: bool = False
    float32: bool = False
    times: float = 1.0
    plus: tuple[float, ...] | None = None
    comments: tuple[Comment, ...] = ()


class ModelEntry(Entry):
    format: str
    version: Literal[1, 2]
    target: TargetEntry
    features: list[FeatureEntry]
    only_these_columns: bool = False
    tree: TreeEntry | None = None
    comments: CommentsEntry | None = None
    fingerprint: Digest | UnsetType | None = UNSET
    stale: bool | UnsetType = UNSET
    seal: Digest | None = None
    rules: list[RuleEntry] | None = None
    score: ScoreEntry | None = None
    groups: list[GroupEntry] | None = None
