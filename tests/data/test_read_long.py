"""Long tables. pandas melts a known wide table, and reading must give it back."""

import warnings

import numpy as np
import pandas as pd
import pytest

from bandpick import read_dataset
from bandpick.data import read_inputs

pytestmark = pytest.mark.filterwarnings("error")

RNG = np.random.default_rng(0)
AXIS, X = [900, 910, 920, 930, 940], RNG.uniform(size=(6, 5)).round(4)
WIDE = pd.DataFrame(X, columns=AXIS).assign(sample=list("AABBCC"), scan=[1, 2] * 3, fat=[1.5, 1.5, 2, 2, 4.5, 4.5])
LONG = WIDE.melt(["sample", "scan", "fat"], var_name="wavelength", value_name="absorbance")

DATES = ["2020-01-05", "2020-02-04", "2020-03-05", "2020-04-04"]
CUBE = RNG.uniform(size=(5, 2, 4)).round(4)  # pixel, band, date
NAMES = [f"{band}_{date}" for band in ("B4", "NDVI") for date in DATES]
SERIES = pd.DataFrame(
    {
        "system:index": f"{date}_{pixel}",
        "B4": CUBE[pixel, 0, step],
        "NDVI": CUBE[pixel, 1, step],
        "crop": ["soy", "corn"][pixel % 2],
        "date": date,
        "doy": 5 + 30 * step,
        "height": 100.5 + pixel,
        "point_id": 7 + pixel,
        ".geo": f'{{"type":"Point","coordinates":[{pixel}.5,3.25]}}',
    }
    for step, date in enumerate(DATES)
    for pixel in range(5)
)


@pytest.fixture
def csv(tmp_path):
    def write(frame, **options):
        frame.to_csv(tmp_path / "a.csv", **{"index": False} | options)
        return tmp_path / "a.csv"

    return write


@pytest.mark.parametrize(
    "frame",
    [
        LONG,
        LONG.sort_values(["sample", "scan", "wavelength"]).iloc[:, ::-1],
        LONG.sort_values(["sample", "scan", "absorbance"]),
        LONG.assign(wavelength="X" + LONG.wavelength.astype(str)).rename(
            columns={"wavelength": "name", "absorbance": "value"}
        ),
        LONG.assign(sd=RNG.uniform(size=30), wavenumber=1e7 / LONG.wavelength),
        LONG.assign(fat=LONG.fat.where(LONG.wavelength == 900)),
    ],
    ids=["by channel", "by sample", "shuffled channels", "tidyr", "further columns", "target given once"],
)
def test_one_row_per_scan_and_channel(csv, frame):
    dataset = read_dataset(csv(frame, index=True), "fat", "sample")
    assert (dataset.X.tolist(), dataset.axis.tolist()) == (X.tolist(), AXIS)
    assert (dataset.y.tolist(), "".join(dataset.groups)) == (WIDE.fat.tolist(), "AABBCC")


def test_a_single_sample_in_long_form(csv):
    assert read_dataset(csv(LONG.query("sample == 'A' and scan == 2"))).X.tolist() == [X[1].tolist()]


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (LONG.drop(index=8), r"the sample from row 4, column 5 \('910'\) has no value"),
        (LONG.drop(columns="scan"), r"row 3, column 3 \('wavelength'\) repeats a channel"),
        (LONG.assign(fat=LONG.fat.mask(LONG.index == 8, 9)), r"row 10, column 3 \('fat'\) differs"),
        (
            LONG.assign(wavelength=LONG.wavelength + np.arange(30) / 100, scan=list("abcdef") * 5).sort_values("scan"),
            "do not share",
        ),
        (LONG.assign(reflectance=RNG.uniform(size=30)), "'absorbance' and 'reflectance'. Set `value_column`"),
    ],
)
def test_faults_of_a_long_table_are_named(csv, frame, message):
    with pytest.raises(ValueError, match=message):
        read_dataset(csv(frame), "fat", "sample")


def test_the_columns_of_a_long_table_can_be_named(csv):
    frame = LONG.assign(wavelength=LONG.wavelength / 1000, other=RNG.uniform(size=30))
    path = csv(frame.set_axis(["sample", "scan", "fat", "p", "q", "r"], axis=1))
    dataset = read_dataset(path, channel_column="p", value_column="q")
    assert (dataset.X.tolist(), dataset.axis[0]) == (X.tolist(), 0.9)


@pytest.mark.parametrize(
    "frame",
    [
        SERIES,
        SERIES.sort_values(["point_id", "date"], ascending=[True, False]),
        SERIES.drop(columns="point_id").rename(columns={"date": "Index"}).drop(columns="doy"),
        SERIES.drop(columns=["point_id", ".geo"]).assign(
            id=SERIES.date, longitude=SERIES.point_id // 2, latitude=SERIES.point_id % 2
        ),
        SERIES.melt(["point_id", "crop", "date"], ["B4", "NDVI"], var_name="band"),
    ],
    ids=["by date", "latest first", "geometry only", "coordinates", "bands in rows too"],
)
def test_one_row_per_pixel_and_date(csv, frame):
    dataset = read_dataset(csv(frame), "crop")
    assert (dataset.X.tolist(), dataset.feature_names, dataset.axis) == (CUBE.reshape(5, 8).tolist(), NAMES, None)
    assert dataset.y.tolist() == ["soy", "corn", "soy", "corn", "soy"]


def test_a_cloudy_date_is_a_gap_even_where_dates_are_numbers(csv):
    path = csv(SERIES.drop(index=6, columns=["date", "B4"]).assign(doy=SERIES.doy + 200))
    with pytest.warns(UserWarning, match="no value in 1 of its 20 cells.*'NDVI_doy235'"):
        dataset = read_dataset(path, "crop")
    assert (dataset.axis, np.argwhere(np.isnan(dataset.X)).tolist()) == (None, [[1, 1]])
    assert read_inputs(path, features=["NDVI_doy265"]).frame.NDVI_doy265.tolist() == CUBE[:, 1, 2].tolist()


@pytest.mark.parametrize(
    "options",
    [{"samples_in": "rows"}, {"target": "NDVI"}, {"group": "point_id"}, {"batch": "date"}, {"features": "B4,NDVI"}],
)
def test_visits_stay_samples_where_the_options_say_so(csv, options):
    with warnings.catch_warnings(action="ignore"):
        assert len(read_dataset(csv(SERIES), **options).X) == 20


VISITS = SERIES[["point_id", "date", "crop", "B4"]].assign(B5=SERIES.NDVI, B6=SERIES.B4**2)
NEAR_COPIES = VISITS.assign(**{band: VISITS[band] / 20 + VISITS.point_id for band in ("B4", "B5", "B6")})


@pytest.mark.parametrize(
    "frame", [VISITS.rename(columns={"point_id": "Sample"}), NEAR_COPIES.rename(columns={"point_id": "id"})]
)
def test_repeated_scans_with_a_date_stay_samples(csv, frame):
    assert read_dataset(csv(frame), "crop").X.tolist() == frame[["B4", "B5", "B6"]].to_numpy().tolist()
    series = read_dataset(csv(frame), "crop", channel_column="date")
    assert series.X.shape == (5, 12) and "long table" in series.notes[0]


@pytest.mark.parametrize("factor", ["shift", "ppm"])
def test_a_factor_that_is_named_like_an_axis_is_none(csv, factor):
    frame = VISITS.drop(columns="date").assign(**{factor: SERIES.doy})
    assert read_dataset(csv(frame), "crop", "point_id", features="B*").X.shape == (20, 3)


def test_bands_in_rows_may_have_any_title_for_their_values(csv):
    frame = LONG.assign(band="B" + (LONG.wavelength // 10 - 88).astype(str)).drop(columns="wavelength")
    assert read_dataset(csv(frame.rename(columns={"absorbance": "mean"})), "fat", "sample").X.tolist() == X.tolist()


@pytest.mark.parametrize(
    "form",
    [
        "%d/%m/%Y",
        "%m/%d/%y",
        "%d.%m.%Y",
        "%d %b %Y",
        "%B %d, %Y",
        "%Y%m%d",
        "%Y-%m-%d 10:%d",
        "serial",
        "%d. %B %Y",
        "%a, %b %d, %Y",
        "%d/%b/%Y",
        "%d. %m. %Y",
        "%Y年%m月%d日",
        "%Y%m%dT100559",
        "%Y-%m-%dT00:30:00+02:00",
    ],
)
def test_dates_in_any_spelling_give_the_same_series(csv, form):
    dates = pd.to_datetime(SERIES.date)
    written = (dates - pd.Timestamp("1899-12-30")).dt.days if form == "serial" else dates.dt.strftime(form)
    frame = SERIES.assign(date=written)
    dataset = read_dataset(csv(frame), "crop", date_order={"%d/%m/%Y": "dmy", "%m/%d/%y": "mdy"}.get(form))
    assert (dataset.X.tolist(), dataset.feature_names) == (CUBE.reshape(5, 8).tolist(), NAMES)


@pytest.mark.parametrize(
    ("dates", "first"),
    [
        (["1/2/2020", "3/1/2020", "13/1/2020", "4/1/2020"], "2020-01-03"),  # no month is the 13th
        (["1/5/2020", "2/4/2020", "9/10/2020", "10/9/2020"], "2020-01-05"),  # the rows follow each other in time
        (["01/05/2020", "02/04/2020", "03/05/2020", "04/04/2020"], None),  # they may have been sorted as text
        (["1/1/2020", "2/1/2020", "3/1/2020", "10/1/2020"], None),
    ],
)
def test_day_and_month_are_told_apart_or_refused(csv, dates, first):
    path = csv(SERIES.assign(date=np.repeat(dates, 5)))
    if first is None:
        with pytest.raises(ValueError, match="may have the day or the month first. Set `date_order`"):
            read_dataset(path, "crop")
    else:
        assert read_dataset(path, "crop").feature_names[0] == f"B4_{first}"


@pytest.mark.parametrize("name", ["field_{}.csv", "{1}.csv", "field_{2:%d-%m-%Y}.csv"])
def test_a_folder_may_have_one_table_per_date(tmp_path, name):
    """The date is in the file's name or else in a column. One pixel lacks a date, and the files number their rows."""
    for number, (date, rows) in enumerate(SERIES.drop(index=6).groupby("date")):
        table = rows[["point_id", "B4", "NDVI"] + ["date"] * (name == "{1}.csv")]
        table[::-1].reset_index(drop=True).to_csv(
            tmp_path / name.format(date.replace("-", ""), "dcba"[number], pd.Timestamp(date))
        )
    SERIES[:5][["point_id", "crop"]].to_csv(tmp_path / "labels.csv", index=False)
    with pytest.warns(UserWarning, match="no value in 2 of its 40 cells"):
        dataset = read_dataset(tmp_path, "crop", date_order="dmy")
    order = np.argsort(dataset.ids.astype(int))
    assert (dataset.feature_names, dataset.y[order].tolist()) == (NAMES, SERIES.crop[:5].tolist())
    np.testing.assert_array_equal(dataset.X[order].ravel(), np.where(np.isin(range(40), [9, 13]), np.nan, CUBE.ravel()))


def test_a_number_is_the_same_far_down_as_in_the_first_rows(tmp_path):
    """Only the first rows of a text file are kept as they are written."""
    rows = [f"s{n},{n // 2}.10,{900 + step}.0,{n * step % 7}.5" for n in range(30) for step in range(40)]
    (tmp_path / "a.csv").write_text("\n".join(["sample,Plot (new),wavelength,absorbance", *rows]))
    (tmp_path / "lab.csv").write_text("id,fat,ash\n" + "".join(f"s{n % 30},{n % 30}.5,1.50\n" for n in range(600)))
    dataset = read_dataset(tmp_path / "a.csv", "fat", "plot", targets_from=tmp_path / "lab.csv")
    assert (dataset.axis.tolist(), dataset.groups[-1], dataset.y[-1]) == (list(range(900, 940)), "14.10", 29.5)
