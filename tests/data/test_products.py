"""Small products with the names, the folders and the metadata that their makers use."""

import json
import socket
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
import rasterio
import xarray as xr
from rasterio import warp
from rasterio.enums import ColorInterp
from rasters import LEFT, TOP, UTM, box, write_envi, write_raster, write_safe, write_shapes

from bandpick import read_dataset
from bandpick.data import overview, read_table
from bandpick.data.scenes import _rasters

NAN = np.nan
CODES = np.arange(36, dtype="uint8").reshape(6, 6) % 2 + 1
CUBE = np.random.default_rng(0).integers(1, 5000, (4, 6, 6)).astype("int16")


@pytest.fixture
def read(tmp_path):
    labels = write_raster(tmp_path / "labels.tif", CODES)
    return lambda source, **options: read_dataset(source, labels=labels, **options)


def filled(value, dtype="uint16", *first):
    """6 x 6 pixels of one value, apart from the first few."""
    return np.array([*first, *[value] * (36 - len(first))], dtype).reshape(6, 6)


def by_name(dataset, row=-1):
    return dict(zip(dataset.feature_names, dataset.X[row], strict=True))


def test_a_series_of_sentinel_2_crosses_the_change_of_offset(tmp_path, read):
    classes = np.array([[4, 9, 3], [5, 6, 10], [11, 8, 7]], "uint8")
    write_safe(tmp_path / "s2", "20220110", {"B04": filled(800), "B8A": filled(3000)}, classes * 0 + 4, offset=0)
    later = write_safe(tmp_path / "s2", "20220130", {"B04": filled(1800, "uint16", 0), "B8A": filled(4000)}, classes)
    dataset = read(tmp_path / "s2")
    assert dataset.feature_names == ["B04_2022-01-10", "B8A_2022-01-10", "B04_2022-01-30", "B8A_2022-01-30"]
    expected = np.tile([0.08, 0.3], (36, 2))
    expected[np.isin(classes, (3, 8, 9, 10, 11)).repeat(2, 0).repeat(2, 1).ravel(), 2:] = expected[0, 2] = NAN
    np.testing.assert_allclose(dataset.X, expected)
    assert overview(read_table(tmp_path / "s2"))["gaps_by_date"] == {"2022-01-10": 0, "2022-01-30": 41 / 72}
    for folder in (later, next(later.glob("GRANULE/*/IMG_DATA"))):
        assert by_name(read(folder)) == pytest.approx({"B04": 0.08, "B8A": 0.3})
    assert len(read(later, masks=False).X) == 35


@pytest.mark.parametrize(("stored", "expected", "words"), [(1800, 800, "subtracted"), (800, 800, "removed before")])
def test_loose_bands_of_sentinel_2_lose_the_offset_once(stored, expected, words, tmp_path, read):
    for day, value in (("20210601", 800), ("20220601", stored)):
        write_raster(tmp_path / "loose" / f"T33UUU_{day}T100559_B04.tif", filled(value))
    dataset = read(tmp_path / "loose")
    assert dataset.X[0].tolist() == [800, expected]
    assert words in " ".join(dataset.notes)


def test_landsat_7_and_8_are_merged_by_what_their_bands_measure(tmp_path, read):
    clear, cloud, shadow, fill = 21824, 22280, 23888, 1
    for scene, bands in {
        "LE07_L2SP_192023_20200601_20200820_02_T1": {"SR_B3": 10000, "SR_B4": 20000, "ST_B6": 44000},
        "LC08_L2SP_192023_20200609_20200824_02_T1": {"SR_B4": 10000, "SR_B5": 20000, "ST_B10": 44000},
    }.items():
        for band, value in (bands | {"ST_ATRAN": 9000, "QA_RADSAT": 0, "SR_QA_AEROSOL": 96}).items():
            write_raster(tmp_path / "landsat" / f"{scene}_{band}.TIF", filled(value), driver="GTiff")
        quality = filled(clear, "uint16", *[cloud, shadow, fill] * ("LC08" in scene))
        write_raster(tmp_path / "landsat" / f"{scene}_QA_PIXEL.TIF", quality, driver="GTiff")
        (tmp_path / "landsat" / f"{scene}_MTL.txt").write_text("END")
    dataset, values = read(tmp_path / "landsat"), {"red": 0.075, "nir": 0.35, "thermal": 299.39288}
    expected = {f"{band}_2020-06-{day}": value for day in ("01", "09") for band, value in values.items()}
    assert by_name(dataset) == pytest.approx(expected)
    assert np.isnan(dataset.X).sum(axis=1)[:4].tolist() == [3, 3, 3, 0]


def test_landsat_level_1_is_converted_by_its_metadata_and_not_mixed_with_level_2(tmp_path, read):
    stem = tmp_path / "l1" / "LC08_L1TP_192023_20200609_20200824_02_T1"
    write_raster(stem.with_name(f"{stem.name}_B4.tif"), filled(10000))
    text = "SUN_ELEVATION = 30.0\n REFLECTANCE_MULT_BAND_4 = 2.0000E-05\n REFLECTANCE_ADD_BAND_4 = -0.100000\n"
    stem.with_name(f"{stem.name}_MTL.txt").write_text(text)
    assert by_name(read(stem.parent)) == pytest.approx({"B4": 0.2})
    write_raster(stem.with_name("LC08_L2SP_192023_20200625_20200824_02_T1_SR_B4.tif"), filled(10000))
    with pytest.raises(ValueError, match="mixes surface reflectance and top-of-atmosphere"):
        read(stem.parent)


def test_hls_pairs_its_two_sensors_and_each_keeps_its_own_mask(tmp_path, read):
    for granule, bands, flags in [
        ("S30.T33UUU.2021152T100559", {"B04": 500, "B8A": 3000, "B05": 900, "SZA": 3000}, (2, 8, 4, 32)),
        ("L30.T33UUU.2021152T095901", {"B04": 600, "B05": 3100}, (2,)),
        ("L30.T33UUU.2021160T095901", {"B04": 700, "B05": 3200}, ()),
    ]:
        for band, value in bands.items():
            write_raster(tmp_path / "hls" / f"HLS.{granule}.v2.0.{band}.tif", filled(value, "int16"), nodata=-9999)
        write_raster(tmp_path / "hls" / f"HLS.{granule}.v2.0.Fmask.tif", filled(64, "uint8", *flags), nodata=255)
    table = pd.DataFrame((dataset := read(tmp_path / "hls")).X, columns=dataset.feature_names)
    assert sorted({name.partition("_")[0] for name in table}) == ["nir", "red", "rededge1"]
    np.testing.assert_allclose(table["nir_2021-06-01"][:2], [NAN, 0.31])
    np.testing.assert_allclose(table["rededge1_2021-06-01"][:4], [NAN, NAN, NAN, 0.09])
    np.testing.assert_allclose(table["nir_2021-06-09"], 0.32)


def test_modis_as_appeears_names_it(tmp_path, read):
    for day in (145, 161):
        layers = {"NDVI": filled(7000, "int16", -1000, -3000), "VI_Quality": filled(2116)}
        for layer, values in (layers | {"pixel_reliability": filled(0, "int16", 1, 0, 3 * (day == 145))}).items():
            name = f"MOD13Q1.061__250m_16_days_{layer}_doy2021{day}000000_aid0001.tif"
            write_raster(tmp_path / "modis" / name, values)
    dataset = read(tmp_path / "modis")
    assert dataset.feature_names == ["NDVI_2021-05-25", "NDVI_2021-06-10"]
    np.testing.assert_allclose(dataset.X[:3], [[-0.1, -0.1], [NAN, 0.7], [0.7, 0.7]])


@pytest.mark.parametrize(
    ("band", "mask", "clear", "cloud"),
    [
        ("LE703503220081{}8EDC00_b3", "LE703503220081{}8EDC00_fmask", 1, 4),
        ("S2_NDVI_2016-01-0{}", "S2_CLM_2016-01-0{}", 0, 1),
        ("S2_NDVI_2016-01-0{}", "masks/CLM_2016-01-0{}", 0, 1),
        ("ndvi_0{}Jun2021", "scl_0{}Jun2021", 4, 9),
        ("2021-06-0{}/red", "2021-06-0{}/qa_pixel", 64, 8),
        ("CBERS-4_WFI_022024_B13_2018-09-0{}", "CBERS-4_WFI_022024_CMASK_2018-09-0{}", 127, 255),
        ("2021060{}_101010_12_2262_3B_AnalyticMS_SR", "2021060{}_101010_12_2262_3B_udm2", 1, 0),
    ],
)
def test_other_masks_hide_their_own_date(band, mask, clear, cloud, tmp_path, read):
    for day in (1, 2):
        write_raster(tmp_path / "season" / f"{band.format(day)}.tif", CUBE[day])
        flags = filled(clear, "uint8", *[cloud] * (day == 2))
        write_raster(tmp_path / "season" / f"{mask.format(day)}.tif", flags, nodata=0)
    for name in ("QL_rgb", "DARKREF_1", "WHITEREF_1", "scene_BQA"):
        write_raster(tmp_path / "season" / f"{name}.tif", CODES)
    expected = CUBE[1:3].reshape(2, -1).T.astype(float)
    expected[0, 1] = NAN
    np.testing.assert_array_equal(read(tmp_path / "season", ignore="CLM*").X, expected)


@pytest.mark.parametrize("name", ["{band}_{day}.tif", "{day}/{band}.tif"])
@pytest.mark.parametrize(
    ("days", "order", "expected"),
    [
        (("13-06-2021", "01-07-2021"), None, ("06-13", "07-01")),
        (("06_13_2021", "07_01_2021"), None, ("06-13", "07-01")),
        (("01-06-2021", "01-07-2021"), "dmy", ("06-01", "07-01")),
        (("01-06-2021", "01-07-2021"), "mdy", ("01-06", "01-07")),
        (("2021_06_01_2021_06_09", "2021_07_01_2021_07_09"), None, ("06-01", "07-01")),
    ],
)
def test_dates_with_the_year_last_are_read_alike_over_the_folder(name, days, order, expected, tmp_path, read):
    for number, day in enumerate(days):
        write_raster(tmp_path / "season" / name.format(band="B04", day=day), CUBE[number])
        write_raster(tmp_path / "season" / name.format(band="CLM", day=day), filled(0, "uint8", number))
    dataset = read(tmp_path / "season", date_order=order)
    clear, cloudy = (f"B04_2021-{day}" for day in expected)
    assert by_name(dataset, 0) == pytest.approx({clear: CUBE[0, 0, 0], cloudy: NAN}, nan_ok=True)


@pytest.mark.parametrize("days", [("01-06-2021", "01-07-2021"), ("13-06-2021", "06-14-2021")])
def test_names_that_do_not_tell_day_from_month_are_refused(days, tmp_path, read):
    paths = [write_raster(tmp_path / "season" / f"B04_{day}.tif", CUBE[0]) for day in days]
    with pytest.raises(ValueError, match="may have the day or the month first. Set `date_order`"):
        read(tmp_path / "season")
    assert read(paths[0]).X.shape == (36, 1)


@pytest.mark.parametrize(
    "names", [("T33TVL_2016010{}T100000_NDVI", "T33TWL_2016010{}T100000_NDVI"), ("t{}_west", "t{}_east")]
)
def test_overlapping_tiles_are_one_mosaic_even_with_few_open_files(names, tmp_path, read, monkeypatch):
    monkeypatch.setattr(_rasters, "_MOST_OPEN", 1)
    for day in (1, 2):
        west, east = CUBE[day, :, :4].copy(), CUBE[day, :, 2:].copy()
        west[0, 3] = east[1, 0] = -1
        write_raster(tmp_path / "tiles" / f"{names[0].format(day)}.tif", west, nodata=-1)
        write_raster(tmp_path / "tiles" / f"{names[1].format(day)}.tif", east, left=LEFT + 20, nodata=-1)
    np.testing.assert_array_equal(read(tmp_path / "tiles").X, CUBE[1:3].reshape(2, -1).T)


@pytest.mark.parametrize("form", ["scipy", "h5netcdf", "object"])
@pytest.mark.parametrize("down", [1, -1])
def test_a_cube_is_placed_by_its_coordinates(form, down, tmp_path, read):
    places = {"time": pd.to_datetime(["2016-01-07", "2016-02-06"]), "y": TOP - 5 - 10.0 * np.arange(6)}
    values = {"NDVI": CUBE[:2], "EVI": CUBE[2:], "CLM": np.array([filled(0, "int16", 1), filled(0, "int16")])}
    cube = xr.Dataset({name: (("time", "y", "x"), one) for name, one in values.items()}, places)
    cube = cube.assign_coords(x=LEFT + 5 + 10.0 * np.arange(6)).isel(y=slice(None, None, down)).transpose("x", ...)
    if form != "object":
        cube.to_netcdf(cube := tmp_path / "cube.nc", engine=form)
    dataset, expected = read(cube), CUBE.reshape(4, -1).T.astype(float)
    expected[0, ::2] = NAN
    assert dataset.feature_names == [f"{band}_2016-0{day}" for band in ("NDVI", "EVI") for day in ("1-07", "2-06")]
    np.testing.assert_array_equal(dataset.X, expected)


def test_a_table_of_plots_keeps_those_that_share_a_pixel(tmp_path):
    scene, cells = write_raster(tmp_path / "scene.tif", CUBE), np.array([(0, 0), (0, 0), (5, 2), (50, 2)])
    x, y = LEFT + 10 * cells[:, 1] + np.arange(1, 5), TOP - 10 * cells[:, 0] - 5.0
    longitude, latitude = warp.transform(UTM, "EPSG:4326", x, y)
    for columns, options in [
        ({"X": x, "Y": y}, {}),
        ({"lon": longitude, "lat": latitude}, {"sep": ";", "decimal": ","}),
    ]:
        pd.DataFrame(columns | {"n": [1.5, 2.5, 3.5, 9]}).to_csv(tmp_path / "plots.csv", index=False, **options)
        dataset = read_dataset(scene, "n", labels=tmp_path / "plots.csv", block=1)
        assert (dataset.y.tolist(), dataset.ids.tolist()) == (
            [1.5, 2.5, 3.5],
            ["row0_col0", "row0_col0_2", "row5_col2"],
        )
        assert dataset.groups[0] == dataset.groups[1] != dataset.groups[2]
        np.testing.assert_array_equal(dataset.X.T, CUBE[:, *cells[:3].T])
    small = [box(0.1, 0.3, 0.1, 0.3), box(0.6, 0.9, 0.6, 0.9), box(3, 4, 3, 4)]
    dataset = read_dataset(scene, "n", labels=write_shapes(tmp_path / "plots.gpkg", small, n=[1.5, 2.5, 3.5]))
    assert (dataset.y.tolist(), len(set(dataset.groups))) == ([1.5, 2.5, 3.5], 2)


def test_an_alpha_band_after_five_bands_is_a_mask(tmp_path, read):
    bands = np.array([*CUBE, CUBE[0], filled(255, "int16", 0, 0)], "uint16")
    with rasterio.open(write_raster(tmp_path / "drone.tif", bands), "r+") as file:
        file.colorinterp = [ColorInterp.gray, *[ColorInterp.undefined] * 4, ColorInterp.alpha]
    np.testing.assert_array_equal(read(tmp_path / "drone.tif").X, bands[:5].reshape(5, -1).T[2:])


def test_the_rarer_entries_of_envi_headers(tmp_path, read):
    entries = {"wavelength": [400, 500, 500, 600, ""], "data_reflectance_gain_values": [0.5, 1, 1, 2]}
    header = write_envi(tmp_path / "a.hdr", CUBE, **entries)
    header.with_suffix(".img").rename(header.with_suffix(".hyspex"))
    beside = write_envi(tmp_path / "b.hdr", CUBE, file_type="TIFF", **entries)
    beside.with_suffix(".img").unlink()
    for source in (header, write_raster(tmp_path / "b.tif", CUBE), beside):
        dataset = read(source)
        np.testing.assert_allclose(dataset.axis, [400, 500, 500, 600], atol=0.002)
        np.testing.assert_array_equal(dataset.X, CUBE.reshape(4, -1).T * [0.5, 1, 1, 2])
    np.testing.assert_array_equal(read(write_raster(tmp_path / "a.tif", CUBE)).X, CUBE.reshape(4, -1).T)
    header, values = write_envi(tmp_path / "c.hdr", CUBE, data_ignore_value="-3.40282347e+38"), CUBE.astype(">f4")
    values[1, 0, 0] = np.finfo("float32").min
    header.write_text(header.read_text().replace("data type = 2", "data type = 4"))
    header.with_suffix(".img").write_bytes(values.tobytes())
    assert len(read(header).X) == 35


def virtual(source, relative=0):
    band = f'<SimpleSource><SourceFilename relativeToVRT="{relative}">{source}</SourceFilename></SimpleSource>'
    band = f'<VRTRasterBand dataType="Int16">{band}</VRTRasterBand>'
    return f'<VRTDataset rasterXSize="6" rasterYSize="6">{band}</VRTDataset>'


def test_a_local_file_never_reaches_a_server(tmp_path, read, monkeypatch):
    for name in ("http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY", "GDAL_HTTP_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("GDAL_HTTP_TIMEOUT", "1")
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        url, scene = f"http://127.0.0.1:{server.getsockname()[1]}", write_raster(tmp_path / "scene.tif", CUBE[0])
        write_raster(tmp_path / "masked.tif", CUBE[0])
        service = f'<GDAL_WMS><Service name="TiledWMS"><ServerUrl>{url}</ServerUrl></Service></GDAL_WMS>'
        rasters = {"a.vrt": virtual(f"/vsicurl/{url}/a.tif"), "b.tif": virtual(f"{url}/b.tif"), "c.tif": service}
        rasters |= {"d.vrt": virtual("a.vrt", 1), "e.vrt": virtual("c.tif", 1), "masked.tif.msk": virtual(f"{url}/m")}
        layer = f'<OGRVRTLayer name="a"><SrcDataSource>{url}/a.json</SrcDataSource></OGRVRTLayer>'
        linked = {"type": "FeatureCollection", "crs": {"type": "link", "properties": {"href": url}}, "features": []}
        shapes = {"f.gpkg": f"<OGRVRTDataSource>{layer}</OGRVRTDataSource>", "g.geojson": json.dumps(linked)}
        for name, text in (rasters | shapes | {"local.vrt": virtual("scene.tif", 1)}).items():
            (tmp_path / name).write_text(text)
        for name in rasters:
            with pytest.raises(ValueError, match="never fetched|cannot be read as a raster"):
                read(tmp_path / name.removesuffix(".msk"))
        for name in shapes:
            with pytest.raises(ValueError, match="remote source"):
                read_dataset(scene, "kind", labels=tmp_path / name)
        np.testing.assert_array_equal(read(tmp_path / "local.vrt").X.ravel(), CUBE[0].ravel())
        with pytest.raises(BlockingIOError):
            server.accept()
        # Left to itself, GDAL does call this server.
        with suppress(Exception), pytest.warns(UserWarning), rasterio.open(tmp_path / "b.tif") as file:
            file.read()
        server.accept()[0].close()


def test_the_real_seasons(real_data):
    folder = real_data / "scenes"
    assert read_dataset(folder / "sinop", "label", labels=folder / "sinop_points.csv").X.shape == (18, 12)
    labels = folder / "slovenia" / "landcover.tif"
    whole, tiles = (read_dataset(folder / "slovenia" / name, labels=labels) for name in ("2016", "tiles"))
    np.testing.assert_array_equal(tiles.X, whole.X[:, [whole.feature_names.index(n) for n in tiles.feature_names]])
    cube = read_dataset(folder / "slovenia" / "cube_without_crs.nc", labels=labels, features="*-01-*")
    np.testing.assert_array_equal(cube.X, whole.X[:, :2])


def test_a_rotated_scene_without_labels_is_sampled_all_over(tmp_path):
    with rasterio.open(path := write_raster(tmp_path / "flight.tif", CUBE), "r+") as file:
        file.transform = rasterio.Affine(7, 7, LEFT, 7, -7, TOP)
    np.testing.assert_array_equal(read_table(path).X, CUBE.reshape(4, -1).T)
