"""Corrections of spectra. Each keeps the columns where they are, so a chosen column is still a place on the axis."""

import warnings
from functools import cache
from numbers import Integral
from typing import Any, Self

import numpy as np
from scipy.linalg import convolution_matrix
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import check_scalar, gen_batches
from sklearn.utils.validation import check_is_fitted

from bandpick._arrays import EPSILON, Floats, Mask
from bandpick._savitzky_golay import window_weights
from bandpick.models._validation import check_spectra

_STRETCH, _CACHED_VALUES = 48, 20_000


class Correction(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Changes each spectrum on its own."""

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the settings against the spectra in the rows of `X`, and learn what `transform` needs."""
        self._learn(check_spectra(X, self, least=(1, 2)))
        return self

    def transform(self, X: Any) -> Floats:
        """The corrected spectra."""
        check_is_fitted(self, "n_features_in_")
        return self._correct(check_spectra(X, self, reset=False))

    def _learn(self, X: Floats) -> None:
        pass

    def _correct(self, X: Floats) -> Floats:
        raise NotImplementedError

    def _sources(self, outputs: Mask) -> Mask:
        """The input columns that the marked output columns are computed from."""
        return np.ones_like(outputs)


class SNV(Correction):
    """Standard normal variate: give each spectrum a mean of 0 and a standard deviation of 1 (with ``ddof=1``).

    It removes offset and gain, as from scatter or path length. A model that uses it needs every channel. A flat
    spectrum becomes zeros.

    Examples
    --------
    >>> SNV().fit_transform([[1, 2, 3], [30, 50, 70]])
    array([[-1.,  0.,  1.],
           [-1.,  0.,  1.]])
    """

    def _correct(self, X: Floats) -> Floats:
        centred = _centred(X)
        return _divided(centred, centred.std(axis=1, ddof=1))

    def _as_steps(self) -> list[dict[str, Any]]:
        return [{"step": "snv"}]


class MSC(Correction):
    """Multiplicative scatter correction: remove each spectrum's offset and gain relative to a reference.

    A model that uses it needs every channel. A flat spectrum becomes the mean level of the reference.

    Parameters
    ----------
    reference : array-like of shape (n_features,), optional
        By default, the mean of the spectra given to `fit`.

    Attributes
    ----------
    reference_ : ndarray of shape (n_features,)

    Examples
    --------
    >>> MSC(reference=[1, 2, 4]).fit_transform([[12, 14, 18]]).round(9)
    array([[1., 2., 4.]])
    """

    def __init__(self, reference: Any = None) -> None:
        self.reference = reference

    def _learn(self, X: Floats) -> None:
        reference = X.mean(axis=0) if self.reference is None else np.array(self.reference, dtype=float)
        if reference.shape != X.shape[1:] or not np.isfinite(reference).all():
            raise ValueError(f"reference must hold a finite number for each of the {X.shape[1]} columns.")
        if np.ptp(reference) <= 1e-12 * np.abs(X).max():
            warnings.warn(
                "MSC's reference spectrum is flat, so it removes offsets only. Apply it before centring the columns.",
                stacklevel=3,
            )
            reference = np.full_like(reference, reference.mean())
        self.reference_ = reference

    def _correct(self, X: Floats) -> Floats:
        centred = _centred(X)
        gains = centred @ np.linalg.pinv(_centred(self.reference_[None]))[:, 0]
        return _divided(centred, gains) + self.reference_.mean()

    def _as_steps(self) -> list[dict[str, Any]]:
        return [{"step": "msc", "reference": self.reference_}]


class SavitzkyGolay(Correction):
    """Smooth or differentiate each spectrum with a moving polynomial, as `scipy.signal.savgol_filter` does.

    Derivatives are per column, whatever the axis. Near an end, the polynomial of the first or last whole window is
    used. A model that uses it needs a window of channels around each band.

    Parameters
    ----------
    window_length : int, default=11
        An odd number of columns.
    polyorder : int, default=2
        The degree of the polynomial, below `window_length`.
    deriv : int, default=0
        The derivative, at most `polyorder`. 0 smooths.

    Examples
    --------
    >>> SavitzkyGolay(3, deriv=1).fit_transform([[1, 4, 9, 16]]).round(9)
    array([[2., 4., 6., 8.]])
    """

    def __init__(self, window_length: int = 11, polyorder: int = 2, deriv: int = 0) -> None:
        self.window_length = window_length
        self.polyorder = polyorder
        self.deriv = deriv

    def _learn(self, X: Floats) -> None:
        check_scalar(self.window_length, "window_length", Integral, min_val=1)
        if self.window_length % 2 == 0 or self.window_length > X.shape[1]:
            raise ValueError(
                f"window_length must be odd and at most the number of columns, {X.shape[1]}, not {self.window_length}."
            )
        check_scalar(self.polyorder, "polyorder", Integral, min_val=0, max_val=self.window_length - 1)
        check_scalar(self.deriv, "deriv", Integral, min_val=0, max_val=self.polyorder)

    def _correct(self, X: Floats) -> Floats:
        width, half = self.window_length, self.window_length // 2
        weights, corrected = window_weights(width, self.polyorder, self.deriv), np.empty(X.shape)
        corrected[:, :half] = X[:, :width] @ weights[:, :half]
        corrected[:, X.shape[1] - half :] = X[:, -width:] @ weights[:, half + 1 :]
        # Products with a banded matrix, a stretch at a time, are several times faster than a convolution.
        band = _banded(width, self.polyorder, self.deriv)
        for start in range(0, X.shape[1] - width + 1, _STRETCH):
            inputs = X[:, start : start + len(band)]
            count = inputs.shape[1] - width + 1
            corrected[:, start + half : start + half + count] = inputs @ band[: inputs.shape[1], :count]
        # The derivative of a stretch that is flat in all rows, such as a filled gap, is rounding. Autoscaling would
        # magnify it. The first row shows where to look.
        flat = np.flatnonzero(_is_rounding(corrected[:1], X[:1]))
        corrected[:, flat] *= ~_is_rounding(corrected[:, flat], X[:, flat])
        return corrected

    def _sources(self, outputs: Mask) -> Mask:
        starts = np.clip(np.flatnonzero(outputs) - self.window_length // 2, 0, len(outputs) - self.window_length)
        return np.isin(np.arange(len(outputs)), starts[:, None] + np.arange(self.window_length))

    def _as_steps(self) -> list[dict[str, Any]]:
        return [{"step": "savitzky_golay", **self.get_params()}]


class Detrend(Correction):
    """Subtract from each spectrum its least-squares polynomial in the column number.

    A model that uses it needs every channel.

    Parameters
    ----------
    polyorder : int, default=2
        The degree of the polynomial. 0 removes the mean and 1 a straight line.

    Examples
    --------
    >>> Detrend(1).fit_transform([[0, 4, 2]]).round(9)
    array([[-1.,  2., -1.]])
    """

    def __init__(self, polyorder: int = 2) -> None:
        self.polyorder = polyorder

    def _learn(self, X: Floats) -> None:
        check_scalar(self.polyorder, "polyorder", Integral, min_val=0, max_val=X.shape[1] - 2)

    def _correct(self, X: Floats) -> Floats:
        return X - _trend(X, self.polyorder)

    def _as_steps(self) -> list[dict[str, Any]]:
        return [{"step": "detrend", "polyorder": self.polyorder}]


class EMSC(Correction):
    """Extended multiplicative scatter correction (Martens and Stark 1991).

    Each spectrum is fitted as a multiple of the mean training spectrum plus a polynomial. The polynomial is subtracted,
    and the rest is divided by the multiple. A model that uses it needs every channel.

    Parameters
    ----------
    polyorder : int, default=2
        The degree of the polynomial in the column number.

    Examples
    --------
    >>> EMSC(1).fit([[0, 3, 0, 1]]).transform([[5, 12, 7, 10]]).round(9) + 0
    array([[0., 3., 0., 1.]])
    """

    def __init__(self, polyorder: int = 2) -> None:
        self.polyorder = polyorder

    def _learn(self, X: Floats) -> None:
        self._detrend, mean = Detrend(self.polyorder).fit(X), X.mean(axis=0, keepdims=True)
        self._scatter, self._trend = MSC().fit(self._detrend._correct(X)), _trend(mean, self.polyorder)[0]

    def _correct(self, X: Floats) -> Floats:
        return self._scatter._correct(self._detrend._correct(X)) + self._trend

    def _as_steps(self) -> list[Any]:
        shift = {"step": "scale", "means": -self._trend, "factors": np.ones(len(self._trend))}
        return [self._detrend, self._scatter, shift]


class Absorbance(Correction):
    """log10(1 / R) of reflectances or transmittances, which is nearer to linear in the contents.

    Values in percent only shift the result. A model that uses it needs no further channels. A new value below half of
    the least training value counts as that half, so that noise around zero gives no infinite result.

    Examples
    --------
    >>> Absorbance().fit_transform([[0.1, 0.01]])
    array([[1., 2.]])
    """

    def _learn(self, X: Floats) -> None:
        if X.min() <= 0:
            raise ValueError(
                f"log(1/R) needs values above 0, but column {X.min(axis=0).argmin()} holds {X.min():g}. "
                "Leave this step out if the spectra are absorbances or derivatives, or else drop such columns."
            )
        self._least = X.min() / 2

    def _correct(self, X: Floats) -> Floats:
        return -np.log10(np.maximum(X, self._least))

    def _sources(self, outputs: Mask) -> Mask:
        return outputs

    def _as_steps(self) -> list[dict[str, Any]]:
        return [{"step": "absorbance", "least": self._least}]


class Baseline(Correction):
    """Subtract a polynomial that lies under the peaks, such as the fluorescence of a Raman spectrum.

    A polynomial is fitted, the spectrum is cut off where it rises above that, and the fit is repeated (Lieber and
    Mahadevan-Jansen 2003). Peaks must point upwards. A model that uses it needs every channel.

    Parameters
    ----------
    polyorder : int, default=5
        The degree of the polynomial in the column number.
    n_fits : int, default=12
        How often it is fitted.

    Examples
    --------
    >>> Baseline(1, n_fits=50).fit_transform([[1, 2, 9, 4, 5]]).round(6) + 0
    array([[0., 0., 6., 0., 0.]])
    """

    def __init__(self, polyorder: int = 5, n_fits: int = 12) -> None:
        self.polyorder = polyorder
        self.n_fits = n_fits

    def _learn(self, X: Floats) -> None:
        check_scalar(self.polyorder, "polyorder", Integral, min_val=0, max_val=X.shape[1] - 2)
        check_scalar(self.n_fits, "n_fits", Integral, min_val=1, max_val=1000)

    def _correct(self, X: Floats) -> Floats:
        cut = np.array(X, order="C")
        for rows in gen_batches(len(X), 1 + _CACHED_VALUES // X.shape[1]):
            for _ in range(self.n_fits - 1):
                np.minimum(cut[rows], _trend(cut[rows], self.polyorder), out=cut[rows])
        return X - _trend(cut, self.polyorder)

    def _as_steps(self) -> list[dict[str, Any]]:
        return [{"step": "baseline", **self.get_params()}]


def _trend(X: Floats, polyorder: int) -> Floats:
    """Each row's least-squares polynomial."""
    basis = _polynomials(X.shape[1], polyorder)
    return X @ basis @ basis.T


@cache
def _polynomials(n_columns: int, polyorder: int) -> Floats:
    return np.linalg.qr(np.polynomial.legendre.legvander(np.linspace(-1, 1, n_columns), polyorder))[0]


@cache
def _banded(width: int, polyorder: int, deriv: int) -> Floats:
    return convolution_matrix(window_weights(width, polyorder, deriv)[:, width // 2], _STRETCH)


def _is_rounding(differences: Floats, X: Floats) -> Mask:
    return np.abs(differences) < 1000 * EPSILON * np.abs(X)


def _centred(X: Floats) -> Floats:
    shifted = X - X[:, :1]  # makes a flat spectrum exactly zero, which its rounded mean would not
    return shifted - shifted.mean(axis=1, keepdims=True)


def _divided(X: Floats, gains: Floats) -> Floats:
    return X / np.where(gains == 0, 1, gains)[:, None]
