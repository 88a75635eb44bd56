"""Whether a verdict with no flags holds on new data, however its rows were collected. It counts and does not time.

python benchmarks/as_collected.py trials [number] [processes]   # made-up drift, batches, places and replicates
python benchmarks/as_collected.py alarms                        # real data, whose folds should stay ordinary
"""

import sys
import warnings

import numpy as np
import pandas as pd
from common import data_folder, report
from joblib import Parallel, delayed

from bandpick import Dataset, StudySpec, read_dataset, recommend
from bandpick.study import Study

N_ROWS, N_COLUMNS = 120, 30
AXIS = np.linspace(0, 1, N_COLUMNS)
REAL = {
    **{"barley": "protein", "corn_m5": "protein", "diesel": "cn", "fescue": "N", "forages": "dm", "mash": "glucose"},
    **{"gasoline": "octane", "nirsoil": "Nt", "tablets": "assay", "tecator": "fat", "wheat_kernels": "protein"},
    **{"grapes": "variety", "oregano": "class", "strawberry_ftir": "class", "coffee_ftir": "species"},
}


# Each way of collecting gives nine hidden factors per row, and what the file says of the rows. The first `N_ROWS` rows
# are studied, and the others are truly new.


def drift(rng):
    """Random walks. Half of the files have dates. The new rows are the next third."""
    n = N_ROWS * 4 // 3
    dates = {"date": pd.date_range("2024-01-01", periods=n)} if rng.random() < 0.5 else {}
    return 0.25 * rng.normal(size=(n, 9)).cumsum(axis=0), {"fields": dates}


def batches(rng):
    batch = np.arange(20 * N_ROWS) // 15
    return rng.normal(size=(batch[-1] + 1, 9))[batch], {"fields": {"batch": batch}}


def places(rng):
    cluster = np.arange(20 * N_ROWS) // 10
    east, north = (rng.uniform(0, 5, (cluster[-1] + 1, 2))[cluster] + rng.normal(0, 0.02, (len(cluster), 2))).T
    return rng.normal(size=(cluster[-1] + 1, 9))[cluster], {"fields": {"longitude": 10 + east, "latitude": 45 + north}}


def replicates(rng):
    """Three scans of each sample. Half of the files name them like A1_2, and the others do not name them."""
    sample = np.arange(20 * N_ROWS) // 3
    ids = [f"A{one}_{row % 3 + 1}" for row, one in enumerate(sample)] if rng.random() < 0.5 else None
    return rng.normal(size=(sample[-1] + 1, 9))[sample], {"ids": ids}


def collected(way, has_signal, seed):
    """Eight factors shape the spectra, and the ninth moves the target. A real signal is a peak of its own."""
    rng = np.random.default_rng([seed, has_signal])
    factors, known = way(rng)
    n = len(factors)
    content = rng.normal(size=n) if way is not replicates else rng.normal(size=n // 3).repeat(3)
    shapes = np.exp(-0.5 * ((AXIS - rng.uniform(0, 1, (9, 1))) / np.c_[[0.08] * 8 + [0.03]]) ** 2)
    X = np.c_[factors[:, :8], content * has_signal] @ shapes + rng.normal(0, 0.05, (n, N_COLUMNS))
    y = (0.4 if has_signal else 1) * factors[:, 8] + (1 if has_signal else 0.3) * content
    whole = Dataset(X, y, axis=1000 + 10 * np.arange(N_COLUMNS), **known)
    return whole.take(np.arange(N_ROWS)), whole.take(np.arange(N_ROWS, n))


def trial(way, has_signal, seed):
    dataset, new = collected(way, has_signal, seed)
    advice = recommend(dataset, random_state=seed, verbose=False)
    error = np.sqrt(np.mean((advice.pipeline.predict(new.X) - new.y) ** 2))
    is_false = advice.outcome == "select" and (
        not has_signal or error > 1.1 * np.sqrt(np.nanmean((advice.full_model.predict(new.X) - new.y) ** 2))
    )
    low, high = advice.error_interval
    return {
        "way": way.__name__,
        "signal": has_signal,
        "found": advice.validated_on != "samples",
        "select": advice.outcome == "select",
        "false select": is_false,
        "no signal": advice.outcome == "no_signal",
        "covered": low <= error <= high,
        "too low": error > high,
    }


def trials(n_trials=40, n_jobs=1):
    ways = drift, batches, places, replicates
    seeds = range(300, 300 + n_trials)  # the constants of the intervals were set on others
    jobs = (delayed(trial)(way, signal, seed) for way in ways for signal in (False, True) for seed in seeds)
    shares = 100 * pd.DataFrame(Parallel(n_jobs)(jobs)).groupby(["way", "signal"], sort=False).mean()
    print(shares.round().to_string())
    report("% of false select verdicts, at worst", shares["false select"].max(), at_most=10)
    report("% of intervals that cover, at worst", shares["covered"].min(), at_least=80)


def alarms():
    kinds = []
    for name, target in REAL.items():
        with warnings.catch_warnings(action="ignore"):
            dataset = read_dataset(data_folder() / f"{name}.csv", target).labelled()
        rng = np.random.default_rng(0)
        for order in (*(rng.permutation(len(dataset.X)) for _ in range(3)), np.argsort(dataset.y, kind="stable")):
            rows = dataset.take(order)
            rows.fields = rows.fields.assign(batch=rng.integers(rng.integers(2, 12), size=len(order)))
            kinds.append((name, Study(rows, StudySpec()).validated_on))
    changed = [pair for pair in kinds if pair[1] not in ("samples", "groups")]
    share = 100 * (1 - len(changed) / len(kinds))
    report("% of real sets that keep ordinary folds", share, at_least=95, note=f"{len(kinds)} trials; {changed}")


if __name__ == "__main__":
    {"trials": trials, "alarms": alarms}[sys.argv[1]](*map(int, sys.argv[2:]))
