import numpy as np
import rasterio
from click.testing import CliRunner
from rasters import box, write_raster, write_shapes

from bandpick import load_model
from bandpick.cli._main import main


def test_two_commands_go_from_cloudy_dates_and_polygons_to_a_map(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    is_rye = rng.random((6, 6)) < 0.5
    truth = is_rye.repeat(3, axis=0).repeat(3, axis=1)
    for day in (10, 15, 20, 25):
        cloud = (rng.random(truth.shape) < 0.3) & (day != 20)
        for band in ("B04", "B08"):
            values = rng.normal(1000, 20, truth.shape) + 400 * truth * (day == 20)
            write_raster(tmp_path / "stack" / f"S2_202005{day}_{band}.tif", np.where(cloud, 0, values).astype("uint16"))
    fields = [box(3 * row, 3 * row + 3, 3 * column, 3 * column + 3) for row, column in np.ndindex(6, 6)]
    write_shapes(tmp_path / "fields.gpkg", fields, crop=np.where(is_rye, "rye", "oat").ravel().tolist())

    study = "--labels fields.gpkg --target crop --sizes 1 --runs 5 --model lda --out study"
    done = CliRunner().invoke(main, f"run stack {study}")
    assert done.exit_code == 0, done.output
    assert "36 polygons" in " ".join(done.output.split())
    assert load_model("study/model.json").channels.tolist() == ["B04_2020-05-20", "B08_2020-05-20"]

    for path in (tmp_path / "stack").iterdir():
        if "20200520" not in path.name:
            path.unlink()
    done = CliRunner().invoke(main, "predict study stack --out map.tif")
    assert done.exit_code == 0, done.output
    with rasterio.open("map.tif") as file:
        np.testing.assert_array_equal(file.read(1), 1 + truth)
        assert file.tags()["CLASS_2"] == "rye"
