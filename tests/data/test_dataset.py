import io

import numpy as np
import pandas as pd
import pytest

from bandpick.data import Dataset, load_tecator, write_csv

X = np.arange(12.0).reshape(4, 3)
Y = [1.0, 2.0, 3.0, 4.0]


@pytest.mark.parametrize(
    ("columns", "axis", "names"),
    [
        ([910, 905, 900], [910, 905, 900], None),
        (["900", "905.5", "910"], [900, 905.5, 910], None),
        (["red", "nir", "900"], None, ["red", "nir", "900"]),
        (None, None, None),
    ],
)
def test_column_labels_become_the_axis_or_the_names(columns, axis, names):
    dataset = Dataset(pd.DataFrame(X, columns=columns), pd.Series(Y, name="fat"))
    assert (None if dataset.axis is None else dataset.axis.tolist()) == axis
    assert (dataset.feature_names, dataset.target_names) == (names, ["fat"])


@pytest.mark.parametrize(
    ("y", "classes", "kept"),
    [
        ([1, 2, 1, 2], False, [1, 2, 1, 2]),
        ([1.5, None, np.nan, 2], False, [1.5, 2]),
        (["a", None, np.nan, "b"], True, ["a", "b"]),
        (pd.Series(["a", pd.NA, "a", "b"], dtype="string"), True, ["a", "a", "b"]),
        ([True, False, None, True], True, [True, False, True]),
        (pd.Categorical([1, 2, None, 2]), True, [1, 2, 2]),
        (pd.Series([0.5, 1.5, 0.5, 0.5], dtype="category"), True, ["0.5", "1.5", "0.5", "0.5"]),
        ([[1, 2], [3, None], [5, 6], [7, 8]], False, [[1, 2], [5, 6], [7, 8]]),
    ],
)
def test_classes_and_missing_targets_are_recognised(y, classes, kept):
    dataset = Dataset(X, y)
    assert (dataset.classes, dataset.labelled().y.tolist()) == (classes, kept)


def test_dropping_rows_keeps_the_rest_aligned_and_the_original_whole():
    dataset = Dataset(X, [1, np.nan, 2, 1], groups=list("aabc"), ids=list("wxyz"), test=[3], classes=True)
    kept = dataset.labelled()
    assert (kept.X[:, 0].tolist(), kept.y.dtype.kind) == ([0, 6, 9], "i")
    assert (list(kept.groups), list(kept.ids), list(kept.test)) == (list("abc"), list("wyz"), [False, False, True])
    assert len(dataset.X) == 4


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": np.where(X == 5, np.nan, X)}, "nan in row 1, column 2"),
        ({"X": X[0]}, "shape is"),
        ({"X": X * 1j}, "real numbers"),
        ({"X": np.full((4, 3), "a")}, "numbers"),
        ({"y": Y[:3]}, "4 rows"),
        ({"y": [1, np.inf, 2, 3]}, "infinite in row 1"),
        ({"y": list("abab"), "classes": False}, "not classes"),
        ({"X": pd.DataFrame(X), "y": pd.Series(Y)[::-1]}, "different orders"),
        ({"train_size": 1.0}, "train_size"),
        ({"groups": ["a", "a", np.nan, "b"]}, "no label for row 2"),
        ({"axis": [1, 2]}, "3 columns"),
        ({"axis": [1, 2, 2]}, "twice"),
        ({"test": [0, 0, 1, 1]}, "boolean mask"),
        ({"test": [True] * 4}, "rows to train on"),
        ({"test": [0], "groups": [7, 7, 8, 9]}, "group '7'"),
    ],
)
def test_bad_input_is_refused_by_name(change, message):
    with pytest.raises(ValueError, match=message):
        Dataset(**{"X": X, "y": Y, **change})


def test_tecator_holds_the_published_values_and_groups_its_copies():
    meat = load_tecator(["water", "fat", "protein"])
    assert (meat.X.shape, meat.X[0, 0], meat.y[0].tolist()) == ((215, 100), 2.61776, [60.5, 22.5, 16.7])
    assert meat.axis.tolist() == list(range(850, 1050, 2))
    assert ((meat.X[:, None] == meat.X).all(axis=2) == (meat.groups[:, None] == meat.groups)).all()
    with pytest.raises(ValueError, match="water, fat, protein"):
        load_tecator("salt")


def test_written_text_cannot_run_as_a_formula():
    frame = pd.DataFrame({"=1+1": ["@a", "-2.5", "a\r=b", None], "n": [-1, 2, 3, 4], "c": pd.Categorical(["+x"] * 4)})
    write_csv(frame, buffer := io.StringIO())
    assert buffer.getvalue() == "'=1+1,n,c\n'@a,-1,'+x\n-2.5,2,'+x\n\"a\n=b\",3,'+x\n,4,'+x\n"
    assert frame.iloc[0, 0] == "@a"


def test_only_a_file_with_accents_gets_a_byte_order_mark(tmp_path):
    for text, start in [("Ol", b"n"), ("Öl", b"\xef\xbb\xbf")]:
        write_csv(pd.DataFrame({"name": [text]}), tmp_path / "a.csv")
        assert (tmp_path / "a.csv").read_bytes().startswith(start)
