"""Selectors whose subsets are judged by an estimator of the user's."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.cross_decomposition import PLSRegression
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis as LDA
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.model_selection import KFold, cross_val_predict, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import bandpick as bp
from bandpick.criteria import CRITERIA, BrierScore, Score
from bandpick.scoring import NO_COLUMNS, Problem, RefitScorer, fastest_scorer
from bandpick.selectors import with_metric

X = np.random.default_rng(0).normal(size=(60, 6))
y = X[:, 2] ** 2 + X[:, 3] ** 2 + 0.3 * X[:, 5]
LABELS = np.array(["oat", "rye", "wheat"])[np.digitize(X[:, 2] + X[:, 3], [-0.6, 0.6])]
FOLDS = KFold(2)
SELECTORS = [
    bp.Exchange(2),
    bp.IPLS(1, 2),
    bp.FiPLS(2, 1),
    bp.BiPLS(1, 2),
    bp.SiPLS(2, 1),
    bp.VISSA(2, n_submodels=30, ratio_submodel_selection=0.2),
    bp.IRIV(2),
    bp.VCPA(2),
    bp.GeneticAlgorithm(2, n_runs=2, n_evaluations=20, population_size=8, max_genes=2),
    bp.PseudoIntervalSelector(bp.BiPLS(), 1, 2),
]


class Squares(RegressorMixin, BaseEstimator):
    """Least squares on the squared columns."""

    def fit(self, X, y, groups=None):
        self.groups_, self.coef_ = groups, np.linalg.lstsq(X**2, y)[0]
        return self

    def predict(self, X):
        return X**2 @ self.coef_


def judged_by(estimator, selector):
    key = "selector__estimator" if isinstance(selector, bp.PseudoIntervalSelector) else "estimator"
    return clone(selector).set_params(cv=FOLDS, random_state=0, **{key: estimator})


@pytest.mark.parametrize("selector", SELECTORS, ids=lambda selector: type(selector).__name__)
def test_the_estimator_decides_and_is_the_final_model(selector):
    estimator = Squares()
    fitted = judged_by(estimator, selector).fit(X, y)
    assert fitted.bands_.tolist() == [2, 3]
    np.testing.assert_allclose(fitted.get_best_estimator().coef_, Squares().fit(X[:, 2:4], y).coef_)
    assert not hasattr(estimator, "coef_")

    codes = np.unique(LABELS, return_inverse=True)[1]  # a classifier makes classes of numbers too
    fitted = judged_by("lda", selector).fit(X, codes)
    assert fitted.bands_.tolist() == [2, 3]
    np.testing.assert_allclose(fitted.best_model_.coef_, LDA().fit(X[:, 2:4], codes).coef_)


def test_spa_compares_its_chains_by_the_estimator():
    assert judged_by(Squares(), bp.SPA(1)).fit(X, X[:, 4] ** 2 + 0.3 * X[:, 5]).bands_.tolist() == [4]


def test_exchange_obeys_its_rules_under_an_estimator():
    bands = judged_by(Squares(), bp.Exchange(3, keep=[0], min_spacing=2)).fit(X, y).bands_
    assert bands[0] == 0
    assert np.diff(bands).min() >= 2


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("model", [LDA(), GaussianNB(), RidgeClassifier()], ids=repr)
def test_for_classes_the_error_is_that_of_the_indicators(model, n_classes):
    labels = LABELS if n_classes == 3 else LABELS == "rye"
    method = "predict_proba" if hasattr(model, "predict_proba") else "predict"
    expected = []
    for start in range(5):
        predicted = cross_val_predict(model, X[:, start : start + 2], labels, cv=FOLDS, method=method)
        shares = predicted if predicted.ndim == 2 else predicted[:, None] == np.unique(labels)
        expected.append(np.sqrt(np.mean((shares - pd.get_dummies(labels).to_numpy(float)) ** 2)))
    np.testing.assert_allclose(judged_by(model, bp.IPLS(1, 2)).fit(X, labels).history_["rmse"], expected)


def test_several_targets_are_standardised_and_threads_change_nothing():
    Y = np.column_stack([y, 1000 * X[:, 0]])
    errors = [(cross_val_predict(Ridge(), X[:, [j]], Y, cv=FOLDS) - Y) / Y.std(axis=0, ddof=1) for j in range(6)]
    history = judged_by(Ridge(), bp.IPLS(1, 1, n_jobs=2)).fit(X, Y).history_
    np.testing.assert_allclose(history["rmse"], np.sqrt(np.mean(np.square(errors), axis=(1, 2))))


@given(st.integers(0, 999), st.sampled_from([9, 40]), st.sampled_from([0, 1e-7, 1]), st.sampled_from([0, 1e5]))
def test_the_fast_lda_equals_scikit_learns(seed, n_train, difference, separation):
    rng = np.random.default_rng(seed)
    table, classes = rng.normal(size=(50, 9)), np.append(np.arange(49) % 3 + 1, 0)  # class 0 is never seen
    table[:, 1], table[:, 2] = table[:, 0] + difference * table[:, 1], 0
    table[:, 3] += separation * (classes == 1)
    train, test, subsets = np.arange(n_train), np.arange(n_train, 50), np.array([range(8), range(1, 9)])
    refit = RefitScorer(Problem(LDA(), table, classes, [(train, test)], Score(BrierScore(np.arange(4)))))
    for subset, ours in zip(subsets, fastest_scorer(refit).estimate(NO_COLUMNS, subsets, False)[0], strict=True):
        shares = LDA().fit(table[train][:, subset], classes[train]).predict_proba(table[test][:, subset])
        errors = np.insert(shares, 0, 0, axis=1) - np.eye(4)[classes[test]]
        np.testing.assert_allclose(-ours, np.mean(errors**2), atol=1e-4 if separation else 1e-7)


@pytest.mark.parametrize(
    ("model", "target", "metric", "scoring"),
    [
        (Ridge(), y, "mae", "neg_mean_absolute_error"),
        (LDA(), LABELS, "error_rate", "accuracy"),
        (LDA(), LABELS, "balanced_error", "balanced_accuracy"),
        (GaussianNB(), LABELS, "f1_macro", "f1_macro"),
    ],
)
def test_the_metric_judges_the_subsets(model, target, metric, scoring):
    scores = np.array([cross_val_score(model, X[:, [j]], target, cv=FOLDS, scoring=scoring).mean() for j in range(6)])
    history = judged_by(model, bp.IPLS(1, 1, metric=metric)).fit(X, target).history_
    np.testing.assert_allclose(history["rmse"], (metric != "mae") - scores)


def test_a_study_gives_its_metric_to_a_copy_of_a_selector_with_an_estimator():
    balanced, selector = CRITERIA["balanced_error"], bp.BiPLS(estimator="lda")
    assert with_metric(selector, balanced).metric == "balanced_error"
    assert with_metric(bp.PseudoIntervalSelector(selector), balanced).selector.metric == "balanced_error"
    assert with_metric(selector, CRITERIA["error_rate"]).metric is None
    assert with_metric(bp.BiPLS(), balanced).metric is None
    assert with_metric(bp.BiPLS(estimator="lda", metric="f1_macro"), balanced).metric == "f1_macro"


def test_an_estimator_that_takes_groups_gets_them():
    groups = np.arange(60) // 3
    selector = bp.IPLS(1, 2, estimator=make_pipeline(StandardScaler(), Squares())).fit(X, y, groups=groups)
    np.testing.assert_array_equal(selector.best_model_[-1].groups_, groups)


def test_a_long_step_is_announced(monkeypatch):
    monkeypatch.setattr("bandpick.scoring._estimator_scorer._LONG_BATCH", 0)
    with pytest.warns(UserWarning, match="refits Squares on 6 subsets") as caught:
        judged_by(Squares(), bp.FiPLS(2, 1)).fit(X, y)
    assert len(caught) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"estimator": "forrest"}, "must be 'lda' or an object"),
        ({"estimator": Ridge}, "must be 'lda' or an object"),
        ({"metric": "mae"}, "Give estimator too"),
        ({"estimator": Ridge(), "metric": "f1_macro"}, "does not fit the target"),
        ({"estimator": "lda"}, "continuous"),
        ({"estimator": Ridge(), "pls": bp.PLS(2)}, "would have no effect"),
        ({"estimator": PLSRegression(2)}, "PLSRegression failed on a subset of 1 column"),
    ],
)
def test_an_estimator_that_cannot_work_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        bp.FiPLS(2, 1, **options).fit(X, y)
