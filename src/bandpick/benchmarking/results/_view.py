"""What the plots of one data set share: the numbers of each method and size, and their words."""

from __future__ import annotations

from collections.abc import Callable
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np

from bandpick import drawing
from bandpick._arrays import Floats
from bandpick.benchmarking.results._choose import choose_many, choose_one
from bandpick.benchmarking.results._runs import Runs, known, mean
from bandpick.benchmarking.results._tables import Tables
from bandpick.recipes import EVENLY_SPACED, FULL_SPECTRUM, NO_MODEL, RANDOM_BANDS

if TYPE_CHECKING:
    from bandpick.drawing import Axes, Figure, Look, Reference, Series

STROKES = {FULL_SPECTRUM: "solid", EVENLY_SPACED: "dashed", RANDOM_BANDS: "dash-dotted", NO_MODEL: "dotted"}
_TIMES = "\N{MULTIPLICATION SIGN}"


def look_of(result: Tables, method: str) -> Look:
    """The same for a method in every plot, whichever others are shown. Baselines are grey."""
    return drawing.look(result.methods.index(method)) if method in result.methods else drawing.Look(drawing.MUTED, "o")


class View:
    """The data set, methods and sizes that one plot shows, and where the plot goes."""

    def __init__(self, result: Tables, dataset: Any, methods: Any, n_features: Any, ax: Any, save_path: Any) -> None:
        self._result, self._ax, self._save_path = result, ax, save_path
        self._dataset = choose_one("dataset", dataset, result.datasets)
        self.methods = choose_many("methods", methods, result.methods)
        self.sizes = sorted(choose_many("n_features", n_features, result.feature_descriptors))
        self.runs = Runs(result, self._dataset)
        self.meta = result.get_meta(self._dataset)
        self._noun = "feature" if self.meta["axis"] is None else "band"

    def by_size(
        self, series: list[Series], references: list[Reference], kind: str, label: str, note: str, may_be_log: bool
    ) -> Figure:
        with drawing.canvas(self._ax, self._save_path, drawing.series_size(len(series), len(self.sizes))) as ax:
            if may_be_log:
                drawing.fit_scale(ax, shown(series, references))
            drawing.draw_by_size(ax, [short(size) for size in self.sizes], series, references, kind)
            ax.set_ylabel(drawing.literal(label))
            if len(self.sizes) > 1:
                pairs = any(size.is_interval for size in self.sizes)
                ax.set_xlabel(f"Intervals {_TIMES} width" if pairs else f"Number of {self._noun}s")
            self.heading(ax, f"{note} {self.extent()}")
        return drawing.figure_of(ax)

    def name(self, method: str) -> str:
        """Starred if some runs are missing at a size, since the others may be the easy ones."""
        counts = [len(self.runs.selections(method, size)) for size in self.sizes]
        return f"{method}*" if any(0 < count < self.runs.count for count in counts) else method

    def heading(self, ax: Axes, note: str) -> None:
        starred = any(self.name(method) != method for method in self.methods)
        drawing.heading(ax, self._dataset, f"{note}. *Fewer runs" if starred else note)

    def extent(self) -> str:
        """Such as "10 runs", or "10 runs at 5 bands" if the plot has one size."""
        runs, size = f"{self.runs.count} run{'s' * (self.runs.count > 1)}", self.sizes[0]
        if len(self.sizes) > 1:
            return runs
        if size.key == "auto":
            return f"{runs} at each method's own size"
        return f"{runs} at {short(size)} {self._noun}{'s' * (size.key != 1)}"

    def is_error(self, metric: str) -> bool:
        return not self._result.greater_is_better[metric]

    def score_label(self, metric: str) -> str:
        return f"{metric_label(metric)} ({'lower' if self.is_error(metric) else 'higher'} is better)"

    def spread(self, values: Callable[[str, Any], Floats], item: str) -> list[Series]:
        series = []
        for method in self.methods:
            cells = [values(method, size) for size in self.sizes]
            low, *quartiles, high = np.transpose([_five_numbers(cell) for cell in cells])
            centre = np.array([_centre(cell, item) for cell in cells])
            series.append(
                drawing.Series(self.name(method), look_of(self._result, method), centre, low, high, np.array(quartiles))
            )
        return series

    def baselines(self, metric: str, item: str) -> list[Reference]:
        def levels(name: str) -> Floats:
            return np.array([[_centre(self.runs.values(metric, name, size), item)] for size in self.sizes])

        return [drawing.Reference(name, levels(name), stroke) for name, stroke in STROKES.items()]

    def stability(self, metric: str, item: str) -> Floats:
        """One row per method and one column per size."""
        cells = product(self.methods, self.sizes)
        values = [getattr(self.runs.stability(metric, *cell), item) for cell in cells]
        return np.reshape(values, (len(self.methods), -1))

    def stability_series(self, metric: str) -> list[Series]:
        rows = zip(self.methods, *(self.stability(metric, item) for item in ("value", "low", "high")), strict=True)
        return [drawing.Series(self.name(method), look_of(self._result, method), *figures) for method, *figures in rows]


def metric_label(metric: str) -> str:
    """A function's name as a label; any other name as it was given."""
    return metric.replace("_", " ").capitalize() if "_" in metric.strip("_") and metric.islower() else metric


def short(size: Any) -> str:
    return f" {_TIMES} ".join(map(str, size.key)) if size.is_interval else str(size)


def _five_numbers(values: Floats) -> Floats:
    return np.quantile(known(values), np.linspace(0, 1, 5)) if known(values).size else np.full(5, np.nan)


def _centre(values: Floats, item: str) -> float:
    return float(_five_numbers(values)[2]) if item == "median" else mean(values)


def shown(series: list[Series], references: list[Reference]) -> list[Floats]:
    return [*(one.low for one in series), *(one.high for one in series), *(one.values for one in references)]
