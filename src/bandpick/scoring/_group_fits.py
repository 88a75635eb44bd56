"""Ridge fits to whole groups of columns."""

from collections.abc import Sequence

import numpy as np

from bandpick._arrays import Floats, Indices
from bandpick.scoring._ridge import RidgeProblem

_LEAST_PENALTY = 1e-8
_LEAST_SCATTER = 1e-3  # as a share of the total; classes that separate perfectly must not hide the others


class GroupFits:
    """The loss is the penalised squared error, or with `wilks` Wilks's lambda, which suits the indicators of classes.

    Wilks's lambda is the determinant of the residuals' scatter. Unlike their sum of squares, it still rewards a wider
    gap between classes that are nearly apart.
    """

    def __init__(self, problem: RidgeProblem, members: Sequence[Indices], *, wilks: bool) -> None:
        self._problem, self._members, self._wilks, self.n_groups = problem, members, wilks, len(members)
        widths = np.array([len(columns) for columns in members])
        self._by_width = []  # the groups of one width, their columns, and the products of those
        for width in np.unique(widths):
            groups = np.flatnonzero(widths == width)
            columns = np.array([members[group] for group in groups.tolist()])
            self._by_width.append((groups, columns, np.array([problem.products(own)[:, own] for own in columns])))

    def losses_with(self, chosen: list[int], size: int) -> Floats:
        """The loss after adding each group to the `chosen`, on the way to `size` groups; infinite for a chosen one."""
        problem, targets = self._problem, self._problem.covariances.T
        penalty = max(problem.penalty * size * len(targets) / self.n_groups, _LEAST_PENALTY)
        inside = np.concatenate([np.zeros(0, dtype=np.intp), *(self._members[group] for group in chosen)])
        products = problem.products(inside)
        root = np.linalg.inv(np.linalg.cholesky(products[:, inside] + penalty * np.eye(len(inside))))
        along, fitted = (root @ products).T, root @ targets[inside]
        targets, scatter = targets - along @ fitted, problem.scatter - fitted.T @ fitted
        losses = np.empty(self.n_groups)
        for groups, columns, own in self._by_width:
            outside = own - along[columns] @ along[columns].mT + penalty * np.eye(columns.shape[1])
            left = scatter - targets[columns].mT @ np.linalg.solve(outside, targets[columns])
            losses[groups] = self._loss(left)
        losses[chosen] = np.inf
        return losses

    def _loss(self, scatters: Floats) -> Floats:
        count = scatters.shape[-1]
        if not self._wilks:
            return np.trace(scatters, axis1=1, axis2=2)
        floor = _LEAST_SCATTER * self._problem.total / count * np.eye(count)
        return np.exp(np.linalg.slogdet(scatters + floor)[1] / count)
