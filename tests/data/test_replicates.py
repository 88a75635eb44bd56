import numpy as np
import pytest
from sklearn.datasets import load_digits, load_iris, make_blobs
from synthetic import spectra

from bandpick.data import Dataset, load_tecator


def sets(*args, **kwargs):
    return {frozenset(rows) for rows in Dataset(*args, **kwargs).likely_replicates()}


def sets_of(groups):
    return {frozenset(np.flatnonzero(groups == group)) for group in groups if (groups == group).sum() > 1}


def scans(noise, shuffle, n_samples=30):
    rng = np.random.default_rng(0)
    sample = np.repeat(np.arange(n_samples), 3)
    sample = rng.permutation(sample) if shuffle else sample
    X = spectra(n_samples)[0][sample]
    return X + rng.normal(0, noise, X.shape), rng.normal(size=n_samples)[sample], sample


@pytest.mark.parametrize("noise", [0.0, 0.002, 0.02])
def test_scans_with_one_target_are_found_in_any_order_until_declared(noise):
    X, y, sample = scans(noise, shuffle=True)
    assert sets(X, y) == sets_of(sample)
    assert sets(X, y, groups=sample) == set()


@pytest.mark.parametrize(("noise", "shuffle"), [(0.0002, True), (0.01, False)])
def test_scans_of_classes_are_found_when_close_or_consecutive(noise, shuffle):
    X, y, sample = scans(noise, shuffle, n_samples=40)
    assert sets(X, y > 0) == sets(X, None) == sets_of(sample)


def test_many_rows_are_searched():
    X, y, sample = scans(0.002, shuffle=True, n_samples=7000)
    assert len(sets(X, y)) == 7000
    assert sets(X[np.unique(sample, return_index=True)[1]], None) == set()


def test_the_copies_in_tecator_are_found_and_nothing_else():
    meat = load_tecator()
    assert sets(meat.X, meat.y) == sets_of(meat.groups)


@pytest.mark.parametrize("seed", range(5))
def test_noise_and_rounded_targets_raise_no_alarm(seed):
    rng = np.random.default_rng(seed)
    for n_columns in (1, 2, 500):
        assert sets(rng.normal(size=(40, n_columns)), rng.normal(size=40).round(1)) == set()
    X, y = spectra(100, bands=(20,), seed=seed)
    assert sets(X, (20 * y).round()) == set()


def test_ordinary_classes_raise_no_alarm():
    small_and_far_apart = make_blobs(60, 30, centers=10, cluster_std=0.1, shuffle=False, random_state=0)
    for X, y in [load_iris(return_X_y=True), load_digits(return_X_y=True), small_and_far_apart]:
        assert sets(X, y, classes=True) == set()


@pytest.mark.parametrize(
    ("name", "target", "group"),
    [
        ("mayonnaise", "oil_type", "sample_group"),
        ("fishoil_raman", "iodine", "sample_group"),
        ("tecator", "fat", "spectrum_group"),
        ("corn_m5", "moisture", "id"),
        ("gasoline", "octane", "id"),
        ("beer", "extract", "id"),
        ("coffee_ftir", "species", "id"),
    ],
)
def test_real_replicates_are_found_and_no_others(tidy, name, target, group):
    X, other = tidy(name)
    assert sets(X, other[target], classes=target in ("oil_type", "species")) == sets_of(other[group].to_numpy())
