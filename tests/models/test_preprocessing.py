import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal, stats
from sklearn.base import clone
from sklearn.utils.estimator_checks import check_estimator
from synthetic import spectra

from bandpick import EMSC, MSC, SNV, Absorbance, Baseline, Detrend, SavitzkyGolay

X = spectra(12, 30, bands=(8, 20))[0]
STEPS = [SNV(), MSC(), EMSC(), Baseline(), Detrend(), SavitzkyGolay(7, 2, 1), SavitzkyGolay(5, 3, 2)]


@pytest.mark.filterwarnings("ignore:MSC's reference spectrum is flat")
@pytest.mark.parametrize("step", [SNV(), MSC(), Detrend(0), SavitzkyGolay(1, 0)], ids=repr)
def test_is_a_scikit_learn_transformer(step):
    check_estimator(step, on_skip=None)


def test_snv_is_the_z_score_of_each_spectrum():
    np.testing.assert_allclose(SNV().fit_transform(X), stats.zscore(X, axis=1, ddof=1), atol=1e-12)


def test_msc_regresses_new_spectra_on_the_training_mean():
    lines = [stats.linregress(X[:8].mean(axis=0), row) for row in X[8:]]
    expected = [(row - line.intercept) / line.slope for row, line in zip(X[8:], lines, strict=True)]
    np.testing.assert_allclose(MSC().fit(X[:8]).transform(X[8:]), expected)


def test_detrend_leaves_the_residuals_of_a_polynomial():
    x = np.arange(30)
    np.testing.assert_allclose(Detrend(1).fit_transform(X), signal.detrend(X), atol=1e-12)
    expected = [row - np.polyval(np.polyfit(x, row, 2), x) for row in X]
    np.testing.assert_allclose(Detrend().fit_transform(X), expected, atol=1e-12)


def test_emsc_regresses_new_spectra_on_the_training_mean_and_a_parabola():
    design = np.column_stack([X[:8].mean(axis=0), np.vander(np.arange(30.0), 3)])
    fits = np.linalg.lstsq(design, X[8:].T)[0]
    np.testing.assert_allclose(EMSC().fit(X[:8]).transform(X[8:]), ((X[8:].T - design[:, 1:] @ fits[1:]) / fits[0]).T)


def test_the_baseline_is_a_polynomial_refitted_under_the_peaks():
    x, cut = np.arange(30), X[0]
    for _ in range(4):
        cut = np.minimum(cut, baseline := np.polyval(np.polyfit(x, cut, 3), x))
    np.testing.assert_allclose(Baseline(3, n_fits=4).fit_transform(X)[0], X[0] - baseline, atol=1e-12)


def test_absorbance_needs_positive_training_values_and_stays_finite():
    np.testing.assert_allclose(Absorbance().fit([[0.2, 1]]).transform([[10, -1]]), [[-1, 1]])
    with pytest.raises(ValueError, match="column 1 holds 0"):
        Absorbance().fit([[0.2, 0]])


@pytest.mark.parametrize("settings", [(1, 0, 0), (11, 2, 1), (25, 2, 2), (9, 4, 3), (121, 3, 0)])
def test_savitzky_golay_equals_scipys(settings):
    wide = np.random.default_rng(0).normal(size=(3, 121))
    expected = signal.savgol_filter(wide, *settings)
    np.testing.assert_allclose(SavitzkyGolay(*settings).fit_transform(wide), expected, atol=1e-9)


def test_savitzky_golay_has_the_published_five_point_weights():
    smoothed = SavitzkyGolay(5).fit_transform(np.eye(5))[:, 2]
    np.testing.assert_allclose(smoothed, np.array([-3, 12, 17, 12, -3]) / 35)


@given(st.floats(-1e3, 1e3), st.floats(1e-3, 1e3))
def test_scatter_corrections_ignore_offset_and_gain(offset, gain):
    for step in (SNV().fit(X), MSC().fit(X)):
        np.testing.assert_allclose(step.transform(offset + gain * X), step.transform(X), atol=1e-8)


@pytest.mark.parametrize("step", STEPS, ids=repr)
@pytest.mark.parametrize("column", [0, 2, 15, 29])
def test_only_the_stated_sources_affect_a_column(step, column):
    step = clone(step).fit(X)
    needed = step._sources(np.arange(30) == column)
    np.testing.assert_allclose(step.transform(X * needed)[:, column], step.transform(X)[:, column], atol=1e-12)
    assert needed.sum() == getattr(step, "window_length", 30)


def test_a_flat_spectrum_stays_flat():
    flat = np.full((1, 30), 0.1)
    assert not SNV().fit_transform(flat).any()
    np.testing.assert_allclose(MSC().fit(X).transform(flat), X.mean())


def test_msc_after_centring_warns_and_does_not_divide_by_rounding():
    centred = X - X.mean(axis=0)
    with pytest.warns(UserWarning, match="flat"):
        corrected = MSC().fit_transform(centred)
    np.testing.assert_allclose(corrected, centred - centred.mean(axis=1, keepdims=True), atol=1e-12)


def test_names_are_kept_and_the_input_is_not_changed():
    frame = pd.DataFrame(X.copy(), columns=[f"b{i}" for i in range(30)])
    for step in STEPS:
        assert list(clone(step).set_output(transform="pandas").fit_transform(frame)) == list(frame)
    np.testing.assert_array_equal(frame, X)


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (SavitzkyGolay(8), "must be odd"),
        (SavitzkyGolay(31), "at most the number of columns, 30"),
        (SavitzkyGolay(5, 5), "polyorder"),
        (SavitzkyGolay(5, 2, 3), "deriv"),
        (Detrend(29), "polyorder"),
        (MSC(reference=[1, 2]), "each of the 30 columns"),
    ],
)
def test_bad_settings_are_named(step, message):
    with pytest.raises(ValueError, match=message):
        step.fit(X)


@pytest.mark.parametrize("deriv", [1, 2])
def test_the_derivative_of_a_flat_stretch_is_exactly_zero(deriv):
    filled = np.random.default_rng(0).random((6, 80))
    filled[:, 20:60] = filled[:, :1]
    derivatives = SavitzkyGolay(25, deriv=deriv).fit_transform(filled)
    assert np.flatnonzero(~derivatives.any(axis=0)).tolist() == list(range(32, 48))
