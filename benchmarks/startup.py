"""What a user waits for before any work is done. Each figure is that of a fresh process."""

import os
import subprocess
import sys
import tempfile
from functools import partial

from common import report, seconds

TIMED = "import time; {}; start = time.perf_counter(); {}; print(time.perf_counter() - start)"


def python(*arguments, **options):
    return subprocess.run([sys.executable, *arguments], check=True, capture_output=True, text=True, **options).stdout


def timed(before, statement, **options):
    return float(python("-c", TIMED.format(before, statement), **options))


def main():
    theirs = "import pandas, sklearn.feature_selection, sklearn.model_selection"
    bare, whole = (min(timed(theirs, ours) for _ in range(3)) for ours in ("import bandpick", "from bandpick import *"))
    note = f"{whole:.2f} s with every public name loaded"
    report("`import bandpick` after scikit-learn and pandas, s", bare, at_most=0.3, note=note)
    report("`bandpick --help`, s", seconds(partial(python, "-m", "bandpick", "--help")), at_most=0.5)
    with tempfile.TemporaryDirectory() as folder:
        first, second = (os.environ | {"NUMBA_CACHE_DIR": f"{folder}/{name}"} for name in ("first", "second"))
        compiling = timed("from bandpick.engine._warm_up import warm_up", "warm_up()", env=first)
        report("Compiling the engine, once, s", compiling, at_most=15)
        demo = seconds(partial(python, "-m", "bandpick", "demo", cwd=folder, env=second), repeats=1)
        report("`bandpick demo`, compiling included, s", demo, at_most=60)


if __name__ == "__main__":
    main()
