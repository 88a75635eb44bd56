"""What stepwise selection takes in and hands back."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks

from bandpick import ffgs
from bandpick.ffgs import AnyOf, Plateau, StepwiseSelection, TimeBudget
from bandpick.ffgs import ForwardFeatureGroupSelection as Forward

MSE = "neg_mean_squared_error"
GROUPS = ["a", "a", "b", "c", "c", "c"]


def test_an_unseeded_splitter_gives_all_candidates_the_same_folds(data):
    held_out = []
    Forward(Ridge(), 2, scoring=lambda _, X, y: held_out.append(tuple(y)) or 0, cv=KFold(2, shuffle=True)).fit(*data)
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
        ({"cv": [([0, 1], [99])]}, "numbers of the 40 rows"),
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
