"""Batches, test files, gaps and classes."""

import numpy as np
import pandas as pd
import pytest

from bandpick import load_tecator, read_dataset
from bandpick.data import copy_tecator, read_inputs

pytestmark = pytest.mark.filterwarnings("error")

FIRST = "id,year,fat,900,910,920\nA,2020,1.5,1,2,4\nB,2020,2.5,4,6,5\nC,2021,3.5,9,7,8\n"
SECOND = "920 nm,Fat,900 nm,930 nm,910 nm,id\n0.3,7,0.1,text,0.2,A\n0.6,8,0.4,,0.5,D\n"


@pytest.fixture
def csv(tmp_path):
    def write(text, name="a.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write


def test_a_test_file_is_matched_by_label_and_appended(csv):
    dataset = read_dataset(csv(FIRST), "fat", batch="year", test_file=csv(SECOND, "b.csv"))
    assert dataset.X.tolist() == [[1, 2, 4], [4, 6, 5], [9, 7, 8], [0.1, 0.2, 0.3], [0.4, 0.5, 0.6]]
    assert (dataset.y.tolist(), "".join(dataset.ids)) == ([1.5, 2.5, 3.5, 7, 8], "ABCAD")
    assert dataset.test.tolist() == [False] * 3 + [True] * 2
    assert dataset.batches.tolist() == ["2020", "2020", "2021", "b.csv", "b.csv"]


def test_a_group_in_both_files_is_two_groups_with_a_warning(csv):
    with pytest.warns(UserWarning, match="groups are in both a.csv and b.csv: 'A'"):
        dataset = read_dataset(csv(FIRST), "fat", "id", test_file=csv(SECOND, "b.csv"))
    assert dataset.groups.tolist() == ["A", "B", "C", "A (test file)", "D"]


def test_a_test_file_keeps_its_own_reference_values(csv):
    spectra, lab = csv(FIRST.replace("fat", "ash")), csv("id,fat\nA,1\nB,2\nC,3\nD,4\n", "lab.csv")
    own, none = csv(SECOND, "b.csv"), csv(SECOND.replace("Fat", "ash"), "c.csv")
    assert read_dataset(spectra, "fat", targets_from=lab, test_file=own).y.tolist() == [1, 2, 3, 7, 8]
    assert read_dataset(spectra, "fat", targets_from=lab, test_file=none).y.tolist() == [1, 2, 3, 1, 4]


def test_numbered_classes_are_the_same_in_both_files(csv):
    first, second = csv("y,B1,B2,B3\n1,1,2,3\nmixed,4,6,5\n"), csv("b3,b2,b1,y\n9,7,8,1\n", "b.csv")
    dataset = read_dataset(first, "y", test_file=second, classes=True)
    assert (dataset.y.tolist(), dataset.X[-1].tolist()) == (["1", "mixed", "1"], [8, 7, 9])


@pytest.mark.parametrize(
    ("second", "options", "message"),
    [
        (SECOND.replace("910", "915"), {}, "b.csv does not have the features of a.csv.* 910"),
        (SECOND.replace("0.5", ""), {}, r"b.csv, row 3, column 5 \('910 nm'\) has no value"),
        (SECOND.replace("nm", "cm-1"), {}, "is in cm-1, but that of a.csv is in nm"),
        (SECOND, {"test": "year=2021"}, "Keep one"),
    ],
)
def test_a_test_file_that_does_not_fit_is_refused(csv, second, options, message):
    with pytest.raises(ValueError, match=message):
        read_dataset(csv(FIRST.replace("900", "900 nm")), "fat", test_file=csv(second, "b.csv"), **options)


def test_gaps_in_named_features_are_counted(csv):
    with pytest.warns(UserWarning, match="no value in 2 of its 6 cells.* 2 of the 2 samples, and in 'n_t1' and 'n_t3'"):
        dataset = read_dataset(csv("y,n_t1,n_t2,n_t3\n1,,0.2,0.3\n2,0.4,0.5,NaN\n"), "y")
    np.testing.assert_array_equal(dataset.X, [[np.nan, 0.2, 0.3], [0.4, 0.5, np.nan]])


def test_inputs_may_hold_anything_in_channels_that_are_not_required(csv):
    inputs = read_inputs(csv(SECOND))
    assert (list(inputs.frame.columns), list(inputs.ids), inputs.unit) == ([920, 900, 930, 910], ["A", "D"], "nm")
    assert inputs.frame.isna().sum().tolist() == [0, 0, 2, 0]
    inputs.require([0, 1, 3])
    with pytest.raises(ValueError, match=r"row 2, column 4 \('930 nm'\): 'text'"):
        inputs.require([2])
    assert list(read_inputs(csv("id,red,lat,note\nA,1,2,x\n")).frame.columns) == ["red", "lat", "note"]


def test_the_demo_s_file_holds_the_unit_and_the_groups(tmp_path):
    dataset, meat = read_dataset(copy_tecator(tmp_path), "fat", "group"), load_tecator()
    assert (dataset.X.tolist(), dataset.y.tolist()) == (meat.X.tolist(), meat.y.tolist())
    assert (dataset.unit, len(set(dataset.groups)), dataset.ids) == ("nm", 193, None)


def test_a_count_of_rows_with_gaps_is_no_feature_whatever_its_name(tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).uniform(size=(12, 3)), columns=["red", "nir", "cover"])
    frame.set_axis(np.arange(12) ** 2 + 3).to_csv(tmp_path / "a.csv", index_label="Lfd. Nr.")
    with pytest.warns(UserWarning, match="has no axis"):
        assert read_dataset(tmp_path / "a.csv", "cover").feature_names == ["red", "nir"]
