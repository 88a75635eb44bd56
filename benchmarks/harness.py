"""What benchmark() itself costs: for each task, as a study grows, and on two processes."""

import tempfile
from pathlib import Path

import numpy as np
from common import report, seconds, tidy

from bandpick import CARS, VIP, DengScore, PointSelector, benchmark, load_data_handler

QUIET = {"random_state": 0, "verbose": False, "error_log_file": None}
SIZES, N_METHODS = [2, 4, 6, 8, 10, 12, 14], 12
TASKS_PER_RUN = len(SIZES) * (N_METHODS + 2) + 2  # 100, with the baselines


class Idle(PointSelector):
    """Takes the first columns and is its own model, so that nearly all the time measured is the harness's."""

    def fit(self, X, y, mask=None, groups=None):
        self.support_ = np.arange(X.shape[1]) < self.n_features_to_select
        self.best_model_ = self
        return self

    def predict(self, X):
        return X.mean(axis=1)


def idle_study(data, n_tasks, store):
    """The seconds of a stored study in all, and without those spent fitting the selectors and the baselines."""
    methods, results = [(Idle(), f"idle {number}") for number in range(N_METHODS)], []
    n_runs = n_tasks // TASKS_PER_RUN
    total = seconds(lambda: results.append(benchmark(data, SIZES, methods, n_runs, store=store, **QUIET)), repeats=1)
    tasks = results[0].to_frame(baselines=True)
    assert list(tasks["status"]) == ["done"] * n_tasks
    return total, total - tasks["seconds"].sum()


def speed_up(data, duration):
    def study(n_runs, n_jobs):
        settings = {"stab_metrics": DengScore(), "n_jobs": n_jobs, **QUIET}
        return seconds(lambda: benchmark(data, [10, 20], [CARS(), VIP()], n_runs, **settings), repeats=1)

    n_runs = max(2, round(duration / (study(4, 1) / 4)))
    one = study(n_runs, 1)
    return one / study(n_runs, 2), one


def main(n_tasks=10_000, duration=60):
    spectra, properties = tidy("corn_m5")
    data = (spectra, properties["oil"], "corn", 0.8)
    with tempfile.TemporaryDirectory() as folder:
        idle_study(data, TASKS_PER_RUN, Path(folder, "warm-up"))
        small, overhead = idle_study(data, n_tasks, Path(folder, "small"))
        note = f"{1e3 * small / n_tasks:.2f} ms with the baselines' fits"
        report("Harness and store, ms a task", 1e3 * overhead / n_tasks, at_most=3, note=note)
        large, _ = idle_study(data, 10 * n_tasks, Path(folder, "large"))
        report(f"Time of {10 * n_tasks:,} tasks over that of {n_tasks:,}", large / small, at_most=12)
        opening = seconds(lambda: load_data_handler(Path(folder, "large")))
        report(f"Opening a store of {10 * n_tasks:,} tasks, s", opening, at_most=5)
    ratio, one = speed_up(data, duration)
    report(
        "Throughput of two processes over one", ratio, at_least=1.7, note=f"a study of {one:.0f} s, start-up included"
    )


if __name__ == "__main__":
    main()
