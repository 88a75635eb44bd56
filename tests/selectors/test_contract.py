"""What every selector promises, at budgets that are small enough to stay quick."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator
from synthetic import spectra

import bandpick as bp
from bandpick.engine._engine import Engine

BANDS = (12, 33)
X, y = spectra(50, 47, BANDS)
DETERMINISTIC = [
    bp.VIP(),
    bp.SelectivityRatio(),
    bp.CovSel(),
    bp.SPA(),
    bp.VIP_SPA(),
    bp.Exchange(),
    bp.TaughtSearch(),
    bp.IPLS(),
    bp.FiPLS(),
    bp.BiPLS(),
    bp.SiPLS(max_combinations=500),
    bp.PseudoIntervalSelector(bp.VIP()),
    bp.BestSubset(max_seconds=2),
    bp.LassoSelector(),
    bp.SparsePLS(),
    bp.Jackknife(),
    bp.SMC(),
    bp.MRMR(),
]
RANDOM = [
    bp.UVE(),
    bp.MCUVE(n_subsets=30),
    bp.CARS(n_cars_runs=4, n_sample_runs=15),
    bp.VISSA(n_submodels=100, ratio_submodel_selection=0.1, max_iter=6),
    bp.BOSS(n_submodels=40),
    bp.IRIV(n_submodels=20),
    bp.VCPA(n_rounds=5, n_submodels=100, n_final=7),
    bp.GeneticAlgorithm(n_runs=5, n_evaluations=50, population_size=16),
    bp.RandomFrog(n_iterations=200),
    bp.IntervalRandomFrog(n_iterations=1000),
]
# For the tests that do not ask whether the selection is any good.
LEAST_EFFORT = {
    "n_iterations": 20,
    "n_submodels": 10,
    "n_subsets": 4,
    "n_segments": 4,
    "n_cars_runs": 2,
    "n_sample_runs": 3,
    "n_runs": 2,
    "n_evaluations": 8,
    "population_size": 4,
    "n_rounds": 2,
    "n_final": 4,
    "max_iter": 2,
    "n_starts": 2,
}


def name(selector):
    return type(selector).__name__


@pytest.fixture(params=DETERMINISTIC + RANDOM, ids=name)
def selector(request):
    return small(clone(request.param).set_params(random_state=0, n_cv_folds=4))


@pytest.fixture
def quick(selector):
    return selector.set_params(**{key: LEAST_EFFORT[key] for key in selector.get_params().keys() & LEAST_EFFORT})


def n_small(selector):
    return 4 if isinstance(selector, bp.BestSubset) else 6  # its time grows exponentially


def small(selector):
    return sized(selector, 2, n_small(selector) // 2)


def sized(selector, count, width):
    if isinstance(selector, bp.IntervalSelector):
        return clone(selector).set_params(n_intervals_to_select=count, interval_width=width)
    return clone(selector).set_params(n_features_to_select=count and count * width)


def chosen(selector, X, y, **arguments):
    return clone(selector).fit(X, y, **arguments).get_support(indices=True).tolist()


def bands_found(columns, bands=BANDS):
    return sum(np.abs(np.subtract(columns, band)).min() <= 2 for band in bands)


def reach(selector):
    return 1 if isinstance(selector, bp.IPLS) else 2  # one window cannot hold both bands


def test_the_contract_covers_every_selector():
    exported = [getattr(bp, public) for public in bp.__all__]
    selectors = {item for item in exported if isinstance(item, type) and issubclass(item, bp.SpectralSelector)}
    bases = {bp.SpectralSelector, bp.PointSelector, bp.IntervalSelector}
    assert selectors - bases == set(map(type, DETERMINISTIC + RANDOM))


def test_scikit_learn_accepts_it(quick):
    check_estimator(sized(quick, 1, 1).set_params(n_cv_folds=2), on_skip=None)


def test_the_automatic_size_finds_the_planted_bands(selector):
    assert bands_found(chosen(sized(selector, None, 3), X, y)) == reach(selector)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_classes_are_told_apart(selector, n_classes):
    labels = np.array(["low", "high", "middle"])[np.arange(50) % n_classes]
    marked = X.copy()
    marked[labels == "high", 21:24] += 0.3
    marked[labels == "middle", 42:45] += 0.3
    selector.fit(marked, labels)
    assert isinstance(selector.best_model_, bp.PLSDA)
    assert bands_found(selector.get_support(indices=True), (22, 43)) >= 1
    assert selector.best_model_.score(selector.transform(marked), labels) > 1 / n_classes + 0.3


def test_the_units_of_several_targets_do_not_decide(selector):
    Y = np.column_stack([X[:, BANDS[0]] - X[:, 5], X[:, BANDS[1]] - X[:, 40]]) + 0.01 * y[::-1, None]
    columns = chosen(selector, X, Y)
    assert columns == chosen(selector, X, Y * [1e-4, 1e4])
    assert bands_found(columns) >= 1


@pytest.mark.parametrize(("count", "width"), [(1, 1), (np.int64(3), np.int32(4)), (9, 5), (47, 1)])
def test_the_size_is_exact_and_intervals_are_whole(quick, count, width):
    if isinstance(quick, bp.BestSubset) and count * width == 12:
        count = np.int64(1)  # 12 of 47 columns is refused as too long
    quick = sized(quick, count, width).fit(X, y)
    assert quick.support_.sum() == count * width
    if isinstance(quick, bp.IntervalSelector):
        assert all((last - first + 1) % width == 0 for first, last in quick.ranges_)


def test_an_impossible_size_is_refused(selector):
    with pytest.raises(ValueError, match="Ask for fewer"):
        sized(selector, 10, 5).fit(X, y)


def test_threads_change_nothing(selector, monkeypatch):
    monkeypatch.setattr("bandpick.engine._threads._WORTH_THREADS", 0)
    one, two = (clone(selector).set_params(n_jobs=n_jobs).fit(X, y) for n_jobs in (1, 2))
    np.testing.assert_array_equal(one.support_, two.support_)
    pd.testing.assert_frame_equal(one.history_, two.history_, check_exact=True)


def test_planted_bands_are_found_whatever_the_units_and_offsets(selector):
    columns = chosen(selector, X - 1, y)  # for positive values, logarithms are tried too
    assert bands_found(columns) == reach(selector)
    for offset, factor in (-1, 1e-6), (-1, 1e6), (-1e6, 1):
        assert chosen(selector, X + offset, y * factor) == columns, (offset, factor)


@pytest.mark.parametrize("selector", [small(selector) for selector in DETERMINISTIC], ids=name)
def test_the_order_of_the_rows_changes_nothing(selector):
    tied = y.round(1)
    columns = chosen(selector, X, tied)
    for order in np.random.default_rng(0).permutation(50), np.argsort(tied):
        assert chosen(selector, X[order], tied[order]) == columns


def test_constant_columns_rank_last(selector):
    flat = X.copy()
    flat[:, 0], flat[:, 1], flat[:, 2] = 0, 7, (X[:, 2] + 0.1) - X[:, 2]  # the last varies by rounding
    columns = selector.fit(flat, y).get_support(indices=True)
    assert columns.min() > 2
    assert bands_found(columns) == reach(selector)
    if isinstance(selector, bp.Convertible):
        assert np.isfinite(selector.get_feature_scores()).all()
        assert not selector.get_feature_scores()[:3].any()


def test_constant_columns_lose_even_to_harmful_ones(selector):
    noise = np.random.default_rng(0).normal(size=(50, 6))
    assert chosen(sized(selector, 2, 3), np.hstack([np.ones((50, 6)), noise]), y) == list(range(6, 12))


def test_constant_columns_fill_up_a_size_that_needs_them(selector):
    assert chosen(sized(selector, 2, 3), np.hstack([np.ones((50, 3)), X[:, 11:14]]), y) == list(range(6))


def test_duplicate_columns_of_low_rank_explode_nothing(selector):
    copies = np.tile(X[:, [12, 33, 44]], 6)
    model = selector.set_params(pls=bp.PLS(8)).fit(copies, y).best_model_
    assert selector.support_.sum() == n_small(selector)
    assert model.n_components_ <= 3
    assert np.abs(model.coef_).max() < 100


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": np.full(50, 0.3)}, "y is constant"),
        ({"y": np.where(np.arange(50) == 7, np.nan, y)}, "y holds NaN in row 7"),
        ({"X": np.where(X[3, 9] == X, np.inf, X)}, "X holds infinity in row 3, column 9"),
        ({"X": X[:3], "y": y[:3]}, "4 folds of 3 sample"),
        ({"groups": np.arange(50) % 3}, "4 folds of 3 group"),
        ({"mask": [1, 2, 3]}, "mask must hold True or False for each of the 47 columns"),
    ],
)
def test_bad_input_is_named_and_leaves_no_stale_answer(selector, change, message):
    selector.best_model_ = bp.PLS()  # as an earlier fit leaves it
    with pytest.raises(ValueError, match=message):
        selector.fit(**{"X": X, "y": y} | change)
    with pytest.raises(NotFittedError):
        selector.get_support()


def test_a_mask_is_obeyed_and_attributes_keep_the_full_width(selector):
    mask = np.abs(np.arange(47) - BANDS[0]) > 4
    selector.fit(X, y, mask=mask)
    assert selector.support_.sum() == (selector.support_ & mask).sum() == n_small(selector)
    assert bands_found(selector.get_support(indices=True), BANDS[1:]) == 1
    np.testing.assert_array_equal(selector.transform(X), X[:, selector.support_])
    arrays = [value for key, value in vars(selector).items() if key.endswith("_") and isinstance(value, np.ndarray)]
    assert {array.shape[-1] for array in arrays} == {47}
    if isinstance(selector, bp.Convertible):
        assert not selector.get_feature_scores()[~mask].any()


def test_a_frame_gives_the_axis_and_the_model_predicts_from_transform(quick):
    frame = pd.DataFrame(X, columns=2000 - 2 * np.arange(47))
    quick.fit(frame, y)
    np.testing.assert_array_equal(quick.bands_, frame.columns[quick.support_])
    assert quick.get_feature_names_out().tolist() == [str(band) for band in quick.bands_]
    assert (quick.ranges_[0][0], quick.ranges_[-1][1]) == (quick.bands_[0], quick.bands_[-1])
    assert len(quick.history_)
    refitted = bp.PLS(quick.best_model_.n_components_).fit(X[:, quick.support_], y)
    predicted = quick.get_best_estimator().predict(quick.transform(frame))
    np.testing.assert_allclose(predicted, refitted.predict(X[:, quick.support_]))
    with pytest.raises(ValueError, match="same order"):
        quick.transform(frame.iloc[:, ::-1])
    assert quick.plot(unit="nm").axes[0].get_xlabel() == "Wavelength (nm)"


def test_no_split_or_draw_parts_a_group(quick, monkeypatch):
    groups, seen = np.random.default_rng(0).permutation(50) // 2, []
    build, fit = Engine.__init__, Engine.fit

    def spying_build(self, *arguments, splits, **options):
        seen.extend(np.isin(np.arange(50), test) for _, test in splits)
        build(self, *arguments, splits=splits, **options)

    def spying_fit(self, table, n_components, rows=None, **options):
        seen.extend([] if rows is None else rows.reshape(-1, 50))
        return fit(self, table, n_components, rows, **options)

    monkeypatch.setattr(Engine, "__init__", spying_build)
    monkeypatch.setattr(Engine, "fit", spying_fit)
    quick.fit(X, y, groups=groups)
    assert seen
    assert not any(set(groups[rows]) & set(groups[~rows]) for rows in seen)


def test_fit_changes_no_parameter_or_input_and_survives_pickling(quick):
    spectra, targets, before = X.copy(), y.copy(), repr(quick.set_params(pls=bp.PLS(10)))
    spectra.flags.writeable = targets.flags.writeable = False
    copy = pickle.loads(pickle.dumps(quick.fit(spectra, targets)))
    assert repr(quick) == before
    np.testing.assert_array_equal(copy.transform(X), quick.transform(X))


def test_it_works_in_pipelines_and_searches(quick):
    size = "n_intervals_to_select" if isinstance(quick, bp.IntervalSelector) else "n_features_to_select"
    pipeline, key = make_pipeline(quick, bp.PLS(3)), f"{name(quick).lower()}__{size}"
    search = GridSearchCV(pipeline, {key: [1, 4]}, cv=2, refit=False, error_score="raise").fit(X, y)
    small, large = search.cv_results_["mean_test_score"]
    assert small != large
    assert np.isfinite(cross_val_score(pipeline, X, y, cv=2, error_score="raise")).all()


def test_progress_is_shown_only_on_request(capsys):
    for verbose in False, True:
        bp.CARS(3, n_sample_runs=5, verbose=verbose).fit(X, y)
        assert ("5/5" in capsys.readouterr().err) == verbose
