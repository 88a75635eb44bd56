"""Release 0.2 named the features of a long table by its dates as they were written."""

import json

import numpy as np
import pandas as pd
import pytest

from bandpick import load_model, read_dataset
from bandpick.data import AmbiguousFile, Columns
from bandpick.export import predict_file

pytestmark = pytest.mark.filterwarnings("error", "ignore:.*range")

CUBE = np.random.default_rng(0).uniform(size=(5, 2, 3)).round(3)  # pixel, band, date
EXPECTED = 0.5 + 10 * CUBE[:, 0, 1] - 2 * CUBE[:, 1, 2]


def long_table(path, label, times):
    rows = [(pixel, time, *CUBE[pixel, :, step]) for pixel in range(5) for step, time in enumerate(times)]
    pd.DataFrame(rows, columns=["point_id", label, "SR_B4", "NDVI"]).to_csv(path, index=False)
    return path


def stored_model(path, times, names=None):
    names = names or [f"{band}_{time}" for band in ("SR_B4", "NDVI") for time in times]
    equation = {"columns": [1, 5], "bands": [names[1], names[5]], "coefficients": [[10, -2]], "intercepts": [0.5]}
    document = {"format": "bandpick-model", "version": 1, "written_by": "bandpick 0.1.0", "targets": ["yield"]}
    document |= {"classes": None, "n_columns": 6, "axis": None, "unit": None, "feature_names": names}
    document |= {"channels": [1, 5], "n_filters": None, "filters": None, "preprocessing": [], "equation": equation}
    path.write_text(json.dumps(document | {"tests": {"inputs": [[1, 2]], "outputs": [[6.5]]}}))
    return load_model(path)


def predicted(model, path):
    return predict_file(model, path, check=False, readings=None)["yield"]


@pytest.mark.parametrize(
    ("label", "times"),
    [
        ("date", ["1/5/2024", "2/24/2024", "3/5/2024"]),
        ("date", ["01/05/2024", "02/06/2024", "03/07/2024"]),
        ("Datum", ["05.01.24", "04.02.24", "05.03.24"]),
        ("date", ["05 Jan 2024", "04 Feb 2024", "05 Mar 2024"]),
        ("date", ["2024_01_05", "2024_02_04", "2024_03_05"]),
        ("date", ["2024-01-05T10:15:00Z", "2024-02-04T10:16:00Z", "2024-03-05T10:14:00Z"]),
        ("date", ["2024-01-05 08:00", "2024-01-05 12:00", "2024-01-05 16:00"]),
        ("date", ["2024-01-05T00:30:00+01:00", "2024-02-04T00:30:00+01:00", "2024-04-05T00:30:00+02:00"]),
        ("date", [20240105, 20240204, 20240305]),
        ("date", [45296, 45326, 45356]),
        ("system:time_start", [1704450000000, 1707042000000, 1709634000000]),
        ("doy", [5, 97, 120]),
        ("time", [1, 2, 3]),
    ],
)
def test_a_stored_model_predicts_on_the_table_that_it_was_fitted_to(tmp_path, label, times):
    model, path = stored_model(tmp_path / "model.json", times), long_table(tmp_path / "a.csv", label, times)
    np.testing.assert_allclose(predicted(model, path), EXPECTED)
    np.testing.assert_allclose(model.predict(read_dataset(path, date_order="mdy")), EXPECTED)


def test_a_stored_model_knows_by_name_the_bands_that_now_have_positions(tmp_path):
    names = [f"band {number} ({480 + 20 * number}.5 Nanometers)" for number in range(1, 7)]
    pd.DataFrame(CUBE.reshape(5, 6), columns=names).to_csv(path := tmp_path / "a.csv", index=False)
    model = stored_model(tmp_path / "model.json", None, names)
    np.testing.assert_allclose(predicted(model, path), EXPECTED)
    np.testing.assert_allclose(model.predict(read_dataset(path)), EXPECTED)


def test_the_dates_of_a_model_tell_day_from_month_only_if_they_are_the_same(tmp_path):
    path = long_table(tmp_path / "a.csv", "date", ["01/05/2024", "02/06/2024", "03/07/2024"])
    model = stored_model(tmp_path / "model.json", ["2024-05-01", "2024-06-02", "2024-07-03"])
    np.testing.assert_allclose(predicted(model, path), EXPECTED)
    with pytest.raises(AmbiguousFile, match="`date_order`"):
        predicted(stored_model(tmp_path / "model.json", ["2023-05-01", "2023-06-02", "2023-07-03"]), path)


@pytest.mark.parametrize(
    ("names", "offered"),
    [
        (["a_t1", "a_t2"], ["a_doy001", "a_doy002"]),
        (["a_t1", "a_t2"], ["a", "a_1", "a_2"]),
        (["a_1/2/2024", "a_2/1/2024"], ["a_2024-01-02", "a_2024-02-01"]),
        (["a_20240105", "a_20240106"], ["b_2024-01-05", "b_2024-01-06"]),
    ],
)
def test_names_that_may_mean_something_else_do_not_match(names, offered):
    with pytest.raises(ValueError, match="lack 2 of the 2"):
        Columns(2, names=names).locate(np.arange(2), offered)
