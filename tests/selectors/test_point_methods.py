"""What makes each selector of single columns the method of its paper."""

from itertools import combinations, pairwise

import naive
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from synthetic import spectra

import bandpick as bp
from bandpick.scoring._engine_scorer import EngineScorer
from bandpick.scoring._settings import Setting
from bandpick.selectors.base._sampling import binary_matrix, weighted_draws
from bandpick.selectors.base._size_rules import decay, trim_or_fill
from bandpick.selectors.base._ties import best, ranked
from bandpick.selectors.methods import _boss, _cars, _genetic, _iriv, _random_frog, _vcpa, _vissa

X, y = spectra(40, 30, bands=(8, 21))
Z = (X - X.mean(axis=0)) / X.std(axis=0, ddof=1)
SPLITS = naive.interleaved(y, 5)
THREE = {"pls": bp.PLS(3), "random_state": 0}


def error(columns):
    return naive.rmsecv(X[:, columns], y, SPLITS, 3)


def columns_of(selector):
    return selector.get_support(indices=True).tolist()


@pytest.fixture
def record(monkeypatch):
    """Keep the (arguments, result) of each call of a function."""

    def start(owner, name):
        calls, function = [], getattr(owner, name)

        def recording(*arguments):
            calls.append((arguments, function(*arguments)))
            return calls[-1][1]

        monkeypatch.setattr(owner, name, recording)
        return calls

    return start


def test_ties_go_to_the_first_and_nan_loses():
    scores = np.array([np.nan, 1, -np.inf, 2, 2 + 1e-13, np.nan, 2.001, -np.inf, 0, 0])
    assert ranked(scores).tolist() == [6, 3, 4, 1, 8, 9, 2, 7, 0, 5]
    assert best(np.array([1.0, np.inf, np.inf])) == 1


@given(st.lists(st.sampled_from([0.0, -1.0, 2.5, np.inf, -np.inf, np.nan]), min_size=1, max_size=300))
def test_ranking_is_a_stable_sort(scores):
    assert ranked(np.array(scores)).tolist() == np.argsort(-np.array(scores), kind="stable").tolist()


def test_a_methods_own_choice_is_trimmed_or_filled_by_its_ranking():
    own, scores = np.array([0, 3]), np.array([1.0, 5, 4, 2])
    assert [trim_or_fill(own, scores, size)[0].tolist() for size in (None, 1, 3)] == [[3, 0], [3], [3, 0, 1]]


def test_vip_equals_its_formula():
    W, T, _, Q = naive.nipals(X, y[:, None], 3)
    explained = Q[0] ** 2 * np.sum(T**2, axis=0)
    expected = np.sqrt(30 * W**2 @ explained / explained.sum())
    vip = bp.VIP(**THREE).fit(X, y)
    np.testing.assert_allclose(vip.vips_, expected)
    np.testing.assert_array_equal(vip.support_, expected >= 1)
    np.testing.assert_array_equal(vip.get_support_for_threshold(1.5, indices=True), np.flatnonzero(expected > 1.5))


def test_mcuve_is_mean_over_spread_of_coefficients_on_half_the_rows(record):
    draws = record(EngineScorer, "draw_rows")
    mcuve = bp.MCUVE(4, n_subsets=12, **THREE).fit(X, y)
    rows = draws[0][1]
    assert rows.sum(axis=1).tolist() == [20] * 12
    coefs = np.array([naive.coefficients(X[some], y[some], 3)[:, 0] for some in rows])
    stability = coefs.mean(axis=0) / coefs.std(axis=0, ddof=1)
    np.testing.assert_allclose(mcuve.coefs_, coefs)
    np.testing.assert_allclose(mcuve.stability_, stability)
    assert columns_of(mcuve) == sorted(np.argsort(-np.abs(stability))[:4])


def test_the_selectivity_ratio_equals_target_projection():
    b = naive.coefficients(X, y, 3)[:, 0]
    t = Z @ b / np.linalg.norm(b)
    explained = np.outer(t, Z.T @ t / (t @ t))
    expected = explained.var(axis=0) / (Z - explained).var(axis=0)
    np.testing.assert_allclose(bp.SelectivityRatio(3, **THREE).fit(X, y).ratios_, expected)


def test_covsel_equals_explicit_deflation():
    E, f, order = Z.copy(), y - y.mean(), []
    for _ in range(8):
        order.append(np.abs(E.T @ f).argmax())
        projector = np.eye(40) - np.outer(E[:, order[-1]], E[:, order[-1]]) / np.sum(E[:, order[-1]] ** 2)
        E, f = projector @ E, projector @ f
    assert bp.CovSel(8).fit(X, y).history_["column"].tolist() == order


def test_spa_keeps_the_best_chain_of_projections():
    def chain(start):
        found = [start]
        while len(found) < 4:
            found.append(np.linalg.norm(Z - Z[:, found] @ np.linalg.lstsq(Z[:, found], Z)[0], axis=0).argmax())
        return sorted(found)

    assert columns_of(bp.SPA(4, **THREE).fit(X, y)) == min(map(chain, range(30)), key=error)


def test_vip_spa_is_spa_among_the_columns_of_high_vip():
    high = bp.VIP(**THREE).fit(X, y).vips_ >= 0.8
    assert 4 < high.sum() < 30
    cut, masked = bp.VIP_SPA(4, vip_threshold=0.8, **THREE).fit(X, y), bp.SPA(4, **THREE).fit(X, y, mask=high)
    assert columns_of(cut) == columns_of(masked)


def test_the_decay_is_that_of_li_2009():
    p, N = 700, 50
    a, k = (p / 2) ** (1 / (N - 1)), np.log(p / 2) / (N - 1)
    np.testing.assert_array_equal(decay(p, 2, N), np.round(p * a * np.exp(-k * np.arange(1, N + 1))))


def test_weighted_draws_are_distributed_as_multinomial_ones():
    weights, rng = np.array([0.5, 0, 0.25, 0.15, 0.1]), np.random.default_rng(0)
    patterns = [weighted_draws(np.tile(3 * weights, (20_000, 1)), 4, rng), rng.multinomial(4, weights, 20_000) > 0]
    counts = np.array([np.bincount(drawn @ 2 ** np.arange(5), minlength=32) for drawn in patterns])
    assert stats.chi2_contingency(counts[:, counts.any(axis=0)]).pvalue > 0.01
    assert not patterns[0][:, 1].any()


def test_cars_keeps_only_the_quota_and_at_least_the_size():
    alive, weights = np.array([[2, 4, 6, 8, -1]]), np.array([[1.0, 9, 1e-9, 5, 0]])
    survivors = [
        _cars.survivors(*_cars.compete(alive, weights, quota, 1000, np.random.default_rng(0)), least)
        for quota, least in [(2, 1), (5, 1), (5, 4)]
    ]
    assert [row.tolist() for row in survivors] == [[[4, 8]], [[2, 4, 8]], [[2, 4, 6, 8]]]


def test_cars_stays_under_its_schedule_and_keeps_the_best_run():
    cars = bp.CARS(3, n_cars_runs=6, n_sample_runs=10, **THREE).fit(X, y)
    history = cars.history_
    assert (history["n_columns"] <= decay(30, 3, 10)[history["round"]]).all()
    assert history["rmse"].count() == 6
    assert error(columns_of(cars)) == pytest.approx(history["rmse"].min())
    assert cars.feature_importance_.sum() == pytest.approx(3)


def test_cars_without_resampling_on_all_rows_follows_the_largest_coefficients():
    alive = np.arange(30)
    for quota in decay(30, 4, 6):
        alive = np.sort(alive[np.argsort(-np.abs(naive.coefficients(X[:, alive], y, 3)[:, 0]))[:quota]])
    cars = bp.CARS(4, n_cars_runs=1, n_sample_runs=6, fit_samples_ratio=1, resample=False, pls=bp.PLS(3))
    assert columns_of(cars.fit(X, y)) == alive.tolist()
    assert cars.history_["n_columns"].tolist() == decay(30, 4, 6).tolist()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("size", [2, None])
def test_cars_finds_the_water_bands_of_corn(tidy, size, seed):
    spectra, others = tidy("corn_m5")
    cars = bp.CARS(size, pls=bp.PLS(max_components=10), random_state=seed).fit(spectra, others["moisture"])
    assert {1908, 2108} <= set(cars.bands_)


def test_binary_matrix_sampling_gives_each_column_its_exact_share():
    members = binary_matrix(np.array([0, 0.1, 0.5, 0.5, 1]), 40, np.random.default_rng(0))
    assert members.sum(axis=0).tolist() == [0, 4, 20, 20, 40]
    assert (members[:, 2] != members[:, 3]).any()


def test_vissa_weights_are_the_shares_among_the_best_submodels(record):
    draws = record(_vissa, "binary_matrix")
    vissa = bp.VISSA(n_submodels=30, ratio_submodel_selection=0.2, max_iter=2, **THREE).fit(X, y)
    ((first_weights, *_), members), ((second_weights, *_), _) = draws
    assert set(first_weights) == {0.5}
    np.testing.assert_allclose(second_weights, np.mean(sorted(members, key=error)[:6], axis=0))
    assert vissa.n_iter_ == 2


def test_vissa_restarts_among_its_best_submodel_until_the_error_stops_falling(record):
    batches = record(EngineScorer, "rmse_of_members")
    vissa = bp.VISSA(n_submodels=100, ratio_submodel_selection=0.2, **THREE).fit(X, y)
    history = vissa.history_
    assert 2 < vissa.n_iter_ == len(history) < 100
    least = history.groupby("restart")["rmse"].min().to_numpy()
    assert len(least) > 2
    assert (np.diff(least[:-1]) < 0).all()
    assert least[-1] >= least[-2] * (1 - 1e-9)
    for restart, rounds in list(history.groupby("restart"))[:-1]:
        assert rounds["rmse"][:-1].is_monotonic_decreasing
        (_, members, columns), rmse = batches[rounds["rmse"].idxmin()]
        (_, next_members, next_columns), _ = batches[(history["restart"] == restart + 1).idxmax()]
        assert next_columns.tolist() == columns[members[rmse.argmin()]].tolist()
        assert set(next_members.sum(axis=0)) == {50}
    assert columns_of(vissa) == next_columns.tolist()


def test_boss_weights_are_sums_of_unit_coefficient_vectors():
    table, importance = np.array([[0, 2], [2, -1]]), np.array([[3.0, 4], [7, 0]])
    np.testing.assert_allclose(_boss.new_weights(table, importance, 4), np.array([0.6, 0, 1.8, 0]) / 2.4)


def test_boss_draws_as_many_as_the_last_round_held_on_average(record):
    draws = record(_boss, "weighted_draws")
    boss = bp.BOSS(n_submodels=50, **THREE).fit(X, y)
    counts = [arguments[1] for arguments, _ in draws]
    assert (counts[0], counts[-1]) == (30, 1)
    assert counts[1] == round(draws[0][1].sum(axis=1).mean()) == pytest.approx(0.632 * 30, abs=1.5)
    assert error(columns_of(boss)) == pytest.approx(boss.history_["rmse"].min())


def test_iriv_switches_each_column_in_and_out():
    scorer = EngineScorer(X, y, [Setting(3, True)], SPLITS, np.arange(40), 1)
    columns, member = np.array([2, 8, 15, 21, 27]), np.array([True, False, True, True, False])
    included, excluded = _iriv.with_and_without(scorer, columns, member)
    switch = np.eye(5, dtype=bool)
    np.testing.assert_allclose(included, [error(columns[member | one]) for one in switch])
    np.testing.assert_allclose(excluded, [error(columns[member & ~one]) for one in switch])


def test_iriv_keeps_the_columns_that_help_and_ends_where_no_removal_does():
    iriv = bp.IRIV(**THREE).fit(X, y)
    first, second = iriv.history_.iloc[0], iriv.history_.iloc[1]
    assert first[["strong", "weak", "uninformative", "interfering"]].sum() == 30
    assert second["n_columns"] <= first["strong"] + first["weak"] < 30
    kept = columns_of(iriv)
    assert error(kept) <= min(error(list(rest)) for rest in combinations(kept, len(kept) - 1))


def test_iriv_can_cap_the_components_at_those_of_the_full_spectrum():
    most = 1 + np.argmin([naive.rmsecv(X, y, SPLITS, count) for count in range(1, 16)])
    capped, limited, free = (
        bp.IRIV(n_submodels=10, random_state=0, **options).fit(X, y).history_["rmse"][0]
        for options in ({"cap_components": True}, {"pls": bp.PLS(max_components=most)}, {})
    )
    assert capped == pytest.approx(limited)
    assert capped > free


def test_vcpa_shrinks_to_the_most_frequent_and_then_tries_every_subset(record):
    draws, batches = record(_vcpa, "binary_matrix"), record(EngineScorer, "rmse_of_members")
    vcpa = bp.VCPA(n_rounds=3, n_submodels=40, best_share=0.25, n_final=5, **THREE).fit(X, y)
    assert vcpa.history_["n_columns"].tolist() == [30, 17, 9, 5]  # 30 * (5 / 30) ** (round / 3)
    assert [arguments[0].sum() for arguments, _ in draws] == pytest.approx([5, 4, 2])  # from sqrt(30) to 5 / 2
    frequency = np.mean(sorted(draws[0][1][draws[0][1].any(axis=1)], key=error)[:10], axis=0)
    assert batches[1][0][2].tolist() == sorted(np.argsort(-frequency, kind="stable")[:17])
    last = batches[-1][0][2]
    assert columns_of(vcpa) == min((list(s) for n in range(1, 6) for s in combinations(last, n)), key=error)


def test_a_frog_always_jumps_to_the_better_and_seldom_to_the_worse():
    assert [_random_frog.acceptance(2, candidate, 0.1) for candidate in (1, 2, 4)] == [1, 1, 0.05]
    never, often = (
        bp.RandomFrog(3, n_iterations=300, n_initial_features=10, acceptance_factor=factor, **THREE).fit(X, y)
        for factor in (0, 1)
    )
    assert all(later <= earlier * (1 + 1e-9) for earlier, later in pairwise(never.history_["rmse"]))
    assert (often.history_["rmse"].diff() > 0).mean() > 0.1
    assert often.frequencies_.sum() == often.history_["size"].sum()
    assert columns_of(often) == sorted(np.argsort(-often.frequencies_, kind="stable")[:3])


def test_a_frog_lets_only_new_columns_compete():
    draws = iter([7, 2, 7, 0, 5, 9])
    assert _random_frog.enlarged(np.array([2, 5]), 4, draws).tolist() == [2, 5, 7, 0]
    assert next(draws) == 5


def test_a_frog_shrinks_to_its_largest_coefficients():
    frog = bp.RandomFrog(n_iterations=1, n_initial_features=30, acceptance_factor=1, pls=bp.PLS(3), random_state=4)
    size = frog.fit(X, y).history_["size"][0]
    assert size < 30
    assert set(np.flatnonzero(frog.frequencies_)) == set(np.argsort(-np.abs(naive.coefficients(X, y, 3)[:, 0]))[:size])


def test_the_genetic_algorithm_protects_the_best_of_each_smaller_size():
    rmse, sizes = np.array([1.0, 2, 3, 9]), np.array([5, 6, 7, 2])
    assert _genetic.survivors(rmse, sizes, 3).tolist() == [0, 1, 3]


def test_later_genetic_runs_start_from_earlier_winners_and_their_neighbours():
    wins = np.bincount([4, 4, 4], minlength=10)
    np.testing.assert_allclose(_genetic.starting_chances(wins, 0), 0.5)
    np.testing.assert_allclose(_genetic.starting_chances(wins, 0.6), [0.2] * 3 + [1.2] * 3 + [0.2] * 4)


def test_genetic_winners_obey_the_most_genes():
    genetic = bp.GeneticAlgorithm(2, n_runs=4, max_genes=3, **THREE).fit(X, y)
    assert genetic.history_["n_columns"].max() <= 3
    assert genetic.frequencies_.sum() == genetic.history_["n_columns"].sum()


@pytest.mark.parametrize(
    ("method", "keyword", "value"),
    [
        (bp.VIP, "n_features_to_select", 0),
        (bp.VIP, "n_features_to_select", 2.5),
        (bp.VIP, "n_cv_folds", 1),
        (bp.VIP, "model_hyperparams", {"components": [1]}),
        (bp.MCUVE, "n_samples_per_subset", 40),
        (bp.CARS, "fit_samples_ratio", 1.5),
        (bp.VIP_SPA, "vip_threshold", -1),
        (bp.VISSA, "max_iter", 0),
        (bp.BOSS, "best_share", 0),
        (bp.IRIV, "n_submodels", 1),
        (bp.VCPA, "n_final", 30),
        (bp.GeneticAlgorithm, "mutation_rate", 2),
        (bp.RandomFrog, "variance_factor", "wide"),
        (bp.FiPLS, "interval_width", -3),
        (bp.Exchange, "n_starts", 0),
        (bp.BestSubset, "max_seconds", "long"),
        (bp.SparsePLS, "threshold", 2),
        (bp.UVE, "quantile", 99),
        (bp.Jackknife, "n_segments", 1),
        (bp.SMC, "alpha", 5),
    ],
)
def test_a_wrong_setting_is_refused_by_name(method, keyword, value):
    with pytest.raises(ValueError, match=keyword):
        method(**{keyword: value}).fit(X, y)


def test_a_size_may_be_a_fraction():
    assert bp.VIP(0.25).fit(X, y).support_.sum() == 7
