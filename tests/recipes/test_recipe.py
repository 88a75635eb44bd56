"""What is validated is what is shipped."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.feature_selection import SelectKBest, f_classif, f_regression
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, LeaveOneGroupOut, cross_val_predict
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from synthetic import PLAIN, spectra

from bandpick import (
    CARS,
    MSC,
    PLS,
    SNV,
    VIP,
    Dataset,
    Exchange,
    ExportedModel,
    FilterBank,
    FiPLS,
    SavitzkyGolay,
    StepwiseSelection,
    benchmark,
    recommend,
)
from bandpick.criteria import criterion_for
from bandpick.recipes import Choice, Lineup, Recipe, models_of

X, Y = spectra(48, 24, bands=(6, 17), noise=0.01)
AXIS = 1000.0 + 5 * np.arange(24)
NAMES = [f"{letter}_{number}" for letter in "abcd" for number in range(3)]
TABLE = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 12)), columns=NAMES)
SUM = TABLE["a_0"] + TABLE["b_1"] + TABLE["c_2"]


def random_study(rng):
    def one_of(*options):
        return options[rng.integers(len(options))]

    classes, named = rng.random(2) < 0.4
    y = np.array([3, 7, 9])[np.digitize(Y, np.quantile(Y, [0.3, 0.7]))] if classes else Y
    columns = {"feature_names": [f"f{c // 2}_{c % 2}" for c in range(24)]} if named else {"axis": AXIS}
    rows = one_of({}, {"groups": np.arange(48) // 2}, {"batches": np.arange(48) % 3})
    dataset = Dataset(X, y, classes=classes, **columns, **rows)
    device = () if named else one_of((), (FilterBank(12, AXIS[2:-2]),))
    preprocessing = one_of((), (SNV(),), (MSC(), SavitzkyGolay(5, deriv=1)), (StandardScaler(),))
    linear = LogisticRegression() if classes else Ridge(0.01)
    in_groups = StepwiseSelection(linear, cv=2, fgroups=lambda name: name[:-2])
    selector = one_of(
        VIP(), Exchange(), CARS(), SelectKBest(f_classif if classes else f_regression), in_groups if named else FiPLS()
    )
    own = make_pipeline(StandardScaler(), linear)
    model = one_of(None, "pls", "kernel", "svm", "lda" if classes else "pls", own, ["pls", own])
    return dataset, selector, {"device": device, "preprocessing": preprocessing, "model": model}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("seed", range(16))
def test_a_refit_reproduces_its_split_and_the_export_equals_the_pipeline(seed):
    dataset, selector, parts = random_study(np.random.default_rng(seed))
    cv = None if dataset.batches is not None else 2
    results = benchmark(dataset, (1, 4), (selector, "method"), random_state=seed, verbose=False, cv=cv, **parts)
    assert not results.failures
    recorded = results.to_frame().iloc[1]
    train, test = results.get_splits()[1]

    criterion = criterion_for(None, dataset.classes)
    lineup = Lineup(
        dataset, criterion, models_of(parts["model"], dataset, criterion), parts["device"], parts["preprocessing"]
    )
    fitted = lineup.candidate(selector).with_size(4).fit(dataset.take(train), int(recorded["seed"]))
    assert tuple(sorted(fitted.columns)) == recorded["features"]
    predicted = results.get_predictions(method="method", sample=1)[0].predicted
    np.testing.assert_array_equal(fitted.predict(X[test]), predicted)
    np.testing.assert_allclose(fitted.pipeline.predict(X[test]), predicted, atol=1e-8)
    exported = ExportedModel.from_pipeline(fitted.pipeline, dataset.take(train))
    np.testing.assert_allclose(exported.predict(X[test]), predicted, atol=1e-7)


@pytest.mark.parametrize(
    ("options", "size", "bands"),
    [
        ({"fgroups": lambda name: name[0]}, 9, NAMES[:9]),
        ({"fgroups": {name: name[0] for name in NAMES}}, 9, NAMES[:9]),
        ({"fixed_features": ("d_0",)}, 4, ["a_0", "b_1", "c_2", "d_0"]),
    ],
)
def test_the_shipped_selector_knows_the_names_that_the_validated_ones_knew(options, size, bands):
    advice = recommend(Dataset(TABLE, SUM), size, StepwiseSelection(Ridge(), **options), **PLAIN)
    assert list(advice.bands) == bands


def test_n_bands_is_the_number_really_chosen():
    advice = recommend(Dataset(TABLE, SUM), 4, StepwiseSelection(Ridge(), fgroups=lambda name: name[0]), **PLAIN)
    assert advice.n_bands == len(advice.bands) == advice.candidates["n_bands"].item() != 4
    assert advice.n_bands % 3 == 0
    assert advice.candidates["size"].item() == 4


@pytest.mark.parametrize(
    ("options", "model"),
    [({"methods": VIP(pls=PLS(1))}, PLS(1)), ({"methods": "vip", "model": Ridge(0.5)}, Ridge(0.5))],
)
def test_the_naive_error_comes_from_the_candidates_own_model(options, model):
    advice = recommend(Dataset(X, Y), 20, **PLAIN | options)
    predicted = cross_val_predict(model, X[:, advice.columns], Y, cv=advice.results.get_splits())
    assert advice.naive_error == pytest.approx(np.sqrt(np.mean((predicted - Y) ** 2)))


def test_a_nonlinear_model_finds_a_square():
    table = np.random.default_rng(1).uniform(-1, 1, (120, 6))
    model = KNeighborsRegressor()
    with pytest.warns(UserWarning, match="KNeighborsRegressor cannot be exported"):
        advice = recommend(
            Dataset(table, table[:, 3] ** 2), (1, 2), StepwiseSelection(model), **PLAIN | {"model": model}
        )
    assert (advice.outcome, list(advice.columns)) == ("select", [3])
    assert advice.model is advice.pipeline
    assert advice.pipeline.predict(np.full((1, 6), 0.5)) == pytest.approx(0.25, abs=0.05)
    assert not any("PLS judged" in note for note in advice.notes)


def test_the_pipeline_matches_the_columns_of_a_frame_by_label():
    frame = pd.DataFrame(X, columns=AXIS)
    advice = recommend(Dataset(frame, Y), 3, "exchange", **PLAIN)
    pipeline, expected = pickle.loads(pickle.dumps(advice.pipeline)), advice.model.predict(X)
    relabelled = frame.rename(columns="{:g} nm".format).assign(sample="a")
    for given in (X, frame, frame.iloc[:, ::-1], relabelled, frame[advice.bands]):
        np.testing.assert_allclose(pipeline.predict(given), expected)
    np.testing.assert_array_equal(pipeline[:-1].transform(frame.iloc[:, ::-1]), X[:, advice.columns])
    assert pipeline.score(frame.iloc[:, ::-1], Y) > 0.9
    with pytest.raises(ValueError, match="lack 1 of the 3"):
        pipeline.predict(frame.drop(columns=advice.bands[0]))
    assert clone(pipeline).fit(X[:, :20], Y).predict(X[:, :20]).shape == (48,)


@pytest.mark.parametrize("n_groups", [3, 5])
@pytest.mark.parametrize("model", [None, "pls", "svm"])
def test_inner_folds_adapt_to_the_groups_that_are_left(n_groups, model):
    dataset, methods = Dataset(X, Y, groups=np.arange(48) % n_groups), [Exchange(), StepwiseSelection(Ridge())]
    assert not benchmark(dataset, 2, methods, cv=LeaveOneGroupOut(), model=model, verbose=False).failures


class Memoriser(RegressorMixin, BaseEstimator):
    """Fails if it is asked about a label that it has seen. The label is the first column."""

    def __init__(self, unused=0):
        self.unused = unused

    def fit(self, X, y):
        self.seen_ = set(X[:, 0])
        return self

    def predict(self, X):
        assert self.seen_.isdisjoint(X[:, 0])
        return np.zeros(len(X))


@pytest.mark.parametrize("kind", ["groups", "batches"])
@pytest.mark.parametrize("in_pipeline", [False, True])
def test_a_search_inside_the_model_parts_no_group_and_no_batch(kind, in_pipeline):
    labels = np.arange(48) % 8
    search = GridSearchCV(Memoriser(), {"unused": [0, 1]}, error_score="raise")
    model = make_pipeline("passthrough", search) if in_pipeline else search
    fitted = Recipe(model=model).fit(Dataset(np.column_stack([labels, X]), Y, **{kind: labels}), 0)
    assert (fitted.model[-1] if in_pipeline else fitted.model).n_splits_ == {"groups": 5, "batches": 8}[kind]


def test_a_choice_takes_the_option_that_validates_best():
    table = np.random.default_rng(2).uniform(-1, 1, (80, 1))
    choice = Choice((Recipe(model=LinearRegression()), Recipe(model=KNeighborsRegressor(10))), "rmse")
    assert choice.fit(Dataset(table, 2 * table[:, 0]), 0).name == "LinearRegression"
    assert choice.fit(Dataset(table, table[:, 0] ** 2), 0).name == "KNeighborsRegressor"


def test_fitting_leaves_the_global_random_state_alone():
    np.random.seed(5)  # noqa: NPY002
    recommend(Dataset(X, Y), 3, "vip", **PLAIN)
    assert np.random.rand() == np.random.RandomState(5).rand()  # noqa: NPY002
