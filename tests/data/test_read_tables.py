"""Delimited text and workbooks, as people save them."""

import re
import warnings
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bandpick.data import read_dataset, read_table

pytestmark = pytest.mark.filterwarnings("error")

HEADER = "id,variety,fat,protein,900,910,920,930,940\n"
BODY = """\
S1,Café,3.5,11,0.11,-0.25,0.31,1204.5,0.52
S2,Müller,4.25,12,0.21,0.12,0.33,2310.25,0.41
S3,Café,,13,0.15,0.22,0.13,998.5,0.47
S4,plain,1.5,14,0.31,0.29,0.23,1500.75,0.11
"""
CLEAN = HEADER + BODY
X = [[float(cell) for cell in line.split(",")[4:]] for line in BODY.splitlines()]
AXIS = [900, 910, 920, 930, 940]
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
SIDEWAYS = "".join(",".join(row) + "\n" for row in zip(*(line.split(",") for line in CLEAN.splitlines()), strict=True))


def workbook(path, **sheets):
    def typed(cell):
        return float(cell) if re.fullmatch(r"-?\d+(\.\d+)?", cell) else cell or None

    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, text in sheets.items():
        sheet = book.create_sheet(name)
        for line in text.splitlines():
            sheet.append([typed(cell) for cell in line.split(",")])
    book.save(path)
    return path


@pytest.fixture
def csv(tmp_path):
    def write(text, name="a.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return write


@pytest.fixture(params=["csv", "xlsx"])
def saved(request, csv, tmp_path):
    return csv if request.param == "csv" else lambda text: workbook(tmp_path / "a.xlsx", data=text)


def assert_clean(path, **options):
    dataset = read_dataset(path, "fat", "variety", **options)
    np.testing.assert_array_equal(dataset.X, X)
    np.testing.assert_array_equal(dataset.y, [3.5, 4.25, np.nan, 1.5])
    assert dataset.axis.tolist() == AXIS
    assert (list(dataset.ids), list(dataset.groups)) == (["S1", "S2", "S3", "S4"], ["Café", "Müller", "Café", "plain"])
    return dataset


def each_line(change, text=CLEAN):
    return "".join(change(line) + "\n" for line in text.splitlines())


LAYOUTS = {
    "clean": CLEAN,
    "titles": "Milk 2024\n\nExported:,today\n" + CLEAN,
    "long preamble": "Lamp,on\nGain,2\n" * 60 + CLEAN,
    "wide remark": "Device,Foss,Serial,12,Operator,Ann\n\n" + CLEAN,
    "units": HEADER + ",,%,g/kg,a.u.,a.u.,a.u.,a.u.,a.u.\n" + BODY,
    "dashes for units": HEADER + ",,-,-,-,-,-,-,-\n" + BODY,
    "types": HEADER + "string,string" + ",float64" * 7 + "\n" + BODY,
    "empty rows": HEADER + "\n" + BODY.replace("\nS3", "\n,,,,\n\nS3") + ",,,,,,,,\n\n",
    "offset": "\n" + each_line(lambda line: f",{line},"),
    "spaces": CLEAN.replace(",", " , "),
    "capitals": HEADER.upper() + BODY,
    "unit of the target": CLEAN.replace("fat", "Fat (%)"),
    "missing marks": CLEAN.replace(",,", ",n/a,"),
    "two header rows": "id,variety,fat,protein,Wavelength\n,,,,900,910,920,930,940\n" + BODY,
    "names above the axis": "id,variety,fat,protein,V1,V2,V3,V4,V5\n,,,,900,910,920,930,940\n" + BODY,
    "typography": CLEAN.replace("-", "\N{MINUS SIGN}").replace("é", "e\N{COMBINING ACUTE ACCENT}"),
    "index column": "".join(f"{n - 1 if n else ''},{line}\n" for n, line in enumerate(CLEAN.splitlines())),
    "samples in columns": SIDEWAYS.replace("id,", "wavelength,"),
    "axis in the last column": each_line(
        lambda line: re.sub("^([^,]*),(.*)", r"\2,\1", line), SIDEWAYS.replace("id,", "nm,")
    ),
}
DIALECTS = {
    "semicolons and decimal commas": EUROPEAN,
    "tabs and decimal commas": EUROPEAN.replace(";", "\t"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "aligned with spaces": CLEAN.replace(",,", ",NA,").replace(",", "   "),
    "quoted decimal commas": each_line(lambda line: '"' + line.replace(";", '","') + '"', EUROPEAN),
    "thousands points": re.sub(r"(\d)(\d{3},)", r"\1.\2", EUROPEAN),
    "thousands commas": re.sub(r"(\d)(\d{3}\.\d+)", r'"\1,\2"', CLEAN),
    "a pasted column": EUROPEAN.replace("3,5;", "3.5;").replace("4,25", "4.25"),
    "separator line": "sep=;\n" + EUROPEAN,
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "row names of R": HEADER.removeprefix("id,") + BODY,
    "comments": "# made today, by Ann\n# " + CLEAN,
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts_give_the_same_data(saved, layout):
    assert_clean(saved(LAYOUTS[layout]))


@pytest.mark.parametrize("dialect", DIALECTS)
def test_dialects_give_the_same_data(csv, dialect):
    assert_clean(csv(DIALECTS[dialect]))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings_give_the_same_data(csv, encoding):
    assert_clean(csv(CLEAN, "A.TXT", encoding))


def test_a_stated_encoding_is_used_or_refused(csv):
    assert_clean(csv(CLEAN, encoding="mac_roman"), encoding="mac_roman")
    with pytest.raises(ValueError, match="not utf-8 text. Set `encoding`"):
        read_dataset(csv(CLEAN, encoding="cp1252"), encoding="utf-8")


@pytest.mark.parametrize(
    ("form", "unit"),
    [
        ("X{}", None),
        ("{} nm", "nm"),
        ("NIR.{} nm", "nm"),
        ("NIR.{}.nm", "nm"),
        ("{}.0", None),
        ("{} cm⁻¹", "cm-1"),
        ("R_{}", None),
        ("{}µm", "µm"),
    ],
)
def test_positions_are_read_from_any_usual_label(csv, form, unit):
    assert assert_clean(csv(re.sub(r"\d+", lambda match: form.format(match[0]), HEADER) + BODY)).unit == unit


def test_order_is_kept_and_targets_may_stand_anywhere(saved):
    dataset = read_dataset(saved("940,930,Fat,920,d4052\n1,2,7,3,8\n4,5,9,6,8\n"), "fat")
    assert (dataset.axis.tolist(), dataset.X.tolist(), list(dataset.y)) == (
        [940, 930, 920],
        [[1, 2, 3], [4, 5, 6]],
        [7, 9],
    )


@pytest.mark.parametrize(
    "text", ["1908,2108\n0.5,0.25\n", "id,X1908,X2108\n7,0.5,0.25\n", "Sample;1908;2108\nA;0,5;0,25\n"]
)
def test_one_sample_of_two_channels_needs_no_option(csv, text):
    dataset = read_dataset(csv(text))
    assert (dataset.X.tolist(), dataset.axis.tolist(), dataset.y) == ([[0.5, 0.25]], [1908, 2108], None)


@pytest.mark.parametrize(
    "top", ["", "Device,Foss\nOperator,Ann\nWavelength (nm),Abs\n", "Device:,Foss\nPoints:,20\nnm,A\n"]
)
def test_two_columns_are_one_spectrum(csv, top):
    dataset = read_dataset(csv(top + "".join(f"{900 + 2 * n},{n % 3 / 4}\n" for n in range(20))))
    assert (dataset.X.shape, dataset.axis[-1], dataset.X[0, 1]) == ((1, 20), 938, 0.25)


def test_a_first_sample_without_numbers_is_left_out_aloud(saved):
    with pytest.warns(UserWarning, match="row 2 has no numbers"):
        assert_clean(saved(HEADER + "S0,plain,,,failed,failed,failed,failed,failed\n" + BODY))


def test_totals_and_remarks_below_are_left_out_aloud(saved):
    with pytest.warns(UserWarning, match="row (6 .'Mean'|8 .'Checked by Ann').* left out"):
        assert_clean(saved(CLEAN + "Mean,,3,12,1,1,1,1,1\n\nChecked by Ann\n"))


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (CLEAN.replace("0.13", "oops"), {}, r"row 4, column 7 \('920'\): 'oops'"),
        ("Title\n\n" + CLEAN.replace("0.13", "inf"), {}, r"row 6, column 7 \('920'\): 'inf'"),
        (CLEAN.replace("0.13", ""), {}, r"row 4, column 7 \('920'\) has no value"),
        (CLEAN.replace("0.11,-0.25,0.31,1204.5,0.52", ",,,,"), {}, "row 2, column 5 .* no value, the first of 5"),
        (CLEAN.replace("4.25", "<LOD"), {"target": "fat"}, r"row 3, column 3 \('fat'\): '<LOD'"),
        (LAYOUTS["samples in columns"].replace("0.13", "x"), {}, r"column 4, row 7 \('920'\): 'x'"),
        (CLEAN.replace("0.13", "0,13"), {}, "row 4, column 10 holds '0.47', but the header ends at column 9"),
        (CLEAN.replace("910", "900"), {}, "two features at '900'"),
        ("id" + ",X900" * 8 + ",X990\nA" + ",0.5" * 9, {}, "two features at 'X900'"),
        (re.sub(r",(1\d),", r",\1 %,", CLEAN), {"target": "protein"}, "numbers with text, such as '11 %'"),
        (CLEAN, {"target": "fatt"}, "Did you mean 'fat'"),
        (CLEAN.replace("protein", "FAT"), {"target": "Fat"}, "2 columns that 'Fat' could mean"),
        (CLEAN, {"target": ["fat", "variety"]}, "only `target`"),
        (CLEAN, {"group": "fat"}, "row 4, column 3 .* no `group`"),
        (CLEAN, {"test": "variety=x"}, "among 'Café', 'Müller' and 'plain'"),
        (CLEAN, {"axis_range": (1, 2)}, "off the axis"),
        (CLEAN, {"features": "z*"}, "no column that matches 'z\\*'"),
        (CLEAN, {"samples_in": "up"}, "`samples_in` must be"),
        (CLEAN, {"header": 9}, "nothing in row 9"),
        (HEADER, {}, "no rows of data"),
        ("a,b\nx,y\n", {}, "no columns of numbers"),
        ("900 nm,910 nm,4000 cm-1\n1,2,3\n", {}, "mixes 'cm-1' and 'nm'"),
    ],
)
def test_faults_are_named_with_their_place(saved, text, options, message):
    with pytest.raises(ValueError, match=message):
        read_dataset(saved(text), **options)


@pytest.mark.parametrize(
    ("tail", "message"),
    [
        ("S,a,1,1,1,1,1,1,1,1\n", "row 802, column 10 holds"),
        ('"S",a,1,1,1,1,1,1,1,1\n', "row 802, column 10 holds"),
        ('"S,a\n', "quote"),
        ('"S,a,1,1,1,1,1,1,1\n"T,a,1,1,1,1,1,1,1\n', "runs over whole rows"),
        ("S,a,1,1,1,?!,1,1,1\n", "row 802, column 6"),
    ],
)
def test_faults_far_down_are_named(csv, tail, message):
    with pytest.raises(ValueError, match=message):
        read_dataset(csv(HEADER + BODY * 200 + tail))


@pytest.mark.parametrize("quote", ["", '"'])
def test_a_file_that_is_parsed_in_pieces_loses_no_row_and_no_fault(quote, tmp_path):
    path, header = tmp_path / "large.csv", ",".join(map(str, ["id", *range(400, 900)]))
    rows = [f"{quote}S{row}{quote}" + f",{row}.25" * 500 for row in range(1024)]
    path.write_text("\n".join(["# made by a scanner", header, *rows]))
    np.testing.assert_array_equal(read_dataset(path).X, np.arange(1024)[:, None] + np.full(500, 0.25))
    rows[512] = rows[512].replace(".", ",", 1)
    path.write_text("\n".join([header, *rows]))
    with pytest.raises(ValueError, match="row 514, column 502 holds"):
        read_dataset(path)


@pytest.mark.parametrize(
    ("text", "option", "value", "first_row"),
    [
        ("id;900;910\nA;1,234;2,345\nB;3,456;4,567\n", "decimal", ",", [1.234, 2.345]),
        ("id;900;910\nA;1,234;2,345\nB;3,456;4,567\n", "decimal", ".", [1234, 2345]),
        ("id;900;910\nA;1.234;2.345\nB;456;4.567\n", "decimal", ",", [1234, 2345]),
        ("0.5,0.1,0.7\n0.4,0.2,0.6\n0.3,0.2,0.9\n", "header", 0, [0.5, 0.1, 0.7]),
        (",1,2\n900,5,6\n910,7,8\n920,1,3\n930,2,4\n", "samples_in", "columns", [5, 7, 1, 2]),
        (",1,2\n900,5,6\n910,7,8\n920,1,3\n930,2,4\n", "samples_in", "rows", [5, 6]),
        (SIDEWAYS, "samples_in", "columns", X[0]),
        ("id,1,2\nfat,3,4\n900,5,6\n910,7,8\n920,1,3\n930,2,4\n", "samples_in", "columns", [5, 7, 1, 2]),
        ("2020,fat,1,2,3,4,5,6,7,8\n9,9,5,5,5,5,5,5,5,5\n", "ignore", "2020", [5] * 8),
        ("900 nm,910 nm,MIR 1 ppm,MIR 2 ppm\n1,2,3,4\n", "features", "mir*", [3, 4]),
    ],
)
def test_an_ambiguous_file_names_the_option_that_settles_it(csv, text, option, value, first_row):
    with pytest.raises(ValueError, match=f"`{option}`"):
        read_dataset(csv(text))
    assert read_dataset(csv(text), **{option: value}).X[0].tolist() == first_row


def test_a_damaged_label_on_the_axis_is_not_dropped_silently(csv):
    with pytest.warns(UserWarning, match="column 7 adjoins the spectra, but its label '92O'"):
        read_dataset(csv(CLEAN.replace("920", "92O")))


def test_marks_for_thousands_in_the_header_are_read_or_doubted(csv):
    labels = ["fat", *(f"{position:,}" for position in range(960, 1040, 10))]
    assert read_dataset(csv("\t".join(labels) + "\n" + "0.5\t" * 9)).axis[-1] == 1030
    assert read_dataset(csv(";".join(labels).replace(",", ".") + "\n" + "0,5;" * 9)).axis[-1] == 1030
    with pytest.warns(UserWarning, match="leaps from 990 to 1"):
        read_dataset(csv(";".join(labels).replace(",0", ".") + "\n" + "0,5;" * 9))


def test_a_target_among_the_rows_shows_that_samples_are_columns(saved):
    assert_clean(saved(SIDEWAYS))


def test_options_pick_targets_channels_and_test_rows(saved):
    dataset = read_dataset(
        saved(CLEAN),
        ["protein", "fat"],
        test="variety=PLAIN",
        axis_range=[(905, 900), (920, 940)],
        ignore="930",
        unit="nm",
    )
    assert (dataset.y[0].tolist(), dataset.target_names, dataset.unit) == ([11, 3.5], ["protein", "fat"], "nm")
    assert (dataset.axis.tolist(), dataset.test.tolist()) == ([900, 920, 940], [False, False, False, True])


def test_classes_are_text_or_declared(saved):
    path = saved(CLEAN.replace("plain", "None").replace("Müller", "NA"))
    assert read_dataset(path, "variety").y.tolist() == ["Café", None, "Café", "None"]
    numbered = read_dataset(path, "protein", classes=True)
    assert (numbered.classes, numbered.y.dtype.kind, numbered.y.tolist()) == (True, "i", [11, 12, 13, 14])
    assert read_dataset(saved(CLEAN.replace("plain", "CAFÉ")), "variety").y[3] == "Café"


def test_labels_keep_their_digits(csv):
    dataset = read_dataset(csv("id,plot,900,910\n007,1.1,1,2\n7,1.10,3,4\n"), "plot", "plot", classes=True)
    assert list(dataset.y) == ["1.1", "1.10"]
    assert (list(dataset.ids), list(dataset.groups)) == (["007", "7"], ["1.1", "1.10"])


def test_repeated_ids_stay_as_they_are(csv):
    path = csv(CLEAN.replace("S2", "S1"))
    assert list(read_dataset(path, "fat").ids) == ["S1", "S1", "S3", "S4"]
    assert list(read_dataset(path, "fat", "id").groups) == ["S1", "S1", "S3", "S4"]


def named(csv, header):
    values = np.random.default_rng(0).uniform(size=(5, header.count(",") + 1)).round(4)
    return csv(header + "\n" + "".join(",".join(map(str, row)) + "\n" for row in values))


@pytest.mark.parametrize(
    ("header", "features", "warning"),
    [
        ("plot_id,y,lat,fold,red_1,red_2,red_3,B2,B3,B8A", "red_1,red_2,red_3,B2,B3,B8A", None),
        ("y,a_2019,a_2020,a_2021,b_2019,b_2020,b_2021", "a_2019,a_2020,a_2021,b_2019,b_2020,b_2021", None),
        ("y,protein,V1,V2,V3", "V1,V2,V3", "without 'protein'"),
        ("y,bio_1,bio_2,bio_3,elev", "bio_1,bio_2,bio_3,elev", "taken for features"),
        ("y,height,n_t1,n_t2,n_t3", "n_t1,n_t2,n_t3", "without 'height'"),
        ("SampleID,y,red,nir", "red,nir", "taken for features: 'red' and 'nir'"),
    ],
)
def test_named_features_leave_out_bookkeeping_and_say_what_is_in_doubt(csv, header, features, warning):
    with warnings.catch_warnings(record=True, action="always") as caught:
        dataset = read_dataset(named(csv, header), "y")
    assert (dataset.feature_names, dataset.axis) == (features.split(","), None)
    assert [warning in str(item.message) for item in caught] == ([True] if warning else [])


def test_no_pattern_lets_the_target_id_or_group_in(csv):
    assert read_dataset(named(csv, "id,y,g,red,lat"), "y", "g", features="*").feature_names == ["red", "lat"]


def test_a_table_may_lack_values(csv):
    assert np.isnan(read_table(csv(CLEAN.replace("0.13", "NA"))).X).sum() == 1


SPECTRA = each_line(lambda line: ",".join(line.split(",")[:1] + line.split(",")[4:]))
LAB = "Sample,variety,fat\nS4,plain,1.5\nS9,other,9\ns2,Müller,4.25\nS1,Café,3.5\nS3,Café,\nS1,Café,3.5\n"


def test_targets_are_joined_by_id_from_a_file_or_a_sheet(csv, tmp_path):
    assert_clean(csv(SPECTRA), targets_from=csv("Lab:,North\nDate:,today\n\n" + LAB, "lab.csv"))
    assert_clean(workbook(tmp_path / "a.xlsx", notes="Read me", lab=LAB, empty="", nir=SPECTRA))
    assert_clean(csv(SPECTRA), targets_from=workbook(tmp_path / "c.xlsx", notes="Read me", lab=LAB))
    twice = workbook(tmp_path / "b.xlsx", nir=SPECTRA, old=LAB.replace("3.5", "0"), new=LAB, mir=SPECTRA)
    for settled, message in [({}, "Set `table`"), ({"table": "NIR"}, "Set `targets_from`")]:
        with pytest.raises(ValueError, match=message):
            read_dataset(twice, "fat", **settled)
    assert_clean(twice, table="nir", targets_from="new")


def test_ids_that_a_spreadsheet_made_numbers_still_match(csv, tmp_path):
    lab = workbook(tmp_path / "lab.xlsx", lab="id,fat\n8,2\n7,1\n")
    assert read_dataset(csv("id,900,910\n007,1,2\n008,3,4\n"), targets_from=lab).y.tolist() == [1, 2]


@pytest.mark.parametrize(
    ("lab", "expectation"),
    [
        (LAB + "S4,plain,2\n", pytest.raises(ValueError, match="rows that differ for the id 'S4'")),
        ("id,fat\nA,1\nB,2\nC,3\nD,4\n", pytest.raises(ValueError, match="No id .* Set `id_column`")),
        ("fat,ash\n1,2\n", pytest.raises(ValueError, match="1 rows for the 4 spectra")),
        ("id,fat\nS1,1\nS2,2\n", pytest.warns(UserWarning, match="no row for 'S3' and 'S4'")),
        ("fat\n1\n2\n3\n4\n", pytest.warns(UserWarning, match="row by row")),
    ],
)
def test_a_doubtful_join_is_never_silent(csv, lab, expectation):
    with expectation:
        read_dataset(csv(SPECTRA), "fat", targets_from=csv(lab, "lab.csv"))


def test_huge_text_is_refused_unread(csv):
    path = csv("1," * 500_000)
    with path.open("r+b") as file:
        file.truncate(1_200_000_000)  # without writing it, on most file systems
    with pytest.raises(ValueError, match="limit is 500,000,000"):
        read_dataset(path)
    path.unlink()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (",".join(map(str, range(400, 3400))) + "\n" + ",".join("1" * 3000) + "\n" + "1,\n" * 30_000, "1 in 20"),
        ("1," * 200_001, "200,000 columns"),
        ("x" * 10_000_001, "10,000,000 characters"),
    ],
    ids=["empty", "wide", "long"],
)
def test_text_past_a_limit_is_refused(csv, text, message):
    with pytest.raises(ValueError, match=message):
        read_dataset(csv(text), header=1)


def test_padding_with_empty_cells_changes_nothing(csv):
    assert_clean(csv(each_line(lambda line: line + "," * 16_000) + ("," * 16_000 + "\n") * 500))


@pytest.mark.parametrize(("cell", "place"), [("XFD1000000", "row 1000000"), ("C1048576", "row 1048576")])
def test_a_stray_cell_far_from_the_table_is_left_out_aloud(tmp_path, cell, place):
    book = openpyxl.load_workbook(workbook(tmp_path / "a.xlsx", data="Title\n\n\n\n" + CLEAN))
    book.active[cell] = 1
    book.save(tmp_path / "a.xlsx")
    with pytest.warns(UserWarning, match=f"{place} .*left out"):
        assert_clean(tmp_path / "a.xlsx", header=5)


def test_workbooks_that_would_exhaust_the_memory_are_refused(tmp_path):
    path = workbook(tmp_path / "a.xlsx", data=CLEAN)
    book = openpyxl.load_workbook(path)
    for place in range(20, 1600, 2):
        book.active.cell(place, place, 1)
    book.save(tmp_path / "diagonal.xlsx")
    with pytest.raises(ValueError, match="fewer than 1 in 20"):
        read_dataset(tmp_path / "diagonal.xlsx")
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", bytes(101_000_000))
    with pytest.raises(ValueError, match="unpacks to"):
        read_dataset(path)


@given(
    shape=st.tuples(st.integers(2, 30), st.integers(2, 30)),
    dialect=st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", ","), ("\t", "."), (" ", ".")]),
    scale=st.sampled_from([1e-7, 1, 1e5]),
    step=st.sampled_from([-3.86, 1, 2]),
    index=st.booleans(),
)
def test_what_pandas_writes_comes_back(tmp_path_factory, shape, dialect, scale, step, index):
    values = np.random.default_rng(0).normal(size=shape) * scale
    frame = pd.DataFrame(values, columns=1000 + step * np.arange(shape[1])).assign(y=np.arange(shape[0]) / 7)
    frame.to_csv(path := tmp_path_factory.mktemp("t") / "a.csv", sep=dialect[0], decimal=dialect[1], index=index)
    dataset = read_dataset(path, "y")
    np.testing.assert_array_equal(np.column_stack([dataset.X, dataset.y]), frame)
    np.testing.assert_allclose(dataset.axis, frame.columns[:-1].astype(float))


def test_rows_with_empty_cells_at_the_top_are_no_remarks_above_a_spectrum(tmp_path):
    rows = [f"{400 + row},{row / 100 if row > 60 else ''},{row / 50 if row > 300 else ''}" for row in range(340)]
    (tmp_path / "curves.csv").write_text("\n".join(["nm,blue,red", *rows]))
    table = read_table(tmp_path / "curves.csv", features="*", samples_in="rows")
    assert (list(table.labels), table.X.shape) == (["nm", "blue", "red"], (340, 3))
