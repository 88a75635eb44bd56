import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from bandpick import Advice, Dataset, load_model, recommend
from bandpick.cli._main import main

AXIS = np.arange(1000.0, 1240, 4)
QUICK = {"methods": "taughtsearch", "validation": "given", "n_runs": 5, "random_state": 0, "verbose": False}
PLAIN = QUICK | {"methods": "exchange", "model": "pls", "reference": "same"}
TOLERANCES = {"centre": 1, "width": 0, "gain": 0.005, "offset": 0}


def peak(centre, width=12):
    return np.exp(-0.5 * ((AXIS - centre) / width) ** 2)


def samples(n, seed):
    """The target shows exactly in a faint peak, and with some error in a strong one."""
    rng = np.random.default_rng(seed)
    y = rng.normal(10, 1, (n, 1))
    X = 1 + 0.002 * y * peak(1060) + 0.03 * (y + rng.normal(0, 0.3, (n, 1))) * peak(1170)
    return Dataset(X + rng.normal(0, 0.02, (n, 1)) + rng.normal(0, 5e-5, X.shape), y.ravel(), axis=AXIS, unit="nm")


KNOWN, NEW = samples(60, 0), samples(100, 1)


def rmse(errors):
    return np.sqrt(np.mean(np.square(errors)))


def on_units(model, zeroed):
    """The RMSE over units that are simulated by integration."""
    rng, errors = np.random.default_rng(0), []
    for _ in range(60):
        centres = rng.normal(model.filters["centre"], TOLERANCES["centre"])
        response = 0.5 ** ((2 * (AXIS - centres[:, None]) / 16) ** 2)
        readings = -np.log10(10**-NEW.X @ response.T / response.sum(axis=1))
        readings += rng.normal(0, 1e-4, readings.shape)  # the typical noise for spectra of this size
        own = model._program.run(readings * rng.normal(1, TOLERANCES["gain"], len(centres))).prediction[:, 0] - NEW.y
        own = rng.permutation(own)
        errors.append(own[zeroed:] - (own[:zeroed].mean() if zeroed else 0))
    return rmse(errors)


@pytest.fixture(scope="module")
def designs():
    settings = {"ideal": {"tolerances": 0}, "unzeroed": {"zeroed": 0}, "zeroed": {}}
    common = QUICK | {"fwhm": 16, "tolerances": TOLERANCES}
    return {name: recommend(KNOWN, 2, **common | own) for name, own in settings.items()}


def test_designed_filters_keep_their_promise_on_real_units_and_those_of_an_ideal_device_do_not(designs):
    ideal, unzeroed, zeroed = designs.values()
    assert on_units(ideal.model, 0) > 10 * ideal.error and "ideal device" in str(ideal)
    assert on_units(unzeroed.model, 0) == pytest.approx(unzeroed.error, rel=0.2)
    assert on_units(unzeroed.model, 0) < 0.2 * on_units(ideal.model, 0)
    assert on_units(zeroed.model, 5) == pytest.approx(zeroed.error, rel=0.2)
    assert zeroed.error < unzeroed.error


def test_the_costs_of_the_tolerances_survive_the_store_and_show_in_the_report(designs, tmp_path):
    advice = Advice.load(designs["zeroed"].store(tmp_path / "study"))
    errors = advice.tolerance_errors
    assert errors.index.tolist() == ["none", "centre", "gain", "noise", "all"]
    assert errors["unzeroed"].iloc[1:4].idxmax() == "gain"
    assert errors.loc["all", "unzeroed"] == pytest.approx(on_units(advice.model, 0), rel=0.25)
    assert advice.to_dict() == designs["zeroed"].to_dict()
    assert "centre (1 nm) and gain (0.5%)" in (text := " ".join(advice.verdict)) and "must be zeroed on 5" in text
    assert "What the tolerances cost" in advice.write_report(tmp_path / "report.html").read_text()


def test_the_exported_model_averages_light_accepts_real_units_and_asks_for_zeroing(designs, tmp_path):
    advice = designs["zeroed"]
    model = load_model(advice.write_model(tmp_path / "model.json"))
    assert advice.settings["spectra"] == "absorbance"
    np.testing.assert_allclose(model.predict(NEW), advice.pipeline.predict(NEW.X))
    readings = model._program.inputs(NEW.X[:, model.document["channels"]])
    check = model.check(readings * np.random.default_rng(0).normal(1, 0.005, readings.shape), readings=True)
    assert (check["t2"] > check["t2_limit"]).mean() < 0.1
    assert "zeroed on 5 samples" in model.write_c(tmp_path / "model.c").read_text()


def test_the_default_device_is_typical_and_units_that_tell_classes_are_not_zeroed():
    advice = recommend(Dataset(KNOWN.X, np.where(KNOWN.y > 10, "high", "low"), axis=AXIS), 2, fwhm=16, **PLAIN)
    typical = {"centre": "5%", "width": "5%", "gain": 0.005, "offset": 0.001}
    assert [advice.settings[name] for name in ("tolerances", "noise", "zeroed")] == [typical, 0.0001, 0]
    assert advice.tolerance_errors["zeroed"].isna().all() and "zero" not in str(advice)


def test_zeroing_removes_the_bias_of_a_curved_model():
    curved = Dataset(KNOWN.X, np.c_[np.exp(KNOWN.y / 2), KNOWN.y], axis=AXIS)
    tolerances = {"centre": 0, "width": 0, "gain": 0, "offset": 0.003}
    errors = recommend(curved, 3, fwhm=16, tolerances=tolerances, **QUICK).tolerance_errors
    assert errors.loc["offset", "unzeroed"] > 3 * errors.loc["offset", "zeroed"]
    assert errors.loc["offset", "zeroed"] < 1.5 * errors.loc["none", "zeroed"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"tolerances": {"gain": 0.01}}, "`tolerances` describes a filter device"),
        ({"zeroed": 3}, "`zeroed` describes a filter device"),
        ({"fwhm": 16, "zeroed": -1}, "`zeroed` must be a whole number"),
        ({"standards": KNOWN}, "`standards` must be two data sets"),
    ],
)
def test_settings_that_cannot_apply_are_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        recommend(KNOWN, 2, **PLAIN | settings)


def elsewhere(dataset, seed):
    """Another instrument has a drifting artefact on the faint peak."""
    sizes = np.random.default_rng(seed).normal(0.02, 0.005, (len(dataset.X), 1))
    return Dataset(dataset.X + sizes * peak(1060), dataset.y, "other", axis=AXIS, unit="nm")


def test_standards_select_bands_that_carry_over():
    first, there = samples(10, 2), elsewhere(NEW, 0)
    plain, advice = (recommend(KNOWN, 2, standards=one, **QUICK) for one in (None, (first, elsewhere(first, 1))))
    assert "for this spectrometer only" in " ".join(plain.verdict) and "On 10 standards" in " ".join(advice.verdict)
    assert rmse(plain.pipeline.predict(there.X) - NEW.y) > 5
    assert advice.transfer["without_standards"] > 5 > 0.3 > advice.transfer["difference"]
    for model in (advice.model, advice.full_model):
        assert max(rmse(model.predict(dataset) - NEW.y) for dataset in (NEW, there)) < 0.4
        assert model.check(there)["outside"].mean() < 0.2


def test_two_instruments_as_batches_get_figures_for_each():
    other = elsewhere(samples(40, 3), 0)
    both = Dataset(np.vstack([KNOWN.X, other.X]), np.r_[KNOWN.y, other.y], axis=AXIS, batches=[*"a" * 60, *"b" * 40])
    assert recommend(both, 2, **PLAIN).merit_by_batch.index.tolist() == ["a", "b"]


def test_the_command_line_takes_a_device_and_standards_and_its_settings_repeat_the_study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame(KNOWN.X, columns=AXIS).assign(fat=KNOWN.y).to_csv("known.csv", index=False)
    for name, dataset in {"a": samples(4, 2), "b": elsewhere(samples(4, 2), 0)}.items():
        pd.DataFrame(dataset.X, [*"wxyz"], AXIS).sample(frac=1, random_state=ord(name)).to_csv(
            f"{name}.csv", index_label="id"
        )
    command = (
        "run known.csv --target fat --out study --sizes 2 --runs 5 --methods exchange --model pls --reference same "
        "--fwhm 16 --tolerances centre=1,gain=1% --zeroed 3 --spectra light --standards a.csv b.csv --json --quiet"
    )
    result = CliRunner().invoke(main, command.split())
    assert result.exit_code == 0, result.output
    printed, advice = json.loads(result.stdout), Advice.load("study/results.bandpick")
    settings = printed["settings"]
    assert (settings["tolerances"]["gain"], settings["zeroed"], settings["spectra"]) == (0.01, 3, "light")
    again = recommend(advice.dataset, **settings, verbose=False)
    assert (again.error, again.transfer) == (advice.error, printed["transfer"])
