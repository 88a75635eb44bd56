"""Whether the verdict is honest on real spectra. It counts and does not time.

Each trial draws 60 to 100 rows of a large data set, asks `recommend` with its defaults, and judges the best candidate
and the full spectrum on all other samples. The stored study is then judged by other requirements, for `chance`.

python benchmarks/honesty.py [trials per data set] [processes]
"""

import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from common import data_folder, report
from joblib import Parallel, delayed

from bandpick import StudySpec, read_dataset, recommend
from bandpick.study import Study

TASKS = {"nirsoil": "Nt", "wheat_kernels": "protein", "tablets": "assay", "challenge2021": "y", "diesel": "bp50"}
BINS = [0, 0.4, 0.8, 1]


def load(name, target):
    """With one row of each sample, so that the other rows are truly new."""
    with warnings.catch_warnings(action="ignore"):
        dataset = read_dataset(data_folder() / f"{name}.csv", target=target)
    rows = Study(dataset, StudySpec()).studied
    rows = rows.take(np.unique(rows.design.samples, return_index=True)[1])
    rows.fields = {}
    return rows


def trials_of(dataset, seed):
    """One row for the default requirement, and one each for another margin and for a limit."""
    rng = np.random.default_rng([seed, len(dataset.X)])
    order, n_rows = rng.permutation(len(dataset.X)), rng.integers(60, 101)
    drawn, others = dataset.take(order[:n_rows]), dataset.take(order[n_rows:])

    def trial(store, **requirement):
        advice = recommend(drawn, random_state=seed, store=store, verbose=False, **requirement)
        if advice.outcome == "no_signal":
            return advice, {"data": dataset.name, "default": not requirement}
        error, full = (
            np.sqrt(np.nanmean((one.predict(others.X) - others.y) ** 2)) for one in (advice.pipeline, advice.full_model)
        )
        low, high = advice.error_interval
        meets = error <= (advice.settings["max_error"] or full * (1 + advice.settings["margin"]))
        facts = {"covered": low <= error <= high, "too low": error > high, "selects": advice.outcome == "select"}
        return advice, {
            "data": dataset.name,
            "default": not requirement,
            "chance": advice.chance,
            "meets": meets,
        } | facts

    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        advice, first = trial(store := Path(folder, "study"))
        others_asked = {"margin": rng.uniform(0, 0.2)}, {"max_error": advice.error * np.exp(rng.normal(0, 0.15))}
        return [first, *(trial(store, **requirement)[1] for requirement in others_asked)]


def main(n_trials=12, n_jobs=1):
    datasets = [load(*task) for task in TASKS.items()]
    found = Parallel(n_jobs)(delayed(trials_of)(data, seed) for data in datasets for seed in range(200, 200 + n_trials))
    trials = pd.DataFrame([row for rows in found for row in rows]).dropna().infer_objects()
    trials["wrongly"] = trials["selects"] & ~trials["meets"]
    default = trials[trials["default"]]
    print(default.groupby("data", sort=False)[["default", "covered", "too low", "selects", "wrongly"]].sum())
    report("% of intervals that cover", 100 * default["covered"].mean(), at_least=85, note=f"{len(default)} trials")
    wrongly, n_selects = trials["wrongly"].sum(), trials["selects"].sum()
    report(
        "% of select verdicts that truly fail",
        100 * wrongly / max(n_selects, 1),
        at_most=10,
        note=f"{n_selects} verdicts",
    )
    for span, rows in trials.groupby(pd.cut(trials["chance"], BINS, include_lowest=True), observed=True):
        stated, observed = 100 * rows["chance"].mean(), 100 * rows["meets"].mean()
        note = f"{stated:.0f} % stated, {observed:.0f} % observed, {len(rows)} verdicts"
        report(f"Points by which chance is off in {span}", abs(stated - observed), at_most=10, note=note)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
