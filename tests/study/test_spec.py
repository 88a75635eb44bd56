import json

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.linear_model import Ridge
from sklearn.metrics import balanced_accuracy_score, mean_absolute_error
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from synthetic import spectra

from bandpick import CARS, VIP, Dataset, Plateau, SavitzkyGolay, StepwiseSelection, StudySpec, recommend

X, Y = spectra(30, 24, bands=(6, 17))
AXIS = 1000.0 + 5 * np.arange(24)
DATA = Dataset(X, Y, axis=AXIS, unit="nm")
QUICK = {"sizes": 2, "methods": "vip", "model": "pls", "reference": "same", "n_runs": 5, "verbose": False}
BANDS = pd.DataFrame({"band": list("abcd"), "centre": [1030, 1050, 1070, 1085], "fwhm": 10})
CURVES = pd.DataFrame({centre: np.exp(-(((AXIS - centre) / 8) ** 2)) for centre in (1030, 1060, 1085)}, AXIS)


def through_json(settings):
    return json.loads(json.dumps(settings, allow_nan=False))


@pytest.mark.parametrize(
    "options",
    [
        {"methods": [CARS(n_cars_runs=2), (SelectKBest(f_regression), "F test")], "exclude": [3, "7"]},
        {"model": make_pipeline(StandardScaler(), Ridge(0.1)), "preprocessing": ["snv", SavitzkyGolay(5, deriv=1)]},
        {
            "methods": StepwiseSelection(Ridge(), cv=KFold(3), custom_early_stop=Plateau(2)),
            "fgroups": lambda at: int(at // 30),
        },
        {"sensor": BANDS, "noise": 0.001},
        {"sensor": CURVES},
        {"fwhm": [6, 8, 10], "centres": np.array([1030, 1060, 1085]), "metric": "mae"},
        {"indices": "ndi", "methods": None, "random_state": np.random.RandomState(0)},
    ],
    ids=lambda options: next(iter(options)),
)
def test_settings_that_went_through_json_repeat_the_study(options):
    first = recommend(DATA, **QUICK | options)
    assert recommend(DATA, **through_json(first.settings), verbose=False).to_dict() == first.to_dict()


def test_settings_outlast_the_file_of_a_sensor(tmp_path):
    BANDS.to_csv(tmp_path / "bands.csv", index=False)
    first = recommend(DATA, **QUICK, sensor=tmp_path / "bands.csv")
    (tmp_path / "bands.csv").unlink()
    assert recommend(DATA, **through_json(first.settings), verbose=False).to_dict() == first.to_dict()


def test_all_spellings_give_one_specification():
    assert StudySpec([10, 5], "cars, VIP", n_runs=8, model="PLS") == StudySpec(
        (5, 10), ["CARS", "vip"], n_runs=10, model=["pls"]
    )
    assert StudySpec(methods=VIP(n_cv_folds=3)) != StudySpec(methods=VIP())


@pytest.mark.parametrize(
    "stored",
    [
        {"$class": "subprocess.Popen", "args": "true"},
        {"$class": "sklearn.preprocessing.FunctionTransformer", "func": {"$function": "os.remove"}},
        {"$class": "not_imported.Step"},
        StudySpec(preprocessing=FunctionTransformer(lambda X: X)).settings["preprocessing"],
    ],
)
def test_settings_make_nothing_but_estimators(stored):
    with pytest.raises(ValueError, match="cannot be made from text"):
        StudySpec(preprocessing=through_json(stored))


def test_the_defaults_are_the_automatic_model_against_the_tuned_reference():
    assert StudySpec() == StudySpec("auto", model="auto", reference="tuned", validation="auto")
    assert StudySpec(model=["auto", "pls"]).reference == "tuned"


@pytest.mark.parametrize(
    ("metric", "function", "y"),
    [("mae", mean_absolute_error, Y), ("balanced_error", balanced_accuracy_score, np.where(Y > 0.8, "high", "low"))],
)
def test_the_results_hold_the_metric_of_the_study(metric, function, y):
    results = recommend(Dataset(X, y, axis=AXIS), **QUICK, metric=metric).results
    expected = [function(y[one.rows], one.predicted) for one in results.get_predictions(method="VIP")]
    assert results.reg_metrics == [function.__name__]
    assert results.to_frame()[function.__name__].tolist() == pytest.approx(expected)
