"""The plots of a benchmark. They pick the numbers and the words, and `drawing` loads matplotlib to draw them."""

from __future__ import annotations

import os
from functools import partial
from itertools import product
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from bandpick import drawing
from bandpick._aliases import aliases
from bandpick.benchmarking.results._choose import choose_one
from bandpick.benchmarking.results._ranking import rank_across_datasets
from bandpick.benchmarking.results._tables import Tables
from bandpick.benchmarking.results._view import View, look_of, metric_label, short, shown
from bandpick.recipes import FULL_SPECTRUM, NO_MODEL

if TYPE_CHECKING:
    from bandpick.drawing import Axes, Figure

SavePath: TypeAlias = str | os.PathLike[str] | None


@aliases(pod="result")
def plot_score(
    result: Tables,
    dataset: str | None = None,
    regression_metric: Any = None,
    methods: Any = None,
    n_features: Any = None,
    item: str = "mean",
    plot_type: str = "box",
    save_path: SavePath = None,
    *,
    ax: Axes | None = None,
) -> Figure:
    """Plot each method's test score at each size, against the baselines.

    Parameters
    ----------
    result : DataHandler
    dataset, regression_metric : str, optional
        By default the only one.
    methods, n_features : optional
        One or a list; by default all.
    item : {"mean", "median"}, default="mean"
        What the marks, bars and baselines show of the runs.
    plot_type : {"box", "bar"}, default="box"
    save_path : path, optional
        Where to save the figure. Its folder is created.
    ax : matplotlib.axes.Axes, optional
        Where to draw.
    """
    _check("item", item, "mean", "median")
    _check("plot_type", plot_type, "box", "bar")
    view = View(result, dataset, methods, n_features, ax, save_path)
    metric = choose_one("regression_metric", regression_metric, view.runs.metrics())
    note = f"{item.capitalize()}{', quartiles' if plot_type == 'box' else ''} and range of"
    series, references = view.spread(partial(view.runs.values, metric), item), view.baselines(metric, item)
    return view.by_size(series, references, plot_type, view.score_label(metric), note, view.is_error(metric))


@aliases(pod="result")
def plot_stability(
    result: Tables,
    dataset: str | None = None,
    stability_metric: Any = None,
    methods: Any = None,
    save_path: SavePath = None,
    *,
    n_features: Any = None,
    ax: Axes | None = None,
) -> Figure:
    """Plot each method's stability at each size, against the chance level.

    Parameters
    ----------
    result, dataset, methods, save_path, n_features, ax
        As for `plot_score`.
    stability_metric : str, optional
        By default the only one.
    """
    view = View(result, dataset, methods, n_features, ax, save_path)
    metric = choose_one("stability_metric", stability_metric, result.stab_metrics)
    series = view.stability_series(metric)
    chance = drawing.Reference("chance", view.stability(metric, "chance").T, "dashed")
    interval = ", with its confidence interval," if np.isfinite([one.low for one in series]).any() else ""
    note = f"Agreement{interval} between"
    return view.by_size(series, [chance], "dot", _stability_label(metric), note, may_be_log=False)


@aliases(pod="result")
def plot_exec_time(
    result: Tables,
    dataset: str | None = None,
    methods: Any = None,
    n_features: Any = None,
    item: str = "mean",
    save_path: SavePath = None,
    *,
    ax: Axes | None = None,
) -> Figure:
    """Plot the seconds that each method took to select at each size.

    Parameters
    ----------
    result, dataset, methods, n_features, item, save_path, ax
        As for `plot_score`.
    """
    _check("item", item, "mean", "median")
    view = View(result, dataset, methods, n_features, ax, save_path)
    note = f"{item.capitalize()} and range of"
    return view.by_size(view.spread(view.runs.seconds, item), [], "dot", "Seconds to select", note, may_be_log=True)


@aliases(pod="result")
def plot_score_vs_stability(
    result: Tables,
    n_features: Any = None,
    dataset: str | None = None,
    stability_metric: Any = None,
    regression_metric: Any = None,
    methods: Any = None,
    save_path: SavePath = None,
    *,
    ax: Axes | None = None,
) -> Figure:
    """Plot each method's mean test score against its stability, with the baselines and the chance level.

    Parameters
    ----------
    result, n_features, dataset, regression_metric, methods, save_path, ax
        As for `plot_score`.
    stability_metric : str, optional
        By default the only one.
    """
    view = View(result, dataset, methods, n_features, ax, save_path)
    across = choose_one("stability_metric", stability_metric, result.stab_metrics)
    up = choose_one("regression_metric", regression_metric, view.runs.metrics())
    scores, references = view.spread(partial(view.runs.values, up), "mean"), view.baselines(up, "mean")
    note = f"Mean and range of {view.extent()}"
    if len(view.sizes) > 1:
        note = f"Mean of {view.extent()}; marks grow with the size: {', '.join(map(short, view.sizes))}"
        scores = [one._replace(low=one.centre, high=one.centre) for one in scores]
        references = [one for one in references if one.name in (FULL_SPECTRUM, NO_MODEL)]
    with drawing.canvas(ax, save_path, drawing.series_size(len(scores), 1)) as ax:
        if view.is_error(up):
            drawing.fit_scale(ax, shown(scores, references))
        chance = view.stability(across, "chance")
        drawing.draw_against(ax, view.stability_series(across), scores, references, chance)
        ax.set(xlabel=drawing.literal(_stability_label(across)), ylabel=drawing.literal(view.score_label(up)))
        view.heading(ax, note)
    return drawing.figure_of(ax)


@aliases(pod="result")
def plot_selection(
    result: Tables,
    n_features: Any = None,
    dataset: str | None = None,
    methods: Any = None,
    plot_type: str = "bar",
    save_path: SavePath = None,
    *,
    ax: Axes | None = None,
) -> Figure:
    """Plot how often each method selected each column, over the mean spectrum.

    Parameters
    ----------
    result, n_features, dataset, methods, save_path, ax
        As for `plot_score`.
    plot_type : {"bar", "heatmap"}, default="bar"
    """
    _check("plot_type", plot_type, "bar", "heatmap")
    view = View(result, dataset, methods, n_features, ax, save_path)
    lanes, meta = [], view.meta
    for method, size in product(view.methods, view.sizes):
        chosen = view.runs.selections(method, size)
        shares = np.bincount(np.concatenate(chosen), minlength=meta["n_features"]) / len(chosen) if chosen else None
        name = view.name(method) if len(view.sizes) == 1 else f"{view.name(method)}, {short(size)}"
        lanes.append(drawing.Lane(name, look_of(result, method).color, shares))
    abscissa = drawing.Abscissa(meta["n_features"], meta["axis"], meta["unit"], meta["feature_names"])
    spectrum = np.mean(meta["x"], axis=0) if abscissa.names is None else None
    lanes, abscissa = drawing.without_unselected(lanes, abscissa)
    note = f"Selections of {view.extent()}"
    if spectrum is not None:
        note += ", over the mean spectrum"
    elif len(abscissa.positions) < meta["n_features"]:
        note += f"; {meta['n_features'] - len(abscissa.positions)} more features were never selected"
    with drawing.canvas(ax, save_path, drawing.lanes_size(len(lanes), abscissa)) as ax:
        drawing.draw_lanes(ax, abscissa, lanes, spectrum, plot_type)
        view.heading(ax, note)
    return drawing.figure_of(ax)


@aliases(pod="result")
def plot_critical_difference(
    result: Tables,
    regression_metric: Any = None,
    *,
    methods: Any = None,
    n_features: Any = None,
    significance: float = 0.05,
    greater_better: bool | None = None,
    save_path: SavePath = None,
    ax: Axes | None = None,
) -> Figure:
    """Plot the methods' mean ranks over the data sets, with a bar across those that cannot be told apart.

    Parameters
    ----------
    result, regression_metric, methods, n_features, significance, greater_better
        As for `rank_across_datasets`.
    save_path, ax
        As for `plot_score`.
    """
    metric = choose_one("regression_metric", regression_metric, result.reg_metrics)
    ranking = rank_across_datasets(
        result, metric, methods=methods, n_features=n_features, significance=significance, greater_better=greater_better
    )
    ranks = ranking.mean_ranks.to_dict()
    colors = {name: look_of(result, name).color for name in ranks}
    with drawing.canvas(ax, save_path, drawing.ranks_size(len(ranks), len(ranking.groups))) as ax:
        drawing.draw_ranks(ax, ranks, colors, ranking.groups)
        ax.set_title(
            drawing.literal(f"{metric_label(metric)}: mean rank on {len(ranking.scores)} data sets"), loc="center"
        )
        note = f"Bars join methods that are not told apart at {100 * significance:g} % (Wilcoxon, Holm)"
        ax.set_xlabel(f"{note}. All alike: p = {ranking.friedman_p_value:.2g}", color=drawing.MUTED, fontsize=8)
    return drawing.figure_of(ax)


def _stability_label(metric: str) -> str:
    return f"{metric_label(metric)} (higher is more stable)"


def _check(argument: str, given: str, *allowed: str) -> None:
    if given not in allowed:
        raise ValueError(f"{argument} must be {' or '.join(map(repr, allowed))}, not {given!r}.")
