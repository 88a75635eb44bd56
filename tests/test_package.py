import re
import subprocess
import sys
from pathlib import Path

import pytest

import bandpick


def test_heavy_libraries_load_only_when_they_are_needed():
    script = "import sys; from bandpick import *; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "bandpick.selectors._cars" in loaded
    assert not {"numba", "matplotlib", "distributed"} & set(loaded)


@pytest.mark.parametrize("name", bandpick.__all__)
def test_every_public_name_is_documented(name):
    assert getattr(bandpick, name).__doc__
    assert re.search(
        rf"`(bandpick\.)?{name}`", (Path(__file__).parents[1] / "docs" / "reference.md").read_text("utf-8")
    )
