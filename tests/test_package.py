import subprocess
import sys

import generate
import pytest

import bandpick


def test_heavy_libraries_load_only_when_they_are_needed():
    script = "import sys, bandpick.report._words; from bandpick import *; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "bandpick.selectors.methods._cars" in loaded
    assert not {"numba", "matplotlib", "dask", "distributed"} & set(loaded)


@pytest.fixture(scope="module")
def reference():
    return "\n".join(generate.reference_pages().values())


@pytest.mark.parametrize("name", [name for name in bandpick.__all__ if name not in ("benchmarking", "ffgs", "util")])
def test_every_public_name_has_a_docstring_and_an_entry_in_the_reference(name, reference):
    assert getattr(bandpick, name).__doc__
    assert f"::: bandpick.{name}\n" in reference or f"{{#bandpick.{name}}}" in reference


def test_the_citation_and_the_release_notes_are_for_this_version():
    assert f"\nversion: {bandpick.__version__}\n" in (generate.ROOT / "CITATION.cff").read_text("utf-8")
    assert f"\n## {bandpick.__version__}\n" in (generate.ROOT / "docs" / "release-notes.md").read_text("utf-8")
