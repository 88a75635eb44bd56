import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.linear_model import LinearRegression
from sklearn.metrics import root_mean_squared_error

from bandpick.cli._main import main
from bandpick.models.tuned import TunedForestRegressor
from bandpick.selectors.stepwise import _stop

BANDS = [f"{band}_t{date}" for band in ("red", "nir") for date in range(1, 7)]
DATES = ("--features", "*_t*", "--pattern", r"t\d$")


@pytest.fixture
def table():
    """The date t3 matters most, then t5."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(120, 12)), columns=BANDS)
    harvest = 2 * table["nir_t3"] + table["red_t5"] + 0.1 * rng.normal(size=120)
    split = np.where(table.index < 90, "cal", "val")
    return table.assign(
        harvest=harvest, crop=np.where(harvest > 0, "maize", "soy"), field=table.index // 3, split=split
    )


@pytest.fixture
def run(table, tmp_path):
    def run(target, *arguments):
        table.to_csv(tmp_path / "pixels.csv", index=False)
        arguments = ["stepwise", tmp_path / "pixels.csv", "--target", target, *arguments]
        return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)

    return run


def test_it_finds_the_dates_and_stops_at_the_plateau(run, tmp_path):
    done = run("crop", *DATES, "--group", "field", "--tolerance", 0.02, "--plot", tmp_path / "curve.svg")
    assert done.exit_code == 0
    assert "Keep 2 group(s): t3, t5" in done.stdout
    assert "3 steps in a row" in done.stdout
    assert "Features: 4" in done.stderr
    assert (tmp_path / "curve.svg").exists()


@pytest.mark.parametrize(
    ("target", "name"), [("harvest", "ridge"), ("harvest", "pls"), ("crop", "knn"), ("crop", "pls"), ("crop", "kernel")]
)
def test_named_estimators(run, target, name):
    done = run(target, *DATES, "--estimator", name, "--keep", 1, "--folds", 2, "--json", "--quiet")
    assert json.loads(done.stdout)["columns"] == ["red_t3", "nir_t3"]
    assert "Features" not in done.stderr


def test_a_test_set_scores_the_result(run, table):
    options = ["--estimator", "linear", "--direction", "backward", "--keep", 1, "--fixed", "t1", "--test", "split=val"]
    found = json.loads(run("harvest", *DATES, *options, "--json").stdout)
    assert (found["groups"], found["fixed"]) == (["t3"], ["red_t1", "nir_t1"])
    X, y = table[found["columns"]], table["harvest"]
    predicted = LinearRegression().fit(X[:90], y[:90]).predict(X[90:])
    assert found["test_score"] == pytest.approx(-root_mean_squared_error(y[90:], predicted))


def test_the_test_set_is_scored_by_the_model_that_a_study_knows_by_that_name(run, table):
    options = ["--estimator", "forest", "--keep", 1, "--folds", 2, "--shortlist", 1, "--test", "split=val", "--seed", 3]
    found = json.loads(run("harvest", *DATES, *options, "--json").stdout)
    X, y = table[found["columns"]], table["harvest"]
    predicted = TunedForestRegressor(random_state=3).fit(X[:90], y[:90]).predict(X[90:])
    assert found["test_score"] == pytest.approx(-root_mean_squared_error(y[90:], predicted))


def test_a_test_set_can_be_scored_by_probabilities(run):
    done = run("crop", *DATES, "--keep", 2, "--scoring", "roc_auc", "--test", "split=val", "--json")
    assert json.loads(done.stdout)["test_score"] > 0.95


def test_gaps_missing_targets_and_unmatched_columns_are_reported(run, table):
    table.loc[3, "nir_t3"] = table.loc[5, "crop"] = None
    done = run("crop", "--features", "*_t*", "--pattern", "_(t[1-5])", "--stop-at", 0.6, "--folds", 2)
    assert "Keep 1 group(s): t3" in done.stdout
    for warning in ("1 missing value", "1 row(s) have no target", "--pattern does not match 2"):
        assert warning in done.stderr


def test_ctrl_c_prints_the_finished_steps_and_the_checkpoint_resumes(run, tmp_path, monkeypatch):
    def interrupt(self, metrics):
        raise KeyboardInterrupt

    arguments = ("crop", *DATES, "--checkpoint", tmp_path / "search.json")
    with monkeypatch.context() as patch:
        patch.setattr(_stop.Plateau, "__call__", interrupt)
        done = run(*arguments)
    assert done.exit_code == 130
    assert "Keep 1 group(s): t3" in done.stdout
    assert run(*arguments).stdout == run("crop", *DATES).stdout


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["--pattern", "*t"], 1, "--pattern is no regular expression"),
        (["--pattern", "blue"], 1, "matches no column"),
        (["--estimator", "lda"], 1, "--classes"),
        (["--fixed", "t9"], 1, "neither a feature column nor a group"),
        (["--scoring", "good"], 1, "--scoring 'good' is unknown"),
        (["--keep", 7], 1, "there are 6"),
        (["--keep", "few"], 2, "number of groups"),
        (["--plot", "curve.doc"], 2, ".png"),
    ],
)
def test_mistakes_are_named(run, arguments, code, message):
    done = run("harvest", *DATES, *arguments)
    assert done.exit_code == code
    assert message in done.stderr
