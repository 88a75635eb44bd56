"""What a real sensor would read, computed from spectra that cover its bands."""

from collections.abc import Sequence
from itertools import compress
from typing import Any, Self

import numpy as np
from scipy import sparse

from bandpick._arrays import Floats
from bandpick._wording import joined
from bandpick.data import Dataset
from bandpick.models._filter_bank import FilterBank
from bandpick.models.sensors._bands import Passband
from bandpick.models.sensors._tables import ALL_BANDS, SensorBands, read_sensor
from bandpick.models.sensors._units import converted, evident_unit, unit_named

NEGLIGIBLE = 0.01  # the share of a Gaussian's light that lies more than one width to one side of its centre
_MOST_UNMEASURED = 0.125  # the same for half a width: the spectra must reach the points at half the maximum
MOST_LISTED = 12


class SensorBank(FilterBank):
    """The bands of a sensor on one axis, as `sensor_bank` makes them. It has the fitted attributes of `FilterBank`.

    Parameters
    ----------
    fwhm, centres : array-like of shape (n_bands,)
        In the unit of the axis. They describe the bands; the readings depend only on `weights`.
    axis : array-like of shape (n_features,)
    weights : array-like of shape (n_bands, n_features)
    band_names : list of str
    sensor_name : str
    absorbance : bool, default=False
    """

    def __init__(
        self,
        fwhm: Any,
        centres: Any,
        axis: Any,
        weights: Any,
        band_names: list[str],
        sensor_name: str,
        absorbance: bool = False,
    ) -> None:
        super().__init__(fwhm, centres, axis, absorbance)
        self.weights = weights
        self.band_names = band_names
        self.sensor_name = sensor_name

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check that `X` has the columns of the axis. Its values play no part."""
        self._learn_columns(X)
        self.weights_ = sparse.csr_array(self.weights)
        return self

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        return f"SensorBank({self.sensor_name}: {', '.join(self.band_names)})"


def sensor_bank(sensor: Any, dataset: Dataset) -> tuple[SensorBank, list[str]]:
    """The unfitted transformer from the data set's spectra to a sensor's readings, and what the user should know.

    `sensor` is a name in `SENSORS`, or a table (a frame or a path) of centres and widths or of response curves. Bands
    that the spectra do not cover are left out. The others are sorted by their centres, in the unit of the data.
    """
    if dataset.axis is None:
        raise ValueError("A sensor's readings are computed from spectra. Give the data set its wavelengths, as axis.")
    found = read_sensor(sensor)
    unit, data_unit, notes = _units(found, dataset.axis, dataset.unit)
    axis = converted(dataset.axis, data_unit, unit)  # a response is integrated in its own unit
    if found.unused:
        unused = ", ".join(f"{name} ({kind})" for name, kind in found.unused.items())
        notes.append(f'These bands were left out: {unused}. To offer them, give `sensor` as "{found.name}{ALL_BANDS}".')
    own, found = _own_channels(found.bands, axis), found.without_unused()
    if own := {band: channel for band, channel in own.items() if band in found.bands}:
        bands, weights = list(own), np.array([np.eye(len(axis))[channel] for channel in own.values()])
        notes.append(f"The channels of the data are bands of {found.name} already, so they are used as they are.")
        if missing := [band for band in found.bands if band not in own]:
            notes.append(f"The data lack these of its bands, which were left out: {_names(missing, unit)}.")
    else:
        bands = _covered(found, axis, unit, notes)
        weights = np.array([band.weights(axis) for band in bands])
    centres, widths = np.array([(band.centre, band.fwhm) for band in bands]).T
    if unit != data_unit:
        widths = np.abs(np.subtract(*(converted(centres + side * widths, unit, data_unit) for side in (-0.5, 0.5))))
    centres = np.clip(_rounded(converted(centres, unit, data_unit)), dataset.axis.min(), dataset.axis.max())
    order = np.argsort(centres, kind="stable")
    names = [bands[index].name for index in order]
    centres = _distinct(centres[order])
    return SensorBank(_rounded(widths[order]), centres, dataset.axis, weights[order], names, found.name), notes


def sampling_notes(axis: Floats, centres: Floats, widths: Floats, names: Sequence[str]) -> list[str]:
    """A note on the filters that lie between two channels, with none of them inside the width at half the maximum."""
    between = np.abs(centres[:, None] - axis).min(axis=1) > widths / 2
    if not between.any():
        return []
    return [
        "These filters are narrower than the spacing of the channels, so their readings are only interpolated: "
        f"{joined(compress(names, between), MOST_LISTED)}."
    ]


def _units(sensor: SensorBands, axis: Floats, given: str | None) -> tuple[str | None, str | None, list[str]]:
    """The unit of the sensor, that of the data, and notes on what was assumed."""
    unit, data_unit, notes = sensor.unit, given and (unit_named(given) or given), []
    centres = np.array([band.centre for band in sensor.bands])
    if unit is None:
        if not ((centres >= axis.min()) & (centres <= axis.max())).any():
            unit = "µm" if centres.max() < 30 else "nm"
        if unit or data_unit not in (None, "nm"):
            notes.append(f"The table of {sensor.name} names no unit, so it was taken to be in {unit or data_unit}.")
        if unit is None:
            return data_unit, data_unit, notes
    if not data_unit:
        if (data_unit := evident_unit(axis)) is None:
            raise ValueError(
                f"The axis runs from {axis.min():g} to {axis.max():g}, which does not show what its unit is. To place "
                "the sensor's bands on it, give the data set its unit: nm, um or cm-1."
            )
        notes.append(f"The axis has no unit, so it was taken to be in {data_unit}. If it is not, give its unit.")
    elif unit_named(data_unit) is None:
        raise ValueError(f"A sensor's bands cannot be placed on an axis in {given}. It must be in nm, um or cm-1.")
    return unit, data_unit, notes


def _own_channels(bands: list[Passband], axis: Floats) -> dict[Passband, int]:
    """The channel of each band, if every channel is at the centre of one. Filtering again would blur them twice."""
    nearest = {band: int(np.abs(axis - band.centre).argmin()) for band in bands}
    own = {band: channel for band, channel in nearest.items() if abs(axis[channel] - band.centre) <= band.fwhm / 20}
    return own if sorted(own.values()) == list(range(len(axis))) else {}


def _covered(sensor: SensorBands, axis: Floats, unit: str | None, notes: list[str]) -> list[Passband]:
    shares = {band: band.unmeasured(axis) for band in sensor.bands}
    bands = [band for band, share in shares.items() if share <= _MOST_UNMEASURED]
    if not bands:
        raise ValueError(
            f"The spectra, which run from {axis.min():g} to {_in_unit(axis.max(), unit)}, cover none of the bands of "
            f"{sensor.name}: {_names(sensor.bands, unit)}. Check the unit of the axis, or choose another sensor."
        )
    if missing := [band for band in sensor.bands if band not in bands]:
        notes.append(
            f"The spectra do not cover {len(missing)} of the {len(shares)} bands of {sensor.name}, which were left "
            f"out: {_names(missing, unit, cut=len(missing) > 20)}."
        )
    if partial := [f"{band.name} ({shares[band]:.0%})" for band in bands if shares[band] > NEGLIGIBLE]:
        notes.append(
            f"Part of the response of these bands lies where nothing was measured: {joined(partial, MOST_LISTED)}."
        )
    centres, widths = np.array([(band.centre, band.fwhm) for band in bands]).T
    notes += sampling_notes(axis, centres, widths, [band.name for band in bands])
    return bands


def _names(bands: list[Passband], unit: str | None, cut: bool = True) -> str:
    names = [f"{band.name} ({_in_unit(band.centre, unit)})" for band in bands]
    return joined(names, MOST_LISTED if cut else None)


def _in_unit(position: float, unit: str | None) -> str:
    return f"{position:.5g} {unit or ''}".rstrip()


def _rounded(values: Floats) -> Floats:
    return np.array([float(f"{value:.6g}") for value in values])


def _distinct(ascending: Floats) -> Floats:
    """Bands are known by their centres, so one that shares the next one's centre is labelled slightly lower."""
    centres = ascending.copy()
    for index in reversed(range(len(centres) - 1)):
        if centres[index] >= centres[index + 1]:
            centres[index] = float(f"{centres[index + 1] * (1 - 1e-5):.6g}")
    return centres
