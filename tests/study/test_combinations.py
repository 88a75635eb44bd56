"""Options that work on their own must work together too."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import Ridge
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV, LeaveOneGroupOut
from synthetic import PLAIN, spectra

from bandpick import VIP, Advice, Dataset, recommend
from bandpick.criteria import CRITERIA

X, Y = spectra(36, 12, bands=(3, 8), noise=0.005)
YEARS = np.arange(36) // 12


def advise(y=Y, rows=None, **options):
    quick = {"sizes": 3, "methods": "exchange", **PLAIN}
    return recommend(Dataset(X, y, **rows or {}), **quick | options)


def search(**options):
    return GridSearchCV(Ridge(), {"alpha": [1e-4, 1e-2]}, **options)


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        ({"groups": YEARS}, {"model": ["pls", Ridge(1e-3)]}),
        ({"groups": YEARS}, {"model": "auto"}),
        ({"batches": np.repeat([0, 1, 2], [18, 17, 1])}, {"model": ["pls", "kernel"]}),
        ({"batches": YEARS}, {"methods": VIP(cv=LeaveOneGroupOut())}),
        ({"batches": YEARS}, {"model": search(cv=LeaveOneGroupOut())}),
    ],
    ids=["choice in three groups", "auto in three groups", "batch of one row", "selector's splitter", "grid search"],
)
def test_inner_folds_adapt_to_few_batches_and_the_pipeline_can_be_fitted_on_other_rows(rows, options):
    advice = advise(rows=rows, **options)
    assert not advice.results.failures
    assert advice.full_error < 0.5 * advice.mean_error
    if "LeaveOneGroupOut" not in repr(options):
        assert clone(advice.pipeline).fit(X[:20], Y[:20]).score(X[20:], Y[20:]) > 0.5


def test_a_grid_search_takes_several_targets_without_declaring_it():
    targets = np.column_stack([Y, X[:, 5]])
    assert advise(targets, {"batches": YEARS}, model=search(cv=2)).pipeline.predict(X).shape == targets.shape


def test_dates_as_ids_and_batches_are_shown_and_excluded_as_dates(tmp_path):
    days, years = pd.date_range("2020-03-01", periods=36), pd.to_datetime(["2020", "2021", "2022"])[YEARS]
    advice = Advice.load(advise(rows={"ids": days, "batches": years}, exclude="2020-03-02").store(tmp_path / "study"))
    assert list(advice.merit_by_batch["n"].items()) == [("2020-01-01", 11), ("2021-01-01", 12), ("2022-01-01", 12)]
    json.dumps(advice.to_dict(), allow_nan=False)


def test_automatic_filters_may_be_asked_for_as_other_automatic_choices_are():
    dataset = Dataset(*spectra(20, 30, bands=(9,)), axis=np.arange(30.0))
    assert recommend(dataset, 2, "vip", fwhm=["Auto"], n_runs=5, verbose=False).settings["fwhm"] == "auto"


def test_f1_counts_each_class_that_a_test_set_lacks_but_the_model_names():
    measured, predicted = np.array(list("aaabbb")), np.array(list("aacbbd"))
    assert CRITERIA["f1_macro"].error(measured, predicted) == pytest.approx(
        1 - f1_score(measured, predicted, average="macro")
    )
