"""Ridge regression on autoscaled columns, and by how much adding or swapping a column would improve it.

The loss is the residual sum of squares plus the penalty times the squared coefficients. All columns are scaled to
length 1, so a penalty means the same on any data.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bandpick._arrays import Floats, Indices, Split

_PENALTIES = np.geomspace(1e-12, 10, 53)  # for each column of the model
_ROWS_AT_A_TIME = 1024
_MOST_GRAM_COLUMNS = 1500  # up to here, the products of all pairs of columns are formed once


class FullFit(NamedTuple):
    """The best ridge fit to the full spectrum. Its `penalty` is divided by the number of columns."""

    penalty: float
    fitted: Floats  # centred
    press: float


def full_fit(X: Floats, Y: Floats, splits: Sequence[Split] | None) -> FullFit:
    """The penalty is chosen on `splits`, or without them by leaving out one row at a time."""
    Z, Y = _unit_columns(X - X.mean(axis=0)), Y - Y.mean(axis=0)
    U, squares = _principal_axes(Z)
    penalties = _PENALTIES * Z.shape[1]
    if splits is None:
        press = _leave_one_out(U, squares, Y, penalties)
    else:
        scores = U * np.sqrt(squares)
        press = np.sum([_held_out(scores, Y, train, test, penalties) for train, test in splits], axis=0)
    shares = squares / (squares + penalties[press.argmin()])
    return FullFit(float(_PENALTIES[press.argmin()]), U @ (U.T @ Y * shares[:, None]), float(press.min()))


class RidgeProblem:
    """The cross-products of centred spectra and targets. A subset's `penalty` is this one times its size."""

    def __init__(self, X: Floats, Y: Floats, penalty: float) -> None:
        self.Z = np.ascontiguousarray(_unit_columns(X).T)  # one row per column
        self.penalty, self.covariances, self.total = penalty, Y.T @ self.Z.T, float(np.sum(Y**2))
        self.scatter = Y.T @ Y
        self._gram = self.Z @ self.Z.T if len(self.Z) <= max(_MOST_GRAM_COLUMNS, len(X)) else None

    @property
    def looks_up_products(self) -> bool:
        """If not, each call of `products` reads all the spectra."""
        return self._gram is not None

    def products(self, columns: Indices) -> Floats:
        """The inner products of some columns with all, along a new last axis."""
        if self._gram is not None:
            return self._gram[columns]
        return (self.Z[columns.ravel()] @ self.Z.T).reshape(*columns.shape, len(self.Z))

    def pair_gains(self, anchors: Indices, penalty: float) -> Floats:
        """How much each anchor lowers the loss, together with the column that suits it best."""
        best, step = [], max(64, 50_000 // len(self.Z))  # fits the cache, or at least shares each pass over Z
        for start in range(0, len(anchors), step):
            some = anchors[start : start + step, None]
            fits = RidgeFits(self, some, self.products(some), penalty)
            best.append(self.total - fits.loss + fits.addition_gains().max(axis=1))
        return np.concatenate(best)


class GrowingFits:
    """Fits to several subsets that each gain one column per step, up to `size`, by extending their Cholesky factors."""

    def __init__(self, problem: RidgeProblem, n_fits: int, size: int, penalty: float) -> None:
        self._problem, self._penalty, self._count = problem, penalty, 0
        self._along = np.empty((n_fits, size, len(problem.Z)))  # each column's coordinates in the subset's span
        self._left = np.ones((n_fits, len(problem.Z)))  # its squared length outside the span
        self._covariance = np.tile(problem.covariances, (n_fits, 1, 1))

    def add(self, columns: Indices) -> None:
        """Add one column to each subset."""
        fits, earlier = np.arange(len(columns)), self._along[:, : self._count]
        length = np.sqrt(np.maximum(self._left[fits, columns], 0) + self._penalty)[:, None]
        along = (self._problem.products(columns) - (earlier[fits, :, columns][:, None] @ earlier)[:, 0]) / length
        self._covariance -= (self._covariance[fits, :, columns] / length)[:, :, None] * along[:, None]
        self._left -= along**2
        self._along[:, self._count] = along
        self._count += 1

    def addition_gains(self) -> Floats:
        """The fall in the loss from adding each column (fits, columns). It means nothing for those that are in."""
        length = np.maximum(self._left, 0) + self._penalty
        return np.einsum("ftp,ftp->fp", self._covariance, self._covariance) / length


class RidgeFits:
    """Fits to several subsets (fits, k) of one size. `products` is `problem.products(subsets)`."""

    def __init__(self, problem: RidgeProblem, subsets: Indices, products: Floats, penalty: float) -> None:
        gram = products[np.arange(len(subsets))[:, None], :, subsets].mT + penalty * np.eye(subsets.shape[1])
        self._root = np.linalg.inv(np.linalg.cholesky(gram))  # its square is the inverse of `gram`
        self._fitted = self._root @ problem.covariances.T[subsets]  # the targets' coordinates in the subset's span
        self._problem, self._subsets, self._products, self._penalty = problem, subsets, products, penalty
        self.loss = problem.total - np.einsum("fkt,fkt->f", self._fitted, self._fitted)

    @property
    def coefficients(self) -> Floats:
        """The coefficients (fits, k, targets)."""
        return self._root.mT @ self._fitted

    @property
    def squared_error(self) -> Floats:
        """The residual sum of squares, which rounding cannot bring to 0."""
        shrinkage = self._penalty * np.sum(self.coefficients**2, axis=(1, 2))
        return np.maximum(self.loss - shrinkage, 1e-14 * self._problem.total)

    def distance_to(self, fitted: Floats) -> Floats:
        """The squared distance between the fitted values and some others, such as the full spectrum's."""
        problem = self._problem
        differences = problem.covariances.T[self._subsets] - problem.Z[self._subsets] @ fitted
        overlap = np.sum(self.coefficients * differences, (1, 2))
        return self.squared_error + 2 * overlap + np.sum(fitted**2) - problem.total

    def addition_gains(self) -> Floats:
        """The fall in the loss from adding each column (fits, columns); 0 for those that are in."""
        along = self._root @ self._products  # each column's coordinates in the subset's span
        # What is left of each column, and of its covariance with each target, outside the span.
        length = np.maximum(1 - np.einsum("fkp,fkp->fp", along, along), 0) + self._penalty
        covariance = self._problem.covariances - self._fitted.mT @ along
        np.put_along_axis(length, self._subsets, np.inf, axis=1)
        return np.einsum("ftp,ftp->fp", covariance, covariance) / length

    def removal_costs(self) -> Floats:
        """The rise in the loss from removing each member (fits, k)."""
        return np.sum(self.coefficients**2, axis=2) / np.sum(self._root**2, axis=1)

    def swap_gains(self) -> Floats:
        """The fall in the loss from swapping each member for each column (fits, k, columns); 0 for members."""
        from bandpick.engine import swap_gains

        gains = swap_gains(self._products, self._problem.covariances, self._root, self._fitted, self._penalty)
        gains[np.arange(len(gains))[:, None], :, self._subsets] = 0
        return gains


def _unit_columns(X: Floats) -> Floats:
    return X / np.sqrt(np.einsum("ij,ij->j", X, X))


def _principal_axes(Z: Floats) -> tuple[Floats, Floats]:
    """The left singular vectors and squared singular values, from the smaller of the two cross-products."""
    wide = len(Z) <= Z.shape[1]
    squares, vectors = np.linalg.eigh(Z @ Z.T if wide else Z.T @ Z)
    real = squares > 1e-14 * squares[-1]
    squares, vectors = squares[real], vectors[:, real]
    return vectors if wide else Z @ (vectors / np.sqrt(squares)), squares


def _leave_one_out(U: Floats, squares: Floats, Y: Floats, penalties: Floats) -> Floats:
    """PRESS at each penalty: a row's held-out error is its residual divided by 1 less its leverage."""
    unfitted, UY, press = penalties / (squares[:, None] + penalties), U.T @ Y, np.zeros(len(penalties))
    for start in range(0, len(U), _ROWS_AT_A_TIME):
        u, targets = U[start : start + _ROWS_AT_A_TIME], Y[start : start + _ROWS_AT_A_TIME]
        slack = np.maximum(1 - 1 / len(U) - (u * u).sum(axis=1), 0)[:, None] + (u * u) @ unfitted
        for y, uy in zip(targets.T, UY.T, strict=True):
            press += np.sum((((y - u @ uy)[:, None] + u @ (uy[:, None] * unfitted)) / slack) ** 2, axis=0)
    return press


def _held_out(Z: Floats, Y: Floats, train: Indices, test: Indices, penalties: Floats) -> Floats:
    """PRESS at each penalty in one split."""
    Z, Y = Z - Z[train].mean(axis=0), Y - Y[train].mean(axis=0)
    fitted = Z[train]
    # Wide and tall data each use their own eigenvectors, since converting between the two magnifies rounding error.
    if len(fitted) <= fitted.shape[1]:
        squares, U = np.linalg.eigh(fitted @ fitted.T)
        tested, targets = Z[test] @ fitted.T @ U, U.T @ Y[train]
    else:
        squares, V = np.linalg.eigh(fitted.T @ fitted)
        tested, targets = Z[test] @ V, V.T @ (fitted.T @ Y[train])
    inverses, press = 1 / (squares[:, None] + penalties), np.zeros(len(penalties))
    for target, y in zip(targets.T, Y[test].T, strict=True):
        press += np.sum((tested @ (target[:, None] * inverses) - y[:, None]) ** 2, axis=0)
    return press
