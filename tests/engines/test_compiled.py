"""C under strict compilers and sanitizers, and Java at sizes that plain code cannot have."""

import pytest
from sklearn.ensemble import RandomForestClassifier

import tree2rules as t2r
from tests.engines.test_agreement import EDITED
from tests.engines.test_sums import MODELS, boosted
from tests.support.big_trees import bushy
from tests.support.columns import LOANS
from tests.support.ensembles import loans
from tree2rules.verify.interpreters import TRIALS

pytestmark = pytest.mark.engines
STRICT = (
    "-Wall -Wextra -Werror -pedantic -O1 -fsanitize=address,undefined -fno-sanitize-recover=all"
)


@pytest.mark.parametrize("compiler", ["gcc -std=c99", "g++ -x c++"])
@pytest.mark.parametrize("name", ["edited", "loans", "constant", "scaled", "classes", "float32"])
def test_c_is_clean(monkeypatch, compiler, name):
    command = (*compiler.split(), *STRICT.split(), "driver.c", "-lm")
    monkeypatch.setitem(TRIALS, "c", TRIALS["c"]._replace(commands=(command, ("./a.out",))))
    texts = {"edited": EDITED, "loans": LOANS, "constant": "ALWAYS 1.5"}
    assert (
        (t2r.parse(texts[name]) if name in texts else MODELS[name]())
        .verify("c", outputs="matches" if name == "classes" else "matches,reasons")
        .ok
    )


def deep_forest():
    frame, targets = loans(1500, categories=False)
    return t2r.from_sklearn(RandomForestClassifier(12, random_state=0).fit(frame, targets["three"]))


@pytest.mark.parametrize(
    "model", [lambda: bushy(4000), lambda: boosted("two", 300, 40), deep_forest]
)
def test_java_compiles_at_any_size(model, tmp_path):
    (model := model()).save(path := tmp_path / "Scorer.java")
    assert model.verify(file=path).ok
