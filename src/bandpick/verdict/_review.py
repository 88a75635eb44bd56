"""What a chemometrician checks before signing a calibration: figures of merit, and outliers."""

import hashlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bandpick._arrays import Floats
from bandpick._labels import plain
from bandpick.criteria import Loss, merit_by_class, merit_of, significant_departures
from bandpick.data import Dataset
from bandpick.verdict._findings import DistancePlot, Merit, Outlier
from bandpick.verdict._outliers import residual_outliers, spectral_distances


def target_names(dataset: Dataset) -> list[str]:
    """A name for each target."""
    count = dataset.n_targets
    return dataset.target_names or (["target"] if count == 1 else [f"target {n + 1}" for n in range(count)])


def review(
    dataset: Dataset,
    criterion: Loss,
    spectra: Floats,
    calibration: NDArray[Any] | None,
    validation: NDArray[Any],
    full_spectrum: NDArray[Any],
    test: tuple[Dataset, NDArray[Any]] | None,
    recommends_full: bool = False,
) -> dict[str, Any]:
    """The fields of `Findings` on the calibration.

    `spectra` are those that the selector saw. `calibration` holds the shipped model's predictions for its own rows,
    and `validation` and `full_spectrum` the held-out ones of each pass. `test` is the test set with its predictions.
    The outliers are those of the model to use.
    """
    by_class = merit_by_class(dataset.y, validation) if dataset.classes else []
    recall = {row["class"]: row["recall"] for row in merit_by_class(dataset.y, full_spectrum)} if by_class else {}
    to_use = full_spectrum if recommends_full else validation
    outliers, distances = _outliers(dataset, spectra, to_use)
    kept, y = ~np.isin(np.arange(len(spectra)), [one["row"] for one in outliers]), np.asarray(dataset.y)
    return {
        **merits(dataset, calibration, validation, test),
        "merit_by_class": by_class,
        "full_recall": [recall.get(row["class"], np.nan) for row in by_class],
        "outliers": outliers,
        "error_without_outliers": criterion.error(y[kept], to_use[:, kept], y) if outliers else None,
        "distances": distances,
        "checksum": hashlib.sha256(dataset.X.tobytes() + repr(y.tolist()).encode()).hexdigest(),
    }


def merits(
    dataset: Dataset, calibration: NDArray[Any] | None, validation: NDArray[Any], test: tuple[Dataset, Any] | None
) -> dict[str, list[Merit]]:
    """One model's figures of merit, by set and by batch."""
    sets = {"validation": (dataset, validation)} | ({"test": (test[0], test[1][None])} if test else {})
    fitted = {} if calibration is None else {"calibration": (dataset, calibration[None])}
    return {
        "merit": _merits(fitted | sets, dataset),
        "merit_by_batch": _merits(dict(_batches(*sets.values())), dataset),
    }


def _batches(*sets: tuple[Dataset, NDArray[Any]]) -> Iterator[tuple[Any, tuple[Dataset, NDArray[Any]]]]:
    """The rows and the predictions of each batch. One that is in the test set too is listed again for that set."""
    seen = set()
    for rows, predicted in sets:
        for batch in [] if rows.batches is None else np.unique(rows.batches):
            members, label = rows.batches == batch, plain(batch)
            yield f"{label} (test)" if label in seen else label, (rows.take(members), predicted[:, members])
            seen.add(label)


def _merits(sets: dict[Any, tuple[Dataset, NDArray[Any]]], dataset: Dataset) -> list[Merit]:
    found = []
    for number, target in enumerate(target_names(dataset)):
        for name, (rows, predicted) in sets.items():
            measured = np.asarray(rows.y).reshape(len(rows.X), -1)[:, number]
            passes = predicted.reshape(len(predicted), len(rows.X), -1)[..., number]
            bias, slope = (False, False) if dataset.classes else significant_departures(measured, passes, rows.groups)
            figures = merit_of(measured, passes, dataset.classes)
            found.append(Merit(target=target, rows=name, figures=figures, has_bias=bool(bias), has_slope=bool(slope)))
    return found


def _outliers(dataset: Dataset, spectra: Floats, validation: NDArray[Any]) -> tuple[list[Outlier], DistancePlot]:
    far, ids = spectral_distances(spectra, dataset.y if dataset.classes else dataset.batches), np.asarray(dataset.ids)
    kinds = {"reference": residual_outliers(dataset.y, validation, dataset.classes), "spectrum": (far.rows, far.sizes)}
    found = [
        Outlier(id=plain(ids[row]), row=int(row), kind=kind, size=float(size))
        for kind, (rows, sizes) in kinds.items()
        for row, size in zip(rows, sizes, strict=True)
    ]
    distances = DistancePlot(
        t2=far.t2.tolist(),
        q=far.q.tolist(),
        t2_limit=float(far.t2_limit),
        q_limit=float(far.q_limit),
        n_components=int(far.n_components),
    )
    return sorted(found, key=lambda one: -one["size"]), distances
