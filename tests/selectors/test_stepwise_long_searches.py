"""Checkpoints, processes and Dask."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import joblib
import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.exceptions import FitFailedWarning
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, cross_val_score
from sklearn.neighbors import KNeighborsRegressor

from bandpick.ffgs import StepwiseSelection
from bandpick.scoring._refit import Problem

X = np.random.default_rng(0).normal(size=(30, 6))
y = X[:, 4] + X[:, 1] / 2


def path_of(selector):
    return {k: (subset["feature_idx"], subset["cv_scores"].tolist()) for k, subset in selector.subsets_.items()}


@pytest.fixture
def scored(monkeypatch):
    """Replace the fits by a rugged score, and note the subsets that are asked for."""
    asked, landscape = [], np.random.default_rng(5).normal(size=2**6)

    def fold_scores(self, columns):
        asked.append(tuple(columns))
        return np.full(len(self.splits), landscape[(2**columns).sum()])

    monkeypatch.setattr(Problem, "fold_scores", fold_scores)
    return asked


@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_a_floating_search_resumes_from_any_step(tmp_path, scored, direction):
    file = tmp_path / "search.json"
    selector = StepwiseSelection(KNeighborsRegressor(), direction=direction, floating=True, checkpoint=file)
    unbroken, whole, costs = path_of(selector.fit(X, y)), json.loads(file.read_text()), []
    assert {step["added"] for step in whole["steps"][1:]} == {True, False}
    for done in range(len(whole["steps"]) + 1):
        file.write_text(json.dumps(whole | {"steps": whole["steps"][:done]}))
        scored.clear()
        assert path_of(selector.fit(X, y)) == unbroken
        assert json.loads(file.read_text()) == whole
        costs.append(len(scored))
    assert (np.diff(costs) < 0).all()


SCRIPT = """
import os, sys
import numpy as np
from sklearn.linear_model import Ridge
from bandpick.ffgs import ForwardFeatureGroupSelection

def score(model, X, y):
    if str(X.shape[1]) in sys.argv:
        os._exit(9)
    print(X.shape[1])
    return model.score(X, y)

X = np.random.default_rng(0).normal(size=(30, 6))
selector = ForwardFeatureGroupSelection(Ridge(), 3, scoring=score, checkpoint="search.json")
print(selector.fit(X, X[:, 4] + X[:, 1] / 2).k_feature_idx_)
"""


def test_a_killed_process_resumes_to_the_same_result(tmp_path):
    def run(*arguments):
        return subprocess.run([sys.executable, "-c", SCRIPT, *arguments], cwd=tmp_path, capture_output=True, text=True)

    assert run("3").returncode == 9
    *sizes, result = run().stdout.splitlines()
    assert set(sizes) == {"3"}
    assert result == str(StepwiseSelection(Ridge(), 3).fit(X, y).k_feature_idx_)
    assert [file.name for file in tmp_path.iterdir()] == ["search.json"]


def test_unseeded_folds_are_stored_and_a_search_can_be_extended(tmp_path):
    file = tmp_path / "new folder" / "search.json"
    for size in (1, 3, 2):
        selector = StepwiseSelection(Ridge(), size, cv=KFold(3, shuffle=True), checkpoint=file).fit(X, y)
    content = json.loads(file.read_text())
    assert (len(selector.subsets_), len(content["steps"])) == (2, 3)
    for subset in selector.subsets_.values():
        expected = cross_val_score(Ridge(), X[:, subset["feature_idx"]], y, cv=content["splits"])
        np.testing.assert_allclose(subset["cv_scores"], expected)


@pytest.mark.parametrize(
    ("options", "arguments", "what"),
    [
        ({}, {"X": X[::-1]}, "data"),
        ({}, {"y": y + 1e-9}, "data"),
        ({}, {"sample_weight": np.arange(30)}, "fit parameters"),
        ({}, {"fgroups": list("aabbcc")}, "feature groups"),
        ({"fixed_features": [0]}, {}, "feature groups"),
        ({"estimator__alpha": 2}, {}, "estimator"),
        ({"scoring": lambda model, X, y: 2.0}, {}, "scoring"),
        ({"cv": 3}, {}, "folds"),
        ({"floating": True}, {}, "direction"),
    ],
)
def test_a_checkpoint_of_another_search_is_refused_and_kept(tmp_path, options, arguments, what):
    file = tmp_path / "search.json"
    selector = StepwiseSelection(Ridge(), 1, cv=2, scoring=lambda model, X, y: 1.0, checkpoint=file).fit(X, y)
    before = file.read_bytes()
    with pytest.raises(ValueError, match=f"differs in: {what}\\."):
        selector.set_params(**options).fit(**{"X": X, "y": y} | arguments)
    assert file.read_bytes() == before


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'{"format": "bandpick-stepwise", "version": 3}', "version 3"),
        (b'{"format": "bandpick-step', "damaged"),
        (b"[1, 2]", "no stepwise checkpoint"),
        (b"\x89PNG\xff\xfe", "no stepwise checkpoint"),
    ],
)
def test_other_files_are_refused_and_kept(tmp_path, content, message):
    file = tmp_path / "search.json"
    file.write_bytes(content)
    with pytest.raises(ValueError, match=message):
        StepwiseSelection(Ridge(), checkpoint=file).fit(X, y)
    assert file.read_bytes() == content


def test_a_path_that_cannot_be_written_fails_before_any_work(tmp_path, scored):
    (tmp_path / "file").touch()
    with pytest.raises(OSError):
        StepwiseSelection(KNeighborsRegressor(), checkpoint=tmp_path / "file" / "search.json").fit(X, y)
    assert not scored


@pytest.fixture(params=["version_1_release_0.1", "version_1_release_0.2", "version_2"])
def stored(request, tmp_path):
    """Two steps of `StepwiseSelection(Ridge(), 2, cv=2).fit(X, y)`."""
    return Path(shutil.copy(Path(__file__).parent / "checkpoints" / f"{request.param}.json", tmp_path))


def test_a_stored_search_opens_whole_and_resumes(stored):
    content = json.loads(stored.read_text())
    stored.write_text(json.dumps(content | {"failures": [{"columns": [5], "reason": "no luck"}]}))
    with pytest.warns(FitFailedWarning):
        selector = StepwiseSelection(Ridge(), 4, cv=2, checkpoint=stored).fit(X, y)
    assert selector.failures_ == {"5": "no luck"}
    assert selector.k_group_labels_ == StepwiseSelection(Ridge(), 4, cv=2).fit(X, y).k_group_labels_
    resumed = json.loads(stored.read_text())
    assert (resumed["version"], resumed["steps"][:2], len(resumed["steps"])) == (2, content["steps"], 4)


@pytest.mark.parametrize(
    ("options", "data", "what"),
    [
        ({}, X + (np.arange(6) == 0), "data"),  # a column that no stored subset holds
        ({"estimator__alpha": 1.1}, X, "estimator"),
        ({"scoring": lambda model, X, y: 1.0}, X, "(estimator or )?scoring"),
        ({"scoring": "neg_mean_squared_error"}, X, "scoring"),
        ({"cv": 3}, X, "folds"),
        ({"floating": True}, X, "direction"),
        ({"shortlist": 2}, X, "shortlist"),
    ],
)
def test_a_stored_search_of_other_data_or_settings_is_refused_and_kept(stored, options, data, what):
    before = stored.read_bytes()
    with pytest.raises(ValueError, match=f"differs in: {what}\\."):
        StepwiseSelection(Ridge(), 4, cv=2, checkpoint=stored).set_params(**options).fit(data, y)
    assert stored.read_bytes() == before


def test_an_older_search_with_an_unseeded_estimator_resumes_with_a_warning(tmp_path):
    file = tmp_path / "search.json"
    np.random.seed(0)  # noqa: NPY002
    selector = StepwiseSelection(ExtraTreesRegressor(3), 2, cv=3, checkpoint=file).fit(X, y)
    content = json.loads(file.read_text())
    file.write_text(json.dumps(content | {"edition": "older", "digests": content["digests"] | {"estimator": "older"}}))
    with pytest.warns(UserWarning, match="no seed"):
        selector.set_params(k_features=3).fit(X, y)
    assert json.loads(file.read_text())["steps"][:2] == content["steps"]


def nearest(**options):
    return StepwiseSelection(KNeighborsRegressor(), 3, cv=2, **options)


def test_jobs_change_no_result():
    assert path_of(nearest(n_jobs=2).fit(X, y)) == path_of(nearest().fit(X, y))


def test_on_dask_the_data_is_sent_once_a_fit(monkeypatch):
    distributed = pytest.importorskip("distributed")
    sent = []
    monkeypatch.setattr(Problem, "__getstate__", lambda self: sent.append(1) or vars(self), raising=False)
    # Workers in this process start quickly, and over TCP their tasks are still pickled.
    network = {"protocol": "tcp", "host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": None}
    cluster = distributed.LocalCluster(n_workers=2, threads_per_worker=1, processes=False, **network)
    with cluster, distributed.Client(cluster) as client:
        with joblib.parallel_config(backend="dask"):
            selector = nearest().fit(X, y)
        plugins = client.run(lambda dask_worker: list(dask_worker.plugins))
        tasks = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert len(sent) == 1
    assert sum(tasks.values()) >= 3
    assert "bandpick" not in str(plugins)
    assert path_of(selector) == path_of(nearest().fit(X, y))
