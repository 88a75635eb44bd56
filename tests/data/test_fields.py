import copy
import pickle

import numpy as np
import pandas as pd
import pytest

from bandpick import Dataset, read_dataset

X = np.arange(12.0).reshape(4, 3)
Y = [1.0, np.nan, 3.0, 4.0]
TEXT_TYPES = ["str", "string", "string[pyarrow]", "category", object]


def test_fields_follow_their_rows():
    fields = {"site": ["n", None, "s", "e"], "depth": pd.array([1, 2, None, 4])}
    dataset = Dataset(X, Y, ids=list("abcd"), batches=[1, 1, 2, 2], test=[3], fields=fields)
    taken, labelled = dataset.take([3, 0]).fields, dataset.labelled().fields
    assert taken.to_dict("list") == {"site": ["e", "n"], "depth": [4, 1], ".ids": ["d", "a"], ".batches": [2, 1]}
    assert (labelled["site"].tolist(), labelled[".test"].tolist()) == (["n", "s", "e"], [False, False, True])
    assert (labelled["depth"].dtype, dataset.fields["site"].isna().tolist()) == (float, [False, True, False, False])
    for twin in (Dataset(X, Y, fields=dataset.fields), pickle.loads(pickle.dumps(dataset))):
        pd.testing.assert_frame_equal(twin.fields, dataset.fields)
        assert twin.test.tolist() == [False, False, False, True]


def test_changing_a_copy_leaves_the_original():
    dataset = Dataset(X, Y, groups=list("aabb"))
    twin = copy.copy(dataset)
    twin.ids, twin.batches, twin.groups = np.arange(4), twin.groups, None
    assert (list(dataset.fields), list(twin.fields)) == ([".groups"], [".ids", ".batches"])
    assert (dataset.ids, dataset.batches, twin.groups) == (None, None, None)


def test_misfit_fields_are_refused():
    with pytest.raises(ValueError, match="field 'site' needs one entry for each of the 4 rows"):
        Dataset(X, Y, fields={"site": [1, 2]})
    with pytest.raises(ValueError, match="different orders"):
        Dataset(pd.DataFrame(X), Y, fields=pd.DataFrame({"site": list("abcd")})[::-1])


@pytest.mark.parametrize("form", [pd.Series, pd.Index, lambda column: column.values, lambda column: column.array])
@pytest.mark.parametrize(
    ("values", "dtype"),
    [
        *((list("aabb"), dtype) for dtype in TEXT_TYPES),
        *(([1, 1, 2, 2], dtype) for dtype in ("Int64", "Float64", "int64[pyarrow]", "Sparse[int]")),
        *(([True, True, False, False], dtype) for dtype in ("boolean", "bool[pyarrow]")),
    ],
)
def test_every_array_of_pandas_serves_every_role(values, dtype, form):
    if "pyarrow" in str(dtype):
        pytest.importorskip("pyarrow")
    given = form(pd.Series(values, dtype=dtype))
    test = form(pd.Series([True, True, False, False], dtype="boolean"))
    dataset = Dataset(X, given, groups=given, ids=given, batches=given, test=test, fields={"other": given})
    assert dataset.classes == (type(values[0]) is not int)
    for stored in (dataset.y, dataset.groups, dataset.ids, dataset.batches, dataset.fields["other"]):
        assert stored.tolist() == values


@pytest.mark.parametrize("dtype", ["string", "category", object])
def test_a_gap_in_an_array_of_text_is_a_missing_class(dtype):
    assert Dataset(X, pd.Series(["a", None, "b", "a"], dtype=dtype).values).labelled().y.tolist() == list("aba")


def test_a_file_keeps_its_other_columns_and_none_takes_a_role(tmp_path):
    (tmp_path / "a.csv").write_text("id,groups,.test,lat,900,910\n007,u,1,1.5,1,2\n012,v,0,,3,4\n")
    (tmp_path / "lab.csv").write_text("id,fat,ash\n012,2,0.2\n007,1,0.1\n")
    dataset = read_dataset(tmp_path / "a.csv", "fat", targets_from=tmp_path / "lab.csv")
    assert (dataset.groups, dataset.test) == (None, None)
    assert dataset.fields.fillna(-1).to_dict("list") == {
        ".ids": ["007", "012"],
        "ash": [0.1, 0.2],
        "id": ["007", "012"],
        "groups": ["u", "v"],
        ".test.1": [1, 0],
        "lat": [1.5, -1],
    }


def test_a_test_file_brings_its_fields(tmp_path):
    (tmp_path / "a.csv").write_text("id,fat,year,site,lot,900,910\nA,1,2020,n,7,1,2\nB,2,2021,s,8,3,4\n")
    (tmp_path / "b.csv").write_text("id,fat,year,lot,900,910\nC,3,2022,9a,5,6\nD,4,2023,9b,7,9\n")
    fields = read_dataset(tmp_path / "a.csv", "fat", test_file=tmp_path / "b.csv").fields
    assert fields["year"].tolist() == [2020, 2021, 2022, 2023]
    assert fields["lot"].tolist() == ["7", "8", "9a", "9b"]
    assert fields["site"].isna().tolist() == fields[".test"].tolist() == [False, False, True, True]
