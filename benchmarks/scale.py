"""Time and memory on tall and on wide data. Each fit has a process of its own, so that the peak memory is its own."""

import resource
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
from common import report, seconds

from bandpick import CARS, VIP, Exchange, FiPLS

SELECTORS = {
    "VIP(20)": VIP(20),
    "CARS(20)": CARS(20, random_state=0),
    "FiPLS(2, 10)": FiPLS(2, 10),
    "Exchange(10)": Exchange(10),
}
SHAPES = {"tall": [(2000, 1000), (20_000, 1000)], "wide": [(200, 2000), (200, 20_000)]}


def mixtures(n_samples, n_columns):
    """Noisy mixtures of 30 peaks. The target depends on three of them."""
    rng, axis = np.random.default_rng(0), np.linspace(0, 1, n_columns)
    peaks = np.exp(-0.5 * ((axis - rng.random((30, 1))) / rng.uniform(0.01, 0.1, (30, 1))) ** 2)
    amounts = rng.random((n_samples, 30))
    X = amounts @ peaks
    for spectrum in X:
        spectrum += rng.normal(0, 0.01, n_columns)
    return X, amounts[:, :3].sum(axis=1) + rng.normal(0, 0.02, n_samples)


def measure(name, shape):
    """The seconds of a fit, and the peak memory of the whole process in MB."""
    SELECTORS[name].fit(*mixtures(50, 100))
    X, y = mixtures(*shape)
    time = seconds(lambda: SELECTORS[name].fit(X, y), repeats=2)
    return time, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6  # Linux counts in KiB


def main():
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for kind, (small, large) in SHAPES.items():
            for name in SELECTORS:
                (before, _), (after, peak) = pool.map(measure, [name, name], [small, large])
                what = f"`{name}`, {kind} data"
                report(f"{what}: time for ten times the size", after / before, at_most=15, note=f"{after:.2f} s")
                report(f"{what}: peak MB", peak, at_most=6 * 8 * large[0] * large[1] / 1e6 + 500)


if __name__ == "__main__":
    main()
