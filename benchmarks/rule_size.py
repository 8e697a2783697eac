"""Accuracy and size on twelve tables with fixed folds, beside the recorded results of C5.0.

python benchmarks/rule_size.py [accuracy] [speed]
"""

import csv
import sys
import warnings
from functools import partial

import numpy as np
import pandas as pd
from learning import one_hot
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import GridSearchCV
from sklearn.tree import DecisionTreeClassifier
from timing import SHARED, duration, heading, line, race, ratio, run_parts

import tree2rules as t2r

warnings.simplefilter("ignore")


def scores(model, unseen, size):
    truth, said = unseen[model.target], model.predict(unseen)
    return np.mean(truth == said), balanced_accuracy_score(truth, said), size


def measured(name):
    frame = pd.read_csv(SHARED / f"{name}.csv", keep_default_na=False, na_values=[""])
    folds, results = np.loadtxt(SHARED / f"{name}.folds"), []
    for fold in range(5):
        seen, unseen = frame[folds != fold], frame[folds == fold]
        tree = t2r.train(seen, frame.columns[-1])
        rules = tree.simplify(seen)
        results.append(
            [scores(tree, unseen, tree.n_leaves), scores(rules, unseen, rules.n_conditions)]
        )
    return np.mean(results, axis=0)


def accuracy():
    with (SHARED / "peers.csv").open() as file:
        peers = {(row["table"], row["peer"]): row for row in csv.DictReader(file)}

    def recorded(name, peer, size):
        return [float(peers[name, peer][key]) for key in ("accuracy", "balanced_accuracy", size)]

    def show(name, results):
        line(
            name,
            *(f"{right:.3f} / {balanced:.3f} / {size:.1f}" for right, balanced, size in results),
        )

    heading("table", "train", "C5.0 tree", "simplify", "C5.0 rules")
    table = []
    for name in dict.fromkeys(name for name, _ in peers):
        tree, rules = measured(name)
        table.append(
            [
                tree,
                recorded(name, "c50_tree", "rules"),
                rules,
                recorded(name, "c50_rules", "conditions"),
            ]
        )
        show(name, table[-1])
    table = np.array(table)
    show("**mean**", np.c_[table[..., :2].mean(axis=0), np.exp(np.log(table[..., 2]).mean(axis=0))])


def speed():
    frame = pd.read_csv(SHARED / "adult.csv")
    X, y = frame.drop(columns="income"), frame["income"]
    alphas = {"ccp_alpha": [0, 0.0001, 0.0003, 0.001, 0.002, 0.005, 0.01, 0.03]}
    search = one_hot(X, GridSearchCV(DecisionTreeClassifier(random_state=0), alphas, cv=3))
    train = partial(t2r.train, frame, "income", threads=1)
    peer, tree, rules = race(
        partial(search.fit, X, y), train, partial(train().simplify, frame), least=2
    )
    print(
        f"\nOn adult: train {duration(tree)}, {ratio(peer, tree)} as fast as scikit-learn's search"
    )
    print(f"simplify {duration(rules)}, {ratio(rules, tree)} the time of train")


if __name__ == "__main__":
    run_parts([accuracy, speed], sys.argv[1:])
