"""A study's folder holds one study, and the user's files in it are safe. Most tests use a stand-in for the study."""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import bandpick.study
from bandpick import VIP, Dataset, StudySpec, benchmark
from bandpick.benchmarking.run import Running
from bandpick.cli._main import main
from bandpick.study import run_in_folder

ROOT = Path(__file__).parents[2]
FILES = {"report.html", "bands.csv", "model.json", "results.bandpick", "study.json"}
X = np.random.default_rng(0).normal(size=(12, 3))
DATA = Dataset(X, X[:, 0], axis=[900, 910, 920], target_names=["fat"])


class Study:
    """Writes its name into the store and into each file, and raises `error` before or after it has stored anything."""

    outcome, recommends_full = "select", False

    def __init__(self, name, error=None, begins=True, exportable=True):
        self.name, self.error, self.begins, self.exportable = name, error, begins, exportable

    def __call__(self, store):
        if self.begins:
            benchmark(DATA, 1, VIP(), 1, random_state=0, verbose=False, store=store)
            with closing(sqlite3.connect(store)) as db, db:
                db.execute("CREATE TABLE IF NOT EXISTS runs (name)")
                db.execute("INSERT INTO runs VALUES (?)", [self.name])
        if self.error:
            raise self.error
        return self

    def write_model(self, path):
        if not self.exportable:
            raise ValueError("A forest cannot be exported.")
        path.write_text(json.dumps({"format": "bandpick-model", "name": self.name}))
        return path

    def write_bands(self, path):
        path.write_text(f"band,column,chosen\n{self.name}")
        return path

    def write_report(self, path):
        path.write_text(f"<title>{self.name}: band selection report</title>")
        return path


def run(folder, work, overwrite=False, dataset=DATA, **settings):
    study = bandpick.study.Study(dataset, StudySpec(**{"sizes": [2], "random_state": 0} | settings))
    study.run = lambda running: work(running.store)
    return run_in_folder(folder, study, Running(), overwrite, print)[1]


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def runs(folder):
    with closing(sqlite3.connect(folder / "results.bandpick")) as db:
        return [name for (name,) in db.execute("SELECT name FROM runs")]


def test_an_interrupted_overwrite_leaves_nothing_of_the_earlier_study(tmp_path):
    run(tmp_path, Study("old"))
    with pytest.raises(KeyboardInterrupt, match="same command to resume"):
        run(tmp_path, Study("new", KeyboardInterrupt), overwrite=True, random_state=1)
    assert (set(contents(tmp_path)), runs(tmp_path)) == ({"results.bandpick", "study.json"}, ["new"])
    run(tmp_path, Study("resumed"), overwrite=True, random_state=1)
    assert (set(contents(tmp_path)), runs(tmp_path)) == (FILES, ["new", "resumed"])


def test_an_interrupted_extension_keeps_the_results_but_not_the_earlier_verdict(tmp_path):
    run(tmp_path, Study("small"))
    with pytest.raises(KeyboardInterrupt):
        run(tmp_path, Study("again", KeyboardInterrupt))
    assert set(contents(tmp_path)) == FILES
    with pytest.raises(KeyboardInterrupt):
        run(tmp_path, Study("large", KeyboardInterrupt), sizes=[2, 3])
    assert (set(contents(tmp_path)), runs(tmp_path)) == (
        {"results.bandpick", "study.json"},
        ["small", "again", "large"],
    )


@pytest.mark.parametrize("settings", [{"random_state": 1, "overwrite": True}, {"sizes": [2, 3]}])
@pytest.mark.parametrize("error", [ValueError, KeyboardInterrupt])
def test_a_study_that_never_begins_changes_nothing(tmp_path, settings, error):
    run(tmp_path, Study("old"))
    before = contents(tmp_path)
    with pytest.raises(error):
        run(tmp_path, Study("new", error, begins=False), **settings)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("name", sorted(FILES))
@pytest.mark.parametrize("overwrite", [False, True])
def test_a_file_of_the_users_is_never_replaced(tmp_path, name, overwrite):
    (tmp_path / name).write_text('{"version": 1, "data": "mine", "band": 3}')
    before = contents(tmp_path)
    with pytest.raises(ValueError, match=f"{name} was not written by bandpick"):
        run(tmp_path, Study("new"), overwrite)
    assert contents(tmp_path) == before


def test_a_file_that_the_user_adds_during_the_study_is_not_replaced(tmp_path):
    def work(store):
        (tmp_path / "bands.csv").write_text("mine")
        return Study("new")(store)

    with pytest.raises(ValueError, match="bands.csv was not written by bandpick"):
        run(tmp_path, work)
    assert ((tmp_path / "bands.csv").read_text(), runs(tmp_path)) == ("mine", ["new"])


@pytest.mark.parametrize(
    "damage",
    [lambda data: data[:5000], lambda data: b"noise" * 99, lambda data: data[:4096] + b"\xff" * (len(data) - 4096)],
    ids=["cut", "overwritten", "a page overwritten"],
)
def test_a_damaged_store_is_replaced_only_on_request(tmp_path, damage):
    run(tmp_path, Study("old"))
    (store := tmp_path / "results.bandpick").write_bytes(damage(store.read_bytes()))
    before = contents(tmp_path)
    with pytest.raises(ValueError, match="damaged results.bandpick.*`overwrite`"):
        run(tmp_path, Study("new"))
    assert contents(tmp_path) == before
    run(tmp_path, Study("new"), overwrite=True)
    assert runs(tmp_path) == ["new"]


def test_what_killed_runs_left_is_removed(tmp_path):
    for name in (".model.123.partial.json", ".bandpick-lock", ".bandpick-replaced/bands.csv", ".mine.1.partial.json"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    run(tmp_path, Study("new"))
    assert {path.name for path in tmp_path.iterdir()} == {*FILES, ".mine.1.partial.json"}


def test_the_plots_of_the_demo_go_with_its_study(tmp_path):
    run(tmp_path, Study("demo"))
    for name in ("data/meats.csv", "plots/score.png", "plots/mine.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    run(tmp_path, Study("new"), overwrite=True, random_state=1)
    assert [path.name for path in (tmp_path / "plots").iterdir()] == ["mine.png"]


def test_a_second_run_cannot_take_over_the_folder(tmp_path):
    def work(store):
        study = Study("first")(store)
        with pytest.raises(OSError, match="Another run is writing"):
            run(tmp_path, Study("second"), overwrite=True, random_state=1)
        return study

    run(tmp_path, work)
    assert runs(tmp_path) == ["first"]


def test_a_model_that_cannot_be_exported_leaves_the_other_files(tmp_path):
    run(tmp_path, Study("old"))
    with pytest.warns(UserWarning, match="No model.json was written. A forest cannot"):
        written = run(tmp_path, Study("new", exportable=False))
    assert {path.name for path in written} | {"study.json"} == set(contents(tmp_path)) == FILES - {"model.json"}


def test_a_study_is_the_same_whether_or_not_its_defaults_are_named(tmp_path, capsys):
    run(tmp_path, Study("old"))
    defaults = json.loads((tmp_path / "study.json").read_text())["settings"]
    run(tmp_path, Study("new"), **defaults | {"model": defaults["model"][0].upper(), "metric": "RMSE"})
    assert "Resuming" in capsys.readouterr().out
    batched = Dataset(X, DATA.y, axis=DATA.axis, target_names=["fat"], batches=list("abc") * 4)
    for change, message in [
        ({"model": "svm"}, "`model` .*, not svm"),
        ({"sizes": "auto"}, "`sizes` 2, not auto"),
        ({"dataset": batched}, "its data differ"),
    ]:
        with pytest.raises(ValueError, match=message):
            run(tmp_path, Study("other"), **change)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="the trial forks")
def test_killed_runs_leave_a_consistent_folder(tmp_path):
    """In a process of its own, since one that has threads must not fork."""
    script = (
        "import kills, pathlib, sys; print(kills.run_trial(pathlib.Path(sys.argv[1]), 2, [*kills.CASES][3:]).total())"
    )
    shown = subprocess.run([sys.executable, "-c", script, tmp_path], cwd=ROOT / "benchmarks", capture_output=True)
    assert shown.stdout.split() == [b"2"], shown.stderr.decode()

    (page := tmp_path / "study" / "report.html").write_text("mine")
    assert "never replaced" in CliRunner().invoke(main, ["report", str(page.parent)]).stderr
    assert page.read_text() == "mine"


def test_redirected_output_is_utf_8(tmp_path):
    (tmp_path / "a.csv").write_text("id,Łój,900,910\nŁódź1,1,0.1,0.2\nb,2,0.3,0.4\n", encoding="utf-8")
    result = CliRunner(charset="cp1252").invoke(main, ["inspect", str(tmp_path / "a.csv"), "--target", "Łój"])
    assert "Łój".encode() in result.stdout_bytes


@pytest.mark.skipif(os.name != "posix", reason="Windows allows no such name")
def test_a_message_shows_control_characters_as_text(tmp_path):
    (path := tmp_path / "a\x1b]0;b.csv").touch()
    assert r"a\x1b]0;b.csv is empty" in CliRunner().invoke(main, ["inspect", str(path)], color=True).stderr
