import copy
import importlib
import os
import pickle
import sqlite3
import subprocess
import sys
from contextlib import closing
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import Lasso, Ridge
from sklearn.metrics import get_scorer
from sklearn.model_selection import KFold

from bandpick import _fingerprint
from bandpick._fingerprint import fingerprint

NOTEBOOK = """
import dataclasses, enum, functools, logging, threading
import numba
import numpy as np
from sklearn.base import BaseEstimator
WIDTH, BANDS, LOCK, log = 11, [1, 12], threading.Lock(), logging.getLogger("mine")

@functools.cache
def helper(x, shift=13):
    return np.sin(x) + shift + (x in {"a", "b", "c"})

@numba.njit
def compiled(x):
    return x + 14

@dataclasses.dataclass
class Settings:
    depth: int = 15

class Mode(enum.Enum):
    FAST = 16

def tagged(x, power):
    return x**power * tagged.factor
tagged.factor = 17
squared = functools.update_wrapper(functools.partial(tagged, power=18), tagged)

class Base(BaseEstimator):
    def ceiling(self):
        return self.limit
    @functools.cached_property
    def scale(self):
        return 19

class Mine(Base):
    limit = 20  # read only by the base class, and assigned in a method
    band_request = 21
    def __init__(self, size=None):
        super().__init__()
        self.size = size
    def set_up(self):
        self.limit = 22
    @staticmethod
    def offset():
        return 23
    def fit(self, X, y, groups=None):
        with LOCK:
            log.debug(str([Settings(), Mode.FAST, squared(1), compiled]))
        return [helper(band * WIDTH) + 24 for band in BANDS]

mine = Mine(25)
"""


def defined_by(source, file="cell"):
    exec(compile(source, file, "exec"), namespace := {"__name__": "__main__"})
    return namespace["mine"]


@pytest.mark.parametrize("edit", [(str(n), "99") for n in range(11, 26)] + [("sin", "cos"), ("* WIDTH", "/ WIDTH")])
def test_any_edit_that_can_change_a_result_changes_the_digest(edit):
    first, again, edited = (fingerprint(defined_by(text)) for text in (NOTEBOOK, NOTEBOOK, NOTEBOOK.replace(*edit)))
    assert first == again != edited


def test_comments_use_and_the_process_do_not():
    mine = defined_by("# a comment\n" + NOTEBOOK, "another cell")
    mine.fit(None, None)
    mine.get_metadata_routing()
    copy.copy(mine)
    code = f"{NOTEBOOK}\nfrom bandpick._fingerprint import fingerprint; print(fingerprint(mine))"
    elsewhere = subprocess.check_output([sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": "7"})
    assert fingerprint(mine) == elsewhere.decode().strip()


@pytest.mark.parametrize("source", ["import own_tools\ndef mine(): own_tools.f()", "def mine(): import own_tools"])
def test_a_users_own_module_counts_wherever_it_is_imported(source, tmp_path, monkeypatch):
    def digest(limit):
        (tmp_path / "own_tools.py").write_text(f"LIMIT = {limit}\ndef f(): return LIMIT")
        importlib.invalidate_caches()
        found = fingerprint(defined_by(source))
        sys.modules.pop("own_tools", None)
        return found

    monkeypatch.syspath_prepend(tmp_path)
    assert digest(1) == digest(1) != digest(100)


def test_what_cannot_be_compared_never_counts_as_the_same():
    with closing(sqlite3.connect(":memory:")) as connection:
        assert fingerprint(connection) != fingerprint(connection)
    assert fingerprint(sys.stderr) == fingerprint(sys.stderr)  # from which nothing is read


def test_it_matters_which_function_is_used_again():
    first, second = (lambda: 1), (lambda: 2)
    assert fingerprint(first, second, first) != fingerprint(first, second, second)


def test_any_edit_of_bandpick_changes_the_environment(tmp_path, monkeypatch):
    def digest(source):
        (tmp_path / "engine" / "_pls.py").write_text(source)
        return _fingerprint.environment.__wrapped__()

    (tmp_path / "engine").mkdir()
    monkeypatch.setattr(_fingerprint, "__file__", str(tmp_path / "_fingerprint.py"))
    assert digest("a = 1") == digest("a = 1") != digest("a = 2")


def test_a_mask_counts():
    assert fingerprint(np.ma.array([1, 2], mask=[0, 1])) != fingerprint(np.ma.array([1, 2], mask=[1, 0]))


def test_things_that_differ_have_different_digests_and_copies_the_same():
    things = [
        *(None, 1, 1.0, "1", [1], [[1]], [1, 1], {1: 2}, {2: 1}, {1, 2}, np.sin, np.cos, Ridge(), Ridge(2), Lasso()),
        *(np.zeros((2, 3)), np.zeros((3, 2)), np.zeros(0), np.array(["a"]), np.array(["b"]), sparse.eye(2).tocsr()),
        *(pd.DataFrame({"a": [1]}), pd.DataFrame({"b": [1]}), pd.Series([1, 2], dtype="category"), pd.Series([1, 2])),
        *(np.random.RandomState(0), np.random.RandomState(1), np.random.default_rng(0), np.random.default_rng(1)),
        *({1: 2, 3: 4}, {3: 4, 1: 2}),
        *(KFold(3), KFold(4), partial(round, ndigits=1), partial(round, ndigits=2)),
        *(get_scorer("r2"), get_scorer("accuracy"), Ridge().fit, Ridge(2).fit),
    ]
    digests = [fingerprint(thing) for thing in things]
    assert len(set(digests)) == len(things)
    assert [fingerprint(pickle.loads(pickle.dumps(thing))) for thing in things] == digests


def test_what_bandpick_and_scikit_learn_offer_has_one_digest_in_every_process(capsys):
    code = """
import inspect
import bandpick as bp
from sklearn.base import BaseEstimator
from sklearn.ensemble import RandomForestRegressor
from sklearn.feature_selection import RFE, SelectKBest, mutual_info_regression
from sklearn.metrics import get_scorer
from sklearn.model_selection import GridSearchCV
from bandpick._fingerprint import fingerprint
forest = RandomForestRegressor()
things = [RFE(forest), SelectKBest(mutual_info_regression), GridSearchCV(forest, {}, scoring=get_scorer("r2"))]
for kind in (getattr(bp, name) for name in bp.__all__):
    if inspect.isclass(kind) and issubclass(kind, BaseEstimator) and not inspect.isabstract(kind):
        if all(each.default is not each.empty for each in inspect.signature(kind).parameters.values()):
            things.append(kind())
for thing in things:
    print(type(thing).__name__, fingerprint(thing))
"""
    exec(code, {})
    first = capsys.readouterr().out.splitlines()
    environment = os.environ | {"PYTHONHASHSEED": "7"}
    second = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True).splitlines()
    assert first == second and len(first) > 20
