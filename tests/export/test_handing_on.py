"""What a model tells its next owner, and what it does not."""

import json
from itertools import combinations, product

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC, SVR, NuSVR

from bandpick import (
    BlendRegressor,
    Dataset,
    ExportedModel,
    KernelClassifier,
    KernelRegressor,
    SquareRootTarget,
    load_model,
    load_tecator,
    recommend,
)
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


def recoverable(shares):
    """The number of rows that follow from these weighted sums of rows, together with the mean of all."""
    known = np.vstack([shares, np.ones(shares.shape[1])])
    return (np.diag(np.linalg.pinv(known, 1e-9) @ known) > 1 - 1e-6).sum()


@pytest.mark.parametrize("n_rows", [*range(3, 10), 37, 38, 40, 61, 62])
def test_no_row_follows_from_the_centres_the_test_cases_and_the_mean_together(n_rows):
    y = np.arange(n_rows, dtype=float)
    rows = np.eye(n_rows)
    cases = ExportedModel.from_pipeline(LinearRegression().fit(rows, y), Dataset(rows, y)).document["tests"]["inputs"]
    centres = landmarks(np.column_stack([10 * y, rows]), np.arange(n_rows), 20)[:, 1:]
    assert recoverable(np.vstack([cases, centres])) == 0


def test_no_row_follows_from_the_centres_of_all_members_of_a_blend():
    meat = load_tecator()
    spectra, fat = (values[np.unique(meat.groups, return_index=True)[1][:40]] for values in (meat.X, meat.y))
    triples, shares = np.array(list(combinations(range(40), 3))), []
    for term in BlendRegressor().fit(spectra, fat)._terms:
        for projection, kernels in term.curved:
            means = ((term.view.corrected(spectra) - term.mean) @ projection)[triples].mean(axis=1)
            found = cdist(kernels[0].centres, means).min(axis=0) < 1e-7 * np.abs(means).max()
            shares.append(np.eye(40)[triples[found]].sum(axis=1))
    assert len(shares) >= 3 and min(map(len, shares)) >= 5 and recoverable(np.vstack(shares)) == 0


def test_trying_every_spectrum_against_the_digests_singles_out_no_row():
    coarse = np.rint(30 * RNG.normal(size=(40, 2)))
    seen = ExportedModel.from_pipeline(LinearRegression().fit(coarse, Y[:40]), Dataset(coarse, Y[:40]))._seen
    plausible = np.array(list(product(np.arange(-60.0, 61), repeat=2)))
    matches = sum(seen._digest(cell) in seen.digests for cell in seen._cells(plausible))
    assert seen.among(coarse).all() and matches > 20 * len(coarse)


def test_ten_bands_of_many_rows_stay_small():
    many = RNG.normal(size=(20_000, 10))
    model = ExportedModel.from_pipeline(LinearRegression().fit(many, many[:, 0]), Dataset(many, many[:, 0]))
    assert len(json.dumps(model.document["seen"])) < 12_000
    with pytest.raises(ValueError, match="fitted or adapted on"):
        model.validate(Dataset(many[500:530], many[500:530, 0]))


@pytest.mark.parametrize("model", [SVR(), NuSVR(), SVC(), SquareRootTarget(SVR()), GridSearchCV(SVR(), {"C": [1]})])
def test_support_vectors_of_scikit_learn_are_handed_on_only_if_that_is_allowed(model):
    dataset = Dataset(X, Y > 1 if isinstance(model, SVC) else Y**2)
    model.fit(X, dataset.y)
    with pytest.raises(ValueError, match="support vectors are training rows.*allow_rows"):
        ExportedModel.from_pipeline(model, dataset)
    steps = ExportedModel.from_pipeline(model, dataset, allow_rows=True).document["steps"]
    assert cdist(steps[1]["centres"], X).min() == 0


def test_a_study_with_support_vectors_gives_a_pipeline_and_no_model_file():
    with pytest.warns(UserWarning, match="SVR with training rows as support vectors cannot be exported"):
        advice = recommend(Dataset(X, Y), 2, "vip", model=SVR(), reference="same", n_runs=5, random_state=0)
    assert advice.findings.model is None and "allow_rows" in advice.findings.unexportable
    assert ExportedModel.from_pipeline(advice.pipeline, Dataset(X, Y), allow_rows=True).bands.size == 2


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
