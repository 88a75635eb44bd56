"""What the benchmark scripts share: the real data, a stopwatch and one way to state a figure."""

import os
import sys
import time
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


def seconds(work, repeats=3):
    """The shortest of a few runs, which is the one least disturbed by the rest of the machine."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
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


def in_turns(*works, rounds=15):
    """The shortest time of each, taken in turns, so that a busy moment of the machine does not fall on one alone."""
    return np.min([[seconds(work, 1) for work in works] for _ in range(rounds)], axis=0)
