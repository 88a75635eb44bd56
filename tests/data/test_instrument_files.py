"""One file of each instrument: what it gives when it is whole, and when it is damaged."""

import struct
import warnings

import numpy as np
import pytest
from instrument_files import AXIS, X, asd, envi_header, foss, jcamp, opus, sed, sig, sp, spa, spc

from bandpick import read_dataset
from bandpick.data import read_table

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.fixture
def read(tmp_path):
    def read(name, content, *names, **options):
        (tmp_path / name).write_bytes(content)
        return read_dataset(tmp_path / name, *names, **options)

    return read


@pytest.mark.parametrize(
    ("name", "shape", "ends", "first"),
    [
        ("files/BRUKER2.JCM", (1, 3735), (4000.66, 400.162), 0.0405273),
        ("files/fixinc2.jdx", (1, 3601), (400, 4000), 0.3487),
        ("files/KKSAM.SPC", (1, 751), (3600, 600), 3.91),
        ("files/MMP_2107_Test1.001", (1, 1899), (11540, 3948), 0.0713999),
        ("files/with_string.mat", (30, 20), (900, 1090), 0.01118384),
        ("files/v7sample00003.asd", (1, 2151), (350, 2500), 0.689407),
        ("files/1566060_09506_working.sed", (1, 2151), (350, 2500), 23.3105),
        ("files/ACPL_D2_P1_T_1_000.sig", (1, 1024), (340.5, 2522.8), 7.88),
        ("files/7_CZ0-100_Pd_101.SPA", (1, 5549), (5999.71, 649.92), 1.5435667),
        ("files/spectra.sp", (1, 3301), (4000, 700), 0.0372394),
        ("files/VALK10.NIR", (203, 1050), (400, 2498), 0.0998566),
        ("files/NIRsoil.RData", (825, 700), (1100, 2498), 0.3386885),
        ("cases/svc_sig", (12, 10), (1000, 1180), 55),
        ("cases/Y_FACTOR.jdx", (1, 4), (1000, 1003), 0.1),
    ],
)
def test_real_files(real_data, name, shape, ends, first):
    dataset = read_dataset(real_data / name)
    assert dataset.X.shape == shape
    assert (*dataset.axis[[0, -1]], dataset.X[0, 0]) == pytest.approx((*ends, first), rel=5e-6)


def test_a_real_library_has_gaps(real_data):
    path = real_data / "files" / "usgs_splib06a_aviris95_envi.sli"
    with pytest.warns(UserWarning, match="774 of the 1365 spectra"):
        reading = read_table(path)
    assert (reading.X.shape, reading.unit) == ((1365, 224), "µm")
    assert (*reading.axis[[0, -1]], reading.X[0, 0]) == pytest.approx((0.38315, 2.5082, 0.0415862), rel=5e-6)
    assert read_dataset(path, table="complete").X.shape == (1365 - 774, 224)


def test_jcamp_blocks_are_samples(read):
    dataset = read("a.jdx", b"".join(jcamp(row, title=f"s{n}") for n, row in enumerate(X)) + b"\x1a")
    np.testing.assert_allclose(dataset.X, X)
    assert list(dataset.ids) == ["s0", "s1", "s2"]


@pytest.mark.parametrize(
    ("data", "values"),
    [
        ("1006A0KT\n1002A4j", [10, 12, 14, 13]),  # 10, +2 twice; 14 again as a check, -1
        ("1006A0\n1004A2K\n1002A4j\n1000A3", [10, 12, 14, 13]),  # the differences start in the second line
        ("1006A0KA4\n1002A4j", [10, 12, 14, 13]),  # a check, although the line before ends in a value
        ("1006E1E2e3T", [51, 52, -53, -53]),
        ("1006A0KTj\n1000@", [10, 12, 14, 13]),  # a closing check of 0
        ("1006,0 10,5 12,25\n1002,0 14,0 -13,5", [10.5, 12.25, 14, -13.5]),
        ("1006@V", [0, 0, 0, 0]),
        ("1006+10-12+14\n1000-13", [10, -12, 14, -13]),
        ("1.006E+03 1.0E1, 1.2e+01 14. 130E-1 $$ remark", [10, 12, 14, 13]),
    ],
)
def test_each_way_of_writing_jcamp_numbers(read, data, values):
    np.testing.assert_allclose(100 * read("a.jdx", jcamp(None, data=data)).X[0], values)


def compressed(values, rng):
    """Lines of differences and repeat counts, as the standard's DIFDUP form has them."""

    def lettered(number, positive, negative):
        digits = str(abs(number))
        return (negative if number < 0 else positive)[int(digits[0])] + digits[1:]

    lines, start = [], 0
    while start < len(values):
        part = values[start : start + rng.integers(2, 40)]
        line = f"{start}" + lettered(part[0], "@ABCDEFGHI", " abcdefghi")
        steps = np.diff(part)
        for run in np.split(steps, np.flatnonzero(np.diff(steps)) + 1) if len(steps) else []:
            line += lettered(run[0], "%JKLMNOPQR", " jklmnopqr")
            line += lettered(len(run), " STUVWXYZs", "") if len(run) > 1 else ""
        lines.append(line)
        start += max(len(part) - 1, 1)
    return "\n".join(lines)


@pytest.mark.parametrize("seed", range(10))
def test_compressed_jcamp_gives_back_what_was_written(read, seed):
    rng = np.random.default_rng(seed)
    values = np.repeat(rng.integers(-3, 4, 12) ** 5, rng.integers(1, 25, 12)).cumsum()
    head = f"##TITLE=a\n##FIRSTX=0\n##LASTX={len(values) - 1}\n##NPOINTS={len(values)}\n##XYDATA=(X++(Y..Y))\n"
    assert read("a.dx", f"{head}{compressed(values, rng)}\n##END=".encode()).X[0].tolist() == values.tolist()


@pytest.mark.parametrize("label", [b"Y_FACTOR", b"y factor", b"Y-Factor ", b"Y/FACTOR"])
def test_jcamp_labels_are_read_in_any_spelling(read, label):
    assert read("a.jdx", jcamp(X[0]).replace(b"YFACTOR", label)).X[0, 0] == 0.5


def test_jcamp_pairs_are_scaled(read):
    content = b"##TITLE=a\n##XFACTOR=2\n##YFACTOR=0,5\n##XY POINTS=(XY..XY)\n500,1; 501,3\n503, 5\n##END="
    dataset = read("a.jdx", content)
    assert (dataset.axis.tolist(), dataset.X.tolist()) == ([1000, 1002, 1006], [[0.5, 1.5, 2.5]])


def test_jcamp_is_checked_against_its_first_value(read):
    def stating(first):
        return jcamp(X[0]).replace(b"##NPOINTS", b"##FIRSTY=%s\n##NPOINTS" % first)

    assert read("a.jdx", stating(b"0.505")).X[0, 0] == 0.5
    with pytest.warns(UserWarning, match="Check the scale"):
        read("a.jdx", stating(b"50"))
    with pytest.raises(ValueError, match="first value is 50, but its FIRSTY is 0.5"):
        read("a.jdx", stating(b"0.5").replace(b"YFACTOR", b"YFAKTOR"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (jcamp(None, data="1002 3 4\n1006 1 2"), "X-Check failed"),
        (jcamp(None, data="1006 1 ? 3 4"), "has no value"),
        (jcamp(None, data="1006 1 2 3 4!"), "'!' is out of place"),
        (jcamp(None, data="1006As999999999999"), "more points than NPOINTS"),
        (jcamp(None, data="1006As9999999").replace(b"NPOINTS=4", b"NPOINTS=99999999"), "limit is 2,000,000"),
        (jcamp(X[0]).replace(b"=0.01", b"=0.0l"), "YFACTOR is '0.0l'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_faulty_jcamp_is_refused(read, content, message):
    with pytest.raises(ValueError, match=message):
        read("a.jdx", content)


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        (spc(*X), X),
        (spc(*X, flags=0x80), X),
        (spc(*X, flags=0xC0), X),
        (spc(X[0], log=0xFFFFFF), X[:1]),
        (spc(X[0], exponent=0), X[:1]),  # floating-point values, marked as such only beside the spectrum
        (spc((X[0] * 2**28).astype(int), exponent=4, own_exponent=1, number="i"), X[:1]),
        (spc((X[0] * 2**28).astype(int), exponent=4, number="i"), X[:1]),
        (spc(*(X * 2**12).astype(int), exponent=1, own_exponent=4, number="h"), X),
    ],
    ids=["floats", "stored axis", "own axes", "odd log", "unmarked floats", "fexp", "fexp over floats", "subexp"],
)
def test_each_layout_of_spc(read, content, rows):
    dataset = read("a.spc", content)
    assert (dataset.X.tolist(), dataset.axis.tolist()) == (rows.tolist(), AXIS)


@pytest.mark.parametrize("n_spectra", [1, 3])
def test_the_old_layout_of_spc(read, n_spectra):
    """Its values are fractions of 2 to the power of the exponent, with the high word first."""
    rows = X[:n_spectra] - 0.8125 - 2.0**-20
    content = struct.pack("<BBhfffBB", 4 * (n_spectra > 1), 0x4D, 3, 4, 1006, 1000, 1, 2).ljust(224, b"\0")
    for row in (rows * 2**29).astype(int).tolist():
        content += struct.pack("<xb30x", 3) + b"".join(struct.pack("<hH", *divmod(value, 65536)) for value in row)
    dataset = read("a.spc", content)
    assert (dataset.X.tolist(), dataset.axis.tolist(), dataset.unit) == (rows.tolist(), AXIS, "cm-1")


def test_an_opus_file_with_two_results_gives_the_last(read):
    with pytest.warns(UserWarning, match="'a', was read. Set `table` to read 'a_2'"):
        assert read("a.1", opus(X[0], X[1])).X[0, 0] == 1.5
    assert [read("a.1", opus(X[0], X[1]), table=name).X[0, 0] for name in ("a", "a_2", "sm")] == [1.5, 0.5, 9]


def test_an_opus_block_that_is_no_spectrum_is_passed_over(read):
    content = opus(X[0], X[1])
    for kind, search in {b"\x0f\x10\0\x40": b"\x0f\x58\0\x40", b"\x1f\x10\0\x40": b"\x1f\x58\0\x40"}.items():
        content = content.replace(kind, search)
    assert read("a.1", b"XXX".join(content.rsplit(b"DXU", 1))).X.tolist() == X[:1].tolist()


@pytest.mark.parametrize(
    ("name", "content", "values"),
    [
        ("a.asd", asd(X[0], mode=0), X[0]),
        ("a.000", asd(X[0], version=b"ASD"), X[0]),
        ("a.sed", sed(X[0], ratio="Tgt./Ref. %").replace(b"0.", b"0,"), X[0]),
        ("a.sed", sed(X[0], ratio="Reflect. [1.0]"), X[0]),
        ("a.sed", sed(X[0], ratio=""), 2 * X[0]),
        ("a.txt", sig(X[0]), X[0]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_field_files_give_reflectance(read, name, content, values):
    np.testing.assert_allclose(read(name, content).X[0], values)


@pytest.mark.parametrize(
    ("name", "content", "first"),
    [
        ("a.asd", asd(X[0], mode=2, has_reference=False), 400),
        ("a.sed", sed(X[0], ratio="", measurement="DIRECT_ENERGY"), 2),
    ],
    ids=["ASD", "SED"],
)
def test_counts_are_read_only_on_request(read, name, content, first):
    with pytest.raises(ValueError, match="without a white reference.* Set `table` to 'target'"):
        read(name, content)
    assert read(name, content, table="target").X[0, 0] == first


def test_overlapping_detectors_keep_every_channel(read):
    dataset = read("a.sig", sig([1, 2, 3, 4, 5], [1000, 1002, 1001, 1002, 1004]))
    assert (dataset.axis.tolist(), dataset.X.tolist()) == ([1000, 1002, 1001, 1002.01, 1004], [[1, 2, 3, 4, 5]])


def test_foss_brings_reference_values_and_leaves_out_deleted_samples(read):
    content = foss(X[0], X[0], X[1], X[2], deleted=[1], Fat=[12.3, 9, 0, 4], Ash=[1, 2, 3, 4])
    with pytest.warns(UserWarning, match="zeros of 'Fat' were taken for missing"):
        dataset = read("a.cal", content, "fat")
    assert (dataset.X.tolist(), dataset.axis.tolist(), list(dataset.ids)) == (X.tolist(), AXIS, list("acd"))
    np.testing.assert_array_equal(dataset.y, [12.3, np.nan, 4])
    assert list(read("a.cal", content, "ash").y) == [1, 3, 4]


def test_an_envi_library_follows_its_header(tmp_path):
    stored = (1000 * X).astype(">i2")
    (tmp_path / "a.sli").write_bytes(b"skip" + stored.tobytes())
    layout = ["data type = 2", "byte order = 1", "Header Offset = 4", "reflectance scale factor = 1000"]
    (tmp_path / "a.hdr").write_bytes(envi_header(*layout))
    for path in (tmp_path / "a.sli", tmp_path / "a.hdr", tmp_path):
        dataset = read_dataset(path)
        assert (dataset.X.tolist(), dataset.axis.tolist(), dataset.unit) == (X.tolist(), AXIS, "nm")
        assert list(dataset.ids) == ["a x=1", "b", "c"]

    (tmp_path / "a.hdr").write_bytes(envi_header(*layout, "data ignore value = 750", "bbl = {1, 1, 1, 0}"))
    with pytest.warns(UserWarning, match="marks 1 channels as bad"):
        dataset = read_dataset(tmp_path / "a.sli", table="complete")
    assert (dataset.X.tolist(), list(dataset.ids)) == (X[::2, :3].tolist(), ["a x=1", "c"])

    (tmp_path / "a.hdr").write_bytes(envi_header("data type = 1"))
    with pytest.raises(ValueError, match="longer than its header says"):
        read_dataset(tmp_path / "a.sli")


WHOLE = {
    "a.jdx": jcamp(None, data="1006A0KT\n1002A4j"),
    "a.spc": spc(*X),
    "b.spc": spc(*X, flags=0xC0),
    "a.asd": asd(X[0]),
    "a.sed": sed(X[0]),
    "a.sig": sig(X[0]),
    "a.spa": spa(X[0]),
    "a.sp": sp(X[0]),
    "a.cal": foss(*X, fat=[1, 2, 3]),
    "a.hdr": envi_header("data type = 5"),
}


def mutated(content, rng):
    """With a few bytes changed, removed or repeated, at places that hold something."""
    content, places = bytearray(content), np.flatnonzero(np.frombuffer(content, "u1"))
    for _ in range(rng.integers(1, 4)):
        place, length = rng.choice(places) + rng.integers(3), rng.integers(1, 5)
        others = [rng.bytes(length), b"\xff" * length, bytes(length), b"9" * length, b"", content[place : place + 40]]
        content[place : place + length] = others[rng.integers(len(others))]
    return bytes(content)


@pytest.mark.parametrize("name", WHOLE)
def test_a_mutated_file_gives_numbers_or_a_message_with_its_name(tmp_path, name, n_trials=40):
    (tmp_path / "a.sli").write_bytes(X.tobytes())
    rng, path = np.random.default_rng(0), tmp_path / name.replace(".hdr", ".sli")
    for _ in range(n_trials):
        (tmp_path / name).write_bytes(mutated(WHOLE[name], rng))
        with warnings.catch_warnings(action="error"):
            warnings.simplefilter("ignore", UserWarning)
            try:
                dataset = read_dataset(path)
            except ValueError as error:
                assert path.name in str(error)
            else:
                assert np.isfinite(dataset.X).all()


@pytest.mark.parametrize("name", ["a.spc", "b.spc", "a.asd", "a.spa", "a.sp", "a.cal"])
def test_a_cut_file_never_gives_other_numbers(read, name):
    whole = read(name, content := WHOLE[name])
    for length in range(len(content) - 1, 0, -23):
        try:
            dataset = read(name, content[:length])
        except ValueError as error:
            assert name in str(error)
        else:
            assert dataset.X.tolist() == whole.X.tolist()
