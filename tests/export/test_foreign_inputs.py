"""Inputs that fit a model's columns, but were measured or saved in another way."""

import warnings

import numpy as np
import pandas as pd
import pytest
from rasters import write_raster
from sklearn.linear_model import LinearRegression

from bandpick import Dataset, ExportedModel

X = np.random.default_rng(0).uniform(0.1, 0.5, (60, 3))
DATA = Dataset(X, X.sum(axis=1), axis=[900, 910, 920], unit="nm")
MODEL = ExportedModel.from_pipeline(LinearRegression().fit(X, DATA.y), DATA)


def test_a_frame_in_another_unit_or_with_text_is_named():
    with pytest.warns(UserWarning, match="axis is in nm, but the data's is in cm-1"):
        MODEL.predict(pd.DataFrame(X, columns=["900 cm-1", "910 cm-1", "920 cm-1"]))
    with pytest.raises(ValueError, match="must hold numbers.*'low'"):
        MODEL.predict(pd.DataFrame([["low", 0.2, 0.3]], columns=DATA.axis))


def test_a_map_writes_whole_lines_of_progress_to_a_pipe(tmp_path, capsys):
    scene = write_raster(tmp_path / "a.tif", X.T.reshape(3, 6, 10))
    MODEL.predict_raster(scene, tmp_path / "map.tif", axis=DATA.axis, picture=False)
    assert capsys.readouterr().err == "Map: 0 of 6 rows.\nMap: 6 of 6 rows.\n"


def test_the_map_of_a_scene_on_another_scale_is_refused_even_without_the_check(tmp_path):
    cube, options = X.T.reshape(3, 6, 10), {"axis": DATA.axis, "picture": False, "verbose": False}
    with warnings.catch_warnings(action="error", category=UserWarning):
        MODEL.predict_raster(write_raster(tmp_path / "a.tif", cube), tmp_path / "map.tif", **options)
    with pytest.raises(ValueError, match="100% of the pixels are nothing like"):
        MODEL.predict_raster(write_raster(tmp_path / "b.tif", 10_000 * cube), tmp_path / "map.tif", **options)
