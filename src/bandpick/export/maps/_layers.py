"""What the pixels of a map hold: class codes or quantities, how sure they are, and the model's check."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bandpick._arrays import Floats
from bandpick.export._program import Program
from bandpick.export._range import NO_RANGE

_CHUNK = 2**14  # pixels at a time, so that the arrays between the steps stay in the processor's cache
_CERTAIN = 255  # probabilities are kept in bytes, whose sums are the same in any window


class Part(NamedTuple):
    """Some pixels of a map, as planes of rows x columns."""

    layers: NDArray[Any]
    weights: NDArray[np.uint8]  # the probability of each class, if the map is smoothed
    counts: NDArray[np.int64]  # of the pixels with data, those outside the calibration, and those with no answer


class Layers:
    """The bands of the map of one model.

    Attributes
    ----------
    names : list of str
        First `n_predicted` for the prediction, then the confidence or the ends of the intervals, then the check.
    codes : ndarray or None
        The code of each of the model's classes: that of its label raster, or else 1, 2 and so on.
    dtype, nodata
        Class codes take the smallest type that leaves its largest value free to mean no data. A GeoTIFF has one type
        for all bands, so the confidence is in percent.
    """

    dtype: np.dtype[Any]

    def __init__(self, model: Any, check: bool, are_readings: bool, smooth: int) -> None:
        if check and not model.has_range:
            raise ValueError(NO_RANGE)
        further = [name for name in ("confidence", "low", "high") if name in model._program.outputs]
        self.has_confidence = "confidence" in further
        outputs = ["prediction", *further, *["probabilities"] * (self.has_confidence and smooth > 1)]
        self._program = Program(model.document | {"outputs": outputs})
        self.check, self.smooth, self._are_readings = check, smooth, are_readings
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
        self.n_predicted = len(targets := self.names[:])
        self.names += [name if len(targets) == 1 else f"{target}_{name}" for name in further for target in targets]
        self.names += ["outside"] * check
        self.n_weights = self._program.n_outputs * (smooth > 1)

    def of(self, bands: NDArray[Any]) -> Part:
        """Return the map's values for the model's inputs, which are given as bands x rows x columns."""
        pixels, counts = bands.reshape(len(bands), -1), np.zeros(3, dtype=np.int64)
        layers = np.full((len(self.names), pixels.shape[1]), self.nodata, self.dtype)
        weights = np.zeros((self.n_weights, pixels.shape[1]), np.uint8)
        for start in range(0, pixels.shape[1], _CHUNK):
            counts += self._predict(*(planes[:, start : start + _CHUNK] for planes in (pixels, layers, weights)))
        shape = bands.shape[1:]
        return Part(layers.reshape(len(layers), *shape), weights.reshape(len(weights), *shape), counts)

    def has_data(self, layer: NDArray[Any]) -> NDArray[np.bool_]:
        return ~np.isnan(layer) if self.dtype.kind == "f" else layer != self.nodata

    def smoothen(self, layers: NDArray[Any], weights: NDArray[np.uint8]) -> None:
        """Give each pixel that has a class the likeliest one of its window. `weights` has a margin above and below."""
        assert self.codes is not None
        best, total = np.zeros((2, *layers.shape[1:]), np.int32)
        has_class = self.has_data(layers[0])
        for code, plane in zip(self.codes, weights, strict=True):
            sums = _window_sums(plane, self.smooth)
            np.copyto(layers[0], code, where=(sums > best) & has_class)
            np.maximum(best, sums, out=best)
            total += sums
        if self.has_confidence:
            np.copyto(layers[1], np.rint(100 * best / total.clip(1)), where=has_class, casting="unsafe")

    def _predict(self, pixels: NDArray[Any], layers: NDArray[Any], weights: NDArray[np.uint8]) -> tuple[int, int, int]:
        usable: Any = slice(None)
        if pixels.dtype.kind == "f" and not (finite := np.isfinite(pixels)).all():
            usable = finite.any(axis=0) if self._program.accepts_gaps else finite.all(axis=0)
            if not usable.any():
                return 0, 0, 0
            pixels = np.where(finite, pixels, np.nan)[:, usable]
        results = self._program.run(pixels.T, are_inputs=self._are_readings, check=True)
        gross, outside = results.gross, results.gross | results.outside
        found = np.where(gross, 0, results.outputs.T)
        if self.codes is not None:
            scores, confidence, shares = np.split(found, [self._program.n_outputs, self._program.n_outputs + 1])
            winners = _first_largest(scores)
            found = np.vstack([self.codes.take(winners), *np.rint(100 * confidence).astype(self.dtype)])
            if self.n_weights:  # a model without probabilities casts one vote per pixel
                shares = shares if self.has_confidence else np.arange(len(scores))[:, None] == winners
                weights[:, usable] = np.rint(_CERTAIN * ~gross * shares)
        found[:, gross] = self.nodata
        with np.errstate(over="ignore"):
            layers[:, usable] = np.vstack([found, outside]) if self.check else found
        return len(gross), int(np.count_nonzero(outside)), int(np.count_nonzero(gross))


def _first_largest(scores: Floats) -> NDArray[Any]:
    """Compute `scores.argmax(axis=0)` by operations on whole rows, which is much faster for few, long rows."""
    last = len(scores) - 1
    countdown = np.arange(last, -1, -1, dtype=np.min_scalar_type(last))
    return last - ((scores == scores.max(axis=0)) * countdown[:, None]).max(axis=0)


def _window_sums(plane: NDArray[np.uint8], side: int) -> NDArray[np.int32]:
    """Sum over squares. The plane has half a square more rows at each end, and zeros are assumed left and right."""
    down = np.pad(plane, ((1, 0), (side // 2 + 1, side // 2))).cumsum(axis=0, dtype=np.int32)
    across = (down[side:] - down[:-side]).cumsum(axis=1, dtype=np.int32)  # an overflow cancels in the differences
    return across[:, side:] - across[:, :-side]
