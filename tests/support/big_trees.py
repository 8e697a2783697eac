from functools import cache

import numpy as np

import tree2rules as t2r


@cache
def chain(depth):
    """A tree as deep as it has splits."""
    x = np.arange(depth + 1.0)[:, None] / 7
    model = t2r.train(x, np.arange(depth + 1) % 2, algorithm="cart", prune="none")
    assert model.depth == depth
    return model


@cache
def bushy(n_leaves):
    generator = np.random.default_rng(0)
    X = generator.normal(size=(n_leaves * 4, 5))
    X[generator.random(len(X)) < 0.1, 0] = np.nan
    y = X[:, 1:].sum(axis=1) + np.nan_to_num(X[:, 0])
    labels = np.array(["a", "b", "c"])[(y * 20).astype(int) % 3]
    model = t2r.train(X, labels, algorithm="cart", prune="none", max_leaves=n_leaves)
    assert model.n_leaves == n_leaves
    return model
