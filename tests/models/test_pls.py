import naive
import numpy as np
import pandas as pd
import pytest
from sklearn.cross_decomposition import PLSRegression
from sklearn.utils.estimator_checks import parametrize_with_checks
from synthetic import spectra

from bandpick import PLS, PLSDA

X, y = spectra()


@parametrize_with_checks([PLS(cv=2), PLS(2, scale=False), PLSDA(cv=2)])
def test_scikit_learn_accepts_it(estimator, check):
    check(estimator)


@pytest.mark.parametrize("scale", [True, False])
def test_predictions_equal_scikit_learns(scale):
    ours, theirs = (model(4, scale=scale).fit(X[:40], y[:40]) for model in (PLS, PLSRegression))
    np.testing.assert_allclose(ours.predict(X[40:]), theirs.predict(X[40:]), rtol=1e-9)
    np.testing.assert_allclose(ours.coef_, theirs.coef_, rtol=1e-7)


def test_several_targets_equal_a_converged_scikit_learn():
    Y = np.column_stack([y, 100 * X[:, 5], X[:, 70]])
    theirs = PLSRegression(4, tol=1e-20, max_iter=5000).fit(X, Y)
    np.testing.assert_allclose(PLS(4).fit(X, Y).predict(X), theirs.predict(X), rtol=1e-6)


def test_the_components_with_the_least_cross_validated_error_are_taken():
    splits = naive.interleaved(y, 5)
    errors = [naive.rmsecv(X, y, splits, count) for count in range(1, 16)]
    assert PLS().fit(X, y).n_components_ == np.argmin(errors) + 1 > 2
    assert PLS(max_components=2).fit(X, y).n_components_ == 2


def test_components_stop_at_the_rank_and_give_least_squares():
    few = X[:, [20, 55, 70]]
    model = PLS(9).fit(np.column_stack([few, few, few @ [1, 2, 3], np.ones(len(X))]), y)
    design = np.column_stack([few, np.ones(len(X))])
    assert model.n_components_ == 3
    assert model.coef_[0, -1] == 0
    predicted = model.predict(np.column_stack([few, few, few @ [1, 2, 3], np.ones(len(X))]))
    np.testing.assert_allclose(predicted, design @ np.linalg.lstsq(design, y)[0], rtol=1e-9)


@pytest.mark.parametrize("shape", [(-1,), (-1, 1)])
def test_predictions_have_the_shape_of_y(shape):
    assert PLS(2).fit(X, y.reshape(shape)).predict(X).shape == y.reshape(shape).shape


@pytest.mark.parametrize("n_classes", [2, 3])
def test_plsda_is_pls_on_indicators(n_classes):
    labels = pd.qcut(y, n_classes, labels=list("abc")[:n_classes]).astype(str)
    outputs = naive.predict(X, pd.get_dummies(labels).to_numpy(float), X, 3)
    np.testing.assert_array_equal(PLSDA(3).fit(X, labels).predict(X), np.array(list("abc"))[outputs.argmax(axis=1)])


def test_wavelengths_in_another_order_are_refused():
    frame = pd.DataFrame(X, columns=np.arange(80) * 2.0 + 900)
    with pytest.raises(ValueError, match="labelled 1058.0, but was 900.0"):
        PLS(2).fit(frame, y).predict(frame.iloc[:, ::-1])


def test_gasoline_test_errors_of_the_r_package_pls(tidy):
    spectra, others = tidy("gasoline")
    X, y = spectra.to_numpy(), others["octane"].to_numpy()
    errors = [PLS(count, scale=False).fit(X[:50], y[:50]).predict(X[50:]) - y[50:] for count in range(1, 11)]
    published = [1.1696, 0.2445, 0.2341, 0.3287, 0.2780, 0.2703, 0.3301, 0.3571, 0.4090, 0.6116]
    np.testing.assert_allclose(np.sqrt(np.mean(np.square(errors), axis=1)), published, atol=5e-5)
