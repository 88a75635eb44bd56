"""The units of an axis of light: recognising them, guessing them, and converting between them."""

import numpy as np

from bandpick._arrays import Floats
from bandpick.data import unit_in

_NANOMETRES = {"nm": 1.0, "µm": 1e3}


def unit_named(text: str) -> str | None:
    """The unit of light that a text such as 'Centre (nm)' mentions."""
    return unit if (unit := unit_in(text)) in (*_NANOMETRES, "cm-1") else None


def evident_unit(positions: Floats) -> str | None:
    """The unit that positions must be in, judging by the ranges of real instruments; None if several are plausible."""
    low, high = positions.min(), positions.max()
    if low >= 0.18 and high <= 26 and (positions % 1).any():  # small whole numbers only count the columns
        return "µm"
    # Mid-infrared wavenumbers also lie between 400 and 2600, but they reach beyond 1200 and are seldom round numbers.
    if low >= 180 and (high <= 1200 or (high <= 2600 and not (positions % 0.5).any())):
        return "nm"
    return "cm-1" if 3000 <= low <= 5000 and 7000 <= high <= 30000 else None


def converted(positions: Floats, unit: str | None, to: str | None) -> Floats:
    """Positions in another unit. An unknown unit converts only to itself."""
    if unit == to:
        return positions
    if (positions <= 0).any():
        raise ValueError(f"{positions.min():g} {unit} is no wavelength of light, so it cannot be converted to {to}.")
    nanometres = 1e7 / positions if unit == "cm-1" else positions * _NANOMETRES[str(unit)]
    return np.asarray(1e7 / nanometres if to == "cm-1" else nanometres / _NANOMETRES[str(to)])
