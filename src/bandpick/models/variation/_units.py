"""The units of a device, whose filters differ from the nominal ones."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bandpick._arrays import Floats, Indices
from bandpick.models._filter_bank import FilterBank
from bandpick.models.variation._tolerances import TOLERANCES, in_axis_units

_MOST_ZEROED_UNITS = 100
_LEAST_LIGHT = 0.01  # as a share of the nominal filter's


class Readings(NamedTuple):
    """What some units read: first the rows to predict, which take the units in turn, and then the `known` rows."""

    values: Floats
    known: Indices | None = None  # for each unit, the training rows that it is zeroed on

    def zeroed(self, predicted: NDArray[Any], y: Any) -> NDArray[Any]:
        """The predictions of the first rows, less their units' biases. `y` holds the training rows' targets."""
        if self.known is None:
            return predicted
        wanted, of_known = np.split(predicted, [-self.known.size])
        biases = (of_known.reshape(y[self.known].shape) - y[self.known]).mean(axis=1)
        return wanted - biases[np.arange(len(wanted)) % len(biases)]


@dataclass(frozen=True, eq=False)
class Units:
    """Each filter of each unit has its own normally distributed errors, and each reading its own noise.

    Attributes
    ----------
    bank : FilterBank
        The nominal filters, fitted.
    tolerances : mapping
        The standard deviation of each of `TOLERANCES`.
    noise : float
    zeroed : int
        The number of samples of known value with which each unit removes its bias.
    """

    bank: FilterBank
    tolerances: Mapping[str, Any]
    noise: float = 0.0
    zeroed: int = 0

    def __post_init__(self) -> None:
        for name, most in (("centre", 1), ("width", 0.5)):
            if (in_axis_units(self.tolerances[name], self.bank.fwhm_) > most * self.bank.fwhm_).any():
                raise ValueError(
                    f"A {name} of {self.tolerances[name]} in `tolerances` is too much for filters "
                    f"{self.bank.fwhm_.min():g} wide. Give it in the unit of the axis, or as a share of the width, "
                    "such as 5%."
                )

    def for_fit(self, X: Floats, rng: np.random.Generator) -> Floats:
        """Each row as another unit reads it, less what zeroing will remove."""
        errors = self._errors(len(X), rng)
        readings = self._read(X, errors) + rng.normal(0, self.noise, errors.shape[1:])
        if self.zeroed:
            mean = X.mean(axis=0, keepdims=True)
            readings -= self._read(mean, errors) - self._read(mean, 0 * errors[:, :1])
        return readings

    def of_one(self, row: Floats, n_units: int, rng: np.random.Generator) -> Floats:
        """A single row as each of some units reads it, without noise."""
        return self._read(row, self._errors(n_units, rng))

    def for_test(self, X: Floats, training: Floats, rng: np.random.Generator) -> Readings:
        """The rows as new units read them, and the training rows that each is zeroed on."""
        n_units = min(len(X), _MOST_ZEROED_UNITS) if self.zeroed else len(X)
        errors, units, known = self._errors(n_units, rng), np.arange(len(X)) % n_units, None
        if self.zeroed:
            count = min(self.zeroed, len(training))
            known = np.array([rng.choice(len(training), count, replace=False) for _ in range(n_units)])
            X, units = np.vstack([X, training[known.ravel()]]), np.append(units, np.arange(n_units).repeat(count))
        readings = self._read(X, errors[:, units])
        return Readings(readings + rng.normal(0, self.noise, readings.shape), known)

    def _errors(self, n_units: int, rng: np.random.Generator) -> Floats:
        """By tolerance, unit and filter."""
        sizes = np.array([in_axis_units(self.tolerances[name], self.bank.fwhm_) for name in TOLERANCES])
        return sizes[:, None] * rng.normal(size=(len(sizes), n_units, sizes.shape[1]))

    def _read(self, X: Floats, errors: Floats) -> Floats:
        """A filter that is moved or widened sees a spectrum that is moved or shrunk, which a Taylor series gives.

        So it holds for any response curve. The shift needs the second order, as good filters sit where the first is 0.
        """
        bank, (shift, widening, gain, offset) = self.bank, errors
        order = np.argsort(bank.axis_)
        axis, weights, light = bank.axis_[order], bank.weights_[:, order].T, bank.light_of(X)[:, order]
        passed = nominal = light @ weights
        if shift.any() or widening.any():
            slopes = np.gradient(light, axis, axis=1)
            slope, curvature = slopes @ weights, np.gradient(slopes, axis, axis=1) @ weights
            stretch = ((slopes * axis) @ weights - bank.centres_ * slope) / bank.fwhm_
            passed = nominal + shift * slope + shift**2 / 2 * curvature + widening * stretch
        if bank.absorbance:
            passed = -np.log10(np.maximum(passed, _LEAST_LIGHT * nominal))
        return passed * (1 + gain) + offset
