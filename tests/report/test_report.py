import re
from functools import cache
from html import escape, unescape
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scripted import Scripted
from sklearn.metrics import confusion_matrix, recall_score
from synthetic import PLAIN, spectra

from bandpick import SENSORS, Advice, Dataset, recommend
from bandpick.report import render_report

HOSTILE = ["<script>document.title='run'</script>", "$x^$", "=1+1", '"><img src=x>', "_</svg>{{7*7}}"]
AXIS = np.linspace(1890, 1100, 80)
GOOD, POOR = Scripted([20, 55, 0]), Scripted([20, 0, 1])

OLD_PYPARSING_NAMES = r"ignore:'\w+' (argument is )?deprecated:DeprecationWarning"  # matplotlib 3.9 uses them
pytestmark = pytest.mark.filterwarnings("error::UserWarning", "ignore:The benchmark had", OLD_PYPARSING_NAMES)


rendered = cache(render_report)


def study(dataset, methods=None, sizes=(2, 3), **options):
    return recommend(dataset, sizes, methods, **PLAIN | options)


@pytest.fixture(scope="module")
def quantities():
    X, y = spectra()
    ids, test = [*HOSTILE, *map(str, range(5, 60))], np.arange(60) >= 48
    y[3] += 0.6
    X[0, 70:] += 0.5
    labels = {"target_names": HOSTILE[:2], "ids": ids, "batches": np.where(test, "later", HOSTILE[:3] * 20)}
    dataset = Dataset(X, np.c_[y, 3 * y - test], HOSTILE[0], axis=AXIS, unit=HOSTILE[1], test=test, **labels)
    broken = Scripted(fails_at=(2, 3), message=HOSTILE[3])
    return study(dataset, [(GOOD, HOSTILE[4]), (broken, HOSTILE[3])], margin=0.5, exclude=HOSTILE[4])


@pytest.fixture(scope="module")
def classes():
    X, y = spectra(90)
    names = {20: HOSTILE[1], 55: HOSTILE[0], 0: HOSTILE[2]}
    frame = pd.DataFrame(X, columns=[names.get(column, f"f{column}") for column in range(80)])
    return study(Dataset(frame, np.array(HOSTILE[:3])[np.digitize(y, [0.8, 1.2])], HOSTILE[2], test=range(15)), [GOOD])


@pytest.fixture
def opened(browser, tmp_path):
    """Open an advice's report, and check that it asks for nothing but itself and runs nothing."""

    def open_report(advice):
        (path := tmp_path / "report.html").write_text(rendered(advice), "utf-8")
        address = path.as_uri()
        # The page's own policy is switched off, so that it cannot hide a request or a script.
        page = browser.new_context(offline=True, bypass_csp=True).new_page()
        requests, complaints = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.goto(address)
        assert [url for url in requests if not url.startswith("data:")] == [address]
        assert complaints == []
        assert page.locator("script, img, link, iframe").count() == 0
        assert page.title().startswith(advice.dataset.name)
        return page

    return open_report


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def section(page, name):
    return re.search(f'<section id="{name}">.*?</section>', page, re.DOTALL)[0]


def labels(page, name):
    """The texts in the figures of a section."""
    return [unescape(text) for text in re.findall("<text [^>]*>([^<]*)", section(page, name))]


def rows(page, name):
    """The texts of the cells in each row of the tables of a section."""
    bodies = "".join(re.findall("<tbody.*?</tbody>", section(page, name), re.DOTALL))
    cells = (re.findall("<t[hd].*?</t[hd]>", row, re.DOTALL) for row in bodies.split("<tr")[1:])
    return [[unescape(re.sub("<.*?>", "", cell)) for cell in row] for row in cells]


def test_the_page_opens_with_the_verdict_and_every_figure_is_drawn(quantities, opened):
    page = opened(quantities)
    sections = page.locator("section").evaluate_all("all => all.map(section => section.id)")
    assert sections == [
        *("verdict", "calibration", "merit", "predictions", "outliers", "signatures", "bands", "errors"),
        *("ranking", "stability", "failures", "settings"),
    ]
    assert texts(page, ".headline") == [quantities.headline]
    figures = page.locator("figure > svg").all()
    assert len(figures) == 5 + 2
    for figure in figures:
        assert figure.bounding_box()["height"] > 100
        assert figure.evaluate("svg => [...svg.querySelectorAll('path')].filter(p => p.getTotalLength()).length") > 8
    assert {"1690", "1340"} <= set(texts(page, "#verdict svg text"))
    ids = page.locator("[id]").evaluate_all("all => all.map(element => element.id)")
    assert len(ids) == len(set(ids))
    assert page.pdf().startswith(b"%PDF")
    assert texts(page, "#signatures b") == ["Prepared by", "Approved by"]
    page.set_viewport_size({"width": 380, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 380


def test_names_of_data_methods_targets_and_units_stay_text(quantities, opened):
    page = opened(quantities)
    assert texts(page, "h1") == [HOSTILE[0]]
    assert texts(page, "#ranking .best th") == [HOSTILE[4]]
    assert HOSTILE[4] in texts(page, "#errors svg text")
    assert f"Position ({HOSTILE[1]})" in texts(page, "#verdict svg text")
    assert HOSTILE[1] in texts(page, "#predictions svg text")
    assert texts(page, "#failures tbody tr:first-child > *") == [HOSTILE[3], "2", "3", f"RuntimeError: {HOSTILE[3]}"]


def test_classes_get_a_confusion_matrix_and_their_names_stay_text(classes, opened):
    page = opened(classes)
    validation, test = page.locator(".confusion").all()
    assert texts(validation, "tbody th") == texts(validation, ".name") == sorted(HOSTILE[:3])
    expected = confusion_matrix(classes.predictions.measured, classes.predictions.predicted)
    assert texts(validation, "tbody td:not(.number)") == [str(count) for count in expected.ravel()]
    counts = np.array(texts(test, "tbody td:not(.number)"), dtype=int).reshape(3, 3)
    assert (counts.sum(), np.trace(counts)) == (15, round(15 * (1 - classes.test_error)))
    assert set(HOSTILE[:2]) <= set(texts(page, "#bands tbody th"))
    assert HOSTILE[1] in texts(page, "#verdict svg text")


@pytest.mark.parametrize("kind", ["quantities", "classes"])
def test_no_name_becomes_markup_and_the_figures_and_settings_are_there(kind, request):
    advice = request.getfixturevalue(kind)
    page = rendered(advice)
    assert "<script" not in page
    assert "<img" not in page
    assert "&lt;script&gt;" in page
    assert page.count("<svg") == page.count("</svg>")
    own = advice.candidates.error[advice.candidates.best].item()
    assert (f">{own:.1%}<" if kind == "classes" else f">{own:#.3g}<") in page
    assert f"numpy {np.__version__}" in page
    assert ">nan" not in page


def test_a_stored_study_gives_the_same_report(classes, tmp_path):
    written = Advice.load(classes.store(tmp_path / "study")).write_report(tmp_path / "new" / "report.html")
    assert written.read_text("utf-8") == rendered(classes)
    assert '<meta name="generator" content="bandpick">' in rendered(classes)[:200]


def test_filters_that_cost_too_much_are_not_presented_as_a_recommendation():
    dataset = Dataset(*spectra(), axis=AXIS, unit="nm")
    advice = study(dataset, [POOR], fwhm=np.linspace(20, 30, 60), centres=AXIS[:60])
    page = render_report(advice)
    assert advice.outcome == "keep_full_spectrum"
    assert escape(advice.headline) in page
    assert "is not a recommendation" in page
    assert ">Number of filters</text>" in page
    assert ">raw channels needed</text>" in page
    widths = {f"{at:g}": f"{width:.4g}" for at, width in zip(AXIS[:60], np.linspace(20, 30, 60), strict=True)}
    assert [row[1] for row in rows(page, "bands")] == [widths[row[0]] for row in rows(page, "bands")] != []


def test_the_merit_table_marks_the_bias_of_a_shifted_test_set(quantities):
    table = rows(rendered(quantities), "merit")
    assert [row[1] for row in table[:6]] == ["Calibration", "Validation", "Test"] * 2
    X, y = spectra()
    errors = quantities.model.predict(X[48:])[:, 1] - (3 * y[48:] - 1)
    n, rmse, bias = table[5][2:5]
    assert (n, bias[-1]) == ("12", "*")
    assert [float(rmse), float(bias[:-1])] == pytest.approx([np.sqrt(np.mean(errors**2)), errors.mean()], abs=0.006)
    assert "*" not in table[3][4]
    assert [row[1] for row in table[6:10]] == [*sorted(HOSTILE[:3]), "later"]


def test_outliers_and_excluded_samples_are_named_and_a_point_under_the_mouse_has_its_name(quantities, opened):
    page = opened(quantities)
    assert {HOSTILE[0], HOSTILE[3]} <= set(texts(page, "#outliers tbody th"))
    assert HOSTILE[4] in texts(page, "#excluded")[0]
    with_them, without = map(float, texts(page, "#outliers .lead b"))
    assert without < with_them
    page.locator("#outliers circle").last.hover()
    assert texts(page, "circle:hover title") == [f"{HOSTILE[0]} ({HOSTILE[0]})"]
    assert len(set(texts(page, "#predictions circle title"))) == 59
    assert {"test set", "later", "outlier"} <= set(texts(page, "#predictions svg text"))
    assert texts(page, "#checksum") == [quantities.findings.checksum]
    assert "On the test set" in texts(page, ".tiles .alert")[0]


def test_an_outlier_whose_id_repeats_is_named_by_its_scan():
    X, y = spectra()
    X[7, 70:] += 0.5
    page = rendered(study(Dataset(X, y, ids=[f"S{row // 3}" for row in range(60)]), [GOOD]))
    assert '<th scope="row">S2 (scan 2 of 3)</th>' in page


def test_dates_with_gaps_get_a_calendar_and_each_class_its_loss():
    days = ["2020-11-05", "2020-12-20", "2021-02-09", "2021-04-27"]
    y, X = np.arange(90) % 3, np.random.default_rng(0).normal(size=(90, 8))
    X[:, 1] += 8 * (y == 1)
    X[:, 3] += y == 2
    X[::9, 6] = np.nan
    names = [f"{band}_{day}" for band in ("red", "nir") for day in days]
    dataset = Dataset(X, y, feature_names=names, classes=True)
    advice = study(dataset, sizes=1, fgroups=days * 2, model="lda", metric="balanced_error", margin=0.05)
    page = render_report(advice)
    assert {"2020", "2021", "Dec", "20"} <= set(labels(page, "verdict"))
    assert rows(page, "bands") == [[days[1], "100%", "", f"red_{days[1]} and nir_{days[1]}"]]
    held_out = advice.predictions
    own, full = (recall_score(y, held_out[name], average=None) for name in ("predicted", "full_spectrum"))
    assert [float(row[5]) for row in rows(page, "merit")[2:]] == pytest.approx(100 * (own - full), abs=0.06)
    assert {"all dates", "Number of dates", "Balanced error (%)"} <= set(labels(page, "errors"))
    assert "full spectrum" not in page


def test_groups_that_are_no_dates_are_shown_over_the_columns():
    X, y = spectra(30, 6, bands=(1,))
    page = render_report(study(Dataset(X, y), sizes=1, fgroups=[HOSTILE[0]] * 3 + ["b"] * 3))
    assert {HOSTILE[0][:9] + "…" + HOSTILE[0][-8:], "1 group"} <= set(labels(page, "verdict"))
    assert "<script" not in page


def test_an_index_gets_its_formula_and_the_map_of_all_pairs():
    X = np.random.default_rng(0).uniform(1, 2, (40, 8))
    axis = [400, 450, 500, 480, 530, 580, 630, 680]  # it steps back, as where two detectors overlap
    advice = study(Dataset(X, X[:, 3] / X[:, 6], axis=axis, unit="nm"), sizes=1, indices="ratio")
    page = render_report(advice)
    assert "<li>R480 / R630</li>" in page
    assert {"All indices a / b", "Band a: Wavelength (nm)"} <= set(labels(page, "bands"))


def test_a_sensor_has_named_bands_and_the_whole_sensor_as_a_baseline():
    dataset = Dataset(*spectra(30), axis=np.linspace(400, 1000, 80), unit="nm")
    page = render_report(study(dataset, "vip", 2, sensor="Sentinel-2"))
    assert "whole sensor" in labels(page, "errors")
    assert "whole sensor" in [row[0] for row in rows(page, "ranking")]
    catalogue = SENSORS["Sentinel-2"].set_index("band")
    for name, centre, width, *_ in rows(page, "bands"):
        assert [float(centre), float(width)] == catalogue.loc[name, ["centre", "fwhm"]].tolist()
        assert name in labels(page, "verdict")


def test_a_verdict_of_the_first_release_says_what_it_lacks():
    page = render_report(Advice.load(Path(__file__).parents[1] / "released" / "finished.bandpick"))
    assert [row[0] for row in rows(page, "merit")] == ["Calibration", "Validation"]
    assert "stored without its test predictions" in page
    assert "On the test set" in page
