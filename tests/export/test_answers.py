"""Intervals, probabilities, thresholds and "none of these", on data whose truth is known."""

import io
from functools import cache

import numpy as np
import pandas as pd
import pytest
from back_ends import compiled, in_c, manual_evaluator
from click.testing import CliRunner
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import roc_auc_score

from bandpick import Dataset, ExportedModel, recommend
from bandpick.cli._main import main
from bandpick.export.answers import with_intervals, with_probabilities
from bandpick.export.steps import read_step
from bandpick.validation import ValidationDesign

AXIS = [900, 910, 920, 930]


def contents(n, seed):
    """The noise grows from 0.1 to 1.1 with the content."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(0, 1, (n, 4))
    return X, np.abs(10 * X[:, 0] + (0.1 + X[:, 0]) * rng.normal(size=n))


def kinds(n, seed):
    """The log-odds of "b" are 2 x - 2 at the first band."""
    rng = np.random.default_rng(seed)
    second = rng.random(n) < 0.5
    return rng.normal(size=(n, 4)) + np.outer(second, [2, 0, 0, 0]), np.where(second, "b", "a")


@cache
def advice(make):
    dataset = Dataset(*make(400, 0), axis=AXIS, target_names=["y"])
    return recommend(dataset, sizes=2, methods="vip", model="pls", reference="same", n_runs=5, random_state=0)


def studied(make):
    return advice(make).model


def test_intervals_hold_their_level_where_errors_are_small_and_where_they_are_large():
    model, (X, y) = studied(contents), contents(8000, 1)
    for level in (0.5, 0.9, 0.95):
        low, high = model.predict_interval(X, level).T
        inside = (low <= y) & (y <= high)
        assert inside.mean() == pytest.approx(level, abs=0.05) and low.min() >= 0
    assert min(inside[X[:, 0] < 0.25].mean(), inside[X[:, 0] > 0.75].mean()) > 0.9
    assert (high - low)[X[:, 0] > 0.75].mean() > 2 * (high - low)[X[:, 0] < 0.25].mean()


@pytest.mark.parametrize("n_batches", [None, 4])
def test_few_samples_or_few_batches_still_give_the_level_on_average(n_batches):
    rng, x = np.random.default_rng(0), np.linspace(1, 2, 40)[:, None]
    document = ExportedModel.from_pipeline(LinearRegression().fit(x, x[:, 0]), Dataset(x, x[:, 0])).document
    batches, covered = None if n_batches is None else np.arange(40) % n_batches, []
    for _ in range(100):
        errors = (
            rng.normal(size=40) if batches is None else 0.6 * rng.normal(size=40) + 0.8 * rng.normal(size=4)[batches]
        )
        design = ValidationDesign(40, batches=batches)
        model = ExportedModel(with_intervals(document, x + errors[:, None], x[None], design))
        covered.append(np.mean(np.abs(rng.normal(size=(50, 40))) <= model.predict_interval(x, 0.9)[:, 1] - x[:, 0]))
    assert 0.87 < np.mean(covered) < 0.94


def test_probabilities_are_those_of_a_logistic_regression_where_that_is_the_true_model():
    model, (X, _) = studied(kinds), kinds(2000, 1)
    found = model.predict_proba(X)
    (known, y), bands = kinds(400, 0), model.document["channels"]
    expected = LogisticRegression().fit(known[:, bands], y).predict_proba(X[:, bands])
    assert np.abs(found - expected).mean() < 0.03
    assert model.classes[found.argmax(axis=1)].tolist() == model.predict(X).tolist()
    np.testing.assert_allclose(found.sum(axis=1), 1)


@pytest.mark.parametrize("n_wrong", [0, 1])
def test_probabilities_claim_no_more_than_the_validated_samples_show(n_wrong):
    truth = np.arange(400) % 2
    leads = np.random.default_rng(0).normal(12 * (2 * truth - 1), 3)
    leads[:n_wrong] *= -0.1
    scores, samples = np.column_stack([0 * leads, leads]), np.arange(400) // 10
    document = with_probabilities({"steps": [], "outputs": []}, scores, truth, samples, np.ones(400))
    found = np.array([[0, 0.5], [0, 1000]])
    for entry in document["steps"][1:3]:  # from the scores to the probabilities
        found = read_step({key: entry[key] for key in entry.keys() - {"inputs", "output"}}, 2).apply(found)
    near, far = found[:, 1]
    assert near < 0.7 and far == pytest.approx(40.5 / 41)


def test_the_report_of_two_classes_has_a_roc_curve(tmp_path):
    page = advice(kinds).write_report(tmp_path / "report.html").read_text(encoding="utf-8")
    assert "Recall of b" in page and f"{studied(kinds).document['roc']['area']:.3f} with 2 bands" in page


def test_the_area_under_the_curve_is_scikit_learns():
    scores, truth = np.random.default_rng(0).normal(size=(80, 2)).round(1), np.arange(80) % 2
    scores[:, 1] += truth
    roc = with_probabilities({"steps": [], "outputs": []}, scores, truth, np.arange(80), np.ones(80))["roc"]
    assert roc["area"] == pytest.approx(roc_auc_score(truth, scores[:, 1] - scores[:, 0]))


@pytest.mark.parametrize("label", ["a", "b"])
def test_a_threshold_finds_the_share_of_a_class_that_was_asked_for(label):
    model, (X, y) = studied(kinds).at_recall(label, 0.97), kinds(8000, 1)
    frame = model.predict_frame(Dataset(X, None, axis=AXIS))
    assert 0.95 < np.mean(frame["y"][y == label] == label) < 0.995
    assert model.error == pytest.approx(np.mean(frame["y"] != y), abs=0.05)
    np.testing.assert_allclose(frame["confidence"], np.where(frame["y"] == "a", frame["p_a"], frame["p_b"]))


def test_a_sample_that_fits_no_class_can_be_answered_so():
    model, (X, _) = studied(kinds), kinds(2000, 1)
    assert 0 < np.mean(model.predict(X, unknown="?") == "?") < 0.04
    assert model.predict([[-4, 0, 0, 0], [0, 0, 0, 0.1], [6, 0, 0, 0]], unknown="?").tolist() == ["?", "a", "?"]


@pytest.mark.parametrize(
    ("make", "ask", "message"),
    [
        (contents, lambda model: model.at_level(95), "`level` must be a share"),
        (contents, lambda model: model.predict_proba([[1] * 4]), "no probabilities"),
        (contents, lambda model: model.at_recall("a", 0.9), "two classes"),
        (contents, lambda model: model.predict([[1] * 4], unknown="?"), "model of classes"),
        (kinds, lambda model: model.predict_interval([[1] * 4]), "no prediction intervals"),
        (kinds, lambda model: model.at_recall("c", 0.9), "are 'a' and 'b'"),
        (kinds, lambda model: model.at_recall("a", 1), "at most 0.99"),
    ],
)
def test_what_a_model_cannot_answer_is_refused(make, ask, message):
    with pytest.raises(ValueError, match=message):
        ask(studied(make))


@pytest.mark.parametrize("precision", ["double", "single"])
def test_c_and_the_manual_give_the_same_answers(precision, tmp_path):
    models = studied(contents).at_level(0.8), studied(kinds).at_recall("a", 0.95)
    library = compiled(models, tmp_path, precision)
    for number, (model, make) in enumerate(zip(models, (contents, kinds), strict=True)):
        rows = np.ascontiguousarray(make(50, 1)[0][:, model.document["channels"]])
        expected = np.hstack(list(model.predict_outputs(rows).values()))
        np.testing.assert_allclose([manual_evaluator()(model.document, row) for row in rows], expected, atol=1e-9)
        rows = rows.astype("f4" if precision == "single" else "f8")
        found = in_c(library[f"m{number}_evaluate"], rows, expected.shape[1], None)[0]
        np.testing.assert_allclose(found, expected, atol=1e-4 if precision == "single" else 1e-9)
        assert library[f"m{number}_self_test"]() == 0


@pytest.mark.parametrize(
    ("make", "options", "columns"),
    [
        (contents, ["--level", "0.8"], ["low", "high"]),
        (kinds, ["--recall", "b=0.95", "--unknown", "other"], ["confidence", "p_a", "p_b", "none_of_these"]),
    ],
)
def test_the_table_says_how_sure_and_gives_no_answer_for_gross_input(make, options, columns, tmp_path):
    X = make(3, 1)[0]
    X[1, 0] = -9999
    pd.DataFrame(X, columns=AXIS).to_csv(tmp_path / "new.csv", index=False)
    model = studied(make).save(tmp_path / "model.json")
    result = CliRunner().invoke(main, ["predict", str(model), str(tmp_path / "new.csv"), *options])
    table = pd.read_csv(io.StringIO(result.stdout))
    assert list(table) == ["id", "y", *columns, "outside"] and table["outside"][1]
    assert table["y"].isna().tolist() == table[columns[0]].isna().tolist() == [False, True, False]
    assert "1 got no prediction" in result.stderr and "The model's expected" in result.stderr
