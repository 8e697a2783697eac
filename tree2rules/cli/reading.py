"""The options for reading a table, which every command that takes one shares."""

import inspect
from collections.abc import Callable
from dataclasses import asdict, dataclass, fields, replace
from functools import wraps
from typing import TYPE_CHECKING, Annotated, Any, overload

from tree2rules.cli.help import READING
from tree2rules.cli.options import option

if TYPE_CHECKING:
    from tree2rules.data.file import File


@dataclass(frozen=True)
class Reading:
    encoding: Annotated[
        str | None, option("The encoding, such as gbk. Default: UTF-8.", panel=READING)
    ] = None
    separator: Annotated[
        str | None, option("The separator, if it is not found rightly.", panel=READING)
    ] = None
    decimal: Annotated[str | None, option("The decimal mark: . or ,", panel=READING)] = None
    sheet: Annotated[str | None, option("The sheet. Default: the largest.", panel=READING)] = None
    header: Annotated[
        int | None,
        option("The header's line, or 0 if there is none.", metavar="LINE", panel=READING),
    ] = None
    table: Annotated[
        str | None, option("The table of a database.", metavar="NAME", panel=READING)
    ] = None
    query: Annotated[
        str | None, option("A SELECT on a database.", metavar="SQL", panel=READING)
    ] = None
    sample: Annotated[int | None, option("Draw this many rows.", metavar="N", panel=READING)] = None

    @overload
    def __call__(self, path: str) -> "File": ...

    @overload
    def __call__(self, path: str | None) -> "File | None": ...

    def __call__(self, path: str | None) -> "File | None":
        from tree2rules.data.file import File

        separator = {"\\t": "\t", "tab": "\t", "space": " "}.get(
            self.separator or "", self.separator
        )
        return None if path is None else File(path, **asdict(replace(self, separator=separator)))


def reads_data(command: Callable[..., None]) -> Callable[..., None]:
    """Give the command the fields of `Reading` as options, in place of its argument `read`."""
    parameters = dict(inspect.signature(command).parameters)
    del parameters["read"]
    added = [
        inspect.Parameter(
            f.name, inspect.Parameter.KEYWORD_ONLY, default=f.default, annotation=f.type
        )
        for f in fields(Reading)
        if f.name not in parameters
    ]

    @wraps(command)
    def run(**options: Any) -> None:
        read = Reading(**{f.name: options.get(f.name) for f in fields(Reading)})
        command(read=read, **{name: options[name] for name in parameters})

    every = [*parameters.values(), *added]
    run.__signature__ = inspect.Signature(every)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in every}
    return run
