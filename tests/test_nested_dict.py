import json
import pickle
from pathlib import Path

import numpy as np
import pytest

import tree2rules as t2r
from tests.support.tables import PENGUINS, STUDENTS
from tests.support.targets import outcomes

FISH = {"no surfacing": {0: "no", 1: {"flippers": {0: "no", 1: "yes"}}}}


def test_the_textbook_form_goes_both_ways():
    model = t2r.from_dict(FISH)
    rows = [{"no surfacing": a, "flippers": b} for a, b in ((1, 1), (1, 0), (0, 1), (None, 7))]
    assert outcomes(model, rows) == ["yes", "no", "no", "no"]
    assert model.to_dict() == FISH
    students = t2r.train(STUDENTS, "label", algorithm="id3", prune="none", categorical="*")
    assert students.to_dict() == {"是否学习机器学习": {0: "no", 1: {"地址": {0: "no", 1: "yes"}}}}


@pytest.mark.parametrize("algorithm", ["cart", "c45"])
def test_numbers_sets_and_gaps_survive(algorithm):
    model = t2r.train(PENGUINS, "species", algorithm=algorithm, prune="none")
    for again in (t2r.from_dict(model.to_dict()), t2r.from_json(json.dumps(model.to_dict()))):
        assert again.predict(PENGUINS).tolist() == model.predict(PENGUINS).tolist()


def test_json_and_pickles_load(cli):
    Path("fish.json").write_text(json.dumps(FISH))
    for protocol in range(6):
        Path(f"fish{protocol}.txt").write_bytes(pickle.dumps(FISH, protocol))
    for path in Path().iterdir():
        assert t2r.load(path).to_dict() == FISH


class Touch:
    def __reduce__(self):
        return Path("touched").touch, ()


@pytest.mark.parametrize(
    "content", [pickle.dumps({"x": {0: Touch()}}), pickle.dumps(len), b"\x80\x04r\xff\xff\xff\x7f."]
)
def test_any_other_pickle_is_refused_without_running(cli, content):
    Path("m.pkl").write_bytes(content)
    ran = cli("export", "m.pkl")
    assert ran.status == 2
    assert "from_sklearn(joblib.load('m.pkl'))" in ran.err
    assert not Path("touched").exists()


@pytest.mark.slow
def test_malformed_dicts():
    loop = {"x": {0: "a"}}
    loop["x"][1] = loop
    for tree in (
        loop,
        {},
        {"x": 1},
        {"x": {0: "a", "b": "c"}},
        {"x": {0: "a", 1: 2}},
        {"x": {"<= 1": 1, "> 2": 2}},
    ):
        with pytest.raises(t2r.ModelError):
            t2r.from_dict(tree)


@pytest.mark.parametrize("keys", [("1", "0"), ("yes", "no"), (True, False)])
def test_a_question_is_a_cut(keys):
    model = t2r.from_dict({"density<=0.42": dict(zip(keys, ["bad", "good"], strict=True))})
    assert outcomes(model, [{"density": 0.42}, {"density": 0.43}]) == ["bad", "good"]


MELON = {"纹理": {"清晰": 1, "模糊": 0}}
FROM_PYTHON_2 = "(dp0\nS{}\np1\n(dp2\nS{}\np3\nI1\nsS{}\np4\nI0\nss.".format(
    *(repr(word.encode())[1:] for word in ("纹理", "清晰", "模糊"))
).encode()
WITH_NUMPY = {"纹理": {np.str_("清晰"): np.int64(1), "模糊": np.int64(0)}}


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(MELON).encode(),
        str(MELON).encode(),
        FROM_PYTHON_2,
        FROM_PYTHON_2.replace(b"\n", b"\r\n"),
        *(pickle.dumps(WITH_NUMPY, protocol) for protocol in (0, 2, 4)),
    ],
)
def test_a_dict_as_readers_save_it(tmp_path, content):
    (path := tmp_path / "tree.txt").write_bytes(content)
    assert t2r.load(path).to_dict() == MELON
