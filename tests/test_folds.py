import naive
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.model_selection import KFold, cross_val_score
from synthetic import spectra

from bandpick import PLS, InterleavedKFold, KennardStone, PLSScorer

X, y = spectra(30)


def held_out(splitter, *arguments):
    return [test.tolist() for _, test in splitter.split(*arguments)]


def test_folds_interleave_the_rows_in_order_of_the_target():
    assert held_out(InterleavedKFold(4), X, y) == [test.tolist() for _, test in naive.interleaved(y, 4)]


@given(st.permutations(range(30)))
def test_ties_do_not_depend_on_the_order_of_the_rows(order):
    order, tied = np.array(order), y.round()
    shuffled = [sorted(order[test]) for test in held_out(InterleavedKFold(), X[order], tied[order])]
    assert shuffled == held_out(InterleavedKFold(), X, tied)


@given(st.integers(0, 1000), st.booleans())
def test_classes_are_stratified_and_groups_stay_whole(seed, shuffle):
    groups = np.random.default_rng(seed).permutation(30) // 2
    labels = np.where(groups < 6, "rare", "common")
    folds = held_out(InterleavedKFold(3, shuffle, seed), X, labels, groups)
    assert sorted(np.concatenate(folds)) == list(range(30))
    for test in folds:
        assert (len(set(groups[test])), np.sum(labels[test] == "rare")) == (5, 4)


def test_shuffled_folds_differ_by_seed_and_still_span_the_range():
    first, second = (held_out(InterleavedKFold(5, True, seed), X, np.arange(30.0)) for seed in (0, 1))
    assert first != second
    assert all(min(test) < 10 and max(test) >= 20 for test in first + second)


def test_kennard_stone_equals_its_definition():
    distances = cdist(X, X)
    chosen = list(np.unravel_index(distances.argmax(), distances.shape))
    while len(chosen) < 24:
        chosen.append(distances[chosen].min(axis=0).argmax())
    assert next(KennardStone(0.8).split(X))[0].tolist() == sorted(chosen)


def test_kennard_stone_keeps_groups_whole():
    groups = np.arange(30) // 3
    train, test = next(KennardStone(7).split(X, groups=groups))
    assert (len(train), set(groups[train]) & set(groups[test])) == (21, set())


@pytest.mark.parametrize("splitter", [InterleavedKFold(3), KennardStone()], ids=repr)
def test_scikit_learn_takes_them_as_cv(splitter):
    assert len(cross_val_score(PLS(3), X, y, cv=splitter)) == splitter.get_n_splits()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"cv": 1}, "at least 2"),
        ({"cv": 2.5}, "whole number"),
        ({"cv": "loo"}, "cv must be a number of folds"),
        ({"cv": 31}, "31 folds of 30 sample"),
        ({"groups": np.arange(30) % 4}, "5 folds of 4 group"),
        ({"groups": [1, 2]}, "each of the 30 rows"),
        ({"groups": [None, *range(29)]}, "no label in row 0"),
        ({"cv": iter([])}, "used up"),
        ({"cv": [([0, 1], [30])]}, "numbers of the 30 rows"),
        ({"cv": list(KFold(3).split(X)), "groups": np.arange(30) % 10}, "on both sides"),
    ],
)
def test_bad_folds_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        PLSScorer(X, y, **arguments)
