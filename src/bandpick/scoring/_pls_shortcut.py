"""The fast path for PLS with a fixed number of components and one target."""

from collections.abc import Sequence

import numpy as np

from bandpick._arrays import Floats, Indices
from bandpick.scoring._least_squares import score_with_margin, variance_for_r2
from bandpick.scoring._refit import RefitScorer, moved
from bandpick.scoring._shortcut import Shortcut, precision_of
from bandpick.scoring._subsets import table_of

# PLS has no cheap error bound. These shares of the error and of the target's spread are far above the engine's
# distance from scikit-learn, and large enough that the winner always gets its score from the estimator itself.
OF_ERROR, OF_SPREAD = 1e-4, 1e-8


class PLSShortcut(Shortcut):
    """`stops_at_rank` says whether the estimator, like the engine, uses fewer components when the rank is lower."""

    def __init__(self, general: RefitScorer, *, n_components: int, scale: bool, stops_at_rank: bool) -> None:
        from bandpick.engine import Engine

        super().__init__(general)
        problem = general.problem
        X, y = problem.X.astype(float, copy=False), problem.y.reshape(-1, 1).astype(float)
        self._engine = Engine(X, y, scale=scale, error_weights=np.ones(1), splits=problem.splits)
        self._count, self._stops_at_rank = n_components, stops_at_rank
        self._n_test = np.array([len(test) for _, test in problem.splits])
        self._variance = np.array([variance_for_r2(y[test]) for _, test in problem.splits])
        self._spread = y.std()
        # Centring magnifies rounding error by a column's mean divided by its spread. The target's ratio is added too.
        offsets = np.max([_offsets(np.hstack([X[train], y[train]])) for train, _ in problem.splits], axis=0)
        self._rounding = 1e3 * precision_of(problem.X, problem.y) * (1 + offsets[:-1] + offsets[-1])

    def estimate(self, base: Indices, units: Sequence[Indices], remove: bool) -> tuple[Floats, Floats]:
        table = table_of([moved(base, unit, remove=remove) for unit in units])
        press = self._engine.press(table, min(self._count, table.shape[1]))
        share = OF_SPREAD + np.where(table >= 0, self._rounding[table], 0).max(axis=1)
        trusted = share < 1e-2
        if not self._stops_at_rank:
            repeats = (np.diff(press[..., -2:]) == 0).any(axis=(1, 2))  # as the error does from the rank on
            trusted &= ~repeats & (np.count_nonzero(table >= 0, axis=1) >= self._count)
        rmse = np.sqrt(press[..., -1:] / self._n_test[:, None])
        slack = np.where(trusted, share, np.inf)[:, None, None] * self._spread + OF_ERROR * rmse
        return score_with_margin(self._general.problem.criterion.scoring, rmse, slack, self._variance)


def _offsets(columns: Floats) -> Floats:
    spread = columns.std(axis=0)
    return np.divide(np.abs(columns.mean(axis=0)), spread, out=np.full(len(spread), np.inf), where=spread > 0)
