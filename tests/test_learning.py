"""The grower and the pruners, against scikit-learn and against brute force."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from sklearn.datasets import make_classification, make_friedman1
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import tree2rules as t2r
from tests.support.tables import CREDIT, PENGUINS, rows_of

seeds = st.integers(0, 2**32 - 1)


def table(criterion, n_classes=3, size=3000):
    if criterion == "squared_error":
        X, y = make_friedman1(size, 6, noise=1, random_state=0)
    else:
        X, y = make_classification(
            size, 8, n_informative=6, n_classes=n_classes, flip_y=0.1, random_state=0
        )
    return X.astype(np.float32).astype(float), y


def peer(criterion, **options):
    kind = DecisionTreeRegressor if criterion == "squared_error" else DecisionTreeClassifier
    return kind(criterion=criterion, random_state=0, **options)


def same_partition(one, other):
    return len(set(zip(one, other, strict=True))) == len(set(one)) == len(set(other))


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("criterion", "n_classes"), [("gini", 2), ("gini", 11), ("entropy", 3), ("squared_error", 0)]
)
@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"max_depth": 4}, {"max_depth": 4}),
        ({"min_leaf": 250}, {"min_samples_leaf": 250}),
        ({"max_leaves": 12}, {"max_leaf_nodes": 12}),
    ],
)
def test_cart_finds_the_partition_of_scikit_learn(criterion, n_classes, weighted, ours, theirs):
    X, y = table(criterion, n_classes)
    weights = np.random.default_rng(0).uniform(0.1, 3, len(y)) if weighted else None
    model = t2r.train(X, y, criterion=criterion, weights=weights, prune="none", **ours)
    expected = peer(criterion, **theirs).fit(X, y, weights)
    assert same_partition(model.match(X), expected.apply(X))
    assert model.predict(X) == approx(expected.predict(X))


def test_gaps_go_where_scikit_learn_sends_them():
    X, y = table("gini")
    generator = np.random.default_rng(0)
    X[generator.random(X.shape) < 0.1 + 0.1 * y[:, None]] = np.nan
    model = t2r.train(X, y, criterion="gini", max_depth=4, prune="none")
    assert same_partition(model.match(X), peer("gini", max_depth=4).fit(X, y).apply(X))


def test_a_full_regression_tree_is_scikit_learns():
    X, y = table("squared_error")
    model = t2r.train(X, y, prune="none", min_leaf=3)
    assert same_partition(
        model.match(X), peer("squared_error", min_samples_leaf=3).fit(X, y).apply(X)
    )


@pytest.mark.parametrize(
    ("criterion", "alpha"), [("gini", 0.003), ("entropy", 0.01), ("squared_error", 0.1)]
)
def test_cost_complexity_is_scikit_learns(criterion, alpha):
    X, y = table(criterion)
    expected = peer(criterion, ccp_alpha=alpha, min_samples_leaf=20).fit(X, y).apply(X)
    model = t2r.train(X, y, criterion=criterion, alpha=alpha, min_leaf=20)
    assert same_partition(model.match(X), expected)
    whole = t2r.from_json(t2r.train(X, y, criterion=criterion, prune="none", min_leaf=20).to_json())
    later = whole.prune(
        "cost-complexity", alpha=alpha, criterion=criterion.replace("squared_error", "gini")
    )
    assert same_partition(later.match(X), expected)


@pytest.mark.slow
def test_each_line_of_the_pruning_table_can_be_chosen():
    notes = t2r.train(CREDIT, "class", algorithm="cart").notes
    for row in notes.pruning_table:
        assert t2r.train(CREDIT, "class", alpha=row["alpha"]).n_leaves == row["leaves"]
    (chosen,) = (row for row in notes.pruning_table if row["chosen"])
    assert chosen["held_out_error"] == min(notes.pruning_table["held_out_error"])


@given(seeds, st.integers(2, 4), st.integers(2, 7))
def test_the_best_set_of_categories_is_found(seed, n_classes, n_values):
    generator = np.random.default_rng(seed)
    values = [None, *"abcdefg"][:n_values]
    x = [values[n] for n in generator.integers(0, n_values, 60)]
    y = generator.integers(0, n_classes, 60)
    model = t2r.train({"x": x}, y, criterion="gini", max_depth=1, prune="none")
    subsets = itertools.chain(*(itertools.combinations(values, n) for n in range(n_values)))
    least = min(t2r.gini_index([value in subset for value in x], y) for subset in subsets)
    assert t2r.gini_index(model.match({"x": x}), y) == approx(least)


@given(st.lists(st.floats(allow_nan=False), min_size=2, max_size=30, unique=True), seeds)
def test_any_distinct_numbers_can_be_told_apart(values, seed):
    values = np.unique(np.concatenate([values, np.nextafter(values, 0)]))
    np.random.default_rng(seed).shuffle(values)
    y = np.arange(len(values)) % 2
    for algorithm in ("cart", "id3"):
        model = t2r.train(values[:, None], y, algorithm=algorithm, prune="none")
        assert model.predict(values[:, None]).tolist() == y.tolist()


@pytest.mark.parametrize("algorithm", ["cart", "c45", "id3"])
def test_the_number_of_threads_changes_nothing(algorithm):
    X, y = table("gini", size=20_000)
    X[::7, 2] = np.nan
    models = [t2r.train(X.round(2), y, algorithm=algorithm, threads=n) for n in (1, 2, 5)]
    assert len({model.to_json() for model in models}) == 1


@pytest.mark.parametrize("algorithm", ["cart", "c45", "id3"])
def test_a_weight_is_as_many_copies_of_the_row(algorithm):
    X, y = table("gini", size=400)
    weights = np.random.default_rng(0).integers(1, 4, len(y))
    options = {"algorithm": algorithm, "prune": "error-based"}
    weighted = t2r.train(X, y, weights=weights, **options)
    copied = t2r.train(X.repeat(weights, axis=0), y.repeat(weights), **options)
    assert weighted.predict_proba(X) == approx(copied.predict_proba(X))


@pytest.mark.slow
def test_half_missing_cells_do_not_explode():
    X, y = table("gini", size=5000)
    X[np.random.default_rng(0).random(X.shape) < 0.5] = np.nan
    model = t2r.train(X, y, algorithm="id3")
    assert (model.predict(X) == y).mean() > 0.45


@pytest.mark.parametrize("algorithm", ["cart", "c45", "id3"])
def test_limits_hold(algorithm):
    def trained(**options):
        return t2r.train(PENGUINS, "species", algorithm=algorithm, **{"prune": "none"} | options)

    assert trained(max_depth=2).depth == 2
    assert 2 < trained(max_leaves=4).n_leaves <= 4
    assert trained(min_gain=0.3).n_leaves < trained(min_gain=0.01).n_leaves
    assert trained(stop_early=True).n_leaves < trained().n_leaves
    assert trained(prune="size", max_leaves=3).n_leaves == 3
    for model in (trained(prune="size", min_leaf=10), trained().prune("size", min_leaf=10)):
        assert min(sum(rule.counts.values()) or 10 for rule in model.rules) >= 10
    assert "island" not in trained(ignore="island").to_text()
    assert (
        "year: category {2007, 2008, 2009}"
        in trained(categorical="year", first_split="year").to_text()
    )


def test_entropy_loss_collapses_while_the_loss_does_not_rise():
    rows = rows_of(x="aaaabbbb", y="pppqpqqq")
    whole = t2r.train(rows, "y", algorithm="id3", prune="none")
    saved = 8 - 8 * t2r.entropy("pppq")
    assert whole.prune("entropy-loss", alpha=saved - 1e-6).n_leaves == 2
    assert whole.prune("entropy-loss", alpha=saved).n_leaves == 1
    assert t2r.train(rows, "y", algorithm="id3", prune="entropy-loss", alpha=saved).n_leaves == 1


def test_pruning_rule_text_sums_counts_and_keeps_names_and_comments():
    model = t2r.parse("""
        RULE high: IF x > 9 THEN b [b 60]
        # rare
        RULE few: IF x <= 9 (or missing) AND z <= 1 THEN b [b 3]
        RULE many: IF x <= 9 (or missing) AND z > 1 (or missing) THEN a [a 47]
    """)
    merged, kept = model.prune("size", min_leaf=10).rules
    assert (merged.outcome, merged.counts, merged.comments) == ("a", {"a": 47, "b": 3}, (" rare",))
    assert kept.name == "high"


def test_error_based_pruning_later_is_the_same_as_at_once(cli):
    cli(
        "train",
        CREDIT,
        "--target",
        "class",
        "--algorithm",
        "c45",
        "--prune",
        "none",
        "-o",
        "m.json",
    )
    later = cli("prune", "m.json", "--method", "error-based", "--data", CREDIT)
    assert later.out == t2r.train(CREDIT, "class", algorithm="c45").to_text()
    from_counts = t2r.load("m.json").prune("error-based")
    assert t2r.parse(later.out).n_leaves <= from_counts.n_leaves < t2r.load("m.json").n_leaves


@pytest.mark.slow
def test_balanced_weights_find_the_rare_class():
    rows = rows_of(x=[0] * 80 + [1] * 20, y="a" * 92 + "b" * 8)
    assert t2r.train(rows, "y").predict({"x": 1}) == "a"
    assert t2r.train(rows, "y", class_weight="balanced").predict({"x": 1}) == "b"


def test_a_batch_that_is_shared_among_threads_gets_the_answers_of_its_pieces():
    X = np.random.default_rng(0).normal(size=(40_001, 3))
    model = t2r.train(X[:2000], X[:2000].prod(axis=1), algorithm="cart", prune="none")
    pieces = [model.predict(piece) for piece in np.array_split(X, 100)]
    assert np.array_equal(model.predict(X), np.concatenate(pieces))
