"""The app as people use it: `bandpick app` in a process of its own, and Chromium at 1,024 pixels."""

import http.server
import io
import json
import re
import shlex
import subprocess
import sys
import threading
from contextlib import contextmanager
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import bandpick.app
from bandpick import Advice, load_model, load_tecator
from bandpick.cli._main import main

pytest.importorskip("flask")
expect = pytest.importorskip("playwright.sync_api").expect

PATIENCE = 300_000  # ms; the first study may compile the engine
MARKUP = "<img src=x onerror=alert(1)>"
ODD_ONE = f"odd, {MARKUP}"
QUICK = {"sizes": "3,6", "methods": "exchange", "model": "pls", "n_runs": "5"}


@contextmanager
def running_app(folder):
    command = [sys.executable, "-m", "bandpick", "app", "--no-browser", "--port", "0", "--folder", folder]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield re.search(r"http://127\.0\.0\.1:\d+/", process.stdout.readline())[0]
        finally:
            process.terminate()


@contextmanager
def window(browser):
    """It checks that no page fails, runs a user's text, or asks for anything beyond this computer."""
    expect.set_options(timeout=PATIENCE)
    context = browser.new_context(viewport={"width": 1024, "height": 768}, reduced_motion="reduce")
    context.set_default_timeout(PATIENCE)
    hosts, faults = set(), []
    context.on("request", lambda request: hosts.add(urlsplit(request.url).hostname))
    context.on("weberror", lambda error: faults.append(error.error))
    context.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
    yield context
    context.close()
    assert hosts <= {"127.0.0.1", None}
    assert faults == []


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("studies")


@pytest.fixture(scope="module")
def address(folder):
    with running_app(folder) as address:
        yield address


@pytest.fixture
def page(browser, address):
    with window(browser) as context:
        page = context.new_page()
        page.goto(address)
        yield page


def meat(rows):
    data = load_tecator()
    data = data.take(np.random.default_rng(0).permutation(np.unique(data.groups, return_index=True)[1]))  # no twins
    table = pd.DataFrame(data.X[rows, ::3], columns=[f"{at:g} nm" for at in data.axis[::3]])
    table.insert(0, "fat", data.y[rows])
    table.insert(0, "sample", [f"S{row}" for row in rows])
    return table


def drop(page, **files):
    """As the browser reports a drop from the desktop."""
    script = """files => {
        const dataTransfer = new DataTransfer();
        for (const [name, text] of Object.entries(files)) dataTransfer.items.add(new File([text], `${name}.csv`));
        document.querySelector("main").dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
    }"""
    page.wait_for_load_state()
    page.evaluate(script, files)


def press(page, selector, key="Enter"):
    """Reach a control by the Tab key alone."""
    page.wait_for_load_state()
    expect(page.locator(selector)).to_be_attached()
    for _ in range(60):
        if page.locator(selector).evaluate("control => control === document.activeElement"):
            return page.keyboard.press(key)
        page.keyboard.press("Tab")
    raise AssertionError(f"{selector} cannot be reached")


def downloaded(page, words):
    with page.expect_download() as download:
        page.get_by_role("link", name=re.compile(f"^{words}")).click()
    return download.value.path()


def is_tidy(page):
    fits = page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    return fits and page.locator("main img").count() == 0


def printed(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_from_a_dropped_file_to_an_adapted_model(page, folder, tmp_path):
    table = meat(np.arange(80))
    table.loc[7, ["sample", "fat"]] = ODD_ONE, table.loc[7, "fat"] + 30
    drop(page, meat=table.to_csv(index=False))
    expect(page.locator("#target")).to_have_value("fat")
    expect(page.locator("#colours")).to_have_text(f"fat: {table['fat'].min():g}{table['fat'].max():g}")

    # Open and ask
    plot = page.locator("#spectra").bounding_box()
    page.mouse.move(plot["x"] + 0.9 * plot["width"], plot["y"] + 100)
    page.mouse.down()
    page.mouse.move(plot["x"] + plot["width"], plot["y"] + 100)
    page.mouse.up()
    expect(page.locator("[data-remove]")).to_have_text(re.compile(r"Without 10[23]\d to 1048 nm"))
    page.fill("#range-from", "1000")  # it outlasts the new page that the click brings
    page.locator("[data-remove]").click()
    expect(page.locator("[data-remove]")).to_have_count(0)
    expect(page.locator("main")).not_to_have_attribute("aria-busy", "true")
    page.fill("#range-to", "1020")
    page.keyboard.press("Enter")
    expect(page.locator("[data-remove]")).to_contain_text("Without 1000 to 1018 nm")
    press(page, "#goal-margin", "ArrowDown")
    page.fill("#limit", "0.01")
    for words in ("More options", "Methods and models"):
        page.get_by_text(words).click()
    page.locator("#study-options").get_by_text("Validation", exact=True).first.click()
    page.select_option("[name=reference]", "same")
    for name, text in (QUICK | {"sizes": "three"}).items():
        page.fill(f"[name={name}]", text)
    page.click("#run")
    expect(page.locator("#error")).to_contain_text("“Sizes”: 'three' is not a valid integer")
    page.fill("[name=sizes]", QUICK["sizes"])
    page.keyboard.press("Enter")
    page.reload()
    expect(page.locator("#limit")).to_have_value("0.01")
    assert is_tidy(page)
    press(page, "#run")

    # Explore
    expect(page.locator("#headline")).to_contain_text("Out of reach")
    page.fill("#limit", "60")
    page.keyboard.press("Enter")
    expect(page.locator("#headline")).to_contain_text("at most 60")
    arguments = shlex.split(page.inner_text("#command"))[1:]
    assert " --axis-range 850:994 --axis-range 1024:1048 " in shlex.join(arguments)
    repeated = json.loads(printed(*arguments[:-1], tmp_path / "again", "--json"))
    assert page.text_content("#headline") == repeated["headline"]
    assert Advice.load(folder / "meat-fat" / "results.bandpick").error == repeated["error"]
    expect(page.locator("#candidate-bands")).to_contain_text(", ".join(f"{at:g}" for at in repeated["bands"]))
    press(page, "#curve", "ArrowRight")
    expect(page.locator("#bands .band")).to_have_count(6)
    page.locator("#curve circle").first.hover(force=True)
    expect(page.locator("#bands .band")).to_have_count(3)
    page.locator("#fit .outlier").filter(has_text="odd").click()
    expect(page.locator("#outlier-words")).to_contain_text(f"Sample {ODD_ONE}: Its prediction is far")
    assert is_tidy(page)
    verdict = page.url

    # Use
    press(page, ".tabs a:last-child")
    model = downloaded(page, "Model")
    assert model.read_bytes() == (tmp_path / "again" / "model.json").read_bytes()
    assert "int bandpick_predict(" in downloaded(page, "C file").read_text()
    assert "band selection report" in downloaded(page, "Report").read_text("utf-8")
    new = meat(np.arange(100, 120))
    new.drop(columns="fat").to_csv(tmp_path / "new.csv", index=False)
    drop(page, new=(tmp_path / "new.csv").read_text())
    expect(page.locator("#predictions tbody tr")).to_have_count(20)
    predictions = printed("predict", model, tmp_path / "new.csv")
    assert downloaded(page, "CSV").read_text() == predictions
    predicted = pd.read_csv(io.StringIO(predictions))
    shown = page.locator("#predictions tbody tr").first.locator("td").all_inner_texts()[:3]
    np.testing.assert_allclose(list(map(float, shown)), predicted.loc[0, ["fat", "low", "high"]].tolist(), atol=0.005)

    drop(page, lab=pd.DataFrame({"sample": new["sample"], "fat": predicted["fat"] + 5})[::-1].to_csv(index=False))
    expect(page.locator("#validation")).to_contain_text(re.compile(r"Pass.* on 20 samples is 5\.00"))
    page.fill("#limit", "1")
    page.keyboard.press("Enter")
    expect(page.locator("#validation")).to_contain_text("Fail")
    assert "Fail" in downloaded(page, "Validation certificate").read_text("utf-8")
    assert is_tidy(page)
    press(page, "#adapt")
    expect(page.locator("#adaptation")).to_contain_text("Chosen from 20 samples")
    adapted = load_model(downloaded(page, "Model"))
    np.testing.assert_allclose(adapted.predict(new.iloc[:, 2:]), predicted["fat"] + 5, atol=1e-3)

    # Run again without the outlier, and think better of it
    page.goto(verdict)
    page.locator(".samples .chip").filter(has_text="odd").click()
    page.click("#without")
    expect(page.locator(".eyebrow")).to_have_text("meat-fat-2")
    assert f'"{ODD_ONE}"' in shlex.split(page.inner_text("#command"))
    assert json.loads((folder / "meat-fat-2" / "app.json").read_text())["settings"]["exclude"] == [ODD_ONE]
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_text("Delete this study").click()
    expect(page.locator(".studies li")).to_have_text([re.compile("fat from meat.csv.*at most 60", re.DOTALL)])
    assert not (folder / "meat-fat-2").exists()


def test_a_run_survives_a_reload_a_second_tab_a_stop_and_a_restart(browser, tmp_path):
    def fits_done(page):
        expect(page.locator("#done")).to_have_text(re.compile(r"^[1-9].* fits"))
        return int(page.inner_text("#done").split()[0])

    with window(browser) as context:
        first, second = context.new_page(), context.new_page()
        with running_app(tmp_path) as address:
            first.goto(address)
            press(first, "text=Try the demo")
            press(first, "#run")
            expect(first.locator("#left")).to_contain_text("left")
            first.reload()
            before = fits_done(first)
            second.goto(address)
            second.get_by_text("It is running now.").click()
            press(second, "button:text-is('Stop')")
            for tab in (second, first):
                expect(tab.get_by_text("The study is stopped")).to_be_visible()

            press(first, "button:has-text('Continue')")
            expect(first.locator("progress")).to_be_visible()
            second.get_by_role("button", name="Continue").click()
            expect(second.locator("#error")).to_contain_text("running already")
            second.close()
            expect(first.locator("#done")).to_contain_text("fits")
            assert int(first.inner_text("#done").split()[0]) >= before
        expect(first.locator("#error")).to_contain_text("The app does not answer")
    restarted = bandpick.app.create_app(tmp_path, main).test_client()
    assert "The study is stopped" in restarted.get("/studies/meats-fat/").text


def test_a_bad_file_gets_a_sentence_and_an_ambiguous_one_a_question(page, address):
    drop(page, broken=f"sample,fat,900,910,920\na,1,0.1,0.2,0.3\nb,2,0.1,{MARKUP},0.3\nc,3,0.2,0.3,0.4\n")
    expect(page.locator(".refusal")).to_contain_text(MARKUP)
    assert is_tidy(page)

    page.goto(address)
    table = meat(np.arange(30)).assign(fat=[2, 5, 7] * 10).rename(columns={"fat": MARKUP})
    drop(page, spectra=table.drop(columns=MARKUP).to_csv(index=False), lab=table.iloc[:, :2].to_csv(index=False))
    press(page, "button:text-is('spectra.csv')")
    press(page, "button:text-is('Codes of classes')")
    expect(page.locator("#colours > span")).to_have_text(["2", "5", "7"])
    expect(page.locator("#run")).to_be_enabled()
    assert is_tidy(page)


def test_another_page_in_the_browser_cannot_use_it(page, address, folder):
    class Elsewhere(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(f'<form method="post" action="{address}demo"><button>Send</button></form>'.encode())

    before = set((folder / "uploads").iterdir())
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Elsewhere) as elsewhere:
        threading.Thread(target=elsewhere.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{elsewhere.server_port}/")
        elsewhere.shutdown()
    assert page.evaluate("address => fetch(address).then(() => 'read', () => 'refused')", address) == "refused"
    with page.expect_response(f"{address}demo") as answer:
        page.click("button")
    assert answer.value.status == 403
    assert set((folder / "uploads").iterdir()) == before
