"""The calls that scripts written for Auswahl make."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from sklearn.cross_decomposition import PLSRegression
from sklearn.metrics import mean_absolute_error, mean_squared_error
from sklearn.model_selection import train_test_split
from synthetic import spectra

from bandpick import CARS, MCUVE, VIP, FiPLS, PointSelector
from bandpick.benchmarking import (
    DengScore,
    FeatureDescriptor,
    PairwiseStabilityScore,
    ZucknickScore,
    benchmark,
    load_data_handler,
    plot_score,
    plot_score_vs_stability,
    plot_selection,
)

X, y = spectra(48, 120)
X2, y2 = spectra(40, 70, seed=1)


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_vip_gives_the_published_table(real_data):
    x, targets = (np.load(real_data / "data" / f"guide_{name}.npy") for name in ("spectra", "targets"))
    result = benchmark([(x, targets, "test_set", 0.8)], [5, 10, 15], [VIP(pls=PLSRegression(2))], random_state=42)
    means = result.get_regression_data(reg_metric="mean_squared_error").T.groupby(level=["n_features"]).mean().T
    assert means.loc["VIP"].round(6).tolist() == [0.035211, 0.033051, 0.032912]
    assert result.get_selection_data(sample=0, n_features=5).iloc[0, 0].features == [0, 1, 2, 3, 4]
    assert result.get_baseline_data(baseline="no model").to_numpy().mean().round(4) == 0.0342


def test_a_run_is_a_seeded_train_test_split_judged_by_the_selectors_model():
    result = benchmark((X, y, "d", 0.75), 6, VIP(pls=PLSRegression(2)), n_runs=3, random_state=42)
    for run, seed in enumerate(np.random.RandomState(42).randint(0, 1_000_000, 3)):
        X_train, X_test, y_train, y_test = train_test_split(X, y, train_size=0.75, random_state=seed)
        columns = VIP(6, pls=PLSRegression(2)).fit(X_train, y_train).get_support(indices=True)
        predicted = PLSRegression(2).fit(X_train[:, columns], y_train).predict(X_test[:, columns])
        assert result.get_selection_data(sample=run).iloc[0, 0].features == columns.tolist()
        assert result.get_regression_data(sample=run).iloc[0, 0] == pytest.approx(mean_squared_error(y_test, predicted))


def test_several_data_sets_with_only_the_required_arguments(tmp_path):
    data = [(X, y, "first dataset", 0.90), (X2, y2, "second_dataset", 0.8)]
    result = benchmark(data=data, features=[10, 15, 20], methods=[CARS(), VIP()], n_runs=3)
    scores = result.get_regression_data()
    assert scores.shape == (2, 18)
    assert scores.notna().all(axis=None)
    assert scores.columns.names == ["dataset", "n_features", "regression_metric", "run"]
    assert result.get_measurement_data().columns.names == ["dataset", "n_features", "run"]
    assert (result.get_measurement_data() > 0).all(axis=None)
    assert result.get_meta("second_dataset")["n_features"] == 70
    assert list(tmp_path.iterdir()) == []


def test_named_methods():
    methods = [(CARS(), "first_cars"), (CARS(n_cars_runs=10), "second_cars")]
    result = benchmark([(X, y, "data_example", 0.25)], features=[10, 15, 20], methods=methods, n_runs=3)
    assert result.get_regression_data().dropna().index.tolist() == ["first_cars", "second_cars"]


def test_point_and_interval_selectors_together():
    features = [(10, 5), (20, 5), (5, 10)]
    result = benchmark([(X, y, "data_example", 0.25)], features=features, methods=[CARS(), FiPLS()], n_runs=3)
    for count, width in features:
        selections = result.get_selection_data(n_features=(count, width))
        assert {len(selection.features) for selection in selections.to_numpy().ravel()} == {count * width}
        assert (np.diff(np.reshape(selections.loc["FiPLS"].iloc[0].features, (count, width))) == 1).all()


def test_several_metrics_and_a_users_own_score():
    class MyScore(PairwiseStabilityScore):
        def __init__(self, metric_name, *my_args, **my_kwargs):
            super().__init__(metric_name)

        def pairwise_sim_func(self, meta_data, set_1, set_2):
            return meta_data["n_features"] + len(set_1)

    scores = [DengScore(), ZucknickScore(metric_name="custom_name", correlation_threshold=0.9), MyScore("mine")]
    result = benchmark(
        [(X, y, "data_example", 0.25)],
        features=[10, 15, 20],
        reg_metrics=[mean_squared_error, mean_absolute_error],
        stab_metrics=scores,
        methods=[CARS(), VIP()],
        n_runs=3,
    )
    assert result.reg_metrics == ["mean_squared_error", "mean_absolute_error"]
    assert result.stab_metrics == ["deng_score", "custom_name", "mine"]
    assert result.get_stability_data().columns.names == ["dataset", "n_features", "stability_metric"]
    assert result.get_stability_data(stab_metric="mine").loc["VIP"].tolist() == [130, 135, 140]
    assert load_data_handler(result.store("mine")).get_stability_data().equals(result.get_stability_data())


@pytest.fixture
def one_process():
    """This process stands in for worker processes, which are slow to start and have their own tests."""
    with parallel_config(backend="sequential"):
        yield


def test_tables_and_plots_of_a_parallel_run(one_process, tmp_path):
    result = benchmark(
        [(X, y, "test_set", 0.8)],
        features=[5, 7, 10, 15],
        methods=[CARS(), VIP(), MCUVE()],
        n_runs=3,
        random_state=42,
        reg_metrics=[mean_squared_error, mean_absolute_error],
        stab_metrics=[DengScore(), ZucknickScore()],
        n_jobs=2,
        verbose=True,
    )
    mse = result.get_regression_data(reg_metric="mean_squared_error")
    means = mse.T.groupby(level=["n_features"]).mean().T
    assert means.columns.tolist() == [5, 7, 10, 15]
    assert means.loc["VIP", 7] == pytest.approx(mse.loc["VIP", ("test_set", 7)].mean())
    selection = result.get_selection_data(sample=0, n_features=[5, FeatureDescriptor(7)])
    with pd.option_context("display.max_columns", None):
        assert str(selection.iloc[0, 0].features) in str(selection)

    plot_score(result, regression_metric="mean_squared_error", save_path="doc/images/score.png")
    plot_score_vs_stability(
        result,
        n_features=10,
        regression_metric="mean_squared_error",
        stability_metric="zucknick_score",
        save_path="doc/images/reg_stab.png",
    )
    plot_selection(result, n_features=10, save_path="doc/images/selection.png")
    assert len(list(tmp_path.glob("doc/images/*.png"))) == 3
    assert pickle.loads(pickle.dumps(result)).get_regression_data().equals(result.get_regression_data())


def test_the_error_log_has_the_documented_fields(tmp_path):
    class ExceptionalSelector(PointSelector):
        def _fit(self, X, y, n_features_to_select):
            raise NotImplementedError("Nothing here")

    with pytest.warns(UserWarning, match="2 failures.*error_log.txt.*Nothing here") as caught:
        result = benchmark([(X, y, "test_set", 0.8)], [5], [ExceptionalSelector(), VIP()], n_runs=2, random_state=42)
    assert len(caught) == 1
    log = json.loads((tmp_path / "error_log.txt").read_text())
    assert list(log) == ["error 1", "error 2"]
    assert log["error 1"].pop("trace").endswith("NotImplementedError: Nothing here\n")
    assert log["error 1"] == {
        "dataset": "test_set",
        "severity": "fatal",
        "features": "5",
        "run": 0,
        "seed": "121958",
        "method": "ExceptionalSelector",
        "during": "Fitting of Selector",
        "type": "NotImplementedError",
        "message": "Nothing here",
    }
    assert result.get_regression_data().isna().to_numpy().tolist() == [[True, True], [False, False]]
    assert [selection.is_valid() for selection in result.get_selection_data().iloc[:, 0]] == [False, True]
