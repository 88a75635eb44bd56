"""Work out from the names of features which band each one is, and when it was measured."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from datetime import date
from typing import Any, NamedTuple

import numpy as np

from bandpick._arrays import Floats

MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_FIRST_DAY = date(1900, 1, 1).toordinal()
_YEAR = r"(?<!\d)((?:19|20)\d\d)"


class _Notation(NamedTuple):
    pattern: str
    time: Callable[..., float]  # of the pattern's groups
    period: float | None = None  # after which the count starts again
    is_day: bool = False  # whether it names one day of the calendar


def _day(year: str, month: str, day: str = "15", hour: str = "0", minute: str = "0") -> float:
    return date(int(year), int(month), int(day)).toordinal() + (int(hour) + int(minute) / 60) / 24


def _day_of_year(year: str, day: str) -> float:
    if not 1 <= int(day) <= 366:
        raise ValueError(day)
    return _day(year, "1", "1") + int(day) - 1


def _month(name: str) -> int:
    return 1 + [month[:3] for month in MONTHS].index(name[:3])


_MONTH = f"({'|'.join(MONTHS + [month[:3] for month in MONTHS])})"
_CLOCK = r"(?:[t ]?([0-2]\d):?([0-5]\d):?\d\dz?)?(?!\d)"
_DAY_OF_YEAR = r"((?:19|20)\d\d)[-_.]?(?:doy)?([0-3]\d\d)"
_NOTATIONS = [
    _Notation(_YEAR + r"(?=\d{4}|[-_./]\d\d[-_./])[-_./]?(\d\d)[-_./]?(\d\d)" + _CLOCK, _day, is_day=True),
    _Notation(r"(?<!\d)(\d\d)\.(\d\d)\." + _YEAR + r"(?!\d)", lambda *dmy: _day(*dmy[::-1]), is_day=True),
    _Notation(
        rf"(?<![a-z\d])(\d\d?)[-_ ]?{_MONTH}[-_ ]?{_YEAR}(?!\d)",
        lambda day, month, year: _day(year, str(_month(month)), day),
        is_day=True,
    ),
    _Notation(rf"(?:(?<![a-z\d])(?:a|doy)|(?<!\d)){_DAY_OF_YEAR}(?:t?\d{{6}})?(?!\d)", _day_of_year, is_day=True),
    _Notation(rf"(?<=(?<![a-z])l[cetom]\d{{7}}){_DAY_OF_YEAR}[a-z]{{3}}\d\d", _day_of_year, is_day=True),  # Landsat
    _Notation(_YEAR + r"[-_.]?(\d\d)(?!\d)", _day),
    _Notation(r"(?<![a-z])doy[-_ ]?(\d+)", float, 365),
    _Notation(r"(?<![a-z])week[-_ ]?(\d+)", float, 52),
    _Notation(r"(?<![a-z])month[-_ ]?(\d+)", float, 12),
    _Notation(r"(?<![a-z])(?:t|time|date|day|year)[-_ ]?(\d+)(?![a-z\d])", float),
    _Notation(rf"(?<![a-z]){_MONTH}(?![a-z])", lambda name: float(_month(name)), 12),
]


class Dated(NamedTuple):
    """A name, taken apart. The time of a calendar date counts days as `date.toordinal` does."""

    band: str
    when: str  # as the name writes it
    time: float
    notation: _Notation | None

    @property
    def is_day(self) -> bool:
        """Whether it is one day of the calendar."""
        return self.notation is not None and self.notation.is_day

    @property
    def text(self) -> str:
        """A day as 2021-06-01, and any other time as the name writes it."""
        return date.fromordinal(int(self.time)).isoformat() if self.is_day else self.when


def dated(name: str) -> Dated | None:
    """Return the band and the first date in a name, or None if it holds no date."""
    for notation in _NOTATIONS:
        for match in re.finditer(notation.pattern, name, re.IGNORECASE):
            try:
                time = notation.time(*(part.lower() for part in match.groups() if part))
            except ValueError:  # digits that only look like a date
                continue
            rest = re.sub(rf"(?:{notation.pattern})[-_. ]?", "", name, flags=re.IGNORECASE)
            return Dated(rest.strip("-_. "), match[0], time, notation)
    return None


def series_of(names: Sequence[Any], fgroups: Sequence[Any] | None = None) -> tuple[list[list[int]], list[list[float]]]:
    """For each band with several dates, its columns in order of time, and their times."""
    members: dict[Hashable, dict[int, Dated]] = defaultdict(dict)
    for column, one in enumerate(_dated_columns(names, fgroups)):
        if one is not None:
            members[one.band.lower(), one.notation][column] = one
    series, times = [], []
    for found in (found for found in members.values() if len(found) > 1):
        columns, when = np.array(list(found)), _unwrapped(list(found.values()))
        order = np.argsort(when, kind="stable")
        if len(twice := np.flatnonzero(np.diff(when[order]) == 0)):
            first, second = (names[column] for column in columns[order][twice[0] :][:2])
            raise ValueError(f"The columns {first!r} and {second!r} name the same band and date. Rename or drop one.")
        series.append(columns[order].tolist())
        times.append(when[order].tolist())
    return series, times


def dates_of(names: Sequence[Any], fgroups: Sequence[Any] | None = None) -> Floats:
    """The time of each column, or NaN if it is on no date of a series."""
    when = np.full(len(names), np.nan)
    for columns, times in zip(*series_of(names, fgroups), strict=True):
        when[columns] = times
    found = _dated_columns(names, fgroups)
    known = {one[2:]: time for one, time in zip(found, when, strict=True) if one and not np.isnan(time)}
    for column in np.flatnonzero(np.isnan(when)):  # a band that only one date has
        if one := found[column]:
            when[column] = known.get(one[2:], np.nan)
    return when


def bands_and_dates(names: Sequence[str]) -> tuple[list[str], list[str]] | None:
    """The band and the date of each column; None unless most columns belong to time series.

    A column without a date, such as the elevation, has its own name for both.
    """
    times = dates_of(names)
    if 2 * np.isnan(times).sum() >= len(names):
        return None
    spellings: dict[Hashable, str] = {}
    bands, dates = list(names), list(names)
    for column, one in enumerate(_dated_columns(names, None)):
        if one and not np.isnan(times[column]):
            bands[column] = spellings.setdefault(one.band.lower(), one.band or "value")
            dates[column] = spellings.setdefault(one[2:], one.when)
    return bands, dates


def gaps_by_date(X: Floats, names: Sequence[str] | None) -> dict[str, float]:
    """The share of the values that are missing on each date of a time series, the earliest first."""
    if not names or (parts := bands_and_dates(names)) is None:
        return {}
    shares, dates, times = np.isnan(X).mean(axis=0), np.array(parts[1]), dates_of(names)
    in_order = dict.fromkeys(parts[1][column] for column in np.argsort(times) if not np.isnan(times[column]))
    return {when: float(shares[dates == when].mean()) for when in in_order}


def days_of(names: Sequence[str]) -> tuple[Floats, bool]:
    """The day of each column as `date.toordinal` counts it, or NaN; and whether they are the middles of months.

    A day, week or month of no particular year is put into 2001.
    """
    days, by_month = np.full(len(names), np.nan), False
    for column, (one, time) in enumerate(zip(map(dated, names), dates_of(names), strict=True)):
        if one and one.notation and (one.notation.period or one.time > _FIRST_DAY):
            time, period = one.time if np.isnan(time) else time, one.notation.period
            days[column] = int(_day("2001", "1", "1") + (time - 0.5) * 365 / period if period else time)
            by_month |= period == 12 or not (period or one.is_day)
    return days, by_month


def _numbered_steps(names: list[str]) -> list[Dated | None]:
    """Earth Engine numbers stacked images as 0_NDVI, 1_NDVI, and bands of one name as NDVI, NDVI_1, NDVI_2.

    Only these two counts are taken for time, and only without gaps. Neither bio_1, bio_4 nor band_0, band_1 are one.
    """
    for pattern in (r"(?P<step>\d+)_(?P<band>\D.*)", r"(?P<band>.+?)(?:_(?P<step>[1-9]\d*))?"):
        steps: dict[str, dict[int, int]] = defaultdict(dict)
        for column, name in enumerate(names):
            if match := re.fullmatch(pattern, name):
                steps[match["band"]][column] = int(match["step"] or 0)
        found: list[Dated | None] = [None] * len(names)
        for band, own in steps.items():
            for column, step in own.items() if len(own) > 2 and sorted(own.values()) == [*range(len(own))] else ():
                found[column] = Dated(band, f"step {step}", float(step), None)
        if any(found):
            break
    return found


def _dated_columns(names: Sequence[Any], fgroups: Sequence[Any] | None) -> list[Dated | None]:
    by_name = [dated(str(name)) for name in names]
    by_name = by_name if any(by_name) else _numbered_steps([str(name) for name in names])
    if fgroups is not None and len(fgroups) != len(names):
        raise ValueError(f"fgroups has {len(fgroups)} labels, but there are {len(names)} columns. Give each one label.")
    if fgroups is None or any(by_name):
        return by_name
    # The names hold no dates, but the groups' labels may: the first column of each date is then one band, and so on.
    labels = [str(label) for label in fgroups]
    seen: Counter[str] = Counter()
    by_label: list[Dated | None] = []
    for name, label in zip(map(str, names), labels, strict=True):
        seen[label] += 1
        if one := dated(label):
            by_label.append(one._replace(band=f"{one.band} {seen[label]}"))
        elif label.isdecimal() and (ending := re.fullmatch(rf"(.*\D)0*{int(label)}", name)):
            by_label.append(Dated(ending[1], label, float(label), None))
        else:
            by_label.append(None)
    if len(set(seen.values())) > 1:  # dates with different bands cannot be paired by position
        return [one if one and one.notation is None else None for one in by_label]
    return by_label


def _unwrapped(series: list[Dated]) -> Floats:
    """The times of one band. A season whose columns run over New Year, as doy353 and doy004 do, keeps its order."""
    when = np.array([one.time for one in series])
    period = series[0].notation and series[0].notation.period
    falls = np.flatnonzero(np.diff(when) < 0)
    if period and len(falls) == 1 and when[-1] < when[0] and len(when) > 2:
        when[falls[0] + 1 :] += period
    return when
