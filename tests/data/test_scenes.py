import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
import rasterio
import shapely
from rasterio import warp
from rasters import LEFT, TOP, UTM, box, write_envi, write_raster, write_shapes
from scipy.io import savemat

from bandpick.data.scenes import _grid, _rasters, is_scene, open_scene, read_scene
from bandpick.models.derived import GapFiller

CUBE = np.random.default_rng(0).integers(1, 5000, (4, 12, 18)).astype("int16")
CODES = np.random.default_rng(1).choice([0, 3, 7], (12, 18)).astype("uint8")
PIXELS, CLASSES = CUBE[:, CODES > 0].T, CODES[CODES > 0]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def scene(tmp_path):
    return write_raster(tmp_path / "scene.tif", CUBE)


@pytest.fixture
def labels(tmp_path):
    return write_raster(tmp_path / "labels.tif", CODES)


def places(dataset):
    return np.array([name[3:].split("_col") for name in dataset.ids], dtype=int).T


def said(dataset):
    return " ".join(dataset.notes)


@pytest.mark.parametrize("interleave", ["bsq", "bil", "bip"])
def test_an_envi_header_is_honoured(interleave, tmp_path):
    cube = CUBE.copy()
    cube[0, 0], cube[2, 1] = -9999, -9999
    header = {"wavelength": [0.45, 0.7, 1.4, 0.69], "wavelength_units": "Micrometers", "bbl": [1, 1, 0, 1]}
    header |= {"data_ignore_value": -9999, "reflectance_scale_factor": 10000, "data_offset_values": [0, 100, 0, 0]}
    path = write_envi(tmp_path / "cube.hdr", cube, interleave, **header)
    legend = {"class_names": ["Unclassified", "a", "b", "oak", *"def", "pine"], "class_lookup": list(range(24))}
    truth = write_envi(tmp_path / "truth.hdr", CODES[None], classes=8, file_type="ENVI Classification", **legend)
    dataset = read_scene(path, truth)
    n_lost = np.count_nonzero(CODES[0])
    np.testing.assert_allclose(dataset.X, (PIXELS[n_lost:, [0, 1, 3]] + [0, 100, 0]) / 10000)
    assert (dataset.axis.tolist(), dataset.unit) == ([450, 700, 690], "nm")
    assert dataset.y.tolist() == [{3: "oak", 7: "pine"}[code] for code in CLASSES[n_lost:]]
    assert dataset.legend == {"oak": {"code": 3, "colour": [9, 10, 11]}, "pine": {"code": 7, "colour": [21, 22, 23]}}
    assert f"{n_lost} labelled pixel(s) with no data" in said(dataset)


@pytest.mark.parametrize("form", ["tif", "tiles", "jp2", "npy", "mat", "mat 7.3"])
def test_every_format_gives_the_same_pixels_in_small_windows(form, tmp_path, labels, monkeypatch):
    monkeypatch.setattr(_grid, "_WINDOW_VALUES", 60)
    path, cube = tmp_path / f"cube.{form[:3].replace('til', 'tif')}", CUBE.transpose(1, 2, 0)
    if form == "npy":
        np.save(path, cube)
        np.save(labels := tmp_path / "truth.npy", CODES)
    elif form == "mat":
        savemat(labels := path, {"cube": cube, "truth": CODES, "wavelength": [4.0, 5, 6, 7]})
    elif form == "mat 7.3":
        with pytest.importorskip("h5py").File(path, "w", userblock_size=512) as file:
            file["cube"], file["wavelength"] = cube.T, [[4.0], [5], [6], [7]]
        with path.open("r+b") as file:
            file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
    else:
        tiles = {"tiled": True, "blockxsize": 16, "blockysize": 16}
        write_raster(path, CUBE, **{"tiles": tiles, "jp2": {"reversible": True, "quality": 100}}.get(form, {}))
    dataset = read_scene(path, labels)
    assert is_scene(path)
    np.testing.assert_array_equal(dataset.X, PIXELS)
    np.testing.assert_array_equal(dataset.y, CLASSES)
    np.testing.assert_array_equal(places(dataset), np.nonzero(CODES))
    assert (dataset.axis is not None) == form.startswith("mat")


def test_only_windows_with_labels_are_read_and_strips_join_up(tmp_path, monkeypatch):
    cube = np.arange(2 * 600 * 40, dtype="float32").reshape(2, 600, 40)
    path = write_raster(tmp_path / "tall.tif", cube)
    shapes = write_shapes(tmp_path / "f.gpkg", [box(250, 260, 3, 5), box(590, 700, 0, 1)], kind=["a", "b"])
    read, areas = _rasters.RasterFile.read, []
    monkeypatch.setattr(_rasters.RasterFile, "read", lambda *given: areas.append(given[2]) or read(*given))
    dataset = read_scene(path, shapes, "kind")
    np.testing.assert_array_equal(dataset.X, np.hstack([cube[:, 250:260, 3:5].reshape(2, -1), cube[:, 590:, 0]]).T)
    assert sum(window.width * window.height for window in areas) == 30


def test_scale_offset_masks_and_descriptions_of_a_geotiff(tmp_path, labels):
    described = {"descriptions": ["blue", "green", "red", "nir"], "scales": [2] * 4, "offsets": [-1] * 4}
    with rasterio.open(write_raster(tmp_path / "s.tif", CUBE, describe=described), "r+") as file:
        file.write_mask(CODES != 7)
    dataset = read_scene("s.tif", labels, ignore="G*", nodata=int(CUBE[3][CODES == 3][0]))
    np.testing.assert_array_equal(dataset.X, 2.0 * CUBE[:, CODES == 3].T[1:, [0, 2, 3]] - 1)
    assert dataset.feature_names == ["blue", "red", "nir"]


def test_a_folder_of_bands_is_read_on_the_finest_grid(tmp_path):
    folder, coarse = tmp_path / "product", CUBE[0, :4, :5].copy()
    coarse[0, 0] = -1
    write_raster(folder / "T33UUU_20170216T102101_B1.tif", coarse, size=30, nodata=-1)
    for band, values in zip(["B10", "B2", "SCL"], CUBE[1:], strict=True):
        write_raster(folder / f"T33UUU_20170216T102101_{band}.tif", values)
    dataset = read_scene(folder, write_raster(folder / "truth.tif", CODES))
    rows, columns = np.nonzero(CODES)
    rows, columns = (part[(columns < 15) & ((rows > 2) | (columns > 2))] for part in (rows, columns))
    assert dataset.feature_names == ["B1", "B2", "B10"]
    np.testing.assert_array_equal(dataset.X.T, [coarse[rows // 3, columns // 3], *CUBE[[2, 1]][:, rows, columns]])


@pytest.mark.parametrize(
    ("files", "names"),
    [
        ("S2A_{day}T101031_{band}_10m", "B04_2020-03-01 B08_2020-03-01 B04_2020-03-11 B08_2020-03-11"),
        ("LC08_192023_{day}_20210101_SR_{band}", "B04_2020-03-01 B08_2020-03-01 B04_2020-03-11 B08_2020-03-11"),
        ("{day}/{band}", "B04_2020-03-01 B08_2020-03-01 B04_2020-03-11 B08_2020-03-11"),
        ("site_{step}_{colour}", "red_t9 swir_t9 red_t10 swir_t10"),
    ],
)
def test_dates_and_bands_are_named_and_clouds_stay_gaps(files, names, tmp_path, labels):
    cube = CUBE.copy()
    cube[:2, 3], cube[:, 5] = -1, -1
    for number, values in enumerate(cube):
        date, band = divmod(number, 2)
        words = {"day": 20200301 + 10 * date, "step": f"t{9 + date}", "band": f"B0{4 + 4 * band}"}
        name = files.format(colour=["red", "swir"][band], **words)
        write_raster(tmp_path / "stack" / f"{name}.tif", values, nodata=-1)
    dataset = read_scene("stack", labels)
    assert is_scene("stack")
    assert dataset.feature_names == names.split()
    assert GapFiller.for_columns(dataset.feature_names).series == [[0, 2], [1, 3]]
    rows, columns = places(dataset)
    np.testing.assert_array_equal(dataset.X.T, np.where(cube < 0, np.nan, cube)[:, rows, columns])
    assert set(rows) == set(range(12)) - {5}


def test_no_data_of_one_band_stays_so_in_another_crs(scene, labels, tmp_path):
    (left,), (top,) = warp.transform(UTM, "EPSG:4326", [LEFT - 50], [TOP + 50])
    values = np.stack([np.full((20, 20), -1), np.arange(400).reshape(20, 20)]).astype("int16")
    coarse = write_raster(tmp_path / "coarse.tif", values, 0.0004, left, top, "EPSG:4326", nodata=-1)
    dataset = read_scene([coarse, scene], labels)
    rows, columns = places(dataset)
    x, y = np.array(warp.transform(UTM, "EPSG:4326", LEFT + 10 * columns + 5, TOP - 10 * rows - 5))
    np.testing.assert_array_equal(dataset.X[:, 0], 20 * ((top - y) // 0.0004) + (x - left) // 0.0004)
    np.testing.assert_array_equal(dataset.X[:, 1:], PIXELS)
    assert "left out: band1_coarse" in said(dataset)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ("MOD.A2020001.2020021123456_NDVI MOD.A2020017.2020037123456_NDVI", ["NDVI_A2020001", "NDVI_A2020017"]),
        ("leaf_450nm leaf_1020nm", [450, 1020]),
        ("img_400 img_401", ["img_400", "img_401"]),
        ("S2A_B04_20200101 S2B_B04_20200201 dem", ["B04_2020-01-01", "B04_2020-02-01", "dem"]),
        ("x_B02_10m x_B02_20m", ["10m", "20m"]),
        ("a/scene b/scene", ["a_scene", "b_scene"]),
    ],
)
def test_bands_are_known_by_their_files(files, expected, tmp_path, labels):
    paths = [write_raster(tmp_path / f"{name}.tif", CUBE[0]) for name in files.split()]
    assert read_scene(paths, labels).columns.labels.tolist() == expected


def test_files_of_several_bands_per_date(tmp_path, labels):
    files = [write_raster(tmp_path / f"2021-0{month}-05.tif", CUBE[:2]) for month in (4, 6)]
    assert read_scene(files, labels, features="band2*").feature_names == ["band2_2021-04-05", "band2_2021-06-05"]


@pytest.mark.parametrize(("file", "crs"), [("f.gpkg", UTM), ("f.geojson", "EPSG:4326"), ("f.shp", "EPSG:3035")])
def test_polygons_in_any_crs(file, crs, scene, tmp_path):
    shapes = [box(0, 4, 0, 4), box(3, 6, 3, 6), box(8, 10, 0, 3), box(9, 20, 2, 4), box(50, 60, 0, 5), box(0, 2, 9, 12)]
    shapes = shapely.transform(shapes, lambda xy: np.column_stack(warp.transform(UTM, crs, *xy.T)))
    path = write_shapes(tmp_path / file, shapes, crs, Crop=["rye", "oat ", "oat", "oat", "rye", None])
    dataset = read_scene(scene, path, "crop")
    assert Counter(dataset.y) == {"rye": 15, "oat": 8 + 11}
    assert sorted(Counter(dataset.groups).values()) == [8, 11, 15]  # the two that share a pixel are one group
    np.testing.assert_array_equal(dataset.X.T, CUBE[:, *places(dataset)])
    for words in ("1 pixel(s) claimed by two classes", "1 of the 6 shapes", "1 shape(s) without", "rye (1), oat (2)"):
        assert words in said(dataset)


def test_points_with_quantities_and_their_fields(scene, tmp_path):
    cells = [(0, 0), (1, 1), (2, 17), (11, 9)]
    points = [shapely.Point(LEFT + 10 * column + 1, TOP - 10 * row - 9) for row, column in cells]
    fields = {"n": [1.5, 2, 3, 4], "p": [4, 3, 2, 1], "farm": list("aabb"), "year": [1, 2, 1, 2]}
    path = write_shapes(tmp_path / "plots.gpkg", points, **fields)
    dataset = read_scene(scene, path, ["n", "p"])
    assert dataset.y.tolist() == [[1.5, 4], [2, 3], [3, 2], [4, 1]]
    np.testing.assert_array_equal(dataset.X, [CUBE[:, row, column] for row, column in cells])
    assert dataset.groups[0] == dataset.groups[1] != dataset.groups[2] != dataset.groups[3]
    dataset = read_scene(scene, path, "p", "farm", batch="year", test="farm=B")
    assert not dataset.classes
    assert [*zip(dataset.groups, dataset.batches, dataset.test, strict=True)][1:3] == [("a", 2, False), ("b", 1, True)]
    centres = [[LEFT + 10 * column + 5, TOP - 10 * row - 5] for row, column in cells]
    assert (dataset.fields[[".x", ".y"]].to_numpy().tolist(), dataset.fields["n"].tolist()) == (centres, fields["n"])
    assert "p" not in dataset.fields
    assert read_scene(scene, path, "year", classes=True).legend == {
        code: {"code": code, "colour": None} for code in (1, 2)
    }


def test_blocks_are_square_and_enough(tmp_path):
    path = write_raster(tmp_path / "s.tif", np.ones((2, 64, 64), "uint8"))
    labels = write_raster(tmp_path / "l.tif", np.eye(64, dtype="uint8") + 1)
    for block, side in [(None, 8), (20, 20)]:
        dataset = read_scene(path, labels, block=block)
        squares = [*zip(*places(dataset) // side, strict=True)]
        assert len(set(squares)) == len(set(dataset.groups)) == len(set(zip(squares, dataset.groups, strict=True)))
        assert f"blocks of {side} x {side} pixels" in said(dataset)
    assert read_scene(path, labels, block=1).groups is None


def test_a_sample_is_even_repeatable_and_keeps_rare_classes(tmp_path):
    codes = np.ones((800, 50), "uint8")
    codes[:200], codes[700, :20] = 2, 3
    path, labels = write_raster(tmp_path / "s.tif", [codes, codes]), write_raster(tmp_path / "l.tif", codes)
    dataset = read_scene(path, labels, max_pixels=2000)
    assert len(set(dataset.ids)) == 2000
    assert Counter(dataset.y) == {1: pytest.approx(1485, abs=60), 2: pytest.approx(495, abs=60), 3: 20}
    assert np.bincount(places(dataset)[0] // 200) == pytest.approx([500] * 4, abs=70)
    assert "2,000 of the 40,000 labelled pixels" in said(dataset)
    assert read_scene(path, labels, max_pixels=2000).ids.tolist() == dataset.ids.tolist()
    assert len(read_scene(path, labels, max_pixels=0).X) == 40_000


def test_what_a_label_raster_means(scene, tmp_path):
    def read(values, classes=None, **profile):
        return read_scene(scene, write_raster(tmp_path / "l.tif", values, **profile), classes=classes)

    assert set(read(CODES, nodata=7).y) == {0, 3}
    assert read(CODES.astype(float)).classes
    np.testing.assert_array_equal(read(CODES / 2).y, CODES.ravel() / 2)
    np.testing.assert_array_equal(read(CODES, classes=False, nodata=0).y, CLASSES)
    coarse = read(CODES, size=20)
    np.testing.assert_array_equal(coarse.y, CODES[*places(coarse) // 2])


@pytest.mark.parametrize("mark", [0, -9999])
def test_pixels_that_hold_a_mark_in_every_band_are_left_out(mark, tmp_path, labels):
    cube = np.where(CODES == 3, mark, CUBE).astype("int16")
    cube[0, :6] = np.where(CODES[:6] == 3, mark, 0)  # a zero in one band is a measurement
    dataset = read_scene(write_raster(tmp_path / "s.tif", cube), labels)
    np.testing.assert_array_equal(dataset.X, cube[:, CODES == 7].T)
    assert f"are {mark} in every band" in said(dataset)


def test_each_mistake_names_its_cause(scene, labels, tmp_path):
    def shapes(name, crs=UTM, top=0, **more):
        return write_shapes(tmp_path / name, [box(top, top + 2, 0, 2)], crs, kind=["a"], **more)

    def raster(name, values=CODES, **options):
        return write_raster(tmp_path / name, values, **options)

    cut, alone = write_envi(tmp_path / "cut.hdr", CUBE), write_envi(tmp_path / "alone.hdr", CUBE)
    cut.with_suffix(".img").write_bytes(bytes(1000))
    alone.with_suffix(".img").unlink()
    (short := tmp_path / "short.tif").write_bytes(scene.read_bytes()[:-500])
    (text := tmp_path / "text.tif").write_text("no raster")
    np.save("turned.npy", CUBE)
    shapes("two.gpkg", layer="x")
    for source, truth, options, message in [
        (scene, shapes("far.gpkg", top=900), {"target": "kind"}, "labels miss the scene.*EPSG:32633"),
        (scene, shapes("wrong.gpkg", "EPSG:4326"), {"target": "kind"}, "labels miss the scene"),
        (scene, shapes("bare.shp", None), {"target": "kind"}, "bare.shp has no coordinate"),
        (raster("bare.tif", size=None), shapes("f.gpkg"), {"target": "kind"}, "The scene has no coordinate"),
        (scene, "f.gpkg", {}, "Set `target`.*kind"),
        (scene, "f.gpkg", {"target": "crop"}, "no field 'crop'"),
        (scene, shapes("two.gpkg", layer="y"), {"target": "kind"}, "Set `layer`"),
        (scene, raster("far.tif", left=0), {}, "far.tif does not overlap the scene"),
        ([scene, "far.tif"], labels, {}, "far.tif does not overlap scene.tif"),
        ([scene, scene], labels, {}, "twice"),
        (scene, raster("small.tif", CODES[:5], size=None), {}, "small.tif has no coordinate"),
        (scene, raster("empty.tif", 0 * CODES), {}, "labels no pixel"),
        (scene, scene, {}, "4 bands"),
        (scene, labels, {"group": "farm"}, "is a raster"),
        (scene, labels, {"block": 0}, "`block` must be"),
        (scene, labels, {"axis_range": (1, 2)}, "no wavelengths"),
        ("turned.npy", labels, {}, "4 x 12"),
        (cut, labels, {}, "incomplete|cannot be read"),
        (alone, labels, {}, "only a header"),
        (short, labels, {}, "short.tif (is damaged|cannot be read)"),
        (text, labels, {}, "cannot be read as a raster"),
    ]:
        with pytest.raises(ValueError, match=message):
            read_scene(source, truth, **options)


def test_tables_and_spectra_are_no_scenes(tmp_path):
    np.save("table.npy", CUBE[0])
    savemat("table.mat", {"X": np.ones((50, 20)), "small": np.ones((2, 2, 2))})
    write_envi(tmp_path / "library.hdr", CUBE[:1], file_type="ENVI Spectral Library")
    for number in range(3):
        write_raster(tmp_path / "spectra" / f"{number}.tif", CODES)
        (tmp_path / "spectra" / f"{number}.csv").write_text("1,2")
    assert not any(map(is_scene, ["table.npy", "table.mat", "library.hdr", "spectra", "spectra/0.csv", "absent.tif"]))


def test_a_missing_extra_names_its_install_command(scene):
    script = "import sys; sys.modules['rasterio'] = None; import bandpick.data.scenes as s; "
    script += "print(s.is_scene('scene.tif')); s.read_scene"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "True\n"
    assert 'pip install "bandpick[raster]"' in done.stderr


def test_the_real_scenes(real_data):
    folder = real_data / "scenes"
    pines = read_scene(folder / "indian_pines.hdr", folder / "indian_pines_labels.hdr")
    assert (pines.X.shape, pines.X[0, 0], pines.axis[0], pines.axis[-1]) == ((10_249, 200), 3172, 400.02, 2489.11)
    assert "Oats (2)" in said(pines)
    reference = read_scene(folder / "sentinel2", folder / "s2l1c_ref.gpkg", "cid")
    assert (reference.X.shape, Counter(reference.y)) == ((3500, 13), {1: 1874, 2: 1626})
    landuse = read_scene(folder / "sentinel2", folder / "landuse.gpkg", "fclass", features="B01")
    assert "1,013 pixel(s) claimed by two classes" in said(landuse)


def test_an_envi_header_that_does_not_fit_its_data_is_not_trusted(tmp_path, labels):
    with pytest.raises(ValueError, match="wavelengths of a.img has 5 entries for 4 bands"):
        read_scene(write_envi(tmp_path / "a.hdr", CUBE, wavelength=[400, 500, 600, 700, 800]), labels)
    header = write_envi(tmp_path / "b.hdr", CUBE)
    header.with_suffix(".img").write_bytes(CUBE.astype(">f4").tobytes())
    with pytest.raises(ValueError, match="3,456 bytes, but its header explains only 1,728"):
        read_scene(header, labels)


def test_no_data_values_that_the_files_do_not_state_are_pointed_out(tmp_path, scene):
    codes = write_raster(tmp_path / "b.tif", np.where(CODES, CODES, 255).astype("uint8"))
    assert f"{(CODES == 0).sum()} pixels of b.tif hold 255" in said(read_scene(scene, codes))
    assert "hold 0" in said(read_scene(scene, write_raster(tmp_path / "c.tif", (CODES == 3) * 1.5)))


def test_other_labels_in_the_folder_are_pointed_out(tmp_path, labels):
    for name, values in {"B02": CUBE[0], "B03": CUBE[1], "validation": CODES}.items():
        write_raster(tmp_path / "bands" / f"{name}.tif", values)
    with pytest.warns(UserWarning, match="only a few different values: validation"):
        read_scene(tmp_path / "bands", labels)


@pytest.mark.parametrize(
    ("files", "columns", "has_dates"),
    [
        (["ndvi_03.02.2021", "ndvi_20.12.2020"], ["ndvi_2021-02-03", "ndvi_2020-12-20"], True),
        (["ndvi_feb", "ndvi_jan"], ["ndvi_feb", "ndvi_jan"], True),
        (["leaf_450.5nm", "leaf_1000.2nm"], [450.5, 1000.2], False),
    ],
)
def test_local_dates_and_fractions_in_the_names_of_files(tmp_path, files, columns, has_dates):
    with open_scene([write_raster(tmp_path / f"{name}.tif", CUBE[0]) for name in files]) as opened:
        assert (opened.columns.labels.tolist(), opened.has_dates) == (columns, has_dates)


def test_fields_of_text_are_read_as_the_columns_of_a_table_are(tmp_path, scene):
    fields = {
        "nitrogen": ["1.25", "2.5", " 0.75", "3"],
        "low": ["1.25", "2.5", "<LOD", "3"],
        "cover": ["Wald", "wald", "\x1b[1mAcker", "Wald"],
        "farm": ["a", "", "b", "b"],
    }
    plots = write_shapes(tmp_path / "plots.gpkg", [box(row, row + 1, 0, 1) for row in range(4)], **fields)
    assert read_scene(scene, plots, "nitrogen").y.tolist() == [1.25, 2.5, 0.75, 3]
    with pytest.raises(ValueError, match="'<LOD' is not a finite number"):
        read_scene(scene, plots, "low")
    cover = read_scene(scene, plots, "cover").cleaned().y
    assert (cover[0], cover[2]) == (cover[1], r"\x1b[1mAcker")
    with pytest.raises(ValueError, match="Feature 2 .* has no 'farm'"):
        read_scene(scene, plots, "nitrogen", "farm")
