"""Ways to evaluate a model that do not use bandpick's own evaluator."""

import ctypes
import re
import shutil
import subprocess
from functools import cache
from pathlib import Path

import numpy as np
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


def compiled(models, folder, precision="double"):
    sources = [model.write_c(folder / f"m{n}.c", f"m{n}", precision).read_text() for n, model in enumerate(models)]
    (folder / "all.c").write_text("".join(sources))
    compile_c("-shared", "-fPIC", "-o", folder / "all.so", folder / "all.c")
    return ctypes.CDLL(str(folder / "all.so"))


def in_c(function, rows, n_results, *parameters):
    results = np.zeros((len(rows), n_results), rows.dtype)
    return results, [function(x.ctypes, *parameters, y.ctypes) for x, y in zip(rows, results, strict=True)]
