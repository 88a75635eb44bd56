import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from bandpick.data import dates_of
from bandpick.models.derived import BandIndices, GapFiller

NAN = np.nan


def test_gaps_are_filled_as_numpy_interpolates_each_row():
    rng = np.random.default_rng(0)
    X = np.where(rng.random((200, 9)) < 0.5, NAN, rng.normal(size=(200, 9)))
    series, times = [[4, 0, 2, 7], [1, 3, 5]], [[0, 1, 5, 6.5], [10, 20, 50]]
    expected = np.where(np.isnan(X), np.nanmean(X, axis=0), X)
    for row, values in enumerate(X):
        for columns, when in zip(series, times, strict=True):
            if (known := ~np.isnan(values[columns])).any():
                expected[row, columns] = np.interp(when, np.array(when)[known], values[columns][known])
    before = X.copy()
    np.testing.assert_allclose(clone(GapFiller(series, times)).fit_transform(X), expected, atol=1e-14)
    np.testing.assert_array_equal(X, before)


def test_a_column_that_training_never_saw_has_a_finite_fallback():
    filler = GapFiller([[0, 1, 2]], [[1, 2, 3]]).fit([[1, NAN, 3, NAN], [3, NAN, 5, NAN]])
    step = {"step": "fill", "series": [[0, 1, 2]], "times": [[1, 2, 3]], "fallback": [2, 3, 4, 0]}
    assert filler._as_steps() == [step]


@pytest.mark.parametrize(
    ("names", "fgroups", "series", "steps"),
    [
        ("ndvi_t10 ndvi_t9 evi_t9 evi_t10 height", None, [[1, 0], [2, 3]], [1]),
        ("ndvi_t10 ndvi_t9 evi_t9 evi_t10", "ndvi ndvi evi evi", [[1, 0], [2, 3]], [1]),
        ("B04_2017-02-16 B8A_2017-02-16 B04_2017-03-03 B8A_2017-03-03", None, [[0, 2], [1, 3]], [15]),
        ("20170216_B04 20161231_B04 20170101_B04", None, [[1, 2, 0]], [1, 46]),
        ("T33UUU_20170216T102101_B04 T33UUU_20170226T102101_B04", None, [[0, 1]], [10]),
        ("20200101T101031_20200101T101100_B4 20200111T101031_20200111T101512_B4", None, [[0, 1]], [10]),
        ("A2016361_red A2017001_red", None, [[0, 1]], [6]),
        ("red_31.01.2020 red_01.02.2020", None, [[0, 1]], [1]),
        ("red_2020-01 red_2020-02 red_2020-04", None, [[0, 1, 2]], [31, 60]),
        ("doy097 doy113 doy161", None, [[0, 1, 2]], [16, 48]),
        ("doy337 doy353 doy004", None, [[0, 1, 2]], [16, 16]),
        ("VV_Nov VV_December VV_feb", None, [[0, 1, 2]], [1, 2]),
        ("red nir red.1 nir.1", "2020-05-01 2020-05-01 2020-05-11 2020-05-11", [[0, 2], [1, 3]], [10]),
        ("a_1 b_1 b_03 a_03", "1 1 3 3", [[0, 3], [1, 2]], [2]),
        ("0_NDVI 2_NDVI 1_NDVI", None, [[0, 2, 1]], [1, 1]),
        ("B4 B4_1 B4_2 NDVI NDVI_1 NDVI_2", None, [[0, 1, 2], [3, 4, 5]], [1, 1]),
        ("red_30Jun2021 red_2-Jul-2021", None, [[0, 1]], [2]),
        ("band_0 band_1 band_2 band_3", None, [], None),
        ("bio_1 bio_2 bio_3 elev", None, [], None),
        ("B02 B03 B04 B11", None, [], None),
        ("a_0 a_1 b_0 b_1", "a a b b", [], None),
    ],
)
def test_bands_and_times_are_read_from_names(names, fgroups, series, steps):
    filler = GapFiller.for_columns(names.split(), fgroups and fgroups.split())
    assert filler.series == series
    for times in filler.times:
        np.testing.assert_allclose(np.diff(times), steps)


def test_each_column_has_its_date():
    np.testing.assert_array_equal(dates_of(["a_t3", "height", "a_t1"]), [3, NAN, 1])


def test_a_filler_for_some_columns_uses_no_other():
    filler = GapFiller.for_columns(["a_t1", "a_t2", "a_t3", "a_t5", "b_t1", "b_t2"]).take([3, 0, 1, 4])
    X = np.array([[0, NAN, 100, 8, NAN, 7], [0, 0, 0, 0, 3, 0]])
    np.testing.assert_array_equal(filler.fit_transform(X[:, [3, 0, 1, 4]])[0], [8, 0, 2, 3])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: GapFiller([[0, 1]], [[1]]), "one time for each column"),
        (lambda: GapFiller([[0, 3]], [[1, 2]]), "from 0 to 2"),
        (lambda: GapFiller([[0, 1]], [[2, 1]]), "increase"),
        (lambda: GapFiller.for_columns(["a_t1", "a_t01", "b"]), "'a_t1' and 'a_t01'"),
        (lambda: GapFiller.for_columns(["a", "b", "c"], ["t1"]), "1 labels"),
        (lambda: BandIndices([(0, 3)]), "from 0 to 2"),
        (lambda: BandIndices([(0, 1)], "sum"), "'ndi'"),
    ],
)
def test_bad_settings_are_refused(make, message):
    with pytest.raises(ValueError, match=message):
        make().fit(np.ones((2, 3)))


def test_indices_by_hand():
    X = pd.DataFrame({"red": [1.0, 0.0, -2.0], "nir": [3.0, 5.0, 2.0]})
    ndi, ratio = BandIndices([(1, 0)]).fit(X), BandIndices([(1, 0), (0, 1)], "ratio").fit(X)
    np.testing.assert_array_equal(ndi.transform(X), [[0.5], [1], [0]])
    np.testing.assert_array_equal(ratio.transform(X), [[3, 1 / 3], [0, 0], [-1, -1]])
    assert ndi.get_feature_names_out().tolist() == ["(nir - red) / (nir + red)"]
    assert ratio._as_steps() == [{"step": "index", "kind": "ratio", "pairs": [[1, 0], [0, 1]]}]


def test_the_mean_fills_a_gap_whose_neighbours_say_nothing_about_it():
    rng = np.random.default_rng(0)
    spring, autumn = rng.normal(size=(2, 200))
    X = np.column_stack([spring, spring + rng.normal(0, 0.1, 200), autumn + 5])
    filler = GapFiller([[0, 1, 2]], [[1, 2, 20]], only_if_better=True).fit(X)
    np.testing.assert_allclose(filler.transform([[NAN, 3, NAN]]), [[3, 3, X[:, 2].mean()]])
