"""The one definition of which text is a date. Generated programs are given the same patterns."""

import datetime
import re

MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec"
# In lower case. A time may follow, and is ignored. Python and JavaScript read these alike.
YEAR_FIRST = r"([0-9]{4})[-/.年]([0-9]{1,2})(?:[-/.月]([0-9]{1,2})日?(?:[ t].*)?|月)?"
NAMED_MONTH = r"(?:([0-9]{1,2})[- ]?)?([a-z]{3})[- ]?([0-9]{4})(?:[ :].*)?"
_EPOCH = datetime.date(1970, 1, 1).toordinal()


def day_number(date: datetime.date) -> float:
    return float(date.toordinal() - _EPOCH)


def date_of(number: float) -> datetime.date:
    return datetime.date.fromordinal(int(number) + _EPOCH)


def date_in(word: str) -> datetime.date | None:
    """A month stands for its first day. 03/04/2024 is no date, since it could be read two ways."""
    try:
        if found := re.fullmatch(YEAR_FIRST, word):
            return datetime.date(int(found[1]), int(found[2]), int(found[3] or 1))
        if found := re.fullmatch(NAMED_MONTH, word):
            month = MONTHS.split().index(found[2]) + 1
            return datetime.date(int(found[3]), month, int(found[1] or 1))
    except ValueError:
        pass
    return None
