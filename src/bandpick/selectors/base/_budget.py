"""The time limit of the exhaustive searches."""

from typing import Any

import numpy as np

from bandpick.models import check_number

_UNITS = {"years": 365 * 86_400, "days": 86_400, "hours": 3600, "minutes": 60, "seconds": 1}


class TooLong(ValueError):
    """A search was refused for the time that it would take."""


def time_limit(max_seconds: Any) -> float:
    """The argument `max_seconds`, checked."""
    return np.inf if max_seconds is None else check_number("max_seconds", max_seconds, 0)


def require_time(search: str, seconds: float, max_seconds: float, remedy: str) -> None:
    """Refuse a search that is too long. `seconds` comes from a count of operations, so that all machines agree."""
    if seconds > max_seconds:
        raise TooLong(
            f"{search} would take roughly {_duration(seconds)}, and max_seconds is {max_seconds:g}. "
            f"{remedy} Or raise max_seconds; None means no limit."
        )


def _duration(seconds: float) -> str:
    unit = next((unit for unit, length in _UNITS.items() if seconds >= 2 * length), "seconds")
    rounded = float(f"{seconds / _UNITS[unit]:.2g}")
    return f"{rounded:,g} {unit}"
