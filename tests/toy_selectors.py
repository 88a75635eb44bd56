"""Selectors for the benchmark's tests: quick ones, ones that keep a diary, and ones that misbehave."""

import ctypes
import os
import time
from pathlib import Path

import numpy as np
from synthetic import spectra

from bandpick import PointSelector, benchmark


class Lottery(PointSelector):
    """Draws its columns by its seed. It notes each fit in the file `diary`, and does `mischief` at the size `when`."""

    def __init__(self, n_features_to_select=None, diary=None, mischief=None, when=None, pause=0, random_state=None):
        super().__init__(n_features_to_select, random_state=random_state)
        self.diary = diary
        self.mischief = mischief
        self.when = when
        self.pause = pause

    def _fit(self, X, y, n_features_to_select):
        if self.diary:
            with Path(self.diary).open("a") as file:
                file.write(f"{n_features_to_select} {self.random_state} {os.getpid()}\n")
        time.sleep(self.pause)
        if self.mischief and self.when in (None, n_features_to_select) and not Path(f"{self.diary}.calm").exists():
            MISCHIEF[self.mischief]()
        chosen = np.random.default_rng(self.random_state).choice(X.shape[1], n_features_to_select, replace=False)
        self.support_ = np.isin(np.arange(X.shape[1]), chosen)


def throw(error):
    raise error


MISCHIEF = {
    "raise": lambda: throw(NotImplementedError("not today")),
    "sys.exit": lambda: throw(SystemExit(2)),
    "ctrl-c": lambda: throw(KeyboardInterrupt()),
    "exit": lambda: os._exit(3),
    "crash": lambda: ctypes.string_at(0),
    "hang": lambda: time.sleep(600),
    "hang in C": lambda: sum(range(10**15)),
    "print": lambda: os.write(1, b"chatter\n"),
}


def entries(diary):
    """The (size, seed, process id) of each fit that was started."""
    lines = Path(diary).read_text().splitlines() if Path(diary).exists() else []
    return [tuple(map(int, line.split())) for line in lines]


def toy_data(name="toy", seed=0):
    return (*spectra(30, 24, bands=(6, 17), seed=seed), name, 0.7)


def toy_study(**changes):
    settings = {"data": toy_data(), "features": [2, 3], "methods": Lottery(), "n_runs": 2, "random_state": 0}
    return benchmark(**settings | {"verbose": False, "error_log_file": None} | changes)


def numbers(result):
    """All of a result that must not depend on how it was run."""
    predictions = [(*found[:4], found.rows.tolist(), found.predicted.tolist()) for found in result.get_predictions()]
    tasks = result.to_frame(baselines=True).drop(columns="seconds").to_csv()
    return tasks, predictions, result.get_stability_data().to_csv()


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
    return found
