"""What the benchmark scripts share: the real data, a stopwatch and one way to state a figure."""

import os
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd


def data_folder():
    if "BANDPICK_DATA" not in os.environ:
        sys.exit("Set BANDPICK_DATA to the folder that holds the real data sets; docs/performance.md lists them.")
    return Path(os.environ["BANDPICK_DATA"]) / "data"


def tidy(name):
    """A tidy table as (spectra with numeric column labels, the other columns)."""
    table = pd.read_csv(data_folder() / f"{name}.csv")
    on_axis = pd.to_numeric(table.columns, errors="coerce").notna()
    return table.loc[:, on_axis].rename(columns=float), table.loc[:, ~on_axis]


def seconds(work, repeats=3, clock=time.perf_counter):
    """The shortest of a few runs, which is the one least disturbed by the rest of the machine."""
    times = []
    for _ in range(repeats):
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


def report(what, figure, *, at_least=None, at_most=None, note=""):
    """Print one row of a Markdown table: the figure, its target and whether it is met."""
    target = ""
    if at_least is not None:
        target = f"at least {at_least:g}: {'met' if figure >= at_least else 'MISSED'}"
    if at_most is not None:
        target = f"at most {at_most:g}: {'met' if figure <= at_most else 'MISSED'}"
    shown = f"{figure:,.0f}" if figure >= 100 else f"{figure:.3g}"
    print(f"| {what} | {shown} | {target} | {note} |", flush=True)


def guide_spectra():
    """136 x 700 spectra and their target, on which speed is measured."""
    return np.load(data_folder() / "guide_spectra.npy"), np.load(data_folder() / "guide_targets.npy").ravel()


def in_turns(*works, rounds=15, clock=time.perf_counter):
    """The shortest time of each, taken in turns, so that a busy moment of the machine does not fall on one alone."""
    return np.min([[seconds(work, 1, clock) for work in works] for _ in range(rounds)], axis=0)


def wanted(row):
    """Whether the command line asks for this row: it names no text, or some that the row's name holds."""
    return not sys.argv[1:] or any(text in row for text in sys.argv[1:])


def mixtures(n_samples, n_columns):
    """Noisy mixtures of 30 peaks. The target depends on three of them."""
    rng, axis = np.random.default_rng(0), np.linspace(0, 1, n_columns)
    peaks = np.exp(-0.5 * ((axis - rng.random((30, 1))) / rng.uniform(0.01, 0.1, (30, 1))) ** 2)
    amounts = rng.random((n_samples, 30))
    X = amounts @ peaks
    for spectrum in X:
        spectrum += rng.normal(0, 0.01, n_columns)
    return X, amounts[:, :3].sum(axis=1) + rng.normal(0, 0.02, n_samples)


def peak_megabytes():
    """The most memory that this process has held."""
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6  # Linux counts in KiB


def in_own_process(function, *arguments):
    """Call a function in a fresh process, so that the peak memory is its own."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()
