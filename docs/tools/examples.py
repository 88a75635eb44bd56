"""Run the manual's examples, and renew the pictures and the printed output that the pages show.

    python docs/tools/examples.py                    # all pages
    python docs/tools/examples.py docs/tutorial.md   # only this one

The Python blocks of a page run in order, as one script in an empty folder, except those that follow a line
`<!-- not run: why -->`. If a `text` block directly follows a Python block, it shows what that block prints. A picture
`pictures/NAME` is the file NAME that the examples write, or the first figure of the HTML page with that stem. The
README shows the start of what `bandpick demo` prints.

The tests compare each `text` block with what is printed. Spaces and line breaks do not count. A decimal number or a
percentage may be off by one in its last digit. `...` stands for any text, such as a time or lines that are left out.
Renewing leaves a block that still agrees as it is. In the others it keeps `...` within a line that still agrees, and
restores lines that were left out, so read the diff, and the sentences that quote its figures.
"""

import contextlib
import io
import re
import shutil
import subprocess
import sys
import tempfile
import types
from decimal import Decimal
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
README = ROOT / "README.md"
PAGES = [README, *sorted((ROOT / "docs").glob("*.md"))]

_BLOCK = re.compile(
    r"(?P<skipped><!-- not run:[^\n]*-->\s*)?^```python\n(?P<code>.*?)^```\n(?:\n```text\n(?P<output>.*?)^```)?",
    re.DOTALL | re.MULTILINE,
)
_TOKEN = re.compile(r"\.\.\.|(?P<rounded>-?\d+(?:\.\d+(?:e[-+]\d+)?|(?= ?%)))|-?\d+|[^\W\d]+|\S")


def blocks(page: Path) -> list[re.Match]:
    return [block for block in _BLOCK.finditer(page.read_text(encoding="utf-8")) if not block["skipped"]]


def pictures(page: Path) -> list[str]:
    return re.findall(r"\]\((?:docs/)?pictures/([^)]+)\)", page.read_text(encoding="utf-8"))


def run(page: Path) -> list[str]:
    """Run a page's examples in the current folder, and return what each block prints."""
    script, printed = types.ModuleType("__main__"), []
    caller, sys.modules["__main__"] = sys.modules["__main__"], script  # so its classes are treated as a script's are
    try:
        for block in blocks(page):
            lines_above = "\n" * block.string.count("\n", 0, block.start("code"))  # a traceback then points at the page
            with contextlib.redirect_stdout(io.StringIO()) as output:
                exec(compile(lines_above + block["code"], page, "exec", dont_inherit=True), vars(script))
            printed.append(output.getvalue())
    finally:
        sys.modules["__main__"] = caller
    return printed


def outputs(page: Path) -> list[tuple[re.Match, str]]:
    """Run a page's examples in the current folder. Return each block that shows an `output`, with what was printed."""
    pairs = [pair for pair in zip(blocks(page), run(page), strict=True) if pair[0]["output"] is not None]
    if page == README:
        command = [sys.executable, "-m", "bandpick", "demo", "--quiet", "--out", "."]
        paragraphs = subprocess.check_output(command, encoding="utf-8").split("\n\n")
        block = re.search(r"```text\n(?P<output>.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
        pairs.insert(0, (block, "\n\n".join(paragraphs[:3]) + "\n"))
        shutil.copy("report.html", "demo.html")
    return pairs


def agrees(shown: str, printed: str) -> bool:
    tokens = list(_TOKEN.finditer(printed))
    reached = {0}  # how many of the printed tokens the shown ones can have covered so far
    for token in _TOKEN.finditer(shown):
        if token[0] == "..." and reached:
            reached = set(range(min(reached), len(tokens) + 1))
        else:
            reached = {n + 1 for n in reached if n < len(tokens) and _is_close(token, tokens[n])}
    return len(tokens) in reached


def _is_close(shown: re.Match, printed: re.Match) -> bool:
    if not (shown["rounded"] and printed["rounded"]):
        return shown[0] == printed[0]
    first, second = Decimal(shown[0]), Decimal(printed[0])
    return abs(first - second) <= Decimal(10) ** first.as_tuple().exponent


def renewed(shown: str, printed: str) -> str:
    if agrees(shown, printed):
        return shown
    shortened = [line for line in shown.splitlines() if "..." in line and line.strip() != "..."]
    lines = [next((short for short in shortened if agrees(short, line)), line) for line in printed.splitlines()]
    return "".join(f"{line.rstrip()}\n" for line in lines)


def renew_output(page: Path) -> None:
    text = page.read_text(encoding="utf-8")
    for block, printed in reversed(outputs(page)):
        text = text[: block.start("output")] + renewed(block["output"], printed) + text[block.end("output") :]
    page.write_text(text, encoding="utf-8")


def screenshot(page: Path, picture: Path) -> None:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_page(viewport={"width": 1000, "height": 900})
        tab.goto(page.resolve().as_uri())
        tab.locator("figure").first.screenshot(path=picture)


def renew(page: Path) -> None:
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        renew_output(page)
        for picture in map(Path, pictures(page)):
            if picture.with_suffix(".html").exists():
                screenshot(picture.with_suffix(".html"), picture)
            shutil.copy(picture, ROOT / "docs" / "pictures")


if __name__ == "__main__":
    for page in [Path(name).resolve() for name in sys.argv[1:]] or PAGES:
        if pictures(page) or any(block["output"] is not None for block in blocks(page)):
            print(f"Renewing {page.name}")
            renew(page)
