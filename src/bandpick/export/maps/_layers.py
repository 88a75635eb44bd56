"""What the pixels of a map hold: class codes or quantities, the model's further outputs, and its check."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bandpick._arrays import Floats
from bandpick.export._range import NO_RANGE

_CHUNK = 2**14  # pixels at a time, so that the arrays between the steps stay in the processor's cache
_SPOT_CHECKS = 100  # pixels per window


class Layers:
    """The bands of the map of one model.

    Attributes
    ----------
    names : list of str
        First `n_predicted` for the prediction, then one for each value of a further output, then the check.
    codes : ndarray or None
        The code of each of the model's classes: that of its label raster, or else 1, 2 and so on.
    dtype, nodata
        Class codes take the smallest type that leaves its largest value free to mean no data. A GeoTIFF has one type
        for all bands, so beside further outputs they are floats.
    """

    dtype: np.dtype[Any]

    def __init__(self, model: Any, check: bool, readings: bool) -> None:
        if check and not model.has_range:
            raise ValueError(NO_RANGE)
        self._program, self.check, self._readings = model._program, check, readings
        self._spot_checks: list[NDArray[Any]] = []
        if model.classes is None:
            self.names = list(model._prediction_names)
            self.codes, self.dtype, self.nodata = None, np.dtype("float32"), np.nan
        else:
            self.names = ["class"] if model.target_names is None else list(model.target_names)
            labels = model.classes.tolist()
            codes = [model.legend[label]["code"] for label in labels] if model.legend else range(1, len(labels) + 1)
            ranges = [np.iinfo(name) for name in ("uint8", "uint16", "int32", "int64")]
            fitting = next(limits for limits in ranges if limits.min <= min(codes) and max(codes) < limits.max)
            self.codes, self.dtype, self.nodata = np.array(codes, fitting.dtype), fitting.dtype, fitting.max
        self.n_predicted = len(self.names)
        for name, place in list(self._program.outputs.items())[1:]:
            length = place.stop - place.start
            self.names += [name] if length == 1 else [f"{name}_{number + 1}" for number in range(length)]
            self.dtype, self.nodata = np.result_type(self.dtype, "float32"), np.nan
        self.names += ["outside"] * check

    def of(self, bands: NDArray[Any]) -> NDArray[Any]:
        """Return the map's values, as layers x rows x columns, for the model's inputs as bands x rows x columns."""
        pixels = bands.reshape(len(bands), -1)
        layers = np.full((len(self.names), pixels.shape[1]), self.nodata, self.dtype)
        for start in range(0, pixels.shape[1], _CHUNK):
            self._predict(pixels[:, start : start + _CHUNK], layers[:, start : start + _CHUNK])
        if self._program.range is not None and not self.check:
            some = pixels[:, :: pixels.shape[1] // _SPOT_CHECKS + 1]
            some = some[:, self._usable(np.isfinite(some))]
            self._spot_checks.append(self._program.run(some.T, are_inputs=self._readings, check=True).check.outside)
        return layers.reshape(-1, *bands.shape[1:])

    def share_outside(self) -> float:
        """Estimate the share of the map that lies outside the calibration, from a few pixels of each window."""
        return sum(map(np.sum, self._spot_checks)) / max(sum(map(len, self._spot_checks)), 1)

    def has_data(self, layer: NDArray[Any]) -> NDArray[np.bool_]:
        return ~np.isnan(layer) if self.dtype.kind == "f" else layer != self.nodata

    def _usable(self, finite: NDArray[Any]) -> Any:
        return finite.any(axis=0) if self._program.accepts_gaps else finite.all(axis=0)

    def _predict(self, pixels: NDArray[Any], layers: NDArray[Any]) -> None:
        usable: Any = slice(None)
        if pixels.dtype.kind == "f" and not (finite := np.isfinite(pixels)).all():
            usable = self._usable(finite)
            if not usable.any():
                return
            pixels = np.where(finite, pixels, np.nan)[:, usable]
        outputs, prediction, check = self._program.run(pixels.T, are_inputs=self._readings, check=self.check)
        with np.errstate(over="ignore"):
            outputs = np.ascontiguousarray(outputs.T, self.dtype if self.codes is None else None)
        scores, further = np.split(outputs, [prediction.shape[1]])
        found = scores if self.codes is None else self.codes.take(_first_largest(scores))[None]
        if rest := [*further, *([] if check is None else [check.outside])]:
            found = np.vstack([found, *rest])
        if not (finite := np.isfinite(outputs)).all():  # numbers too large to predict from, such as undeclared no-data
            found[:, ~finite.all(axis=0)] = self.nodata
        layers[:, usable] = found


def _first_largest(scores: Floats) -> NDArray[Any]:
    """Compute `scores.argmax(axis=0)` by operations on whole rows, which is much faster for few, long rows."""
    last = len(scores) - 1
    countdown = np.arange(last, -1, -1, dtype=np.min_scalar_type(last))
    return last - ((scores == scores.max(axis=0)) * countdown[:, None]).max(axis=0)
