"""How well the automatic choices classify, what memory they need, and whether their verdicts stay honest.

python benchmarks/automatic.py [memory] [classes] [noise] [coverage]

Each takes one to several minutes.
"""

import sys

import numpy as np
import pandas as pd
from common import data_folder, peak_megabytes, report
from scipy.ndimage import uniform_filter1d
from simulations import coverage_trial, means, noise_trial
from sklearn.model_selection import GroupKFold

import bandpick as bp
from bandpick.criteria import CRITERIA
from bandpick.recipes import EVENLY_SPACED, FULL_SPECTRUM, Lineup, models_of

N_TRIALS = 20


def recipes_for(dataset):
    """What a default study validates."""
    criterion = CRITERIA["error_rate" if dataset.classes else "rmse"]
    lineup = Lineup(dataset, criterion, models_of("auto", dataset, criterion), tunes_reference=True)
    return lineup.recipes({"TaughtSearch": bp.TaughtSearch()}, 20)


def show_memory():
    """The peak is that of the fit to all rows."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(20_000, 200)).cumsum(axis=1)
    signal = (X[:, 60] - X[:, 50]) / 3
    dataset = bp.Dataset(X, signal + np.sin(2 * signal) + rng.normal(0, 0.1, len(X)))
    recipes_for(dataset)["TaughtSearch"].with_size(20).fit(dataset, 0)
    report("The blend and 20 taught bands on 20,000 x 200, GB", peak_megabytes() / 1000, at_most=2)


def show_classes():
    """3,000 pixels of Indian Pines, in five folds that keep blocks of 15 x 15 pixels whole."""
    scenes = data_folder().parent / "scenes"
    pines = bp.read_dataset(scenes / "indian_pines.hdr", labels=scenes / "indian_pines_labels.hdr")
    pines = pines.take(np.random.default_rng(0).permutation(len(pines.X))[:3000])
    places = pines.fields[[".x", ".y"]].abs() // 15
    pines.groups = pd.MultiIndex.from_frame(places).factorize()[0]
    sizes, recipes = {FULL_SPECTRUM: None, "TaughtSearch": 10, EVENLY_SPACED: 10}, recipes_for(pines)
    errors, averaged = dict.fromkeys([*sizes, "averaged"], 0.0), uniform_filter1d(pines.X, 3)
    for train, test in GroupKFold(5, shuffle=True, random_state=0).split(pines.X, groups=pines.groups):
        rows, memo = pines.take(train), {}
        fits = {name: recipes[name].with_size(size).fit(rows, 0, memo) for name, size in sizes.items()}
        predictions = {name: fit.predict(pines.X[test]) for name, fit in fits.items()}
        wide = averaged[:, fits["TaughtSearch"].columns]  # how much of the gap is the noise of single channels
        predictions["averaged"] = bp.KernelClassifier().fit(wide[train], rows.y, rows.groups).predict(wide[test])
        for name, predicted in predictions.items():
            errors[name] += 100 * np.sum(predicted != pines.y[test]) / len(pines.X)
    full, taught, even, smoothed = errors.values()
    note = f"% errors: all bands {full:.1f}, taught {taught:.1f}, evenly spaced {even:.1f}"
    report("Indian Pines, 10 bands less all bands, points", taught - full, at_most=1, note=note)
    report("Indian Pines, evenly spaced less 10 bands, points", even - taught, at_least=3)
    print(f"With each taught band the mean of three channels: {smoothed:.1f} % errors")


def show_noise():
    silent, reported, _ = means(noise_trial, N_TRIALS, preprocessing="auto")
    report("Pure noise, 40 x 500: % of trials with no_signal", 100 * silent, at_least=90, note=f"Q² {reported:.2f}")


def show_coverage():
    covered, above, truth, reported, _ = means(coverage_trial, N_TRIALS, 40, preprocessing="auto")
    note = f"{above:.0%} too low; mean error {truth:.3f} fresh, {reported:.3f} reported"
    report("Planted bands, 40 x 200: % of intervals that cover", 100 * covered, at_least=80, note=note)


def main():
    parts = [show_memory, show_classes, show_noise, show_coverage]  # memory first, while the peak is its own
    by_name = {part.__name__.removeprefix("show_"): part for part in parts}
    for name in sys.argv[1:] or by_name:
        by_name[name]()


if __name__ == "__main__":
    main()
