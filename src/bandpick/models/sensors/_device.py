"""The filters that a study offers, and what they average."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bandpick._arrays import Floats
from bandpick._wording import joined
from bandpick.data import Dataset
from bandpick.models._filter_bank import (
    FilterBank,
    axis_gaps,
    checked_centres,
    checked_widths,
    placement_fault,
    share_in,
    unmeasured_stretches,
)
from bandpick.models._preprocessing import EMSC, Baseline, Detrend, SavitzkyGolay
from bandpick.models._validation import check_number
from bandpick.models.sensors._bank import MOST_LISTED, NEGLIGIBLE, sampling_notes

_UNEVEN = 1.25  # the ratio of two neighbouring steps from which a derivative by columns is noticeably wrong
_MOST_REFLECTANCE, _MOST_ABSORBANCE = 1.5, 8
_BANDS_PER_AXIS = 30


def holds_absorbances(X: Floats) -> bool:
    """A guess, by the size of the values and else by their shape: sharp bands point up in absorbance, down in light."""
    if (largest := np.nanquantile(np.abs(X), 0.99)) > _MOST_REFLECTANCE:
        return bool(largest <= _MOST_ABSORBANCE)
    mean, step = np.nanmean(X, axis=0), max(1, X.shape[1] // _BANDS_PER_AXIS)
    peaks = 2 * mean[step:-step] - mean[: -2 * step] - mean[2 * step :]
    return len(mean) >= _BANDS_PER_AXIS and bool(np.sum((peaks - peaks.mean()) ** 3) > 0)


def filter_bank(dataset: Dataset, fwhm: Any, centres: Any = None) -> tuple[FilterBank, list[str]]:
    """The unfitted transformer from the data set's spectra to Gaussian filters, and what the user should know."""
    axis = dataset.axis
    if axis is None:
        raise ValueError("Filters need an axis, in whose unit `fwhm` is given. Give the data set its wavelengths.")
    if centres is None:
        return FilterBank(fwhm, _whole_filters(axis, check_number("Without `centres`, `fwhm`", fwhm, 0)), axis), []
    positions = checked_centres(centres, axis)
    widths = checked_widths(fwhm, len(positions))
    if len(np.unique(positions)) < len(positions):
        raise ValueError("Two filters have the same centre, so the advice could not tell them apart. Keep one.")
    if fault := placement_fault(axis, positions, widths):
        raise ValueError(fault)
    notes = sampling_notes(axis, positions, widths, [f"{position:g}" for position in positions])
    shares = share_in(unmeasured_stretches(axis), positions, widths)
    if partial := [f"{at:g} ({share:.0%})" for at, share in zip(positions, shares, strict=True) if share > NEGLIGIBLE]:
        notes.append(
            f"Part of the light of these filters lies where nothing was measured: {joined(partial, MOST_LISTED)}."
        )
    return FilterBank(fwhm, centres, axis), notes


def _whole_filters(axis: Floats, fwhm: float) -> Floats:
    """The channels where a filter fits. A real one nearer an end or a gap would see light that was not measured."""
    centres = axis[(axis >= axis.min() + fwhm) & (axis <= axis.max() - fwhm)]
    centres = centres[share_in(axis_gaps(axis), centres, np.full(len(centres), fwhm)) <= NEGLIGIBLE]
    if len(centres) < 2:
        where = "between the gaps of" if len(axis_gaps(axis)) else "on"
        raise ValueError(
            f"Filters {fwhm:g} wide do not fit {where} an axis from {axis.min():g} to {axis.max():g}. "
            "Give `fwhm` in the unit of the axis."
        )
    return centres


def spacing_notes(centres: Floats, preprocessing: Sequence[Any]) -> list[str]:
    """A note on preprocessing that takes uneven filters to be evenly spaced."""
    by_column = [
        type(step).__name__ for step in preprocessing if isinstance(step, SavitzkyGolay | Detrend | EMSC | Baseline)
    ]
    steps = np.diff(centres)
    ratios = steps[1:] / steps[:-1]
    if not by_column or ((ratios > 1 / _UNEVEN) & (ratios < _UNEVEN)).all():
        return []
    return [
        f"{by_column[0]} takes the filters to be evenly spaced and in order, but the steps between them run from "
        f"{steps.min():.4g} to {steps.max():.4g}. Its result is therefore no true derivative, smoothing or trend."
    ]
