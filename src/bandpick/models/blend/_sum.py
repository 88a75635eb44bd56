"""The weighted members of one view as one function of the spectra, in NumPy and as exported steps."""

from typing import Any, NamedTuple

import numpy as np

from bandpick._arrays import Floats
from bandpick.models._landmarks import kernels
from bandpick.models.blend._views import View
from bandpick.models.kernel import Fit


class _Kernels(NamedTuple):
    gamma: float
    centres: Floats
    weights: Floats


class Term(NamedTuple):
    """A linear function of the corrected spectra, plus kernels on one or more projections of them."""

    view: View
    mean: Floats
    slopes: Floats
    intercepts: Floats
    curved: list[tuple[Floats, list[_Kernels]]]

    @classmethod
    def of(cls, view: View, mean: Floats, axes: Floats, fits: list[Fit], weights: Floats) -> "Term":
        """The sum of `fits`, which take the scores on `axes`, with a weight for each fit and output."""
        curved: dict[bytes, tuple[Floats, list[_Kernels]]] = {}  # kernels that differ only in width share a projection
        for fit, weight in zip(fits, weights, strict=True):
            if weight.any() and fit.to_points is not None and fit.centres is not None:
                scale = np.abs(fit.to_points).max()
                _, sharing = curved.setdefault((fit.to_points / scale).tobytes(), (axes @ fit.to_points / scale, []))
                sharing.append(_Kernels(scale**2, fit.centres / scale, fit.weights * weight))
        slopes = axes @ np.einsum("fjt,ft->jt", np.array([fit.coefficients for fit in fits]), weights)
        intercepts = (np.array([fit.intercepts for fit in fits]) * weights).sum(axis=0)
        return cls(view, mean, slopes, intercepts, list(curved.values()))

    def __call__(self, X: Floats) -> Floats:
        centred = self.view.corrected(X) - self.mean
        outputs = centred @ self.slopes + self.intercepts
        for projection, sharing in self.curved:
            points = centred @ projection
            for gamma, centres, weights in sharing:
                outputs += kernels(np.sqrt(gamma) * points, np.sqrt(gamma) * centres) @ weights
        return outputs

    def steps(self) -> list[Any]:
        branches = [[self._linear(self.slopes, self.intercepts)]]
        for projection, sharing in self.curved:
            sums = {"step": "sum", "branches": [[_kernel_step(*one)] for one in sharing]}
            branches.append([self._linear(projection, 0), sums])
        return [*self.view.steps, {"step": "sum", "branches": branches}]

    def _linear(self, slopes: Floats, intercepts: Any) -> dict[str, Any]:
        return {"step": "linear", "coefficients": slopes.T, "intercepts": intercepts - self.mean @ slopes}


def _kernel_step(gamma: float, centres: Floats, weights: Floats) -> dict[str, Any]:
    n_outputs = weights.shape[1]
    nothing = {"coefficients": np.zeros((n_outputs, centres.shape[1])), "intercepts": np.zeros(n_outputs)}
    return {"step": "kernel", "centres": centres, "gamma": gamma, "weights": weights.T, **nothing}
