"""A known table in random layouts gives that table or a refusal. Damaged files give a table or a refusal."""

import csv
import io
import warnings
import zipfile

import numpy as np
import openpyxl
import pandas as pd

from bandpick import read_dataset
from bandpick.data import overview, read_table

STATISTICS = {
    "Mean": np.mean,
    "Średnia": np.mean,
    "Écart-type": lambda values, axis: np.std(values, axis, ddof=1),
    "%RSD": lambda values, axis: 100 * np.std(values, axis, ddof=1) / np.mean(values, axis),
    "Highest": np.max,
    "min.": np.min,
    "Mediana": np.median,
    "Anzahl": lambda values, axis: np.full(values.shape[1], len(values)),
}


def known_table(rng):
    """Spectra that are either noise or, like real ones, nearly one curve at different heights."""
    n, p, digits = rng.integers(6, 25), rng.integers(6, 30), rng.integers(3, 7)
    axis = rng.choice([400, 950, 3990]) + rng.choice([1, 2, 7.5, -4]) * np.arange(p)
    curve = rng.choice([np.linspace(0.3, 0.9, p) ** 2, 0.6 + 0.3 * np.sin(np.arange(p) / 3)])
    X = rng.uniform(0.2, 0.9, (n, p)) if rng.random() < 0.5 else curve + rng.normal(0, 0.05, (n, 1))
    X = (X + rng.normal(0, 0.004, (n, p))).round(digits)
    return X, axis, rng.uniform(5, 15, n).round(2), digits


def settings(rng):
    """Names, with or without a colon, and up to three values. There may be a second panel, and an empty row below."""
    colon, names = rng.choice([":", ""]), ["Mode", "Gain", "Start (nm)", "Axis terms", "Serial", "Lamp hours", "Part 1"]
    values = [["Fast"], [16], [900], [1790.5, -0.915, -0.00024], [1234567], ["3/2/24 9:10"], []]
    rows = [[names[n] + colon, *values[n]] for n in rng.permutation(7)[: rng.integers(1, 8)]]
    rows = [row + [""] * (6 - len(row)) + row for row in rows] if rng.random() < 0.3 else rows
    return rows + [[]] * (rng.random() < 0.5)


def log(rng):
    lines = [["Recorded: 2/3/2024 9:10"], ["Changed: 9:09", "Old:1", "New:0"], ["Speed", 600], [], ["End of the log"]]
    return [lines[n] for n in rng.integers(5, size=rng.integers(1, 9))]


def random_rows(rng, X, axis, y, digits):
    def chance(share):
        return rng.random() < share

    def pick(*options):
        return options[rng.integers(len(options))]

    n, p = X.shape
    ids = list(map(pick("S{}", "leaf {}", "{}").format, range(1, n + 1)))
    shape = pick("rows", "rows", "columns", "long")
    form = pick("{:g}", "{:g}", "X{:g}", "{:g} nm")
    labels = [float(position) if form == "{:g}" else form.format(position) for position in axis]
    if shape == "long":
        names = [
            pick("id", "Sample", "specimen"),
            "fat",
            pick("wavelength", "nm", "variable", "onda"),
            pick("value", "A"),
        ]
        body = [[ids[row], y[row], labels[place], X[row, place]] for row in range(n) for place in range(p)]
        body = body if chance(0.5) else [body[row * p + place] for place in range(p) for row in range(n)]
        order = rng.permutation(4)
        rows = [[row[place] for place in order] for row in [names, *body]]
        rows = [[number or "", *row] for number, row in enumerate(rows)] if chance(0.3) else rows
    else:
        values = np.column_stack([y, X])
        body = [[name, *row] for name, row in zip(ids, values, strict=True)]
        chosen = rng.permutation(list(STATISTICS))[: pick(0, 0, 1, 2, 5)]
        summaries = [[name, *STATISTICS[name](values, 0).round(digits + 1)] for name in chosen]
        summaries = [[]] * (bool(summaries) and shape == "rows" and chance(0.3)) + summaries
        body = summaries + body if chance(0.2) else body + summaries
        header = [pick("id", "Sample", "") if shape == "rows" else pick("Wavelength", "wl", "nm"), "fat", *labels]
        extra = [["cm-1", "", *(1e7 / axis).round(1)]] * chance(0.15)
        if shape == "rows":
            extra = [["", "%", *["a.u."] * p]] * chance(0.2) + extra
            body = [*body[:3], header, *body[3:]] if chance(0.1) and not summaries else body
        rows = [header, *extra, *body]
        rows = [row and [row[0], *row[2:], row[1]] for row in rows] if chance(0.4) else rows
        if shape == "columns":
            rows = [list(row) for row in zip(*rows, strict=True)]
        elif chance(0.3):
            rows = [row and [*row, "site" if row == rows[0] else "north"] for row in rows]
    top = pick(
        [], [["Calibration 2024"]], [["Operator:", "Ann"], ["Date:", "3 May"], []], [["# exported"], []], settings(rng)
    )
    rows = (
        top + rows + pick([], [[], ["Checked"]], [["* measured twice, by hand"]], [[], *log(rng)], [[], *settings(rng)])
    )
    return [row and ["", *row] for row in rows] if chance(0.15) else rows


def saved(rng, rows, folder):
    if rng.random() < 0.15:
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append([None if cell == "" else cell for cell in row])
        book.save(folder / "a.xlsx")
        return folder / "a.xlsx"
    separator, decimal = [(",", "."), (";", ","), (";", "."), ("\t", "."), ("\t", ","), ("|", "."), (",", ",")][
        rng.integers(7)
    ]
    width = max(map(len, rows)) * (rng.random() < 0.5)
    texts = [[cell if isinstance(cell, str) else f"{cell:.12g}".replace(".", decimal) for cell in row] for row in rows]
    with (folder / "a.csv").open("w", encoding=rng.choice(["utf-8", "utf-8-sig", "utf-16"]), newline="") as file:
        quoting = csv.QUOTE_ALL if rng.random() < 0.2 else csv.QUOTE_MINIMAL
        writer = csv.writer(file, delimiter=separator, lineterminator=rng.choice(["\n", "\r\n"]), quoting=quoting)
        writer.writerows(row + [""] * (width - len(row)) for row in texts)
    return folder / "a.csv"


def outcome(seed, folder):
    rng = np.random.default_rng(seed)
    X, axis, y, digits = known_table(rng)
    path = saved(rng, random_rows(rng, X, axis, y, digits), folder)
    try:
        with warnings.catch_warnings(action="ignore"):
            dataset = read_dataset(path, "fat")
    except ValueError as error:
        return f"refused: {error}"
    is_same = all(map(np.array_equal, (dataset.X, dataset.axis, dataset.y), (X, axis, y)))
    return "right" if is_same else f"other numbers: {dataset} for {X.shape}"


def test_a_random_layout_gives_the_known_table_or_a_refusal(tmp_path):
    outcomes = {seed: outcome(seed, tmp_path) for seed in range(60)}
    assert {seed: text for seed, text in outcomes.items() if text.startswith("other")} == {}
    assert list(outcomes.values()).count("right") >= 58


def export_outcome(seed, folder):
    """Spectra in columns: one with its raw readings, several with an axis each, or two blocks side by side."""
    rng = np.random.default_rng(seed)
    X, axis, _, _ = known_table(rng)
    kind, title = (
        rng.choice(["one", "pairs", "blocks", "blocks in rows"]),
        rng.choice(["Wavelength (nm)", "WL", "X-Axis"]),
    )
    X, names = X[: 1 if kind == "one" else 3], ["a", "b", "c"]
    counts = (5000 * X).round()
    if kind == "one":
        columns = [[title, *axis], ["Absorbance", *X[0]], ["Reference", *axis * 9], ["Sample", *counts[0]]]
        columns = columns[: rng.choice([2, 4])]
    elif kind == "pairs":
        columns = [column for n in range(3) for column in ([names[n], title, *axis], ["", "Abs", *X[n]])]
    elif kind == "blocks":
        blocks = [[[title, *axis], *([names[n], *block[n]] for n in range(3))] for block in (X, counts)]
        columns = blocks[0] + [[""] * (len(axis) + 1)] * rng.integers(2) + blocks[1]
    else:
        blocks = [("spectrum_", X), (rng.choice(["raw_", "spectrum_"]), counts)]
        columns = [
            ["id", *names],
            *([f"{stem}{x:g}", *block[:, n]] for stem, block in blocks for n, x in enumerate(axis)),
        ]
    rows = (
        settings(rng) * rng.integers(2)
        + list(map(list, zip(*columns, strict=True)))
        + [[], *log(rng)] * rng.integers(2)
    )
    try:
        with warnings.catch_warnings(action="ignore"):
            dataset = read_dataset(saved(rng, rows, folder))
    except ValueError as error:
        return "right" if "blocks" in kind else f"refused: {error}"
    is_same = np.array_equal(dataset.X, X) and np.array_equal(dataset.axis, axis)
    return "right" if is_same and (len(X) == 1 or list(dataset.ids) == names) else f"other numbers: {kind}, {dataset}"


def test_a_random_export_gives_its_spectra_or_a_refusal(tmp_path):
    outcomes = {seed: export_outcome(seed, tmp_path) for seed in range(60)}
    assert {seed: text for seed, text in outcomes.items() if text.startswith("other")} == {}
    assert list(outcomes.values()).count("right") >= 58


PIECES = [
    b'"',
    b",",
    b";",
    b"\n",
    b"\r",
    b"\t",
    b"\0",
    b"\xff",
    b"#",
    b"-",
    b"1e999",
    b"nan",
    b"Mean",
    b"id",
    b" ",
    b"=",
    b"\x1b",
]
OPTIONS = [
    {},
    {},
    {"target": "fat"},
    {"target": "id"},
    {"header": 0},
    {"header": 2},
    {"samples_in": "columns"},
    {"channel_column": "fat"},
    {"separator": "space"},
]


def damaged(rng, data):
    for _ in range(rng.integers(1, 6)):
        start = rng.integers(len(data) + 1)
        stop = start + rng.choice([0, 1, 30, 10_000], p=[0.4, 0.3, 0.2, 0.1])
        piece = PIECES[rng.integers(len(PIECES))] if rng.random() < 0.7 else data[rng.integers(len(data) + 1) :][:80]
        data = data[:start] + piece + data[stop:]
    return data


def read_damaged(seed, folder):
    rng = np.random.default_rng(seed)
    X, axis, y, digits = known_table(rng)
    n, p = rng.integers(2, 9, 2)
    path = saved(rng, random_rows(rng, X[:n, :p], axis[:p], y[:n], digits), folder)
    if path.suffix == ".csv":
        path.write_bytes(damaged(rng, path.read_bytes()))
    else:
        with zipfile.ZipFile(io.BytesIO(path.read_bytes())) as whole, zipfile.ZipFile(path, "w") as archive:
            for name in whole.namelist():
                archive.writestr(name, damaged(rng, whole.read(name)) if "sheet1" in name else whole.read(name))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.simplefilter("ignore", UserWarning)
        try:
            return overview(read_table(path, **OPTIONS[rng.integers(len(OPTIONS))]))["source"]
        except ValueError as error:
            return str(error)


def test_a_damaged_file_gives_a_table_or_a_message_that_names_it(tmp_path):
    answers = {seed: read_damaged(seed, tmp_path) for seed in range(100)}
    assert {seed: text for seed, text in answers.items() if "a.csv" not in text and "a.xlsx" not in text} == {}


def test_text_and_workbook_give_the_same_bits(tmp_path):
    """Python's own parser rounds correctly, and so does that of workbooks."""
    rng = np.random.default_rng(0)
    texts = [[f"{value:.16g}" for value in row] for row in rng.normal(size=(40, 25)) * 10.0 ** rng.integers(-9, 9, 25)]
    frame = pd.DataFrame(texts, columns=range(900, 925))
    frame.to_csv(tmp_path / "a.csv", index=False)
    frame.map(lambda text: text.replace(".", ",")).to_csv(tmp_path / "b.csv", index=False, sep=";")
    frame.map(float).to_excel(tmp_path / "c.xlsx", index=False)
    for name in ("a.csv", "b.csv", "c.xlsx"):
        assert read_dataset(tmp_path / name).X.tolist() == [list(map(float, row)) for row in texts]
