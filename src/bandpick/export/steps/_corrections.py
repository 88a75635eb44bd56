"""The corrections of spectra."""

from typing import Any

import numpy as np
from scipy import sparse

from bandpick._arrays import Floats, Indices
from bandpick._savitzky_golay import window_weights
from bandpick.export.steps._affine import Sums
from bandpick.export.steps._step import Step, count, numbers

MOST_DEGREE, WIDEST_WINDOW = 100, 1001

# Subtracting the first value makes a flat spectrum exactly zero, which its rounded mean would not.
_C_CENTRE = """
    $real mean = 0, gain = 0;
    for (long i = 0; i < $n_inputs; i++) mean += in[i] - in[0];
    mean /= $n_inputs;
    for (long i = 0; i < $n_inputs; i++) out[i] = in[i] - in[0] - mean;"""


def _centred(Z: Floats) -> Floats:
    shifted = Z - Z[:, :1]
    return shifted - shifted.mean(axis=1, keepdims=True)


def _divided(Z: Floats, gains: Floats) -> Floats:
    return Z / np.where(gains == 0, 1, gains)[:, None]


def polynomials(n_columns: int, polyorder: int) -> Floats:
    """Return orthonormal rows that span the polynomials in the column number."""
    return np.linalg.qr(np.polynomial.legendre.legvander(np.linspace(-1, 1, n_columns), polyorder))[0].T


class _Correction(Step):
    keeps_columns = True

    def __init__(self, n_inputs: int) -> None:
        if n_inputs < 2:
            raise ValueError(f"the step {self.kind} needs at least 2 columns")
        super().__init__(n_inputs)


class Snv(_Correction):
    """(z - mean) / standard deviation."""

    kind = "snv"
    c_code = f"""{_C_CENTRE}
    for (long i = 0; i < $n_inputs; i++) gain += out[i] * out[i];
    gain = gain == 0 ? 1 : $sqrt(gain / ($n_inputs - 1));
    for (long i = 0; i < $n_inputs; i++) out[i] /= gain;"""

    def apply(self, Z: Floats) -> Floats:
        centred = _centred(Z)
        return _divided(centred, centred.std(axis=1, ddof=1))


class Msc(_Correction):
    """(z - a) / b, from the least-squares line z = a + b * reference."""

    kind, fields = "msc", ("reference",)
    c_code = f"""{_C_CENTRE}
    for (long i = 0; i < $n_inputs; i++) gain += out[i] * gain_weights[i];
    if (gain == 0) gain = 1;
    for (long i = 0; i < $n_inputs; i++) out[i] = out[i] / gain + level;"""

    def __init__(self, n_inputs: int, reference: Any) -> None:
        super().__init__(n_inputs)
        self.reference = numbers("reference", reference, (n_inputs,))
        centred = _centred(self.reference[None])[0]
        self.gain_weights, self.level = centred / (centred @ centred or 1), self.reference.mean()

    def apply(self, Z: Floats) -> Floats:
        centred = _centred(Z)
        return _divided(centred, centred @ self.gain_weights) + self.level

    def c_constants(self) -> dict[str, Any]:
        return {"gain_weights": self.gain_weights, "level": self.level}


class Detrend(_Correction):
    """z minus its least-squares polynomial in the column number. It is evaluated as `_Residuals`."""

    kind, fields = "detrend", ("polyorder",)

    def __init__(self, n_inputs: int, polyorder: Any) -> None:
        super().__init__(n_inputs)
        self.polyorder = count("polyorder", polyorder, 0, min(n_inputs - 2, MOST_DEGREE))
        self.n_derived = n_inputs * (self.polyorder + 1)

    def narrowed(self, wanted: Indices) -> tuple[list[Step], Indices]:
        return _Residuals(polynomials(self.n_inputs, self.polyorder)).narrowed(wanted)


class _Residuals(Step):
    """What the orthonormal rows of `basis` leave unexplained."""

    kind = "detrend"
    c_code = """
    for (long i = 0; i < $n_inputs; i++) out[i] = in[i];
    for (long k = 0; k < n_terms; k++) {
        $real score = 0;
        for (long i = 0; i < $n_inputs; i++) score += basis[k * $n_inputs + i] * out[i];
        for (long i = 0; i < $n_inputs; i++) out[i] -= basis[k * $n_inputs + i] * score;
    }"""

    def __init__(self, basis: Floats) -> None:
        super().__init__(basis.shape[1])
        self.basis = basis

    def apply(self, Z: Floats) -> Floats:
        return Z - Z @ self.basis.T @ self.basis

    def c_constants(self) -> dict[str, Any]:
        return {"n_terms": len(self.basis), "basis": self.basis}


class SavitzkyGolay(_Correction):
    """A derivative of the polynomial fitted to the window around each column. It is evaluated as `Sums`."""

    kind, fields = "savitzky_golay", ("deriv", "polyorder", "window_length")

    def __init__(self, n_inputs: int, window_length: Any, polyorder: Any, deriv: Any) -> None:
        super().__init__(n_inputs)
        self.window_length = count("window_length", window_length, 1, min(n_inputs, WIDEST_WINDOW))
        if self.window_length % 2 == 0:
            raise ValueError("window_length must be odd")
        self.polyorder = count("polyorder", polyorder, 0, min(self.window_length - 1, MOST_DEGREE))
        self.deriv = count("deriv", deriv, 0, self.polyorder)
        self.n_derived = (n_inputs + self.window_length) * self.window_length

    def narrowed(self, wanted: Indices) -> tuple[list[Step], Indices]:
        width = self.window_length
        weights_by_place = window_weights(width, self.polyorder, self.deriv).T
        starts = np.clip(wanted - width // 2, 0, self.n_inputs - width)
        windows = (starts[:, None] + np.arange(width)).ravel()
        needed = np.flatnonzero(np.bincount(windows))
        row_ends = width * np.arange(len(wanted) + 1)
        contents = weights_by_place[wanted - starts].ravel(), np.searchsorted(needed, windows), row_ends
        return [Sums(sparse.csr_array(contents, shape=(len(wanted), len(needed))))], needed
