import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.utils.estimator_checks import parametrize_with_checks

from bandpick import KernelClassifier, KernelRegressor
from bandpick.models.kernel._held_out import blocks_of, held_out_residuals
from bandpick.models.kernel._ridge import KERNEL_PENALTIES, Ridge


@parametrize_with_checks([KernelRegressor(10), KernelClassifier(10)])
def test_scikit_learn_accepts(estimator, check):
    check(estimator)


def curved(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 3))
    return X, X[:, 0] ** 2 + X[:, 1] + 0.05 * rng.normal(size=n_rows)


def straight(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 3))
    return X, X @ [1, 2, 3] + 0.5 * rng.normal(size=n_rows)


def run_steps(steps, Z):
    for step in steps:
        outputs = Z @ step["coefficients"].T + step["intercepts"]
        if step["step"] == "kernel":
            outputs += np.exp(-step["gamma"] * cdist(Z, step["centres"], "sqeuclidean")) @ step["weights"].T
        Z = outputs
    return Z


@pytest.mark.parametrize("sizes", [[1] * 20, [1, 1, 2, 3, 3, 10], [12, 8]])
def test_held_out_residuals_equal_those_of_refits(sizes):
    rng = np.random.default_rng(0)
    group = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    X, Y, penalties = rng.normal(size=(20, 4)), rng.normal(size=(20, 2)), np.array([0.1, 3.0])
    values, vectors = np.linalg.eigh(X.T @ X)
    found = held_out_residuals(X @ vectors, 1 / (values + penalties[:, None]), Y, blocks_of(group))
    for residuals, penalty in zip(found, penalties, strict=True):
        for out in group == np.arange(len(sizes))[:, None]:
            slopes = np.linalg.solve(X[~out].T @ X[~out] + penalty * np.eye(4), X[~out].T @ Y[~out])
            np.testing.assert_allclose(residuals[out], Y[out] - X[out] @ slopes, atol=1e-10)


def test_with_every_row_as_a_landmark_it_is_kernel_ridge_regression(monkeypatch):
    monkeypatch.setattr("bandpick.models.kernel._ridge.KERNEL_CAUTION", 0)
    monkeypatch.setattr("bandpick.models._landmarks.ROWS_PER_LANDMARK", 1)
    X, y = curved(30)
    group = np.arange(30) // 2
    ridge = Ridge(X, y[:, None], group)
    to_points = ridge.to_points(0.5, 0.5)
    fit = ridge.with_kernels(to_points, 30)
    gaussian = np.exp(-cdist(ridge.scores @ to_points, ridge.scores @ to_points, "sqeuclidean"))
    linear = ridge.scores @ ridge.scores.T / ridge.penalty
    largest = np.linalg.eigvals(np.linalg.solve(np.eye(30) + linear + 1e8, gaussian)).real.max()

    def predicted(share, train):
        kernel = linear + gaussian / (share * largest)
        ones = np.ones((train.sum(), 1))
        system = np.block([[kernel[train][:, train] + np.eye(len(ones)), ones], [ones.T, 0]])
        *weights, intercept = np.linalg.solve(system, [*y[train], 0])
        return kernel[:, train] @ weights + intercept

    def residuals(share):
        return y - np.concatenate([predicted(share, group != out)[group == out] for out in range(15)])

    share = min(KERNEL_PENALTIES, key=lambda share: np.sum(residuals(share) ** 2))
    np.testing.assert_allclose(fit.residuals[:, 0], residuals(share), atol=1e-4)
    fitted = np.exp(-cdist(ridge.scores @ to_points, fit.centres, "sqeuclidean")) @ fit.weights
    fitted += ridge.scores @ fit.coefficients + fit.intercepts
    np.testing.assert_allclose(fitted[:, 0], predicted(share, group >= 0), atol=1e-4)


def test_a_curve_is_followed_to_the_noise():
    model, (X, y) = KernelRegressor().fit(*curved(150)), curved(200, seed=1)
    assert model.nonlinear_
    assert np.median(np.abs(model.predict(X) - y)) < 0.06


def test_a_linear_signal_seldom_gets_a_kernel():
    nonlinear = [KernelRegressor().fit(*straight(50, seed)).nonlinear_ for seed in range(100)]
    assert np.mean(nonlinear) < 1 / 3


def test_replicates_are_not_mistaken_for_a_nonlinear_signal():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(30), 3)
    X, y = rng.normal(size=(30, 3))[groups] + 0.01 * rng.normal(size=(90, 3)), rng.normal(size=30)[groups]
    assert KernelRegressor().fit(X, y).n_landmarks_ > 0
    assert KernelRegressor().fit(X, y, groups).n_landmarks_ == 0


def test_two_groups_are_enough_and_one_is_refused():
    X, y = curved(200)
    assert KernelRegressor().fit(X, y, np.arange(200) % 2).score(*curved(100, seed=1)) > 0.95
    with pytest.raises(ValueError, match="only one group"):
        KernelRegressor().fit(X, y, np.zeros(200))


def test_landmarks_are_bounded():
    model = KernelRegressor(max_landmarks=30).fit(*curved(1500))
    assert 0 < len(model._as_steps()[1]["centres"]) == model.n_landmarks_ <= 30
    assert model.score(*curved(100, seed=1)) > 0.95
    assert KernelRegressor(max_landmarks=0).fit(*curved(100)).description_ == "ridge regression"


def test_units_row_order_and_constant_columns_do_not_matter():
    X, y = curved(130)
    Y, order = np.column_stack([y, X[:, 2]]), np.random.default_rng(0).permutation(130)
    changed = np.column_stack([np.full(130, 0.1), X * [1e-6, 1, 1e6] + [0, 1e3, 0]])
    predicted = KernelRegressor().fit(changed[order], Y[order] * [1e6, 1e-6]).predict(changed)
    np.testing.assert_allclose(predicted / [1e6, 1e-6], KernelRegressor().fit(X, Y).predict(X), atol=1e-5)


def test_constant_columns_alone_predict_the_mean():
    np.testing.assert_allclose(KernelRegressor().fit(np.ones((4, 2)), [1, 2, 3, 6]).predict([[1, 5]]), [3])


def test_a_class_between_two_others_is_found_as_by_discriminant_analysis():
    rng = np.random.default_rng(0)
    labels = np.repeat([0, 1, 2], 100)
    X = rng.normal(size=(300, 2)) + 3 * labels[:, None]
    expected = LinearDiscriminantAnalysis().fit(X, labels).predict(X)
    assert np.mean(KernelClassifier(0).fit(X, labels).predict(X) == expected) > 0.98


def test_a_class_of_one_row_does_not_disturb_the_others():
    X, y = curved(120)
    labels = np.where(y > 1, "high", "low").astype(object)
    labels[0] = "rare"
    X_new, y_new = curved(200, seed=1)
    assert KernelClassifier().fit(X, labels).score(X_new, np.where(y_new > 1, "high", "low")) > 0.88


@pytest.mark.parametrize(("make", "n_steps"), [(straight, 1), (curved, 2)])
def test_the_steps_predict_as_the_model_does(make, n_steps):
    (X, y), X_new = make(80), make(30, seed=1)[0]
    regressor = KernelRegressor().fit(X + 5, y)
    assert len(regressor._as_steps()) == n_steps
    np.testing.assert_allclose(run_steps(regressor._as_steps(), X_new + 5)[:, 0], regressor.predict(X_new + 5), 1e-6)
    classifier = KernelClassifier().fit(X + 5, np.where(y > 1, "high", "low"))
    winners = run_steps(classifier._as_steps(), X_new + 5).argmax(axis=1)
    np.testing.assert_array_equal(classifier.classes_[winners], classifier.predict(X_new + 5))


def test_a_balanced_metric_favours_the_small_class():
    rng = np.random.default_rng(0)
    labels = np.repeat([0, 1], [950, 50])
    X = rng.normal(size=(1000, 1)) + 2 * labels[:, None]
    # Equal priors put the boundary at 1, and the classes' shares put it at 1 + ln(19) / 2 = 2.5.
    assert KernelClassifier(0).fit(X, labels).predict([[1.7]]) == 0
    assert KernelClassifier(0, metric="balanced_error").fit(X, labels).predict([[1.7]]) == 1
