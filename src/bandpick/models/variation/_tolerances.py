"""The tolerances of a device as the user gives them, and those of a typical one."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from bandpick._arrays import Floats
from bandpick.models._validation import check_number

TOLERANCES = ("centre", "width", "gain", "offset")
ZEROED = 5

_TYPICAL = {"centre": "5%", "width": "5%", "gain": 0.005}
_TYPICAL_OFFSET, _TYPICAL_NOISE = 1e-3, 1e-4  # as shares of the size of the spectra
_MOST_GAIN = 0.2


def checked_tolerances(given: Any) -> dict[str, float | str]:
    """From a mapping, from 0, or from a text such as "centre=2,gain=0.5%". A share of the width stays a text."""
    if isinstance(given, str) and "=" in given:
        given = dict(item.partition("=")[::2] for item in given.split(","))
    if isinstance(given, str | Real) and given in (0, "0"):
        given = dict.fromkeys(TOLERANCES, 0)
    if not isinstance(given, Mapping):
        raise ValueError(
            f"`tolerances` must be 0 for an ideal device, or name some of {', '.join(TOLERANCES)}, as in "
            f"centre=2,gain=0.5%. It is {given!r}."
        )
    named = {str(name).strip().lower().replace("center", "centre"): value for name, value in given.items()}
    if unknown := [name for name in named if name not in TOLERANCES]:
        raise ValueError(f"`tolerances` may name {', '.join(TOLERANCES)}, but not {unknown[0]!r}.")
    return {name: _checked(name, named[name]) for name in TOLERANCES if name in named}


def _checked(name: str, value: Any) -> float | str:
    is_percent = isinstance(value, str) and value.strip().endswith("%") and name != "offset"
    try:
        number = float(value.strip()[: -1 if is_percent else None]) if isinstance(value, str) else value
    except ValueError:
        number = value
    number = check_number(f"The {name} of `tolerances`", number, 0, low_allowed=True)
    if name != "gain":
        return f"{number:g}%" if is_percent and number else number
    if (share := number / 100 if is_percent else number) > _MOST_GAIN:
        raise ValueError(
            f"The gain of `tolerances` is a share of at most {_MOST_GAIN}, not {value}. Give 0.5% or 0.005 for half a "
            "percent."
        )
    return share


def in_axis_units(tolerance: float | str, fwhm: Floats) -> Floats:
    """The tolerance of each filter's centre or width."""
    return float(tolerance[:-1]) / 100 * fwhm if isinstance(tolerance, str) else np.full(len(fwhm), tolerance)


def typical_device(X: Floats, tolerances: Mapping[str, Any] | None, noise: float | None) -> dict[str, Any]:
    """The settings `tolerances` and `noise`, with typical values for what was not given. An ideal device has none."""
    size = np.sqrt(np.nanmean(np.square(X)))
    offset, usual_noise = (float(f"{share * size:.1g}") for share in (_TYPICAL_OFFSET, _TYPICAL_NOISE))
    tolerances = _TYPICAL | {"offset": offset} | dict(tolerances or {})
    return {"tolerances": tolerances, "noise": usual_noise * any(tolerances.values()) if noise is None else noise}
