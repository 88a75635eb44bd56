import tracemalloc
from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Ridge, RidgeCV
from sklearn.model_selection import KFold, cross_val_predict
from synthetic import spectra

from bandpick import Exchange, load_tecator
from bandpick.scoring._ridge import _PENALTIES, GrowingFits, RidgeFits, RidgeProblem, _held_out, full_fit

X, y = spectra(40, 30, bands=(8, 21), noise=0.01)


def unit_columns(X):
    return (X - X.mean(axis=0)) / np.linalg.norm(X - X.mean(axis=0), axis=0)


def loss(X, y, columns, penalty):
    Z = unit_columns(X)[:, list(columns)]
    ridge = Ridge(penalty).fit(Z, y)
    return np.sum((ridge.predict(Z).reshape(y.shape) - y) ** 2) + penalty * np.sum(ridge.coef_**2)


def problem_of(X, Y):
    return RidgeProblem(X - X.mean(axis=0), Y - Y.mean(axis=0), 0.0)


def columns_of(selector):
    return selector.fit(X, y).get_support(indices=True).tolist()


@given(st.integers(0, 1000), st.sampled_from([8, 40]), st.integers(1, 2))
def test_rank_one_updates_equal_refitting(seed, n_samples, n_targets):
    rng = np.random.default_rng(seed)
    X, Y, subset = rng.normal(size=(n_samples, 10)), rng.normal(size=(n_samples, n_targets)), rng.permutation(10)[:3]
    problem, other = problem_of(X, Y), np.setdiff1d(range(10), subset)[0]
    fits, before = RidgeFits(problem, subset[None], problem.products(subset[None]), 0.1), loss(X, Y, subset, 0.1)
    assert fits.loss[0] == pytest.approx(before)
    assert fits.addition_gains()[0, other] == pytest.approx(before - loss(X, Y, [*subset, other], 0.1))
    assert fits.swap_gains()[0, 0, other] == pytest.approx(before - loss(X, Y, [other, *subset[1:]], 0.1))


def test_every_swap_among_neighbouring_tecator_columns_equals_refitting():
    meat = load_tecator()
    X, Y, subset = meat.X[:, 30:51], meat.y[:, None], np.array([9, 10, 11, 20, 0])
    problem, before = problem_of(X, Y), loss(X, Y, subset, 1e-8)
    gains = RidgeFits(problem, subset[None], problem.products(subset[None]), 1e-8).swap_gains()[0]
    expected = np.zeros((5, 21))
    for member, column in product(range(5), np.setdiff1d(range(21), subset)):
        expected[member, column] = before - loss(X, Y, [column, *np.delete(subset, member)], 1e-8)
    np.testing.assert_allclose(gains, expected, atol=1e-6 * before)


@pytest.mark.parametrize("n_samples", [20, 40])
def test_the_penalty_is_scikit_learns_leave_one_out_choice(n_samples):
    X, y = spectra(n_samples, 30, bands=(8, 21), noise=0.02)
    chosen = RidgeCV(30 * _PENALTIES).fit(unit_columns(X), y).alpha_
    assert 30 * full_fit(X, y[:, None], None).penalty == pytest.approx(chosen)


@pytest.mark.parametrize("folds", [None, 2])
def test_memory_does_not_grow_with_targets_times_rows_times_penalties(folds):
    X, Y = np.split(np.random.default_rng(0).normal(size=(6000, 20)), [4], axis=1)
    tracemalloc.start()
    full_fit(X, Y, folds and list(KFold(folds).split(X)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < Y.nbytes * len(_PENALTIES) / 4


def test_the_penalty_is_the_same_in_blocks_of_rows_and_for_several_targets(monkeypatch):
    monkeypatch.setattr("bandpick.scoring._ridge._ROWS_AT_A_TIME", 7)
    Y = np.column_stack([y, X[::-1, 3] + y])
    chosen = RidgeCV(30 * _PENALTIES).fit(unit_columns(X), Y).alpha_
    assert 30 * full_fit(X, Y, None).penalty == pytest.approx(chosen)


def test_with_folds_the_penalty_is_chosen_on_them():
    splits = list(KFold(4).split(X))
    errors = [np.sum((cross_val_predict(Ridge(30 * p), unit_columns(X), y, cv=splits) - y) ** 2) for p in _PENALTIES]
    assert full_fit(X, y[:, None], splits).penalty == _PENALTIES[np.argmin(errors)]


@pytest.mark.parametrize("n_train", [60, 160])
def test_held_out_errors_keep_their_precision_on_collinear_spectra(n_train):
    meat, penalties = load_tecator(), 100 * _PENALTIES[8::8]
    Z, train, test = unit_columns(meat.X), np.arange(n_train), np.arange(n_train, 215)
    models = [Ridge(penalty, solver="svd").fit(Z[train], meat.y[train]) for penalty in penalties]
    expected = [np.sum((model.predict(Z[test]) - meat.y[test]) ** 2) for model in models]
    np.testing.assert_allclose(_held_out(Z, meat.y[:, None], train, test, penalties), expected, rtol=1e-5)


def test_no_swap_improves_the_choice():
    chosen, penalty = columns_of(Exchange(4)), 4 * full_fit(X, y[:, None], None).penalty
    swaps = [[*rest, new] for rest in combinations(chosen, 3) for new in set(range(30)) - set(chosen)]
    assert loss(X, y, chosen, penalty) < min(loss(X, y, swap, penalty) for swap in swaps)


def test_of_the_local_optima_the_one_nearest_the_full_fit_wins():
    exchange, penalty, Z = Exchange(8).fit(X, y), full_fit(X, y[:, None], None).penalty, unit_columns(X)

    def fitted(columns):
        return Ridge(len(columns) * penalty).fit(Z[:, columns], y).predict(Z[:, columns])

    optima = exchange.history_["columns"]
    assert len(optima) > 1
    assert columns_of(exchange) == min(optima, key=lambda columns: np.sum((fitted(columns) - fitted(range(30))) ** 2))


def test_a_pair_that_forward_selection_misses_is_found():
    rng = np.random.default_rng(0)
    target, drift = rng.normal(size=(2, 60))
    decoys = target[:, None] + rng.normal(size=(60, 40))
    hidden = np.column_stack([decoys, 30 * drift + target, 30 * drift])
    assert Exchange(2).fit(hidden, target).get_support(indices=True).tolist() == [40, 41]


@given(st.integers(1, 6), st.integers(1, 5), st.integers(0, 29))
def test_kept_columns_and_spacing_are_obeyed(size, spacing, kept):
    chosen = columns_of(Exchange(size, keep=[kept], min_spacing=spacing))
    assert len(chosen) == size
    assert kept in chosen
    assert (np.diff(chosen) >= spacing).all()


def test_spacing_counts_masked_columns_too():
    exchange = Exchange(5, min_spacing=6, keep=[2]).fit(X, y, mask=np.arange(30) % 2 == 0)
    assert (len(exchange.bands_), exchange.bands_[0], np.diff(exchange.bands_).min()) == (5, 2, 6)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"keep": [30]}, "from 0 to 29"),
        ({"keep": [1.5]}, "column numbers"),
        ({"keep": range(4)}, "only 3 are to be selected"),
        ({"keep": [1, 2], "min_spacing": 2}, "nearer to each other"),
        ({"min_spacing": 15}, "Only 2 columns fit"),
    ],
)
def test_impossible_rules_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        Exchange(3, **options).fit(X, y)


@pytest.mark.parametrize(("size", "seed"), [(2, 0), (2, 1), (None, None)])
def test_it_finds_the_water_bands_of_corn(tidy, size, seed):
    spectra, others = tidy("corn_m5")
    assert Exchange(size, random_state=seed).fit(spectra, others["moisture"]).bands_.tolist() == [1908, 2108]


@pytest.mark.parametrize("n_targets", [1, 3])
def test_the_gains_of_growing_fits_are_those_of_refitting(n_targets):
    rng = np.random.default_rng(n_targets)
    X, Y = rng.normal(size=(30, 12)).cumsum(axis=1), rng.normal(size=(30, n_targets))
    Z, centred = (X - X.mean(axis=0)) / (X.std(axis=0) * np.sqrt(30)), Y - Y.mean(axis=0)

    def loss(columns):
        weights = np.linalg.solve(
            Z[:, columns].T @ Z[:, columns] + 0.01 * np.eye(len(columns)), Z[:, columns].T @ centred
        )
        return np.sum((centred - Z[:, columns] @ weights) ** 2) + 0.01 * np.sum(weights**2)

    subsets = np.array([[0, 5, 9], [7, 2, 1]])
    fits = GrowingFits(problem_of(X, Y), 2, 4, 0.01)
    for columns in subsets.T:
        fits.add(columns)
    expected = [[loss(subset) - loss([*subset, other]) for other in (3, 11)] for subset in subsets]
    np.testing.assert_allclose(fits.addition_gains()[:, [3, 11]], expected)
