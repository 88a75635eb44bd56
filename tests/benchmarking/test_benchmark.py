import copy
import io
import sys
from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.feature_selection import RFE, SelectFromModel, SelectKBest, VarianceThreshold, mutual_info_regression
from sklearn.linear_model import Ridge
from sklearn.metrics import max_error, mean_pinball_loss, mean_squared_error, r2_score
from sklearn.preprocessing import StandardScaler
from sklearn.tree import ExtraTreeRegressor
from toy_selectors import Lottery, entries, numbers, toy_data, toy_study

from bandpick import CARS, PLS, VIP, Dataset, DengScore, FiPLS, PointSelector, StabilityScore, StepwiseSelection

X, y = toy_data()[:2]


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"data": []}, "data is empty"),
        ({"data": (X, y)}, "data must hold"),
        ({"data": [toy_data(), toy_data()]}, "data holds 'toy' more than once"),
        ({"data": (X, y, "d", 1.5)}, "train_size"),
        ({"data": (X, y, "d", 0.01)}, "train_size"),
        ({"data": (X, np.ones(30), "d", 0.7)}, "target is constant"),
        ({"data": Dataset(X, None)}, "no target"),
        ({"features": 0}, "features"),
        ({"features": [2.5]}, "features"),
        ({"features": [2, 2]}, "features holds '2' more than once"),
        ({"features": [2, 25]}, "features holds 25, but it has only 24 columns"),
        ({"features": 5, "preprocessing": PCA(3)}, "only 3 columns after preprocessing"),
        ({"methods": [VIP]}, r"write VIP\(\)"),
        ({"methods": [Ridge()]}, "methods must hold selectors"),
        ({"methods": [VIP(), VIP()]}, "methods holds 'VIP' more than once"),
        ({"methods": VarianceThreshold()}, "VarianceThreshold cannot be given a size"),
        ({"methods": (VIP(), "no model")}, "name of a baseline"),
        ({"methods": FiPLS()}, "features: FiPLS selects intervals"),
        ({"n_runs": 0}, "n_runs"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"timeout": -1}, "timeout"),
        ({"random_state": "seven"}, "random_state"),
        ({"reg_metrics": "rmse"}, "reg_metrics"),
        ({"stab_metrics": 3}, "stab_metrics"),
        ({"stab_metrics": [DengScore(), DengScore()]}, "metric_name"),
        ({"preprocessing": StandardScaler}, "preprocessing"),
        ({"device": 3}, "device"),
        ({"cv": 1}, "cv"),
        ({"cv": [([0, 1, 2], [99])]}, "cv must give"),
        ({"cv": [([0, 1, 2], [2, 3])]}, "trains on and tests row 2"),
        ({"cv": iter([])}, "cv gave no splits"),
        ({"store": True}, "store must be a path"),
        ({"store": "missing/run"}, "Cannot write to .*Check that its folder exists"),
        ({"error_log_file": "missing/log.txt"}, "error_log_file cannot be written"),
        ({"error_log_file": "."}, "error_log_file cannot be written"),
    ],
)
def test_a_wrong_argument_is_refused_by_name_before_any_fit(wrong, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises((TypeError, ValueError, OSError), match=message):
        toy_study(**{"methods": Lottery(diary="diary")} | wrong)
    assert list(tmp_path.iterdir()) == []


def test_the_callers_selectors_arrays_and_generator_are_unchanged():
    class Vandal(Lottery):
        def _fit(self, X, y, n_features_to_select):
            super()._fit(X, y, n_features_to_select)
            if X.flags.writeable:
                X *= 2

    data, methods = toy_data(), [Vandal(7), CARS(n_cars_runs=2, n_jobs=2, random_state=5)]
    before = copy.deepcopy([vars(method) for method in methods])
    state = np.random.get_state()[1:3]  # noqa: NPY002
    together = toy_study(data=data, methods=methods, preprocessing=StandardScaler(copy=False))
    assert [vars(method) for method in methods] == before
    np.testing.assert_equal(data[:2], (X, y))
    np.testing.assert_equal(np.random.get_state()[1:3], state)  # noqa: NPY002
    alone = toy_study(methods=methods[1], preprocessing=StandardScaler())
    assert together.get_regression_data(method="CARS").equals(alone.get_regression_data())


def test_any_metric_gets_predictions_shaped_like_y_and_a_name_of_its_own():
    def seconds(measured, predicted):
        return np.mean((measured - predicted) ** 2)

    metrics = [mean_squared_error, seconds, lambda a, b: 1, lambda a, b: 2, partial(mean_pinball_loss, alpha=0.9)]
    result = toy_study(reg_metrics=[*metrics, (max_error, "worst")])
    assert result.reg_metrics == ["mean_squared_error", "seconds_2", "lambda", "lambda_2", "mean_pinball_loss", "worst"]
    frame = result.to_frame()
    np.testing.assert_allclose(frame["seconds_2"], frame["mean_squared_error"])
    assert set(frame["lambda_2"]) == {2}


def test_the_direction_of_a_metric_is_found_by_trying_it():
    def rpd(measured, predicted):
        return float(np.std(measured)) / float(np.std(measured - predicted))

    def bias(measured, predicted):
        return np.mean(predicted - measured)

    def declared(measured, predicted):
        return 0

    declared.greater_is_better = True
    found = toy_study(reg_metrics=[max_error, r2_score, rpd, bias, declared]).greater_is_better
    assert found == {"max_error": False, "r2_score": True, "rpd": True, "bias": False, "declared": True}


def test_a_failing_metric_blanks_only_its_own_cells():
    class Broken(StabilityScore):
        def evaluate_stability(self, meta_data, selections, features):
            raise KeyError("oops")

    with pytest.warns(UserWarning, match="one number"):
        result = toy_study(reg_metrics=[np.subtract, max_error], stab_metrics=[Broken("broken"), DengScore()])
    assert result.get_regression_data(reg_metric="subtract").isna().all(axis=None)
    assert result.get_regression_data(reg_metric="max_error").notna().all(axis=None)
    assert result.get_stability_data(n_features=2).isna().iloc[0].tolist() == [True, False]
    assert {failure["severity"] for failure in result.failures} == {"metric error"}
    assert result.failures[-1]["during"] == "Evaluation of broken"
    assert set(result.to_frame()["status"]) == {"done"}


@pytest.mark.parametrize("mischief", ["raise", "sys.exit"])
def test_a_failing_selector_costs_only_its_own_cells(mischief):
    with pytest.warns(UserWarning, match="2 failures"):
        result = toy_study(methods=Lottery(mischief=mischief, when=3), stab_metrics=DengScore())
    assert result.to_frame()["status"].tolist() == ["done", "failed", "done", "failed"]
    assert result.get_stability_data().isna().iloc[0].tolist() == [False, True]


def test_baselines_use_the_same_splits_and_are_no_rows_of_the_frames():
    result = toy_study(features=[3, "auto"], methods=VIP())
    assert result.get_regression_data().index.tolist() == ["VIP"]
    tasks = result.to_frame(baselines=True)
    for run, (train, test) in enumerate(result.get_splits()):
        (drawn,) = tasks[(tasks["method"] == "random bands") & (tasks["run"] == run)]["features"]
        columns = {"full spectrum": slice(None), "evenly spaced": [4, 12, 20], "random bands": list(drawn)}
        predicted = {name: PLS().fit(X[train][:, c], y[train]).predict(X[test][:, c]) for name, c in columns.items()}
        predicted["no model"] = y[train].mean()
        expected = {name: np.mean((y[test] - values) ** 2) for name, values in predicted.items()}
        assert result.get_baseline_data(n_features=3, sample=run).iloc[:, 0].to_dict() == pytest.approx(expected)
    at_auto = result.get_baseline_data(n_features="auto").dropna()
    assert at_auto.index.tolist() == ["full spectrum", "no model"]


def test_other_libraries_selectors_get_their_size_and_a_seed():
    methods = [
        SelectKBest(mutual_info_regression),
        RFE(Ridge(), step=0.3),
        SelectFromModel(ExtraTreeRegressor()),
        StepwiseSelection(Ridge(1e-6), cv=2),
    ]
    result = toy_study(methods=methods, features=[(2, 3)])
    assert set(result.to_frame()["n_selected"]) == {6}
    assert numbers(toy_study(methods=methods, features=[(2, 3)])) == numbers(result)
    train, test = result.get_splits()[0]
    columns = RFE(Ridge(), n_features_to_select=6, step=0.3).fit(X[train], y[train]).support_
    expected = PLS().fit(X[train][:, columns], y[train]).predict(X[test][:, columns])
    np.testing.assert_allclose(result.get_predictions(method="RFE", sample=0)[0].predicted, expected)


def test_a_stepwise_selector_knows_the_columns_names():
    bands = Dataset(pd.DataFrame(X).add_prefix("b"), y)
    result = toy_study(data=bands, methods=StepwiseSelection(Ridge(), fixed_features=["b23"], cv=2), features=2)
    assert {selection.features[1] for selection in result.get_selection_data().iloc[0]} == {23}


def test_mlxtends_selector_takes_part():
    selection = pytest.importorskip("mlxtend.feature_selection")
    result = toy_study(methods=selection.SequentialFeatureSelector(Ridge(1e-6), cv=0), features=2, n_runs=1)
    assert result.get_selection_data().iloc[0, 0].features == [6, 17]


def test_a_selector_that_misses_its_size_is_pointed_out():
    with pytest.warns(UserWarning, match="selected 1 columns when asked for 2"):
        toy_study(methods=SelectFromModel(ExtraTreeRegressor(max_depth=1), threshold=0.5))


def test_a_subclass_whose_constructor_breaks_scikit_learns_rules_takes_part():
    class From(PointSelector):
        def __init__(self, start):
            super().__init__()
            self._first = start

        def _fit(self, X, y, n_features_to_select):
            self.support_ = np.isin(np.arange(X.shape[1]), self._first + np.arange(n_features_to_select))

    assert toy_study(methods=From(4)).get_selection_data().iloc[0, 0].features == [4, 5]


def test_a_stability_score_may_be_given_as_its_class():
    as_class, as_instance = (toy_study(stab_metrics=score) for score in (DengScore, DengScore()))
    assert as_class.get_stability_data().equals(as_instance.get_stability_data())


def test_each_run_gives_its_seed_to_the_selector(tmp_path):
    toy_study(methods=Lottery(diary=tmp_path / "diary", random_state=1), features=2, random_state=42)
    assert [seed for _, seed, _ in entries(tmp_path / "diary")] == [121958, 671155]


def test_an_unseeded_study_can_be_repeated_from_its_settings():
    result = toy_study(random_state=None)
    assert numbers(toy_study(random_state=result.settings["random_state"])) == numbers(result)
    assert numbers(toy_study(random_state=None)) != numbers(result)


def test_selection_on_pure_noise_shows_no_skill():
    rng = np.random.default_rng(0)
    noise = (rng.normal(size=(40, 500)), rng.normal(size=40), "noise", 0.8)
    result = toy_study(data=noise, methods=CARS(n_cars_runs=2), features=20, n_runs=20)
    guessing = result.get_baseline_data(baseline="no model").to_numpy().mean()
    assert result.get_regression_data().to_numpy().mean() > 0.9 * guessing


def test_frames_are_sliced_in_the_order_asked_and_a_wrong_name_lists_the_right_ones():
    result = toy_study(methods=[(Lottery(), "z"), (VIP(), "a")], features=[(2, 2), 3], n_runs=3)
    assert result.feature_descriptors == [3, (2, 2)]
    whole, part = result.get_regression_data(), result.get_regression_data("toy", ["a"], (2, 2), sample=[2, 0])
    assert whole.index.tolist() == ["z", "a"]
    assert part.iloc[0].tolist() == whole.iloc[1, [5, 3]].tolist()
    with pytest.raises(ValueError, match=r"no method 'b'. The results have: z, a"):
        result.get_selection_data(method="b")
    with pytest.raises(ValueError, match=r"no sample 3. The results have: 0 to 2"):
        result.get_measurement_data(sample=3)


def test_csv_names_the_bands_and_keeps_text_as_text():
    result = toy_study(data=Dataset(X, y, "=1+1", axis=1100 + 2 * np.arange(24)), features=3, n_runs=1)
    result.to_csv(file := io.StringIO())
    table = pd.read_csv(io.StringIO(file.getvalue())).set_index("method")
    assert table.loc["evenly spaced", ["features", "bands"]].tolist() == ["4; 12; 20", "1108; 1124; 1140"]
    assert set(table["dataset"]) == {"'=1+1"}
    assert table.loc["Lottery", "mean_squared_error"] == pytest.approx(result.get_regression_data().iloc[0, 0])


def test_progress_is_a_bar_in_a_terminal_and_a_few_lines_elsewhere(capsys, monkeypatch):
    toy_study(verbose=True)
    first, last = capsys.readouterr().err.splitlines()
    assert first.startswith("0/16 tasks finished. A task is")
    assert last == "16/16 tasks finished."
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    toy_study(verbose=True)
    assert "16/16 [00:0" in capsys.readouterr().err
    toy_study(verbose=False)
    assert capsys.readouterr() == ("", "")
