"""Renew docs/app.png: run the demo in the app, and photograph its verdict. It needs `chromium`."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

PICTURE = Path(__file__).resolve().parents[1] / "app.png"


def photograph(address: str) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1240, "height": 826}, device_scale_factor=1.5)
        page.goto(address)
        page.get_by_text("Try the demo").click()
        page.get_by_text("Run the study").click()
        page.locator("#bands .band").first.wait_for(timeout=900_000)
        page.screenshot(path=PICTURE)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "bandpick", "app", "--no-browser", "--port", "0", "--folder", folder]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as app:
            try:
                photograph(app.stdout.readline().split()[-1])
            finally:
                app.terminate()
