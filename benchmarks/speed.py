"""The tables of docs/performance.md, ready to paste. It needs Linux, two cores, and the machine to itself.

python benchmarks/speed.py [studies] [waiting] [peers]

Work that is timed in seconds of one core runs in fresh processes, two at a time. Standard error gets the same times as
multiples of one cross-validation by scikit-learn, which depend less on the machine, and that of release 0.2.
"""

import os
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from common import data_folder, guide_spectra, in_own_process, in_turns, mixtures, peak_megabytes, seconds, tidy

ROOT, RELEASE = Path(__file__).parents[1], "0f5fb55"
ROUNDS = 3  # of each wait, of which the shortest counts
QUIET = {"random_state": 0, "verbose": False}
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


def corn(bp):
    X, others = tidy("corn_m5")
    return partial(bp.recommend, bp.Dataset(X, others["protein"]), **QUIET)


def tecator(bp):
    return partial(bp.recommend, bp.load_tecator(), **QUIET)


def modis(bp):
    """The dates and the model are named for the sake of release 0.2. They are the defaults."""
    pixels = bp.read_dataset(data_folder() / "modis.csv", "label", "location_group", features="*_t??")
    return partial(bp.recommend, pixels, fgroups=[name[-3:] for name in pixels.feature_names], model="auto", **QUIET)


def made_up(bp, shape):
    return partial(bp.recommend, bp.Dataset(*mixtures(*shape)), **QUIET)


def pines(bp):
    folder = data_folder().with_name("scenes")
    scene = bp.read_dataset(folder / "indian_pines.hdr", labels=folder / "indian_pines_labels.hdr")
    return partial(bp.CARS(10, random_state=0).fit, scene.X, scene.y.astype(str))


SMALL, MODIS = "`recommend()` on 800 x 700", "`recommend()` on the dates of `modis`, 1,892 x 92"
WORKS = {
    "`recommend()` on corn protein, 80 x 700": corn,
    "`recommend()` on Tecator, 240 x 100": tecator,
    MODIS: modis,
    SMALL: partial(made_up, shape=(800, 700)),
    "`recommend()` on 8,000 x 700": partial(made_up, shape=(8000, 700)),
    "`recommend()` on 800 x 7,000": partial(made_up, shape=(800, 7000)),
    "`CARS(10)` on Indian Pines, 10,249 x 200 with 16 classes": pines,
}


def released_source():
    """It is kept, and with it the code that it compiles."""
    folder = ROOT / "benchmarks" / "results" / RELEASE
    if not folder.exists():
        archive = subprocess.check_output(["git", "archive", RELEASE, "src"], cwd=ROOT)
        folder.mkdir(parents=True)
        subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
    return str(folder / "src")


def measure(name):
    """The seconds of a work, those of a small cross-validation before and after it, and the peak memory."""
    from sklearn.cross_decomposition import PLSRegression
    from sklearn.model_selection import cross_val_score

    import bandpick.engine

    bandpick.engine.warm_up()
    (X, y), work = guide_spectra(), WORKS[name](bandpick)
    unit = partial(seconds, partial(cross_val_score, PLSRegression(10), X[:, ::35], y, cv=5), 5, time.process_time)
    before, own, after = unit(), seconds(work, 1, time.process_time), unit()
    return own, (before + after) / 2, peak_megabytes()


class OutOfTime(BaseException):
    """No study takes it for the failure of a task."""


def release_on_modis(limit):
    """In words, how long release 0.2 takes. It is stopped after `limit` seconds."""
    sys.path.insert(0, released_source())
    import bandpick.engine

    def stop(*_):
        raise OutOfTime

    bandpick.engine.warm_up()
    work = modis(bandpick)
    signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, limit)
    try:
        return f"{seconds(work, 1, time.process_time):.1f} s"
    except OutOfTime:
        return f"more than {limit:.1f} s"


def studies():
    with ThreadPoolExecutor(2) as pool:
        started = {name: pool.submit(in_own_process, measure, name) for name in reversed(WORKS)}  # the long ones first
        released = pool.submit(in_own_process, release_on_modis, started[MODIS].result()[0])
    found = {name: one.result() for name, one in started.items()}
    print(f"Release 0.2 on `modis`: {released.result()}", file=sys.stderr)
    print("| Work | Seconds on one core | Peak memory in MB |\n|---|---|---|")
    for name in WORKS:
        own, unit, peak = found[name]
        print(f"| {name} | {own:.1f} | {peak:,.0f} |")
        ratios = f"{own / unit:,.0f} cross-validations of {1e3 * unit:.1f} ms; {own / found[SMALL][0]:.2f} of 800 x 700"
        print(f"{name}: {ratios}", file=sys.stderr)


def with_jobs(n_jobs):
    import bandpick.engine

    bandpick.engine.warm_up()
    return seconds(partial(tecator(bandpick), n_jobs=n_jobs), 1)


def two_demos():
    """The seconds of the first demo with an empty cache of compiled code, and of the second."""
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"NUMBA_CACHE_DIR": f"{folder}/cache"}
        commands = ([sys.executable, "-m", "bandpick", "demo", "--out", f"{folder}/{name}"] for name in "ab")
        run = partial(subprocess.run, env=environment, check=True, capture_output=True)
        return [seconds(partial(run, command), 1) for command in commands]


def waiting():
    print("| Wait | Seconds |\n|---|---|")
    one, two = map(min, zip(*([in_own_process(with_jobs, n) for n in (1, 2)] for _ in range(ROUNDS)), strict=True))
    print(f"| `recommend()` on Tecator, with `n_jobs=1` | {one:.1f} |")
    print(f"| The same with `n_jobs=2` | {two:.1f}, or {one / two:.2f} times as fast |")
    for which, times in zip(("first", "second"), zip(*(two_demos() for _ in range(ROUNDS)), strict=True), strict=True):
        print(f"| The {which} `bandpick demo` after installing | {min(times):.1f} |")


def subset_search(X, y, size=10):
    """abess is under the GPL, so no extra installs it. It makes one search, and `Exchange` by default 24."""
    from sklearn.linear_model import LinearRegression

    from bandpick import Exchange

    try:
        import abess
    except ImportError:
        sys.exit("The subset search is left out, because abess is not installed.")

    def error(columns):
        return ((LinearRegression().fit(X[:, columns], y).predict(X[:, columns]) - y) ** 2).mean() ** 0.5

    searches = {
        "`Exchange`": lambda: Exchange(size).fit(X, y).get_support(),
        "`Exchange(n_starts=1)`": lambda: Exchange(size, n_starts=1).fit(X, y).get_support(),
        "abess": lambda: abess.LinearRegression(support_size=[size]).fit(X, y).coef_ != 0,
    }
    print(f"| Search for {size} columns | Milliseconds | RMSE of their least-squares fit |\n|---|---|---|")
    times = in_turns(*searches.values(), rounds=5, clock=time.process_time)
    for (name, search), least in zip(searches.items(), times, strict=True):
        print(f"| {name} | {1e3 * least:.0f} | {error(search()):.3g} |")


def peers():
    from engine import PEERS, compare

    X, y = guide_spectra()
    print(f"| Columns | µs per subset | Times as fast as {' | As '.join(PEERS)} |\n|---|---|---|---|---|")
    for size in 20, 80, 350:
        own, theirs = compare(X, y, size)
        print(f"| {size} | {1e6 * own:.0f} | {' | '.join(f'{other / own:,.0f}' for other in theirs)} |")
    print()
    subset_search(X, y)


def main():
    if not ONE_THREAD.items() <= os.environ.items():  # the libraries read these when they load
        os.execve(sys.executable, [sys.executable, *sys.argv], os.environ | ONE_THREAD)
    for table in studies, waiting, peers:
        if table.__name__ in (sys.argv[1:] or [table.__name__]):
            table()
            print(flush=True)


if __name__ == "__main__":
    main()
