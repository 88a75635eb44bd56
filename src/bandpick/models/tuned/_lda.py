"""Linear discriminant analysis with a ridge on the covariance."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from bandpick._arrays import Floats, Indices
from bandpick.criteria import Loss
from bandpick.models._components import principal_axes
from bandpick.models._protocols import exportable
from bandpick.models.tuned._base import TunedClassifier

_RIDGES = 10.0 ** np.arange(-8, 1)  # neighbouring channels differ little, so spectra often need a very small one
_TUNING_ROWS, _FOLDS = 1500, 5


@exportable
class TunedLDA(TunedClassifier):
    """Linear discriminant analysis that chooses its own regularisation.

    A ridge is added to the within-class covariance of the standardised columns. Five-fold cross-validation on at most
    1,500 rows chooses it.

    Parameters
    ----------
    metric : {"error_rate", "balanced_error", "f1_macro"} or None, default=None
        What tuning minimises. With the last two, all classes get the same prior probability.
    random_state : int, RandomState or None, default=None
        Draws the rows to tune on.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    ridge_ : float
    description_ : str
    """

    _description = "linear discriminant analysis"

    def _fit(self, Z: Floats, y: Indices, groups: Indices, criterion: Loss) -> None:
        rows = self._tuning_rows(y, _TUNING_ROWS)
        self.ridge_ = self._best_ridge(Z[rows], y[rows], groups[rows], criterion)
        [(self._coefficients, self._intercepts)] = _discriminants(Z, y, [self.ridge_], criterion)

    def _best_ridge(self, Z: Floats, y: Indices, groups: Indices, criterion: Loss) -> float:
        predicted = np.zeros((len(_RIDGES), len(y)), dtype=np.intp)
        for train, test in self._tuning_folds(Z, y, groups, _FOLDS):
            present, numbers = np.unique(y[train], return_inverse=True)
            for row, (coefficients, intercepts) in enumerate(_discriminants(Z[train], numbers, _RIDGES, criterion)):
                predicted[row, test] = present[(Z[test] @ coefficients.T + intercepts).argmax(axis=1)]
        errors = np.array([criterion.error(y, row) for row in predicted])
        best = _RIDGES[errors <= errors.min() + 1e-12]
        return float(best[len(best) // 2])  # error rates often tie, and the middle of a tie is the safest

    def _predict(self, Z: Floats) -> Indices:
        return (Z @ self._coefficients.T + self._intercepts).argmax(axis=1)

    def _model_steps(self) -> list[Any]:
        return [{"step": "linear", "coefficients": self._coefficients, "intercepts": self._intercepts}]


def _discriminants(Z: Floats, y: Indices, ridges: Iterable[float], criterion: Loss) -> Iterator[tuple[Floats, Floats]]:
    """For each ridge, the coefficients and intercepts of each class's score. One decomposition serves all ridges."""
    counts = np.bincount(y)
    means = np.eye(len(counts))[y].T @ Z / counts[:, None]
    variances, axes = principal_axes(Z - means[y])
    along = means @ axes
    across = means - along @ axes.T  # in these directions no class varies, and the covariance is the ridge alone
    log_priors = 0 if criterion.per_class else np.log(counts / len(y))
    for ridge in ridges:
        coefficients = along / (variances + ridge) @ axes.T + across / ridge
        yield coefficients, log_priors - (coefficients * means).sum(axis=1) / 2
