"""Ways to evaluate a model that do not use bandpick's own evaluator."""

import re
import shutil
import subprocess
from functools import cache
from pathlib import Path

import pytest


@cache
def manual_evaluator():
    """The NumPy-only function that the manual prints."""
    page = (Path(__file__).parents[1] / "docs" / "model-format.md").read_text(encoding="utf-8")
    code = next(block for block in re.findall(r"```python\n(.*?)```", page, re.DOTALL) if "def evaluate" in block)
    assert "bandpick" not in code
    exec(code, names := {})
    return names["evaluate"]


def compile_c(*arguments):
    if not shutil.which("cc"):
        pytest.skip("there is no C compiler")
    flags = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Wshadow", "-Wdouble-promotion", "-Wvla", "-Werror"]
    done = subprocess.run(["cc", *flags, *arguments, "-lm"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
