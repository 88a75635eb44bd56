"""Selectors that users write, on the public base classes."""

import naive
import numpy as np
import pytest
from sklearn.cross_decomposition import PLSRegression
from sklearn.utils.estimator_checks import check_estimator
from synthetic import spectra

from bandpick import PLS, Convertible, IntervalSelector, PointSelector, PseudoIntervalSelector

X, y = spectra(40, 30, bands=(8, 21))


class Correlation(PointSelector, Convertible):
    def _fit(self, X, y, n_features_to_select):
        self.covariances_ = np.abs((X - X.mean(axis=0)).T @ y)
        self.support_ = np.argsort(np.argsort(-self.covariances_)) < n_features_to_select

    def get_feature_scores(self):
        return self.covariances_


class Leftmost(IntervalSelector):
    def _fit(self, X, y, n_intervals_to_select, interval_width):
        self.support_ = np.arange(X.shape[1]) < n_intervals_to_select * interval_width


def probe(use, groups=None, **options):
    """What `use(selector, X, y)` returns inside a fit."""

    class Probe(PointSelector):
        def _fit(self, X, y, n_features_to_select):
            self.found_, self.support_ = use(self, X, y), np.ones(X.shape[1], dtype=bool)

    return Probe(**options).fit(X, y, groups=groups).found_


def test_a_subclass_gets_all_that_the_built_in_ones_have():
    check_estimator(Correlation(1, n_cv_folds=2), on_skip=None)
    selector = Correlation(2).fit(X, y, mask=np.arange(30) > 12)
    assert 21 in selector.bands_
    assert selector.best_model_.predict(selector.transform(X)).shape == y.shape


def test_no_size_means_half_the_columns():
    assert Correlation().fit(X, y).support_.sum() == Leftmost(interval_width=5).fit(X, y).support_.sum() == 15


def test_own_scores_become_intervals():
    selector = PseudoIntervalSelector(Correlation(), 1, 3).fit(X, y, mask=np.arange(30) > 12)
    assert selector.ranges_ == [(20, 22)]


def test_own_scores_are_drawn_where_they_belong_under_a_mask():
    line = Correlation(2).fit(X, y, mask=np.arange(30) > 12).plot().axes[1].lines[0]
    assert line.get_xdata()[np.argmax(line.get_ydata())] == 21


@pytest.mark.parametrize("model", [PLS(3), PLSRegression(3)], ids=repr)
def test_evaluate_uses_the_folds_of_the_fit(model):
    score, fitted = probe(lambda self, X, y: self.evaluate(X[:, :12], y, model), n_cv_folds=4)
    assert score == pytest.approx(-naive.press(X[:, :12], y, naive.interleaved(y, 4), 3).sum() / 40)
    np.testing.assert_allclose(fitted.predict(X[:, :12]), naive.predict(X[:, :12], y[:, None], X[:, :12], 3)[:, 0])
    assert probe(lambda self, X, y: self.evaluate(X, y, model, do_cv=False))[0] is None


def test_make_scorer_uses_them_too():
    scores = probe(lambda self, X, y: self.make_scorer(X, y).score([[8]]), n_cv_folds=4)
    assert scores.rmse[0] == pytest.approx(naive.rmsecv(X[:, [8]], y, naive.interleaved(y, 4), 1))


def test_some_rows_of_grouped_data_are_refused():
    with pytest.raises(ValueError, match="With groups, pass on all rows"):
        probe(lambda self, X, y: self.evaluate(X[:20], y[:20]), groups=np.arange(40) // 2)


def test_a_missing_or_wrong_answer_is_named():
    class Silent(PointSelector):
        def _fit(self, X, y, n_features_to_select):
            self.support_ = [3, 4]

    with pytest.raises(ValueError, match="Silent._fit must set support_ to a boolean for each of the 30"):
        Silent(2).fit(X, y)
    with pytest.raises(NotImplementedError, match="must implement _fit"):
        PointSelector(2).fit(X, y)
    with pytest.raises(ValueError, match="chose masked columns"):
        Leftmost(1, 3).fit(X, y, mask=np.arange(30) > 0)
