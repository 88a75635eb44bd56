import numpy as np
import pytest

from bandpick import Dataset, Exchange, KernelClassifier, load_tecator, recommend
from bandpick.criteria import criterion_for
from bandpick.recipes import FULL_SPECTRUM, Lineup
from bandpick.study._second_opinion import second_opinion


def notes(dataset, outcome, size=3, **parts):
    lineup = Lineup(dataset, criterion_for(None, dataset.classes), [None], **parts)
    recipes = lineup.recipes({"Exchange": Exchange()})
    shipped, reference = (
        recipes["Exchange"].with_size(size).fit(dataset, 0),
        recipes[FULL_SPECTRUM].fit(dataset, 0),
    )
    return " ".join(second_opinion(lineup, shipped, reference, outcome, 0))


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def test_no_signal_is_not_said_of_a_square_without_a_note():
    X = noise(60, 200)
    advice = recommend(Dataset(X, X[:, 77] ** 2), 2, "vip", random_state=0, n_runs=5, verbose=False)
    assert advice.outcome == "no_signal"
    assert "curve in the column 77." in " ".join(str(advice).split())


def test_a_class_in_the_middle_of_a_column_is_noticed():
    X = noise(80, 6)
    assert "column 2." in notes(Dataset(X, np.where(abs(X[:, 2]) < 0.7, "middle", "end")), "no_signal")


def test_a_product_of_two_columns_is_noticed():
    X = noise(100, 6)
    assert "nonlinear signal" in notes(Dataset(X, X[:, 2] * X[:, 3]), "no_signal")


def test_noise_in_replicates_seldom_gets_a_note():
    groups = np.repeat(np.arange(20), 3)
    tables = [noise(20, 31, seed=seed)[groups] for seed in range(10)]
    datasets = [Dataset(table[:, 1:] + 0.01 * noise(60, 30), table[:, 0], groups=groups) for table in tables]
    assert sum(bool(notes(dataset, "no_signal")) for dataset in datasets) <= 1


def test_a_linear_signal_seldom_gets_a_note():
    tables = [noise(50, 9, seed=seed) for seed in range(10)]
    assert sum(bool(notes(Dataset(table[:, 1:], table[:, :3].sum(axis=1)), "select")) for table in tables) <= 1


def test_tecator_is_known_to_be_nonlinear():
    assert "a nonlinear kernel model lowered the error" in notes(load_tecator(), "select", size=10)


@pytest.mark.parametrize("tunes_reference", [False, True])
def test_a_reference_that_is_not_tuned_and_needs_more_components_is_pointed_out(tunes_reference):
    factors = noise(100, 22)
    X = factors * np.geomspace(1, 1e-3, 22) @ noise(22, 30, seed=1)
    text = notes(Dataset(X, factors.sum(axis=1)), "keep_full_spectrum", tunes_reference=tunes_reference)
    assert ("cap of 15 components" in text) == ("harder reference" in text) == (not tunes_reference)


def test_many_rows_are_sampled_without_losing_a_rare_class(monkeypatch):
    seen, fit = [], KernelClassifier.fit
    monkeypatch.setattr(KernelClassifier, "fit", lambda self, X, y, groups=None: seen.append(y) or fit(self, X, y))
    notes(Dataset(noise(20_000, 4), np.where(np.arange(20_000) < 6, "rare", "common")), "select")
    assert max(map(len, seen)) <= 1020
    assert max(np.sum(y == "rare") for y in seen) == 6
