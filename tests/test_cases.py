"""Small inputs on which other tree exporters go wrong, each run in every output format."""

import tree2rules as t2r
from tests.support.tables import rows_of
from tests.support.targets import outcomes


def test_a_blank_gets_one_answer_from_a_c45_stump():
    rows = rows_of(x=["a"] * 6 + ["b"] * 4, y=["no"] * 4 + ["yes"] * 6)
    model = t2r.train(rows, "y", algorithm="c45", prune="none")
    assert [rule.counts for rule in model.rules] == [{"no": 4, "yes": 2}, {"yes": 4}]
    assert outcomes(model, [{"x": None}]) == ["no"]


def test_the_side_of_missing_values_is_learned():
    for labels, expected in (("aabbbaa", "a"), ("aabbbbb", "b")):
        model = t2r.train(rows_of(x=[1, 2, 7, 8, 9, None, None], y=labels), "y")
        assert outcomes(model, rows_of(x=[None, 2, 7])) == [expected, "a", "b"]


def test_small_thresholds_are_not_rounded_away():
    rows = rows_of(x=[0.001, 0.002, 0.004, 0.005], y="aabb")
    model = t2r.train(rows, "y")
    assert "x <= 0.003\n" in model.to_text()
    assert outcomes(model, rows) == list("aabb")


def test_an_unseen_category_takes_a_visible_route():
    rows = rows_of(channel=["web"] * 3 + ["shop"] * 2, y=["yes"] * 3 + ["no"] * 2)
    model = t2r.train(rows, "y", algorithm="id3")
    assert "unseen as web" in model.to_text()
    assert outcomes(model, rows_of(channel=["kiosk", "shop"])) == ["yes", "no"]


def test_awkward_names():
    names = ["tier=gold", "class", "order", "debt ratio"]
    rows = [{**{name: int(name == own) for name in names}, "y": own} for own in [*names, "none"]]
    model = t2r.train(rows, "y", prune="none")
    assert [feature.name for feature in t2r.parse(model.to_text()).features] == names
    assert outcomes(model, rows) == [*names, "none"]


def test_awkward_values():
    values = ["red, dark", "red", "kid's", "salt AND pepper"]
    rows = rows_of(x=values, y="abcd")
    model = t2r.train(rows, "y", algorithm="id3", prune="none")
    assert t2r.parse(model.to_text()).features[0].categories == tuple(values)
    assert outcomes(model, rows) == list("abcd")


def test_counts_stay_rows_under_class_weights():
    rows = rows_of(x=[1, 1, 1, 1, 9, 9], y="aaabbb")
    for class_weight, outcome in ((None, "a"), ({"b": 5}, "b")):
        left = t2r.train(rows, "y", class_weight=class_weight, prune="none").rules[0]
        assert (left.counts, left.outcome) == ({"a": 3, "b": 1}, outcome)


def test_one_class_gives_a_constant():
    model = t2r.train(rows_of(x=[1, 2, 3], y=["ok"] * 3), "y")
    assert [rule.conditions for rule in model.rules] == [()]
    assert model.to_sql("sqlite").strip() == "'ok'"
    assert outcomes(model, [{"x": None}]) == ["ok"]


def test_the_earlier_column_wins_a_tie():
    rows = rows_of(second=[1, 2, 8, 9], first=[1, 2, 8, 9], y="aabb")
    (text,) = {t2r.train(rows, "y").to_text() for _ in range(20)}
    assert "IF second <= 5\n" in text


def test_cart_splits_on_a_set_of_categories():
    rows = rows_of(zone="ABCD", y=["yes", "no", "yes", "no"])
    model = t2r.train(rows, "y", algorithm="cart", max_depth=1)
    assert "IF zone IN {A, C}\n  THEN yes" in model.to_text()


def test_repeated_tests_merge_into_a_range():
    model = t2r.parse("IF age <= 60 THEN IF age > 25 THEN IF age <= 40 THEN a ELSE b ELSE c ELSE d")
    assert "IF 25 < age <= 40\n  THEN a" in model.to_text()


def test_labels_keep_their_type():
    for labels in ([1, 1, 2, 2], [False, False, True, True], ["1", "1", "2", "2"]):
        rows = rows_of(x=[1, 2, 8, 9], y=labels)
        model = t2r.train(rows, "y")
        for form in (model, t2r.parse(model.to_text()), t2r.from_json(model.to_json())):
            assert repr(form.predict(rows).tolist()) == repr(labels)


def test_a_forced_first_split():
    rows = rows_of(season=["hot", "cold"] * 20, price=[1, 1, 9, 9] * 10, y="aabb" * 10)
    for algorithm in ("cart", "c45", "id3"):
        model = t2r.train(rows, "y", algorithm=algorithm, first_split="season")
        assert [[c.feature for c in rule.conditions] for rule in model.rules] == [
            ["season", "price"]
        ] * 4
