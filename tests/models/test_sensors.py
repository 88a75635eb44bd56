import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone

from bandpick import Dataset, Detrend, FilterBank, SavitzkyGolay
from bandpick.models.sensors import SENSORS, filter_bank, holds_absorbances, sensor_bank, sensor_table, spacing_notes

AXIS = np.arange(400.0, 2501, 2)
WITH_GAP = AXIS[(AXIS <= 1350) | (AXIS >= 1450)]
FINE = np.arange(420.0, 760)
CURVES = pd.DataFrame({name: 0.5 ** ((FINE - at) ** 2 / 100) for name, at in [("blue", 475), ("red", 668)]}, FINE)


def spectra(nanometres, axis=None, unit="nm"):
    X = [np.sin(nanometres / 50), nanometres / 1000]
    return Dataset(X, None, axis=nanometres if axis is None else axis, unit=unit)


def readings(sensor, dataset):
    bank, notes = sensor_bank(sensor, dataset)
    return clone(bank).fit_transform(dataset.X), bank, " ".join(notes)


@pytest.mark.parametrize("name", SENSORS)
def test_every_sensor_has_a_source_and_reads_a_ramp_at_its_centres(name):
    table = SENSORS[name].sort_values("centre")
    values, bank, notes = readings(f"{name}:all", spectra(np.arange(-100.0, 2600)))
    np.testing.assert_allclose(values[1], table["centre"] / 1000, rtol=1e-6)
    assert (bank.band_names, notes) == (table["band"].tolist(), "")
    assert table["source"].str.len().min() > 20


def test_names_are_forgiving_and_the_catalogue_cannot_be_changed():
    for name in ("sentinel2", "SENTINEL_2 msi", "landsat-9", "micasense-rededge", "as7265X"):
        assert name in SENSORS
    table = SENSORS["AS7341"]
    table.loc[0, "centre"] = 0
    assert SENSORS["AS7341"].loc[0, "centre"] == 415
    with pytest.raises(TypeError):
        SENSORS["mine"] = None


def test_bands_off_the_axis_or_in_a_gap_are_left_out_and_named():
    _, bank, notes = readings("sentinel-2:all", spectra(WITH_GAP[WITH_GAP >= 500]))
    assert bank.band_names == ["B3", "B4", "B5", "B6", "B7", "B8", "B8A", "B9", "B11", "B12"]
    assert "B1 (442.7 nm), B2 (492.4 nm) and B10 (1375 nm)" in notes
    assert "A (12%)" in readings("as7265x", spectra(AXIS))[2]
    assert "interpolated: red_edge" in readings("rededge", spectra(np.arange(390.0, 1000, 20)))[2]


@pytest.mark.parametrize(
    ("axis", "unit", "centre"),
    [(AXIS / 1000, "um", 0.475), (AXIS / 1000, None, 0.475), (1e7 / AXIS, "cm-1", 21052.6), (AXIS, None, 475)],
)
def test_the_unit_of_the_axis_changes_the_centres_but_no_reading(axis, unit, centre):
    expected = FilterBank([20, 20, 10, 10, 40], [475, 560, 668, 717, 840], AXIS).fit_transform(spectra(AXIS).X)
    values, bank, notes = readings("rededge", spectra(AXIS, axis, unit))
    order = [bank.band_names.index(name) for name in SENSORS["rededge"]["band"]]
    np.testing.assert_allclose(values[:, order], expected, atol=1e-9)
    assert bank.centres[order[0]] == centre
    assert bank.fwhm[order[0]] == pytest.approx(centre * 20 / 475, rel=1e-3)
    assert ("taken to be" in notes) == (unit is None)


def test_a_sensors_own_readings_are_not_filtered_again():
    dataset = spectra(SENSORS["as7265x"]["centre"].to_numpy()[1:])
    bank, notes = sensor_bank("as7265x", dataset)
    np.testing.assert_array_equal(bank.fit_transform(dataset.X), dataset.X)
    assert len(notes) == 2
    assert "A (410 nm)" in notes[1]


@given(st.integers(0, 1000))
def test_a_response_curve_equals_numerical_integration(seed):
    rng = np.random.default_rng(seed)
    axis, positions = rng.permutation(np.arange(400, 700, 7) + rng.uniform(0, 3, 43)), rng.uniform(450, 650, 9)
    spectrum, response = rng.normal(size=43), rng.uniform(size=9)
    values = readings(pd.DataFrame({"wavelength": positions, "a": response}), Dataset([spectrum], None, axis=axis))[0]
    fine = np.linspace(positions.min(), positions.max(), 20001)
    weight = np.interp(fine, np.sort(positions), response[positions.argsort()])
    signal = np.interp(fine, np.sort(axis), spectrum[axis.argsort()])
    assert values[0, 0] == pytest.approx(np.trapezoid(weight * signal) / np.trapezoid(weight), abs=1e-4)


@pytest.mark.parametrize("as_file", [False, True])
@pytest.mark.parametrize(
    "table",
    [
        CURVES.rename_axis("Wavelength (nm)").reset_index(),
        CURVES.set_axis(FINE / 1000).rename_axis("SR_WL").reset_index().iloc[::-1],
        CURVES.where(CURVES > 1e-6).rename_axis("nm").reset_index(),
        CURVES.T.rename_axis("band").reset_index(),
        pd.DataFrame({"band": ["red", "blue"], "centre": [668, 475], "fwhm": 20}),
        pd.DataFrame({"Name": ["blue", "red"], "Central wavelength (µm)": [0.475, 0.668], "Bandwidth (nm)": 20}),
    ],
)
def test_tables_in_every_layout_give_the_same_bands(table, as_file, tmp_path):
    if as_file:
        table.to_csv(tmp_path / "sensor.csv", index=False, sep=";", decimal=",")
    values, bank, _ = readings(tmp_path / "sensor.csv" if as_file else table, spectra(AXIS))
    assert bank.band_names == ["blue", "red"]
    np.testing.assert_allclose([bank.centres, bank.fwhm], [[475, 668], [20, 20]], atol=0.01)
    np.testing.assert_allclose(values, FilterBank(20, [475, 668], AXIS).fit_transform(spectra(AXIS).X), atol=1e-3)


def test_curves_that_the_spectra_miss_are_left_out():
    assert readings(CURVES, spectra(AXIS[AXIS > 475]))[1].band_names == ["red"]
    assert readings(CURVES, spectra(AXIS[(AXIS < 660) | (AXIS > 690)]))[1].band_names == ["blue"]


def test_bands_with_one_centre_get_distinct_labels():
    table = pd.DataFrame({"band": list("abc"), "centre": 600, "fwhm": [10, 50, 100]})
    values, bank, _ = readings(table, spectra(AXIS))
    assert len(set(bank.centres)) == 3
    np.testing.assert_allclose(values[1], 0.6)


@pytest.mark.parametrize(
    ("sensor", "dataset", "message"),
    [
        ("sentinel-3", spectra(AXIS), "neither a file nor a known sensor.*AS7341"),
        ("as7341", spectra(AXIS[AXIS > 1000]), "cover none of the bands of AS7341"),
        ("landsat8", spectra(np.arange(810.548, 1900, 3.86), unit=None), "give the data set its unit"),
        ("landsat8", spectra(AXIS, unit="ppm"), "axis in ppm"),
        ("landsat8", spectra(AXIS - 420, unit="cm-1"), "no wavelength"),
        ("landsat8", Dataset(np.eye(3), None), "its wavelengths"),
        (CURVES.reset_index(drop=True), spectra(AXIS), "no wavelengths"),
        (CURVES - 1, spectra(AXIS), "'blue' has no positive response"),
        (pd.DataFrame({"centre": [500, "n/a"], "fwhm": 5}), spectra(AXIS), "'n/a', not a number"),
        (pd.DataFrame({"centre": [500], "fwhm": [None]}), spectra(AXIS), "'500' needs a positive"),
        (pd.DataFrame({"band": "a", "centre": [500, 600], "fwhm": 5}), spectra(AXIS), "called 'a'"),
    ],
)
def test_bad_sensors_are_named(sensor, dataset, message):
    with pytest.raises(ValueError, match=message):
        sensor_bank(sensor, dataset)


@pytest.mark.parametrize(
    ("axis", "settings", "message"),
    [
        (WITH_GAP, (10, [1330, 1400, 1470]), "filter at 1400 lies in a gap.*between 1350 and 1450"),
        (np.linspace(1, 1.09, 10), (10, [1.02, 1.05]), "10 wide, such as that at 1.02, do not fit"),
        (np.linspace(1, 1.09, 10), (10,), "10 wide do not fit"),
        (AXIS, (10, [500, 500]), "same centre"),
    ],
)
def test_filters_that_cannot_be_simulated_are_refused(axis, settings, message):
    with pytest.raises(ValueError, match=message):
        filter_bank(spectra(axis), *settings)


def test_no_filter_is_offered_within_a_width_of_an_end_or_a_gap():
    bank, notes = filter_bank(spectra(WITH_GAP), 10)
    np.testing.assert_array_equal(bank.centres, np.r_[410:1341:2, 1460:2491:2])
    assert notes == []


def test_flattering_or_meaningless_settings_are_noted():
    assert "400 (50%) and 1350 (50%)" in filter_bank(spectra(WITH_GAP), 10, [400, 900, 1350])[1][0]
    assert "from 20 to 200" in spacing_notes(np.array([500, 520, 720]), [SavitzkyGolay(3, 1, 1)])[0]
    assert spacing_notes(np.array([500, 520, 540]), [Detrend()]) == []


@pytest.mark.parametrize(
    ("name", "unused"),
    [("sentinel2", {"B9", "B10"}), ("s2c", {"B9", "B10"}), ("landsat8", {"B8", "B9"}), ("rededge-p", {"pan"})],
)
def test_cirrus_water_vapour_and_panchromatic_bands_are_left_out_unless_asked_for(name, unused):
    dataset, bands = spectra(np.arange(300.0, 2600)), set(SENSORS[name]["band"])
    _, bank, notes = readings(name, dataset)
    assert set(bank.band_names) == bands - unused
    assert all(band in notes for band in unused)
    for asked in (f"{name}:all", SENSORS[name]):
        assert set(readings(asked, dataset)[1].band_names) == bands
    own = spectra(np.sort(SENSORS[name]["centre"].to_numpy()))
    values, bank, _ = readings(name, own)
    np.testing.assert_array_equal(values, own.X[:, np.isin(own.axis, bank.centres)])
    assert set(bank.band_names) == bands - unused


def test_absorbances_are_told_from_reflectances_and_counts():
    absorbance = np.array([0.2 + AXIS / 1e4 + np.exp(-(((AXIS - 1450) / 40) ** 2)) * depth for depth in (0.3, 0.5)])
    assert holds_absorbances(absorbance) and holds_absorbances(absorbance + 2)
    assert not any(holds_absorbances(scale * 10**-absorbance) for scale in (1, 100, 1e4))


def test_the_table_of_a_sensor_stands_in_for_its_file(tmp_path):
    path = tmp_path / "camera.csv"
    path.write_text("band,centre,fwhm\nred,650,20\nnir,840,40\n")
    table = sensor_table(path)
    path.unlink()
    bank = sensor_bank(table, spectra(AXIS))[0]
    assert (list(bank.band_names), list(bank.centres), list(bank.fwhm)) == (["red", "nir"], [650, 840], [20, 40])
    assert "camera.csv" in repr(bank) and sensor_table("AS-7341") == sensor_table("as7341") in list(SENSORS)
