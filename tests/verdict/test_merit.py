import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics

from bandpick.criteria import merit_by_class, merit_of, significant_departures

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def test_figures_equal_a_hand_calculation():
    # Errors 1, 0, 2, 1, 1. Sums of squares about the means: measured 10, predicted 14, and their products 11.
    assert merit_of([1, 2, 3, 4, 5], [2, 2, 5, 5, 6], False) == pytest.approx(
        {"n": 5, "rmse": 1.4**0.5, "bias": 1, "sep": 0.5**0.5, "slope": 11 / 14, "r2": 0.3, "rpd": 5**0.5}
        | {"rpiq": 2 / 1.4**0.5}
    )


def test_passes_pool_their_errors_and_are_not_averaged():
    y, error = np.arange(4.0), np.array([1, -1, -1, 1])
    merit = merit_of(y, [y + error, y - error], False)
    assert (merit["n"], merit["rmse"], merit["bias"], merit["sep"]) == pytest.approx((4, 1, 0, (4 / 3) ** 0.5))
    assert merit_of(y, [y + error] * 3, False) == pytest.approx(merit_of(y, y + error, False))


@pytest.mark.parametrize(
    ("measured", "predicted", "undefined"),
    [
        ([], [], "rmse bias sep slope r2 rpd rpiq"),
        ([1], [2], "sep slope r2 rpd rpiq"),
        ([0.1] * 3, [1, 2, 3], "r2"),
        ([1, 2, 3], [0.1] * 3, "slope"),
        ([1, 2, 3], [1, 2, 3], "rpd rpiq"),
    ],
)
def test_undefined_figures_are_nan(measured, predicted, undefined):
    assert [
        name for name, value in merit_of(measured, predicted, False).items() if np.isnan(value)
    ] == undefined.split()
    assert not significant_departures(measured, predicted, None)[0]


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(st.integers(0, 1000))
def test_class_figures_equal_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    y, passes = rng.choice(list("abc"), 12), rng.choice(list("bcd"), (3, 12))
    pooled = np.tile(y, 3), passes.ravel()
    assert merit_of(y, passes, True) == pytest.approx(
        {
            "n": 12,
            "accuracy": metrics.accuracy_score(*pooled),
            "balanced_accuracy": metrics.balanced_accuracy_score(*pooled),
            "f1_macro": metrics.f1_score(*pooled, average="macro"),
            "kappa": metrics.cohen_kappa_score(*pooled),
        }
    )
    precision, recall, _, support = metrics.precision_recall_fscore_support(*pooled, average=None, zero_division=np.nan)
    rows = merit_by_class(y, passes)
    assert [row["class"] for row in rows] == sorted({*y, *passes.ravel()})
    found = [[row[key] for row in rows] for key in ("precision", "recall", "n")]
    np.testing.assert_allclose(found, [precision, recall, support / 3])


@given(st.integers(0, 1000))
def test_departures_equal_scipys_tests_and_copies_add_no_evidence(seed):
    rng = np.random.default_rng(seed)
    predicted = rng.normal(size=15)
    y = 1.5 * predicted + rng.normal(0.5, 1, 15)
    expected = stats.ttest_rel(predicted, y).pvalue < 0.05, stats.linregress(predicted, y - predicted).pvalue < 0.05
    assert significant_departures(y, predicted, None) == expected
    assert significant_departures(y.repeat(4), [predicted.repeat(4)] * 3, np.arange(15).repeat(4)) == expected


def test_an_exact_offset_is_a_bias_and_no_slope():
    y = np.linspace(0.1, 7, 20)
    assert significant_departures(y, y + 0.3, None) == (True, False)
