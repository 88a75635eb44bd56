import signal
from collections import Counter

import numpy as np
import pandas as pd
import pytest
import rasterio
from matplotlib.image import imread
from rasters import UTM, write_envi, write_raster
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline

from bandpick import Dataset, ExportedModel
from bandpick.data.scenes import _grid, _rasters, read_scene
from bandpick.drawing._map import class_colours
from bandpick.export.maps import _layers
from bandpick.models.derived import GapFiller

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")

CUBE = np.random.default_rng(0).integers(100, 5000, (4, 300, 40)).astype("int16")
ROWS = CUBE.reshape(4, -1).T.astype(float)
QUIET = {"picture": False, "verbose": False}


def exported(y, columns=None, estimator=None, X=ROWS, **options):
    dataset = Dataset(pd.DataFrame(X, columns=columns), y, **options)
    estimator = estimator or (LinearDiscriminantAnalysis() if dataset.classes else LinearRegression())
    return ExportedModel.from_pipeline(estimator.fit(dataset.X, dataset.y), dataset)


def pixels_of(path):
    with rasterio.open(path) as file:
        return file.read().reshape(file.count, -1).T


@pytest.fixture(scope="module")
def crops():
    return exported(np.array(["rye", "oat", "$a_$ <b>"])[ROWS[:, :3].argmax(axis=1)])


@pytest.fixture
def scene(tmp_path):
    return write_raster(tmp_path / "scene.tif", CUBE)


@pytest.mark.parametrize("tiled", [False, True])
def test_a_map_of_classes_equals_predict(tiled, crops, tmp_path, monkeypatch):
    monkeypatch.setattr(_grid, "_WINDOW_VALUES", 9000)
    monkeypatch.setattr(_layers, "_CHUNK", 500)
    cube = CUBE.copy()
    cube[1, 250:280], cube[:, 7, :9] = -1, 30_000
    scene = write_raster(tmp_path / "s.tif", cube, nodata=-1, tiled=tiled, blockxsize=16, blockysize=16)
    written = crops.predict_raster(scene, tmp_path / "new" / "map.tif", check=True, n_jobs=2, **QUIET)
    rows, found = cube.reshape(4, -1).T, pixels_of(written)
    known = rows[:, 1] > 0
    with pytest.warns(UserWarning, match="far outside"):
        predicted = crops.predict(rows[known])
    answered = pd.notna(predicted)
    np.testing.assert_array_equal(crops.classes[found[known, 0][answered] - 1], predicted[answered])
    np.testing.assert_array_equal(found[known, 1], outside := crops.check(rows[known])["outside"])
    assert (found[~known] == 255).all()
    assert (written.n_predicted, written.n_outside) == (270 * 40 - 9, outside.sum())
    with rasterio.open(written.path) as file, rasterio.open(scene) as source:
        assert (file.crs, file.transform, file.nodata) == (UTM, source.transform, 255)
        assert (file.profile["tiled"], file.profile["compress"]) == (True, "deflate")
        assert [file.tags()[f"CLASS_{code}"] for code in (1, 2, 3)] == ["$a_$ <b>", "oat", "rye"]
        assert len({file.colormap(1)[code] for code in (1, 2, 3)}) == 3


def test_the_codes_names_and_colours_of_a_label_raster_come_back(tmp_path, capsys):
    codes = np.where(CUBE[0] > 2500, 2, 5)[None]
    legend = {"class_names": [*"-a", "wood", *"cd", "lake"], "class_lookup": list(range(100, 118)), "classes": 6}
    scene = write_envi(tmp_path / "cube.hdr", CUBE, wavelength=[4, 5, 7, 6])
    dataset = read_scene(scene, write_envi(tmp_path / "truth.hdr", codes, **legend))
    model = ExportedModel.from_pipeline(LinearDiscriminantAnalysis().fit(dataset.X, dataset.y), dataset)
    written = model.predict_raster(scene, tmp_path / "map.tif")
    assert "300 of 300 rows" in capsys.readouterr().err
    assert np.mean(pixels_of(written).ravel() == codes.ravel()) > 0.98
    assert read_scene(scene, written.path).legend == dataset.legend
    colours = Counter(map(tuple, (255 * imread(written.picture)[..., :3]).round().reshape(-1, 3)[::7].tolist()))
    assert colours[106, 107, 108] == pytest.approx(colours[115, 116, 117], rel=0.2) and colours[106, 107, 108] > 1000


@pytest.mark.parametrize(("codes", "dtype"), [((0, 254), "uint8"), ((111, 255), "uint16"), ((-5, 70_000), "int32")])
def test_any_codes_leave_room_for_no_data(codes, dtype, scene, tmp_path):
    legend = {code: {"code": code, "colour": None} for code in codes}
    model = exported(np.where(ROWS[:, 0] > 2500, *codes), classes=True, legend=legend)
    found = pixels_of(model.predict_raster(scene, tmp_path / "map.tif", **QUIET))
    assert found.dtype == dtype
    np.testing.assert_array_equal(found[:, 0], model.predict(ROWS))


def test_quantities_from_only_the_needed_bands(tmp_path, monkeypatch):
    y = pd.DataFrame({"n": ROWS[:, 3] - ROWS[:, 1], "p": 2 * ROWS[:, 1]})
    model = exported(y, [0.9, 0.5], X=ROWS[:, [3, 1]], unit="µm")
    scene = write_envi(tmp_path / "cube.hdr", CUBE, wavelength=[400, 500, 600, 900], wavelength_units="nm")
    read, asked = _rasters.RasterFile.read, set()
    monkeypatch.setattr(_rasters.RasterFile, "read", lambda *given: asked.update(given[1]) or read(*given))
    written = model.predict_raster(scene, tmp_path / "map.tif", nodata=ROWS[0, 1], check=True, verbose=False)
    y[(ROWS[:, [1, 3]] == ROWS[0, 1]).any(axis=1)] = np.nan
    np.testing.assert_allclose(pixels_of(written)[:, :2], y, atol=1e-3)
    assert asked == {2, 4}
    assert written.picture.exists()


def test_a_time_series_is_filled_and_needs_only_its_own_dates(tmp_path):
    names = [f"B04_2020-03-{day}" for day in (10, 15, 30)]
    model = exported(ROWS[:, 1], names, make_pipeline(GapFiller.for_columns(names), LinearRegression()), ROWS[:, :3])
    cube = CUBE.copy()
    cube[1, :100], cube[:, 0] = -1, -1
    for day, values in zip((10, 15, 30), cube, strict=False):
        write_raster(tmp_path / "stack" / f"X_202003{day}_B04.tif", values, nodata=-1)
    expected = np.where(cube[1] < 0, 0.75 * CUBE[0] + 0.25 * CUBE[2], CUBE[1])
    expected[0] = np.nan
    for _ in range(2):  # the second time, the folder also holds the map
        found = pixels_of(model.predict_raster(tmp_path / "stack", tmp_path / "stack" / "map.tif", **QUIET))
        np.testing.assert_allclose(found.ravel(), expected.ravel(), atol=1e-3)
    one_date = exported(ROWS[:, 2], names[2:], X=ROWS[:, 2:3])
    found = pixels_of(one_date.predict_raster([tmp_path / "stack" / "X_20200330_B04.tif"], tmp_path / "m.tif", **QUIET))
    np.testing.assert_allclose(found[40:, 0], ROWS[40:, 2], atol=1e-3)
    with pytest.raises(ValueError, match="B04_2020-03-30"):
        one_date.predict_raster(tmp_path / "stack" / "X_20200310_B04.tif", tmp_path / "m.tif", **QUIET)


@pytest.mark.parametrize("files", ["T33_B04_10m T33_B08_10m", "site_red site_nir"])
def test_the_labels_may_lie_in_the_folder_of_the_scene(files, tmp_path):
    for name, values in zip(files.split(), CUBE, strict=False):
        write_raster(tmp_path / f"{name}.tif", values)
    dataset = read_scene(tmp_path, write_raster(tmp_path / "truth.tif", CUBE[1] / 3))
    model = ExportedModel.from_pipeline(LinearRegression().fit(dataset.X, dataset.y), dataset)
    found = pixels_of(model.predict_raster(tmp_path, tmp_path / "map.tif", **QUIET))
    np.testing.assert_allclose(found[:, 0], ROWS[:, 1] / 3, rtol=1e-6)


def test_unnamed_bands_are_matched_by_position_with_a_warning(scene, tmp_path):
    model = exported(ROWS[:, 0], [400, 500, 600, 700])
    with pytest.warns(UserWarning, match="no wavelengths or names"):
        np.testing.assert_allclose(pixels_of(model.predict_raster(scene, tmp_path / "m.tif", **QUIET)), ROWS[:, :1])
    turned = model.predict_raster(scene, tmp_path / "m.tif", axis=[700, 600, 500, 400], **QUIET)
    np.testing.assert_allclose(pixels_of(turned), ROWS[:, 3:])


def test_mistakes_leave_all_files_as_they_were(crops, scene, tmp_path):
    named = exported(ROWS[:, 0], ["blue", "green", "red", "nir"])
    other = write_raster(tmp_path / "other.tif", CUBE, describe={"descriptions": ["blue", "green", "red", "swir"]})
    blank = write_raster(tmp_path / "blank.tif", 0 * CUBE, nodata=0)
    (cut := tmp_path / "cut.tif").write_bytes(scene.read_bytes()[:-3000])
    (out := tmp_path / "map.tif").write_text("an earlier map")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for model, source, target, message in [
        (named, other, out, "bands do not fit.*nir"),
        (crops, blank, out, "No pixel"),
        (crops, cut, out, "cut.tif is damaged"),
        (crops, scene, scene, "scene itself"),
        (crops, scene, tmp_path / "map.csv", "must end in .tif"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.predict_raster(source, target, **QUIET)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("share", [0.05, 0.6, 0.999])
def test_a_full_disk_leaves_no_map(share, scene, tmp_path):
    resource, model = pytest.importorskip("resource"), exported(ROWS[:, 0])
    size = model.predict_raster(scene, tmp_path / "whole.tif", **QUIET).path.stat().st_size
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (int(share * size), limits[1]))
    try:
        with pytest.raises(OSError, match="cannot be written"):
            model.predict_raster(scene, tmp_path / "map.tif", **QUIET)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert {path.name for path in tmp_path.iterdir()} == {"scene.tif", "whole.tif"}


@pytest.mark.parametrize("n_classes", [2, 9, 60])
def test_each_class_has_a_colour_of_its_own(n_classes):
    colours = class_colours([None] * (n_classes - 1) + [[0, 114, 178]])
    assert len(set(colours)) == n_classes
    assert colours[-1] == (0, 114, 178)
