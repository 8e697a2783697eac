"""A table with gaps and categories, and rows on and beside a model's thresholds."""

import numpy as np
import pandas as pd

from tree2rules.logic.probes import probe_rows


def loans(size=400, categories=True):
    generator = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"a": generator.normal(size=size).round(2), "b": generator.integers(-3, 4, size) * 1.0}
    )
    zone = generator.choice(list("zaqmk"), size)
    amount = frame.a + frame.b.abs() * (zone < "n") + generator.normal(size=size) / 2
    frame.loc[generator.random(size) < 0.15, "a"] = np.nan
    if categories:
        frame["zone"] = pd.Categorical(zone, list("zaqmk"))
    targets = {
        "two": (amount > 1) * 1,
        "three": pd.qcut(amount, 3, labels=False),
        "amount": np.exp(amount / 3),
    }
    return frame, targets


def near_thresholds(model, frame):
    probes = pd.DataFrame(probe_rows(model.predictor, model.features))
    probes = probes[[feature.name for feature in model.features if feature.is_number]]
    rows = frame.sample(len(probes), replace=True, random_state=0).reset_index(drop=True)
    return pd.concat(
        [frame, rows.assign(**{n: probes[n].astype(float) for n in probes})], ignore_index=True
    )
