"""The figures and tables that show single samples: their predictions, and the outliers among them."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bandpick._labels import id_text
from bandpick.drawing import Samples, distances_svg, fit_svg
from bandpick.verdict import Assessment


class OutlierRow(NamedTuple):
    """A sample that is an outlier of one kind or of both."""

    id: str
    name: str  # as in `_names`
    batch: str | None
    sizes: dict[str, float]  # by kind
    values: list[tuple[Any, Any]]  # measured and predicted, for each target


def fits(study: Assessment) -> list[str]:
    """For each target, predicted against measured beside the residuals: the held-out rows, then the test set."""
    samples, test, figures = _with_test_set(study, _studied(study, "reference")), study.findings.test, []
    for number, (target, rows) in enumerate(study.predictions.groupby("target", sort=False)):
        values = rows[["measured", study.recommended_column]].to_numpy(dtype=float).T
        if test:
            tested = np.reshape([test["measured"], dict(test)[study.recommended_column]], (2, len(test["ids"]), -1))
            values = np.hstack([values, tested[..., number]])
        figures.append(fit_svg(samples, values[0], values[1], str(target), f"target {number}"))
    return figures


def distances(study: Assessment) -> str | None:
    """Q against Hotelling's T² for the studied rows; None if the spectra do not vary enough to have components."""
    far = study.findings.distances
    if not far or not far["n_components"]:
        return None
    t2, q = np.array(far["t2"]), np.array(far["q"])
    return distances_svg(_studied(study, "spectrum"), t2, q, far["t2_limit"], far["q_limit"])


def outliers(study: Assessment) -> list[OutlierRow]:
    """One row per outlier, the worst first."""
    batches, names, found = study.dataset.batches, _names(study.dataset.ids), dict[int, OutlierRow]()
    values = study.predictions[["measured", study.recommended_column]].to_numpy().reshape(-1, len(study.dataset.X), 2)
    for one in study.findings.outliers:
        row = one["row"]
        batch = None if batches is None else id_text(batches[row])
        blank = OutlierRow(id_text(one["id"]), names[row], batch, {}, list(map(tuple, values[:, row])))
        found.setdefault(row, blank).sizes[one["kind"]] = one["size"]
    return list(found.values())


def _studied(study: Assessment, kind: str) -> Samples:
    data, rows = study.dataset, [one["row"] for one in study.findings.outliers if one["kind"] == kind]
    batches = None if data.batches is None else [id_text(batch) for batch in data.batches]
    return Samples(_names(data.ids), rows, None, batches)


def _names(ids: Any) -> list[str]:
    """Each row's id, and which scan it is if the id repeats."""
    texts = pd.Series([id_text(name) for name in np.asarray(ids)])
    scans = texts.groupby(texts)
    places = zip(texts, scans.cumcount() + 1, scans.transform("size"), strict=True)
    return [text if count == 1 else f"{text} (scan {scan} of {count})" for text, scan, count in places]


def _with_test_set(study: Assessment, samples: Samples) -> Samples:
    if not (test := study.findings.test):
        return samples
    n_studied, ids, far = len(samples.names), test["ids"], test["outliers"]
    batches = samples.batches and samples.batches + [id_text(one) for one in test["batches"] or ["test"] * len(ids)]
    return Samples(
        names=[*samples.names, *(f"{id_text(name)} (test)" for name in ids)],
        outliers=[*samples.outliers, *(n_studied + row for row in far)],
        test=np.arange(n_studied + len(ids)) >= n_studied,
        batches=batches,
    )
