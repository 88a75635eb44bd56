"""Make the columns that a study or a model wants from the dates that a season has."""

from collections.abc import Collection, Sequence
from datetime import date
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bandpick._arrays import Floats, Indices
from bandpick._wording import joined
from bandpick.data._series import dated, days_of

Period: TypeAlias = int | str | None  # a number of days, "month", or single dates

YEAR = 365.25
_NEAR, _REACH = 16, 64  # days: an image this near may stand in for a date, and a gap this long may be bridged
_OFF_SEASON = 75  # days without images in any year


class Composite(NamedTuple):
    """One column, from the `sources` of one band, which were measured on `days`. Without days it is its one source.

    It is the median of the clear values within `span`. If there are none and it `interpolates`, it lies on the line
    between the clear values before and after the middle of `span`.
    """

    sources: Sequence[int]
    days: Sequence[float] = ()
    span: tuple[float, float] = (0, 0)  # the first and the last day
    interpolates: bool = False

    @classmethod
    def of(cls, series: Sequence[tuple[int, float]], span: tuple[float, float], interpolates: bool) -> Self:
        """Take from a band's columns and days those that can matter."""
        middle, reach = sum(span) / 2, _REACH * interpolates
        near = [(day, at) for at, day in series if span[0] <= day <= span[1] or abs(day - middle) <= reach]
        return cls([at for _, at in sorted(near)], [day for day, _ in sorted(near)], span, interpolates)

    def formed(self, values: NDArray[Any]) -> tuple[Floats, NDArray[np.bool_]]:
        """Return the column for one row of `values` per source, and where it rests on images that are near enough."""
        days, middle = np.array(self.days), sum(self.span) / 2
        found = _median(values[(days >= self.span[0]) & (days <= self.span[1])])
        if not self.interpolates:
            return found, ~np.isnan(found)
        before, since = _last_clear(values[days <= middle], middle - days[days <= middle])
        after, until = _last_clear(values[days > middle][::-1], days[days > middle][::-1] - middle)
        with np.errstate(invalid="ignore"):
            between = before + (after - before) * since / (since + until)
        between = np.where(np.isnan(before), after, np.where(np.isnan(after), before, between))
        is_near = (np.minimum(since, until) <= _NEAR) | (since + until <= _REACH)
        return np.where(np.isnan(found), between, found), is_near | ~np.isnan(found)


class View(NamedTuple):
    """Some composites, each times its gain plus its shift."""

    columns: Sequence[Composite]
    adjustment: tuple[Floats, Floats] | None = None

    @classmethod
    def of_bands(cls, bands: Any) -> Self:
        """The view that takes some columns as they are."""
        return cls([Composite([int(band)]) for band in bands])

    @property
    def inputs(self) -> Indices:
        """The columns that it reads, in the order in which it takes them."""
        return np.array([*dict.fromkeys(source for one in self.columns for source in one.sources)], dtype=np.intp)

    @property
    def is_plain(self) -> bool:
        return self.adjustment is None and all(len(one.sources) == 1 and not one.days for one in self.columns)

    def take(self, columns: Any) -> Self:
        """The view of some of its columns."""
        adjustment = self.adjustment and (self.adjustment[0][columns], self.adjustment[1][columns])
        return type(self)([self.columns[column] for column in columns], adjustment)

    def apply(self, values: NDArray[Any]) -> NDArray[Any]:
        """Return its columns for the `inputs`. Both run along the first axis."""
        if self.is_plain and len(values) == len(self.columns):
            return values
        formed = np.array([column for column, _ in self._formed(values)], dtype=float)
        return formed if self.adjustment is None else (formed.T * self.adjustment[0] + self.adjustment[1]).T

    def require_served(self, values: Floats, names: Sequence[str]) -> None:
        """Refuse a season in which most of some samples have no clear image near the time of a column."""
        has_data = ~np.isnan(values).all(axis=0)
        served = (is_near[has_data] for _, is_near in self._formed(values))
        if lacking := [n for n, near in enumerate(served) if 2 * near.sum() < max(len(near), 1)]:
            times = {_span_text(self.columns[column].span): names[column] for column in reversed(lacking)}
            needs = [f"{when} (for {name})" for when, name in reversed(times.items())]
            raise ValueError(
                f"The season cannot serve {len(needs)} of the times that the model needs: it has no clear images "
                f"around {joined(needs, 6)}. Add images of those weeks, or repeat the study "
                "without these dates."
            )

    def _formed(self, values: NDArray[Any]) -> Any:
        place = {source: number for number, source in enumerate(self.inputs.tolist())}
        for one in self.columns:
            own = values[[place[source] for source in one.sources]]
            yield (own[0], np.ones(own[0].shape, bool)) if len(own) == 1 and not one.days else one.formed(own)


class Offered(NamedTuple):
    """A column of a new season."""

    bands: Collection[str]  # the names that its band may have in a model
    day: float  # NaN if it has no date


def season_view(names: Sequence[str], wanted: Indices, offered: Sequence[Offered], period: Period) -> tuple[View, int]:
    """Return the view that gives the `wanted` of a model's columns, and by how many years their dates were moved.

    A `LookupError` says that the columns are no dated series, or that a band is missing.
    """
    days, by_month = days_of(names)
    period, days = period or ("month" if by_month else None), days[wanted]
    if np.isnan(days).all():
        raise LookupError
    series = []
    for name, day in zip((names[column] for column in wanted), days, strict=True):
        band = (name if np.isnan(day) or (found := dated(name)) is None else found.band).casefold()
        own = [at for at, one in enumerate(offered) if band in one.bands and np.isnan(one.day) == np.isnan(day)]
        if not own or len({offered[at].day for at in own}) < len(own) or (np.isnan(day) and len(own) > 1):
            raise LookupError(band)
        series.append([(at, offered[at].day) for at in own])
    on_offer = np.unique([day for own in series for _, day in own])
    years = _years_apart(days[~np.isnan(days)], on_offer[~np.isnan(on_offer)])
    columns = []
    for of_band, day in zip(series, days + round(years * YEAR), strict=True):
        if np.isnan(day):
            columns.append(Composite([of_band[0][0]]))
        else:
            columns.append(Composite.of(of_band, span_around(day, period), interpolates=bool(years) or not period))
    return View(columns), years


def span_around(day: float, period: Period) -> tuple[float, float]:
    """Return the first and the last day of the period that has this day in its middle."""
    if period != "month":
        first = int(day) - int(period or 1) // 2
        return first, first + int(period or 1) - 1
    first = int(day) - date.fromordinal(int(day)).day + 1
    return first, first + 31 - date.fromordinal(first + 31).day


def periods_over(first: float, last: float, period: int | str) -> list[tuple[float, float]]:
    """Return the spans of the periods that cover these days."""
    spans = [span_around(first if period == "month" else first + int(period) // 2, period)]
    while (end := spans[-1][1]) < last:
        spans.append(span_around(end + 1 + (0 if period == "month" else int(period) // 2), period))
    return spans


def season_starts(days: Floats) -> list[int]:
    """Return the first day of each season among sorted days.

    A season starts in the month of the first image, or earlier if there is a time of the year without any.
    """
    first = date.fromordinal(int(days[0])).replace(day=1).toordinal()
    of_year = np.sort((days - days[0]) % YEAR)
    gaps = np.diff(of_year, append=YEAR)
    if gaps.max() > _OFF_SEASON:
        first = round(days[0] + of_year[gaps.argmax()] + gaps.max() / 2 - YEAR)
    start = date.fromordinal(first)
    starts = (date(start.year + n, start.month, min(start.day, 28)).toordinal() for n in range(200))
    return [day for day in starts if day <= days[-1]]


def season_statistics(sample: Floats, X: Floats, y: Any) -> Floats:
    """Return for each column its mean and deviation over an area, its deviation within classes, and the class means."""
    area, classes = pd.DataFrame(sample), pd.DataFrame(X).groupby(np.asarray(y))
    within = (pd.DataFrame(X) - classes.transform("mean")).std()
    centres = classes.mean()[classes.size() >= 10]  # the mean of a few rows would give them away
    return np.column_stack([area.mean(), area.std(), within, centres.fillna(area.mean()).T])


def adjustment_to(statistics: Floats, sample: Floats) -> tuple[Floats, Floats] | None:
    """Return the gains and shifts that give a new season's sample of an area the means and deviations of an earlier.

    The weather moves all classes, which this undoes. A change in the shares of the classes moves the mean too, but must
    stay. So there is no adjustment unless it makes the sample more likely, given the earlier classes.
    """
    usable = np.isfinite(statistics).all(axis=1) & (statistics[:, 1:3] > 0).all(axis=1)
    usable &= np.count_nonzero(~np.isnan(sample), axis=0) > 1
    if statistics.shape[1] < 5 or not usable.any():
        return None
    (means, deviations, within, *centres), values = statistics[usable].T, sample[:, usable]
    gains, shifts, spread = np.ones(len(usable)), np.zeros(len(usable)), np.nanstd(values, axis=0)
    gains[usable] = np.divide(deviations, spread, out=np.ones(len(spread)), where=spread > 0)
    shifts[usable] = means - gains[usable] * np.nanmean(values, axis=0)

    def unlikeliness(values: Floats) -> float:  # under Student's t with 4 degrees of freedom, as some clouds are missed
        terms = (2.5 * np.log1p(((values - centre) / within) ** 2 / 4) for centre in centres)
        return float(np.min([np.nansum(term, axis=1) for term in terms], axis=0).sum())

    stretching = (np.log(gains[usable]) * ~np.isnan(values)).sum()
    helps = unlikeliness(values * gains[usable] + shifts[usable]) - stretching < unlikeliness(values)
    return (gains, shifts) if helps else None


def _years_apart(wanted: Floats, offered: Floats) -> int:
    """Return the shift that brings the wanted days nearest to offered ones. Of equals, none or else the latest."""
    shifts = range(int((offered[0] - wanted.max()) // YEAR), int((offered[-1] - wanted.min()) // YEAR) + 2)

    def merit(years: int) -> tuple[float, ...]:
        distances = np.abs(wanted[:, None] + round(years * YEAR) - offered).min(axis=1)
        return -np.maximum(distances, _NEAR).sum(), years == 0, years

    return max(shifts, key=merit)


def _median(values: NDArray[Any]) -> Floats:
    """Compute `np.nanmedian(values, axis=0)`, several times as fast and without its warnings."""
    if len(values) < 2:
        return values[0].astype(float) if len(values) else np.full(values.shape[1:], np.nan)
    ordered, count = np.sort(values, axis=0).astype(float), np.count_nonzero(~np.isnan(values), axis=0)[None]
    return (np.take_along_axis(ordered, (count - 1) // 2, 0)[0] + np.take_along_axis(ordered, count // 2, 0)[0]) / 2


def _last_clear(values: NDArray[Any], distances: Floats) -> tuple[Floats, Floats]:
    """Return each sample's last value that is no gap, and its distance, which is infinite if there is none."""
    found, distance = np.full(values.shape[1:], np.nan), np.full(values.shape[1:], np.inf)
    for plane, days in zip(values, distances, strict=True):
        np.copyto(found, plane, where=(is_clear := ~np.isnan(plane)))
        np.copyto(distance, days, where=is_clear)
    return found, distance


def _span_text(span: tuple[float, float]) -> str:
    return " to ".join(dict.fromkeys(date.fromordinal(int(day)).isoformat() for day in span))
