from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from back_ends import compiled, in_c
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from synthetic import spectra

from bandpick import PLS, SNV, VIP, Dataset, Exchange, ExportedModel, FilterBank, load_model, load_tecator
from bandpick.models.derived import GapFiller

X, Y = spectra(260, 40, bands=(10, 28))
AXIS = 900.0 + 2 * np.arange(40)


def exported(*steps, X=X[:60], y=Y[:60], noise=0, **more):
    return ExportedModel.from_pipeline(make_pipeline(*steps).fit(X, y), Dataset(X, y, **more), noise)


@pytest.mark.parametrize("steps", [[VIP(5)], [SNV(), VIP(5)], [FilterBank(6, AXIS[5:-5], AXIS), VIP(5)]])
def test_other_kinds_of_spectra_are_flagged_and_new_samples_are_not(steps):
    model = exported(*steps, PLS(3))
    assert model.check(X[60:])["outside"].mean() < 0.05
    for other in (0 * X, 100 * X, 10**-X, X[:, ::-1]):
        assert model.check(other)["outside"].all()


def test_the_distances_are_those_of_a_principal_component_analysis():
    found = exported(PLS(3)).check(pd.DataFrame(X[60:70], index=list("abcdefghij")))
    Z = (X - X[:60].mean(axis=0)) / X[:60].std(axis=0)
    pca = PCA(12).fit(Z[:60])  # one component for every five samples
    scores = pca.transform(Z[60:70])
    np.testing.assert_allclose(found["t2"], (scores**2 / pca.transform(Z[:60]).var(axis=0)).sum(axis=1))
    np.testing.assert_allclose(found["q"], ((Z[60:70] - pca.inverse_transform(scores)) ** 2).sum(axis=1))
    assert list(found.index) == list("abcdefghij") and found["outside"].dtype == bool


def test_channels_that_the_device_does_not_measure_play_no_part():
    model = exported(VIP(5), PLS(3))
    spoilt = np.where(np.isin(np.arange(40), model.channels), X, np.nan)
    pd.testing.assert_frame_equal(model.check(spoilt), model.check(X))


def test_a_prediction_beyond_the_reference_values_is_flagged():
    x = np.linspace(10, 20, 50)[:, None]
    found = exported(PLS(1), X=x, y=x[:, 0]).check([[9.4], [9.6], [20.4], [20.6]])  # the margin is 0.5
    assert found["beyond_range"].tolist() == found["outside"].tolist() == [True, False, False, True]
    assert (found["t2"] < found["t2_limit"]).all()


def test_zeros_are_blank_unless_the_calibration_spans_zero():
    rng = np.random.default_rng(0)
    known, y = rng.uniform(0.01, 1, (50, 2)), rng.normal(size=50)
    assert exported(Ridge(), X=known, y=y).check([[0, 0], [0, 0.5]])["outside"].tolist() == [True, False]
    assert not exported(Ridge(), X=known - 0.5, y=y).check([[0, 0]])["outside"].any()


def test_gaps_are_filled_before_the_check_but_a_row_of_gaps_is_blank():
    rng = np.random.default_rng(0)
    known = rng.normal(size=(50, 1)) + rng.normal(0, 0.01, (50, 3))
    model = exported(GapFiller([[0, 1, 2]], [[1, 2, 3]]), Ridge(), X=known, y=known[:, 1], feature_names=list("abc"))
    assert model.check([[1, np.nan, 1], [1, 0, 1], [np.nan] * 3])["outside"].tolist() == [False, True, True]


def test_a_gross_outlier_in_the_calibration_does_not_widen_the_limits():
    spoilt = X[:60].copy()
    spoilt[0] *= 5
    assert exported(PLS(3), X=spoilt).check(10**-X)["outside"].all()


def test_replicates_do_not_narrow_the_limits():
    groups = np.repeat(np.arange(20), 3)
    assert exported(PLS(3), X=X[groups], y=Y[groups], groups=groups).check(X[60:])["outside"].mean() < 0.1


def test_the_range_allows_for_a_devices_noise():
    steps = FilterBank(10, AXIS[8:13], AXIS), Ridge(1e-3)
    readings = steps[0].fit_transform(X[60:]) + np.random.default_rng(1).normal(0, 0.003, (200, 5))
    quiet, noisy = (exported(*steps, noise=noise).check(readings, readings=True) for noise in (0, 0.003))
    assert quiet["outside"].mean() > 0.9 and noisy["outside"].mean() < 0.05


@pytest.mark.filterwarnings("error")
def test_predict_warns_only_of_samples_far_outside():
    x = np.linspace(10, 20, 50)[:, None]
    model = exported(PLS(1), X=x, y=x[:, 0])
    assert model.predict([[23]]) == pytest.approx([23])
    with pytest.warns(UserWarning, match="1 of 2 samples lie far outside the calibration, the first in row 1"):
        model.predict([[15], [150]])


@pytest.mark.parametrize("n_rows", [2, 3, 7])
def test_tiny_and_constant_calibrations_have_a_range(n_rows):
    known = np.column_stack([X[:n_rows, :3], np.zeros(n_rows), np.ones(n_rows)])
    model = exported(Ridge(), X=known, y=Y[:n_rows])
    assert not model.check(known)["outside"].any() and model.check(100 * known)["outside"].all()


def test_a_model_of_the_first_release_says_that_it_holds_no_range(tmp_path):
    model = load_model(Path(__file__).with_name("model_v1.json"))
    assert not model.has_range
    with pytest.raises(ValueError, match="holds no range"):
        model.check([[1, 3, 3, 5]])
    with pytest.warns(UserWarning, match="holds no range"):
        assert "holds no range" in model.write_c(tmp_path / "model.c").read_text()


@pytest.mark.parametrize("steps", [[Exchange(5)], [SNV(), VIP(10)]])
def test_a_corn_model_flags_soil_and_not_corn(steps, tidy):
    (corn, values), soil = tidy("corn_m5"), tidy("nirsoil")[0]
    flagged = []
    for held_out in np.arange(80) % 4 == np.arange(4)[:, None]:
        model = exported(*steps, PLS(), X=corn[~held_out], y=values["protein"][~held_out])
        flagged += list(model.check(corn[held_out])["outside"])
        assert model.check(soil)["outside"].mean() >= 0.95
    assert np.mean(flagged) <= 0.1


@pytest.mark.parametrize("columns", [[10, 40, 70], list(range(100))])
def test_transmittance_for_absorbance_and_a_mark_get_no_number(columns):
    meat = load_tecator()
    known = meat.X[:, columns]
    model, marked = exported(PLS(3), X=known, y=meat.y), known[:5].copy()
    marked[:, 1] = -9999
    assert np.isfinite(model.predict(known)).all()
    for gross in (10**-known, marked):
        with pytest.warns(UserWarning, match="get no prediction"):
            assert np.isnan(model.predict(gross)).all() and model.check(gross)["outside"].all()


@pytest.mark.filterwarnings("ignore:.*far outside")
@pytest.mark.parametrize("is_absorbance", [True, False])
def test_the_other_unit_gets_no_number_even_if_its_values_lie_within_those_of_the_calibration(is_absorbance, tmp_path):
    rng = np.random.default_rng(0)
    soils = rng.uniform(0.25, 0.55, (150, 1)) + np.linspace(0.02, -0.02, 6) + 0.008 * rng.normal(size=(150, 6))
    known, wrong = (soils, 10**-soils) if is_absorbance else (10**-soils, soils)
    model = exported(PLS(3), X=known[:100], y=soils[:100, 0])
    found = model.check(wrong[100:])
    assert (found["t2"] < 25 * found["t2_limit"]).all() and found[["gross", "outside"]].all(axis=None)
    both = np.vstack([known[100:], wrong[100:]])
    assert not model.check(both)["gross"][:50].any() and model.check(both)["gross"][50:].mean() > 0.5
    with pytest.raises(ValueError, match="in place of absorbance"):
        model.adapt(Dataset(both[:56], np.arange(56.0)))
    np.testing.assert_allclose(in_c(compiled([model], tmp_path).m0_predict, both, 1)[0][:, 0], model.predict(both))


def test_q_is_not_shown_where_it_tests_nothing():
    found = exported(PLS(2), X=X[:60, ::10]).check(X[:5, ::10])
    assert found[["q", "q_limit"]].isna().all(axis=None) and found["t2"].notna().all()
