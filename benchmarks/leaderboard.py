"""Few bands against a tuned full spectrum, on 14 real tasks. It takes 15 to 20 minutes of one core.

Each finished fit is kept in `results/leaderboard/`, so a later call does only the rest. To run only some entries, name
them: `python benchmarks/leaderboard.py Exchange CARS`. The time limit needs a Unix system.
"""

import argparse
import json
import signal
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from common import report, tidy
from threadpoolctl import threadpool_limits

import bandpick as bp
from bandpick._files import write_whole
from bandpick.criteria import CRITERIA
from bandpick.engine import warm_up
from bandpick.models.sensors import filter_steps
from bandpick.recipes import EVENLY_SPACED, FULL_SPECTRUM, Lineup, models_of
from bandpick.selectable import automatic_filters

RESULTS = Path(__file__).parent / "results" / "leaderboard"
MOST_TRAINING_ROWS = 300
TIME_LIMIT = 10  # processor seconds for one fit of a slow selector
SIZES = (5, 10, 20)
RMSE = CRITERIA["rmse"]

# The automatic choices were developed on the first half only.
HALVES = {
    "development": [
        "beer extract",
        "challenge2021 y",
        "corn_m5 protein",
        "diesel cn",
        "leaf_ely LMA",
        "nirsoil Nt",
        "tecator fat",
    ],
    "other": [
        "cassava tbc",
        "corn_m5 oil",
        "corn_mp5 starch",
        "gasoline octane",
        "leaf_ely N",
        "tablets assay",
        "wheat_kernels protein",
    ],
}
TASKS = sorted(task for half in HALVES.values() for task in half)


class Entry(NamedTuple):
    """A selector, or a baseline, and the arguments of `recommend` that go with it."""

    method: str
    model: str | None = None
    fwhm: str | None = None
    preprocessing: str | None = None
    sizes: tuple = SIZES
    n_splits: int = 8
    time_limit: float = 0  # none


REFERENCES = {
    "tuned PLS": Entry(FULL_SPECTRUM, sizes=(None,)),
    "tuned reference": Entry(FULL_SPECTRUM, "auto", sizes=(None,)),
}
RECIPES = {
    "CARS": Entry("CARS"),
    "Exchange": Entry("Exchange"),
    "CARS, auto": Entry("CARS", "auto"),
    "Exchange, auto": Entry("Exchange", "auto"),
    "Exchange, auto, fwhm": Entry("Exchange", "auto", fwhm="auto"),
    "Exchange, auto, preprocessing": Entry("Exchange", "auto", preprocessing="auto"),
}
QUICK = "CovSel FiPLS IPLS Jackknife LassoSelector MCUVE MRMR SelectivityRatio SiPLS SMC SPA SparsePLS UVE VIP VIP_SPA"
SLOW = "BiPLS BOSS GeneticAlgorithm IntervalRandomFrog IRIV RandomFrog VCPA VISSA"
SELECTORS = {name: Entry(name, n_splits=3) for name in [*QUICK.split(), EVENLY_SPACED]}
SELECTORS |= {name: Entry(name, sizes=(10,), n_splits=1, time_limit=TIME_LIMIT) for name in SLOW.split()}
ENTRIES = REFERENCES | RECIPES | SELECTORS


class OutOfTime(BaseException):
    """No `Exception`, so that no search takes it for the failure of one candidate."""


def stop(*_):
    raise OutOfTime


@cache
def load(task):
    table, target = task.split()
    spectra, others = tidy(table)
    spectra = spectra[others[target].notna()].drop_duplicates()
    return bp.Dataset(spectra, others.loc[spectra.index, target].to_numpy(), task)


@cache
def recipe_of(name, task):
    """The recipe that `recommend` would validate."""
    entry, dataset, device = ENTRIES[name], load(task), ()
    if entry.fwhm:
        widths, centres = automatic_filters(dataset.axis)
        device = tuple(filter_steps(dataset, widths, centres)[0])
    steps = None if entry.preprocessing else ()
    lineup = Lineup(dataset, RMSE, models_of(entry.model, dataset, RMSE), device, steps, tunes_reference=True)
    is_baseline = entry.method in (FULL_SPECTRUM, EVENLY_SPACED)
    return lineup.recipes({} if is_baseline else {entry.method: selector_of(entry.method)})[entry.method]


@cache
def selector_of(method):
    """One object for all entries, so that they share its selections."""
    return getattr(bp, method)()


def fit(name, task, split, memo):
    """One row for each size. Its RMSE is None if the time ran out."""
    dataset, entry = load(task), ENTRIES[name]
    order = np.random.default_rng(split).permutation(len(dataset.X))
    train, test = map(dataset.take, np.split(order, [min(int(0.75 * len(order)), MOST_TRAINING_ROWS)]))
    for size in entry.sizes:
        row = {"name": name, "task": task, "split": split, "size": size or 0, "rmse": None}
        try:
            signal.setitimer(signal.ITIMER_PROF, entry.time_limit)
            fitted = recipe_of(name, task).with_size(size).fit(train, split, memo)
            signal.setitimer(signal.ITIMER_PROF, 0)
            row |= {"rmse": RMSE.error(test.y, fitted.predict(test.X)), "model": fitted.name}
        except OutOfTime:
            pass
        yield row


def run(names):
    """The rows of all fits. A file's name holds the recipe's fingerprint, so a changed recipe is fitted again."""
    rows = []
    for task in TASKS:
        for split in range(max(entry.n_splits for entry in ENTRIES.values())):
            memo = {}
            for name in (name for name in names if split < ENTRIES[name].n_splits):
                path = RESULTS / f"{name}-{task}-{split}-{recipe_of(name, task).fingerprint[:8]}.json"
                if not path.exists():
                    write_whole(path, json.dumps(list(fit(name, task, split, memo))))
                rows += json.loads(path.read_text())
    return pd.DataFrame(rows)


def cell(logs):
    """A geometric mean with its standard error, which treats the tasks as fixed."""
    by_task = logs.dropna().groupby("task")
    variance = (by_task.var() / by_task.count()).sum() / by_task.ngroups**2
    mean = np.exp(by_task.mean().mean())
    return f"{mean:.2f} ± {mean * np.sqrt(variance):.2f}" if variance else f"{mean:.2f}"


def print_table(title, header, rows):
    print(f"\n{title}\n\n| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for row in rows:
        print(f"| {' | '.join(row)} |")


def print_recipes(logs):
    pls, tuned = (logs[name, 0] for name in REFERENCES)
    names, sizes = [name for name in RECIPES if name in logs], [f"{size} bands" for size in SIZES]
    for title, reference in (("Over tuned PLS", pls), ("Over the tuned reference", tuned)):
        rows = [[name, *(cell(logs[name, size] - reference) for size in SIZES)] for name in names]
        print_table(title, ["Recipe", *sizes], rows)
    rows = [
        [name, *(cell((logs[name, size] - pls).loc[half]) for half in HALVES.values() for size in SIZES[:2])]
        for name in names
    ]
    print_table("By half, over tuned PLS", ["Recipe", *(f"{half}, {k}" for half in HALVES for k in SIZES[:2])], rows)


def print_tasks(logs):
    means = np.exp(logs.groupby("task").mean())
    ratios = means.div(means["tuned PLS", 0], axis=0)
    shown = [("tuned reference", 0), *((name, size) for size in SIZES[:2] for name in ("Exchange", "Exchange, auto"))]
    shown += [("Exchange, auto, fwhm", 10), ("Exchange, auto, preprocessing", 10)]
    rows = [
        [task, f"{means.loc[task, ('tuned PLS', 0)]:#.3g}", *(f"{ratios.loc[task, column]:.2f}" for column in shown)]
        for task in TASKS
    ]
    print_table("By task, over tuned PLS", ["Task", "RMSE of tuned PLS", *(f"{a} {b or ''}" for a, b in shown)], rows)

    overall = np.exp(np.log(ratios).mean())
    print_table("Targets", ["What", "Figure", "Target", "Note"], [])
    report("auto over tuned PLS, 5 bands", overall["Exchange, auto", 5], at_most=1.0)
    report("auto over tuned PLS, 10 bands", overall["Exchange, auto", 10], at_most=0.88)
    report("auto with filters over tuned PLS, 10 bands", overall["Exchange, auto, fwhm", 10], at_most=0.82)
    over_pls = (means["Exchange, auto"] / means["Exchange"]).stack()
    report("auto over PLS on the same bands, at worst", over_pls.max(), at_most=1.1, note=over_pls.idxmax())
    report("Tecator fat, RMSE of 10 bands", means.loc["tecator fat", ("Exchange, auto", 10)], at_most=1.1)
    report("Corn m5 oil, RMSE of the tuned reference", means.loc["corn_m5 oil", ("tuned reference", 0)], at_most=0.035)


def print_selectors(logs):
    """Each is paired with Exchange on the splits that it ran on."""
    over = logs.sub(logs["Exchange"], level="size")
    names = sorted((name for name in ["CARS", *SELECTORS] if name in logs), key=lambda name: over[name, 10].mean())
    rows = [
        [
            name,
            *(cell(over[name, size]) if size in ENTRIES[name].sizes else "" for size in SIZES),
            f"{over[name, 10].count()} of {len(TASKS) * ENTRIES[name].n_splits}",
        ]
        for name in names
    ]
    print_table("Over Exchange, all with PLS", ["Method", *(f"{size} bands" for size in SIZES), "Splits"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(ENTRIES))
    names = parser.parse_args().names
    if unknown := set(names) - set(ENTRIES):
        parser.error(f"no entry {'; '.join(unknown)}. Choose among: {'; '.join(ENTRIES)}")
    signal.signal(signal.SIGPROF, stop)
    warm_up()
    with threadpool_limits(1):
        rows = run(list(dict.fromkeys([*REFERENCES, "Exchange", *names])))
    logs = np.log(rows.pivot(index=["task", "split"], columns=["name", "size"], values="rmse").astype(float))
    print_recipes(logs)
    if set(RECIPES) <= {"Exchange", *names}:
        print_tasks(logs)
    print_selectors(logs)


if __name__ == "__main__":
    main()
