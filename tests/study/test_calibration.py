"""Figures of merit, outliers, batches and sensors, as a study gives them."""

import numpy as np
import pytest
from synthetic import PLAIN, spectra

from bandpick import Advice, Dataset, Exchange, read_dataset, recommend
from bandpick.validation import ValidationDesign

X, Y = spectra(72, 40, bands=(10, 29), noise=0.005)
AXIS = 400.0 + 15 * np.arange(40)
IDS = np.array([f"s{row}" for row in range(72)])


def advise(X=X, y=Y, rows=None, **options):
    dataset = X if isinstance(X, Dataset) else Dataset(X, y, axis=AXIS, unit="nm", ids=IDS, **rows or {})
    return recommend(dataset, **{"sizes": 4, "methods": "exchange", **PLAIN} | options)


def test_merit_is_that_of_each_set_and_a_biased_test_set_is_pointed_out(tmp_path):
    is_test = np.arange(72) >= 50
    y = Y + 0.3 * is_test
    advice = Advice.load(advise(y=y, rows={"test": is_test}).store(tmp_path / "study"))
    residuals = {
        "calibration": (advice.model.predict(X) - y)[~is_test],
        "validation": advice.predictions["predicted"] - y[~is_test],
        "test": (advice.model.predict(X) - y)[is_test],
    }
    assert list(advice.merit.index) == list(residuals)
    assert list(advice.merit.columns) == ["n", "rmse", "bias", "sep", "slope", "r2", "rpd", "rpiq"]
    for name, errors in residuals.items():
        by_hand = len(errors), np.sqrt(np.mean(errors**2)), np.mean(errors), np.std(errors, ddof=1)
        assert list(advice.merit.loc[name, ["n", "rmse", "bias", "sep"]]) == pytest.approx(by_hand, abs=1e-9)
    assert "worse than expected" in " ".join(advice.verdict)
    assert "test bias (predicted minus measured) is significant" in advice.notes[0]
    assert advice.n_components == advice.to_dict()["n_components"] > 0


def test_several_targets_and_classes_have_their_own_tables():
    several = advise(y=np.column_stack([Y, X[:, 5]])).merit
    assert list(several.index) == [(f"target {n}", rows) for n in (1, 2) for rows in ("calibration", "validation")]
    advice = advise(y=np.where(Y > 1.2, "high", "low"))
    assert list(advice.merit.columns) == ["n", "accuracy", "balanced_accuracy", "f1_macro", "kappa"]
    high = advice.predictions.query("measured == 'high'")
    assert list(advice.merit_by_class.loc["high", ["recall", "n"]]) == pytest.approx(
        [(high["predicted"] == "high").mean(), len(high)]
    )


def test_outliers_are_named_and_left_out_only_when_asked():
    y = Y + 0.6 * (IDS == "s7")
    advice = advise(y=y)
    assert list(advice.outliers.iloc[0][["id", "row", "kind"]]) == ["s7", 7, "reference"]
    assert any("s7" in note and "kept" in note for note in advice.notes)
    assert len(advice.dataset.X) == 72
    without = advise(y=y, exclude="s7")
    assert "s7" not in without.dataset.ids
    assert without.settings["exclude"] == ["s7"]
    assert without.error < 0.7 * advice.error


def test_a_reference_value_with_a_slipped_decimal_point_is_named():
    advice = advise(y=np.where(IDS == "s3", 100 * Y, Y))
    assert any("far outside the others" in note and "s3" in note for note in advice.notes[:3])


@pytest.mark.parametrize("kind", ["batches", "groups"])
def test_a_few_years_are_left_out_one_at_a_time(kind, tmp_path):
    years = 2020 + np.arange(72) % 4
    advice = Advice.load(advise(y=Y + 0.2 * (years == 2022), rows={kind: years}).store(tmp_path / "study"))
    assert [set(years[test]) for _, test in advice.results.get_splits()] == [{2020}, {2021}, {2022}, {2023}]
    assert advice.merit_by_batch.loc[2022, "bias"] == pytest.approx(-0.2, abs=0.04)
    at_random = advise(y=Y + 0.2 * (years == 2022))
    assert np.ptp(advice.error_interval) > 2 * np.ptp(at_random.error_interval)


def test_selection_prefers_a_band_that_carries_over_between_batches():
    rng, years = np.random.default_rng(0), np.repeat(np.arange(4), 18)
    level = np.array([0.0, 3, 1, 2])[years]
    y = level + rng.normal(0, 0.05, 72)
    # Four columns mark the years, which predicts well within them, and one measures the target with some noise.
    table = np.column_stack([np.eye(4)[years] + rng.normal(0, 0.01, (72, 4)), y + rng.normal(0, 0.5, 72)])
    assert 4 not in advise(Dataset(table, y), sizes=3, methods=Exchange()).columns
    assert 4 in advise(Dataset(table, y, batches=years), sizes=3, methods=Exchange()).columns


@pytest.mark.parametrize("groups", [None, np.arange(72) // 3, np.arange(72) % 24], ids=["none", "nested", "crossed"])
def test_no_batch_and_no_sample_is_on_both_sides(groups):
    batches = np.arange(72) // 24
    splits = ValidationDesign(len(X), groups, batches).outer_folds(X, Y, 5, 0)
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(72))
    for train, test in splits:
        assert len(set(batches[test])) == 1
        assert batches[test[0]] not in batches[train]
        assert groups is None or not np.isin(groups[test], groups[train]).any()
    assert not advise(rows={"batches": batches, "groups": groups}).results.failures


def test_one_batch_is_refused():
    with pytest.raises(ValueError, match="one batch"):
        advise(rows={"batches": np.zeros(72)})


def test_a_sensor_is_judged_whole_and_band_by_band(tmp_path):
    advice = Advice.load(advise(sensor="AS7265x", noise=0.001).store(tmp_path / "study"))
    assert advice.baselines.set_index("method").loc["whole sensor", "n_bands"] == 18
    assert np.abs(advice.bands - AXIS[10]).min() <= 15
    assert list(advice.model.filters["centre"]) == list(advice.bands)
    assert "all its 18" in " ".join(advice.verdict)


def test_the_bias_of_the_wheat_test_set_is_in_the_verdict(real_data):
    wheat = read_dataset(real_data / "data" / "wheat_kernels.csv", target="protein", test="split=test")
    advice = advise(wheat, sizes=10)
    bias = np.mean(advice.model.predict(wheat.X[wheat.test]) - wheat.y[wheat.test])
    assert f"is significant, at {bias:.3f}" in " ".join(advice.notes[:3])


def test_the_faulty_tablets_are_named(real_data):
    advice = advise(read_dataset(real_data / "data" / "tablets.csv", target="assay"), methods="covsel", sizes=10)
    assert {"300", "496", "126"} <= set(advice.outliers["id"].astype(str))
