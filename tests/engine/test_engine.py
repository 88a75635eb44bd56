"""Each form of the engine against textbook NIPALS."""

import os
import subprocess
import sys

import naive
import numpy as np
import pytest
from engine_cases import ILL_POSED, SEEDS, engine_for, hostile, one_by_one, twin
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.model_selection import KFold, ShuffleSplit
from synthetic import spectra

from bandpick import load_tecator
from bandpick.engine import _data_form, _engine, _gram_form, _kernel_form
from bandpick.engine._engine import Neighbourhood
from bandpick.engine._projections import projection_chains
from bandpick.scoring._subsets import table_of


@given(SEEDS, st.integers(12, 70), st.integers(2, 7), st.booleans())
def test_batches_and_lone_subsets_agree_with_nipals(seed, n_samples, n_folds, scale):
    rng = np.random.default_rng(seed)
    X, y = spectra(n_samples, seed=seed)
    splits = list(KFold(n_folds, shuffle=True, random_state=seed).split(X))
    subsets = [rng.permutation(80)[: rng.integers(1, 40)] for _ in range(9)]
    engine, expected = engine_for(X, y, splits, scale), twin(X, y, splits, subsets, 4, scale)
    np.testing.assert_allclose(engine.press(table_of(subsets), 4), expected, rtol=1e-7)
    np.testing.assert_allclose(one_by_one(engine, subsets, 4), expected, rtol=1e-9)


@given(SEEDS, st.integers(2, 4), st.booleans())
def test_several_targets_agree_with_nipals(seed, n_targets, scale):
    X, _ = spectra(30, 25, bands=(5, 15), seed=seed)
    rng = np.random.default_rng(seed)
    Y = X @ rng.normal(size=(25, n_targets)) + rng.normal(0, 0.1, (30, n_targets))
    splits, subsets = list(KFold(3).split(X)), [np.arange(25), np.arange(3, 9)]
    found = engine_for(X, Y, splits, scale).press(table_of(subsets), 5)
    np.testing.assert_allclose(found, twin(X, Y, splits, subsets, 5, scale), rtol=1e-7)


def test_splits_may_overlap_leave_rows_out_and_repeat_them():
    X, y = spectra(40)
    splits = [*ShuffleSplit(3, test_size=0.2, train_size=0.5, random_state=0).split(X)]
    splits.append((np.r_[0:20, 0:5], np.r_[30:40, 30]))
    subsets = [np.arange(start, start + 12) for start in range(10)]
    np.testing.assert_allclose(engine_for(X, y, splits).press(table_of(subsets), 4), twin(X, y, splits, subsets, 4))


def test_tall_and_wide_data_cross_every_panel():
    X, y = spectra(900, 110)
    splits, subsets = list(KFold(6).split(X)), [np.arange(110), *np.arange(96).reshape(8, 12)]
    engine, expected = engine_for(X, y, splits), twin(X, y, splits, subsets, 3)
    np.testing.assert_allclose(engine.press(table_of(subsets), 3), expected, rtol=1e-8)
    np.testing.assert_allclose(one_by_one(engine, subsets, 3), expected, rtol=1e-8)


@pytest.mark.parametrize(("width", "scale"), [(10, True), (10, False), (20, True)])
def test_adjacent_tecator_columns_are_accurate_from_cross_products(width, scale, calls):
    meat = load_tecator()
    X, y, splits = meat.X, meat.y, naive.interleaved(meat.y, 5)
    windows = [np.arange(start, start + width) for start in range(0, 80, 10)]
    found = engine_for(X, y, splits, scale).press(table_of(windows), 10)
    assert calls[_gram_form]
    np.testing.assert_allclose(found, twin(X, y, splits, windows, 10, scale), rtol=1e-6)


@pytest.mark.parametrize("kind", ILL_POSED)
def test_ill_posed_subsets_stop_at_the_rank_and_stay_accurate(kind):
    rng = np.random.default_rng(0)
    for _ in range(3):
        X, y = hostile(kind, rng)
        splits, subsets = list(KFold(5).split(X)), [np.sort(rng.permutation(12)[:size]) for size in range(5, 13)]
        found = engine_for(X, y, splits).press(table_of(subsets), 9)
        np.testing.assert_allclose(found, twin(X, y, splits, subsets, 9), rtol=2e-6)


def test_a_large_offset_costs_no_precision():
    X, y = spectra()
    X, splits = X + 1e6 - 1e6, list(KFold(5).split(X))  # now adding the offset is exact
    table = np.arange(80).reshape(10, 8).T.copy()
    np.testing.assert_allclose(engine_for(X + 1e6, y, splits).press(table, 6), twin(X, y, splits, table, 6), rtol=1e-7)


@pytest.mark.parametrize("scale", [True, False])
def test_neighbours_of_a_large_base_come_from_its_kernel(scale, calls):
    X, y = spectra(30, 90)
    splits, base = list(KFold(4).split(X)), np.arange(76)
    engine = engine_for(X, y, splits, scale)
    for remove, changes in (False, np.arange(76, 90).reshape(7, 2)), (True, np.arange(12).reshape(6, 2)):
        subsets = [np.setxor1d(base, change) for change in changes]
        found = engine.press(table_of(subsets), 5, Neighbourhood(base, changes, remove))
        np.testing.assert_allclose(found, twin(X, y, splits, subsets, 5, scale), rtol=1e-7)
        base = base[:-3]  # the next kernel is an update of this one
    assert calls[_kernel_form]
    assert not calls[_data_form]


@settings(max_examples=12)
@given(SEEDS, st.integers(20, 60), st.integers(8, 45), st.booleans(), st.booleans())
def test_single_neighbours_of_a_rotated_base_agree_with_nipals(seed, n_samples, n_base, scale, resampled):
    rng = np.random.default_rng(seed)
    X, y = spectra(n_samples, seed=seed)
    splits, order = list(KFold(3, shuffle=True, random_state=seed).split(X)), rng.permutation(80)
    if resampled:  # training rows repeat, and some rows are in neither part
        splits = [(np.append(train[2:], train[-3:]), test) for train, test in splits]
    engine = engine_for(X, y, splits, scale)
    for base in order[:n_base], order[1 : n_base + 1]:
        for remove, changes in (False, order[-7:, None]), (True, base[:6, None]):
            press = np.full((len(changes), 3, 4), np.nan)
            assert not len(engine._try_rotation(Neighbourhood(base, changes, remove), press))
            subsets = [np.setxor1d(base, change) for change in changes]
            np.testing.assert_allclose(press, twin(X, y, splits, subsets, 4, scale), rtol=1e-6)


@pytest.mark.parametrize("remove", [False, True])
def test_a_large_base_of_many_samples_is_rotated_whatever_its_columns_hold(remove, calls):
    X, y = spectra(200, 220)
    X[:, [3, 150]], X[:, 151], X[:, 5] = 1.0, X[:, 4], X[:, 4]
    X[:, [6, 152]] = np.arange(200)[:, None] == 7  # constant in one fold's training rows
    splits, base = list(KFold(4).split(X)), np.arange(110)
    changes = np.arange(220).reshape(2, 110, 1)[int(not remove)]
    subsets, engine = [np.setxor1d(base, change) for change in changes], engine_for(X, y, splits)
    found = engine.press(table_of(subsets), 6, Neighbourhood(base, changes, remove))
    assert engine._rotations
    assert not calls[_data_form]
    np.testing.assert_allclose(found, one_by_one(engine, subsets, 6), rtol=1e-7)


@pytest.mark.parametrize("fewest_to_rotate", [0, 1000])
def test_the_kernel_form_leaves_inaccurate_candidates_to_the_data_form(fewest_to_rotate, calls, monkeypatch):
    monkeypatch.setattr(_engine, "_FEWEST_TO_ROTATE", fewest_to_rotate)
    X, y = spectra(30, 90)
    X[:, 0] *= 1e7  # unscaled, removing this column from the kernel leaves only rounding
    splits, base, changes = list(KFold(4).split(X)), np.arange(90), np.arange(25)[:, None]
    subsets = [np.delete(base, change) for change in changes]
    found = engine_for(X, y, splits, scale=False).press(table_of(subsets), 3, Neighbourhood(base, changes, True))
    np.testing.assert_allclose(found, twin(X, y, splits, subsets, 3, scale=False), rtol=1e-6)
    assert calls[_kernel_form]
    assert calls[_data_form]


@given(SEEDS, st.integers(1, 7), st.integers(1, 2), st.booleans())
def test_coefficients_on_given_rows_agree_with_nipals(seed, n_sets, n_targets, scale):
    rng = np.random.default_rng(seed)
    X, y = spectra(35, seed=seed)
    Y = np.column_stack([y, X[:, 3] + rng.normal(0, 0.01, 35)])[:, :n_targets]
    subset, rows = rng.permutation(80)[: rng.integers(4, 80)], rng.random((1, n_sets, 35)) < 0.7
    found = engine_for(X, Y, [], scale).fit(subset[None], np.array([3]), rows).coefficients[0]
    expected = [naive.coefficients(X[some][:, subset], Y[some], 3, scale).T for some in rows[0]]
    np.testing.assert_allclose(found, expected, rtol=1e-6, atol=1e-10)


def test_threads_change_no_bit(monkeypatch):
    monkeypatch.setattr("bandpick.engine._threads._WORTH_THREADS", 0)
    X, y = spectra()
    rng, splits = np.random.default_rng(0), list(KFold(5).split(X))
    table = table_of([rng.permutation(80)[: rng.integers(1, 80)] for _ in range(200)])
    one, three = (engine_for(X, y, splits, n_threads=n).press(table, 6) for n in (1, 3))
    np.testing.assert_array_equal(one, three)


def test_many_folds_of_many_columns_never_build_their_cross_products(monkeypatch, calls):
    monkeypatch.setattr(_engine, "_MOST_GRAM_VALUES", 100)
    X, y = spectra()
    engine_for(X, y, list(KFold(5).split(X))).press(np.arange(80).reshape(8, 10), 3)
    assert (calls[_gram_form], calls[_data_form]) == (0, 8)


@pytest.mark.parametrize("most_gram_values", [0, 10**6])
def test_projection_chains_equal_explicit_projections(most_gram_values, monkeypatch):
    monkeypatch.setattr("bandpick.engine._projections._MOST_GRAM_VALUES", most_gram_values)
    X = np.random.default_rng(0).normal(size=(20, 37))
    for start, found in enumerate(projection_chains(X, 8, 1)):
        left, chain = X.copy(), [start]
        while len(chain) < 8:
            last = left[:, chain[-1]]
            left = left - np.outer(last, last @ left) / (last @ last)
            chain.append(np.linalg.norm(left, axis=0).argmax())
        assert found.tolist() == chain


def test_the_engine_works_on_the_plainest_processor_with_nowhere_to_cache():
    """Narrow registers, and no cache locator that finds a folder, as in a read-only install."""
    script = """
import naive, numpy as np, synthetic
from bandpick import PLS, PLSScorer
from bandpick.engine import _data_form, _simd
assert _simd.REGISTER == 4 and _data_form._run.stats.cache_path is None
X, y = synthetic.spectra()
splits, subsets = naive.interleaved(y, 5), [*np.arange(72).reshape(9, 8), np.arange(79)]
scorer, expected = PLSScorer(X, y, PLS(4), splits), [naive.rmsecv(X[:, s], y, splits, 4) for s in subsets]
np.testing.assert_allclose([*scorer.score(subsets[:9]).rmse, *scorer.score(subsets[9:]).rmse], expected)
"""
    settings = {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": "", "PYTHONPATH": os.pathsep.join(sys.path)}
    nowhere = "from numba.core.caching import CacheImpl\nCacheImpl._locator_classes = []"
    subprocess.run([sys.executable, "-c", nowhere + script], env=os.environ | settings, check=True)
