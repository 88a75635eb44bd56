"""Steps that turn a model's estimate into its answer."""

from typing import Any

import numpy as np

from bandpick._arrays import Floats, Indices
from bandpick.export.steps._step import Step, indices, numbers


class Floor(Step):
    """The inputs, with 0 in place of negative values in some `columns`."""

    kind, fields = "floor", ("columns",)
    c_code = "for (long i = 0; i < $n_outputs; i++) out[i] = floored[i] && in[i] < 0 ? 0 : in[i];"

    def __init__(self, n_inputs: int, columns: Any) -> None:
        super().__init__(n_inputs)
        self.columns = indices("columns", columns, (len(columns),), n_inputs)
        self._floored = np.isin(np.arange(n_inputs), self.columns)

    def apply(self, Z: Floats) -> Floats:
        return np.where(self._floored & (Z < 0), 0, Z)

    def narrowed(self, wanted: Indices) -> tuple[list[Step], Indices]:
        return [Floor(len(wanted), np.flatnonzero(self._floored[wanted]))], wanted

    def c_constants(self) -> dict[str, Any]:
        return {"floored": self._floored.astype(int)}


class Curves(Step):
    """Each input, interpolated linearly between its own `knots` and `values`. Beyond the knots, the nearest value."""

    kind, fields = "curves", ("knots", "values")
    c_code = """
    for (long i = 0; i < $n_outputs; i++) {
        long k = i * n_knots;
        const long last = k + n_knots - 1;
        while (k < last && in[i] >= knots[k + 1]) k++;
        out[i] = values[k];
        if (k < last && in[i] > knots[k]) {
            out[i] += (in[i] - knots[k]) / (knots[k + 1] - knots[k]) * (values[k + 1] - values[k]);
        }
    }"""

    def __init__(self, n_inputs: int, knots: Any, values: Any) -> None:
        super().__init__(n_inputs)
        self.knots = numbers("knots", knots, (n_inputs, None))
        self.values = numbers("values", values, self.knots.shape)
        if (np.diff(self.knots) < 0).any():
            raise ValueError("knots must ascend")

    def apply(self, Z: Floats) -> Floats:
        return np.array([np.interp(*curve) for curve in zip(Z.T, self.knots, self.values, strict=True)], Z.dtype).T

    def c_constants(self) -> dict[str, Any]:
        return {"n_knots": self.knots.shape[1]} | super().c_constants()


class Softmax(Step):
    """exp(sharpness * z), divided by its sum."""

    kind, fields = "softmax", ("sharpness",)
    c_code = """
    $real largest = in[0], sum = 0;
    for (long i = 1; i < $n_inputs; i++) largest = in[i] > largest ? in[i] : largest;
    for (long i = 0; i < $n_inputs; i++) sum += out[i] = $exp(sharpness * (in[i] - largest));
    for (long i = 0; i < $n_inputs; i++) out[i] /= sum;"""

    def __init__(self, n_inputs: int, sharpness: Any) -> None:
        super().__init__(n_inputs)
        self.sharpness = float(numbers("sharpness", sharpness, ()))

    def apply(self, Z: Floats) -> Floats:
        powers = np.exp(self.sharpness * (Z - Z.max(axis=1, keepdims=True)))
        return powers / powers.sum(axis=1, keepdims=True)


class Winner(Step):
    """That element of the second half of z whose counterpart in the first half is the largest."""

    kind = "winner"
    c_code = """
    long best = 0;
    for (long i = 1; i < $n_inputs / 2; i++) best = in[i] > in[best] ? i : best;
    out[0] = in[$n_inputs / 2 + best];"""

    def __init__(self, n_inputs: int) -> None:
        if n_inputs % 2:
            raise ValueError("the step winner needs two vectors of one length")
        self.n_inputs, self.n_outputs = n_inputs, 1

    def apply(self, Z: Floats) -> Floats:
        scores, values = np.hsplit(Z, 2)
        return np.take_along_axis(values, scores.argmax(axis=1)[:, None], axis=1)


class Nearest(Step):
    """The least of the squared distances to the `centres`, each multiplied by its factor."""

    kind, fields = "nearest", ("centres", "factors")
    c_code = """
    for (long k = 0; k < n_centres; k++) {
        $real squares = 0;
        for (long j = 0; j < $n_inputs; j++) {
            const $real difference = in[j] - centres[k * $n_inputs + j];
            squares += difference * difference;
        }
        squares *= factors[k];
        if (k == 0 || squares < out[0]) out[0] = squares;
    }"""

    def __init__(self, n_inputs: int, centres: Any, factors: Any) -> None:
        self.centres = numbers("centres", centres, (None, n_inputs))
        self.factors = numbers("factors", factors, (len(self.centres),))
        self.n_inputs, self.n_outputs, self.n_temporaries = n_inputs, 1, len(self.centres)

    def apply(self, Z: Floats) -> Floats:
        squares = (Z**2).sum(axis=1, keepdims=True) - 2 * Z @ self.centres.T + (self.centres**2).sum(axis=1)
        return (squares * self.factors).min(axis=1, keepdims=True)

    def c_constants(self) -> dict[str, Any]:
        return {"n_centres": len(self.centres)} | super().c_constants()
