"""The weights of a Savitzky-Golay filter, for the fitted step and for the exported one."""

from functools import cache

import numpy as np

from bandpick._arrays import Floats


@cache
def window_weights(width: int, polyorder: int, deriv: int) -> Floats:
    """The weight of each channel of a window (rows) in the result at each of its places (columns)."""
    legendre, places = np.polynomial.legendre, np.linspace(-1, 1, width)
    polynomials = np.linalg.pinv(legendre.legvander(places, polyorder))
    derivatives = legendre.legder(polynomials, deriv, scl=2 / max(width - 1, 1))
    return np.asarray(legendre.legval(places, derivatives), dtype=float)
