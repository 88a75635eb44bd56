"""Arrays, workspaces, data frames and folders, and how a file's format is recognised."""

import gzip
import lzma
import sys

import numpy as np
import pandas as pd
import pytest
from instrument_files import AXIS, X, asd, foss, jcamp, opus, sed, sig, sp, spa, spc, text
from scipy.io import savemat
from scipy.io.matlab import MatlabObject

from bandpick import read_dataset

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def eigenvector(data, rows=(), columns=(), axis=(), classes=()):
    def cell(of_rows, of_columns, name=""):
        cells = np.empty((2, 2), dtype=object)
        cells[0, 0], cells[0, 1], cells[1, 0], cells[1, 1] = np.array(of_rows), "", np.array(of_columns), name
        return cells

    record = np.empty((1, 1), dtype=[(name, object) for name in ("data", "label", "axisscale", "class")])
    record[0, 0] = data, cell(rows, columns), cell((), axis, "Wavenumber"), cell(classes, ())
    return MatlabObject(record, "dataset")


@pytest.mark.parametrize(
    ("suffix", "write", "unit"),
    [
        *[(".jdx", jcamp, "cm-1"), (".SPC", spc, "cm-1"), (".0", opus, "cm-1"), (".csv", text, "cm-1")],
        *[(".SPA", spa, "cm-1"), (".sp", sp, "cm-1"), (".asd", asd, "nm"), (".sed", sed, "nm"), (".sig", sig, "nm")],
        *[(".NIR", foss, "nm"), (".001", asd, "nm"), (".txt", jcamp, "cm-1"), (".ABS", text, "cm-1")],
    ],
)
def test_a_folder_is_stacked_and_joined_to_its_targets(tmp_path, suffix, write, unit):
    (folder := tmp_path / "scans").mkdir()
    for name, row in zip(["s1", "s2", "s10"], X, strict=True):
        (folder / f"{name}{suffix}").write_bytes(write(row))
    (folder / "photo.jpg").write_bytes(bytes(range(256)))
    (tmp_path / "lab.csv").write_text(f"file,fat\ns10,3\nS1{suffix},1\ns2,2\n")
    outside = read_dataset(folder, "fat", targets_from=tmp_path / "lab.csv")
    (tmp_path / "lab.csv").rename(folder / "lab.csv")
    for dataset in (outside, read_dataset(folder, "fat"), read_dataset(folder, targets_from=folder / "lab.csv")):
        np.testing.assert_allclose(dataset.X, X)
        assert (dataset.axis.tolist(), dataset.unit, dataset.name) == (AXIS, unit, "scans")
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


def test_axes_that_differ_are_resampled_on_request(tmp_path):
    """Interpolation keeps a straight line exactly. The first file's lowest channel lies outside the second's range."""
    for name, first in {"a.0": 1006, "b.0": 1006.25, "c.0": 1006}.items():
        (tmp_path / name).write_bytes(opus(first - np.arange(0, 8, 2) - 990, first=first))
    with pytest.raises(ValueError, match=r"b.0, block 'a' has 4 points from 1006.25 .* Set `resample`"):
        read_dataset(tmp_path)
    dataset = read_dataset(tmp_path, resample=True)
    assert (dataset.axis.tolist(), dataset.X.tolist()) == (AXIS[:3], [[16, 14, 12]] * 3)
    (tmp_path / "d.0").write_bytes(opus(X[0], first=2000))
    with pytest.raises(ValueError, match="share no range"):
        read_dataset(tmp_path, resample=True)


def test_resampling_takes_the_first_of_two_overlapping_detectors(tmp_path):
    (tmp_path / "a.sig").write_bytes(sig([1, 2, 3], [1000, 1002, 1004]))
    (tmp_path / "b.sig").write_bytes(sig([0, 4, 99, 6], [999, 1003, 1001, 1005]))
    assert read_dataset(tmp_path, resample=True).X.tolist() == [[1, 2, 3], [1, 3, 5]]


def test_spectra_beside_their_exports_are_read_once(tmp_path):
    for name, row in zip("abc", X, strict=True):
        (tmp_path / f"{name}.spa").write_bytes(spa(row))
        (tmp_path / f"{name}.csv").write_bytes(text(2 * row))
    with pytest.warns(UserWarning, match="like 'a.csv' were read, and 'a.spa', 'b.spa' and 'c.spa' left out"):
        np.testing.assert_array_equal(read_dataset(tmp_path).X, 2 * X)
    (tmp_path / "c.csv").write_text("id,fat\nc,3\nb,2\na,1\n")
    with pytest.warns(UserWarning, match="like 'a.spa' were read"):
        dataset = read_dataset(tmp_path, "fat")
    assert (dataset.X.tolist(), list(dataset.y)) == (X.tolist(), [1, 2, 3])


def test_files_of_many_samples_keep_their_ids_and_targets_in_a_folder(tmp_path):
    (tmp_path / "a.cal").write_bytes(foss(*X[:2], names="xy", fat=[1.1, 2.2], ash=[7, 8]))
    (tmp_path / "b.cal").write_bytes(foss(X[2], X[0], names="zw", ash=[9, 6], fat=[3.3, 4.4]))
    dataset = read_dataset(tmp_path, "fat")
    assert (dataset.X.tolist(), dataset.unit) == (X[[0, 1, 2, 0]].tolist(), "nm")
    assert (list(dataset.ids), list(dataset.y)) == (list("xyzw"), [1.1, 2.2, 3.3, 4.4])


@pytest.mark.parametrize("name", ["a.wdf", "a.csv", "a", "a.nir"])
@pytest.mark.parametrize(
    "content", [np.random.default_rng(0).bytes(999), X.tobytes(), np.arange(99).tobytes()], ids=len
)
def test_an_unknown_format_is_called_so(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match=f"The format of {name} is unknown. bandpick reads JCAMP-DX, .* FOSS"):
        read_dataset(tmp_path / name)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_text_is_not_taken_for_another_format(tmp_path, encoding):
    content = "ASD id,1000,1002\n" + "".join(f"s{n},0.{n},0.5\n" for n in range(1, 40))
    (tmp_path / "a.nir").write_bytes(content.encode(encoding))
    assert read_dataset(tmp_path / "a.nir").X.shape == (39, 2)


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
        ("a.parquet", b"PAR1", "Parquet"),
        ("a.rds", b"hello", "R data file"),
        ("a.ods", b"PK", "Save the table as CSV"),
        ("a.sli", b"hello", "needs the file a.sli.hdr"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_file_is_named(tmp_path, capsys, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match=f"{name}.*{message}"):
        read_dataset(tmp_path / name)
    assert capsys.readouterr().out == ""


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "brukeropus", None)
    (tmp_path / "a.0").write_bytes(opus(X[0]))
    with pytest.raises(ImportError, match="with its `formats` extra"):
        read_dataset(tmp_path / "a.0")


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
    h5py = pytest.importorskip("h5py")

    with h5py.File(tmp_path / "a.mat", "w", userblock_size=512) as file:
        for name, values in {"X": X.T, "wl": [AXIS], "fat": [[1.0, 2, 3]]}.items():  # MATLAB stores the transpose
            file.create_dataset(name, data=values).attrs["MATLAB_class"] = np.bytes_("double")
        date = file.create_dataset("when", data=np.array([[0xDD000000, 2, 1, 1, 1, 1]], dtype="u4"))
        date.attrs.update(MATLAB_class=np.bytes_("datetime"), MATLAB_object_decode=3)
    with (tmp_path / "a.mat").open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
    dataset = read_dataset(tmp_path / "a.mat", "fat")
    assert (dataset.X.tolist(), dataset.axis.tolist(), list(dataset.y)) == (X.tolist(), AXIS, [1, 2, 3])
    with (
        pytest.warns(UserWarning, match="only MATLAB can unpack: 'when'"),
        pytest.raises(ValueError, match="no column"),
    ):
        read_dataset(tmp_path / "a.mat", "when")


def matlab_element(kind, content):
    return np.array([kind, len(content)], "<u4").tobytes() + content + bytes(-len(content) % 8)


def matlab_array(kind, *parts):
    return matlab_element(14, matlab_element(6, np.array([kind, 0], "<u4").tobytes()) + b"".join(parts))


def test_matlab_objects_do_not_hide_the_matrices(tmp_path):
    """A string or a table is an array of class 17 without dimensions, and a function handle is one of class 16."""
    shape, unnamed = matlab_element(5, np.array([1, 1], "<i4").tobytes()), matlab_element(1, b"")
    number = matlab_array(13, shape, unnamed, matlab_element(6, bytes(4)))
    objects = [
        matlab_array(17, *(matlab_element(1, word) for word in (name, b"MCOS", b"string")), number)
        for name in (b"names", b"notes")
    ]
    objects.append(matlab_array(16, shape, matlab_element(1, b"handle"), number))
    savemat(path := tmp_path / "a.mat", {"X": X, "wavelengths": AXIS})
    saved = path.read_bytes()
    path.write_bytes(saved[:128] + b"".join(objects) + saved[128:])
    assert read_dataset(path).X.tolist() == X.tolist()
    path.write_bytes(saved[:128] + b"".join(objects))
    with pytest.raises(ValueError, match="only MATLAB can unpack: 'names' and 'notes'.* cellstr"):
        read_dataset(path)


def r_value(value, **attributes):
    """R's serialisation, version 2, of a list, or of a vector or matrix of numbers or text."""

    def ints(*numbers):
        return np.array(numbers, ">i4").tobytes()

    def characters(word):
        return ints(9, -1) if word is None else ints(0x8009, len(word.encode())) + word.encode()

    if isinstance(value, dict):
        value, attributes = tuple(value.values()), {"names": r_value(list(value))} | attributes
    if isinstance(value, tuple):
        kind, count, body = 19, len(value), b"".join(value)
    elif isinstance(value[0], str):
        kind, count, body = 16, len(value), b"".join(map(characters, value))
    else:
        value = np.asarray(value)
        kind, count = 13 if value.dtype.kind == "i" else 14, value.size
        body = value.astype(">i4" if kind == 13 else ">f8").tobytes(order="F")
        attributes = {"dim": r_value(list(value.shape))} | attributes if value.ndim > 1 else attributes
    pairs = b"".join(ints(0x402, 1) + characters(name) + item for name, item in attributes.items())
    flags = kind | 0x200 * bool(attributes) | 0x100 * ("class" in attributes)
    return ints(flags, count) + body + (pairs + ints(254) if attributes else b"")


def save_rds(path, value):
    path.write_bytes(gzip.compress(b"X\n" + np.array([2, 0x40000, 0x20300], ">i4").tobytes() + value))
    return path


R_NULL, R_NA = np.array(254, ">i4").tobytes(), -(2**31)


def test_an_r_data_frame_has_its_spectra_in_a_matrix_column(tmp_path):
    labels = r_value([f"{position:g} nm" for position in AXIS])
    columns = {
        "fat": r_value([4, R_NA, 6]),
        "kind": r_value([2, 1, 2], levels=r_value(["pure", "mélange"]), **{"class": r_value(["ordered", "factor"])}),
        "NIR": r_value(X, dimnames=r_value((R_NULL, labels)), **{"class": r_value(["AsIs"])}),
    }
    about = {"row.names": r_value(list("abc")), "class": r_value(["tbl", "data.frame"])}
    dataset = read_dataset(save_rds(tmp_path / "a.rds", r_value(columns, **about)), "fat", "kind")
    assert (dataset.X.tolist(), dataset.axis.tolist(), dataset.unit) == (X.tolist(), AXIS, "nm")
    assert (list(dataset.ids), list(dataset.groups)) == (list("abc"), ["mélange", "pure", "mélange"])
    np.testing.assert_array_equal(dataset.y, [4, np.nan, 6])


@pytest.mark.parametrize("spectra", [X, X.T])
def test_r_variables_are_put_together(tmp_path, spectra):
    saved = r_value({"spectra": r_value(spectra), "wavelength": r_value(AXIS), "fat": r_value([1.5, 2, 3])})
    dataset = read_dataset(save_rds(tmp_path / "a.rds", saved), "fat")
    assert (dataset.X.tolist(), dataset.axis.tolist(), list(dataset.y)) == (X.tolist(), AXIS, [1.5, 2, 3])


def test_an_r_workspace_is_read_and_one_that_unpacks_without_end_is_refused(tmp_path):
    milk = r_value(
        {name: r_value(column.tolist()) for name, column in frame().items()}, **{"class": r_value(["data.frame"])}
    )
    start = np.array([2, 0x40000, 0x20300, 0x402, 1, 0x40009, 4], ">i4").tobytes()  # a list of pairs, and a name
    (tmp_path / "a.RData").write_bytes(lzma.compress(b"RDX2\nX\n" + start + b"milk" + milk + R_NULL, preset=0))
    dataset = read_dataset(tmp_path / "a.RData", "fat")
    assert (dataset.X.tolist(), list(dataset.ids), list(dataset.y)) == (X.tolist(), list("abc"), [1.5, 2, 3])
    (tmp_path / "b.rds").write_bytes(gzip.compress(b"X\n" + bytes(10**6)) * 101)
    with pytest.raises(ValueError, match="limit of 100,000,000 bytes"):
        read_dataset(tmp_path / "b.rds")


def frame():
    return pd.DataFrame({"id": list("abc"), "fat": [1.5, 2, 3]} | {f"{x:g}": X[:, n] for n, x in enumerate(AXIS)})


@pytest.mark.parametrize(
    "saved",
    [
        frame(),
        frame().set_index("id"),
        frame().set_index("id").rename_axis(None),
        frame().astype({"id": "category", "fat": "Float32", "1000": "float32"}).set_axis([7, 3, 5]),
        frame().iloc[:, :2].assign(geometry=b"\1", spectrum=list(X), wavelengths=[AXIS] * 3),
    ],
    ids=["plain", "index", "unnamed index", "types", "lists"],
)
def test_parquet_is_read_as_one_file_and_in_parts(tmp_path, saved):
    pytest.importorskip("pyarrow")
    saved.to_parquet(tmp_path / "a.parquet")
    (parts := tmp_path / "parts").mkdir()
    saved[:2].to_parquet(parts / "part-0.parquet")
    saved[2:].to_parquet(parts / "part-1.parquet")
    for path in (tmp_path / "a.parquet", parts):
        dataset = read_dataset(path, "fat")
        assert (dataset.X.tolist(), dataset.axis.tolist()) == (X.tolist(), AXIS)
        assert (list(dataset.ids), list(dataset.y)) == (list("abc"), [1.5, 2, 3])


def test_parquet_follows_the_rules_for_tables(tmp_path):
    pytest.importorskip("pyarrow")
    pd.DataFrame({"Wavelength": AXIS} | dict(zip("abc", X, strict=True))).to_parquet(tmp_path / "a.parquet")
    frame()[::-1].iloc[:, :2].to_parquet(tmp_path / "lab.parquet")
    dataset = read_dataset(tmp_path / "a.parquet", "fat", targets_from=tmp_path / "lab.parquet")
    assert (dataset.X.tolist(), list(dataset.y)) == (X.tolist(), [1.5, 2, 3])


def test_a_combined_table_is_not_stacked_with_the_files_that_it_came_from(tmp_path):
    pytest.importorskip("pyarrow")
    frame().to_parquet(tmp_path / "all.parquet")
    for name, row in zip("abc", X, strict=True):
        (tmp_path / f"{name}.csv").write_bytes(text(row))
    with pytest.warns(UserWarning, match="'all.parquet' left out"):
        assert read_dataset(tmp_path).X.tolist() == X.tolist()


def test_spectra_are_read_at_the_positions_that_are_asked_for(tmp_path):
    (tmp_path / "a.cal").write_bytes(foss(*X, fat=[1.5, 2, 3]))
    frame().to_csv(tmp_path / ".b.csv", index=False, sep=";", decimal=",")
    for path in (tmp_path / "a.cal", tmp_path / ".b.csv", tmp_path):
        dataset = read_dataset(path, "fat", resample=np.array([1001, 1005, 1100]))
        assert (dataset.axis.tolist(), list(dataset.ids), list(dataset.y)) == ([1001, 1005], list("abc"), [1.5, 2, 3])
        np.testing.assert_allclose(dataset.X, np.c_[X[:, 2:].mean(axis=1), X[:, :2].mean(axis=1)])


def test_a_table_with_numbers_for_ids_is_no_spectrum_of_its_folder(tmp_path):
    rows = np.random.default_rng(0).random((30, 4))
    (tmp_path / "lab.csv").write_text("id,fat\n" + "".join(f"{401 + n},{n / 2}\n" for n in range(30)))
    for number, row in enumerate(rows):
        (tmp_path / f"{401 + number}.csv").write_bytes(text(row))
    dataset = read_dataset(tmp_path, "fat")
    assert (dataset.X.tolist(), list(dataset.y)) == (rows.tolist(), [n / 2 for n in range(30)])


def test_names_in_a_file_cannot_steer_the_terminal(tmp_path):
    (tmp_path / "a.cal").write_bytes(foss(*X[:2], names=["a\x1b[2J", "b"]))
    assert list(read_dataset(tmp_path / "a.cal").ids) == [r"a\x1b[2J", "b"]


@pytest.mark.parametrize("names", [("Cal_X", "Cal_Y", "Val_X", "Val_Y"), ("X", "y", "Xtest", "ytest")])
def test_another_variable_may_be_the_test_set(tmp_path, names):
    variables = dict(zip(names, (X, [1.5, 2, 3], 2 * X, [4.5, 5, 6]), strict=True))
    savemat(tmp_path / "a.mat", variables | {"labels": [f"{position:g}" for position in range(900, 904)]})
    dataset = read_dataset(tmp_path / "a.mat", names[1], table=names[0], test_file=names[2])
    assert (dataset.X[dataset.test].tolist(), dataset.y.tolist()) == ((2 * X).tolist(), [1.5, 2, 3, 4.5, 5, 6])
    assert dataset.axis.tolist() == [900, 901, 902, 903]


@pytest.mark.parametrize("labels", [None, list("123456"), [f"V{number}" for number in range(1, 7)]])
@pytest.mark.parametrize("form", ["{:g}", "R{:g}"])
def test_of_two_matrix_columns_the_one_with_an_axis_holds_the_spectra(tmp_path, labels, form):
    names = {} if labels is None else {"dimnames": r_value((R_NULL, r_value(labels)))}
    columns = {
        "lab": r_value(np.arange(18.0).reshape(3, 6), **names),
        "spectra": r_value(X, dimnames=r_value((R_NULL, r_value(list(map(form.format, AXIS)))))),
    }
    dataset = read_dataset(save_rds(tmp_path / "a.rds", r_value(columns, **{"class": r_value(["data.frame"])})))
    assert (dataset.X.tolist(), dataset.axis.tolist()) == (X.tolist(), AXIS)
