"""A simulated device: filters or a sensor's bands, then a noisy detector."""

import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from bandpick._arrays import Floats, Mask
from bandpick.data import Dataset
from bandpick.models._filter_bank import (
    FilterBank,
    axis_gaps,
    beyond_axis,
    checked_centres,
    checked_widths,
    placement_fault,
    share_in,
)
from bandpick.models._preprocessing import EMSC, Baseline, Correction, Detrend, SavitzkyGolay
from bandpick.models._validation import check_number
from bandpick.models.sensors._bank import NEGLIGIBLE, listed, sampling_notes, sensor_bank

_UNEVEN = 1.25  # the ratio of two neighbouring steps from which a derivative by columns is noticeably wrong


class ReadingNoise(Correction):
    """Add independent Gaussian noise. It is seeded by the data too, so training and test rows never share a draw."""

    def __init__(self, sigma: float, random_state: int | None = None) -> None:
        self.sigma = sigma
        self.random_state = random_state

    def _correct(self, X: Floats) -> Floats:
        rng = np.random.default_rng([self.random_state or 0, zlib.crc32(X.tobytes())])
        return X + rng.normal(0, self.sigma, X.shape)

    def _sources(self, outputs: Mask) -> Mask:
        return outputs


def filter_steps(
    dataset: Dataset, fwhm: Any, centres: Any = None, noise: float = 0, preprocessing: Sequence[Any] = ()
) -> tuple[list[Any], list[str]]:
    """The transformers that simulate Gaussian filters, with their bank fitted, and what the user should know.

    `preprocessing` holds the transformers that will follow them.
    """
    return _with_detector(*_filter_bank(dataset, fwhm, centres), dataset, noise, preprocessing)


def sensor_steps(
    dataset: Dataset, sensor: Any, noise: float = 0, preprocessing: Sequence[Any] = ()
) -> tuple[list[Any], list[str]]:
    """As `filter_steps`, for the bands of a real sensor."""
    return _with_detector(*sensor_bank(sensor, dataset), dataset, noise, preprocessing)


def _with_detector(
    bank: FilterBank, notes: list[str], dataset: Dataset, noise: float, preprocessing: Sequence[Any]
) -> tuple[list[Any], list[str]]:
    noise = check_number("`noise`", noise, 0, low_allowed=True)
    bank.fit(dataset.X)
    if not noise and bank.weights_.nnz > len(bank.centres_):  # channels used as they are have their real noise
        notes.append(
            "The readings were simulated without noise, so a real device will probably do worse. Give the standard "
            "deviation of its repeated readings as `noise`."
        )
    notes += _spacing_notes(bank.centres_, preprocessing)
    return [bank, ReadingNoise(noise)] if noise else [bank], notes


def _filter_bank(dataset: Dataset, fwhm: Any, centres: Any) -> tuple[FilterBank, list[str]]:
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
    shares = share_in(np.vstack([beyond_axis(axis), axis_gaps(axis)]), positions, widths)
    if partial := [f"{at:g} ({share:.0%})" for at, share in zip(positions, shares, strict=True) if share > NEGLIGIBLE]:
        notes.append(f"Part of the light of these filters lies where nothing was measured: {listed(partial)}.")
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


def _spacing_notes(centres: Floats, preprocessing: Sequence[Any]) -> list[str]:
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
