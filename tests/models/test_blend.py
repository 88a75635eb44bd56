"""The blend, its lesson, and the model that the lesson teaches."""

import json

import numpy as np
import pytest
from scipy.optimize import minimize
from sklearn.linear_model import Ridge
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import bandpick as bp
from bandpick.models.blend import Student, TaughtRegressor, lesson_from
from bandpick.models.blend._curves import missed_curves
from bandpick.models.blend._members import Targets, _weights_by_evidence, linear_member, most_probable_penalty
from bandpick.models.blend._regions import _relevance_fit, _relevances, _weighted_ridge
from bandpick.models.blend._weights import _stacked, weights_for_quantity


def scattered(n_rows, seed=0):
    """Three peaks, of which the first is the target, on a slope, times a gain for each row."""
    rng, axis = np.random.default_rng(seed), np.linspace(0, 1, 40)
    amounts = rng.uniform(1, 2, size=(n_rows, 3))
    X = amounts @ np.exp(-(((axis - np.array([[0.25], [0.5], [0.75]])) / 0.08) ** 2)) + 5 + 10 * axis
    return (X + 0.005 * rng.normal(size=X.shape)) * np.exp(0.3 * rng.normal(size=(n_rows, 1))), amounts[:, 0]


def rmse(model, X, y):
    return np.sqrt(np.mean((model.predict(X) - y) ** 2))


X, y = scattered(50)
NEW = scattered(200, seed=1)
BLEND = bp.BlendRegressor().fit(X, y)


@pytest.mark.parametrize("model", [bp.BlendRegressor(), bp.BlendClassifier(), bp.SquareRootTarget(bp.PLS())], ids=repr)
def test_scikit_learn_accepts_it(model):
    def fails_only_on_negative_targets(check):
        return check["status"] != "failed" or "no square root" in str(check["exception"])

    assert all(map(fails_only_on_negative_targets, check_estimator(model, on_skip=None, on_fail=None)))


@pytest.mark.parametrize("size", [1, 3, 10])
def test_a_member_at_one_penalty_is_scikit_learns_ridge_with_its_groups_left_out(monkeypatch, size):
    monkeypatch.setattr("bandpick.models.blend._members._PENALTIES", np.array([1e-3]))
    U, s, _ = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    group, ridge = np.arange(50) // size, Ridge(1e-3 * s[0] ** 2)
    fit = linear_member(U * s, Targets.of(y[:, None], group, are_alike=False))
    assert fit.fitted[:, 0] == pytest.approx(ridge.fit(X, y).predict(X))
    assert y - fit.residuals[:, 0] == pytest.approx(cross_val_predict(ridge, X, y, groups=group, cv=LeaveOneGroupOut()))


def test_the_evidence_is_that_of_a_normal_model_with_unknown_noise(monkeypatch):
    monkeypatch.setattr("bandpick.models.blend._members._PENALTIES", shares := np.array([1e-1, 1e-2, 1e-3]))
    U, s, _ = np.linalg.svd(centred := X[:8, :5] - X[:8, :5].mean(axis=0), full_matrices=False)
    target = y[:8] - y[:8].mean()
    covariances = [np.eye(8) + centred @ centred.T / (share * s[0] ** 2) for share in shares]
    evidence = np.array([np.linalg.det(C) ** -0.5 * (target @ np.linalg.solve(C, target)) ** -3.5 for C in covariances])
    found = _weights_by_evidence(s**2, (U * s).T @ y[:8, None], y[:8, None], are_alike=False)
    assert found[:, 0] == pytest.approx(evidence / evidence.sum())


@pytest.mark.parametrize("n_rows", [15, 50])
def test_prior_variances_are_a_scaling_of_the_columns_of_scikit_learns_ridge(monkeypatch, n_rows):
    monkeypatch.setattr("bandpick.models.blend._members._PENALTIES", np.array([1e-3]))
    Z, variances = X[:n_rows] - X[:n_rows].mean(axis=0), np.arange(40.0) % 4
    ridge = Ridge(1e-3 * np.linalg.norm(Z * variances**0.5, 2) ** 2).fit(Z * variances**0.5, y[:n_rows])
    fit = _weighted_ridge(Z, variances, Targets.of(y[:n_rows, None], np.arange(n_rows), are_alike=False))
    assert fit.coefficients[:, 0] == pytest.approx(ridge.coef_ * variances**0.5)


def test_the_relevances_follow_mackays_updates_of_the_coefficients(monkeypatch):
    monkeypatch.setattr("bandpick.models.blend._regions._LEAST_FREEDOM", 0)
    rng, stretch = np.random.default_rng(0), np.arange(12) // 3
    Z = rng.normal(size=(30, 12))
    Z -= Z.mean(axis=0)
    target = Z @ np.array([1, 0.5, 0.3, 0.2])[stretch] + rng.normal(0, 0.5, 30)
    target -= target.mean()
    products = np.array([part @ part.T for part in np.split(Z, 4, axis=1)])
    variances, noise = np.full(4, 1 / 4), most_probable_penalty(products.mean(axis=0), target[:, None])[0]
    for _ in range(10):
        covariance = np.linalg.inv(Z.T @ Z / noise + np.diag(1 / variances[stretch]))
        slopes = covariance @ Z.T @ target / noise
        determined, misfit = 1 - covariance.diagonal() / variances[stretch], np.sum((target - Z @ slopes) ** 2)
        unit = (misfit / noise + np.sum(slopes**2 / variances[stretch])) / 29
        variances = np.bincount(stretch, slopes**2) / np.bincount(stretch, determined) / unit
        noise = misfit / (29 - determined.sum()) / unit
    assert _relevances(products, target[:, None]) == pytest.approx(variances / variances.sum())


def test_learnt_relevances_do_not_flatter_the_held_out_error():
    rng, ratios = np.random.default_rng(0), []
    for _ in range(6):
        Z, noise = rng.normal(size=(40, 160)), rng.normal(size=(40, 1))
        fit = _relevance_fit([Z - Z.mean(axis=0)], noise, Targets.of(noise, np.arange(40), are_alike=False))
        ratios.append(fit.residuals.std() / noise.std())
    assert np.mean(ratios) > 0.97


def test_a_signal_in_two_narrow_stretches_is_found_among_many_noisy_channels(monkeypatch):
    """A ridge fit of the whole axis can explain only about 60 / 320 of the variance."""
    spectra = np.random.default_rng(0).normal(size=(260, 320))
    target = spectra[:, 42:46].sum(axis=1) - spectra[:, 285:288].sum(axis=1)
    assert bp.BlendRegressor().fit(spectra[:60], target[:60]).score(spectra[60:], target[60:]) > 0.6
    monkeypatch.setattr("bandpick.models.blend._regions._MOST_ROWS", 0)
    assert bp.BlendRegressor().fit(spectra[:60], target[:60]).score(spectra[60:], target[60:]) < 0.4


def test_stacking_finds_the_weights_that_a_general_solver_finds():
    residuals, first = np.random.default_rng(0).normal(size=(4, 20)), np.array([0.4, 0.3, 0.2, 0.1])

    def cost(weights):
        error = np.sum((weights @ residuals) ** 2) / np.sum((first @ residuals) ** 2)
        return 3 * error + np.sum((weights - first) ** 2 / first)

    whole = {"type": "eq", "fun": lambda weights: weights.sum() - 1}
    assert _stacked(residuals, first) == pytest.approx(minimize(cost, first, constraints=whole, tol=1e-12).x, abs=1e-3)


def test_a_member_without_a_prior_gets_no_weight_however_well_it_fits():
    residuals = np.random.default_rng(0).normal(size=(3, 400)) * np.array([[0], [1], [1]])
    assert weights_for_quantity(residuals, np.array([0, 1, 1]), 400)[0] == 0


def test_the_corrections_remove_scatter():
    assert rmse(BLEND, *NEW) < 0.02 < rmse(bp.BlendRegressor(None).fit(X, y), *NEW)


def test_one_correction_needs_no_list_and_what_is_no_step_is_refused():
    alone, listed = (bp.BlendRegressor(given).fit(X, y).predict(NEW[0]) for given in (bp.SNV(), ["snv"]))
    assert alone == pytest.approx(listed)
    with pytest.raises(ValueError, match=r"`corrections` must hold .* not None"):
        bp.BlendRegressor([None, "snv"]).fit(X, y)


def test_reflectances_and_skewed_targets_get_their_transforms():
    rng = np.random.default_rng(0)
    amounts = rng.uniform(0, 1, size=(140, 15))
    A, content = amounts @ rng.uniform(0, 1, size=(15, 30)) ** 8, amounts[:, 0]
    for spectra, target in (10**-A, content), (A, (3 * content + amounts[:, 1:].sum(axis=1)) ** 2):
        assert bp.BlendRegressor().fit(spectra[:40], target[:40]).score(spectra[40:], target[40:]) > 0.99999


@pytest.mark.parametrize(("n_rows", "n_substances"), [(12, 1), (30, 2), (60, 3)])
def test_mixtures_without_noise_are_fitted_exactly(n_rows, n_substances):
    rng = np.random.default_rng(0)
    amounts = rng.random((n_rows + 20, n_substances))
    spectra, target = amounts @ rng.random((n_substances, 60)), amounts[:, 0]
    blend = bp.BlendRegressor().fit(spectra[20:], target[20:])
    assert blend.predict(spectra[:20]) == pytest.approx(target[:20], abs=1e-4)
    copies, kinds = np.tile(spectra[:3], (8, 1)), np.tile(list("abc"), 8)
    assert bp.BlendClassifier().fit(copies, kinds).score(copies, kinds) == 1


def test_the_rounding_in_the_derivative_of_a_flat_stretch_is_not_fitted():
    filled = np.hstack([X, np.zeros((len(X), 80))])
    blend = bp.BlendRegressor().fit(filled, y)
    assert blend.predict(filled * (1 + 1e-13)) == pytest.approx(blend.predict(filled), abs=1e-9)


def test_neither_the_order_of_the_rows_nor_another_target_changes_a_prediction():
    both = bp.BlendRegressor().fit(X[::-1], np.column_stack([y, 1e6 * np.sin(X[:, 0])])[::-1])
    assert both.predict(NEW[0])[:, 0] == pytest.approx(BLEND.predict(NEW[0]))


def test_replicates_in_groups_do_not_flatter_the_held_out_error():
    rng, group = np.random.default_rng(0), np.arange(90) // 3
    scans, noise = rng.normal(size=(30, 25))[group] + 0.01 * rng.normal(size=(90, 25)), rng.normal(size=30)[group]
    grouped, single, ungrouped = (
        bp.BlendRegressor().fit(*rows).held_out_residuals_.std()
        for rows in [(scans, noise, group), (scans[::3], noise[::3]), (scans, noise)]
    )
    assert ungrouped < 0.3 * single < 0.9 * single < grouped


def test_many_rows_are_screened_and_get_a_tuned_kernel():
    scores = []
    for seed in range(3):  # the width of the kernel is tuned on few landmarks, with some luck
        many = np.random.default_rng(seed).uniform(-1, 1, size=(900, 3))
        wave = np.sin(5 * many[:, 0]) * many[:, 1]
        scores.append(bp.BlendRegressor().fit(many[:700], wave[:700]).score(many[700:], wave[700:]))
    assert np.mean(scores) > 0.98


def test_classes_are_told_apart_through_scatter():
    def kinds(amounts):
        return np.array(["low", "middle", "high"])[np.digitize(amounts, [1.33, 1.67])]

    blend = bp.BlendClassifier().fit(X, kinds(y))
    assert blend.score(NEW[0], kinds(NEW[1])) > 0.85
    assert (blend.classes_[blend.decision_function(X).argmax(axis=1)] == blend.predict(X)).all()


def test_a_lesson_stays_within_the_columns_ranges_and_keeps_gaps_and_unlabelled_rows():
    lesson = lesson_from(BLEND, X)
    assert ((X.min(axis=0) - 1e-12 <= lesson.X) & (X.max(axis=0) + 1e-12 >= lesson.X)).all()
    assert lesson.predicted[:, 0] == pytest.approx(BLEND.predict(lesson.X))
    assert {*map(bytes, NEW[0])} < {*map(bytes, lesson_from(BLEND, X, NEW[0]).X)}


def test_a_student_fits_a_line_as_scikit_learn_does_and_then_a_curve():
    rng = np.random.default_rng(0)
    Z, weights = rng.normal(size=(80, 3)), rng.uniform(1, 3, 80)
    weights /= weights.sum()
    Z, Y = Z - weights @ Z, Z[:, :1] + Z[:, 1:2] ** 2
    student = Student(Z, Y := Y - weights @ Y, weights, 40)
    assert student.linear.fitted[:, 0] == pytest.approx(Ridge(1e-9).fit(Z, Y, weights).predict(Z).ravel(), abs=1e-4)
    fit = student.curved
    bumps = np.exp(-(((Z @ fit.to_points)[:, None] - fit.centres) ** 2).sum(axis=2))
    assert fit.fitted == pytest.approx(Z @ fit.coefficients + bumps @ fit.weights + fit.intercepts)
    assert student.loss(student.refocused()) < student.loss(fit) < 0.25 * student.loss(student.linear)


def test_a_lesson_lowers_the_error_of_a_model_of_few_rows():
    rows, bands = slice(20), [10, 15, 20, 30, 38]
    lesson = lesson_from(bp.BlendRegressor().fit(X[rows], y[rows]), X[rows], scattered(100, seed=2)[0])
    taught = TaughtRegressor().fit(X[rows, bands], y[rows], lesson=lesson._replace(X=lesson.X[:, bands]))
    alone = TaughtRegressor().fit(X[rows, bands], y[rows])
    assert rmse(taught, NEW[0][:, bands], NEW[1]) < 0.7 * rmse(alone, NEW[0][:, bands], NEW[1])


def test_curves_are_found_but_not_in_noise_outliers_or_ties():
    rng = np.random.default_rng(0)
    columns = rng.normal(size=(100, 100))
    columns[:, :20] = 0
    assert list(missed_curves(columns, np.abs(columns[:, [50]]) + 0.2 * rng.normal(size=(100, 1)), 100)) == [50]
    ordered = np.linspace(-1, 1, 100)[:, None] ** 2
    assert not any(missed_curves(columns, noise, 100) for noise in [ordered, *rng.standard_cauchy((20, 100, 1))])


def taught_model():
    bands, lesson = np.arange(0, 40, 4), lesson_from(BLEND, X)
    return TaughtRegressor().fit(X[:, bands], y, lesson=lesson._replace(X=lesson.X[:, bands])), X[:, bands]


@pytest.mark.parametrize("model", ["blend", "taught"])
def test_the_export_predicts_alike_and_holds_no_training_row(model):
    fitted, rows = (BLEND, X) if model == "blend" else taught_model()
    exported = bp.ExportedModel.from_pipeline(fitted, bp.Dataset(rows, y))
    assert exported.predict(rows * 1.01) == pytest.approx(fitted.predict(rows * 1.01))
    document = exported.document
    assert model == "blend" or len(json.dumps(document)) < 100_000
    for step in [step for step in document["steps"] if step["step"] == "kernel"]:
        points = bp.export._program.Program(up_to(document, step["inputs"])).run(rows).prediction
        distances = np.linalg.norm(points[:, None] - np.array(step["centres"]), axis=2)
        assert distances.min() > 0.01 * np.median(distances)


def up_to(document, inputs):
    """The document of a program that ends in one of its vectors."""
    steps = document["steps"][: 1 + [step["output"] for step in document["steps"]].index(*inputs)]
    return document | {
        "steps": [*steps[:-1], steps[-1] | {"output": "prediction"}],
        "outputs": ["prediction"],
        "range": None,
    }


def test_a_pipeline_inside_the_square_root_gets_the_groups():
    class Watched(bp.PLS):
        def fit(self, X, y, groups=None):
            self.groups_ = groups
            return super().fit(X, y, groups)

    groups = np.arange(len(X)) // 2
    model = bp.SquareRootTarget(make_pipeline(bp.SNV(), Watched())).fit(X, y**2, groups)
    np.testing.assert_array_equal(model.model_[-1].groups_, groups)
