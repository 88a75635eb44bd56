from itertools import combinations

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from synthetic import PLAIN, spectra

import bandpick as bp
from bandpick.recipes import _recipe
from bandpick.scoring import GroupFits, RidgeFits, RidgeProblem
from bandpick.selectors.base import crossed_optima, rules_for
from bandpick.study._rows import divide

RNG = np.random.default_rng(0)
NOISE = RNG.normal(size=(120, 60))


def chosen(search, X, y, **arguments):
    return search.fit(X, y, **arguments).get_support(indices=True).tolist()


@pytest.mark.parametrize("curve", [np.square, np.abs, lambda x: np.cos(2 * x)])
def test_a_band_that_acts_only_through_a_curve_is_found(curve):
    assert chosen(bp.TaughtSearch(2), NOISE, NOISE[:, 7] / 2 + curve(NOISE[:, 31])) == [7, 31]


def test_so_is_a_band_whose_middle_is_a_class():
    assert chosen(bp.TaughtSearch(1), NOISE, np.where(np.abs(NOISE[:, 31]) < 0.7, "middle", "ends")) == [31]


def test_a_study_finds_and_fits_the_curve():
    dataset = bp.Dataset(NOISE, NOISE[:, 7] + NOISE[:, 31] ** 2)
    advice = bp.recommend(dataset, 2, "taught_search", n_runs=5, random_state=0, verbose=False)
    assert (advice.outcome, list(advice.bands)) == ("select", [7, 31])
    assert advice.error < 0.5


def test_kept_columns_and_spacing_hold():
    columns = chosen(bp.TaughtSearch(5, keep=[0], min_spacing=4), *spectra(40, 30, (8, 21)))
    assert columns[0] == 0
    assert np.diff(columns).min() >= 4


def test_unlabelled_spectra_show_which_of_two_twins_to_trust():
    """In the labelled rows, column 0 is a better copy of the signal than any other. In further rows it is unrelated."""
    signal = RNG.normal(size=(230, 1))
    X = signal + 0.2 * RNG.normal(size=(230, 15))
    X[:30, 0], X[30:, 0] = signal[:30, 0] + 0.15 * RNG.normal(size=30), RNG.normal(size=200)
    y = X[:30].mean(axis=1)
    assert chosen(bp.TaughtSearch(1), X[:30], y) == [0] != chosen(bp.TaughtSearch(1), X[:30], y, unlabelled=X[30:])
    assert chosen(bp.TaughtSearch(1), X[:30], y, unlabelled=X[:0]) == [0]
    with pytest.raises(ValueError, match="`unlabelled` must hold"):
        chosen(bp.TaughtSearch(1), X[:30], y, unlabelled=X[30:, :5])


@pytest.mark.parametrize("wilks", [False, True])
def test_the_losses_of_groups_are_those_of_refitting(wilks):
    X = NOISE[:, :9] - NOISE[:, :9].mean(axis=0)
    X, Y = X / np.linalg.norm(X, axis=0), NOISE[:, 9:12] + NOISE[:, 3:6]
    Y, members = Y - Y.mean(axis=0), np.split(np.arange(9), [2, 3, 6])

    def loss(columns):
        scatter = Y.T @ (Y - Ridge(0.01 * 2 * 9 / 4).fit(X[:, columns], Y).predict(X[:, columns]))
        return np.linalg.det(scatter + 1e-3 * np.sum(Y**2) / 3 * np.eye(3)) ** (1 / 3) if wilks else scatter.trace()

    expected = [np.inf, *(loss([0, 1, *columns]) for columns in members[1:])]
    assert GroupFits(RidgeProblem(X, Y, 0.01), members, wilks=wilks).losses_with([0], 2) == pytest.approx(expected)


def test_whole_groups_are_chosen_even_if_they_help_only_together():
    X, dates = NOISE[:, :24].copy(), np.repeat(list("abcdefgh"), 3)
    X[:, 4], X[:, 17] = X[:, 16] + 0.1 * X[:, 4], 1.0
    labels = np.where(X[:, 4] > X[:, 16], "up", "down")
    assert chosen(bp.TaughtSearch(2, fgroups=dates), X, labels) == [3, 4, 5, 15, 16, 17]
    for wrong in {"n_features_to_select": 9}, {"n_features_to_select": None}, {"keep": [0]}, {"fgroups": dates[1:]}:
        with pytest.raises(ValueError, match="fgroups"):
            bp.TaughtSearch(2, fgroups=dates).set_params(**wrong).fit(X, labels)


def test_no_lesson_of_a_study_is_made_from_a_row_that_its_split_must_not_see(monkeypatch):
    X, y = spectra(100, 12, (3, 8))
    rows, seen, real = np.arange(100), [], _recipe.lesson_from
    groups, batches, y = np.where(rows == 99, 0, rows), rows % 4, np.where(rows < 70, y, np.nan)
    batches[99], X[98] = batches[0], X[2]
    dataset = bp.Dataset(X, y, groups=groups, batches=batches, ids=rows, test=np.isin(rows, [3, 7, 11, 15, 19, 71]))

    def watched(teacher, training, unlabelled):
        seen.append([{int((row == X).all(axis=1).argmax()) for row in part} for part in (training, unlabelled)])
        return real(teacher, training, unlabelled)

    monkeypatch.setattr(_recipe, "lesson_from", watched)
    bp.recommend(dataset, 2, exclude=[72], **PLAIN | {"methods": "taught_search", "model": "auto"})
    assert len(seen) == 5  # once for each batch that is left out, and once for the shipped model
    for training, unlabelled in seen:
        assert max(training) < 70
        assert not training & {3, 7, 11, 15, 19}
        allowed = {*batches[list(training)]} - {3}  # the test set is of the last batch
        assert unlabelled == {row for row in range(70, 98) if batches[row] in allowed} - {72}
    assert all(one != other for (one, _), (other, _) in combinations(seen, 2))


@pytest.mark.parametrize("sign", ["names", "column", "rounded"])
def test_a_further_scan_without_a_lab_value_is_not_taught_on(sign):
    """Rows 20 to 39 are second scans of the first 20, which a split may hold out."""
    X, y, samples = NOISE[:50].copy(), np.r_[NOISE[:20, 0], np.full(30, np.nan)], np.r_[:20, :30]
    more = {
        "names": {"ids": [f"A{sample}_{1 + (row >= 20)}" for row, sample in enumerate(samples)]},
        "column": {"fields": {"sample": [f"A{sample}" for sample in samples]}},
        "rounded": {"ids": [f"S_{row}" for row in range(50)]},
    }
    X[20:40] = X[:20].round(3) if sign == "rounded" else X[20:40]
    np.testing.assert_array_equal(divide(bp.Dataset(X, y, **more[sign]), (), "auto").unlabelled.X, X[40:])


@pytest.mark.parametrize(
    ("keep", "spacing", "size", "expected"),
    [([], 1, 4, [2, 7, 12, 17]), ([0], 3, 3, [0, 6, 15]), ([9], 1, 1, [9]), ([9], 5, 4, [9, 0, 14, 19])],
)
def test_the_evenly_spaced_start_obeys_the_rules(keep, spacing, size, expected):
    assert rules_for(np.ones(20, dtype=bool), keep, spacing, size).evenly_spaced(size).tolist() == expected


def test_removal_costs_are_those_of_refitting():
    rng = np.random.default_rng(0)
    ridge, subset = RidgeProblem(rng.normal(size=(20, 6)), rng.normal(size=(20, 2)), 0.01), np.array([[0, 2, 3, 5]])
    smaller = np.array([np.delete(subset, place) for place in range(4)])
    whole, parts = (RidgeFits(ridge, one, ridge.products(one), 0.1) for one in (subset, smaller))
    assert whole.removal_costs()[0] == pytest.approx(parts.loss - whole.loss)


@pytest.mark.parametrize(("keep", "spacing", "expected"), [([11], 1, [[0, 1, 4, 5, 11]]), ([11], 2, [])])
def test_crossing_joins_the_pairs_that_two_subsets_hold_if_the_rules_allow_it(keep, spacing, expected):
    Z = np.random.default_rng(0).normal(size=(200, 12))
    Z[:, [1, 5]] = Z[:, [0, 4]] + 0.1 * Z[:, [1, 5]]
    ridge = RidgeProblem(Z, Z[:, [1]] - Z[:, [0]] + Z[:, [5]] - Z[:, [4]], 1e-9)
    rules, parents = (
        rules_for(np.ones(12, dtype=bool), keep, spacing, 5),
        np.array([[0, 1, 7, 9, 11], [2, 4, 5, 7, 11]]),
    )
    assert np.sort(crossed_optima(ridge, rules, parents, np.inf)).tolist() == expected
