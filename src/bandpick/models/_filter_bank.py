"""What a device made of band-pass filters would read."""

import warnings
from typing import Any, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import ndtr
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from bandpick._arrays import Floats, Indices, Mask
from bandpick.models._validation import axis_of, check_spectra

_REACH = 1.5  # in widths from the centre, where the transmission is down to 0.2 %
_GAP = 4  # a step more than this many times as long as those around it is a stretch that was not measured
_FWHM_IN_SIGMAS = np.sqrt(8 * np.log(2))


class FilterBank(TransformerMixin, BaseEstimator):
    """Turn spectra into the readings of Gaussian band-pass filters.

    A reading is the mean of the spectrum, joined by straight lines between channels and weighted by the filter's
    transmission. A filter ends 1.5 widths from its centre, or where the axis does. `fit` warns of `centres` in a gap
    of the axis, and of filters wider than the whole axis.

    Parameters
    ----------
    fwhm : float or array-like of shape (n_filters,)
        The full width at half maximum, in the unit of the axis: one for all filters, or one for each.
    centres : array-like of shape (n_filters,), optional
        A catalogue of filters. By default there is one at each channel.
    axis : array-like of shape (n_features,), optional
        The position of each column, at any spacing and in any order. By default, the numeric labels of a frame, or
        else the column numbers.
    absorbance : bool, default=False
        Whether the spectra are absorbances, or log(1/R). A filter then averages the light, ``10 ** -X``, and its
        reading is an absorbance again.

    Attributes
    ----------
    axis_ : ndarray of shape (n_features,)
    centres_, fwhm_ : ndarray of shape (n_filters,)
    weights_ : sparse array of shape (n_filters, n_features)
        The light that passes the filters is ``light @ weights_.T``. Each row sums to 1.

    Examples
    --------
    >>> axis = np.arange(1000, 899, -2)
    >>> FilterBank(fwhm=[10, 20], centres=[925, 950], axis=axis).fit_transform([axis / 1000]).round(6)
    array([[0.925, 0.95 ]])
    """

    def __init__(self, fwhm: Any, centres: Any = None, axis: Any = None, absorbance: bool = False) -> None:
        self.fwhm = fwhm
        self.centres = centres
        self.axis = axis
        self.absorbance = absorbance

    def fit(self, X: Any, y: Any = None) -> Self:
        """Lay the filters over the axis. The values in `X` play no part."""
        self._learn_columns(X)
        self.weights_ = gaussian_weights(self.axis_, self.centres_, self.fwhm_)
        if self.centres is not None and (fault := placement_fault(self.axis_, self.centres_, self.fwhm_)):
            warnings.warn(fault, stacklevel=2)
        return self

    def _learn_columns(self, X: Any) -> None:
        """Check and keep the positions of the columns that go in and of those that come out."""
        n_columns = validate_data(self, X, ensure_min_features=2).shape[1]
        self._column_axis = axis_of(X)
        default_axis = np.arange(n_columns) if self._column_axis is None else self._column_axis
        if self.axis is None and (named := np.isnan(default_axis)).any():
            raise ValueError(f"The column {X.columns[named][0]!r} has no position on the axis. Leave it out of X.")
        self.axis_ = np.array(default_axis if self.axis is None else self.axis, dtype=float)
        if self.axis_.shape != (n_columns,) or len(np.unique(self.axis_[np.isfinite(self.axis_)])) < n_columns:
            raise ValueError(f"axis must hold a different finite number for each of the {n_columns} columns.")
        self.centres_ = checked_centres(self.axis_ if self.centres is None else self.centres, self.axis_)
        self.fwhm_ = checked_widths(self.fwhm, len(self.centres_))

    def transform(self, X: Any) -> Floats:
        """The readings, with one column per filter."""
        check_is_fitted(self, "weights_")
        passed = np.ascontiguousarray(self.light_of(check_spectra(X, self, reset=False)) @ self.weights_.T)
        return -np.log10(passed) if self.absorbance else passed

    def light_of(self, X: Floats) -> Floats:
        """What the filters average."""
        return 10.0**-X if self.absorbance else X

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[Any]:
        """The centres, as text."""
        check_is_fitted(self, "weights_")
        return np.array([str(centre) for centre in self.centres_.tolist()], dtype=object)

    def _sources(self, outputs: Mask) -> Mask:
        return self.weights_.T @ outputs.astype(float) > 0


def axis_gaps(axis: Floats) -> Floats:
    """The stretches inside the axis that were not measured, as rows of (start, end)."""
    ascending = np.sort(axis)
    steps = np.diff(ascending)
    # SciPy's `median_filter` gives the same, but corrupts memory in versions 1.15.0 to 1.15.2.
    usual = np.median(sliding_window_view(np.pad(steps, 5, "reflect"), 11), axis=1) if len(steps) else 0
    is_gap = steps > _GAP * usual
    return np.column_stack([ascending[:-1], ascending[1:]])[is_gap]


def unmeasured_stretches(axis: Floats) -> Floats:
    """Those gaps, and the stretches below and above the axis."""
    return np.vstack([[-np.inf, axis.min()], [axis.max(), np.inf], axis_gaps(axis)])


def share_in(stretches: Floats, centres: Floats, widths: Floats) -> Floats:
    """The share of each filter's light that falls in the stretches. Those under half its width can be interpolated."""
    below = ndtr((stretches - centres[:, None, None]) / widths[:, None, None] * _FWHM_IN_SIGMAS)
    return (np.diff(below)[..., 0] * (widths[:, None] / 2 < np.diff(stretches).T)).sum(axis=1)


def placement_fault(axis: Floats, centres: Floats, widths: Floats) -> str | None:
    """Why the spectra cannot say what one of the filters would read, or None if they can."""
    if (too_wide := widths > np.ptp(axis)).any():
        return (
            f"Filters {widths[too_wide][0]:g} wide, such as that at {centres[too_wide][0]:g}, do not fit on an axis "
            f"from {axis.min():g} to {axis.max():g}. Give `fwhm` in the unit of the axis."
        )
    gaps = axis_gaps(axis)
    if (in_gap := (share_in(gaps, centres, widths) > 0.5) & ~np.isin(centres, axis)).any():
        centre = centres[in_gap][0]
        start, end = gaps[np.maximum(gaps[:, 0] - centre, centre - gaps[:, 1]).argmin()]
        others = f" So do {in_gap.sum() - 1} more." if in_gap.sum() > 1 else ""
        return (
            f"The filter at {centre:g} lies in a gap of the axis: nothing was measured between {start:g} and {end:g}."
            f"{others} Leave such filters out of `centres`."
        )
    return None


def checked_centres(given: Any, axis: Floats) -> Floats:
    centres = np.array(given, dtype=float, ndmin=1)
    if centres.ndim != 1 or not centres.size:
        raise ValueError(f"`centres` must be a list of positions, but its shape is {centres.shape}.")
    outside = ~((axis.min() <= centres) & (centres <= axis.max()))
    if outside.any():
        raise ValueError(
            f"The filter at {centres[outside][0]:g} is off the axis, which runs from {axis.min():g} to {axis.max():g}. "
            "Give `centres` and the axis in the same unit."
        )
    return centres


def checked_widths(given: Any, n_filters: int) -> Floats:
    widths = np.array(given, dtype=float)
    if widths.shape not in ((), (n_filters,)) or not (np.isfinite(widths) & (widths > 0)).all():
        raise ValueError(f"`fwhm` must be one positive number, or one for each of the {n_filters} filters.")
    return np.full(n_filters, widths)


def gaussian_weights(axis: Floats, centres: Floats, widths: Floats) -> sparse.csr_array:
    """One row per filter, with the weight of each channel in its reading."""
    order = np.argsort(axis)
    ascending = axis[order]
    channels, weights = zip(*(_filter(ascending, *shape) for shape in zip(centres, widths, strict=True)), strict=True)
    row_ends = np.cumsum([0, *map(len, channels)])
    contents = np.concatenate(weights), order[np.concatenate(channels)], row_ends
    return sparse.csr_array(contents, shape=(len(centres), len(axis)))


def _filter(axis: Floats, centre: float, fwhm: float) -> tuple[Indices, Floats]:
    """The channels of an ascending axis that one filter covers, and their weights."""
    first = max(int(np.searchsorted(axis, centre - _REACH * fwhm, "right")) - 1, 0)
    last = min(int(np.searchsorted(axis, centre + _REACH * fwhm)), len(axis) - 1)
    channels = np.arange(first, last + 1)
    z = (axis[channels] - centre) / fwhm * _FWHM_IN_SIGMAS
    ends = np.clip(z, -_REACH * _FWHM_IN_SIGMAS, _REACH * _FWHM_IN_SIGMAS)
    # The light that passes between two neighbours is shared out by where its centre of gravity lies.
    light = np.diff(ndtr(ends))
    moment = -np.diff(np.exp(-(ends**2) / 2)) / np.sqrt(2 * np.pi)
    to_upper = np.clip((moment - z[:-1] * light) / np.diff(z), 0, light)
    return channels, (np.append(light - to_upper, 0) + np.append(0, to_upper)) / light.sum()
