"""Uninformative variable elimination (Centner et al. 1996)."""

import numpy as np

from bandpick.models import check_number
from bandpick.scoring import EngineScorer
from bandpick.selectors.base import (
    Convertible,
    RankingMethod,
    SearchResult,
    built_in,
    by_ranking,
    jackknife_rows,
    n_passing,
    stability_of,
)

_NOISE = 1e-6  # times the columns' spread. That is too small to change the model, and stability is free of scale.
_FEWEST_NOISE_COLUMNS = 100


@built_in
class UVE(Convertible, RankingMethod):
    """Add columns of noise, and keep the real columns whose PLS coefficient is more stable than those of the noise.

    Without a size, it keeps the columns above the cut-off, or the best one if there is none.

    Parameters
    ----------
    n_segments : int, default=100
        Each row (or group) is left out in turn. If there are more than this many, they are left out in segments.
    quantile : float, default=1.0
        The quantile of the noise columns' absolute stabilities that is the cut-off. 1 is their maximum.

    Attributes
    ----------
    stability_ : ndarray of shape (n_features,)
        The mean of each coefficient over its standard deviation; for several targets, its root mean square.
    cutoff_ : float
        The absolute stability that a column must exceed to be kept when no size is given.

    Examples
    --------
    >>> import numpy as np
    >>> from bandpick import UVE
    >>> X = np.random.default_rng(0).normal(size=(60, 8))
    >>> UVE(2, random_state=0).fit(X, X[:, 1] - X[:, 4]).bands_
    array([1, 4])
    """

    n_segments: int = 100
    quantile: float = 1.0

    def _select(self, scorer: EngineScorer, size: int | None, rng: np.random.Generator) -> SearchResult:
        quantile, rows = check_number("quantile", self.quantile, 0, 1), jackknife_rows(scorer, self.n_segments)
        X, n_real = scorer.as_modelled(), scorer.n_columns
        noise = rng.normal(0, _NOISE * X.std(), (len(X), max(n_real, _FEWEST_NOISE_COLUMNS)))
        padded = scorer.of_unscaled(np.hstack([X, noise]))
        coefs = padded.coefficients(padded.all_columns[None], rows[None])[0]
        stability, of_noise = stability_of(coefs[..., :n_real]), stability_of(coefs[..., n_real:])
        scores, cutoff = np.abs(stability), float(np.quantile(np.abs(of_noise), quantile))
        result = by_ranking(scorer, scores, size or n_passing(scores > cutoff), stability_=stability)
        result.attributes = {"cutoff_": cutoff}
        return result
