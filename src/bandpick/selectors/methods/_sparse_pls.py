"""Sparse partial least squares (Chun and Keleş 2010)."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from bandpick._arrays import Floats, Indices
from bandpick.models import check_number
from bandpick.scoring import EngineScorer
from bandpick.selectors.base import TOLERANCE, Convertible, PointMethod, SearchResult, best, built_in, ranked

_THRESHOLDS = (0.99, 0.95, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1)  # the sparsest first, since the first wins ties
_EXPLAINED = 1e-16  # a sum of squares this small, relative to that of the targets, is rounding error

Admit = Callable[[Floats, Indices, int], Indices]  # from the weights, the active columns and the component's number


@built_in
class SparsePLS(Convertible, PointMethod):
    """For each component, admit the columns with the largest PLS weights, and refit PLS on all admitted so far.

    With a size, each component adds an equal part. Without one, a column is admitted if its weight reaches `threshold`
    times the largest. Cross-validation chooses the number of components, and the threshold if none is given.

    With several targets, the weights are the first singular vector of the covariances with the residuals. Chun and
    Keleş refine that vector by an iteration, which is left out here.

    Parameters
    ----------
    threshold : float or None, default=None
        From 0 to 1; the higher, the fewer columns. It applies only without a size.
    """

    threshold: float | None = None

    def _select(self, scorer: EngineScorer, size: int | None, rng: np.random.Generator) -> SearchResult:
        given = self.threshold is not None
        thresholds = [check_number("threshold", self.threshold, 0, 1, low_allowed=True)] if given else _THRESHOLDS
        if given and size:
            raise ValueError("threshold decides how many columns are kept, so give either it or a size, not both.")
        X, subsets, history = scorer.as_modelled(), [], list[dict[str, float]]()
        if size:
            for count in self._progress(range(1, min(size, scorer.most_components) + 1)):
                subsets.append(list(active_sets(scorer, X, count, partial(_by_share, size / count)))[-1])
                history.append({"n_components": count, "n_columns": size})
        else:
            for threshold in self._progress(thresholds):
                path = active_sets(scorer, X, scorer.most_components, partial(_by_threshold, threshold))
                for count, active in enumerate(path, 1):
                    subsets.append(active)
                    history.append({"threshold": threshold, "n_components": count, "n_columns": len(active)})
        rmse = scorer.rmse(subsets)
        winner = best(-rmse)
        kept, scores = subsets[winner], np.zeros(scorer.n_columns)
        scores[kept] = scorer.importance(kept[None], n_components=np.array([history[winner]["n_components"]]))[0]
        return SearchResult(kept, [row | {"rmse": error} for row, error in zip(history, rmse, strict=True)], scores)


def active_sets(scorer: EngineScorer, X: Floats, n_components: int, admit: Admit) -> Iterator[Indices]:
    """The admitted columns after each component. `X` is `scorer.as_modelled()`."""
    residual = Y = scorer.Y - scorer.Y.mean(axis=0)
    active = np.empty(0, dtype=np.intp)
    for count in range(1, n_components + 1):
        if np.sum(residual**2) > _EXPLAINED * np.sum(Y**2):  # after an exact fit, new weights would be noise
            weights = np.abs(np.linalg.svd(X.T @ residual, full_matrices=False)[0][:, 0])
        active = np.union1d(active, admit(weights, active, count))
        yield active
        coefficients = scorer.coefficients(active[None], n_components=np.array([count]))[0, 0]
        residual = Y - X[:, active] @ coefficients.T


def _by_threshold(threshold: float, weights: Floats, active: Indices, count: int) -> Indices:
    return np.flatnonzero(weights >= (threshold - TOLERANCE) * weights.max())


def _by_share(per_component: float, weights: Floats, active: Indices, count: int) -> Indices:
    order = ranked(weights)
    return order[~np.isin(order, active)][: round(count * per_component) - len(active)]
