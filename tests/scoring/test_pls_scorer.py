import naive
import numpy as np
import pandas as pd
import pytest
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, LeaveOneOut, cross_val_score
from synthetic import spectra

from bandpick import PLS, PLSScorer, load_tecator

X, y = spectra()
SPLITS = naive.interleaved(y, 5)
SUBSETS = [[20], [20, 55], np.arange(15, 60), np.arange(0, 80, 7)]


@pytest.mark.parametrize("step", [1, 4])
def test_fold_errors_equal_scikit_learns_on_tecator(step):
    meat = load_tecator()
    subsets = [start + step * np.arange(10) for start in range(0, 60, 6)]
    theirs = [
        -cross_val_score(PLSRegression(10), meat.X[:, subset], meat.y, scoring="neg_mean_squared_error")
        for subset in subsets
    ]
    ours = PLSScorer(meat.X, meat.y, PLSRegression(10), KFold(5)).score(subsets)
    np.testing.assert_allclose(ours.fold_mse, theirs, rtol=1e-6)


def test_each_subset_gets_its_own_best_components_whatever_came_before():
    scores = PLSScorer(X, y, PLS(max_components=8)).score(SUBSETS)
    errors = np.array([[naive.rmsecv(X[:, s], y, SPLITS, count) for count in range(1, 9)] for s in SUBSETS])
    np.testing.assert_allclose(scores.rmse, errors.min(axis=1))
    np.testing.assert_array_equal(scores.n_components, errors.argmin(axis=1) + 1)


def test_a_grid_is_searched_for_each_subset():
    grid = {"n_components": [2, 5], "scale": [True, False]}
    expected = [
        min(naive.rmsecv(X[:, s], y, SPLITS, count, scale) for count in (2, 5) for scale in (True, False))
        for s in SUBSETS
    ]
    np.testing.assert_allclose(PLSScorer(X, y, PLSRegression(), model_hyperparams=grid).score(SUBSETS).rmse, expected)


def test_the_error_is_pooled_over_rows_not_averaged_over_folds():
    splits = [(np.arange(10, 60), np.arange(10)), (np.arange(10), np.arange(10, 60))]
    scores = PLSScorer(X, y, PLS(2), splits).score([range(80)])
    np.testing.assert_allclose(scores.rmse**2, scores.fold_mse @ [1 / 6, 5 / 6])


def test_a_boolean_matrix_means_the_same():
    members = np.array([np.isin(np.arange(80), subset) for subset in SUBSETS])
    scorer = PLSScorer(X, y)
    np.testing.assert_array_equal(scorer.score(members).rmse, scorer.score(SUBSETS).rmse)


def test_a_batch_too_large_to_hold_is_scored_in_pieces(monkeypatch):
    whole = PLSScorer(X, y).score(SUBSETS)
    monkeypatch.setattr("bandpick.scoring._engine_scorer._MOST_ERRORS", 1)
    np.testing.assert_allclose(PLSScorer(X, y).score(SUBSETS).fold_mse, whole.fold_mse)


def test_no_subsets_give_no_scores():
    assert PLSScorer(X, y).score([]).fold_mse.shape == (0, 5)


def test_several_targets_count_alike_whatever_their_units():
    Y = np.column_stack([y, X[:, 3]])
    expected = naive.rmsecv(X, Y / Y.std(axis=0, ddof=1), SPLITS, 3, scale=False) / np.sqrt(2)
    found = PLSScorer(X, Y * [1, 1e6], PLS(3, scale=False), SPLITS).score([range(80)])
    np.testing.assert_allclose(found.rmse, expected)


def test_classes_are_scored_by_their_indicators():
    labels = pd.qcut(y, 3, labels=list("abc")).astype(str)
    expected = naive.rmsecv(X, pd.get_dummies(labels).to_numpy(float), SPLITS, 3) / np.sqrt(3)
    found = PLSScorer(X, labels, cv=SPLITS, model_hyperparams={"n_components": [3]}).score([range(80)])
    np.testing.assert_allclose(found.rmse, expected)


@pytest.mark.parametrize(
    ("subsets", "message"),
    [
        ([1, 2], r"For one, write \[subset\]"),
        ([[1], []], "Subset 1 is empty"),
        (np.empty((2, 0), int), "Subset 0 is empty"),
        ([[80]], "column 80, but the columns run from 0 to 79"),
        ([[-1]], "column -1"),
        ([[1.5]], "whole column numbers"),
        ([[True, False]], "each of the 80 columns"),
    ],
)
def test_bad_subsets_are_refused(subsets, message):
    with pytest.raises(ValueError, match=message):
        PLSScorer(X, y).score(subsets)


def test_another_model_is_refused_with_the_way_out():
    with pytest.raises(ValueError, match="use StepwiseSelection"):
        PLSScorer(X, y, Ridge())


def test_gasoline_leave_one_out_errors_of_the_r_package_pls(tidy):
    spectra, others = tidy("gasoline")
    scorers = [PLSScorer(spectra[:50], others["octane"][:50], PLS(n, scale=False), LeaveOneOut()) for n in range(1, 11)]
    published = [1.357, 0.2966, 0.2524, 0.2476, 0.2398, 0.2319, 0.2386, 0.2316, 0.2449, 0.2673]
    np.testing.assert_allclose([scorer.score([range(401)]).rmse[0] for scorer in scorers], published, rtol=3e-4)


def test_corn_moisture_errors_of_li_2009(tidy):
    spectra, others = tidy("corn_m5")
    scorer = PLSScorer(spectra, others["moisture"], PLS(max_components=10), naive.interleaved(others["moisture"], 10))
    errors = scorer.score([range(700), spectra.columns.get_indexer([1908, 2108])]).rmse
    np.testing.assert_allclose(errors, [0.0229, 0.0003], atol=5e-5)


def test_the_best_beer_interval_of_norgaard_2000(tidy):
    spectra, others = tidy("beer")
    X, y, intervals = spectra.to_numpy(), others["extract"].to_numpy(), np.array_split(range(926), 20)
    rmse = PLSScorer(X[:40], y[:40], PLS(max_components=10, scale=False), LeaveOneOut()).score(intervals).rmse
    best = intervals[rmse.argmin()]
    assert spectra.columns[best[[0, -1]]].tolist() == [1240, 1330]
    assert rmse.min() == pytest.approx(0.138, abs=5e-4)
    for columns, published, tolerance in (best, 0.167, 5e-4), (slice(None), 0.73, 0.01):
        errors = PLS(5, scale=False).fit(X[:40, columns], y[:40]).predict(X[40:, columns]) - y[40:]
        assert np.sqrt(np.mean(errors**2)) == pytest.approx(published, abs=tolerance)
