"""Rule text as it was written, for pointing into."""

import re
from dataclasses import dataclass

from tree2rules.core.errors import Problem, RuleError
from tree2rules.reports import display_width


@dataclass(frozen=True)
class RuleText:
    """Rule text and the name that messages give it."""

    text: str
    filename: str = "<rules>"

    def error(self, problems: list[Problem]) -> RuleError:
        problems = sorted(set(problems), key=lambda p: (p.line, p.column, p.message))
        lines = re.split("\r\n|\r|\n", self.text)
        shown = [self._described(problem, lines) for problem in problems[:20]]
        if len(problems) > len(shown):
            shown.append(f"... and {len(problems) - len(shown)} more")
        return RuleError("\n".join(shown), problems)

    def _described(self, problem: Problem, lines: list[str]) -> str:
        message, line, column = problem.message, problem.line, problem.column
        if not column or line > len(lines):
            return f"{self.filename}:{line}: {message}"
        start = max(0, column - 80)
        shown = lines[line - 1][start : start + 160].replace("\t", " ")
        indent = " " * display_width(shown[: column - 1 - start])
        return f"{self.filename}:{line}:{column}: {message}\n  {shown}\n  {indent}^"
