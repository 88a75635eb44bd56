"""One band of a sensor, known by its centre and width or by its measured response."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bandpick._arrays import Floats
from bandpick.models._filter_bank import gaussian_weights, share_in, unmeasured_stretches


@dataclass(frozen=True, eq=False)
class Passband:
    """A Gaussian band."""

    name: str
    centre: float
    fwhm: float

    def unmeasured(self, axis: Floats) -> float:
        """The share of the response that lies beyond the ends of the axis, or in its gaps."""
        return float(share_in(unmeasured_stretches(axis), np.array([self.centre]), np.array([self.fwhm]))[0])

    def weights(self, axis: Floats) -> Floats:
        """The weight of each channel in the band's reading."""
        return gaussian_weights(axis, np.array([self.centre]), np.array([self.fwhm])).toarray()[0]


@dataclass(frozen=True, eq=False)
class MeasuredPassband(Passband):
    """A response curve, joined by straight lines between its points, and zero beyond them."""

    positions: Floats
    response: Floats

    @classmethod
    def of_curve(cls, name: str, positions: Floats, response: Floats) -> Self:
        """Take the centre and the width from the outermost points at half the maximum. `positions` ascend."""
        half = response.max() / 2
        first, last = np.flatnonzero(response >= half)[[0, -1]]
        rising, falling = [max(first - 1, 0), first], [min(last + 1, len(response) - 1), last]
        low, high = (float(np.interp(half, response[side], positions[side])) for side in (rising, falling))
        return cls(name, (low + high) / 2, high - low, positions, response)

    def unmeasured(self, axis: Floats) -> float:
        stretches = [(start, end) for start, end in unmeasured_stretches(axis) if end - start > self.fwhm / 2]
        outside = sum(self._areas(np.array(stretch))[1].sum() for stretch in stretches)
        return float(outside / np.trapezoid(self.response, self.positions))

    def weights(self, axis: Floats) -> Floats:
        order = np.argsort(axis)
        points, areas = self._areas(axis[order])
        place = np.interp(points, axis[order], np.arange(len(axis)))
        lower = np.minimum(place.astype(int), len(axis) - 2)
        to_upper = areas * (place - lower)
        channels, shares = np.r_[order[lower], order[lower + 1]], np.r_[areas - to_upper, to_upper]
        return np.bincount(channels, shares, len(axis)) / areas.sum()

    def _areas(self, knots: Floats) -> tuple[Floats, Floats]:
        """Points and weights that integrate exactly the response times any line that bends at the ascending `knots`."""
        points = np.union1d(knots, self.positions)
        points = points[(points >= max(knots[0], self.positions[0])) & (points <= min(knots[-1], self.positions[-1]))]
        heights, sixths = np.interp(points, self.positions, self.response), np.diff(points) / 6
        areas = np.zeros(len(points))
        areas[:-1] += sixths * (2 * heights[:-1] + heights[1:])
        areas[1:] += sixths * (heights[:-1] + 2 * heights[1:])
        return points, areas
