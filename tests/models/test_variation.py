import numpy as np
import pandas as pd
import pytest

from bandpick import Dataset, FilterBank
from bandpick.models.variation import Readings, Standards, Units, checked_tolerances, paired_tables, typical_device

AXIS = np.arange(1000.0, 1200)
CENTRES = np.array([1060.0, 1100, 1120])
X = 0.3 + np.array([[0.5], [1.0]]) * np.exp(-(((AXIS - 1100) / 25) ** 2))
IDEAL = checked_tolerances(0)


def integrated(centres, widths, absorbance):
    response = 0.5 ** ((2 * (AXIS - centres[:, None]) / widths[:, None]) ** 2)
    passed = (10**-X if absorbance else X) @ response.T / response.sum(axis=1)
    return -np.log10(passed) if absorbance else passed


def units(absorbance=True, noise=0.0, zeroed=0, axis=AXIS, **tolerances):
    return Units(FilterBank(20, CENTRES, axis, absorbance).fit(X), IDEAL | tolerances, noise, zeroed)


def test_filters_average_light_and_not_absorbance():
    readings, widths = units().bank.transform(X), np.full(3, 20.0)
    np.testing.assert_allclose(readings, integrated(CENTRES, widths, True), atol=1e-3)
    assert np.abs(readings - integrated(CENTRES, widths, False)).max() > 0.02


@pytest.mark.parametrize("absorbance", [False, True])
@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(("shift", "widening"), [(2, 0), (-1, 0), (0, 0.5)])
def test_a_moved_or_widened_filter_reads_what_integration_gives(absorbance, order, shift, widening):
    simulated = units(absorbance, axis=AXIS[::order])
    errors = np.array([shift, widening, 0.01, 0.2])[:, None, None] * np.ones((1, 3))
    change = (simulated._read(X[:, ::order], errors) - 0.2) / 1.01 - simulated.bank.transform(X[:, ::order])
    nominal, widths = integrated(CENTRES, np.full(3, 20.0), absorbance), np.full(3, 20.0 + widening)
    expected = integrated(CENTRES + shift, widths, absorbance) - nominal
    np.testing.assert_allclose(change, expected, atol=0.03 * np.abs(expected).max())


@pytest.mark.parametrize(
    ("settings", "expected"),
    [({"centre": 2}, 0.02), ({"centre": "5%"}, 0.01), ({"gain": 0.01}, CENTRES / 1e4), ({"offset": 0.3}, 0.3)],
)
def test_readings_of_a_ramp_spread_as_the_tolerances_say(settings, expected):
    ramp, rng = np.tile(AXIS / 100, (2000, 1)), np.random.default_rng(0)
    for readings in (
        units(False, **settings).for_fit(ramp, rng),
        units(False, **settings).for_test(ramp, ramp, rng)[0],
    ):
        np.testing.assert_allclose(readings.std(axis=0), expected, rtol=0.06)
        assert abs(np.corrcoef(readings.T)[0, 1]) < 0.08


def test_a_unit_is_zeroed_on_its_own_readings_of_known_samples():
    rng, levels = np.random.default_rng(0), np.linspace(0, 1, 250)
    flat = levels[:, None] * np.ones(len(AXIS))
    read = units(False, zeroed=3, offset=1).for_test(flat, flat[::10], rng)
    assert read.values[:250, 0].std() > 0.7
    np.testing.assert_allclose(read.zeroed(read.values[:, :2], np.c_[levels, levels][::10]).T, [levels] * 2, atol=1e-9)
    by_hand = Readings(np.empty(0), np.array([[0, 1]])).zeroed(np.array([10.0, 2, 5]), np.array([1.0, 2]))
    assert by_hand.tolist() == [8]


def test_tolerances_have_one_form_and_typical_values_fill_the_rest():
    given = checked_tolerances("gain=1%, Center=2,width=2.5%")
    assert given == checked_tolerances(given) == {"centre": 2, "width": "2.5%", "gain": 0.01}
    assert typical_device(np.full((2, 2), 30), {"gain": 0}, None) == {
        "tolerances": {"centre": "5%", "width": "5%", "gain": 0, "offset": 0.03},
        "noise": 0.003,
    }
    assert typical_device(X, checked_tolerances("0"), None) == {"tolerances": IDEAL, "noise": 0}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (2, "must be 0 for an ideal device"),
        ({"tilt": 1}, "not 'tilt'"),
        ({"gain": 0.5}, "Give 0.5% or 0.005"),
        ("centre=-1", "centre of `tolerances` must be a number at least 0"),
        ("offset=1%", "offset of `tolerances` must be a number"),
        ({"centre": 25}, "too much for filters 20 wide"),
    ],
)
def test_bad_tolerances_are_refused(given, message):
    with pytest.raises(ValueError, match=message):
        units(**checked_tolerances(given))


def standards(first, second):
    return Standards.of(paired_tables((first, second)), Dataset(np.eye(2), None, axis=[10, 20]).columns)


def test_standards_are_paired_by_id_and_matched_by_channel():
    first = Dataset([[1, 2], [3, 4], [5, 6], [7, 8]], None, axis=[10, 20], ids=list("abcc"))
    second = Dataset([[0, 9, 8], [0, 3, 2], [0, 5, 4]], None, axis=[30, 20, 10], ids=list("cab"))
    paired = standards(first, second)
    assert (paired.second - paired.first).tolist() == [[1, 1], [1, 1], [2, 2]]


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (Dataset(np.ones((3, 2)), None, ids=list("abd")), "2 ids of the `standards`, such as 'c'"),
        (np.ones((4, 2)), "3 and 4 rows"),
        (np.ones((3, 3)), "3 columns, but the study has 2"),
        (pd.DataFrame(np.ones((3, 2)), columns=[10, 30]), "must have the study's channels"),
    ],
)
def test_standards_that_do_not_pair_are_refused(second, message):
    with pytest.raises(ValueError, match=message):
        standards(Dataset(np.ones((3, 2)), None, ids=list("abc")), second)
    with pytest.raises(ValueError, match="at least 3 samples"):
        standards(np.eye(2), np.eye(2))
