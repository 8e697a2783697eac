"""Rule text as it was written, for pointing into."""

import re
from dataclasses import dataclass

from tree2rules.core.errors import Problem, RuleError


@dataclass(frozen=True)
class Source:
    """Rule text and the name that messages give it."""

    text: str
    filename: str = "<rules>"

    def error(self, problems: list[Problem]) -> RuleError:
        problems = sorted(set(problems), key=lambda p: (p.line, p.column, p.message))
        lines = re.split("\r\n|\r|\n", self.text)
        shown = [problem.describe(self.filename, lines) for problem in problems[:20]]
        if len(problems) > len(shown):
            shown.append(f"... and {len(problems) - len(shown)} more")
        return RuleError("\n".join(shown), problems)
