"""What a model tells its next owner, and what it does not."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.svm import SVR

from bandpick import Dataset, ExportedModel, KernelClassifier, KernelRegressor, load_model, recommend
from bandpick.models._landmarks import landmarks
from bandpick.models.tuned import TunedSVC, TunedSVR
from bandpick.recipes import Recipe

RNG = np.random.default_rng(0)
X = RNG.normal(size=(60, 4))
Y = X[:, 0] ** 2 + X[:, 1]


@pytest.mark.parametrize("copies", [1, 3])
@pytest.mark.parametrize("model", [KernelRegressor(), KernelClassifier(), TunedSVR(), TunedSVC()])
def test_no_centre_and_no_test_case_is_a_training_row(model, copies):
    rows = np.repeat(np.arange(60), copies)
    y = (np.abs(X[:, 0]) > 0.7 if "C" in type(model).__name__ else Y)[rows]
    document = ExportedModel.from_pipeline(clone(model).fit(X[rows], y), Dataset(X[rows], y)).document
    _, projection, kernel, *_ = document["steps"]
    centres = np.linalg.solve(projection["coefficients"], (np.array(kernel["centres"]) - projection["intercepts"]).T).T
    assert cdist(np.vstack([centres, document["tests"]["inputs"]]), X).min() > 0.05


def test_a_landmark_is_a_mean_of_three_samples_and_no_row_is_used_twice():
    samples = np.repeat(np.arange(9), 2)
    shares = landmarks(np.hstack([np.eye(9)[samples], 1e-3 * np.eye(18)]), samples, 100)
    assert shares.shape[0] == 6 and shares[:, :9].max() == pytest.approx(1 / 3)
    assert (shares[:, 9:] > 0).sum(axis=0).tolist() == [1] * 18


def test_support_vectors_of_scikit_learn_get_a_warning():
    with pytest.warns(UserWarning, match="support vectors .* are training rows"):
        ExportedModel.from_pipeline(SVR().fit(X, Y), Dataset(X, Y))


@pytest.mark.filterwarnings("ignore:.*far outside")
def test_only_a_target_that_is_never_negative_is_kept_from_being_so():
    dataset = Dataset(X, np.column_stack([X[:, 0] - X[:, 0].min(), X[:, 0]]))
    fit, new = Recipe(model=KernelRegressor(0)).fit(dataset, 0), np.array([[-4.0, 0, 0, 0], [0, 0, 0, 0]])
    for model in (
        fit,
        fit.pipeline,
        clone(fit.pipeline).fit(X, dataset.y),
        ExportedModel.from_pipeline(fit.pipeline, dataset),
    ):
        np.testing.assert_allclose(model.predict(new), [[0, -4], [-X[:, 0].min(), 0]], atol=1e-4)


def test_the_verdict_travels_into_json_and_c(tmp_path):
    advice = recommend(
        Dataset(X, X[:, 1] + 0.1 * X[:, 2]), sizes=2, methods="vip", model="pls", n_runs=5, random_state=0
    )
    model = load_model(advice.model.save(tmp_path / "model.json"))
    assert (model.outcome, model.error) == (advice.outcome, advice.findings.error)
    assert f"expected RMSE is {model.error:.3g}" in " ".join(model.write_c(tmp_path / "m.c").read_text().split())
    hostile = model.document | {
        "verdict": model.verdict | {"outcome": "*/ x", "metric": "*/ x", "validated_on": "*/ x"}
    }
    assert "*/ x" not in ExportedModel.from_document(hostile).write_c(tmp_path / "m.c").read_text()
    assert ExportedModel.from_pipeline(KernelRegressor(0).fit(X, Y), Dataset(X, Y)).outcome is None
