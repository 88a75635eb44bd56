"""The weighted members of one view as one function of the spectra, in NumPy and as exported steps."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from bandpick._arrays import Floats
from bandpick.models._landmarks import kernels
from bandpick.models.blend._members import Member
from bandpick.models.blend._views import Corrected, View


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
    def of(cls, form: Corrected, members: Sequence[Member], weights: Floats) -> "Term":
        """This view's part of the sum of `members`, with a weight for each member and output."""
        slopes, intercepts = np.zeros((len(form.mean), weights.shape[1])), np.zeros(weights.shape[1])
        curved: list[tuple[Floats, list[_Kernels]]] = []
        for (parts, fit, _), weight in zip(members, weights, strict=True):
            slopes += parts.get(form, 0) * weight
            if form is not next(iter(parts)) or not weight.any():
                continue
            intercepts += fit.intercepts * weight
            if fit.to_points is not None and fit.centres is not None:
                projection = fit.to_points / (scale := np.abs(fit.to_points).max())
                # Kernels that differ only in width share a projection.
                if not curved or curved[-1][0].shape != projection.shape or not np.allclose(curved[-1][0], projection):
                    curved.append((projection, []))
                curved[-1][1].append(_Kernels(scale**2, fit.centres / scale, fit.weights * weight))
        return cls(form.view, form.mean, slopes, intercepts, curved)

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
