import numpy as np
import pytest
from scipy.signal import savgol_filter
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from toy_selectors import toy_study

from bandpick import MSC, PLS, SNV, Dataset, FilterBank, load_data_handler

RNG = np.random.default_rng(0)
X = 5 + RNG.normal(size=(40, 30))
y = X[:, 21] + RNG.normal(0, 0.01, 40)  # only 1210 nm matters
AXIS = 1000.0 + 10 * np.arange(30)
DATASET = Dataset(X, y, axis=AXIS, unit="nm")


def best_band(**transformers):
    result = toy_study(data=DATASET, methods=SelectKBest(f_regression), features=1, **transformers)
    assert result.failures == []
    (column,) = {selection.features[0] for selection in result.get_selection_data().iloc[0]}
    return result, column


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "preprocessing",
    [
        SNV(),
        FunctionTransformer(np.log),
        FunctionTransformer(lambda X: X[:, 10:]),
        FunctionTransformer(np.fliplr),
        SelectKBest(f_regression, k=8),  # other columns on each split
        make_column_transformer((StandardScaler(), slice(15, 25)), remainder="passthrough"),
        [FunctionTransformer(np.fliplr), make_pipeline(SNV(), "passthrough", FunctionTransformer(lambda X: X[:, ::2]))],
    ],
)
def test_selections_index_the_raw_columns_when_steps_only_keep_drop_or_reorder_them(preprocessing):
    result, column = best_band(preprocessing=preprocessing)
    assert result.get_meta()["axis"][column] == 1210
    np.testing.assert_array_equal(result.get_meta()["x"], X)


@pytest.mark.filterwarnings("error")
def test_a_derivative_without_names_keeps_the_axis():
    derivative = FunctionTransformer(savgol_filter, kw_args={"window_length": 7, "polyorder": 2, "deriv": 1})
    np.testing.assert_array_equal(toy_study(data=DATASET, preprocessing=derivative).get_meta()["axis"], AXIS)


def test_chemotools_transformers_keep_the_bands_labels():
    cuts, scatter = (pytest.importorskip(f"chemotools.{name}") for name in ("feature_selection", "scatter"))
    result, column = best_band(preprocessing=[cuts.RangeCut(12, 28), scatter.StandardNormalVariate()])
    assert result.get_meta()["axis"][column] == 1210


@pytest.mark.parametrize("function", [np.diff, lambda X: 2 * X[:, ::-1], lambda X: 2 * np.roll(X, 1, axis=1)])
def test_new_columns_of_unknown_position_get_no_axis_and_a_warning(function):
    with pytest.warns(UserWarning, match="does not say where they lie"):
        meta = toy_study(data=DATASET, preprocessing=FunctionTransformer(function)).get_meta()
    assert meta["axis"] is None
    np.testing.assert_allclose(meta["x"], function(X))


def test_new_columns_keep_their_names():
    meta = toy_study(data=DATASET, preprocessing=PCA(4)).get_meta()
    assert (meta["axis"], meta["feature_names"], meta["n_features"]) == (None, ["pca0", "pca1", "pca2", "pca3"], 4)


def test_columns_that_change_with_the_split_fail_instead_of_being_compared():
    with pytest.warns(UserWarning, match="PCA makes other columns on this split"):
        result = toy_study(data=Dataset(X, y, train_size=0.5), preprocessing=PCA())
    assert result.get_regression_data().isna().all(axis=None)


def test_methods_see_the_device_and_the_full_spectrum_does_not(tmp_path):
    result, column = best_band(device=FilterBank(10, centres=[1105, 1210, 1050]))
    meta = load_data_handler(result.store(tmp_path / "device")).get_meta()
    assert (meta["axis"].tolist(), column) == ([1105, 1210, 1050], 1)
    np.testing.assert_array_equal(meta["raw_axis"], AXIS)
    train, test = result.get_splits()[0]
    readings = FilterBank(10, centres=[1210], axis=AXIS).fit_transform(X)
    for method, seen in [("full spectrum", X), ("SelectKBest", readings), ("evenly spaced", readings)]:
        expected = PLS().fit(seen[train], y[train]).predict(seen[test])
        np.testing.assert_allclose(result.get_predictions(method=method)[0].predicted, expected)


def test_preprocessing_is_fitted_on_the_training_rows_only():
    result = toy_study(data=Dataset(X + AXIS, y), preprocessing=MSC())
    train, test = result.get_splits()[1]
    expected = make_pipeline(MSC(), PLS()).fit((X + AXIS)[train], y[train]).predict((X + AXIS)[test])
    np.testing.assert_allclose(result.get_predictions(method="full spectrum")[1].predicted, expected, rtol=1e-9)


def test_preprocessing_that_cannot_work_is_refused_at_once():
    class Blank(TransformerMixin, BaseEstimator):
        def fit(self, X, y=None):
            return self

        def transform(self, X):
            return X * np.nan

    with pytest.raises(ValueError, match="Blank gave NaN"):
        toy_study(preprocessing=Blank())
