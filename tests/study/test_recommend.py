import json

import numpy as np
import pandas as pd
import pytest
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest, VarianceThreshold, f_regression
from sklearn.preprocessing import FunctionTransformer, Normalizer
from sklearn.svm import SVR
from synthetic import PLAIN, spectra

import bandpick
from bandpick import PLS, SNV, VIP, Advice, Dataset, ExportedModel, FilterBank, load_model, recommend
from bandpick.benchmarking.store import Writer
from bandpick.models import PREPROCESSING
from bandpick.recipes import selectors_of, steps_of
from bandpick.selectors import METHODS

X, Y = spectra(50, 60, bands=(20, 45))
AXIS = 1000.0 + 2 * np.arange(60)
PLANTED = [1040, 1090]


def data(X=X, y=Y, **options):
    return Dataset(X, y, **{"axis": AXIS, "unit": "nm"} | options)


def advise(dataset=None, **options):
    quick = {"sizes": 3, "methods": "exchange", **PLAIN}
    return recommend(dataset or data(), **quick | options)


def rmse(predicted, measured):
    return np.sqrt(np.mean((np.asarray(predicted) - np.asarray(measured)) ** 2))


def finds_the_planted_bands(advice):
    return all(np.abs(advice.bands - band).min() <= 4 for band in PLANTED)


class Failing(VIP):
    def fit(self, X, y, groups=None):
        if 0 in groups:
            raise RuntimeError("no luck")
        return super().fit(X, y, groups=groups)


@pytest.fixture(scope="module")
def advice():
    return advise(sizes=(1, 5, 10), methods="exchange, VIP, fipls", n_runs=8, margin=1)


def test_it_selects_the_fewest_bands_that_do(advice):
    assert (advice.outcome, advice.method, advice.n_bands) == ("select", "Exchange", 5)
    assert finds_the_planted_bands(advice)
    np.testing.assert_array_equal(AXIS[advice.columns], advice.bands)
    np.testing.assert_array_equal(advice.channels, advice.bands)
    assert set(advice.candidates.query("n_bands == 1")["standing"]) == {"worse"}
    assert advice.error_interval[0] < advice.error < advice.error_interval[1]
    assert str(advice).startswith("Select 5 bands")


def test_each_row_is_held_out_once_a_pass_and_the_errors_are_pooled(advice):
    tested = [test for _, test in advice.results.get_splits()]
    assert advice.settings["n_runs"] == len(tested) == 10
    assert sorted(np.concatenate(tested[:5])) == sorted(np.concatenate(tested[5:])) == list(range(50))
    assert set(tested[0]) not in map(set, tested[5:])
    full = [PLS().fit(X[train], Y[train]).predict(X[test]) for train, test in advice.results.get_splits()]
    assert advice.full_error == pytest.approx(rmse(np.concatenate(full), Y[np.concatenate(tested)]))
    first = advice.predictions.set_index("row")
    np.testing.assert_allclose(first.loc[tested[0], "full_spectrum"], full[0])
    mse = advice.results.get_regression_data(method="Exchange", n_features=5).to_numpy().mean()
    assert advice.cost == pytest.approx(np.sqrt(mse) / advice.full_error - 1)


def test_an_interval_method_takes_intervals_of_five(advice):
    for selection in advice.results.get_selection_data(method="FiPLS", n_features=10).iloc[0]:
        assert (np.diff(np.reshape(selection.features, (2, 5))) == 1).all()


def test_the_model_is_fitted_on_all_rows(advice, tmp_path):
    expected = PLS().fit(X[:, advice.columns], Y).predict(X[:, advice.columns])
    for model in (advice.model, advice.pipeline, load_model(advice.write_model(tmp_path / "new" / "model.json"))):
        np.testing.assert_allclose(model.predict(X), expected, atol=1e-9)


def test_the_band_table_counts_the_splits_that_chose_each_region(advice, tmp_path):
    selections = advice.results.get_selection_data(method="Exchange", n_features=5).iloc[0]
    table = pd.read_csv(advice.write_bands(tmp_path / "bands.csv"))
    for row in table.itertuples():
        assert row.chosen == np.mean([np.abs(AXIS[chosen.features] - row.band).min() <= 4 for chosen in selections])
    assert table["chosen"].max() == 1


def test_a_copy_of_a_band_stands_in_for_it_and_nothing_else_does():
    rng = np.random.default_rng(0)
    columns = rng.normal(size=(60, 8))
    columns[:, 6] = columns[:, 1] + rng.normal(0, 0.001, 60)
    frame = pd.DataFrame(columns, columns=list("abcdefgh"))
    found = advise(Dataset(frame, frame.b + frame.d + rng.normal(0, 0.1, 60)), sizes=(2, 20), methods=None)
    stand_ins = dict(zip(found.bands, found.band_table["stand_ins"], strict=True))
    assert stand_ins in ({"b": "g", "d": ""}, {"g": "b", "d": ""})
    assert "FiPLS" not in found.results.methods
    assert "Sizes above 8" in found.notes[0]


def test_too_few_bands_keep_the_full_spectrum():
    found = advise(sizes=1)
    assert (found.outcome, len(found.bands)) == ("keep_full_spectrum", 1)
    assert found.cost_interval[0] > 0.1


def test_a_cost_near_the_margin_is_inconclusive():
    noisy = data(y=Y + np.random.default_rng(0).normal(0, 0.1, 50))
    assert advise(noisy, margin=max(advise(noisy).cost, 0)).headline.startswith(
        "Inconclusive: the best choice is 3 bands, with a 50% chance"
    )


def test_stored_advice_comes_back_whole(advice, tmp_path):
    loaded = Advice.load(advice.store(tmp_path / "study"))
    assert json.dumps(loaded.to_dict(), allow_nan=False) == json.dumps(advice.to_dict())
    pd.testing.assert_frame_equal(loaded.predictions, advice.predictions)
    np.testing.assert_array_equal(loaded.model.predict(X), advice.model.predict(X))


def test_a_store_keeps_its_seed_and_can_be_extended(tmp_path):
    first = advise(random_state=None, store=tmp_path / "study")
    assert Advice.load(tmp_path / "study").to_dict() == first.to_dict()
    longer = advise(random_state=None, store=tmp_path / "study", n_runs=10)
    assert longer.results.to_frame()["seconds"][:5].tolist() == first.results.to_frame()["seconds"].tolist()
    assert advise(random_state=first.settings["random_state"]).to_dict() == first.to_dict()


def test_a_store_without_a_verdict_or_with_a_newer_one_is_refused(tmp_path):
    def annotate(annotation):
        with Writer(tmp_path / "study.bandpick") as writer:
            writer.annotate(annotation)

    advise(store=tmp_path / "study")
    annotate({"advice": {"version": 99}})
    with pytest.raises(ValueError, match="newer bandpick"):
        Advice.load(tmp_path / "study")
    annotate({})
    with pytest.raises(ValueError, match="holds no verdict"):
        Advice.load(tmp_path / "study")


@pytest.mark.parametrize("labels", [[10, 20], ["low", "=high"]])
def test_classes_are_judged_by_their_error_rate(labels, tmp_path):
    y = np.array(labels)[(Y > 1).astype(int)]
    found = Advice.load(advise(data(y=y, classes=True, groups=np.arange(50) // 2 * 7)).store(tmp_path / "study"))
    rows = found.predictions
    assert found.error_name == "error rate"
    assert found.full_error == pytest.approx((rows["full_spectrum"] != y).mean())
    assert found.cost == pytest.approx((rows["predicted"] != y).mean() - found.full_error)
    assert (found.model.predict(X) == y).mean() > 0.85
    assert "percentage points" in str(found)


def test_several_targets_count_alike_whatever_their_units():
    targets = np.column_stack([Y, X[:, 20] - X[:, 10] + np.random.default_rng(0).normal(0, 0.02, 50)])
    plain, scaled = (advise(data(y=targets * units, target_names=["a", "b"])) for units in ([1, 1], [1e-3, 1e4]))
    assert scaled.error == pytest.approx(plain.error)
    assert scaled.mean_error == pytest.approx(1, abs=0.05)
    np.testing.assert_array_equal(scaled.bands, plain.bands)
    own = plain.predictions.query("target == 'b'")
    assert plain.merit.loc[("b", "validation"), "rmse"] == pytest.approx(rmse(own["predicted"], targets[:, 1]))


def test_rows_without_a_target_are_counted_and_left_out():
    found = advise(data(y=np.where(np.arange(50) < 7, np.nan, Y)))
    assert "7 of the 50 rows lack a target and were left out of the validation." in " ".join(found.notes)
    assert "learn from the spectra of 7 of them" in " ".join(found.notes)
    assert found.predictions["id"].tolist() == list(range(8, 51))


def test_a_fixed_test_set_plays_no_part_until_the_end():
    found = advise(data(test=np.arange(40, 50)), preprocessing="msc")
    assert found.candidates.equals(advise(data(X[:40], Y[:40]), preprocessing="msc").candidates)
    assert found.test_error == pytest.approx(rmse(found.model.predict(X[40:]), Y[40:]))
    corrected = bandpick.MSC().fit(X[:40]).transform(X)
    assert found.full_test_error == pytest.approx(
        rmse(PLS().fit(corrected[:40], Y[:40]).predict(corrected[40:]), Y[40:])
    )


def test_a_gross_outlier_is_pointed_out():
    assert "One sample makes" in str(advise(data(y=Y + 2 * (np.arange(50) == 3))))


@pytest.mark.parametrize(("preprocessing", "count"), [("d1:5", 5), ("smooth", 11), ("snv", 60), ("detrend,d2", 60)])
def test_the_raw_channels_are_enough_to_predict(preprocessing, count):
    found = advise(sizes=1, preprocessing=preprocessing)
    assert len(found.channels) == count
    assert "Because of its preprocessing" in found.verdict[0]
    measured = pd.DataFrame(X, columns=AXIS)[found.channels]
    np.testing.assert_allclose(found.model.predict(measured), found.pipeline.predict(X), atol=1e-9)


@pytest.mark.parametrize(
    ("step", "reach"),
    [
        (FunctionTransformer(np.cbrt), 0),
        (FunctionTransformer(np.gradient, kw_args={"axis": 1}), 2),
        (Normalizer("max"), None),
    ],
)
def test_a_foreign_step_is_named_and_its_channels_are_found_by_trial(step, reach, tmp_path):
    with pytest.warns(UserWarning, match=f"{type(step).__name__} cannot be exported"):
        found = advise(sizes=1, preprocessing=step)
    assert set(found.channels) == (set(AXIS) if reach is None else {found.bands[0] - reach, found.bands[0] + reach})
    assert found.model.predict(X).shape == (50,)
    with pytest.raises(ValueError, match="cannot be exported"):
        found.write_model(tmp_path / "model.json")


@pytest.mark.filterwarnings("ignore:VarianceThreshold cannot be exported")
def test_bands_stay_on_the_axis_when_a_step_drops_columns():
    found = advise(data(X * (np.arange(60) >= 10)), preprocessing=VarianceThreshold())
    assert finds_the_planted_bands(found)
    np.testing.assert_array_equal(found.channels, found.bands)


@pytest.mark.parametrize(
    "method", [(SelectKBest(f_regression), "F test"), VIP(pls=PLSRegression(2))], ids=["SelectKBest", "PLSRegression"]
)
def test_other_selectors_and_models_can_win_and_be_exported(method):
    found = advise(methods=method)
    assert isinstance(found.model, ExportedModel)
    np.testing.assert_allclose(found.model.predict(X), found.pipeline.predict(X), atol=1e-9)


def test_a_device_is_validated_against_the_real_full_spectrum():
    real, quiet, noisy = advise(), advise(fwhm=6), advise(fwhm=6, noise=0.05, tolerances=0, spectra="light")
    assert quiet.full_error == noisy.full_error == real.full_error
    assert finds_the_planted_bands(quiet)
    assert quiet.results.get_meta()["axis"][[0, -1]].tolist() == [1006, 1112]
    assert noisy.outcome == "keep_full_spectrum" and noisy.headline.startswith("The device falls short")
    fresh, truth = spectra(2000, 60, bands=(20, 45), seed=1)
    readings = FilterBank(6, noisy.bands, AXIS).fit_transform(fresh)
    readings += np.random.default_rng(0).normal(0, 0.05, readings.shape)
    assert noisy.error_interval[0] < rmse(noisy.model.predict_readings(readings), truth) < noisy.error_interval[1]


def test_filters_come_from_a_catalogue():
    catalogue = {"centres": [1091, 1020, 1039, 1070], "fwhm": [5, 10, 6, 10]}
    found = advise(data(X[:, ::-1], axis=AXIS[::-1]), sizes=2, **catalogue)
    assert found.model.filters.to_numpy().tolist() == [[1091, 5], [1039, 6]]
    assert found.channels_text == "1100-1082, 1048-1030 nm"


def test_a_candidate_that_fails_in_any_split_is_left_out():
    grouped = data(groups=np.arange(50))
    with pytest.warns(UserWarning, match="no luck"):
        found = advise(grouped, methods=[Failing(), "exchange"])
    assert found.candidates["standing"].tolist()[1] == "failed"
    assert "Failing with 3 bands failed" in str(found)
    json.dumps(found.to_dict(), allow_nan=False)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"methods": Failing()}, "Every candidate failed.*no luck"),
        ({"model": PLSRegression(61)}, "The full spectrum failed.*n_components"),
    ],
)
def test_a_study_stops_as_soon_as_it_can_give_no_verdict(options, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        advise(data(groups=np.arange(50)), store=tmp_path / "study", **options)
    tasks = bandpick.load_data_handler(tmp_path / "study").to_frame(baselines=True)
    assert (tasks["status"] == "failed").sum() == 1
    assert set(tasks.query("run > 1")["status"]) == {"pending"}


def test_every_selector_and_step_has_a_name():
    found = selectors_of([name.lower() for name in METHODS]).values()
    assert [type(selector) for selector in found] == [getattr(bandpick, name) for name in METHODS]
    assert len({repr(step) for step in steps_of(list(PREPROCESSING), "steps")}) == len(PREPROCESSING)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dataset": data(y=X[:, :2]), "model": SVR()}, "SVR predicts only one target"),
        ({"dataset": data(y=None)}, "has no target"),
        ({"dataset": data(groups=np.arange(50) // 25)}, "at least 3 groups"),
        ({"sizes": 61}, "from 1 to 60"),
        ({"sizes": []}, "sizes is empty"),
        ({"sizes": "few"}, "whole number"),
        ({"methods": "lassie"}, "no method 'lassie'.*Exchange"),
        ({"margin": 10}, "give 0.1"),
        ({"margin": -0.1}, "margin"),
        ({"n_runs": 0}, "n_runs"),
        ({"preprocessing": "snv:3"}, "no preprocessing"),
        ({"preprocessing": "d1:8"}, "odd"),
        ({"preprocessing": [SNV(), PCA(5)]}, "no place on the axis"),
        ({"preprocessing": FilterBank(5)}, "as fwhm"),
        ({"preprocessing": SelectKBest(f_regression), "fgroups": AXIS // 20, "methods": None}, "must not drop"),
        ({"noise": 0.1}, "as `fwhm`"),
        ({"fwhm": 100}, "do not fit"),
        ({"fwhm": [5, 6], "centres": [1050, 1050]}, "same centre"),
        ({"dataset": data(axis=None), "fwhm": 5}, "need an axis"),
    ],
)
def test_mistakes_are_named_before_any_work(options, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        advise(**options, store=tmp_path / "study")
    assert not list(tmp_path.iterdir())


def test_corn_moisture_needs_its_two_water_bands(tidy):
    spectra, others = tidy("corn_m5")
    found = advise(Dataset(spectra, others["moisture"]), sizes=(2, 5, 10), methods="exchange, vip", n_runs=10)
    assert (found.outcome, found.bands.tolist()) == ("select", [1908, 2108])
