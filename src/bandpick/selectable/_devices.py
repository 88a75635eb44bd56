"""What measures the bands: the spectrometer itself, or filters or a sensor that are simulated from its spectra."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from bandpick._arrays import Floats
from bandpick.data import Dataset
from bandpick.models import FilterBank
from bandpick.models.sensors import filter_bank, sensor_bank, spacing_notes
from bandpick.models.variation import TOLERANCES, Units

_FILTERS_PER_AXIS = (100, 50, 25, 12)  # how many filters of each width fit side by side
_CENTRES_PER_WIDTH = 4
_MOST_ABSORBANCE = 20


@dataclass(frozen=True, eq=False)
class Device:
    """The spectrometer that measured the data. Its readings are the columns as they are."""

    noun: ClassVar = "band"
    is_simulated: ClassVar = False
    is_real_sensor: ClassVar = False  # whose few bands are all there, so that using them all is a baseline

    @property
    def is_evenly_spaced(self) -> bool:
        """Whether the readings suit derivatives."""
        return True

    def built(self, dataset: Dataset, preprocessing: Sequence[Any]) -> tuple[tuple[Any, ...], Units | None, list[str]]:
        """The transformers from spectra to nominal readings, the real units, and what the user should know."""
        return (), None, []

    def sentence(self, widths: Any, unit: str) -> str:
        """How it was simulated. `widths` are those of the chosen bands."""
        return ""


@dataclass(frozen=True, eq=False, kw_only=True)
class _Simulated(Device):
    """Its fields are the study's settings of the same names. Without `tolerances`, all units are alike."""

    spectra: str | None = None
    tolerances: Mapping[str, Any] | None = None
    noise: float | None = None
    zeroed: int = 0
    is_simulated = True

    def built(self, dataset: Dataset, preprocessing: Sequence[Any]) -> tuple[tuple[Any, ...], Units | None, list[str]]:
        is_absorbance, largest = self.spectra == "absorbance", np.nanmax(np.abs(dataset.X))
        if is_absorbance and largest > _MOST_ABSORBANCE:
            raise ValueError(f"The spectra reach {largest:.3g}, which no absorbance does. Give `spectra` as light.")
        bank, notes = self._bank(dataset)
        bank.set_params(absorbance=is_absorbance).fit(dataset.X)
        tolerances = dict.fromkeys(TOLERANCES, 0) | dict(self.tolerances or {})
        units = (
            Units(bank, tolerances, self.noise or 0, self.zeroed) if self.noise or any(tolerances.values()) else None
        )
        return (bank,), units, notes + spacing_notes(bank.centres_, preprocessing)

    def _bank(self, dataset: Dataset) -> tuple[FilterBank, list[str]]:
        raise NotImplementedError

    @property
    def _how(self) -> str:
        noise = f"noise of {self.noise:g}" if self.noise else "no added noise"
        kind = "absorbances" if self.spectra == "absorbance" else "proportional to light"
        return f"{noise}, taking the spectra as {kind}"


@dataclass(frozen=True, eq=False, kw_only=True)
class Filters(_Simulated):
    """Gaussian filters: one at each channel, those of a catalogue, or several widths if `fwhm` is "auto"."""

    fwhm: float | Sequence[float] | str
    centres: Sequence[float] | None = None
    noun = "filter"

    @property
    def is_evenly_spaced(self) -> bool:
        return self.fwhm != "auto" and self.centres is None

    def _bank(self, dataset: Dataset) -> tuple[FilterBank, list[str]]:
        if self.fwhm != "auto":
            return filter_bank(dataset, self.fwhm, self.centres)
        if self.centres is not None:
            raise ValueError("`fwhm` auto makes its own catalogue of filters. With `centres`, give their widths.")
        if dataset.axis is None:
            raise ValueError("Filters need an axis. Give the data set its wavelengths.")
        return filter_bank(dataset, *automatic_filters(dataset.axis))

    def sentence(self, widths: Any, unit: str) -> str:
        widths = widths if self.fwhm == "auto" else self.fwhm
        width = f"{np.min(widths):.4g}" + (f" to {np.max(widths):.4g}" if np.ptp(widths) else "")
        return f"The device was simulated with filters {width}{unit} wide and {self._how}."


@dataclass(frozen=True, eq=False, kw_only=True)
class Sensor(_Simulated):
    """A real sensor, by its name or as a table of its bands."""

    sensor: str | pd.DataFrame
    is_real_sensor = True

    @property
    def is_evenly_spaced(self) -> bool:
        return False

    def _bank(self, dataset: Dataset) -> tuple[FilterBank, list[str]]:
        return sensor_bank(self.sensor, dataset)

    def sentence(self, widths: Any, unit: str) -> str:
        name = self.sensor if isinstance(self.sensor, str) else self.sensor.attrs.get("name", "a table of bands")
        return f"The sensor ({name}) was simulated with {self._how}."


def automatic_filters(axis: Floats) -> tuple[Floats, Floats]:
    """The widths and the centres of the filters that `fwhm="auto"` offers. No two have the same centre."""
    ordered = np.sort(axis)
    step = float(np.median(np.diff(ordered)))
    wanted = {float(f"{max(np.ptp(axis) / count, 2 * step):.2g}") for count in _FILTERS_PER_AXIS}
    widths: dict[float, float] = {}  # by centre
    for number, width in enumerate(sorted(wanted)):
        spaced = ordered[:: max(1, round(width / step / _CENTRES_PER_WIDTH))] + number * step / len(_FILTERS_PER_AXIS)
        measured = [centre for centre in spaced if _longest_step(ordered, centre, width) <= max(width / 2, 1.5 * step)]
        widths |= {float(f"{centre:.7g}"): width for centre in measured}
    if len(widths) < 2:
        raise ValueError(
            f"The {len(axis)} channels are too few or too far apart to simulate filters with `fwhm` auto. "
            "Leave `fwhm` out to choose among the channels themselves."
        )
    centres = sorted(widths)
    return np.array([widths[centre] for centre in centres]), np.array(centres)


def _longest_step(ordered: Floats, centre: float, width: float) -> float:
    """The longest stretch without a channel, of those within one width of the centre."""
    first, last = np.searchsorted(ordered, centre - width, "right") - 1, np.searchsorted(ordered, centre + width)
    return np.diff(ordered[first : last + 1]).max() if first >= 0 and last < len(ordered) else np.inf
