import numpy as np
import pytest
from sklearn import metrics
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_predict
from sklearn.svm import SVC
from synthetic import PLAIN, spectra

from bandpick import Advice, Dataset, load_model, recommend
from bandpick.criteria import CRITERIA

X, Y = spectra(50, 30, bands=(8, 21), noise=0.01)
LABELS = np.array(["rare", "usual", "other"])[np.digitize(Y, np.quantile(Y, [0.16, 0.75]))]
QUANTITY, CLASSES = Dataset(X, Y, axis=np.arange(30.0)), Dataset(X, LABELS, axis=np.arange(30.0))
SCIKIT_LEARN = {
    "rmse": metrics.root_mean_squared_error,
    "mae": metrics.mean_absolute_error,
    "error_rate": metrics.zero_one_loss,
    "balanced_error": lambda *pair: 1 - metrics.balanced_accuracy_score(*pair),
    "f1_macro": lambda *pair: 1 - metrics.f1_score(*pair, average="macro"),
}


def advise(dataset, **options):
    return recommend(dataset, **{"sizes": 3, "methods": "exchange", **PLAIN} | options)


@pytest.mark.parametrize("metric", CRITERIA)
def test_errors_and_costs_are_those_of_the_metric(metric):
    for_classes = CRITERIA[metric].for_classes
    advice = advise(CLASSES if for_classes else QUANTITY, metric=metric)
    rows, best = advice.predictions, advice.candidates.iloc[0]
    own, full = (SCIKIT_LEARN[metric](rows["measured"], rows[name]) for name in ("predicted", "full_spectrum"))
    assert (best["error"], advice.full_error) == pytest.approx((own, full))
    assert advice.cost == pytest.approx(own - full if for_classes else own / full - 1)
    assert best["error_low"] < own < best["error_high"]
    assert advice.error_name in advice.verdict[1]


@pytest.mark.parametrize("metric", ["balanced_error", "f1_macro"])
def test_the_spread_of_the_row_losses_is_that_of_the_rate(metric):
    rng, rates, errors = np.random.default_rng(0), [], []
    for _ in range(400):
        measured = rng.choice(3, 300, p=[0.1, 0.3, 0.6])
        predicted = np.where(rng.random(300) < 0.3, rng.choice(3, 300), measured)
        rates.append(
            SCIKIT_LEARN[metric](measured, predicted) if len(rates) < 3 else CRITERIA[metric].error(measured, predicted)
        )
        errors.append(CRITERIA[metric].losses(measured, predicted).std() / np.sqrt(300))
    assert np.mean(errors) == pytest.approx(np.std(rates), rel=0.1)


def test_the_full_spectrum_and_the_baselines_get_the_same_model():
    advice = advise(QUANTITY, model=Ridge(0.01))
    errors, splits = advice.baselines.set_index("method")["error"], advice.results.get_splits()
    for name, columns in {"full spectrum": slice(None), "evenly spaced": [5, 15, 25]}.items():
        predicted = cross_val_predict(Ridge(0.01), X[:, columns], Y, cv=splits)
        assert errors[name] == pytest.approx(metrics.root_mean_squared_error(Y, predicted))
    assert (advice.model_name, advice.reference_name, advice.n_components) == ("Ridge", "Ridge", None)


@pytest.mark.parametrize(
    ("dataset", "model"), [(CLASSES, "lda"), (CLASSES, "svm"), (QUANTITY, "kernel"), (QUANTITY, ["pls", "kernel"])]
)
def test_a_named_model_survives_the_store_and_the_export(dataset, model, tmp_path):
    advice = advise(dataset, model=model, store=tmp_path / "study")
    loaded = Advice.load(tmp_path / "study")
    assert loaded.to_dict() == advice.to_dict()
    assert advice.model_name in loaded.write_report(tmp_path / "report.html").read_text("utf-8")
    predicted, expected = load_model(loaded.model.save(tmp_path / "model.json")).predict(X), advice.pipeline.predict(X)
    assert list(predicted) == (list(expected) if dataset.classes else pytest.approx(list(expected)))


def test_another_model_is_not_served_the_stored_fits(tmp_path):
    errors = [advise(QUANTITY, model=Ridge(alpha), store=tmp_path / "study").full_error for alpha in (0.01, 10)]
    assert errors[1] > 2 * errors[0]


def test_automatic_sizes_stop_when_more_bands_do_not_help(tmp_path):
    table = np.random.default_rng(0).normal(size=(80, 40))
    y = table[:, :3].sum(axis=1) + np.random.default_rng(1).normal(0, 0.2, 80)
    advice = advise(Dataset(table, y), sizes="auto", store=tmp_path / "study")
    again = advise(Dataset(table, y), sizes="auto", store=tmp_path / "study")
    assert again.results.to_frame()["seconds"].equals(advice.results.to_frame()["seconds"])
    assert (advice.outcome, list(advice.columns)) == ("select", [0, 1, 2])
    assert [size.key for size in advice.results.feature_descriptors] == [1, 2, 3, 4, 5, 6, 8]


@pytest.mark.parametrize(
    ("dataset", "options", "message"),
    [
        (QUANTITY, {"model": "net"}, "no model 'net'.*pls, kernel, blend, svm.*auto"),
        (QUANTITY, {"model": "lda"}, "is a classifier.*pls, kernel"),
        (QUANTITY, {"model": ["pls", SVC()]}, "SVC is a classifier"),
        (CLASSES, {"model": Ridge()}, "predicts a quantity.*lda"),
        (CLASSES, {"model": []}, "is empty"),
        (QUANTITY, {"model": Ridge}, r"write Ridge\(\)"),
        (QUANTITY, {"metric": "r2"}, "no metric 'r2'.*rmse, mae"),
        (QUANTITY, {"metric": "f1_macro"}, "does not fit.*rmse, mae"),
        (CLASSES, {"metric": "mae"}, "does not fit.*balanced_error"),
        (QUANTITY, {"reference": "best"}, "'same' or 'tuned'"),
        (QUANTITY, {"indices": "ndi"}, "Leave out `methods`"),
        (QUANTITY, {"indices": "sum", "methods": None}, "ndi"),
        (QUANTITY, {"fgroups": np.arange(30) // 5}, "Exchange chooses single columns"),
        (QUANTITY, {"fwhm": "auto", "centres": [5, 9]}, "own catalogue"),
        (QUANTITY, {"exclude": [51]}, "'51', which is no id"),
    ],
)
def test_what_cannot_work_is_refused_before_any_work(dataset, options, message, tmp_path):
    with pytest.raises((ValueError, TypeError), match=message):
        advise(dataset, **options, store=tmp_path / "study")
    assert not list(tmp_path.iterdir())
