"""Shortlists, and smaller sizes taken from a finished search."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import sparse
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.exceptions import FitFailedWarning
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import KFold, cross_val_predict, cross_val_score
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from bandpick.cli._main import main
from bandpick.ffgs import ForwardFeatureGroupSelection, StepwiseSelection, TargetScore, sfs_metrics_to_dataframe
from bandpick.scoring._refit import Problem

X = np.random.default_rng(0).normal(size=(60, 8))
y = 3 * X[:, 5] + 2 * X[:, 1] + X[:, 6]
LABELS = np.array(["maize", "rice", "soy"])[np.digitize(y, [-3, 1])]
FOLDS = KFold(2)
TREE = DecisionTreeRegressor(random_state=0)


@pytest.fixture
def fitted(monkeypatch):
    """The subsets that the estimator is fitted to."""
    subsets, original = [], Problem.fold_scores
    monkeypatch.setattr(
        Problem, "fold_scores", lambda self, columns: subsets.append(columns.tolist()) or original(self, columns)
    )
    return subsets


def test_only_the_best_of_least_squares_are_fitted_and_the_estimator_decides(fitted):
    selector = StepwiseSelection(TREE, 3, cv=FOLDS, shortlist=2).fit(X, y)
    errors = [np.mean((cross_val_predict(LinearRegression(), X[:, [j]], y, cv=FOLDS) - y) ** 2) for j in range(8)]
    assert fitted[:2] == np.argsort(errors)[:2, None].tolist()
    assert len(fitted) == 6
    assert not selector.failures_
    assert selector.k_score_ == max(cross_val_score(TREE, X[:, columns], y, cv=FOLDS).mean() for columns in fitted[4:])


@pytest.mark.parametrize("scoring", ["accuracy", "f1_macro"])
def test_classes_are_ranked_by_the_probability_of_the_true_class(fitted, scoring):
    def promise(column, train, test):
        model = LinearDiscriminantAnalysis().fit(X[train][:, [column]], LABELS[train])
        truth = model.classes_.searchsorted(LABELS[test])
        right = pd.Series(model.predict_proba(X[test][:, [column]])[np.arange(len(test)), truth])
        return right.mean() if scoring == "accuracy" else right.groupby(truth).mean().mean()

    ForwardFeatureGroupSelection(DecisionTreeClassifier(), scoring=scoring, cv=FOLDS, shortlist=7).fit(X, LABELS)
    promises = [-sum(promise(column, *split) for split in FOLDS.split(X)) for column in range(8)]
    assert fitted == np.argsort(promises)[:7, None].tolist()


@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_a_shortlist_copes_with_gaps_constants_copies_and_units(direction):
    flawed = X * [1, 1e-6, 1, 0, 1, 1e6, 1, 1]
    flawed[:, 2], flawed[:, 4], flawed[::17, 1] = flawed[:, 0], np.nan, np.nan
    selector = StepwiseSelection(TREE, 3, direction=direction, cv=FOLDS, shortlist=1)
    assert selector.fit(flawed, y * 1e-8).k_feature_idx_ == (1, 5, 6)


def test_when_the_whole_shortlist_fails_the_next_best_are_tried():
    def score(model, columns, target):
        return np.nan if np.isin(columns, X[:, 5]).any() else model.score(columns, target)

    with pytest.warns(FitFailedWarning, match="1 candidate"):
        assert StepwiseSelection(TREE, 1, cv=FOLDS, scoring=score, shortlist=1).fit(X, y).k_feature_idx_ == (1,)


def test_an_estimator_with_a_fast_path_needs_no_shortlist(fitted):
    assert StepwiseSelection(Ridge(), 2, shortlist=1).fit(X, y).k_feature_idx_ == (1, 5)
    assert not fitted


@pytest.mark.parametrize(("table", "shortlist"), [(X, 0), (X, 0.5), (X, True), (sparse.csr_array(X), 2)])
def test_a_shortlist_that_cannot_work_is_refused(table, shortlist):
    with pytest.raises(ValueError, match="shortlist"):
        StepwiseSelection(TREE, 1, shortlist=shortlist).fit(table, y)


@pytest.mark.parametrize(("first", "second"), [(None, 2), (2, None), (2, 3)])
def test_a_checkpoint_belongs_to_its_shortlist(tmp_path, first, second):
    selector = StepwiseSelection(TREE, 1, cv=FOLDS, checkpoint=tmp_path / "search.json", shortlist=first).fit(X, y)
    with pytest.raises(ValueError, match="differs in: shortlist"):
        selector.set_params(shortlist=second).fit(X, y)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.FitFailedWarning")
@pytest.mark.parametrize("options", [{}, {"fixed_features": [2]}, {"shortlist": 3}], ids=str)
@pytest.mark.parametrize("seed", range(3))
def test_a_smaller_size_equals_a_fresh_search(monkeypatch, options, seed):
    landscape = np.random.default_rng(seed).normal(size=2**8)
    landscape[9::23] = np.nan
    monkeypatch.setattr(Problem, "fold_scores", lambda self, columns: landscape[[(2**columns).sum()] * 2])
    whole = StepwiseSelection(TREE, k_groups=5, fgroups=list("abbcdefg"), cv=FOLDS, **options).fit(X, y)
    for size in range(1, 6):
        cut, fresh = whole._at_size(size), clone(whole).set_params(k_groups=size).fit(X, y)
        assert repr(cut) == repr(fresh)
        np.testing.assert_equal(*({k: v for k, v in vars(one).items() if k.endswith("_")} for one in (cut, fresh)))
    assert whole.k_groups == 5


@pytest.mark.parametrize("options", [{"floating": True}, {"custom_early_stop": TargetScore(1)}])
def test_only_a_plain_forward_search_serves_smaller_sizes(options):
    assert StepwiseSelection(Ridge(), k_groups=2).has_nested_sizes
    assert not StepwiseSelection(Ridge(), k_groups=2, **options).has_nested_sizes


def test_a_selector_fitted_with_any_rule_can_be_pickled():
    selector = StepwiseSelection(Ridge(), 1).fit(X, y, custom_early_stop=lambda metrics: False)
    assert pickle.loads(pickle.dumps(selector)).transform(X).tolist() == X[:, [5]].tolist()


def test_the_command_leaves_one_batch_out_at_a_time(tmp_path):
    years = np.arange(60) // 20
    pd.DataFrame(X).add_prefix("band_").assign(crop=y, year=years).to_csv(tmp_path / "table.csv", index=False)
    options = "--target crop --batch year --estimator linear --scoring r2 --keep 1 --json --quiet"
    done = CliRunner().invoke(main, ["stepwise", str(tmp_path / "table.csv"), *options.split()], catch_exceptions=False)
    expected = cross_val_score(LinearRegression(), X[:, [5]], y, cv=KFold(3)).mean()
    assert json.loads(done.stdout)["score"] == pytest.approx(expected)


def test_the_metrics_frame_takes_eoboxs_keyword():
    selector = StepwiseSelection(Ridge(), 2).fit(X, y)
    assert sfs_metrics_to_dataframe(sfs=selector)["feature_idx_new"].tolist() == [5, 1]
    with pytest.raises(TypeError, match="one of the two"):
        sfs_metrics_to_dataframe(fsel_or_dict=selector, sfs=selector)
