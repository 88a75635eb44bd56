"""Each fast path against the general one, which a callable score forces."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.cross_decomposition import PLSRegression
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis as LDA
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.metrics import accuracy_score, balanced_accuracy_score, check_scoring, f1_score
from sklearn.model_selection import KFold, ShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from bandpick.criteria import Score
from bandpick.data._tecator import load_tecator
from bandpick.ffgs import StepwiseSelection
from bandpick.models._pls import PLS
from bandpick.scoring import _shortcut, _updates
from bandpick.scoring._class_scores import Counts, score_bounds
from bandpick.scoring._fastest import fastest_scorer
from bandpick.scoring._refit import Problem, RefitScorer

pytestmark = pytest.mark.filterwarnings("ignore")

MSE, RMSE = "neg_mean_squared_error", "neg_root_mean_squared_error"
MODELS = {
    "linear": LinearRegression(),
    "ridge": Ridge(1e-3),
    "scaled ridge": make_pipeline(StandardScaler(), Ridge(2)),
    "lda": LDA(),
}
FLAWS = {
    "none": lambda X: X,
    "duplicate": lambda X: X[:, [0, 1, 0, 3, 1]],
    "near duplicate": lambda X: X[:, [0, 1, 0, 3, 1]] + X[::-1] * [0, 0, 1e-5, 0, 1e-8],
    "constant": lambda X: X * [1, 1, 0, 1, 0] + [0, 0, 0.1, 0, 0],
    "rounding only": lambda X: X * [1, 1, 1e-16, 1, 1] + [0, 0, 1, 0, 0],
    "constant in one fold": lambda X: np.column_stack([X[:, :4], np.arange(len(X)) == 0]),
    "units": lambda X: X * [1e-6, 1e6, 1, 1e-3, 1],
    "mild units": lambda X: X * [1e-3, 1, 1e2, 1e-3, 1],
    "offset": lambda X: X + 1e8,
    "single precision": lambda X: X.astype(np.float32),
    "whole numbers": lambda X: np.round(X).astype(int),
}


def table(name, seed=0, n_rows=36, n_columns=5):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, n_columns)) + rng.normal(size=(n_rows, 1))
    y = X[:, 0] - X[:, 1] + 0.5 * rng.normal(size=n_rows)
    return X, np.digitize(y, [-0.6, 0.6]) if name == "lda" else y


def assert_same_search(model, X, y, scoring=None, cv=2, **options):
    fast, general = (
        StepwiseSelection(model, scoring=score, cv=cv, **options).fit(X, y)
        for score in (scoring, check_scoring(model, scoring))
    )
    assert fast.k_feature_idx_ == general.k_feature_idx_
    assert fast.failures_ == general.failures_
    for ours, theirs in zip(fast.subsets_.values(), general.subsets_.values(), strict=True):
        assert ours["feature_idx"] == theirs["feature_idx"]
        np.testing.assert_allclose(ours["cv_scores"], theirs["cv_scores"], rtol=1e-9)


def general_scorer(model, X, y, scoring=None, **more):
    return RefitScorer(Problem(model, X, y, list(KFold(2).split(X)), Score(scoring), **more))


@pytest.fixture
def fitted(monkeypatch):
    """The subsets that reach the general path."""
    subsets, original = [], Problem.fold_scores
    monkeypatch.setattr(
        Problem, "fold_scores", lambda self, columns: subsets.append(columns) or original(self, columns)
    )
    return subsets


@pytest.mark.parametrize("flaw", FLAWS)
@pytest.mark.parametrize("name", MODELS)
def test_flawed_columns_give_the_general_picks_and_scores(name, flaw):
    X, y = table(name)
    splits = list(KFold(2).split(X))[: 2 if flaw in ("none", "constant in one fold") else 1]
    for direction in ("forward", "backward"):
        assert_same_search(MODELS[name], FLAWS[flaw](X), y, cv=splits, direction=direction)


@pytest.mark.parametrize("name", MODELS)
@given(seed=st.integers(0, 999), remove=st.booleans(), noise=st.sampled_from([1, 1e-2, 1e-4, 1e-6]))
def test_the_margin_covers_the_distance_from_the_general_score(name, seed, remove, noise):
    X, y = table(name, seed, n_columns=7)
    X[:, 2:] = X[:, :1] + noise * X[:, 2:]
    base, units = np.arange(7 if remove else 4), [np.array([4]), np.array([5, 6])]
    general = general_scorer(MODELS[name], X, y)
    scores, margins = fastest_scorer(general).estimate(base, units, remove)
    assert (np.abs(scores - general.judge(base, units, remove=remove).fold_scores) <= margins).all()
    assert noise < 1 or margins.max() < 1e-9


@pytest.mark.parametrize("direction", ["forward", "backward"])
@pytest.mark.parametrize("name", MODELS)
def test_clean_data_needs_a_fit_only_for_the_start(name, direction, fitted):
    X, y = table(name, n_rows=90)
    scoring = "accuracy" if name == "lda" else MSE
    StepwiseSelection(MODELS[name], direction=direction, scoring=scoring, fgroups=[0, 1, 1, 2, 3]).fit(X, y)
    assert len(fitted) == (direction == "backward")


@pytest.mark.parametrize("scoring", ["r2", MSE, RMSE])
def test_several_targets_on_overlapping_splits_with_groups_and_fixed_columns(scoring):
    X, y = table("ridge", n_columns=8)
    options = {"cv": ShuffleSplit(3, random_state=0), "fgroups": list("aabcccde"), "fixed_features": [3]}
    assert_same_search(Ridge(), X, np.column_stack([y, 50 * X[:, 6] + y]), scoring, floating=True, **options)


@pytest.mark.parametrize("name", MODELS)
def test_more_columns_than_rows(name):
    X, y = table(name, n_rows=14, n_columns=12)
    assert_same_search(MODELS[name], X, y, cv=KFold(2), fgroups=np.arange(12) // 3)


@pytest.mark.parametrize("flaw", FLAWS)
def test_pls_on_flawed_columns(flaw):
    X, y = table("pls")
    assert_same_search(PLS(3), FLAWS[flaw](X), y, MSE)
    assert_same_search(PLSRegression(3), FLAWS[flaw](X), y, direction="backward", k_features=3)


@pytest.mark.parametrize("scoring", ["r2", MSE, RMSE])
@pytest.mark.parametrize(
    "model", [PLS(2), PLSRegression(2, scale=False), make_pipeline(StandardScaler(), PLSRegression(2, scale=False))]
)
def test_the_engine_gives_the_estimators_scores(model, scoring, fitted):
    X, y = table("pls")
    general, base, units = (
        general_scorer(model, X * [1, 9, 1, 3, 1], y, scoring),
        np.arange(2),
        np.arange(2, 5)[:, None],
    )
    scores = fastest_scorer(general).judge(base, units).fold_scores
    assert len(fitted) == 1
    np.testing.assert_allclose(scores, general.judge(base, units).fold_scores, rtol=1e-9)


def test_pls_regression_with_more_components_than_columns_fails_as_it_does_alone():
    with pytest.raises(ValueError, match="No candidate.*n_components"):
        StepwiseSelection(PLSRegression(2)).fit(*table("pls"))


@pytest.mark.parametrize("model", [LinearRegression(), Ridge(1e-9), PLS(10)], ids=repr)
def test_adjacent_channels_of_real_spectra(model):
    data = load_tecator()
    assert_same_search(model, data.X[:, 30:44], data.y, MSE, fgroups=np.arange(14) // 2)


def test_a_perfect_fit_and_a_fold_with_one_value():
    X, y = table("linear")
    assert_same_search(LinearRegression(), X, 2 * X[:, 3], MSE)
    y[:12] = 1
    assert_same_search(LinearRegression(), X, y, "r2", cv=3)


def test_lda_with_text_labels_and_a_class_that_one_fold_never_sees():
    X, y = table("lda")
    labels = np.array(["maize", "soy", "wheat"])[y]
    labels[:3] = "rice"
    assert_same_search(make_pipeline(StandardScaler(), LDA()), X, labels, cv=KFold(3))


@pytest.mark.parametrize("scoring", ["f1_macro", "balanced_accuracy"])
def test_lda_with_scores_that_count_classes_alike(scoring, fitted):
    X, y = table("lda", n_rows=60)
    y[:3], y[-2:] = 3, 4  # each lies in one fold only, so it is unseen there and absent from the others
    StepwiseSelection(LDA(), 2, scoring=scoring, cv=KFold(3)).fit(X, y)
    assert not fitted
    assert_same_search(LDA(), X, y, scoring, cv=KFold(3), k_features=3)
    assert_same_search(LDA(), FLAWS["whole numbers"](X), y > 0, scoring, direction="backward", k_features=3)


@pytest.mark.parametrize("scoring", ["accuracy", "f1_macro", "balanced_accuracy"])
@given(seed=st.integers(0, 999))
def test_the_bounds_hold_whichever_way_open_predictions_fall(scoring, seed):
    rng = np.random.default_rng(seed)
    classes, outcomes = rng.integers(3, size=8), np.tile(rng.integers(4, size=8), (2, 1))
    outcomes[1, : seed % 4] = rng.integers(4, size=seed % 4)
    possible = (outcomes[:, None] == np.arange(4)[:, None]).any(axis=0)
    (low,), (high,) = score_bounds(scoring, Counts.of(possible[None], classes))
    metric = {"accuracy": accuracy_score, "balanced_accuracy": balanced_accuracy_score}.get(scoring)
    expected = metric(classes, outcomes[1]) if metric else f1_score(classes, outcomes[1], average="macro")
    assert low - 1e-12 <= expected <= high + 1e-12
    assert low == high or (outcomes[0] != outcomes[1]).any()


def test_lda_that_drops_a_direction_between_the_classes():
    X, y = table("lda", n_rows=60)
    X[:, 0] += 30 * (y == 0)
    assert_same_search(LDA(tol=0.2), X, y)


def test_small_batches_and_folds_that_are_not_kept(monkeypatch):
    monkeypatch.setattr(_updates, "BATCH_VALUES", 50)
    monkeypatch.setattr(_shortcut, "KEPT_VALUES", 200)
    assert_same_search(Ridge(), *table("ridge"), cv=3)


class OwnRidge(Ridge):
    pass


@pytest.mark.parametrize(
    ("model", "options"),
    [
        (Ridge(fit_intercept=False), {}),
        (Ridge(solver="lsqr"), {}),
        (Ridge(np.array([1.0])), {}),
        (Ridge(-1), {}),
        (OwnRidge(), {}),
        (PLS(), {}),
        (LinearRegression(positive=True), {}),
        (make_pipeline(MinMaxScaler(), Ridge()), {}),
        (Ridge(), {"scoring": "neg_mean_absolute_error"}),
        (Ridge(), {"fit_params": {"sample_weight": np.ones(36)}}),
        (LDA(solver="lsqr", shrinkage=0.5), {}),
        (LDA(priors=np.array([0.2, 0.2, 0.6])), {}),
        (LDA(), {"scoring": "f1_weighted"}),
    ],
)
def test_other_settings_take_the_general_path(model, options):
    general = general_scorer(model, *table("lda"), **options)
    assert fastest_scorer(general) is general
