"""What the releases stored still opens whole. Expected values are computed from each file's own tables.

Each file was written by its release, from 40 made-up spectra, and must never be written again:

- finished (0.1, verdict 1) and filters_0.2 (verdict 2): a study of filters, with noise, smoothing and a test set;
- classes_0.2 (verdict 2): a study of classes, with groups of rows and groups of columns;
- unfinished_0.1 and unfinished_0.2 (study.json 1): the folder of `RUN`, from which the last split was then removed;
- finished_0.3 (store 2, verdict 3, study.json 2): the finished folder of `RUN`, without its report and models.
"""

import io
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.metrics import root_mean_squared_error, zero_one_loss

from bandpick import Advice, load_data_handler
from bandpick.benchmarking.store import is_sound
from bandpick.cli._main import main

RUN = "run milk.csv --target fat --out study --sizes 2,4 --methods cars,vip --runs 5 --quiet --json"
FINISHED = ["finished.bandpick", "filters_0.2.bandpick", "classes_0.2.bandpick"]

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(autouse=True)
def copies(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).parent, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def sql(store, query, *values):
    with closing(sqlite3.connect(store)) as db:
        return db.execute(query, values).fetchall()


def array(store, name):
    return np.load(io.BytesIO(sql(store, "SELECT npy FROM arrays WHERE name = ?", name)[0][0]))


def stored_verdict(store):
    return json.loads(sql(store, "SELECT value FROM study WHERE name = 'annotation'")[0][0])["advice"]


def held_out(store, method, size):
    """The rows and the predictions of each split."""
    query = """SELECT test, predictions FROM tasks JOIN fits USING (key) JOIN splits USING (dataset, run)
               WHERE method = ? AND size IS ? ORDER BY run"""
    return [tuple(map(json.loads, row)) for row in sql(store, query, method, size and str(size))]


def pooled_error(store, method, size=None):
    y = array(store, "y")
    rows, predicted = map(np.concatenate, zip(*held_out(store, method, size), strict=True))
    return (root_mean_squared_error if y.dtype.kind == "f" else zero_one_loss)(y[rows], predicted)


@pytest.mark.parametrize("store", FINISHED)
def test_the_data_and_every_fit_open(store):
    results = load_data_handler(store)
    meta = results.get_meta()
    names = {"X": "raw_x", "axis": "raw_axis", "candidate_X": "x", "candidate_axis": "axis"}
    for (name,) in sql(store, "SELECT name FROM arrays"):
        np.testing.assert_array_equal(meta[names.get(name, name)], array(store, name))
    fits = sql(store, "SELECT method, run, features, seconds FROM tasks JOIN fits USING (key)")
    opened = results.to_frame(baselines=True)[["method", "run", "features", "seconds"]].to_numpy()
    assert {(method, run, columns and tuple(columns), time) for method, run, columns, time in opened} == {
        (method, run, columns and tuple(json.loads(columns)), time) for method, run, columns, time in fits
    }


@pytest.mark.parametrize("store", [*FINISHED, "finished_0.3/results.bandpick"])
def test_the_verdict_opens_and_agrees_with_the_stored_predictions(store):
    before, stored = Path(store).read_bytes(), stored_verdict(store)
    advice = Advice.load(store)
    for name in ("outcome", "method", "n_bands", "error", "test_error", "full_test_error", "naive_error"):
        assert getattr(advice, name) == stored[name]
    assert list(advice.bands) == [band["band"] for band in stored["bands"]]
    assert list(advice.error_interval) == stored["error_interval"]
    error = pooled_error(store, stored["method"], stored.get("size", stored["n_bands"]))
    assert advice.candidates.query("best")["error"].item() == pytest.approx(error)
    assert advice.full_error == pytest.approx(pooled_error(store, "full spectrum"))
    if "classes" not in store:  # a verdict of version 1 gains its figures of merit
        assert advice.merit.loc["validation", "rmse"] == pytest.approx(error)
    assert len(advice.model.predict(array(store, "X"))) == len(array(store, "y"))
    assert advice.headline in advice.write_report("report.html").read_text("utf-8")
    assert Advice.load(advice.store("copy")).to_dict() == advice.to_dict()
    assert Path(store).read_bytes() == before


@pytest.mark.parametrize("part", ["arrays WHERE name = 'X'", "splits", "fits", "study WHERE name = 'annotation'"])
def test_damage_to_a_store_of_version_1_is_refused(part):
    store = Path("filters_0.2.bandpick")
    value = max((value for value in sql(store, f"SELECT * FROM {part}")[0] if isinstance(value, str | bytes)), key=len)
    value, whole = value.encode() if isinstance(value, str) else value, store.read_bytes()
    start = whole.index(value[-24:-8])
    store.write_bytes(whole[:start] + bytes(16) + whole[start + 16 :])
    assert not is_sound(store)
    with pytest.raises(ValueError, match="damaged"):
        Advice.load(store)


def folder_with_its_table(name):
    store = Path(shutil.move(name, "study"), "results.bandpick")
    table = pd.DataFrame(array(store, "X"), columns=array(store, "axis")).assign(fat=array(store, "y"))
    table.to_csv("milk.csv", index=False)
    return store


def test_a_finished_folder_is_known_as_the_same_study():
    folder_with_its_table("finished_0.3")
    assert "Resuming" in CliRunner().invoke(main, [*RUN.split(), "--jobs", "1"], catch_exceptions=False).stderr


@pytest.mark.parametrize("release", ["0.1", "0.2"])
def test_an_unfinished_study_resumes(release):
    store = folder_with_its_table(f"unfinished_{release}")
    fits, splits = (set(sql(store, f"SELECT * FROM {name}")) for name in ("fits", "splits"))
    assert set(load_data_handler(store).to_frame()["status"]) == {"done", "pending"}

    result = CliRunner().invoke(main, RUN.split(), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    assert "Resuming" in result.stderr
    assert sql(store, "SELECT DISTINCT status FROM tasks") == [("done",)]
    assert set(sql(store, "SELECT * FROM splits")) == splits
    assert set(sql(store, "SELECT * FROM fits")) > fits
    assert sql(store, "PRAGMA user_version") == [(2,)] and is_sound(store)
    candidates = json.loads(result.stdout)["candidates"]
    assert [each["error"] for each in candidates] == pytest.approx(
        [pooled_error(store, each["method"], each["n_bands"]) for each in candidates]
    )
    assert len(candidates) == 4
