"""Which spellings of a category count as that category, under `any case`.

Engines disagree on the lower case of letters beyond ASCII, so the rule uses only what all of them
can do exactly: drop outer spaces, lower ASCII text, and look the result up in a list.
"""

from collections.abc import Sequence

ANY_CASE, EXACT = "any case", "exact"

# A database may load a column of these words as booleans, and then shows them as true and false.
_BOOLEAN_WORDS = {"true": ("true", "yes", "t"), "false": ("false", "no", "f")}
_DIGITS = {"true": "1", "false": "0"}


def folded(text: str) -> str:
    text = text.strip(" ")
    return text.lower() if text.isascii() else text


def usual_spellings(category: str) -> list[str]:
    """Folded. Only text beyond ASCII has more than one."""
    if category.isascii():
        return [folded(category)]
    text = category.strip(" ")
    cases = (text, text.lower(), text.upper(), text.title(), text.capitalize())
    return list(dict.fromkeys(map(folded, cases)))


def boolean_spellings(categories: Sequence[str]) -> dict[str, int]:
    """For "true" and "false", the position of the category that a database would show so."""
    keys = [folded(category) for category in categories]
    found = {}
    for truth, words in _BOOLEAN_WORDS.items():
        if word := next((word for word in words if word in keys), None):
            found[truth] = keys.index(word)
    return found


def spellings_of(categories: Sequence[str]) -> dict[str, int]:
    """Every folded text that names a category, with the category's position."""
    spellings = {folded(category): position for position, category in enumerate(categories)}
    for position, category in enumerate(categories):
        for spelling in usual_spellings(category):
            spellings.setdefault(spelling, position)
    for truth, position in boolean_spellings(categories).items():
        spellings[truth] = position
        if len(folded(categories[position])) > 1:  # a lone F is more often a sex or a grade
            spellings.setdefault(_DIGITS[truth], position)
    return spellings


def are_alike(categories: Sequence[str]) -> bool:
    """Whether some differ only in letter case or outer spaces, or one is blank."""
    return len({"", *(category.strip(" ").lower() for category in categories)}) <= len(categories)
