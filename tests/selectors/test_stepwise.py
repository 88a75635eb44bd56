import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mlxtend.feature_selection import SequentialFeatureSelector
from scipy import sparse
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.datasets import load_iris
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.exceptions import FitFailedWarning, NotFittedError
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, PredefinedSplit, cross_val_score
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks

from bandpick import ffgs
from bandpick.ffgs import AnyOf, Plateau, StepwiseSelection, TargetScore, TimeBudget
from bandpick.ffgs import ForwardFeatureGroupSelection as Forward

MSE = "neg_mean_squared_error"
GROUPS = ["a", "a", "b", "c", "c", "c"]


@pytest.fixture
def data():
    """Column 4 matters most, then 0, then 2."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(40, 6))
    return X, 4 * X[:, 4] + 2 * X[:, 0] + X[:, 2] + 0.1 * rng.normal(size=40)


class Idle(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        return self


def scripted(score, n_columns=5, n_folds=2, **options):
    """A search in which `score(columns, fold)` is all there is."""
    X = np.arange(n_columns) + 100 * np.arange(n_folds)[:, None]

    def scoring(estimator, X, y):
        return score(tuple(X[0] % 100), X[0, 0] // 100)

    return StepwiseSelection(Idle(), scoring=scoring, cv=n_folds, **options).fit(X, np.arange(n_folds))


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
    assert table["feature_idx_new"].tolist() == [(3,), (2,), (5,), (1,), (0,), (7,)]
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
    assert scores == pytest.approx([0.6903, 0.8012, 0.8605, 0.8853], abs=5e-5)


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
def test_agrees_with_mlxtend_on_groups(data, model, direction):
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
    X = np.arange(5) + 100 * np.arange(2)[:, None]
    selector.set_params(k_features="parsimonious")
    assert [len(selector.fit(X, [0, 1]).k_feature_idx_) for _ in range(2)] == [2, 2]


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


def test_an_unseeded_splitter_gives_all_candidates_the_same_folds(data):
    held_out = []
    Forward(Idle(), 2, scoring=lambda _, X, y: held_out.append(tuple(y)) or 0, cv=KFold(2, shuffle=True)).fit(*data)
    assert len(set(held_out)) == 2


@pytest.mark.parametrize("cv", [4, GroupKFold(4)])
def test_row_groups_stay_whole(data, cv):
    X, y = data
    groups = np.arange(40) % 8
    selector = Forward(Ridge(), cv=cv).fit(X, y, groups=groups)
    expected = cross_val_score(Ridge(), X[:, [4]], y, groups=groups, cv=GroupKFold(4))
    np.testing.assert_allclose(selector.subsets_[1]["cv_scores"], expected)


def test_fit_parameters_are_cut_to_each_fold(data):
    X, y = data
    weights = np.linspace(0.1, 5, 40)
    selector = Forward(Ridge(), cv=KFold(2).split(X)).fit(X, y, sample_weight=weights)
    expected = cross_val_score(Ridge(), X[:, [4]], y, cv=2, params={"sample_weight": weights})
    np.testing.assert_allclose(selector.subsets_[1]["cv_scores"], expected)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("cv", [0, None])
def test_without_folds_the_training_rows_are_scored(data, cv):
    X, y = data
    selector = Forward(Ridge(), "parsimonious", cv=cv).fit(X, y)
    assert selector.get_metric_dict()[6]["avg_score"] == pytest.approx(Ridge().fit(X, y).score(X, y))


def test_an_estimator_that_cannot_be_cloned(data):
    class Slope:
        def fit(self, X, y):
            self.slope = np.linalg.lstsq(X, y)[0]

        def score(self, X, y):
            return -np.mean((X @ self.slope - y) ** 2)

    model = Slope()
    assert Forward(model, 2).fit(*data).k_feature_idx_ == (0, 4)
    assert not hasattr(model, "slope")
    assert Forward(model, 2, cv=0, clone_estimator=False).fit(*data).k_feature_idx_ == (0, 4)
    assert hasattr(model, "slope")


@pytest.mark.parametrize("model", [DecisionTreeRegressor(random_state=0), make_pipeline(SimpleImputer(), Ridge())])
def test_missing_values_where_the_estimator_takes_them(data, model):
    X, y = data
    X[7, 4] = np.nan
    assert np.array_equal(Forward(model, cv=2).fit_transform(X, y), X[:, [4]], equal_nan=True)
    with pytest.raises(ValueError, match="NaN.*row 7, column 4"):
        Forward(Ridge()).fit(X, y)


def test_a_frame_with_text_reaches_a_pipeline_as_a_frame(data):
    X, y = data
    frame = pd.DataFrame({"noise": X[:, 1], "soil": np.where(y > 0, "clay", "sand")}, index=np.arange(40)[::-1])
    encode = make_column_transformer((OneHotEncoder(), make_column_selector("soil")), remainder="passthrough")
    selector = Forward(make_pipeline(encode, Ridge()), cv=2).set_output(transform="pandas")
    pd.testing.assert_frame_equal(selector.fit_transform(frame, y), frame[["soil"]])


def test_sparse_input(data):
    X, y = data
    assert Forward(Ridge(), cv=2).fit_transform(sparse.csr_array(X), y).toarray().tolist() == X[:, [4]].tolist()


def test_names_come_from_the_frame_or_the_caller(data):
    X, y = data
    frame = pd.DataFrame(X, columns=list("uvwxyz"))
    selector = Forward(Ridge(), 2, fixed_features=["v"]).fit(frame, y)
    assert selector.k_feature_names_ == tuple(selector.get_feature_names_out()) == ("v", "y")
    assert Forward(Ridge()).fit(X, y, custom_feature_names=list("ABCDEF")).k_feature_names_ == ("E",)


def test_numeric_labels_come_back_and_another_order_is_refused(data):
    X, y = data
    frame = pd.DataFrame(X, columns=range(1100, 1112, 2))
    selector = Forward(Ridge(), 2, fixed_features=[1102.0]).fit(frame, y)
    assert selector.k_feature_names_ == (1102, 1108)
    assert selector.get_feature_names_out().tolist() == ["1102", "1108"]
    with pytest.raises(ValueError, match="same order"):
        selector.transform(frame.iloc[:, ::-1])


@pytest.mark.parametrize(
    ("fgroups", "label"),
    [
        (np.array([7, 7, -1, 3, 3, 3]), 3),
        ([("s", 1), ("s", 1), 2.5, "x", "x", "x"], "x"),
        (np.repeat(np.array(["2020-01", "2020-02"], "datetime64[ns]"), 3), pd.Timestamp("2020-02")),
        (dict(zip("uvwxyz", GROUPS, strict=True)), "c"),
        (pd.Series(GROUPS, index=list("uvwxyz"))[::-1], "c"),
        (pd.Categorical(GROUPS), "c"),
        (lambda name: name > "w", True),
    ],
)
def test_any_group_labels(data, fgroups, label):
    X, y = data
    selector = Forward(Ridge())
    assert selector.fit_transform(pd.DataFrame(X, columns=list("uvwxyz")), y, fgroups=fgroups).shape == (40, 3)
    assert selector.k_group_labels_ == (label,)
    assert ffgs.sfs_metrics_to_dataframe(selector)["feature_group_new"].tolist() == [label]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fgroups": GROUPS[:-1]}, "5 labels, but X has 6"),
        ({"fgroups": [*GROUPS[:-1], np.nan]}, "no label for the column '5'"),
        ({"fgroups": [[0, 1]] * 6}, "one label"),
        ({"fgroups": "aabccc"}, "must be a list"),
        ({"k_features": 7}, "Ask for 1 to 6"),
        ({"k_features": 0}, "Ask for 1 to 6"),
        ({"k_features": (4, 2)}, "smaller first"),
        ({"k_features": 0.5}, "whole number"),
        ({"k_features": 1, "fixed_features": [0, 1]}, "2 are fixed"),
        ({"k_groups": 4, "fgroups": GROUPS}, "3 groups"),
        ({"k_groups": 1, "k_features": 2}, "size once"),
        ({"fixed_features": [6]}, "positions"),
        ({"fixed_features": ["red"]}, "names 0 columns"),
        ({"fixed_features": [True, False]}, "not a mask"),
        ({"direction": "back"}, "direction"),
        ({"scoring": "good"}, "scoring"),
        ({"scoring": ["r2", MSE]}, "one score"),
        ({"custom_early_stop": Plateau}, "stop rule"),
        ({"cv": 41}, "n_splits=41"),
        ({"cv": []}, "no split"),
        ({"cv": [([0, 1], [99])]}, "40 rows"),
    ],
)
def test_bad_settings_are_named(data, options, message):
    selector = StepwiseSelection(Ridge(), **options)
    with pytest.raises(ValueError, match=message):
        selector.fit(*data)
    with pytest.raises(NotFittedError):
        selector.get_support()


def test_bad_targets_are_named(data):
    X, y = data
    with pytest.raises(ValueError, match="y is constant"):
        Forward(Ridge()).fit(X, np.ones(40))
    y[3] = np.nan
    with pytest.raises(ValueError, match="y holds NaN.*row 3"):
        Forward(Ridge()).fit(X, y)


@pytest.mark.parametrize(("offset", "factor"), [(0, 1e-6), (0, 1e6), (1e6, 1)])
def test_units_do_not_change_the_selection(data, offset, factor):
    X, y = data
    assert Forward(LinearRegression(), 3, scoring=MSE).fit(X + offset, y * factor).k_group_labels_ == ("4", "0", "2")


def test_inside_a_grid_search_and_through_pickle(data):
    X, y = data
    before = X.copy()
    selector = Forward(Ridge(), fgroups=GROUPS, custom_early_stop=AnyOf(Plateau(), TimeBudget(1e6)))
    assert clone(selector).custom_early_stop == selector.custom_early_stop
    grid = {"forwardfeaturegroupselection__k_groups": [1, 2]}
    found = GridSearchCV(make_pipeline(selector, Ridge()), grid, cv=2).fit(X, y)
    assert pickle.loads(pickle.dumps(found)).best_estimator_[0].k_group_labels_ == ("c", "a")
    assert np.array_equal(X, before)


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks([Forward(LinearRegression(), cv=2)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_the_table_when_only_some_groups_were_chosen(data):
    metrics = Forward(Ridge(), 4, cv=3).fit(*data, fgroups=[0, 0, 1, 2, 2, 2]).get_metric_dict()
    for names in (["A", "B", "C"], list("AABCCC"), {0: "A", 2: "C"}):
        table = ffgs.sfs_metrics_to_dataframe(metrics, "wide", [0, 0, 1, 2, 2, 2], names)
        assert table["feature_group_names"].tolist() == [("C",), ("A", "C")]
        assert table["feature_group_name_new"].tolist() == ["C", "A"]
    assert table.index.name == "iter"
    assert table["n_features"].to_dict() == {1: 3, 2: 5}
    assert table["feature_groups"].tolist() == [(2,), (0, 2)]
    assert table["feature_names_new"].tolist() == [("3", "4", "5"), ("0", "1")]
    assert table.loc[2, "cv_score_2"] == metrics[5]["cv_scores"][2]
    long = ffgs.sfs_metrics_to_dataframe(metrics, "long")
    assert long.loc[2, "cv_score"].tolist() == metrics[5]["cv_scores"].tolist()
    assert long["fold"].tolist() == [0, 1, 2] * 2
    with pytest.raises(ValueError, match="used column 5"):
        ffgs.sfs_metrics_to_dataframe(metrics, fgroups=[0, 1])


def test_the_table_of_a_backward_search_names_what_went(data):
    selector = StepwiseSelection(Ridge(), direction="backward", fgroups=GROUPS).fit(*data)
    assert ffgs.sfs_metrics_to_dataframe(selector)["feature_group_removed"].tolist() == [None, "b", "a"]


def test_the_number_of_iterations():
    assert [ffgs.get_number_of_ffs_iterations(n) for n in (1, 2, 8)] == [0, 2, 8 + 7 + 6 + 5 + 4 + 3 + 2]
