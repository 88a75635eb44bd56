"""A model file may be damaged in any way, and gets a quick, clear refusal."""

import copy
import json
import random
from functools import reduce
from operator import getitem
from pathlib import Path

import numpy as np
import pytest

from bandpick import ExportedModel, load_model
from bandpick.export import _model

HERE = Path(__file__).parent
VERSION_1, VERSION_2, VERSION_3 = (json.loads((HERE / f"model_v{number}.json").read_text()) for number in (1, 2, 3))
PLAIN = VERSION_1 | {"axis": None, "filters": None, "n_filters": None}


def test_version_2_still_loads():
    model = load_model(HERE / "model_v2.json")
    # The gap is filled with 2, the index is (6 - 2) / (6 + 2) = 0.5, which is scaled to 1 and lies on the kernel's
    # centre. The kernel gives 2 - 1 > 0, a vote for the first output. The tree turns that into the class "wheat".
    assert model.predict([[1, np.nan, 3, 6], [1, 2, 3, 2]]).tolist() == ["wheat", "soil"]
    assert model.legend == {"soil": {"code": 7, "colour": None}, "wheat": {"code": 3, "colour": [200, 180, 0]}}


def window(length):
    return {"step": "savitzky_golay", "deriv": 0, "polyorder": 2, "window_length": length}


def tree(children):
    splits = {"columns": [0] * len(children), "thresholds": [0] * len(children), "children": children}
    step = {"step": "trees", "roots": [0], **splits, "leaves": [[1]]}
    return {"version": 2, "equation": {"columns": [1], "bands": [1], "steps": [step]}}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"n_columns": 200_000_000}, "n_columns must be a whole number from 1 to 1,000,000, not 200,000,000"),
        ({"channels": [10**400]}, "too large"),
        ({"channels": [10**22]}, "channels must hold whole numbers from 0 to 4"),
        ({"channels": [0, 1]}, "not listed as needed"),
        ({"n_columns": 8000, "preprocessing": [{"step": "detrend", "polyorder": 7000}]}, "from 0 to 100, not 7,000"),
        ({"n_columns": 8000, "preprocessing": [window(7001)]}, "from 1 to 1,001"),
        ({"n_columns": 10**6, "preprocessing": [window(101)]}, "at most 10,000,000"),
        ({"preprocessing": [window(3)] * 1000}, "at most 1,000 steps"),
        ({"tests": {"inputs": [[0, 2, 4, 6]] * 101}}, "at most 100 test cases"),
        ({"targets": ["x" * 1001]}, "at most 1,000 characters"),
        (tree([[0, 0]]), "lead to the same split"),
        (tree([[-1, i + 1] for i in range(1000)] + [[-1, -1]]), "at most 1,000 levels"),
    ],
)
def test_each_limit_is_stated(changes, message):
    with pytest.raises(ValueError, match=message):
        ExportedModel.from_document(PLAIN | changes, "model.json")


def test_a_file_that_is_too_long_is_not_read(monkeypatch):
    monkeypatch.setattr(_model, "MOST_BYTES", 100)
    with pytest.raises(ValueError, match="at most 100 bytes"):
        load_model(HERE / "model_v1.json")


def places(value, path=()):
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        yield (*path, key)
        yield from places(value[key], (*path, key))


VALUES = [
    None,
    True,
    -1,
    0,
    1,
    2,
    0.5,
    10**6,
    10**9,
    10**400,
    1e308,
    np.nan,
    "",
    "1",
    "snv",
    [],
    [[]],
    [0],
    {},
    {"a": 1},
]


@pytest.mark.filterwarnings("error", "ignore:.*(far outside|holds no range)")
@pytest.mark.parametrize("original", [VERSION_1, VERSION_2, VERSION_3])
def test_a_changed_file_is_refused_or_works(original, tmp_path):
    rng, paths, n_accepted = random.Random(0), list(places(original)), 0
    for _ in range(300):
        document = copy.deepcopy(original)
        *path, key = rng.choice(paths)
        parent = reduce(getitem, path, document)
        if rng.random() < 0.1:
            del parent[key]
        else:
            parent[key] = rng.choice([*VALUES, [parent[key]] * 2])
        try:
            model = ExportedModel.from_document(document, "model.json")
        except ValueError as error:
            assert str(error).startswith("model.json ") and len(str(error)) < 300
            continue
        n_accepted += 1
        assert len(model.predict(np.array(document["tests"]["inputs"], dtype=float))) == len(
            document["tests"]["outputs"]
        )
        if n_accepted % 15 == 0:
            model.write_c(tmp_path / "model.c")
    assert 10 < n_accepted < 150
