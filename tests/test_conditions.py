"""The condition algebra, against sets of sample values."""

import math

from hypothesis import given
from hypothesis import strategies as st

from tree2rules.core.condition import Categories, Numbers
from tree2rules.core.thresholds import shortest_between

cuts = st.lists(st.integers(0, 5).map(float), unique=True).map(lambda own: tuple(sorted(own)))
numbers = st.builds(Numbers, cuts, st.booleans(), st.booleans())
categories = st.builds(Categories, st.frozensets(st.integers(0, 5)), st.booleans(), st.booleans())
SAMPLES = {None, *range(7)}


def members(condition):
    return {value for value in SAMPLES if condition.passes(value)}


@given(st.tuples(numbers, numbers) | st.tuples(categories, categories))
def test_operators_act_as_on_sets(pair):
    one, other = pair
    assert members(one & other) == members(one) & members(other)
    assert members(one | other) == members(one) | members(other)
    assert members(~one) == SAMPLES - members(one)
    assert (one == other) == (members(one) == members(other))


@given(st.integers(1, 99_999), st.integers(1, 5000), st.integers(0, 8))
def test_no_shorter_decimal_lies_in_the_interval(start, width, places):
    low, high = start / 10**places, (start + width) / 10**places
    found = float(shortest_between(low, high))
    assert low <= found <= high
    fewest = min(len(str(whole).rstrip("0")) for whole in range(start, start + width + 1))
    assert len(repr(found).split("e")[0].replace(".", "").strip("0")) == fewest


def test_unbounded_intervals_give_finite_numbers():
    assert math.isfinite(shortest_between(5.0, math.inf))
