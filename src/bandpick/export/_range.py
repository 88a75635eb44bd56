"""The range of a calibration: which inputs resemble those that it was fitted on, and which predictions it covers."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from bandpick._arrays import Floats, Mask
from bandpick.export.steps import Step, numbers

NO_RANGE = (
    "This model holds no range, so it cannot tell whether samples lie outside its calibration. "
    "It was exported by bandpick 0.1. Run the study again to get a model that does."
)
OTHER_UNIT = "transmittance or reflectance in place of absorbance, or the reverse"
# Another instrument of the same kind gives up to 20 times a limit, and most spectra in another unit over 40 times.
_GROSS_RATIO, _GROSS_DEVIATION = 25, 4  # the second is in standard deviations of some input
_REMOTE = 5  # standard deviations, by which every input is off if a wrong unit only shifts the spectrum
_LEAST_LIGHT = 1e-30
N_MEASURES = 5


@dataclass(frozen=True)
class Check:
    """How some rows compare with a calibration."""

    measures: Floats  # the outputs of `Range` for each row
    known: "Range"
    blank: Mask
    beyond_range: Mask

    @property
    def distances(self) -> Floats:
        """T² and Q of each row."""
        return self.measures[:, :2]

    @property
    def greatest_deviations(self) -> Floats:
        """How far each row's most unusual input lies from its mean, in standard deviations."""
        return self.measures[:, 3]

    @property
    def outside(self) -> Mask:
        """Which rows lie outside the calibration."""
        return self.unlike(1) | self.beyond_range | self.in_other_unit

    @property
    def in_other_unit(self) -> Mask:
        """Which rows are transmittances where the calibration had absorbances, or the reverse."""
        return self.measures[:, 4] > 0

    @property
    def gross(self) -> Mask:
        """Which rows are no spectra of the calibration's kind at all."""
        is_far = self.unlike(_GROSS_RATIO) & ~(self.greatest_deviations <= _GROSS_DEVIATION)
        return self.blank | self._remote | is_far | self.in_other_unit

    def of_one_table(self) -> "Check":
        """Return the check for rows that share a unit. If most are in the other one, the rest fit only by chance."""
        if 2 * self.in_other_unit.sum() <= len(self.measures):
            return self
        return replace(self, measures=np.column_stack([self.measures[:, :4], np.ones(len(self.measures))]))

    def unlike(self, times: float) -> Mask:
        """Return which rows are blank, or far off in every input, or have a distance above `times` its limit."""
        (t2, q), (t2_limit, q_limit) = self.distances.T, self.known.limits.tolist()
        return self.blank | self._remote | ~((t2 <= times * t2_limit) & (q <= times * q_limit))

    def frame(self) -> pd.DataFrame:
        """Return the table that `ExportedModel.check` returns."""
        (t2, q), (t2_limit, q_limit) = self.distances.T, self.known.limits
        distances = {"t2": t2, "t2_limit": t2_limit, "q": q, "q_limit": q_limit}
        if len(self.known.axes) == self.known.n_inputs:  # nothing is left over, so Q tests nothing
            distances |= {"q": np.nan, "q_limit": np.nan}
        flags = {"beyond_range": self.beyond_range, "blank": self.blank, "gross": self.gross}
        return pd.DataFrame({"outside": self.outside, **distances, **flags})

    @property
    def _remote(self) -> Mask:
        return self.measures[:, 2] > _REMOTE


class Range(Step):
    """A step that gives T² and Q of the standardised inputs, and their least and greatest size.

    Its last output is 1 if they are within the limits only once converted, from transmittance to absorbance or back.
    """

    gross_limits = _REMOTE, _GROSS_RATIO, _GROSS_DEVIATION

    kind, fields = "range", ("means", "factors", "axes", "variances")
    c_code = """
    $real rest[$n_inputs];
    out[0] = out[1] = out[2] = out[3] = out[4] = 0;
    for (int form = 0; form < n_forms; form++) { /* as it is, as absorbance, and as transmittance */
        $real t2 = 0, q = 0;
        for (long j = 0; j < $n_inputs; j++) {
            $real value = in[j];
            if (form == 1) value = -$log(value < least ? least : value) / $log(10);
            if (form == 2) value = $exp(-value * $log(10));
            rest[j] = isnan(value) ? 0 : (value - means[j]) * factors[j];
        }
        for (long j = 0; form == 0 && j < $n_inputs; j++) {
            const $real size = rest[j] < 0 ? -rest[j] : rest[j];
            if (j == 0 || size < out[2]) out[2] = size;
            if (size > out[3]) out[3] = size;
        }
        for (long k = 0; k < n_components; k++) {
            $real score = 0;
            for (long j = 0; j < $n_inputs; j++) score += axes[k * $n_inputs + j] * rest[j];
            for (long j = 0; j < $n_inputs; j++) rest[j] -= axes[k * $n_inputs + j] * score;
            t2 += score * score / variances[k];
        }
        for (long j = 0; j < $n_inputs; j++) q += rest[j] * rest[j];
        if (form == 0) {
            out[0] = t2;
            out[1] = q;
        }
        if (t2 <= limits[0] && q <= limits[1]) {
            out[4] = form > 0;
            return;
        }
    }"""

    def __init__(self, n_inputs: int, n_targets: int, entry: dict[str, Any]) -> None:
        self.n_inputs, self.n_outputs = n_inputs, N_MEASURES
        self.means = numbers("the range's means", entry["means"], (n_inputs,))
        self.factors = numbers("the range's factors", entry["factors"], (n_inputs,))
        self.variances = numbers("the range's variances", entry["variances"], (len(entry["variances"]),))
        self.axes = numbers("the range's axes", entry["axes"], (len(self.variances), n_inputs))
        self.limits = numbers("the range's limits", entry["limits"], (2,))
        if (self.variances <= 0).any() or (self.factors <= 0).any() or (self.limits <= 0).any():
            raise ValueError("the range's factors, variances and limits must be positive")
        self.zero_is_blank, bounds = bool(entry["zero_is_blank"]), entry["outputs"]
        self.bounds = None if bounds is None else numbers("the range's outputs", bounds, (2, n_targets))
        # Few inputs, or ones that come near 0, could fit the other unit by chance.
        self._may_be_light = n_inputs >= 3 and bool((self.means * self.factors > 2).all())

    def apply(self, Z: Floats) -> Floats:
        standardised = self._standardised(Z)
        sizes, distances = np.abs(standardised), t2_and_q(standardised, self.axes, self.variances)
        in_other_unit = np.zeros(len(Z), Z.dtype)
        if self._may_be_light and (outside := ~(distances <= self.limits).all(axis=1)).any():
            for converted in (-np.log10(np.maximum(Z[outside], _LEAST_LIGHT)), 10 ** -Z[outside]):
                found = t2_and_q(self._standardised(converted), self.axes, self.variances)
                in_other_unit[np.flatnonzero(outside)[(found <= self.limits).all(axis=1)]] = 1
        return np.column_stack([distances, sizes.min(axis=1), sizes.max(axis=1), in_other_unit])

    def c_constants(self) -> dict[str, Any]:
        counts = {"n_components": len(self.variances), "n_forms": 3 if self._may_be_light else 1}
        return counts | {"least": _LEAST_LIGHT, "limits": self.limits} | super().c_constants()

    def _standardised(self, Z: Floats) -> Floats:
        standardised = (Z - self.means) * self.factors
        standardised[np.isnan(standardised)] = 0
        return standardised

    def blank(self, inputs: Floats) -> Mask:
        """Return which rows hold no measurement. Their distances alone do not always show it."""
        return (np.isnan(inputs) | (self.zero_is_blank & (inputs == 0))).all(axis=1)

    def beyond(self, outputs: Floats) -> Mask:
        """Return which rows have a prediction beyond the calibrated range. Classes have none."""
        if self.bounds is None:
            return np.zeros(len(outputs), dtype=bool)
        return ~((self.bounds[0] <= outputs) & (outputs <= self.bounds[1])).all(axis=1)

    def typical_inputs(self, n_rows: int) -> Floats:
        """Make up inputs with the means and covariances of the calibration. They are the same at each call."""
        scores = np.random.default_rng(0).normal(size=(n_rows, len(self.variances))) * np.sqrt(self.variances)
        return self.means + scores @ self.axes / self.factors


def t2_and_q(Z: Floats, axes: Floats, variances: Floats) -> Floats:
    """Return the two distances of each standardised row from the principal components."""
    scores = Z @ axes.T
    rest = Z - scores @ axes
    return np.column_stack([scores**2 @ (1 / variances), np.einsum("ij,ij->i", rest, rest)])
