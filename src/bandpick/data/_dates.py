"""Dates as people, spreadsheets and Earth Engine write them."""

import re
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bandpick.data._labels import folded, words_in
from bandpick.data._messages import AmbiguousFile
from bandpick.data._series import dated

Dates = NDArray[np.datetime64]

_DATE_NAME = re.compile(r"(.+[ :])?(date|datetime|time|timestamp|time start|datum|fecha|day)")
_NUMERIC_DATE = re.compile(r"\d\d?(?P<mark>[-/]|\. ?)\d\d?(?P=mark)(\d\d|\d{4})([ T,]+\d\d?:\d\d.*)?")
_CLEAR_DATE = re.compile(
    r"\d{4}[-/._年]\d\d?[-/._月]\d\d?[.日]?([ T]\d\d?:\d\d.*)?|\d{8}T\d{6}Z?|([a-z]{3,9}, )?"
    r"(\d\d?\.?[-/ ]?[a-z]{3,9}\.?[-/ ]?|[a-z]{3,9}\.? \d\d?,? )(\d\d|\d{4})( \d\d?:\d\d.*)?",
    re.IGNORECASE,
)
_TIMED_NAME = re.compile(
    rf"(?:(?P<band>.+?)_)??(?:(?P<date>{_CLEAR_DATE.pattern}|{_NUMERIC_DATE.pattern})"
    r"|(?P<kind>doy|t|)(?P<step>\d+(?:\.\d+)?))",
    re.IGNORECASE,
)
_DAY, _MONTH = "(?:0[1-9]|[12][0-9]|3[01])", "(?:0[1-9]|1[0-2])"
YEAR_LAST = re.compile(rf"(?<![A-Za-z\d])(?={_DAY}.{_MONTH}|{_MONTH}.{_DAY})\d\d([-_])\d\d\1(?:19|20)\d\d(?!\d)")
_ORDERS = {"dmy": "The day", "mdy": "The month"}


def looks_like_a_date(text: str) -> bool:
    return bool(_CLEAR_DATE.fullmatch(text) or _NUMERIC_DATE.fullmatch(text))


def in_local_time(texts: Any) -> Any:
    """Remove the time zones. In UTC, an image may fall on another day than its file says."""
    return pd.Index(texts, dtype=object).str.replace(r"(:\d\d[.\d]*) ?[+-]\d\d:?\d\d$", r"\1", regex=True)


def names_dates(label: str) -> bool:
    return _DATE_NAME.fullmatch(words_in(label)) is not None


def dates_in(texts: Any, label: str, samples: Any, order: str | None, source: str | None = None) -> Dates | None:
    """Return a column as dates, with NaT for None, or return None. Plain numbers are dates only under such a label.

    Where day and month can be swapped, `order` decides, or else the order of each sample's rows. If neither does, a
    column of the file `source` is refused, and any other is no dates.
    """
    rows, distinct = pd.factorize(texts)
    found = {name: dates for name, dates in _parsed(pd.Index(distinct), label).items() if not dates.hasnans}
    readings = {
        name: np.append(dates.to_numpy("M8[s]"), np.datetime64("NaT", "s"))[rows] for name, dates in found.items()
    }
    if order in found or len(found) < 2 or found["dmy"].equals(found["mdy"]):
        return readings.get(order or "", next(iter(readings.values()), None))
    in_order = [dates for dates in readings.values() if _are_sorted(dates, samples)]
    if len(in_order) == 1 and not _are_sorted(texts, samples):  # rows that were sorted as text prove nothing
        return in_order[0]
    if source is None:
        return None
    raise AmbiguousFile(
        f"In the column {label!r} of {source}, {distinct[(found['dmy'] != found['mdy']).argmax()]!r} may have the day "
        "or the month first. Set `date_order` to 'dmy' or 'mdy'.",
        f"Do the dates in the column {label!r} have the day or the month first?",
        "date_order",
        _ORDERS,
    )


def with_year_first(names: Collection[str], order: str | None) -> dict[str, str]:
    """Return for each name of a file or a folder the same with dates such as 13-06-2021 written as 2021-06-13.

    All names have one order of day and month. If they do not show it, `order` must, unless they hold only one date.
    """
    own = {name for name in names if (first := YEAR_LAST.search(name)) and not _has_a_day(name[: first.end()])}
    texts = pd.Index(sorted({one[0].replace("_", "-") for name in own for one in YEAR_LAST.finditer(name)}))
    dates = dates_in(texts, "", np.zeros(len(texts)), order)
    if dates is None and len(texts) > 1:
        raise AmbiguousFile(
            f"Names such as {min(own)!r} may have the day or the month first. Set `date_order` to 'dmy' or 'mdy' if "
            "all have the same order, or else write their dates as 2021-06-01.",
            f"Do the dates in names such as {min(own)!r} have the day or the month first?",
            "date_order",
            _ORDERS,
        )
    if dates is None:
        return {name: name for name in names}
    days = dict(zip(texts, np.datetime_as_string(dates, "D").tolist(), strict=True))
    return {n: YEAR_LAST.sub(lambda one: days[one[0].replace("_", "-")], n) if n in own else n for n in names}


def _has_a_day(name: str) -> bool:
    """2021_06_01_2021_06_30 does not hold 6 January."""
    return bool((found := dated(name)) and found.is_day)


def same_times(names: Sequence[str], others: Sequence[str]) -> dict[str, str]:
    """Pair the names that spell one band and time differently, as NDVI_1/5/2024 and NDVI_2024-01-05 do.

    Where day and month can be swapped, the reading that pairs more names counts. If both pair as many, none does.
    """
    (ours, our_kinds), (theirs, their_kinds) = _timed(names), _timed(others)
    if len(our_kinds | their_kinds) > 1:  # t3 is not doy3
        return {}
    pairings = [{one[key]: other[key] for key in one if key in other} for one in ours for other in theirs]
    best = max(pairings, key=len)
    return best if all(len(pairs) < len(best) or pairs == best for pairs in pairings) else {}


def _timed(names: Sequence[str]) -> tuple[list[dict[Any, str]], set[str]]:
    """Return the names by their band and time, under each reading, and what their steps are called."""
    known = set(map(folded, names))
    # In NDVI, NDVI_1, NDVI_2 the numbers only tell apart columns of one name.
    found = {name: match for name in names if (match := _TIMED_NAME.fullmatch(folded(name)))}
    found = {name: match for name, match in found.items() if match["band"] not in known}
    found = {name: match for name, match in found.items() if match["date"]} or found
    bands = [match["band"] for match in found.values()]
    texts = in_local_time([(match["date"] or match["step"]).upper() for match in found.values()])
    readings: list[Any] = [
        dates if pd.MultiIndex.from_arrays([bands, dates.floor("D")]).has_duplicates else dates.floor("D")
        for dates in _parsed(texts, "date").values()
        if not dates.hasnans
    ]
    readings = readings or [pd.to_numeric(texts, errors="coerce")]
    keyed = [dict(zip(zip(bands, times, strict=True), found, strict=True)) for times in readings]
    kinds = {match["kind"] for match in found.values() if match["kind"]}
    return [by_key if len(by_key) == len(found) else {} for by_key in keyed], kinds


def _are_sorted(values: Any, samples: Any) -> bool:
    ranks = pd.Series(pd.factorize(values, sort=True)[0])
    steps = ranks[ranks >= 0].groupby(pd.Series(samples)).diff()
    return not ((steps > 0).any() and (steps < 0).any())


def _parsed(texts: pd.Index, label: str) -> dict[str, pd.DatetimeIndex]:
    def parse(cells: Any, **how: Any) -> pd.DatetimeIndex:
        return pd.to_datetime(cells, errors="coerce", utc=True, **how).tz_localize(None)

    if texts.empty:
        return {}
    if all(map(_CLEAR_DATE.fullmatch, texts)):
        return {"": parse(texts.str.replace("[_年月]", "-", regex=True).str.rstrip(".日"), format="mixed")}
    if all(map(_NUMERIC_DATE.fullmatch, texts)):
        leading = texts.str.extract(r"(\d+)", expand=False).astype(int)
        by_day, by_month = (parse(texts, format="mixed", dayfirst=first) for first in (True, False))
        # pandas swaps day and month where only that fits. Dates with points have the day first everywhere.
        readings = {"dmy": by_day.where(by_day.day == leading), "mdy": by_month.where(by_month.month == leading)}
        return {"dmy": readings["dmy"]} if "." in texts[0][:3] else readings
    if not names_dates(label):
        return {}
    numbers = pd.Index(pd.to_numeric(texts, errors="coerce"))
    if ((numbers > 25_000) & (numbers < 60_000)).all() and "time" not in words_in(label).split():
        return {"": parse(numbers, unit="D", origin="1899-12-30").round("s")}  # a spreadsheet's count of days
    for unit, (low, high) in {"s": (1e8, 1.99e9), "ms": (1e11, 4e12)}.items():  # 2024010510 has a date and an hour
        if ((numbers > low) & (numbers < high)).all():
            return {"": parse(numbers, unit=unit)}
    return {"": parse(texts, format="%Y%m%d")} if (texts.str.len() == 8).all() else {}
