"""Errors on the real scenes. Usage: python benchmarks/scenes.py [splits] [smoothing] [next-year]

splits     How much a split of random pixels flatters the error, against one that keeps places whole.
smoothing  Ten bands of Indian Pines with and without smoothing, against a forest on ten evenly spaced bands.
next-year  A default study of Slovenia in 2016, and its maps of 2016 and 2017.
"""

import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import rasterio
from common import data_folder, report
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold, cross_val_predict

from bandpick import read_dataset, recommend
from bandpick.recipes._baselines import EvenlySpaced

warnings.filterwarnings("ignore", "The least populated class")
folder = data_folder().parent / "scenes"
PINES = {"path": folder / "indian_pines.hdr", "labels": folder / "indian_pines_labels.hdr"}


def error(model, scene, splitter, groups=None):
    """The share of wrong pixels in five-fold cross-validation, with all bands."""
    y = scene.y.astype(str)
    return np.mean(
        cross_val_predict(model, scene.X, y, groups=groups, cv=splitter(5, shuffle=True, random_state=0)) != y
    )


def splits():
    scenes = {
        "Indian Pines": read_dataset(**PINES),
        "Sentinel-2 land use": read_dataset(folder / "sentinel2", "fclass", labels=folder / "landuse.gpkg"),
    }
    models = {"LDA": LinearDiscriminantAnalysis(), "Random forest": RandomForestClassifier(30, random_state=0)}
    print("| Scene | Pixels | Places | Model | Random pixels | Places kept whole |\n|---|---|---|---|---|---|")
    for name, scene in scenes.items():
        for kind, model in models.items():
            errors = error(model, scene, StratifiedKFold), error(model, scene, StratifiedGroupKFold, scene.groups)
            cells = [name, f"{len(scene.X):,}", len(set(scene.groups)), kind, *(f"{100 * e:.1f} %" for e in errors)]
            print(f"| {' | '.join(map(str, cells))} |", flush=True)


def smoothing():
    """Both get the same splits, buffers and tested pixels."""
    pines, found = read_dataset(**PINES), {}
    forest = {"model": RandomForestClassifier(100), "methods": [(EvenlySpaced(), "even")]}
    for name, options in {"ours": {}, "forest": forest}.items():
        advice = recommend(pines, 10, margin=0.9, reference="same", n_runs=5, random_state=0, verbose=False, **options)
        record = advice.model.document["scene"]
        errors = {side: 100 * share for side, share in record["smoothing_errors"]}
        found[name] = errors[1], errors[record["smooth"]], min(errors.values())
        print(
            f"{name}: {advice.model_name}, {advice.held_out_error:.1%} without a buffer; by window {errors}", flush=True
        )
    report("Points by which smoothing lowers the error", found["ours"][0] - found["ours"][1], at_least=5)
    report("Smoothed error in %, against the forest at its best window", found["ours"][1], at_most=found["forest"][2])


def next_year():
    labels = folder / "slovenia" / "landcover.tif"
    advice = recommend(read_dataset(labels.with_name("2016"), labels=labels), random_state=0, verbose=False)
    print(advice.headline)
    with tempfile.TemporaryDirectory() as out, rasterio.open(labels) as file:
        truth, model = file.read(1), advice.full_model if advice.recommends_full else advice.model
        for year, adjust in (("2016", True), ("2017", False), ("2017", True)):
            written = model.predict_raster(labels.with_name(year), Path(out) / "map.tif", adjust=adjust, verbose=False)
            with rasterio.open(written) as made:
                wrong = 100 * (made.read(1) != truth)[truth > 0].mean()
            print(f"{year}, {adjust=}: {wrong:.1f} % of the labelled pixels are wrong")
    report("Wrong pixels of 2017 in %", wrong, at_most=17)


for part in sys.argv[1:] or ["splits", "smoothing", "next-year"]:
    {"splits": splits, "smoothing": smoothing, "next-year": next_year}[part]()
