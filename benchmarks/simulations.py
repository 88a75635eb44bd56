"""Seeded trials, with a known truth, of whether `recommend` is honest. They count and do not time.

python benchmarks/simulations.py [noise] [coverage]
"""

import sys

import numpy as np
from common import report

from bandpick import Dataset, recommend

N_TRIALS = 20
N_FRESH = 5000


def noise(seed, n_samples=40, n_columns=500):
    rng = np.random.default_rng(seed)
    return Dataset(rng.normal(size=(n_samples, n_columns)), rng.normal(size=n_samples))


def planted(seed, n_samples, n_columns=200, classes=False):
    """Noisy spectra of four narrow peaks under broad interferents, and fresh ones. The target weighs the peaks."""
    rng = np.random.default_rng(seed)
    axis, n = np.linspace(0, 1, n_columns), n_samples + N_FRESH

    def peaks(centres, width):
        return np.exp(-0.5 * ((axis - centres[:, None]) / width) ** 2)

    heights = rng.normal(size=(n, 4))
    X = heights @ peaks(rng.uniform(0.05, 0.95, 4), 0.01) + rng.normal(size=(n, 5)) @ peaks(rng.uniform(0, 1, 5), 0.2)
    X += rng.normal(0, 0.15, X.shape)
    y = heights @ [1, -0.7, 0.5, 0.3] + rng.normal(0, 0.3, n)
    y = y > 0 if classes else y
    return Dataset(X[:n_samples], y[:n_samples]), Dataset(X[n_samples:], y[n_samples:])


def replicates(seed, n_samples=30, n_columns=200):
    """Three close scans of each sample, whose target has nothing to do with its spectrum."""
    rng = np.random.default_rng(seed)
    sample = np.arange(n_samples).repeat(3)
    X = rng.normal(size=(n_samples, n_columns))[sample] + rng.normal(0, 0.1, (len(sample), n_columns))
    return Dataset(X, rng.normal(size=n_samples)[sample])


def advise(dataset, seed, **options):
    return recommend(dataset, random_state=seed, verbose=False, **options)


def skill(advice, error):
    """Q²: the share of the variance that an error claims to explain."""
    return 1 - (error / advice.mean_error) ** 2


def noise_trial(seed, **options):
    """Whether the outcome is "no_signal", and the skill of the reported and of the naive error."""
    advice = advise(noise(seed), seed, **options)
    return advice.outcome == "no_signal", skill(advice, advice.error), skill(advice, advice.naive_error)


def coverage_trial(seed, n_samples, classes=False, **options):
    """Whether the interval covers the model's fresh error, then that error, the reported one and the naive one."""
    dataset, fresh = planted(seed, n_samples, classes=classes)
    advice = advise(dataset, seed, **options)
    predicted = advice.pipeline.predict(fresh.X)
    truth = np.mean(predicted != fresh.y) if classes else np.sqrt(np.mean((predicted - fresh.y) ** 2))
    low, high = advice.error_interval
    return low <= truth <= high, truth > high, truth, advice.error, advice.naive_error


def replicate_trial(seed, **options):
    """Whether the outcome is "no_signal", and the reported skill. Nothing says which rows belong together."""
    advice = advise(replicates(seed), seed, **options)
    return advice.outcome == "no_signal", skill(advice, advice.error)


def means(trial, n_trials, *arguments, **options):
    return np.mean([trial(seed, *arguments, **options) for seed in range(n_trials)], axis=0)


def show_noise():
    silent, reported, naive = means(noise_trial, N_TRIALS)
    note = f"mean Q² {reported:.2f} as reported, {naive:.2f} by the naive figure"
    report("Pure noise, 40 x 500: % of trials with no_signal", 100 * silent, at_least=90, note=note)


def show_coverage():
    for n_samples, classes in [(40, False), (100, False), (100, True)]:
        covered, above, truth, reported, naive = means(coverage_trial, N_TRIALS, n_samples, classes)
        what = f"Planted bands, {n_samples} x 200, {'classes' if classes else 'a quantity'}: % of intervals that cover"
        note = f"{above:.0%} too low; mean error {truth:.3f} fresh, {reported:.3f} reported, {naive:.3f} naive"
        report(what, 100 * covered, at_least=80, note=note)


def main():
    parts = {"noise": show_noise, "coverage": show_coverage}
    for name in sys.argv[1:] or parts:
        parts[name]()


if __name__ == "__main__":
    main()
