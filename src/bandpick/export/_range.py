"""The range of a calibration: which inputs resemble those that it was fitted on, and which predictions it covers."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from bandpick._arrays import Floats, Indices, Mask, varies
from bandpick.export.steps import Step, numbers

NO_RANGE = (
    "This model holds no range, so it cannot tell whether samples lie outside its calibration. "
    "It was exported by bandpick 0.1. Run the study again to get a model that does."
)
OTHER_UNIT = "transmittance or reflectance in place of absorbance, or the reverse"
_MOST_COMPONENTS, _SAMPLES_PER_COMPONENT, _FOLDS = 20, 5, 10
_MOST_ROWS, _MOST_VALUES = 5_000, 1_000_000  # of the subsample of a large calibration
_LEAST_SHARE = 1e-8  # of the variance; a component below it would measure how a file rounds its numbers
_ROOM = 1.5  # limits over the largest usual distance, since new samples vary more than one calibration set shows
_MARGIN = 0.05  # of the span of a target, on either side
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
        is_far = self.unlike(_GROSS_RATIO) & ~(self.measures[:, 3] <= _GROSS_DEVIATION)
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
        sizes, distances = np.abs(standardised), _distances(standardised, self.axes, self.variances)
        in_other_unit = np.zeros(len(Z), Z.dtype)
        if self._may_be_light and (outside := ~(distances <= self.limits).all(axis=1)).any():
            for converted in (-np.log10(np.maximum(Z[outside], _LEAST_LIGHT)), 10 ** -Z[outside]):
                found = _distances(self._standardised(converted), self.axes, self.variances)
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


def describe_range(inputs: Floats, groups: Indices, targets: Floats | None) -> dict[str, Any]:
    """Return the field "range" for a calibration's inputs.

    `targets` holds its measured and fitted quantities, if any.
    """
    rng = np.random.default_rng(0)
    rows = np.sort(rng.permutation(len(inputs))[: min(max(_MOST_VALUES // inputs.shape[1], 500), _MOST_ROWS)])
    groups = np.unique(groups[rows], return_inverse=True)[1]
    inputs = inputs[rows]
    known = ~np.isnan(inputs)
    means = np.where(known, inputs, 0).sum(axis=0) / np.maximum(known.sum(axis=0), 1)
    inputs = np.where(known, inputs, means)
    # A constant column has no spread to compare a change with, so its size stands in.
    factors = 1 / np.where(varies(inputs), inputs.std(axis=0), np.where(means == 0, 1, np.abs(means)))
    Z = (inputs - means) * factors

    if groups.max() < 2:  # too few groups to leave one out
        groups = np.arange(len(Z))
    n_components = min(max(len(Z) // _SAMPLES_PER_COMPONENT, 1), max(groups.max() // 2, 1), _MOST_COMPONENTS)
    axes, variances = _components(Z, n_components)
    # A sample lies closer to components that were fitted to it, so the limits come from rows that were left out.
    folds = rng.permutation(groups.max() + 1)[groups] % _FOLDS
    left_out = np.concatenate([_left_out(Z, folds == fold, len(axes)) for fold in np.unique(folds)])
    common, rare = np.quantile(left_out, [0.9, 0.99], axis=0)
    usual = np.minimum(rare, 4 * common)  # a gross outlier in the calibration must not widen the limits
    return {
        "means": means.tolist(),
        "factors": factors.tolist(),
        "axes": axes.tolist(),
        "variances": variances.tolist(),
        "limits": np.maximum(_ROOM * usual, [2 * len(axes) + 1, 100 * _LEAST_SHARE * Z.shape[1]]).tolist(),
        "zero_is_blank": bool(((inputs.min(axis=0) > 0) | (inputs.max(axis=0) < 0)).any()),
        "outputs": None if targets is None else _bounds(targets).tolist(),
    }


def moved_range(
    entry: dict[str, Any], known: Range, shift: Floats, inputs: Floats, targets: Floats | None
) -> dict[str, Any]:
    """Return the field "range" for a new condition, which shifts the calibration and has given these `inputs`."""
    distances = known.apply(inputs - shift)[:, :2] * (len(inputs) + 1) / (len(inputs) - 1)  # the shift came from them
    usual = np.minimum(np.quantile(distances, 0.99, axis=0, method="higher"), 8 * np.median(distances, axis=0))
    moved = {"means": (known.means + shift).tolist(), "limits": np.maximum(_ROOM * usual, known.limits).tolist()}
    if targets is not None and known.bounds is not None:
        both = np.vstack([known.bounds, _bounds(targets)])
        moved["outputs"] = [both.min(axis=0).tolist(), both.max(axis=0).tolist()]
    return entry | moved


def _components(Z: Floats, most: int) -> tuple[Floats, Floats]:
    """Return the leading principal axes of centred rows, one per row, and their variances."""
    from sklearn.utils.extmath import randomized_svd

    if min(Z.shape) <= 5 * _MOST_COMPONENTS:
        _, singular, axes = np.linalg.svd(Z, full_matrices=False)
    else:
        _, singular, axes = randomized_svd(Z, max(most, 1), n_iter=3, random_state=0)
    variances = singular[:most] ** 2 / len(Z)
    kept = variances > _LEAST_SHARE * Z.shape[1]
    return axes[:most][kept], variances[kept]


def _left_out(Z: Floats, test: Mask, n_components: int) -> Floats:
    training = Z if test.all() else Z[~test]
    centre = training.mean(axis=0)
    return _distances(Z[test] - centre, *_components(training - centre, n_components))


def _distances(Z: Floats, axes: Floats, variances: Floats) -> Floats:
    scores = Z @ axes.T
    rest = Z - scores @ axes
    return np.column_stack([scores**2 @ (1 / variances), np.einsum("ij,ij->i", rest, rest)])


def _bounds(targets: Floats) -> Floats:
    lowest, highest = np.nanmin(targets, axis=0), np.nanmax(targets, axis=0)
    margin = _MARGIN * (highest - lowest) + 1e-9 * np.abs(highest)
    return np.array([lowest - margin, highest + margin])
