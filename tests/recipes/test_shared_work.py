"""The fits of a study to one split share work, and that changes no result."""

import pickle
import time

import numpy as np
import pytest
from synthetic import spectra

import bandpick as bp
from bandpick.recipes import Recipe
from bandpick.scoring import EngineScorer, RidgeProblem, SharedWork, unshared_seconds

X, Y = spectra(40, 60, bands=(8, 41), noise=0.05)
CARS = bp.CARS(n_cars_runs=4, n_sample_runs=30)
METHODS = [
    CARS,
    bp.CARS(n_cars_runs=4, n_sample_runs=30, fit_samples_ratio=0.8),
    bp.CARS(n_cars_runs=4, n_sample_runs=30, resample=False),
    bp.CARS(n_cars_runs=4, n_sample_runs=30, model_hyperparams={"n_components": [2], "scale": [False]}),
    bp.Exchange(),
    bp.Exchange(keep=[3], min_spacing=2),
    bp.Exchange(n_starts=2),
    bp.Exchange(cv=bp.InterleavedKFold(3, shuffle=True)),
    bp.Exchange(n_cv_folds=3),
    bp.FiPLS(),
    bp.FiPLS(n_cv_folds=5),
    bp.BiPLS(),
    bp.IRIV(),
    bp.SPA(),
    bp.CovSel(),
    bp.VIP_SPA(),
    bp.PseudoIntervalSelector(CARS),
]


def fitted(method, size, dataset, memo=None, **parts):
    return Recipe(method, size, searched_size=None if memo is None else 10, **parts).fit(dataset, 7, memo)


@pytest.mark.parametrize("classes", [False, True])
def test_fits_in_any_order_equal_those_that_share_nothing(classes):
    y = np.array(list("abc"))[Y.argsort().argsort() * 3 // len(Y)] if classes else Y
    dataset, memo = bp.Dataset(X.copy(), y, groups=np.arange(40) // 2), {}
    dataset.X.flags.writeable = False  # they all see the same array
    tasks = [(method, size) for method in METHODS for size in (2, 5, 10)]
    for number in np.random.default_rng(0).permutation(len(tasks)):
        shared, alone = (fitted(*tasks[number], dataset, some).selected.selector for some in (memo, None))
        assert shared.history_.equals(alone.history_), tasks[number]
        np.testing.assert_array_equal(shared.best_model_.coef_, alone.best_model_.coef_)


def test_other_preprocessing_gets_work_of_its_own():
    dataset, memo = bp.Dataset(X, Y), {}
    for steps in (), (bp.SavitzkyGolay(5, deriv=1),), ():
        shared, alone = (fitted(bp.Exchange(), 3, dataset, some, preprocessing=steps) for some in (memo, None))
        assert shared.selected.selector.history_.equals(alone.selected.selector.history_)


def test_a_second_size_repeats_neither_the_ridge_fit_nor_the_first_steps_of_a_search(monkeypatch):
    calls, dataset, memo = [], bp.Dataset(X, Y), {}
    for owner, name in (EngineScorer, "draw_rows"), (EngineScorer, "score"), (RidgeProblem, "pair_gains"):
        real = getattr(owner, name)
        monkeypatch.setattr(
            owner, name, lambda *given, real=real, name=name, **named: calls.append(name) or real(*given, **named)
        )
    for method in CARS, bp.Exchange():
        for size in 2, 3:
            fitted(method, size, dataset, memo)
    assert calls.count("pair_gains") == 1
    with_sharing = calls.count("draw_rows")
    calls.clear()
    for size in 2, 3:
        fitted(CARS, size, dataset, {})
    assert 0 < with_sharing < calls.count("draw_rows")
    calls.clear()
    for size in 5, 10:
        fitted(bp.FiPLS(), size, dataset, memo)
    assert calls == ["score"] * 2


def test_a_subclass_that_changes_the_rows_harms_no_other_fit():
    class Reversing(bp.Exchange):
        def fit(self, X, y):
            X[:] = X[:, ::-1]
            return super().fit(X, y)

    dataset, memo = bp.Dataset(X.copy(), Y), {}
    own, ours = (fitted(method, 3, dataset, memo).columns for method in (Reversing(), bp.Exchange()))
    assert own.tolist() == bp.Exchange(3).fit(X[:, ::-1], Y).get_support(indices=True).tolist()
    assert ours.tolist() == bp.Exchange(3).fit(X, Y).get_support(indices=True).tolist()


def test_a_fitted_selector_holds_no_shared_work():
    assert b"SharedWork" not in pickle.dumps(fitted(CARS, 3, bp.Dataset(X, Y), {}).selected.selector)


def test_reused_work_counts_towards_the_time_of_each_fit():
    work = SharedWork()
    work.once("key", lambda: time.sleep(0.02))
    start = unshared_seconds()
    work.once("key", pytest.fail)
    assert unshared_seconds() - start >= 0.019
