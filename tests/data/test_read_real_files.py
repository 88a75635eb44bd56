import numpy as np
import pandas as pd
import pytest

from bandpick.data._read import read_dataset

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.mark.parametrize(
    ("name", "options", "shape", "ends", "first", "target"),
    [
        ("Beer.csv", {"target": "extract"}, (60, 926), (400, 2250), 0.809228, 4.23),
        ("NIRSpectra.csv", {"target": "viscosity"}, (395, 126), (750, 1000), -0.02434, 1.12),
        ("gasoline.csv", {"target": "octane"}, (60, 401), (900, 1700), -0.050193, 85.3),
        (
            "diesel_spec.csv",
            {"target": "cn", "targets_from": "diesel_prop.csv"},
            (784, 401),
            (750, 1550),
            -0.028073,
            55.1,
        ),
        ("ABS_plastic.csv", {}, (500, 228), (901.85, 1700.9), 1454, None),
        ("micronir_forensic_T_avg.xlsx", {}, (71, 125), (908.1, 1676.2), 0.4184331, None),
        ("datspir.xlsx", {"target": "dm"}, (12, 700), (1100, 2498), 0.0740601, 89.43),
        ("corn.mat", {"target": "moisture", "table": "m5spec"}, (80, 700), (1100, 2498), 0.0444948, 10.448),
        ("dupdec1.jdx", {}, (1, 3951), (4400, 450), 82.25, None),
        ("nir.spc", {}, (20, 700), (1100, 2498), 0.000200484, None),
        ("BF_lo_01_soil_cal.1", {"table": "a"}, (1, 1716), (3997.3968, 499.6746), 0.123978, None),
        ("BF_lo_01_soil_cal.1", {"table": "a_2"}, (1, 1716), (3997.3968, 499.6746), 0.123222, None),
    ],
)
def test_owners_files(real_data, monkeypatch, name, options, shape, ends, first, target):
    monkeypatch.chdir(real_data / "files")
    dataset = read_dataset(name, **options)
    assert dataset.X.shape == shape
    assert (*dataset.axis[[0, -1]], dataset.X[0, 0]) == pytest.approx((*ends, first), rel=5e-6)
    assert (None if dataset.y is None else dataset.y[0]) == target


@pytest.mark.parametrize(
    "name",
    [
        "beer",
        "coffee_ftir",
        "corn_m5",
        "corn_mp5",
        "diesel",
        "fishoil_raman",
        "gasoline",
        "mayonnaise",
        "nirsoil",
        "tablets",
        "tecator",
        "wheat_kernels",
    ],
)
def test_tidy_tables_give_their_spectra_and_nothing_else(real_data, tidy, name):
    spectra, others = tidy(name)
    dataset = read_dataset(real_data / "data" / f"{name}.csv", others.columns[-1])
    np.testing.assert_array_equal(dataset.X, spectra)
    np.testing.assert_array_equal(dataset.axis, spectra.columns)
    np.testing.assert_array_equal(dataset.y, others.iloc[:, -1])


def test_satellite_series_are_named_features(real_data):
    path = real_data / "data" / "modis.csv"
    dataset = read_dataset(path, "label")
    assert (dataset.feature_names, dataset.axis) == (list(pd.read_csv(path, nrows=0).columns[-92:]), None)
