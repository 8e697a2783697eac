"""A model as one file of C99, which is also C++."""

import re
from collections.abc import Sequence

from tree2rules.core.errors import ExportError, OptionError
from tree2rules.core.schema import Outcome
from tree2rules.logic.parts import ModelParts
from tree2rules.rendering import render
from tree2rules.targets.expressions import ALL, Expression
from tree2rules.targets.program import Program
from tree2rules.targets.sql.literals import float_number
from tree2rules.targets.typed import TypedSpelling


def literal(value: Outcome) -> str:
    """Text stays UTF-8. What a compiler might take for more than text becomes octal bytes."""
    if isinstance(value, float):
        return float_number(value).replace("inf.0", "INFINITY")
    if not isinstance(value, str):
        return f"{int(value)}LL"
    if "\0" in value:
        raise ExportError(f"text in C ends at a NUL, so it cannot hold {value!r}")
    letters = (
        letter
        if letter.isprintable() and letter not in '"\\?'
        else "".join(f"\\{byte:03o}" for byte in letter.encode())
        for letter in value
    )
    return f'"{"".join(letters)}"'


class _C(TypedSpelling):
    NULL = "NULL"
    CALL, FIELD, IS_LISTED = "t2r_{0}({1})", "row->{}", "\"{1}\"[{0} + 1] == '1'"

    def product(self, left: str, right: str) -> str:
        return self.call("product", left, right)

    def any_of(self, parts: Sequence[Expression]) -> Expression:
        """Compilers ask for brackets around an && beside an ||."""
        if len(parts) > 1:
            parts = [
                Expression(f"({text})") if kind == ALL else Expression(text, kind)
                for text, kind in parts
            ]
        return super().any_of(parts)


def to_c(
    model: ModelParts, name: str = "model", outputs: str | Sequence[str] = "prediction"
) -> str:
    """`name` starts every public name, so that several models can be linked together."""
    if not re.fullmatch("[A-Za-z][A-Za-z0-9_]*", name):
        raise OptionError(f"the name must be a word in ASCII, not {name!r}")
    return render("c.j2", **_C(Program.of(model, outputs), literal).context(), name=name)
