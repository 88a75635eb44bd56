"""Models on other seasons and in other units, and smoothed maps."""

from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import rasterio
from rasterio.control import GroundControlPoint
from rasters import LEFT, UTM, box, write_raster, write_safe, write_shapes
from scipy.ndimage import uniform_filter
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression

from bandpick import Advice, Dataset, ExportedModel, load_model, read_dataset, recommend
from bandpick.data.scenes import _grid
from bandpick.export import _smoothing
from bandpick.export.maps._record import SceneRecord

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")

QUIET = {"picture": False, "verbose": False}
QUICK = {"model": "lda", "reference": "same", "margin": 0.5, "n_runs": 5, "random_state": 0, "verbose": False}
CROPS = np.random.default_rng(0).integers(1, 3, (6, 6)).repeat(4, 0).repeat(4, 1).astype("uint8")


def write_season(folder, start, crops=CROPS, weather=0.0, n_dates=8, **place):
    """Both crops turn green at the same pace, and the second leads by 0.1."""
    rng = np.random.default_rng(start.toordinal())
    for day in (start + timedelta(12 * step) for step in range(n_dates)):
        green = 0.004 * day.timetuple().tm_yday + 0.1 * crops + weather + rng.normal(0, 0.01, crops.shape)
        write_raster(folder / f"NDVI_{day}.tif", green, **place)
    return folder


def fitted(dataset):
    estimator = LinearDiscriminantAnalysis() if dataset.classes else LinearRegression()
    return ExportedModel.from_pipeline(estimator.fit(dataset.X, dataset.y), dataset)


def mapped(model, scene, folder, **options):
    with rasterio.open(model.predict_raster(scene, folder / "map.tif", **QUIET | options)) as file:
        return file.read()


@pytest.fixture
def model(tmp_path):
    labels = write_raster(tmp_path / "labels.tif", CROPS)
    return fitted(read_dataset(write_season(tmp_path / "2020", date(2020, 4, 1)), labels=labels, features="*-05-*"))


def test_another_year_is_interpolated_between_its_clear_images(tmp_path):
    rng, names = np.random.default_rng(0), ["red_2019-12-20", "red_2020-02-10"]
    X = rng.random((50, 2))
    model, days = fitted(Dataset(pd.DataFrame(X, columns=names), X @ [1, 2])), np.array([-20, -4, 10, 30, 45])
    values = np.where(rng.random((5, 4, 9)) < [[[0]], [[0.4]], [[0.4]], [[0.4]], [[0]]], np.nan, rng.random((5, 4, 9)))
    labels = [f"red_{date(2023, 1, 1) + timedelta(int(day))}" for day in days]
    for label, plane in zip(labels, values, strict=True):
        write_raster(tmp_path / "next" / f"{label}.tif", plane)
    rows = values.reshape(5, -1).T
    expected = [np.interp([-12, 40], days[~np.isnan(row)], row[~np.isnan(row)]) @ [1, 2] for row in rows]
    np.testing.assert_allclose(mapped(model, tmp_path / "next", tmp_path).ravel(), expected, rtol=1e-6)
    with pytest.warns(UserWarning, match="other dates"):
        np.testing.assert_allclose(model.predict(pd.DataFrame(rows, columns=labels)), expected)


def test_the_weather_of_another_year_is_taken_out_but_a_change_of_crops_stays(model, tmp_path):
    wet = write_season(tmp_path / "wet", date(2021, 4, 6), weather=0.07)
    np.testing.assert_array_equal(mapped(model, wet, tmp_path)[0], CROPS)
    assert (mapped(model, wet, tmp_path, adjust=False)[0] == 2).mean() > 0.9
    crops = np.where(np.arange(24)[:, None] < 20, 2, CROPS)
    np.testing.assert_array_equal(
        mapped(model, write_season(tmp_path / "b", date(2021, 4, 6), crops), tmp_path)[0], crops
    )
    elsewhere = write_season(tmp_path / "far", date(2021, 4, 6), left=LEFT + 9000)
    assert "could not be adjusted" in model.predict_raster(elsewhere, tmp_path / "map.tif", **QUIET).summary()


def test_a_date_that_was_mostly_cloudy_in_the_study_does_not_spoil_another_year(tmp_path):
    folder, cloud = write_season(tmp_path / "2020", date(2020, 4, 1)), np.ones((24, 24), "uint8")
    cloud[:2] = 0
    write_raster(folder / "CLM_2020-05-07.tif", cloud)
    write_raster(
        folder / "NDVI_2020-05-07.tif", 0.02 * CROPS + np.random.default_rng(0).normal(0, 0.001, (24, 24))
    )  # haze
    dataset = read_dataset(folder, labels=write_raster(tmp_path / "labels.tif", CROPS), block=4)
    model = recommend(dataset, 1, **QUICK).full_model
    np.testing.assert_array_equal(mapped(model, write_season(tmp_path / "2021", date(2021, 4, 3)), tmp_path)[0], CROPS)


def test_the_real_next_year(real_data, tmp_path):
    folder = real_data / "scenes" / "slovenia"
    dataset = read_dataset(folder / "2016", labels=folder / "landcover.tif", max_pixels=1500)
    advice = recommend(dataset, 3, **QUICK)
    with rasterio.open(folder / "landcover.tif") as file:
        truth = file.read(1)
    for model in (advice.model, advice.full_model):
        assert (mapped(model, folder / "2017", tmp_path)[0] != truth)[truth > 0].mean() < 0.17
    assert "this season only" in " ".join(advice.verdict)


def test_a_mark_that_the_study_takes_for_a_gap_is_one_in_the_map_too(tmp_path):
    folder = write_season(tmp_path / "2020", date(2020, 4, 1), n_dates=3)
    with rasterio.open(folder / "NDVI_2020-04-13.tif", "r+") as file:
        file.write(file.read() * (np.arange(24) % 3 > 0))
    dataset = read_dataset(folder, labels=write_raster(tmp_path / "labels.tif", CROPS), block=4)
    assert np.isnan(dataset.X).mean(axis=0).tolist() == [0, 1 / 3, 0]
    model = recommend(dataset, 1, **QUICK).full_model
    np.testing.assert_array_equal(mapped(model, folder, tmp_path)[0], CROPS)


def test_a_season_that_ends_too_early_is_refused_with_the_missing_time(model, tmp_path):
    with pytest.raises(ValueError, match=r"1 of the times.*2021-05-31 \(for NDVI_2020-05-31\)"):
        mapped(model, write_season(tmp_path / "early", date(2021, 4, 6), n_dates=4), tmp_path)


def test_composites_are_medians_of_the_clear_values_in_a_period(tmp_path):
    folder, labels = write_season(tmp_path / "2020", date(2020, 4, 1)), write_raster(tmp_path / "labels.tif", CROPS)
    for path in folder.glob("NDVI*"):
        write_raster(path.with_name(path.name.replace("NDVI", "CLM")), np.eye(24, dtype="uint8") * ("-13" in path.name))
    days, months = (read_dataset(folder, labels=labels, period=period) for period in (None, "month"))
    expected = pd.DataFrame(days.X, columns=days.feature_names).T.groupby(lambda name: name[:-3]).median().T
    assert months.feature_names == list(expected) == ["NDVI_2020-04", "NDVI_2020-05", "NDVI_2020-06"]
    np.testing.assert_allclose(months.X, expected)
    np.testing.assert_allclose(read_dataset(folder, labels=labels, period=36).X[:, 0], expected["NDVI_2020-04"])
    for season in (folder, write_season(tmp_path / "2021", date(2021, 4, 3))):
        np.testing.assert_array_equal(mapped(fitted(months), season, tmp_path)[0], CROPS)


def test_labels_of_several_years_are_validated_on_a_year_left_out(tmp_path):
    crops = {2020: CROPS, 2021: 3 - CROPS, 2022: CROPS.T}
    for year, own in crops.items():
        write_season(tmp_path / "all", date(year, 4, year - 2018), own)
    cells = [(year, row, column) for year in (2020, 2021) for row in range(0, 24, 4) for column in range(0, 24, 4)]
    fields = {"crop": [int(crops[year][row, column]) for year, row, column in cells], "year": [c[0] for c in cells]}
    labels = write_shapes(tmp_path / "f.gpkg", [box(r, r + 4, c, c + 4) for _, r, c in cells], **fields)
    dataset = read_dataset(tmp_path / "all", "crop", labels=labels, classes=True)
    assert (dataset.feature_names, len(dataset.X)) == (["NDVI_apr", "NDVI_may", "NDVI_jun"], 2 * 576)
    advice = recommend(dataset, 1, **QUICK)
    assert advice.validated_on == "batches" and "this season only" not in str(advice)
    np.testing.assert_array_equal(mapped(advice.model, tmp_path / "all", tmp_path, smooth=1)[0], crops[2022])
    folders = [write_season(tmp_path / str(year), date(year, 4, 1)) for year in (2020, 2021)]
    assert set(read_dataset(folders, labels=write_raster(tmp_path / "labels.tif", CROPS)).batches) == {"2020", "2021"}


def test_a_model_gets_a_product_in_its_own_units_and_by_what_the_bands_measure(tmp_path):
    red, nir = (np.random.default_rng(seed).integers(300, 1500, (12, 12)).repeat(2, 0).repeat(2, 1) for seed in (0, 1))
    stored = {"B04": (red + 1000).astype("uint16"), "B8A": (nir + 1000).astype("uint16")}
    safe = write_safe(tmp_path, "20220601", stored, np.full((12, 12), 4, "uint8"))
    labels = write_raster(tmp_path / "truth.tif", red - nir + 0.5)
    for added in (0, 1000):  # as from a table, or from a release that read the stored numbers
        table = Dataset(pd.DataFrame({"B04": red.ravel(), "B8A": nir.ravel()}) + added, red.ravel())
        np.testing.assert_allclose(mapped(fitted(table), safe, tmp_path)[0], red, rtol=1e-5)
    model = fitted(read_dataset(safe, labels=labels))
    for band, values in {"B3": red, "B4": nir}.items():
        numbers = np.rint((values / 1e4 + 0.2) / 2.75e-5).astype("uint16")
        write_raster(tmp_path / "l7" / f"LE07_L2SP_192023_20200601_20200820_02_T1_SR_{band}.tif", numbers)
    np.testing.assert_allclose(mapped(model, tmp_path / "l7", tmp_path)[0], red - nir + 0.5, atol=0.3)
    unknown = write_raster(tmp_path / "dn.tif", [red, nir], describe={"descriptions": ["B04", "B8A"]})
    with pytest.raises(ValueError, match="nothing like the calibration.*units"):
        mapped(model, unknown, tmp_path)


@pytest.fixture(scope="module")
def speckled(tmp_path_factory):
    """Large fields of three crops, which single pixels tell apart only poorly. The study reads a sample of them."""
    folder, rng = tmp_path_factory.mktemp("speckled"), np.random.default_rng(0)
    crops = rng.integers(1, 4, (15, 3)).repeat(20, 0).repeat(20, 1).astype("uint8")
    cube = (crops == np.arange(1, 4)[:, None, None]) + rng.normal(0, 0.7, (3, 300, 60))
    cube[:, 250:260, :9] = np.nan
    write_raster(folder / "whole.tif", cube)
    for top, left in np.ndindex(2, 2):
        tile, corner = (
            cube[:, 140 * top :, 25 * left :][:, :160, :35],
            {"top": 6e6 - 1400 * top, "left": LEFT + 250 * left},
        )
        write_raster(
            folder / "tiles" / f"part{top}{left}.tif", tile, tiled=True, blockxsize=16, blockysize=16, **corner
        )
    dataset = read_dataset(
        folder / "whole.tif", labels=write_raster(folder / "l.tif", crops), block=20, max_pixels=1500
    )
    return folder, cube, dataset, recommend(dataset, 2, "exchange", **QUICK)


def test_smoothing_is_validated_and_survives_the_store(speckled, tmp_path):
    folder, _, _, advice = speckled
    advice = Advice.load(advice.store(tmp_path / "study"))
    record = advice.model.document["scene"]
    errors, side = dict(record["smoothing_errors"]), record["smooth"]
    assert errors[side] < errors[1] - 0.2 and errors[1] == pytest.approx(advice.held_out_error, abs=0.03)
    assert f"smoothed over {side} x {side}" in " ".join(advice.verdict)
    assert "Folds" in advice.write_report(tmp_path / "report.html").read_text()
    with rasterio.open(folder / "l.tif") as file:
        wrong = mapped(advice.model, folder / "whole.tif", tmp_path)[0] != file.read(1)
    assert wrong.mean() == pytest.approx(errors[side], abs=0.03)


def test_no_training_pixel_lies_within_a_window_of_a_tested_one(speckled, monkeypatch):
    distances, around = [], _smoothing._around

    def watched(scene, view, places, X, fit, *rest):
        trained = np.array([name[3:].split("_col") for name in fit.dataset.ids], dtype=int)
        distances.append(np.abs(trained[:, None] - places).max(axis=2).min())
        return around(scene, view, places, X, fit, *rest)

    monkeypatch.setattr(_smoothing, "_around", watched)
    recommend(speckled[2], 2, "exchange", **QUICK)
    assert len(distances) == 5 and min(distances) == max(_smoothing.WINDOWS) // 2 + 1


def test_a_smoothed_map_has_no_seams_and_says_how_sure_it_is(speckled, tmp_path, monkeypatch):
    folder, cube, _, advice = speckled
    known, shares = ~np.isnan(cube[0]), np.zeros((300, 60, 3))
    shares[known] = advice.model.predict_proba(cube[:, known].T)
    np.testing.assert_allclose(
        mapped(advice.model, folder / "whole.tif", tmp_path, smooth=1)[1][known],
        100 * shares[known].max(axis=1),
        atol=0.51,
    )
    means = uniform_filter(shares, (5, 5, 1), mode="constant")[known]
    whole = mapped(advice.model, folder / "whole.tif", tmp_path, smooth=5, check=True, picture=True)
    is_clear = np.diff(np.sort(means)[:, 1:])[:, 0] > 0.005
    np.testing.assert_array_equal(whole[0][known][is_clear], 1 + means.argmax(axis=1)[is_clear])
    np.testing.assert_allclose(whole[1][known], 100 * means.max(axis=1) / means.sum(axis=1), atol=0.8)
    assert (whole[:, ~known] == 255).all()
    with rasterio.open(tmp_path / "map.tif") as file:
        assert file.descriptions == ("class", "confidence", "outside")
        assert len({file.colormap(1)[code] for code in (1, 2, 3)}) == 3
    monkeypatch.setattr(_grid, "_WINDOW_VALUES", 3000)
    np.testing.assert_array_equal(
        mapped(advice.model, folder / "tiles", tmp_path, smooth=5, check=True, n_jobs=2), whole
    )
    with pytest.raises(ValueError, match="odd number"):
        mapped(advice.model, folder / "tiles", tmp_path, smooth=4)


def test_a_map_of_a_quantity_has_intervals_and_keeps_control_points(tmp_path):
    rng = np.random.default_rng(0)
    cube, corners = rng.random((3, 8, 8)), [(0, 0), (0, 8), (8, 0)]
    points = [GroundControlPoint(row, column, LEFT + column, 100 - row) for row, column in corners]
    scene = write_raster(
        tmp_path / "raw.tif", cube, size=None, describe={"gcps": (points, rasterio.CRS.from_string(UTM))}
    )
    rows = cube.reshape(3, -1).T
    model = recommend(
        Dataset(rows, rows[:, 0] + rng.normal(5, 0.1, 64)), 1, "exchange", **QUICK | {"model": "pls"}
    ).model
    with rasterio.open(model.predict_raster(scene, tmp_path / "map.tif", **QUIET)) as file:
        assert file.descriptions[1:] == ("low", "high")
        np.testing.assert_allclose(file.read()[1:].reshape(2, -1).T, model.predict_interval(rows), rtol=1e-6)
        assert [(point.x, point.y) for point in file.gcps[0]] == [(point.x, point.y) for point in points]


@pytest.mark.filterwarnings("error")
def test_a_legend_that_the_font_cannot_draw_shows_the_codes(tmp_path):
    scene = write_raster(tmp_path / "s.tif", CROPS + np.random.default_rng(0).normal(0, 0.1, (2, 24, 24)))
    labels = write_shapes(tmp_path / "f.gpkg", [box(0, 9, 0, 9), box(9, 20, 9, 20)], 作物=["水稻", "小麦"])
    written = fitted(read_dataset(scene, "作物", labels=labels)).predict_raster(
        scene, tmp_path / "m.tif", verbose=False
    )
    assert written.picture.exists()


def test_a_model_of_an_earlier_format_is_mapped_without_masks_as_it_was_fitted():
    assert not SceneRecord.of(load_model(Path(__file__).with_name("model_v2.json")).document).masks


def test_a_map_says_whether_its_clouds_were_masked(model, tmp_path):
    season = write_season(tmp_path / "next", date(2021, 4, 1))
    written = model.predict_raster(season, tmp_path / "map.tif", **QUIET)
    assert "No cloud mask was applied" in written.summary()


def test_a_study_of_single_columns_says_that_they_are_no_dates():
    X, names = (
        np.random.default_rng(0).normal(size=(40, 6)),
        [f"{band}_t{n}" for band in ("red", "nir") for n in range(3)],
    )
    advice = recommend(Dataset(X, X[:, 0] > 0, feature_names=names), 2, "exchange", **QUICK)
    assert "Single columns were selected" in str(advice)


def test_a_map_reads_the_dates_in_names_as_its_study_did(tmp_path):
    for path in list(write_season(tmp_path / "season", date(2020, 4, 1), n_dates=2).iterdir()):
        path.rename(path.with_stem("NDVI_01-04-2020" if path.stem.endswith("01") else "NDVI_01-05-2020"))
    labels = write_raster(tmp_path / "labels.tif", CROPS)
    model = fitted(read_dataset(tmp_path / "season", labels=labels, date_order="dmy"))
    np.testing.assert_array_equal(mapped(model, tmp_path / "season", tmp_path)[0], CROPS)


def test_the_share_outside_is_of_all_pixels_with_data(tmp_path):
    values = np.random.default_rng(0).normal(10, 1, (3, 24, 24))
    model = fitted(Dataset(values.reshape(3, -1).T, values[0].ravel()))
    values[:, :6], values[:, 6:] = 1000, 10
    written = model.predict_raster(
        write_raster(tmp_path / "scene.tif", values), tmp_path / "map.tif", check=True, **QUIET
    )
    assert "432 of 576 pixels have a prediction. 144 (25.0 %) lie outside" in written.summary()
