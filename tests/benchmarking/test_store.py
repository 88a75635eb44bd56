import pickle
import shutil
import sqlite3
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.metrics import max_error, mean_squared_error
from sklearn.model_selection import ShuffleSplit
from toy_selectors import Lottery, entries, numbers, toy_data, toy_study

from bandpick import SNV, VIP, Dataset, DengScore, NogueiraScore, StepwiseSelection, _fingerprint, load_data_handler
from bandpick.benchmarking.store import _tables as _store
from bandpick.benchmarking.store import is_sound

X, y = toy_data()[:2]
STORE = Path("run.bandpick")


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def fits_made_by(**changes):
    before = len(entries("diary"))
    result = toy_study(**{"methods": Lottery(diary="diary"), "store": "run"} | changes)
    return len(entries("diary")) - before, result


def test_a_stored_result_comes_back_whole():
    labels = np.where(y > 1, "crème", "<b>")
    rich = Dataset(X, labels, "é", 0.7, [f"g{row // 2}" for row in range(30)], np.arange(24.0)[::-1], unit="nm")
    named = Dataset(pd.DataFrame(X).add_prefix("b"), pd.DataFrame({"p": y, "q": -y}), ids=range(30), test=[1, 2, 3])
    methods = [VIP(), Lottery(mischief="raise", when=4)]
    with pytest.warns(UserWarning, match="failures"):
        result = toy_study(
            data=[rich, named], features=[2, (2, 2), "auto"], methods=methods, stab_metrics=NogueiraScore(), store="run"
        )
    for loaded in (load_data_handler("run"), load_data_handler(result.store("copy"))):
        assert numbers(loaded) == numbers(result)
        for name in ("settings", "failures", "greater_is_better", "feature_descriptors"):
            assert getattr(loaded, name) == getattr(result, name)
        assert loaded.get_measurement_data().equals(result.get_measurement_data())
        assert loaded.get_stability_data(item="low").equals(result.get_stability_data(item="low"))
        for name in result.datasets:
            np.testing.assert_equal(loaded.get_meta(name), result.get_meta(name))


def test_every_field_comes_back():
    fields = {
        "note": ["crème", None, ""] * 10,
        "date": pd.date_range("2020-01-01", periods=30).insert(0, pd.NaT)[:30],
        "X": [0.5, np.nan] * 15,
        "count": range(30),
        "wet": [True, False] * 15,
        "empty": [None] * 30,
    }
    dataset = Dataset(X, y, "toy", ids=[f"s{row}" for row in range(30)], batches=np.arange(30) % 3, fields=fields)
    toy_study(data=dataset, store="run")
    pd.testing.assert_frame_equal(_store.read(STORE).cases["toy"].dataset.fields, dataset.fields)


def test_large_arrays_are_stored_in_parts(monkeypatch):
    monkeypatch.setattr(_store, "_PART_BYTES", 100)
    np.testing.assert_array_equal(load_data_handler(toy_study().store("run")).get_meta()["x"], X)


def test_file_names_gain_the_suffix_and_lose_nothing():
    result = toy_study()
    paths = [result.store("run_0.8"), result.store("run_0.9"), result.store("a/b ?#%41", "run"), result.store(STORE)]
    assert paths == [*map(Path, ["run_0.8.bandpick", "run_0.9.bandpick", "a/b ?#%41/run.bandpick"]), STORE]
    assert {path for path in Path().rglob("*") if path.is_file()} == set(paths)
    assert numbers(load_data_handler("run.pickle")) == numbers(result)
    with pytest.raises(FileNotFoundError, match="run_0.7"):
        load_data_handler("run_0.7")


@pytest.mark.parametrize("cv", [None, ShuffleSplit(2, test_size=0.3)])
def test_the_same_call_again_fits_nothing_even_without_a_seed(cv):
    (first, result), (second, again) = (fits_made_by(random_state=None, cv=cv) for _ in range(2))
    assert (first, second) == (4, 0)
    assert numbers(again) == numbers(result)


@pytest.mark.parametrize(
    ("addition", "new_fits"),
    [
        ({"n_runs": 3}, 2),
        ({"features": [1, 2, 3]}, 2),
        ({"data": [toy_data("other", seed=1), toy_data()]}, 4),
        ({"methods": [VIP(), Lottery(diary="diary")]}, 0),
        ({"reg_metrics": [max_error, (lambda a, b: 7, "mean_squared_error")], "stab_metrics": DengScore()}, 0),
    ],
)
def test_an_addition_reuses_the_rest(addition, new_fits):
    fits_made_by()
    count, result = fits_made_by(**addition)
    assert count == new_fits
    assert numbers(result) == numbers(load_data_handler("run")) == numbers(toy_study(**addition))


@pytest.mark.parametrize(
    "change",
    [
        {"data": (X + 1e-9 * np.eye(30, 24), y, "toy", 0.7)},
        {"data": (X, y[::-1], "toy", 0.7)},
        {"data": (X, y, "toy", 0.6)},
        {"data": Dataset(X, y, "toy", 0.7, groups=np.arange(30) // 2)},
        {"data": Dataset(X, y, "toy", 0.7, fields={"temperature": np.arange(30)})},
        {"methods": Lottery(diary="diary", when=9)},
        {"random_state": 1},
        {"preprocessing": SNV()},
        {"device": SNV()},
    ],
)
def test_a_change_is_never_served_a_stale_result_and_loses_no_old_one(change):
    fits_made_by()
    count, result = fits_made_by(**change)
    assert count == 4
    assert numbers(result) == numbers(toy_study(**change))
    assert fits_made_by()[0] == 0


def test_a_class_redefined_in_a_notebook_is_refitted():
    def first_column_chosen(offset):
        cell = "class Mine(Lottery):\n def _fit(self, X, y, n):\n  self.support_ = np.roll(np.arange(24) < n, %d)"
        exec(cell % offset, notebook := {"__name__": "__main__", "Lottery": Lottery, "np": np})
        return toy_study(methods=notebook["Mine"](), store="run").get_selection_data().iloc[0, 0].features[0]

    assert [first_column_chosen(offset) for offset in (3, 5, 3)] == [3, 5, 3]


def test_a_class_attribute_that_a_base_class_reads_and_a_method_assigns_is_noticed():
    def seed_used(seed):
        class Mine(Lottery):
            when = seed

            def reset(self):
                self.when = None

        return fits_made_by(methods=Mine(diary="diary"))[0]

    assert [seed_used(seed) for seed in (7, 8, 7)] == [4, 4, 0]


@pytest.mark.parametrize("library", ["scikit-learn", "numpy", "scipy", "pandas", "numba"])
def test_another_version_of_a_library_refits_everything(library, monkeypatch):
    def keys():
        _fingerprint.versions.cache_clear()
        _fingerprint.environment.cache_clear()
        toy_study(model="svm", n_runs=1, features=[2], store="run")
        return set(sql(STORE, "SELECT key FROM tasks"))

    with monkeypatch.context() as patch:
        patch.setattr(_fingerprint, "version", lambda name: "0.1" if name == library else version(name))
        earlier = keys()
    assert earlier.isdisjoint(keys())


def test_failed_tasks_are_tried_again():
    method = Lottery(diary="diary", mischief="raise", when=3)
    with pytest.warns(UserWarning, match="2 failures"):
        fits_made_by(methods=method)
    Path("diary.calm").touch()
    count, result = fits_made_by(methods=method)
    assert count == 2
    assert numbers(load_data_handler("run")) == numbers(result) == numbers(toy_study())


@pytest.mark.parametrize("store", ["run", None])
def test_ctrl_c_keeps_what_finished_and_says_how_to_resume(store, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    method = Lottery(diary="diary", mischief="ctrl-c", when=3)
    with pytest.raises(KeyboardInterrupt, match="7 of 16 tasks.*resume") as caught:
        toy_study(methods=method, store=store)
    (path,) = tmp_path.rglob("*.bandpick")
    assert path.name in str(caught.value)
    partial = load_data_handler(path)
    assert partial.to_frame()["status"].tolist() == ["done", "pending", "pending", "pending"]
    assert partial.get_regression_data().notna().to_numpy().sum() == 1
    assert "Lottery" in str(partial)
    Path("diary.calm").touch()
    count, result = fits_made_by(methods=method, store=path)
    assert count == 3
    assert numbers(result) == numbers(toy_study())


def test_a_stepwise_search_cut_short_by_ctrl_c_is_not_kept_as_a_result():
    def impatient(estimator, X, y):
        if X.shape[1] > 1:
            raise KeyboardInterrupt
        return estimator.score(X, y)

    with pytest.raises(KeyboardInterrupt), pytest.warns(UserWarning):
        toy_study(methods=StepwiseSelection(Ridge(), scoring=impatient, cv=2), store="run")
    assert set(load_data_handler("run").to_frame()["status"]) == {"pending"}


def test_a_second_writer_is_refused_while_readers_are_welcome():
    result = toy_study(store="run")
    with _store.Writer(STORE):
        for write in (lambda: toy_study(store="run", n_runs=1), lambda: result.store("run")):
            with pytest.raises(OSError, match="Another run is writing"):
                write()
        assert numbers(load_data_handler("run")) == numbers(result)
    assert list(Path().iterdir()) == [STORE]


def test_a_full_disk_is_named_and_harms_nothing(monkeypatch):
    def cramped(*arguments, connect=_store.connect):
        db = connect(*arguments)
        db.execute(f"PRAGMA max_page_count = {pages}")  # SQLite then fails just as it does on a full disk
        return db

    pages = toy_study(n_runs=8).store("whole").stat().st_size // 4096 - 2
    with monkeypatch.context() as patch, pytest.raises(OSError, match="disk.*is full"):
        patch.setattr(_store, "connect", cramped)
        fits_made_by(n_runs=8)
    kept = (load_data_handler("run").to_frame()["status"] == "done").sum()
    count, result = fits_made_by(n_runs=8)
    assert 0 < kept == 16 - count < 16
    assert numbers(result) == numbers(load_data_handler("whole"))


def sql(path, statement):
    with closing(sqlite3.connect(path)) as db, db:
        return db.execute(statement).fetchall()


def another_database():
    STORE.unlink()
    sql(STORE, "CREATE TABLE recipes (name)")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda: STORE.write_bytes(STORE.read_bytes()[:20000]), "truncated"),
        (lambda: STORE.write_bytes(STORE.read_bytes()[:-1]), "truncated"),
        (lambda: STORE.write_bytes(STORE.read_bytes()[:50]), "truncated|not a bandpick store"),
        (lambda: STORE.write_bytes(b"x"), "not a bandpick store"),
        (lambda: STORE.write_bytes(pickle.dumps(list(range(999)))), "not a bandpick store"),
        (lambda: sql(STORE, "UPDATE scores SET value = value + 1e-9 WHERE task = 3"), "damaged"),
        (lambda: sql(STORE, "DELETE FROM splits WHERE run = 1"), "damaged"),
        (another_database, "not a bandpick store"),
        (lambda: sql(STORE, "PRAGMA user_version = 3"), "version 3.*Upgrade"),
    ],
)
def test_a_file_that_is_no_sound_store_is_refused_and_left_alone(spoil, message):
    result = toy_study(store="run")
    spoil()
    before = STORE.read_bytes()
    for use in (load_data_handler, result.store, lambda path: toy_study(store=path)):
        with pytest.raises(ValueError, match=message):
            use(STORE)
    assert STORE.read_bytes() == before


def test_zeros_anywhere_are_refused_or_change_nothing():
    def content():
        state = _store.read(STORE)
        return pickle.dumps(state), sql(STORE, "SELECT * FROM fits")

    toy_study(store="run", stab_metrics=DengScore())
    with _store.Writer(STORE) as writer:
        writer.annotate({"advice": list(range(500))})
    whole, expected, n_refused = STORE.read_bytes(), content(), 0
    offsets = range(0, len(whole) - 512, 379)
    for offset in offsets:
        STORE.write_bytes(whole[:offset] + bytes(512) + whole[offset + 512 :])
        if is_sound(STORE):
            assert content() == expected, offset
        else:
            n_refused += 1
            with pytest.raises(ValueError, match="damaged"):
                load_data_handler(STORE)
    assert 0 < n_refused < len(offsets)


def test_a_missing_or_blank_file_is_sound():
    assert is_sound(STORE)
    STORE.touch()
    assert is_sound(STORE)


def test_plain_sql_reads_the_results():
    result = toy_study(store="run")
    means = sql(STORE, "SELECT size, avg(value) FROM results WHERE method = 'Lottery' GROUP BY size")
    expected = result.to_frame().groupby("n_features")["mean_squared_error"].mean()
    assert dict(means) == pytest.approx({"2": expected.iloc[0], "3": expected.iloc[1]})


def test_a_store_of_version_1_opens():
    result = load_data_handler(shutil.copy(Path(__file__).with_name("version_1.bandpick"), STORE))
    assert (result.methods, result.feature_descriptors) == (["VIP", "Lottery"], [2, (2, 2)])
    assert [(failure["features"], failure["message"]) for failure in result.failures] == [("(2, 2)", "not today")] * 2
    meta, found = result.get_meta("toy"), result.get_predictions(method="VIP")[0]
    np.testing.assert_allclose(meta["x"], X)
    assert (meta["axis"][1], meta["unit"]) == (1102, "nm")
    expected = mean_squared_error(y[found.rows], found.predicted)
    assert result.get_regression_data().iloc[0, 0] == pytest.approx(expected)
    selections = [selection.features for selection in result.get_selection_data(n_features=2).loc["VIP"]]
    assert result.get_stability_data().iloc[0, 0] == DengScore().evaluate_stability(meta, selections)
