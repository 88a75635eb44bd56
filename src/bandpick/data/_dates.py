"""Dates as people, spreadsheets and Earth Engine write them."""

import re
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bandpick.data._labels import words_in

Dates = NDArray[np.datetime64]

_DATE_NAME = re.compile(r"(.+[ :])?(date|datetime|time|timestamp|time start|datum|fecha|day)")
_NUMERIC_DATE = re.compile(r"\d\d?([-/.])\d\d?\1(\d\d|\d{4})([ T,]+\d\d?:\d\d.*)?")
_CLEAR_DATE = re.compile(
    r"\d{4}([-/._])\d\d?\1\d\d?([ T]\d\d?:\d\d.*)?"
    r"|(\d\d?[- ]?[a-z]{3,9}\.?[- ]?|[a-z]{3,9}\.? \d\d?,? )(\d\d|\d{4})( \d\d?:\d\d.*)?",
    re.IGNORECASE,
)


def names_dates(label: str) -> bool:
    return _DATE_NAME.fullmatch(words_in(label)) is not None


def readings_of_dates(texts: Any, label: str) -> dict[str, Dates]:
    """Return the dates by the order of day and month: two readings if both fit, and none if the texts are no dates.

    An empty text gives NaT. Plain numbers are dates only in a column that is named so.
    """
    rows, distinct = pd.factorize(np.where(texts == "", None, texts))
    readings = {order: dates for order, dates in _parsed(pd.Index(distinct), label).items() if not dates.hasnans}
    if len(readings) == 2 and readings["dmy"].equals(readings["mdy"]):
        del readings["mdy"]
    missing = np.datetime64("NaT", "s")
    return {order: np.append(dates.to_numpy("M8[s]"), missing)[rows] for order, dates in readings.items()}


def _parsed(texts: pd.Index, label: str) -> dict[str, pd.DatetimeIndex]:
    def parse(cells: Any, **how: Any) -> pd.DatetimeIndex:
        return pd.to_datetime(cells, errors="coerce", utc=True, **how).tz_localize(None)

    if texts.empty:
        return {}
    if all(map(_CLEAR_DATE.fullmatch, texts)):
        return {"": parse(texts.str.replace("_", "-"), format="mixed")}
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
    if ((numbers > 1e11) & (numbers < 4e12)).all():
        return {"": parse(numbers, unit="ms")}
    return {"": parse(texts, format="%Y%m%d")} if (texts.str.len() == 8).all() else {}


def in_order_of_time(readings: dict[str, Dates], texts: Any, samples: Any) -> dict[str, Dates]:
    """Of two readings, keep the one under which the rows of every sample follow each other in time.

    Rows that may have been sorted as text prove nothing.
    """

    def are_sorted(values: Any) -> bool:
        ranks = pd.Series(pd.factorize(values, sort=True)[0])
        steps = ranks[ranks >= 0].groupby(pd.Series(samples)).diff()
        return not ((steps > 0).any() and (steps < 0).any())

    if len(readings) < 2 or are_sorted(np.where(texts == "", None, texts)):
        return readings
    return {order: dates for order, dates in readings.items() if are_sorted(dates)} or readings
