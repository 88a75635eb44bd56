from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest

from bandpick.data import read_dataset

pytestmark = pytest.mark.filterwarnings(
    "error::UserWarning", "ignore:Only 650 to 400", "ignore:(clouds|long_dates).* has no value in", "ignore:micro_sign"
)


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
        ("LiNbWO6-0-H.txt", {}, (1, 1024), (12.5879, 1726.52), 204.469, None),
    ],
)
def test_owners_files(real_data, monkeypatch, name, options, shape, ends, first, target):
    monkeypatch.chdir(real_data / "files")
    dataset = read_dataset(name, **options)
    assert dataset.X.shape == shape
    assert (*dataset.axis[[0, -1]], dataset.X[0, 0]) == pytest.approx((*ends, first), rel=5e-6)
    assert (None if dataset.y is None else dataset.y[0]) == target


@pytest.mark.parametrize(
    ("name", "options", "ends", "first", "target", "warning"),
    [
        ("summary_rows.csv", {"target": "fat"}, (1000, 1180), 0.6772, 9.5, "'Mean'.*'Std Dev'.*'CV%'.*'n'.*'Maximum'"),
        (
            "running_number.csv",
            {"target": "fat", "targets_from": "running_number_lab.csv"},
            (1000, 1180),
            0.6772,
            9.5,
            None,
        ),
        ("thousands_space.csv", {"target": "fat"}, (920, 1100), 0.6772, 9.5, None),
        ("two_axis_rows.csv", {}, (1000, 1180), 0.55, None, "row 2 .* second axis"),
        ("two_axis_rows.csv", {"header": 2}, (10000, 8470), 0.55, None, None),
        ("three_row_header.csv", {"target": "kind"}, (1000, 1180), 0.6772, "a", None),
        ("long_format.csv", {"target": "silica"}, (1180, 1000), 0.55, 8.1, None),
        ("long_format.csv", {}, (1180, 1000), 0.55, None, None),
        ("unlabelled_target.xlsx", {"target": "column_1"}, (1000, 1180), 0.55, 8.1, None),
        ("classes_as_column_titles.csv", {"target": "id"}, (1000, 1180), 0.55, "pure", None),
    ],
)
def test_awkward_tables(real_data, monkeypatch, name, options, ends, first, target, warning):
    monkeypatch.chdir(real_data / "cases")
    with pytest.warns(UserWarning, match=warning) if warning else nullcontext():
        dataset = read_dataset(name, **options)
    assert (dataset.X.shape, tuple(dataset.axis[[0, -1]]), dataset.X[0, 0]) == ((12, 10), ends, first)
    assert (None if dataset.y is None else dataset.y[0]) == target
    if name == "two_axis_rows.csv":
        assert dataset.unit == ("cm-1" if options else "nm")


@pytest.mark.parametrize(
    ("name", "options", "shape", "ends", "first", "target"),
    [
        ("settings_as_header", {"target": "water"}, (4, 60), (905, 1677.9), 0.3315, 2),
        ("settings_block", {"target": "water"}, (4, 60), (905, 1677.9), 0.3315, 2),
        ("settings_two_panels", {"target": "water"}, (4, 60), (905, 1677.9), 0.3315, 2),
        ("three_blocks.csv", {"target": "sugar", "features": "spectrum_*"}, (12, 20), (740, 759), 0.2713, 6.6),
        ("axis_title_unit_row.txt", {}, (5, 40), (100, 228.7), 336, None),
        ("pairs_names.csv", {"targets_from": "pairs_lab.csv"}, (4, 61), (700, 400), 0.2602, 1),
        ("pairs_jitter.csv", {"targets_from": "pairs_lab.csv"}, (4, 61), (699.9888, 400.0273), 0.2602, 1),
        ("pairs_other_range.csv", {"resample": True}, (4, 51), (650, 400), 0.2523, None),
        ("pairs_shifted.csv", {"resample": True}, (4, 51), (650, 400), 0.2523, None),
        ("log_below.csv", {}, (1, 61), (700, 400), 0.2602, None),
        (
            "cal_and_val.mat",
            {"target": "Cal_Y", "table": "Cal_X", "test_file": "Val_X"},
            (40, 20),
            (850, 888),
            0.3136,
            3.09,
        ),
        ("var_header.csv", {"target": "sick"}, (10, 20), (400, 438), 150.9, 0),
        ("var_header_wide.csv", {"target": "sick"}, (10, 400), (400, 799), 234.8, 0),
        ("thousands_points_header.csv", {"target": "fat"}, (12, 8), (1000, 1140), 0.6459, 8.72),
        ("band_and_wavelength.csv", {}, (8, 10), (500.24, 680.24), 0.2695, None),
        ("repeated_position.txt", {}, (1, 50), (1800, 1760.8), 345.6, None),
        ("mixture_design.csv", {"target": "water"}, (31, 100), (1000, 1396), 0.062, 1),
        ("micro_sign.csv", {"target": "Zinc (µg/g)", "encoding": "cp1252"}, (8, 10), (400, 418), 0.3027, 3),
    ],
)
def test_exports_of_instruments(real_data, monkeypatch, name, options, shape, ends, first, target):
    monkeypatch.chdir(real_data / "cases")
    dataset = read_dataset(name, **options)
    assert (dataset.X.shape, tuple(dataset.axis[[0, -1]]), dataset.X[0, 0]) == (shape, ends, first)
    assert (None if dataset.y is None else dataset.y[0]) == target


@pytest.mark.parametrize(
    ("name", "twin", "target"), [("clouds_9999", "clouds_empty", "crop"), ("long_dates_us", "long_dates_iso", "yield")]
)
def test_two_spellings_of_a_series_read_the_same(real_data, name, twin, target):
    first, second = (read_dataset(real_data / "cases" / f"{stem}.csv", target) for stem in (name, twin))
    np.testing.assert_array_equal(first.X, second.X)
    assert first.feature_names == second.feature_names


@pytest.mark.parametrize(
    ("name", "target", "message"),
    [
        ("target_below_limit.csv", "fat", "'<LOD'"),
        ("stacked_tables.csv", "moisture", "several tables: row 15"),
        ("three_blocks.csv", "sugar", "'spectrum_740.0', 'wr_raw_740.0' and 'sample_raw_740.0'. Set `features`"),
        ("pairs_shifted.csv", None, "Set `resample`"),
        ("settings_only.txt", None, "only settings"),
        ("micro_sign.csv", "Zinc (µg/g)", "set `encoding`"),
    ],
)
def test_tables_that_have_no_one_reading(real_data, name, target, message):
    with pytest.raises(ValueError, match=message):
        read_dataset(real_data / "cases" / name, target)


def test_a_stray_cell_and_escape_codes(real_data):
    with pytest.warns(UserWarning, match="row 5000 .* left out"):
        assert len(read_dataset(real_data / "cases" / "stray_cell.xlsx", "y").X) == 30
    assert read_dataset(real_data / "cases" / "ansi.csv", "y").ids[0] == r"\x1b[31mred\x1b]0;title\x07"


@pytest.mark.parametrize(
    "name",
    [
        "beer",
        "cassava",
        "coffee_ftir",
        "corn_m5",
        "corn_mp5",
        "diesel",
        "fishoil_raman",
        "gasoline",
        "leaf_chl_as7265x",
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
