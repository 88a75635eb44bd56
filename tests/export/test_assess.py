import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from rasters import LEFT, TOP, write_raster

from bandpick import assess_map, sample_map
from bandpick.cli._main import main
from bandpick.export._assess import estimates

MAPPED = np.repeat(np.array([1, 2, 3], "uint8"), [300, 2700, 7000]).reshape(100, 100)


def classes_at(points, classes):
    return classes[((TOP - points["y"]) // 10).astype(int), ((points["x"] - LEFT) // 10).astype(int)]


def test_the_worked_example_of_olofsson_et_al(tmp_path):
    """Tables 8 and 9 and section 5.2 of doi:10.1016/j.rse.2014.02.015. One pixel here stands for 10,000 of theirs."""
    counts = np.array([[66, 0, 5, 4], [0, 55, 8, 12], [1, 0, 153, 11], [2, 1, 9, 313]])
    n_pixels = np.array([20, 15, 320, 645])
    path = write_raster(tmp_path / "map.tif", np.repeat(np.arange(4, dtype="uint8"), n_pixels)[None], size=3000)
    mapped, truth = np.divmod(np.repeat(np.arange(16), counts.ravel()), 4)
    points = pd.DataFrame({"x": LEFT + 3000 * np.cumsum(n_pixels)[mapped] - 1, "y": TOP - 1, "truth": truth})
    with pytest.warns(UserWarning, match="no probability sample"):
        table = assess_map(path, points, "truth")
    np.testing.assert_allclose(table["area"], [21_158, 11_686, 285_770, 581_386], atol=1)
    np.testing.assert_allclose(table["high"] - table["area"], [6158, 3756, 15_510, 16_282], atol=1)
    np.testing.assert_allclose(table["users_accuracy"], [0.88, 0.73, 0.93, 0.96], atol=0.005)
    np.testing.assert_allclose(table["users_accuracy"] - table["users_low"], [0.07, 0.10, 0.04, 0.02], atol=0.005)
    np.testing.assert_allclose(table["producers_accuracy"], [0.75, 0.85, 0.93, 0.96], atol=0.005)
    np.testing.assert_allclose((table["producers_accuracy"] - table["producers_low"])[[0, 2]], [0.21, 0.03], atol=0.005)
    np.testing.assert_allclose(
        [table.attrs["overall_accuracy"], *table.attrs["overall_interval"]], [0.95, 0.93, 0.97], atol=0.006
    )


def test_what_the_sample_never_shows_is_not_ruled_out():
    table = estimates(np.array([[90.0, 0, 10], [10, 10, 0], [15, 0, 0]]), np.array([1000.0, 20, 5]), 0.95)
    # Class 1 has 10 ha. It was never missed, but three points of class 0 stand for 30 ha.
    np.testing.assert_allclose(table.loc[1, ["high", "producers_low"]], [40, 0.25], rtol=0.01)
    assert table.loc[2, "users_high"] == pytest.approx(3 / 15, rel=0.03)


def test_the_intervals_cover_in_a_simulation():
    rng, areas = np.random.default_rng(0), np.array([300.0, 2700, 7000])
    shares = np.array([[0.8, 0.1, 0.1], [0.05, 0.8, 0.15], [0.03, 0.07, 0.9]])
    tables = [estimates(rng.multinomial([50, 150, 400], shares), areas, 0.95) for _ in range(300)]
    true_areas, right = areas @ shares, areas * np.diag(shares)
    for ends, truth in [(["low", "high"], true_areas), (["producers_low", "producers_high"], right / true_areas)]:
        low, high = np.array([table[ends] for table in tables]).transpose(2, 0, 1)
        np.testing.assert_allclose(((low <= truth) & (truth <= high)).mean(axis=0), 0.94, atol=0.04)


@pytest.mark.filterwarnings("error")
def test_a_drawn_sample_is_even_within_each_class_and_is_recognised(tmp_path):
    path = write_raster(tmp_path / "map.tif", MAPPED)
    points = sample_map(path, 1000, random_state=3)
    points["truth"] = classes_at(points, MAPPED)
    assert points["truth"].value_counts().to_dict() == pytest.approx({1: 50, 2: 264, 3: 686}, abs=1)
    assert not points.duplicated(["x", "y"]).any()
    assert points.query("truth == 3")[["x", "y"]].mean().tolist() == pytest.approx([LEFT + 500, TOP - 650], abs=30)
    table = assess_map(path, points, "truth")
    assert table.attrs["is_probability_sample"] and table["area"].tolist() == pytest.approx([3, 27, 70])
    assert table["users_low"][1] == pytest.approx(0.05 ** (1 / 50), abs=0.002)  # the binomial limit without errors
    with pytest.warns(UserWarning, match="not a sample that bandpick drew from this map"):
        assess_map(write_raster(tmp_path / "other.tif", MAPPED.T), points, "truth")
    with pytest.warns(UserWarning, match="100 of the 1000 points are missing"):
        assess_map(path, points[100:], "truth")


def test_pixels_in_degrees_count_by_their_area(tmp_path):
    path = write_raster(tmp_path / "map.tif", np.ones((900, 100), "uint8"), 0.1, 0, 90, "EPSG:4326")
    points = sample_map(path, 500).assign(truth=1)
    assert (points["latitude"] < 30).mean() == pytest.approx(0.5, abs=0.06)  # sin 30°
    assert assess_map(path, points, "truth")["area"].item() == pytest.approx(51_006_562_172 / 72, rel=1e-6)


def test_the_command_draws_points_and_reads_their_labels(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_raster(tmp_path / "map.tif", MAPPED)
    assert CliRunner().invoke(main, "assess map.tif --draw 60 --out points.csv").exit_code == 0
    points = pd.read_csv("points.csv")
    points.assign(crop=np.where(points["id"] == 1, 9, classes_at(points, MAPPED))).to_csv("points.csv")
    assert "overall accuracy" in CliRunner().invoke(main, "assess map.tif points.csv --target crop").output
    found = json.loads(CliRunner().invoke(main, "assess map.tif points.csv --target crop --json").stdout)
    assert found["is_probability_sample"] and [row["class"] for row in found["classes"]] == [1, 2, 3, 9]
    assert "exists" in CliRunner().invoke(main, "assess map.tif --draw 60 --out points.csv").output
