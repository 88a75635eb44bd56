"""Marks for missing data, class codes, spellings of classes, and columns that are no features."""

import numpy as np
import pandas as pd
import pytest

from bandpick import Dataset, read_dataset
from bandpick.data import read_inputs
from bandpick.study import _rows

pytestmark = pytest.mark.filterwarnings("ignore:.*(has no value in|has no axis)")

NAMES = [f"{band}_t{step}" for step in range(1, 5) for band in ("red", "nir")]
SERIES = pd.DataFrame(np.random.default_rng(0).uniform(0.1, 0.9, (24, 8)).round(4), columns=NAMES)
SPECTRA = pd.DataFrame(np.random.default_rng(1).uniform(0.1, 0.9, (24, 14)).round(4), columns=range(900, 914))
Y = np.linspace(3, 9, 24).round(2)


@pytest.fixture
def csv(tmp_path):
    def write(frame):
        frame.to_csv(tmp_path / "a.csv", index=False)
        return tmp_path / "a.csv"

    return write


def divide(dataset, exclude):
    return _rows.divide(dataset, exclude, "given")


def changed(frame, rows, columns, value):
    frame = frame.copy()
    frame.iloc[rows, columns] = value
    return frame


@pytest.mark.parametrize("mark", [-9999, -999, -999.9, 9999, 65535, -32768, -3000, 1e34, -3.4e38])
def test_a_mark_is_a_gap_in_a_file_and_in_a_study(csv, mark):
    marked, y = changed(SERIES, [2, 5], 3, mark), np.where(np.arange(24) == 7, mark, Y)
    for dataset in (read_dataset(csv(marked.assign(fat=y)), "fat"), divide(Dataset(marked, y), []).kept):
        np.testing.assert_array_equal(dataset.X, changed(SERIES, [2, 5], 3, np.nan))
        np.testing.assert_array_equal(dataset.y, np.where(np.arange(24) == 7, np.nan, Y))
        assert sum(f"{mark:.10g} was taken as a mark" in note for note in dataset.cleaned().notes) == 2
    assert np.argwhere(read_inputs(csv(marked)).frame.isna()).tolist() == [[2, 3], [5, 3]]


def test_a_mark_in_a_spectrum_is_refused_unless_its_sample_is_excluded(csv):
    marked = changed(SPECTRA, 4, 2, -9999)
    with pytest.raises(ValueError, match=r"row 6, column 3 \('902'\) holds -9999"):
        read_dataset(csv(marked))
    with pytest.raises(ValueError, match="Sample 5 holds -9999 at 902.*`exclude`"):
        divide(Dataset(marked, Y), [])
    assert len(divide(Dataset(marked, Y), ["5"]).studied.X) == 23


def test_nines_among_ordinary_counts_are_counts():
    counts = changed((SPECTRA * 3000).round(), [0, 1], [0, 1], 999)
    dataset = Dataset(counts, np.geomspace(1e17, 1e22, 24)).cleaned()
    assert (dataset.X.tolist(), dataset.notes) == (counts.to_numpy().tolist(), [])


def test_nodata_names_any_other_mark(csv):
    path = csv(changed(SERIES, 1, 1, -1).assign(fat=[-1, *Y[1:]]))
    dataset = read_dataset(path, "fat", nodata=-1)
    assert (np.argwhere(np.isnan(dataset.X)).tolist(), np.flatnonzero(np.isnan(dataset.y)).tolist()) == ([[1, 1]], [0])


def test_a_date_is_a_gap_where_all_its_bands_are_zero(csv):
    cloudy = changed(changed(SERIES, [0, 3, 4], [2, 3], 0), 9, 0, 0)
    expected = changed(cloudy, [0, 3, 4], [2, 3], np.nan)
    np.testing.assert_array_equal(read_dataset(csv(cloudy)).X, expected)
    np.testing.assert_array_equal(Dataset(cloudy, Y).cleaned().X, expected)
    np.testing.assert_array_equal(read_inputs(csv(cloudy), features="red*").frame, expected.iloc[:, ::2])
    weather = SERIES.where(SERIES > 0.5, 0).rename(columns=lambda name: name.replace("red", "rain"))
    np.testing.assert_array_equal(Dataset(weather, Y).cleaned().X, weather)


def test_a_flat_spectrum_is_left_out_of_a_study():
    rows = divide(Dataset(changed(SPECTRA, 3, slice(None), 0), Y, test=[22, 23]), [])
    assert (rows.studied.y.tolist(), len(rows.test.X)) == (np.delete(Y[:22], 3).tolist(), 2)
    assert "every channel were left out: 4." in rows.notes[0]


@pytest.mark.parametrize("other", ["soy corn", "Soy_Corn", "SOY-CORN", "SoyCorn", "Soy  Corn."])
def test_a_class_gets_its_most_common_spelling(other):
    assert Dataset(np.eye(4), [other, "Soy Corn", None, "Soy Corn"]).cleaned().y[0] == "Soy Corn"


@pytest.mark.parametrize("pair", [("A+", "A-"), ("A", "A-"), ("A", "A*"), ("pH 1.5", "pH 15"), ("AA", "Aa"), (-1, 1)])
def test_signs_decimal_points_and_alleles_tell_classes_apart(pair):
    assert tuple(Dataset(np.eye(2), pair, classes=True).cleaned().y) == pair


@pytest.mark.parametrize("name", ["oil_type", "Variety", "crop_label", "LULC_ID", "class2019", "landcover"])
def test_codes_are_classes_if_their_name_says_so(csv, name):
    dataset = read_dataset(csv(SPECTRA.assign(**{name: [1.0, 2, 5] * 7 + [1, 2, -9999]})), name)
    assert (dataset.classes, dataset.y.tolist()) == (True, [1, 2, 5] * 7 + [1, 2, None])


@pytest.mark.parametrize("name", ["Species_richness", "egg count", "tree cover (%)", "dose (mg/kg)"])
def test_counts_and_amounts_are_quantities(csv, name):
    assert not read_dataset(csv(SPECTRA.assign(**{name: [1, 2, 5] * 8})), name).classes


def test_codes_under_any_other_name_must_be_declared(csv):
    path = csv(SPECTRA.assign(grade=[1, 2, 5] * 8, sick=[0, 1] * 12))
    with pytest.raises(ValueError, match="only 3 different whole numbers.*`classes`"):
        read_dataset(path, "grade")
    assert [read_dataset(path, "grade", classes=classes).classes for classes in (True, False)] == [True, False]
    assert read_dataset(path, "sick").classes


def test_ids_batches_dates_and_places_are_fields(csv):
    numbers = ["system:index", "OBJECTID", "batch", "Year", "site", "Latitude (deg)", "decimalLongitude", "x", "y"]
    others = dict.fromkeys(numbers, np.arange(24) * 3) | {".geo": '{"type":"Point"}', "date": "2024-03-05"}
    dataset = read_dataset(csv(SERIES.iloc[:, :2].assign(fat=Y, **others)), "fat")
    assert dataset.feature_names == NAMES[:2]
    assert list(dataset.fields) == [".ids", *others]


@pytest.mark.parametrize(
    "dates",
    [
        ["2024-01-05", "2024-02-14", None],
        ["1/5/2024", "2/14/2024", None],
        ["05/01/24", "14/02/24", None],
        ["05.01.2024", "14.02.2024", None],
        ["05 Jan 2024", "February 14, 2024", None],
        ["2024-01-05T01:00:00+01:00", "2024-02-14T00:00:00Z", None],
        ["45296", "45336", None],
        ["20240105", "20240214", None],
        ["1704412800000", "1707868800000", None],
    ],
)
def test_dates_are_dates_in_any_spelling(csv, dates):
    field = read_dataset(csv(SPECTRA[:3].assign(date=dates))).fields["date"]
    np.testing.assert_array_equal(field, np.array(["2024-01-05", "2024-02-14", "NaT"], "M8[s]"))
