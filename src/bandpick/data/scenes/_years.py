"""Cut a series of several years into seasons, and a season into periods."""

from collections import defaultdict
from datetime import date
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bandpick._arrays import Indices
from bandpick.data._labels import folded
from bandpick.data._seasons import YEAR, Composite, Period, View, periods_over, season_starts, span_around
from bandpick.data._series import MONTHS
from bandpick.data.scenes._files import YEAR_FOLDER
from bandpick.data.scenes._scene import Scene

_YEAR_FIELDS = ("year", "season", "start_date")
_LEAD = 31  # days by which the start of a label may precede that of its season's images


class Season(NamedTuple):
    name: str  # such as 2017 or 2016/17
    first: int
    last: int  # the days of its first and its last image
    years: int  # since the first season


def seasons_of(scene: Scene, bands: Indices) -> list[Season]:
    """Return the seasons of a series of several years, each with two dates or more; or none."""
    days = np.unique([scene.layers[band].time for band in bands if scene.layers[band].time])
    if len(days) < 4 or np.ptp(days) <= YEAR:
        return []
    numbers, seasons = np.searchsorted(season_starts(days), days, side="right"), []
    for number in np.unique(numbers):
        if len(own := days[numbers == number].tolist()) > 1:
            start, end = (date.fromordinal(day).year for day in (own[0], own[-1]))
            name = str(start) if start == end else f"{start}/{end % 100:02}"
            seasons.append(Season(name, own[0], own[-1], int(number - numbers[0])))
    return seasons if len(seasons) > 1 else []


def lie_in_own_folders(scene: Scene, seasons: list[Season]) -> bool:
    """Return whether each season's files are in a folder that is named for its year, and that holds no other's."""
    folders = []
    for season in seasons:
        paths = [
            layer.pieces[0].file.path for layer in scene.layers if season.first <= (layer.time or 0) <= season.last
        ]
        shared = set.intersection(*(set(path.resolve().parents) for path in paths))
        folders.append({folder for folder in shared if YEAR_FOLDER.search(folder.name)})
    return bool(seasons) and all(own - set.intersection(*folders) for own in folders)


def season_of_shapes(fields: pd.DataFrame, seasons: list[Season], batch: str | None) -> Indices | None:
    """Return the season that each shape labels, or -1, if a field gives their years or the days on which they start."""
    wanted = [folded(batch or ""), *_YEAR_FIELDS] if seasons else []
    for name in (name for known in wanted for name in fields if folded(name) == known):
        texts = fields[name].astype(str)
        if texts.str.match(r"\d{4}-\d\d-\d\d").any():
            days = pd.to_datetime(texts.str[:10], errors="coerce").map(lambda day: day.toordinal(), na_action="ignore")
            days = days.to_numpy(dtype=float, na_value=np.nan)[:, None]
            ways = [(days >= [one.last - YEAR for one in seasons]) & (days <= [one.last - _LEAD for one in seasons])]
        else:  # a season over New Year goes by the year of its harvest, or else by that of its start
            years = pd.to_numeric(texts.str[:4], errors="coerce").to_numpy()[:, None]
            ends = ("first", "last") if texts.str.match(r"\d{4}[-/]").any() else ("last", "first")
            ways = [years == [date.fromordinal(getattr(one, end)).year for one in seasons] for end in ends]
        matches = max(ways, key=np.sum)
        if matches.any(axis=0).sum() > 1:
            return np.where(matches.any(axis=1), matches.argmax(axis=1), -1)
    return None


def composites(scene: Scene, bands: Indices, seasons: list[Season], period: Period) -> tuple[list[str], list[View]]:
    """Return the names of the composites, and their view of each season, or of the whole series if there are none.

    A period is left out unless every season has an image in it.
    """
    series: dict[str, list[Any]] = defaultdict(list)
    for band in bands.tolist():
        if (layer := scene.layers[band]).time:
            series[layer.band].append((band, layer.time))
    if not series or not scene.has_dates:
        raise ValueError("`period` needs rasters with calendar dates, such as B04_2021-06-01.tif. Leave it out.")
    days = [day for own in series.values() for _, day in own]
    parts = seasons or [Season("", min(days), max(days), 0)]
    shifts = [round(season.years * YEAR) for season in parts]
    ends = [(season.first - shift, season.last - shift) for season, shift in zip(parts, shifts, strict=True)]
    names, columns = [], []
    for first, last in periods_over(min(ends)[0], max(end for _, end in ends), period or "month"):
        for name, own in series.items():
            middles = ((first + last + 1) // 2 + shift for shift in shifts)
            formed = [Composite.of(own, span_around(day, period or "month"), interpolates=False) for day in middles]
            label = f"{name}_{_period_name((first + last + 1) // 2, period or 'month', bool(seasons))}"
            if all(one.sources for one in formed) and label not in names:
                names.append(label)
                columns.append(formed)
    if not names:
        raise ValueError("No period has an image in every season. Set `period` to more days.")
    for band in (band for band in bands.tolist() if not scene.layers[band].time):
        names.append(scene.layers[band].band)
        columns.append([Composite([band])] * len(parts))
    return names, [View(of_season) for of_season in zip(*columns, strict=True)]


def _period_name(middle: float, period: Period, of_any_year: bool) -> str:
    day = date.fromordinal(int(middle))
    if period == "month":
        return MONTHS[day.month - 1][:3] if of_any_year else f"{day:%Y-%m}"
    return f"doy{day:%j}" if of_any_year else day.isoformat()
