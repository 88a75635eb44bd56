"""What a user waits for before any work is done. Each figure is that of a fresh process."""

import os
import subprocess
import sys
import tempfile
from functools import partial

from common import in_turns, report, seconds

COMPILE = """
import time
from bandpick.engine._warm_up import warm_up
start = time.perf_counter()
warm_up()
print(time.perf_counter() - start)
"""


def python(*arguments, **options):
    return subprocess.run([sys.executable, *arguments], check=True, capture_output=True, text=True, **options).stdout


def main():
    theirs = "import pandas, sklearn.feature_selection, sklearn.model_selection"
    scripts = [theirs, f"{theirs}; import bandpick", f"{theirs}; from bandpick import *"]
    base, bare, whole = in_turns(*(partial(python, "-c", script) for script in scripts), rounds=7)
    note = f"{whole - base:.2f} s with every public name loaded"
    report("`import bandpick` after scikit-learn and pandas, s", max(bare - base, 0), at_most=0.3, note=note)
    report("`bandpick --help`, s", seconds(partial(python, "-m", "bandpick", "--help")), at_most=0.5)
    with tempfile.TemporaryDirectory() as folder:
        first, second = (os.environ | {"NUMBA_CACHE_DIR": f"{folder}/{name}"} for name in ("first", "second"))
        report("Compiling the engine, once, s", float(python("-c", COMPILE, env=first)), at_most=15)
        demo = seconds(partial(python, "-m", "bandpick", "demo", cwd=folder, env=second), repeats=1)
        report("`bandpick demo`, compiling included, s", demo, at_most=60)


if __name__ == "__main__":
    main()
