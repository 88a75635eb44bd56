import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from bandpick.criteria import criterion_for
from bandpick.validation import ValidationDesign
from bandpick.verdict import Requirement
from bandpick.verdict._decision import decide
from bandpick.verdict._evidence import FULL, Evidence
from bandpick.verdict._requirement import Demand
from bandpick.verdict._trial import Trial


def evidence(losses, groups=None, classes=False):
    """Evidence from losses of shape (models, rows), or (models, passes, rows)."""
    losses = np.array(losses, dtype=float)
    losses = losses[:, None] if losses.ndim == 2 else losses
    groups = np.arange(losses.shape[2]) if groups is None else groups
    return Evidence(losses, np.tile(groups % 5, (losses.shape[1], 1)), groups, criterion_for(None, classes))


def squared_errors(rmses, n=200, seed=0, shared=0.9):
    rng = np.random.default_rng(seed)
    errors = shared * rng.normal(size=n) + np.sqrt(1 - shared**2) * rng.normal(size=(len(rmses), n))
    return (errors * np.array(rmses)[:, None]) ** 2


def decision_on(measured, predicted, sizes, requirement, classes=False):
    rows = np.arange(len(measured))
    trial = Trial(measured, np.array(predicted)[:, None], rows[None] % 5, ValidationDesign(len(rows)), measured)
    return decision_in(trial, sizes, requirement, classes)


def decision_in(trial, sizes, requirement, classes=False):
    demands = requirement.demands(trial, criterion_for(None, classes))
    return decide(trial, requirement, demands, np.array(sizes), 0, np.zeros(len(sizes), dtype=bool))


def error_of(decision):
    return decision.errors.value[decision.winner]


def verdict(by_size, full=1, guess=5, margin=0.1, max_error=None, **options):
    sizes = np.array([0, 0, *(size for size, _ in by_size)])
    errors = np.sqrt(squared_errors([full, guess, *(rmse for _, rmse in by_size)], **options))
    return decision_on(np.zeros(errors.shape[1]), errors, sizes, Requirement(margin, max_error))


def test_the_paired_interval_is_the_jackknife_t_interval_of_the_log_ratio():
    full, _, candidate = losses = squared_errors([1, 5, 1.2], n=30)
    whole = np.log(candidate.mean() / full.mean())
    pseudo_values = [
        30 * whole - 29 * np.log(np.delete(candidate, i).mean() / np.delete(full, i).mean()) for i in range(30)
    ]
    ends = stats.t.interval(0.9, 29, whole, stats.sem(pseudo_values))
    cost = evidence(losses).costs(FULL)
    assert cost.value[2] == pytest.approx(np.sqrt(candidate.mean() / full.mean()) - 1)
    assert [cost.low[2], cost.high[2]] == pytest.approx(np.sqrt(np.exp(ends)) - 1)


def test_the_paired_interval_agrees_with_a_bootstrap_on_many_rows():
    losses = squared_errors([1, 5, 1.2], n=1000)
    ends = stats.bootstrap(
        losses[[2, 0]],
        lambda a, b, axis: np.sqrt(a.mean(axis) / b.mean(axis)) - 1,
        paired=True,
        confidence_level=0.9,
        n_resamples=2000,
        method="percentile",
        random_state=0,
    ).confidence_interval
    cost = evidence(losses).costs(FULL)
    assert [cost.low[2], cost.high[2]] == pytest.approx(ends, abs=0.003)


def test_error_rates_are_compared_by_a_paired_t_interval_with_two_made_up_disagreements():
    wrong = (np.random.default_rng(0).random((3, 50)) < [[0.1], [0.5], [0.3]]).astype(float)
    paired = stats.ttest_rel(wrong[2], wrong[0]).confidence_interval(0.9)
    reach = np.hypot((paired.high - paired.low) / 2, stats.t.ppf(0.95, 49) * np.sqrt(2) / 50)
    cost = evidence(wrong, classes=True).costs(FULL)
    assert [cost.low[2], cost.high[2]] == pytest.approx(np.mean(paired) + np.array([-reach, reach]))


@pytest.mark.parametrize("n_wrong", [0, 40, 500])
def test_an_error_rate_has_wilsons_interval(n_wrong):
    errors = evidence([np.arange(500) < n_wrong] * 2, classes=True).errors()
    expected = stats.binomtest(n_wrong, 500).proportion_ci(0.9, "wilson")
    assert [errors.low[0], errors.high[0]] == pytest.approx(expected, abs=2e-4)


@pytest.mark.parametrize("classes", [False, True])
def test_copies_within_a_group_add_no_certainty(classes):
    losses = squared_errors([1, 5, 1.2], n=40)
    losses = losses > 1 if classes else losses
    once, thrice = evidence(losses, classes=classes), evidence(losses.repeat(3, 1), np.arange(120) // 3, classes)
    np.testing.assert_allclose(thrice.errors(), once.errors())
    np.testing.assert_allclose(thrice.costs(FULL), once.costs(FULL), atol=1e-7)


@given(st.integers(0, 1000), st.booleans())
def test_a_draw_by_weights_equals_the_resampled_data(seed, classes):
    losses = squared_errors([1, 5, 1.2], n=20, seed=seed)
    losses = losses > 1 if classes else losses
    drawn = np.random.default_rng(seed).integers(20, size=20)
    found = evidence(losses, classes=classes)
    weighted = found.costs(FULL, found.mean_loss(np.bincount(drawn, minlength=20)[None]))
    np.testing.assert_allclose(weighted.value[0], evidence(losses[:, drawn], classes=classes).costs(FULL).value)


def test_the_variance_between_fits_is_recovered_from_noisy_rows():
    rng = np.random.default_rng(0)
    true_losses = rng.normal(1, 0.1, (2, 200, 5))
    true_losses[1] = 1
    found = evidence(true_losses[:, :, np.arange(100) % 5] + rng.uniform(-0.5, 0.5, (2, 200, 100)))
    assert found._between_fits(found._departures) == pytest.approx([0.01, 0], abs=0.0015)


def test_a_method_whose_fits_differ_gets_wider_intervals():
    steady = np.tile(squared_errors([1, 5, 1], n=100)[:, None], (1, 2, 1))
    erratic = steady * np.array([[1, 1], [1, 1], [0.5, 1.5]])[:, :, None]
    assert evidence(erratic).errors().value == pytest.approx(evidence(steady).errors().value)
    assert evidence(erratic).errors().high[2] > 1.2 * evidence(steady).errors().high[2]
    assert evidence(erratic).costs(FULL).high[2] > 0.2 + evidence(steady).costs(FULL).high[2]


def test_unsteady_predictions_widen_the_interval_of_an_error():
    losses, rows = squared_errors([1, 5], n=30)[:, None], np.arange(30)
    plain, unsteady = (
        Evidence(losses, rows[None] % 5, rows, criterion_for(None, False), share).errors() for share in (0, 0.4)
    )
    variances = [
        (np.log(errors.high[0] / errors.value[0]) / stats.t.ppf(0.95, 29)) ** 2 for errors in (plain, unsteady)
    ]
    assert np.diff(variances) == pytest.approx(stats.chi2(4, scale=0.4 / 4).var() / 4)


def test_the_fewest_bands_within_the_margin_win_over_a_lower_error():
    decision = verdict([(2, 2), (5, 0.95), (5, 0.8), (10, 0.4)])
    assert (decision.outcome, decision.winner) == ("select", 4)
    assert decision.standings[2:] == ["worse", "within margin", "within margin", "within margin"]


@pytest.mark.parametrize(
    ("outcome", "by_size", "options"),
    [
        ("keep_full_spectrum", [(5, 3), (10, 1.5)], {}),
        ("inconclusive", [(5, 3), (10, 1.1)], {}),
        ("no_signal", [(5, 1.3), (10, 1.0)], {"guess": 1}),
    ],
)
def test_other_outcomes_still_name_the_lowest_error(outcome, by_size, options):
    decision = verdict(by_size, **options)
    assert (decision.outcome, decision.winner) == (outcome, 3)


def test_at_the_margin_each_wrong_call_is_made_about_one_time_in_twenty():
    costs = [evidence(squared_errors([1, 5, 1.1], n=60, seed=seed)).costs(FULL) for seed in range(1000)]
    assert np.mean([cost.high[2] <= 0.1 for cost in costs]) == pytest.approx(0.05, abs=0.025)
    assert np.mean([cost.low[2] > 0.1 for cost in costs]) == pytest.approx(0.05, abs=0.025)


def test_bands_that_only_match_the_majority_class_are_not_selected():
    rare = np.arange(1000) < 50
    decision = decision_on(rare, [rare, rare & False, rare & False], [0, 0, 5], Requirement(0.1), classes=True)
    assert (decision.outcome, decision.standings[2]) == ("keep_full_spectrum", "loses a class")


def test_signal_counts_even_where_the_full_spectrum_misses_it():
    assert verdict([(5, 0.5)], full=1.1, guess=1).outcome == "select"


def test_the_allowance_removes_the_luck_of_the_best_among_equals():
    lowest, allowed = [], []
    for seed in range(25):
        lowest.append(squared_errors([1, 5] + [1] * 20, n=50, seed=seed, shared=0)[2:].mean(axis=1).min())
        allowed.append(error_of(verdict([(5, 1)] * 20, n=50, seed=seed, shared=0)) ** 2)
    assert np.mean(lowest) < 0.72
    assert np.mean(allowed) == pytest.approx(1, abs=0.08)


def test_a_clear_winner_gets_no_allowance_and_no_credit_for_larger_sizes():
    by_size = [(5, 1.05), (5, 3), (10, 0.3)]
    own = np.sqrt(squared_errors([1, 5, 1.05, 3, 0.3]).mean(axis=1))
    margin = evidence(squared_errors([1, 5, 1.05, 3, 0.3])).costs(FULL).high[2] + 0.001
    decision = verdict(by_size, margin=margin)
    assert decision.winner == 2
    assert 0.3 < decision.picked[4] < 0.7
    assert error_of(decision) == pytest.approx(own[2], rel=0.02)


@pytest.mark.parametrize("unit", [1e-100, 1e100])
def test_the_unit_of_the_target_does_not_matter(unit):
    plain, scaled = (verdict([(5, 1.05 * u), (10, 0.9 * u)], full=u, guess=5 * u) for u in (1, unit))
    assert (scaled.outcome, scaled.winner) == (plain.outcome, plain.winner)
    assert np.array(scaled.errors) / unit == pytest.approx(np.array(plain.errors))


@pytest.mark.filterwarnings("error")
def test_exact_predictions_are_handled():
    decision = verdict([(5, 0), (10, 0)], full=0)
    assert (decision.outcome, decision.winner) == ("select", 2)
    assert error_of(decision) < 1e-9


def widening(found):
    """The power to which the lower end's ratio is raised, and the factor on the upper end."""
    (error, low, high), (_, wide_low, wide_high) = (
        np.array(one)[:, FULL] for one in (found.errors(), found.on_new_samples())
    )
    return np.log(wide_low / error) / np.log(low / error), wide_high / high


@pytest.mark.parametrize(("guess", "rare"), [(3, 2 * 3**2), (100, 8**2)])
def test_the_upper_end_allows_for_one_sample_that_was_mixed_up(guess, rare):
    """Such a sample's squared error is twice the variance of the target, but counts as at most 8 typical errors."""
    steady = np.tile([0.5, 1.5], 25)
    assert widening(evidence([steady, steady * guess**2])) == pytest.approx((1, np.sqrt(1 + rare / 50)))


def test_the_interval_is_wider_where_one_sample_makes_most_of_the_loss():
    """One term then makes the variance, which has 2 degrees of freedom: t is 2.92, and not 1.68."""
    losses = np.append(np.ones(49), 1000)
    assert widening(evidence([losses, losses]))[0] == pytest.approx(2.92 / 1.677, rel=0.1)


def test_a_large_group_does_not_count_as_one_mixed_up_sample():
    steady = np.repeat(np.tile([0.5, 1.5], 3), 50)
    _, high = widening(evidence([steady, steady * 9], groups=np.arange(300) // 50))
    assert high == pytest.approx(np.sqrt(1 + 2 * 9 * 5 / 300))


@pytest.mark.parametrize(
    ("limit", "outcome", "winner"),
    [(4, "select", 2), (2.2, "select", 3), (1.35, "keep_full_spectrum", 3), (0.5, "out_of_reach", 3)],
)
def test_a_limit_gives_the_fewest_bands_that_meet_it_or_the_full_spectrum_or_nothing(limit, outcome, winner):
    decision = verdict([(2, 3), (5, 1.5)], guess=10, margin=None, max_error=limit)
    assert (decision.outcome, decision.winner) == (outcome, winner)
    assert (decision.errors.high[winner] <= limit) == (outcome == "select")


def test_a_margin_and_a_limit_must_both_hold():
    assert verdict([(2, 3), (5, 1)], guess=10, margin=0.2, max_error=4).winner == 3


def test_the_chance_of_meeting_the_margin_is_calibrated():
    costs = np.random.default_rng(0).uniform(0.9, 1.3, 150)
    found = [evidence(squared_errors([1, 5, cost], n=60, seed=seed)) for seed, cost in enumerate(costs)]
    chances = np.array([Demand(one, 0.1, FULL).chance()[2] for one in found])
    for low, high in (0, 0.2), (0.2, 0.8), (0.8, 1):
        within = (low <= chances) & (chances <= high)
        assert np.mean(costs[within] <= 1.1) == pytest.approx(chances[within].mean(), abs=0.12)


def test_the_samples_that_are_asked_for_settle_about_half_of_the_open_verdicts():
    settled = []
    for seed, cost in enumerate(np.random.default_rng(0).uniform(1, 1.2, 60)):
        if (first := verdict([(5, cost)], n=40, seed=seed)).outcome == "inconclusive":
            settled.append(verdict([(5, cost)], n=round(40 * first.growth), seed=seed + 100).outcome != "inconclusive")
    assert len(settled) > 25
    assert 0.3 < np.mean(settled) < 0.8


def test_a_model_that_finds_a_rare_class_is_a_signal_though_it_errs_as_often_as_the_guess():
    rare = np.arange(400) < 40
    found = np.arange(400) < 80
    assert decision_on(rare, [found, rare & False, found], [0, 0, 5], Requirement(0.03), True).outcome != "no_signal"


def in_batches(batch_sd, in_time=False, seed=0):
    """A trial in which one model follows the target within each of 8 batches, but is off by an offset per batch."""
    rng, batch = np.random.default_rng(seed), np.arange(160) // 20
    y = rng.normal(size=160)
    model = y + 0.1 * rng.normal(size=160) + batch_sd * rng.normal(size=8)[batch]
    predicted = np.array([model, 0 * y, model])[:, None]
    return Trial(y, predicted, batch[None], ValidationDesign(160, batches=batch), y, in_time)


def test_a_signal_within_batches_counts_though_their_offsets_hide_it():
    trial = in_batches(2.5)
    assert trial.evidence(criterion_for(None, False)).costs(1).value[FULL] > 0
    decision = decision_in(trial, [0, 0, 5], Requirement(0.1))
    assert decision.outcome != "no_signal"


def test_the_interval_of_periods_covers_one_further_period_and_that_of_batches_their_mean():
    covered = {False: [], True: []}
    for seed in range(100):
        next_period = np.hypot(0.1, 0.2 * np.random.default_rng([seed, 1]).normal())
        for in_time, found in covered.items():
            _, low, high = in_batches(0.2, in_time, seed).evidence(criterion_for(None, False)).on_new_samples()
            found.append([low[FULL] <= truth <= high[FULL] for truth in (np.hypot(0.1, 0.2), next_period)])
    assert np.mean(covered[False], axis=0)[0] >= 0.85 > np.mean(covered[False], axis=0)[1]
    assert np.mean(covered[True], axis=0)[1] >= 0.8


def test_one_wild_prediction_does_not_hide_a_signal():
    y = np.random.default_rng(0).normal(size=60)
    model = np.where(np.arange(60), 0.9 * y, 9)
    assert decision_on(y, [model, 0 * y, model], [0, 0, 5], Requirement(0.1)).outcome != "no_signal"


def test_stopping_candidates_early_does_not_hide_the_picking():
    predicted = np.sqrt(squared_errors([0.5, 5, *[1] * 8], n=40, shared=0.5))
    rows, sizes, requirement = np.arange(40), np.array([0, 0, *[5] * 8]), Requirement(0.1)
    trial = Trial(np.zeros(40), predicted[:, None], rows[None] % 5, ValidationDesign(40), np.zeros(40))
    of_all = decision_in(trial, sizes, requirement)
    is_behind = (sizes > 0) & (np.arange(10) != of_all.winner)
    stopped = decide(trial, requirement, requirement.demands(trial, criterion_for(None, False)), sizes, 0, is_behind)
    assert error_of(stopped) == error_of(of_all) > 1.05 * np.sqrt(np.mean(predicted[of_all.winner] ** 2))
