"""The stepwise search: its steps, sizes and stop rules."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mlxtend.feature_selection import SequentialFeatureSelector
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.datasets import load_iris
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.exceptions import FitFailedWarning
from sklearn.linear_model import Ridge
from sklearn.model_selection import PredefinedSplit
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from bandpick import ffgs
from bandpick.ffgs import AnyOf, Plateau, StepwiseSelection, TargetScore, TimeBudget
from bandpick.ffgs import ForwardFeatureGroupSelection as Forward
from bandpick.scoring._discriminant import _covariance_is_unbiased

MSE = "neg_mean_squared_error"
GROUPS = ["a", "a", "b", "c", "c", "c"]


class Idle(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        return self


def scripted(score, n_columns=5, n_folds=2, **options):
    """A search in which `score(columns, fold)` is all there is."""
    X = np.arange(n_columns) + 100 * np.arange(n_folds).repeat(2)[:, None]

    def scoring(estimator, X, y):
        return score(tuple(X[0] % 100), X[0, 0] // 100)

    return StepwiseSelection(Idle(), scoring=scoring, cv=n_folds, **options).fit(X, np.arange(n_folds).repeat(2))


def by_size(*scores):
    return lambda columns, fold: scores[len(columns) - 1]


def history(*scores):
    return {k: {"avg_score": score} for k, score in enumerate(scores, 1)}


def test_iris_with_noise_columns_stops_after_six(capsys):
    iris = load_iris(as_frame=True)
    noise = np.random.RandomState(0).uniform(iris.data.min(), iris.data.max(), size=iris.data.shape)
    X = iris.data.join(pd.DataFrame(noise).add_prefix("noise-"))

    def flat(metrics):
        gains = ffgs.sfs_metrics_to_dataframe(metrics)["avg_score"].pct_change()
        return (gains.tail(3) <= 0.005).sum() == 3

    selector = Forward(KNeighborsClassifier(4), 8, verbose=True).fit(X, iris.target, custom_early_stop=flat)
    table = ffgs.sfs_metrics_to_dataframe(selector)
    assert table["feature_idx_new"].tolist() == [3, 2, 5, 1, 0, 7]
    np.testing.assert_allclose(table["avg_score"] * 150, [144, 145, 146, 146, 145, 139])
    first = table.loc[1, ["std_dev", "std_err", "ci_bound"]].tolist()
    assert first == pytest.approx([0.02494438, 0.01247219, 0.01247219 * 2.776445], rel=1e-6)
    assert selector.k_feature_idx_ == (0, 1, 2, 3, 5, 7)
    assert (selector.stopped_early_, selector.interrupted_) == (True, False)
    shown = capsys.readouterr().err
    assert "Features: 6/8" in shown
    assert "Stopping early: the rule flat was met." in shown


def test_gasoline_steps(tidy):
    X, others = tidy("gasoline")
    selector = Forward(Ridge(alpha=1e-4), 3, scoring=MSE).fit(X, others["octane"])
    assert selector.k_group_labels_ == tuple(X.columns[[154, 148, 6]])
    assert selector.k_score_ == pytest.approx(-0.06660343, abs=1e-8)


def test_modis_steps(real_data):
    table = pd.read_csv(real_data / "data" / "modis.csv")
    selector = Forward(LinearDiscriminantAnalysis(), 16, cv=PredefinedSplit(table["location_group"] % 5))
    selector.fit(table.filter(regex=r"_t\d\d$"), table["label"], fgroups=lambda name: name[-3:])
    assert selector.k_group_labels_ == ("t15", "t22", "t13", "t03")
    scores = [subset["avg_score"] for subset in selector.subsets_.values()]
    tolerance = 6e-4 if _covariance_is_unbiased() else 5e-5  # an older scikit-learn's LDA classes one row otherwise
    assert scores == pytest.approx([0.6903, 0.8012, 0.8605, 0.8853], abs=tolerance)


def assert_same_subsets(ours, theirs):
    assert ours.k_feature_idx_ == theirs.k_feature_idx_
    assert sorted(ours.subsets_) == sorted(len(subset["feature_idx"]) for subset in theirs.subsets_.values())
    for subset in theirs.subsets_.values():
        mine = ours.subsets_[len(subset["feature_idx"])]
        assert mine["feature_idx"] == subset["feature_idx"]
        np.testing.assert_allclose(mine["cv_scores"], subset["cv_scores"], rtol=1e-9)


@pytest.mark.parametrize("floating", [False, True])
@pytest.mark.parametrize("direction", ["forward", "backward"])
@settings(max_examples=8)
@given(seed=st.integers(0, 9999), size=st.sampled_from([2, 5, (2, 6), "best"]), fixed=st.sampled_from([None, (3,)]))
def test_agrees_with_mlxtend_on_a_rugged_score(direction, floating, seed, size, fixed):
    landscape = np.random.default_rng(seed).normal(size=2**7)
    X, y = np.tile(2 ** np.arange(7), (2, 1)), [0, 1]
    options = {"scoring": lambda model, X, y: landscape[X[0].sum()], "cv": 0, "floating": floating}
    ours = StepwiseSelection(Idle(), size, direction=direction, fixed_features=fixed, **options).fit(X, y)
    theirs = SequentialFeatureSelector(Idle(), size, direction == "forward", fixed_features=fixed, **options).fit(X, y)
    assert_same_subsets(ours, theirs)


@pytest.mark.parametrize(("model", "direction"), [(Ridge(), "forward"), (KNeighborsRegressor(), "backward")])
def test_agrees_with_mlxtend_on_groups(data, model, direction, monkeypatch):
    # mlxtend compares versions as text, and so takes scikit-learn 1.10 for older than 1.4.
    monkeypatch.setattr("mlxtend.feature_selection.utilities.sklearn_version", "1.6", raising=False)
    ours = StepwiseSelection(model, direction=direction, floating=True, fgroups=[0, 0, 1, 2, 3, 3], cv=2).fit(*data)
    theirs = SequentialFeatureSelector(
        model, "best", direction == "forward", floating=True, feature_groups=[[0, 1], [2], [3], [4, 5]], cv=2
    )
    assert_same_subsets(ours, theirs.fit(*data))


def test_floating_takes_back_a_step_that_plain_search_keeps():
    worth = {(0,): 5, (0, 1): 6, (0, 1, 2): 7, (1, 2): 9}
    plain, floating = (
        scripted(lambda columns, fold: worth.get(columns, 0), 3, floating=floating) for floating in (False, True)
    )
    assert (plain.k_feature_idx_, floating.k_feature_idx_) == ((0, 1, 2), (1, 2))


@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_ties_keep_the_first_columns_and_the_smaller_subset(direction):
    assert scripted(by_size(1, 2, 2, 2, 2), direction=direction).k_feature_idx_ == (0, 1)


def test_backward_search_may_keep_everything():
    assert scripted(by_size(1, 2, 3, 4, 5), direction="backward").k_feature_idx_ == (0, 1, 2, 3, 4)


@pytest.mark.parametrize(
    ("size", "columns"),
    [
        ({"k_features": 1}, (3, 4, 5)),
        ({"k_features": np.int64(4)}, (0, 1, 3, 4, 5)),
        ({"k_features": (1, 4)}, (3, 4, 5)),
        ({"k_groups": 2}, (0, 1, 3, 4, 5)),
        ({"k_groups": (1, 3)}, (0, 1, 2, 3, 4, 5)),
        ({"k_features": 4, "direction": "backward"}, (3, 4, 5)),
        ({"k_features": 3, "fixed_features": [3]}, (3, 4, 5)),
        ({"k_features": 1, "fixed_features": [1]}, (1,)),
        ({"k_groups": 1, "fixed_features": [2]}, (2, 3, 4, 5)),
        ({"k_features": 6, "fixed_features": [0, 1]}, (0, 1, 2, 3, 4, 5)),
        ({"k_features": 1, "fixed_features": [1], "direction": "backward"}, (1,)),
    ],
)
def test_sizes_with_groups_and_fixed_features(data, size, columns):
    assert StepwiseSelection(Ridge(), fgroups=GROUPS, **size).fit(*data).k_feature_idx_ == columns


def test_parsimonious_is_within_one_true_standard_error_on_every_fit():
    # Folds of 10 - 1 and 10 + 1 have a standard error of 1; their standard deviation over their count is 0.5.
    selector = scripted(lambda columns, fold: [8.9, 9.1, 9.6, 10, 9][len(columns) - 1] + 2 * fold - 1)
    X = np.arange(5) + 100 * np.arange(2).repeat(2)[:, None]
    selector.set_params(k_features="parsimonious")
    assert [len(selector.fit(X, [0, 0, 1, 1]).k_feature_idx_) for _ in range(2)] == [2, 2]


@pytest.mark.parametrize(("size", "kept"), [(5, 3), ("best", 2), ("parsimonious", 2), ((4, 5), 3)])
def test_what_is_kept_after_a_stop(size, kept):
    selector = scripted(by_size(1, 3, 2, 9, 9), k_features=size, custom_early_stop=Plateau(patience=1))
    assert len(selector.k_feature_idx_) == kept
    assert selector.stop_reason_ == "a step gained at most 0.5%"


def test_the_rule_sees_every_step_and_a_full_search_is_no_early_stop():
    seen = []
    selector = scripted(by_size(1, 2, 3), k_features=3, custom_early_stop=lambda m: seen.append(list(m)) or len(m) == 3)
    assert seen == [[1], [1, 2], [1, 2, 3]]
    assert not selector.stopped_early_


@pytest.mark.parametrize(
    ("scores", "stops"),
    [
        ((1, 1.005, 1.01), True),
        ((1, 1.005, 1.1), False),
        ((-1, -0.995, -0.99), True),
        ((-1, -0.5, -0.25), False),
        ((-1, -2, -3), True),
        ((0, 0, 0), True),
        ((0, 0, 0.1), False),
        ((1, 0.5, 0.9), True),
        ((1, 1), False),
    ],
)
def test_a_plateau_means_the_same_for_either_sign(scores, stops):
    assert Plateau(0.01, patience=2)(history(*scores)) is stops


def test_absolute_tolerance_target_budget_and_any_of():
    assert Plateau(0.5, 1, relative=False)(history(0.1, 0.5))
    assert [TargetScore(-1)(history(score)) for score in (-2, -1, 0)] == [False, True, True]
    rule = AnyOf(TimeBudget(1e6), AnyOf(TargetScore(2)))
    assert scripted(by_size(1, 2, 3), custom_early_stop=rule).stop_reason_ == "the score reached 2"
    assert list(scripted(by_size(1, 2), custom_early_stop=TimeBudget(0)).subsets_) == [1]


@pytest.mark.parametrize(
    "make",
    [
        lambda: Plateau(-1),
        lambda: Plateau(patience=0),
        lambda: TargetScore(np.nan),
        lambda: TimeBudget("1h"),
        lambda: TimeBudget(1)(history(1)),
        lambda: AnyOf(),
        lambda: AnyOf([Plateau()]),
    ],
)
def test_senseless_rules_are_refused(make):
    with pytest.raises(ValueError, match=r"must be|needs|stop rule"):
        make()


@pytest.mark.parametrize("fail", [lambda: np.nan, lambda: np.inf, lambda: 1 / 0])
def test_a_failing_candidate_is_reported_and_never_chosen(fail):
    def score(columns, fold):
        return fail() if 0 in columns and fold else len(columns) - sum(columns) / 100

    with pytest.warns(FitFailedWarning, match="1 candidate.*'0'"):
        selector = scripted(score)
    assert selector.k_feature_idx_ == (1, 2, 3, 4)
    assert list(selector.failures_) == ["0"]
    with pytest.warns(FitFailedWarning, match="starting subset"):
        assert scripted(score, direction="backward").k_feature_idx_ == (1, 2, 3, 4)
    for direction in ("forward", "backward"):
        with pytest.raises(ValueError, match=r"be scored.*(on fold 1|ZeroDivisionError)"):
            scripted(score, k_features=5, direction=direction)


def test_it_is_an_error_if_all_candidates_fail():
    with pytest.raises(ValueError, match="No candidate.*nan"):
        scripted(lambda columns, fold: np.nan)


def test_ctrl_c_keeps_finished_steps_and_before_the_first_propagates():
    def until(size):
        def score(columns, fold):
            if len(columns) == size:
                raise KeyboardInterrupt
            return 1

        return score

    with pytest.warns(UserWarning, match="interrupted.*2 step"):
        selector = scripted(until(3), k_features=5)
    assert selector.interrupted_
    assert selector.k_feature_idx_ == (0, 1)
    with pytest.raises(KeyboardInterrupt):
        scripted(until(1))
