import numpy as np
import pandas as pd
import pytest

from bandpick import Dataset
from bandpick.verdict._screening import screen

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
AXIS = np.arange(1100, 1300, 2)
IDS = [f"s{number}" for number in range(40)]


@pytest.fixture
def X():
    rng = np.random.default_rng(0)
    return rng.normal(1, 0.1, (40, 1)) * np.sin(AXIS / 40) + 2 + rng.normal(0, 0.001, (40, 100))


def notes(X, y=None, **more):
    return screen(Dataset(X, y, axis=AXIS, unit="nm", ids=IDS, **more))


def test_lists_stay_short(X):
    X[:15, ::9] += np.arange(1, 16)[:, None] * np.eye(15, 12)
    assert "and 6 more." in notes(X)[0]


@pytest.mark.parametrize(("columns", "text"), [(0, "1100"), (99, "1298"), (40, "1180"), ([40, 41], "1180, 1182")])
def test_spikes_are_named_in_any_order_of_the_columns(X, columns, text):
    X[5, columns] -= 0.1
    (note,) = notes(X)
    assert f"spikes in the spectra: sample s5 at {text} nm." in note
    order = np.random.default_rng(0).permutation(100)
    assert screen(Dataset(X[:, order], None, axis=AXIS[order]))[0].count("row 6") == 1


def test_sharp_peaks_and_detector_joins_are_no_spikes(X):
    rng = np.random.default_rng(1)
    X[:, 30] += rng.lognormal(size=40)
    X[4] += 3 * np.exp(-((np.arange(100) - 60) ** 2) / 2)
    X[:, 80:] += rng.normal(0, 0.1, (40, 1))
    X[9, 15:] += 0.5
    assert notes(X) == []


def test_spectra_in_another_unit_are_named(X):
    X[2] *= 100
    (far,) = notes(X)
    assert "sample s2 at 1100-1298 nm" in far


def test_named_features_may_have_gaps_and_any_units():
    X = pd.DataFrame(np.random.default_rng(2).normal(5, 1, (40, 3)) * [1e-3, 1, 1e4], columns=["a", "b", "c"])
    X = X.assign(empty=np.nan, rare=np.arange(40) == 3).astype(float)
    X.iloc[::7, 0] = np.nan
    assert screen(Dataset(X, None)) == []
    X.iloc[2, 0] = 5
    (far,) = screen(Dataset(X, None))
    assert "row 3 in a." in far


@pytest.mark.parametrize(("value", "words"), [(87.5, "far outside"), (0.875, "far outside")])
def test_impossible_reference_values_are_named(X, value, words):
    Y = pd.DataFrame({"oil": np.linspace(3, 4, 40), "protein": np.linspace(8, 10, 40)})
    Y.iloc[::5] = np.nan
    Y.iloc[7, 1] = value
    (note,) = notes(X, Y)
    assert words in note
    assert "of protein" in note
    assert f"sample s7 has {value}." in note


@pytest.mark.parametrize("distribution", ["normal", "exponential", "lognormal"])
def test_skewed_targets_are_seldom_questioned(distribution):
    targets = getattr(np.random.default_rng(3), distribution)(size=(200, 60))
    assert sum(bool(screen(Dataset(np.ones((60, 1)), y))) for y in targets) <= 6


def test_small_classes_are_named_with_the_remedy(X):
    (note,) = notes(X, ["a"] * 36 + [None, "b", "c", "c"])
    assert "'b' has 1 member (sample s37); and 'c' has 2 members (sample s38 and sample s39). Add samples" in note
    assert "'b' has 1 group" in notes(X, ["a"] * 36 + ["b"] * 4, groups=np.arange(40) // 4)[0]


@pytest.mark.parametrize(
    ("name", "target"), [("fishoil_raman", "iodine"), ("nirsoil", "Ciso"), ("cassava", "tbc"), ("beer", "extract")]
)
def test_clean_real_data_raise_no_alarm(tidy, name, target):
    spectra, facts = tidy(name)
    assert screen(Dataset(spectra, facts[target])) == []
