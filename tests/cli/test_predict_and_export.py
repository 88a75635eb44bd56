import io
import json
import os
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.pipeline import make_pipeline
from synthetic import spectra

from bandpick import PLS, VIP, Dataset, ExportedModel, FilterBank
from bandpick.cli._main import main
from bandpick.models.derived import GapFiller
from bandpick.models.sensors import SensorBank

X, Y = spectra(30, 40, bands=(10, 28))
AXIS = 900 + 2 * np.arange(40)
CENTRES = [920, 940, 956]
OLD_MODEL = Path(__file__).parents[1] / "export" / "model_v1.json"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def bandpick(command, code=0):
    result = CliRunner().invoke(main, shlex.split(command), catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def saved(*steps, target="fat", **columns):
    pipeline = make_pipeline(*steps, PLS(2)).fit(X, Y)
    dataset = Dataset(X, Y, target_names=[target], **(columns or {"axis": AXIS}))
    ExportedModel.from_pipeline(pipeline, dataset).save("model.json")
    return pipeline


def predict(values, labels, options="", code=0):
    pd.DataFrame(values, [f"s{i}" for i in range(len(values))], labels).to_csv("new.csv", index_label="id")
    result = bandpick(f"predict model.json new.csv {options}", code)
    return pd.read_csv(io.StringIO(result.stdout)) if code == 0 else None, result.stderr


def test_samples_outside_the_calibration_are_named():
    saved(VIP(4), target="q")
    new = X[:4] * [[1], [100], [1], [0]]
    table, warning = predict(new, AXIS)
    assert (
        list(table) == ["id", "q", "outside"] and "2 of 4 samples lie outside the calibration: 's1' and 's3'" in warning
    )
    checked = predict(new, AXIS, "--check")[0]
    assert checked["outside"].tolist() == [False, True, False, True]
    assert checked["q"].equals(table["q"]) and "check_q" in checked
    assert json.loads(bandpick("predict model.json new.csv --check --json").stdout)[1]["outside"] is True
    assert predict(X, AXIS)[1] == ""


def test_a_model_of_the_first_release_predicts_and_says_that_it_holds_no_range():
    Path("model.json").write_bytes(OLD_MODEL.read_bytes())
    table, warning = predict([[1, 3, 3, 5]] * 2, [900, 910, 920, 930])
    assert table["fat"].tolist() == pytest.approx([10.5] * 2) and "holds no range" in warning
    assert "holds no range" in bandpick("predict model.json new.csv --check", 1).stderr


def test_a_file_may_hold_a_filter_devices_readings():
    pipeline = saved(FilterBank(6, CENTRES, AXIS))
    readings = pipeline[0].transform(X)
    for values, labels, options in [
        (readings[:, ::-1], [f"{centre} nm" for centre in CENTRES[::-1]], ""),
        (np.column_stack([readings, Y]), [*CENTRES, 972], ""),
        (readings, ["first", "second", "third"], "--readings"),
        (X, AXIS, ""),
    ]:
        table, warning = predict(values, labels, options)
        assert table["fat"].tolist() == pytest.approx(pipeline.predict(X)) and warning == ""
    assert "taken in that order" in predict(readings, [920, 940, 960], "--readings")[1]
    tests = json.loads(Path("model.json").read_text())["tests"]
    np.testing.assert_allclose(pipeline[1].predict(tests["readings"]), np.ravel(tests["outputs"]))


def test_a_spectrum_that_lacks_a_channel_is_not_taken_for_readings():
    saved(FilterBank(6, CENTRES, AXIS))
    error = predict(np.delete(X, 11, axis=1), np.delete(AXIS, 11), code=1)[1]
    assert "needs: 922" in error and "--readings" in error


def test_a_sensors_readings_are_matched_by_the_names_of_its_bands():
    weights = FilterBank(6, CENTRES, AXIS).fit(X).weights_.toarray()
    pipeline = saved(SensorBank(6, CENTRES, AXIS, weights, ["B7", "B8", "B8A"], "a sensor"))
    readings = X @ weights[::-1].T
    for values, labels, options in [
        (np.column_stack([Y, readings]), ["B2", "b8a", "B8", "B7"], ""),
        (readings, ["B8A", "B8", "B7"], "--readings"),
        (readings, ["B8A", "B08", "B07"], ""),
        (readings, ["Band 8a", "SR_B8", "band_07"], "--readings"),
        (np.column_stack([X, 0 * readings]), [*AXIS, "B8A", "B8", "B7"], ""),  # spectra come first
    ]:
        assert predict(values, labels, options)[0]["fat"].tolist() == pytest.approx(pipeline.predict(X))


@pytest.mark.parametrize(
    ("names", "labels", "wrong"),
    [
        (["green", "red_edge", "nir"], ["NIR", "other", "Green"], "NIR"),
        (["green", "red_edge", "nir"], ["Green", "Red", "NIR"], "Red"),
        (["B4", "B7", "B8"], ["B03", "B07", "B08"], "B03"),
        (["a", "b", "c"], ["940 nm", "920 nm", "960 nm"], "940"),
    ],
)
def test_a_label_that_contradicts_its_position_is_refused(names, labels, wrong):
    weights = FilterBank(6, CENTRES, AXIS).fit(X).weights_.toarray()
    saved(SensorBank(6, CENTRES, AXIS, weights, names, "a sensor"))
    assert f"The column '{wrong}' stands where" in predict(X @ weights.T, labels, "--readings", code=1)[1]


@pytest.mark.parametrize("names", [None, [f"ndvi_t{i:02}" for i in range(40)]])
def test_only_the_channels_that_are_used_must_hold_numbers(names):
    pipeline = saved(VIP(4), **({"feature_names": names} if names else {}))
    labels, used = np.char.upper(names) if names else AXIS, pipeline[0].get_support()
    cells = X.astype(object)
    cells[2, np.flatnonzero(~used)[:2]] = "", "cloud"
    assert predict(cells, labels)[0]["fat"].tolist() == pytest.approx(pipeline.predict(X))
    cells[5, used.argmax()] = ""
    assert str(labels[used.argmax()]) in predict(cells, labels, code=1)[1]


def test_a_model_that_fills_gaps_takes_a_file_with_gaps():
    names = [f"ndvi_t{i:02}" for i in range(40)]
    pipeline = saved(GapFiller([range(40)], [range(40)]), feature_names=names)
    cloudy = np.where(np.eye(30, 40), np.nan, X)
    assert predict(cloudy, names)[0]["fat"].tolist() == pytest.approx(pipeline.predict(cloudy))


@pytest.mark.filterwarnings("ignore:.*(no wavelengths|geotransform)")
def test_a_scene_gives_a_map():
    rasterio = pytest.importorskip("rasterio")
    pipeline = saved(VIP(4))
    np.save("scene.npy", X.reshape(5, 6, 40))
    assert "--out map.tif" in bandpick("predict model.json scene.npy", 2).stderr
    assert "only a table takes --header" in bandpick("predict model.json scene.npy --out map.tif --header 0", 1).stderr
    assert "30 of 30 pixels" in bandpick("predict model.json scene.npy --out map.tif --check").stdout
    with rasterio.open("map.tif") as written:
        np.testing.assert_allclose(written.read().reshape(2, 30), [pipeline.predict(X), np.zeros(30)], rtol=1e-6)
    assert "map.png exists" in bandpick("predict model.json scene.npy --out map.tiff", 1).stderr


def test_export_writes_c_and_replaces_nothing_unasked():
    saved(VIP(4))
    bandpick("export . --to c --out model.c")
    assert "int bandpick_predict(const double *inputs, double *outputs)" in Path("model.c").read_text()
    assert "--overwrite" in bandpick("export model.json --to c --out model.c", 1).stderr
    bandpick("export model.json --to c --out model.c --overwrite --prefix fat --precision single")
    assert "int fat_predict(const float *inputs, float *outputs)" in Path("model.c").read_text()
    assert "the model itself" in bandpick("export . --out model.json --overwrite", 1).stderr
    assert "--prefix must be" in bandpick("export model.json --out other.c --prefix 1", 1).stderr


def test_a_full_disk_leaves_no_part_of_a_file(monkeypatch):
    saved(VIP(4))
    predict(X, AXIS)
    before = {path: path.read_bytes() for path in Path().iterdir()}

    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    for command in ("predict model.json new.csv --out out.csv", "export model.json --out out.c"):
        assert "No space left" in bandpick(command, 1).stderr
    with pytest.raises(OSError, match="No space left"):
        saved(VIP(3))
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_file_on_a_shifted_axis_is_resampled_on_request():
    pipeline, shifted = saved(VIP(2)), np.append(AXIS - 0.5, AXIS[-1] + 1.5)
    measured = np.column_stack([X[:2], X[:2, -1]])
    pd.DataFrame(measured, columns=shifted).to_csv("new.csv", index=False)
    assert "lack 2 of the 2" in bandpick("predict model.json new.csv", 1).stderr
    predicted = pd.read_csv(io.StringIO(bandpick("predict model.json new.csv --resample").stdout))["fat"]
    np.testing.assert_allclose(predicted, pipeline.predict([np.interp(AXIS, shifted, row) for row in measured]))
