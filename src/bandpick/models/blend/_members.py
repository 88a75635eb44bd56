"""The members of a blend: ridge regressions on principal components, alone and together with Gaussian kernels."""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from bandpick._arrays import Floats, Indices
from bandpick.models._components import principal_axes
from bandpick.models._landmarks import drawn_landmarks, kernels, neighbours, nystroem
from bandpick.models.blend._views import Corrected
from bandpick.models.kernel import Fit, blocks_of, held_out_residuals

_PENALTIES = np.logspace(0.6, -9, 17)  # shares of the largest eigenvalue
_COMPONENTS = 12  # between which kernels measure distance
_LANDMARKS = 30  # of each kind: means of neighbouring rows, and points drawn to fill the space between those
_MOST_SCORES = 80  # that are fitted together with kernels
# The kernels' gamma, and the weight of the linear part: a gentle bend of the whole fit, and local corrections to it.
_SHAPES = (0.03, 0.06), (0.5, 3.0)


class Targets(NamedTuple):
    """What all members are fitted to: the indicators of classes, or the quantities and then their square roots."""

    Y: Floats
    group: Indices
    blocks: list[Indices]
    are_alike: bool  # whether the columns share their penalty, as the indicators of classes do

    @classmethod
    def of(cls, Y: Floats, group: Indices, *, are_alike: bool) -> "Targets":
        return cls(Y, group, blocks_of(group), are_alike)

    @property
    def n_groups(self) -> int:
        return sum(map(len, self.blocks))


class Member(NamedTuple):
    """A linear function of some views' centred columns, plus any kernels of `fit`, which take those of the first."""

    slopes: dict[Corrected, Floats]
    fit: Fit
    prior: float | Floats = 1  # its weight before its errors are known, for all targets or for each

    @classmethod
    def of(cls, form: Corrected, axes: Floats, fit: Fit) -> "Member":
        """The member that is a fit to the scores on `axes`."""
        to_points = None if fit.to_points is None else axes @ fit.to_points
        return cls({form: axes @ fit.coefficients}, fit._replace(to_points=to_points))


def landmark_sets(scores: Floats, targets: Targets, most: int) -> Indices:
    """The sets of rows on whose means the kernels of all members are centred: neighbours by half-whitened scores."""
    return neighbours(scores / np.sqrt(scores.std(axis=0)), targets.group, most)


def kernel_members(scores: Floats, targets: Targets, sets: Indices) -> list[Fit]:
    """One fit for each shape of kernel. `scores` have a total variance of 1, and the largest come first."""
    leading, linear, fits = np.eye(scores.shape[1])[:, :_COMPONENTS], scores[:, :_MOST_SCORES], []
    points = scores[:, :_COMPONENTS]
    drawn = drawn_landmarks(_LANDMARKS, points.shape[1]) * points.std(axis=0)
    offered = np.vstack([points[sets[:_LANDMARKS]].mean(axis=1), drawn])
    for gamma, weight in _SHAPES:
        centres, inverse = nystroem(np.sqrt(gamma) * offered)
        features = np.hstack([np.sqrt(weight) * linear, kernels(np.sqrt(gamma) * points, centres) @ inverse.T])
        mean = features.mean(axis=0)
        features -= mean
        axes = principal_axes(features)[1]
        fit = linear_member(features @ axes, targets)
        solution, coefficients = axes @ fit.coefficients, np.zeros((scores.shape[1], targets.Y.shape[1]))
        coefficients[:_MOST_SCORES] = np.sqrt(weight) * solution[: linear.shape[1]]
        kernel = np.sqrt(gamma) * leading, centres, inverse.T @ solution[linear.shape[1] :]
        fits.append(Fit(coefficients, fit.intercepts - mean @ solution, fit.fitted, fit.residuals, *kernel))
    return fits


def linear_member(scores: Floats, targets: Targets) -> Fit:
    """Ridge regression on centred, orthogonal columns.

    With few rows, the penalty of least held-out error is partly luck. So the fits at all penalties are averaged,
    weighted half by a power of their errors that grows with the number of samples, and half by their evidence.
    """
    Y, eigenvalues = targets.Y, np.einsum("ij,ij->j", scores, scores)
    basis = np.column_stack([np.ones(len(Y)), scores])
    gains = np.full((len(_PENALTIES), basis.shape[1]), 1 / len(Y))
    gains[:, 1:] = 1 / (eigenvalues + _PENALTIES[:, None] * eigenvalues.max(initial=0))
    residuals = held_out_residuals(basis, gains, Y, targets.blocks)
    weights = _weights_by_error(residuals, targets.n_groups / 4, are_alike=targets.are_alike)
    along = basis.T @ Y
    if targets.n_groups > 0.8 * len(Y):  # the evidence takes the rows for independent
        weights = (weights + _weights_by_evidence(eigenvalues, along[1:], Y, are_alike=targets.are_alike)) / 2
    solution = gains.T @ weights * along
    return Fit(solution[1:], solution[0], basis @ solution, np.einsum("fit,ft->it", residuals, weights))


def most_probable_penalty(products: Floats, Y: Floats) -> tuple[float, float]:
    """For the products of centred rows, the penalty of greatest evidence, and the weakest that is ever tried."""
    eigenvalues, vectors = np.linalg.eigh(products)
    eigenvalues = eigenvalues.clip(0)
    weights = _weights_by_evidence(eigenvalues, (vectors * np.sqrt(eigenvalues)).T @ Y, Y, are_alike=True)
    return _PENALTIES[weights[:, 0].argmax()] * eigenvalues[-1], _PENALTIES[-1] * eigenvalues[-1]


def _weights_by_evidence(eigenvalues: Floats, along: Floats, Y: Floats, *, are_alike: bool) -> Floats:
    """The posterior probability of each penalty, for a normal prior on the coefficients and an unknown noise."""
    penalties = _PENALTIES[:, None] * (eigenvalues.max(initial=0) or 1)
    total = len(Y) * Y.var(axis=0)
    left = np.maximum(total - 1 / (eigenvalues + penalties) @ along**2, 1e-14 * total + 1e-300)
    deviance = (len(Y) - 1) * np.log(left) + np.log1p(eigenvalues / penalties).sum(axis=1, keepdims=True)
    if are_alike:
        deviance[:] = deviance.sum(axis=1, keepdims=True)
    return softmax(-deviance / 2, axis=0)


def _weights_by_error(residuals: Floats, power: float, *, are_alike: bool) -> Floats:
    """For residuals (fits, rows, targets), weights (fits, targets) that fall as a power of the squared error."""
    errors = np.einsum("fit,fit->ft", residuals, residuals) + 1e-300
    if are_alike:
        errors[:] = errors.sum(axis=1, keepdims=True)
    weights = (errors.min(axis=0) / errors) ** power
    return weights / weights.sum(axis=0)
