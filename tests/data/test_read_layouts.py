"""Rows that are no samples, joins, columns without a label and exports of one spectrum."""

import re

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from bandpick import load_tecator, read_dataset
from bandpick.cli._main import main
from bandpick.data import overview, read_table

pytestmark = pytest.mark.filterwarnings("error")

AXIS = list(range(1000, 1200, 20))
TABLE = pd.DataFrame(
    np.random.default_rng(0).uniform(0.3, 0.7, (12, 11)).round(4),
    index=pd.Index([f"S{number}" for number in range(1, 13)], name="sample"),
    columns=["fat", *AXIS],
)
TEXT = TABLE.to_csv(lineterminator="\n")
HEADER, BODY = TEXT.split("\n", 1)


@pytest.fixture
def csv(tmp_path):
    def write(text, name="a.csv"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write


def line(*cells):
    return ",".join(map(str, cells)) + "\n"


def assert_known(dataset, expected=TABLE):
    np.testing.assert_array_equal(np.column_stack([dataset.y, dataset.X]), expected)
    assert dataset.axis.tolist() == AXIS


def with_scan_means(name):
    parts = [TABLE.iloc[start : start + 3] for start in range(0, 12, 3)]
    return pd.concat(pd.concat([part, part.mean().to_frame(name).T]) for part in parts)


SUMMARISED = {
    "describe": pd.concat([TABLE, TABLE.describe()]),
    "foreign names": pd.concat([TABLE, TABLE.agg(["std", "skew", "mean"]).set_axis(["odch.", "skośność", "średnia"])]),
    "without a word": pd.concat([TABLE, TABLE.agg(["mean", "sem"]).set_axis(["?", "?"]).round(5)]),
    "under a title": pd.concat(
        [TABLE, pd.DataFrame(np.nan, ["Bilan"], TABLE.columns), TABLE.mean().to_frame("moy.").T]
    ),
    "on top": pd.concat([TABLE.agg(["sum", "var"]).set_axis(["suma", "wariancja"]), TABLE]),
    "limits": pd.concat(
        [TABLE, pd.DataFrame([TABLE.mean() + times * TABLE.std() for times in (0, 2, -2)], ["Mittel", "OG", "UG"])]
    ),
    "of two halves": pd.concat([TABLE, pd.DataFrame([TABLE[:5].mean(), TABLE[5:].mean()], ["Ø Kuh", "Ø Ziege"])]),
    "percentiles": pd.concat([TABLE, TABLE.quantile([0.05, 0.5, 0.95]).set_axis(["P5", "P50", "P95"]).round(4)]),
    "percentages": pd.concat([TABLE, TABLE.quantile([0.025, 0.975]).set_axis(["2.5 %", "97.5 %"])]),
    "percentiles by another formula": pd.concat(
        [TABLE, TABLE.quantile([0.1, 0.9], interpolation="midpoint").set_axis(["10th percentile", "90th percentile"])]
    ),
    "one limit": pd.concat([TABLE, (TABLE.mean() + 3 * TABLE.std()).to_frame("UCL").T.round(3)]),
    "a relative deviation": pd.concat([TABLE, (100 * TABLE.std() / TABLE.mean()).to_frame("VK").T.round(1)]),
    "subtotals": with_scan_means("gemiddelde"),
    "subtotals and a total": pd.concat([with_scan_means("avg"), TABLE.mean().to_frame("all").T]),
}


@pytest.mark.parametrize("transpose", [False, True])
@pytest.mark.parametrize("kind", SUMMARISED)
def test_statistics_of_the_samples_are_left_out_whatever_their_name(csv, kind, transpose):
    frame = SUMMARISED[kind]
    path = csv(frame.T.to_csv(index_label="nm") if transpose else frame.to_csv(index_label="sample"))
    with pytest.warns(UserWarning, match="summarises other samples.*`all_rows`"):
        dataset = read_dataset(path, "fat")
    assert_known(dataset)
    assert "summarises" in dataset.notes[0]
    assert len(read_table(path, all_rows=True).X) == len(frame)


@pytest.mark.parametrize(
    "values",
    [
        np.outer(np.arange(1, 13), TABLE.iloc[0]),  # the sixth is the sum of the first three
        np.outer([1, 3, 2, 5, 9, 7, 4, 8, 12, 10, 11, 12], TABLE.iloc[0]),  # the last is a copy of the highest
        np.random.default_rng(1).integers(0, 3, (12, 11)),
        np.ones((12, 11)),
    ],
)
def test_samples_that_happen_to_equal_a_statistic_are_kept(csv, values):
    assert_known(
        read_dataset(csv(pd.DataFrame(values, TABLE.index, TABLE.columns).to_csv()), "fat", classes=False), values
    )


def test_the_means_of_classes_are_left_out(csv):
    frame = TABLE.assign(kind=["cow", "goat", "ewe"] * 4)
    means = frame.groupby("kind").mean().rename(index="śr. {}".format).round(5)
    with pytest.warns(UserWarning, match="row 14 .*along with 15 .*16"):
        assert_known(read_dataset(csv(pd.concat([frame, means]).to_csv(index_label="sample")), "fat"))


@pytest.mark.parametrize("transpose", [False, True])
@pytest.mark.parametrize("values", [TABLE.mean(), TABLE.max(), 1000 + 5 * np.arange(11)], ids=["mean", "max", "line"])
def test_a_row_that_is_named_like_a_sample_is_never_left_out(csv, values, transpose):
    frame = pd.concat([TABLE, pd.DataFrame([list(values)], ["S13"], TABLE.columns)]).round(4)
    assert_known(read_dataset(csv(frame.T.to_csv(index_label="nm") if transpose else frame.to_csv()), "fat"), frame)


FRUITS = "apple pear plum fig lime date kiwi quince melon grape peach cherry".split()  # noqa: SIM905


def test_statistics_are_found_below_samples_without_numbers(csv):
    below = TABLE.agg(["mean", "std"]).set_axis(["keskiarvo", "hajonta"]).round(4)
    with pytest.warns(UserWarning, match="row 14 .*along with 15"):
        assert_known(read_dataset(csv(pd.concat([TABLE.set_axis(FRUITS), below]).to_csv()), "fat"))


@pytest.mark.parametrize("names", [FRUITS[:6], [f"mix{number}" for number in range(6)]])
def test_the_centre_of_a_design_without_noise_is_a_sample(csv, names):
    shares = np.array([*np.eye(3), *(1 - np.eye(3)) / 2, [1 / 3] * 3])
    frame = pd.DataFrame(shares @ TABLE[:3].to_numpy(), [*names, "centre"], TABLE.columns).round(4)
    assert_known(read_dataset(csv(frame.to_csv()), "fat"), frame)


@pytest.mark.parametrize("digits", [2, 3, 5])
def test_coarse_rounding_makes_no_sample_a_statistic(csv, digits):
    meat = load_tecator("fat").X[:, ::4] / 8
    for start in range(0, 96, 12):
        frame = pd.DataFrame(meat[start : start + 12], FRUITS, range(850, 1050, 8)).round(digits)
        assert len(read_dataset(csv(frame.to_csv())).X) == 12


def test_a_class_may_be_called_average(csv):
    frame = TABLE.set_axis(pd.Index(["good", "average", "poor"] * 4, name="grade"))
    assert read_dataset(csv(frame.to_csv()), "grade").y.tolist() == frame.index.tolist()


LEVELS = np.array([9, 2, 14, 5, 0, 21, 7, 17, 3, 12, 26])
SMOOTH = pd.DataFrame(  # like real spectra, nearly one curve at different heights
    np.column_stack([TABLE.fat[:11], 0.3 + LEVELS[:, None] / 100 + np.arange(10) ** 2 / 700]).round(2),
    TABLE.index[:11],
    TABLE.columns,
)


@pytest.mark.parametrize(
    "further",
    [
        {"blank": [0] * 11},
        {"control": SMOOTH.loc["S6"].tolist()},
        {"check": [0.99, *SMOOTH.mean()[1:].round(2)]},
        {"val1": SMOOTH.loc["S2"] + 0.01, "val2": SMOOTH.loc["S6"] + 0.03, "val3": SMOOTH.mean().round(2)},
    ],
    ids=["a blank", "a repeat of the highest", "a typical sample", "a second series"],
)
def test_real_samples_with_other_labels_are_kept(csv, further):
    frame = pd.concat([SMOOTH, pd.DataFrame(list(map(list, further.values())), list(further), SMOOTH.columns)]).round(2)
    assert_known(read_dataset(csv(frame.to_csv(index_label="sample")), "fat"), frame)


@pytest.mark.parametrize("footer", ["\nExportiert am 3.4.2024\nBediener,Anna\n", "Instrument:,NIRS 6500\n"])
def test_settings_below_the_table_are_no_samples(csv, footer):
    with pytest.warns(UserWarning, match="is no sample"):
        assert_known(read_dataset(csv(TEXT + footer), "fat"))


def test_the_title_of_a_second_table_is_refused(csv):
    with pytest.raises(ValueError, match="row 15, .* has no value"):
        read_dataset(csv(TEXT + "\nSmoothed\n" + BODY.replace("S", "T")), "fat")


@pytest.mark.parametrize(
    "row",
    [
        line("x", "", *(f"{1e7 / position:.2E}" for position in AXIS)),
        line("x", "", *(position / 1000 for position in AXIS)),
        line("Pixel", "", *range(17, 47, 3)),
        line("", "", *range(10)),
        line("FWHM (nm)", "", *[10] * 10),
        line("Messzeit", "", *[250] * 10),
    ],
)
def test_a_second_axis_is_no_sample(csv, row):
    with pytest.warns(UserWarning, match="row 2 .*holds a second axis"):
        assert_known(read_dataset(csv(f"{HEADER}\n{row}{BODY}"), "fat"))


def test_the_header_may_be_either_axis_but_not_the_numbers_of_the_channels(csv):
    wavenumbers = line("cm-1", "", *(round(1e7 / position) for position in AXIS))
    dataset = read_dataset(csv(f"{HEADER.replace('sample', 'nm')}\n{wavenumbers}{BODY}"), "fat", header=2)
    assert (dataset.axis[0], dataset.unit, dataset.y[0]) == (10_000, "cm-1", TABLE.iloc[0, 0])
    assert_known(read_dataset(csv(line("sample", "fat", *range(10)) + line("", "", *AXIS) + BODY), "fat"))
    assert_known(read_dataset(csv(line("", "", *(round(1e7 / position) for position in AXIS)) + TEXT), "fat"))


def test_rows_of_types_and_roles_are_skipped(csv):
    lead = line("string", *["continuous"] * 11) + line("meta", "class", *[""] * 10)
    assert_known(read_dataset(csv(f"{HEADER}\n{lead}{BODY}"), "fat"))


def test_files_joined_end_to_end_are_one_table(csv):
    with pytest.warns(UserWarning, match="row 14 .*repeats the header"):
        assert_known(read_dataset(csv(TEXT + TEXT.replace("S", "T")), "fat"), pd.concat([TABLE] * 2))


@pytest.mark.parametrize(
    "second",
    [
        line("plum", "Fat", *range(1005, 1200, 30)),
        line("plum", "", *range(400, 700, 20)),
        line("plum", "fat", *(f"{position + 5} nm" for position in AXIS)),
        line("plum", "fat", "red", "green", "blue"),
    ],
)
@pytest.mark.parametrize("gap", ["", "\nPlums\n"])
def test_a_second_table_is_refused_by_its_row(csv, gap, second):
    below = "".join(line(name, *[0.5] * second.count(",")) for name in ("P1", "P2", "P3"))
    with pytest.raises(ValueError, match=f"several tables: row {14 + gap.count(chr(10))} "):
        read_dataset(csv(TEXT + gap + second + below), "fat")


def test_a_second_table_of_samples_in_columns_is_refused(csv):
    first, second = TABLE[AXIS].T, TABLE[AXIS].T.set_axis(range(2000, 2200, 20)).rename(columns=str.lower)
    with pytest.raises(ValueError, match="several tables: .* row 13"):
        read_dataset(csv(first.to_csv(index_label="nm") + "\n" + second.to_csv(index_label="Wavelength")))


def test_each_spectrum_may_have_its_own_copy_of_the_axis(csv):
    text = line("nm", "A", "nm", "B") + "".join(line(x, TABLE[x].S1, x, TABLE[x].S2) for x in AXIS)
    assert read_dataset(csv(text)).X.tolist() == TABLE[AXIS][:2].to_numpy().tolist()


@pytest.mark.parametrize("mark", [" ", "\N{NO-BREAK SPACE}", "\N{NARROW NO-BREAK SPACE}", "'"])
def test_labels_may_separate_their_thousands(csv, mark):
    header = line("sample", "fat", *(f"{position:,} nm".replace(",", mark) for position in AXIS))
    assert_known(read_dataset(csv(header + BODY), "fat"))


@pytest.mark.parametrize(
    "cells", ["<LOD,1.5,<LOD,<LOD", "n.d.,n.d.,12,n.d.", "niet,2.5,niet,niet", "<0.1,<0.1,<0.1,7", "neg,3,neg,5,neg"]
)
def test_a_target_of_mostly_text_is_not_taken_for_classes(csv, cells):
    path = csv("y,900,910\n" + "".join(line(cell, row, 1) for row, cell in enumerate(cells.split(","))))
    with pytest.raises(ValueError, match="set `classes`"):
        read_dataset(path, "y")
    assert read_dataset(path, "y", classes=True).y.tolist() == cells.split(",")


def test_classes_of_numbers_and_one_text_are_pointed_out(csv):
    path = csv("y,900,910\n" + "".join(line(cell, row, 1) for row, cell in enumerate(["u.B."] * 5 + [1, 2] * 2)))
    with pytest.warns(UserWarning, match="the text 'u.B.', and was read as classes"):
        assert read_dataset(path, "y").classes


def test_a_column_without_a_label_goes_by_its_number(csv):
    first, last = TABLE.to_csv(index=False).replace("fat", ""), TABLE[[*AXIS, "fat"]].to_csv().replace("fat", "")
    dataset = read_dataset(csv(first), "column_1")
    assert (dataset.ids, dataset.target_names) == (None, ["column_1"])
    assert_known(dataset)
    with pytest.raises(ValueError, match="ask for it as 'column_12'"):
        read_dataset(csv(last))
    assert_known(read_dataset(csv(last), "column_12"))


def test_the_titles_of_columns_may_be_the_classes(csv):
    path = csv(TABLE[AXIS].set_axis(["pure", "blend"] * 6).T.to_csv(index_label="Wavenumber"))
    with pytest.raises(ValueError, match="named columns are 'id'"):
        read_dataset(path, "class")
    assert read_dataset(path, "id").y.tolist() == ["pure", "blend"] * 6


def test_control_characters_become_text(csv):
    dataset = read_dataset(csv("id,\x1b[2Jy,900,910\n\x1b[31ma\x07,\x9bx,1,2\nb\u202e,z,4,3\n"), r"\x1b[2Jy")
    assert (dataset.ids.tolist(), dataset.y[0]) == ([r"\x1b[31ma\x07", r"b\u202e"], r"\x9bx")


def numbered(frame, number, name):
    return frame.rename_axis(name).reset_index().set_axis(range(1, len(frame) + 1)).to_csv(index_label=number)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [(("No", "Code"), ("No", "Code")), (("id", "name"), ("#", "Sample")), (("", "Code"), ("Nr", "Code"))],
)
def test_names_of_samples_come_before_running_numbers_in_a_join(csv, ours, theirs):
    lab = csv(numbered(TABLE[["fat"]][::-1], *theirs), "lab.csv")
    assert_known(read_dataset(csv(numbered(TABLE[AXIS], *ours)), "fat", targets_from=lab))


def test_dates_that_both_tables_have_do_not_identify_samples(csv):
    dates = [f"2024-03-{day:02}" for day in range(1, 13)]
    spectra, lab = (
        numbered(TABLE[AXIS].set_axis(dates), "id", "day"),
        numbered(TABLE[["fat"]].set_axis(dates[::-1]), "id", "day"),
    )
    assert_known(read_dataset(csv(spectra), "fat", targets_from=csv(lab, "lab.csv")))


def test_two_columns_that_pair_the_rows_differently_are_both_named(csv):
    spectra, lab = csv(numbered(TABLE[AXIS], "No", "Jar")), csv(numbered(TABLE[["fat"]][::-1], "No", "Jar"), "lab.csv")
    with pytest.raises(ValueError, match="by 'No' and by 'Jar' pairs different rows"):
        read_dataset(spectra, "fat", targets_from=lab)
    assert_known(read_dataset(spectra, "fat", targets_from=lab, id_column="Jar"))
    assert read_dataset(spectra, "fat", targets_from=lab, id_column="No").y[0] == TABLE.fat.iloc[-1]


COUNT, CODES = np.arange(1, 13), np.array([5120, 5007, 5893, 5411, 5002, 5760, 5333, 5214, 5599, 5048, 5671, 5900])


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"ID": COUNT + 100, "Label": TABLE.index}, {"ID": COUNT + 100, "Label": TABLE.index[::-1]}),
        (
            {"Pos": [f"A{n}" for n in COUNT], "Tag": TABLE.index},
            {"Pos": [f"A{n}" for n in COUNT], "Tag": TABLE.index[::-1]},
        ),
        ({"No": COUNT, "LIMS": CODES}, {"No": COUNT, "Labor": CODES[::-1]}),
        ({"No": COUNT, "Jar": COUNT}, {"No": COUNT, "Jar": COUNT[::-1]}),
    ],
)
def test_no_other_kind_of_running_number_reverses_the_targets(csv, ours, theirs):
    spectra = pd.concat([pd.DataFrame(ours), TABLE[AXIS].reset_index(drop=True)], axis=1).to_csv(index=False)
    lab = pd.DataFrame(theirs | {"fat": TABLE.fat.to_numpy()[::-1]}).to_csv(index=False)
    with pytest.raises(ValueError, match="pairs different rows"):
        read_dataset(csv(spectra), "fat", targets_from=csv(lab, "lab.csv"))


def test_falling_ids_beside_the_target_are_no_axis(csv):
    frame = TABLE.set_axis(pd.Index(COUNT, name="id"))
    assert_known(read_dataset(csv(frame[AXIS].to_csv()), "fat", targets_from=csv(frame.fat[::-1].to_csv(), "lab.csv")))


POSITIONS, SPECTRUM = 500 + 1.5 * np.arange(14), np.random.default_rng(2).uniform(size=14).round(3)
EXPORTS = {
    "remarks with values": ("#Acq. time (s)=\t1\n#Range=\tOff\n#Acquired=\t21.06.2019 15:08\n", "{}\t{}\n", ""),
    "one remark": ("#Laser=\t532\n", "{}\t{}\n", ""),
    "remarks with spaces": ("# made on 3 May 2024, at 10 15\n# gain 2\n", "{} {}\n", ""),
    "titles as a remark": ("#Wave\t\t#Intensity\n", "{}\t{}\n", ""),
    "markers": ("Date: today\nPixels: 14\n>>>>>Begin<<<<<\n", "{}\t{}\n", ">>>>>End<<<<<\n"),
    "settings on both sides": ("TITLE,a\nNPOINTS,14\nXYDATA\n", "{},{}\n", "\n[Comments]\nUser,Ann,Lab 2\nSpeed,100\n"),
    "settings without marks": ("Device,Foss\nOperator,Ann\n", "{},{}\n", ""),
    "unknown titles": ("onda;valore\n", "{};{}\n", ""),
    "an uncertainty": ("wavelength,reflectance,std_dev\n", "{},{},0.01\n", ""),
    "in German": ("Wellenlänge;Dunkel;Referenz;Probe;Reflexion\n", "{};11;2000;950;{}\n", ""),
    "dark and reference": (
        "\nIntegration time [ms]: 6.00\nWave   ;Sample   ;Dark     ;Reference;Reflectance\n"
        "[nm]   ;[counts] ;[counts] ;[counts] ;[%]\n\n",
        " {};  950.0;  11.0; 2000.0;{}\n",
        "",
    ),
    "raw readings under any name": ("nm,I0,Échantillon brut,Réflectance (%)\n", "{},5000,2300,{}\n", ""),
    "a second axis": ("Wavelength,Wavenumber (cm-1),Intensity\n", "{0},1{0},{1}\n", ""),
    "wider settings below": ("Longitud de onda,Valor\n", "{},{}\n", "\nTerms:,1.5,2.5,3.5,4.5,5.5\nGain:,16\n"),
    "a log of numbers below": ("Wavelength,Abs\n", "{},{}\n", "\nLog\n" + "09:10:11,lamp,1,27.5,41.2\n" * 12),
    "counts only": ("Wave ;Sample ;Dark ;Reference;Scope\n[nm] ;[counts] ;[counts] ;[counts]\n\n", "{};{};0;0\n", ""),
}


@pytest.mark.parametrize("kind", EXPORTS)
def test_an_export_of_one_spectrum_is_one_sample_and_a_folder_of_them_is_a_table(csv, kind):
    top, row, bottom = EXPORTS[kind]
    for name, values in {"a": SPECTRUM, "b": SPECTRUM[::-1]}.items():
        path = csv(top + "".join(map(row.format, POSITIONS, values)) + bottom, f"scans/{name}.txt")
    dataset = read_dataset(path.parent)
    assert (dataset.X.tolist(), dataset.ids.tolist()) == ([list(SPECTRUM), list(SPECTRUM[::-1])], ["a", "b"])
    assert dataset.axis.tolist() == list(POSITIONS)
    assert dataset.unit == ("nm" if "[nm]" in top or top.startswith("nm,") else None)


def test_another_column_of_an_export_can_be_chosen(csv):
    top, row, _ = EXPORTS["dark and reference"]
    path = csv(top + "".join(map(row.format, POSITIONS, SPECTRUM)))
    assert read_dataset(path, value_column="dark").X.tolist() == [[11] * 14]
    assert len(read_dataset(path, samples_in="columns").X) == 4


def test_two_forms_of_one_spectrum_are_not_two_samples(csv):
    for name in "ab":
        path = csv("nm,Absorbance,%T\n" + "".join(map("{},{},50\n".format, POSITIONS, SPECTRUM)), f"scans/{name}.csv")
    for source in (path, path.parent):
        with pytest.raises(ValueError, match="'Absorbance' and '%T'. Set `value_column`"):
            read_dataset(source)
    assert read_dataset(path.parent, value_column="absorbance").X.tolist() == [list(SPECTRUM)] * 2


def test_settings_may_stand_beside_the_spectrum(csv):
    rows = [line(x, y, *(["", "gain", 16] if x < 503 else [])) for x, y in zip(POSITIONS, SPECTRUM, strict=True)]
    assert read_dataset(csv("nm,Abs,,Setting,Value\n" + "".join(rows))).X.tolist() == [list(SPECTRUM)]


def test_spaces_may_separate_whole_positions_from_decimal_commas(csv):
    text = "".join(f"{400 + 2 * n} {y}\n".replace(".", ",") for n, y in enumerate(SPECTRUM))
    assert read_dataset(csv(text)).X.tolist() == [list(SPECTRUM)]


@pytest.mark.parametrize("header", ["Wavelength 1,a,Wavelength 2,b", "nm,a,nm.1,b", "Wavelength,a,x,b"])
def test_a_further_axis_is_no_sample_whatever_its_title(csv, header):
    text = header + "\n" + "".join(line(x, TABLE[x].S1, x + 0.1, TABLE[x].S2) for x in AXIS)
    assert read_dataset(csv(text)).X.tolist() == TABLE[AXIS][:2].to_numpy().tolist()


@pytest.mark.parametrize(
    ("first", "second", "choice"),
    [("{}_refl", "{}_raw", {"features": "*_refl"}), ("{}", "{}.1", {"ignore": "*.1"})],
)
def test_two_blocks_side_by_side_are_not_one_spectrum(csv, first, second, choice):
    blocks = [TABLE[AXIS].rename(columns=form.format) for form in (first, second)]
    path = csv(pd.concat([TABLE.fat, *blocks], axis=1).to_csv())
    with pytest.raises(ValueError, match="`features`"):
        read_dataset(path, "fat")
    assert_known(read_dataset(path, "fat", **choice))


def test_a_dark_reading_among_unknown_columns_is_pointed_out(csv):
    with pytest.warns(UserWarning, match="read as a sample, 'Dark' too"):
        read_dataset(
            csv("nm,Dark,Scan #1,Corrected #1\n" + "".join(map("{0},9,{1},{1}\n".format, POSITIONS, SPECTRUM)))
        )


def test_each_decision_names_the_option_that_overrides_it(csv):
    decisions = overview(read_table(csv("Title\n" + TEXT.replace(",", ";").replace(".", ",")), "fat"))["decisions"]
    texts = {decision["option"]: decision["text"] for decision in decisions}
    expected = {
        "separator": "semicolons",
        "decimal": "comma",
        "header": "row 2",
        "samples_in": "a row",
        "id_column": "'sample'",
    }
    assert {option: part for option, part in expected.items() if part in texts[option]} == expected


def test_inspect_prints_the_flags_and_the_suspect_cells(csv):
    shown = CliRunner().invoke(main, ["inspect", str(csv(TEXT.replace(str(TABLE.iloc[4, 5]), "-9999")))]).stdout
    assert re.search(r"--header +The header is in row 1", shown)
    assert re.search(r"-9999 was taken as a mark", shown)


def test_a_scene_and_a_table_refuse_each_other_s_options(csv):
    cube = csv("ENVI\nsamples = 2\nlines = 2\nbands = 3\n", "cube.hdr")
    for path, options, message in [
        (cube, {"header": 0, "labels": cube}, "Only a table takes `header`"),
        (csv(TEXT), {"block": 3}, "Only a scene takes `block`"),
        ([csv(TEXT)], {}, "Only rasters can be given as a list"),
    ]:
        with pytest.raises(ValueError, match=message):
            read_dataset(path, **options)
    pytest.importorskip("rasterio")
    with pytest.raises(ValueError, match="is a scene. Set `labels`"):
        read_dataset(cube)


@pytest.mark.parametrize(("prefix", "units"), [("Var", ""), ("", ""), ("Var", line("", "%", *["a.u."] * 10))])
def test_names_above_the_axis_need_not_be_numbers_from_one(csv, prefix, units):
    names = line("leaf", "fat", *(f"{prefix}{number}" for number in range(2, 12))) + units
    assert_known(read_dataset(csv(names + line("shift", "NaN", *AXIS) + BODY), "fat"))


def test_points_in_the_header_separate_thousands_above_decimal_commas(csv):
    header = ";".join(["sample", "fat", *(f"{position / 1000:.3f}" for position in AXIS)])
    assert_known(read_dataset(csv(f"{header}\n{BODY.replace(',', ';').replace('.', ',')}"), "fat"))


@pytest.mark.parametrize("form", ["band {} ({} Nanometers)", "b{}_{}nm", "{1} nm (band {0})", "Канал {}: {} нм"])
def test_a_numbered_band_may_state_its_wavelength(csv, form):
    labels = (form.format(number, position) for number, position in enumerate(AXIS, 1))
    assert_known(dataset := read_dataset(csv(line("sample", "fat", *labels) + BODY), "fat"))
    assert dataset.unit == "nm"


def test_pairs_of_columns_on_different_axes_are_resampled_on_request(csv):
    rows = (line(x, x - 1000, x + 30, 2 * (x - 970)) for x in AXIS)
    path = csv("a,,b,\nWavelength,Abs,Wavelength,Abs\n" + "".join(rows))
    with pytest.raises(ValueError, match="column 3 has 10 points from 1030.*`resample`"):
        read_dataset(path)
    dataset = read_dataset(path, resample=True)
    assert (dataset.axis.tolist(), dataset.ids.tolist()) == (AXIS[2:], ["a", "b"])
    np.testing.assert_allclose(dataset.X, np.outer([1, 2], dataset.axis - 1000))


def test_a_repeated_position_keeps_both_values(csv):
    positions = [*range(400, 500, 2), 498, *range(502, 600, 2)]
    dataset = read_dataset(csv("".join(line(x, n % 7) for n, x in enumerate(positions))))
    assert (dataset.X.tolist(), dataset.axis[50]) == ([[n % 7 for n in range(100)]], 498.01)


def test_settings_alone_are_no_table(csv):
    with pytest.raises(ValueError, match="only settings"):
        read_dataset(csv("Stage:\nX:,120.5\nY:,340.25\nZ:,0\n"))
