"""The manual's examples run. `docs/tools/examples.py` has the rules, and `mkdocs build` checks the anchors."""

import re
import shlex
from pathlib import Path

import examples
import pytest
from examples import PAGES, README, ROOT

from bandpick.cli._main import main


def name_of(page):
    return page.name


@pytest.mark.parametrize("page", [page for page in PAGES if page == README or examples.blocks(page)], ids=name_of)
def test_examples_run_and_make_what_the_page_shows(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pairs = [(block["output"], printed) for block, printed in examples.outputs(page)]
    remedy = f"Renew the page: python docs/tools/examples.py {page.relative_to(ROOT)}"
    assert "".join(shown for shown, _ in pairs) == "".join(examples.renewed(*pair) for pair in pairs), remedy
    for picture in map(Path, examples.pictures(page)):
        assert picture.exists() or picture.with_suffix(".html").exists()


@pytest.mark.parametrize(
    ("shown", "printed", "agrees"),
    [
        ("RMSE 0.703, cost 12%", "RMSE  0.704,\ncost 11%", True),
        ("1.2e-05 and -0.00", "1.3e-05 and 0.00", True),
        ("a 1\n...\nd in ... s", "a 1\nb 2\nd 3\nd in 4.5 s", True),
        ("RMSE 0.703", "RMSE 0.705", False),
        ("0.5", "-0.5", False),
        ("930 nm", "931 nm", False),
        ("930.0 nm", "931.0 nm", False),
        ("Select", "Inconclusive", False),
        ("a", "a b", False),
        ("a ... c", "a b", False),
        ("x ... b", "a b", False),
        ("a", "", False),
    ],
)
def test_shown_output_may_differ_only_by_rounding_spaces_and_omissions(shown, printed, agrees):
    assert examples.agrees(shown, printed) == agrees


def test_renewing_rewrites_only_what_is_out_of_date(tmp_path):
    example = "```python\nprint('error 0.51\\ntook 3 s')\n```\n\n```text\nerror {}\ntook ... s\n```\n"
    (page := tmp_path / "page.md").write_text(example.format("0.50") + example.format("0.7"))
    examples.renew_output(page)
    assert page.read_text() == example.format("0.50") + example.format("0.51")


def test_a_failing_example_is_reported_at_its_line(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "<!-- not run: why -->\n```python\nabsent\n```\n\n```python\nzero = 0\n```\n\n```python\n1 / zero\n```\n"
    )
    with pytest.raises(ZeroDivisionError) as failure:
        examples.run(page)
    assert failure.traceback[-1].lineno + 1 == 11


def test_commands_in_the_manual_use_only_options_that_exist():
    text = "\n".join(page.read_text(encoding="utf-8") for page in PAGES).replace("\\\n", " ")
    lines = re.findall(r"^bandpick (.+)", "\n".join(re.findall(r"^```sh\n(.*?)^```", text, re.DOTALL | re.M)), re.M)
    assert len(lines) > 10
    for line in lines:
        command, *words = shlex.split(line, comments=True)
        known = {flag for option in main.commands[command].params for flag in option.opts + option.secondary_opts}
        assert {word for word in words if word.startswith("--")} <= known | {"--help"}, line


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CONTRIBUTING.md"], ids=name_of)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
