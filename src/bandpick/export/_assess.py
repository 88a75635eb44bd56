"""The accuracy of a map and the areas of its classes, from a stratified random sample of labelled points.

The estimators are those of Olofsson et al. (2014), doi:10.1016/j.rse.2014.02.015.
"""

import re
import warnings
from os import PathLike
from pathlib import Path
from statistics import NormalDist
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bandpick._arrays import Floats, Indices
from bandpick._labels import id_text
from bandpick.models import check_count

if TYPE_CHECKING:
    from bandpick.export.maps import Strata

_DRAW = "draw"  # the column by which the points can be drawn again


def sample_map(path: str | PathLike[str], n: int, random_state: int = 0) -> pd.DataFrame:
    """Draw a stratified random sample of the pixels of a map of classes, to be labelled for `assess_map`.

    Each class gets up to 50 points, and the others are shared out by area. The points come in random order and without
    the map's class, so that it cannot sway whoever labels them.

    Returns
    -------
    DataFrame
        `id`; the pixel's centre as `x` and `y` and, if the map has a CRS, as `longitude` and `latitude`; and `draw`,
        by which `assess_map` confirms that the points are this sample.
    """
    from bandpick.export.maps import open_strata  # it needs the extra `raster`

    n, seed = check_count("The number of points", n), check_count("`random_state`", random_state, 0)
    with open_strata(path) as strata:
        points = strata.coordinates(*strata.draw(n, seed))
    return points.assign(**{_DRAW: f"{n} points with seed {seed}"})


def assess_map(
    path: str | PathLike[str],
    points: str | PathLike[str] | pd.DataFrame,
    target: str,
    *,
    level: float = 0.95,
    layer: str | None = None,
) -> pd.DataFrame:
    """Estimate the true area and the accuracies of each class of a map, from labelled points.

    There is a warning unless the points are those that `sample_map` drew, since only a probability sample supports
    these figures.

    Parameters
    ----------
    path : path
        A raster whose first band holds classes.
    points : path or DataFrame
        A table with coordinates, or a file of points.
    target : str
        The column with each point's true class, as its name or its code in the map.
    level : float, default=0.95
        That of the intervals.
    layer : str, optional
        The layer or sheet of `points`.

    Returns
    -------
    DataFrame
        One row per class: `area` with its interval from `low` to `high`, `mapped_area`, `users_accuracy` and
        `producers_accuracy` with their intervals, and the `n_points` on the class in the map. Its `attrs` hold the
        `unit` of the areas, `overall_accuracy`, `overall_interval` and `is_probability_sample`.
    """
    from bandpick.export.maps import open_strata

    if not 0 < level < 1:
        raise ValueError(f"`level` must lie between 0 and 1, as 0.95 does, not {level!r}.")
    source = points if isinstance(points, pd.DataFrame) else Path(points).expanduser()
    with open_strata(path) as strata:
        pixels, mapped, labels, fields, n_points = strata.labelled(source, layer, target)
        n_drawn = _n_drawn(strata, fields, n_points, pixels)
    classes, truth = _classes_of(labels, strata)
    counts = np.zeros((len(classes),) * 2)
    np.add.at(counts, (mapped, truth), 1)
    table = estimates(counts, np.pad(strata.areas, (0, len(classes) - len(strata.areas))), level)
    table.index = pd.Index(classes, name="class")
    table.attrs |= {"unit": strata.unit, "is_probability_sample": n_drawn is not None}
    for text in _cautions(table, n_drawn, n_points):
        warnings.warn(text, stacklevel=2)
    return table


def estimates(counts: Floats, mapped_areas: Floats, level: float) -> pd.DataFrame:
    """Return the table of `assess_map`, for the numbers of points by mapped class (rows) and true class (columns).

    The paper's variances are 0 for what the sample never shows. By the rule of three, a stratum may still have 3 / n
    wrong or right pixels, and a class that was never missed may have the area of three points elsewhere. A stratum with
    a single point gets the largest possible variance. One with none is taken to be right, and widens every interval of
    an area by its own.
    """
    total, n = mapped_areas.sum(), counts.sum(axis=1, keepdims=True)
    shares = np.where(n > 0, counts / n.clip(1), np.eye(len(counts)))
    variances = np.where(n > 1, shares * (1 - shares) / (n - 1).clip(1), 0.25 * (n == 1))
    is_own = np.eye(len(counts), dtype=bool)
    is_unshown = (n > 1) & ((np.diag(shares)[:, None] == 1) | (is_own & (shares == 0)))
    variances = np.where(is_unshown, np.minimum(1.5 / n.clip(1), 0.5) ** 2, variances)
    cells, cell_variances = mapped_areas[:, None] * shares, mapped_areas[:, None] ** 2 * variances
    area, right, right_variance = cells.sum(axis=0), np.diag(cells), np.diag(cell_variances)
    missed_variance, unseen = cell_variances.sum(axis=0) - right_variance, mapped_areas[n[:, 0] == 0].sum()
    z = NormalDist().inv_cdf((1 + level) / 2)

    def ends(value: Any, variance: Any, most: float, slack: float = 0.0) -> Floats:
        return np.clip([value - z * np.sqrt(variance) - slack, value + z * np.sqrt(variance) + slack], 0, most)

    with np.errstate(invalid="ignore", divide="ignore"):
        users = np.where(n[:, 0] > 0, np.diag(shares), np.nan)
        producers = np.where((n[:, 0] > 0) | (mapped_areas == 0), right / area, np.nan)
        producers_variance = ((1 - producers) ** 2 * right_variance + producers**2 * missed_variance.clip(0)) / area**2
    table = pd.DataFrame({"area": area})
    table[["low", "high"]], table["mapped_area"] = ends(area, cell_variances.sum(axis=0), total, unseen).T, mapped_areas
    for kind, value, variance in (("users", users, np.diag(variances)), ("producers", producers, producers_variance)):
        table[[f"{kind}_accuracy", f"{kind}_low", f"{kind}_high"]] = np.vstack([value, ends(value, variance, 1)]).T
    of_a_point = np.where(is_own, 0, mapped_areas[:, None] / n.clip(1)).max(axis=0)
    most = np.minimum(area - np.log(1 - level) * of_a_point * (area == right), total)
    table["high"] = np.maximum(table["high"], most)
    table["producers_low"] = np.minimum(table["producers_low"], right / np.where(most > 0, most, np.nan))
    table["n_points"], overall = n[:, 0].astype(int), float(right.sum() / total)
    interval = ends(overall, right_variance.sum() / total**2, 1, unseen / total).tolist()
    table.attrs = {"overall_accuracy": overall, "overall_interval": interval}
    return table


def _classes_of(labels: pd.Series, strata: "Strata") -> tuple[list[Any], Indices]:
    """Return the map's classes, followed by those that only the labels have, and each label's place among them."""
    keys, classes = labels.map(lambda label: id_text(label).casefold()), [*strata.names]
    known = {str(key).casefold(): place for of in (strata.codes, strata.names) for place, key in enumerate(of)}
    if not keys.isin(known).any():
        raise ValueError(
            f"No label, such as {labels.iloc[0]!r}, is the name or the code of a class of the map: {classes}."
        )
    for key, label in zip(keys, labels, strict=True):
        if known.setdefault(key, len(classes)) == len(classes):
            classes.append(label if isinstance(label, str) or label % 1 else int(label))
    return classes, keys.map(known).to_numpy(dtype=np.intp)


def _n_drawn(strata: "Strata", fields: pd.DataFrame, n_points: int, pixels: Indices) -> int | None:
    """Return the size of the sample of this map that the pixels belong to, if drawing it again shows that they do."""
    stated = re.fullmatch(r"(\d{1,6}) points with seed (\d+)", str(fields[_DRAW].iloc[0]) if _DRAW in fields else "")
    n, seed = map(int, stated.groups()) if stated else (n_points, 0)
    try:
        rows, columns = strata.draw(n, seed)
    except ValueError:
        return None
    is_drawn = np.isin(pixels, rows * strata.grid.width + columns).all() and len(set(pixels)) == len(pixels)
    return n if is_drawn else None


def _cautions(table: pd.DataFrame, n_drawn: int | None, n_points: int) -> list[str]:
    texts, n_used, thin = [], table["n_points"].sum(), table.query("n_points < 2 and mapped_area > 0").index
    if n_drawn is None:
        texts.append(
            "These points are not a sample that bandpick drew from this map. Unless you drew them at random, from the "
            "whole map or within each of its classes, they are no probability sample, and the figures are biased. "
            "Training points and points along roads are none."
        )
    if n_lost := (n_drawn or n_points) - n_used:
        texts.append(
            f"{n_lost} of the {n_drawn or n_points} points are missing, have no label or lie off the map. If those "
            "were the hard ones, the others are no probability sample."
        )
    if len(thin):
        texts.append(f"These classes of the map have fewer than 2 points, which widens the intervals: {[*thin]}.")
    return texts
