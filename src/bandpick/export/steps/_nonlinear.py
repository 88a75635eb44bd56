"""Steps that act on each value, or on a spectrum, in a way that no sum of weights does."""

from typing import Any

import numpy as np

from bandpick._arrays import Floats, Indices
from bandpick.export.steps._corrections import MOST_DEGREE, polynomials
from bandpick.export.steps._step import Step, count, numbers


class Absorbance(Step):
    """-log10(max(z, least))."""

    kind, fields, keeps_columns = "absorbance", ("least",), True
    c_code = "for (long i = 0; i < $n_outputs; i++) out[i] = -$log(in[i] < least ? least : in[i]) / $log(10);"

    def __init__(self, n_inputs: int, least: Any) -> None:
        super().__init__(n_inputs)
        self.least = float(numbers("least", least, ()))
        if self.least <= 0:
            raise ValueError("least must be above 0")

    def apply(self, Z: Floats) -> Floats:
        return -np.log10(np.maximum(Z, self.least))

    def narrowed(self, wanted: Indices) -> tuple[list[Step], Indices]:
        return [Absorbance(len(wanted), self.least)], wanted


class Square(Step):
    """max(z, 0) squared, which undoes the square root of a target."""

    kind = "square"
    c_code = "for (long i = 0; i < $n_outputs; i++) out[i] = in[i] < 0 ? 0 : in[i] * in[i];"

    def apply(self, Z: Floats) -> Floats:
        return np.maximum(Z, 0) ** 2


class Baseline(Step):
    """z minus a polynomial that is fitted `n_fits` times, each time to z cut off at all the earlier polynomials."""

    kind, fields, keeps_columns = "baseline", ("n_fits", "polyorder"), True
    c_code = """
    $real scores[$n_terms];
    for (long i = 0; i < $n_inputs; i++) out[i] = in[i];
    for (long fit = 1; fit <= n_fits; fit++) {
        for (long k = 0; k < $n_terms; k++) {
            scores[k] = 0;
            for (long i = 0; i < $n_inputs; i++) scores[k] += basis[k * $n_inputs + i] * out[i];
        }
        for (long i = 0; i < $n_inputs; i++) {
            $real trend = 0;
            for (long k = 0; k < $n_terms; k++) trend += basis[k * $n_inputs + i] * scores[k];
            if (fit == n_fits) out[i] = in[i] - trend;
            else if (trend < out[i]) out[i] = trend;
        }
    }"""

    def __init__(self, n_inputs: int, polyorder: Any, n_fits: Any) -> None:
        super().__init__(n_inputs)
        self.polyorder = count("polyorder", polyorder, 0, min(n_inputs - 2, MOST_DEGREE))
        self.n_fits = count("n_fits", n_fits, 1, 1000)
        self.n_derived, self.n_temporaries = n_inputs * (self.polyorder + 1), 2 * n_inputs
        self.c_code = self.c_code.replace("$n_terms", str(self.polyorder + 1))

    def narrowed(self, wanted: Indices) -> tuple[list[Step], Indices]:
        self.basis = polynomials(self.n_inputs, self.polyorder)  # only now, when its size has been checked
        return super().narrowed(wanted)

    def apply(self, Z: Floats) -> Floats:
        cut = Z
        for _ in range(self.n_fits):
            trend = cut @ self.basis.T @ self.basis
            cut = np.minimum(cut, trend)
        return Z - trend

    def c_constants(self) -> dict[str, Any]:
        return {"n_fits": self.n_fits, "basis": self.basis}
