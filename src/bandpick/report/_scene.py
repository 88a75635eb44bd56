"""The figures for scenes and seasons."""

from functools import partial
from typing import Any

import numpy as np

from bandpick.drawing import Axes, as_svg, class_colours, draw_places, draw_profiles, mark_times
from bandpick.verdict import Assessment

_WIDTH, _MOST_BANDS = 7.5, 4


def places(study: Assessment) -> str:
    """The labelled pixels by their target, and by the fold that tested them in the first pass; nothing for a table."""
    fields, dataset = study.dataset.fields, study.dataset
    if not {".x", ".y"} <= set(fields):
        return ""
    x, y, folds = fields[".x"].to_numpy(), fields[".y"].to_numpy(), np.zeros(len(fields), dtype=int)
    for number, (_, test) in enumerate(study.held_out.first_pass, 1):
        folds[test] = number
    fold_colours = dict(enumerate(class_colours([None] * folds.max()), 1)) | (
        {} if folds.all() else {0: (203, 210, 217)}
    )

    def draw(left: Axes, right: Axes) -> None:
        target = np.asarray(dataset.y).reshape(len(x), -1)[:, 0]
        draw_places(left, x, y, target, _colours(study) if dataset.classes else None, "Labels")
        draw_places(right, x, y, folds, fold_colours, "Folds")

    return as_svg(draw, "places", (_WIDTH, 3.2), n_axes=2)


def profiles(study: Assessment) -> list[str]:
    """Each class through the season, for the first few bands of a time series, those of the model first."""
    used, colours = set(study.columns.tolist()), _colours(study) if study.class_profiles else {}
    in_order = sorted(study.class_profiles, key=lambda one: used.isdisjoint(one.columns))

    def draw(profile: Any, ax: Axes) -> None:
        draw_profiles(ax, profile.times, profile.dates, profile.quartiles, colours, profile.band)
        is_used = np.isin(profile.columns, study.columns)
        mark_times(ax, profile.times[is_used & ~is_used.all()])

    return [as_svg(partial(draw, one), f"profile{n}", (_WIDTH, 2.3)) for n, one in enumerate(in_order[:_MOST_BANDS])]


def _colours(study: Assessment) -> dict[Any, Any]:
    """Those of the maps."""
    classes, legend = np.unique(np.asarray(study.dataset.y)).tolist(), study.dataset.legend or {}
    return dict(zip(classes, class_colours([legend.get(label, {}).get("colour") for label in classes]), strict=True))
