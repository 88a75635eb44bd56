"""What the pages' plots show, as JSON can hold it. The browser draws them."""

from typing import Any

import numpy as np
import pandas as pd

from bandpick._arrays import Floats, Indices
from bandpick._labels import id_text
from bandpick.data import Columns, bands_and_dates, dates_of, label_text
from bandpick.drawing import Abscissa, axis_label
from bandpick.study import Advice

MOST_LINES, MOST_OUTLIERS = 120, 40
_MOST_POINTS, _MOST_DOTS = 1500, 1500
_BETWEEN_BANDS = 8.0  # columns; enough to break the line


def spectra(X: Floats, columns: Columns, y: Any = None, classes: bool = False, rows: Any = None) -> dict[str, Any]:
    """Some rows, by default spread evenly over the target's range, with their targets."""
    target = pd.Series(np.full(len(X), np.nan) if y is None else np.reshape(y, (len(X), -1))[:, 0])
    if rows is None:
        rows = np.sort(target.sort_values(kind="stable").index.to_numpy()[_spread(len(X), MOST_LINES)])
    shown = _spread(columns.count, _MOST_POINTS)
    positions, names = _layout(columns)
    abscissa = Abscissa(len(shown), positions[shown])
    x, lines = abscissa.trace(X[np.ix_(rows, shown)])
    codes, labels = pd.factorize(target, sort=True) if classes else (target.to_numpy(dtype=float), None)
    return {
        "x": _numbers(x),
        "lines": [_numbers(line) for line in lines],
        "falls": bool(positions[0] > positions[-1]) and not names,
        "names": names,
        "label": "" if columns.are_named else axis_label(columns.unit, has_axis=columns.axis is not None),
        "values": _numbers(codes[rows]),
        "classes": None if labels is None else [id_text(label) for label in labels],
    }


def study(advice: Advice, outliers: list[int]) -> dict[str, Any]:
    """The curve of error against size with the bands of each point, and the single samples."""
    data, scale = advice.dataset, 100 if advice.dataset.classes else 1
    candidates = advice.candidates.dropna(subset="error")
    return {
        "spectra": spectra(data.X, data.columns, data.y, data.classes),
        "methods": advice.results.methods,
        "candidates": [_candidate(advice, row, scale) for row in candidates.itertuples()],
        "full": {"error": scale * advice.full_error, "name": advice.selectable.whole().removeprefix("the ")},
        "allowed": scale * advice.allowed_error,
        "errorName": advice.error_name + " (%)" * data.classes,
        "nouns": advice.selectable.noun(2),
        "outliers": spectra(data.X, data.columns, rows=np.array(outliers, dtype=int))["lines"],
        "fit": None if data.classes else _fit(advice, outliers),
    }


def _candidate(advice: Advice, row: Any, scale: float) -> dict[str, Any]:
    """The best one has its last bands. The others were fitted only in the splits."""
    columns = advice.columns if row.best else np.array(advice.typical_columns(row.method, row.size))
    offered, groups, raw = advice.held_out.offered.columns, advice.selectable.labels, advice.dataset.columns
    columns, table = np.sort(columns), advice.band_table.sort_values("column")
    labels = offered.labels[columns]
    names = [label_text(groups[column] if groups else label) for column, label in zip(columns, labels, strict=True)]
    return {
        "method": row.method,
        "size": row.n_bands,
        "counted": advice.selectable.counted(row.n_bands),
        "best": row.best,
        "errors": [scale * one for one in (row.error, row.error_low, row.error_high)],
        "errorText": advice.criterion.error_text(row.error),
        "standing": row.standing,
        "at": _numbers(_layout(raw)[0][pd.Index(raw.labels).get_indexer_for(labels)] if raw.are_named else labels),
        "widths": _numbers(table["fwhm"]) if row.best and "fwhm" in table else None,
        "bands": ", ".join(dict.fromkeys(names)) + advice.selectable.unit(raw),
    }


def _fit(advice: Advice, outliers: list[int]) -> dict[str, Any]:
    values = advice.predictions[["measured", advice.recommended_column]].to_numpy(dtype=float)[: len(advice.dataset.X)]
    rows = np.setdiff1d(_spread(len(values), _MOST_DOTS), outliers)
    return {"usual": [_numbers(pair) for pair in values[rows]], "outliers": [_numbers(values[row]) for row in outliers]}


def _layout(columns: Columns) -> tuple[Floats, list[tuple[float, str]] | None]:
    """Where each column is drawn, and the names along the axis. A time series is drawn band by band."""
    if not columns.are_named:
        return columns.labels.astype(float), None
    names = columns.labels.tolist()
    series = bands_and_dates(names)
    if series is None or len(set(series[0])) == 1:
        return np.arange(columns.count, dtype=float), list(enumerate(names))
    codes, bands = pd.factorize(np.array(series[0]))
    positions = np.lexsort((dates_of(names, series[1]), codes)).argsort() + _BETWEEN_BANDS * codes
    return positions, [(positions[codes == code].mean(), str(band)) for code, band in enumerate(bands)]


def _spread(count: int, most: int) -> Indices:
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def _numbers(values: Any) -> list[float | None]:
    return [float(f"{value:.6g}") if np.isfinite(value) else None for value in np.asarray(values, float).tolist()]
