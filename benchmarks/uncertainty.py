"""Whether intervals and probabilities hold on samples that a study has not seen. It takes about five minutes.

To run one part, name it: `intervals`, `probabilities` or `unknown`.
"""

import warnings

import numpy as np
import pandas as pd
from common import data_folder, report, tidy, wanted
from leaderboard import TASKS, load

import bandpick as bp

STUDY = {"sizes": 10, "methods": "taughtsearch", "n_runs": 5, "random_state": 0, "verbose": False}


def studied(dataset, most, seed=0):
    """The model of a study of at most two thirds of the samples, and the other rows."""
    samples = dataset.design.samples
    place = np.random.default_rng(seed).permutation(samples.max() + 1)[samples]
    known = place < (samples.max() + 1) * min(2 / 3, most / len(samples))
    return bp.recommend(dataset.take(known), validation="given", **STUDY).model, dataset.take(~known)


def inside(model, new):
    low, high = model.predict_interval(new, 0.9).T
    return (low <= new.y) & (new.y <= high)


def intervals():
    for most in (60, 300):
        studies = {task: studied(load(task), most) for task in TASKS if most == 60 or len(load(task).X) > 150}
        shares = pd.Series({task: inside(model, new).mean() for task, (model, new) in studies.items() if model})
        note = f"{len(shares)} of {len(studies)} tasks have a model; the least is {shares.min():.2f}, {shares.idxmin()}"
        report(f"90 % intervals, at most {most} rows: share covered", shares.mean(), at_least=0.87, note=note)
    model, new = studied(load("nirsoil Nt"), 1000)
    ends = model.predict_interval(new, 0.9)
    rows = pd.DataFrame({"covered": inside(model, new), "width": ends[:, 1] - ends[:, 0]})
    for number, quartile in rows.groupby(pd.qcut(model.predict(new), 4, labels=False)).mean().iterrows():
        report(
            f"nirsoil Nt, quartile {number + 1:g}",
            quartile["covered"],
            at_least=0.8,
            note=f"width {quartile['width']:.2f}",
        )


def probabilities():
    for table, target, group in (("modis", "label", "location_group"), ("strawberry_ftir", "class", None)):
        dataset = bp.read_dataset(data_folder() / f"{table}.csv", target, group)
        model, new = studied(dataset, 1000)
        found = model.predict_proba(new)
        new, found = new.take(answered := ~np.isnan(found[:, 0])), found[answered]
        confidence, right = found.max(axis=1), model.classes[found.argmax(axis=1)] == new.y
        error = np.abs(np.bincount(np.minimum(10 * confidence, 9).astype(int), confidence - right)).sum() / len(right)
        note = f"ten bins; accuracy {right.mean():.3f}; {np.sum(~answered)} rows unanswered"
        report(f"{table}: expected calibration error", error, at_most=0.05, note=note)


def unknown():
    spectra, values = tidy("olive_oil_ftir")
    oils, counts = bp.Dataset(spectra, values["class"], groups=values["oil"]), []
    for country in np.unique(oils.y):
        known, foreign = oils.take(oils.y != country), oils.take(oils.y == country)
        for seed in range(3):
            model, new = studied(known, 1000, seed)
            frames = (model.predict_frame(rows) for rows in (foreign, new))
            counts.append([[frame["none_of_these"].sum(), frame["outside"].sum(), len(frame)] for frame in frames])
    for name, (refused, outside, total) in zip(
        ("a country left out", "known countries"), np.sum(counts, axis=0), strict=True
    ):
        report(
            f"olive oil, {name}: none of these",
            refused / total,
            note=f"{refused} of {total}; {outside} outside the range",
        )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for part in (intervals, probabilities, unknown):
        if wanted(part.__name__):
            part()
