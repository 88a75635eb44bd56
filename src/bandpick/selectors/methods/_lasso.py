"""The lasso (Tibshirani 1996), and for several targets the group lasso over them (Yuan and Lin 2006)."""

from collections.abc import Iterator

import numpy as np

from bandpick.scoring import EngineScorer, Lasso, LassoFit
from bandpick.selectors.base import Convertible, PointMethod, SearchResult, best, built_in, ranked

_PENALTIES = np.geomspace(1, 1e-6, 121)[1:]  # as shares of the least penalty that keeps no column
_MOST_AUTOMATIC = 50
_BISECTIONS = 20


@built_in
class LassoSelector(Convertible, PointMethod):
    """Lower the lasso's penalty until as many columns as are asked for have a coefficient.

    Without a size, it keeps the subset along the path, of up to 50 columns, that cross-validates best with PLS.

    Attributes
    ----------
    alpha_ : float
        The penalty, as scikit-learn's `Lasso` and `MultiTaskLasso` define it, for the columns as the model scales them.

    Examples
    --------
    >>> from bandpick import LassoSelector, load_tecator
    >>> meat = load_tecator()
    >>> LassoSelector(4).fit_transform(meat.X, meat.y).shape
    (215, 4)
    """

    def _select(self, scorer: EngineScorer, size: int | None, rng: np.random.Generator) -> SearchResult:
        lasso = Lasso(scorer.as_modelled(), scorer.Y - scorer.Y.mean(axis=0))
        most = size or min(_MOST_AUTOMATIC, scorer.n_columns, max(1, scorer.n_groups // 2))
        path = [fit for fit in self._progress(_path(lasso, most)) if len(fit.active)] or [lasso.empty]
        history = {
            "alpha": [fit.penalty / len(scorer.X) for fit in path],
            "n_columns": [len(fit.active) for fit in path],
        }
        winner = path[-1]
        if size is None and len(winner.active):
            rmse = scorer.rmse([np.sort(fit.active) for fit in path])
            history["rmse"], winner = rmse.tolist(), path[best(-rmse)]

        # The active columns rank by their coefficients, and the others by how near they are to joining.
        scores = winner.covariances / (winner.penalty or 1)
        scores[winner.active] = 2 + winner.lengths / winner.lengths.max(initial=0)
        columns = ranked(scores)[: size or max(1, len(winner.active))]
        return SearchResult(columns, history, scores, attributes={"alpha_": winner.penalty / len(scorer.X)})


def _path(lasso: Lasso, size: int) -> Iterator[LassoFit]:
    """Solutions at falling penalties, up to one with `size` columns. The lasso may never take that many."""
    last = lasso.empty
    for penalty in lasso.empty.penalty * _PENALTIES if lasso.empty.penalty else ():
        fit = lasso.fit(penalty, last)
        for _ in range(_BISECTIONS):
            if len(fit.active) <= size:
                break
            middle = lasso.fit(np.sqrt(last.penalty * fit.penalty), last)
            last, fit = (middle, fit) if len(middle.active) < size else (last, middle)
        yield fit
        if len(fit.active) >= size:
            return
        last = fit
