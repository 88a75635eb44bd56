"""Arrays, instruments' files and folders of them. The fixtures are written here from the formats' descriptions."""

import struct
import sys

import numpy as np
import pytest
from scipy.io import savemat
from scipy.io.matlab import MatlabObject

from bandpick.data._read import read_dataset

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

X = np.array([[0.5, 0.25, 1.0, 2.0], [1.5, 0.75, 3.0, 1.0], [2.5, 0.5, 0.25, 4.0]])
AXIS = [1006.0, 1004.0, 1002.0, 1000.0]


def jcamp(row, first=1006, quantity="ABSORBANCE", title="a", data=None):
    data = data or f"{first} " + " ".join(f"{100 * value:.0f}" for value in row)
    return (
        f"##TITLE={title}\n##JCAMP-DX=4.24\n##XUNITS=1/CM\n##YUNITS={quantity}\n##XFACTOR=1\n##YFACTOR=0.01 $$ scale\n"
        f"##FIRSTX={first}\n##LASTX=1000\n##NPOINTS=4\n##XYDATA=(X++(Y..Y))\n{data}\n##END=\n"
    ).encode()


def spc(*rows):
    header = struct.pack("<BBBbIddIB", 4 * (len(rows) > 1), 0x4B, 0, -128, 4, 1006, 1000, len(rows), 1).ljust(
        512, b"\0"
    )
    return header + b"".join(struct.pack("<BbH28x4f", 0, -128, n, *row) for n, row in enumerate(rows))


def opus(*rows):
    """An absorbance block for each row, and a single channel."""

    def status(row):
        numbers = {b"FXV": 1006, b"LXV": 1000, b"CSF": 1, b"MXY": max(row), b"MNY": min(row)}
        fields = [struct.pack("<4sHHi", name, 0, 2, value) for name, value in {b"DPF": 1, b"NPT": 4}.items()]
        fields += [struct.pack("<4sHHd", name, 1, 4, value) for name, value in numbers.items()]
        return b"".join(fields) + struct.pack("<4sHH4s", b"DXU", 3, 2, b"WN") + b"END".ljust(8, b"\0")

    blocks = []
    for kind, row in [(0x407, [9, 9, 9, 8]), *zip((0x100F, 0x4000100F), rows, strict=False)]:
        blocks += [(kind, struct.pack("<4f", *row)), (kind | 0x10, status(row))]
    directory, offset = struct.pack("<III", 0x3400, 120, 24), 504
    for kind, content in blocks:
        directory += struct.pack("<III", kind, len(content) // 4, offset)
        offset += len(content)
    header = struct.pack("<IdIII", 0xFEFE0A0A, 920622, 24, 40, len(blocks) + 1)
    return header + directory.ljust(480, b"\0") + b"".join(content for _, content in blocks)


def text(row):
    return ("cm-1,A\n" + "".join(f"{x},{y}\n" for x, y in zip(AXIS, row, strict=True))).encode()


def eigenvector(data, rows=(), columns=(), axis=(), classes=()):
    def cell(of_rows, of_columns, name=""):
        cells = np.empty((2, 2), dtype=object)
        cells[0, 0], cells[0, 1], cells[1, 0], cells[1, 1] = np.array(of_rows), "", np.array(of_columns), name
        return cells

    record = np.empty((1, 1), dtype=[(name, object) for name in ("data", "label", "axisscale", "class")])
    record[0, 0] = data, cell(rows, columns), cell((), axis, "Wavenumber"), cell(classes, ())
    return MatlabObject(record, "dataset")


@pytest.mark.parametrize(("suffix", "write"), [(".jdx", jcamp), (".SPC", spc), (".0", opus), (".csv", text)])
def test_a_folder_is_stacked_and_joined_to_its_targets(tmp_path, suffix, write):
    (folder := tmp_path / "scans").mkdir()
    for name, row in zip(["s1", "s2", "s10"], X, strict=True):
        (folder / f"{name}{suffix}").write_bytes(write(row))
    (folder / "photo.jpg").write_bytes(b"\xff")
    (tmp_path / "lab.csv").write_text(f"file,fat\ns10,3\nS1{suffix},1\ns2,2\n")
    outside = read_dataset(folder, "fat", targets_from=tmp_path / "lab.csv")
    (tmp_path / "lab.csv").rename(folder / "lab.csv")
    for dataset in (outside, read_dataset(folder, "fat"), read_dataset(folder, targets_from=folder / "lab.csv")):
        np.testing.assert_allclose(dataset.X, X)
        assert (dataset.axis.tolist(), dataset.unit, dataset.name) == (AXIS, "cm-1", "scans")
        assert (list(dataset.ids), list(dataset.y)) == (["s1", "s2", "s10"], [1, 2, 3])


def test_repeats_in_opus_files_share_a_target_and_a_group(tmp_path):
    for name, row in zip(["a.0", "a.1", "b.0"], X, strict=True):
        (tmp_path / name).write_bytes(opus(row))
    (tmp_path / "lab.csv").write_text("id,fat\nb,2\na,1\n")
    dataset = read_dataset(tmp_path, "fat", "id")
    assert (list(dataset.ids), list(dataset.y), list(dataset.groups)) == (["a.0", "a.1", "b.0"], [1, 1, 2], list("aab"))


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (jcamp(X[1], first=1009), "b.dx has 4 points from 1009"),
        (jcamp(X[1], quantity="TRANSMITTANCE"), "transmittance"),
    ],
)
def test_unlike_spectra_are_not_stacked(tmp_path, other, message):
    (tmp_path / "a.dx").write_bytes(jcamp(X[0]))
    (tmp_path / "b.dx").write_bytes(other)
    with pytest.raises(ValueError, match=message):
        read_dataset(tmp_path)


def test_files_with_many_spectra_give_a_row_each(tmp_path):
    (tmp_path / "a.spc").write_bytes(spc(*X))
    (tmp_path / "a.jdx").write_bytes(b"".join(jcamp(row, title=f"s{n}") for n, row in enumerate(X)))
    for name in ("a.spc", "a.jdx"):
        np.testing.assert_allclose(read_dataset(tmp_path / name).X, X)
    assert list(read_dataset(tmp_path / "a.jdx").ids) == ["s0", "s1", "s2"]


def test_compressed_jcamp_is_expanded(tmp_path):
    (tmp_path / "a.jdx").write_bytes(jcamp(None, data="1006A0KT\n1002A4j"))  # 10, +2 twice; 14 again as a check, -1
    np.testing.assert_allclose(read_dataset(tmp_path / "a.jdx").X, [[0.10, 0.12, 0.14, 0.13]])


def test_an_opus_file_with_two_results_asks_which(tmp_path):
    (path := tmp_path / "a.1").write_bytes(opus(X[0], X[1]))
    with pytest.raises(ValueError, match=r"'a' .*'a_2' \(1 x 4\). Set `table`"):
        read_dataset(path)
    assert {read_dataset(path, table=name).X[0, 0] for name in ("a", "a_2", "sm")} == {0.5, 1.5, 9}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jdx", jcamp(None, data="1006A0KT\n1002A5j"), "Y-Check failed"),
        ("a.jdx", jcamp(X[0, :3]), "JCAMP-DX"),
        ("a.jdx", b"hello", "no JCAMP-DX spectrum"),
        ("a.spc", spc(*X)[:-5], "SPC"),
        ("a.0", b"hello, this is not it", "OPUS"),
        ("a.mat", b"hello" * 40, "MATLAB"),
        ("a.npy", b"hello", "NumPy"),
        ("a.xlsx", b"PK hello", "workbook"),
        ("a.csv", b"", "empty"),
        ("a.parquet", b"PAR1", "Save the table as CSV"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_file_is_named(tmp_path, capsys, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match=f"{name}.*{message}"):
        read_dataset(tmp_path / name)
    assert capsys.readouterr().out == ""


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "jcamp", None)
    (tmp_path / "a.jdx").write_bytes(jcamp(X[0]))
    with pytest.raises(ImportError, match="with its `formats` extra"):
        read_dataset(tmp_path / "a.jdx")


def test_npy_takes_its_targets_from_a_second_file_and_runs_no_pickle(tmp_path):
    np.save(tmp_path / "x.npy", X.T)
    np.save(tmp_path / "y.npy", [1, 2, 3])
    dataset = read_dataset(tmp_path / "x.npy", targets_from=tmp_path / "y.npy", samples_in="columns")
    assert (dataset.X.tolist(), list(dataset.y), dataset.axis, dataset.feature_names) == (
        X.tolist(),
        [1, 2, 3],
        None,
        None,
    )
    np.save(tmp_path / "objects.npy", np.array([{}, {}]))
    with pytest.raises(ValueError, match="objects"):
        read_dataset(tmp_path / "objects.npy")


@pytest.mark.parametrize("spectra", [X, X.T])
def test_plain_matlab_variables_are_put_together(tmp_path, spectra):
    savemat(
        tmp_path / "a.mat",
        {"NIR": spectra, "lab": {"fat": [1, 2, 3]}, "wavelengths": AXIS, "kind": list("aba"), "n": 3},
    )
    dataset = read_dataset(tmp_path / "a.mat", "fat", "kind")
    assert (dataset.X.tolist(), dataset.axis.tolist()) == (X.tolist(), AXIS)
    assert (list(dataset.y), list(dataset.groups)) == ([1, 2, 3], list("aba"))


def test_dataset_objects_bring_their_axis_labels_and_classes(tmp_path):
    spectra = eigenvector(X, rows=list("abc"), axis=AXIS, classes=[1, 2, 1])
    lab = eigenvector(np.array([[3.0, 0], [1, 0], [2, 0]]), rows=list("cab"), columns=["Fat", "Water"])
    savemat(tmp_path / "a.mat", {"nir": spectra, "lab": lab})
    dataset = read_dataset(tmp_path / "a.mat", "fat", "class")
    assert (dataset.X.tolist(), dataset.axis.tolist(), dataset.unit) == (X.tolist(), AXIS, "cm-1")
    assert (list(dataset.y), list(dataset.ids), list(dataset.groups)) == ([1, 2, 3], list("abc"), list("121"))


def test_matlab_7_3_is_read(tmp_path):
    import h5py

    with h5py.File(tmp_path / "a.mat", "w", userblock_size=512) as file:
        for name, values in {"X": X.T, "wl": [AXIS], "fat": [[1.0, 2, 3]]}.items():  # MATLAB stores the transpose
            file.create_dataset(name, data=values).attrs["MATLAB_class"] = np.bytes_("double")
    with (tmp_path / "a.mat").open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
    dataset = read_dataset(tmp_path / "a.mat", "fat")
    assert (dataset.X.tolist(), dataset.axis.tolist(), list(dataset.y)) == (X.tolist(), AXIS, [1, 2, 3])
